"""Tables with a row for each vertex: lists of neighbors, and adjacency matrices."""

import re
from array import array
from collections import defaultdict
from itertools import count

import numpy as np

from kempe.io.building import loopless_graph
from kempe.io.headers import find_start, names_an_edge
from kempe.io.labels import NUMBER, split_cell, typed
from kempe.io.source import Source, shown
from kempe.io.table import Table, read_table
from kempe.kernels.jit import Array
from kempe.model.graph import Graph

_CHECKS = {"✓", "✔", "✔\ufe0f", "✅"}
_YES = {"x", "y", "yes", "true", "ok", *_CHECKS}
_NO = {"", "-", "n", "no", "false"}
_COLON = re.compile(r"^[^#%\n,;\t]*:(?:\s|$)", re.MULTILINE)


def mark(text: str) -> bool | None:
    """Whether a cell of a grid says yes, or None if it says neither yes nor no."""
    if NUMBER.fullmatch(text):
        return bool(re.search("[1-9]", text.lower().partition("e")[0]))
    return True if text.lower() in _YES else False if text.lower() in _NO else None


def ticks(table: Table, codes: Array) -> set[str]:
    """The marks among some cells that say yes. Beside a check mark, x is a cross."""
    said = set(filter(mark, table.distinct(codes)))
    crosses = said & {"x", "X"}
    if not crosses or crosses == said:
        return said
    if said.isdisjoint(_CHECKS):
        message = f"beside {shown(min(said - crosses))}, x may mean yes or no: write yes and no"
        raise table.error_at(message, min(crosses))
    return said - crosses


def read_adjacency_list(source: Source, header: bool | None, delimiter: str | None) -> Graph:
    """Each row is a vertex and then its neighbors, in a cell each or all in one."""
    colons = len(_COLON.findall(source.text[:10000])) > 1
    table = read_table(source, delimiter or (":" if colons else None))
    if not len(table):
        raise source.error("there are no vertices in it")
    body = table.below(0 if header is False else find_start(table, header)[0])
    if not (owners := body.column(0)).all():
        raise body.error("the first vertex is missing: fill in the cell", owners.argmin())
    known = set(body.distinct(owners))
    position: dict[str, int] = defaultdict(count().__next__)
    tails = [position[body.texts[code]] for code in owners.tolist()]
    ends = array("I")
    for tail, cells in zip(tails, body.filled(), strict=True):
        for _, cell in cells[1:]:
            for name in split_cell(cell, known):
                ends.extend((tail, position[name]))
    return loopless_graph(source, typed(list(position)), ends)


def is_matrix(table: Table) -> bool:
    """Whether a table is plainly an adjacency matrix rather than an edge list."""
    if table.width < 3 or not table.width - 1 <= len(table) <= table.width + 1:
        return False
    if _labels_rows(table) and len(table) > 3:
        body = table.below(1)
        return all(mark(text) is not None for text in body.distinct(body.codes[body.places > 0]))
    square = table.below(len(table) - table.width) if len(table) >= table.width else None
    if (
        square is None
        or (square.sizes != table.width).any()
        or not square.all_numbers(square.codes)
    ):
        return False
    binary = set(square.distinct(square.codes)) <= {"0", "1"}
    if not binary and any(map(mark, square.distinct(square.codes[square.rows == square.places]))):
        return False
    cells = square.codes.reshape(table.width, -1)
    symmetric = (cells == cells.T).all()
    headed = len(table) > table.width and names_an_edge(table.row(0))
    if symmetric if headed else table.width == 3 and not (symmetric or binary):
        raise table.source.error(
            "this may be a matrix or a list of edges: give --format matrix, or --columns with "
            "the two that hold an edge's ends"
        )
    return not headed


def _labels_rows(table: Table) -> bool:
    """Whether the first row ends in the labels of the others."""
    names, body = table.row(0), table.below(1)
    # Without labels too, the first row of a symmetric matrix equals its first column.
    numbers_only = len(names) > len(body) and NUMBER.fullmatch(names[0])
    left = [body.texts[code] for code in body.column(0).tolist()]
    return names[-len(body) :] == left and not numbers_only


def matrix_graph(table: Table) -> Graph:
    """A square of numbers or marks, with or without the labels above it and to its left."""
    if not len(table):
        raise table.source.error("there is no matrix in it")
    names, body = table.row(0), table.below(1)
    if _labels_rows(table):
        names, shift = names[-len(body) :], 1
    elif len(table) == table.width + 1:
        shift = 0
    elif len(table) == table.width:
        names, body, shift = [], table, 0
    else:
        raise table.source.error(f"{len(table)} rows of {table.width} cells are not a square")
    if names and (len(set(names) - {""}) != len(body) or body.width - shift > len(body)):
        raise table.error("each column of the matrix needs a label of its own", 0)
    nodes = typed(names) if names else range(len(body))
    inner = body.places >= shift
    for text in body.distinct(body.codes[inner]):
        if mark(text) is None:
            raise body.error_at(
                f"{shown(text)} is not a number or a mark; if it labels a row, rows and columns "
                "need the same labels in the same order",
                text,
            )
    diagonal = body.rows == body.places - shift
    # An x on the diagonal only strikes the cell out.
    said = ticks(body, body.codes[inner & ~diagonal])
    said |= {
        text for text in body.distinct(body.codes[diagonal]) if text not in "xX" and mark(text)
    }
    inner &= np.array([text in said for text in body.texts])[body.codes]
    pairs = np.column_stack([body.rows[inner], body.places[inner] - shift])
    return loopless_graph(table.source, nodes, pairs)
