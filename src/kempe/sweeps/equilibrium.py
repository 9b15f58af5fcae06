"""Equilibrium averages at one point of a parameter sweep, from independent Markov chains.

They are the energy, the specific heat and the entropy for each vertex, and the staggered order
parameter of a bipartite graph with its susceptibility and Binder cumulant.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import stdtrit

from kempe import api
from kempe.arguments import root_key
from kempe.chains.base import starting_colorings
from kempe.chains.engine import Engine
from kempe.chains.layout import layout_of
from kempe.chains.observables import checked_observables, measure
from kempe.chains.series import mean_error_and_time
from kempe.chains.sites import Glauber
from kempe.errors import ChecksFailedError, InputError, NoColoringError, TooExpensiveError
from kempe.evidence.acceptance import checked_answer
from kempe.evidence.claims import Basis, Claim
from kempe.evidence.pilot.diagnosis import diagnose
from kempe.evidence.pilot.moves import dynamics_for
from kempe.evidence.turn import Evidence, Turn
from kempe.io.problems import as_problem
from kempe.kernels.rng import subkey
from kempe.model.graph import Graph
from kempe.model.problem import Problem
from kempe.runtime import SECOND, Runtime, make_runtime
from kempe.structure.obstacles import check_obstacles
from kempe.sweeps.grid import Row
from kempe.typing import Array

# The checks may take this many times the work of the recorded sweeps, and this much more.
_CHECKING_FACTOR, _CHECKING_WORK = 4, 20 * SECOND
_CHAINS = 8
# Standard errors in a 95% half-width, for the fewest independent records that get an error.
_CRITICAL_VALUE = 2.05
# An event that no record shows may still have a rate of this many in all the records, at 95%.
# Cold chains seldom change, so each half-width allows for so many recolorings of one vertex.
_UNSEEN_EVENTS = 3

ENERGIES = ("energy", "energy_error", "specific_heat", "specific_heat_error")
STAGGERED = ("staggered", "susceptibility", "binder")


def measure_energy(
    graph: Graph, q: int, *, sweeps: int, seed: int, threads: int, **model: Any
) -> Row:
    """The mean energy and the specific heat for each vertex, with half-widths at 95%."""
    problem, key, runtime = as_problem(graph, q, **model), root_key(seed), make_runtime(threads)
    if not problem.n:
        raise InputError("a figure for each vertex needs a vertex")
    if not problem.has_soft_edges:
        # There is no energy, provided that there is a coloring.
        starting_colorings(problem.hard, None, 1, subkey(key, 0), runtime)
        return dict.fromkeys(ENERGIES, 0.0)
    energies = _records(problem, lambda chains: chains.energies(), sweeps, key, runtime)
    energy, error, time = mean_error_and_time(energies)
    heat, heat_error, _ = mean_error_and_time(np.square(problem.beta * (energies - energy)))
    if math.isnan(error) or math.isnan(heat_error):
        raise TooExpensiveError(f"the chains still remember their starts after {sweeps:,} sweeps")
    # The variance about the estimated mean is too small by that estimate's own variance.
    heat += (problem.beta * error) ** 2
    jump, rate = max(2 * graph.m / graph.n, 1), _UNSEEN_EVENTS / energies.size
    error = _CRITICAL_VALUE * error + rate * jump
    heat_error = _CRITICAL_VALUE * heat_error + rate * (problem.beta * jump) ** 2
    totals = np.array([energy, error, heat, heat_error])
    row = dict(zip(ENERGIES, (totals / problem.n).tolist(), strict=True))
    return row | {"energy_time": None if math.isnan(time) else time}


def _records(
    problem: Problem,
    observe: Callable[[Engine], Array],
    sweeps: int,
    key: np.uint64,
    runtime: Runtime,
) -> Array:
    """The values of `observe` after each sweep of each chain, as a (sweeps, chains) array.

    The chains start in equilibrium, as far as the conditions for a statistical answer can tell.
    """
    check_obstacles(problem.hard)
    dynamics = dynamics_for(problem)
    limit = _CHECKING_FACTOR * sweeps * _CHAINS * dynamics.round_work(_CHAINS) + _CHECKING_WORK

    def equilibrate(turn: Turn) -> Claim[Array]:
        found = diagnose(dynamics, turn, 0, 1.0)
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
) -> Row:
    """The energy's figures, with ln Z and the entropy ln Z + beta · energy for each vertex."""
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


def measure_staggered(
    graph: Graph, q: int, *, sweeps: int, seed: int, threads: int, **model: Any
) -> Row:
    """⟨m⟩, n(⟨m²⟩ − ⟨m⟩²) and 1 − ⟨m⁴⟩/(3⟨m²⟩²) for the staggered order parameter m."""
    problem = as_problem(graph, q, **model)
    wanted = checked_observables(problem, "staggered")

    def observe(engine: Any) -> Array:
        return measure(problem, engine, wanted)["staggered"]

    records = _records(problem, observe, sweeps, root_key(seed), make_runtime(threads))
    _, error, time = mean_error_and_time(records)
    if math.isnan(error):
        raise ChecksFailedError(f"{sweeps:,} sweeps are too few for the order parameter's error")
    row: Row = {"staggered_time": None if math.isnan(time) else time}
    values, widths = jackknife(records, problem.n)
    records.flat[:_UNSEEN_EVENTS] -= 2 / problem.n
    widths += abs(jackknife(records, problem.n)[0] - values)
    for name, value, width in zip(STAGGERED, values, widths, strict=True):
        if math.isfinite(value):
            row |= {name: float(value), f"{name}_error": float(width)}
    return row


def jackknife(records: Array, n: int) -> tuple[Array, Array]:
    """The figures of `measure_staggered` and their 95% half-widths, from (sweeps, chains) of m.

    The jackknife leaves out one independent chain at a time, so it allows for autocorrelation of
    any length.
    """

    def figures(first: Array, second: Array, fourth: Array) -> Array:
        # Where m is always 0, the cumulant is undefined.
        with np.errstate(invalid="ignore"):
            return np.array([first, n * (second - first**2), 1 - fourth / (3 * second**2)])

    chains = records.shape[1]
    moments = np.array([(records**power).mean(axis=0) for power in (1, 2, 4)])
    left_out = figures(*(moments.sum(axis=1, keepdims=True) - moments) / (chains - 1))
    errors = np.sqrt((chains - 1) * left_out.var(axis=1))
    return figures(*moments.mean(axis=1)), stdtrit(chains - 1, 0.975) * errors
