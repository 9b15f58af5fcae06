"""A graph's adjacency rows after a permutation of its vertices."""

import numpy as np

from kempe.kernels.model.adjacency import transpose_rows
from kempe.model.graph import Graph
from kempe.typing import Array


def sorted_rows(graph: Graph, vertices: Array) -> tuple[Array, Array]:
    """Return the CSR arrays (indptr, indices) of the subgraph induced by distinct `vertices`.

    Vertex `vertices[i]` is renamed i, and each list of neighbors is sorted.
    """
    indptr, unsorted = graph.renamed_rows(vertices)
    indices = np.empty_like(unsorted)
    transpose_rows(indptr, unsorted, indptr.copy(), indices)
    return indptr, indices
