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
from kempe.chains.layout import layout_of
from kempe.chains.sites import Glauber
from kempe.errors import BudgetError, ChecksFailedError
from kempe.evidence import thresholds
from kempe.evidence.annealing_path import AnnealingPath
from kempe.evidence.claims import Claim
from kempe.evidence.pilot.forecast import chain_count
from kempe.evidence.pilot.moves import dynamics_for
from kempe.evidence.starts import cold_start
from kempe.evidence.suspects import dense_parts
from kempe.evidence.turn import Turn
from kempe.model.renaming import log_renamings
from kempe.typing import Array

_MOST_ROWS, _ROUNDS_BETWEEN_LOOKS = 128, 4
_COPIES, _TALLIED_SWEEPS = 16, 32


def check(claim: Claim[object], turn: Turn) -> None:
    """Run chains from ground states and from quick cooling, within the work that `turn` allows.

    Raise ChecksFailedError if one stays outside the range of energies of the colorings behind the
    claimed answer, unless its phase is shown to have a negligible share of Z.
    """
    problem = turn.problem
    if problem.is_uniform or not dense_parts(problem):
        return
    turn.runtime.begin("comparing hot and cold starts")
    path, log_z = AnnealingPath.of(problem.without_rules), claim.log_z and claim.log_z[0]
    # The noise of the other vertices would mask a transition in a dense part.
    cores = [(part, path.softened.restricted(part)) for part in dense_parts(problem)]

    def energies(rows: Array) -> Array:
        return -np.array([core.log_weight_of_each(rows[:, part]) for part, core in cores]).T

    # Rounding must not tell equal energies apart.
    own = energies(claim.rows[-_MOST_ROWS:])
    rounding = 1e-9 * np.abs(own).max()
    lowest, highest = own.min(axis=0) - rounding, own.max(axis=0) + rounding
    # A penalty chain's tuning is worth keeping. Any other chain may lack the cluster steps.
    dynamics = (problem.has_rules and claim.dynamics) or dynamics_for(problem, turn.limit)
    starts = _cold_starts(dynamics, turn)
    states, stuck = _relax(dynamics, starts, lambda rows: energies(rows) < lowest, turn)
    if stuck.any() and not problem.has_rules:
        log_z = path.cool(turn)[1].max() if log_z is None else log_z
        stuck[stuck] = [not _is_negligible(_log_phase_bound(x, turn), log_z) for x in states[stuck]]
    if stuck.any():
        raise _other_phase("from a ground state", "lower")
    # A diagnosis has hot starts of its own, and under rules all weighted runs begin hot.
    if claim.dynamics is None and log_z is not None and not problem.has_rules:
        _check_hot_starts(path, lambda rows: energies(rows) > highest, log_z, turn)


def _check_hot_starts(
    path: AnnealingPath, is_apart: Callable[[Array], Array], log_z: float, turn: Turn
) -> None:
    starts, logs = path.cool(turn)
    if (stuck := _relax(dynamics_for(path.softened), starts, is_apart, turn)[1]).any():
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


def _cold_starts(dynamics: Dynamics, turn: Turn) -> Array:
    """Valid colorings of high weight, from a new search and from earlier ones."""
    problem, found, runtime = turn.problem, turn.evidence.ground_states, turn.runtime
    with suppress(BudgetError):
        found.append(cold_start(problem.without_rules, turn.key(), runtime))
    # One chain could leave the cold phase by chance.
    copies = found + found[-1:] * (thresholds.REPEATS - 1)
    starts = np.array(copies, problem.dtype).reshape(-1, problem.n)
    starts, valid = dynamics.repaired(starts, None, turn.key(), turn.limit / 20, runtime)
    return starts[valid]


def _relax(
    dynamics: Dynamics, starts: Array, is_apart: Callable[[Array], Array], turn: Turn
) -> tuple[Array, Array]:
    """Run chains from `starts`. Return their last states, and whether each stayed an outlier.

    `is_apart` maps colorings to a boolean (colorings, subgraphs) array, which says where the energy
    is outside the answer's range. A chain stayed an outlier if one column held at every check.
    """
    if (stuck := is_apart(starts)).any():
        # Copies fill the pilot's number of vector lanes, which saves compiling another kernel.
        count = (
            len(starts) if dynamics.problem.has_rules else max(len(starts), chain_count(dynamics))
        )
        chains = dynamics.start(starts, count, turn.key(), turn.runtime)
        for _ in range(thresholds.RELAXATION_SWEEPS // _ROUNDS_BETWEEN_LOOKS):
            turn.spend(count * dynamics.run(chains, _ROUNDS_BETWEEN_LOOKS, turn.runtime))
            if not (stuck := stuck & is_apart(starts := chains.read()[: len(starts)])).any():
                break
    return starts, np.asarray(stuck.any(axis=1))


def _log_phase_bound(state: Array, turn: Turn) -> float:
    """Estimate an upper bound on the log weight of the phase around the coloring `state`.

    It is the mean log weight of short chains from there, plus the sum of the vertices' entropies,
    which bounds the joint entropy. It allows for color renamings and n translations of the phase.
    """
    problem, n, q = turn.problem, turn.problem.n, turn.problem.q
    chains = Glauber(layout_of(problem), state[None], _COPIES, turn.key())
    tallies = np.zeros(n * q)
    for _ in range(_TALLIED_SWEEPS):
        chains.advance(n, turn.runtime)
        tallies += np.bincount((chains.read() + q * np.arange(n)).ravel(), minlength=n * q)
    chances = tallies[tallies > 0] / (looks := _COPIES * _TALLIED_SWEEPS)
    # The second term is Miller and Madow's correction for the bias of observed frequencies.
    entropy = -chances @ np.log(chances) + (chances.size - n) / (2 * looks)
    copies = math.log(n) + log_renamings(problem.color_classes)
    return float(problem.log_weight_of_each(chains.read()).mean() + entropy + copies)
