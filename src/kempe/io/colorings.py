"""Reading colorings back, in every format that they are written in."""

import codecs
import io
import json
import re
from array import array as typed_array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, count

import numpy as np

from kempe.errors import InputError
from kempe.io.cells import read_table
from kempe.io.formats import FilePath
from kempe.io.gathering import Palette, Places, gathered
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
from kempe.io.table import Table
from kempe.io.writing import SAMPLE_COLUMNS
from kempe.kernels.jit import Array
from kempe.model.graph import Graph

_PARQUET_ROWS = 2**18


def read_colorings(
    path: FilePath, graph: Graph, palette: Palette | None = None
) -> tuple[Array, Palette]:
    """Read colorings as a (size, n) array of positions in the palette, and that palette.

    The file is one from `write_samples`, or a table `vertex,color`. With no `palette`, the colors
    are those in the file. Nothing is checked but that each vertex has one color.
    """
    name = name_of(path)
    file = read_file(path) if IN_WORKBOOK.fullmatch(name) else InputFile(name, b"")
    blocks = iter([file.raw]) if file.raw else read_blocks(path)
    first = next(blocks, b"")
    blocks, start = chain([first], blocks), first.removeprefix(codecs.BOM_UTF8)
    vertices = Names("vertex", graph.nodes)
    places: Places = 0, 1, 2
    tables: Iterable[Table]
    try:
        if first.startswith(b"\x93NUMPY"):
            return _read_npy(whole(name, blocks), graph.n, palette)
        if first.startswith(b"PAR1") and _has_samples(file := whole(name, blocks)):
            tables = _parquet_tables(file)
        elif re.match(rb'\s*\{\s*["}]', start):
            tables = _json_tables(pieces(name, blocks, quoted=False))
        elif written := re.match(rb"sample([,;\t])vertex\1color\r?\n", start):
            parts = enumerate(pieces(name, blocks, quoted=True))
            tables = (
                read_table(part, written[1].decode(), vertices).below(int(not i))
                for i, part in parts
            )
        else:
            table, places = _typed_table(
                file if file.raw else whole(name, blocks), vertices, palette
            )
            tables = [table]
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


def _typed_table(file: InputFile, vertices: Names, palette: Palette | None) -> tuple[Table, Places]:
    colors = Names("color", palette or ())
    body = read_keyed(file, vertices, colors.__contains__)
    if body.names == SAMPLE_COLUMNS or (not body.names and body.width == 3):
        return body, (0, 1, 2)
    (vertex,), others = key_columns(body, [vertices], colors.__contains__)
    color = named_column(body, "colou?r", others[0] if len(others) == 1 else -1)
    if color < 0:
        raise file.error("expected the columns vertex,color or sample,vertex,color")
    sample = named_column(body, "sample", -1)
    body.tell(vertices=[vertex], colors=[color])
    return body, (None if sample < 0 else sample, vertex, color)


def _has_samples(file: InputFile) -> bool:
    import pyarrow as pa
    from pyarrow.parquet import read_schema

    with file.parsing("Parquet"):
        return set(SAMPLE_COLUMNS) <= set(read_schema(pa.BufferReader(file.raw)).names)


def _json_tables(files: Iterable[InputFile]) -> Iterator[Table]:
    samples = count()
    for file in files:
        position: dict[str, int] = defaultdict(count(1).__next__, {"": 0})
        codes, lines = typed_array("I"), typed_array("I")
        for number, line in file.lines():
            if line.strip():
                with file.parsing(f"JSON Lines, at line {number + file.skipped}"):
                    # An empty object still has to be reported as a sample with no colors.
                    items = json.loads(line).items() or [("", "")]
                sample = next(samples)
                codes.extend(position[str(cell)] for pair in items for cell in (sample, *pair))
                lines.extend([number] * len(items))
        yield _three_columns(file, list(position), np.asarray(codes), np.asarray(lines))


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
