"""Elimination orders by the minimum-degree heuristic, and their tree decompositions."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from kempe.errors import InputError, OutOfMemoryError
from kempe.kernels.structure import fill
from kempe.model.graph import Graph
from kempe.model.problem import Problem
from kempe.model.tree_decomposition import TreeDecomposition
from kempe.structure.breadth_first import breadth_first
from kempe.structure.chordal import perfect_order
from kempe.typing import Array

_FIRST_BALL = 512
# Each end of a new edge takes 16 bytes.
_MOST_FILL = 2**28


@dataclass(frozen=True, eq=False)
class Elimination:
    """Vertices removed in `order`, the remaining neighbors of each being joined into a clique.

    The other fields name a vertex by its position i in `order`. Its separator, the neighbors that
    remain when it is removed, is `later[indptr[i] : indptr[i + 1]]`, descending. `parent[i]` is the
    last of those, or -1 if there is none. `is_edge` tells which of them were neighbors in the
    original graph.
    """

    order: Array
    parent: Array
    indptr: Array
    later: Array
    is_edge: Array

    @cached_property
    def sizes(self) -> Array:
        return self.indptr[1:] - self.indptr[:-1]

    @cached_property
    def width(self) -> int:
        return int(self.sizes.max(initial=0))

    @property
    def owners(self) -> Array:
        """For each entry of `later`, the vertex whose separator has it."""
        return np.repeat(np.arange(self.order.size), self.sizes)


def eliminate(graph: Graph, order: Array, width: int) -> Elimination | None:
    """Eliminate in an order of all the vertices, or return None if that exceeds `width`."""
    rows = *graph.renamed_rows(order), width
    parent, mark = np.full(graph.n, -1, np.int32), np.empty(graph.n, np.int32)
    indptr, nothing = np.zeros(graph.n + 1, np.int64), (np.empty(0, np.int32), np.empty(0, bool))
    if not fill.find_separators(*rows, parent, mark, indptr[1:], nothing):
        return None
    np.cumsum(indptr, out=indptr)
    later, is_edge = np.empty(indptr[-1], np.int32), np.zeros(indptr[-1], bool)
    fill.find_separators(*rows, parent, mark, indptr[:-1].copy(), (later, is_edge))
    return Elimination(order, parent, indptr, later, is_edge)


def eliminated_within(graph: Graph, width: int) -> Array:
    """Eliminate vertices of least degree while that is at most `width`; return them in turn."""
    order, near = np.empty(graph.n, np.uint32), np.empty(min(width, graph.n), np.int64)
    room = 2 * graph.n + 16 * min(near.size, 64) ** 2
    while room <= _MOST_FILL:
        nodes = np.zeros((graph.n + near.size + 2, 4), np.int32)
        scratch = np.zeros(room + 1, np.int64), np.empty((room, 2), np.int32), near
        done = fill.eliminate_least_degree(graph.indptr, graph.indices, nodes, *scratch, order)
        if done != fill.OUT_OF_ROOM:
            return order[:done]
        room *= 4
    raise OutOfMemoryError("finding a tree decomposition would take more than 4 GiB")


def narrow_order(graph: Graph, width: int) -> Array | None:
    """The minimum-degree order, or None once it would exceed `width`. It takes linear time.

    Parameters
    ----------
    graph : Graph
        The graph.
    width : int
        The largest width to accept.

    Returns
    -------
    ndarray or None
        The vertices' positions, in their elimination order.

    Examples
    --------
    >>> square = Graph(4, [(0, 1), (1, 2), (2, 3), (3, 0)])
    >>> narrow_order(square, 2).tolist(), narrow_order(square, 1)
    ([0, 2, 1, 3], None)
    """
    if graph.m > width * graph.n:
        return None
    # A wide graph mostly has a small part that is too wide already.
    size = _FIRST_BALL
    while 2 * size <= graph.n:
        ball = np.sort(breadth_first(graph, graph.degrees.argmax(), size=size).order)
        if eliminated_within(graph.subgraph(ball), width).size < size:
            return None
        size *= 4 if size < 2**15 else 16
    order = eliminated_within(graph, width)
    return order if order.size == graph.n else None


def from_order(graph: Graph, order: ArrayLike) -> TreeDecomposition:
    """The decomposition that an elimination order gives. No bag lies inside another.

    Parameters
    ----------
    graph : Graph
        The graph.
    order : array_like
        Each vertex's position once, the first to be eliminated first.

    Returns
    -------
    TreeDecomposition
        Its bags are the maximal cliques of the graph with its fill edges.

    Examples
    --------
    >>> from_order(Graph(4, [(0, 1), (1, 2), (2, 3), (3, 0)]), [0, 1, 2, 3]).bags
    [[0, 1, 3], [1, 2, 3]]
    """
    order = np.asarray(order)
    if order.shape != (graph.n,) or (np.sort(order) != np.arange(graph.n)).any():
        raise InputError("an elimination order must hold each position exactly once")
    elimination = eliminate(graph, order.astype(np.uint32), graph.n)
    assert elimination is not None
    parent, sizes, turns = elimination.parent, elimination.sizes, np.arange(graph.n)
    # A bag that is all of a child's separator merges into that child's bag.
    home, covers = turns.copy(), (parent >= 0) & (sizes == sizes[parent] + 1)
    home[parent[covers]] = turns[covers]
    home = roots_of(home)
    kept = home == turns
    number = (np.cumsum(kept) - 1)[home]
    tree = np.column_stack([number, number[parent]])
    members = np.insert(elimination.later, elimination.indptr[1:], turns)
    return TreeDecomposition.from_rows(
        np.append(0, np.cumsum(sizes[kept] + 1)),
        order[members[np.repeat(kept, sizes + 1)]].astype(np.int64),
        # The parent -1 attaches every other component to the last bag.
        tree[tree[:, 0] != tree[:, 1]],
    )


def roots_of(parents: Array) -> Array:
    """The root above each node of a forest whose roots are their own parents."""
    while ((above := parents[parents]) != parents).any():
        parents = above
    return parents


def clique_tree(graph: Graph) -> TreeDecomposition | None:
    """The decomposition whose bags are the maximal cliques, or None if the graph is not chordal.

    Parameters
    ----------
    graph : Graph
        The graph.

    Returns
    -------
    TreeDecomposition or None
        A clique tree.

    Examples
    --------
    >>> sorted(clique_tree(Graph(4, [(0, 1), (1, 2), (2, 0), (2, 3)])).bags)
    [[0, 1, 2], [2, 3]]
    """
    perfect = perfect_order(Problem(graph, range(1)))
    return None if perfect is None else from_order(graph, perfect[0][::-1])
