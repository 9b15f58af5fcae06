"""Vertex orders for the switching sampler, and the arrays from which its kernels run them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from kempe.kernels.methods.insertion import greedy_order, survey_rows
from kempe.kernels.methods.switching import RunRecipe
from kempe.kernels.problem_arrays import ProblemArrays
from kempe.methods.estimation.switching import factors
from kempe.model.graph import Graph
from kempe.model.problem import Problem
from kempe.structure.components import components
from kempe.structure.degeneracy import degeneracy_order
from kempe.structure.renumbering import sorted_rows
from kempe.typing import Array

# Kempe moves for each unit of the weights' relative variance, and the most units at one vertex.
_MOVE_RATE, _MOST_LOSS = 16, 3
_JITTER = 0.05


def core_first(problem: Problem) -> Array:
    """A vertex order in which none has more earlier neighbors than the graph's degeneracy.

    Each component's vertices are consecutive.
    """
    order = degeneracy_order(problem)[0][::-1]
    count, labels = components(problem)
    return order if count == 1 else order[np.argsort(labels[order], kind="stable")]


def most_constrained_first(
    problem: Problem, delay: float, root: int | None = None, rng: np.random.Generator | None = None
) -> Array:
    """A greedy vertex order, by a weighted maximum cardinality search from `root`, if given.

    Next is the vertex with the largest (1 + placed neighbors) / (list size × (1 + degree)^delay).

    With delay 0, hubs come early. With 1 they come in step with their neighbors, which finds
    the colorings where many hubs agree. With `rng`, near ties are broken at random.
    """
    graph, n = problem.graph, problem.n
    gains = (graph.degrees + 1.0) ** -delay / problem.list_sizes
    starts = graph.degrees / ((graph.max_degree + 1.0) * problem.list_sizes)
    if root is not None:
        starts[root] = 1
    if rng is not None:
        gains *= 1 + _JITTER * rng.random(n)
    stamps, winners, order = (np.zeros(size, np.uint32) for size in (n, 2 * n, n))
    greedy_order(graph.indptr, graph.indices, gains, starts, stamps, winners, order)
    return order


def scattered(problem: Problem, tilt: float, rng: np.random.Generator) -> Array:
    """A random vertex order, in which all regions of a component are filled in at once.

    With `tilt` 0 it is uniform within each component. A larger one makes some regions come earlier
    than others, and vertices with similar neighborhoods at similar times.
    """
    graph, (count, labels) = problem.graph, components(problem)
    sums = np.append(0, rng.standard_normal(graph.n)[graph.indices].cumsum())
    pace = np.diff(sums[graph.indptr]) / np.sqrt(graph.degrees.clip(1))
    times = rng.standard_exponential(graph.n) * np.exp(tilt * pace)
    return (np.argsort(times) if count == 1 else np.lexsort((times, labels))).astype(np.uint32)


@dataclass(frozen=True)
class InsertionOrder:
    """A vertex order for the switching sampler, with the problem renumbered to follow it.

    Vertex i of `recipe`, which the kernels read, is the problem's vertex `order[i]`.
    """

    order: Array
    recipe: RunRecipe
    dtype: np.dtype[Any]
    # The logarithm of the factor that the recipe's weights leave out.
    log_scale: float
    least_particles: int
    # The logarithm of the number of renamings that this problem's colorings stand for.
    log_copies: float = 0.0

    @cached_property
    def places(self) -> Array:
        """Each vertex's place in the order."""
        places = np.empty_like(self.order)
        places[self.order] = np.arange(self.order.size, dtype=self.order.dtype)
        return places

    @property
    def move_count(self) -> int:
        return int(self.recipe.moves.sum())

    @classmethod
    def of(cls, problem: Problem, order: Array) -> "InsertionOrder":
        """Prepare sequential importance sampling in `order`, with no Kempe swaps or moves.

        Each vertex draws its color given all of its earlier neighbors.
        """
        n = problem.n
        indptr, neighbors = sorted_rows(problem.graph, order)
        earlier, triangles = np.empty(n, np.uint32), np.zeros(neighbors.size, np.uint8)
        survey_rows(indptr, neighbors, np.zeros(n, np.uint8), earlier, triangles)
        # A component starts where no edge joins the vertices before to those after.
        crossing = np.cumsum(indptr[1:].astype(np.int64) - earlier - earlier + indptr[:-1])
        starts = np.arange(n + 1, dtype=np.uint32)
        starts[1:][crossing > 0] = 0
        lists = problem.lists[order] if problem.has_lists else problem.lists
        component_starts, moves = np.maximum.accumulate(starts), np.zeros(n, np.uint32)
        arrays = ProblemArrays(indptr, neighbors, lists, problem.q)
        run_factors, log_scale = None, 0.0
        if not problem.is_uniform:
            renumbered = problem.on(Graph.from_rows(range(n), indptr, neighbors), order)
            run_factors, log_scale = factors.run_factors(renumbered)
        recipe = RunRecipe(
            arrays, earlier, earlier, triangles, component_starts, moves, run_factors
        )
        return cls(order, recipe, problem.dtype, log_scale, factors.least_particles(problem))

    def with_switching(self) -> "InsertionOrder":
        """A copy in which a vertex's color is drawn given only its first earlier neighbor.

        Its other edges are then added one by one, and Kempe swaps repair their clashes.
        """
        direct = np.minimum(self.recipe.problem.indptr[:-1] + np.uint32(1), self.recipe.earlier)
        return replace(self, recipe=self.recipe._replace(direct=direct))

    def with_moves(self, losses: Array) -> "InsertionOrder":
        """A copy with Kempe moves after each vertex, in proportion to its entry of `losses`.

        That is the relative variance which inserting the vertex added to a pilot's weights.
        """
        due = np.floor(_MOVE_RATE * np.cumsum(losses.clip(0, _MOST_LOSS)))
        moves = np.diff(due, prepend=0).astype(np.uint32)
        return replace(self, recipe=self.recipe._replace(moves=moves))
