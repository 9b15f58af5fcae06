"""The shapes of a table that gives vertices colors: by name, by row and column, or as a layout."""

import re
from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np

from kempe.io.binder import Reading
from kempe.io.kinds import Kind, Role
from kempe.io.labels import Names, as_text, vertex_names, words
from kempe.io.table import Table
from kempe.model.cells import Grid, grid_of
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


def kind_of_assignments(graph: Graph, color: Role) -> Kind:
    """A vertex and its color or, in a grid, also a row, a column and a color, or a layout."""
    if not isinstance(grid := graph.cells, Grid):
        return Kind([(vertex_role(graph), color)])
    row = replace(ROW, labels=Names("row", grid.row_names, str.upper))
    column = replace(COLUMN, labels=Names("column", grid.column_names), needs_name=True)
    layout = replace(color, plural="a layout", many=True, across=column.labels)
    shapes = [(vertex_role(graph), color), (row, column, color), (row, layout)]
    return Kind(shapes, prepare=partial(_as_one_layout, grid=grid, colors=color.labels))


def assigned_vertices(reading: Reading, graph: Graph) -> Array:
    """The vertex of each of a reading's colors."""
    *keys, colors = reading.values
    first = keys[0 if reading.shape[0].name == "row" else -1].reshape(-1, *[1] * (colors.ndim - 1))
    if reading.shape[0].name == "row":
        first = first * grid_of(graph.cells).shape[1] + (keys[1] if keys[1:] else reading.heads)
    return np.broadcast_to(first, colors.shape)


def _as_one_layout(raw: Table, table: Table, grid: Grid, colors: Names | None) -> Table:
    """Give a layout the names of its rows and columns if it lacks them, and only one header."""
    (height, width), names = grid.shape, list(map(str, grid.column_names))
    # Of several layouts, one below another, each has a header that names its sample.
    table = table.select(~table.where(re.compile(r"sample [1-9]\d*").fullmatch, table.codes[:, 0]))
    found = raw if raw.codes.shape == grid.shape else table
    rows = [
        [as_text(found.texts[x]).strip() for x in row] for row in found.codes[: height + 1].tolist()
    ]
    if table.width == 1 and len(letters := "".join(chain(*rows))) == height * width > len(table):
        # A Sudoku is often typed with a character for each cell.
        rows = np.array(list(letters)).reshape(grid.shape).tolist()
    if not colors or np.shape(rows) != grid.shape or rows[0] == ["", *names[:-1]]:
        return table
    rows = [["" if x in _BLANKS and x not in colors else x for x in row] for row in rows]
    filled = list(filter(None, chain(*rows)))
    if 2 * sum(cell in colors for cell in filled) <= len(filled):
        return table
    if width < 4 and table.all_numbers(table.codes):
        raise raw.file.error(
            "it may be a layout or a row for each vertex: write the numbers of the rows and "
            "columns beside a layout, or else the header vertex,color"
        )
    rows = [[str(name), *row] for name, row in zip(grid.row_names, rows, strict=True)]
    numbers = [0, *np.resize(found.lines, height).tolist()]
    return Table.of_rows(raw.file, [["", *names], *rows], numbers).tidied()
