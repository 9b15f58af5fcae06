"""The extra sheets of a workbook of colorings: their layout, balance, and how they were drawn.

Such a workbook is a field book, from which an experiment is laid out.
"""

import colorsys
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import islice, starmap
from typing import Any

import numpy as np

from kempe import __version__
from kempe.io.output.workbook import Rows, Styled
from kempe.model.cells import Grid, blocks_of
from kempe.model.graph import Graph
from kempe.model.results import Samples, SampleStream
from kempe.typing import Array

# Readers take the first sheet of a workbook that has a sheet of this name.
RECORD_SHEET = "kempe"
# Hues a golden angle apart stay distinct, however many there are.
_GOLDEN_TURN = 0.381966
_SIDES = ("top", -1, 0), ("bottom", 1, 0), ("left", 0, -1), ("right", 0, 1)
_NAMES = ("bold", True), ("align", "center")


def layout_rows(
    grid: Grid, colorings: Iterable[Array], size: int, cell: Callable[[int, int], Any], name: Any
) -> Iterator[list[Any]]:
    """The rows that show colorings as grids, with column names and a blank row between two.

    `cell` makes the cell of a vertex and a color, and `name` that of a row's or a column's name.
    """
    for number, coloring in enumerate(colorings):
        yield from [[]] * (number > 0)
        yield [name(f"sample {number}" if size > 1 else None), *map(name, grid.column_names)]
        cells = starmap(cell, enumerate(coloring.tolist()))
        yield from ([name(row), *islice(cells, grid.shape[1])] for row in grid.row_names)


def painted_layout(graph: Graph, grid: Grid, colorings: Array, palette: Sequence[Hashable]) -> Rows:
    """The workbook rows that show each coloring as a grid, with a fill for each color.

    A thick line surrounds each block: the cells that share a value of the attribute `block`.
    """
    fills = {color: _fill(palette, color) for color in np.unique(colorings).tolist()}
    blocks = blocks_of(graph.attributes) or [""] * graph.n
    block_at = dict(zip(np.ndindex(grid.shape), blocks, strict=True))
    borders = [
        tuple((x, 1 if block_at.get((r + i, c + j), "") == own else 5) for x, i, j in _SIDES)
        for (r, c), own in block_at.items()
    ]

    def cell(vertex: int, color: int) -> Styled:
        return Styled(palette[color], fills[color] + borders[vertex])

    return layout_rows(grid, colorings, len(colorings), cell, partial(Styled, style=_NAMES))


def _fill(palette: Sequence[Hashable], color: int) -> tuple[tuple[str, Any], ...]:
    from kempe.plotting.canvas import distinct_paints, ink_on

    if distinct := distinct_paints(palette):
        rgb = bytes.fromhex(distinct[color][1:])
    else:
        rgb = bytes(int(255 * x) for x in colorsys.hsv_to_rgb(color * _GOLDEN_TURN % 1, 0.45, 1))
    ink = ink_on(np.array(list(rgb)) / 255)
    return ("bg_color", f"#{rgb.hex()}"), ("font_color", ink), ("align", "center")


def balance_rows(samples: Samples | SampleStream, colorings: Array) -> Rows:
    """Yield workbook rows that count the vertices by value and by color.

    There is one such table for each coloring and each attribute of the keyword `balance`.
    """
    for number, coloring in enumerate(colorings):
        yield from [[Styled(f"sample {number}")]] * (len(colorings) > 1)
        for grouping in samples.balanced:
            yield map(Styled, [grouping.name, *samples.palette])
            counts = grouping.table(coloring, len(samples.palette)).tolist()
            yield from ([x, *row] for x, row in zip(grouping.values, counts, strict=True))
            yield []


def record_rows(samples: Samples | SampleStream, record: Mapping[str, Any] | None) -> Rows:
    """Workbook rows (key, value) for `record`, and for the version, method and guarantee.

    All values are text, so that a long seed keeps its digits.
    """
    made = {"version": __version__, "method": samples.method, "guarantee": samples.guarantee}
    return ([Styled(key), str(x)] for key, x in {**(record or {}), **made}.items())
