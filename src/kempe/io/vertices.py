"""From the texts of a table to the vertices that they name."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from kempe.io.building import numbered_labels
from kempe.io.input_file import InputFile, shown
from kempe.io.labels import MISSING, PLAIN_INTEGER, WKT, as_integer, loosened, typed
from kempe.io.table import Table
from kempe.typing import Array


def labeled(body: Table, codes: Array, merge: bool | None) -> tuple[Sequence[Any], Array]:
    """Integers in ascending order, or else texts in order of appearance, and the cells' there."""
    used, positions = body.in_order_of_appearance(codes)
    nodes, merged = vertices(body.file, list(map(body.texts.__getitem__, used.tolist())), merge)
    if nodes and isinstance(nodes[0], int):
        nodes, ranks = numbered_labels(np.array(nodes, np.int64))
        merged = ranks.take(merged)
    elif len(nodes) == len(used):
        return nodes, positions
    return nodes, merged.astype(np.uint32).take(positions)


def vertices(file: InputFile, texts: list[str], merge: bool | None) -> tuple[Sequence[Any], Array]:
    """The vertices that distinct texts name, in their order, and each text's position there."""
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
    if not (plain := joined.isascii() and "  " not in joined):
        unite(loosened)
    if merge is not False and not (plain and joined.islower() and "." not in joined):
        unite(_spelling, ask=merge is None)
    padded = {match[1]: match[0][1:] for match in re.finditer(r"\x000+([0-9]+)(?=\0)", joined)}
    if twin := next(filter(padded.__contains__, texts), None) if padded else None:
        both = f"{shown(padded[twin])} and {shown(twin)}"
        file.warn(f"{both} are read as two vertices; did a spreadsheet drop the zeros?")
    return typed(texts), positions


def _spelling(text: str) -> str:
    return as_integer(unicodedata.normalize("NFKC", text).casefold().removesuffix("."))


def check_brackets(table: Table) -> None:
    """Refuse the half of a tuple that a wrong split leaves."""
    joined = "\0".join([*table.texts, ""])
    if match := re.search(r"\0([(\[][^)\]\0]*+)\0", joined):
        raise table.error_at(
            f"{shown(match[1])} is part of something in brackets: remove the brackets around an "
            "edge, or quote a label that contains the delimiter",
            match[1],
        )


def check_labels(body: Table, codes: Array, vouched: Array) -> None:
    """Refuse a label of several lines, or one such as `NA` unless it is among `vouched`."""
    for text in body.distinct(codes) if '"' in body.file.text else ():
        if "\n" in text:
            raise body.error_at("a quotation mark is not closed on its line", text)
    for text in filter(WKT.match, body.distinct(codes[:100])):
        message = "is a geometry, not a label: save the map as GeoJSON, a shapefile or a GeoPackage"
        raise body.error_at(f"{shown(text)} {message}", text)
    doubtful = np.flatnonzero(body.holds(codes) & ~body.holds(vouched))
    for text in filter(MISSING.fullmatch, body.distinct(doubtful)):
        raise body.error_at(
            f"{shown(text)} may mean no neighbor: if so, leave the cell empty; if it is a vertex, "
            "add a row that has it first and no neighbor",
            text,
        )
