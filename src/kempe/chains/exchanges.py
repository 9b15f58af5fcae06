"""Kawasaki dynamics, which never breaks the quotas. It is not known to be irreducible."""

import numpy as np

from kempe.chains.layout import layout_of
from kempe.chains.site_engine import SiteEngine
from kempe.kernels.chains import exchanges
from kempe.kernels.chains.batch import ChainBatch
from kempe.model.problem import Problem
from kempe.runtime import Runtime, costs
from kempe.runtime.costs import update_work
from kempe.typing import Array


def exchange_work(n: int, mean_degree: float) -> float:
    """Return the cost of one Kawasaki step, in estimated nanoseconds of one core."""
    return costs.EXCHANGE + 2 * update_work(n, mean_degree, 8)


class Trades(SiteEngine):
    """Kawasaki dynamics: each step proposes to exchange the colors of two vertices.

    Heat-bath chooses between the two colorings by their weights; Metropolis moves more often.
    The problem's only rule must be its quotas, and `colorings` must meet them.
    """

    def __init__(
        self,
        problem: Problem,
        colorings: Array,
        chains: int,
        key: np.uint64,
        *,
        metropolis: bool = True,
        random_scan: bool = False,
    ) -> None:
        if problem.quotas is None or not problem.only_quotas:
            raise ValueError("trades keep quotas, and no other rule")
        super().__init__(layout_of(problem), colorings, chains, key)
        lows, highs, loads = problem.quotas
        loads = loads[self.layout.order] if loads.size else loads
        self._quotas = exchanges.QuotaArrays(lows, highs, loads)
        self._rule = metropolis, random_scan, bool((lows < highs).any() or not loads.all())

    @property
    def step_work(self) -> float:
        return exchange_work(self.layout.n, self.layout.mean_degree)

    def _run_to(self, stop: int, runtime: Runtime) -> None:
        model = self.layout.arrays, self._factors, self._quotas

        def move(batch: ChainBatch, times: range) -> None:
            steps = exchanges.TradeSteps(times.start, times.stop, *self._rule)
            exchanges.exchange(*model, batch, steps, np.zeros(self.layout.q, np.int64))

        self.apply(move, self.step_work, runtime, range(self.time, stop))
