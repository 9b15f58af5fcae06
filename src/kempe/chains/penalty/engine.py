"""Chains that may break the rules at a price, and the chain that they induce on valid colorings.

Their law is the model's without rules, times a factor that is positive, and 1 where all rules are
kept. So if the moves connect all colorings, the visits to the valid ones are an irreducible chain
with the law wanted. Time must be counted in visits: the first after a fixed time is biased.
"""

import math
from copy import copy
from dataclasses import dataclass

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

# No chain pays this price.
_FORBIDDING = 1e200
# Kernels take these for a beta of 0 and of infinity.
_LEAST_BETA, _MOST_BETA = 1e-200, 1e290
# Block trades may look at this many places for each step of a pass.
_PLACES_FOR_A_STEP = 16
_ENDLESS = 1e9


@dataclass(frozen=True, eq=False)
class Setting:
    """How a pass is run.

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


@fact
def step_costs(problem: Problem) -> Array:
    """The work of a step, and that of looking at the edges of one vertex."""
    looking = update_work(problem.n, 2 * problem.graph.m / problem.n, 8) * (problem.graph.m > 0)
    memberships = problem.sums.members.size / problem.n
    step = costs.PENALTY_STEP + 4 * memberships + problem.has_lists * problem.q / 64
    return np.array([step, looking * (1 if problem.is_uniform and not problem.has_gaps else 3)])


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
    """A chain at each of `colorings`, which must keep the lists and the hard edges.

    Their sweep is a round: a pass with each of `settings`, from a valid coloring to another.
    The penalty is multiplied by `strictness`, and the couplings by `beta`.
    """

    def __init__(
        self, problem: Problem, colorings: Array, key: np.uint64, settings: tuple[Setting, ...] = ()
    ) -> None:
        self.problem, self.settings, self.beta = problem, settings, problem.beta
        self.chains, self.time, self.steps_per_sweep = len(colorings), 0, problem.n
        self.strictness, self.work, self.hubs = 1.0, 0.0, np.zeros(problem.n, bool)
        self._rng, self.undone = np.random.default_rng(key), 0
        colors = np.array(colorings, problem.dtype, order="C")
        totals = problem.sums.totals(colors)
        broken = np.count_nonzero(distances(problem, totals), axis=(1, 2))
        energies = np.zeros((self.chains, 2))
        if problem.has_soft_edges:
            (tails, heads), couplings = problem.graph.edges.T, problem.edge_couplings
            energies[:, 0] = [couplings[row[tails] == row[heads]].sum() for row in colors]
        self.state = colors, totals, broken + shortfalls(problem, colors), energies

    @property
    def step_work(self) -> float:
        return float(step_costs(self.problem).sum())

    @property
    def valid(self) -> Array:
        """Whether each chain keeps every rule."""
        return np.asarray(self.state[2] == 0)

    def read(self, vertices: Array | None = None) -> Array:
        return self.state[0].copy() if vertices is None else self.state[0].take(vertices, axis=1)

    def energies(self) -> Array:
        return self.state[3][:, 0].copy()

    def select(self, indices: Array) -> None:
        """Make chain i a copy of chain `indices[i]`."""
        self.state, self.chains = tuple(array[indices] for array in self.state), len(indices)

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
        """Run valid chains for as many visits as the sweeps bring on average. Return their share.

        A chain that takes too long is put back. That keeps the law, because the
        pass is reversible and its reverse is just as long.
        """
        before = tuple(array.copy() for array in self.state)
        # With no bound on the patience, no path between two valid colorings is too long.
        patience = setting.patience * (1 + self._rng.pareto(3))
        try:
            return self.walk(setting, patience, runtime, setting.sweeps * setting.share)
        finally:
            lost = ~self.valid
            self.undone += int(lost.sum())
            for array, earlier in zip(self.state, before, strict=True) if lost.any() else ():
                array[lost] = earlier[lost]

    def walk(
        self, setting: Setting, sweeps: float, runtime: Runtime, visits: float = _ENDLESS
    ) -> float:
        """Run for `sweeps`, or until `visits` for each vertex. Return the share of visits."""
        problem, (sums, blocks), route = self.problem, _model(self.problem), setting.route
        price, mix = float(setting.price), setting.mix.cumsum()
        prices = Prices(
            np.where(route.soft, price, _FORBIDDING), price, max(self.strictness, 1e-100)
        )
        model, each = (
            (arrays_of(problem), self._factors(), sums, blocks, prices),
            step_costs(problem),
        )
        counts = np.zeros((self.chains, 3), np.int64)
        whole, key = (
            (*self.state, counts, np.arange(self.chains)),
            self._rng.bit_generator.random_raw(1)[0],
        )
        ranks = np.tile(np.arange(problem.q * route.paired), (self.chains, 1))
        ranks = self._rng.permuted(ranks, axis=1) if route.paired else ranks
        work = problem.n * each.sum() * min(sweeps, visits / setting.share)
        group = int(SLICE / work) + 1

        def run_chains(first: int, last: int, runtime: Runtime) -> None:
            scratch = _scratch(problem)
            for start in range(first, last, group):
                some = slice(start, min(start + group, last))
                walkers = Walkers(*(array[some] for array in whole))
                pools = _pools(route, walkers.colors, ranks[some])
                scan = Scan(
                    *pools, route.reach, route.strata, mix, self.hubs, float(visits), float(sweeps)
                )
                scratch.stamps[:] = 0
                (follow_worms if route.worm else scan_pools)(*model, scan, walkers, scratch, key)
                runtime.advance(float(walkers.counts[:, :2].sum(axis=0) @ each))

        in_ranges(run_chains, self.chains, self.chains * work, runtime)
        steps, looked, visited = counts.sum(axis=0).tolist()
        self.work += steps * each[0] + looked * each[1]
        return float((visited + 1) / (steps + 1))

    def _factors(self) -> Factors | None:
        problem = self.problem
        if problem.is_uniform and not problem.has_gaps:
            return None
        beta = min(max(self.beta, _LEAST_BETA), _MOST_BETA)
        couplings = problem.couplings if self.beta < math.inf else problem.couplings[:0]
        return Factors(beta, couplings, problem.log_weights, problem.hard.graph.m > 0)


def _scratch(problem: Problem) -> Scratch:
    members, stamps = np.empty((2, problem.n + 2), np.uint32)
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
