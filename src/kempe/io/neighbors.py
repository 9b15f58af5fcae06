"""Tables with a row for each vertex: lists of neighbors, and adjacency matrices."""

import re
from array import array
from collections import defaultdict
from dataclasses import replace
from itertools import count

import numpy as np

from kempe.io.building import loopless_graph
from kempe.io.cells import read_table
from kempe.io.columns import label_columns
from kempe.io.headers import ROW_NUMBERS, TOP, are_default_names, below_header, named_ends
from kempe.io.input_file import InputFile, shown
from kempe.io.keyed import as_floats
from kempe.io.labels import MISSING, NUMBER, Names, as_integer, mark, split_cell, typed
from kempe.io.options import TableOptions
from kempe.io.table import Table
from kempe.io.vertices import check_brackets, vertices
from kempe.model.graph import Graph
from kempe.typing import Array

# How `write_adjlist` starts a file.
BY_NETWORKX = rb"#.*\s+# GMT "
# What a diagonal may hold.
_CELL = re.compile(rf"{NUMBER.pattern}|{MISSING.pattern}|[Ii]nf")
_COLON = re.compile(rb"^[^#%\n,;\t\0]*:(?:\s|$)", re.MULTILINE)


def read_adjacency_list(file: InputFile, options: TableOptions) -> Graph:
    """Each row is a vertex and then its neighbors, in a cell each or all in one."""
    colons = len(_COLON.findall(file.raw[:10000])) > 1
    table = read_table(file, options.delimiter or (":" if colons else None))
    check_brackets(table)
    if len(table) > 1 and table.width == 2 and table.where("0".__eq__, table.column(1)).all():
        raise file.error(
            "this may be NetworkX's multiline adjacency list, with no edges: if so, save it with "
            "write_adjlist; if each row is an edge, give --format edgelist"
        )
    by_networkx = re.match(BY_NETWORKX, file.raw)
    body = below_header(table, False if by_networkx else options.header)
    listed = [place for place, name in enumerate(body.names) if name.lower().startswith("neighbo")]
    own = next(place for place in label_columns(body) if place not in listed[:1]) if listed else 0
    named = [place for place, name in enumerate(body.names) if listed and name]
    others = {*range(own + 1), *named} - {*listed}
    if not (owners := body.column(own)).all():
        raise body.error("the first vertex is missing: fill in the cell", owners.argmin())
    known = set(body.distinct(owners))
    if by_networkx and not len(body) == len(known) == len(body.distinct(body.codes)):
        raise file.error("each vertex needs one row: does a label contain the delimiter?")
    position: dict[str, int] = defaultdict(count().__next__)
    tails = [position[body.texts[code]] for code in owners.tolist()]
    ends = array("I")
    for tail, cells in zip(tails, body.filled(), strict=True):
        for place, cell in cells:
            for name in () if place in others else split_cell(cell, known):
                ends.extend((tail, position[name]))
    nodes, merged = vertices(file, list(position), options.merge_spellings)
    body.tell(vertices=[own])
    return loopless_graph(file, nodes, merged.take(ends))


def read_matrix(file: InputFile, options: TableOptions) -> Graph:
    """A square of numbers or marks, with or without its size, and labels above and to its left."""
    table = read_table(file, options.delimiter)
    if not (square := _square(table, options.header)):
        raise file.error(
            f"{len(table)} rows of {table.width} cells are not a square, or its rows and columns "
            "lack the same distinct labels"
        )
    return _matrix_graph(*square, options.edge_values)


def plain_matrix(table: Table, options: TableOptions) -> Graph | None:
    """The graph of a table that is a matrix rather than an edge list, or else None."""
    if table.width < 3 or not (square := _square(table, options.header)):
        return None
    value = options.edge_values
    body, shift, rows = square
    n, codes, names = len(body), body.codes[body.places >= shift], body.names[shift:]
    diagonal = (rows[body.rows] == body.places - shift)[body.places >= shift]
    texts, by_default = body.distinct(codes[~diagonal]), are_default_names(names)
    if None in map(mark, texts):
        return None
    labeled = shift and set(names) == set(body.distinct(body.column(0)))
    if labeled and (n > 3 or not by_default) and (n > 2 or not body.name(0)):
        return _matrix_graph(*square, value)
    ends_named = not by_default and named_ends(names) and max(map(len, names)) > 1
    if codes.size < n * n or (ends_named and n < 5):
        return None
    cells = codes.reshape(n, n)[np.argsort(rows)]
    values = np.unique(list(map(as_integer, body.texts)), return_inverse=True)[1][cells]
    said = body.where(mark, cells)
    symmetric = (values == values.T).all()
    if body.all_numbers(codes[~diagonal]) and body.where(_is_not_bit, codes).any():
        halved = not (np.triu(said, 1).any() and np.tril(said, -1).any())
        if n == 2 or (n < 5 and not (symmetric or halved) and said.diagonal().any()):
            return None
        # Three weighted edges can be symmetric by chance.
        three_edges = n == 3 == len({frozenset(x) for x in cells[:, :2].tolist() if x[0] != x[1]})
        if three_edges or not (symmetric or (n > 3 and (halved or not said.diagonal().any()))):
            raise table.file.error(
                "this may be a matrix or a list of edges: give --format matrix, or --columns with "
                "the two that hold an edge's ends"
            )
    return _matrix_graph(*square, value)


def _is_not_bit(text: str) -> bool:
    return as_integer(text) not in ("0", "1")


def _square(table: Table, header: bool | None) -> tuple[Table, int, Array] | None:
    """A square's rows under their header, the column where it starts, and each row's vertex."""
    if not 0 < len(table) <= table.width + TOP:
        return None
    top = int(np.argmax((table.sizes > 1) | (table.places[table.starts[:-1]] > 0)))
    n = len(table) - top
    sized = top == 1 and table.row(0) in ([str(n)], [str(n - 1)])
    if top and not sized and NUMBER.fullmatch(table.row(0)[0]):
        return None
    if sized and header is None:
        header = table.row(0) != [str(n)]
    table = replace(table.below(top), title="" if sized or not top else table.row(0)[0])
    names, body = table.row(0), table.below(1)
    left = [body.texts[code] for code in body.column(0).tolist()]
    corner, names = names[: -len(body)], names[-len(body) :]
    names = left if list(map(str.lower, names)) == list(map(str.lower, left)) else names
    if len(body) and len(set(names) - {""}) == len(body) and len(corner) < 2:
        # Without labels too, the first row of a symmetric matrix equals its first column.
        labeled = set(names) == set(left)
        entries = (_CELL.fullmatch(x) or mark(x) is not None for x in left)
        if labeled and any(map(_CELL.fullmatch, corner)) and all(entries):
            labeled = _has_labels(table, header)
        counted = body.counts_rows(0) and all(map(ROW_NUMBERS.fullmatch, corner))
        wider = body.width == len(body) + 1
        if (
            labeled and body.width <= len(body) and (corner or not body.all_numbers(body.column(0)))
        ) or (wider and (labeled or counted)):
            rows = Names("vertex", names).find_all(left) if labeled else range(len(body))
            return replace(body, names=("".join(corner), *names)), 1, np.array(rows)
        if body.width <= len(body) and not corner:
            return replace(body, names=tuple(names)), 0, np.arange(len(body))
    return (table, 0, np.arange(n)) if n == table.width else None


def _has_labels(table: Table, header: bool | None) -> bool:
    """Whether distinct numbers along the top and the left, around a corner like 0, are labels."""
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


def _matrix_graph(body: Table, shift: int, rows: Array, value: str | None) -> Graph:
    inner = body.places >= shift
    tails, heads, codes = rows[body.rows[inner]], body.places[inner] - shift, body.codes[inner]
    for text in body.distinct(codes[tails != heads]):
        if mark(text) is None:
            raise body.error_at(f"{shown(text)} is not a number or a mark", text)
    said = body.ticks(codes * (tails != heads))
    # An x on the diagonal only strikes the cell out.
    said |= body.where(lambda text: text not in "xX" and mark(text), codes * (tails == heads))
    body.tell(matrix=list(range(shift, shift + len(body))))
    nodes = typed(list(body.names[shift:])) or range(len(body))
    if value not in (None, "weight"):
        raise body.file.error(f"this is a matrix, whose entries are named 'weight', not {value!r}")
    values = as_floats(body, codes[said]) if value else None
    return loopless_graph(body.file, nodes, np.column_stack([tails[said], heads[said]]), values)
