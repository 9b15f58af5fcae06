"""Proposals that meet the quotas: shuffles of the colors. They suit many colors and few edges."""

import math
from dataclasses import dataclass

import numpy as np

from kempe.kernels.chains.potts_updates import Factors
from kempe.kernels.methods import shuffling
from kempe.kernels.rng import subkey
from kempe.methods.base import Job, Offer
from kempe.methods.rejection import odds
from kempe.methods.rejection.class_sizes import ClassSizes, class_sizes
from kempe.methods.rejection.proposals import MOST_CELLS, Kept, Proposals, checking_work
from kempe.model.arrays import arrays_of
from kempe.model.problem import UNIT_WEIGHTS, Problem
from kempe.model.renaming import renamed_at_random
from kempe.runtime import Runtime, costs
from kempe.structure.shares import shares

# Each try has a key of its own, and this number is beyond them all.
_RENAMING = 2**62


@dataclass(frozen=True)
class Shuffles:
    problem: Problem
    factors: Factors
    pool: shuffling.Pool
    log_mass: float
    # Whether the pool has one choice of sizes that stands for all its renamings.
    renames: bool
    name = "shuffles"

    def attempt(self, key: np.uint64, tries: int, most: int, runtime: Runtime) -> Kept:
        problem, pool = self.problem, self.pool._replace(colors=self.pool.colors.copy())
        # Other rules are checked afterward, on more shuffles than are wanted.
        room = most if problem.only_quotas else min(tries, MOST_CELLS // problem.n + 1)
        rows, ends = np.empty((room, problem.n), np.uint32), np.empty(room, np.int64)
        arrays = arrays_of(problem), self.factors, pool
        found, tries, placed = shuffling.shuffle(*arrays, key, tries, rows, ends)
        kept, work = np.arange(found), _work(problem, bool(pool.ways.size), tries, placed)
        if not problem.only_quotas:
            kept = np.flatnonzero(problem.keeps_rules(rows[:found]))[:most]
            work += found * checking_work(problem)
        runtime.advance(work)
        tries = int(ends[kept[-1]]) if kept.size == most else tries
        rows = rows[kept].astype(problem.dtype)
        if self.renames:
            rows = renamed_at_random(rows, problem.q, subkey(key, _RENAMING))
        return Kept(rows, tries, work)

    def log_total(self, runtime: Runtime) -> float:
        return self.log_mass


def _work(problem: Problem, refills: bool, tries: float, placed: float) -> float:
    refill = refills * (costs.SHUFFLE_COLOR * problem.q + problem.n / 4)
    return tries * (costs.SHUFFLE + refill) + placed * (
        costs.SHUFFLE_VERTEX + 2 * problem.graph.m / problem.n
    )


def _shuffles(problem: Problem, sizes: ClassSizes) -> Shuffles:
    """Build the proposals. Weights shared by all vertices enter the law of the class sizes.

    Weights that differ between vertices are applied by rejection.
    """
    factors, scale = Factors(1.0, problem.clash_costs, UNIT_WEIGHTS), 0.0
    if len(problem.log_weights) > 1:
        tops = problem.log_weights_of().max(axis=1, keepdims=True)
        factors, scale = factors._replace(log_weights=problem.log_weights - tops), tops.sum()
    terms, ways, log = sizes.tables
    colors = np.resize(np.arange(problem.q, dtype=np.uint32).repeat(sizes.least), problem.n)
    pool = shuffling.Pool(colors, sizes.least, terms, ways)
    return Shuffles(problem, factors, pool, float(log + scale), sizes.larger > 0)


def _log_chance(problem: Problem) -> float:
    """Approximate the log probability that a random shuffle of the colors is accepted.

    Its edges, lists, weights and rules are treated as independent tests.
    """
    n, share = problem.n, shares(problem)
    alike = min(float(share @ (n * share - 1).clip(0)) / max(n - 1, 1), 0.999)
    log = float(np.log1p(alike * np.expm1(-problem.clash_costs)).sum()) / 2
    if problem.has_lists or len(problem.log_weights) > 1:
        logs = problem.log_weights_of() if len(problem.log_weights) > 1 else None
        kept = problem.allowed() if logs is None else np.exp(logs - logs.max(axis=1)[:, None])
        log += float(np.log((kept @ share).clip(1e-300)).sum())
    return log + odds.log_chance_of_other_rules(problem)


def offer(problem: Problem, job: Job) -> Offer[Proposals] | None:
    """Offer shuffles as proposals, with the forecast cost of `job.size` acceptances.

    Return None if the quotas give vertices loads, or if the cost is clearly beyond `job.limit`.
    """
    if problem.quotas is not None and problem.quotas.loads.size:
        return None
    sizes = class_sizes(problem)
    if (rarity := -_log_chance(problem)) > math.log(1 + job.limit) or sizes.work > job.limit:
        return None
    tries = job.size * math.exp(rarity)
    whole = job.size * math.exp(-odds.log_chance_of_other_rules(problem))
    placed = max(tries / math.sqrt(1 + rarity), whole) * problem.n
    work = 1e6 + sizes.work + _work(problem, sizes.spare > 0, tries, placed)
    work += 0 if problem.only_quotas else whole * checking_work(problem)
    return Offer(work, "shuffles that happen to be proper", lambda *_: _shuffles(problem, sizes))
