"""Find where a table's data begins, below its title and its header if it has them.

A row is taken as a header if there is evidence for that and none against. With both or neither, an
error asks the user to say.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from kempe.io.cells import BLANKS
from kempe.io.input_file import shown
from kempe.io.kinds import ROW_NUMBERS, Kind, are_default_names
from kempe.io.labels import NUMBER, split_cell
from kempe.io.table import Table
from kempe.model.attributes import MISSING

# A header is looked for among this many rows.
TOP = 12
_BY_R = re.compile(r'(?m)^"[0-9]+"[ ,;\t][-0-9]')


def below_header(table: Table, kind: Kind, header: bool | None, chosen: Sequence[str]) -> Table:
    """Split off a table's title and header, and return the data with the header as its `names`.

    `header` says whether there is one, or is None to infer that from the names and labels that
    `kind` expects. `chosen` has the columns that the user picked, by name or by number.
    """
    if header is False:
        return table
    # A title has one cell, or several that were merged.
    wide = [row for row in range(min(len(table), 100)) if len(set(table.row(row))) > 1][:TOP]
    first = (wide or [0])[0]
    if named := {name for name in chosen if not name.isdecimal()}:
        return under(table, next((row for row in wide if named <= set(table.row(row))), first))
    places = [int(x) - 1 for x in chosen if 0 < int(x) <= table.width] or [0, 1][: table.width]
    for row in () if table.headed else wide[1:]:
        titled = _is_below_titles(table, row, kind)
        if titled and _replaces(table, first, row, kind, places, header):
            return under(table, row)
    if header or table.headed:
        # Above numbers, the header may be a lone cell, such as the number of vertices.
        return under(table, first - bool(first and all(map(NUMBER.fullmatch, table.row(first)))))
    if (verdict := _is_header(table, first, kind, places)) is None:
        cells = shown(", ".join(table.row(first)))
        if not kind.has_labels:
            advice = f"give --header or --no-header, and start any title with '# '{kind.advice}"
        elif are_default_names(table.row(first)):
            advice = "name the columns in its place or above it"
        else:
            table.file.warn(f"took {cells} for a header")
            return under(table, first)
        raise table.error(f"{cells} may be a header or a row of data: {advice}", first)
    return under(table, first) if verdict else _below_title(table, first, kind)


def under(table: Table, row: int) -> Table:
    """Take `row` as the header, and return the rows below it.

    Repeats of the header, which concatenating files leaves, are dropped.
    """
    names, body = tuple(table.row(row)), table.select(slice(row + 1, None))
    copies = body.codes[:, 0] == table.codes[row, 0]
    copies[copies] = (body.codes[copies] == table.codes[row]).all(axis=1)
    # Under `0,1`, a row `0,1` among numbers is data.
    if copies.any() and not body.alike(names[:2], body.codes[~copies, :2]):
        body = body.select(~copies)
    # R gives its row numbers no name, and quotes no other numbers.
    short = table.delimiter and names[0] and table.width == len(names) + 1
    names = ("", *names) if short and _BY_R.search(table.file.text[: 2**16]) else names
    return replace(body, names=names, title=" ".join(dict.fromkeys(table.row(0))) if row else "")


def _replaces(
    table: Table, first: int, row: int, kind: Kind, places: list[int], header: bool | None
) -> bool:
    """Whether `row` is the header, and the earlier row `first`, of several cells, only a title.

    `places` are the columns of labels, and `header` is the user's option. If the evidence is mixed,
    an InputError asks the user.
    """
    verdict = _is_header(table, row, kind, places)
    if verdict is False or kind.has_labels:
        return bool(verdict)
    sizes, steps = np.count_nonzero(table.codes[: row + 1], axis=1), np.diff(table.lines[: row + 2])
    apart = steps[row - 1] > 1 or sizes[row] not in sizes[:row]
    upper, lower = (kind.has_usual_names(table.row(each)) for each in (first, row))
    if verdict and (apart or header) and (lower or not upper or table.codes[row, 0]):
        if not upper and (apart or lower):
            return True
    # One blank line in a table of unfamiliar names may stand below the header, or above it.
    elif upper or row > first + 1 or steps[row - 1] == 1 or steps[-1] > 1:
        return False
    advice = "start any title with '# ', or give --columns with the header's names, or --no-header"
    raise table.error(f"{table.shown(first)} or this row may be the header: {advice}", row)


def _is_below_titles(table: Table, row: int, kind: Kind) -> bool:
    """Whether the rows above `row` can be titles, since none starts with a label of the data."""
    if kind.has_labels:
        above = (table.row(each) for each in range(row))
        return not any(kind.is_label(x, p) for cells in above for p, x in enumerate(cells[:2]))
    return not table.share(table.codes[:row, 0], table.codes[row:])


def _below_title(table: Table, first: int, kind: Kind) -> Table:
    """Drop the one-cell rows above row `first` of a table with no header, if they are a title.

    They stay if they look like labels. If they may be either, an InputError asks the user.
    """
    body, lone = table.select(slice(first, None)), table.codes[:first, 0]
    strangers = table.distinct(lone[~table.holds(body.codes)[lone]]) if first else []
    if body.alike(strangers, body.codes) or any(kind.is_label(text, 0) for text in strangers):
        return table
    if not kind.has_labels and not body.all_numbers(body.codes):
        message = "may be a title or a vertex with no neighbors: start a title with '# '"
        raise table.error(f"{table.shown(0)} {message}, or give --no-header", 0)
    return replace(body, title=table.row(0)[0])


def _is_header(table: Table, row: int, kind: Kind, places: list[int]) -> bool | None:
    """Whether a row is a header, or None if nothing settles it.

    The evidence is the usual column names of `kind`, and how the row's cells compare with those
    below. `places` are the columns that hold the labels of vertices or colors.
    """
    cells, body = table.row(row), under(table, row)
    if ROW_NUMBERS.fullmatch(cells[0]) and are_default_names(cells[1:] or [""]):
        return True
    if len(cells) > 1 and are_default_names(cells):
        return _are_default_names_a_header(table, row, kind)
    usual = kind.has_usual_names(cells)
    labels = [cells[place] for place in places if place < len(cells)] or [""]
    if kind.has_labels:
        own = any(cells[: len(shape)] == [role.name for role in shape] for shape in kind.shapes)
        return own or _is_header_of_known_labels(cells, labels[0], kind, usual)
    if not cells[0]:
        # Row numbers have no name. But this may also be a row that lacks its first vertex.
        new = body.counts_rows(0) or not body.share(table.codes[row, 1:2], body.codes)
        return bool(new and body.codes[:, 0].all()) or None
    if all(map(NUMBER.fullmatch, labels)):
        return False
    if not len(body):
        return False if all(len(x) < 2 or x[-1].isdigit() for x in labels) else usual or None
    recurs = body.share(table.codes[row, places], body.codes[:, places])
    alike, has_number = body.alike(labels, body.codes[:, places]), any(map(NUMBER.fullmatch, cells))
    if any(_is_word_above_numbers(cell, body, place) for place, cell in enumerate(cells[:100])):
        return None if recurs or has_number or (alike and not usual) else True
    if recurs or alike or has_number:
        return None if usual and not (recurs and (alike or has_number)) else False
    # `Plot 3` is a usual name, but not above `Plot 4`.
    return (usual and not any(body.alike([x], body.codes[:, places]) for x in labels)) or None


def _is_header_of_known_labels(
    cells: list[str], first: str, kind: Kind, usual: bool
) -> bool | None:
    """Whether `cells` are the header of a table about known vertices or colors, or None.

    They are data if `first`, their first label, is known or a number. Otherwise they are a header
    if `usual`, which says that one is a usual column name. Failing that, a label, a leading digit
    or a near miss makes them mistyped data, and None means that nothing settles it.
    """
    if NUMBER.fullmatch(first) or kind.is_label(first, 0):
        return False
    known = list({role.labels for role in kind.roles if role.labels})
    parts = (name in names for names in known for x in cells for name in split_cell(x, names))
    near = chain(parts, (x[:1].isdigit() for x in cells), (names.hint(first) for names in known))
    return True if usual else False if any(near) else None


def _is_word_above_numbers(cell: str, body: Table, place: int) -> bool:
    """Whether a word stands above numbers, or above numbered labels of one pattern such as `s1`."""
    column = body.codes[:, place]
    if not cell or MISSING.fullmatch(cell) or NUMBER.fullmatch(cell):
        return False
    texts = body.distinct(column[:200])
    numbered = len(texts) > 2 and texts[0][-1].isdigit() and body.alike(texts, column[:1])
    return body.all_numbers(column) or (numbered and not body.alike([cell], body.codes))


def _are_default_names_a_header(table: Table, row: int, kind: Kind) -> bool | None:
    """Whether `0,1` or `V1,V2` is a header, as pandas or R writes one, or a row."""
    cells, body = table.row(row), table.select(slice(row + 1, None))
    for place, cell in enumerate(cells if len(body) else ()):
        recurs = not kind.has_labels and body.share(table.codes[row, place : place + 1], body.codes)
        if not (body.alike([cell], body.codes[:, place]) or recurs or kind.is_label(cell, place)):
            return True
    as_saved = not table.delimiter or re.match(r'(?:"?\w+"?[^\w\n])++"?\w+"?\n', table.file.text)
    if row or not as_saved or len(cells) < table.width - 1 or (kind.has_labels and not len(body)):
        return False
    # An edge that comes again is an edge anyway, and so is the start of a list in order.
    again = (np.sort(body.codes[:, :2]) == np.sort(table.codes[0, :2])).all(axis=1).any()
    goes_on = kind.has_labels or not len(body) or {"0", "1", "2"}.intersection(body.row(0)[:2])
    in_order = table.delimiter == BLANKS and cells[0] == "0" and goes_on
    alike = body.alike(cells[:2], body.codes[:, :2]) or not len(body)
    whole = all(text.isdigit() for text in body.distinct(body.codes[:200, 2:]))
    return False if (again and not kind.has_labels) or (in_order and alike and whole) else None
