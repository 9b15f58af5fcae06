"""Better orders of elimination than the order of least degrees."""

from collections.abc import Iterator
from functools import lru_cache
from importlib.util import find_spec

import numpy as np

from kempe.graph import Graph
from kempe.kernels.jit import Array
from kempe.kernels.rotations import anneal
from kempe.structure.decomposition import (
    Elimination,
    breadth_first,
    eliminate,
    eliminated_within,
    from_order,
)
from kempe.tree_decomposition import TreeDecomposition

# Annealing leaves alone the first vertices, up to one with a separator larger than this.
_SETTLED = 2
_MOST_ANNEALED = 2048
HOT, COLD, FLOOR = 0.3, 0.02, 0.1


def find_decomposition(graph: Graph) -> TreeDecomposition:
    """A narrow tree decomposition. The same graph always gives the same one.

    >>> from kempe.generators import grid
    >>> find_decomposition(grid(7, 9)).width
    7
    """
    best = eliminate(graph, eliminated_within(graph, graph.n), graph.n)
    assert best is not None
    if best.width > _SETTLED:
        orders = [*sweeps(graph)]
        if graph.n <= _MOST_ANNEALED:
            orders += cut_orders(graph)
            if best.width < 64:
                costs = state_counts(4, 0, best.width + 2)
                orders.append(annealed(best, costs, 2e6 * min(graph.n, 100), 0))
        for order in orders:
            best = eliminate(graph, order, best.width - 1) or best
    return from_order(graph, best.order)


def sweeps(graph: Graph) -> Iterator[Array]:
    """Orders that cross the graph with one front: as it is numbered, and from one far end."""
    yield np.arange(graph.n, dtype=np.uint32)
    yield breadth_first(graph, int(breadth_first(graph, 0, graph.n)[-1]), graph.n)


def cut_orders(graph: Graph) -> Iterator[Array]:
    """Orders from goatd's search for small cuts, where it is installed. They ignore the clock."""
    if find_spec("goatd"):
        import goatd

        theirs = goatd.Graph(graph.n, list(map(tuple, graph.edges.tolist())))
        found = goatd.decompose(theirs, order="flowcutter", steps=1000)
        yield TreeDecomposition(found.bags, found.edges).order(graph)


@lru_cache(maxsize=64)
def state_counts(q: int, distinct: int, width: int) -> Array:
    """Entry [s, e] guesses how many partitions s vertices with e edges have in q colors.

    `distinct` of the colors can be told from all others. The figure is exact for k-trees.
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
    counts = np.empty((width + 1, width * (width - 1) // 2 + 1))
    for size in range(width + 1):
        k = np.arange(max(size, 1))
        edges = k * size - k * (k + 1) // 2
        counts[size] = np.interp(np.arange(counts.shape[1]), edges, logs[k, size - k])
    return np.exp(counts)


def annealed(start: Elimination, costs: Array, work: float, seed: int) -> Array:
    """An order near `start` whose separators cost less, by `costs[vertices, edges]`."""
    n, parent = start.order.size, start.parent
    first = max(int(np.argmax(start.sizes > _SETTLED)), n - _MOST_ANNEALED)
    size, owners, later = n - first, start.owners - first, start.later - first
    inside = owners >= 0
    edges = _bits(size, owners[inside & start.is_edge], later[inside & start.is_edge], True)
    reach = edges | _fill_bits(start, first)
    separators = np.vstack([_bits(size, owners[inside], later[inside]), edges[:1]])
    parents = np.maximum(parent[first:].astype(np.int64) - first, -1)
    children = _bits(size, parents[parents >= 0], np.flatnonzero(parents >= 0))
    moves = int(work / (60 + 25 * edges.shape[1]))
    tree = edges, reach, separators, children, parents
    anneal(*tree, costs, np.empty(size), moves, HOT, COLD, FLOOR, np.uint64(seed))
    depths, above = (parents >= 0).astype(np.int64), parents.copy()
    while (above >= 0).any():
        depths, above = depths + np.append(depths, 0)[above], np.append(above, -1)[above]
    return np.append(start.order[:first], start.order[first:][np.argsort(-depths, kind="stable")])


def _fill_bits(start: Elimination, first: int) -> Array:
    """The edges that the vertices before `first` leave among the rest."""
    hanging = np.flatnonzero(start.parent[:first] >= first)
    slots = np.arange(start.sizes[hanging].max(initial=0))
    # Short separators are padded with their last member.
    rows = np.minimum(start.indptr[hanging, None] + slots, start.indptr[hanging + 1, None] - 1)
    members = start.later[rows] - first
    return _bits(start.order.size - first, members[:, :, None], members[:, None, :])


def _bits(size: int, rows: Array, columns: Array, symmetric: bool = False) -> Array:
    matrix = np.zeros((size, -(-size // 64) * 64), bool)
    matrix[rows, columns] = True
    if symmetric:
        matrix[columns, rows] = True
    return np.packbits(matrix, axis=1, bitorder="little").view(np.uint64)
