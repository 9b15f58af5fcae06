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
from kempe.io.constraints import key_column, named_column, split_header
from kempe.io.formats import FilePath
from kempe.io.gathering import Palette, Places, gathered
from kempe.io.labels import Names
from kempe.io.source import Source, name_of, pieces, read_blocks, whole
from kempe.io.table import Table, read_table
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
    name, blocks = name_of(path), read_blocks(path)
    first = next(blocks, b"")
    blocks, start = chain([first], blocks), first.removeprefix(codecs.BOM_UTF8)
    vertices = Names("vertex", graph.nodes)
    places: Places = 0, 1, 2
    tables: Iterable[Table]
    try:
        if first.startswith(b"\x93NUMPY"):
            return _read_npy(whole(name, blocks), graph.n, palette)
        if first.startswith(b"PAR1"):
            tables = _parquet_tables(whole(name, blocks))
        elif re.match(rb'\s*\{\s*["}]', start):
            tables = _json_tables(pieces(name, blocks, quoted=False))
        elif written := re.match(rb"sample([,;\t])vertex\1color\r?\n", start):
            parts = enumerate(pieces(name, blocks, quoted=True))
            tables = (read_table(part, written[1].decode()).below(int(not i)) for i, part in parts)
        else:
            table, places = _text_table(whole(name, blocks), vertices, palette)
            tables = [table]
        return gathered(Source(name, b""), tables, places, vertices, palette)
    except MemoryError:
        raise InputError(f"{name}: there is not enough memory to read it") from None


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


def _text_table(source: Source, vertices: Names, palette: Palette | None) -> tuple[Table, Places]:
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


def _json_tables(sources: Iterable[Source]) -> Iterator[Table]:
    samples = count()
    for source in sources:
        position: dict[str, int] = defaultdict(count(1).__next__, {"": 0})
        codes, lines = typed_array("I"), typed_array("I")
        for number, line in source.lines():
            if line.strip():
                with source.parsing(f"JSON Lines, at line {number + source.skipped}"):
                    # An empty object still has to be reported as a sample with no colors.
                    items = json.loads(line).items() or [("", "")]
                sample = next(samples)
                codes.extend(position[str(cell)] for pair in items for cell in (sample, *pair))
                lines.extend([number] * len(items))
        yield _three_columns(source, list(position), np.asarray(codes), np.asarray(lines))


def _parquet_tables(source: Source) -> Iterator[Table]:
    import pyarrow as pa
    from pyarrow.parquet import ParquetFile

    with source.parsing("Parquet with the columns sample, vertex and color"):
        for batch in ParquetFile(pa.BufferReader(source.raw)).iter_batches(_PARQUET_ROWS):
            texts, columns = [""], []
            for name in SAMPLE_COLUMNS:
                column = batch[name].dictionary_encode(null_encoding="encode")
                columns.append(column.indices.to_numpy().astype(np.uint32) + np.uint32(len(texts)))
                texts += map(str, column.dictionary.to_pylist())
            codes = np.column_stack(columns).reshape(-1)
            yield _three_columns(source, texts, codes, np.zeros(len(batch), np.uint32))


def _three_columns(source: Source, texts: list[str], codes: Array, lines: Array) -> Table:
    places = np.tile(np.arange(3, dtype=np.int8), len(lines))
    return Table(source, ",", texts, codes, places, np.arange(0, codes.size + 1, 3), lines)
