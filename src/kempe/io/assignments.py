"""The shapes of a table that gives vertices colors: by name, by row and column, or as a layout."""

import re
from dataclasses import replace

import numpy as np

from kempe.io.binder import Reading, bind
from kempe.io.cells import read_cells
from kempe.io.input_file import InputFile
from kempe.io.kinds import Kind, Role
from kempe.io.labels import Names, as_text, vertex_names, words
from kempe.io.options import OF_TABLES, TableOptions
from kempe.io.table import Table
from kempe.model.cells import Grid
from kempe.model.graph import Graph
from kempe.typing import Array

COLORS = "colou?rs?|crops?|slots?|treatments?|variety|varieties"
ROW, COLUMN = Role("row", "rows", "rows?"), Role("column", "columns", "col(?:umn)?s?")
# How a puzzle marks an empty cell.
_BLANKS = {"0", ".", "-", "_"}


def vertex_role(graph: Graph) -> Role:
    """The column of a graph's vertices. In a roster's own table, it is the one that named them."""
    usual = "nodes?|id|name|plot|exam|region|country|well"
    if graph.roster:
        usual = " ".join(words(graph.roster.header[graph.roster.names]))
    return Role("vertex", "vertices", f"vertex|{usual}".strip("|"), vertex_names(graph))


def assignment_shapes(graph: Graph, color: Role) -> list[tuple[Role, ...]]:
    """A vertex and its color or, in a grid, also a row, a column and a color, or a layout."""
    if not isinstance(grid := graph.cells, Grid):
        return [(vertex_role(graph), color)]
    row = replace(ROW, labels=Names("row", grid.row_names, str.upper))
    column = replace(COLUMN, labels=Names("column", grid.column_names, _unpadded), needs_name=True)
    layout = replace(color, plural="a layout", many=True, across=column.labels)
    return [(vertex_role(graph), color), (row, column, color), (row, layout)]


def _unpadded(text: str) -> str:
    return text.lstrip("0")


def assigned_vertices(reading: Reading, graph: Graph) -> Array:
    """The vertex of each of a reading's colors."""
    *keys, colors = reading.values
    if reading.shape[0].name != "row":
        return np.broadcast_to(keys[-1].reshape(-1, *[1] * (colors.ndim - 1)), colors.shape)
    assert isinstance(graph.cells, Grid)
    rows = keys[0].reshape(-1, *[1] * (colors.ndim - 1))
    columns = keys[1].reshape(rows.shape) if keys[1:] else reading.heads
    return np.broadcast_to(rows * graph.cells.shape[1] + columns, colors.shape)


def read_assignment(file: InputFile, graph: Graph, kind: Kind, options: TableOptions) -> Reading:
    """Bind a table to a kind that has the `assignment_shapes`, and tell how."""
    options.limit(OF_TABLES, "this table")
    raw = read_cells(file, options, vertex_names(graph))
    table, colors = raw.tidied().trimmed(), kind.shapes[0][-1].labels
    if isinstance(graph.cells, Grid) and len(table) and not options.columns:
        # Of several layouts, one below another, each has a header that names its sample.
        again = table.where(re.compile(r"sample [1-9]\d*").fullmatch, table.codes[:, 0])
        table = (colors and _with_labels(raw, table, graph.cells, colors)) or table.select(~again)
    (reading := bind(table, kind, options)).tell()
    return reading


def _with_labels(raw: Table, table: Table, grid: Grid, colors: Names) -> Table | None:
    """If a table is a layout without names for its rows and columns, the layout with them."""
    (height, width), names = grid.shape, list(map(str, grid.column_names))
    size = height * width
    found = raw if raw.codes.shape == grid.shape else table
    if found.codes.shape == grid.shape:
        rows = [[as_text(found.texts[x]).strip() for x in row] for row in found.codes.tolist()]
    elif (
        table.width == 1 and sum(map(len, lines := table.parsed(table.codes, str).ravel())) == size
    ):
        # A Sudoku is often typed with a character for each cell.
        rows = np.array(list("".join(lines))).reshape(grid.shape).tolist()
    else:
        return None
    rows = [["" if x in _BLANKS and x not in colors else x for x in row] for row in rows]
    filled = [cell for row in rows for cell in row if cell]
    if 2 * sum(cell in colors for cell in filled) <= len(filled) or rows[0] == ["", *names[:-1]]:
        return None
    if width < 4 and table.all_numbers(table.codes):
        raise raw.file.error(
            "it may be a layout or a row for each vertex: write the numbers of the rows and "
            "columns beside a layout, or else the header vertex,color"
        )
    rows = [[str(name), *row] for name, row in zip(grid.row_names, rows, strict=True)]
    numbers = [0, *np.resize(found.lines, height).tolist()]
    return Table.of_rows(raw.file, [["", *names], *rows], numbers).tidied()
