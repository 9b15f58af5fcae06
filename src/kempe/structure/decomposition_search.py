"""Elimination orders that beat minimum degree: an advancing front, and simulated annealing."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from kempe.errors import NotApplicableError
from kempe.kernels.structure.order_search import TreeBits, advance_front, anneal
from kempe.model.graph import Graph
from kempe.model.lists import as_bits
from kempe.model.problem import Problem
from kempe.model.tree_decomposition import TreeDecomposition
from kempe.structure.breadth_first import breadth_first
from kempe.structure.decomposition import (
    Elimination,
    clique_tree,
    eliminate,
    from_order,
    narrow_order,
)
from kempe.structure.degeneracy import degeneracy_order
from kempe.typing import Array

# Annealing leaves alone the first vertices, up to one with a separator larger than this.
_SETTLED = 2
_MOST_ANNEALED = 2048
# The first temperature of a run. The lower refines an elimination tree, and the higher rebuilds it.
_TEMPERATURES = 0.3, 0.55
_WIDEST_SEARCHED = 60
_WIDEST_FOUND = 250


def find_decomposition(graph: Graph) -> TreeDecomposition:
    """A narrow tree decomposition, found in about a second. A graph always gives the same one.

    Parameters
    ----------
    graph : Graph
        The graph to decompose.

    Returns
    -------
    TreeDecomposition
        The narrowest one found, which is optimal if the graph is chordal.

    Raises
    ------
    BudgetError
        If the graph is not chordal and the width would be over 250.

    Examples
    --------
    >>> from kempe.generators import grid
    >>> find_decomposition(grid(9, 7)).width
    7
    """
    if (chordal := clique_tree(graph)) is not None:
        return chordal
    order = narrow_order(graph, _WIDEST_FOUND)
    best = None if order is None else eliminate(graph, order, _WIDEST_FOUND)
    if best is None:
        raise NotApplicableError(f"found no tree decomposition of width {_WIDEST_FOUND} or less")
    # No decomposition is narrower than the degeneracy.
    if best.width > max(_SETTLED, degeneracy_order(Problem(graph, range(1)))[1]):
        work = 2e4 * min(graph.n, 100) ** 2
        costs = state_counts(4, 0, min(best.width + 2, _WIDEST_SEARCHED))
        for order in front_orders(graph, costs):
            best = eliminate(graph, order, best.width - 1) or best
        for seed in range(2 if _SETTLED < best.width < _WIDEST_SEARCHED else 0):
            best = eliminate(graph, annealed(best, costs, work, seed), best.width - 1) or best
    return from_order(graph, best.order)


def front_orders(graph: Graph, costs: Array) -> Iterator[Array]:
    """Yield elimination orders that sweep the graph with one advancing front.

    The first is the given numbering. Up to two more start from a peripheral vertex and greedily
    keep the front, the neighbors of the eliminated vertices, small. The last of them minimizes
    `costs[s, e]` for a front of s vertices with e edges among them.
    """
    yield np.arange(graph.n, dtype=np.uint32)
    seeds = breadth_first(graph, size=graph.n).order[::-1].copy()
    # The first prices favor a connected front, such as a grid's row rather than its diagonal. That
    # can cost more at the start, and less in all.
    sizes, edges = np.ogrid[: costs.shape[0], : costs.shape[1]]
    for prices in (np.maximum(sizes - edges, 1) + sizes / len(costs), costs):
        order, front = np.empty(graph.n, np.uint32), np.empty(len(costs), np.int64)
        state = graph.degrees.copy(), *np.zeros((2, graph.n), np.int64), front
        if advance_front(graph.indptr, graph.indices, seeds, prices, state, order):
            yield order


@lru_cache(maxsize=64)
def state_counts(q: int, distinct: int, width: int) -> Array:
    """Return a table whose entry [s, e] estimates the q-colorings of s vertices with e edges.

    s goes up to `width`. Colorings are counted up to renaming of the colors, except for `distinct`
    colors that can be told from all others. The figure is exact for k-trees.
    """
    blocks = np.arange(width + distinct + 2)
    # logs[k, r] is for r vertices that each avoid the colors of one k-clique.
    logs, ways = np.zeros((width + 1, width + 1)), np.zeros((width + 1, blocks.size))
    cliques = np.arange(width + 1)[:, None]
    ways[:, 0] = 1
    for rest in range(1, width + 1):
        reused = ways * (blocks + np.maximum(distinct - cliques, 0))
        reused[:, 1:] += ways[:, :-1]
        ways = reused * (blocks + np.maximum(cliques, distinct) <= q)
        logs[:, rest] = np.log(np.maximum(ways.sum(axis=1), 1))
    counts = np.empty((width + 1, width * (width + 1) // 2 + 1))
    for size in range(width + 1):
        k = np.arange(max(size, 1))
        edges = k * size - k * (k + 1) // 2
        counts[size] = np.interp(np.arange(counts.shape[1]), edges, logs[k, size - k])
    return np.exp(counts)


def annealed(start: Elimination, costs: Array, work: float, seed: int) -> Array:
    """Return an elimination order found by simulated annealing from that of `start`.

    It seeks a low total cost of the separators, where s vertices with e edges among them cost
    `costs[s, e]`. It runs for about `work` estimated nanoseconds of one core.
    """
    n, parent = start.order.size, start.parent
    first = max(int(np.argmax(start.sizes > _SETTLED)), n - _MOST_ANNEALED)
    size, owners, later = n - first, start.owners - first, start.later - first
    inside = owners >= 0
    ends = np.array([owners, later])[:, inside & start.is_edge]
    edges = _bits(size, ends, ends[::-1])
    reach = edges | _fill_bits(start, first)
    separators = np.vstack([_bits(size, owners[inside], later[inside]), edges[:1]])
    parents = np.maximum(parent[first:].astype(np.int64) - first, -1)
    children = _bits(size, parents[parents >= 0], np.flatnonzero(parents >= 0))
    moves = int(work / (100 + 30 * edges.shape[1]))
    tree = TreeBits(edges, reach, separators, children, parents)
    anneal(tree, costs, np.empty(size), moves, _TEMPERATURES[seed % 2], np.uint64(seed))
    depths, above = (parents >= 0).astype(np.int64), parents.copy()
    while (above >= 0).any():
        depths, above = depths + np.append(depths, 0)[above], np.append(above, -1)[above]
    return np.append(start.order[:first], start.order[first:][np.argsort(-depths, kind="stable")])


def _fill_bits(start: Elimination, first: int) -> Array:
    """Return the fill edges that eliminating the first `first` vertices adds among the rest.

    The result is an adjacency matrix of packed bits, by position in the order less `first`.
    """
    hanging = np.flatnonzero(start.parent[:first] >= first)
    slots = np.arange(start.sizes[hanging].max(initial=0))
    # Short separators are padded with their last member.
    rows = np.minimum(start.indptr[hanging, None] + slots, start.indptr[hanging + 1, None] - 1)
    members = start.later[rows] - first
    return _bits(start.order.size - first, members[:, :, None], members[:, None, :])


def _bits(size: int, rows: Array, columns: Array) -> Array:
    """The square matrix of packed bits in which these entries are set."""
    matrix = np.zeros((size, size), bool)
    matrix[rows, columns] = True
    return as_bits(matrix)
