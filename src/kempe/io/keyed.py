"""Tables whose rows have keys, such as a vertex, and then values."""

import re
import unicodedata
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from kempe.io.cells import BLANKS, read_table
from kempe.io.headers import (
    ROW_NUMBERS,
    TOP,
    are_titles,
    may_be_default_header,
    may_have_row_numbers,
    named_ends,
    with_row_names,
)
from kempe.io.input_file import InputFile, shown
from kempe.io.labels import NUMBER, Names, mark, words
from kempe.io.table import Table
from kempe.typing import Array

IsValue = Callable[[str], object]

COLOR = re.compile(
    r"colou?rs?|crops?|slots?|treatments?|variety|varieties"
    r"|allowed|permitted|forbidden|prohibited|banned|disallowed"
)
_USUAL = re.compile(
    r"vertex|node|id|name|plot|exam|region|country|x|y|row|weight|coupling|load|size|min|max|"
    + COLOR.pattern
)
_NOTE = re.compile(r"(?i)notes?|comments?|remarks?|reasons?|description|sample")


def read_keyed(
    file: InputFile, keys: Names, is_value: IsValue = NUMBER.fullmatch, narrow: Names | None = None
) -> Table:
    """The rows of data of a table that starts with `keys`, or with `narrow` if it has two columns.

    `is_value` tells a value from a column's name.
    """
    table = read_table(file, keys=keys)
    keys = narrow if narrow and table.width < 3 else keys
    body = _below_header(table, keys, is_value)
    first, second = (body.distinct(body.column(place)[:1000]) for place in (0, 1))
    body = with_row_names(body, all(x in keys for x in first) and any(map(is_value, second)))
    if may_have_row_numbers(body) and all(text in keys for text in second):
        raise table.file.error("the first column may hold row numbers or not: name every column")
    return body


def data_columns(body: Table, least: int = 0) -> list[int]:
    """All columns but notes."""
    every = range(max(body.width, len(body.names), least))
    return [place for place in every if not _NOTE.fullmatch(body.name(place))]


def key_columns(
    body: Table, keys: Sequence[Names], is_value: IsValue = NUMBER.fullmatch, values: int = 1
) -> tuple[list[int], list[int]]:
    """The column of each kind of key, and the others but notes and row numbers.

    A row has at least so many `values`. A key that is not known is found by `Table.positions`.
    """
    if not body.names and _may_start_with_row_numbers(body, keys[0], len(keys) + values):
        raise body.file.error(
            "the first column may hold row numbers or not: add a header that names every column, "
            f"and that one `index` if it does, or `{keys[0].kind}` if it does not"
        )
    free, found = data_columns(body, len(keys) + values), list[int]()
    ends = named_ends(body.names)[:1] if [kind.kind for kind in keys] == ["vertex"] * 2 else []
    for index, kind in enumerate(keys):
        spare = len(free) > len(keys) - len(found) + values
        key = ends[0][index] if ends else _key_column(body, kind, is_value, free or [0], spare)
        found.append(key)
        free = [p for p in free if p > key or (p < key and not _numbers_rows(body, p))]
    return found, free


def _may_start_with_row_numbers(body: Table, keys: Names, least: int) -> bool:
    """Whether a first column that counts the rows could be keys, and so could the second."""
    if not body.counts_rows(0) or body.sizes.min() <= least or body.delimiter in ":=":
        return False
    if np.ptp(body.sizes) and f"{body.delimiter}\n" not in body.file.text:
        # A program that numbers rows also pads the short ones.
        return False
    second = body.column(1)
    rest = second if body.width > 3 else np.column_stack([second, body.column(2)])
    if len(body) == len(keys.labels) and len(np.unique(rest, axis=0)) < len(body):
        # There is a row for each key, and rows would repeat without the first column.
        return False
    return all(text in keys for text in body.distinct(body.column(0), second))


def labels_in(body: Table, place: int, names: Names) -> list[Hashable]:
    """The vertex or color that each cell of a column stands for."""
    if not len(body):
        raise body.file.error("there is a header but no rows")
    return list(map(names.labels.__getitem__, body.positions(place, names).tolist()))


def by_key(body: Table, keys: list[int], kinds: list[Names], values: list[Any]) -> dict[Any, Any]:
    """Each row's values under its keys, which another row may repeat but not contradict."""
    labels = [labels_in(body, key, kind) for key, kind in zip(keys, kinds, strict=True)]
    found: dict[Any, Any] = {}
    for row, cells in enumerate(zip(*labels, *values, strict=True)):
        key, given = cells[: len(keys)], cells[len(keys) :]
        if found.setdefault(key, given) != given:
            raise body.error(f"{', '.join(map(repr, key))} has another value above", row)
    return found


def with_color_names(body: Table, palette: Sequence[Hashable]) -> Table:
    """A header's names may be in any case, and so may a grid's colors: spell them as given."""
    folded = {} if isinstance(palette, range) else {str(c).lower(): str(c) for c in palette}
    if len(folded) < len(palette):
        return body
    return replace(body, names=tuple(folded.get(name.lower(), name) for name in body.names))


def named_column(body: Table, pattern: str, default: int) -> int:
    """The first column whose name matches a pattern."""
    matches = (re.fullmatch(pattern, name, re.IGNORECASE) for name in body.names)
    return next((place for place, match in enumerate(matches) if match), default)


def number_column(body: Table, place: int) -> Array:
    """A column as floats."""
    if not (column := body.column(place)).all():
        raise body.error(f"a number is missing in column {place + 1}", column.argmin())
    return as_floats(body, column)


def as_floats(body: Table, column: Array) -> Array:
    """Some cells as floats. A decimal comma is read, unless it may part thousands."""
    numbers = np.zeros(len(body.texts))
    texts = body.distinct(column)
    commas = [text for text in texts if "," in text]
    if commas and all(re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", text) for text in commas):
        raise body.error_at(f"{shown(commas[0])} is ambiguous: write a point or none", commas[0])
    for code, text in zip(np.flatnonzero(body.holds(column)), texts, strict=True):
        try:
            numbers[code] = unicodedata.normalize("NFKC", text).translate({0x2212: "-", 44: "."})
        except ValueError:
            raise body.error_at(f"expected a number, not {shown(text)}", text) from None
    return numbers[column]


def ticked_columns(body: Table, is_value: IsValue) -> list[int]:
    """The columns of a grid, which have a value above marks; none if the table is no grid."""
    spellings = ((name, name.lower(), name.title(), name.capitalize()) for name in body.names)
    places = [p for p, names in enumerate(spellings) if names[0] and any(map(is_value, names))]
    if not 2 <= len(places) < len(body.names) or not 0 < body.width <= len(body.names):
        return []
    texts = body.distinct(body.codes[np.isin(body.places, places)])
    marks = (mark(text) is not None and (text in "01" or not is_value(text)) for text in texts)
    return places if all(marks) else []


def _below_header(table: Table, keys: Names, is_value: IsValue) -> Table:
    """The rows below the title and the header, if any. A mistyped first row is not a header."""
    if not len(table):
        raise table.file.error("there is nothing in it")
    first = table.row(0)
    if table.file.headed:
        return table.under(0)
    if may_be_default_header(table) and len(table) > 1:
        fits = first[0] in keys and is_value(first[1])
        if not fits and not (first[0] == "0" and table.all_numbers(table.codes[table.places < 2])):
            return table.under(0)
        if table.delimiter != BLANKS or first[0] != "0":
            raise table.error(
                f"{shown(', '.join(first))} may be a header or a row of data: name the columns in "
                f"its place or above it, as in `{keys.kind},...`",
                0,
            )
    usual = unknown = None
    plain = True
    for row in range(min(len(table), TOP)):
        cells = table.row(row)
        known = [cell for cell in cells[1:] if cell and (cell in keys or is_value(cell))]
        if cells[0] in keys or NUMBER.fullmatch(cells[0]) or (known and usual is not None):
            break
        # A row of units, just under the header, must not take its place.
        if usual == row - 1 and not cells[0] and len(cells) <= len(table.row(row - 1)):
            break
        named = any(_USUAL.fullmatch(word) for cell in cells for word in words(cell))
        named = bool(ROW_NUMBERS.fullmatch(cells[0]) or (named and all(map(str.isdigit, known))))
        named = named or (not known and bool(named_ends(cells)))
        if len(cells) > 1 and (named or ticked_columns(table.under(row), is_value)):
            usual = row
        plain = plain and not (known or is_value(cells[0]) or keys.hint(cells[0]))
        if plain and (unknown is None or are_titles(table, row)):
            unknown = row
    if usual is None and unknown is not None and unknown + 1 < len(table):
        if table.sizes[unknown] == 1 and table.width > 1:
            return replace(table.below(unknown + 1), title=first[0])
        table.file.warn(f"took {shown(', '.join(table.row(unknown)))} for a header")
        usual = unknown
    return table if usual is None else table.under(usual)


def names_colors(name: str) -> bool:
    return any(map(COLOR.fullmatch, words(name)))


def _numbers_rows(body: Table, place: int) -> bool:
    if body.names and ROW_NUMBERS.fullmatch(body.name(place)):
        return True
    return body.counts_rows(place) and not names_colors(body.name(place))


def _key_column(body: Table, keys: Names, is_value: IsValue, free: list[int], spare: bool) -> int:
    """The column named for the keys, or else the first that may hold them.

    If there is a column to `spare`, that first one may number the rows instead.
    """
    named = named_column(body, "vertex|node" if keys.kind == "vertex" else keys.kind, -1)
    if named in free:
        return named
    numbered = bool(keys.labels) and NUMBER.fullmatch(str(keys.labels[0]))

    def hits(place: int) -> list[bool]:
        return [text in keys for text in body.distinct(body.column(place)[:1000])]

    colors = keys.kind == "color"
    places = [p for p in free[:100] if names_colors(body.name(p)) == colors] or free
    fitting = [p for p in places if any(hits(p)) or (numbered and body.all_numbers(body.column(p)))]
    key, *others = fitting or [p for p in places if not (spare and _numbers_rows(body, p))] or free
    while body.names and spare and others and _numbers_rows(body, key):
        if all(hits(key)) and not all(hits(others[0])):
            break
        # Under `,0,1` or `plot,first,second`, the first column may be either.
        after = [body.name(place) for place in free if place > key]
        vouched = ROW_NUMBERS.fullmatch(after[0]) or any(map(_USUAL.fullmatch, words(after[0])))
        vouched = vouched or any(map(names_colors, after))
        vouched = vouched or not all(map(is_value, body.distinct(body.column(others[0])[:1000])))
        if all(hits(key)) and not (vouched and ROW_NUMBERS.fullmatch(body.name(key))):
            raise body.file.error(
                f"column {key + 1} may hold row numbers or not: give the column that has a "
                f"{keys.kind} in each row the name '{keys.kind}'"
            )
        key, *others = others
    return key
