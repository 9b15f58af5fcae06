"""Where annealing under quotas starts: weighted assignments that meet them, edges aside."""

from dataclasses import dataclass

import numpy as np

from kempe.chains.layout import Layout
from kempe.kernels.methods import dealing
from kempe.kernels.quota_arrays import QuotaArrays
from kempe.kernels.rng import subkey
from kempe.model.arrays import quota_arrays_of
from kempe.model.problem import Problem
from kempe.runtime import SLICE, Runtime
from kempe.structure.shares import tilted
from kempe.typing import Array

# However small its weight, a color that a vertex may have must keep some chance.
_LEAST_CHANCE = 1e-30


def deal_work(n: int, q: int) -> float:
    """The work of one deal."""
    return n * (20 + 5.0 * q)


@dataclass(frozen=True)
class Dealer:
    """Its arrays are in the layout's order."""

    layout: Layout
    quotas: QuotaArrays
    deck: dealing.Deck
    # What the layout has taken out of the log weights.
    log_scale: float
    # Whether every deal is a shuffle, so that all have one weight.
    shuffles: bool

    @classmethod
    def of(cls, problem: Problem, layout: Layout) -> "Dealer":
        free, loads = tilted(problem), problem.vertex_loads[layout.order]
        alike = not problem.has_lists and len(free.log_weights) <= 1
        logs = free.log_weights_of(layout.order[:1] if alike else layout.order)
        chances = np.exp(logs - np.logaddexp.reduce(logs, axis=1, keepdims=True))
        chances = np.where(logs > -np.inf, chances.clip(_LEAST_CHANCE), 0.0)
        # The vertices that are hardest to fit in go first.
        order = np.lexsort((-loads, problem.list_sizes[layout.order]))
        supplies = chances[0] * loads.sum() if alike else loads @ chances
        tops = problem.log_weights.max(axis=1, initial=-np.inf)
        log_scale = float(tops.sum()) * (problem.n if tops.size == 1 else 1)
        shuffles = alike and not problem.has_loads and bool((problem.lows == problem.highs).all())
        quotas = quota_arrays_of(problem, layout.order)
        return cls(layout, quotas, dealing.Deck(order, chances, supplies), log_scale, shuffles)

    def deal(self, count: int, tries: int, key: np.uint64, runtime: Runtime) -> tuple[Array, Array]:
        """`count` assignments, and unbiased estimates of Z at beta = 0, as logarithms.

        An assignment with an estimate of 0 is a copy of another, unless all are so.
        """
        layout, (n, q) = self.layout, (self.layout.n, self.layout.q)
        rows, logs = np.zeros((count, n), np.uint32), np.empty(count)
        hand = dealing.Hand(np.empty(n, np.uint32), np.empty(q, np.int64), *np.empty((2, q)))
        model, work = (layout.factors(0.0), self.quotas, self.deck), tries * deal_work(n, q)
        group = int(SLICE / work) + 1
        for first in range(0, count, group):
            some = slice(first, first + group)
            dealing.deal(*model, hand, subkey(key, first), tries, rows[some], logs[some])
            runtime.advance(len(logs[some]) * work)
        rows[logs == -np.inf] = rows[logs.argmax()]
        return rows.astype(layout.dtype).take(layout.rows, axis=1), logs + self.log_scale
