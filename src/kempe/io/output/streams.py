"""Colorings as files that are written a batch at a time, so that memory does not grow."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import repeat
from operator import call
from typing import Any, BinaryIO

import numpy as np

from kempe.io.output import spelling
from kempe.io.output.spelling import BLOCK, joined, json_value, spelled
from kempe.typing import Array

_ROW_GROUP = 2**20

# The labels of the columns after `sample`: vertex and color, then perhaps row, column and block.
Labels = dict[str, Sequence[Hashable]]


def _cells(batches: Iterable[Array], most: int, labels: Labels) -> Iterator[list[Array]]:
    """Turn batches of colorings into columns with an entry for each vertex of each sample.

    It yields at most `most` entries at a time, as a list of arrays: the samples' numbers, and then
    for each column of `labels` the positions among its labels.
    """
    done = 0
    for batch in batches:
        flat, n = batch.reshape(-1), batch.shape[1]
        for start in range(0, flat.size, most):
            colors = flat[start : start + most]
            samples, vertices = np.divmod(np.arange(done, done := done + colors.size), n)
            places = np.divmod(vertices, len(labels["column"])) if "column" in labels else ()
            yield [samples, vertices, colors, *places, vertices][: 1 + len(labels)]


def sample_rows(batches: Iterable[Array], labels: Labels) -> Iterator[Sequence[Any]]:
    """The header, and a row for each vertex of each sample."""
    yield ["sample", *labels]
    for samples, *columns in _cells(batches, BLOCK, labels):
        pairs = zip(labels.values(), columns, strict=True)
        named = (map(names.__getitem__, column.tolist()) for names, column in pairs)
        yield from zip(samples.tolist(), *named, strict=True)


def csv_lines(batches: Iterable[Array], labels: Labels, mark: str) -> Iterator[bytes]:
    """Yield the table `sample,vertex,color` of batches of colorings, as chunks of bytes.

    `labels` has the labels of each column after `sample`, and `mark` is the delimiter.
    """
    forms = ["{}" + mark] * (len(labels) - 1) + ["{}\n"]
    spellers = list(map(spelled, labels.values(), repeat(spelling.csv_cell), forms))
    # The header waits for the first batch, so that a failure there prints nothing.
    header = f"{mark.join(['sample', *labels])}\n".encode()
    for samples, *columns in _cells(batches, BLOCK, labels):
        numbers = spelling.digits(np.arange(samples[0], samples[-1] + 1), after=mark.encode())
        yield header + joined(numbers.take(samples - samples[0]), *map(call, spellers, columns))
        header = b""
    yield header


def json_lines(
    batches: Iterable[Array], nodes: Sequence[Hashable], palette: Sequence[Hashable]
) -> Iterator[bytes]:
    """A line `{vertex: color}` for each sample."""
    if not len(nodes):
        yield from (b"{}\n" * len(batch) for batch in batches)
        return
    vertex = spelled(nodes, lambda label: json_value(str(label)), "{}:")
    color = spelled(palette, json_value)
    for _, vertices, colors in _cells(batches, BLOCK, {"vertex": nodes, "color": palette}):
        opening = np.where(vertices == 0, b"{", b",")
        closing = np.where(vertices == len(nodes) - 1, b"}\n", b"")
        yield joined(opening, vertex(vertices), color(colors), closing)


def write_npy(file: BinaryIO, batches: Iterable[Array], shape: tuple[int, int], q: int) -> None:
    """Write positions in a palette of q colors as one NumPy array."""
    dtype = np.min_scalar_type(max(q - 1, 0))
    header = {"descr": dtype.str, "fortran_order": False, "shape": tuple(map(int, shape))}
    np.lib.format.write_array_header_1_0(file, header)
    for batch in batches:
        file.write(np.ascontiguousarray(batch, dtype).reshape(-1).view(np.uint8).data)


def write_parquet_rows(file: BinaryIO, batches: Iterable[Array], labels: Labels) -> None:
    """Write batches of colorings as Parquet, with a row for each vertex of each sample.

    The columns are `sample` and those of `labels`, which gives each one's labels.
    """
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
    return spelling.arrow_column(labels).take
