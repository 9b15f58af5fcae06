"""Diagnostics of importance weights: their variance, and Hill's estimate of their tail index."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from kempe.evidence.thresholds import (
    CONVINCING,
    CRITICAL_VALUE,
    HEAVY_TAIL,
    LIGHTEST_TAIL,
    MOST_SPREAD,
)
from kempe.typing import Array

_SHORTEST_TAIL, _SIGHTINGS = 5, 6


class ImportanceWeights:
    """The importance weights W of independent runs, given as ln W. A run with W = 0 has -inf.

    >>> round(math.exp(ImportanceWeights(np.log([1.0, 2.0, 6.0])).log_mean), 6)
    3.0
    """

    def __init__(self, logs: Array) -> None:
        self.logs, self.runs = logs, len(logs)
        self.alive = np.sort(logs[logs > -math.inf])[::-1]

    @cached_property
    def log_mean(self) -> float:
        """The logarithm of the mean weight, which estimates ln Z."""
        if not self.alive.size:
            return -math.inf
        return float(self.alive[0] + np.log(np.exp(self.alive - self.alive[0]).sum() / self.runs))

    @cached_property
    def relative_variance(self) -> float:
        """Var W / (E W)², with one pseudo-observation that is off by 100%, for unseen rare runs."""
        if not self.alive.size:
            return math.inf
        squares = np.square(np.expm1(self.logs - self.log_mean)).sum()
        return float(squares + 1) / max(self.runs - 1, 1)

    @property
    def half_width(self) -> float:
        """Half the width of the 95% interval for ln Z."""
        return CRITICAL_VALUE * math.sqrt(self.relative_variance / self.runs)

    def runs_for(self, half_width: float) -> float:
        """The number of such runs at which the interval for ln Z would have this half-width."""
        precision = (CRITICAL_VALUE / half_width) ** 2
        # With N runs the pseudo-observation adds 1/N, so N solves a quadratic equation.
        plain = precision * (self.relative_variance - 1 / (self.runs - 1))
        return (plain + math.sqrt(plain**2 + 4 * precision)) / 2

    @cached_property
    def spread(self) -> float:
        """The variance of ln W among the runs with W > 0, plus the odds of W = 0.

        It is close to the relative variance when small, but keeps growing when a few runs dominate
        the mean.
        """
        if self.alive.size < 2:
            return math.inf
        return float(self.alive.var(ddof=1)) + self.runs / self.alive.size - 1

    @cached_property
    def lower_bound(self) -> float:
        """A lower confidence bound on ln Z that holds however heavy the weights' tail is."""
        # Markov's inequality, and E ln W ≤ ln E W.
        by_mean = self.log_mean - math.log(CONVINCING)
        if self.alive.size < self.runs:
            return by_mean
        margin = 4 * math.sqrt((self.spread + 0.01) / self.runs)
        return max(by_mean, float(self.logs.mean()) - margin)

    @property
    def bounds(self) -> tuple[float, float]:
        """A conservative confidence interval for ln Z, 1.5 times as wide as the 95% interval."""
        return self.log_mean - 1.5 * self.half_width, self.log_mean + 1.5 * self.half_width

    @property
    def are_too_uneven(self) -> bool:
        return self.spread > MOST_SPREAD or self.relative_variance > 4 * MOST_SPREAD

    @property
    def have_heavy_tail(self) -> bool:
        return self.tail_index > HEAVY_TAIL

    def contradict(self, lower_bound: float) -> bool:
        """Whether the upper confidence limit of ln Z lies below a lower bound from other runs."""
        return self.bounds[1] < lower_bound

    def dilution(self, runs: int) -> float:
        """The factor by which to multiply a run's particles, given the largest weight seen here.

        With that many, a batch of `runs` new runs either meets such an outlier several times or is
        little affected by it.
        """
        if not self.alive.size:
            return 1.0
        lead = min(float(self.alive[0] - np.median(self.alive)), 100)
        return min(math.exp(lead) / 2, _SIGHTINGS * self.runs / runs)

    @property
    def _tail_size(self) -> int:
        return int(min(self.alive.size / 5, 3 * math.sqrt(self.runs)))

    @cached_property
    def _hill(self) -> Array:
        """Hill's estimates of the tail index, from the few largest weights up to the whole tail."""
        if self._tail_size < _SHORTEST_TAIL:
            return np.array([math.inf])
        top = self.alive[: self._tail_size + 1] - self.alive[0]
        estimates = np.cumsum(top[:-1]) / np.arange(1, top.size) - top[1:]
        return estimates[_SHORTEST_TAIL - 1 :]

    @property
    def tail_index(self) -> float:
        """Pareto k: the chance of a weight above w falls like w^(-1/k)."""
        return float(self._hill.max())

    def ceiling(self, eps: float) -> float:
        """The log threshold ln M at which rejection sampling errs by at most `eps`.

        That is, E[(W - M)₊] ≤ eps · E[W] if the tail is no heavier than Pareto's. The tail's index
        and mass and the mean are each taken at a confidence limit. It is infinite for a heavy tail.
        """
        size = max(self._tail_size, 1)
        # Hill's estimate is a mean of exponentials; this is Wilson and Hilferty's quantile.
        shortfall = (1 - 1 / (9 * size) - CRITICAL_VALUE / (3 * math.sqrt(size))) ** 3
        index = max(self._hill[-1] / shortfall, self.tail_index, LIGHTEST_TAIL)
        if self.have_heavy_tail or index >= 1:
            return math.inf
        mass = (size + CRITICAL_VALUE * math.sqrt(size)) / self.runs
        start, mean = self.alive[size], self.log_mean - self.half_width
        odds = index / (1 - index)
        excess = math.log(mass * odds / eps) + start - mean
        return float(max(start + odds * excess, self.alive[0]))


@dataclass(frozen=True, eq=False)
class Trial:
    """A batch of finished importance-sampling runs, all made with the parameters `setting`.

    `rows` has one row for each run, with its colors at the vertices that are recorded.
    """

    setting: Any
    weights: ImportanceWeights
    rows: Array
