"""The switching sampler: its speed, or with --calibration how often its claims are true.

--full adds the rows that take minutes.
"""

import argparse
import math
import time
import tracemalloc

import networkx as nx
import numpy as np
from harness import report, seconds

import kempe
from kempe import generators
from kempe.evidence.turn import Evidence, Turn
from kempe.io import as_graph
from kempe.kernels.rng import subkey
from kempe.methods.base import Job
from kempe.methods.estimation import METHODS
from kempe.methods.estimation.runs import RunRequest, perform
from kempe.methods.estimation.switching.insertion import InsertionOrder, core_first
from kempe.methods.estimation.switching.runs import Switching
from kempe.model.making import make_problem
from kempe.runtime import SECOND, Runtime

METHOD = METHODS[0]
KEY = subkey(np.uint64(1), 1)
LIMIT = 60 * SECOND
# OEIS A002860, A107739, A068253, A068254 and A342128.
LATIN = {5: 161280, 7: 61479419904000, 9: 5524751496156892842531225600}
SUDOKU = 6670903752021072936960
GRID_10_Q3, GRID_8_Q4 = 508279521493590763140, 21347600864026839539754492
HYPERCUBE_4_Q4 = 1321860


def solve(task, problem, job, key):
    offer = getattr(METHOD, task)(problem, job)
    return offer.run(Turn(Evidence(problem), key, job.limit, Runtime())).answer


def complete_bipartite(a, b, q):
    """Choose the exact set of k colors on one side; the other side avoids them."""

    def onto(k):
        return sum((-1) ** i * math.comb(k, i) * (k - i) ** a for i in range(k + 1))

    count = sum(math.comb(q, k) * onto(k) * (q - k) ** b for k in range(1, q))
    return f"K({a},{b}), q = {q}", generators.complete_bipartite(a, b), q, None, count


def timed(function, *arguments, seed=1):
    start = time.process_time()
    result = function(*arguments, method="switching", seed=seed, threads=1)
    return result, time.process_time() - start


def sudoku_clues(count):
    solved = kempe.sample(generators.sudoku(), 9, method="switching", seed=1)[0]
    cells = list(solved)
    return {cells[i]: solved[cells[i]] for i in np.random.default_rng(1).permutation(81)[:count]}


def time_pass(n):
    graph = generators.gnp(n, 10, seed=1)
    problem = make_problem(graph, 15)
    tracemalloc.start()
    setting = Switching((InsertionOrder.of(problem, core_first(problem)).with_switching(),), 1, 1.0)
    runs = range(max(1, 10**6 // n))
    perform(setting, RunRequest(KEY), runs, Runtime())
    memory = tracemalloc.get_traced_memory()[1] / graph.m
    tracemalloc.stop()
    one = seconds(lambda: perform(setting, RunRequest(KEY), runs, Runtime())) / len(runs)
    chain = kempe.Chain(graph, 15, seed=1, threads=1)
    sweep = seconds(lambda: chain.run(sweeps=10 * len(runs))) / (10 * len(runs))
    detail = f"{1e3 * one:.3g} ms; an edge takes {1e9 * one / graph.m:.0f} ns, {memory:.0f} bytes"
    target = 40 if n == 10**6 else None
    report(f"pass, G({n:,}, 10/n), q = 15", one / sweep, "sweeps", at_most=target, detail=detail)


def speed(full):
    timed(kempe.sample, generators.gnp(1000, 10, seed=2), 15)
    timed(kempe.count, generators.rook(4), 4)
    for n in (10**4, 10**5, 10**6, 10**7)[: 3 + full]:
        time_pass(n)
    counts = [
        ("G(1,000, 10/n), q = 15", generators.gnp(10**3, 10, seed=1), 15, None, 0.2),
        ("Latin squares of order 7", generators.rook(7), 7, LATIN[7], 60),
        ("Latin squares of order 9", generators.rook(9), 9, LATIN[9], 60),
        ("Sudoku", generators.sudoku(), 9, SUDOKU, 60),
        ("Delaunay 500, q = 4", generators.delaunay(500, seed=1), 4, None, None),
    ]
    if full:
        counts.append(
            ("G(1,000,000, 10/n), q = 15", generators.gnp(10**6, 10, seed=1), 15, None, 120)
        )
    for name, graph, q, truth, target in counts:
        trials = [timed(kempe.count, graph, q, seed=seed) for seed in range(40 if truth else 1)]
        detail = f"ln Z = {trials[0][0].log:.3f}"
        if truth:
            close = sum(abs(math.exp(count.log) / truth - 1) <= 0.05 for count, _ in trials)
            detail = f"within 5% for {close} of {len(trials)} seeds"
        took = np.mean([took for _, took in trials])
        report(f"count to 5%, {name}", took, "s", at_most=target, detail=detail)
    samples = [
        ("G(100,000, 10/n), q = 15", generators.gnp(10**5, 10, seed=1), 15, None, (10, 0.3)),
        ("Latin square of order 9", generators.rook(9), 9, None, (None, None)),
        ("Sudoku with 20 cells fixed", generators.sudoku(), 9, sudoku_clues(20), (None, None)),
        ("30×30 grid, q = 3", generators.grid(30, 30), 3, None, (None, None)),
        ("Delaunay 200, q = 4", generators.delaunay(200, seed=1), 4, None, (None, None)),
    ]
    if full:
        samples.append(("Delaunay 1,000", generators.delaunay(1000, seed=1), 4, None, (None, None)))
    for name, graph, q, fixed, (first, further) in samples:
        problem, rows = make_problem(graph, q, fixed=fixed), 20
        start = time.process_time()
        sampler = solve("sample", problem, Job(2 * LIMIT, rows), KEY)
        pilot = time.process_time() - start
        sampler.draw(KEY, rows, Runtime())
        row = (time.process_time() - start - pilot) / rows
        report(f"first sample, {name}", pilot + row, "s", at_most=first)
        report(f"each further sample, {name}", row, "s", at_most=further)


def known_problems():
    """Each problem's name, and its ln Z from a table, a formula or the exact method."""
    rng = np.random.default_rng(1)
    lists = {v: rng.permutation(6)[:4].tolist() for v in range(40)}
    tangles = nx.disjoint_union_all(nx.gnm_random_graph(8, 12, seed=i) for i in range(20))
    for name, graph, q, given, count in [
        ("Latin squares of order 5", generators.rook(5), 5, None, LATIN[5]),
        ("Latin squares of order 7", generators.rook(7), 7, None, LATIN[7]),
        ("Sudoku", generators.sudoku(), 9, None, SUDOKU),
        ("10×10 grid, q = 3", generators.grid(10, 10), 3, None, GRID_10_Q3),
        ("8×8 grid, q = 4", generators.grid(8, 8), 4, None, GRID_8_Q4),
        ("4-cube, q = 4", generators.hypercube(4), 4, None, HYPERCUBE_4_Q4),
        complete_bipartite(40, 40, 5),
        complete_bipartite(12, 60, 6),
        complete_bipartite(3, 300, 60),
        complete_bipartite(2, 390, 100),
        ("preferential attachment, q = 4", nx.barabasi_albert_graph(60, 2, seed=1), 4, None, None),
        ("karate club, q = 5", nx.karate_club_graph(), 5, None, None),
        ("partial 4-tree, q = 5", generators.partial_k_tree(100, 4, seed=1), 5, None, None),
        ("Mycielski graph, q = 5", nx.mycielski_graph(5), 5, None, None),
        ("Delaunay 50, q = 4", generators.delaunay(50, seed=1), 4, None, None),
        ("G(40, 4/n), q = 5", generators.gnp(40, 4, seed=1), 5, None, None),
        ("G(40, 3/n), lists of 4", generators.gnp(40, 3, seed=1), 6, lists, None),
        ("20 components, q = 4", tangles, 4, None, None),
    ]:
        problem = make_problem(as_graph(graph), q, given)
        if count is None:
            count = kempe.count(graph, q, lists=given, method="treewidth").value
        yield name, problem, math.log(count)


def calibration(seeds):
    covered = returned = 0
    for name, problem, truth in known_problems():
        counts = []
        for seed in range(seeds):
            try:
                counts.append(solve("count", problem, Job(LIMIT), subkey(KEY, seed)))
            except kempe.BudgetError:
                continue
        hits = sum(count.interval[0] <= truth <= count.interval[1] for count in counts)
        covered, returned = covered + hits, returned + len(counts)
        # The bound that a pilot claims, against the same quantity from many more runs.
        excesses = []
        for seed in range(seeds // 20):
            sampler = solve("sample", problem, Job(LIMIT), subkey(KEY, seed))
            runs = range(int(0.2 * SECOND / sampler.setting.run_work))
            weights = np.exp(
                perform(sampler.setting, RunRequest(KEY), runs, Runtime()).log_weights - truth
            )
            excesses.append((weights - math.exp(sampler.log_ceiling - truth)).clip(0).mean())
        detail = f"{len(counts)} of {seeds} returned; TV at most {max(excesses):.1g}, claimed 0.01"
        report(f"coverage, {name}", 100 * hits / len(counts), "%", at_least=92, detail=detail)
    report("coverage, all", 100 * covered / returned, "%", at_least=92, detail=f"{returned} counts")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calibration", action="store_true")
    parser.add_argument("--full", action="store_true")
    arguments = parser.parse_args()
    if arguments.calibration:
        calibration(1000 if arguments.full else 200)
    else:
        speed(arguments.full)
