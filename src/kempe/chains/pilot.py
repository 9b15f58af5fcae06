"""The pilot of a diagnosed run: it picks the moves, and measures how long they need.

It runs chains from unlike starts in stages of growing length. Each stage screens every vertex for
slowness, and traces those that the stage before found slowest. It ends when a stage has been many
times longer than the longest memory in it.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from kempe.arguments import root_key
from kempe.chains.diagnostics import relaxation_times
from kempe.chains.layout import Layout, layout_of
from kempe.chains.moves import Moves
from kempe.chains.observer import Observer
from kempe.chains.sites import Glauber, lane_count, update_work, visit_work
from kempe.chains.starts import unlike_starts
from kempe.errors import BudgetError
from kempe.kernels.jit import Array
from kempe.kernels.rng import subkey
from kempe.problem import Problem
from kempe.runtime import Runtime
from kempe.structure.degeneracy import slack_order

# A stage passes if it lasts this many relaxation times.
_TIMES_IN_A_STAGE = 16
# Decay slows a little beyond the lags that can be measured.
_MARGIN = 1.5
_BURN_IN = 16
_CHAINS_BY_ROUND_WORK = (32, 1.5e6), (8, 1e7), (4, math.inf)
_SNAPSHOTS = 64
_SCREENINGS = 8
_SUSPECTS, _HIGHEST, _AT_RANDOM = 256, 64, 64
# A vertex is a hub if it expects fewer free colors than this, beside its own.
_HUB_FREEDOM = 0.4
# A vertex that remembers for this many rounds gets Kempe moves, and then a block.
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


@dataclass(frozen=True)
class _Stage:
    traces: Array
    # For each statistic, its vertex's place in the watch list.
    subjects: Array
    # How much more often each vertex agreed with its own past than with another chain's.
    staleness: Array
    round_work: float


class Pilot:
    """With `everywhere`, every vertex gets Kempe moves; otherwise only those that would freeze."""

    def __init__(self, problem: Problem, everywhere: bool) -> None:
        self.problem, self.everywhere = problem, everywhere
        self._mean_degree = 2 * problem.graph.m / problem.n
        self._in_block = np.zeros(problem.n, bool)
        # The other free colors that a vertex would have if its neighbors' colors were independent.
        others = problem.list_sizes - 1
        kept = math.log1p(-1 / max(problem.q - 1, 2))
        self._freedom = others * np.exp(kept * problem.graph.degrees)
        self._is_hub = (self._freedom < _HUB_FREEDOM) & (others > 0)
        if problem.has_lists:
            # A short list makes a vertex slow only if it also has many neighbors.
            self._is_hub &= problem.graph.degrees > problem.q
        affordable = (
            chains
            for chains, work in _CHAINS_BY_ROUND_WORK
            if chains * (self._sweep_work(chains) + self._kempe_work()) <= work
        )
        self.chains = next(affordable)

    def _sweep_work(self, chains: int) -> float:
        """The work of a heat-bath sweep, for each of this many chains."""
        n, q = self.problem.n, self.problem.q
        scalar = self.problem.has_lists and (self.everywhere or self._is_hub.any())
        lanes = 1 if scalar else lane_count(n, q, chains)
        return n * update_work(n, self._mean_degree, q, lanes) * max(1, lanes / max(chains, 1))

    def _kempe_work(self) -> float:
        """The likely work of a round's Kempe moves."""
        problem = self.problem
        at_hubs = (2 + 6 * problem.graph.degrees[self._is_hub] / problem.q).sum()
        return (at_hubs + 2 * problem.n * self.everywhere) * visit_work(self._mean_degree)

    def forecast(self, size: int, eps: float) -> float:
        """The likely work of the pilot and `size` rows."""
        problem, kempe = self.problem, self._kempe_work()
        tightest = max(self._freedom[~self._is_hub].min(initial=math.inf), _HUB_FREEDOM)
        relaxation = max(self._floor, 0.8 + 1 / tightest + self._hub_pull())
        pilot = _BURN_IN + max(2 * _BURN_IN, 1.5 * _TIMES_IN_A_STAGE * relaxation)
        rounds = _MARGIN * relaxation * math.log(problem.n / eps)
        return (
            3e6
            + (problem.n + problem.graph.m) * (60 + 4 * self.chains)
            + pilot * self.chains * (self._sweep_work(self.chains) + kempe)
            + size * rounds * (self._sweep_work(min(size, 64)) + kempe)
        )

    def _hub_pull(self) -> float:
        """The rounds that the two largest hubs may need to part, against common neighbors."""
        graph = self.problem.graph
        if np.count_nonzero(self._is_hub) < 2:
            return 0.0
        pair = map(graph.neighbors, _largest(graph.degrees, 2))
        return 3.0 * min(np.intersect1d(*pair, assume_unique=True).size / self.problem.q, 5.0)

    @property
    def _floor(self) -> float:
        """The shortest relaxation time that is believed, in rounds."""
        # Where only Kempe moves connect the colorings, a given swap comes up every q rounds or so.
        return self.problem.q / 2 if slack_order(self.problem, 2) is None else 1.0

    @cached_property
    def _layout(self) -> Layout:
        return layout_of(self.problem)

    def run(
        self, size: int, eps: float, key: np.uint64, limit: float, runtime: Runtime
    ) -> Diagnosis:
        """Measure the chain, or raise BudgetError once the pilot and the rows cannot fit."""
        runtime.begin("measuring the chain")
        problem, rng = self.problem, np.random.default_rng(subkey(key, 0))
        starts = unlike_starts(problem, self.chains, subkey(key, 1), limit / 2, runtime)
        moves = self._moves()
        chains = moves.chains(self._layout, starts, self.chains, subkey(key, 2))
        stage = self._stage(chains, moves, _BURN_IN, np.empty(0, np.int64), runtime)
        spent = stage.round_work * _BURN_IN * self.chains
        rounds = _SNAPSHOTS if self.chains > 8 else 2 * _BURN_IN
        rounds = max(rounds, _whole_snapshots(_TIMES_IN_A_STAGE * self._floor))
        verdict = "its convergence checks would not fit in the budget"
        while spent + stage.round_work * rounds * self.chains <= limit:
            watched = self._watch_list(stage.staleness, rng)
            stage = self._stage(chains, moves, rounds, watched, runtime)
            spent += stage.round_work * rounds * self.chains
            spacing = rounds / len(stage.traces)
            times = spacing * relaxation_times(stage.traces)
            relaxation = max(self._floor, times.max(), spacing)
            length = math.ceil(_MARGIN * relaxation * math.log(problem.n / eps))
            kempe_work = stage.round_work - problem.n * chains.step_work
            row_work = length * (self._sweep_work(min(size, 64)) + kempe_work)
            needed = _TIMES_IN_A_STAGE * relaxation
            pilot_left = 0 if rounds >= needed else needed * stage.round_work * self.chains
            overrun = (spent + pilot_left + size * row_work) / limit
            if not pilot_left and overrun <= 1:
                return Diagnosis(moves, length, chains.read(), relaxation, row_work)
            by_vertex = np.zeros(watched.size)
            np.maximum.at(by_vertex, stage.subjects, times[:-1])
            verdict = (
                f"vertex {problem.graph.nodes[int(watched[by_vertex.argmax()])]!r} remembers its "
                f"past for {relaxation:,.0f} sweeps or more, which needs a budget at least "
                f"{max(2, math.ceil(overrun)):,} times as large"
            )
            slow = watched[by_vertex > max(_SLOW, 4 * np.median(by_vertex))]
            if better := self._better_moves(moves, slow, relaxation, stage.round_work):
                moves = better
                chains = moves.chains(self._layout, chains.read(), self.chains, root_key(rng))
            # An estimate from a stage that was too short is rough, so it gets some leeway.
            elif overrun > (3 if pilot_left else 1):
                break
            rounds = _whole_snapshots(np.clip(1.25 * needed, 1.5 * rounds, 4 * rounds))
        raise BudgetError(verdict)

    def _better_moves(
        self, moves: Moves, slow: Array, relaxation: float, round_work: float
    ) -> Moves | None:
        """Kempe moves for slow vertices that have none; else blocks, if they should pay."""
        if not self._is_hub[slow].all():
            self._is_hub[slow] = True
            return replace(self._moves(), blocks=moves.blocks)
        if self._in_block[slow].all() or relaxation < _WORTH_BLOCKS:
            return None
        from kempe.chains.blocks import Blocks, hub_blocks

        self._in_block[slow] = True
        try:
            around = hub_blocks(self.problem, np.flatnonzero(self._in_block))
            blocks = Blocks(self.problem, around, cover=False)
        except BudgetError:
            return None
        pays = _SLOW * (round_work + blocks.work) < relaxation * round_work
        return replace(moves, blocks=blocks) if pays else None

    def _moves(self) -> Moves:
        is_hub = self._is_hub[self._layout.order]
        movers = np.flatnonzero(is_hub | self.everywhere).astype(np.uint32)
        degrees = self.problem.graph.degrees[self._layout.order[movers]]
        return Moves(movers, np.where(is_hub[movers], 1 + 4 * degrees / self.problem.q, 1.0))

    def _watch_list(self, staleness: Array, rng: np.random.Generator) -> Array:
        problem = self.problem
        if problem.n <= _SUSPECTS + _HIGHEST + _AT_RANDOM:
            return np.arange(problem.n)
        # Among equally stale vertices, those with the least freedom come first.
        suspicion = staleness + 1 / (2 + self._freedom)
        return np.unique(
            np.concatenate(
                [
                    _largest(suspicion, _SUSPECTS),
                    _largest(np.where(problem.list_sizes > 1, -self._freedom, -np.inf), _HIGHEST),
                    rng.integers(problem.n, size=_AT_RANDOM),
                ]
            )
        )

    def _stage(
        self, chains: Glauber, moves: Moves, rounds: int, watched: Array, runtime: Runtime
    ) -> _Stage:
        snapshots = min(rounds, _SNAPSHOTS)
        observe = Observer(self.problem, watched, invariant=moves.movers.size > 0)
        screen = Observer(self.problem, None, invariant=self.everywhere)
        traces, work, previous = [], 0.0, None
        staleness = np.zeros(self.problem.n * (1 + self.everywhere), np.int16)
        for snapshot in range(snapshots):
            work += moves.run(chains, rounds // snapshots, runtime)
            traces.append(observe(chains))
            if snapshot % (snapshots // _SCREENINGS) == 0:
                current = screen(chains)
                if previous is not None:
                    for chain, colors in enumerate(current):
                        staleness += colors == previous[chain]
                        staleness -= colors == previous[chain - 1]
                previous = current
        staleness = staleness.reshape(-1, self.problem.n).max(axis=0)
        return _Stage(np.array(traces), observe.subjects, staleness, work / rounds)


def _largest(values: Array, count: int) -> Array:
    """The positions of the largest values. Ties go to the first, on every machine."""
    threshold = np.partition(values, -count)[-count]
    return np.append(np.flatnonzero(values > threshold), np.flatnonzero(values == threshold))[
        :count
    ]


def _whole_snapshots(rounds: float) -> int:
    unit = _SCREENINGS if rounds <= _SNAPSHOTS else _SNAPSHOTS
    return unit * math.ceil(rounds / unit)
