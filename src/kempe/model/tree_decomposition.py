"""The tree decomposition type and its validator."""

from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from itertools import chain, pairwise

import numpy as np
from numpy.typing import ArrayLike

from kempe.errors import InputError
from kempe.model.graph import Graph
from kempe.typing import Array


class TreeDecomposition:
    """Bags of a graph's vertices, by position, on a tree given as pairs of bag numbers.

    It decomposes a graph if every edge lies in a bag, and the bags that hold any one vertex form
    a subtree that is not empty. Its width is the size of the largest bag, less one.

    Parameters
    ----------
    bags : iterable of iterables
        The positions of the vertices in each bag.
    tree : array_like, optional
        Pairs of bag numbers, from 0.

    Examples
    --------
    >>> square = Graph(4, [(0, 1), (1, 2), (2, 3), (3, 0)])
    >>> halves = TreeDecomposition([[0, 1, 2], [0, 2, 3]], [(0, 1)])
    >>> halves.validate(square)
    >>> halves.width
    2
    """

    # Bag i is members[indptr[i] : indptr[i + 1]], with no repeats.
    indptr: Array
    members: Array
    tree: Array

    def __init__(self, bags: Iterable[Iterable[int]], tree: ArrayLike = ()) -> None:
        try:
            sets = [set(bag) for bag in bags]
        except TypeError:
            raise InputError("each bag must be a collection of vertex positions") from None
        self.indptr = np.cumsum([0, *map(len, sets)])
        self.members = _whole_numbers(list(chain.from_iterable(sets)), (), "a bag holds positions")
        self.tree = _whole_numbers(tree, (2,), "the tree is made of pairs of bag numbers")

    @classmethod
    def from_rows(cls, indptr: Array, members: Array, tree: Array) -> "TreeDecomposition":
        """Wrap int64 arrays. Nothing is checked.

        Parameters
        ----------
        indptr, members : ndarray
            The bags, in compressed rows.
        tree : ndarray
            Pairs of bag numbers.

        Returns
        -------
        TreeDecomposition
            It shares the arrays.
        """
        decomposition = cls.__new__(cls)
        decomposition.indptr, decomposition.members, decomposition.tree = indptr, members, tree
        return decomposition

    def __len__(self) -> int:
        return self.indptr.size - 1

    @cached_property
    def bags(self) -> list[list[int]]:
        """Each bag's vertices, as ascending indices into the graph's `nodes`."""
        members = self.members.tolist()
        return [sorted(members[start:stop]) for start, stop in pairwise(self.indptr.tolist())]

    @property
    def width(self) -> int:
        """The size of the largest bag, less one."""
        return int(np.diff(self.indptr).max(initial=0)) - 1

    def validate(self, graph: Graph, first_bag: int = 0) -> None:
        """Raise `InputError` unless this decomposes a graph.

        Parameters
        ----------
        graph : Graph
            The graph.
        first_bag : int, default 0
            The number that messages give to the first bag.
        """
        self._heights(graph, first_bag)

    def order(self, graph: Graph) -> Array:
        """An order of elimination whose width is at most this one's. It validates first.

        Parameters
        ----------
        graph : Graph
            The graph.

        Returns
        -------
        ndarray
            The positions of the vertices, in that order.
        """
        return np.argsort(self._heights(graph, 0), kind="stable").astype(np.uint32)

    def _heights(self, graph: Graph, first_bag: int) -> Array:
        """Validate the decomposition, and return the rank of each vertex's bag nearest the root.

        Bags are ranked with children before parents. Messages number the bags from `first_bag`.
        """
        n, owners = graph.n, np.repeat(np.arange(len(self)), np.diff(self.indptr))
        for slot in np.flatnonzero((self.members < 0) | (self.members >= n))[:1]:
            raise InputError(
                f"bag {owners[slot] + first_bag} holds position {self.members[slot]}, "
                f"but the graph has {n:,} vertices"
            )
        parents, places = self._rooted(first_bag)
        held = np.append(np.sort(owners * n + self.members), np.iinfo(np.int64).max)

        def holds(bags: Array, vertices: Array) -> Array:
            return held[np.searchsorted(held, bags * n + vertices)] == bags * n + vertices

        is_top = ~holds(parents[owners], self.members)
        vertices, tops = self.members[is_top], owners[is_top]
        for vertex in np.flatnonzero(np.bincount(vertices, minlength=n) != 1)[:1].tolist():
            name, found = graph.nodes[vertex], tops[vertices == vertex] + first_bag
            if not found.size:
                raise InputError(f"vertex {name!r} is in no bag")
            raise InputError(
                f"vertex {name!r} is in bags {found[0]} and {found[1]}, "
                "but not in every bag between them"
            )
        top = np.empty(n, np.int64)
        top[vertices] = tops
        heights, edges = places[top], graph.edges
        low, high = np.where(heights[edges[:, 0]] < heights[edges[:, 1]], edges.T, edges.T[::-1])
        for u, v in edges[~holds(top[low], high)][:1].tolist():
            raise InputError(
                f"no bag holds both ends of the edge {graph.nodes[u]!r} - {graph.nodes[v]!r}"
            )
        return heights

    def _rooted(self, first_bag: int) -> tuple[Array, Array]:
        """Root the tree at bag 0, and return each bag's parent and its rank, children first.

        The root's parent is negative. Links that do not form a tree are an InputError.
        """
        from scipy.sparse import coo_array
        from scipy.sparse.csgraph import breadth_first_order

        count, tree = len(self), self.tree
        for bag in tree[(tree < 0) | (tree >= count)][:1]:
            raise InputError(f"the tree names bag {bag + first_bag}, but there are {count:,} bags")
        places = np.full(count, -1)
        if count == 0:
            return places, places
        links = coo_array((np.ones(len(tree)), tuple(tree.T.astype(np.int32))), (count, count))
        reached, parents = breadth_first_order(links.tocsr(), 0, directed=False)
        places[reached[::-1]] = np.arange(reached.size)
        if reached.size < count:
            apart = places.argmin() + first_bag
            raise InputError(f"the tree does not connect bag {first_bag} to bag {apart}")
        if len(tree) >= count:
            raise InputError(
                f"the tree has a cycle: {count:,} bags take {count - 1:,} edges, not {len(tree):,}"
            )
        return parents.astype(np.int64), places

    def __repr__(self) -> str:
        return f"<TreeDecomposition of width {self.width} with {len(self):,} bags>"


def _whole_numbers(given: ArrayLike, row_shape: tuple[int, ...], rule: str) -> Array:
    with suppress(ValueError):
        array = np.asarray(given)
        if not array.size or (array.dtype.kind in "iu" and array.shape[1:] == row_shape):
            return array.astype(np.int64).reshape(-1, *row_shape)
    raise InputError(f"{rule}, which are whole numbers")
