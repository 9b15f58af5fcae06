"""Degeneracy orders, which remove a vertex of small remaining degree at each step."""

import numpy as np

from kempe.kernels.structure.orders import remove_by_level
from kempe.model.graph import Graph
from kempe.model.problem import Problem, fact
from kempe.typing import Array


def _remove(graph: Graph, excess: Array, top: int) -> tuple[Array, int]:
    order = np.empty(graph.n + 1, np.uint32)
    waiting = np.arange(graph.n, dtype=np.uint32)
    excess = np.maximum(excess, 0).astype(np.int32)
    removed, level = remove_by_level(graph.indptr, graph.indices, excess, top, order, waiting)
    return order[:removed], level


@fact
def degeneracy_order(problem: Problem) -> tuple[Array, int]:
    """An order in which no vertex has more later neighbors than the degeneracy, and that number."""
    return _remove(problem.graph, problem.graph.degrees, problem.n)


@fact
def removable(problem: Problem, slack: int) -> Array:
    """The vertices, in order, that can be removed in turn while they have enough colors.

    Each needs |L(v)| ≥ remaining degree + `slack`.
    """
    return _remove(problem.graph, problem.graph.degrees + slack - problem.list_sizes, 0)[0]


def slack_order(problem: Problem, slack: int) -> Array | None:
    """The order of `removable`, if it takes every vertex."""
    order = removable(problem, slack)
    return order if order.size == problem.n else None
