"""A problem's weights as an energy, in the form that the kernels of `kernels/swaps.py` take."""

import numpy as np

from kempe.kernels.swaps import Objective, SwapSpace
from kempe.model.problem import Problem, fact
from kempe.typing import Array

NO_COLOR_COSTS = np.zeros((0, 1))


def least_distances(problem: Problem) -> Array:
    """Return the least valid distance between the colors of each edge's ends.

    It is 0 for a soft edge and 1 for a hard one, unless the edge has a gap above 1, which counts
    even on a soft edge. There is a value for each entry of the adjacency array, or one for all.
    """
    gaps = problem.gaps if problem.has_gaps else np.ones(1, np.int64)
    if not problem.has_soft_edges:
        return gaps
    is_hard = problem.clash_costs == np.inf
    return gaps * (is_hard | (gaps > 1)) if is_hard.any() or problem.has_gaps else 0 * gaps


@fact
def boltzmann_energy(problem: Problem) -> Objective:
    """Return the energy function that is minus the logarithm of a valid assignment's weight."""
    costs = problem.clash_costs if problem.has_soft_edges else np.zeros(1)
    couplings, by_distance = np.where(costs < np.inf, costs, 0), np.array([1.0, 0.0])
    return Objective(couplings, by_distance, -problem.log_weights, least_distances(problem))


def energy(problem: Problem, objective: Objective, colors: Array) -> float:
    """The objective's value for one assignment."""
    (couplings, by_distance, by_color, _), graph = objective, problem.graph
    distances = abs(colors.astype(np.int64)[graph.tails] - colors[graph.indices])
    total = (couplings * by_distance.take(distances, mode="clip")).sum() / 2
    if len(by_color):
        total += by_color[np.arange(problem.n) % len(by_color), colors].sum()
    return float(total)


@fact
def temptation(problem: Problem) -> float:
    """Bound the log weight that recoloring one vertex can gain from weights and soft edges.

    It is the maximum over the vertices that a rule constrains, and sets the scale of penalties.
    """
    gains = np.zeros(problem.n)
    if problem.has_weights:
        gains += np.ptp(problem.log_weights, axis=1)
    if problem.has_soft_edges:
        gains += np.bincount(problem.graph.indices, boltzmann_energy(problem).couplings, problem.n)
    return float((gains if problem.has_gaps else gains[problem.sums.members]).max(initial=0))


def swap_space(problem: Problem) -> SwapSpace:
    """Allocate scratch arrays large enough for any swap of two colors on Kempe chains.

    `members` has room for twice the vertices, since repeats are listed before they are dropped.
    """
    members, stamps = np.empty(2 * problem.n + 2, np.uint32), np.zeros(problem.n, np.uint64)
    touched = np.empty((problem.sums.members.size + 1, 2), np.int64)
    return SwapSpace(members, stamps, np.zeros(len(problem.sums), np.int64), touched)
