"""Reading colorings back, in every format that they are written in."""

import io
import json
import re
from collections.abc import Hashable, Sequence

import numpy as np

from kempe.graph import Graph
from kempe.io.constraints import key_column, named_column, split_header
from kempe.io.formats import FilePath
from kempe.io.labels import Names, typed
from kempe.io.source import Source, read_source
from kempe.io.table import Table, read_table
from kempe.io.writing import SAMPLE_COLUMNS
from kempe.kernels.jit import Array

Palette = Sequence[Hashable]


def read_colorings(
    path: FilePath, graph: Graph, palette: Palette | None = None
) -> tuple[Array, Palette]:
    """Read colorings as a (size, n) array of positions in the palette, and that palette.

    The file is one from `write_samples`, or a table `vertex,color`. With no `palette`, the colors
    are those in the file. Nothing is checked but that each vertex has one color.
    """
    source = read_source(path)
    vertices = Names("vertex", graph.nodes)
    try:
        if source.raw.startswith(b"\x93NUMPY"):
            return _read_npy(source, graph.n, palette)
        if source.raw.startswith(b"PAR1"):
            return _gathered(_parquet_table(source), (0, 1, 2), vertices, palette)
        if re.match(rb'\s*\{\s*["}]', source.data):
            return _gathered(_json_table(source), (0, 1, 2), vertices, palette)
        return _gathered(*_text_table(source, vertices, palette), vertices, palette)
    except MemoryError:
        raise source.error("there is not enough memory to read it") from None


def _read_npy(source: Source, n: int, palette: Palette | None) -> tuple[Array, Palette]:
    with source.parsing("a NumPy array"):
        array = np.atleast_2d(np.load(io.BytesIO(source.raw)))
    if not len(array):
        raise source.error("there is no coloring in it")
    if array.dtype.kind not in "iu" or array.shape[1:] != (n,):
        found = f"{array.dtype} of shape {array.shape}"
        raise source.error(f"expected whole numbers of shape (samples, {n}), not {found}")
    low, high = int(array.min(initial=0)), int(array.max(initial=0))
    palette = range(min(high + 1, 2**32)) if palette is None else palette
    if array.size and (low < 0 or high >= len(palette)):
        raise source.error(f"color {low or high} is not among positions 0 to {len(palette) - 1}")
    return array, palette


def _text_table(
    source: Source, vertices: Names, palette: Palette | None
) -> tuple[Table, tuple[int | None, int, int]]:
    table = read_table(source, keys=vertices)
    colors = Names("color", palette or ())
    if len(table) and table.row(0) == list(SAMPLE_COLUMNS):
        return table.below(1), (0, 1, 2)
    header, body = split_header(table, vertices, colors.__contains__)
    if not header and body.width == 3:
        return body, (0, 1, 2)
    sample, vertex = named_column(header, "sample", -1), key_column(header, body, vertices)
    others = [place for place in range(max(body.width, 2)) if place not in (sample, vertex)]
    color = named_column(header, "colou?r", others[0] if len(others) == 1 else -1)
    if color < 0:
        raise source.error("expected the columns vertex,color or sample,vertex,color")
    return body, (None if sample < 0 else sample, vertex, color)


def _json_table(source: Source) -> Table:
    position = {"": 0}
    codes: list[Array] = []
    lines: list[Array] = []
    for number, line in source.lines():
        if line.strip():
            with source.parsing(f"JSON Lines, at line {number}"):
                items = json.loads(line).items()
            # An empty object still has to be reported as a sample with no colors.
            texts = (str(cell) for pair in items or [("", "")] for cell in (len(codes), *pair))
            codes.append(np.array([position.setdefault(t, len(position)) for t in texts], "u4"))
            lines.append(np.full(len(codes[-1]) // 3, number, np.uint32))
    return _three_columns(source, list(position), np.concatenate(codes), np.concatenate(lines))


def _parquet_table(source: Source) -> Table:
    import pyarrow as pa
    from pyarrow.parquet import ParquetFile

    texts, columns = [""], []
    with source.parsing("Parquet with the columns sample, vertex and color"):
        table = ParquetFile(pa.BufferReader(source.raw)).read()
        for name in SAMPLE_COLUMNS:
            column = table[name].combine_chunks().dictionary_encode(null_encoding="encode")
            columns.append(column.indices.to_numpy().astype(np.uint32) + np.uint32(len(texts)))
            texts += map(str, column.dictionary.to_pylist())
    codes = np.column_stack(columns).reshape(-1)
    return _three_columns(source, texts, codes, np.zeros(len(table), np.uint32))


def _three_columns(source: Source, texts: list[str], codes: Array, lines: Array) -> Table:
    places = np.tile(np.arange(3, dtype=np.int8), len(lines))
    return Table(source, ",", texts, codes, places, np.arange(0, codes.size + 1, 3), lines)


def _gathered(
    table: Table, places: tuple[int | None, int, int], vertices: Names, palette: Palette | None
) -> tuple[Array, Palette]:
    """Gather a row for each sample and vertex into an array."""
    sample, vertex, color = places
    nodes, n = vertices.labels, len(vertices.labels)
    if not n and not table.column(vertex).any():
        return np.empty((max(len(table), 1), 0), np.uint8), palette or ()
    if not len(table):
        raise table.source.error("there is no coloring in it")
    if not table.column(vertex).any() and "" not in vertices:
        raise table.error(f"vertex {nodes[0]!r} has no color", 0)
    columns = table.positions(vertex, vertices)
    if not (colored := table.column(color)).all() and "" not in (palette or ()):
        row = colored.argmin()
        raise table.error(f"vertex {nodes[columns[row]]!r} has no color", row)
    if palette is None:
        palette = sorted(typed(table.distinct(colored)))  # type: ignore[type-var]
    colors = table.positions(color, Names("color", palette))

    names = np.zeros(len(table), np.uint32) if sample is None else table.column(sample)
    used, rows = table.in_order_of_appearance(names)
    for row in np.flatnonzero(np.bincount(rows) != n)[:1].tolist():
        _complain(table, nodes, columns, np.flatnonzero(rows == row), table.texts[used[row]])
    array = np.full((len(used), n), -1)
    array[rows, columns] = colors
    for row in np.flatnonzero(array.min(axis=1) < 0)[:1].tolist():
        _complain(table, nodes, columns, np.flatnonzero(rows == row), table.texts[used[row]])
    return array.astype(np.min_scalar_type(max(len(palette) - 1, 0))), palette


def _complain(table: Table, nodes: Palette, columns: Array, rows: Array, sample: str) -> None:
    times = np.bincount(columns[rows], minlength=len(nodes))
    where = f" in sample {sample}" if sample else ""
    if times.max() > 1:
        again = rows[columns[rows] == times.argmax()][1]
        raise table.error(f"vertex {nodes[int(times.argmax())]!r} is colored twice{where}", again)
    raise table.source.error(f"vertex {nodes[int(times.argmin())]!r} has no color{where}")
