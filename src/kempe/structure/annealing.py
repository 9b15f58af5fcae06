"""Simulated annealing under all the rules: for a valid assignment, and for one of low energy."""

from collections.abc import Generator
from itertools import count

import numpy as np

from kempe.kernels.structure import annealing
from kempe.kernels.structure.annealing import Landscape, Objective, Stage, State
from kempe.model.arrays import arrays_of, sum_arrays_of
from kempe.model.problem import Problem
from kempe.runtime import SLICE
from kempe.structure.turns import Search
from kempe.typing import Array

NO_COLOR_COSTS = np.zeros((0, 1))
_NO_OBJECTIVE = Objective(np.zeros(1), np.zeros(1), NO_COLOR_COSTS)
# A repair raises the price of what is broken through these values, again and again.
_PRICES = np.geomspace(1.0, 16.0, 9)
_TEMPERATURES = 40
# The work of a short run, for each vertex and edge.
_SHORTEST_RUN = 3000
# A run has frozen once this share of its fall in energy is left.
_FROZEN = 0.004
# The search ends early once so many runs in a row have found the same least energy.
_AGREEING_RUNS = 5


class Annealer:
    """The state of simulated annealing: the current assignment, and the last valid one."""

    def __init__(
        self, problem: Problem, objective: Objective, start: Array, key: np.uint64
    ) -> None:
        n, sums, colors = problem.n, problem.sums, start.astype(np.int64)
        # The members of each scope ascend by load, so that a trade can look for the right one.
        by_load = np.lexsort((sums.loads, sums.scope_of)) if sums.has_loads else slice(None)
        arrays = sum_arrays_of(problem)
        arrays = arrays._replace(members=sums.members[by_load], member_loads=sums.loads[by_load])
        gaps = problem.gaps if problem.has_gaps else np.ones(1, np.int64)
        if problem.has_soft_edges:
            gaps = gaps * (problem.clash_costs == np.inf)
        self._model, self._key = Landscape(arrays_of(problem), arrays, gaps, objective), key
        totals = sums.totals(colors[None])[0]
        broken = ((totals < sums.lows) | (totals > sums.highs)).ravel()
        tails = problem.graph.tails
        shortfalls = np.maximum(gaps - abs(colors[tails] - colors[problem.graph.indices]), 0)
        is_suspect = np.append(np.bincount(tails[shortfalls > 0], minlength=n) > 0, broken)
        counts = np.zeros(6, np.int64)
        counts[annealing.BROKEN] = shortfalls.sum() // 2 + broken.sum()
        counts[annealing.SUSPECTS] = is_suspect.sum()
        self.state = State(
            colors=colors,
            totals=totals,
            costs=np.empty(min(problem.q, 2 * problem.graph.max_degree + objective.by_color.size)),
            suspects=np.argsort(~is_suspect, kind="stable"),
            is_suspect=is_suspect,
            moved=np.empty(n + 1, np.int64),
            moved_at=np.zeros(n, np.int64),
            saved=colors.copy(),
            unsaved=np.empty(n, np.int64),
            is_unsaved=np.zeros(n, bool),
            counts=counts,
            levels=np.array([0.0, np.inf if counts[annealing.BROKEN] else 0.0, 0.0, _PRICES[-1]]),
        )

    def run(self, stage: Stage, work: float) -> Generator[float, None, bool]:
        """Anneal for `work`, yielding the work of each slice. Return whether the goal is met."""
        counts, levels = self.state.counts, self.state.levels
        stop = counts[annealing.WORK] + work
        while (done := int(counts[annealing.WORK])) < stop and levels[annealing.SAVED] > stage.goal:
            pause = int(min(stop, done + SLICE / 2)) + 1
            annealing.anneal(self._model, self.state, stage, self._key, pause)
            yield 3e4 + float(counts[annealing.WORK] - done)
        return bool(levels[annealing.SAVED] <= stage.goal)


def repair(problem: Problem, start: Array, key: np.uint64, edge_weight: float = 1.5) -> Search:
    """Search for a valid assignment, from one that keeps the lists. All edges must be hard."""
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
                    yield annealer.state.saved
                    return


def energy(problem: Problem, objective: Objective, colors: Array) -> float:
    """The objective's value for one assignment."""
    (couplings, by_distance, by_color), graph = objective, problem.graph
    distances = abs(colors.astype(np.int64)[graph.tails] - colors[graph.indices])
    total = (couplings * by_distance.take(distances, mode="clip")).sum() / 2
    if len(by_color):
        total += by_color[np.arange(problem.n) % len(by_color), colors].sum()
    return float(total)


def minimize(
    problem: Problem,
    objective: Objective,
    start: Array,
    key: np.uint64,
    effort: float,
    barrier: float = 0.0,
) -> Search:
    """Valid assignments of ever lower energy than `start`, from coolings of growing length.

    The objective's edge terms are at least 0. A clash costs `barrier` more for each unit of
    coupling, which has no part in setting the temperatures.
    """
    costs = objective.by_color if len(objective.by_color) else np.zeros((1, 1))
    if problem.has_lists and len(objective.by_color):
        costs = np.where(problem.allowed(), costs, np.inf)
    floors, couplings = costs.min(axis=1, keepdims=True), np.sort(objective.couplings)
    edge_costs = np.outer(couplings[:: 1 + couplings.size // 1000], objective.by_distance)
    temperatures = _temperatures(edge_costs, costs - floors)
    objective = objective._replace(by_distance=objective.by_distance.copy())
    objective.by_distance[0] += barrier
    tolerance = 1e-6 * temperatures[-1]
    goal = problem.n * floors.mean() - energy(problem, objective, start) + tolerance
    # Few single vertices can move without a new clash, but every Kempe chain can.
    stage = Stage(goal=goal, chains=0.9, informed=0.3)
    if problem.has_soft_edges and not barrier:
        stage = stage._replace(informed=0.9, looks=4)
    if problem.has_sums:
        # Tight sums leave few valid moves, so most changes take an excursion.
        stage = stage._replace(informed=0.8, excursions=0.7)
    annealer, least, agreeing = Annealer(problem, objective, start, key), 0.0, 0
    # A small problem gains most from many runs, and a large one from long ones.
    runs = 2 + int((effort / _SHORTEST_RUN / (1 + problem.n + problem.graph.m)) ** (1 / 3))
    lengths, shares = np.arange(1, runs + 1) ** 2, np.ones(temperatures.size)
    for run, work in enumerate(effort * lengths / lengths.sum()):
        energies = []
        # The first run only descends, so that a good start is not lost.
        for temperature, share in zip(temperatures, shares / shares.sum(), strict=True):
            stage = stage._replace(temperature=float(temperature if run else temperatures[-1]))
            reached = yield from annealer.run(stage, work * share)
            energies.append(annealer.state.levels[annealing.SAVED])
            if energies[-1] < least - tolerance:
                least, agreeing = energies[-1], 0
                yield annealer.state.saved.copy()
            if reached:
                return
        agreeing = agreeing + 1 if energies[-1] < least + tolerance else 0
        if agreeing == _AGREEING_RUNS:
            return
        # The next run hurries through the temperatures at which this one had frozen.
        excess = np.maximum.accumulate(energies[::-1])[::-1] - energies[-1]
        shares = np.where(excess >= _FROZEN * excess[0] * bool(run), 1.0, 0.1)


def _temperatures(*kinds: Array) -> Array:
    """A geometric schedule, from above the typical cost of each kind to below the small ones."""
    costs = [found for kind in kinds if (found := kind[(kind > 0) & (kind < np.inf)]).size]
    hot = max((3 * each.mean() for each in costs), default=1.0)
    cold = min((0.1 * np.quantile(each, 0.02) for each in costs), default=1.0)
    return np.append(np.geomspace(hot, cold, _TEMPERATURES), cold / 100)
