"""Reading colorings back, in every format that they are written in."""

import codecs
import io
import json
import re
from array import array as typed_array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, count
from typing import Any

import numpy as np

from kempe.errors import InputError
from kempe.io.assignments import COLORS, assigned_vertices, kind_of_assignments
from kempe.io.binder import read_as_kind, unless_named
from kempe.io.cells import read_cells
from kempe.io.formats import MAP_FORMATS, FilePath, format_of
from kempe.io.gathering import Cells, Palette, gathered
from kempe.io.input_file import PARQUET, InputFile, name_of, pieces, read_blocks, whole
from kempe.io.kinds import Role
from kempe.io.labels import Names, vertex_names
from kempe.io.maps.reading import colors_on_map
from kempe.io.options import TableOptions, located
from kempe.io.output.samples import SAMPLE_COLUMNS
from kempe.io.sheets import of_arrow
from kempe.io.table import Table
from kempe.model.graph import Graph
from kempe.typing import Array

_PARQUET_ROWS = 2**18
_AS_WRITTEN = re.compile(
    rb'"?sample"?([,;\t])"?vertex"?\1"?color"?(?:\1(?:row|column|block))*\r?\n'
)


def read_colorings(
    path: FilePath, graph: Graph, palette: Palette | None = None, **options: Any
) -> tuple[Array, Palette]:
    """Read colorings back. It checks only that each vertex has one color.

    Parameters
    ----------
    path : str or path
        A file from `write_samples` or `write_layout`, or a table `vertex,color`.
    graph : Graph
        The graph whose vertices the file names.
    palette : sequence, optional
        The colors. By default they are those in the file.
    **options
        `encoding`, `header`, `columns`, `delimiter` or `sheet`, as in `read_graph`.

    Returns
    -------
    array : ndarray
        A row for each coloring, with each vertex's position in the palette.
    palette : sequence
        The palette.
    """
    (source, given), vertices = located(path, options), vertex_names(graph)
    name, blocks = name_of(source), read_blocks(source, given.encoding)
    first, plain = next(blocks, b""), replace(given, encoding=None) == TableOptions()
    blocks, start = chain([first], blocks), first.removeprefix(codecs.BOM_UTF8) * plain
    tables: Iterable[Table] | None = None
    try:
        if start.startswith(b"\x93NUMPY"):
            return _read_npy(whole(name, blocks), graph.n, palette)
        if not graph.n:
            return np.empty((1, 0), np.uint8), palette or ()
        if format_of(name) in MAP_FORMATS:
            found = colors_on_map(file := whole(name, blocks), graph)
            rows = ((0, list(zip(graph.nodes, row, strict=True))) for row in found)
            tables = [_of_pairs(file, rows, count())]
        elif re.match(rb'\s*\{\s*["}]', start):
            samples, parts = count(), pieces(name, blocks, quoted=False)
            tables = (_of_pairs(part, _json_lines(part), samples) for part in parts)
        elif written := _AS_WRITTEN.match(start):
            given.delimiter, parts = written[1].decode(), pieces(name, blocks, quoted=True)
            cut = (read_cells(part, given, vertices).tidied() for part in parts)
            tables = (table.select(slice(not i, None)) for i, table in enumerate(cut))
        elif (file := whole(name, blocks)) and start.startswith(PARQUET[:4]):
            tables = _parquet_batches(file)
        if tables is None:
            cells = [_of_table(file, graph, palette, given)]
        else:
            cells = (_of_columns(table, vertices) for table in tables if len(table))  # type: ignore[assignment]
        return gathered(InputFile(name, b""), cells, graph.nodes, palette)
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


def _of_columns(table: Table, vertices: Names) -> Cells:
    """The cells of a table that starts with the columns `sample,vertex,color`."""
    samples, names, colors = np.pad(table.codes[:, :3], ((0, 0), (0, max(3 - table.width, 0)))).T
    return Cells(table, samples, table.positions(names, vertices), colors)


def _of_table(file: InputFile, graph: Graph, palette: Palette | None, given: TableOptions) -> Cells:
    """The cells of a layout, of a roster with its colors, or of a table that a person typed."""
    labels = None if palette is None else Names("color", palette)
    color = Role("color", "colors", "colou?rs?", labels, read=lambda _, codes: codes)
    (vertex, _), *others = (kind := kind_of_assignments(graph, color)).shapes
    own = (
        Role("sample", "samples", "sample", needs_name=True),
        replace(vertex, usual="vertex", needs_name=True),
    )
    several = replace(color, usual="color", many=True, needs_name=True)
    shapes = [(vertex, replace(color, usual=COLORS)), (*own, color), *others, (vertex, several)]
    reading = read_as_kind(file, replace(kind, shapes=shapes, fault=unless_named), given)
    body, colors, owners = reading.body, reading.values[-1], assigned_vertices(reading, graph)
    if reading.shape[0].name == "sample":
        return Cells(body, reading.values[0], owners, colors)
    samples = np.zeros(colors.shape, np.int64)
    if reading.heads.size:
        samples += np.arange(len(body))[:, None] * len(reading.heads) // graph.n
    elif colors.ndim > 1:
        # A roster has a column for each sample, and keeps those of an earlier run.
        stems = np.array([body.name(place).partition("_")[0] for place in reading.columns[-1]])
        samples += np.arange(len(stems))
        samples, owners, colors = (x[:, stems == stems[-1]] for x in (samples, owners, colors))
    return Cells(body, samples, owners, colors, numbered=True)


def _of_pairs(file: InputFile, colorings: Iterable[Any], samples: Iterator[int]) -> Table:
    """The table `sample,vertex,color` of colorings, each a line number and its pairs."""
    position: dict[str, int] = defaultdict(count(1).__next__, {"": 0})
    codes, lines = typed_array("I"), typed_array("I")
    for (line, pairs), sample in zip(colorings, samples, strict=False):
        codes.extend(position[str(cell)] for pair in pairs for cell in (sample, *pair))
        lines.extend([line] * len(pairs))
    return Table(file, list(position), np.asarray(codes).reshape(-1, 3), np.asarray(lines))


def _json_lines(file: InputFile) -> Iterator[tuple[int, Any]]:
    for number, line in file.lines():
        if line.strip():
            with file.parsing(f"JSON Lines, at line {number + file.skipped}"):
                # An empty object still has to be reported as a sample with no colors.
                yield number, json.loads(line).items() or [("", "")]


def _parquet_batches(file: InputFile) -> Iterator[Table] | None:
    """The columns `sample,vertex,color` of a Parquet file a piece at a time, if it has them."""
    import pyarrow as pa
    from pyarrow.parquet import ParquetFile

    def batches() -> Iterator[Table]:
        with file.parsing("Parquet"):
            for batch in parquet.iter_batches(
                _PARQUET_ROWS, columns=(names := list(SAMPLE_COLUMNS))
            ):
                table = of_arrow(file, names, batch.columns).select(slice(1, None))
                texts = ["" if cell is None else str(cell) for cell in table.texts]
                yield replace(table, texts=texts, lines=table.lines * 0)

    with file.parsing("Parquet"):
        parquet = ParquetFile(pa.BufferReader(file.raw))
    return batches() if set(SAMPLE_COLUMNS) <= set(parquet.schema_arrow.names) else None
