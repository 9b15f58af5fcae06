"""Writing colorings, marginals and other tables."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, repeat
from operator import call
from typing import Any, BinaryIO

import numpy as np

from kempe.errors import InputError
from kempe.io.atomic import whole_file
from kempe.io.formats import (
    LAYOUT_FORMATS,
    MAP_FORMATS,
    SAMPLE_FORMATS,
    TABLE_FORMATS,
    FilePath,
    output_format,
)
from kempe.io.polygons import write_map
from kempe.io.sheets import check_sheet, write_sheet
from kempe.io.spelling import (
    BLOCK,
    arrow_column,
    check_distinct,
    csv_cell,
    digits,
    joined,
    json_value,
    spelled,
)
from kempe.model.cells import grid_of, regions_of
from kempe.model.graph import Graph
from kempe.model.results import Marginals, Samples, SampleStream
from kempe.typing import Array

SAMPLE_COLUMNS = ("sample", "vertex", "color")
_DELIMITERS = {"csv": ",", "tsv": "\t"}
_ROW_GROUP = 2**20
# Each is a column, and a shapefile has room for few.
_MOST_ON_A_MAP = 100

# The labels of each column after the samples' numbers, by its name.
Labels = dict[str, Sequence[Hashable]]


def write_samples(
    samples: Samples | SampleStream,
    path: FilePath = "-",
    format: str | None = None,
    *,
    cells: bool = False,
) -> None:
    """Write colorings as they are drawn, to a file or to standard output.

    CSV, TSV, Parquet and a workbook have a row `sample,vertex,color` for each vertex of each
    sample; `cells` adds its `row,column` in a grid or plate. JSON Lines has an object
    `{vertex: color}` for each sample, and `.npy` holds `Samples.array`. GeoJSON, a shapefile or a
    GeoPackage is the map that the graph was made from, with a column of colors for each sample.
    """
    graph, palette, (size, batches) = samples.graph, samples.palette, _batches(samples)
    format = check_samples(graph, size, path, format, cells)
    labels: Labels = {"vertex": graph.nodes, "color": palette}
    if format != "npy":
        check_distinct("vertices", graph.nodes)
        check_distinct("colors", palette)
    if cells:
        grid = grid_of(graph.cells)
        labels |= {"row": grid.row_names, "column": grid.column_names}
    if format in MAP_FORMATS:
        return write_map(graph, np.concatenate(list(batches)), palette, path, format)
    with whole_file(path) as file:
        if format == "npy":
            _write_npy(file, batches, (size, graph.n), len(palette))
        elif format == "parquet":
            _write_parquet(file, batches, labels)
        elif format == "jsonl":
            file.writelines(_json_lines(batches, graph.nodes, palette))
        elif format == "xlsx":
            write_sheet(file, _sample_rows(batches, labels))
        else:
            file.writelines(_csv_lines(batches, labels, _DELIMITERS[format]))


def check_samples(graph: Graph, size: int, path: FilePath, format: str | None, cells: bool) -> str:
    """The format for `write_samples`, or an error if it cannot hold so many colorings."""
    format = output_format(path, format, SAMPLE_FORMATS + MAP_FORMATS)
    if cells and grid_of(graph.cells) and format not in (*LAYOUT_FORMATS, "parquet"):
        raise InputError(f"{format} has no place for a cell's row and column")
    if format in MAP_FORMATS and regions_of(graph.cells) and not 0 < size <= _MOST_ON_A_MAP:
        raise InputError(f"a map holds 1 to {_MOST_ON_A_MAP} colorings, not {size:,}")
    if format == "xlsx":
        check_sheet(1 + size * graph.n)
    return format


def write_layout(
    samples: Samples | SampleStream, path: FilePath = "-", format: str | None = None
) -> None:
    """Write colorings of a grid or plate as they lie, as CSV, TSV or a workbook.

    The columns' names are on top, and the rows' on the left. A blank row parts two samples.
    """
    (size, batches), palette = _batches(samples), samples.palette
    format, grid = check_layout(samples.graph, size, path, format), grid_of(samples.graph.cells)
    check_distinct("colors", palette)

    def rows() -> Iterator[Sequence[Any]]:
        for number, coloring in enumerate(chain.from_iterable(batches)):
            yield from [[]] * (number > 0)
            yield [f"sample {number}" if size > 1 else None, *grid.column_names]
            for name, row in zip(grid.row_names, coloring.reshape(grid.shape), strict=True):
                yield [name, *map(palette.__getitem__, row.tolist())]

    with whole_file(path) as file:
        _write_rows(file, rows(), format)


def check_layout(graph: Graph, size: int, path: FilePath, format: str | None) -> str:
    """The format for `write_layout`, or an error if it cannot hold so many colorings."""
    rows, columns = grid_of(graph.cells).shape
    if (format := output_format(path, format, LAYOUT_FORMATS)) == "xlsx":
        check_sheet(size * (rows + 2), columns + 1)
    return format


def _batches(samples: Samples | SampleStream) -> tuple[int, Iterable[Array]]:
    if isinstance(samples, Samples):
        return len(samples), [samples.array]
    return samples.size, samples


def _write_rows(file: BinaryIO, rows: Iterable[Sequence[Any]], format: str) -> None:
    if format == "xlsx":
        return write_sheet(file, rows)
    cells = (("" if x is None else csv_cell(x) for x in row) for row in rows)
    lines = (_DELIMITERS[format].join(row) + "\n" for row in cells)
    file.writelines(line.encode(errors="backslashreplace") for line in lines)


def _cells(batches: Iterable[Array], most: int, labels: Labels) -> Iterator[list[Array]]:
    """The samples, and the positions among each of `labels`, of at most `most` cells at a time."""
    done = 0
    for batch in batches:
        height, n = batch.shape
        rows = max(1, most // max(n, 1))
        for top in range(0, height, rows):
            for left in range(0, n, most):
                block = batch[top : top + rows, left : left + most]
                samples = np.arange(len(block)) + (done + top)
                vertices = np.arange(block.shape[1]) + left
                places = np.divmod(vertices, len(labels["column"])) if "column" in labels else ()
                tiled = [np.tile(each, len(samples)) for each in (vertices, *places)]
                yield [samples.repeat(len(vertices)), tiled[0], block.ravel(), *tiled[1:]]
        done += height


def _sample_rows(batches: Iterable[Array], labels: Labels) -> Iterator[Sequence[Any]]:
    yield ["sample", *labels]
    for samples, *columns in _cells(batches, BLOCK, labels):
        pairs = zip(labels.values(), columns, strict=True)
        named = (map(names.__getitem__, column.tolist()) for names, column in pairs)
        yield from zip(samples.tolist(), *named, strict=True)


def _csv_lines(batches: Iterable[Array], labels: Labels, mark: str) -> Iterator[bytes]:
    forms = ["{}" + mark] * (len(labels) - 1) + ["{}\n"]
    spellers = list(map(spelled, labels.values(), repeat(csv_cell), forms))
    # The header waits for the first batch, so that a failure there prints nothing.
    header = f"{mark.join(['sample', *labels])}\n".encode()
    for samples, *columns in _cells(batches, BLOCK, labels):
        numbers = digits(np.arange(samples[0], samples[-1] + 1), after=mark.encode())
        yield header + joined(numbers.take(samples - samples[0]), *map(call, spellers, columns))
        header = b""
    yield header


def _json_lines(
    batches: Iterable[Array], nodes: Sequence[Hashable], palette: Sequence[Hashable]
) -> Iterator[bytes]:
    if not len(nodes):
        yield from (b"{}\n" * len(batch) for batch in batches)
        return
    vertex = spelled(nodes, lambda label: json_value(str(label)), "{}:")
    color = spelled(palette, json_value)
    for _, vertices, colors in _cells(batches, BLOCK, {}):
        opening = np.where(vertices == 0, b"{", b",")
        closing = np.where(vertices == len(nodes) - 1, b"}\n", b"")
        yield joined(opening, vertex(vertices), color(colors), closing)


def _write_npy(file: BinaryIO, batches: Iterable[Array], shape: tuple[int, int], q: int) -> None:
    dtype = np.min_scalar_type(max(q - 1, 0))
    header = {"descr": dtype.str, "fortran_order": False, "shape": tuple(map(int, shape))}
    np.lib.format.write_array_header_1_0(file, header)
    for batch in batches:
        file.write(np.ascontiguousarray(batch, dtype).reshape(-1).view(np.uint8).data)


def _write_parquet(file: BinaryIO, batches: Iterable[Array], labels: Labels) -> None:
    import pyarrow as pa
    from pyarrow.parquet import ParquetWriter

    namers = list(map(_arrow_labels, labels.values()))

    def table(samples: Array, *columns: Array) -> Any:
        return pa.table([samples, *map(call, namers, columns)], names=["sample", *labels])

    with ParquetWriter(file, table(*np.empty((1 + len(labels), 0), np.int64)).schema) as writer:
        for cells in _cells(batches, _ROW_GROUP, labels):
            writer.write_table(table(*cells))


def _arrow_labels(labels: Sequence[Hashable]) -> Callable[[Array], Any]:
    if isinstance(labels, range):
        return lambda positions: labels.start + labels.step * positions.astype(np.int64)
    return arrow_column(labels).take


def write_table(
    columns: Mapping[str, Sequence[Any] | Array], path: FilePath = "-", format: str | None = None
) -> None:
    """Write named columns of equal length as CSV, TSV, a workbook, JSON Lines or Parquet."""
    format = output_format(path, format, TABLE_FORMATS)
    values = [c.tolist() if isinstance(c, np.ndarray) else list(c) for c in columns.values()]
    rows = zip(*values, strict=True)
    with whole_file(path) as file:
        if format == "parquet":
            import pyarrow as pa
            from pyarrow.parquet import write_table

            write_table(pa.table(list(map(arrow_column, values)), names=list(columns)), file)
        elif format == "jsonl":
            keys = [f"{json_value(name)}:" for name in columns]
            pairs = (map(str.__add__, keys, map(json_value, row)) for row in rows)
            lines = ("{" + ",".join(items) + "}\n" for items in pairs)
            file.writelines(line.encode(errors="backslashreplace") for line in lines)
        else:
            _write_rows(file, chain([list(columns)], rows), format)


def write_marginals(marginals: Marginals, path: FilePath = "-", format: str | None = None) -> None:
    """Write a row `vertex,color,probability,stderr` for each vertex and color."""
    columns: dict[str, Any] = {
        "vertex": [label for label in marginals.nodes for _ in marginals.palette],
        "color": list(marginals.palette) * len(marginals.nodes),
        "probability": marginals.array.reshape(-1),
        "stderr": marginals.stderr.reshape(-1),
    }
    write_table(columns, path, format)
