"""A graph's adjacency rows after a permutation of its vertices."""

import numpy as np

from kempe.kernels.model.adjacency import transpose_rows
from kempe.model.graph import Graph
from kempe.typing import Array


def sorted_rows(graph: Graph, vertices: Array) -> tuple[Array, Array]:
    """The rows among distinct `vertices`, renamed 0, 1, ... in that order, each of them sorted."""
    indptr, unsorted = graph.renamed_rows(vertices)
    indices = np.empty_like(unsorted)
    transpose_rows(indptr, unsorted, indptr.copy(), indices)
    return indptr, indices
