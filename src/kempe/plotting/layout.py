"""Where to draw each vertex. The same graph always gets the same places."""

from typing import Any

import numpy as np

from kempe.errors import InputError
from kempe.graph import Graph
from kempe.kernels.jit import Array

# Beyond this many vertices, a computed layout is slow and shows nothing.
MAX_LAID_OUT = 20_000
_MAX_RELAXED = 300
_PIVOTS = 30


def known_positions(graph: Graph, given: Any) -> Array | None:
    """The user's (n, 2) coordinates, else the graph's own, else those of (row, column) labels."""
    if given is None:
        return _cell_labels(graph) if graph.positions is None else graph.positions
    if hasattr(given, "keys"):
        for label in graph.nodes:
            if label not in given:
                raise InputError(f"positions: vertex {label!r} has none")
        given = [given[label] for label in graph.nodes]
    try:
        positions = np.asarray(given, float)
        if positions.shape == (graph.n, 2) and np.isfinite(positions).all():
            return positions
    except (TypeError, ValueError):
        pass
    raise InputError("positions must give each vertex two finite numbers, x and y")


def as_cells(graph: Graph, positions: Array) -> Array | None:
    """The vertices as a (rows, columns) array, top row first, if they are a grid's cells."""
    (xs, column), (ys, row) = (np.unique(axis, return_inverse=True) for axis in positions.T)
    if xs.size * ys.size != graph.n:
        return None
    tails, heads = graph.edges.T
    touching = abs(row[tails] - row[heads]) + abs(column[tails] - column[heads]) == 1
    cells = np.full((ys.size, xs.size), -1)
    cells[row, column] = np.arange(graph.n)
    is_grid = cells.min() == 0 and touching.sum() == 2 * graph.n - xs.size - ys.size
    return cells[::-1] if is_grid else None


def computed_positions(graph: Graph) -> Array:
    """Lay out each component with edges of about unit length, and stack them on shelves."""
    from scipy.sparse.csgraph import connected_components

    matrix = graph.to_scipy()
    labels = connected_components(matrix, directed=False)[1]
    sizes = np.bincount(labels)
    order = np.argsort(labels, kind="stable")
    parts = sorted(np.split(order, np.cumsum(sizes)[:-1]), key=len, reverse=True)
    shapes = [_shape(matrix, part, relax=graph.n <= _MAX_RELAXED) for part in parts]
    boxes = np.array([shape.max(axis=0) + 1 for shape in shapes])
    width = max(boxes[:, 0].max(), np.sqrt(1.5 * boxes.prod(axis=1).sum()))
    positions = np.empty((graph.n, 2))
    left = top = bottom = 0.0
    for part, shape, box in zip(parts, shapes, boxes, strict=True):
        if left + box[0] > width:
            left, top = 0.0, bottom
        positions[part] = shape * (1, -1) + (left, top)
        left, bottom = left + box[0], min(bottom, top - box[1])
    return positions


def _shape(matrix: Any, part: Array, relax: bool) -> Array:
    """Coordinates from 0 for one component: classical scaling on the distances from pivots.

    See Brandes and Pich, "Eigensolver methods for progressive multidimensional scaling of large
    data".
    """
    from scipy.sparse.csgraph import dijkstra

    if len(part) <= 2:
        return np.array([(0.0, 0.0), (1.0, 0.0)])[: len(part)]
    matrix = matrix[part][:, part]
    rng = np.random.default_rng(0)
    pivots = rng.permutation(len(part))[: len(part) if relax else _PIVOTS]
    squares = dijkstra(matrix, indices=pivots, unweighted=True).T ** 2
    squares -= squares.mean(axis=0)
    squares -= squares.mean(axis=1, keepdims=True)
    vectors, values, _ = np.linalg.svd(squares, full_matrices=False)
    shape = _unit_edges(matrix, vectors[:, :2] * np.sqrt(values[:2]))
    # Vertices with the same neighbors would otherwise coincide.
    shape += rng.normal(0, 0.1, shape.shape)
    if relax:
        import networkx

        graph = networkx.from_scipy_sparse_array(matrix)
        places = networkx.kamada_kawai_layout(graph, pos=dict(enumerate(shape)))
        shape = _unit_edges(matrix, np.array(list(places.values())))
    return shape - shape.min(axis=0)


def _unit_edges(matrix: Any, shape: Array) -> Array:
    tails, heads = matrix.nonzero()
    return shape / np.linalg.norm(shape[tails] - shape[heads], axis=1).mean()


def _cell_labels(graph: Graph) -> Array | None:
    if not all(
        isinstance(label, tuple) and [type(part) for part in label] == [int, int]
        for label in graph.nodes
    ):
        return None
    positions = np.array(graph.nodes, float)[:, ::-1] * (1, -1)
    return None if as_cells(graph, positions) is None else positions
