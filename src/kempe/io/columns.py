"""Which two columns of a table hold an edge's ends, and which rows they make edges of."""

import re
from typing import Any

import numpy as np

from kempe.io.cells import BLANKS
from kempe.io.headers import (
    ROW_NUMBERS,
    are_default_names,
    may_have_row_numbers,
    named_ends,
    row_number_columns,
)
from kempe.io.input_file import shown
from kempe.io.labels import NUMBER, mark
from kempe.io.table import Table
from kempe.typing import Array

_WEIGHT = re.compile(r"(?i)weights?|cost|length|distance|count|value")
# A weight is looked for among this many columns.
_WIDEST = 20


def chosen_columns(body: Table, columns: list[str]) -> list[int]:
    """The columns that a user gave by number from 1, or by name."""
    places = []
    for column in columns:
        if column.isdecimal() and int(column) <= body.width and "0" not in columns:
            places.append(int(column) - 1)
        elif column in body.names:
            if may_have_row_numbers(body):
                raise body.file.error("the header is one cell short: give --columns as numbers")
            places.append(body.names.index(column))
        else:
            raise body.file.error(f"there is no column {column!r} among {_listed(body)}")
    return places


def label_columns(body: Table, value: str | None = None) -> list[int]:
    """The columns that may hold labels, at least two: all but weights and row numbers."""
    every = range(max(body.width, len(body.names), 2))
    valued = chosen_columns(body, [value] if value else [])
    places = [p for p in every if p not in valued and not _WEIGHT.fullmatch(body.name(p))]
    del places[: min(row_number_columns(body), max(len(places) - 2, 0))]
    return places if len(places) > 1 else list(every)


def find_ends(body: Table, value: str | None) -> list[int]:
    """The columns named like the ends, or else the first two if no other may hold vertices."""
    places = label_columns(body, value)
    ends, further = places[:2], places[2:]
    pairs = [list(pair) for pair in named_ends(body.names) if set(pair) <= set(places)]
    if pairs and ends not in pairs:
        sharing = [pair for pair in pairs if body.share(*map(body.column, pair))]
        pairs = sharing or pairs
        rival = (not sharing or body.share(*map(body.column, ends))) and not body.counts_rows(0)
        pairs = [ends] * (rival and set(ends).isdisjoint(pairs[0])) + pairs
        if len(pairs) > 1:
            choices = " or ".join(f"--columns {tail + 1},{head + 1}" for tail, head in pairs[:4])
            raise body.file.error(f"which of {_listed(body)} hold an edge's ends? Give {choices}")
        ends = pairs[0]
    extra = np.isin(body.places, [p for p in further if not pairs or p >= len(body.names)])
    if extra.any() and _may_be_vertices(body, ends, extra):
        row = body.rows[extra.argmax()]
        raise body.error(
            f"{shown(body.delimiter.join(body.row(row)))} has more than two cells: give "
            f"--columns A,B with an edge's two ends among {_listed(body)}, --format adjlist if a "
            "row lists a vertex's neighbors, or another --format, such as matrix; quote a label "
            "that contains the delimiter",
            row,
        )
    return ends


def _listed(body: Table) -> str:
    return f"columns 1 to {body.width}" + f" ({shown(', '.join(body.names))})" * bool(body.names)


def _may_be_vertices(body: Table, ends: list[int], extra: Array) -> bool:
    """Whether some further cells may be vertices, and not just something said of an edge."""
    codes, (tails, heads) = body.codes[extra], map(body.column, ends)
    shared = body.share(codes, tails) or body.share(codes, heads)
    unnamed = body.places[extra].max() >= len(body.names)
    if (body.names and not body.name(ends[0])) or may_have_row_numbers(body):
        return True
    if not body.all_numbers(codes):
        return shared or unnamed or body.all_numbers(tails) != body.all_numbers(heads)
    distinct = body.holds(tails).sum() == len(body)
    if not body.all_numbers(heads) or not body.alike(body.distinct(codes[:200]), heads):
        return distinct and body.all_numbers(tails) and not body.all_numbers(heads)
    if shared and not unnamed and not are_default_names(body.names[ends[0] :]):
        return True
    # Whole weights look like vertices. Row numbers, and lists of neighbors, never start alike.
    if unnamed and np.ptp(body.sizes[body.sizes > 1]):
        return True
    constant = body.delimiter == BLANKS and not np.ptp(codes) and not np.ptp(body.sizes)
    return distinct and not constant and (shared or body.counts_rows(ends[0]))


def edge_rows(body: Table, ends: list[int], keep_zeros: bool | None, valued: Any = ()) -> Array:
    """For each row, whether it is an edge. Ask about those with a weight of 0, or that say no."""
    paired, weighed = body.column(ends[1]) > 0, False
    others = [place for place in range(min(body.width, _WIDEST)) if place not in ends]
    others.sort(key=lambda p: (p not in valued, not _WEIGHT.fullmatch(body.name(p)), p < max(ends)))
    for place in () if keep_zeros else others:
        if place in valued and keep_zeros is None:
            # A coupling of 0 is no edge, so there is nothing to ask.
            weighed = True
            continue
        unnamed = body.names and ROW_NUMBERS.fullmatch(body.name(place))
        if body.name(place).lower() in ("id", "key") or (
            place < min(ends) and (unnamed or body.counts_rows(place))
        ):
            continue
        texts = body.distinct(column := body.column(place))
        if any(map(NUMBER.fullmatch, texts)):
            # A blank says no beside a tick, but beside numbers it is a weight left out.
            denied = body.where(lambda text: mark(text) is False, column) & (not weighed)
            weighed = True
        else:
            answers = texts and None not in map(mark, texts)
            denied = ~body.ticks(column) if answers else np.zeros_like(paired)
        for row in np.flatnonzero(denied & paired)[:1] if keep_zeros is None else ():
            raise body.error(
                f"column {place + 1} may say that {shown(body.delimiter.join(body.row(row)))} is "
                "no edge: give --drop-zeros if so, or --keep-zeros if every row is an edge",
                row,
            )
        paired &= ~denied
    return paired
