"""Where annealing under rules starts: exact draws at beta = 0, where Z is known.

The energy is that of the clashes, plus a price on the distance from the bounds and the gaps. Quotas
that a shuffle of the colors can meet need no price, since they hold from the start.
"""

import math
from dataclasses import dataclass

import numpy as np

from kempe.chains.engine import Engine
from kempe.chains.exchanges import Trades, exchange_work
from kempe.chains.penalty.cooling import CoolingChains
from kempe.chains.penalty.engine import step_costs
from kempe.kernels.rng import subkey
from kempe.methods.base import Job
from kempe.methods.rejection import shuffles
from kempe.methods.rejection.proposals import Proposals
from kempe.model.graph import Graph
from kempe.model.problem import Problem
from kempe.runtime import SECOND, Runtime
from kempe.structure.objectives import temptation
from kempe.typing import Array


@dataclass(frozen=True)
class HotStart:
    """The chains of annealing on `problem`, whose edges are all soft, from beta = 0 to 1.

    `shuffle` draws the colors of the vertices `shuffled`. The others are independent.
    """

    problem: Problem
    price: float
    shuffled: Array
    shuffle: Proposals | None

    @classmethod
    def of(cls, softened: Problem, original: Problem, hardness: float) -> "HotStart":
        """Build the start.

        At beta = 1, breaking any rule costs a factor of about exp(-hardness).
        """
        (shuffled, shuffle), sums = _shuffle_of(softened), softened.sums
        price = hardness + math.log1p(sums.lows.size + softened.gaps.size) + temptation(original)
        return cls(softened, price, shuffled, shuffle)

    @property
    def log_start(self) -> float:
        """ln Z at beta = 0."""
        logs = np.logaddexp.reduce(self.problem.log_weights_of(), axis=1)
        together = self.shuffle.log_total(Runtime()) if self.shuffle else 0.0
        return float(np.delete(logs, self.shuffled).sum() + together)

    @property
    def sweep_work(self) -> float:
        problem = self.problem
        if self._only_trades:
            return problem.n * exchange_work(problem.n, 2 * problem.graph.m / problem.n)
        return float(problem.n * step_costs(problem).sum())

    @property
    def _only_trades(self) -> bool:
        """Whether the shuffle meets all the rules, so that the faster `Trades` chain suffices."""
        return self.shuffle is not None and self.problem.only_quotas

    def chains(self, count: int, key: np.uint64, runtime: Runtime) -> Engine:
        """Chains at independent draws."""
        problem, rng = self.problem, np.random.default_rng(subkey(key, 0))
        if problem.has_lists or problem.has_weights:
            logs = problem.log_weights_of()
            bounds = np.exp(logs - logs.max(axis=1, keepdims=True)).cumsum(axis=1)
            goals = rng.random((count, problem.n)) * bounds[:, -1]
            rows = np.array([(bounds <= row[:, None]).sum(axis=1) for row in goals])
        else:
            rows = rng.integers(problem.q, size=(count, problem.n))
        if self.shuffle:
            drawn = self.shuffle.attempt(subkey(key, 1), count, count, runtime)
            rows[:, self.shuffled] = drawn.rows
        if self._only_trades:
            return Trades(problem, rows.astype(problem.dtype), count, subkey(key, 2))
        return CoolingChains(problem, rows, subkey(key, 2), self.price, self.shuffle is not None)


def _shuffle_of(problem: Problem) -> tuple[Array, Proposals | None]:
    """The vertices under quotas that have a choice, and their shuffle if they are all alike."""
    nothing = np.empty(0, int), None
    if (quotas := problem.quotas) is None or len(problem.log_weights) > 1:
        return nothing
    loads = quotas.loads if quotas.loads.size else np.ones(problem.n, np.int64)
    fixed = problem.list_sizes == 1
    free, taken = np.flatnonzero(~fixed & (loads > 0)), loads[fixed] @ problem.allowed(fixed)
    lows, highs = (quotas.lows - taken).clip(0), quotas.highs - taken
    alike = (loads[free] == 1).all() and (problem.list_sizes[free] == problem.q).all()
    fits = 0 < free.size <= highs.sum() and lows.sum() <= free.size and highs.min() >= 0
    if not (alike and fits):
        return nothing
    bare = Problem(Graph(free.size, []), problem.palette, log_weights=problem.log_weights)
    offer = shuffles.offer(bare.with_quotas(lows, highs), Job(SECOND))
    return (free, offer.run(np.uint64(0), SECOND, Runtime())) if offer else nothing
