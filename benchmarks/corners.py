"""Inputs on which the work around the kernels decides. `--full` adds those that take minutes.

python benchmarks/corners.py [--full] [WORD ...]
"""

import sys
import tracemalloc
from contextlib import suppress
from functools import partial

import networkx as nx
import numpy as np
from harness import report, seconds

import kempe
from kempe import generators
from kempe.io import as_graph

sample = partial(kempe.sample, seed=1, threads=1)
count = partial(kempe.count, seed=1, threads=1)


def side_by_side(graphs):
    starts = np.cumsum([0, *(graph.n for graph in graphs)])
    edges = [graph.edges + start for graph, start in zip(graphs, starts, strict=False)]
    return kempe.Graph(int(starts[-1]), np.vstack(edges))


def outcome(call):
    with suppress(kempe.BudgetError):
        return call().guarantee.level
    return "refused"


def timed(name, call, warm_up, target):
    warm_up()
    levels = []
    took = seconds(lambda: levels.append(outcome(call)), 1)
    report(name, took, "s", at_most=target, detail=levels[0])


def peak_megabytes(call):
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def power_law():
    for degree, q, target in ((5, 20, 3), (3, 10, 5)):
        large, small = (
            as_graph(nx.barabasi_albert_graph(n, degree, seed=1)) for n in (10**5, 6000)
        )
        calls = (partial(outcome, partial(sample, small, q, budget=0.1)), target)
        timed(
            f"Barabási–Albert, 10⁵ vertices, {degree} edges each, q = {q}",
            partial(sample, large, q),
            *calls,
        )


def components():
    wide = [generators.gnp(100, 10, seed=seed) for seed in range(100)]
    for name, graphs in (("10", wide[:10]), ("100", wide), ("100 equal", wide[:1] * 100)):
        call = partial(count, side_by_side(graphs), 15)
        timed(
            f"Count, {name} components G(100, 10/n), q = 15",
            call,
            partial(count, wide[0], 15),
            None,
        )


def short_lists():
    def call(n):
        lists = np.random.default_rng(1).integers(20_000, size=(n // 2, 14)).tolist()
        lists = dict(zip(range(0, n, 2), lists, strict=True))
        return partial(sample, generators.gnp(n, 10, seed=1), 20_000, lists=lists)

    name = "q = 20,000, lists of 14 on half of G(10⁵, 10/n)"
    timed(name, large := call(10**5), call(5000), 2)
    report("  its peak memory", peak_megabytes(large), "MB")
    fixed = partial(sample, generators.cycle(5), 10**9, fixed={0: 0})
    report("A 5-cycle with a fixed vertex, q = 10⁹", peak_megabytes(fixed), "MB")


def polynomial():
    pairs = np.array(np.triu_indices(8, 1)).T
    chain = kempe.Graph(30_003, (pairs + 7 * np.arange(4286)[:, None, None]).reshape(-1, 2))
    kempe.chromatic_polynomial(generators.complete(200))
    took = seconds(partial(kempe.chromatic_polynomial, chain), 1)
    report("Polynomial of a chain of K₈, 3·10⁴ vertices", took, "s", at_most=2)


def tiny_calls():
    rng = np.random.default_rng(1)
    pairs = np.array(np.triu_indices(8, 1)).T
    graphs = [kempe.Graph(8, pairs[rng.random(len(pairs)) < 0.5]) for _ in range(2000)]
    calls = {
        "sample, q = 6": lambda graph: kempe.sample(graph, 6, seed=1),
        "count, q = 4": lambda graph: kempe.count(graph, 4).value,
        "chromatic_polynomial": kempe.chromatic_polynomial,
    }
    for name, call in calls.items():
        took = seconds(lambda call=call: [*map(call, graphs)]) / len(graphs)
        report(f"One call on a random graph of 8 vertices: {name}", 1000 * took, "ms", at_most=0.3)


def large_count():
    call = partial(count, generators.gnp(10**6, 10, seed=1), 15)
    warm_up = partial(count, generators.gnp(10**4, 10, seed=1), 15)
    timed("Count, G(10⁶, 10/n), q = 15, to 5%", call, warm_up, 25)


JOBS = [power_law, components, short_lists, polynomial, tiny_calls]

if __name__ == "__main__":
    words = [word for word in sys.argv[1:] if word != "--full"]
    for job in JOBS + [large_count] * ("--full" in sys.argv):
        if job.__name__ in words or not words:
            job()
