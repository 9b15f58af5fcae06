"""Read the tables that give vertices their lists, fixed colors or positions."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from kempe.io.binder import Reading, read_as, unless_named
from kempe.io.formats import FilePath
from kempe.io.input_file import read_file
from kempe.io.kinds import NOTES, Kind, Role, is_named
from kempe.io.labels import CHECKS, Names, as_text, is_tick, vertex_names, words
from kempe.io.table import Table
from kempe.io.vertices import refuse_ticks
from kempe.model.cells import Grid, grid_of
from kempe.model.graph import Graph
from kempe.typing import Array

COLORS = "colou?rs?|crops?|slots?|treatments?|variety|varieties"
ROW, COLUMN = Role("row", "rows", "rows?"), Role("column", "columns", "col(?:umn)?s?")
# How a puzzle marks an empty cell.
_BLANKS = {"0", ".", "-", "_"}
_FORBIDDEN = r"(?:forbidden|prohibited|banned|disallowed|not allowed)(?: \w+)?"
_ALLOWED = r"(?:allowed|permitted|fixed)(?: \w+)?"
_NO_COLORS = "no row gives a vertex a color: fill in the table, or leave it out"
MAX_LISTED = 10**7


class AllowedColors(dict[Hashable, list[Hashable]]):
    """The colors that vertices may take. `inverted` if the file had those that they may not."""

    inverted = False


def read_lists(
    path: FilePath,
    graph: Graph,
    palette: Sequence[Hashable],
    *,
    forbidden: bool = False,
    **options: Any,
) -> AllowedColors:
    """Read the colors that vertices may take.

    A row has a vertex and its colors, in a cell each or all in one, and a vertex may have many
    rows. Or the header has the colors, and the rows tick them.

    Parameters
    ----------
    path : str or path
        The file, perhaps written `FILE#SHEET::A,B`.
    graph : Graph
        The graph whose vertices the table names.
    palette : sequence
        The colors that it names.
    forbidden : bool
        Whether the colors are those that a vertex may not take, as under a name like `forbidden`.
    **options
        `encoding`, `header`, `columns`, `delimiter` or `sheet`, as in `read_graph`.

    Returns
    -------
    dict
        `{vertex: allowed colors}`, to be given as `lists`.
    """
    reading = read_as(read_file(path, **options), _kind_of_lists(graph, palette))
    body, (owners, cells, *ticks) = reading.body, reading.values
    is_grid = bool(reading.heads.size)
    names = list(map(body.name, reading.columns[not is_grid] + reading.places[2:] * len(ticks)))
    if forbidden and (ticks or any(is_named(name, _ALLOWED) for name in names)):
        raise body.file.error("its header speaks of allowed colors: give it as --lists or --fixed")
    forbidden = forbidden or any(is_named(name, _FORBIDDEN) for name in names)
    marks = set(body.distinct(codes := body.codes[:, reading.columns[1]]))
    if not is_grid:
        refuse_ticks(body, codes, "head each column of ticks with its color's name")
    elif forbidden and marks & CHECKS and marks & {"x", "X"}:
        raise body.file.error("a grid of check marks and crosses allows: give it as --lists")
    lists: dict[int, set[int]] = {}
    for row, (vertex, own) in enumerate(zip(owners.tolist(), cells, strict=True)):
        given = [reading.heads[own].tolist()] if is_grid else [x for x in own if x is not None]
        if given and all(tick[row] for tick in ticks):
            lists.setdefault(vertex, set()).update(*given)
    blank = ~np.isin(owners, list(lists)) & (not forbidden)
    message = "vertex {} has no colors: delete the row to allow it all, or write [] to allow none"
    body.refuse(body.codes[:, reading.places[0]], blank, message)
    if not lists:
        raise body.file.error(_NO_COLORS)
    if forbidden:
        if len(lists) * len(palette) > MAX_LISTED:
            raise body.file.error(f"the lists would hold over {MAX_LISTED:,} colors in all")
        lists = {vertex: set(range(len(palette))) - colors for vertex, colors in lists.items()}
    named = AllowedColors({graph.nodes[v]: [palette[c] for c in sorted(lists[v])] for v in lists})
    named.inverted = forbidden
    return named


def _kind_of_lists(graph: Graph, palette: Sequence[Hashable]) -> Kind:
    """Declare the columns that a table of color lists may have: named colors, or ticks."""
    vertex, colors = vertex_role(graph), Names("color", palette)
    usual = f"{COLORS}|{_ALLOWED}|{_FORBIDDEN}"

    def read(body: Table, codes: Array) -> Array:
        return body.parsed(codes.reshape(len(body), -1), colors.find_listed)

    listed = Role("color", "colors", usual, colors, read, many=True)
    heads = Names("color", palette, str.casefold)
    grid = Role("ticks", "ticks", read=_ticks, many=True, across=heads)
    tick = Role("available", "ticks", "available", read=_ticks, needs_name=True)
    one = Role("color", "colors", COLORS, colors, read)
    return Kind([(vertex, listed), (vertex, grid), (vertex, one, tick)])


def _ticks(body: Table, codes: Array) -> Array:
    other = body.where(lambda text: not is_tick(text), codes)
    body.refuse(codes, other, "{} is no tick, though the header is that of a table of ticks")
    return body.ticks(codes)


def read_fixed(
    path: FilePath, graph: Graph, palette: Sequence[Hashable], **options: Any
) -> dict[Hashable, Hashable]:
    """Read the colors that some vertices must take. An empty cell leaves a vertex free.

    Parameters
    ----------
    path : str or path
        A table `vertex,color` or, for a grid, also `row,column,color` or a layout.
    graph : Graph
        The graph whose vertices the table names.
    palette : sequence
        The colors that it names.
    **options
        `encoding`, `header`, `columns`, `delimiter` or `sheet`, as in `read_graph`.

    Returns
    -------
    dict
        `{vertex: color}`, to be given as `fixed`.
    """
    color = Role(
        "color", "colors", f"(?:fixed )?(?:{COLORS})", Names("color", palette), optional=True
    )
    # kempe writes a vertex's attributes beside its color.
    notes = "|".join(filter(None, [NOTES, *(" ".join(words(str(x))) for x in graph.attributes)]))
    kind = replace(kind_of_assignments(graph, color), notes=notes)
    reading = read_as(read_file(path, **options), kind)
    body, found, owners = reading.body, reading.values[-1], assigned_vertices(reading, graph)
    if any(is_named(body.name(place), _FORBIDDEN) for place in reading.places):
        raise body.file.error("its header speaks of forbidden colors: give it as --forbidden")
    fixed: dict[Hashable, Hashable] = {}
    rows, filled = (found >= 0).nonzero()[0], found >= 0
    for row, vertex, at in zip(rows, owners[filled].tolist(), found[filled].tolist(), strict=True):
        if (first := fixed.setdefault(label := graph.nodes[vertex], palette[at])) != palette[at]:
            both = f"vertex {label!r} is fixed to both {first!r} and {palette[at]!r}"
            raise body.error(f"{both}; a choice of colors belongs in --lists", row)
    if not fixed:
        raise body.file.error(_NO_COLORS)
    return fixed


def read_positions(path: FilePath, graph: Graph, **options: Any) -> Array:
    """Read where to draw each vertex.

    Parameters
    ----------
    path : str or path
        A table `vertex,x,y` or `vertex,row,column`, with a row for every vertex.
    graph : Graph
        The graph whose vertices the table names.
    **options
        `encoding`, `header`, `columns`, `delimiter` or `sheet`, as in `read_graph`.

    Returns
    -------
    ndarray
        Each vertex's x and y.
    """
    y = Role("y", "coordinates", f"y|lat|latitude|northing|{ROW.usual}", read=Table.numbers)
    x = replace(y, name="x", usual=f"x|lon|lng|long|longitude|easting|{COLUMN.usual}")
    reading = read_as(read_file(path, **options), Kind([(vertex_role(graph), x, y)], unless_named))
    points, (owners, *places) = np.full((graph.n, 2), np.nan), reading.values
    points[owners] = np.column_stack(places)
    twice = (points[owners] != np.column_stack(places)).any(axis=1)
    reading.body.refuse(reading.body.codes[:, reading.places[0]], twice, "{} has two positions")
    for place in np.flatnonzero(~np.isfinite(points).all(axis=1)).tolist():
        raise reading.body.file.error(f"vertex {graph.nodes[place]!r} has no position")
    return points * (1, -1) if is_named(reading.body.name(reading.places[2]), ROW.usual) else points


def vertex_role(graph: Graph) -> Role:
    """Declare a table's column of vertices: its usual headers, and the graph's labels.

    If the graph came with a table of vertices, they are `vertex` and that table's header of labels.
    """
    usual = "nodes?|id|name|plot|exam|region|country|well"
    if graph.roster:
        usual = " ".join(words(graph.roster.header[graph.roster.names]))
    return Role("vertex", "vertices", f"vertex|{usual}".strip("|"), vertex_names(graph))


def kind_of_assignments(graph: Graph, color: Role) -> Kind:
    """Declare the column arrangements of a table that gives vertices their colors.

    It has `vertex,color` or, if the graph is a grid, also `row,column,color` or a layout: a cell of
    color for each cell of the grid.
    """
    if not isinstance(grid := graph.cells, Grid):
        return Kind([(vertex_role(graph), color)])
    row = replace(ROW, labels=Names("row", grid.row_names, str.upper))
    column = replace(COLUMN, labels=Names("column", grid.column_names), needs_name=True)
    layout = replace(color, plural="a layout", many=True, across=column.labels)
    shapes = [(vertex_role(graph), color), (row, column, color), (row, layout)]
    return Kind(shapes, prepare=partial(_as_one_layout, grid=grid, colors=color.labels))


def assigned_vertices(reading: Reading, graph: Graph) -> Array:
    """For each cell of a color in a parsed table, the position of the vertex that it colors.

    The vertex is named in its row, or is given by a grid's row and column.
    """
    *keys, colors = reading.values
    first = keys[0 if reading.shape[0].name == "row" else -1].reshape(-1, *[1] * (colors.ndim - 1))
    if reading.shape[0].name == "row":
        first = first * grid_of(graph.cells).shape[1] + (keys[1] if keys[1:] else reading.heads)
    return np.broadcast_to(first, colors.shape)


def _as_one_layout(raw: Table, table: Table, grid: Grid, colors: Names | None) -> Table:
    """Normalize a table that may show a grid cell by cell, so that it reads as one layout.

    The headers of later samples are dropped. A bare rectangle of the grid's shape, filled mostly
    with `colors`, gets the names of the rows and columns. `raw` is `table` before it was tidied.
    """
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
