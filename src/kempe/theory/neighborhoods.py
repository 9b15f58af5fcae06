"""Breadth-first search, for the balls and rooted trees of the random-graph paper."""

from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from kempe.errors import InputError
from kempe.kernels.theory import balls
from kempe.model.graph import Graph
from kempe.model.names import positions_of
from kempe.typing import Array


class SearchTree(NamedTuple):
    """The positions reached, nearest first; each one's parent, as a place in `order`; its depth."""

    order: Array
    parent: Array
    depth: Array


def search(graph: Graph, sources: ArrayLike, radius: int | None = None) -> SearchTree:
    """Everything within `radius` of some distinct positions, whose own parent is -1."""
    sources = np.asarray(sources, np.int64).reshape(-1)
    queue, parent, depth = np.full((3, graph.n), -1, np.int64)
    queue[: sources.size], depth[sources] = sources, 0
    radius = graph.n if radius is None else min(radius, graph.n)
    size = balls.spread(graph.indptr, graph.indices, queue, sources.size, radius, depth, parent)
    return SearchTree(queue[:size], parent[:size], depth[queue[:size]])


def within(graph: Graph, marked: Array, radius: int) -> Array:
    """Whether each vertex is at most `radius` from a marked one."""
    near = np.zeros(graph.n, bool)
    near[search(graph, np.flatnonzero(marked), radius).order] = True
    return near


def position_of(graph: Graph, vertex: Any, name: str) -> int:
    """The position of the user's vertex, which came in the argument `name`."""
    return int(positions_of([vertex], graph.nodes, f"{name}: no vertex")[0])


def labels_at(graph: Graph, positions: Array) -> list[Hashable]:
    """The user's names for these positions."""
    return list(map(graph.nodes.__getitem__, positions.tolist()))


def rooted(tree: Graph, root: Any) -> SearchTree:
    """The whole tree, searched from the user's root."""
    found = search(tree, position_of(tree, root, "root"))
    if found.order.size < tree.n:
        raise InputError("this needs a tree, but the graph is not connected")
    if tree.m >= tree.n:
        raise InputError("this needs a tree, but the graph has a cycle")
    return found
