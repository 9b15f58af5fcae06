"""Rejection proposals that ignore the rules: exact colorings from a tree decomposition.

The color weights are exponentially tilted, so that typical class sizes meet the quotas.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from kempe.errors import BudgetError
from kempe.kernels.rng import subkey
from kempe.methods.base import Job, Offer, Sampler
from kempe.methods.rejection import odds
from kempe.methods.rejection.proposals import MOST_CELLS, Kept, Proposals, checking_work
from kempe.methods.treewidth import METHOD as TREEWIDTH
from kempe.model.problem import Problem
from kempe.model.renaming import averaged_within
from kempe.model.results import Count
from kempe.runtime import Runtime
from kempe.structure.shares import tilted_by, tilts
from kempe.typing import Array

_TUNING_ROWS, _MOST_TUNINGS = 256, 6
# It keeps a step finite along sizes that never varied.
_RIDGE = 0.1
_offer_sample = cast(Callable[[Problem, Job], Offer[Sampler]], TREEWIDTH.sample)
_offer_count = cast(Callable[[Problem, Job], Offer[Count]], TREEWIDTH.count)


@dataclass(frozen=True)
class Colorings:
    problem: Problem
    sampler: Sampler
    job: Job
    tilts: Array
    name = "random colorings"

    @property
    def _least_tilt(self) -> float:
        """A lower bound on what the tilts add to the log weight of a coloring within the quotas.

        `tilts[c]` is the log weight added for each unit of load that has color c.
        """
        quotas = self.problem.quotas
        return float(self.tilts @ np.where(self.tilts > 0, *quotas[:2])) if quotas else 0.0

    def attempt(self, key: np.uint64, tries: int, most: int, runtime: Runtime) -> Kept:
        problem, tries = self.problem, min(tries, MOST_CELLS // self.problem.n + 1)
        rows = self.sampler.draw(subkey(key, 0), tries, runtime)
        margins = np.random.default_rng(subkey(key, 1)).standard_exponential(tries)
        kept = np.flatnonzero(problem.keeps_rules(rows))
        if self.tilts.any():
            excess = _class_loads(problem, rows[kept]) @ self.tilts - self._least_tilt
            kept = kept[excess <= margins[kept]]
        kept, work = kept[:most], tries * (self.sampler.row_work + checking_work(problem))
        return Kept(rows[kept], int(kept[-1]) + 1 if kept.size == most else tries, work)

    def log_total(self, runtime: Runtime) -> float:
        counting = _offer_count(tilted_by(self.problem, self.tilts), self.job)
        return counting.run(np.uint64(0), self.job.limit, runtime).log - self._least_tilt


def _class_loads(problem: Problem, rows: Array) -> Array:
    """The total load of each color in each of the colorings `rows`, as a (rows, q) array."""
    return problem.sums.selected(np.arange(1)).totals(rows)[:, 0]


def _step(problem: Problem, slopes: Array, sums: Array) -> Array | None:
    """A Newton step for the colors' log-weight tilts `slopes`, to bring mean loads within quota.

    `sums` (samples, q) has each color's total load in samples drawn at `slopes`. Return None if the
    step would raise the acceptance rate by less than a factor of about √e.
    """
    mean = averaged_within(problem.color_classes, sums.mean(axis=0)[None])[0]
    # A tilt pushes a size against one of its bounds; without one it may be anywhere between.
    lows, highs = problem.sums.lows[0], problem.sums.highs[0]
    gaps = np.where(slopes > 0, lows, np.where(slopes < 0, highs, mean.clip(lows, highs))) - mean
    bound = np.flatnonzero((slopes != 0) | (gaps != 0))
    centered, step = (sums - mean)[:, bound], np.zeros(problem.q)
    covariance = centered.T @ centered / len(sums) + _RIDGE * np.eye(bound.size)
    step[bound] = np.linalg.solve(covariance, gaps[bound])
    # This is twice the logarithm of the factor that the step would gain.
    if (gain := step @ gaps) < 1:
        return None
    step = averaged_within(problem.color_classes, step[None])[0] * min(1, 2 / math.sqrt(gain))
    crossing = (slopes * (slopes + step) < 0) & (lows < highs)
    return np.where(crossing, -slopes, step)


def offer(problem: Problem, job: Job) -> Offer[Proposals] | None:
    """Offer exact colorings as proposals, with the forecast cost of `job.size` acceptances.

    Return None if variable elimination is beyond `job.limit`, or too few colorings keep the rules.
    """
    rarity = -odds.log_chance_of_quotas(problem) - odds.log_chance_of_other_rules(problem)
    if rarity > math.log(1 + job.limit / job.size / problem.n):
        return None
    tries = math.ceil(job.size * math.exp(rarity))
    centered = problem.interchangeable or problem.quotas is None
    first = np.zeros(problem.q) if centered else tilts(problem)
    rounds = 0 if centered or problem.q > _TUNING_ROWS / 4 else _MOST_TUNINGS
    free = tilted_by(problem, first)
    try:
        drawing = _offer_sample(free, replace(job, size=tries))
        tables = _offer_sample(free, replace(job, size=_TUNING_ROWS)) if rounds else drawing
    except BudgetError:
        return None

    def run(key: np.uint64, limit: float, runtime: Runtime) -> Proposals:
        """Tune the tilts on exact samples, since the edges shift the mean class sizes."""
        slopes, sampler = first, drawing.run(key, limit, runtime)
        for number in range(int(min(rounds, limit / tables.work / 2))):
            sums = _class_loads(problem, sampler.draw(subkey(key, number), _TUNING_ROWS, runtime))
            if (step := _step(problem, slopes, sums)) is None:
                break
            slopes = slopes + step
            retuned = _offer_sample(tilted_by(problem, slopes), replace(job, size=tries))
            sampler = retuned.run(key, limit, runtime)
        return Colorings(problem, sampler, job, slopes)

    work = drawing.work + rounds / 3 * tables.work + tries * checking_work(problem)
    return Offer(work, f"colorings that happen to keep the rules, from {tables.summary}", run)
