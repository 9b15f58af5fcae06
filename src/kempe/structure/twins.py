"""Find hubs with many common neighbors, whose colors are therefore strongly correlated."""

import numpy as np

from kempe.kernels.structure.twins import find_twins
from kempe.model.graph import Graph
from kempe.typing import Array


def closest_twins(graph: Graph, vertices: Array) -> tuple[Array, Array]:
    """For each of `vertices`, the non-adjacent one among them that shares most of its neighbors.

    Return those and how many they share: the vertex itself and 0 if there is none. Past a degree of
    512 the numbers are estimates.

    >>> square = Graph(4, [(0, 1), (1, 2), (2, 3), (3, 0)])
    >>> [found.tolist() for found in closest_twins(square, np.array([0, 1, 2]))]
    [[2, 1, 0], [2, 0, 2]]
    """
    vertices = np.ascontiguousarray(vertices, np.int64)
    twins, shared = vertices.copy(), np.zeros_like(vertices)
    if vertices.size > 1:
        tally = np.full(graph.n, -1, np.int32)
        tally[vertices] = 0
        touched = np.empty(vertices.size, np.uint32)
        find_twins(graph.indptr, graph.indices, vertices, tally, touched, twins, shared)
    return twins, shared
