"""Reading colorings back, in every format that they are written in."""

import codecs
import io
import json
import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, count
from typing import Any

import numpy as np

from kempe.io.binder import read_as, unless_named
from kempe.io.cells import read_cells
from kempe.io.constraints import COLORS, assigned_vertices, kind_of_assignments
from kempe.io.formats import MAP_FORMATS, FilePath, format_of
from kempe.io.input_file import PARQUET, InputFile, located
from kempe.io.kinds import Role
from kempe.io.labels import Names, typed, vertex_names
from kempe.io.options import ReadOptions
from kempe.io.sheets import parquet_batches
from kempe.io.table import Table
from kempe.io.vertices import refuse_broken_cells
from kempe.model.graph import Graph
from kempe.typing import Array

Palette = Sequence[Hashable]
# A table and, for each of its colored cells: its sample, its vertex's position and its own code.
_Piece = tuple[Table, Array, Array, Array]

_AS_WRITTEN = re.compile(rb'"?sample"?([,;\t])"?vertex"?\1"?color"?(\1(row|column|block))*\r?\n')
# A sample that is not named by one of these gets a number above them.
_SAMPLES = range(2**31)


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
    file, vertices = located(path, options), vertex_names(graph)
    first = next(blocks := file.blocks(), b"")
    plain = replace(file.options, encoding=None) == ReadOptions()
    blocks, start = chain([first], blocks), first.removeprefix(codecs.BOM_UTF8) * plain
    if start.startswith(b"\x93NUMPY"):
        return _read_npy(file.holding(blocks), graph.n, palette)
    if not graph.n:
        return np.empty((1, 0), np.uint8), palette or ()
    names: dict[str, int] = defaultdict(count(_SAMPLES.stop).__next__)
    tables: Iterable[Table] | None
    if format_of(file.name) in MAP_FORMATS:
        from kempe.io.maps.reading import colors_on_map

        rows = (
            zip(graph.nodes, row, strict=True) for row in colors_on_map(file.holding(blocks), graph)
        )
        tables = [_long_table(file, ((0, row) for row in rows), count())]
    elif re.match(rb'\s*\{\s*["}]', start):
        samples = count()
        tables = (_long_table(x, _json_lines(x), samples) for x in file.pieces(blocks))
    elif written := _AS_WRITTEN.match(start):
        cut = (read_cells(x, vertices, written[1].decode()) for x in file.pieces(blocks, True))
        tables = (table.tidied().select(slice(not i, None)) for i, table in enumerate(cut))
    else:
        file = file.holding(blocks)
        is_parquet = start.startswith(PARQUET[:4])
        tables = parquet_batches(file, ["sample", "vertex", "color"]) if is_parquet else None
    if tables is None:
        return _gathered(file, [_of_any_shape(file, graph, palette, names)], graph, palette, names)
    pieces = (_of_long_table(table, vertices, names) for table in tables if len(table))
    return _gathered(file, pieces, graph, palette, names)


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


def _long_table(file: InputFile, colorings: Iterable[Any], samples: Iterator[int]) -> Table:
    """Build a table with the columns `sample,vertex,color` and no header.

    Each of `colorings` is a line number and its (vertex, color) pairs, and takes its number from
    `samples`.
    """
    position: dict[str, int] = defaultdict(count(1).__next__, {"": 0})
    codes, lines = list[int](), list[int]()
    for (line, pairs), sample in zip(colorings, samples, strict=False):
        codes += [position[str(cell)] for pair in pairs for cell in (sample, *pair)]
        lines += [line] * (len(codes) // 3 - len(lines))
    return Table(file, list(position), np.array(codes, "u4").reshape(-1, 3), np.array(lines, "u4"))


def _json_lines(file: InputFile) -> Iterator[tuple[int, Any]]:
    for number, line in file.lines():
        if line.strip():
            with file.parsing(f"JSON Lines, at line {number + file.skipped}"):
                # An empty object still has to be reported as a sample with no colors.
                yield number, json.loads(line).items() or [("", "")]


def _of_long_table(table: Table, vertices: Names, names: dict[str, int]) -> _Piece:
    """Decode a table whose first columns are `sample,vertex,color`.

    Return it with each row's sample number, vertex position and color cell's code. `names` gives
    numbers to the samples that are named by other text.
    """
    samples, labels, colors = np.pad(table.codes[:, :3], ((0, 0), (0, max(3 - table.width, 0)))).T
    numbers = _numbered(table, samples, names, _SAMPLES)
    return table, numbers, table.positions(labels, vertices), colors


def _of_any_shape(
    file: InputFile, graph: Graph, palette: Palette | None, names: dict[str, int]
) -> _Piece:
    """Read colorings from a grid's layout, a roster with colors, or a table that a person typed.

    Return the table and, for each cell of a color, its sample number, vertex position and code.
    `names` gives numbers to the samples that are named by other text.
    """
    labels = None if palette is None else Names("color", palette)
    color = Role("color", "colors", "colou?rs?", labels, read=lambda _, codes: codes)
    (vertex, _), *others = (kind := kind_of_assignments(graph, color)).shapes
    sample = Role("sample", "samples", "sample", needs_name=True)
    long = sample, replace(vertex, usual="vertex", needs_name=True), color
    several = replace(color, usual="color", many=True, needs_name=True)
    shapes = [(vertex, replace(color, usual=COLORS)), long, *others, (vertex, several)]
    reading = read_as(file, replace(kind, shapes=shapes, fault=unless_named))
    body, colors, owners = reading.body, reading.values[-1], assigned_vertices(reading, graph)
    samples = np.zeros(colors.shape, np.int64)
    if reading.shape is long:
        samples = _numbered(body, reading.values[0], names, _SAMPLES)
    elif reading.heads.size:
        samples += np.arange(len(body))[:, None] * len(reading.heads) // graph.n
    elif colors.ndim > 1:
        # A roster has a column for each sample, and keeps those of an earlier run.
        stems = np.array([body.name(place).partition("_")[0] for place in reading.columns[-1]])
        samples += np.arange(len(stems))
        samples, owners, colors = (x[:, stems == stems[-1]] for x in (samples, owners, colors))
    return body, samples, owners, colors


def _numbered(table: Table, codes: Array, others: dict[str, int], own: range = range(0)) -> Array:
    """Turn the cells `codes` into integers: a cell's index in `own`, if it spells one of those.

    Any other text gets `others[text]`, where `others` is a defaultdict that numbers new texts.
    """
    texts, positions = table.in_order_of_appearance(codes)
    found = zip(Names("", own).find_all(texts), texts, strict=True)
    return np.array([others[text] if at < 0 else at for at, text in found]).take(positions)


def _gathered(
    file: InputFile, pieces: Iterable[_Piece], graph: Graph, palette: Any, names: dict[str, int]
) -> tuple[Array, Palette]:
    """Assemble decoded tables into a (samples, n) array of color positions, and its palette.

    Each piece is a table with the sample, vertex and code of each cell of a color. If `palette` is
    None, it is the sorted colors found. Rows in `write_samples`' order take less memory.
    """
    n, known = graph.n, None if palette is None else Names("color", palette)
    met: dict[str, int] = defaultdict(count().__next__)
    colors, others, in_order = [], list[Array](), 0
    for table, samples, vertices, codes in pieces:
        for at in np.argwhere(codes == 0)[:1] if "" not in (known or ()) else ():
            raise table.error(f"vertex {graph.nodes[vertices[*at]]!r} has no color", at[0])
        if known is None:
            refuse_broken_cells(table, codes)
        found = table.positions(codes, known) if known else _numbered(table, codes, met)
        colors.append(found.ravel().astype(np.min_scalar_type(found.max())))
        if others or ((samples * n + vertices).ravel() != np.arange(codes.size) + in_order).any():
            lines = (table.lines + table.file.skipped).repeat(codes.size // len(table))
            others.append(np.array([samples.ravel(), vertices.ravel(), lines], np.uint32))
        else:
            in_order += codes.size
    if not colors:
        raise file.error("there is no coloring in it")
    flat = np.concatenate(colors)
    if palette is None:
        palette = sorted(typed(list(met)))
        flat = np.array(Names("color", palette).find_all(list(met)), flat.dtype)[flat]
    if others or in_order % n:
        first = np.array([*np.divmod(np.arange(in_order), n), np.zeros(in_order, int)], np.uint32)
        flat = flat[_order(file, np.hstack([first, *others]), graph.nodes, list(names))]
    return flat.astype(np.min_scalar_type(len(palette) - 1), copy=False).reshape(-1, n), palette


def _order(file: InputFile, cells: Array, nodes: Palette, names: list[str]) -> Array:
    """The permutation that sorts the entries by sample, in order of appearance, then by vertex.

    `cells` has three rows: each entry's sample, vertex and line in the file. A vertex that has no
    color in a sample, or two, is an InputError.
    """
    samples, columns, lines = cells
    _, firsts, ranks = np.unique(samples, return_index=True, return_inverse=True)
    places = np.argsort(np.argsort(firsts))[ranks] * len(nodes) + columns
    order = np.argsort(places, kind="stable")
    places = np.append(places[order], firsts.size * len(nodes))
    if (right := places == np.arange(places.size)).all():
        return order
    twice = places[at := int(right.argmin())] < at
    sample, vertex = divmod(at - int(twice), len(nodes))
    number = int(samples[np.sort(firsts)[sample]])
    name = str(number) if number in _SAMPLES else names[number - _SAMPLES.stop]
    fault = "is colored twice" if twice else "has no color"
    fault += f" in sample {name}" * (len(firsts) > 1)
    raise file.error(f"vertex {nodes[vertex]!r} {fault}", int(lines[order[at]]) if twice else None)
