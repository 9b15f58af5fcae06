"""Chains that penalize violations of the rules, and the induced chain on valid colorings.

Their stationary law is the model's without rules, times a positive factor that is 1 where all rules
hold. So if the moves connect all colorings, the visits to valid ones form an irreducible chain with
the target law. Time must be counted in visits, since the first valid state after a fixed time is
biased.
"""

import math
from copy import copy
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kempe.chains.engine import Engine
from kempe.chains.penalty.passes import Pass, bulks, heavy_vertices
from kempe.kernels.chains.sum_moves import (
    Bulks,
    Factors,
    Prices,
    Scan,
    Scratch,
    Walkers,
    follow_worms,
    scan_pools,
)
from kempe.kernels.sums import SumArrays
from kempe.model.arrays import arrays_of, sum_arrays_of
from kempe.model.problem import Problem, fact
from kempe.runtime import SLICE, Runtime, costs
from kempe.runtime.costs import update_work
from kempe.runtime.ranges import in_ranges
from kempe.typing import Array

# Kernels take these for a beta of 0 and of infinity.
_LEAST_BETA, _MOST_BETA = 1e-200, 1e290
# Block trades may look at this many places for each step of a pass.
_PLACES_FOR_A_STEP = 16
_ENDLESS = 1e9
# Numbers of edges, and the work that waiting for memory adds to a vertex.
_CACHE_MISSES = [1e5, 3e6], [0, 200]


@dataclass(frozen=True, eq=False)
class Setting:
    """The tuned parameters of one pass of the penalty chain.

    `price` is paid for each unit of distance from a bound or a gap. `mix` has the chance of each
    kind of move. About `share` of the steps end with every rule kept. A round gives it `sweeps`
    on average, and undoes it after about `patience` sweeps.
    """

    route: Pass
    price: float
    mix: Array
    share: float = 1.0
    sweeps: float = 1.0
    patience: float = 1.0
    # As measured.
    step_work: float = 0.0


class State(NamedTuple):
    """The first fields of `Walkers`, which last from one pass to the next."""

    colors: Array
    totals: Array
    broken: Array
    energies: Array

    def of(self, chains: Array | slice) -> "State":
        return State(*(array[chains] for array in self))


@fact
def step_costs(problem: Problem) -> Array:
    """The work of a step, and what it adds for each vertex past the first whose edges it reads."""
    n, m = problem.n, problem.graph.m
    reading = update_work(n, 2 * m / n, 8) * (m > 0) * (1 + (_has_factors(problem)))
    step = (
        costs.PENALTY_STEP + 4 * problem.sums.members.size / n + problem.has_lists * problem.q / 64
    )
    # Only the first vertex comes in sequence. In a large graph the others are not in the cache.
    return np.array([step + reading, 10 + reading + np.interp(m, *_CACHE_MISSES)])


def _counts_only(problem: Problem) -> bool:
    is_whole = problem.only_quotas and problem.sums.members.size == problem.n
    return is_whole and not problem.sums.has_loads and problem.q <= 64


def _has_factors(problem: Problem) -> bool:
    return problem.has_gaps or not problem.is_uniform


@fact
def _model(problem: Problem) -> tuple[SumArrays, Bulks | None]:
    heavy = heavy_vertices(problem).size
    blocks = Bulks(bulks(problem), _PLACES_FOR_A_STEP * problem.n / heavy) if heavy else None
    return sum_arrays_of(problem), blocks


def distances(problem: Problem, totals: Array) -> Array:
    """How far each of the totals lies outside its bounds, as the kernels measure it."""
    sums = _model(problem)[0]
    outside = np.maximum(sums.lows - totals, totals - sums.highs)
    return np.where(outside > 0, 1 + (outside - 1) * sums.slopes[:, None], 0)


def shortfalls(problem: Problem, rows: Array) -> Array:
    """For each coloring, the sum of the amounts by which its edges miss their gaps above 1."""
    if not problem.has_gaps:
        return np.zeros(len(rows), np.int64)
    wide = problem.edge_gaps > 1
    (tails, heads), signed = problem.graph.edges[wide].T, rows.astype(np.int64)
    return (problem.edge_gaps[wide] - abs(signed[:, tails] - signed[:, heads])).clip(0).sum(axis=1)


class PenaltyChains(Engine):
    """Penalty chains, started at `colorings`, which must keep the lists and the hard edges.

    Their sweep is a round: a pass with each of `settings`, from a valid coloring to another.
    The penalty is multiplied by `strictness`, and the couplings by `beta`.
    """

    def __init__(
        self, problem: Problem, colorings: Array, key: np.uint64, settings: tuple[Setting, ...] = ()
    ) -> None:
        self.problem, self.settings, self.beta = problem, settings, problem.beta
        self.chains, self.time, self.steps_per_sweep = len(colorings), 0, problem.n
        self.strictness, self.work, self.hubs = 1.0, 0.0, np.zeros(problem.n, bool)
        self._rng, self.steps = np.random.default_rng(key), 0
        colors = np.array(colorings, problem.dtype, order="C")
        totals = problem.sums.totals(colors)
        broken = np.count_nonzero(distances(problem, totals), axis=(1, 2))
        broken += shortfalls(problem, colors)
        self.state = State(colors, totals, broken, np.zeros((self.chains, 2)))

    @property
    def step_work(self) -> float:
        return float(step_costs(self.problem)[0])

    @property
    def valid(self) -> Array:
        """Whether each chain keeps every rule."""
        return np.asarray(self.state.broken == 0)

    def read(self, vertices: Array | None = None) -> Array:
        return (
            self.state.colors.copy()
            if vertices is None
            else self.state.colors.take(vertices, axis=1)
        )

    def energies(self) -> Array:
        # A running sum would drift, so that equal energies would no longer compare as equal.
        (tails, heads), couplings = self.problem.graph.edges.T, self.problem.edge_couplings
        return np.array([couplings[row[tails] == row[heads]].sum() for row in self.state.colors])

    def select(self, indices: Array) -> None:
        """Make chain i a copy of chain `indices[i]`."""
        self.state, self.chains = self.state.of(indices), len(indices)

    def copies(self, indices: Array) -> "PenaltyChains":
        """Copies of some chains, which draw on the same random numbers and have done no work."""
        twin = copy(self)
        twin.select(indices)
        twin.work = 0.0
        return twin

    def _run_to(self, stop: int, runtime: Runtime) -> None:
        n = self.problem.n
        for _ in range(stop // n - self.time // n):
            for setting in self.settings:
                self.visit(setting, runtime)

    def visit(self, setting: Setting, runtime: Runtime) -> float:
        """Advance valid chains by a fixed number of visits to valid colorings.

        It returns the fraction of steps that were such visits. A chain that takes too long is reset
        to its start. That preserves the law, because the pass is reversible and its reverse is
        equally long.
        """
        before = tuple(array.copy() for array in self.state)
        # With no bound on the patience, no path between two valid colorings is too long.
        patience = setting.patience * (1 + self._rng.pareto(3))
        try:
            return self.walk(setting, patience, runtime, setting.sweeps * setting.share)
        finally:
            lost = ~self.valid
            for array, earlier in zip(self.state, before, strict=True) if lost.any() else ():
                array[lost] = earlier[lost]

    def walk(
        self, setting: Setting, sweeps: float, runtime: Runtime, visits: float = _ENDLESS
    ) -> float:
        """Run for `sweeps`, or until `visits` valid states for each vertex.

        It returns the fraction of steps that ended in a valid coloring.
        """
        problem, route, each = self.problem, setting.route, step_costs(self.problem)
        prices = Prices(setting.price * route.factors, float(setting.price), self.strictness)
        sums, blocks = _model(problem)
        sums = sums._replace(slopes=route.steepness * sums.slopes)
        model = arrays_of(problem), self._factors(), sums, blocks, prices
        moves = route.reach, route.strata, setting.mix.cumsum(), self.hubs, _counts_only(problem)
        key, counts = self._rng.bit_generator.random_raw(1)[0], np.zeros((self.chains, 3), np.int64)
        ranks = np.tile(np.arange(problem.q * route.paired), (self.chains, 1))
        ranks = self._rng.permuted(ranks, axis=1) if route.paired else ranks
        work = problem.n * each.sum() * min(sweeps, visits / setting.share)
        group, kernel = int(SLICE / work) + 1, follow_worms if route.worm else scan_pools

        def run_chains(first: int, last: int, runtime: Runtime) -> None:
            for start in range(first, last, group):
                some = slice(start, min(start + group, last))
                walkers = Walkers(*self.state.of(some), counts[some], start)
                pools, mates = _pools(route, walkers.colors, ranks[some])
                scan = Scan(pools, mates, *moves, float(visits), float(sweeps))
                kernel(*model, scan, walkers, _scratch(problem), key)
                runtime.advance(float(walkers.counts[:, :2].sum(axis=0) @ each))

        in_ranges(run_chains, self.chains, self.chains * work, runtime)
        steps, looked, visited = counts.sum(axis=0).tolist()
        self.work, self.steps = self.work + steps * each[0] + looked * each[1], self.steps + steps
        return float((visited + 1) / (steps + 1))

    def _factors(self) -> Factors | None:
        problem = self.problem
        if not _has_factors(problem):
            return None
        beta = min(max(self.beta, _LEAST_BETA), _MOST_BETA)
        couplings = problem.couplings if self.beta < math.inf else problem.couplings[:0]
        return Factors(beta, couplings, problem.log_weights, problem.hard.graph.m > 0)


def _scratch(problem: Problem) -> Scratch:
    members, stamps = np.empty(2 * problem.n + 2, np.uint32), np.zeros(problem.n, np.uint32)
    touched = np.empty((problem.sums.members.size + 1, 2), np.int64)
    return Scratch(members, stamps, np.zeros(len(problem.sums), np.int64), touched)


def _pools(route: Pass, colors: Array, ranks: Array) -> tuple[Array, Array]:
    """`Scan.pools` and `Scan.mates`, if the colors of ranks 2i and 2i + 1 are mates."""
    if not route.paired:
        return route.order[None], ranks
    q, chains = ranks.shape[1], np.arange(len(ranks))[:, None]
    pairs = (ranks // 2).astype(colors.dtype).take(colors.take(route.order, axis=1) + q * chains)
    mates = ranks.argsort(axis=1)[chains, np.minimum(ranks ^ 1, q - 1)]
    return route.order.take(pairs.argsort(axis=1, kind="stable")), mates
