"""From a row for each sample and vertex to an array, a piece of the file at a time."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from itertools import count

import numpy as np

from kempe.io.input_file import InputFile
from kempe.io.labels import Names, typed
from kempe.io.table import Table
from kempe.typing import Array

Palette = Sequence[Hashable]
# The columns of the sample, if any, the vertex and the color.
Places = tuple[int | None, int, int]

# A sample that is not named by one of these gets a number above them.
_NUMBERS = range(2**31)


def gathered(
    file: InputFile,
    tables: Iterable[Table],
    places: Places,
    vertices: Names,
    palette: Palette | None,
) -> tuple[Array, Palette]:
    """The colorings and their palette. Of rows in `write_samples`' order, only colors are kept."""
    n = len(vertices.labels)
    sample, vertex, color = places
    known = None if palette is None else Names("color", palette)
    met: dict[str, int] = defaultdict(count().__next__)
    names: dict[str, int] = defaultdict(count(_NUMBERS.stop).__next__)
    colors: list[Array] = []
    others: list[Array] = []
    in_order = 0
    for table in filter(len, tables):
        if not n and not table.column(vertex).any():
            in_order += len(table)
            continue
        if not table.column(vertex).any() and "" not in vertices:
            raise table.error(f"vertex {vertices.labels[0]!r} has no color", 0)
        columns = table.positions(vertex, vertices)
        if not (colored := table.column(color)).all() and "" not in (palette or ()):
            row = colored.argmin()
            raise table.error(f"vertex {vertices.labels[columns[row]]!r} has no color", row)
        found = _numbered(table, colored, met) if known is None else table.positions(color, known)
        colors.append(found.astype(np.min_scalar_type(found.max())))
        named = np.zeros(len(table), np.uint32) if sample is None else table.column(sample)
        rows = _numbered(table, named, names, Names("sample", _NUMBERS))
        if not others and (rows * n + columns == np.arange(len(table)) + in_order).all():
            in_order += len(table)
        else:
            lines = np.where(table.lines, table.lines.astype(np.int64) + table.file.skipped, 0)
            others.append(np.array([rows, columns, lines], np.uint32))
    if not n:
        return np.empty((max(in_order, 1), 0), np.uint8), palette or ()
    if not colors:
        raise file.error("there is no coloring in it")
    flat = np.concatenate(colors)
    if palette is None:
        palette = sorted(typed(list(met)))  # type: ignore[type-var]
        ranks = Names("color", palette).find_all(list(met))
        flat = np.array(ranks, flat.dtype)[flat]
    flat = flat.astype(np.min_scalar_type(len(palette) - 1), copy=False)
    if not others and not in_order % n:
        return flat.reshape(-1, n), palette
    first = np.array([*np.divmod(np.arange(in_order), n), np.zeros(in_order, int)], np.uint32)
    order = _order(file, np.concatenate([first, *others], axis=1), vertices.labels, list(names))
    return flat[order].reshape(-1, n), palette


def _numbered(
    table: Table, codes: Array, numbers: dict[str, int], known: Names | None = None
) -> Array:
    """Each cell's position among `known`, or else its entry in `numbers`."""
    used, positions = table.in_order_of_appearance(codes)
    texts = list(map(table.texts.__getitem__, used.tolist()))
    found = known.find_all(texts) if known else [-1] * len(texts)
    pairs = zip(found, texts, strict=True)
    return np.array([numbers[text] if at < 0 else at for at, text in pairs]).take(positions)


def _order(file: InputFile, cells: Array, nodes: Palette, names: list[str]) -> Array:
    """The rows by sample, as they appear, and by vertex. Each such pair must come once."""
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
    name = str(number) if number in _NUMBERS else names[number - _NUMBERS.stop]
    fault = ("is colored twice" if twice else "has no color") + f" in sample {name}" * bool(name)
    raise file.error(f"vertex {nodes[vertex]!r} {fault}", int(lines[order[at]]) if twice else None)
