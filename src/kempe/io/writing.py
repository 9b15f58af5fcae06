"""Writing colorings, marginals and other tables."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, BinaryIO

import numpy as np

from kempe.io.atomic import whole_file
from kempe.io.formats import SAMPLE_FORMATS, TABLE_FORMATS, FilePath, output_format
from kempe.io.spelling import BLOCK, check_distinct, csv_cell, digits, joined, json_value, spelled
from kempe.kernels.jit import Array
from kempe.model.results import Marginals, Samples, SampleStream

SAMPLE_COLUMNS = ("sample", "vertex", "color")
_DELIMITERS = {"csv": ",", "tsv": "\t"}
_ROW_GROUP = 2**20


def write_samples(
    samples: Samples | SampleStream, path: FilePath = "-", format: str | None = None
) -> None:
    """Write colorings as they are drawn, to a file or to standard output.

    CSV, TSV and Parquet have a row `sample,vertex,color` for each vertex of each sample. JSON
    Lines has an object `{vertex: color}` for each sample, and `.npy` holds `Samples.array`.
    """
    format = output_format(path, format, SAMPLE_FORMATS)
    size = len(samples) if isinstance(samples, Samples) else samples.size
    batches = [samples.array] if isinstance(samples, Samples) else samples
    nodes, palette = samples.graph.nodes, samples.palette
    if format != "npy":
        check_distinct("vertices", nodes)
        check_distinct("colors", palette)
    with whole_file(path) as file:
        if format == "npy":
            _write_npy(file, batches, (size, len(nodes)), len(palette))
        elif format == "parquet":
            _write_parquet(file, batches, nodes, palette)
        elif format == "jsonl":
            file.writelines(_json_lines(batches, nodes, palette))
        else:
            file.writelines(_csv_lines(batches, nodes, palette, _DELIMITERS[format]))


def _cells(batches: Iterable[Array], most: int) -> Iterator[tuple[Array, Array, Array]]:
    """The samples, vertices and colors of at most `most` cells at a time."""
    done = 0
    for batch in batches:
        height, n = batch.shape
        rows = max(1, most // max(n, 1))
        for top in range(0, height, rows):
            for left in range(0, n, most):
                block = batch[top : top + rows, left : left + most]
                samples = np.arange(len(block)) + (done + top)
                vertices = np.arange(block.shape[1]) + left
                yield samples.repeat(len(vertices)), np.tile(vertices, len(samples)), block.ravel()
        done += height


def _csv_lines(
    batches: Iterable[Array], nodes: Sequence[Hashable], palette: Sequence[Hashable], mark: str
) -> Iterator[bytes]:
    vertex, color = spelled(nodes, csv_cell, "{}" + mark), spelled(palette, csv_cell, "{}\n")
    # The header waits for the first batch, so that a failure there prints nothing.
    header = f"{mark.join(SAMPLE_COLUMNS)}\n".encode()
    for samples, vertices, colors in _cells(batches, BLOCK):
        numbers = digits(np.arange(samples[0], samples[-1] + 1), after=mark.encode())
        yield header + joined(numbers.take(samples - samples[0]), vertex(vertices), color(colors))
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
    for _, vertices, colors in _cells(batches, BLOCK):
        opening = np.where(vertices == 0, b"{", b",")
        closing = np.where(vertices == len(nodes) - 1, b"}\n", b"")
        yield joined(opening, vertex(vertices), color(colors), closing)


def _write_npy(file: BinaryIO, batches: Iterable[Array], shape: tuple[int, int], q: int) -> None:
    dtype = np.min_scalar_type(max(q - 1, 0))
    header = {"descr": dtype.str, "fortran_order": False, "shape": tuple(map(int, shape))}
    np.lib.format.write_array_header_1_0(file, header)
    for batch in batches:
        file.write(np.ascontiguousarray(batch, dtype).reshape(-1).view(np.uint8).data)


def _write_parquet(
    file: BinaryIO, batches: Iterable[Array], nodes: Sequence[Hashable], palette: Sequence[Hashable]
) -> None:
    import pyarrow as pa
    from pyarrow.parquet import ParquetWriter

    vertex, color = _arrow_labels(nodes), _arrow_labels(palette)

    def table(samples: Array, vertices: Array, colors: Array) -> Any:
        return pa.table([samples, vertex(vertices), color(colors)], names=SAMPLE_COLUMNS)

    nothing = np.empty(0, np.int64)
    with ParquetWriter(file, table(nothing, nothing, nothing).schema) as writer:
        for cells in _cells(batches, _ROW_GROUP):
            writer.write_table(table(*cells))


def _arrow_labels(labels: Sequence[Hashable]) -> Callable[[Array], Any]:
    if isinstance(labels, range):
        return lambda positions: labels.start + labels.step * positions.astype(np.int64)
    return _arrow_column(labels).take


def _arrow_column(values: Sequence[Any]) -> Any:
    """Numbers, booleans and text keep their type. Anything else, or a mixture, becomes text."""
    import pyarrow as pa

    try:
        column = pa.array(values)
        if column.type == pa.string() or pa.types.is_primitive(column.type):
            return column
    except (pa.ArrowException, OverflowError):
        pass
    return pa.array([None if value is None else str(value) for value in values], pa.string())


def write_table(
    columns: Mapping[str, Sequence[Any] | Array], path: FilePath = "-", format: str | None = None
) -> None:
    """Write named columns of equal length as CSV, TSV, JSON Lines or Parquet."""
    format = output_format(path, format, TABLE_FORMATS)
    values = [c.tolist() if isinstance(c, np.ndarray) else list(c) for c in columns.values()]
    rows = zip(*values, strict=True)
    with whole_file(path) as file:
        if format == "parquet":
            import pyarrow as pa
            from pyarrow.parquet import write_table

            write_table(pa.table(list(map(_arrow_column, values)), names=list(columns)), file)
            return
        if format == "jsonl":
            keys = [f"{json_value(name)}:" for name in columns]
            pairs = (map(str.__add__, keys, map(json_value, row)) for row in rows)
            lines = ("{" + ",".join(items) + "}" for items in pairs)
        else:
            cells = (("" if x is None else csv_cell(x) for x in r) for r in chain([columns], rows))
            lines = (_DELIMITERS[format].join(row) for row in cells)
        file.writelines(f"{line}\n".encode(errors="backslashreplace") for line in lines)


def write_marginals(marginals: Marginals, path: FilePath = "-", format: str | None = None) -> None:
    """Write a row `vertex,color,probability,stderr` for each vertex and color."""
    columns: dict[str, Any] = {
        "vertex": [label for label in marginals.nodes for _ in marginals.palette],
        "color": list(marginals.palette) * len(marginals.nodes),
        "probability": marginals.array.reshape(-1),
        "stderr": marginals.stderr.reshape(-1),
    }
    write_table(columns, path, format)
