"""Proposals that meet the quotas: shuffles of the colors. They suit many colors and few edges."""

import math
from dataclasses import dataclass

import numpy as np

from kempe.kernels.chains.potts_updates import Factors
from kempe.kernels.methods import dealing
from kempe.methods.base import Job, Offer
from kempe.methods.rejection.proposals import Kept, Proposals
from kempe.model.arrays import arrays_of
from kempe.model.problem import UNIT_WEIGHTS, Problem
from kempe.runtime import Runtime, costs
from kempe.structure.shares import shares

_MOST_TERMS = 10**7


@dataclass(frozen=True)
class Shuffles:
    problem: Problem
    factors: Factors
    pool: dealing.Pool
    log_mass: float
    name = "shuffles"

    def attempt(self, key: np.uint64, tries: int, most: int, runtime: Runtime) -> Kept:
        problem, pool = self.problem, self.pool._replace(colors=self.pool.colors.copy())
        rows = np.empty((most, problem.n), np.uint32)
        arrays = arrays_of(problem), self.factors, pool
        found, tries, placed = dealing.shuffle(*arrays, key, tries, rows)
        runtime.advance(work := _work(problem, tries, placed))
        return Kept(rows[:found].astype(problem.dtype), tries, work)

    def log_total(self, runtime: Runtime) -> float:
        return self.log_mass


def _is_tight(problem: Problem) -> bool:
    return problem.n in (problem.lows.sum(), problem.highs.sum())


def _work(problem: Problem, tries: float, placed: float) -> float:
    refill = 0 if _is_tight(problem) else costs.SHUFFLE_COLOR * problem.q + problem.n / 4
    return tries * (costs.SHUFFLE + refill) + placed * (
        costs.SHUFFLE_VERTEX + 2 * problem.graph.m / problem.n
    )


def _shuffles(problem: Problem) -> Shuffles:
    """Weights of colors alone go into the law of the sizes. Any others are left to rejection."""
    n, q, lows = problem.n, problem.q, problem.lows
    factors, logs, scale = Factors(1.0, problem.clash_costs, UNIT_WEIGHTS), np.zeros(q), 0.0
    if len(problem.log_weights) == 1:
        logs = problem.log_weights[0]
    elif problem.has_weights:
        tops = problem.log_weights_of().max(axis=1, keepdims=True)
        factors, scale = factors._replace(log_weights=problem.log_weights - tops), tops.sum()
    log_factorials = np.append(0, np.log(np.arange(1, n + 1)).cumsum())
    if _is_tight(problem):
        sizes = lows if lows.sum() == n else problem.highs
        colors = np.arange(q, dtype=np.uint32).repeat(sizes)
        pool = dealing.Pool(colors, lows, np.empty((0, 0)), np.empty((0, 0)))
        log = sizes @ logs - log_factorials[sizes].sum()
    else:
        sizes = lows[:, None] + np.arange(_widest(problem))
        terms = sizes * logs[:, None] - log_factorials[sizes.clip(max=n)]
        terms[sizes > problem.highs[:, None]] = -np.inf
        ways = np.full((q + 1, n + 1), -np.inf)
        ways[q, 0] = 0
        for color in reversed(range(q)):
            for size, term in zip(sizes[color], terms[color], strict=True):
                more = ways[color + 1, : n + 1 - size] + term
                np.logaddexp(ways[color, size:], more, out=ways[color, size:])
        pool, log = dealing.Pool(np.empty(n, np.uint32), lows, ways, terms), ways[0, n]
    return Shuffles(problem, factors, pool, float(log + log_factorials[n] + scale))


def _widest(problem: Problem) -> int:
    """The most sizes that a color can have."""
    return 1 + int(min((problem.highs - problem.lows).max(), problem.n - problem.lows.sum()))


def _log_chance(problem: Problem) -> float:
    """Of a shuffle's being kept, were its vertices and edges independent."""
    n, share = problem.n, shares(problem)
    alike = min(float(share @ (n * share - 1).clip(0)) / max(n - 1, 1), 0.999)
    log = float(np.log1p(alike * np.expm1(-problem.clash_costs)).sum()) / 2
    if problem.has_lists or len(problem.log_weights) > 1:
        logs = problem.log_weights_of() if len(problem.log_weights) > 1 else None
        kept = problem.allowed() if logs is None else np.exp(logs - logs.max(axis=1)[:, None])
        log += float(np.log((kept @ share).clip(1e-300)).sum())
    return log


def offer(problem: Problem, job: Job) -> Offer[Proposals] | None:
    """The work of keeping `job.size` shuffles. None if they do not apply, or are hopeless."""
    terms = problem.n * problem.q * (1 if _is_tight(problem) else _widest(problem))
    if problem.has_loads or terms > _MOST_TERMS:
        return None
    if (rarity := -_log_chance(problem)) > math.log(1 + job.limit):
        return None
    tries = job.size * math.exp(rarity)
    work = 1e6 + 20 * terms + _work(problem, tries, tries * problem.n / math.sqrt(1 + rarity))
    return Offer(work, "shuffles that happen to be proper", lambda *_: _shuffles(problem))
