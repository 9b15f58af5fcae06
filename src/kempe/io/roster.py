"""Rosters: tables with a row for each vertex, whose columns become the graph's attributes."""

import copy
import os
from dataclasses import replace
from typing import Any

import numpy as np

from kempe.errors import InputError
from kempe.io.binder import chosen_columns
from kempe.io.cells import BLANKS, read_cells
from kempe.io.headers import TOP, under
from kempe.io.input_file import InputFile, located
from kempe.io.labels import as_text, typed_cells, vertex_names
from kempe.io.objects import as_graph, frame_columns, is_frame
from kempe.io.table import Table
from kempe.io.vertices import UNLIKE, refuse_broken_cells, refuse_total, vertices
from kempe.model.attributes import plain_cells
from kempe.model.cells import Roster
from kempe.model.graph import Graph
from kempe.typing import Array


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
        texts = list(map(body.texts.__getitem__, body.codes[:, place].tolist()))
        cells = [*(typed_cells(texts, raw.delimiter) if is_file else kept[place]), None]
        columns[body.names[place]] = list(map(cells.__getitem__, row_of.tolist()))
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
    """Find a roster's header, and return the rows below it and the header's line number.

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
    # A footnote stands alone, below a blank line.
    alone = (np.count_nonzero(body.codes, axis=1) == 1) & (np.count_nonzero(body.codes[0]) > 1)
    for row in np.flatnonzero(alone[1:] & (np.diff(body.lines) > 1)) + 1:
        raise body.error(f"{body.shown(row)} {UNLIKE}", row)
    refuse_broken_cells(body, body.codes)
    return body, table.lines[top]


def _owners(body: Table, key: int, base: Graph | None) -> tuple[Array, Any]:
    """Return the position of the vertex that each row names in column `key`, and all labels.

    The vertices are those of `base`, or without one the rows' own. A missing or repeated name is an
    InputError.
    """
    codes = body.codes[:, key]
    refuse_total(body, body.codes[-1:, :1])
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
