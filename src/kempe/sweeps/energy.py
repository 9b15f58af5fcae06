"""The energy, specific heat and entropy at one point of a sweep, for each vertex."""

import math
from typing import Any

import numpy as np

from kempe import api
from kempe.arguments import root_key
from kempe.chains.base import starting_colorings
from kempe.chains.growth import grown_starts
from kempe.chains.layout import layout_of
from kempe.chains.series import mean_error_and_time
from kempe.chains.sites import Glauber
from kempe.errors import BudgetError, InputError, NoColoringError
from kempe.kernels.rng import subkey
from kempe.model.graph import Graph
from kempe.model.making import make_problem
from kempe.model.problem import Problem
from kempe.runtime import Runtime, make_runtime
from kempe.typing import Array

_CHAINS = 8
# Standard errors in a 95% half-width, for the fewest independent records that get an error.
_CRITICAL_VALUE = 2.05


def measure_energy(
    graph: Graph, q: int, *, sweeps: int, seed: int, threads: int, **model: Any
) -> dict[str, Any]:
    """Means along chains from unlike starts. Chains that stay apart widen the errors."""
    problem, key, runtime = make_problem(graph, q, **model), root_key(seed), make_runtime(threads)
    if not problem.n:
        raise InputError("a figure for each vertex needs a vertex")
    # It also shows that the problem has a coloring.
    hot = starting_colorings(problem.hard, None, _CHAINS // 4, subkey(key, 0), runtime)
    if not problem.has_soft_edges:
        names = "energy", "energy_error", "specific_heat", "specific_heat_error"
        return dict.fromkeys(names, 0.0)
    energies = _energies(problem, hot, sweeps, key, runtime)
    energy, error, time = mean_error_and_time(energies)
    heat, heat_error, _ = mean_error_and_time(np.square(problem.beta * (energies - energy)))
    if math.isnan(error) or math.isnan(heat_error):
        raise BudgetError(f"the chains still remember their starts after {sweeps:,} sweeps")
    return {
        "energy": energy / problem.n,
        "energy_error": _CRITICAL_VALUE * error / problem.n,
        "specific_heat": (heat + (problem.beta * error) ** 2) / problem.n,
        "specific_heat_error": _CRITICAL_VALUE * heat_error / problem.n,
        "energy_time": None if math.isnan(time) else time,
    }


def _energies(problem: Problem, hot: Array, sweeps: int, key: np.uint64, runtime: Runtime) -> Array:
    """(sweeps, chains) energies, after a quarter as many sweeps to settle."""
    layout = layout_of(problem)
    grown = grown_starts(layout, problem.beta, _CHAINS - len(hot), subkey(key, 1))
    chains = Glauber(layout, np.vstack([hot, grown]), _CHAINS, subkey(key, 2), metropolis=True)
    energies = np.empty((sweeps + sweeps // 4, _CHAINS))
    for row in energies:
        chains.cluster_step(runtime)
        chains.advance(layout.n, runtime)
        row[:] = chains.energies()
    return energies[-sweeps:]


def measure_entropy(
    graph: Graph, q: int, *, sweeps: int, tolerance: float, budget: float, **shared: Any
) -> dict[str, Any]:
    """The same, with ln Z to within `tolerance` for each vertex, and S = ln Z + beta · E."""
    row, beta = measure_energy(graph, q, sweeps=sweeps, **shared), shared.get("beta", math.inf)
    count = api.count(graph, q, log_error=tolerance * graph.n, budget=budget, **shared)
    if not count:
        raise NoColoringError(count.guarantee.reason)
    log, log_error = count.log / graph.n, (count.interval[1] - count.interval[0]) / 2 / graph.n
    # Hard edges have no energy.
    beta = beta if beta < math.inf else 0.0
    return row | {
        "log_per_vertex": float(log),
        "log_per_vertex_error": float(log_error),
        "entropy": float(log + beta * row["energy"]),
        "entropy_error": float(log_error + beta * row["energy_error"]),
        "level": count.guarantee.level,
        "counted_by": count.method,
    }
