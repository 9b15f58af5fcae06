"""The energy, specific heat and entropy at one point of a sweep, for each vertex."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from kempe import api
from kempe.arguments import root_key
from kempe.chains.base import starting_colorings
from kempe.chains.engine import Engine
from kempe.chains.layout import layout_of
from kempe.chains.series import mean_error_and_time
from kempe.chains.sites import Glauber
from kempe.errors import InputError, NoColoringError, TooExpensiveError
from kempe.evidence.acceptance import checked_answer
from kempe.evidence.attempt import Attempt, Evidence
from kempe.evidence.claims import Basis, Claim
from kempe.evidence.pilot.diagnosis import diagnose
from kempe.evidence.pilot.moves import dynamics_for
from kempe.io.problems import as_problem
from kempe.kernels.rng import subkey
from kempe.model.graph import Graph
from kempe.model.problem import Problem
from kempe.rules import refuse_rules
from kempe.runtime import SECOND, Runtime, make_runtime
from kempe.structure.obstacles import check_obstacles
from kempe.typing import Array

# The checks may take this many times the work of the recorded sweeps, and this much more.
_CHECKING_FACTOR, _CHECKING_WORK = 4, 20 * SECOND
_CHAINS = 8
# Standard errors in a 95% half-width, for the fewest independent records that get an error.
_CRITICAL_VALUE = 2.05


def measure_energy(
    graph: Graph, q: int, *, sweeps: int, seed: int, threads: int, **model: Any
) -> dict[str, Any]:
    """The energy and the specific heat for each vertex, as means along diagnosed chains."""
    refuse_rules(graph, model, "the energy")
    problem, key, runtime = as_problem(graph, q, **model), root_key(seed), make_runtime(threads)
    if not problem.n:
        raise InputError("a figure for each vertex needs a vertex")
    if not problem.has_soft_edges:
        # There is no energy, provided that there is a coloring.
        starting_colorings(problem.hard, None, 1, subkey(key, 0), runtime)
        names = "energy", "energy_error", "specific_heat", "specific_heat_error"
        return dict.fromkeys(names, 0.0)
    energies = equilibrium_records(problem, lambda chains: chains.energies(), sweeps, key, runtime)
    energy, error, time = mean_error_and_time(energies)
    heat, heat_error, _ = mean_error_and_time(np.square(problem.beta * (energies - energy)))
    if math.isnan(error) or math.isnan(heat_error):
        raise TooExpensiveError(f"the chains still remember their starts after {sweeps:,} sweeps")
    return {
        "energy": energy / problem.n,
        "energy_error": _CRITICAL_VALUE * error / problem.n,
        "specific_heat": (heat + (problem.beta * error) ** 2) / problem.n,
        "specific_heat_error": _CRITICAL_VALUE * heat_error / problem.n,
        "energy_time": None if math.isnan(time) else time,
    }


def equilibrium_records(
    problem: Problem,
    observe: Callable[[Engine], Array],
    sweeps: int,
    key: np.uint64,
    runtime: Runtime,
) -> Array:
    """(sweeps, chains) values of `observe`, along chains that meet the conditions for an answer."""
    if problem.has_rules:
        raise InputError("a parameter sweep's chains cannot keep quotas or other rules")
    check_obstacles(problem.hard)
    dynamics = dynamics_for(problem)
    limit = _CHECKING_FACTOR * sweeps * _CHAINS * dynamics.round_work(_CHAINS) + _CHECKING_WORK

    def equilibrate(attempt: Attempt) -> Claim[Array]:
        found = diagnose(dynamics, attempt, 0, 1.0)
        return found.claim(found.starts, Basis.CHAIN_AVERAGES)

    starts = checked_answer(equilibrate, Evidence(problem), subkey(key, 0), limit, runtime)
    chains = Glauber(layout_of(problem), starts, _CHAINS, subkey(key, 2), metropolis=True)
    records = np.empty((sweeps, _CHAINS))
    for row in records:
        chains.cluster_step(runtime)
        chains.advance(problem.n, runtime)
        row[:] = observe(chains)
    return records


def measure_entropy(
    graph: Graph, q: int, *, sweeps: int, tolerance: float, budget: float, **shared: Any
) -> dict[str, Any]:
    """The energy's figures, ln Z to within `tolerance` a vertex, and S = ln Z + beta · E."""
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
