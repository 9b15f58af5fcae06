"""Adjacency matrices in a table: with or without their size, and labels above and to the left."""

import re
from dataclasses import replace

import numpy as np

from kempe.io.building import loopless_graph
from kempe.io.cells import read_table
from kempe.io.headers import TOP
from kempe.io.input_file import InputFile
from kempe.io.kinds import ROW_NUMBERS, are_default_names, named_ends
from kempe.io.labels import NUMBER, Names, as_integer, mark, typed
from kempe.io.table import Table
from kempe.io.vertices import TOTAL, UNLIKE
from kempe.model.attributes import MISSING
from kempe.model.graph import Graph
from kempe.typing import Array

# What a diagonal may hold.
_CELL = re.compile(rf"{NUMBER.pattern}|{MISSING.pattern}|[Ii]nf")
# The entries under the vertices' labels, each row's vertex, and whether the rows have labels too.
Square = tuple[Table, Array, bool]


def read_matrix(file: InputFile) -> Graph:
    """Read a graph from a square adjacency matrix of numbers, or of marks such as x or yes."""
    table = read_table(file)
    if not (square := _square(table)):
        raise file.error(
            f"{len(table)} rows of {table.width} cells are not a square, or its rows and columns "
            "lack the same distinct labels"
        )
    return _graph(*square[:2])


def plain_matrix(table: Table) -> Graph | None:
    """Read a table as an adjacency matrix if it clearly is one, or else return None.

    If it may as well be an edge list, an InputError asks the user.
    """
    if table.width < 3 or not (square := _square(table)):
        return None
    body, rows, labeled = square
    n, cells, by_default = len(body), body.codes[np.argsort(rows)], are_default_names(body.names)
    entries = cells * ~np.eye(n, dtype=bool)
    if None in map(mark, body.distinct(entries)):
        return None
    if not (labeled and (n > 3 or not by_default) and (n > 2 or not table.codes[0, 0])):
        ends_named = not by_default and named_ends(body.names) and max(map(len, body.names)) > 1
        if not cells.all() or (ends_named and n < 5):
            return None
        if body.all_numbers(entries) and body.where(_is_not_bit, cells).any():
            values = np.unique(list(map(as_integer, body.texts)), return_inverse=True)[1][cells]
            said, symmetric = body.where(mark, cells), (values == values.T).all()
            halved = not (np.triu(said, 1).any() and np.tril(said, -1).any())
            if n == 2 or (n < 5 and not (symmetric or halved) and said.diagonal().any()):
                return None
            # Three weighted edges can be symmetric by chance.
            three = n == 3 == len({frozenset(x) for x in cells[:, :2].tolist() if x[0] != x[1]})
            if three or not (symmetric or (n > 3 and (halved or not said.diagonal().any()))):
                raise table.file.error(
                    "this may be a matrix or a list of edges: give --format matrix, or --columns "
                    "with the two that hold an edge's ends"
                )
    if table.file.options.keep_zeros:
        raise table.file.error("in a matrix 0 is no edge: drop --keep-zeros, or give --columns")
    return _graph(body, rows)


def _is_not_bit(text: str) -> bool:
    return as_integer(text) not in ("0", "1")


def _square(table: Table) -> Square | None:
    """Separate a square matrix's entries from any size, title and labels, or return None."""
    if not 0 < len(table) <= table.width + TOP:
        return None
    top = int(table.codes[:, 1:].any(axis=1).argmax())
    n, header = len(table) - top, table.file.options.header
    sized = top == 1 and table.row(0) in ([str(n)], [str(n - 1)])
    if top and not sized and NUMBER.fullmatch(table.row(0)[0]):
        return None
    if sized and header is None:
        header = table.row(0) != [str(n)]
    table = replace(table.select(slice(top, None)), title=table.row(0)[0] * (top > sized))
    names, body = table.row(0), table.select(slice(1, None))
    left = [body.texts[code] for code in body.codes[:, 0].tolist()]
    corner, names = names[: -len(body)], names[-len(body) :]
    names = left if list(map(str.lower, names)) == list(map(str.lower, left)) else names
    if len(body) and len(set(names) - {""}) == len(body) and len(corner) < 2:
        body = replace(body, names=tuple(names))
        # Without labels too, the first row of a symmetric matrix equals its first column.
        labeled = set(names) == set(left)
        entries = (_CELL.fullmatch(x) or mark(x) is not None for x in left)
        if labeled and any(map(_CELL.fullmatch, corner)) and all(entries):
            labeled = _has_labels(table, header)
        counted = body.counts_rows(0) and all(map(ROW_NUMBERS.fullmatch, corner))
        if body.width == n and (labeled or (counted and body.codes[:, -1].any())):
            rows = Names("vertex", names).find_all(left) if labeled else range(n - 1)
            return replace(body, codes=body.codes[:, 1:]), np.array(rows), labeled
        if body.width == n - 1 and not corner:
            return body, np.arange(n - 1), False
    return (table, np.arange(n), False) if n == table.width else None


def _has_labels(table: Table, header: bool | None) -> bool:
    """Whether a matrix's first row and column, which may be numbers, are labels and not entries.

    The user's option `header` decides. Without it they are entries, but whole numbers other than 0
    and 1 beside a corner of 0 or NA raise an InputError that asks.
    """
    corner, *top = map(as_integer, table.row(0))
    blank = corner == "0" or MISSING.fullmatch(corner)
    whole = all(text.isdigit() for text in filter(_CELL.fullmatch, top))
    if header is None and blank and whole and any(map(_is_not_bit, top)):
        raise table.error(
            "this row and the first column may be a matrix's labels: give --header if so, "
            "--no-header if they are entries, or --columns if each row is an edge",
            0,
        )
    return bool(header)


def _graph(body: Table, rows: Array) -> Graph:
    """Build the graph of an adjacency matrix, whose row i is that of vertex `rows[i]`."""
    if (value := body.file.options.edge_values) not in (None, "weight"):
        raise body.file.error(f"this is a matrix, whose entries are named 'weight', not {value!r}")
    if body.names and re.fullmatch(TOTAL, body.names[-1]):
        raise body.error(f"{body.shown(row := rows.argmax())} {UNLIKE}, and its column", row)
    diagonal = rows[:, None] == np.arange(len(body))
    said = body.ticks(body.codes * ~diagonal)
    # An x on the diagonal only strikes the cell out.
    said |= body.where(lambda text: text not in "xX" and mark(text), body.codes * diagonal)
    body.tell(f"a matrix of {len(body):,} rows")
    tails, heads = said.nonzero()
    values = replace(body, lines=body.lines[tails]).numbers(body.codes[said]) if value else None
    nodes = typed(list(body.names)) or range(len(body))
    return loopless_graph(body.file, nodes, np.column_stack([rows[tails], heads]), values)
