"""Edge lists: two labels a row, or one for a vertex with no neighbors."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from kempe.errors import InputError
from kempe.io.building import loopless_graph, numbered_labels
from kempe.io.headers import (
    Columns,
    Layout,
    find_layout,
    has_commented_header,
    is_header_name,
    without_repeats,
)
from kempe.io.labels import PLAIN_INTEGER, loosened, typed
from kempe.io.misreads import (
    check_answers,
    check_first_line,
    check_labels,
    check_last_line,
    check_missing,
    check_rows,
    is_answers,
)
from kempe.io.neighbors import is_matrix, matrix_graph
from kempe.io.pairs import BULK, LARGEST, PairLines
from kempe.io.source import Source, shown
from kempe.io.table import Table, read_table
from kempe.kernels.jit import Array
from kempe.model.graph import Graph

_HEAD = 2**14
_THIRD_IS_ZERO = re.compile(rb"(?m)^ *+\d++[^\d\n]++\d++[^\d\n]++0")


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
    if header is None and has_commented_header(table) and not is_header_name(table.row(0)[0]):
        header = False
    layout = find_layout(table, header, columns)
    body = without_repeats(table.below(layout.start), layout.header)
    tails, heads = map(body.column, layout.ends)
    if not tails.all():
        raise body.error("the first vertex is missing: fill in the cell", tails.argmin())
    ends = np.column_stack([tails, np.where(heads, heads, tails)])
    nodes, pairs = _labeled(body, ends)
    if len(body) and isinstance(nodes[0], str):
        check_labels(body, nodes, layout.ends, strict=not columns)
        check_missing(body, tails, heads)
    if len(body) and not columns:
        check_rows(body, layout.ends)
        check_answers(body, layout.ends)
    if header is None and layout.start == 0:
        check_first_line(source, int(table.lines[0]), nodes, pairs, heads > 0)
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
    body = table.below(layout.start)
    width = body.width
    if layout.ends != (0, 1) or width < 2 or not table.delimiter.isascii():
        return None
    answers = width > 2 and not columns and is_answers(body, body.column(2))
    if answers and _THIRD_IS_ZERO.search(source.data):
        return None
    first = int(table.lines[layout.start])
    lines, lone = PairLines(source.data, first), []
    lines.expect(b"", table.delimiter.encode(), width, 0, LARGEST)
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
    if lone and not paired[-1] and not columns:
        check_last_line(source, (pairs[:-1] == pairs[-1, 0]).any())
    if header is None and layout.start == 0:
        check_first_line(source, first, nodes, pairs, paired)
    _tell_titles(table, layout)
    return loopless_graph(source, nodes, pairs.compress(paired, axis=0) if lone else pairs)


def _labeled(body: Table, ends: Array) -> tuple[Sequence[Any], Array]:
    """Integers in ascending order, or else texts in order of appearance, and the ends there."""
    used, positions = body.in_order_of_appearance(ends.reshape(-1))
    texts = list(map(body.texts.__getitem__, used.tolist()))
    if not (joined := "\0".join(texts)).isascii() or "  " in joined:
        # Labels that look the same are one vertex, under the first spelling.
        first: dict[str, int] = {}
        twins = [first.setdefault(loosened(text), place) for place, text in enumerate(texts)]
        kept, merged = np.unique(twins, return_inverse=True)
        texts, positions = [texts[place] for place in kept.tolist()], merged.take(positions)
    nodes = typed(texts)
    if nodes is not texts:
        nodes, ranks = numbered_labels(np.array(nodes, np.int64))
        positions = ranks.take(positions)
    return nodes, positions.reshape(-1, 2)


def _tell_titles(table: Table, layout: Layout) -> None:
    if layout.titles:
        more = f" and {layout.titles - 1} more lines" if layout.titles > 1 else ""
        table.source.warn(f"skipped the title {shown(' '.join(table.row(0)))}{more}")
