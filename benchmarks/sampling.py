"""The default `sample`, planning and checks included. `--full` adds 10⁷ vertices."""

import resource
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import igraph
from harness import report, seconds

import kempe
from kempe import generators


def sampling(graph, q, size=1, repeats=2):
    return seconds(lambda: kempe.sample(graph, q, size, seed=1, threads=1), repeats)


def large_random_graph(n):
    """The time of a sample, and the peak memory of the process, generating the graph included."""
    took = sampling(generators.gnp(n, 10, seed=1), 15, repeats=2 if n < 10**7 else 1)
    return took, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def in_a_new_process(n):
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(large_random_graph, n).result()


def main():
    # Compiling takes memory of its own, so the first process only fills the cache.
    in_a_new_process(10**6)
    took, megabytes = in_a_new_process(10**6)
    if "--full" in sys.argv:
        longer, more = in_a_new_process(10**7)
        name = "G(10⁷, 10/n), q = 15"
        report(name, longer / took, "× 10⁶ vertices", at_most=20, detail=f"{longer:.0f} s")
        report(f"{name}: peak memory", more, "MB", at_most=3000)
    chain = kempe.Chain(generators.gnp(10**6, 10, seed=1), 15, seed=1, threads=1)
    sweep = seconds(lambda: chain.run(20)) / 20
    name = "G(10⁶, 10/n), q = 15"
    report(name, took / sweep, "sweeps", at_most=400, detail=f"{took:.1f} s")
    report(f"{name}: peak memory", megabytes, "MB", at_most=600)

    took = sampling(generators.gnp(1000, 10, seed=1), 15, 10_000)
    report("10,000 samples of G(10³, 10/n), q = 15", took, "s", at_most=1)
    for degree, q in ((10, 12), (10, 15), (50, 60), (50, 75)):
        took = sampling(generators.gnp(10**5, degree, seed=1), q)
        report(f"G(10⁵, {degree}/n), q = {q}", took, "s")

    graph = generators.k_tree(10**6, 4, seed=1)
    peer = igraph.Graph(graph.n, graph.edges)
    ours, theirs = sampling(graph, 6), seconds(peer.is_chordal, 2)
    detail = f"{ours:.2f} s against {theirs:.2f} s"
    report(
        "4-tree, 10⁶ vertices", theirs / ours, "× igraph's is_chordal", at_least=1, detail=detail
    )


if __name__ == "__main__":
    main()
