"""Tables with something to say about vertices: lists, fixed colors and positions."""

import re
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cache

import numpy as np

from kempe.io.formats import FilePath
from kempe.io.headers import TOP, is_header_name, without_repeats, words
from kempe.io.labels import NUMBER, Names, split_cell
from kempe.io.neighbors import mark, ticks
from kempe.io.senses import forbids, negative_word, stated_sense
from kempe.io.source import read_source, shown
from kempe.io.table import Table, read_table
from kempe.kernels.jit import Array
from kempe.model.graph import Graph

_COLOR = re.compile(r"colou?rs?|lists?|allowed|fixed|options?|choices?")
_COLOR_NOUN = re.compile(r"colou?r|variety|crop|slot|treatment")
_NOTE = re.compile(r"notes?|comments?|remarks?|reasons?|description|sample|weight")
_NO_COLORS = "no row gives a vertex a color: fill in the table, or leave it out"
MAX_LISTED = 10**7


class Lists(dict[Hashable, list[Hashable]]):
    """The colors that vertices may take. `inverted` if the file had those that they may not."""

    inverted = False


def read_lists(
    path: FilePath, graph: Graph, palette: Sequence[Hashable], *, forbidden: bool = False
) -> Lists:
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
        raise body.source.error(_NO_COLORS)
    if forbidden:
        if len(lists) * len(palette) > MAX_LISTED:
            raise body.source.error(f"the lists would hold over {MAX_LISTED:,} colors in all")
        lists = {vertex: set(range(len(palette))) - colors for vertex, colors in lists.items()}
    named = Lists((graph.nodes[v], [palette[c] for c in sorted(own)]) for v, own in lists.items())
    named.inverted = forbidden
    return named


def read_fixed(
    path: FilePath, graph: Graph, palette: Sequence[Hashable]
) -> dict[Hashable, Hashable]:
    """Read rows `vertex,color` as `{vertex: color}`. An empty color leaves the vertex free."""
    body, forbidden, rows = _color_rows(path, graph, palette, False)
    if forbidden:
        raise body.source.error("its header speaks of forbidden colors: give it as --forbidden")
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
        raise body.source.error(_NO_COLORS)
    return fixed


def read_positions(path: FilePath, graph: Graph) -> Array:
    """Read rows `vertex,x,y` or `vertex,row,column` as x and y. Every vertex needs a row."""
    vertices = Names("vertex", graph.nodes)
    table = read_table(read_source(path), keys=vertices)
    header, body = split_header(table, vertices, lambda text: bool(NUMBER.fullmatch(text)))
    key = key_column(header, body, vertices)
    x = named_column(header, "x|lon|lng|long|longitude|easting", -1)
    y = named_column(header, "y|lat|latitude|northing", -1)
    downward = y < 0 and (y := named_column(header, r"rows?(?:[ _]?(?:no|number)\.?)?", -1)) >= 0
    x = named_column(header, r"col(?:umn)?s?\.?(?:[ _]?(?:no|number)\.?)?", -1) if x < 0 else x
    unnamed = (place for place in range(key + 1, key + 4) if place not in (x, y))
    x, y = [next(unnamed) if place < 0 else place for place in (x, y)]
    points = np.full((graph.n, 2), np.nan)
    owners = body.positions(key, vertices).tolist()
    for row, (vertex, filled) in enumerate(zip(owners, body.filled(), strict=True)):
        cells = [dict(filled).get(place, "") for place in (x, y)]
        try:
            points[vertex] = [float(cell.replace(",", ".")) for cell in cells]
        except ValueError:
            found = " and ".join(map(shown, cells))
            raise body.error(f"expected two coordinates, not {found}", row) from None
    for vertex in np.flatnonzero(~np.isfinite(points).all(axis=1)).tolist():
        raise table.source.error(f"vertex {graph.nodes[vertex]!r} has no position")
    return points * (1, -1) if downward else points


def split_header(
    table: Table, vertices: Names, is_value: Callable[[str], bool]
) -> tuple[list[str], Table]:
    """The header, if any, and the rows below it. A mistyped first row is not a header."""
    if not len(table):
        raise table.source.error("there is nothing in it")
    header: list[str] = []
    start, sure = 0, False
    for row in range(min(len(table), TOP)):
        cells = table.row(row)
        usual = all(map(is_header_name, filter(None, cells)))
        values = any(map(is_value, cells[1:]))
        if cells[0] in vertices and (values or not usual):
            break
        if not usual and (NUMBER.fullmatch(cells[0]) or (cells[0] and vertices.hint(cells[0]))):
            break
        grid = values and bool(_ticked_columns(cells, table.below(row + 1), is_value))
        named = grid or any(map(_is_heading, cells))
        if (values and not grid) or (header and (not named or any(c in vertices for c in cells))):
            break
        start, header, sure = row + 1, cells if table.sizes[row] > 1 else [], named
    if start == len(table) and not (header and sure):
        start, header = 0, []
    if start > bool(header):
        table.source.warn(f"skipped the title {shown(' '.join(table.row(0)))}")
    if header and not sure:
        table.source.warn(f"took {shown(', '.join(header))} for a header")
    return header, without_repeats(table.below(start), header)


def named_column(header: list[str], names: str, default: int) -> int:
    """The first column whose name matches a pattern."""
    matches = (re.fullmatch(names, name, re.IGNORECASE) for name in header)
    return next((place for place, match in enumerate(matches) if match), default)


def key_column(header: list[str], body: Table, vertices: Names) -> int:
    """The vertices' column: the one so named, or the first that starts with a vertex."""
    first = body.row(0) if len(body) else []
    named = [
        place
        for place, name in enumerate(header[: len(first)])
        if name.lower() not in ("", "sample")
    ]
    fits = [place for place in named if first[place] in vertices]
    if (key := named_column(header, "vertex|node", -1)) >= 0:
        return key
    if len(fits) > 1 and any(map(_COLOR_NOUN.fullmatch, words(header[fits[0]]))):
        raise body.source.error(
            f"{shown(header[fits[0]])} or {shown(header[fits[1]])} may hold the vertices: "
            "name their column 'vertex'"
        )
    return [*fits, *named, 0][0]


def _speaks_of_colors(name: str) -> bool:
    return any(map(_COLOR.fullmatch, words(name))) or stated_sense(name) is not None


def _is_heading(name: str) -> bool:
    numbered = is_header_name(re.sub(r"(?i)[ _](?:no|number)\.?$", "", name))
    return numbered or _speaks_of_colors(name) or bool(negative_word(name))


def _ticked_columns(header: list[str], body: Table, is_color: Callable[[str], bool]) -> list[int]:
    """The columns of a grid, which have a color above marks; none if the table is no grid."""
    places = [place for place, name in enumerate(header) if name and is_color(name)]
    if not 2 <= len(places) < len(header) or not 0 < body.width <= len(header):
        return []
    texts = body.distinct(body.codes[np.isin(body.places, places)])
    return places if all(mark(text) is not None for text in texts) else []


def _color_rows(
    path: FilePath, graph: Graph, palette: Sequence[Hashable], forbidden: bool
) -> tuple[Table, bool, Iterator[tuple[int, int, list[int] | None]]]:
    """The table; whether it forbids; and each row with its vertex and colors (None if blank)."""
    vertices, colors = Names("vertex", graph.nodes), Names("color", palette)
    table = read_table(read_source(path), keys=vertices)

    def has_colors(text: str) -> bool:
        return any(name in colors for name in split_cell(text, colors))

    @cache
    def colors_in(text: str) -> list[int]:
        names = split_cell(text, colors)
        for name in names:
            if colors.find(name) < 0:
                raise table.error_at(colors.complaint(name), text)
        return list(map(colors.find, names))

    header, body = split_header(table, vertices, has_colors)
    if not len(body):
        raise table.source.error(_NO_COLORS)
    ticked = _ticked_columns(
        header, body, lambda name: any(map(has_colors, (name, name.lower(), name.title())))
    )
    if grid := bool(ticked):
        key, *others = (place for place in range(len(header)) if place not in ticked)
        key = named_column(header, "vertex|node", key)
        # Any other column must be a note. A mistyped color is then told.
        others = [p for p in others if p != key and not _NOTE.fullmatch(header[p].lower())]
        places = [place for place in ticked + others if colors_in(header[place])]
    else:
        key = key_column(header, body, vertices)
        places = _color_columns(header, body, key, has_colors)
    names = [name for place, name in enumerate(header) if place in places and name]
    forbidden = forbids(body, [] if grid else names, names if grid else [], forbidden)
    marks = body.codes[np.isin(body.places, places if grid else [])]
    said = ticks(body, marks)
    if forbidden and said != set(filter(mark, body.distinct(marks))):
        raise table.source.error("a grid of check marks and crosses allows: give it as --lists")

    def rows() -> Iterator[tuple[int, int, list[int] | None]]:
        chosen = set(places)
        owners = body.positions(key, vertices).tolist()
        for row, (vertex, filled) in enumerate(zip(owners, body.filled(), strict=True)):
            cells = [(place, cell) for place, cell in filled if place in chosen]
            texts = [header[p] if grid else cell for p, cell in cells if not grid or cell in said]
            yield row, vertex, [c for t in texts for c in colors_in(t)] if cells or grid else None

    return body, forbidden, rows()


def _color_columns(
    header: list[str], body: Table, key: int, has_colors: Callable[[str], bool]
) -> list[int]:
    """All columns but the vertices', row numbers and notes, or just those named for colors."""
    names = {place: words(name) for place, name in enumerate(header) if place != key}
    plain = {p for p, name in names.items() if name and not any(map(_NOTE.fullmatch, name))}
    unnamed = {place for place in range(key + 1, body.width) if not names.get(place)}
    texts = {text for text in body.distinct(body.codes[body.places != key]) if has_colors(text)}
    is_color = np.array([text in texts for text in body.texts])
    colored = set(np.unique(body.places[is_color[body.codes]]).tolist())
    named = {place for place in plain if _speaks_of_colors(header[place])}
    named |= {place for place in plain & colored if negative_word(header[place])}
    if named.isdisjoint(colored):
        return sorted(plain | unnamed)
    for place in sorted(named):
        answers = set(body.distinct(body.column(place))) <= {"0", "1"}
        unlike = any(names[other] != names[place] for other in named & colored)
        if answers and unlike and place in colored and stated_sense(header[place]) is not None:
            raise body.source.error(
                f"column {shown(header[place])} may say yes or no: keep just the rows that say "
                "yes, and delete the column"
            )
    for place in sorted((plain & colored) - named):
        if place > key or not body.all_numbers(body.column(place)):
            raise body.source.error(
                f"column {shown(header[place])} holds colors too: name it "
                f"{shown(header[min(named & colored)])} to read it, or 'notes' to leave it out"
            )
    return sorted(named | unnamed)
