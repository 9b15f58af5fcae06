"""Single-site updates a second, beside graph-tool.

graph-tool is not on PyPI. Make an environment for it, and name its interpreter:

    micromamba create -p peer -c conda-forge python=3.12 graph-tool-base
    python benchmarks/chains.py peer/bin/python

Add "hard" or "soft" to run only that half.
"""

import math
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from harness import report, seconds

import kempe
from kempe.generators import gnp, torus

# The graph, q, and the targets for random and systematic scan.
INPUTS = {
    "G(10³, 10/n), q = 15": (lambda: gnp(10**3, 10, seed=1), 15, 15, 30),
    "G(10⁵, 10/n), q = 15": (lambda: gnp(10**5, 10, seed=1), 15, 25, 50),
    "G(10⁶, 10/n), q = 15": (lambda: gnp(10**6, 10, seed=1), 15, 25, 50),
    "G(10⁵, 50/n), q = 60": (lambda: gnp(10**5, 50, seed=1), 60, 25, 50),
    "300×300 torus, q = 5": (lambda: torus(300, 300), 5, 15, 30),
}

BETA = 1.0


def rate(graph, q, updates=10**7, **options):
    chain = kempe.Chain(graph, q, seed=1, threads=1, **options).run(2)
    sweeps = max(4, updates // (graph.n * len(chain)))
    best = seconds(lambda: chain.run(sweeps), 5)
    colors, edges = chain.array[-1], graph.edges
    clashes = (colors[edges[:, 0]] == colors[edges[:, 1]]).sum()
    assert clashes == (chain.energy[-1] if "beta" in options else 0)
    return sweeps * graph.n * len(chain) / best


def gain_of_two_threads(graph, q, chains, updates):
    """By the wall clock, taking turns, so that both sides meet the same noise."""
    sweeps = max(4, updates // (graph.n * chains))
    pair = [kempe.Chain(graph, q, seed=1, chains=chains, threads=threads) for threads in (1, 2)]
    turns = [
        [seconds(partial(c.run, sweeps), 1, time.perf_counter) for c in pair] for _ in range(9)
    ]
    one, two = np.min(turns, axis=0)
    return one / two


def peer_rates(graph, q, beta=math.inf):
    """Heat-bath's and Metropolis's, after checking that the peer reaches our energy."""
    energy = kempe.Chain(graph, q, beta=beta, seed=1, threads=1).run(30).energy[0]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "edges.npy")
        np.save(path, graph.edges)
        script = Path(__file__).with_name("graph_tool_peer.py")
        command = [sys.argv[1], script, path, *map(str, (graph.n, q, beta, energy))]
        return [float(word) for word in subprocess.check_output(command).split()]


def beside(name, ours, theirs, target):
    detail = f"{ours / 1e6:,.0f} against {theirs / 1e6:.2g} million a second"
    report(name, ours / theirs, "× graph-tool", at_least=target, detail=detail)


def at_a_temperature():
    for name, (make, q, *_) in list(INPUTS.items())[1:]:
        graph, name = make(), f"{name}, beta = {BETA:g}"
        heat_bath, metropolis = peer_rates(graph, q, BETA)
        ours = rate(graph, q, 3 * 10**6, beta=BETA)
        beside(f"{name}: heat-bath", ours, heat_bath, 15 if "torus" in name else 30)
        if name.startswith("G(10⁵, 10"):
            many = rate(graph, q, 10**8, dynamics="metropolis", chains=64, beta=BETA)
            beside(f"{name}: 64 Metropolis chains", many, metropolis, 200)
    many = rate(gnp(200, 10, seed=1), 8, 10**8, dynamics="metropolis", chains=6400, beta=BETA)
    report("G(200, 10/n), q = 8: 6,400 Metropolis chains", 1e9 / many, "ns an update", at_most=0.3)
    for side in (32, 256, 1000):
        for beta in (BETA, math.inf):
            options = {"beta": beta, "seed": 1, "threads": 1}
            graph, sweeps = torus(side, side), max(3, 3 * 10**6 // side**2)
            start = kempe.Chain(graph, 3, **options).run(20).array
            pair = [
                kempe.Chain(graph, 3, dynamics=dynamics, start=start, **options).run(sweeps)
                for dynamics in ("cluster", "heat-bath")
            ]
            cluster, sweep = (seconds(partial(chain.run, sweeps)) / sweeps for chain in pair)
            name = f"{side}×{side} torus, q = 3, beta = {beta:g}: a cluster step"
            report(name, cluster / sweep, "sweeps", at_most=5, detail=f"{cluster * 1e3:.3g} ms")


def hard_colorings():
    for name, (make, q, random_target, systematic_target) in INPUTS.items():
        graph = make()
        heat_bath, metropolis = peer_rates(graph, q)
        beside(f"{name}: random scan", rate(graph, q, scan="random"), heat_bath, random_target)
        systematic = rate(graph, q)
        beside(f"{name}: systematic scan", systematic, heat_bath, systematic_target)
        if name.startswith("G(10⁶"):
            report(f"{name}: systematic scan", systematic / 1e6, "million a second", at_least=100)
        if name.startswith("G(10⁵, 10"):
            many = rate(graph, q, 2 * 10**8, dynamics="metropolis", chains=64)
            beside(f"{name}: 64 Metropolis chains", many, metropolis, 300)
            narrow, wide = (rate(graph, colors, chains=64) for colors in (64, 100))
            label, detail = "64 chains at q = 100", f"{wide / 1e6:,.0f} million a second"
            report(label, narrow / wide, "× the time at q = 64", at_most=2, detail=detail)
        if name.startswith(("G(10⁵, 10", "G(10⁶")):
            for label, chains, updates in (
                ("one chain", 1, 3 * 10**7),
                ("64 chains", 64, 4 * 10**8),
            ):
                gain = gain_of_two_threads(graph, q, chains, updates)
                report(f"{name}: {label}, two threads", gain, "× one", at_least=1.7)


if __name__ == "__main__":
    if len(sys.argv) < 2 or sys.argv[2:] not in ([], ["hard"], ["soft"]):
        sys.exit(__doc__)
    if sys.argv[2:] != ["soft"]:
        hard_colorings()
    if sys.argv[2:] != ["hard"]:
        at_a_temperature()
