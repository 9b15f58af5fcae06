"""Where to draw each vertex: given positions, a grid, or a seeded stress-majorization layout."""

from typing import Any

import numpy as np

from kempe.errors import InputError
from kempe.model.cells import Grid
from kempe.model.graph import Graph
from kempe.typing import Array

# Beyond this many vertices, a computed layout is slow and shows nothing.
MAX_LAID_OUT = 20_000
# These hold a layout to a second or two.
_DISTANCES = 400_000
_RELAXATIONS = 40_000_000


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


def as_cells(graph: Graph, positions: Array) -> tuple[Array, Grid] | None:
    """The vertices as a (rows, columns) array, top row first, and the names of both.

    It is None unless the vertices fill a grid, and most cells that touch are neighbors.
    """
    if isinstance(graph.cells, Grid) and positions is graph.positions:
        return np.arange(graph.n).reshape(graph.cells.shape), graph.cells
    (xs, column), (ys, row) = (np.unique(axis, return_inverse=True) for axis in positions.T)
    if xs.size * ys.size != graph.n:
        return None
    tails, heads = graph.edges.T
    touching = abs(row[tails] - row[heads]) + abs(column[tails] - column[heads]) == 1
    cells = np.full((ys.size, xs.size), -1)
    cells[row, column] = np.arange(graph.n)
    if cells.min() < 0 or 2 * touching.sum() < 2 * graph.n - xs.size - ys.size:
        return None
    # Rows that are numbered from the top have the negatives of their numbers for y.
    ys = abs(ys) if ys.max() <= 0 else ys
    return cells[::-1], Grid([f"{y:.10g}" for y in ys[::-1]], [f"{x:.10g}" for x in xs])


def computed_positions(graph: Graph) -> Array:
    """Lay out each component with edges of about unit length, and pack the components in rows."""
    from scipy.sparse.csgraph import connected_components

    matrix = graph.to_scipy()
    labels = connected_components(matrix, directed=False)[1]
    sizes = np.bincount(labels)
    order = np.argsort(labels, kind="stable")
    parts = sorted(np.split(order, np.cumsum(sizes)[:-1]), key=len, reverse=True)
    shapes = [_shape(matrix, part) for part in parts]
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


def _shape(matrix: Any, part: Array) -> Array:
    """The coordinates of one component, from 0: a circle if it is small, else a stress layout."""
    n = matrix.shape[0]
    if len(part) <= max(2, n // 1000):
        points = np.exp(2j * np.pi * np.arange(len(part)) / len(part)) * len(part) / 4
    else:
        points = _stress_layout(matrix[part][:, part], max(20, _DISTANCES // n))
        points *= max(1, 0.3 * np.sqrt(len(part)) / points.std())
    shape = np.column_stack([points.real, points.imag])
    return shape - shape.min(axis=0)


def _stress_layout(matrix: Any, most_pivots: int) -> Array:
    """Points in the complex plane whose distances are near the graph's, by stress majorization.

    It starts from classical multidimensional scaling. Only the distances to neighbors and to some
    pivot vertices count, which keeps each step linear, where NetworkX's layouts are quadratic.
    """
    from scipy.sparse.csgraph import dijkstra

    n = matrix.shape[0]
    rng = np.random.default_rng(0)
    pivots = rng.permutation(n)[:most_pivots]
    distances = dijkstra(matrix, indices=pivots, unweighted=True).T
    squares = distances**2 - (distances**2).mean(axis=0)
    squares -= squares.mean(axis=1, keepdims=True)
    vectors, values, _ = np.linalg.svd(squares, full_matrices=False)
    points = vectors[:, :2] * np.sqrt(values[:2]) @ (1, 1j)
    # Vertices with the same neighbors would otherwise never part.
    points += rng.normal(0, 0.02 * points.std(), (n, 2)) @ (1, 1j)
    rows, columns = np.nonzero(distances > 1)
    tails, heads = matrix.nonzero()
    lengths = np.concatenate([np.ones(tails.size), distances[rows, columns]])
    weights = np.where(lengths > 1, np.sqrt(n / pivots.size), 1) / lengths**2
    tails, heads = np.concatenate([tails, rows]), np.concatenate([heads, pivots[columns]])
    weights /= np.bincount(tails, weights)[tails]
    for _ in range(min(300, _RELAXATIONS // tails.size)):
        apart = points[tails] - points[heads]
        pull = apart * (weights * (lengths / (abs(apart) + 1e-9) - 1))
        points += 0.9 * (np.bincount(tails, pull.real) + 1j * np.bincount(tails, pull.imag))
    return points


def _cell_labels(graph: Graph) -> Array | None:
    """Positions from labels (row, column), if all are such and they fill a grid."""
    if not all(
        isinstance(label, tuple) and [type(part) for part in label] == [int, int]
        for label in graph.nodes
    ):
        return None
    positions = np.array(graph.nodes, float)[:, ::-1] * (1, -1)
    return None if as_cells(graph, positions) is None else positions
