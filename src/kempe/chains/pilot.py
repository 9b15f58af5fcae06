"""The pilot of a diagnosed run: it picks the moves, and measures how long they need.

It runs chains from unlike starts in stages of growing length. Each traces the vertices that the
one before found slowest. It ends when a stage has been many times longer than any memory in it.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from kempe.arguments import root_key
from kempe.chains.hubs import HUB_FREEDOM, freedom, likely_hubs, twin_pairs
from kempe.chains.layout import layout_of
from kempe.chains.moves import Moves
from kempe.chains.sites import lane_count, update_work, visit_work
from kempe.chains.stages import (
    SNAPSHOTS,
    TIMES_IN_A_STAGE,
    Stage,
    run_stage,
    watch_list,
    whole_snapshots,
)
from kempe.chains.starts import unlike_starts
from kempe.errors import BudgetError
from kempe.kernels.jit import Array
from kempe.model.problem import Problem
from kempe.runtime import Runtime
from kempe.structure.degeneracy import slack_order

# Decay slows a little beyond the lags that can be measured.
_MARGIN = 1.5
_BURN_IN = 16
_CHAINS_BY_ROUND_WORK = (32, 1.5e6), (8, 1e7), (4, math.inf)
# A vertex that remembers for this many rounds gets Kempe moves, and then perhaps a block.
_SLOW = 8.0
_WORTH_BLOCKS = 30.0


@dataclass(frozen=True)
class Diagnosis:
    """A row is `rounds` rounds of `moves` from one of `starts`, where the pilot's chains ended."""

    moves: Moves
    rounds: int
    starts: Array
    relaxation: float
    row_work: float


class Pilot:
    """With `everywhere`, every vertex gets Kempe moves; otherwise only those that would freeze."""

    def __init__(self, problem: Problem, everywhere: bool) -> None:
        self.problem, self.everywhere, self._hubs = problem, everywhere, likely_hubs(problem)
        self._in_blocks = np.empty(0, np.int64)
        self._mean_degree = 2 * problem.graph.m / problem.n
        # Where only Kempe moves connect the colorings, a given swap comes up every q rounds or so.
        self._least_relaxation = problem.q / 2 if slack_order(problem, 2) is None else 1.0
        self._chains = next(
            chains
            for chains, work in _CHAINS_BY_ROUND_WORK
            if chains * (self._sweep_work(chains) + self._kempe_work()) <= work
        )

    def _sweep_work(self, chains: int) -> float:
        """The work of a heat-bath sweep, for each of this many chains."""
        n, q = self.problem.n, self.problem.q
        scalar = self.problem.has_lists and (self.everywhere or self._hubs.size)
        lanes = 1 if scalar else lane_count(n, q, chains)
        return n * update_work(n, self._mean_degree, q, lanes) * max(1, lanes / max(chains, 1))

    def _kempe_work(self) -> float:
        """The likely work of a round's Kempe moves."""
        problem = self.problem
        at_hubs = (2 + 6 * problem.graph.degrees[self._hubs] / problem.q).sum()
        return (at_hubs + 2 * problem.n * self.everywhere) * visit_work(self._mean_degree)

    def _rounds_per_row(self, relaxation: float, eps: float) -> int:
        return math.ceil(_MARGIN * relaxation * math.log(self.problem.n / eps))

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
        setup = 3e6 + (problem.n + problem.graph.m) * (60 + 4 * self._chains)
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
        problem, layout, rng = self.problem, layout_of(self.problem), np.random.default_rng(key)
        moves = self._kempe_moves()
        starts = unlike_starts(problem, self._chains, root_key(rng), limit / 2, runtime)
        chains = moves.chains(layout, starts, self._chains, root_key(rng))
        stage = run_stage(problem, chains, moves, _BURN_IN, np.empty(0, np.int64), runtime)
        spent = stage.round_work * _BURN_IN * self._chains
        rounds = SNAPSHOTS if self._chains > 8 else 2 * _BURN_IN
        rounds = whole_snapshots(max(rounds, TIMES_IN_A_STAGE * self._least_relaxation))
        verdict = "its convergence checks would not fit in the budget"
        round_work = stage.round_work
        while spent + round_work * rounds * self._chains <= limit:
            watched = watch_list(problem, stage.staleness, rng)
            stage = run_stage(problem, chains, moves, rounds, watched, runtime)
            rounds, round_work = stage.rounds, stage.round_work
            spent += round_work * rounds * self._chains
            relaxation = max(self._least_relaxation, stage.relaxation)
            length, needed = self._rounds_per_row(relaxation, eps), TIMES_IN_A_STAGE * relaxation
            moving = round_work - problem.n * chains.step_work
            row_work = length * (self._sweep_work(min(size, 64)) + moving)
            pilot_left = 0 if rounds >= needed else needed * round_work * self._chains
            overrun = (spent + pilot_left + size * row_work) / limit
            if not pilot_left and overrun <= 1:
                return Diagnosis(moves, length, chains.read(), relaxation, row_work)
            verdict = (
                f"vertex {problem.graph.nodes[int(watched[stage.times.argmax()])]!r} remembers "
                f"its past for {relaxation:,.0f} sweeps or more, which needs a budget at least "
                f"{max(2, math.ceil(overrun)):,} times as large"
            )
            if better := self._better_moves(moves, watched, stage):
                moves, round_work = better, round_work + better.block_work - moves.block_work
                chains = moves.chains(layout, chains.read(), self._chains, root_key(rng))
            # An estimate from a stage that was too short is rough, so it gets some leeway.
            elif overrun > (3 if pilot_left else 1):
                break
            else:
                rounds = whole_snapshots(np.clip(1.25 * needed, 1.5 * rounds, 4 * rounds))
        raise BudgetError(verdict)

    def _kempe_moves(self) -> Moves:
        problem, layout = self.problem, layout_of(self.problem)
        is_hub = np.zeros(problem.n, bool)
        is_hub[layout.rows[self._hubs]] = True
        movers = np.flatnonzero(is_hub | self.everywhere).astype(np.uint32)
        hub_reaches = 1 + 4 * problem.graph.degrees[layout.order[movers]] / problem.q
        reaches = np.where(is_hub[movers], hub_reaches, 1.0)
        return Moves(movers, reaches, twin_pairs(problem, self._hubs))

    def _better_moves(self, moves: Moves, watched: Array, stage: Stage) -> Moves | None:
        """Kempe moves for slow vertices that have none; else blocks, if they should pay."""
        # A slow hub slows its neighbors too, and they are not the cause.
        stands_out = np.isin(watched, self._hubs) | (stage.times > 4 * np.median(stage.times))
        slow = watched[stands_out & (stage.times > _SLOW)]
        if not np.isin(slow, self._hubs).all():
            self._hubs = np.union1d(self._hubs, slow)
            return replace(self._kempe_moves(), blocks=moves.blocks)
        # Blocks are dear, so a short stage's rough estimate does not justify them.
        if (
            np.isin(slow, self._in_blocks).all()
            or min(stage.relaxation, stage.rounds / 4) < _WORTH_BLOCKS
        ):
            return None
        from kempe.chains.blocks import Blocks, hub_blocks

        centers = np.union1d(self._in_blocks, slow)
        try:
            blocks = Blocks(self.problem, hub_blocks(self.problem, centers), cover=False)
        except BudgetError:
            return None
        if _SLOW * (stage.round_work + blocks.work) > stage.relaxation * stage.round_work:
            return None
        self._in_blocks = centers
        return replace(moves, blocks=blocks)
