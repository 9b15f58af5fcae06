"""Reading colorings back, in every format that they are written in."""

import codecs
import io
import json
import re
from array import array as typed_array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, count, cycle
from typing import Any

import numpy as np

from kempe.errors import InputError
from kempe.io.cells import read_table
from kempe.io.formats import MAP_FORMATS, FilePath, format_of
from kempe.io.gathering import Palette, Places, gathered
from kempe.io.headers import TOP
from kempe.io.input_file import (
    IN_WORKBOOK,
    InputFile,
    name_of,
    pieces,
    read_blocks,
    read_file,
    whole,
)
from kempe.io.keyed import key_columns, named_column, read_keyed
from kempe.io.labels import Names
from kempe.io.polygons import colors_on_map
from kempe.io.sheets import as_csv
from kempe.io.table import Table
from kempe.io.writing import SAMPLE_COLUMNS
from kempe.model.cells import Grid
from kempe.model.graph import Graph
from kempe.typing import Array

_PARQUET_ROWS = 2**18
_AS_WRITTEN = re.compile(rb'"?sample"?([,;\t])"?vertex"?\1"?color"?(?:\1row\1column)?\r?\n')


def read_colorings(
    path: FilePath, graph: Graph, palette: Palette | None = None
) -> tuple[Array, Palette]:
    """Read colorings as a (size, n) array of positions in the palette, and that palette.

    The file is one from `write_samples` or `write_layout`, or a table `vertex,color`. With no
    `palette`, the colors are those in the file. It checks only that each vertex has one color.
    """
    name, vertices = name_of(path), Names("vertex", graph.nodes)
    in_book = IN_WORKBOOK.fullmatch(name) or format_of(name) == "xlsx"
    converted = as_csv(read_file(path)) if in_book else None
    blocks = iter([converted.raw]) if converted else read_blocks(path)
    first = next(blocks, b"")
    blocks, start = chain([first], blocks), first.removeprefix(codecs.BOM_UTF8)
    places: Places = 0, 1, 2
    tables: Iterable[Table]
    try:
        if first.startswith(b"\x93NUMPY"):
            return _read_npy(whole(name, blocks), graph.n, palette)
        if re.match(rb'\s*\{\s*["}]', start) and format_of(name) not in MAP_FORMATS:
            samples, parts = count(), pieces(name, blocks, quoted=False)
            tables = (_as_table(part, _json_lines(part), samples) for part in parts)
        elif written := _AS_WRITTEN.match(start):
            tables = (
                read_table(part, written[1].decode(), vertices).below(int(not i))
                for i, part in enumerate(pieces(name, blocks, quoted=True))
            )
        else:
            tables, places = _whole_file(whole(name, blocks), graph, vertices, palette)
        return gathered(InputFile(name, b""), tables, places, vertices, palette)
    except MemoryError:
        raise InputError(f"{name}: there is not enough memory to read it") from None


def _read_npy(file: InputFile, n: int, palette: Palette | None) -> tuple[Array, Palette]:
    with file.parsing("a NumPy array"):
        array = np.atleast_2d(np.load(io.BytesIO(file.raw)))
    if not len(array):
        raise file.error("there is no coloring in it")
    if array.dtype.kind not in "iu" or array.shape[1:] != (n,):
        found = f"{array.dtype} of shape {array.shape}"
        raise file.error(f"expected whole numbers of shape (samples, {n}), not {found}")
    low, high = int(array.min(initial=0)), int(array.max(initial=0))
    palette = range(min(high + 1, 2**32)) if palette is None else palette
    if array.size and (low < 0 or high >= len(palette)):
        raise file.error(f"color {low or high} is not among positions 0 to {len(palette) - 1}")
    return array, palette


def _whole_file(
    file: InputFile, graph: Graph, vertices: Names, palette: Palette | None
) -> tuple[Iterable[Table], Places]:
    """Parquet, a map, a layout, or a table that a person typed."""
    if file.raw.startswith(b"PAR1") and _has_samples(file):
        return _parquet_tables(file), (0, 1, 2)
    on_map = format_of(file.name) in MAP_FORMATS
    if (found := colors_on_map(file, graph) if on_map else _layouts(file, graph.cells)) or on_map:
        colorings = ((0, list(zip(graph.nodes, row, strict=False))) for row in found)
        return [_as_table(file, colorings, count())], (0, 1, 2)
    colors = Names("color", palette or ())
    body = read_keyed(file, vertices, colors.__contains__)
    if body.names == SAMPLE_COLUMNS or (not body.names and body.width == 3):
        return [body], (0, 1, 2)
    (vertex,), others = key_columns(body, [vertices], colors.__contains__)
    color = named_column(body, "colou?r", others[0] if len(others) == 1 else -1)
    if color < 0:
        raise file.error("expected the columns vertex,color or sample,vertex,color")
    sample = named_column(body, "sample", -1)
    body.tell(vertices=[vertex], colors=[color])
    return [body], (None if sample < 0 else sample, vertex, color)


def _layouts(file: InputFile, grid: object) -> list[list[str]]:
    """The colorings, if the file is as `write_layout` leaves it."""
    if not isinstance(grid, Grid):
        return []
    table, (height, width) = read_table(file), grid.shape
    header = list(map(str, grid.column_names))
    starts = ([corner, *header] for corner in ("", "sample 0"))
    above = list(map(table.row, range(min(len(table), TOP))))
    if not (found := [above.index(start) for start in starts if start in above]):
        return []
    table = table.below(min(found))
    rows = list(map(table.row, range(len(table))))
    for (row, cells), name in zip(enumerate(rows), cycle([None, *map(str, grid.row_names)])):
        if len(cells) != width + 1 or (cells[0] != name if name else cells[1:] != header):
            raise table.error(f"expected {width} cells in row {name or 'of names'}", row)
    tops = range(0, len(rows), height + 1)
    return [[x for cells in rows[top + 1 : top + 1 + height] for x in cells[1:]] for top in tops]


def _as_table(
    file: InputFile, colorings: Iterable[tuple[int, Any]], samples: Iterator[int]
) -> Table:
    """From each coloring's line and its pairs of vertex and color."""
    position: dict[str, int] = defaultdict(count(1).__next__, {"": 0})
    codes, lines = typed_array("I"), typed_array("I")
    for (line, pairs), sample in zip(colorings, samples, strict=False):
        codes.extend(position[str(cell)] for pair in pairs for cell in (sample, *pair))
        lines.extend([line] * len(pairs))
    return _three_columns(file, list(position), np.asarray(codes), np.asarray(lines))


def _has_samples(file: InputFile) -> bool:
    import pyarrow as pa
    from pyarrow.parquet import read_schema

    with file.parsing("Parquet"):
        return set(SAMPLE_COLUMNS) <= set(read_schema(pa.BufferReader(file.raw)).names)


def _json_lines(file: InputFile) -> Iterator[tuple[int, Any]]:
    for number, line in file.lines():
        if line.strip():
            with file.parsing(f"JSON Lines, at line {number + file.skipped}"):
                # An empty object still has to be reported as a sample with no colors.
                yield number, json.loads(line).items() or [("", "")]


def _parquet_tables(file: InputFile) -> Iterator[Table]:
    import pyarrow as pa
    from pyarrow.parquet import ParquetFile

    with file.parsing("Parquet"):
        for batch in ParquetFile(pa.BufferReader(file.raw)).iter_batches(_PARQUET_ROWS):
            texts, columns = [""], []
            for name in SAMPLE_COLUMNS:
                column = batch[name].dictionary_encode(null_encoding="encode")
                columns.append(column.indices.to_numpy().astype(np.uint32) + np.uint32(len(texts)))
                texts += map(str, column.dictionary.to_pylist())
            codes = np.column_stack(columns).reshape(-1)
            yield _three_columns(file, texts, codes, np.zeros(len(batch), np.uint32))


def _three_columns(file: InputFile, texts: list[str], codes: Array, lines: Array) -> Table:
    places = np.tile(np.arange(3, dtype=np.int8), len(lines))
    return Table(file, ",", texts, codes, places, np.arange(0, codes.size + 1, 3), lines)
