"""Check for metastability, by comparing chains from hot and cold starts with the answer.

At a first-order transition both phases are locally stable, so a run stays in the one it began in.
Chains from ground states, and chains cooled from infinite temperature, must reach the energies of
the answer's own colorings. One that does not is in another phase, which must be negligible.
"""

import math
from collections.abc import Callable
from contextlib import suppress

import numpy as np

from kempe.chains.dynamics import Dynamics
from kempe.chains.growth import grown_starts
from kempe.chains.layout import layout_of
from kempe.chains.sites import Glauber
from kempe.errors import BudgetError, ChecksFailedError
from kempe.evidence import thresholds
from kempe.evidence.annealing_path import AnnealingPath
from kempe.evidence.attempt import Attempt
from kempe.evidence.claims import Claim
from kempe.evidence.pilot.moves import dynamics_for
from kempe.evidence.suspects import dense_parts
from kempe.model.renaming import log_renamings
from kempe.runtime import SECOND
from kempe.structure.optimizing import ground_state
from kempe.typing import Array

_GROWN_STARTS, _MOST_ROWS, _ROUNDS_BETWEEN_LOOKS = 3, 128, 4
_SEARCH_WORK, _SEARCH_ITEM = 0.02 * SECOND, 2000
_COPIES, _TALLIED_SWEEPS = 16, 32


def check(claim: Claim[object], attempt: Attempt) -> None:
    """Raise ChecksFailedError if a chain stays in a phase that the answer does not cover."""
    problem = attempt.problem
    if problem.is_uniform or not dense_parts(problem):
        return
    attempt.runtime.begin("comparing hot and cold starts")
    path, log_z = AnnealingPath.of(problem.without_rules), claim.log_z and claim.log_z[0]
    # The noise of the other vertices would mask a transition in a dense part.
    cores = [(part, path.softened.restricted(part)) for part in dense_parts(problem)]

    def energies(rows: Array) -> Array:
        return -np.array([core.log_weight_of_each(rows[:, part]) for part, core in cores]).T

    # Rounding must not tell equal energies apart.
    own = energies(claim.rows[-_MOST_ROWS:])
    rounding = 1e-9 * np.abs(own).max()
    lowest, highest = own.min(axis=0) - rounding, own.max(axis=0) + rounding
    dynamics = claim.dynamics if problem.has_rules and claim.dynamics else dynamics_for(problem)
    starts = _cold_starts(dynamics, attempt)
    states, stuck = _relax(dynamics, starts, lambda rows: energies(rows) < lowest, attempt)
    for state in states[stuck]:
        log_z = path.cool(attempt)[1].max() if log_z is None else log_z
        if problem.has_rules or not _is_negligible(_log_phase_bound(state, attempt), log_z):
            raise _other_phase("from a ground state", "lower")
    # A diagnosis has hot starts of its own, and under rules all weighted runs begin hot.
    if claim.dynamics is None and log_z is not None and not problem.has_rules:
        _check_hot_starts(path, lambda rows: energies(rows) > highest, log_z, attempt)


def _check_hot_starts(
    path: AnnealingPath, is_apart: Callable[[Array], Array], log_z: float, attempt: Attempt
) -> None:
    starts, logs = path.cool(attempt)
    if (stuck := _relax(dynamics_for(path.softened), starts, is_apart, attempt)[1]).any():
        # Quick cooling gives too low a weight: on average by half the variance of ln W.
        bound = max(logs[stuck].max() + logs[stuck].std(), logs[stuck].mean() + logs.var())
        if not _is_negligible(bound, log_z):
            raise _other_phase("that were cooled slowly", "higher")


def _other_phase(origin: str, side: str) -> ChecksFailedError:
    return ChecksFailedError(
        f"chains {origin} stay at a {side} energy than its runs, in a phase that may matter"
    )


def _is_negligible(log_weight: float, log_z: float) -> bool:
    return log_weight - log_z < math.log(thresholds.NEGLIGIBLE_SHARE)


def _cold_starts(dynamics: Dynamics, attempt: Attempt) -> Array:
    """Valid colorings of high weight: grown greedily, and found by search."""
    problem, found, runtime = attempt.problem, attempt.evidence.ground_states, attempt.runtime
    free = problem.without_rules
    grown = grown_starts(layout_of(free), free.beta, _GROWN_STARTS, attempt.key())
    tails, heads = free.hard.graph.edges.T
    grown = grown[(grown[:, tails] != grown[:, heads]).all(axis=1)]
    # Without weights, nothing outweighs a coloring with no clash.
    if problem.has_weights or not (free.log_weight_of_each(grown) == 0).any():
        effort = _SEARCH_WORK + _SEARCH_ITEM * min(problem.n + problem.graph.m, 10**6)
        with suppress(BudgetError):
            found.append(ground_state(free, attempt.key(), effort, runtime))
    starts = np.vstack([grown, *found]).astype(problem.dtype)
    starts, valid = dynamics.repaired(starts, None, attempt.key(), attempt.limit / 20, runtime)
    return starts[valid]


def _relax(
    dynamics: Dynamics, starts: Array, is_apart: Callable[[Array], Array], attempt: Attempt
) -> tuple[Array, Array]:
    """Run chains from `starts`. Return their states, and whether each one stayed apart.

    `is_apart` has a column for each dense part, and one of them must hold at every look.
    """
    if (stuck := is_apart(starts)).any():
        chains = dynamics.start(starts, attempt.key(), attempt.limit, attempt.runtime)
        for _ in range(thresholds.RELAXATION_SWEEPS // _ROUNDS_BETWEEN_LOOKS):
            attempt.spend(
                len(starts) * dynamics.run(chains, _ROUNDS_BETWEEN_LOOKS, attempt.runtime)
            )
            if not (stuck := stuck & is_apart(starts := chains.read())).any():
                break
    return starts, np.asarray(stuck.any(axis=1))


def _log_phase_bound(state: Array, attempt: Attempt) -> float:
    """An upper bound on ln of the weight of the state's phase, with its renamings and shifts.

    A phase's entropy is at most the sum of the entropies of its vertices.
    """
    problem, n, q = attempt.problem, attempt.problem.n, attempt.problem.q
    chains = Glauber(layout_of(problem), state[None], _COPIES, attempt.key())
    tallies = np.zeros(n * q)
    for _ in range(_TALLIED_SWEEPS):
        chains.advance(n, attempt.runtime)
        tallies += np.bincount((chains.read() + q * np.arange(n)).ravel(), minlength=n * q)
    chances = tallies[tallies > 0] / (looks := _COPIES * _TALLIED_SWEEPS)
    # The second term is Miller and Madow's correction for the bias of observed frequencies.
    entropy = -chances @ np.log(chances) + (chances.size - n) / (2 * looks)
    copies = math.log(n) + log_renamings(problem.color_classes)
    return float(problem.log_weight_of_each(chains.read()).mean() + entropy + copies)
