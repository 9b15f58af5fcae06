"""Lattices that repeat a unit cell. Vertices are numbered cell by cell, and cells row by row."""

import math
from collections.abc import Sequence

import numpy as np

from kempe.generators.pairs import check_size, joining, switch, vertex_count
from kempe.model.graph import Graph
from kempe.typing import Array

# A site of one cell, a site of another, and the step from the first cell to the second.
_Bond = tuple[int, int, tuple[int, ...]]
# Where a step of one row and a step of one column lead, in the plane.
_RHOMBUS = np.array([(0.5, -math.sqrt(3) / 2), (1.0, 0.0)])


def honeycomb(rows: int, columns: int, *, periodic: bool = False) -> Graph:
    """The hexagonal lattice, as `rows` × `columns` unit cells of two vertices.

    If `periodic`, it wraps around both ways, each side is at least 3, and every degree is 3.

    Parameters
    ----------
    rows, columns : int
        The numbers of rows and of columns of unit cells.
    periodic : bool, default False
        Whether it wraps around.

    Returns
    -------
    Graph
        The lattice, with positions for drawing.

    Examples
    --------
    >>> honeycomb(4, 4, periodic=True)
    <kempe.Graph with 32 vertices and 48 edges>
    """
    bonds = [(1, 0, step) for step in ((0, 0), (0, 1), (1, 0))]
    return _planar(rows, columns, [(0, 0), (1 / 3, 1 / 3)], bonds, periodic)


def kagome(rows: int, columns: int, *, periodic: bool = False) -> Graph:
    """The kagome lattice of corner-sharing triangles, as unit cells of three vertices.

    If `periodic`, it wraps around both ways, each side is at least 3, and every degree is 4.

    Parameters
    ----------
    rows, columns : int
        The numbers of rows and of columns of unit cells.
    periodic : bool, default False
        Whether it wraps around.

    Returns
    -------
    Graph
        The lattice, with positions for drawing.

    Examples
    --------
    >>> kagome(4, 4, periodic=True)
    <kempe.Graph with 48 vertices and 96 edges>
    """
    inner = [(0, 1, (0, 0)), (0, 2, (0, 0)), (1, 2, (0, 0))]
    outer = [(1, 0, (0, 1)), (2, 0, (1, 0)), (2, 1, (1, -1))]
    return _planar(rows, columns, [(0, 0), (0, 1 / 2), (1 / 2, 0)], inner + outer, periodic)


def diced(rows: int, columns: int, *, periodic: bool = False) -> Graph:
    """The dual of the kagome lattice, as `rows` × `columns` unit cells of three vertices.

    If `periodic`, it wraps around both ways and each side is at least 3. A cell's first vertex then
    has degree 6, and the other two have degree 3.

    Parameters
    ----------
    rows, columns : int
        The numbers of rows and of columns of unit cells.
    periodic : bool, default False
        Whether it wraps around.

    Returns
    -------
    Graph
        The lattice, with positions for drawing.

    Examples
    --------
    >>> diced(4, 4, periodic=True).degrees[:3].tolist()
    [6, 3, 3]
    """
    near = [(1, 0, step) for step in ((0, 0), (0, 1), (1, 0))]
    far = [(2, 0, step) for step in ((0, 0), (0, 1), (-1, 1))]
    return _planar(rows, columns, [(0, 0), (1 / 3, 1 / 3), (-1 / 3, 2 / 3)], near + far, periodic)


def cubic(layers: int, rows: int, columns: int, *, periodic: bool = False) -> Graph:
    """The simple cubic lattice: `layers` grids of `rows` × `columns`, each joined to the next.

    If `periodic`, it wraps around all three ways, each side is at least 3, and every degree is 6.

    Parameters
    ----------
    layers, rows, columns : int
        The number of vertices along each axis.
    periodic : bool, default False
        Whether it wraps around.

    Returns
    -------
    Graph
        The graph, on the vertices 0 to n − 1.

    Examples
    --------
    >>> cubic(10, 10, 10, periodic=True)
    <kempe.Graph with 1,000 vertices and 3,000 edges>
    """
    sides = {"layers": layers, "rows": rows, "columns": columns}
    bonds = [(0, 0, step) for step in ((1, 0, 0), (0, 1, 0), (0, 0, 1))]
    return Graph(*_repeated(sides, 1, bonds, periodic))


def _planar(
    rows: int,
    columns: int,
    sites: Sequence[tuple[float, float]],
    bonds: Sequence[_Bond],
    periodic: bool,
) -> Graph:
    """A lattice on rhombic unit cells, whose vertices lie at `sites`, in fractions of a cell."""
    n, edges = _repeated({"rows": rows, "columns": columns}, len(sites), bonds, periodic)
    places = np.indices((rows, columns)).reshape(2, -1, 1).transpose(1, 2, 0) + np.array(sites)
    graph = Graph(n, edges, positions=places.reshape(n, 2) @ _RHOMBUS)
    graph.periods = _RHOMBUS * [[rows], [columns]] if periodic else None
    return graph


def _repeated(
    sides: dict[str, int], sites: int, bonds: Sequence[_Bond], periodic: bool
) -> tuple[int, Array]:
    """The number of vertices and the edges, for `sites` vertices in each cell."""
    least = 3 if switch("periodic", periodic) else 0
    shape = [vertex_count(name, side, least) for name, side in sides.items()]
    n = math.prod(shape) * sites
    check_size(n, math.prod(shape) * len(bonds))
    vertices = np.arange(n, dtype=np.uint32).reshape(*shape, sites)
    ends = []
    for tail, head, step in bonds:
        heads = np.roll(vertices[..., head], np.negative(step), tuple(range(len(shape))))
        # Without wrapping, the cells at the border have no partner.
        inside = () if periodic else tuple(slice(s < 0, -1 if s > 0 else None) for s in step)
        ends.append((vertices[..., tail][inside], heads[inside]))
    return n, joining(*ends)
