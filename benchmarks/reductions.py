"""What the reductions and listing make exact, and what asking them costs where they do not apply.

python benchmarks/reductions.py [exact] [asking] [large] [FOLDER OF .col FILES]
"""

import sys
from functools import partial
from itertools import product
from pathlib import Path
from unittest.mock import patch

import networkx as nx
import numpy as np
from harness import report, seconds

import kempe
from kempe import generators
from kempe.io import as_graph
from kempe.methods import registry
from kempe.planning import choosing
from kempe.reductions.base import When

PUZZLE = "800000000003600000070090200050007000000045700000100030001000068008500010090000400"
SUDOKU = kempe.Graph(81, list(nx.sudoku_graph().edges))
CLUES = {cell: int(digit) - 1 for cell, digit in enumerate(PUZZLE) if digit != "0"}
PUBLIC = [("queen7_7", 7), ("queen7_7", 8), ("le450_5a", 5), ("school1", 14)]


def chain(copies, side):
    """Complete bipartite graphs, each sharing a vertex with the next."""
    block = np.array(list(product(range(side), range(side, 2 * side))))
    edges = block + (2 * side - 1) * np.arange(copies)[:, None, None]
    return kempe.Graph(copies * (2 * side - 1) + 1, edges.reshape(-1, 2))


def with_hubs(graph, hubs, share):
    spokes = np.argwhere(np.random.default_rng(1).random((graph.n, hubs)) < share)
    return kempe.Graph(graph.n + hubs, np.vstack([graph.edges, spokes + np.array([0, graph.n])]))


def a_color_missing(graph, q, share):
    rng = np.random.default_rng(1)
    listed = np.flatnonzero(rng.random(graph.n) < share).tolist()
    return {"forbidden": {vertex: [int(rng.integers(q))] for vertex in listed}}


def exact_cases(folder):
    links, cycles = chain(40, 25), nx.full_join(nx.cycle_graph(100), nx.cycle_graph(101), "ab")
    yield "K(1000,1000)", chain(1, 1000), 5, {}
    yield "K(25,25)", chain(1, 25), 30, {}
    yield (
        "Complete 6-partite, 50 in each",
        as_graph(nx.complete_multipartite_graph(*[50] * 6)),
        10,
        {},
    )
    yield "Cycles of 100 and 101, joined", as_graph(cycles), 7, {}
    yield "40 K(25,25) in a chain", links, 5, {}
    yield "The same, a color missing from 6% of lists", links, 5, a_color_missing(links, 5, 0.06)
    yield "10×100 grid under 2 hubs", with_hubs(generators.grid(10, 100), 2, 0.3), 4, {}
    yield "Sudoku with one solution", SUDOKU, 9, {"fixed": CLUES}
    for name, q in PUBLIC if folder else ():
        yield name, kempe.read_graph(folder / f"{name}.col"), q, {}


def exact(folder):
    for name, graph, q, model in exact_cases(folder):
        for call in kempe.count, kempe.sample:
            run = partial(call, graph, q, seed=1, threads=1, **model)
            result = run()
            detail = f"{result.guarantee.level}, by {result.method}"
            report(f"{name}, q = {q}: {call.__name__}", seconds(run, 1), "s", detail=detail)


def asking_cases():
    yield "Tiny sample", kempe.sample, as_graph(nx.petersen_graph()), 4, 200
    yield "Tiny count", kempe.count, as_graph(nx.petersen_graph()), 4, 200
    yield "12×12 grid count", kempe.count, generators.grid(12, 12), 3, 7
    yield "30×30 grid sample", kempe.sample, generators.grid(30, 30), 5, 5
    yield "300×300 grid sample", kempe.sample, generators.grid(300, 300), 7, 3
    yield "Sudoku count", kempe.count, SUDOKU, 9, 7
    yield "Sudoku sample", kempe.sample, SUDOKU, 9, 7
    yield "G(10³, 10/n) count", kempe.count, generators.gnp(1000, 10, seed=1), 15, 7
    yield "G(10⁴, 10/n) sample", kempe.sample, generators.gnp(10**4, 10, seed=1), 40, 15
    sparse = generators.gnp(3000, 5, seed=1)
    listed = partial(kempe.sample, **a_color_missing(sparse, 10, 0.3))
    yield "G(3000, 5/n) sample, with lists", listed, sparse, 10, 25
    attached = as_graph(nx.barabasi_albert_graph(10**4, 3, seed=1))
    yield "Barabási–Albert sample", kempe.sample, attached, 20, 3


def large_cases():
    sparse = generators.gnp(10**6, 10, seed=1)
    yield "G(10⁶, 10/n) sample", kempe.sample, sparse, 40, 3
    yield "G(10⁶, 10/n) sample", kempe.sample, sparse, 15, 3
    yield "Partial 4-tree sample", kempe.sample, generators.partial_k_tree(10**6, 4, seed=1), 6, 3


def asking(cases):
    """Each call's time, over its time with only the reductions that are always taken."""
    plain = tuple(each for each in choosing.REDUCTIONS if each.when is When.ALWAYS)
    methods = tuple(method for method in registry.all_methods() if method.name != "listing")
    for name, call, graph, q, repeats in cases:
        run, times = partial(call, graph, q, seed=1, threads=1), []
        for _ in range(repeats):
            with (
                patch.object(choosing, "REDUCTIONS", plain),
                patch.object(registry, "all_methods", lambda: methods),
            ):
                without = seconds(run, 1)
            times.append((without, seconds(run, 1)))
        without, full = np.min(times, axis=0)
        report(f"{name}, q = {q}", full / without, "×", at_most=1.1, detail=f"{full:.2g} s")


if __name__ == "__main__":
    asked = sys.argv[1:] or ["exact", "asking", "large"]
    if "exact" in asked:
        exact(next((Path(word) for word in asked if Path(word).is_dir()), None))
    if "asking" in asked:
        asking(asking_cases())
    if "large" in asked:
        asking(large_cases())
