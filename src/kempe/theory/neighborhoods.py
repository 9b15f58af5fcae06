"""Breadth-first search, for the balls and rooted trees of the random-graph paper."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from kempe.errors import InputError
from kempe.kernels.theory.balls import breadth_first
from kempe.model.graph import Graph
from kempe.theory.inputs import vertex_position
from kempe.typing import Array


class SearchTree(NamedTuple):
    """A breadth-first search tree.

    `order` has the positions reached, nearest first. For each, `parent` has its parent's place in
    `order`, or -1 for a source, and `depth` its distance from the sources.
    """

    order: Array
    parent: Array
    depth: Array


def search(graph: Graph, sources: ArrayLike, radius: int | None = None) -> SearchTree:
    """Search breadth first from some distinct positions, as far as `radius` if it is given."""
    sources = np.asarray(sources, np.int64).reshape(-1)
    queue, parent, depth = np.full((3, graph.n), -1, np.int64)
    queue[: sources.size], depth[sources] = sources, 0
    radius = graph.n if radius is None else min(radius, graph.n)
    size = breadth_first(graph.indptr, graph.indices, queue, sources.size, radius, depth, parent)
    return SearchTree(queue[:size], parent[:size], depth[queue[:size]])


def within(graph: Graph, marked: Array, radius: int) -> Array:
    """Whether each vertex is at most `radius` from a marked one."""
    near = np.zeros(graph.n, bool)
    near[search(graph, np.flatnonzero(marked), radius).order] = True
    return near


def rooted(tree: Graph, root: Any) -> SearchTree:
    """The search tree from the user's root, for a graph that must itself be a tree."""
    found = search(tree, vertex_position(tree, root, "root"))
    if found.order.size < tree.n:
        raise InputError("this needs a tree, but the graph is not connected")
    if tree.m >= tree.n:
        raise InputError("this needs a tree, but the graph has a cycle")
    return found
