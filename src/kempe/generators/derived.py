"""Graphs whose proper colorings are another graph's edge or distance-k colorings."""

import warnings
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from kempe.arguments import whole_number
from kempe.errors import InputError
from kempe.io.objects import as_graph
from kempe.kernels.generators.reach import pairs_within
from kempe.kernels.structure.breadth_first import SearchTree
from kempe.model.graph import Graph
from kempe.runtime import SLICE
from kempe.typing import Array

# A small graph with a hub can have a huge derived graph, which must be refused early.
MAX_DERIVED_EDGES = 2 * 10**8
_STEPS = int(SLICE / 10)


class DerivedGraph(Graph):
    """A graph whose vertices are those of `base`, or its edges. Pictures draw `base`."""

    base: Graph
    of_edges: bool

    def __init__(self, nodes: Sequence[Hashable], pairs: Array, origin: Graph, of_edges: bool):
        super().__init__(nodes, pairs)
        self.base, self.of_edges, self.sources = origin, of_edges, origin.sources
        if not of_edges:
            self.inherit(origin)
            if isinstance(origin, DerivedGraph):
                self.base, self.of_edges = origin.base, origin.of_edges


def line_graph(graph: Any) -> Graph:
    """The line graph, whose proper colorings are the edge colorings of `graph`.

    It has a vertex (u, v) for each edge, with u earlier than v in `nodes`. Two are neighbors if
    their edges share an end.

    Parameters
    ----------
    graph : Graph, graph of another library, pairs of labels or path
        As for `sample`.

    Returns
    -------
    Graph
        The line graph.

    Examples
    --------
    >>> lines = line_graph([("a", "b"), ("b", "c"), ("c", "d")])
    >>> list(lines.nodes), lines.edges.tolist()
    ([('a', 'b'), ('b', 'c'), ('c', 'd')], [[0, 1], [1, 2]])
    """
    graph = as_graph(graph)
    _check_edges(int(graph.degrees @ (graph.degrees - 1)) // 2, "the line graph")
    if graph.gaps is not None:
        warnings.warn("the graph's own gaps are for its vertices' colors", stacklevel=2)
    if graph.lists:
        warnings.warn("the graph's own lists are for its vertices, not its edges", stacklevel=2)
    edges = graph.edges
    # The edges at each vertex, vertex by vertex. Each meets the later ones of its row.
    incident = (np.argsort(edges.ravel(), kind="stable") // 2).astype(np.uint32)
    slots = np.arange(incident.size)
    later = np.repeat(graph.indptr[1:], graph.degrees) - slots - 1
    partners = np.repeat(slots + 1 - (np.cumsum(later) - later), later)
    partners += np.arange(partners.size)
    pairs = np.column_stack([np.repeat(incident, later), incident[partners]])
    label = list(graph.nodes).__getitem__
    nodes = list(zip(*(map(label, ends) for ends in edges.T.tolist()), strict=True))
    return DerivedGraph(nodes, pairs, graph, of_edges=True)


def distance_graph(graph: Any, k: int) -> Graph:
    """The graph on the same vertices in which those up to `k` edges apart are neighbors.

    Its proper colorings are the distance-k colorings of `graph`.

    Parameters
    ----------
    graph : Graph, graph of another library, pairs of labels or path
        As for `sample`.
    k : int
        The largest distance, at least 1.

    Returns
    -------
    Graph
        The k-th power of the graph.

    Examples
    --------
    >>> distance_graph([("a", "b"), ("b", "c"), ("c", "d")], 2).edges.tolist()
    [[0, 1], [0, 2], [1, 2], [1, 3], [2, 3]]
    """
    graph = as_graph(graph)
    k = min(whole_number("the distance", k, 1), graph.n)
    if k <= 1:
        return graph
    name = f"the distance-{k} graph"
    _check_edges(graph.max_degree * (graph.max_degree + 1) // 2, name)
    buffer = np.empty((graph.n + 2**20, 2), np.uint32)
    arrays = SearchTree(*np.zeros((3, graph.n), np.int32)), np.zeros(graph.n, bool), buffer
    found, source, total = [], 0, 0
    while source < graph.n:
        source, filled = pairs_within(graph.indptr, graph.indices, k, source, _STEPS, arrays)
        _check_edges(total := total + filled, name)
        found.append(buffer[:filled].copy())
    return DerivedGraph(graph.nodes, np.concatenate(found), graph, of_edges=False)


def _check_edges(count: int, name: str) -> None:
    if count > MAX_DERIVED_EDGES:
        limit = f"the limit is {MAX_DERIVED_EDGES:,}"
        raise InputError(f"{name} would have at least {count:,} edges; {limit}")
