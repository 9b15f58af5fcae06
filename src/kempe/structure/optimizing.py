"""The best valid assignment by search: the fewest clashes, the least score, the highest weight."""

import math
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain

import numpy as np

from kempe.errors import NoColoringError
from kempe.kernels.rng import subkey
from kempe.kernels.structure.annealing import SearchOptions
from kempe.kernels.swaps import Objective
from kempe.model.factors import MAX_FINITE
from kempe.model.problem import Problem
from kempe.runtime import Runtime
from kempe.structure.annealing import Annealer, minimize
from kempe.structure.first_coloring import search, valid_coloring
from kempe.structure.objectives import NO_COLOR_COSTS, boltzmann_energy, energy, least_distances
from kempe.structure.obstacles import check_obstacles
from kempe.structure.turns import Search, Share, in_turns, results, within
from kempe.typing import Array


def wandered(
    problem: Problem, start: Array, key: np.uint64, work: float, runtime: Runtime
) -> Array:
    """Return a valid assignment reached by random local moves from the valid `start`.

    The moves run for `work` estimated nanoseconds of one core. They do not keep detailed balance,
    so the result only roughly follows the problem's distribution.
    """
    annealer = Annealer(problem, boltzmann_energy(problem), start, key)
    for done in annealer.run(SearchOptions(goal=-np.inf, kempe_share=0.3, greedy_share=0.0), work):
        runtime.advance(done)
    return annealer.state.saved


def ground_state(problem: Problem, key: np.uint64, limit: float, runtime: Runtime) -> Array:
    """Return the valid assignment of the highest weight that a heuristic search finds.

    `limit` is the budget for a first valid assignment, and again for improving it, in estimated
    nanoseconds of one core. Raises NoColoringError on a proof that there is none, and BudgetError
    if none is found.
    """
    objective = boltzmann_energy(problem)
    effort = limit / (1 + (problem.has_soft_edges and problem.has_weights))
    best = valid_coloring(problem, subkey(key, 0), limit, runtime)
    found = chain([best], fewest_clashes(problem, best, subkey(key, 1), effort, runtime))
    best = min(found, key=lambda colors: energy(problem, objective, colors))
    if problem.has_weights:
        better = results(minimize(problem, objective, best, subkey(key, 2), effort), runtime)
        best = deque(chain([best], better), maxlen=1)[0]
    return best.astype(problem.dtype)


def _clash_energy(problem: Problem) -> Objective:
    clashes = boltzmann_energy(problem.at(1))
    return clashes._replace(by_color=NO_COLOR_COSTS, gaps=least_distances(problem))


def fewest_clashes(
    problem: Problem, start: Array, key: np.uint64, effort: float, runtime: Runtime
) -> Iterator[Array]:
    """Yield valid assignments that aim at a lower energy of monochromatic edges than `start`.

    That energy is the sum of those edges' couplings. The search costs about `effort` estimated
    nanoseconds of one core, and yields nothing if all edges are hard.
    """
    if not problem.has_soft_edges:
        return

    def without_clashes() -> Search:
        with suppress(NoColoringError):
            check_obstacles(proper := problem.at(math.inf).hard)
            yield from within(effort / 3, search(proper, subkey(key, 0), effort))

    runtime.begin("looking for fewer clashes", effort)
    objective = _clash_energy(problem)
    annealing = minimize(problem, objective, start, subkey(key, 1), effort * 2 / 3)
    for colors in results(in_turns(Share(without_clashes()), Share(annealing, 2)), runtime):
        yield colors
        if energy(problem, objective, colors) == 0:
            return


def _spread_energy(problem: Problem, spread: Array) -> Objective:
    """Return the energy function Σ J · spread[d − 1] over the edges that the user gave.

    J is an edge's coupling, and d is the distance in the palette between its ends' colors. Other
    distances cost nothing. An infinite J counts as the largest finite one.
    """
    graph, given = problem.stated.graph, problem.statement.couplings
    given = problem.couplings if given is None else given
    values = given if given.size else np.ones(graph.indices.size)
    values = values.clip(max=values[values < math.inf].max(initial=0) or 1)
    merged_into = problem.unmerged(np.arange(problem.n))
    slots = problem.graph.slots(merged_into[graph.tails], merged_into[graph.indices])
    couplings = np.bincount(slots + 1, values, 1 + max(problem.graph.indices.size, 1))[1:]
    return Objective(couplings.astype(float), np.pad(spread, 1), NO_COLOR_COSTS, np.ones(1, int))


def score(problem: Problem, spread: Array, colors: Array) -> float:
    """Return an assignment's cost for close colors on neighbors, less the log of its weights.

    An edge whose colors lie d apart in the palette costs its coupling times `spread[d - 1]`. The
    weights are those of the vertices' colors.
    """
    (log_weight,) = problem.stated.at(0).log_weight_of_each(problem.unmerged(colors)[None])
    return energy(problem, _spread_energy(problem, spread), colors) - float(log_weight)


def least_score(
    problem: Problem, spread: Array, start: Array, key: np.uint64, effort: float, runtime: Runtime
) -> Iterator[Array]:
    """Yield valid assignments with ever lower scores than `start`, by simulated annealing.

    The score adds, over the edges, the coupling times `spread[d - 1]` for colors d apart, and
    subtracts the colors' log weights. No result has a larger sum of couplings on monochromatic
    edges than `start`. The search costs about `effort` estimated nanoseconds of one core.
    """
    objective = _spread_energy(problem, spread)._replace(by_color=-problem.log_weights)
    clashes, barrier = _clash_energy(problem), 0.0
    if most := energy(problem, clashes, start):
        # The least clash then costs far more than any change of the score.
        span = objective.couplings.sum() * objective.by_distance.max()
        span += problem.n * np.ptp(np.append(objective.by_color, 0))
        weakest = float(clashes.couplings[clashes.couplings > 0].min())
        barrier = min(100 * float(span) / weakest, MAX_FINITE)
    runtime.begin("looking for a better score", effort)
    kept = problem if most else problem.at(math.inf)
    objective = objective._replace(gaps=least_distances(kept))
    for colors in results(minimize(kept, objective, start, key, effort, barrier), runtime):
        if not most or energy(problem, clashes, colors) <= most * (1 + 1e-12):
            yield colors
