"""Convert a table's cells to vertices, and reject labels that are probably mistakes."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import filterfalse, islice
from typing import Any

import numpy as np

from kempe.io.building import numbered_labels
from kempe.io.input_file import InputFile, shown
from kempe.io.labels import (
    BROKEN_CELL,
    NUMBER,
    PLAIN_INTEGER,
    SHEET_ERROR,
    WKT,
    as_integer,
    is_tick,
    loosened,
    split_cell,
    typed,
)
from kempe.io.table import Table
from kempe.model.attributes import MISSING, spelling
from kempe.typing import Array

# A cell is searched for several labels only where a person may have typed it.
TYPED_BY_HAND = 10**4
TOTAL = r"(?i:(?:grand |sub-?)?totals?)(?::| ?\([^)\0]*\))?"
_SUMMARY = re.compile(rf"{TOTAL}|(?i:sum|average|mean):?")
NOTE = re.compile(r": |^\(.*[a-z].*\)$|^\W{3,}$")
# Excel saves a number of 12 digits or more in CSV as it shows it, rounded to six.
_ROUNDED = r"\d[.,]\d{1,5}E\+(?:1[1-9]|2\d)"
_DITTO = "[\"〃”″]|''|[Dd]itto"
UNLIKE = "is unlike the other rows: if it is a total or a note, delete it"
_AS_TYPED = " (--keep-spellings takes every label as it is typed)"


def labeled(body: Table, codes: Array, merge: bool | None) -> tuple[Sequence[Any], Array]:
    """Turn the cells `codes` into vertices: return the labels, and each cell's position in them.

    Integers are sorted, and texts are in order of appearance. `merge` says whether spellings that
    differ in case or accents are one vertex; if it is None, they are an InputError.
    """
    texts, positions = body.in_order_of_appearance(codes)
    nodes, merged = vertices(body.file, texts, merge)
    if nodes and isinstance(nodes[0], int):
        nodes, ranks = numbered_labels(np.array(nodes, np.int64))
        merged = ranks.take(merged)
    elif len(nodes) == len(texts):
        return nodes, positions
    return nodes, merged.astype(np.uint32).take(positions)


def vertices(file: InputFile, texts: list[str], merge: bool | None) -> tuple[Sequence[Any], Array]:
    """Turn distinct texts into vertex labels, and return those and each text's position in them.

    The order is kept, and texts that all spell integers become ints. Spellings that differ in case
    or accents are merged if `merge` is True, kept apart if False, and an InputError if None.
    """
    positions = np.arange(len(texts))

    def unite(key: Callable[[str], str], ask: bool = False) -> None:
        nonlocal texts, positions
        first: dict[str, int] = {}
        twins = [first.setdefault(key(text), place) for place, text in enumerate(texts)]
        for place in np.flatnonzero(twins != np.arange(len(texts)))[:1] if ask else ():
            raise file.error(
                f"{shown(texts[twins[place]])} and {shown(texts[place])} may be one vertex: give "
                "--merge-spellings if so, or --keep-spellings if they are two"
            )
        kept, merged = np.unique(twins, return_inverse=True)
        texts, positions = [texts[place] for place in kept.tolist()], merged.take(positions)

    if (nodes := typed(texts)) is not texts:
        return nodes, positions
    if all(PLAIN_INTEGER.fullmatch(as_integer(text)) for text in texts):
        unite(as_integer)
        return list(map(int, map(as_integer, texts))), positions
    joined = "\0".join(["", *texts, ""])
    if not (plain := joined.isascii() and not any(x in joined for x in ("  ", "\n", ":"))):
        unite(loosened)
    plain = plain and joined.islower() and not any(sign in joined for sign in ".,;")
    if merge is not False and not plain:
        unite(lambda text: as_integer(spelling(text)), ask=merge is None)
    padded = {match[1]: match[0][1:] for match in re.finditer(r"\x000+([0-9]+)(?=\0)", joined)}
    if twin := next(filter(padded.__contains__, texts), None) if padded else None:
        both = f"{shown(padded[twin])} and {shown(twin)}"
        file.warn(f"{both} are read as two vertices; did a spreadsheet drop the zeros?")
    return typed(texts), positions


def refuse_broken_cells(body: Table, codes: Array) -> None:
    """Refuse what a spreadsheet shows in place of a value, such as `#REF!`."""
    refuse_texts(body, codes, SHEET_ERROR, "{} " + BROKEN_CELL)


def refuse_texts(body: Table, codes: Array, pattern: str, message: str) -> None:
    """Raise an InputError at the first of the cells `codes` whose whole text matches `pattern`."""
    if found := set(re.findall(f"\0({pattern})(?=\0)", body.joined())):
        body.refuse(codes, body.where(found.__contains__, codes), message)


def refuse_ticks(body: Table, codes: Array, advice: str) -> None:
    """Refuse columns of labels, the cells `codes`, in which a row repeats a tick such as 1 or x.

    Nobody lists a label twice in a row, so this is a grid of ticks whose header was not understood.
    """
    if codes.shape[1] > 1:
        ticks = np.sort(codes * body.where(is_tick, codes), axis=1)
        twice = (ticks[:, 1:] == ticks[:, :-1]) & (ticks[:, 1:] > 0)
        body.refuse(
            ticks[:, 1:], twice, f"{{}} stands twice in this row, as a tick would: {advice}"
        )


def refuse_total(body: Table, codes: Array) -> None:
    """Raise InputError at a row of totals or averages, which would otherwise become a vertex.

    Such a row starts with a word like "Total" that no other column of `codes` holds, and has only
    numbers beside it.
    """
    named = body.where(_SUMMARY.fullmatch, codes[-TYPED_BY_HAND:, 0])
    for row in np.flatnonzero(named[::-1]).tolist():
        once = not (codes[:, 1:] == codes[-1 - row, 0]).any()
        if once and all(map(NUMBER.fullmatch, body.distinct(codes[-1 - row, 1:]))):
            raise body.error(f"{body.shown(-1 - row)} {UNLIKE}", -1 - row)


def check_labels(body: Table, codes: Array, vouched: Array) -> None:
    """Refuse cells that cannot be labels, such as spreadsheet errors, geometries and ditto marks.

    The cells are `codes`, as indices into `body.texts`. Texts such as `NA` are refused unless they
    also occur in the cells `vouched`. `--keep-spellings` admits labels that merely look wrong.
    """
    refuse_broken_cells(body, codes)
    message = "{} is a geometry, not a label: save the map as GeoJSON, a shapefile or a GeoPackage"
    body.refuse(codes, body.where(WKT.match, codes[:100]), message)
    refuse_texts(body, codes, _DITTO, "{} is a ditto mark: write the label out")
    doubtful = codes * ~body.holds(vouched)[codes]
    message = (
        "{} may mean no neighbor: if so, leave the cell empty; a vertex of that name needs a row"
    )
    body.refuse(codes, body.where(MISSING.fullmatch, doubtful), message + " of its own")
    if body.file.options.merge_spellings is False:
        return
    message = "{} is part of something in brackets: remove those around an edge, or quote it"
    refuse_texts(body, codes, r"[(\[][^)\]\0]*+", message)
    message = "{} is a long number that a spreadsheet rounded: save the column as text"
    refuse_texts(body, codes, _ROUNDED, message + _AS_TYPED)
    refuse_total(body, codes)
    texts = list(islice(filterfalse(NUMBER.fullmatch, body.distinct(codes)), 2))
    if len(texts) == 1 and len(body) > 2 and (odd := body.where(texts[0].__eq__, codes)).sum() == 1:
        raise body.error(f"{body.shown(row := odd.any(axis=1).argmax())} {UNLIKE}{_AS_TYPED}", row)


def refuse_compound_labels(body: Table, codes: Array, known: Array | None, advice: str) -> None:
    """Raise an InputError, with `advice`, if one of the cells `codes` seems to list several labels.

    It does if all its parts are labels, or if one is and commas or the like part them. The labels
    are the cells `known` or, with None, `codes` themselves and any part that two of them share.
    """
    texts = body.distinct(codes[:TYPED_BY_HAND])
    if texts := [text for text in texts if re.search(r"[ ,;|/&+\n]", text)]:
        labels = set(body.distinct(codes if known is None else known))
        parts = Counter(part for text in texts for part in {*split_cell(text, set())} - {text})
        labels |= {part for part, times in parts.items() if times > 1 and known is None}

        def is_compound(text: str) -> bool:
            parts = split_cell(text, labels, whole=False)
            found = sum(part in labels for part in parts)
            return len(parts) > 1 and found >= (1 if re.search("[,;|\n]", text) else len(parts))

        compound = body.where(set(filter(is_compound, texts)).__contains__, codes)
        body.refuse(codes, compound, f"{{}} is made of other labels: {advice}{_AS_TYPED}")
