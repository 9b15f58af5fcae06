"""Samples and counts under quotas and rules, on one core.

    python benchmarks/rules.py [rosters] [quotas] [large] [counts] [--geom20 FILE]

"rosters" runs CP-SAT (`pip install ortools`) beside kempe. It gets one worker, the time to build
its model is not counted, and its one solution is not a uniform draw.
"""

import argparse
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from harness import report, seconds

import kempe
from kempe import generators
from kempe.io.problems import as_problem

sample = partial(kempe.sample, seed=1, threads=1)
plate = partial(generators.plate, diagonals=True)
EQUAL = {"quotas": "equal"}
COVARIATES = ["sex", "site", "age:4", "stage", "weight:5"]


def roster(rows, most_together=1, sites=6):
    """Made-up samples. Those of one patient agree in every other column."""
    rng = np.random.default_rng(1)
    columns = {"sex": rng.choice(["F", "M"], rows), "age": rng.uniform(18, 90, rows)}
    columns |= {"site": rng.integers(sites, size=rows), "stage": rng.integers(3, size=rows)}
    frame = pd.DataFrame({"patient": range(rows), **columns, "weight": rng.normal(70, 9, rows)})
    frame = frame.loc[frame.index.repeat(rng.integers(1, most_together + 1, rows))]
    return kempe.from_roster(frame.reset_index(drop=True).reset_index())


def balanced(covariates, **more):
    return {**EQUAL, "balance": COVARIATES[:covariates], **more}


def solver_seconds(graph, q, model):
    from ortools.sat.python import cp_model

    problem, program = as_problem(graph, q, **model), cp_model.CpModel()
    sums, solver = problem.sums, cp_model.CpSolver()
    has = np.array([[program.new_bool_var("") for _ in range(q)] for _ in range(problem.n)])
    for row, allowed in zip(has, problem.allowed(), strict=True):
        program.add_exactly_one(row[allowed])
        program.add_bool_and([~each for each in row[~allowed]])
    for (u, v), color in ((edge, c) for edge in problem.graph.edges for c in range(q)):
        program.add_at_most_one(has[u, color], has[v, color])
    for scope, color in np.ndindex(sums.lows.shape):
        some = slice(*sums.starts[scope : scope + 2])
        members, loads = has[sums.members[some], color].tolist(), sums.loads[some].tolist()
        total = cp_model.LinearExpr.weighted_sum(members, loads)
        program.add_linear_constraint(total, sums.lows[scope, color], sums.highs[scope, color])
    solver.parameters.num_workers, solver.parameters.max_time_in_seconds = 1, 5
    return seconds(partial(solver.solve, program), 1)


def first_and_further(name, graph, q, model, first_target, further_target, rows=100):
    one, many = (partial(sample, graph, q, size, **model) for size in (1, rows + 1))
    levels = one().guarantee.level, many().guarantee.level
    first = seconds(one, 1)
    report(name, first, "s", at_most=first_target, detail=levels[0])
    further = max(seconds(many, 1) - first, 0) / rows
    report("  each further row", 1000 * further, "ms", at_most=further_target, detail=levels[1])


def rosters(_):
    lines = {**EQUAL, "balance": ["row", "column"]}
    example = kempe.from_roster(Path(__file__).parents[1] / "examples" / "samples.csv")
    patients = balanced(3, together="patient")
    controls = {**EQUAL, "fixed": {"A1": 0, "H12": 0, "A12": 1, "H1": 1}}
    jobs = [
        ("96 samples of 71 patients on 4 plates, 3 covariates", example, 4, patients),
        ("300 samples on 4 plates, 4 covariates", roster(300), 4, balanced(4)),
        ("150 patients of 1 to 3 samples on 4 plates, 3 covariates", roster(150, 3), 4, patients),
        ("1,000 samples on 11 plates, 5 covariates", roster(1000), 11, balanced(5)),
        ("96 wells, diagonals, 8 even in rows and columns", plate(96), 8, lines),
        ("384 wells, the same with 12", plate(384), 12, lines),
        (
            "200 trials, 4 equal, at most 2 in a row",
            generators.empty(200),
            4,
            {**EQUAL, "max_run": 2},
        ),
        ("96 wells, diagonals, 8 equal, 4 controls", plate(96), 8, controls),
        ("600 people in 3 arms, 3 covariates", roster(600, sites=8), 3, balanced(3)),
    ]
    for name, graph, q, model in jobs:
        peer = solver_seconds(graph, q, model)
        first_and_further(name, graph, q, model, 3, round(1000 * peer / 5, 1), rows=30)
        report("  CP-SAT, one solution", peer, "s", detail="stopped" if peer > 4.9 else "")


def quotas(_):
    """The targets are the times of version 0.2.0."""
    field, uneven = generators.grid(6, 8, diagonals=True), dict(enumerate([40, 30, 20, 6]))
    for name, graph, q, given, *targets in [
        ("6×8, diagonals, 12 of 4", field, 12, 4, 0.044, 0.23),
        ("96 wells, diagonals, 8 of 12", plate(96), 8, 12, 0.14, 0.16),
        ("96 wells, 40/30/20/6", generators.plate(96), 4, uneven, 0.084, 14),
        ("384 wells, diagonals, 12 of 32", plate(384), 12, 32, 0.17, 0.87),
        ("384 wells, diagonals, 6 of 64", plate(384), 6, 64, 0.79, 11),
        ("1,536 wells, diagonals, 24 of 64", plate(1536), 24, 64, 0.077, 3.2),
        ("map of 3,100, 5 equal", generators.delaunay(3100, seed=1), 5, "equal", 0.29, 22),
    ]:
        first_and_further(name, graph, q, {"quotas": given}, *targets)
    draws = seconds(partial(sample, field, 12, 9999, quotas=4), 1)
    report("9,999 draws of the 6×8 trial", draws, "s", at_most=5)


def timed(name, target, *arguments, **model):
    found = []
    spent = seconds(lambda: found.append(sample(*arguments, **model)), 1)
    report(name, spent, "s", at_most=target, detail=found[0].method)
    return spent


def large(asked):
    rng, empty = np.random.default_rng(1), generators.empty
    loads = dict(enumerate(rng.integers(1, 10, 3000).tolist()))
    timed("3,000 loads in 1,500 bins", 5, empty(3000), 1500, quotas=(0, 14), loads=loads)
    lists = {v: [v % 300, *rng.choice(300, 4).tolist()] for v in range(3000)}
    timed("3,000 lists in 300 equal groups", None, empty(3000), 300, lists=lists, **EQUAL)
    areas, regions = rng.lognormal(size=3100), generators.delaunay(3100, seed=1)
    by_area = {**EQUAL, "loads": dict(enumerate(areas.tolist())), "slack": "2%"}
    timed("map of 3,100, 5 of equal area within 2%", None, regions, 5, **by_area)
    for q in (21, 25) if asked.geom20 else ():
        timed(f"GEOM20 with its gaps, {q} channels", None, kempe.read_graph(asked.geom20), q)
    tracemalloc.start()
    one_group = dict.fromkeys(range(15_000), "all")
    timed("15,000 apart in 16,000 colors", None, empty(15_000), 16_000, apart=one_group)
    report("  its memory", tracemalloc.get_traced_memory()[1] / 1e6, "MB")
    tracemalloc.stop()
    timed("100,000 rows in 20 groups, 5 covariates", 15, roster(10**5), 20, **balanced(5))
    graph = generators.gnp(10**6, 10, seed=1)
    free = seconds(partial(sample, graph, 15), 1)
    equal = timed("G(10⁶, 10/n), 15 equal", None, graph, 15, **EQUAL)
    report("  against the plain sample", equal / free, "×", at_most=5)


def counts(_):
    count = partial(kempe.count, method="annealing", rel_error=0.1, seed=1, threads=1)
    for name, graph, q, model in [
        ("96 wells, diagonals, 8 equal", plate(96), 8, EQUAL),
        ("60 samples on 4 plates, 3 covariates", roster(60, sites=3), 4, balanced(3)),
        ("6×8, 8 colors, a gap of 2", generators.grid(6, 8), 8, {"gap": 2}),
    ]:
        report(f"count to 10%: {name}", seconds(partial(count, graph, q, **model), 1), "s")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (rosters, quotas, large, counts)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--geom20", help="the DIMACS file GEOM20.col")
    asked = parser.parse_args()
    for name in asked.parts:
        parts[name](asked)
