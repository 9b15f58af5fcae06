"""Simulated annealing under all the rules: for a valid assignment, and for one of low energy."""

from collections.abc import Generator
from itertools import count

import numpy as np

from kempe.kernels.rng import subkey
from kempe.kernels.structure import annealing
from kempe.kernels.structure.annealing import Landscape, SearchOptions, SearchState
from kempe.kernels.sums import SumArrays
from kempe.kernels.swaps import Objective
from kempe.model.arrays import arrays_of, sum_arrays_of
from kempe.model.problem import Problem, fact
from kempe.runtime import SLICE
from kempe.structure.objectives import boltzmann_energy, energy, swap_space, temptation
from kempe.structure.turns import HEAD_START, Search, Share, in_turns
from kempe.typing import Array

# A repair raises the price of what is broken through these values, again and again.
_PRICES = np.geomspace(1.0, 16.0, 9)
_TEMPERATURES = 40
# A smaller cost sets no temperature, which could underflow to 0.
_TINY = 1e-290
# The work of a short run, for each vertex and edge.
_SHORTEST_RUN = 3000
# A run has frozen once this share of its fall in energy is left.
_FROZEN = 0.004
# The search ends early once so many runs in a row have found the same least energy.
_AGREEING_RUNS = 5


@fact
def _sums_by_load(problem: Problem) -> SumArrays:
    """Return the bounded sums as kernel arrays, with each set's vertices sorted by their loads.

    A move can then find a partner of a wanted load by binary search.
    """
    sums = problem.sums
    order = np.lexsort((sums.loads, sums.scope_of)) if sums.has_loads else slice(None)
    return sum_arrays_of(problem)._replace(
        members=sums.members[order], member_loads=sums.loads[order]
    )


class Annealer:
    """The state of simulated annealing: the current assignment, and the last valid one."""

    def __init__(
        self, problem: Problem, objective: Objective, start: Array, key: np.uint64
    ) -> None:
        n, sums, graph, colors = problem.n, problem.sums, problem.graph, start.astype(np.int64)
        self._model = Landscape(arrays_of(problem), _sums_by_load(problem), objective)
        self._key, totals = key, sums.totals(colors[None])[0]
        broken = ((totals < sums.lows) | (totals > sums.highs)).ravel()
        signed = start.astype(np.promote_types(problem.dtype, np.int8))
        distances = abs(signed.repeat(graph.degrees) - signed[graph.indices])
        short = np.flatnonzero(distances < objective.gaps)
        shortfall = (objective.gaps.take(short, mode="clip") - distances[short]).sum() // 2
        is_flagged = np.append(np.bincount(graph.indices[short], minlength=n) > 0, broken)
        counts = np.zeros(6, np.int64)
        counts[annealing.BROKEN] = shortfall + broken.sum()
        counts[annealing.FLAGGED] = is_flagged.sum()
        self.state = SearchState(
            colors=colors,
            totals=totals,
            costs=np.empty(min(problem.q, 2 * graph.max_degree + objective.by_color.size)),
            flagged=np.argsort(~is_flagged, kind="stable"),
            is_flagged=is_flagged,
            space=swap_space(problem),
            saved=colors.copy(),
            unsaved=np.empty(n, np.int64),
            is_unsaved=np.zeros(n, bool),
            counts=counts,
            levels=np.array([0.0, np.inf if counts[annealing.BROKEN] else 0.0, 0.0, _PRICES[-1]]),
        )

    def run(self, options: SearchOptions, work: float) -> Generator[float, None, bool]:
        """Anneal at one temperature for about `work` estimated nanoseconds of one core.

        Yield the cost of each slice of the run. Return whether a valid assignment with energy at
        most `options.goal`, relative to the start, was reached, which ends the run early.
        """
        counts, levels = self.state.counts, self.state.levels
        stop = counts[annealing.WORK] + work
        while counts[annealing.WORK] < stop and levels[annealing.SAVED] > options.goal:
            done = int(counts[annealing.WORK])
            pause = int(min(stop, done + SLICE / 2)) + 1
            annealing.anneal(self._model, self.state, options, self._key, pause)
            yield 3e4 + float(counts[annealing.WORK] - done)
        return bool(levels[annealing.SAVED] <= options.goal)


def repair(problem: Problem, start: Array, key: np.uint64) -> Search:
    """Search for a valid assignment near `start`, and of similar weight, by local moves.

    `start` must keep the lists. The search yields the cost of each slice, in estimated nanoseconds,
    and the assignment once it finds one.
    """
    turns = [Share(_repair(problem, start, subkey(key, 0), edge_weight=1.5))]
    if problem.graph.m:
        turns.append(Share(_repair(problem, start, subkey(key, 1), edge_weight=8.0), 1, HEAD_START))
    return in_turns(*turns)


def _repair(problem: Problem, start: Array, key: np.uint64, edge_weight: float) -> Search:
    annealer = Annealer(problem, boltzmann_energy(problem), start, key)
    levels, options = annealer.state.levels, SearchOptions(edge_weight=edge_weight)
    work = 1e5 + 300.0 * (problem.n + problem.sums.members.size)
    prices = _PRICES * (1 + temptation(problem) / 4)
    for cycle in count():
        # Most starts need only a descent, so the first cycle has just the highest price.
        for levels[annealing.PRICE] in prices if cycle else prices[-1:]:
            before = np.inf
            while levels[annealing.PENALTY] < before:
                before = levels[annealing.PENALTY] - 1e-9
                if (yield from annealer.run(options, work * 1.5**cycle)):
                    yield annealer.state.saved
                    return


def minimize(
    problem: Problem,
    objective: Objective,
    start: Array,
    key: np.uint64,
    effort: float,
    barrier: float = 0.0,
) -> Search:
    """Yield valid assignments of ever lower energy than `start`, by repeated simulated annealing.

    The runs grow in length and cost about `effort` estimated nanoseconds of one core in all; the
    cost of each slice is yielded too. The objective's edge terms are at least 0. A clash costs
    `barrier` more for each unit of coupling, which has no part in setting the temperatures.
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
    options = SearchOptions(goal=goal, kempe_share=0.9, greedy_share=0.3)
    if problem.has_soft_edges and not barrier:
        options = options._replace(kempe_share=0.3, greedy_share=0.9, clash_probes=4)
    if problem.has_sums:
        # Tight sums leave few valid moves, so most changes take an excursion.
        options = options._replace(greedy_share=0.8, invalid_share=0.7)
    annealer, least, agreeing = Annealer(problem, objective, start, key), 0.0, 0
    # A small problem gains most from many runs, and a large one from long ones.
    runs = 2 + int((effort / _SHORTEST_RUN / (1 + problem.n + problem.graph.m)) ** (1 / 3))
    lengths, shares = np.arange(1, runs + 1) ** 2, np.ones(temperatures.size)
    for run, work in enumerate(effort * lengths / lengths.sum()):
        energies = []
        # The first run only descends, so that a good start is not lost.
        for temperature, share in zip(temperatures, shares / shares.sum(), strict=True):
            options = options._replace(temperature=float(temperature if run else temperatures[-1]))
            reached = yield from annealer.run(options, work * share)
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
    """Return a falling geometric schedule of temperatures, and a last one near zero.

    Each of `kinds` is an array of energy costs. The schedule runs from 3 times the largest of their
    means to a tenth of the least of their 2% quantiles, over finite positive costs.
    """
    costs = [found for kind in kinds if (found := kind[(kind > _TINY) & (kind < np.inf)]).size]
    hot = max((3 * each.mean() for each in costs), default=1.0)
    cold = min((0.1 * np.quantile(each, 0.02) for each in costs), default=1.0)
    return np.append(np.geomspace(hot, cold, _TEMPERATURES), cold / 100)
