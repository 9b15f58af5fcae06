"""Independent estimators agree, in ln Z and in the weight of every cell.

A cell is a set of colorings that no renaming changes: all of them, those in which two suspect
vertices agree, those in which they differ, or those in which one has a color of some class. Every
estimator weighs every cell without bias, so it can seldom find much more than is there.
"""

import math
from functools import cached_property

import numpy as np

from kempe.errors import ChecksFailedError
from kempe.evidence import thresholds
from kempe.evidence.claims import Basis, Claim
from kempe.evidence.conditions.importance_weights import ImportanceWeights
from kempe.evidence.suspects import has_no_suspects
from kempe.evidence.turn import Turn
from kempe.model.problem import Problem
from kempe.typing import Array

_MOST_RUNS, _MOST_CLASSES = 2048, 32
# The shares of its capital that a bet stakes on each run.
_STAKES = (0.05, 0.25, 0.75)


def check(claim: Claim[object], turn: Turn) -> None:
    """Raise ChecksFailedError if other estimators contradict the claim, or too few confirm it.

    It is contradicted if its interval for ln Z lies below another's lower bound. Confirmation is
    needed only for importance sampling on a problem that may have several phases.
    """
    if claim.log_z and claim.log_z[1] < turn.evidence.lower_bound:
        raise ChecksFailedError("another method's runs found more colorings than its own did")
    unconfirmed = claim.confirmations < thresholds.CONFIRMATIONS
    if claim.basis is Basis.WEIGHTED_RUNS and unconfirmed and not has_no_suspects(turn.problem):
        raise ChecksFailedError("there may be several phases, and no other estimator confirms it")


def is_convincing(log_odds: float, tests: int) -> bool:
    """Whether the log odds are significant, after a Bonferroni correction for `tests` tests."""
    return log_odds >= math.log(thresholds.CONVINCING * tests)


def lead(first: ImportanceWeights, second: ImportanceWeights) -> float:
    """How far the first estimate of ln Z lies above the second, in standard errors."""
    if not first.alive.size:
        return -math.inf
    variance = sum(each.relative_variance / each.runs for each in (first, second))
    return (first.log_mean - second.log_mean) / math.sqrt(variance)


class CellWeights:
    """Importance-sampling estimates of the total weight of some sets of colorings, called cells.

    `logs` are the runs' ln W, and `rows` their colors at a few vertices. The cells are all the
    colorings, those in which two of these vertices agree or one has a color of a given class, and
    the complements.
    """

    def __init__(self, problem: Problem, logs: Array, rows: Array) -> None:
        self.logs, rows = logs[:_MOST_RUNS], rows[:_MOST_RUNS]
        first, second = np.triu_indices(rows.shape[1], 1)
        events = [rows[:, first] == rows[:, second]]
        if not problem.interchangeable:
            classes = problem.color_classes[rows] % _MOST_CLASSES
            events += [
                classes == number
                for number in range(problem.color_classes.max() + 1)[:_MOST_CLASSES]
            ]
        inside = np.hstack(events)
        # Whether each run's coloring lies in each cell.
        self.members = np.hstack([np.ones((len(rows), 1), bool), inside, ~inside])

    @cached_property
    def log_ceilings(self) -> Array:
        """An upper confidence bound on each cell's log weight, if the runs missed no phase."""
        scale, runs = self.logs.max(), len(self.logs)
        weights = np.exp(self.logs - scale).astype(np.float32)
        mean, square = np.array([weights, weights**2]) @ self.members / runs
        error = np.sqrt((square - mean**2).clip(0) / runs)
        typical = square[0] / mean[0]
        margin = thresholds.SIGNIFICANT * error + thresholds.UNSEEN_RUNS * typical / runs
        return scale + np.log(mean + margin, dtype=float)

    def log_odds_above(self, other: "CellWeights") -> Array:
        """For each set of colorings (cell), test whether these runs find more weight than `other`.

        Return ln of an e-value against the upper confidence bound that `other` puts on the weight.
        This is testing by betting, averaged over a few stakes. If the bound holds, the e-value
        reaches k with probability at most 1/k, however heavy the tail of the importance weights is.
        """
        odds, ceilings = np.zeros(self.members.shape[1]), other.log_ceilings
        if self.logs.max() == -math.inf:
            return odds
        shares = np.exp(self.logs - self.logs.max()) @ self.members / len(self.logs)
        above = np.flatnonzero(shares > np.exp((ceilings - self.logs.max()).clip(max=1)))
        ratios = np.exp((self.logs[:, None] - ceilings[above]).clip(max=80), dtype=np.float32)
        ratios *= self.members[:, above]
        capitals = [np.log1p(stake * (ratios - 1)).sum(axis=0) for stake in _STAKES]
        odds[above] = np.logaddexp.reduce(capitals) - math.log(len(_STAKES))
        return odds
