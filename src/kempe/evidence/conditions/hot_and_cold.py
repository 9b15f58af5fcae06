"""Check for metastability, by comparing chains from hot and cold starts with the answer.

At a first-order transition both phases are locally stable, so a run stays in the one it began in.
Chains from ground states, and chains cooled from infinite temperature, must reach the energies of
the answer's own colorings. One that does not is in another phase, which must be negligible.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import numpy as np

from kempe.chains.dynamics import Dynamics
from kempe.chains.layout import layout_of
from kempe.chains.sites import Glauber
from kempe.errors import BudgetError, ChecksFailedError
from kempe.evidence import thresholds
from kempe.evidence.annealing_path import AnnealingPath
from kempe.evidence.claims import Claim, Evidence
from kempe.evidence.pilot.moves import dynamics_for
from kempe.evidence.starts import ordered_starts
from kempe.evidence.suspects import total_correlation
from kempe.kernels.rng import subkey
from kempe.model.problem import Problem
from kempe.runtime import SECOND, Runtime
from kempe.structure.optimizing import ground_state
from kempe.typing import Array

_GROWN_STARTS, _MOST_ROWS, _ROUNDS_BETWEEN_LOOKS = 3, 128, 4
_SEARCH_WORK, _SEARCH_ITEM = 0.02 * SECOND, 2000
_COPIES, _TALLIED_SWEEPS = 16, 32


def check(
    claim: Claim[object], evidence: Evidence, key: np.uint64, limit: float, runtime: Runtime
) -> None:
    """Raise ChecksFailedError if a chain stays in a phase that the answer does not cover."""
    problem = evidence.problem
    if problem.is_uniform or total_correlation(problem).max() < 1:
        return
    runtime.begin("comparing hot and cold starts")
    path, log_z = AnnealingPath.of(problem.without_rules), claim.log_z and claim.log_z[0]
    # The noise of weakly coupled vertices would mask a transition in a dense part.
    coupled = np.flatnonzero(total_correlation(problem) >= 1)
    core = path.softened.restricted(coupled)

    def energy(rows: Array) -> Array:
        return -core.log_weight_of_each(rows[:, coupled])

    # Rounding must not tell equal energies apart.
    own = energy(claim.rows[-_MOST_ROWS:])
    lowest, highest = np.array([own.min(), own.max()]) + 1e-9 * np.abs(own).max() * np.r_[-1, 1]
    relax = partial(_relax, key=subkey(key, 0), limit=limit, runtime=runtime)
    dynamics = claim.dynamics if problem.has_rules and claim.dynamics else dynamics_for(problem)
    starts = _cold_starts(evidence, dynamics, subkey(key, 1), limit, runtime)
    states, stuck = relax(dynamics, starts, lambda rows: energy(rows) < lowest)
    if stuck.any() and problem.has_rules:
        raise _other_phase("from a ground state", "lower")
    for state in states[stuck]:
        log_z = path.cool(subkey(key, 2), runtime)[1].max() if log_z is None else log_z
        if not _is_negligible(_log_phase_bound(problem, state, subkey(key, 3), runtime), log_z):
            raise _other_phase("from a ground state", "lower")
    # A diagnosis has hot starts of its own, and under rules all weighted runs begin hot.
    if claim.dynamics is None and log_z is not None and not problem.has_rules:
        starts, logs = path.cool(subkey(key, 2), runtime)
        stuck = relax(dynamics_for(path.softened), starts, lambda rows: energy(rows) > highest)[1]
        # Quick cooling gives too low a weight, by more the more its runs vary.
        if stuck.any() and not _is_negligible(logs[stuck].max() + logs[stuck].std(), log_z):
            raise _other_phase("that were cooled slowly", "higher")


def _other_phase(origin: str, side: str) -> ChecksFailedError:
    return ChecksFailedError(
        f"chains {origin} stay at a {side} energy than its runs, in a phase that may matter"
    )


def _is_negligible(log_weight: float, log_z: float) -> bool:
    return log_weight - log_z < math.log(thresholds.NEGLIGIBLE_SHARE)


def _cold_starts(
    evidence: Evidence, dynamics: Dynamics, key: np.uint64, limit: float, runtime: Runtime
) -> Array:
    """Valid colorings of high weight: grown greedily, and found by search."""
    problem, free = evidence.problem, evidence.problem.without_rules
    grown = ordered_starts(free, _GROWN_STARTS, subkey(key, 0))
    # Without weights, nothing outweighs a coloring with no clash.
    if problem.has_weights or not (free.log_weight_of_each(grown) == 0).any():
        effort = _SEARCH_WORK + _SEARCH_ITEM * min(problem.n + problem.graph.m, 10**6)
        with suppress(BudgetError):
            evidence.ground_states.append(ground_state(free, subkey(key, 1), effort, runtime))
    starts = np.vstack([grown, *evidence.ground_states]).astype(problem.dtype)
    starts, valid = dynamics.repaired(starts, None, subkey(key, 2), limit / 20, runtime)
    return starts[valid]


def _relax(
    dynamics: Dynamics,
    starts: Array,
    is_apart: Callable[[Array], Array],
    *,
    key: np.uint64,
    limit: float,
    runtime: Runtime,
) -> tuple[Array, Array]:
    """Run chains from `starts`. Return their states, and whether `is_apart` held at every check."""
    if not (stuck := is_apart(starts)).any():
        return starts, stuck
    chains = dynamics.start(starts, key, limit, runtime)
    for _ in range(thresholds.RELAXATION_SWEEPS // _ROUNDS_BETWEEN_LOOKS):
        dynamics.run(chains, _ROUNDS_BETWEEN_LOOKS, runtime)
        if not (stuck := stuck & is_apart(starts := chains.read())).any():
            break
    return starts, stuck


def _log_phase_bound(problem: Problem, state: Array, key: np.uint64, runtime: Runtime) -> float:
    """An upper bound on ln of the weight of the state's phase, with its renamings and shifts.

    A phase's entropy is at most the sum of the entropies of its vertices.
    """
    n, q = problem.n, problem.q
    chains, tallies = Glauber(layout_of(problem), state[None], _COPIES, key), np.zeros(n * q)
    for _ in range(_TALLIED_SWEEPS):
        chains.advance(n, runtime)
        tallies += np.bincount((chains.read() + q * np.arange(n)).ravel(), minlength=n * q)
    chances = tallies[tallies > 0] / (looks := _COPIES * _TALLIED_SWEEPS)
    # The second term is Miller and Madow's correction for the bias of observed frequencies.
    entropy = -chances @ np.log(chances) + (chances.size - n) / (2 * looks)
    copies = math.log(n) + sum(math.lgamma(k + 1) for k in np.bincount(problem.color_classes))
    return float(problem.log_weight_of_each(chains.read()).mean() + entropy + copies)
