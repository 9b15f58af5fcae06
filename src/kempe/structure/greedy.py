"""Greedy coloring: each vertex in turn takes a free color, a uniform one or the first."""

import numpy as np

from kempe.kernels.problem_arrays import ProblemArrays
from kempe.kernels.structure import peeling
from kempe.kernels.structure.orders import first_fit
from kempe.model.problem import Problem
from kempe.structure.degeneracy import degeneracy_order
from kempe.structure.renumbering import sorted_rows
from kempe.typing import Array


def smallest_last(problem: Problem) -> Array:
    """A greedy coloring in smallest-last order. It ignores the lists and the number of colors."""
    graph, order = problem.graph, degeneracy_order(problem)[0][::-1]
    classes = np.zeros(graph.n, np.uint32)
    first_fit(*sorted_rows(graph, order), classes, np.full(graph.max_degree + 1, -1))
    return classes[np.argsort(order)]


class Greedy:
    """Greedy coloring of the vertices of `order`, given the colors of all the other vertices."""

    def __init__(self, problem: Problem, order: Array) -> None:
        graph = problem.graph
        self.order = np.ascontiguousarray(order, np.uint32)
        rank = np.zeros(graph.n, np.uint32)
        rank[self.order] = np.arange(1, len(order) + 1, dtype=np.uint32)
        self.starts = np.zeros(len(order) + 1, np.uint32)
        self.earlier = np.empty(min(graph.m, graph.degrees[self.order].sum()) + 1, np.uint32)
        peeling.earlier_rows(
            graph.indptr, graph.indices, self.order, rank, self.starts, self.earlier
        )
        self._arrays = ProblemArrays(self.starts, self.earlier, problem.lists, problem.q)

    def fill(self, rows: Array, key: np.uint64) -> bool:
        """Give each vertex of `order` a uniform free color, in place in each row of `rows`.

        Rows are independent. Return False if some vertex had no free color.
        """
        return peeling.color_in_order(self.order, self._arrays, rows, key)
