"""Valid and varied colorings with no claim about their law, for where nothing can be certified."""

from dataclasses import dataclass

import numpy as np

from kempe.chains.exchanges import Exchanges
from kempe.chains.layout import layout_of
from kempe.chains.moves import Moves
from kempe.chains.starts import random_starts
from kempe.errors import BudgetError
from kempe.kernels.rng import subkey
from kempe.methods.base import Job, Method, Offer, Sampler
from kempe.methods.mcmc import SweepSampler
from kempe.model.arrays import quota_arrays_of
from kempe.model.problem import Feature, Problem
from kempe.model.renaming import renamed_within
from kempe.model.results import Guarantee
from kempe.runtime import Runtime
from kempe.runtime.costs import update_work, visit_work
from kempe.typing import Array

_ROUNDS = 30
_MOST_STARTS, _MOST_START_CELLS = 256, 2**26
# The searches after the first may take this share of the limit between them.
_SEARCHING_SHARE = 0.1


class _Meter:
    """Adds up the work that a search reports, and passes it on."""

    def __init__(self, runtime: Runtime) -> None:
        self.runtime, self.work = runtime, 0.0

    def begin(self, stage: str, work: float | None) -> None:
        self.runtime.begin(stage, work)

    def advance(self, work: float) -> None:
        self.work += work
        self.runtime.advance(work)


def _starts(problem: Problem, count: int, key: np.uint64, limit: float, runtime: Runtime) -> Array:
    """Up to `count` colorings. Moves may be unable to leave one, so each has its own search."""
    found, meter = [*random_starts(problem, count, subkey(key, 0), limit, runtime)], _Meter(runtime)
    try:
        while len(found) < count and (left := _SEARCHING_SHARE * limit - meter.work) > 0:
            metered = Runtime(progress=meter)
            found += [*random_starts(problem, 1, subkey(key, len(found)), left, metered)]
    except BudgetError:
        pass
    return np.array(found)


@dataclass(frozen=True)
class _ExchangeSampler:
    """Each row is a start after some sweeps of trades, which keep the quotas."""

    problem: Problem
    starts: Array
    row_work: float
    guarantee: Guarantee

    def draw(self, key: np.uint64, rows: int, runtime: Runtime) -> Array:
        problem, layout = self.problem, layout_of(self.problem)
        starts = np.random.default_rng(subkey(key, 0)).permutation(self.starts)
        quotas = quota_arrays_of(problem, layout.order)
        chains = Exchanges(layout, quotas, starts, rows, subkey(key, 1))
        chains.advance(_ROUNDS * problem.n, runtime)
        return renamed_within(problem.color_classes, chains.read(), subkey(key, 2))


def _offer(problem: Problem, job: Job) -> Offer[Sampler]:
    n, degree = problem.n, 2 * problem.graph.m / problem.n
    row_work = _ROUNDS * n * (update_work(n, degree, problem.q) + 2 * visit_work(degree))

    def run(key: np.uint64, limit: float, runtime: Runtime) -> Sampler:
        count = max(1, min(job.size, _MOST_STARTS, _MOST_START_CELLS // n))
        starts = _starts(problem.hard, count, key, limit, runtime)
        reason = (
            f"nothing stronger fit the budget, so each row is one of {len(starts):,} colorings "
            f"found by search, after {_ROUNDS} sweeps of a chain; their law is unknown"
        )
        guarantee = Guarantee("unchecked", None, reason)
        if problem.has_quotas:
            return _ExchangeSampler(problem, starts, row_work, guarantee)
        moves = (
            Moves(np.arange(n, dtype=np.uint32), np.ones(n))
            if problem.is_uniform
            else Moves(cluster=True)
        )
        recipe = layout_of(problem), starts, moves, _ROUNDS, problem.interchangeable
        return SweepSampler(*recipe, row_work, guarantee)

    # It is the last resort, so its forecast must not rule it out.
    work = min(job.size * row_work, job.limit)
    return Offer(work, "colorings by search, then shuffled by a chain", run, sure=False)


METHOD = Method("search", "unchecked", _offer, supports=frozenset(Feature))
