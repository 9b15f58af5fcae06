"""Where an edge list's rows begin, and which two columns hold the vertices."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations

import numpy as np

from kempe.io.labels import NUMBER, PLAIN_INTEGER
from kempe.io.source import shown
from kempe.io.table import Table

Columns = Sequence[str | int]

# A header is looked for among this many rows.
TOP = 12
# And it is judged by this many cells.
_WIDEST = 100
_TAILS = {"source", "src", "from", "origin", "start", "tail", "parent", "focal", "u", "i"}
_HEADS = {"target", "tgt", "dst", "dest", "destination", "to", "end", "head", "child", "v", "j"}
_HEADS |= {"nbr"}
# ArcGIS puts these before the name of any field.
_ARCGIS = re.compile(r"(?i)(?:^|\0)src_([^\0]+)\0(?:.*\0)?nbr_\1(?:\0|$)")
_NEIGHBORS = "neighbor neighbors neighboring neighbour neighbours neighbouring adjacent borders"
_NOUNS = """vertex vertices node id name label code index key first second left right x y edge
    plot region state country county district area zone site cell unit person student exam course
    item team color colors colour colours sample slot slots treatment friend friends partner
    conflict conflicts city room class"""
_HEADER_WORDS = _TAILS | _HEADS | set(f"{_NEIGHBORS} {_NOUNS}".split())
_MEASURES = re.compile(r"weight|cost|length|distance|count$|value|capacity|time|score|^w$", re.I)
MISSING = re.compile(r"(?i)[#<(]?(?:n[/.]?a\.?|nan|null|nil|none|unknown)[>)]?|[-–—?.]+")
_SETTLE = "give --header or --no-header (and start any title with #)"


@dataclass(frozen=True)
class Layout:
    """The edges start at row `start`, and have their ends in two columns."""

    start: int
    ends: tuple[int, int]
    header: list[str]
    titles: int


def words(name: str) -> list[str]:
    """The words of a column's name.

    >>> words("FromNodeId"), words("plot_2")
    (['from', 'node', 'id'], ['plot'])
    """
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def find_layout(table: Table, header: bool | None, columns: Columns | None) -> Layout:
    """Find the header and the vertices' columns, or say which option must settle them."""
    named = [column for column in columns or () if not str(column).isdecimal()]
    start, titles = (0, 0) if header is False else find_start(table, header, columns, named)
    names = table.row(start - 1) if start > titles else []
    if columns:
        first, second = (_place(table, names, column) for column in columns)
    else:
        first, second = _named_ends(names) or _default_ends(table.below(start), names)
        if min(first, second) >= 2 and _may_be_times(names, first):
            raise table.source.error(
                f"which columns hold an edge's ends? Give --columns 1,2 or --columns "
                f"{first + 1},{second + 1} for {shown(', '.join(names))}"
            )
    return Layout(start, (first, second), names, titles)


def find_start(
    table: Table, header: bool | None, columns: Columns | None = None, named: Columns = ()
) -> tuple[int, int]:
    """The first row of data, and the number of title rows above it and its header."""
    wide = np.flatnonzero(table.sizes > 1)[:TOP].tolist()
    for row in wide:
        if named and set(named) <= set(table.row(row)):
            return row + 1, row
        if not named and _names_ends(table.row(row)) and _stands_apart(table, row, header):
            return row + 1, row
    first = wide[0] if wide else 0
    places = [int(column) - 1 for column in columns] if columns and not named else [0, 1]
    if header and first and all(map(NUMBER.fullmatch, table.row(first))):
        # The header is a lone cell, such as the number of vertices.
        return first, first - 1
    if header or named or (wide and _is_header(table, first, places)):
        return first + 1, first
    if not wide or first == 0 or _are_vertices(table, first):
        return 0, 0
    if table.all_numbers(table.below(first).codes):
        return first, first
    raise table.error(
        f"{shown(table.row(0)[-1])} may be a title or a vertex with no neighbors: start a title "
        "with #, or give --no-header",
        0,
    )


def is_header_name(cell: str) -> bool:
    """Whether a cell is made of the words that headers use."""
    name = set(words(cell)) - {"a", "b"}
    return bool(name) and name <= _HEADER_WORDS


def _names_ends(cells: list[str]) -> bool:
    """Whether a row reads like the header of an edge list."""
    usual = list(filter(is_header_name, cells[:_WIDEST]))
    later = {word for cell in usual if cell != cells[0] for word in words(cell)}
    arcgis = _ARCGIS.search("\0".join(cells[:_WIDEST]))
    return len(usual) >= 2 or not later.isdisjoint(_NEIGHBORS.split()) or bool(arcgis)


def names_an_edge(cells: list[str]) -> bool:
    """Whether a row names two ends and something else, rather than a matrix's vertices."""
    told = _named_ends(cells) or _MEASURES.search(cells[-1])
    return bool(told) and max(map(len, cells)) > 1


def _stands_apart(table: Table, row: int, header: bool | None) -> bool:
    """Whether a row has nothing in common with the others, and those above it are titles."""
    cells, body = table.row(row), table.below(row + 1)
    if _alike(table, cells, row + 1) or (not len(body) and (row or max(map(len, cells)) == 1)):
        return False
    held = table.holds(without_repeats(body, cells).codes)
    if held[table.codes[table.starts[row] : table.starts[row + 1]]].any():
        return False
    spaced = row > 0 and table.lines[row] > table.lines[row - 1] + 1
    for above in np.flatnonzero(table.sizes[:row] > 1).tolist():
        title = table.row(above)
        prose = len(title) != len(cells) or any(re.search(r" .* |:", cell) for cell in title)
        if held[table.codes[table.starts[above]]] or not (header or spaced or prose):
            return False
    return True


def has_commented_header(table: Table) -> bool:
    """Whether the comment just above the first row names the columns, as `# from to` does."""
    above = int(table.lines[0]) - 1
    comment = next(line for number, line in table.source.lines() if number >= above)
    names = re.split(r"[\s,;]+", comment.decode().strip("#% \t\n"))
    return above > 0 and len(names) == 2 and all(map(is_header_name, names))


def without_repeats(body: Table, header: list[str]) -> Table:
    """Leave out the copies of the header that joining files puts among the rows."""
    if not 0 < len(header) <= _WIDEST or not len(body):
        return body
    codes = [body.texts.index(cell) for cell in header if cell]
    copies = np.flatnonzero((body.codes[body.starts[:-1]] == codes[0]) & (body.sizes == len(codes)))
    for offset, code in enumerate(codes):
        copies = copies[body.codes[body.starts[copies] + offset] == code]
    return body.without(copies) if copies.size else body


def _shape(text: str) -> str:
    return re.sub(r"\b[^\W\d]\b", "?", re.sub(r"\d+", "0", text))


def _alike(table: Table, cells: list[str], start: int) -> bool:
    """Whether labels follow a pattern of those from a row on, as `Plot 1` does `Plot 7`."""
    others = set(table.distinct(table.codes[table.starts[start] :][:200])) - set(cells)
    return set(map(_shape, cells)) <= set(map(_shape, others))


def _are_vertices(table: Table, end: int) -> bool:
    """Whether the lone cells above a row are like those below."""
    lone = table.codes[: table.starts[end]]
    unseen = lone[~table.holds(table.below(end).codes)[lone]]
    return _alike(table, table.distinct(unseen), end)


def _is_header(table: Table, row: int, places: list[int]) -> bool:
    cells, body = table.row(row), table.below(row + 1)
    ends = [cells[place] for place in places if 0 <= place < len(cells) and cells[place]]
    numbers = [bool(NUMBER.fullmatch(end)) for end in ends]
    if not len(body) or all(numbers):
        return False
    below = [body.column(place) for place in places]
    held = table.holds(*below)
    recurs = [held[table.texts.index(end)] for end in ends]
    last = len(cells) - 1
    if last not in places and body.all_numbers(body.column(last)) and not any(numbers + recurs):
        # Above a column of weights is a weight, perhaps a missing one, or else its name.
        if NUMBER.fullmatch(cells[last]):
            return False
        if not MISSING.fullmatch(cells[last]) and cells[last].lower() != "inf":
            return True
    paired = [column[body.sizes > 1] for column in below]
    if body.all_numbers(*paired) and not any(numbers) and not any(recurs):
        return True
    usual, alike = _names_ends(cells), _alike(table, ends, row + 1)
    stray = all(map(PLAIN_INTEGER.fullmatch, body.distinct(*paired))) and not all(recurs)
    if any(recurs) and (alike or not usual) and not stray:
        return False
    if alike and not usual:
        return False
    raise table.error(f"{shown(', '.join(cells))} may be a header or an edge: {_SETTLE}", row)


def _place(table: Table, names: list[str], column: str | int) -> int:
    if column in names:
        return names.index(str(column))
    if str(column).isdecimal() and 1 <= int(column) <= table.width:
        return int(column) - 1
    choices = f"{shown(', '.join(names))}, or " if names else ""
    raise table.source.error(
        f"there is no column {column!r}: the columns are {choices}1 to {table.width}"
    )


def _named_ends(names: list[str]) -> tuple[int, int] | None:
    """The two columns whose names mark them as the ends: `from` and `to`, `id1` and `id2`."""
    spelled = [set(words(name)) for name in names]
    tails = [place for place, name in enumerate(spelled) if name & _TAILS]
    heads = [place for place, name in enumerate(spelled) if name & _HEADS]
    if len(tails) == len(heads) == 1 and tails != heads:
        return tails[0], heads[0]
    others = [place for place, name in enumerate(names) if name and not _MEASURES.search(name)]
    if len(others) == 2 and _MEASURES.search(names[0]):
        return others[0], others[1]
    stems = [name - {"a", "b"} for name in spelled]
    twins = [place for place, stem in enumerate(stems) if stem in ({"node"}, {"vertex"})]
    return (twins[0], twins[1]) if len(twins) == 2 else None


def _may_be_times(names: list[str], tail: int) -> bool:
    """Whether later columns named like the ends may be a span, as in `exam,exam,from,to`."""
    one, other = (set(words(name)) - {"a", "b"} for name in names[:2])
    return one == other or not other.isdisjoint(_NEIGHBORS.split()) or "start" in words(names[tail])


def _paired_columns(names: list[str]) -> list[tuple[int, int]]:
    """The columns whose names differ only as `src_id` and `nbr_id` do."""
    spelled = [set(words(name)) for name in names[:_WIDEST]]
    return [
        (tail, head)
        for (tail, one), (head, other) in permutations(enumerate(spelled), 2)
        if one & _TAILS and other & _HEADS and one - _TAILS == other - _HEADS
        if not _MEASURES.search(names[tail])
    ]


def _default_ends(body: Table, names: list[str]) -> tuple[int, int]:
    """The first two columns, unless a further one may hold vertices too."""
    body = without_repeats(body, names)
    if body.width <= 2:
        return 0, 1
    if (pairs := _paired_columns(names)) and (0, 1) not in pairs:
        choices = " or ".join(f"--columns {names[tail]},{names[head]}" for tail, head in pairs)
        raise body.source.error(f"more than two columns are named like an edge's ends: {choices}")
    measures = [place for place, name in enumerate(names) if _MEASURES.search(name)]
    extra = (body.places >= 2) & ~np.isin(body.places, measures)
    tails, heads = body.column(0), body.column(1)
    first, second, further = body.holds(tails), body.holds(heads), body.holds(body.codes[extra])
    shared = bool((further & (first | second)).any())
    unnamed = extra & (body.places >= len(names))
    if not body.all_numbers(body.codes[extra]):
        doubtful: object = shared or unnamed.any()
    elif all(map(str.isdigit, body.distinct(body.codes[extra]))) and body.all_numbers(heads):
        # Whole weights look like vertices. A list of neighbors has one row for each vertex.
        one_row_each = len(body) > 1 and first.sum() == len(body)
        ragged = unnamed.any() and len(np.unique(body.sizes[body.sizes > 1])) > 1
        apart = not (first & second).any() and (further & second).any()
        doubtful = ragged or ((one_row_each or apart) and shared and further.sum() > 1)
    else:
        doubtful = False
    if doubtful:
        row = body.rows[extra.argmax()]
        among = shown(", ".join(names)) if names else f"1 to {body.width}"
        raise body.error(
            f"{shown(body.delimiter.join(body.row(row)))} has more than two cells: give "
            f"--columns A,B with an edge's two ends among {among}, --format adjlist if a row lists "
            "a vertex's neighbors, or another --format; quote a label that contains the delimiter",
            row,
        )
    return 0, 1
