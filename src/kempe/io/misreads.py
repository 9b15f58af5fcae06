"""Signs that an edge list does not mean what it would be read as."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import islice
from typing import Any

import numpy as np

from kempe.io.headers import MISSING
from kempe.io.labels import NUMBER, split_cell
from kempe.io.source import Source, shown
from kempe.io.table import Table
from kempe.kernels.jit import Array

# Spelling is compared only where a person may have typed the labels.
_TYPED_BY_HAND = 10**4
_FURTHER_COLUMNS = 20
_NOTE = re.compile(r": |^[-=_*`~.]{3,}$|^\(.*[a-z].*\)$")
_ZERO = re.compile(r"0(?:[.,]0+)?")
_DENIAL = re.compile(rf"(?i)no?|false|[-x✗✘]|{_ZERO.pattern}")
_ANSWER = re.compile(rf"{_DENIAL.pattern}|y|yes|true|[✓✔]|1(?:[.,]0+)?")


def _override(ends: tuple[int, int]) -> str:
    return f" (--columns {ends[0] + 1},{ends[1] + 1} reads it as it stands)"


def check_first_line(
    source: Source, line: int, nodes: Sequence[Any], pairs: Array, paired: Array
) -> None:
    """Refuse a first line that may give the numbers of vertices and edges."""
    if len(pairs) < 3 or not isinstance(nodes[0], int):
        return
    n, m = (nodes[end] for end in pairs[0].tolist())
    rows, edges = len(pairs) - 1, np.count_nonzero(paired[1:])
    if paired[0]:
        # METIS lists each edge from both ends.
        sizes = m in (edges, (rows + edges) / 2) and nodes[pairs[1:].max()] <= n
    else:
        counts = (edges, len(nodes) - 1 if nodes[0] == 0 else None)
        sizes = rows == edges and n in counts and not (pairs[1:] == pairs[0, 0]).any()
    if sizes:
        raise source.error(
            "this may be the graph's size rather than a part of it: give --no-header to read it "
            "as a row, or --header to skip it (or --format metis, if that is the format)",
            line,
        )


def check_last_line(source: Source, named_before: bool) -> None:
    if named_before and not source.data.endswith(b"\n"):
        raise source.error("the file ends in half an edge", source.line_at(len(source.data)))


def check_missing(body: Table, tails: Array, heads: Array) -> None:
    """Refuse a neighbor such as `NA`, which would join all that have none, unless it has a row."""
    only_heads = np.flatnonzero(body.holds(heads) & ~body.holds(tails))
    for text in filter(MISSING.fullmatch, body.distinct(only_heads)):
        row, *again = np.flatnonzero(heads == body.texts.index(text)).tolist()
        if not again and (tails == tails[row]).sum() + (heads == tails[row]).sum() > 1:
            # Once, and beside a vertex that has other neighbors, it is more likely a name.
            body.source.warn(f"{shown(text)} is read as a vertex, not as a missing neighbor")
            continue
        raise body.error(
            f"{shown(text)} may mean no neighbor: if so, leave the cell empty; if it is a vertex, "
            "add a row that has it first and no neighbor",
            row,
        )


def is_answers(body: Table, column: Array) -> bool:
    """Whether a column holds nothing but yes and no, or 1 and 0."""
    return all(map(_ANSWER.fullmatch, body.distinct(column)))


def check_answers(body: Table, ends: tuple[int, int]) -> None:
    """Refuse a further column that may say which pairs are no edges."""
    paired, following = body.column(ends[1]) > 0, max(ends) + 1
    for place in range(following, min(body.width, following + _FURTHER_COLUMNS)):
        column = body.column(place)
        answers = is_answers(body, column)
        in_words = answers and column.any() and not body.all_numbers(column)
        if place > following and not in_words:
            continue
        denials = set(filter((_DENIAL if answers else _ZERO).fullmatch, body.distinct(column)))
        # A blank says no beside a tick, but beside numbers it is a weight left out.
        denials |= {""} if in_words else set()
        denied = np.fromiter(map(denials.__contains__, body.texts), bool)[column] & paired
        for row in np.flatnonzero(denied)[:1].tolist():
            cells = shown(body.delimiter.join(body.row(row)))
            if answers:
                message = f"column {place + 1} may say that {cells} is no edge: delete such rows"
                raise body.error(message + _override(ends), row)
            body.source.warn(f"rows with a weight of 0, such as {cells}, are read as edges")


def check_rows(body: Table, ends: tuple[int, int]) -> None:
    """Refuse rows that are something other than an edge or a lone vertex."""
    (tails, heads), override = map(body.column, ends), _override(ends)
    if not heads[-1]:
        check_last_line(body.source, body.holds(tails[:-1], heads)[tails[-1]])
    last = body.texts[tails[-1]]
    if re.fullmatch(r"(grand )?totals?:?|sum", last, re.I) and (body.codes == tails[-1]).sum() == 1:
        raise body.error(
            f"{shown(last)} looks like a sum, not a vertex: delete the row{override}", -1
        )
    for text in body.distinct(tails[tails == heads]):
        if not text.strip("-=_"):
            raise body.error_at(f"a row of {shown(text)} is no edge: delete it{override}", text)
    one_row_each = body.holds(tails).sum() == len(tails)
    if heads.all() and not one_row_each and len(body.texts) > _TYPED_BY_HAND:
        return
    known = set(body.distinct(tails[heads > 0], heads))
    numbered = len(known) > 2 and all(map(NUMBER.fullmatch, known))
    longest = max((len(text.split()) for text in known), default=1)
    apart = np.diff(body.lines, prepend=body.lines[0]) > 1
    footers = set(body.distinct(tails[apart & (heads == 0)]))
    for text in body.distinct(tails[heads == 0]):
        if text in known or (numbered and NUMBER.fullmatch(text) and "," not in text):
            continue
        if _holds_several(text, known):
            problem = "has another delimiter than the other lines: use one throughout"
        elif numbered or _NOTE.search(text) or (text in footers and " " in text):
            problem = "looks like a note, not a vertex: start the line with #"
        else:
            if len(text.split()) > longest + 1:
                body.source.warn(f"{shown(text)} is read as a vertex with no neighbors")
            continue
        raise body.error_at(f"{shown(text)} {problem}{override}", text)
    owners = set(body.distinct(tails)) if one_row_each else set()
    if owners and all(text.endswith(":") for text in owners):
        raise body.error(f"this looks like lists of neighbors: give --format adjlist{override}", 0)
    rowless = np.flatnonzero(body.holds(heads) & ~body.holds(tails))
    for text in body.distinct(rowless) if owners or len(known) <= _TYPED_BY_HAND else ():
        known.remove(text)
        pieces = split_cell(text, known)
        known.add(text)
        if (len(pieces) > 1 and known.issuperset(pieces)) or _holds_several(text, owners):
            message = f"{shown(text)} looks like several neighbors: give --format adjlist{override}"
            raise body.error_at(message, text)


def _holds_several(text: str, known: set[str]) -> bool:
    return len(pieces := split_cell(text, known)) > 1 and not known.isdisjoint(pieces)


def check_labels(body: Table, texts: Sequence[str], ends: tuple[int, int], strict: bool) -> None:
    """Refuse labels that a wrong split leaves, and tell of those that look like slips."""
    override = _override(ends)
    joined = "\0".join(["", *texts, ""])
    if "\n" in joined:
        text = next(text for text in texts if "\n" in text)
        raise body.error_at("a quotation mark is not closed on its line", text)
    if strict and (match := re.search(r"\0([(\[][^)\]\0]*+)\0", joined)):
        raise body.error_at(
            f"{shown(match[1])} is part of something in brackets: remove the brackets around an "
            f"edge, or quote a label that contains the delimiter{override}",
            match[1],
        )
    if strict and ".0\0" in joined:
        twins = set(re.findall(r"\0([0-9]++)\.0(?=\0)", joined))
        for text in filter(twins.__contains__, texts):
            message = f"both {text} and {text}.0 occur: write each vertex in one way{override}"
            raise body.error_at(message, f"{text}.0")
    if padded := {m[1]: m[0][1:] for m in re.finditer(r"\x000+([0-9]+)(?=\0)", joined)}:
        for text in islice(filter(padded.__contains__, texts), 1):
            body.source.warn(
                f"{shown(padded[text])} and {shown(text)} are read as two vertices; "
                "did a spreadsheet drop the zeros?"
            )
    if len(texts) > _TYPED_BY_HAND:
        return
    spelled: dict[str, str] = {}
    for text in texts:
        other = spelled.setdefault(unicodedata.normalize("NFKC", text).casefold().rstrip("."), text)
        if other != text and len(text) > 1:
            body.source.warn(f"{shown(other)} and {shown(text)} are read as two vertices")
            break
    strays = [text for text in texts if not text.isdigit()]
    if 0 < len(strays) <= len(texts) // 10:
        body.source.warn(f"{shown(strays[0])} is read as a vertex, though most are numbers")
