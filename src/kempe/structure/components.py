"""Connected components by breadth-first search, and which of them are bipartite."""

import numpy as np

from kempe.model.problem import Problem, fact
from kempe.structure.breadth_first import breadth_first
from kempe.typing import Array


@fact
def _search(problem: Problem) -> tuple[int, Array]:
    """The number of components, and for each vertex 2 * its component + its depth's parity."""
    order, parent, depth = breadth_first(problem.graph, size=problem.n)
    numbers, labels = (parent < 0).cumsum(dtype=np.int32), np.empty(problem.n, np.int32)
    labels[order] = 2 * (numbers - 1) + (depth & 1)
    return int(numbers.max(initial=0)), labels


def components(problem: Problem) -> tuple[int, Array]:
    """The number of components, and each vertex's component."""
    count, labels = _search(problem)
    return count, labels >> 1


def sides(problem: Problem) -> Array:
    """0 or 1 for each vertex: a proper coloring of every bipartite component."""
    return _search(problem)[1] & 1


@fact
def bipartite_components(problem: Problem) -> Array:
    """Whether each component is bipartite."""
    count, labels = _search(problem)
    tails = np.repeat(labels, problem.graph.degrees)
    bipartite = np.ones(count, bool)
    bipartite[tails[tails == labels[problem.graph.indices]] >> 1] = False
    return bipartite
