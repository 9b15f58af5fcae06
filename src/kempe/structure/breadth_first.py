"""Breadth-first search, and the balls and cycles that it finds."""

import numpy as np
from numpy.typing import ArrayLike

from kempe.kernels.structure.breadth_first import SearchTree, extend_search
from kempe.model.graph import Graph
from kempe.typing import Array


def breadth_first(
    graph: Graph, roots: ArrayLike = (), radius: int | None = None, size: int | None = None
) -> SearchTree:
    """Search breadth first from some distinct vertices, as far as `radius` if it is given.

    With `size`, it reaches just so many vertices, and goes on into other components if it must.

    >>> [each.tolist() for each in breadth_first(Graph(4, [(0, 1), (1, 2)]), 2, size=4)]
    [[2, 1, 0, 3], [-1, 0, 1, -1], [0, 1, 2, 0]]
    """
    roots, seen = np.asarray(roots, np.int64), np.zeros(graph.n, bool)
    tree = SearchTree(*np.zeros((3, size or graph.n), np.int32))
    tree.order[: roots.size], tree.parent[:], seen[roots] = roots, -1, True
    radius = graph.n if radius is None else min(radius, graph.n)
    size = extend_search(graph.indptr, graph.indices, tree, roots.size, radius, seen, bool(size))
    return SearchTree(*(each[:size] for each in tree))


def is_near(graph: Graph, marked: Array, radius: int) -> Array:
    """Whether each vertex is at most `radius` edges from a marked one."""
    near = np.zeros(graph.n, bool)
    near[breadth_first(graph, np.flatnonzero(marked), radius).order] = True
    return near


def fundamental_cycle(parent: Array, first: int, second: int) -> Array:
    """The cycle that an edge closes in a tree whose nodes are numbered parents first.

    It starts at the common ancestor of the edge's ends, `first` and `second`.
    """
    left, right = [first], [second]
    while left[-1] != right[-1]:
        deeper = left if left[-1] > right[-1] else right
        deeper.append(parent[deeper[-1]])
    return np.array(left[::-1] + right[:-1])
