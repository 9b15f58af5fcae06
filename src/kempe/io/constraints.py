"""Read the tables that give vertices their lists, fixed colors or positions."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from kempe.io.assignments import (
    COLORS,
    COLUMN,
    ROW,
    assigned_vertices,
    kind_of_assignments,
    vertex_role,
)
from kempe.io.binder import read_as, unless_named
from kempe.io.formats import FilePath
from kempe.io.kinds import NOTES, Kind, Role, is_named
from kempe.io.labels import CHECKS, NUMBER, Names, as_integer, split_cell, words
from kempe.io.table import Table
from kempe.model.graph import Graph
from kempe.typing import Array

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
    reading = read_as(path, _kind_of_lists(graph, palette), options)
    body, (owners, cells, *ticks) = reading.body, reading.values
    is_grid = bool(reading.heads.size)
    names = list(map(body.name, reading.columns[not is_grid] + reading.places[2:] * len(ticks)))
    if forbidden and (ticks or any(is_named(name, _ALLOWED) for name in names)):
        raise body.file.error("its header speaks of allowed colors: give it as --lists or --fixed")
    forbidden = forbidden or any(is_named(name, _FORBIDDEN) for name in names)
    marks = set(body.distinct(body.codes[:, reading.columns[1]])) if is_grid else set()
    if forbidden and marks & CHECKS and marks & {"x", "X"}:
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
    vertex, colors = vertex_role(graph), Names("color", palette)

    def colors_in(text: str) -> list[int]:
        found = colors.find_all(names := split_cell(text, colors))
        if min(found, default=0) < 0:
            raise ValueError(colors.complaint(names[np.argmax(np.less(found, 0))]))
        return found

    usual = f"{COLORS}|{_ALLOWED}|{_FORBIDDEN}"
    listed = Role("color", "colors", usual, colors, lambda x, y: x.parsed(y, colors_in), many=True)
    heads = Names("color", palette, str.casefold)
    grid = Role("ticks", "ticks", read=_ticks, many=True, across=heads)
    tick = Role("available", "ticks", "available", read=_ticks, needs_name=True)
    one = replace(
        listed, usual=COLORS, many=False, read=lambda x, y: x.parsed(y[:, None], colors_in)
    )
    return Kind([(vertex, listed), (vertex, grid), (vertex, one, tick)])


def _ticks(body: Table, codes: Array) -> Array:
    other = body.where(lambda x: NUMBER.fullmatch(x) and as_integer(x) not in ("0", "1"), codes)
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
    colors = Names("color", palette)
    color = Role("color", "colors", f"{COLORS}|fixed (?:{COLORS})", colors)
    color = replace(color, read=lambda body, codes: body.positions(codes, colors, optional=True))
    # kempe writes a vertex's attributes beside its color.
    notes = "|".join(filter(None, [NOTES, *(" ".join(words(str(x))) for x in graph.attributes)]))
    reading = read_as(path, replace(kind_of_assignments(graph, color), notes=notes), options)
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
    vertex = vertex_role(graph)
    x = Role("x", "coordinates", f"x|lon|lng|long|longitude|easting|{COLUMN.usual}")
    y = Role("y", "coordinates", f"y|lat|latitude|northing|{ROW.usual}")
    shape = vertex, replace(x, read=Table.numbers), replace(y, read=Table.numbers)
    reading = read_as(path, Kind([shape], unless_named), options)
    points, (owners, *places) = np.full((graph.n, 2), np.nan), reading.values
    points[owners] = np.column_stack(places)
    twice = (points[owners] != np.column_stack(places)).any(axis=1)
    reading.body.refuse(reading.body.codes[:, reading.places[0]], twice, "{} has two positions")
    for place in np.flatnonzero(~np.isfinite(points).all(axis=1)).tolist():
        raise reading.body.file.error(f"vertex {graph.nodes[place]!r} has no position")
    return points * (1, -1) if is_named(reading.body.name(reading.places[2]), ROW.usual) else points
