"""Edge lists: two labels a row, or one for a vertex with no neighbors."""

import re
from dataclasses import replace
from itertools import filterfalse, islice
from typing import Any

import numpy as np

from kempe.errors import InputError
from kempe.io.building import loopless_graph, numbered_labels
from kempe.io.cells import read_table
from kempe.io.columns import chosen_columns, edge_rows, find_ends
from kempe.io.headers import GROUPS, MEMBERS, below_header, named_ends
from kempe.io.input_file import InputFile, shown
from kempe.io.keyed import number_column
from kempe.io.labels import MISSING, NUMBER, PLAIN_INTEGER, split_cell, words
from kempe.io.neighbors import plain_matrix
from kempe.io.options import TableOptions
from kempe.io.pairs import BULK, LARGEST, PairLines
from kempe.io.sheets import PARQUET, WORKBOOK
from kempe.io.table import Table
from kempe.io.vertices import check_brackets, check_labels, labeled
from kempe.model.graph import Graph
from kempe.typing import Array

_HEAD = 2**14
# A cell is searched for several labels only where a person may have typed it.
_TYPED_BY_HAND = 10**4
_WORD, _NOTE = re.compile(r"\w+"), re.compile(r": |^\(.*[a-z].*\)$|^\W{3,}$")
_UNLIKE = "is unlike the other rows: if it is a total or a note, start the line with #"


def read_edge_list(file: InputFile, options: TableOptions) -> Graph:
    """Read an edge list with any delimiter, with or without a header."""
    large = len(file.raw) >= BULK and not file.raw.startswith((PARQUET, *WORKBOOK))
    if large and not options.edge_values and (graph := _integer_graph(file, options)):
        return graph
    table = read_table(file, options.delimiter)
    if not options.columns and (graph := plain_matrix(table, options)):
        return graph
    if _is_county_adjacency(table) and not options.edge_values:
        return _county_graph(table, options)
    body, ends = _body_and_ends(table, options)
    tails, heads = map(body.column, ends)
    if not tails.all():
        raise body.error("the first vertex is missing: fill in the cell", tails.argmin())
    codes = np.column_stack([tails, np.where(heads, heads, tails)]).reshape(-1)
    check_labels(body, codes, tails[tails != heads])
    if not options.columns:
        _check_rows(body, ends)
    nodes, pairs = labeled(body, codes, options.merge_spellings)
    pairs = pairs.reshape(-1, 2)
    _check_pairs(body, ends, options, nodes, pairs, heads > 0)
    valued = chosen_columns(body, [options.edge_values] if options.edge_values else [])
    if set(valued) & set(ends):
        raise file.error(f"column {valued[0] + 1} holds an edge's end, not its value")
    rows = edge_rows(body, ends, options.keep_zeros, valued)
    values = number_column(body.without(np.flatnonzero(~rows)), *valued) if valued else None
    body.tell(edges=ends, couplings=valued)
    return loopless_graph(file, nodes, pairs.compress(rows, axis=0), values)


def _body_and_ends(table: Table, options: TableOptions) -> tuple[Table, list[int]]:
    def settle(body: Table) -> None:
        if not options.columns and body.width == 2:
            pairs = np.column_stack([body.column(0), body.column(1)])
            _check_memberships(body, [0, 1], pairs, doubted=True)

    if not options.columns:
        check_brackets(table)
    named = [name for name in [options.edge_values] if name and not name.isdecimal()]
    body = below_header(table, options.header, options.chosen + named, settle)
    return body, chosen_columns(body, options.chosen) or find_ends(body, options.edge_values)


def _integer_graph(file: InputFile, options: TableOptions) -> Graph | None:
    """Read a large file whose first lines show plain integers, or return None if others follow."""
    head = replace(file, raw=file.data[: file.data.rfind(b"\n", 0, _HEAD) + 1])
    try:
        table = read_table(head, options.delimiter)
        body, ends = _body_and_ends(table, options)
    except InputError:
        return None
    if ends != [0, 1] or not 1 < body.width < len(body) - 2 or not table.delimiter.isascii():
        return None
    lines, lone = PairLines(file.data, int(body.lines[0])), []
    lines.expect(b"", table.delimiter.encode(), body.width, 0, LARGEST)
    for _, line in lines:
        cell = line.strip(b" \n").removesuffix(table.delimiter.encode())
        if cell.isdigit() and PLAIN_INTEGER.fullmatch(cell.decode()) and int(cell) <= LARGEST:
            lone.append(len(lines.ends) // 2)
            lines.ends.extend([int(cell)] * 2)
        elif cell and not cell.startswith((b"# ", b"%")):
            return None
    nodes, pairs = numbered_labels(lines.pairs())
    paired = np.ones(len(pairs), bool)
    paired[lone] = False
    if not paired[-1] and not file.data.endswith(b"\n"):
        return None
    _check_pairs(body, ends, options, nodes, pairs, paired)
    body.tell(edges=ends)
    return loopless_graph(file, nodes, pairs.compress(paired, axis=0) if lone else pairs)


def _is_county_adjacency(table: Table) -> bool:
    """The Census Bureau's layout: a county's name and code, given once, then a neighbor's."""
    if table.width != 4 or table.sizes[0] != 4 or table.sizes.min() != 2:
        return False
    coded = table.column(3).all() and table.all_numbers(table.codes[table.places % 2 == 1])
    return bool(coded) and not table.column(0)[table.sizes == 2].any()


def _county_graph(table: Table, options: TableOptions) -> Graph:
    ends = sorted(chosen_columns(table, options.chosen)) or [1, 3]
    tails, heads = map(table.column, ends)
    owners = np.maximum.accumulate(np.where(table.sizes > 2, np.arange(len(table)), 0))
    if not (codes := np.column_stack([tails[owners], heads]).reshape(-1)).all():
        raise table.error("a county's name or code is missing", codes.argmin() // 2)
    nodes, pairs = labeled(table, codes, options.merge_spellings)
    table.tell(edges=ends)
    # Each county is listed among its own neighbors.
    return Graph(nodes, pairs.reshape(-1, 2)[pairs[::2] != pairs[1::2]])


def _check_memberships(body: Table, ends: list[int], pairs: Array, doubted: bool = False) -> None:
    """Ask about two columns that share no label, or are named like a group and its member."""
    names = [body.name(end) for end in ends]
    if named_ends(names) or not all(re.search(r"[^\W\d]{2}", name) for name in names):
        return
    first, second = (set(words(name)) for name in names)
    usual = (first & GROUPS and second & MEMBERS) or (first & MEMBERS and second & GROUPS)
    apart = not np.isin(*pairs.T).any() and any(len(np.unique(x)) < len(x) for x in pairs.T)
    if usual or apart:
        raise body.file.error(
            f"{shown(names[0])} and {shown(names[1])} may be groups and their members: give "
            f"--groups if so, or --header --columns {ends[0] + 1},{ends[1] + 1} if each row below "
            f"them is an edge{', or --no-header if they are an edge too' * doubted}"
        )


def _check_pairs(
    body: Table, ends: list[int], given: TableOptions, nodes: Any, pairs: Array, paired: Array
) -> None:
    """Ask about memberships, and about a first line that may give the graph's size."""
    if body.names and not given.columns:
        _check_memberships(body, ends, pairs if paired.all() else pairs[paired])
    if body.names or given.header is not None or len(pairs) < 3 or not isinstance(nodes[0], int):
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
        raise body.error(
            "this may be the graph's size rather than a part of it: give --no-header to read it "
            "as a row, or --header to skip it (or --format metis, if that is the format)",
            0,
        )


def _check_rows(body: Table, ends: list[int]) -> None:
    """Ask about rows that are built unlike the others, such as a total or a note."""

    def refuse(rows: Any, problem: str = _UNLIKE) -> None:
        for row in np.flatnonzero(rows)[:1]:
            cells, both = shown(body.delimiter.join(body.row(row))), f"{ends[0] + 1},{ends[1] + 1}"
            raise body.error(f"{cells} {problem} (--columns {both} reads it as it stands)", row)

    tails, heads = map(body.column, ends)
    lone, owned = heads == 0, body.holds(tails)
    new = not body.holds(tails[:-1], heads)[tails[-1]]
    if lone[-1] and not new and not body.file.data.endswith(b"\n"):
        raise body.error("the file ends in half an edge", -1)
    if new and len(body) > 2 and not body.all_numbers(tails[-1:]):
        # A total has a number beside no neighbor, or where the rows above have none.
        beside = lone.sum() == lone[-1] == 1 and body.all_numbers(body.codes[-1:])
        summed = body.all_numbers(heads[-1:]) and not body.where(NUMBER.fullmatch, heads[:-1]).any()
        refuse(np.append(np.zeros(len(body) - 1), beside or summed))
    texts = list(islice(filterfalse(NUMBER.fullmatch, body.distinct(tails, heads)), 2))
    if len(texts) == 1 and len(body) > 2:
        rows = body.where(texts[0].__eq__, tails) | body.where(texts[0].__eq__, heads)
        refuse(rows & (rows.sum() == 1 or bool(MISSING.fullmatch(texts[0]))))
    if not lone.any() and owned.sum() < len(body) and len(body.texts) > _TYPED_BY_HAND:
        return
    known = set(body.distinct(tails[~lone], heads))

    def holds_several(text: str, every: bool = False) -> bool:
        pieces = split_cell(text, known)
        return len(pieces) > 1 and (all if every else any)(piece in known for piece in pieces)

    strays = tails * (lone & ~body.holds(tails[~lone], heads)[tails])
    refuse(body.where(holds_several, strays), "has another delimiter: use one throughout")
    numbered = len(known) > 2 and all(map(NUMBER.fullmatch, known))
    refuse(body.where(lambda x: _NOTE.search(x) or (numbered and not NUMBER.fullmatch(x)), strays))
    apart = np.diff(body.lines, prepend=body.lines[0]) > 1
    refuse(body.where(lambda text: " " in text, strays * apart))
    several = "looks like a list of neighbors: give --format adjlist"
    refuse(body.where(lambda text: text.endswith(":"), tails).all(keepdims=True), several)
    known = {text for text in known if _WORD.fullmatch(text)} | set(body.distinct(tails))
    every = owned.sum() < len(body)
    refuse(body.where(lambda text: holds_several(text, every), heads * ~owned[heads]), several)
