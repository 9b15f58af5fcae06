"""Exact counts, polynomials and samples beside their peers: one core, planning included.

The peers of requirements.txt may live in an environment of their own: name its Python with
--peers. A peer that is absent is skipped, and one that runs past its cap gives a lower bound.
"""

import argparse
import itertools
import json
import math
import os
import resource
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import networkx
import numpy as np
from exact_peers import ABSENT
from harness import report, seconds

import kempe
from kempe import generators
from kempe.io import as_graph


def peer_run(options, peer, graph, q, size=1, cap=15):
    """The peer's seconds and answer: (cap, None) past the cap, and None if it is absent."""
    cap = 60 if options.full else cap
    job = {"peer": peer, "n": graph.n, "edges": graph.edges.tolist(), "q": q, "size": size}
    done = subprocess.run(
        [options.peers, Path(__file__).with_name("exact_peers.py")],
        input=json.dumps(job | {"cap": cap}),
        capture_output=True,
        text=True,
        env=os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
    )
    if done.returncode == -signal.SIGPROF:
        return cap, None
    if done.returncode:
        reason = "not installed" if done.returncode == ABSENT else f"failed: {done.stderr[-80:]!r}"
        print(f"| {peer} | skipped | | {reason} |")
        return None
    return json.loads(done.stdout.splitlines()[-1])


def report_ratio(name, peer, ours, theirs, target):
    time, answer = theirs
    detail = f"{ours * 1000:,.1f} ms; {peer} {'over ' * (answer is None)}{time:.3g} s"
    unit = f"× {peer}{' or more' * (answer is None)}"
    report(name, time / ours, unit, at_least=target, detail=detail)


def exact_integer(graph, q):
    return kempe.count(graph, q, threads=1).value


def shuffled(graph):
    return kempe.Graph(graph.n, np.random.default_rng(0).permutation(graph.n)[graph.edges])


def buckyball():
    """The truncated icosahedron: a vertex for each end of each edge."""
    solid = networkx.icosahedral_graph()
    edges = [((u, v), (v, u)) for u, v in solid.edges]
    for u in solid:
        pairs = itertools.combinations(solid[u], 2)
        edges += [((u, v), (u, w)) for v, w in pairs if solid.has_edge(v, w)]
    return as_graph(networkx.Graph(edges))


def partial_trees():
    large, times = generators.partial_k_tree(10**6, 4, seed=1), {}
    for q in (6, 1000):
        times[q] = seconds(partial(kempe.sample, large, q, method="treewidth", threads=1), 1)
        report(f"partial 4-tree, n = 10⁶, q = {q:,}: one sample", times[q], "s", at_most=10)
    report("the same: q = 1,000 against q = 6", times[1000] / times[6], "×", at_most=2)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    peak /= 1e9 if sys.platform == "darwin" else 1e6
    report("the same: peak memory of the process", peak, "GB", at_most=2)
    small = generators.partial_k_tree(10**4, 4, seed=1)
    for q in (6, 1000):
        time = seconds(partial(exact_integer, small, q))
        report(f"partial 4-tree, n = 10⁴, q = {q:,}: the exact integer", time, "s", at_most=5)


def counts(options):
    grid, cubic = generators.grid, partial(generators.regular, d=3, seed=1)
    for name, graph, q, against_pyganak in (
        ("8×8 grid", grid(8, 8), 4, True),
        ("10×10 grid", grid(10, 10), 3, True),
        ("12×12 grid", grid(12, 12), 3, options.full),
        ("12×12 grid", grid(12, 12), 4, options.full),
        ("12×12 grid numbered at random", shuffled(grid(12, 12)), 4, options.full),
        ("3-regular, n = 60", cubic(60), 4, True),
        ("3-regular, n = 80", cubic(80), 4, options.full),
        ("partial 4-tree, n = 200", generators.partial_k_tree(200, 4, seed=1), 5, True),
    ):
        label, value = f"count, {name}, q = {q}", exact_integer(graph, q)
        ours = seconds(partial(exact_integer, graph, q))
        if theirs := peer_run(options, "cotengra", graph, q):
            assert theirs[1] is None or math.isclose(theirs[1], value)
            target = 10 if (graph.n, q) == (144, 4) else 2 if theirs[0] > 0.05 else None
            report_ratio(label, "cotengra", ours, theirs, target)
        if against_pyganak and (theirs := peer_run(options, "pyganak", graph, q, cap=6)):
            assert theirs[1] in (None, value)
            report_ratio(label, "pyganak", ours, theirs, 100 if theirs[0] > 5 else None)


def polynomials(options):
    grid = generators.grid(5, 5)
    ours = seconds(partial(kempe.chromatic_polynomial, grid), 10)
    if theirs := peer_run(options, "Sage", grid, 0):
        assert theirs[1] in (None, kempe.chromatic_polynomial(grid).coefficients)
        report_ratio("polynomial, 5×5 grid", "Sage", ours, theirs, 100)
    for name, graph in (("10×10 grid", generators.grid(10, 10)), ("buckyball", buckyball())):
        time = seconds(partial(kempe.chromatic_polynomial, graph), 1)
        report(f"polynomial, {name}", time, "s", at_most=10)


def bulk_samples(options):
    for name, graph, peer, size, target in (
        ("Petersen graph", as_graph(networkx.petersen_graph()), "dwave-samplers", 200_000, 20),
        ("6×6 grid", generators.grid(6, 6), "pycmsgen", 50_000, 10),
    ):
        ours = seconds(partial(kempe.sample, graph, 4, size, threads=1))
        report(f"samples, {name}, q = 4", size / ours, "a second")
        if theirs := peer_run(options, peer, graph, 4, size):
            assert theirs[1] in (None, 1)
            report_ratio(f"{size:,} samples, {name}, q = 4", peer, ours, theirs, target)


def soft_edges():
    for name, graph in (
        ("tree", generators.tree(10**6, seed=1)),
        ("chordal graph", generators.chordal(10**6, seed=1)),
    ):
        weights = np.random.default_rng(1).uniform(0.5, 2, (graph.n, 3))
        for case, q, given in (("q = 1,000", 1000, None), ("q = 3, random weights", 3, weights)):
            time = seconds(partial(kempe.sample, graph, q, beta=1, weights=given, threads=1), 1)
            report(f"{name}, n = 10⁶, beta = 1, {case}: one sample", time, "s", at_most=10)
    time = seconds(partial(kempe.count, generators.grid(12, 12), 4, beta=1, threads=1))
    report("ln Z, 12×12 grid, q = 4, beta = 1", time, "s")


def blocks():
    graph = generators.gnp(10**5, 10, seed=1)
    for q in (15, 1000):
        chain = kempe.Chain(graph, q, dynamics="block", seed=1, threads=1)
        time = seconds(partial(chain.run, sweeps=1))
        report(f"block dynamics, G(10⁵, 10/n), q = {q:,}", time / graph.n * 1e9, "ns a vertex")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", default=sys.executable, help="the Python that has the peers")
    parser.add_argument("--full", action="store_true", help="give the peers a minute for each row")
    options = parser.parse_args()
    kempe.sample(generators.grid(4, 4), 4, method="treewidth")
    partial_trees()
    counts(options)
    polynomials(options)
    bulk_samples(options)
    soft_edges()
    blocks()


if __name__ == "__main__":
    main()
