"""The one test of whether a problem can order, and where.

A problem orders if its colorings fall into phases, such as the ways to share out the colors between
two sides. A method can settle in one phase and show no sign of the others.
"""

import numpy as np

from kempe.kernels.structure.ordering import spread_disturbance
from kempe.model.problem import Problem, fact
from kempe.structure.shares import tilted
from kempe.structure.twins import closest_twins
from kempe.typing import Array

# The scaled Bethe Hessian's least eigenvalue must be above this margin for a problem to pass.
_MARGIN = 0.1
# A disturbance starts near 1 at each vertex. It has died out below the first size, in the whole
# graph, and is capped at the second, so that one unstable place does not swamp the others.
_DIED_OUT, _CAP = 0.01, 30.0
_MOST_STEPS, _STEPS_PAST_CAP = 200, 30
# With two colors the correlation along an edge is 1, where the Hessian has no value.
_STRONGEST_TIE = 0.95
# So many neighbors for each color can hold a vertex to one color, whatever the cycles are.
_HEAVY_DEGREE = 4
# Among more colors than this, two vertices agree too seldom for a few runs to show it.
_MANY_COLORS = 16
_LEAST_HIDDEN_SHARE = 0.005


@fact
def ordering_sites(problem: Problem) -> Array:
    """The vertices at which the problem may order, the likeliest first. Empty if it cannot.

    They are where the disordered state is unstable, the heavy vertices, and those that common
    neighbors pull to one color.

    >>> from kempe.generators import complete_bipartite, sudoku
    >>> ordering_sites(Problem(sudoku(), range(9))).size
    0
    >>> ordering_sites(Problem(complete_bipartite(2, 1020), range(256))).tolist()
    [0, 1]
    """
    sizes, degrees = problem.list_sizes, problem.graph.degrees
    heavy, free = degrees > _HEAVY_DEGREE * sizes, problem
    if problem.has_quotas:
        # Uneven loads can be packed in ways that no small change connects.
        heavy |= problem.vertex_loads > problem.vertex_loads.min()
        free = tilted(problem)
    signs = np.array([_unstable(free), heavy, _pulled(problem)])
    strength = (np.array([2, 1, 2]) @ signs) * (sizes > 1)
    sites = np.flatnonzero(strength)
    return sites[np.lexsort((-degrees[sites], -strength[sites]))]


def cannot_order(problem: Problem) -> bool:
    return not ordering_sites(problem).size


def _unstable(problem: Problem) -> Array:
    """Where the Bethe Hessian has an eigenvalue below the margin: there a disturbance grows."""
    graph, ties = problem.graph, _ties(problem)
    field = np.random.default_rng(0).standard_normal(graph.n, np.float32)
    steps_left = _MOST_STEPS
    while steps_left:
        squares = spread_disturbance(graph.indptr, graph.indices, ties, 1 - _MARGIN, _CAP, field)
        if squares < _DIED_OUT**2:
            return np.zeros(graph.n, bool)
        steps_left -= 1
        if squares >= _CAP**2 and np.abs(field).max() == _CAP:
            steps_left = min(steps_left, _STEPS_PAST_CAP)
    return np.abs(field) >= np.abs(field).max() / 4


def _ties(problem: Problem) -> Array:
    """For each vertex, the root of the strongest correlation along an edge to one like it."""
    choices, clash = problem.list_sizes.astype(float), np.zeros(problem.n)
    if problem.has_weights:
        logs = problem.log_weights_of()
        chances = np.exp(logs - np.logaddexp.reduce(logs, axis=1, keepdims=True))
        # The likeliest color decides the correlation along an edge.
        # A color of little weight can still be the one that a phase needs, so none counts as fixed.
        choices = np.maximum(1 / chances.max(axis=1), np.minimum(choices, 2))
    if problem.has_soft_edges:
        strongest = np.zeros(problem.n)
        np.maximum.at(strongest, problem.graph.indices, problem.clash_costs)
        clash = np.exp(-strongest)
    ties = np.sqrt((1 - clash) / (choices - 1 + clash).clip(1)) * (problem.list_sizes > 1)
    return np.minimum(ties, _STRONGEST_TIE).astype(np.float32)


def _pulled(problem: Problem) -> Array:
    """Vertices that share a color with another far more often than runs would start them so."""
    sizes, pulled = problem.list_sizes, np.zeros(problem.n, bool)
    # Each common neighbor multiplies the odds of equal colors by about 1 + 1/|L|.
    needed = sizes * np.log1p(np.maximum(_LEAST_HIDDEN_SHARE * sizes, 1))
    able = np.flatnonzero((sizes > _MANY_COLORS) & (problem.graph.degrees >= needed))
    pulled[able] = closest_twins(problem.graph, able)[1] >= needed[able]
    return pulled
