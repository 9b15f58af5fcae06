"""Simulated annealing under all the rules: for a valid assignment, and for one of low energy."""

from collections.abc import Generator
from itertools import count

import numpy as np

from kempe.kernels.structure import annealing
from kempe.kernels.structure.annealing import Model, Objective, Stage, State
from kempe.model.arrays import arrays_of, sum_arrays_of
from kempe.model.problem import Problem
from kempe.runtime import SLICE, Runtime
from kempe.structure.turns import Search
from kempe.typing import Array

NO_COLOR_COSTS = np.zeros((0, 1))
_NO_OBJECTIVE = Objective(np.zeros(1), np.zeros(1), NO_COLOR_COSTS)
# A repair raises the price of what is broken through these values, again and again.
_PRICES = np.geomspace(1.0, 16.0, 9)
_TEMPERATURES = 60
_FEEDBACK = 1.001
# The first run has this much work for each vertex and edge, and each later one twice as much.
_FIRST_RUN_WORK = 3000
# The search ends early once so many runs in a row have found the same least energy.
_AGREEING_RUNS = 5


class Annealer:
    """An assignment that moves, and the best valid one that it has been."""

    def __init__(
        self, problem: Problem, objective: Objective, start: Array, key: np.uint64
    ) -> None:
        n, sums, colors = problem.n, problem.sums, start.astype(np.int64)
        arrays, by_load = (
            sum_arrays_of(problem),
            np.lexsort((sums.loads, sums.scope_of)) if sums.has_loads else slice(None),
        )
        arrays = arrays._replace(members=sums.members[by_load], member_loads=sums.loads[by_load])
        gaps = problem.gaps if problem.has_gaps else np.ones(1, np.int64)
        if problem.has_soft_edges:
            gaps = gaps * (problem.clash_costs == np.inf)
        self._model, self._key = Model(arrays_of(problem), arrays, gaps, objective), key
        totals = sums.totals(colors[None])[0]
        broken = ((totals < sums.lows) | (totals > sums.highs)).ravel()
        tails = problem.graph.tails
        shortfalls = np.maximum(gaps - abs(colors[tails] - colors[problem.graph.indices]), 0)
        is_suspect = np.append(np.bincount(tails[shortfalls > 0], minlength=n) > 0, broken)
        counts = np.zeros(5, np.int64)
        counts[annealing.BROKEN] = shortfalls.sum() // 2 + broken.sum()
        counts[annealing.SUSPECTS] = is_suspect.sum()
        self.state = State(
            colors=colors,
            totals=totals,
            costs=np.empty(problem.q),
            suspects=np.argsort(~is_suspect, kind="stable"),
            is_suspect=is_suspect,
            moved=np.empty(n + 1, np.int64),
            moved_at=np.zeros(n, np.int64),
            best=colors.copy(),
            unsaved=np.empty(n, np.int64),
            is_unsaved=np.zeros(n, bool),
            counts=counts,
            levels=np.array([0.0, np.inf if counts[annealing.BROKEN] else 0.0, 0.0, _PRICES[-1]]),
        )

    def run(self, stage: Stage, work: float) -> Generator[float, None, bool]:
        """Take steps for so much work, which it yields. Return whether the goal is reached."""
        counts, levels = self.state.counts, self.state.levels
        stop = counts[annealing.WORK] + work
        while (done := int(counts[annealing.WORK])) < stop and levels[annealing.LEAST] > stage.goal:
            annealing.anneal(
                self._model, self.state, stage, self._key, int(min(stop, done + SLICE / 2)) + 1
            )
            yield 3e4 + float(counts[annealing.WORK] - done)
        return bool(levels[annealing.LEAST] <= stage.goal)


def repair(problem: Problem, start: Array, key: np.uint64, edge_weight: float = 1.0) -> Search:
    """A valid assignment, from one that keeps the lists. The problem's edges are all hard."""
    annealer = Annealer(problem, _NO_OBJECTIVE, start, key)
    levels, stage = annealer.state.levels, Stage(edge_weight=edge_weight)
    work = 1e5 + 300.0 * (problem.n + problem.sums.members.size)
    for cycle in count():
        # Most starts need only a descent, so the first cycle has just the highest price.
        for levels[annealing.PRICE] in _PRICES if cycle else _PRICES[-1:]:
            before = np.inf
            while levels[annealing.PENALTY] < before:
                before = levels[annealing.PENALTY] - 1e-9
                if (yield from annealer.run(stage, work * 1.5**cycle)):
                    yield annealer.state.best
                    return


def shuffled(
    problem: Problem,
    objective: Objective,
    start: Array,
    key: np.uint64,
    work: float,
    runtime: Runtime,
) -> Array:
    """A valid assignment after so much work of valid moves, at the temperature 1."""
    annealer = Annealer(problem, objective, start, key)
    annealer.state.levels[annealing.PRICE] = 1e200
    for done in annealer.run(Stage(goal=-np.inf, chains=0.3, informed=0.0), work):
        runtime.advance(done)
    return annealer.state.colors


def energy(problem: Problem, objective: Objective, colors: Array) -> float:
    """The objective's value for one assignment."""
    (couplings, by_distance, by_color), graph = objective, problem.graph
    distances = abs(colors.astype(np.int64)[graph.tails] - colors[graph.indices])
    total = (couplings * by_distance.take(distances, mode="clip")).sum() / 2
    if len(by_color):
        total += np.broadcast_to(by_color, (problem.n, problem.q))[
            np.arange(problem.n), colors
        ].sum()
    return float(total)


def minimize(
    problem: Problem,
    objective: Objective,
    start: Array,
    key: np.uint64,
    effort: float,
    barrier: float = 0.0,
) -> Search:
    """Valid assignments of ever lower energy than `start`, from runs of doubling length.

    The objective's edge terms are at least 0. A clash costs `barrier` more for each unit of
    coupling, which has no part in setting the temperatures.
    """
    costs = (
        np.where(problem.allowed(), objective.by_color, np.inf)
        if len(objective.by_color)
        else np.zeros((1, 1))
    )
    floors = costs.min(axis=1, keepdims=True)
    hot, cold = _temperatures(
        np.outer(
            np.quantile(objective.couplings, np.linspace(0, 1, 1000), method="lower"),
            objective.by_distance,
        ),
        costs - floors,
    )
    objective = objective._replace(
        by_distance=objective.by_distance + barrier * (np.arange(objective.by_distance.size) == 0)
    )
    goal = floors.sum() - energy(problem, objective, start) + 1e-6 * cold
    if goal >= 0 or not hot:
        return
    moves = Stage(goal=goal, feedback=_FEEDBACK, focus=0.5)
    if barrier or not problem.has_soft_edges:
        # Few single vertices can move without a new clash, but every Kempe chain can.
        moves = moves._replace(chains=0.9, informed=0.3)
    annealer = Annealer(problem, objective, start, key)
    levels, least, agreeing = annealer.state.levels, 0.0, 0
    runs = max(int(np.log2(effort / (_FIRST_RUN_WORK * (problem.n + problem.graph.m)) + 1)), 2)
    for run in range(runs):
        # The first run only descends, so that a good start is not lost.
        for temperature in np.geomspace(hot if run else cold, cold, _TEMPERATURES).tolist():
            stage = moves._replace(temperature=temperature)
            reached = yield from annealer.run(stage, effort * 2.0 ** (run - runs) / _TEMPERATURES)
            if levels[annealing.LEAST] < least - 1e-6 * cold:
                least, agreeing = levels[annealing.LEAST], 0
                yield annealer.state.best.copy()
            if reached:
                return
        agreeing = agreeing + 1 if levels[annealing.ENERGY] < least + cold else 0
        if agreeing == _AGREEING_RUNS:
            return


def _temperatures(*kinds: Array) -> tuple[float, float]:
    """A temperature above the typical cost of each kind, and one well below the small ones."""
    costs = [found for kind in kinds if (found := kind[(kind > 0) & (kind < np.inf)]).size]
    hot = max((3 * float(each.mean()) for each in costs), default=0.0)
    return hot, min((0.1 * float(np.quantile(each, 0.02)) for each in costs), default=0.0)
