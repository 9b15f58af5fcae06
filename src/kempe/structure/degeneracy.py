"""Degeneracy orders, which remove a vertex of small remaining degree at each step."""

import numpy as np

from kempe.kernels.structure.orders import remove_by_level
from kempe.model.graph import Graph
from kempe.model.problem import Problem, fact
from kempe.typing import Array


def _remove(graph: Graph, excess: Array, levels: int) -> tuple[Array, Array]:
    """Remove vertices whose `excess` is at most a level, for each level from 0 to `levels - 1`.

    A removal lowers each neighbor's excess by 1, as in a k-core decomposition. Return the vertices
    in the order of their removal, and how many had gone after each level.
    """
    order, ends = np.empty(graph.n + 1, np.uint32), np.empty(levels, np.int64)
    waiting, excess = np.arange(graph.n, dtype=np.uint32), np.maximum(excess, 0).astype(np.int32)
    level = remove_by_level(graph.indptr, graph.indices, excess, order, waiting, ends)
    return order[: ends[level]], ends[: level + 1]


@fact
def _cores(problem: Problem) -> tuple[Array, Array]:
    return _remove(problem.graph, problem.graph.degrees, problem.graph.max_degree + 1)


def degeneracy_order(problem: Problem) -> tuple[Array, int]:
    """An order in which no vertex has more later neighbors than the degeneracy, and that number."""
    order, ends = _cores(problem)
    return order, ends.size - 1


@fact
def removable(problem: Problem, slack: int) -> Array:
    """The vertices, in order, that can be removed in turn while they have enough colors.

    Each needs |L(v)| ≥ remaining degree + `slack`.
    """
    graph, level = problem.graph, problem.q - slack
    if problem.has_lists or not 0 <= level < graph.max_degree:
        return _remove(graph, graph.degrees + slack - problem.list_sizes, 1)[0]
    order, ends = _cores(problem)
    return order[: ends.take(level, mode="clip")]


def slack_order(problem: Problem, slack: int) -> Array | None:
    """Return an order in which each vertex has `slack` or more colors beyond its later neighbors.

    That is, |L(v)| ≥ later neighbors + `slack`. Return None if there is no such order.
    """
    order = removable(problem, slack)
    return order if order.size == problem.n else None
