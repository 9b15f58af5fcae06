"""Coupling from the past, planning included, and beside parkol if that is installed."""

from contextlib import suppress
from functools import partial
from importlib.util import find_spec

from harness import report, seconds

import kempe
from kempe import generators
from kempe.methods.base import Job
from kempe.methods.cftp import METHODS
from kempe.model.making import make_problem
from kempe.runtime import SECOND


def draw(graph, q, size=1):
    return kempe.sample(graph, q, size, method="cftp", seed=1, threads=1)


def parkol_seconds(graph, q, method):
    import parkol

    network = graph.to_networkx()
    found = []
    time = seconds(lambda: found.append(parkol.sample_coloring(network, q, method, seed=1)), 1)
    assert parkol.verify_coloring(network, found[0])
    return time


def beside_parkol(grid, ours):
    peers = {name: parkol_seconds(grid, 13, name) for name in ("hybrid", "cftp_huber", "cftp_bc20")}
    best = min(peers, key=peers.get)
    detail = f"parkol's {best} {peers[best]:.2f} s"
    report("the same", peers[best] / ours, "× parkol", at_least=200, detail=detail)


def timed(name, graph, q, repeats=3, **target):
    """One sample's time, beside the forecast that the fitted costs give."""
    offer = METHODS[0].sample(make_problem(graph, q), Job(60 * SECOND))
    time = seconds(partial(draw, graph, q), repeats)
    detail = f"Δ = {graph.max_degree}; forecast {offer.work / SECOND:.2g} s: {offer.summary}"
    report(f"{name}, q = {q}", time, "s", detail=detail, **target)


def refuse(graph, q):
    with suppress(kempe.BudgetError):
        METHODS[0].sample(make_problem(graph, q), Job(60 * SECOND))
        raise AssertionError(f"q = {q} was not refused")


def main():
    grid = generators.grid(30, 30)
    ours = seconds(partial(draw, grid, 13), 20)
    report("30×30 grid, q = 13", 1000 * ours, "ms")
    if find_spec("parkol"):
        beside_parkol(grid, ours)
    for side, size in ((3, 10**6), (30, 10**3)):
        time = seconds(partial(draw, generators.grid(side, side), 13, size))
        report(f"{side}×{side} grid, q = 13, in bulk", size / time, "samples/s")
    regular = generators.regular(10**5, 10, seed=1)
    for q in (1000, 65, 40, 31, 24):
        timed("10-regular, n = 10⁵", regular, q, at_most=3)
    for q in (13, 10):
        timed("1000×1000 grid", generators.grid(1000, 1000), q, 1)
    timed("G(10⁵, 10/n)", generators.gnp(10**5, 10, seed=1), 28)
    large = generators.gnp(10**6, 10, seed=1)
    timed("G(10⁶, 10/n)", large, 29, 1, at_most=10)
    for q in (15, 24):
        report(f"refusing it at q = {q}", 1000 * seconds(partial(refuse, large, q)), "ms")


if __name__ == "__main__":
    main()
