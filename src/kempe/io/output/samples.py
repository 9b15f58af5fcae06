"""Writing colorings: as a table, as a grid, or as a further column of the user's table or map."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import chain
from typing import Any

import numpy as np

from kempe.errors import InputError
from kempe.io.formats import LAYOUT_FORMATS, MAP_FORMATS, SAMPLE_FORMATS, FilePath, output_format
from kempe.io.maps.writing import write_map
from kempe.io.output import field_book, streams
from kempe.io.output.atomic import whole_file
from kempe.io.output.guard import check_outputs
from kempe.io.output.spelling import Verbatim, check_distinct
from kempe.io.output.tables import DELIMITERS, write_columns, write_delimited
from kempe.io.output.workbook import MAX_COLUMNS, MAX_ROWS, Styled, check_sheet, write_workbook
from kempe.model.cells import Grid, blocks_of, grid_of, regions_of
from kempe.model.graph import Graph
from kempe.model.results import Samples, SampleStream
from kempe.typing import Array

_TABLES = (*LAYOUT_FORMATS, "parquet")
# On a map or a roster each coloring is a column, and a shapefile has room for few.
_MOST_COLUMNS = 100


def write_samples(
    samples: Samples | SampleStream,
    path: FilePath = "-",
    format: str | None = None,
    *,
    cells: bool = False,
    record: Mapping[str, Any] | None = None,
) -> None:
    """Write colorings, as they are drawn, to a file or to standard output.

    CSV, TSV, Parquet and a workbook have a row `sample,vertex,color` for each vertex of each
    sample. A roster comes back instead as it was, with a column for each of up to 100 samples, and
    so does a map. JSON Lines has an object `{vertex: color}` for each sample, and `.npy` holds
    `Samples.array`. A workbook also gets sheets with a grid's layout, the balance, and the record.

    Parameters
    ----------
    samples : Samples or SampleStream
        The result of `kempe.sample` or `kempe.stream`.
    path : path, default "-"
        The file, or "-" for standard output. It may not be a file that the graph was read from.
    format : str, optional
        One of "csv", "tsv", "xlsx", "jsonl", "parquet", "npy", "geojson", "shapefile" and
        "geopackage". By default it follows the path's suffix.
    cells : bool, default False
        Whether to add the row, column and block of each cell of a grid or plate. A workbook
        always has them.
    record : mapping, optional
        What a workbook should note beside the version and the guarantee, such as `{"seed": 1}`.

    Examples
    --------
    >>> import kempe
    >>> write_samples(kempe.sample([("a", "b")], ["oats", "rye"], fixed={"a": "rye"}))
    sample,vertex,color
    0,a,rye
    0,b,oats
    """
    graph, palette, (size, batches) = samples.graph, samples.palette, _batches(samples)
    format = check_samples(graph, size, path, format, cells)
    check_outputs([path], graph.sources)
    if format != "npy":
        check_distinct("vertices", graph.nodes)
        check_distinct("colors", palette)
    if format in MAP_FORMATS:
        write_map(graph, _stacked(samples), palette, path, format)
        return
    with whole_file(path) as file:
        if format == "npy":
            streams.write_npy(file, batches, (size, graph.n), len(palette))
        elif format == "jsonl":
            file.writelines(streams.json_lines(batches, graph.nodes, palette))
        elif format == "xlsx":
            write_workbook(file, _sheets(samples, record, first="table"))
        elif _as_roster(graph, size):
            table = _roster_table(graph, palette, _stacked(samples), cells, format == "parquet")
            write_columns(file, *table, format)
        elif format == "parquet":
            streams.write_parquet_rows(file, batches, _labels(samples, cells))
        else:
            file.writelines(streams.csv_lines(batches, _labels(samples, cells), DELIMITERS[format]))


def check_samples(graph: Graph, size: int, path: FilePath, format: str | None, cells: bool) -> str:
    """Choose the format in which `write_samples` will write `size` colorings to `path`.

    It is an InputError if that format cannot hold so many or, with `cells`, a grid's rows and
    columns.
    """
    format = output_format(path, format, SAMPLE_FORMATS + MAP_FORMATS)
    if cells and grid_of(graph.cells) and format not in _TABLES:
        raise InputError(f"{format} has no place for a cell's row and column")
    if format in MAP_FORMATS and regions_of(graph.cells) and not 0 < size <= _MOST_COLUMNS:
        raise InputError(f"a map holds 1 to {_MOST_COLUMNS} colorings, not {size:,}")
    if format == "xlsx":
        check_sheet(_table_height(graph, size))
    return format


def write_layout(
    samples: Samples | SampleStream,
    path: FilePath = "-",
    format: str | None = None,
    *,
    record: Mapping[str, Any] | None = None,
) -> None:
    """Write colorings of a grid or plate in its own rows and columns.

    The columns' names are on top, and the rows' on the left. A blank row parts two samples. In a
    workbook the cells are colored, the blocks are outlined, and the sheets of `write_samples`
    follow.

    Parameters
    ----------
    samples : Samples or SampleStream
        Colorings of a generated grid or plate.
    path : path, default "-"
        The file, or "-" for standard output.
    format : {"csv", "tsv", "xlsx"}, optional
        By default it follows the path's suffix.
    record : mapping, optional
        What a workbook should note beside the version and the guarantee, such as `{"seed": 1}`.

    Examples
    --------
    >>> import kempe
    >>> write_layout(kempe.sample(kempe.generators.plate(6), ["x", "y"], fixed={"A1": "x"}))
    ,1,2,3
    A,x,y,x
    B,y,x,y
    """
    graph, palette, (size, batches) = samples.graph, samples.palette, _batches(samples)
    format = check_layout(graph, size, path, format)
    check_distinct("colors", palette)
    with whole_file(path, graph.sources) as file:
        if format == "xlsx":
            write_workbook(file, _sheets(samples, record, first="layout"))
        else:
            grid, colorings = grid_of(graph.cells), chain.from_iterable(batches)
            rows = field_book.layout_rows(
                grid, colorings, size, lambda _, c: palette[c], lambda x: x
            )
            write_delimited(file, rows, format)


def check_layout(graph: Graph, size: int, path: FilePath, format: str | None) -> str:
    """Choose the format in which `write_layout` will write `size` colorings of a grid.

    It is an InputError if the graph is no grid, or if they do not fit in a workbook's sheet.
    """
    rows, columns = grid_of(graph.cells).shape
    if (format := output_format(path, format, LAYOUT_FORMATS)) == "xlsx":
        check_sheet(size * (rows + 2), columns + 1)
    return format


def _batches(samples: Samples | SampleStream) -> tuple[int, Iterable[Array]]:
    if isinstance(samples, Samples):
        return len(samples), [samples.array]
    return samples.size, samples


def _stacked(samples: Samples | SampleStream) -> Array:
    return np.vstack([np.empty((0, samples.graph.n), np.uint8), *_batches(samples)[1]])


def _labels(samples: Samples | SampleStream, cells: bool) -> streams.Labels:
    labels: streams.Labels = {"vertex": samples.graph.nodes, "color": samples.palette}
    if cells:
        grid, blocks = grid_of(samples.graph.cells), blocks_of(samples.graph.attributes)
        labels |= {"row": grid.row_names, "column": grid.column_names}
        labels |= {"block": blocks} if blocks else {}
    return labels


def _as_roster(graph: Graph, size: int) -> bool:
    return graph.roster is not None and 0 < size <= _MOST_COLUMNS


def _table_height(graph: Graph, size: int) -> int:
    return 1 + graph.n * (1 if _as_roster(graph, size) else size)


def _roster_table(
    graph: Graph, palette: Any, colorings: Array, cells: bool, typed: bool
) -> tuple[list[str], list[list[Any]]]:
    """Return the user's table of vertices (roster) as a header and columns, with colorings added.

    With `cells`, a grid graph's row, column and block are added if the table lacks them. Values
    that came from CSV stay verbatim text, or with `typed` become numbers where that loses nothing.
    """
    roster: Any = graph.roster
    lacking = {"row", "column", "block"} - set(map(str.lower, roster.header)) if cells else ()
    extra = {name: x.cells for name, x in graph.attributes.items() if name in lacking}
    header, columns = roster.colored(graph.nodes, palette, colorings, extra)
    for place in range(len(roster.header)) if roster.delimiter else ():
        header[place], own = Verbatim(header[place]), columns[place]
        columns[place] = _as_numbers(own) if typed else [x and Verbatim(x) for x in own]
    return header, columns


def _as_numbers(column: list[Any]) -> list[Any]:
    """A column of text as numbers, if each would be written again as it was: 7 but not 007."""
    with suppress(ValueError):
        numbers = [x and (float(x) if "." in str(x) else int(x)) for x in column]
        if list(map(str, numbers)) == list(map(str, column)):
            return numbers
    return column


def _sheets(samples: Samples | SampleStream, record: Any, first: str) -> dict[str, Any]:
    """Build a workbook's sheets as `{name: rows}`, starting with `first`: "table" or "layout".

    The other of those two and the balance follow if they apply and fit. The last sheet has `record`
    and how the colorings were drawn.
    """
    graph, palette, colorings = samples.graph, samples.palette, _stacked(samples)
    size, grid = len(colorings), graph.cells if isinstance(graph.cells, Grid) else None
    sheets: dict[str, Any] = {first: ()}
    if _table_height(graph, size) <= MAX_ROWS:
        rows = streams.sample_rows([colorings], _labels(samples, bool(grid)))
        if _as_roster(graph, size):
            header, columns = _roster_table(graph, palette, colorings, bool(grid), typed=True)
            rows = chain([header], zip(*columns, strict=True))
        sheets["table"] = chain([map(Styled, next(rows))], rows)
    if grid and size * (grid.shape[0] + 2) <= MAX_ROWS and grid.shape[1] < MAX_COLUMNS:
        sheets["layout"] = field_book.painted_layout(graph, grid, colorings, palette)
    height = size * (1 + sum(2 + len(grouping.values) for grouping in samples.balanced))
    if samples.balanced and height <= MAX_ROWS and len(palette) < MAX_COLUMNS:
        sheets["balance"] = field_book.balance_rows(samples, colorings)
    return sheets | {field_book.RECORD_SHEET: field_book.record_rows(samples, record)}
