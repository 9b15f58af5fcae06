"""The order in which a run inserts vertices and edges, and the recipe that the kernels follow."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from kempe.kernels.jit import Array
from kempe.kernels.methods.insertion import greedy_order, survey_rows
from kempe.kernels.methods.switching import RunRecipe
from kempe.kernels.model.adjacency import transpose_rows
from kempe.kernels.problem_arrays import ProblemArrays
from kempe.model.problem import Problem
from kempe.structure.components import components
from kempe.structure.degeneracy import degeneracy_order

# Kempe moves for each unit of the weights' relative variance, and the most units at one vertex.
_MOVE_RATE, _MOST_LOSS = 16, 3


def core_first(problem: Problem) -> Array:
    """The order in which no vertex has more earlier neighbors than the degeneracy."""
    order = degeneracy_order(problem)[0][::-1]
    count, labels = components(problem)
    return order if count == 1 else order[np.argsort(labels[order], kind="stable")]


def most_constrained_first(problem: Problem, delay: float) -> Array:
    """Next is the vertex with the largest (1 + placed neighbors) / (|L| × (1 + degree)^delay).

    With delay 0, hubs come early. With 1 they come in step with their neighbors, which finds
    the colorings where many hubs agree.
    """
    graph, n = problem.graph, problem.n
    gains = (graph.degrees + 1.0) ** -delay / problem.list_sizes
    starts = graph.degrees / ((graph.max_degree + 1.0) * problem.list_sizes)
    stamps, winners, order = (np.zeros(size, np.uint32) for size in (n, 2 * n, n))
    greedy_order(graph.indptr, graph.indices, gains, starts, stamps, winners, order)
    return order


@dataclass(frozen=True)
class InsertionOrder:
    """One way to build the graph up from nothing. The recipe's vertex i is `order[i]`."""

    order: Array
    recipe: RunRecipe
    dtype: np.dtype[Any]

    @classmethod
    def of(cls, problem: Problem, order: Array) -> "InsertionOrder":
        """Each vertex takes a color that no earlier neighbor has: no switching, and no moves."""
        n = problem.n
        indptr, unsorted = problem.graph.renamed_rows(order)
        neighbors = np.empty_like(unsorted)
        transpose_rows(indptr, unsorted, indptr.copy(), neighbors)
        earlier, triangles = np.empty(n, np.uint32), np.zeros(neighbors.size, np.uint8)
        survey_rows(indptr, neighbors, np.zeros(n, np.uint8), earlier, triangles)
        # A component starts where no edge joins the vertices before to those after.
        crossing = np.cumsum(indptr[1:].astype(np.int64) - earlier - earlier + indptr[:-1])
        starts = np.arange(n + 1, dtype=np.uint32)
        starts[1:][crossing > 0] = 0
        lists = problem.lists[order] if problem.has_lists else problem.lists
        component_starts, moves = np.maximum.accumulate(starts), np.zeros(n, np.uint32)
        arrays = ProblemArrays(indptr, neighbors, lists, problem.q)
        recipe = RunRecipe(arrays, earlier, earlier, triangles, component_starts, moves)
        return cls(order, recipe, problem.dtype)

    def with_switching(self) -> "InsertionOrder":
        """The same, but every edge of a vertex after its first is added by switching."""
        direct = np.minimum(self.recipe.problem.indptr[:-1] + np.uint32(1), self.recipe.earlier)
        return replace(self, recipe=self.recipe._replace(direct=direct))

    def with_moves(self, losses: Array) -> "InsertionOrder":
        """The same, with Kempe moves where a pilot's weights grew uneven."""
        due = np.floor(_MOVE_RATE * np.cumsum(losses.clip(0, _MOST_LOSS)))
        moves = np.diff(due, prepend=0).astype(np.uint32)
        return replace(self, recipe=self.recipe._replace(moves=moves))
