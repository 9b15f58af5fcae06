"""Whether two routes agree, in ln Z and in their samples.

A cell is a set of colorings that no renaming changes: all of them, those in which two watched sites
agree, those in which they differ, or those in which a site has a color of one class. Every route
weighs every cell without bias. So however it errs, it can seldom find much more than is there.
"""

import math
from functools import cached_property

import numpy as np

from kempe.methods.estimation.ledger import Trial
from kempe.model.problem import Problem
from kempe.typing import Array

# A cell's ceiling is this many standard errors above its estimate, plus this many heavy runs.
_ERRORS, _UNSEEN_RUNS = 3.0, 4.0
_MOST_RUNS, _MOST_CLASSES = 2048, 32
# The shares of its capital that a bet stakes on each run.
_STAKES = (0.05, 0.25, 0.75)


class Cells:
    """What one trial says of each cell's weight."""

    def __init__(self, problem: Problem, trial: Trial) -> None:
        self.logs, rows = trial.weights.logs[:_MOST_RUNS], trial.rows[:_MOST_RUNS]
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
        """What each cell's weight is almost surely below, unless these runs lost a phase."""
        scale, runs = self.logs.max(), len(self.logs)
        weights = np.exp(self.logs - scale).astype(np.float32)
        mean, square = np.array([weights, weights**2]) @ self.members / runs
        error = np.sqrt((square - mean**2).clip(0) / runs)
        typical = square[0] / mean[0]
        return scale + np.log(mean + _ERRORS * error + _UNSEEN_RUNS * typical / runs, dtype=float)

    def log_odds_above(self, other: "Cells") -> Array:
        """For each cell, the evidence that it is heavier than the other trial's ceiling.

        It is the logarithm of the capital after betting so on each run. Were the ceiling right,
        the capital would reach k with a chance of at most 1/k, however heavy the weights' tail.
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
