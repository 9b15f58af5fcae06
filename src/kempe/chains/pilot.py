"""The pilot of a diagnosed run: it picks the moves, and measures how long they need.

A round is a heat-bath sweep followed by a Kempe move at each mover. The pilot runs chains from
unlike starts in stages of growing length. Each stage screens every vertex for slowness, and
traces those that the stage before found slowest. It ends when a stage has been many times longer
than the longest memory in it.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kempe.arguments import root_key
from kempe.chains.diagnostics import relaxation_times
from kempe.chains.layout import Layout, layout_of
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
_SNAPSHOTS = 64
_SCREENINGS = 8
_SUSPECTS, _HIGHEST, _AT_RANDOM = 256, 64, 64
# A vertex is a hub if it expects fewer free colors than this, beside its own.
_HUB_FREEDOM = 0.4
# A vertex that remembers for this many rounds gets Kempe moves too.
_SLOW = 8.0


@dataclass(frozen=True)
class Moves:
    """The Kempe moves of a round, at rows of the layout."""

    movers: Array
    # A move swaps a chain of s vertices with probability min(1, reach / s).
    reaches: Array

    def chains(self, layout: Layout, starts: Array, count: int, key: np.uint64) -> Glauber:
        """Chains that can make these moves: on lanes, Kempe moves cannot check lists."""
        use_lanes = not (self.movers.size and len(layout.lists))
        return Glauber(layout, starts, count, key, use_lanes=use_lanes)

    def run(self, chains: Glauber, rounds: int, runtime: Runtime) -> float:
        """Advance the chains by whole rounds. Return the work, per chain."""
        n = chains.steps_per_sweep
        work = rounds * n * chains.step_work
        if not self.movers.size:
            chains.advance(rounds * n, runtime)
            return work
        for _ in range(rounds):
            chains.advance(n, runtime)
            work += chains.kempe_pass(self.movers, self.reaches, runtime)
        return work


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
        n = problem.n
        self.chains = 32 if n <= 20_000 else 8 if n <= 300_000 else 4
        self._mean_degree = 2 * problem.graph.m / n
        # The other free colors that a vertex would have if its neighbors' colors were independent.
        others = problem.list_sizes - 1
        kept = math.log1p(-1 / max(problem.q - 1, 2))
        self._freedom = others * np.exp(kept * problem.graph.degrees)
        self._is_hub = (self._freedom < _HUB_FREEDOM) & (others > 0)
        if problem.has_lists:
            # A short list makes a vertex slow only if it also has many neighbors.
            self._is_hub &= problem.graph.degrees > problem.q

    def _sweep_work(self, chains: int) -> float:
        """The work of a heat-bath sweep, for each of this many chains."""
        n, q = self.problem.n, self.problem.q
        scalar = self.problem.has_lists and (self.everywhere or self._is_hub.any())
        lanes = 1 if scalar else lane_count(n, q, chains)
        return n * update_work(n, self._mean_degree, q, lanes) * max(1, lanes / max(chains, 1))

    def forecast(self, size: int, eps: float) -> float:
        """The likely work of the pilot and `size` rows."""
        problem, degrees = self.problem, self.problem.graph.degrees
        visits = (2 + 3 * degrees[self._is_hub] / problem.q).sum() + 2 * problem.n * self.everywhere
        kempe = visits * visit_work(self._mean_degree)
        tightest = max(self._freedom[~self._is_hub].min(initial=math.inf), _HUB_FREEDOM)
        relaxation = max(self._floor, 1 + 2.5 / tightest + 4 * self._is_hub.any())
        pilot = _BURN_IN + max(2 * _BURN_IN, 1.5 * _TIMES_IN_A_STAGE * relaxation)
        rounds = _MARGIN * relaxation * math.log(problem.n / eps)
        return (
            3e6
            + (problem.n + problem.graph.m) * (60 + 4 * self.chains)
            + pilot * self.chains * (self._sweep_work(self.chains) + kempe)
            + size * rounds * (self._sweep_work(min(size, 64)) + kempe)
        )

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
        rounds = _SNAPSHOTS if problem.n <= 20_000 else 2 * _BURN_IN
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
            if not self._is_hub[slow].all():
                self._is_hub[slow] = True
                moves = self._moves()
                chains = moves.chains(self._layout, chains.read(), self.chains, root_key(rng))
            # An estimate from a stage that was too short is rough, so it gets some leeway.
            elif overrun > (3 if pilot_left else 1):
                break
            rounds = _whole_snapshots(np.clip(1.25 * needed, 1.5 * rounds, 4 * rounds))
        raise BudgetError(verdict)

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
