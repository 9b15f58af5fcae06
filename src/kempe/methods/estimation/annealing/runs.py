"""Runs of population annealing, many side by side in vector lanes."""

import math
from dataclasses import dataclass, replace

import numpy as np

from kempe.chains.exchanges import Exchanges, exchange_work
from kempe.chains.layout import Layout, layout_of
from kempe.chains.site_engine import SiteEngine
from kempe.chains.sites import Glauber, cluster_work, potts_lane_count
from kempe.kernels.methods import annealing
from kempe.kernels.rng import subkey
from kempe.methods.estimation.annealing.anchors import anchored, needs_anchors
from kempe.methods.estimation.annealing.dealing import Dealer, deal_work
from kempe.methods.estimation.runs import Order, Runs, Setting, joined
from kempe.model.problem import Problem
from kempe.runtime import Runtime, costs
from kempe.runtime.costs import potts_update_work
from kempe.typing import Array

NAME = "annealing"
# Slow cooling cures lag, and many particles cure dead ends. So past a number of sweeps, both grow.
FEWEST_PARTICLES, _MOST_PARTICLES, _SWEEPS_OF_FEWEST = 8, 128, 1000
# The last temperature leaves about e^-12 of a chance for a hard edge to clash.
_HARDNESS = 12
# In a front, the first edges are this many times as cold as the last.
_FRONT = 8
# A step costs Python as much on any graph, so a small one runs more chains at once.
_SMALL_GRAPH = 2000
_LEAST_STEPS, _LEAST_SWEEPS = 8, 2
_DEALING_SHARE = 0.25


@dataclass(frozen=True)
class Oven:
    """A problem as annealing sees it: all edges are soft, and beta goes from 0 to 1."""

    layout: Layout
    # ln Z at beta = 0, and any assignment that keeps the lists.
    log_start: float
    start: Array
    # The edges that must not clash at the end, or None if that is all of them.
    hard_edges: Array | None
    # Under quotas it makes the starts, and estimates `log_start`.
    dealer: Dealer | None = None

    def clashing(self, chains: SiteEngine) -> Array:
        """Whether each chain has a clash on a hard edge."""
        if (edges := self.hard_edges) is None:
            return chains.energies() > 0
        if not edges.size:
            return np.zeros(chains.chains, bool)
        return np.array([(row[edges[:, 0]] == row[edges[:, 1]]).any() for row in chains.read()])


def make_oven(problem: Problem, order: Array | None = None) -> Oven:
    """Given an `order` of the vertices, the hard edges among the earlier ones harden sooner."""
    if not needs_anchors(problem):
        return oven_without_anchors(problem, order)
    (plain, log_scale), anchors = anchored(problem), problem.n + np.arange(problem.q)
    oven = oven_without_anchors(plain, None if order is None else np.append(order, anchors))
    return replace(oven, log_start=oven.log_start + log_scale)


def oven_without_anchors(problem: Problem, order: Array | None = None) -> Oven:
    """The same, but any weights act in full at every temperature."""
    costs, graph = problem.clash_costs, problem.graph
    hard, hardness = costs == math.inf, np.array(_HARDNESS + math.log1p(graph.m))
    if order is not None:
        leads = np.empty(problem.n)
        leads[order] = np.geomspace(_FRONT, 1, problem.n)
        hardness = hardness * np.minimum(leads[graph.tails], leads[graph.indices])
    softened = problem.with_couplings(np.where(hard, hardness, costs)).at(0.0)
    layout, edges = layout_of(softened), None if hard.all() else problem.hard.graph.edges
    if problem.has_quotas:
        nothing = np.zeros((1, problem.n), problem.dtype)
        return Oven(layout, 0.0, nothing, edges, Dealer.of(problem, layout))
    if problem.has_weights:
        logs = problem.log_weights_of()
        log_start, start = float(np.logaddexp.reduce(logs, axis=1).sum()), logs.argmax(axis=1)
    else:
        log_start = float(np.log(problem.list_sizes).sum())
        start = problem.allowed().argmax(axis=1) if problem.has_lists else np.zeros(problem.n)
    return Oven(layout, log_start, start.astype(problem.dtype)[None], edges)


def sweep_work(problem: Problem | Layout, mean_degree: float, metropolis: bool) -> float:
    """The work of one particle's sweep."""
    n, q, uneven = problem.n, problem.q, bool(problem.couplings.size or len(problem.log_weights))
    lanes = potts_lane_count(n, q, 64, metropolis)
    return n * potts_update_work(n, mean_degree, q, lanes, metropolis, uneven)


@dataclass(frozen=True)
class Annealing(Setting):
    """A run cools its particles in Metropolis or heat-bath sweeps, resampling them on the way.

    Its steps are spread as evenly over `distances`, which run from 0 to 1 beside `betas`. `length`
    is the sum over a fine ladder of the standard deviations of the weights' logarithms.
    """

    oven: Oven
    betas: Array
    distances: Array
    length: float
    # Particles times sweeps.
    effort: float
    metropolis: bool = True
    # Whether about half of the work goes into cluster steps.
    clusters: bool = False
    method = NAME

    @property
    def batch(self) -> int:  # type: ignore[override]
        return max((256 if self.oven.layout.n < _SMALL_GRAPH else 64) // self.particles, 1)

    @property
    def particles(self) -> int:
        doublings = math.log(max(self.effort / FEWEST_PARTICLES / _SWEEPS_OF_FEWEST, 1), 4)
        return min(FEWEST_PARTICLES << int(doublings), _MOST_PARTICLES)

    @property
    def sweeps(self) -> int:
        return round(self.effort / self.particles)

    @property
    def steps(self) -> int:
        """More steps than the weights call for would only spend time on measuring energies."""
        return int(max(_LEAST_STEPS, min(self.sweeps / _LEAST_SWEEPS, 64 + 4 * self.length**2)))

    @property
    def ladder(self) -> Array:
        return np.interp(np.linspace(0, 1, self.steps + 1), self.distances, self.betas)

    @property
    def _sweep_work(self) -> float:
        layout = self.oven.layout
        if self.oven.dealer:
            return layout.n * exchange_work(layout.n, layout.mean_degree)
        return sweep_work(layout, layout.mean_degree, self.metropolis)

    @property
    def _deals(self) -> int:
        """For each particle. They take a fixed share of the work, so their variance falls too."""
        if (dealer := self.oven.dealer) is None or dealer.shuffles:
            return int(dealer is not None)
        each = deal_work(dealer.layout.n, dealer.layout.q)
        return math.ceil(_DEALING_SHARE * self.sweeps * self._sweep_work / each)

    @property
    def run_work(self) -> float:
        sweeps = self.sweeps * (1 + self.clusters) + self.steps
        dealing = self._deals * deal_work(self.oven.layout.n, self.oven.layout.q)
        particle = sweeps * self._sweep_work + dealing
        return self.particles * particle + self.steps * costs.ANNEALING_STEP / self.batch

    @property
    def memory(self) -> float:
        return 2 * self.particles * self.batch * self.oven.start.nbytes

    def resized(self, factor: float) -> "Annealing":
        least = FEWEST_PARTICLES * _LEAST_STEPS * _LEAST_SWEEPS
        return replace(self, effort=max(self.effort * factor, least))

    def __str__(self) -> str:
        return f"runs of {self.particles} particles and {self.sweeps:,} sweeps"

    def perform(self, order: Order, numbers: range, runtime: Runtime) -> Runs:
        batches = (numbers[at : at + self.batch] for at in range(0, len(numbers), self.batch))
        return joined([self._anneal(order, batch, runtime) for batch in batches])

    def _anneal(self, order: Order, numbers: range, runtime: Runtime) -> Runs:
        """Its losses are two rows: the energy's variance at each step, and its squared change."""
        oven, runs, ladder = self.oven, len(numbers), self.ladder
        layout, key = oven.layout, subkey(order.key, numbers.start)
        chains, logs = self._hot_chains(runs * self.particles, subkey(key, 0), runtime)
        if logs.max() == -np.inf:
            rows = chains.read(order.vertices)[:runs]
            return Runs(logs[:runs], runs * self.run_work, rows, np.zeros((2, self.steps)))
        swarms = annealing.Swarms(
            logs.reshape(runs, self.particles),
            np.zeros((runs, self.particles)),
            np.empty((runs, self.particles), np.int64),
        )
        losses, steps = np.zeros((2, self.steps)), np.diff(ladder)
        updates = (
            np.diff(np.linspace(0, self.sweeps, self.steps + 1).round().astype(int)) * layout.n
        )
        cluster_share = (
            self.clusters * self._sweep_work / cluster_work(layout, chains.lanes) / layout.n
        )
        due, coins = 0.0, subkey(key, 1)
        for step, (beta, count) in enumerate(
            zip(ladder[1:].tolist(), updates.tolist(), strict=True)
        ):
            if annealing.reweigh(swarms, chains.energies(), steps, step, coins, losses):
                chains.select(swarms.parents.reshape(-1))
            chains.beta = beta
            chains.advance(count, runtime)
            due += count * cluster_share
            while due >= 1:
                chains.cluster_step(runtime)
                due -= 1
        logs = np.where(oven.clashing(chains).reshape(runs, -1), -np.inf, swarms.logs)
        totals = np.logaddexp.accumulate(logs, axis=1)
        thresholds = totals[:, -1] - np.random.default_rng(subkey(key, 2)).standard_exponential(
            runs
        )
        chosen = self.particles * np.arange(runs) + (totals < thresholds[:, None]).sum(axis=1)
        log_weights = totals[:, -1] + oven.log_start - math.log(self.particles)
        return Runs(log_weights, runs * self.run_work, chains.read(order.vertices)[chosen], losses)

    def _hot_chains(self, count: int, key: np.uint64, runtime: Runtime) -> tuple[SiteEngine, Array]:
        """Chains at beta = 0, and their log weights."""
        if dealer := self.oven.dealer:
            starts, logs = dealer.deal(count, self._deals, subkey(key, 0), runtime)
            return Exchanges(dealer.layout, dealer.quotas, starts, count, subkey(key, 1)), logs
        # A sweep is an exact draw: by heat-bath, or without weights by Metropolis.
        layout, starts = self.oven.layout, self.oven.start
        if len(layout.log_weights) and self.metropolis:
            drawn = Glauber(layout, starts, count, subkey(key, 0))
            drawn.advance(layout.n, runtime)
            starts = drawn.read()
        chains = Glauber(layout, starts, count, key, metropolis=self.metropolis)
        chains.advance(layout.n, runtime)
        return chains, np.zeros(count)
