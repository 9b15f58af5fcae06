"""Edge lists: two labels a row, or one for a vertex with no neighbors."""

import re
from collections.abc import Hashable, Sequence

import numpy as np

from kempe.errors import InputError
from kempe.graph import Graph
from kempe.io.building import loopless_graph, numbered_labels
from kempe.io.headers import Columns, Layout, find_layout, without_repeats
from kempe.io.labels import NUMBER, PLAIN_INTEGER, loosened, split_cell, typed
from kempe.io.neighbors import is_matrix, matrix_graph
from kempe.io.pairs import BULK, LARGEST, PairLines
from kempe.io.source import Source, shown
from kempe.io.table import Table, read_table
from kempe.kernels.jit import Array

_HEAD = 2**14
# Spelling is compared only where a person may have typed the labels.
_TYPED_BY_HAND = 10**4


def read_edge_list(
    source: Source, header: bool | None, columns: Columns | None, delimiter: str | None
) -> Graph:
    """Read an edge list with any delimiter, with or without a header."""
    if len(source.data) >= BULK and (graph := _integer_graph(source, header, columns, delimiter)):
        return graph
    table = read_table(source, delimiter)
    if not len(table):
        raise source.error("there are no edges or vertices in it")
    if table.width == 1 and header is None:
        raise source.error(
            "no line has two cells: give --delimiter or --format, or --no-header if each line is "
            "a vertex with no neighbors"
        )
    if not columns and is_matrix(table):
        return matrix_graph(table)
    layout = find_layout(table, header, columns)
    body = without_repeats(table.below(layout.start), layout.header)
    tails, heads = map(body.column, layout.ends)
    if not tails.all():
        raise body.error("the first vertex is missing: fill in the cell", tails.argmin())
    _check_rows(body, tails, heads)
    ends = np.column_stack([tails, np.where(heads, heads, tails)])
    nodes, pairs = _labeled(body, ends)
    if header is None and layout.start == 0:
        _check_first_line(source, int(table.lines[0]), nodes, pairs, heads > 0)
    _tell_titles(table, layout)
    return loopless_graph(source, nodes, pairs.compress(heads > 0, axis=0))


def _integer_graph(
    source: Source, header: bool | None, columns: Columns | None, delimiter: str | None
) -> Graph | None:
    """Read a large file of plain integers with the kernel, or return None if it is another."""
    head = Source(source.name, source.data[: source.data.rfind(b"\n", 0, _HEAD) + 1])
    try:
        table = read_table(head, delimiter)
        if table.width < 2 or is_matrix(table):
            return None
        layout = find_layout(table, header, columns)
    except InputError:
        return None
    if layout.ends != (0, 1) or layout.start == len(table) or not table.delimiter.isascii():
        return None
    first = int(table.lines[layout.start])
    lines, lone = PairLines(source.data, first), []
    lines.expect(b"", table.delimiter.encode(), table.below(layout.start).width, 0, LARGEST)
    for _, line in lines:
        cells = line.strip(b" \n").removesuffix(table.delimiter.encode())
        if cells.isdigit() and PLAIN_INTEGER.fullmatch(cells.decode()) and int(cells) <= LARGEST:
            lone.append(len(lines.ends) // 2)
            lines.ends.extend([int(cells)] * 2)
        elif cells and not cells.startswith((b"# ", b"%")):
            return None
    nodes, pairs = numbered_labels(lines.pairs())
    paired = np.ones(len(pairs), bool)
    paired[lone] = False
    if lone and not paired[-1]:
        _check_last_line(source, (pairs[:-1] == pairs[-1, 0]).any())
    if header is None and layout.start == 0:
        _check_first_line(source, first, nodes, pairs, paired)
    _tell_titles(table, layout)
    return loopless_graph(source, nodes, pairs.compress(paired, axis=0) if lone else pairs)


def _labeled(body: Table, ends: Array) -> tuple[Sequence[Hashable], Array]:
    """Integers in ascending order, or else texts in order of appearance, and the ends there."""
    used, positions = body.in_order_of_appearance(ends.reshape(-1))
    texts = list(map(body.texts.__getitem__, used.tolist()))
    nodes = typed(texts)
    if nodes is texts:
        _check_labels(body, texts)
    else:
        nodes, ranks = numbered_labels(np.array(nodes, np.int64))
        positions = ranks.take(positions)
    return nodes, positions.reshape(-1, 2)


def _tell_titles(table: Table, layout: Layout) -> None:
    if layout.titles:
        more = f" and {layout.titles - 1} more lines" if layout.titles > 1 else ""
        table.source.warn(f"skipped the title {shown(' '.join(table.row(0)))}{more}")


def _check_first_line(
    source: Source, line: int, nodes: Sequence[Hashable], pairs: Array, paired: Array
) -> None:
    """Refuse a first line that may give the numbers of vertices and edges."""
    if len(pairs) < 3 or not paired[1:].all() or not isinstance(nodes[0], int):
        return
    n, m = (nodes[end] for end in pairs[0].tolist())
    if paired[0] and m != len(pairs) - 1:
        return
    lowest, highest = nodes[int(pairs[1:].min())], nodes[int(pairs[1:].max())]
    if paired[0]:
        sizes = highest <= n  # type: ignore[operator]
    else:
        counts = (len(pairs) - 1, len(nodes) - 1 if lowest == 0 else None)
        sizes = n in counts and not (pairs[1:] == pairs[0, 0]).any()
    if sizes:
        raise source.error(
            "this may be the graph's size rather than a part of it: give --no-header to read it "
            "as a row, or --header to skip it (or --format metis, if that is the format)",
            line,
        )


def _check_last_line(source: Source, named_before: bool) -> None:
    if named_before and not source.data.endswith(b"\n"):
        raise source.error("the file ends in half an edge", source.line_at(len(source.data)))


def _check_rows(body: Table, tails: Array, heads: Array) -> None:
    """Refuse rows that are something other than an edge or a lone vertex."""
    if not len(body):
        return
    if not heads[-1]:
        _check_last_line(body.source, body.holds(tails[:-1], heads)[tails[-1]])
    last = body.texts[tails[-1]]
    if re.fullmatch(r"(grand )?totals?:?|sum", last, re.I) and (body.codes == tails[-1]).sum() == 1:
        raise body.error(f"{shown(last)} looks like a sum, not a vertex: delete the row", -1)
    one_row_each = body.holds(tails).sum() == len(tails)
    if heads.all() and not one_row_each:
        return
    known = set(body.distinct(tails[heads > 0], heads))
    numbered = len(known) > 2 and all(map(NUMBER.fullmatch, known))
    spaced = any(" " in text for text in known)
    for text in body.distinct(tails[heads == 0]):
        if text in known or (numbered and NUMBER.fullmatch(text) and "," not in text):
            continue
        if len(pieces := split_cell(text, known)) > 1 and not known.isdisjoint(pieces):
            problem = "has another delimiter than the other lines: use one throughout"
        elif (numbered and " " in text) or (len(text.split()) > 3 and not spaced) or ": " in text:
            problem = "looks like a note, not a vertex: start the line with #"
        else:
            continue
        raise body.error_at(f"{shown(text)} {problem}", text)
    owners = set(body.distinct(tails)) if one_row_each else set()
    for text in body.distinct(heads) if owners else ():
        if len(pieces := split_cell(text, owners)) > 1 and not owners.isdisjoint(pieces):
            message = f"{shown(text)} looks like several neighbors: give --format adjlist"
            raise body.error_at(message, text)


def _check_labels(body: Table, texts: list[str]) -> None:
    """Refuse labels that a wrong split leaves, and tell of those that look like slips."""
    joined = "".join(texts)
    for text in texts if re.search(r"[\n()\[\]]", joined) else ():
        if "\n" in text:
            raise body.error_at("a quotation mark is not closed on its line", text)
        if text[0] in "([" and not re.search(r"[)\]]", text):
            raise body.error_at(
                f"{shown(text)} is part of something in brackets: remove the brackets around an "
                "edge, or quote a label that contains the delimiter",
                text,
            )
    known = set(texts) if ".0" in joined else set()
    for text in texts if known else ():
        if text.endswith(".0") and text[:-2].isdigit() and text[:-2] in known:
            message = f"both {text[:-2]} and {text} occur: write each vertex in one way"
            raise body.error_at(message, text)
    if len(texts) > _TYPED_BY_HAND:
        return
    spelled: dict[str, str] = {}
    for text in texts:
        other = spelled.setdefault(loosened(text).casefold(), text)
        if other != text and len(text) > 1:
            body.source.warn(f"{shown(other)} and {shown(text)} are read as two vertices")
            break
    strays = [text for text in texts if not text.isdigit()]
    if 0 < len(strays) <= len(texts) // 10:
        body.source.warn(f"{shown(strays[0])} is read as a vertex, though most are numbers")
