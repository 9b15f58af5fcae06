"""Tables with something to say about vertices: lists, fixed colors and positions."""

import re
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cache

import numpy as np

from kempe.io.formats import FilePath
from kempe.io.input_file import read_file, shown
from kempe.io.keyed import (
    key_columns,
    named_column,
    names_colors,
    number_column,
    read_keyed,
    ticked_columns,
    with_color_names,
)
from kempe.io.labels import Names, mark, split_cell, words
from kempe.io.table import Table
from kempe.model.graph import Graph
from kempe.typing import Array

_FORBIDDEN = re.compile(r"(?:forbidden|prohibited|banned|disallowed|not allowed)(?: \w+)?")
_ALLOWED = re.compile(r"(?:allowed|permitted|fixed)(?: \w+)?")
_NO_COLORS = "no row gives a vertex a color: fill in the table, or leave it out"
MAX_LISTED = 10**7


class AllowedColors(dict[Hashable, list[Hashable]]):
    """The colors that vertices may take. `inverted` if the file had those that they may not."""

    inverted = False


def read_lists(
    path: FilePath, graph: Graph, palette: Sequence[Hashable], *, forbidden: bool = False
) -> AllowedColors:
    """Read the colors that vertices may take, as `{vertex: colors}`.

    A row has a vertex and its colors, in a cell each or all in one, and a vertex may have many
    rows. Or the header has the colors, and the rows tick them. With `forbidden=True`, or in a
    column named `forbidden`, the colors are those that the vertex may not take.
    """
    body, forbidden, rows = _color_rows(path, graph, palette, forbidden)
    lists: dict[int, set[int]] = {}
    blank: dict[int, int] = {}
    for row, vertex, colors in rows:
        if colors is not None:
            lists.setdefault(vertex, set()).update(colors)
        elif not forbidden:
            blank.setdefault(vertex, row)
    for vertex in sorted(blank.keys() - lists.keys(), key=blank.__getitem__):
        raise body.error(
            f"vertex {graph.nodes[vertex]!r} has no colors: delete the row to allow it all of "
            "them, or write [] to allow it none",
            blank[vertex],
        )
    if not lists:
        raise body.file.error(_NO_COLORS)
    if forbidden:
        if len(lists) * len(palette) > MAX_LISTED:
            raise body.file.error(f"the lists would hold over {MAX_LISTED:,} colors in all")
        lists = {vertex: set(range(len(palette))) - colors for vertex, colors in lists.items()}
    named = AllowedColors({graph.nodes[v]: [palette[c] for c in sorted(lists[v])] for v in lists})
    named.inverted = forbidden
    return named


def read_fixed(
    path: FilePath, graph: Graph, palette: Sequence[Hashable]
) -> dict[Hashable, Hashable]:
    """Read rows `vertex,color` as `{vertex: color}`. An empty color leaves the vertex free."""
    body, forbidden, rows = _color_rows(path, graph, palette, False)
    if forbidden:
        raise body.file.error("its header speaks of forbidden colors: give it as --forbidden")
    fixed: dict[Hashable, Hashable] = {}
    for row, vertex, colors in rows:
        label = graph.nodes[vertex]
        for color in map(palette.__getitem__, colors or ()):
            if fixed.setdefault(label, color) != color:
                raise body.error(
                    f"vertex {label!r} is fixed to both {fixed[label]!r} and {color!r}; "
                    "a choice of colors belongs in --lists",
                    row,
                )
    if not fixed:
        raise body.file.error(_NO_COLORS)
    return fixed


def read_positions(path: FilePath, graph: Graph) -> Array:
    """Read rows `vertex,x,y` or `vertex,row,column` as x and y. Every vertex needs a row."""
    body = read_keyed(read_file(path), vertices := Names("vertex", graph.nodes))
    (key,), others = key_columns(body, [vertices], values=2)
    x = named_column(body, "x|lon|lng|long|longitude|easting", -1)
    y = named_column(body, "y|lat|latitude|northing", -1)
    downward = y < 0 and (y := named_column(body, r"rows?(?:[ _]?(?:no|number)\.?)?", -1)) >= 0
    x = named_column(body, r"col(?:umn)?s?\.?(?:[ _]?(?:no|number)\.?)?", -1) if x < 0 else x
    unnamed = (place for place in [*others, body.width, body.width] if place not in (x, y))
    x, y = [next(unnamed) if place < 0 else place for place in (x, y)]
    points, owners = np.full((graph.n, 2), np.nan), body.positions(key, vertices)
    points[owners] = np.column_stack([number_column(body, x), number_column(body, y)])
    for vertex in np.flatnonzero(~np.isfinite(points).all(axis=1)).tolist():
        raise body.file.error(f"vertex {graph.nodes[vertex]!r} has no position")
    body.tell(vertices=[key], coordinates=[x, y])
    return points * (1, -1) if downward else points


def _color_rows(
    path: FilePath, graph: Graph, palette: Sequence[Hashable], forbidden: bool
) -> tuple[Table, bool, Iterator[tuple[int, int, list[int] | None]]]:
    """The table; whether it forbids; and each row with its vertex and colors (None if blank)."""
    vertices, colors = Names("vertex", graph.nodes), Names("color", palette)

    def has_colors(text: str) -> bool:
        return any(name in colors for name in split_cell(text, colors))

    @cache
    def colors_in(text: str) -> list[int]:
        names = split_cell(text, colors)
        for name in names:
            if colors.find(name) < 0:
                raise body.error_at(colors.complaint(name), text)
        return list(map(colors.find, names))

    body = read_keyed(read_file(path), vertices, has_colors)
    if not len(body):
        raise body.file.error(_NO_COLORS)
    (key,), places = key_columns(body, [vertices], has_colors)
    body = with_color_names(body, palette)
    grid = ticked_columns(body, has_colors)
    if grid := [] if key in grid else grid:
        # Any other column of marks is a mistyped color, which is then told.
        marked = [p for p in places if None not in map(mark, body.distinct(body.column(p)))]
        places = [p for p in marked if body.name(p) and colors_in(body.name(p))]
    else:
        places = _color_columns(body, places, has_colors)
    names = [" ".join(words(body.name(place))) for place in ([key] if grid else places)]
    if forbidden and any(map(_ALLOWED.fullmatch, names)):
        raise body.file.error("its header speaks of allowed colors: give it as --lists or --fixed")
    forbidden = forbidden or any(map(_FORBIDDEN.fullmatch, names))
    marks = body.codes[np.isin(body.places, grid)]
    said = set(body.distinct(marks[body.ticks(marks)]))
    if forbidden and said != set(filter(mark, body.distinct(marks))):
        raise body.file.error("a grid of check marks and crosses allows: give it as --lists")

    def rows() -> Iterator[tuple[int, int, list[int] | None]]:
        chosen, owners = set(places), body.positions(key, vertices).tolist()
        for row, (vertex, filled) in enumerate(zip(owners, body.filled(), strict=True)):
            cells = [(place, cell) for place, cell in filled if place in chosen]
            texts = [body.name(p) for p, x in cells if x in said] if grid else dict(cells).values()
            yield row, vertex, [c for t in texts for c in colors_in(t)] if cells or grid else None
        body.tell(vertices=[key], colors=places)

    return body, forbidden, rows()


def _color_columns(body: Table, places: list[int], has_colors: Callable[[str], bool]) -> list[int]:
    """All of some columns or, if any is named for colors, just those named so or not at all."""
    colored = set(np.unique(body.places[body.where(has_colors, body.codes)]).tolist())
    named = [place for place in places if names_colors(body.name(place))]
    if colored.isdisjoint(named):
        return places
    first = body.name(min(colored.intersection(named)))
    for place in places:
        name = body.name(place)
        if place in colored and name.lower() != "weight" and words(name) not in ([], words(first)):
            raise body.file.error(
                f"columns {shown(first)} and {shown(name)} both hold colors: keep one kind, under "
                "one name, and name any other column 'notes'"
            )
    return [p for p in places if (p in named and body.column(p).any()) or not words(body.name(p))]
