"""Inputs of kinds that the kernels were not tuned to, each timed through `sample` and `count`."""

import networkx as nx
import numpy as np
from harness import report, seconds

import kempe
from kempe import generators
from kempe.io import as_graph

HOUSE = np.array([(0, 1), (1, 2), (2, 3), (0, 3), (2, 4), (3, 4)])


def sampling(graph, q, size=1, repeats=2, **options):
    return seconds(lambda: kempe.sample(graph, q, size, seed=1, threads=1, **options), repeats)


def sweeping(graph, q, **options):
    chain = kempe.Chain(graph, q, seed=1, threads=1, **options)
    return seconds(lambda: chain.run(20), 5)


def most_colors(n, q):
    """A list for every vertex, each without one color."""
    missing = np.random.default_rng(1).integers(q, size=n).tolist()
    without = [[color for color in range(q) if color != absent] for absent in range(q)]
    return {vertex: without[absent] for vertex, absent in enumerate(missing)}


def copies(edges, count):
    n = edges.max() + 1
    return kempe.Graph(int(n * count), (edges + n * np.arange(count)[:, None, None]).reshape(-1, 2))


def tiny_calls():
    graphs = {"a tree": generators.tree(10, seed=1), "the house graph": kempe.Graph(5, HOUSE)}
    graphs["Petersen, from NetworkX"] = nx.petersen_graph()
    for name, graph in graphs.items():
        for function in (kempe.sample, kempe.count):
            each = seconds(lambda f=function, g=graph: [f(g, 4, seed=s) for s in range(300)]) / 300
            report(f"{function.__name__}: {name}", 1000 * each, "ms a call", at_most=1.5)


def ratios():
    graph = generators.gnp(10**5, 10, seed=1)
    lists = most_colors(graph.n, 16)
    ratio = sweeping(graph, 16, lists=lists) / sweeping(graph, 16)
    report("Lists on every vertex: sweeps", ratio, "× plain", at_most=1.5)
    ratio = sampling(graph, 16, lists=lists) / sampling(graph, 16)
    report("Lists on every vertex: sample", ratio, "× plain", at_most=1.5)
    graph = generators.gnp(10**5, 50, seed=1)
    report("q = 300: sweeps", sweeping(graph, 300) / sweeping(graph, 60), "× q = 60", at_most=4)
    report("q = 300: sample", sampling(graph, 300) / sampling(graph, 60), "× q = 60", at_most=4)


def other_kinds():
    power_law = nx.barabasi_albert_graph(10**5, 5, seed=1)
    named = [(f"plot {u}", f"plot {v}") for u, v in generators.gnp(10**5, 6, seed=1).edges.tolist()]
    for name, graph, q in [
        ("Power law, 10⁵ vertices, q = 20", as_graph(power_law), 20),
        ("Dense G(2000, 1/2), q = 1,200", generators.gnp(2000, 1000, seed=1), 1200),
        ("300×300 torus, q = 5", generators.torus(300, 300), 5),
        ("1000×1000 grid, q = 6", generators.grid(1000, 1000), 6),
        ("Delaunay map, 10⁵ regions, q = 7", generators.delaunay(10**5, seed=1), 7),
        ("10⁵ house graphs, q = 4", copies(HOUSE, 10**5), 4),
        ("300,000 pairs of strings, q = 10", named, 10),
    ]:
        results = []
        took = seconds(lambda g=graph, q=q, r=results: r.append(kempe.sample(g, q, seed=1)), 2)
        report(name, took, "s", detail=f"{results[0].guarantee.level}, {results[0].method}")


if __name__ == "__main__":
    tiny_calls()
    ratios()
    other_kinds()
