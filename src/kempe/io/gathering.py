"""Read a long table, with a row for each sample and vertex, into an array, in chunks."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from itertools import count
from typing import NamedTuple

import numpy as np

from kempe.io.input_file import InputFile
from kempe.io.labels import Names, typed
from kempe.io.table import Table
from kempe.io.vertices import refuse_broken_cells
from kempe.typing import Array

Palette = Sequence[Hashable]
# A sample that is not named by one of these gets a number above them.
_NUMBERS = range(2**31)


class Cells(NamedTuple):
    """For each colored cell of a table: its sample, its vertex's position and its color's code."""

    table: Table
    samples: Array
    vertices: Array
    colors: Array
    # Whether `samples` has numbers, and not the codes of their names.
    numbered: bool = False


def gathered(
    file: InputFile, pieces: Iterable[Cells], nodes: Sequence[Hashable], palette: Palette | None
) -> tuple[Array, Palette]:
    """The array of colorings and their palette. Rows in `write_samples`' order take less memory."""
    n, known = len(nodes), None if palette is None else Names("color", palette)
    met: dict[str, int] = defaultdict(count().__next__)
    names: dict[str, int] = defaultdict(count(_NUMBERS.stop).__next__)
    colors: list[Array] = []
    others: list[Array] = []
    in_order = 0
    for table, samples, vertices, codes, numbered in pieces:
        for at in np.argwhere(codes == 0)[:1] if "" not in (known or ()) else ():
            raise table.error(f"vertex {nodes[vertices[*at]]!r} has no color", at[0])
        if known is None:
            refuse_broken_cells(table, codes)
        found = _numbered(table, codes, met) if known is None else table.positions(codes, known)
        colors.append(found.ravel().astype(np.min_scalar_type(found.max())))
        rows = samples if numbered else _numbered(table, samples, names, Names("sample", _NUMBERS))
        if not others and ((rows * n + vertices).ravel() == np.arange(rows.size) + in_order).all():
            in_order += rows.size
        else:
            lines = np.where(table.lines, table.lines.astype(np.int64) + table.file.skipped, 0)
            cells = rows.ravel(), vertices.ravel(), lines.repeat(rows.size // len(lines))
            others.append(np.array(cells, np.uint32))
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
    order = _order(file, np.concatenate([first, *others], axis=1), nodes, list(names))
    return flat[order].reshape(-1, n), palette


def _numbered(
    table: Table, codes: Array, numbers: dict[str, int], known: Names | None = None
) -> Array:
    """Each cell's position among `known`, or else its entry in `numbers`."""
    texts, positions = table.in_order_of_appearance(codes)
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
    fault = ("is colored twice" if twice else "has no color") + f" in sample {name}" * (
        len(firsts) > 1
    )
    raise file.error(f"vertex {nodes[vertex]!r} {fault}", int(lines[order[at]]) if twice else None)
