"""Connected components by breadth-first search, and which of them are bipartite."""

import numpy as np

from kempe.kernels.structure.orders import search_breadth_first
from kempe.model.graph import Graph
from kempe.model.problem import Problem, fact
from kempe.typing import Array


def breadth_first(graph: Graph, start: int, size: int) -> tuple[Array, Array]:
    """Return the first `size` vertices of a breadth-first search from `start`, and n labels.

    The search goes on into other components. A vertex's label is 2 * (component + 1) + the parity
    of its depth, or 0 if it was not reached.
    """
    queue, labels = np.empty(size, np.uint32), np.zeros(graph.n, np.int32)
    search_breadth_first(graph.indptr, graph.indices, start, labels, queue)
    return queue, labels


@fact
def _search(problem: Problem) -> tuple[int, Array]:
    labels = breadth_first(problem.graph, 0, problem.n)[1]
    return int(labels.max(initial=0)) >> 1, labels - 2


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
