"""The staggered order parameter m of a bipartite graph, its susceptibility and Binder cumulant.

Errors come from the jackknife, which leaves out one independent chain at a time, so they allow for
autocorrelation of any length.
"""

import math
from typing import Any

import numpy as np

from kempe.arguments import root_key
from kempe.chains.observables import Snapshot, checked_observables, side_of_each
from kempe.chains.series import mean_error_and_time
from kempe.errors import ChecksFailedError
from kempe.model.graph import Graph
from kempe.model.making import make_problem
from kempe.runtime import make_runtime
from kempe.sweeps.energy import equilibrium_records
from kempe.typing import Array

FIGURES = ("staggered", "susceptibility", "binder")


def measure_staggered(
    graph: Graph, q: int, *, sweeps: int, seed: int, threads: int, **model: Any
) -> dict[str, Any]:
    """⟨m⟩, n(⟨m²⟩ − ⟨m⟩²) and 1 − ⟨m⁴⟩/(3⟨m²⟩²), each with its half-width at 95%."""
    problem = make_problem(graph, q, **model)
    checked_observables(problem, "staggered")
    sides = side_of_each(problem)

    def observe(engine: Any) -> Array:
        return Snapshot(problem, engine, sides).measure("staggered", "staggered")

    records = equilibrium_records(problem, observe, sweeps, root_key(seed), make_runtime(threads))
    _, error, time = mean_error_and_time(records)
    if math.isnan(error):
        raise ChecksFailedError(f"{sweeps:,} sweeps are too few for the order parameter's error")
    row: dict[str, Any] = {"staggered_time": None if math.isnan(time) else time}
    for name, value, width in zip(FIGURES, *jackknife(records, problem.n), strict=True):
        if math.isfinite(value):
            row |= {name: float(value), f"{name}_error": float(width)}
    return row


def jackknife(records: Array, n: int) -> tuple[Array, Array]:
    """The three figures from (sweeps, chains) values of m, and their half-widths at 95%."""
    from scipy.special import stdtrit

    def figures(first: Array, second: Array, fourth: Array) -> Array:
        # Where m is always 0, the cumulant is undefined.
        with np.errstate(invalid="ignore"):
            return np.array([first, n * (second - first**2), 1 - fourth / (3 * second**2)])

    chains = records.shape[1]
    moments = np.array([(records**power).mean(axis=0) for power in (1, 2, 4)])
    left_out = figures(*(moments.sum(axis=1, keepdims=True) - moments) / (chains - 1))
    errors = np.sqrt((chains - 1) * left_out.var(axis=1))
    return figures(*moments.mean(axis=1)), stdtrit(chains - 1, 0.975) * errors
