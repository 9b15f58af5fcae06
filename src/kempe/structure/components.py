"""Connected components by breadth-first search, and which of them are bipartite."""

import numpy as np

from kempe.kernels.structure.orders import search_components
from kempe.model.problem import Problem, fact
from kempe.typing import Array


@fact
def _search(problem: Problem) -> tuple[int, Array]:
    graph = problem.graph
    labels = np.full(graph.n, -1, np.int32)
    count = search_components(graph.indptr, graph.indices, labels, np.empty(graph.n, np.uint32))
    return count, labels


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
