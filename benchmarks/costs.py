"""Refit src/kempe/runtime/costs.py to this machine, and print each cost's old and new value.

It times jobs of every method, finds how each forecast moves with each cost, and solves for the
factors by least squares in the logarithms. A cost that no forecast here rests on keeps its value.
"""

import math
from functools import partial

import numpy as np
from harness import report, seconds

import kempe
from kempe import generators as g
from kempe.io.problems import as_problem
from kempe.methods.base import Job
from kempe.planning.choosing import make_plan
from kempe.planning.tree import Request
from kempe.runtime import SECOND, costs

SOFT, EQUAL = {"beta": 1.0}, {"quotas": "equal"}
# A graph, q, the task, the rows, the method and the model.
JOBS = [
    (g.grid(9, 9), 4, "sample", 50_000, "treewidth", {}),
    (g.grid(11, 11), 4, "count", 1, "treewidth", {}),
    (g.grid(8, 8), 5, "count", 1, "treewidth", SOFT),
    (g.partial_k_tree(5000, 4, seed=1), 6, "sample", 1, "treewidth", {}),
    (g.regular(3000, 10, seed=1), 30, "sample", 100, "cftp", {}),
    (g.grid(50, 50), 13, "sample", 200, "cftp", {}),
    (g.regular(1000, 20, seed=1), 100, "sample", 100, "cftp", {}),
    (g.gnp(1000, 10, seed=1), 15, "sample", 5000, "glauber", {}),
    (g.gnp(20_000, 10, seed=1), 15, "sample", 1, "glauber", {}),
    (g.gnp(3000, 50, seed=1), 75, "sample", 64, "glauber", {}),
    (g.torus(40, 40), 5, "sample", 200, "glauber", SOFT),
    (g.torus(40, 40), 5, "sample", 20, "kempe", {}),
    (g.torus(30, 30), 4, "sample", 20, "kempe", {}),
    (g.gnp(3000, 10, seed=1), 15, "count", 1, "switching", {}),
    (g.sudoku(), 9, "sample", 100, "switching", {}),
    (g.grid(8, 8), 4, "count", 1, "annealing", SOFT),
    (g.rook(30), 30, "sample", 100, "latin", {}),
    (g.rook(80), 80, "sample", 1, "latin", {}),
    (g.grid(6, 8, diagonals=True), 12, "sample", 20, "rejection", EQUAL),
    (g.grid(6, 8), 4, "sample", 1000, "rejection", EQUAL),
    (g.grid(6, 8, diagonals=True), 12, "count", 1, "annealing", EQUAL),
    (g.plate(1536, diagonals=True), 24, "sample", 50, "penalty", EQUAL),
    (g.complete_bipartite(30, 30), 6, "sample", 1000, "auto", {}),
]
# How firmly a cost is held to its old value, and the change that shows a forecast's slope.
STIFFNESS, NUDGE = 0.5, 1.05


def log_forecast(graph, q, task, size, method, model):
    job = Job(60 * SECOND, size)
    return math.log(
        make_plan(Request(as_problem(graph, q, **model), task, job, "diagnosed", method)).work
    )


def log_work(graph, q, task, size, method, model):
    arguments = (graph, q, size) if task == "sample" else (graph, q)
    call = partial(getattr(kempe, task), *arguments, method=method, seed=1, threads=1, **model)
    return math.log(seconds(call, 2) * SECOND)


def log_forecasts(values):
    vars(costs).update(values)
    return np.array([log_forecast(*job) for job in JOBS])


def main():
    old = {name: value for name, value in vars(costs).items() if name.isupper()}
    del old["COLORS_AT_ONCE"]
    measured, before = np.array([log_work(*job) for job in JOBS]), log_forecasts(old)
    nudged = [log_forecasts(old | {name: NUDGE * value}) for name, value in old.items()]
    # A larger slope is a change of plan, which says nothing of the cost.
    slopes = ((np.array(nudged) - before) / math.log(NUDGE)).clip(0, 1)
    normal = slopes @ slopes.T + STIFFNESS**2 * np.eye(len(old))
    factors = np.exp(np.linalg.solve(normal, slopes @ (measured - before)))
    new = {name: value * factor for (name, value), factor in zip(old.items(), factors, strict=True)}
    for name, used in zip(old, slopes.any(axis=1), strict=True):
        if used:
            print(f"{name} = {new[name]:.2g}  # was {old[name]:g}")
    for name, logs in (("old", before), ("new", log_forecasts(new))):
        errors = np.exp(np.abs(logs - measured))
        detail = f"the worst is {errors.max():.1f}×"
        report(f"Median error with the {name} costs", np.median(errors), "×", detail=detail)


if __name__ == "__main__":
    main()
