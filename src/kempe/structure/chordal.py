"""Recognizing a chordal graph, by maximum cardinality search."""

import numpy as np

from kempe.kernels.structure.orders import search_perfect_order
from kempe.model.problem import Problem, fact
from kempe.typing import Array


@fact
def perfect_order(problem: Problem) -> tuple[Array, Array] | None:
    """An order in which each vertex's earlier neighbors form a clique, and how many they are.

    None if the graph is not chordal.
    """
    graph = problem.graph
    order, earlier = np.empty(graph.n, np.uint32), np.empty(graph.n, np.int64)
    state = np.zeros((graph.n, 4), np.int32)
    top = np.full(graph.max_degree + 2, -1, np.int32)
    chordal = search_perfect_order(graph.indptr, graph.indices, order, earlier, state, top)
    return (order, earlier) if chordal else None
