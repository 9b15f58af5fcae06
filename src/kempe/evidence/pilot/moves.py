"""Choosing the moves that a heat-bath chain makes between sweeps, to free its frozen vertices."""

import math

import numpy as np

from kempe.chains.blocks import Blocks
from kempe.chains.dynamics import NO_VERTICES, Dynamics
from kempe.chains.engine import Engine
from kempe.chains.layout import layout_of
from kempe.chains.moves import Moves, tempering_works
from kempe.chains.site_engine import SiteEngine, cluster_work
from kempe.chains.sites import glauber_on
from kempe.chains.sweep_cost import mean_degree, sweep_work
from kempe.evidence.conditions.irreducibility import single_site_proof
from kempe.evidence.suspects import frozen_vertices
from kempe.model.problem import Problem
from kempe.runtime import Runtime
from kempe.runtime.costs import visit_work
from kempe.typing import Array

# Neighbors for each color.
_LARGE_HUB = 10
# With so few colors, a cluster step tries every Kempe swap often enough.
_FEW_COLORS = 4
_SELDOM = 4


def dynamics_for(problem: Problem, limit: float = math.inf) -> Dynamics:
    """Choose a Markov chain for the problem, with all the moves that irreducibility may need.

    Under rules it is a chain that penalizes violations, and else heat-bath with Kempe moves.
    Tuning it may take `limit` estimated nanoseconds.
    """
    if problem.has_rules:
        from kempe.chains.penalty.dynamics import PenaltyDynamics

        needs_kempe_moves = single_site_proof(problem.hard.without_rules) is None
        return PenaltyDynamics(problem, frozen_vertices(problem), needs_kempe_moves, limit)
    return GlauberDynamics(problem, everywhere=True)


class GlauberDynamics(Dynamics):
    """Heat-bath sweeps, each followed by Kempe moves at the `hubs`, or at all vertices.

    `hubs` are the vertices that single-site updates seldom change. `everywhere` asks for moves at
    all vertices, and `with_blocks` for block updates beside cluster steps. With soft edges or
    weights, cluster steps stand in for the moves at single vertices.
    """

    def __init__(self, problem: Problem, everywhere: bool, with_blocks: bool = False) -> None:
        self.problem, self.hubs = problem, frozen_vertices(problem)
        self._everywhere, self._with_blocks = everywhere, with_blocks
        self._tempered = NO_VERTICES
        self._moves: Moves | None = None
        self._cluster = everywhere or not (problem.is_uniform or self.hubs.size == 0)
        self._only_clusters = not problem.is_uniform or (everywhere and problem.q <= _FEW_COLORS)
        # Where only Kempe moves connect the colorings, a given swap comes up every q rounds or so.
        self.least_relaxation = 1.0 if single_site_proof(problem) else problem.q / 2
        self.needs_renaming = problem.interchangeable and not single_site_proof(problem)

    @property
    def uses_gpu(self) -> bool:  # type: ignore[override]
        return not self.moves

    @property
    def moves(self) -> Moves:
        if self._moves is None:
            self._moves = self._chosen_moves()
        return self._moves

    @property
    def renamed(self) -> Array:
        return np.arange(self.problem.n) if self._cluster else self.hubs

    def round_work(self, chains: int) -> float:
        problem = self.problem
        if self._only_clusters:
            visits = problem.n * (min(1, 2 / problem.q) * self._cluster + 2 * self._with_blocks)
        else:
            visits = (2 + 6 * problem.graph.degrees[self.hubs] / problem.q) @ self._tries()
            visits += 2 * problem.n * self._everywhere
        return sweep_work(problem, chains) + visits * visit_work(mean_degree(problem))

    def row_round_work(self, measured: float, chains: Engine, rows: int) -> float:
        return measured - self.problem.n * chains.step_work + sweep_work(self.problem, rows)

    def start(self, starts: Array, count: int, key: np.uint64, runtime: Runtime) -> Engine:
        engine = glauber_on(runtime.device if self.uses_gpu else "cpu")
        return engine(layout_of(self.problem), starts, count, key)

    def run(self, chains: Engine, rounds: int, runtime: Runtime) -> float:
        assert isinstance(chains, SiteEngine)
        return self.moves.run(chains, rounds, runtime)

    def add_moves(self, slow: Array, affordable: float) -> bool:
        """Strengthen the chain at the `slow` vertices, and return whether anything was added.

        It tries Kempe moves there, then tempered transitions, then cluster steps. The last two must
        cost under `affordable` estimated nanoseconds a round.
        """
        problem, layout, self._moves = self.problem, layout_of(self.problem), None
        if np.setdiff1d(slow, self.hubs).size:
            self.hubs = np.union1d(self.hubs, slow)
            # Cluster steps already reach every vertex.
            if not (self._only_clusters and problem.interchangeable):
                return True
        # Among vertices of like degree no one is the obstacle, so recoloring one alone is no help.
        new = np.setdiff1d(slow, self._tempered if problem.interchangeable else self.hubs)
        degrees = problem.graph.degrees
        new = new[(degrees[new] >= 2 * mean_degree(problem)) & problem.is_uniform]
        if new.size:
            # A slow hub is mostly tied to larger ones, which would turn out slow next.
            new = np.setdiff1d(self.hubs[degrees[self.hubs] >= degrees[new].min()], self._tempered)
            new = new[np.argsort(-degrees[new], kind="stable")]
            new = new[tempering_works(layout, layout.rows[new]).cumsum() < affordable]
        if new.size:
            self._tempered = np.union1d(self._tempered, new)
            return True
        if not self._cluster and cluster_work(layout) < affordable:
            self._cluster = True
            return True
        return False

    def _chosen_moves(self) -> Moves:
        problem, layout = self.problem, layout_of(self.problem)
        if not problem.is_uniform:
            return Moves(cluster=self._cluster)
        # Lists can block every Kempe swap to the one color that matters.
        tempered = np.sort(layout.rows[self._tempered if problem.interchangeable else self.hubs])
        if self._only_clusters:
            blocks = Blocks(problem) if self._with_blocks else None
            return Moves(tempered=tempered, cluster=True, blocks=blocks)
        hub_rows = layout.rows[self.hubs]
        reaches, tries = np.ones(problem.n), np.full(problem.n, int(self._everywhere))
        tries[hub_rows] = self._tries()
        # The chains that part two large hubs run through many smaller ones.
        reaches[hub_rows] += (3 + tries[hub_rows]) * problem.graph.degrees[self.hubs] / problem.q
        swappers = np.arange(problem.n, dtype=np.uint32).repeat(tries)
        # With Kempe moves everywhere and no slow vertex, cluster steps only add the longest chains.
        period = _SELDOM if self._everywhere and not self.hubs.size else 1
        return Moves(swappers, reaches[swappers], tempered, self._cluster, period)

    def _tries(self) -> Array:
        """The number of Kempe moves to try at each of `hubs` in a round.

        It exceeds 1 only if several have very high degree, as those seldom part or join their
        colors.
        """
        problem, degrees = self.problem, self.problem.graph.degrees[self.hubs]
        more = np.minimum(np.square(degrees / (_LARGE_HUB * problem.q)), problem.q / 2)
        if not problem.interchangeable or np.count_nonzero(more >= 1) < 2:
            return np.ones(degrees.size, int)
        works = 6 * degrees / problem.q * visit_work(mean_degree(problem))
        # The further tries may double the work of a round.
        share = min(1, (sweep_work(problem, 1) + works.sum()) / (more @ works))
        return 1 + (share * more).astype(int)
