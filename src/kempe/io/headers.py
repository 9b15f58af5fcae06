"""Where the rows of a table of pairs begin: its title, its header and its row numbers."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import permutations

import numpy as np

from kempe.io.cells import BLANKS
from kempe.io.input_file import shown
from kempe.io.labels import MISSING, NUMBER, words
from kempe.io.table import Table

# A header is looked for among this many rows, and its names among this many cells.
TOP, _WIDEST = 12, 100
ROW_NUMBERS = re.compile(r"|Unnamed: [0-9.]+|index|level_0")
_ORDINAL = re.compile(r"(?:\d|(?<=[ _.])[abAB]|(?<=[a-z])[AB])$")
GROUPS, MEMBERS = {"group", "student", "block"}, {"member", "vertex", "exam", "course", "plot"}
_TAILS = {"source", "src", "from", "origin", "u", "i"}
_HEADS = {"target", "tgt", "dst", "dest", "destination", "to", "nbr", "v", "j"}


def named_ends(names: Sequence[str]) -> list[tuple[int, int]]:
    """The pairs of columns that are named like an edge's ends.

    >>> named_ends(["weight", "ToNode", "FromNode"]), named_ends(["V1", "V2", "V3", "id_a", "id_b"])
    ([(2, 1)], [(3, 4)])
    """
    spelled, pairs = [words(name) for name in names[:_WIDEST]], []
    stems = [_ORDINAL.sub("#", name) for name in names]
    for (tail, one), (head, other) in permutations(enumerate(spelled), 2):
        own, others = set(one) - set(other), set(other) - set(one)
        directed = len(own) == len(others) == 1 and own <= _TAILS and others <= _HEADS
        numbered = (names[tail][-1:] + names[head][-1:]).lower() in ("12", "ab")
        twins = numbered and stems[tail] == stems[head] and stems.count(stems[tail]) == 2
        neighbor = other and other[0].startswith("neighbo") and other[1:] in ([], one, one[1:])
        if one and (directed or twins or neighbor):
            pairs.append((tail, head))
    return pairs


def are_default_names(cells: Sequence[str]) -> bool:
    """Whether a row is what pandas or R calls columns that have no names: `0,1` or `V1,V2`."""
    runs = (("", 0), ("V", 1), ("X", 1))
    return any(all(c == f"{stem}{i}" for i, c in enumerate(cells, first)) for stem, first in runs)


def may_be_default_header(table: Table) -> bool:
    """Whether the first line, such as `0,1`, is what pandas or R would write as a header."""
    cells = table.row(0)
    saved = re.match(r'(?:"?\w+"?[^\w\n])++"?\w+"?\n', table.file.text[:2000])
    return bool(saved) and len(cells) >= max(2, table.width - 1) and are_default_names(cells)


def _settles_as_edge(table: Table) -> bool:
    """Whether `0,1` above numbers is an edge anyway, or starts a list in order between spaces."""
    cells, body = table.row(0), table.below(1)
    (tail, head), tails, heads = table.codes[:2], body.column(0), body.column(1)
    if (((tails == tail) & (heads == head)) | ((tails == head) & (heads == tail))).any():
        return True
    alike = all(body.alike([cell], body.column(place)) for place, cell in enumerate(cells))
    goes_on = not len(body) or (alike and not {"0", "1", "2"}.isdisjoint(body.row(0)[:2]))
    return table.delimiter == BLANKS and cells[0] == "0" and goes_on


def are_titles(table: Table, row: int) -> bool:
    """Whether the rows above a row differ from it in width, or a blank line parts them."""
    apart = row > 0 and table.lines[row] > table.lines[row - 1] + 1
    return apart or not (table.sizes[:row] == table.sizes[row]).any()


def with_row_names(body: Table, first_is_named: bool) -> Table:
    """If the header is one cell short, the first column is the one with no name, as R has it.

    It is the last instead if the first fits the first name, unless R's quotation marks show.
    """
    if not len(body) or body.width != len(body.names) + 1 or body.sizes.min() < body.width - 1:
        return body
    if body.holds(body.column(0)).sum() < len(body) or not body.name(0):
        return body
    by_r = re.search(r'(?m)^"[0-9]+"[ ,;\t][-0-9]', body.file.text[: 2**16])
    return replace(body, names=("", *body.names)) if by_r or not first_is_named else body


def row_number_columns(body: Table) -> int:
    """How many columns at the start hold numbers, under no name or one that pandas gives."""
    for place, name in enumerate(body.names):
        if not (ROW_NUMBERS.fullmatch(name) and body.all_numbers(body.column(place))):
            return place
    return 0


def may_have_row_numbers(body: Table) -> bool:
    """Whether the header is one cell short, above a first column that counts the rows."""
    return with_row_names(body, False) is not body and body.counts_rows(0)


def below_header(
    table: Table,
    header: bool | None,
    columns: Sequence[str] = (),
    settle: Callable[[Table], bool | None] | None = None,
) -> Table:
    """The rows of data. `settle` sees those under a doubtful header, and may vouch for it.

    The header is the row with the named `columns`, or a sure one below titles, or else the first
    row that reaches a second column. Lone cells above that row are vertices or a title.
    """
    if not len(table):
        raise table.file.error("there is nothing in it")
    wide = np.flatnonzero(table.places[table.starts[1:][:1000] - 1])[:TOP].tolist()
    if header is False or (header is None and _has_commented_header(table)):
        return table
    if not wide and not header:
        raise table.file.error(
            "no line has two cells: give --delimiter or --format, or --no-header if each line is "
            "a vertex with no neighbors"
        )
    named = {column for column in columns if not column.isdecimal()}
    places = [int(column) - 1 for column in columns if column.isdecimal()] or [0, 1]
    first = wide[0] if wide else 0
    for row in wide:
        if named and named <= set(table.row(row)):
            return _under(table, row)
        titled = not named and row > first and (header or are_titles(table, row))
        usual = row == first and not named and named_ends(table.row(row))
        if (titled or usual) and _is_header(table, row, places):
            above = table.codes[table.starts[:row]]
            if row == first or not table.share(above, table.below(row).codes):
                return _under(table, row)
    if header and first and all(map(NUMBER.fullmatch, table.row(first))):
        # The header is a lone cell, such as the number of vertices.
        first -= 1
    verdict = bool(header or named or table.file.headed) or _is_header(table, first, places)
    if verdict is None and not (settle and settle(table.under(first))):
        raise table.error(
            f"{shown(', '.join(table.row(first)))} may be a header or a row of data: give "
            "--header or --no-header (and start any title with #)",
            first,
        )
    if verdict is not False:
        return _under(table, first)
    body, lone = table.below(first), table.codes[:first]
    if not first or body.alike(table.distinct(lone[~table.holds(body.codes)[lone]]), body.codes):
        return table
    if not body.all_numbers(body.codes):
        message = "may be a title or a vertex with no neighbors: start a title with #"
        raise table.error(f"{shown(table.row(0)[0])} {message}, or give --no-header", 0)
    return replace(body, title=table.row(0)[0])


def _under(table: Table, row: int) -> Table:
    body = table.under(row)
    if not len(body):
        raise table.error("there is a header but no rows; give --no-header if it is a row", row)
    numbered = body.all_numbers(body.column(0)) and not body.all_numbers(body.column(1))
    return with_row_names(body, not numbered)


def _has_commented_header(table: Table) -> bool:
    """Whether the comment just above the first row names the ends, as `# from to` does."""
    above = next(line for number, line in table.file.lines() if number >= table.lines[0] - 1)
    names = re.split(r"[\s,;]+", above.decode().strip("#% \t\n"))
    return table.lines[0] > 1 and named_ends(names) == [(0, 1)] and not named_ends(table.row(0))


def _is_header(table: Table, row: int, places: list[int]) -> bool | None:
    """Whether a row is a header, or None if nothing settles it."""
    cells, body = table.row(row)[:_WIDEST], table.under(row)
    if ROW_NUMBERS.fullmatch(cells[0]) and len(cells) > 2 and are_default_names(cells[1:]):
        return True
    if not cells[0]:
        # Row numbers have no name. But this may also be a row that lacks its first vertex.
        new = body.counts_rows(0) or not body.share(table.column(1)[row:][:1], body.codes)
        return bool(new and body.column(0).all()) or None
    places = [place for place in places if place < len(cells) and cells[place]]
    labels, ends = [cells[place] for place in places], [body.column(place) for place in places]
    same_kind = body.alike(labels, *ends)
    if are_default_names(cells):
        if len(body) and not same_kind:
            return True
        doubtful = not row and may_be_default_header(table) and not _settles_as_edge(table)
        return None if doubtful else False
    if all(map(NUMBER.fullmatch, labels)):
        return False
    usual = bool(named_ends(cells))
    if not len(body):
        return False if all(len(x) == 1 or x[-1].isdigit() for x in labels) else usual or None
    # A label that recurs below speaks for an edge. A usual name, or a word above numbers, speaks
    # for a header.
    held = body.holds(*ends)
    recurs = any(held[table.texts.index(label)] for label in labels)
    above_numbers = [cell for p, cell in enumerate(cells) if body.all_numbers(body.column(p))]
    names = [cell for cell in above_numbers if cell and not MISSING.fullmatch(cell)]
    if not all(map(NUMBER.fullmatch, names)):
        return None if recurs or any(map(NUMBER.fullmatch, cells)) else True
    if names or same_kind:
        return None if usual and not recurs else False
    return (None if recurs else True) if usual else (False if recurs else None)
