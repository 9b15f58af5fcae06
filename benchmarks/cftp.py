"""Coupling from the past beside parkol (`pip install parkol`), planning included."""

from functools import partial

import parkol
from harness import report, seconds

import kempe
from kempe import generators


def draw(graph, q, size=1):
    return kempe.sample(graph, q, size, method="cftp", seed=1, threads=1)


def parkol_seconds(graph, q, method):
    network = graph.to_networkx()
    found = []
    time = seconds(lambda: found.append(parkol.sample_coloring(network, q, method, seed=1)), 1)
    assert parkol.verify_coloring(network, found[0])
    return time


def main():
    grid = generators.grid(30, 30)
    ours = seconds(partial(draw, grid, 13), 20)
    peers = {name: parkol_seconds(grid, 13, name) for name in ("hybrid", "cftp_huber", "cftp_bc20")}
    best = min(peers, key=peers.get)
    detail = f"{ours * 1000:.2f} ms; parkol's {best} {peers[best]:.2f} s"
    report("30×30 grid, q = 13", peers[best] / ours, "× parkol", at_least=200, detail=detail)
    regular = generators.regular(10**5, 10, seed=1)
    report("10-regular, n = 10⁵, q = 40", seconds(partial(draw, regular, 40)), "s", at_most=3)
    report("the same, q = 31", seconds(partial(draw, regular, 31)), "s")
    report("1000×1000 grid, q = 13", seconds(partial(draw, generators.grid(1000, 1000), 13)), "s")
    for side, size in ((3, 10**6), (30, 10**3)):
        time = seconds(partial(draw, generators.grid(side, side), 13, size))
        report(f"{side}×{side} grid, q = 13, in bulk", size / time, "samples/s")


if __name__ == "__main__":
    main()
