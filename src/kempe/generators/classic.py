"""Grids and other deterministic graphs. A grid's cells are numbered row by row."""

from string import ascii_uppercase

import numpy as np

from kempe.arguments import whole_number
from kempe.errors import InputError
from kempe.generators.pairs import check_size, cliques, joining, switch, vertex_count
from kempe.model.cells import Grid
from kempe.model.graph import Graph
from kempe.typing import Array

# The rows of each standard microplate, by its number of wells.
_PLATE_ROWS = {6: 2, 12: 3, 24: 4, 48: 6, 96: 8, 384: 16, 1536: 32}


def empty(n: int) -> Graph:
    """The graph with n vertices and no edges, for problems that have only rules.

    Parameters
    ----------
    n : int
        The number of vertices.

    Returns
    -------
    Graph
        The graph, on the vertices 0 to n − 1.

    Examples
    --------
    >>> empty(200)
    <kempe.Graph with 200 vertices and 0 edges>
    """
    return Graph(vertex_count("n", n))


def path(n: int) -> Graph:
    """The path on n vertices.

    Parameters
    ----------
    n : int
        The number of vertices.

    Returns
    -------
    Graph
        The graph, on the vertices 0 to n − 1.

    Examples
    --------
    >>> path(3).edges.tolist()
    [[0, 1], [1, 2]]
    """
    return grid(1, vertex_count("n", n))


def cycle(n: int) -> Graph:
    """The cycle on n ≥ 3 vertices.

    Parameters
    ----------
    n : int
        The number of vertices.

    Returns
    -------
    Graph
        The graph, on the vertices 0 to n − 1.

    Examples
    --------
    >>> cycle(5)
    <kempe.Graph with 5 vertices and 5 edges>
    """
    ring = np.arange(vertex_count("n", n, 3))
    return Graph(n, joining((ring, np.roll(ring, 1))), positions=_circle(n))


def complete(n: int) -> Graph:
    """The complete graph on n vertices, in which every two are neighbors.

    Parameters
    ----------
    n : int
        The number of vertices.

    Returns
    -------
    Graph
        The graph, on the vertices 0 to n − 1.

    Examples
    --------
    >>> complete(5).m
    10
    """
    n = vertex_count("n", n)
    check_size(n, n * (n - 1) // 2)
    return Graph(n, joining(np.triu_indices(n, 1)), positions=_circle(n))


def star(leaves: int) -> Graph:
    """The star: vertex 0 is the only neighbor of each of the other vertices, its leaves.

    Parameters
    ----------
    leaves : int
        The number of leaves.

    Returns
    -------
    Graph
        The graph, on the vertices 0 to n − 1.

    Examples
    --------
    >>> star(3).degrees.tolist()
    [3, 1, 1, 1]
    """
    leaves = vertex_count("leaves", leaves)
    positions = np.vstack([(0.0, 0.0), _circle(leaves)])
    return Graph(leaves + 1, joining((0, np.arange(1, leaves + 1))), positions=positions)


def complete_bipartite(a: int, b: int) -> Graph:
    """The complete bipartite graph K(a, b): the first a vertices are neighbors of the last b.

    Parameters
    ----------
    a, b : int
        The sizes of the two sides.

    Returns
    -------
    Graph
        The graph, on the vertices 0 to n − 1.

    Examples
    --------
    >>> complete_bipartite(2, 3).degrees.tolist()
    [3, 3, 2, 2, 2]
    """
    a, b = vertex_count("a", a), vertex_count("b", b)
    check_size(a + b, a * b)
    across = np.concatenate([(np.arange(side) + 0.5) / max(side, 1) for side in (a, b)])
    positions = np.column_stack([across, np.repeat([0.5, 0.0], [a, b])])
    edges = joining((np.arange(a)[:, None], np.arange(a, a + b)))
    return Graph(a + b, edges, positions=positions)


def hypercube(dimension: int) -> Graph:
    """The hypercube: the numbers below 2**dimension, neighbors if they differ in one bit.

    Parameters
    ----------
    dimension : int
        The number of bits, at most 26.

    Returns
    -------
    Graph
        The graph, on the vertices 0 to n − 1.

    Examples
    --------
    >>> hypercube(4)
    <kempe.Graph with 16 vertices and 32 edges>
    """
    dimension = whole_number("dimension", dimension, 0, 26)
    corners = np.arange(2**dimension, dtype=np.uint32)
    halves = (corners.reshape(-1, 2, 2**bit) for bit in range(dimension))
    return Graph(corners.size, joining(*((half[:, 0], half[:, 1]) for half in halves)))


def grid(rows: int, columns: int, *, diagonals: bool = False) -> Graph:
    """The square lattice: the cells of a rectangle, which are neighbors if they share a side.

    Parameters
    ----------
    rows, columns : int
        The numbers of rows and of columns.
    diagonals : bool, default False
        Whether cells that share only a corner are neighbors too.

    Returns
    -------
    Graph
        Its vertices run row by row, and have the attributes "row" and "column".

    Examples
    --------
    >>> grid(2, 3).neighbors(1).tolist()
    [0, 2, 4]
    >>> grid(2, 3, diagonals=True).neighbors(1).tolist()
    [0, 2, 3, 4, 5]
    """
    cells = _cells(rows, columns)
    return _lattice(cells, *_touching(cells, diagonals))


def plate(wells: int = 96, *, diagonals: bool = False) -> Graph:
    """A microplate of 6, 12, 24, 48, 96, 384 or 1536 `wells`, named A1, A2 and so on.

    Wells are joined where they lie side by side or, with `diagonals`, corner to corner.
    The rows after Z are AA to AF.

    Parameters
    ----------
    wells : int, default 96
        The number of wells.
    diagonals : bool, default False
        Whether cells that share only a corner are neighbors too.

    Returns
    -------
    Graph
        Its vertices run row by row, and have the attributes "row" and "column".

    Examples
    --------
    >>> wells = plate(96)
    >>> wells.cells.shape, wells.nodes[0], wells.nodes[-1]
    ((8, 12), 'A1', 'H12')
    """
    if whole_number("wells", wells) not in _PLATE_ROWS:
        sizes = ", ".join(map(str, _PLATE_ROWS))
        raise InputError(f"a plate has one of {sizes} wells, not {wells}: a grid has any shape")
    cells = _cells(_PLATE_ROWS[wells], wells // _PLATE_ROWS[wells])
    rows = [*ascii_uppercase, *(f"A{letter}" for letter in ascii_uppercase)][: len(cells)]
    columns = range(1, cells.shape[1] + 1)
    names = [f"{row}{column}" for row in rows for column in columns]
    return _laid_out(Graph(names, joining(*_touching(cells, diagonals))), Grid(rows, columns))


def torus(rows: int, columns: int) -> Graph:
    """The square lattice with periodic boundaries both ways. Each side is at least 3.

    Parameters
    ----------
    rows, columns : int
        The numbers of rows and of columns.

    Returns
    -------
    Graph
        Its vertices run row by row, and have the attributes "row" and "column".

    Examples
    --------
    >>> torus(3, 4).neighbors(0).tolist()
    [1, 3, 4, 8]
    """
    return _wrapped(_cells(rows, columns, 3), (0, 1), (1, 0))


def triangular_torus(rows: int, columns: int) -> Graph:
    """The triangular lattice with periodic boundaries: `torus` with a diagonal in each square.

    Parameters
    ----------
    rows, columns : int
        The numbers of rows and of columns.

    Returns
    -------
    Graph
        Its vertices run row by row, and have the attributes "row" and "column".

    Examples
    --------
    >>> triangular_torus(9, 9).m
    243
    """
    return _wrapped(_cells(rows, columns, 3), (0, 1), (1, 0), (1, 1))


def rook(order: int) -> Graph:
    """The rook's graph: the cells of a square, which are neighbors within a row or a column.

    Its colorings with `order` colors are the Latin squares.

    Parameters
    ----------
    order : int
        The side of the square.

    Returns
    -------
    Graph
        Its vertices run row by row, and have the attributes "row" and "column".

    Examples
    --------
    >>> rook(4)
    <kempe.Graph with 16 vertices and 48 edges>
    """
    order = vertex_count("order", order)
    check_size(order**2, order**2 * (order - 1))
    cells = _cells(order, order)
    return _lattice(cells, cliques(cells), cliques(cells.T))


def sudoku(box: int = 3) -> Graph:
    """The cells of a Sudoku with boxes of side `box`, joined within rows, columns and boxes.

    Parameters
    ----------
    box : int, default 3
        The side of a box.

    Returns
    -------
    Graph
        Its vertices run row by row, and have the attributes "row" and "column".

    Examples
    --------
    >>> sudoku()
    <kempe.Graph with 81 vertices and 810 edges>
    """
    box = vertex_count("box", box, 1)
    side = box * box
    check_size(side**2, 3 * side**2 * (side - 1) // 2)
    cells = _cells(side, side)
    boxes = cells.reshape(box, box, box, box).swapaxes(1, 2).reshape(side, side)
    return _lattice(cells, cliques(cells), cliques(cells.T), cliques(boxes))


def _cells(rows: int, columns: int, least: int = 0) -> Array:
    """The numbers of a grid's vertices, as a (rows, columns) array."""
    rows, columns = vertex_count("rows", rows, least), vertex_count("columns", columns, least)
    check_size(rows * columns, 0)
    return np.arange(rows * columns, dtype=np.uint32).reshape(rows, columns)


def _touching(cells: Array, diagonals: bool) -> list[tuple[Array, Array]]:
    """The pairs of cells that share a side or, with `diagonals`, a corner."""
    sides = [(cells[:, :-1], cells[:, 1:]), (cells[:-1], cells[1:])]
    corners = [(cells[:-1, :-1], cells[1:, 1:]), (cells[:-1, 1:], cells[1:, :-1])]
    return sides + corners if switch("diagonals", diagonals) else sides


def _lattice(cells: Array, *ends: tuple[Array, Array]) -> Graph:
    rows, columns = (range(1, side + 1) for side in cells.shape)
    return _laid_out(Graph(cells.size, joining(*ends)), Grid(rows, columns))


def _laid_out(graph: Graph, grid: Grid) -> Graph:
    graph.cells, graph.positions = grid, grid.positions
    return graph


def _wrapped(cells: Array, *steps: tuple[int, int]) -> Graph:
    """The periodic lattice that joins each cell to those at these (row, column) `steps`."""
    graph = _lattice(cells, *((cells, np.roll(cells, step, (0, 1))) for step in steps))
    graph.periods = np.diag(cells.shape[::-1])
    return graph


def _circle(n: int) -> Array:
    angles = np.linspace(0, 2 * np.pi, n, endpoint=False)
    return np.column_stack([np.sin(angles), np.cos(angles)])
