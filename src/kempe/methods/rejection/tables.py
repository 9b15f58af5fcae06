"""Proposals that keep the edges: exact colorings, under weights that center the class sizes."""

import math
from dataclasses import dataclass, replace

import numpy as np

from kempe.errors import BudgetError
from kempe.kernels.rng import subkey
from kempe.methods.base import Job, Offer, Sampler
from kempe.methods.rejection.proposals import Kept, Proposals
from kempe.methods.treewidth import METHOD as TREEWIDTH
from kempe.model.problem import Problem
from kempe.model.renaming import averaged_within
from kempe.runtime import Runtime, costs
from kempe.structure.shares import shares, tilted, tilted_by, tilts
from kempe.typing import Array

_MOST_CELLS = 2**22
_TUNING_ROWS, _MOST_TUNINGS = 256, 6
# It keeps a step finite along sizes that never varied.
_RIDGE = 0.1


@dataclass(frozen=True)
class Colorings:
    problem: Problem
    sampler: Sampler
    job: Job
    tilts: Array
    name = "exact colorings"

    @property
    def _least_tilt(self) -> float:
        """The least that the tilts add to the log weight of a coloring within the quotas."""
        return float(self.tilts @ np.where(self.tilts > 0, self.problem.lows, self.problem.highs))

    def attempt(self, key: np.uint64, tries: int, most: int, runtime: Runtime) -> Kept:
        problem, tries = self.problem, min(tries, _MOST_CELLS // self.problem.n + 1)
        rows = self.sampler.draw(subkey(key, 0), tries, runtime)
        sums = problem.class_loads(rows)
        allowances = np.random.default_rng(subkey(key, 1)).standard_exponential(tries)
        within = ((sums >= problem.lows) & (sums <= problem.highs)).all(axis=1)
        kept = np.flatnonzero(within & (sums @ self.tilts - self._least_tilt <= allowances))[:most]
        work = tries * (self.sampler.row_work + costs.CLASS_SIZES_CELL * (problem.n + problem.q))
        return Kept(rows[kept], int(kept[-1]) + 1 if kept.size == most else tries, work)

    def log_total(self, runtime: Runtime) -> float:
        assert TREEWIDTH.count is not None
        counting = TREEWIDTH.count(tilted_by(self.problem, self.tilts), self.job)
        return counting.run(np.uint64(0), self.job.limit, runtime).log - self._least_tilt


def _log_chance(problem: Problem) -> float:
    """Of meeting the quotas, were the class sizes normal. Edges make them vary less."""
    share, loads = shares(problem), problem.vertex_loads.astype(float)
    repulsion = 1 + 2 * problem.graph.m / problem.n / max(problem.q - 1, 1)
    widths = np.sqrt(1 + 2 * math.pi * (loads @ loads) * share / repulsion)
    logs = np.log((problem.highs - problem.lows + 1) / widths).clip(max=0)
    # The other sizes settle the last one.
    return float(logs.sum() - logs.max())


def _step(problem: Problem, slopes: Array, sums: Array) -> Array | None:
    """Newton's step toward tilts that center these class sizes. None if they are near enough."""
    mean = averaged_within(problem.color_classes, sums.mean(axis=0)[None])[0]
    # A tilt pushes a size against one of its bounds; without one it may be anywhere between.
    lows, highs = problem.lows, problem.highs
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
    """The work of keeping `job.size` colorings. None if there are no tables, or it is hopeless."""
    if (rarity := -_log_chance(problem)) > math.log(1 + job.limit / job.size / problem.n):
        return None
    assert TREEWIDTH.sample is not None
    tries = math.ceil(job.size * math.exp(rarity))
    rounds = 0 if problem.interchangeable or problem.q > _TUNING_ROWS / 4 else _MOST_TUNINGS
    try:
        tables = TREEWIDTH.sample(tilted(problem), replace(job, size=_TUNING_ROWS))
        drawing = TREEWIDTH.sample(tilted(problem), replace(job, size=tries))
    except BudgetError:
        return None

    def run(key: np.uint64, limit: float, runtime: Runtime) -> Proposals:
        """Edges hold a large class back, so the tilts are tuned on exact colorings."""
        assert TREEWIDTH.sample is not None
        slopes, sampler = tilts(problem), drawing.run(key, limit, runtime)
        for number in range(int(min(rounds, limit / tables.work / 2))):
            sums = problem.class_loads(sampler.draw(subkey(key, number), _TUNING_ROWS, runtime))
            if (step := _step(problem, slopes, sums)) is None:
                break
            slopes = slopes + step
            retuned = TREEWIDTH.sample(tilted_by(problem, slopes), replace(job, size=tries))
            sampler = retuned.run(key, limit, runtime)
        return Colorings(problem, sampler, job, slopes)

    work = (
        drawing.work
        + rounds / 3 * tables.work
        + tries * costs.CLASS_SIZES_CELL * (problem.n + problem.q)
    )
    return Offer(work, f"colorings that happen to meet the quotas, from {tables.summary}", run)
