"""Rosters: tables with a row for each vertex, whose columns become the graph's attributes."""

import copy
import os
import re
from dataclasses import replace
from typing import Any

import numpy as np

from kempe.errors import InputError
from kempe.io.binder import chosen_columns
from kempe.io.cells import BLANKS, read_cells
from kempe.io.headers import TOP, under
from kempe.io.input_file import InputFile, located, shown
from kempe.io.kinds import is_named
from kempe.io.labels import NUMBER, as_text, typed_cells, vertex_names
from kempe.io.objects import as_graph, frame_columns, is_frame
from kempe.io.table import Table
from kempe.io.vertices import (
    NOTE,
    TOTAL,
    UNLIKE,
    refuse_broken_cells,
    refuse_texts,
    refuse_total,
    vertices,
)
from kempe.model.attributes import plain_cells
from kempe.model.cells import Roster
from kempe.model.graph import Graph
from kempe.typing import Array

# The usual headers of a column of names.
_NAMES = r"(?:\w+ )?(?:id|names?)|vertex|node|plot|exam|region|well|sample|student|patient|subject"


def from_roster(
    table: Any, graph: Any = None, *, names: str | None = None, **options: Any
) -> Graph:
    """Make a graph from a table with a row for each vertex, or add its columns to a graph.

    The columns become `Graph.attributes`, which rules such as `balance` name. Results can be
    written as the same table with one more column.

    Parameters
    ----------
    table : str, path or data frame
        A table with a header.
    graph : graph-like, optional
        A graph whose vertices the rows name, in any order. It is not changed. Without one, the
        rows are the vertices, in their order, and there are no edges.
    names : str, optional
        The column that names the vertices. By default it is `vertex`, or else the first.
    **options
        `encoding`, `delimiter` or `sheet`, as in `read_graph`.

    Returns
    -------
    Graph
        The graph with the columns as attributes. An empty cell gives a vertex no value.

    Examples
    --------
    >>> import pandas
    >>> samples = from_roster(pandas.DataFrame({"id": ["s1", "s2"], "site": ["Oslo", None]}))
    >>> samples.nodes, samples.attributes["site"]
    (['s1', 's2'], {'s1': 'Oslo'})
    """
    base, is_file = None if graph is None else as_graph(graph), isinstance(table, str | os.PathLike)
    given = (file := located(table if is_file else "the data frame", options)).options
    given.limit(["delimiter", "sheet"] * is_file + ["header"] * bool(given.header), "a roster")
    if is_file:
        raw = read_cells(file.holding(file.blocks()), keys=None).without_comments()
    else:
        raw = _frame_cells(replace(file, unit="row"), table)
    body, top = _below_header(raw, names)
    usual = [base.roster.header[base.roster.names].strip()] if base and base.roster else []
    keys = [x for x in [*usual, "vertex"] if x in body.names] if names is None else [str(names)]
    (key,) = chosen_columns(body, keys[:1], by_name=True) or [int(body.codes.any(axis=0).argmax())]
    if not (raw.headed or given.header or names in body.names):
        _check_header(body, key, top, base)
    # The cells as they were, for the table to be given back.
    rows = raw.codes[np.searchsorted(raw.lines, body.lines)].T.tolist()
    header = [as_text(raw.texts[code]) for code in raw.codes[raw.lines == top][0].tolist()]
    kept = [plain_cells(map(raw.texts.__getitem__, column)) for column in rows]
    owners, nodes = _owners(body, key, base)
    made = copy.copy(base) if base else Graph(nodes if is_file else kept[key])
    row_of = np.full(made.n, -1)
    row_of[owners] = np.arange(len(owners))
    columns = {}
    for place in (place for place, name in enumerate(body.names) if name):
        if is_file:
            codes = np.append(body.codes[:, place], 0)[row_of].tolist()
            cells: list[Any] = typed_cells(list(map(body.texts.__getitem__, codes)), raw.delimiter)
        else:
            cells = list(map([*kept[place], None].__getitem__, row_of.tolist()))
        columns[body.names[place]] = cells
    for name in filter(made.attributes.__contains__, columns):
        pairs = zip(made.attributes[name].cells, columns[name], strict=True)
        if name != body.name(key) and any(as_text(x) not in ("", as_text(y)) for x, y in pairs):
            file.warn(f"its column {name!r} replaces the graph's own, which has other values")
    made.set_attributes(columns)
    lines, frame = (body.lines, None) if is_file else (None, table)
    made.roster = Roster(header, kept, owners, key, raw.delimiter, lines, frame)
    made.sources += file.sources * is_file
    body.tell(f"names in {body.listed([key])}")
    return made


def _frame_cells(file: InputFile, frame: Any) -> Table:
    """A data frame's cells. A named index of pandas is its first column."""
    if not is_frame(frame):
        raise InputError(f"a roster must be a file or a data frame, not {type(frame).__name__}")
    if (index := getattr(getattr(frame, "index", None), "names", [None]))[0] is not None:
        frame = frame if index[0] in frame.columns else frame.reset_index()
    columns = ([name, *plain_cells(column)] for name, column in frame_columns(frame))
    table = Table.of_rows(file, zip(*columns, strict=True))
    return replace(table, lines=table.lines - 1, headed=True)


def _below_header(raw: Table, names: str | None) -> tuple[Table, int]:
    """Find the header of a table of vertices. Return the rows below it, and its line number.

    The header is the first row that holds the column name `names`, or else the first with enough
    distinct cells not to be a title.
    """
    (table := raw.tidied()).trimmed()
    if table.delimiter == BLANKS and table.ragged:
        raise raw.file.error("its lines differ in their number of words: give its --delimiter")
    rows = [table.row(row) for row in range(1 if raw.headed else min(len(table), TOP))]
    # A title fills less than half of the columns, or half if it is merged or above a blank line.
    sizes, apart = [len({*cells} - {""}) for cells in rows], np.diff(table.lines, append=0) != 1
    titled = [apart[row] or cells.count(cells[-1]) > 1 for row, cells in enumerate(rows)]
    full = [2 * size >= max(sizes) + titled[row] for row, size in enumerate(sizes)]
    top = next((row for row, cells in enumerate(rows) if names in cells), full.index(True))
    if not len(body := under(table, top)):
        raise raw.file.error("there is a header but no rows")
    for place in np.flatnonzero(body.codes.any(axis=0)).tolist()[1:]:
        if not (name := body.name(place)) or body.names.count(name) > 1:
            fault = f"column {place + 1} has no name of its own in {table.shown(top)}"
            raise table.error(f"{fault}: name it, or give --names if the header is below", top)
    # A footnote stands alone in its row, below a blank line or in the words of a note.
    alone = (np.count_nonzero(body.codes, axis=1) == 1) & (np.count_nonzero(body.codes[0]) > 1)
    apart = np.diff(body.lines, prepend=body.lines[0]) > 1
    for row in np.flatnonzero(alone & (apart | body.where(NOTE.search, body.codes[:, 0] * alone))):
        raise body.error(f"{body.shown(row)} {UNLIKE}", row)
    refuse_broken_cells(body, body.codes)
    return body, table.lines[top]


def _check_header(body: Table, key: int, line: int, base: Graph | None) -> None:
    """Raise InputError if the row that was taken for the header, on `line`, may not be it.

    It would be lost if it were a vertex, and if it were a title the true header would become one.
    Column `key` names the vertices, which are those of `base` if that is given.
    """
    name, column = body.name(key), body.codes[:200, key]
    if base:
        doubtful = name in vertex_names(base)
    elif not name or (is_named(name, _NAMES) and not body.alike([name], column)):
        doubtful = False
    else:
        repeated = (x in body.distinct(body.codes[:200, p]) for p, x in enumerate(body.names))
        is_data = body.alike([name], column) or any(map(NUMBER.fullmatch, body.names))
        doubtful = is_data or any(repeated) or body.width == 1 or name.startswith("# ")
    advice = "a roster needs a header; if it has one, give --names with its column of names"
    if doubtful:
        raise body.file.error(f"{shown(', '.join(body.names))} may be no header: {advice}", line)
    later = body.where(lambda x: is_named(x, _NAMES) and not re.search(r"\d", x), column[:TOP])
    message = "{} may be a header: if so, delete the other one, or else give --names with the first"
    body.refuse(column[:TOP], later & (not base), message)


def _owners(body: Table, key: int, base: Graph | None) -> tuple[Array, Any]:
    """Return the position of the vertex that each row names in column `key`, and all labels.

    The vertices are those of `base`, or without one the rows' own. A missing or repeated name is an
    InputError.
    """
    codes = body.codes[:, key]
    refuse_total(body, body.codes[-1:, :1])
    refuse_texts(body, codes, rf"{TOTAL}|[-=:+]{{2,}}", "{} " + UNLIKE)
    body.refuse(codes, codes == 0, f"the name in column {key + 1} is missing: fill in the cell")
    if base:
        nodes, owners = base.nodes, body.positions(codes, vertex_names(base))
    else:
        texts, positions = body.in_order_of_appearance(codes)
        nodes, merged = vertices(body.file, texts, merge=False)
        owners = merged[positions]
    repeated = np.ones(len(body), bool)
    repeated[np.unique(owners, return_index=True)[1]] = False
    message = "{} names an earlier row too: each needs its own name, or give --names another column"
    body.refuse(codes, repeated, message)
    return owners, nodes
