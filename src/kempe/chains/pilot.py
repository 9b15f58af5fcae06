"""The pilot of a diagnosed run: it picks the moves, and measures how long they need.

It runs chains from unlike starts in stages of growing length. Each traces the vertices that the
one before found slowest. It ends when a stage has been many times longer than any memory in it.
"""

import math
from dataclasses import dataclass

import numpy as np

from kempe.arguments import root_key
from kempe.chains.challenges import Sightings
from kempe.chains.hubs import HUB_FREEDOM, freedom, likely_hubs
from kempe.chains.irreducibility import single_site_proof
from kempe.chains.layout import layout_of
from kempe.chains.moves import Moves, tempering_work
from kempe.chains.observer import NO_PAIRS
from kempe.chains.sites import Glauber, cluster_work, lane_count, potts_lane_count
from kempe.chains.stages import (
    SNAPSHOTS,
    TIMES_IN_A_STAGE,
    Stage,
    Watch,
    run_stage,
    watch_list,
    whole_snapshots,
)
from kempe.chains.starts import unlike_starts
from kempe.errors import BudgetError
from kempe.model.problem import Problem
from kempe.runtime import Runtime, costs
from kempe.runtime.costs import potts_update_work, update_work, visit_work
from kempe.typing import Array

# Decay slows a little beyond the lags that can be measured.
_MARGIN = 1.5
_BURN_IN = 16
# A pilot does not give up on a rough estimate before it has spent this share of its limit.
_EARLY = 1 / 25
_CHAINS_BY_ROUND_WORK = (32, 1.5e6), (8, 1e7), (4, math.inf)
# Hubs need starts of four kinds, and more than one of each.
_LEAST_CHAINS_WITH_HUBS = 8
# A vertex that remembers for this many rounds gets more moves.
_SLOW = 8.0
# Neighbors for each color.
_LARGE_HUB = 10
# With so few colors, a cluster step tries every Kempe swap often enough.
_FEW_COLORS = 4
_SELDOM = 4


@dataclass(frozen=True)
class Diagnosis:
    """A row is `rounds` rounds of `moves` from one of `starts`, where the pilot's chains ended."""

    moves: Moves
    rounds: int
    starts: Array
    relaxation: float
    row_work: float


class Pilot:
    """With `everywhere`, every vertex gets Kempe moves; otherwise only those that would freeze.

    With soft edges or weights, cluster steps stand in for the moves at single vertices.
    """

    def __init__(self, problem: Problem, everywhere: bool, excursions: bool = False) -> None:
        self.problem, self.everywhere, self._hubs = problem, everywhere, likely_hubs(problem)
        # Lists can block every Kempe swap to the one color that matters.
        self._tempered = self._hubs[:0] if problem.interchangeable else self._hubs
        self._cluster = everywhere or not (problem.is_uniform or self._hubs.size == 0)
        self._excursions = excursions
        self._only_clusters = not problem.is_uniform or (everywhere and problem.q <= _FEW_COLORS)
        self._mean_degree = 2 * problem.graph.m / problem.n
        # Where only Kempe moves connect the colorings, a given swap comes up every q rounds or so.
        self._least_relaxation = 1.0 if single_site_proof(problem) else problem.q / 2
        self._chains = next(
            chains
            for chains, work in _CHAINS_BY_ROUND_WORK
            if chains * (self._sweep_work(chains) + self._kempe_work()) <= work
        )
        self._chains = max(self._chains, _LEAST_CHAINS_WITH_HUBS * bool(self._hubs.size))

    def _sweep_work(self, chains: int) -> float:
        """The work of a heat-bath sweep, for each of this many chains."""
        n, q = self.problem.n, self.problem.q
        if self.problem.is_uniform:
            lanes = lane_count(n, q, chains)
            update = update_work(n, self._mean_degree, q, lanes)
        else:
            lanes = potts_lane_count(n, q, chains, False)
            uneven = self.problem.has_weights or self.problem.couplings.size > 0
            update = potts_update_work(n, self._mean_degree, q, lanes, False, uneven)
        return n * update * max(1, lanes / max(chains, 1))

    def _kempe_work(self) -> float:
        """The likely work of a round's Kempe moves."""
        problem = self.problem
        if self._only_clusters:
            searched = min(1, 2 / problem.q) * self._cluster + 2 * self._excursions
            return problem.n * searched * visit_work(self._mean_degree)
        at_hubs = (2 + 6 * problem.graph.degrees[self._hubs] / problem.q) @ self._tries()
        return (at_hubs + 2 * problem.n * self.everywhere) * visit_work(self._mean_degree)

    def _rounds_per_row(self, relaxation: float, eps: float) -> int:
        return math.ceil(_MARGIN * relaxation * math.log(max(self.problem.n, 2) / eps))

    def forecast(self, size: int, eps: float) -> float:
        """The likely work of the pilot and `size` rows."""
        problem, kempe = self.problem, self._kempe_work()
        # A fit to measured times: the tightest vertex, crowding everywhere, and twin hubs.
        loose = freedom(problem).clip(HUB_FREEDOM, 100)
        crowding = 0 if self.everywhere else 6 / loose.mean() ** 2
        relaxation = 0.8 + 0.7 / loose.min() + crowding + self._hub_pull()
        relaxation = max(self._least_relaxation, relaxation)
        pilot = _BURN_IN + max(2 * _BURN_IN, 1.5 * TIMES_IN_A_STAGE * relaxation)
        row = self._rounds_per_row(relaxation, eps) * (self._sweep_work(min(size, 64)) + kempe)
        item = costs.PILOT_ITEM + costs.START_ITEM * self._chains
        setup = costs.PILOT_SETUP + (problem.n + problem.graph.m) * item
        return setup + pilot * self._chains * (self._sweep_work(self._chains) + kempe) + size * row

    def _hub_pull(self) -> float:
        """The rounds that the two largest hubs may need to part, against common neighbors."""
        graph, hubs = self.problem.graph, self._hubs
        if hubs.size < 2:
            return 0.0
        first, second = map(
            graph.neighbors, hubs[np.argsort(graph.degrees[hubs], kind="stable")[-2:]]
        )
        return 3.0 * min(np.intersect1d(first, second).size / math.sqrt(self.problem.q), 5.0)

    def run(
        self, size: int, eps: float, key: np.uint64, limit: float, runtime: Runtime
    ) -> Diagnosis:
        """Measure the chain, or raise BudgetError once the pilot and the rows cannot fit."""
        runtime.begin("measuring the chain")
        problem, rng = self.problem, np.random.default_rng(key)
        chains, sightings = self._begin(rng, limit / 2, runtime)
        moves = self._moves()
        sightings.add(self._hubs, chains.read(self._hubs))
        watch, rounds, spent, passed = Watch(self._hubs[:0], NO_PAIRS), _BURN_IN, 0.0, 0
        verdict, round_work = "its convergence checks would not fit in the budget", 0.0
        while spent + round_work * rounds * self._chains <= limit:
            stage, seen = run_stage(problem, chains, moves, rounds, watch, self._hubs, runtime)
            sightings.add(self._hubs, seen)
            rounds, round_work = stage.rounds, stage.round_work
            spent, passed = spent + round_work * rounds * self._chains, passed + rounds
            watched, watch = watch.vertices, watch_list(problem, stage, rng)
            if not watched.size:
                rounds = SNAPSHOTS if self._chains > 8 else 2 * _BURN_IN
                rounds = whole_snapshots(max(rounds, TIMES_IN_A_STAGE * self._least_relaxation))
                continue
            relaxation = max(self._least_relaxation, stage.relaxation)
            length, needed = self._rounds_per_row(relaxation, eps), TIMES_IN_A_STAGE * relaxation
            moving = round_work - problem.n * chains.step_work
            row_work = length * (self._sweep_work(min(size, 64)) + moving)
            pilot_left = 0 if rounds >= needed else needed * round_work * self._chains
            overrun = (spent + pilot_left + size * row_work) / limit
            still = np.flatnonzero(stage.still)
            settled = not (pilot_left or stage.overlooked) and np.isin(still, self._hubs).all()
            if settled and overrun <= 1:
                patience, left = 4 * passed + 16 * problem.q, limit * (1 - overrun)
                sightings.challenge(self._hubs, moves, patience, root_key(rng), left, runtime)
                return Diagnosis(moves, length, chains.read(), relaxation, row_work)
            verdict = (
                f"vertex {problem.graph.nodes[int(watched[stage.times.argmax()])]!r} remembers "
                f"its past for {relaxation:,.0f} sweeps or more"
            )
            if self._add_moves(watched, stage, still):
                moves = self._moves()
            # An estimate from a stage that was too short is rough, and may only show the starts.
            elif overrun > (3 if pilot_left else 1) and spent > _EARLY * limit * bool(pilot_left):
                break
            else:
                rounds = whole_snapshots(np.clip(1.25 * needed, 1.5 * rounds, 4 * rounds))
        raise BudgetError(verdict)

    def _begin(
        self, rng: np.random.Generator, limit: float, runtime: Runtime
    ) -> tuple[Glauber, Sightings]:
        """Chains at unlike starts, and the record of what they will show."""
        starts = unlike_starts(self.problem, self._chains, root_key(rng), limit, runtime)
        chains = Glauber(layout_of(self.problem), starts, self._chains, root_key(rng))
        return chains, Sightings(self.problem)

    def _moves(self) -> Moves:
        problem, layout = self.problem, layout_of(self.problem)
        tempered = np.sort(layout.rows[self._tempered])
        if not problem.is_uniform:
            return Moves(cluster=self._cluster)
        if self._excursions:
            from kempe.chains.excursions import Excursions

            return Moves(tempered=tempered, cluster=True, excursions=Excursions.of(problem))
        if self._only_clusters:
            return Moves(tempered=tempered, cluster=True)
        is_hub = np.zeros(problem.n, bool)
        is_hub[layout.rows[self._hubs]] = True
        swappers = np.flatnonzero(is_hub | self.everywhere).astype(np.uint32)
        hub_reaches = 1 + 4 * problem.graph.degrees[layout.order[swappers]] / problem.q
        reaches = np.where(is_hub[swappers], hub_reaches, 1.0)
        tries = np.ones(problem.n, int)
        tries[layout.rows[self._hubs]] = self._tries()
        swappers, reaches = swappers.repeat(tries[swappers]), reaches.repeat(tries[swappers])
        # With Kempe moves everywhere and no slow vertex, cluster steps only add the longest chains.
        period = _SELDOM if self.everywhere and not self._hubs.size else 1
        return Moves(swappers, reaches, tempered, self._cluster, period)

    def _tries(self) -> Array:
        """Each hub's Kempe moves in a round. Two large hubs seldom part or join their colors."""
        q, degrees = self.problem.q, self.problem.graph.degrees[self._hubs]
        more = np.minimum(np.square(degrees / (_LARGE_HUB * q)), q / 2)
        if not self.problem.interchangeable or np.count_nonzero(more >= 1) < 2:
            return np.ones(degrees.size, int)
        work = more @ (6 * degrees / q) * visit_work(self._mean_degree)
        return 1 + (more * min(1, self._sweep_work(1) / work)).astype(int)

    def _add_moves(self, watched: Array, stage: Stage, still: Array) -> bool:
        """Give slow vertices Kempe moves, then tempered ones, then add cluster steps."""
        # A slow hub slows its neighbors too, and they are not the cause.
        stands_out = np.isin(watched, self._hubs) | (stage.times > 4 * np.median(stage.times))
        slow = watched[stands_out & (stage.times > _SLOW)]
        if (new := np.setdiff1d(np.append(slow, still), self._hubs)).size:
            self._hubs = np.union1d(self._hubs, new)
            if not self.problem.interchangeable:
                self._tempered = self._hubs
            # Cluster steps already reach every vertex.
            if not (self._only_clusters and self.problem.interchangeable):
                return True
        # Further moves are dear, so a short stage's rough estimate does not justify them.
        worth = min(stage.relaxation, stage.rounds / 4) / _SLOW * stage.round_work
        layout, new = layout_of(self.problem), np.setdiff1d(slow, self._tempered)
        # Among vertices of like degree no one is the obstacle, so recoloring one alone is no help.
        stands_out = self.problem.graph.degrees[new] >= 2 * self._mean_degree
        new = new[stands_out & self.problem.is_uniform]
        if new.size and stage.round_work + tempering_work(layout, layout.rows[new]) < worth:
            self._tempered = np.union1d(self._tempered, new)
            return True
        if not self._cluster and stage.round_work + cluster_work(layout) < worth:
            self._cluster = True
            return True
        return False
