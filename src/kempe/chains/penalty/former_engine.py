"""A chain that pays for its distance from the quotas, seen at the moments when it meets them.

Its law is the model's without quotas, times a factor that is positive, and 1 where they are met. So
if its moves connect all colorings, then its visits to those that meet the quotas are an irreducible
chain with the law wanted. Time must be counted in visits: the first after a fixed time is biased.
"""

from dataclasses import dataclass

import numpy as np

from kempe.chains.engine import Engine, repeated
from kempe.chains.layout import layout_of
from kempe.chains.moves import Moves
from kempe.errors import BudgetError
from kempe.kernels.chains import penalty
from kempe.kernels.chains.penalty import Rule, Scratch, Walkers
from kempe.kernels.rng import subkey, subkeys
from kempe.model.arrays import quota_arrays_of
from kempe.model.problem import Problem
from kempe.runtime import SECOND, SLICE, Runtime, costs
from kempe.runtime.costs import update_work, visit_work
from kempe.runtime.ranges import in_ranges
from kempe.typing import Array

NO_TALLY = np.zeros((0, 2), np.int64)
# Above this price, chances are worked out from their logarithms.
_PLAIN_PRICE = 40
# A chain is lost once it has taken this many times the steps expected, and this much work more.
_PATIENCE, _GRACE = 200, SECOND / 2


@dataclass(frozen=True)
class Penalty:
    """`prices` is as `Rule` has it. About `share` of the steps end with every quota met."""

    prices: Array
    share: float = 1.0


def _is_plain(problem: Problem) -> bool:
    return problem.is_uniform and not problem.has_loads and problem.q <= 64


def penalty_update_work(problem: Problem) -> float:
    """The work of a step at one vertex."""
    reading = update_work(problem.n, 2 * problem.graph.m / max(problem.n, 1), problem.q)
    return reading + (costs.PENALTY_STEP if _is_plain(problem) else 20 + 8 * problem.q)


class PenaltyChains(Engine):
    """A sweep is as many visits as a cycle of single-site steps and `moves` brings on average."""

    def __init__(
        self, problem: Problem, penalty: Penalty, colorings: Array, chains: int, key: np.uint64
    ) -> None:
        self.problem, self.layout, self.penalty = problem, layout_of(problem), penalty
        self.chains, self.time, self.steps_per_sweep = chains, 0, problem.n
        self.beta, self.moves, self.work = problem.beta, Moves(), 0.0
        self._quotas = quota_arrays_of(problem, self.layout.order)
        self._walkers = Walkers(
            repeated(colorings.take(self.layout.order, axis=1), chains),
            repeated(problem.class_loads(colorings), chains),
            subkeys(subkey(key, 0), chains),
            # The place in the cycle is part of the state, and is uniform at equilibrium.
            np.random.default_rng(subkey(key, 1)).integers(2**40, size=chains),
            np.zeros(chains, np.int64),
        )

    @property
    def clocks(self) -> Array:
        """Each chain's steps, the unseen ones included."""
        return self._walkers.clocks

    @property
    def cycle(self) -> int:
        return self.layout.n + self.moves.swappers.size

    @property
    def step_work(self) -> float:
        return penalty_update_work(self.problem)

    @property
    def meets_quotas(self) -> Array:
        sums = self._walkers.sums
        return np.asarray(((sums >= self._quotas.lows) & (sums <= self._quotas.highs)).all(axis=1))

    def read(self, vertices: Array | None = None) -> Array:
        rows = self.layout.rows
        return self._walkers.colors.take(rows if vertices is None else rows[vertices], axis=1)

    def energies(self) -> Array:
        (tails, heads), couplings = self.problem.graph.edges.T, self.problem.edge_couplings
        return np.array([couplings[row[tails] == row[heads]].sum() for row in self.read()])

    def _run_to(self, stop: int, runtime: Runtime) -> None:
        n, per_sweep = self.layout.n, int(np.ceil(self.penalty.share * self.cycle))
        visits = stop * per_sweep // n - self.time * per_sweep // n
        before, expected = self._walkers, visits / self.penalty.share
        self._walkers = Walkers(*(array.copy() for array in before))
        try:
            most = _PATIENCE * (expected + self.cycle)
            left = self.walk(visits, most, runtime, stride=2 * expected)
            # One lost chain ends the run, so the late ones are waited for in turn.
            for late in np.flatnonzero(left):
                alone = left * (np.arange(self.chains) == late)
                if self.walk(alone, _GRACE / self.step_work, runtime).any():
                    raise BudgetError("a chain left the quotas, and was not seen to come back")
        except BaseException:
            # A chain that is stopped between two visits breaks the quotas.
            self._walkers = before
            raise

    def walk(
        self,
        visits: int | Array,
        steps: float,
        runtime: Runtime,
        tally: Array = NO_TALLY,
        stride: float = np.inf,
    ) -> Array:
        """Run each chain for `visits` visits, but at most `steps` steps. Return the visits left.

        `stride` is a guess at the steps needed. A `tally` needs a runtime of one thread.
        """
        layout, each, rule = self.layout, self.step_work, self._rule()
        model = layout.arrays, layout.factors(self.beta), self._quotas, rule
        stride = int(max(min(steps, stride, SLICE / each), 1))
        group = max(int(SLICE / each / stride), 1)
        self._walkers.visits[:] = visits

        def run_chains(first: int, last: int, runtime: Runtime) -> float:
            places = layout.n * bool(rule.swappers.size)
            scratch = Scratch(
                np.empty(layout.q), np.empty(places, np.uint32), np.zeros(places, bool)
            )
            looked = 0
            for start in range(first, last, group):
                some = Walkers(*(a[start : min(start + group, last)] for a in self._walkers))
                left = int(steps)
                while left and some.visits.any():
                    before, count = some.clocks.copy(), min(stride, left)
                    looked += penalty.walk(*model, some, scratch, count, tally)
                    runtime.advance(each * int((some.clocks - before).sum()))
                    left -= count
            return looked

        before = self.clocks.copy()
        looked = in_ranges(run_chains, self.chains, self.chains * stride * each, runtime)
        self.work += each * int((self.clocks - before).sum())
        self.work += looked * visit_work(layout.mean_degree)
        return self._walkers.visits.copy()

    def _rule(self) -> Rule:
        prices = self.penalty.prices
        plain = _is_plain(self.problem) and bool(prices.max() <= _PLAIN_PRICE)
        logs = np.column_stack([prices[:, 0], np.zeros(len(prices)), -prices[:, 1]])
        levels = logs.mean(axis=0)
        gains = np.exp(plain * levels), np.exp(plain * (logs - levels))
        return Rule(prices, plain, *gains, self.moves.swappers, self.moves.reaches)


class PenaltyMoves(Moves):
    """Kempe moves that pay the penalty, at `swappers`. There are no others."""

    @classmethod
    def at(cls, problem: Problem, hubs: Array, everywhere: bool) -> "PenaltyMoves":
        """Those at `hubs` reach further than the rest."""
        layout, reaches = layout_of(problem), np.full(problem.n, float(everywhere))
        reaches[layout.rows[hubs]] = 1 + 4 * problem.graph.degrees[hubs] / problem.q
        swappers = np.flatnonzero(reaches).astype(np.uint32)
        return cls(swappers, reaches[swappers])

    def run(self, chains: PenaltyChains, rounds: int, runtime: Runtime) -> float:  # type: ignore[override]
        chains.moves, before = self, chains.work
        chains.advance(rounds * chains.steps_per_sweep, runtime)
        return (chains.work - before) / chains.chains
