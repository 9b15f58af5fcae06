"""The random-graph paper's constructions at full size. `--full` adds the slower rows."""

import sys

from harness import report, seconds

import kempe
from kempe import generators, theory


def timed(name, function, detail=repr):
    results = []
    took = seconds(lambda: results.append(function()), repeats=1)
    report(name, took, "s", detail=detail(results[0]))
    return results[0]


def compile_kernels():
    small = generators.gnp(300, 4, seed=1)
    theory.structure_report(small)
    theory.recoloring_path(small, 9, *(theory.extend_coloring(small, 9, {}) for _ in range(2)))
    theory.BufferedChain(small, 9, cutoff=9, threads=1).run(sweeps=1)
    theory.total_influence(generators.path(3), 3, 0)


def structure(graph, full):
    def whole_report():
        found = theory.structure_report(graph, d=10)
        str(found)
        return found.buffer

    timed("structure report, G(10⁶, 10/n)", whole_report)
    if full:
        timed(
            "every ball of radius 2, G(10⁶, 10/n)",
            lambda: theory.ball_cycle_ranks(graph, 2),
            lambda ranks: f"{(ranks == 2).sum():,} have two cycles or more",
        )


def recoloring(graph, q):
    ends = [kempe.Chain(graph, q, seed=seed, threads=1).run(sweeps=100)[0] for seed in (1, 2)]
    timed(
        f"recoloring path, G(10⁵, 10/n), q = {q}", lambda: theory.recoloring_path(graph, q, *ends)
    )


def buffered(name, graph):
    cutoff = timed(
        f"smallest cutoff, {name}, q = 15",
        lambda: theory.smallest_cutoff(graph, 15),
        lambda cutoff: f"D = {cutoff}",
    )
    chain = timed(
        "  building the buffered chain there",
        lambda: theory.BufferedChain(graph, 15, cutoff=cutoff, seed=1, threads=1),
        lambda chain: f"{chain.buffer}, largest component {chain.buffer.sizes[0]:,}",
    )
    timed("  one sweep of it", lambda: chain.run(sweeps=1), lambda chain: f"{chain.steps:,} steps")


def main(full):
    compile_kernels()
    large, medium = generators.gnp(10**6, 10, seed=1), generators.gnp(10**5, 10, seed=1)
    structure(large, full)
    for q in (15, 9):
        recoloring(medium, q)
    buffered("G(10⁵, 10/n)", medium)
    if full:
        buffered("G(10⁶, 10/n)", large)
    tree = generators.tree(10**6, seed=1)
    timed(
        "total influence at every distance, random tree of 10⁶ vertices, q = 30",
        lambda: theory.total_influence(tree, 30, 0),
        lambda sides: f"{len(sides):,} distances, {sum(s.holds for s in sides.values()):,} hold",
    )


if __name__ == "__main__":
    main("--full" in sys.argv)
