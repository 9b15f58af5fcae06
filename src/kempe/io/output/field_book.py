"""The extra sheets of a field book: the layout, the balance, and how the design was drawn."""

import colorsys
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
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
_SIDES = {"top": (-1, 0), "bottom": (1, 0), "left": (0, -1), "right": (0, 1)}


def layout_rows(
    grid: Grid, colorings: Iterable[Array], size: int, palette: Sequence[Hashable]
) -> Iterator[list[Any]]:
    """The rows that show colorings as grids, with column names and a blank row between two."""
    for number, coloring in enumerate(colorings):
        yield from [[]] * (number > 0)
        yield [f"sample {number}" if size > 1 else None, *grid.column_names]
        for name, row in zip(grid.row_names, coloring.reshape(grid.shape), strict=True):
            yield [name, *map(palette.__getitem__, row.tolist())]


def painted_layout(graph: Graph, grid: Grid, colorings: Array, palette: Sequence[Hashable]) -> Rows:
    """`layout_rows` with each cell in its color's paint, and a thick line around each block."""
    fills = {color: _fill(palette, color) for color in np.unique(colorings).tolist()}
    borders = _borders(grid, blocks_of(graph.attributes))
    for place, cells in enumerate(
        layout_rows(grid, colorings, len(colorings), range(len(palette)))
    ):
        if not 0 <= (row := place % (len(borders) + 2) - 1) < len(borders):
            yield [Styled(cell, (("bold", True), ("align", "center"))) for cell in cells]
            continue
        pairs = zip(cells[1:], borders[row], strict=True)
        yield [Styled(cells[0]), *(Styled(palette[c], fills[c] + lines) for c, lines in pairs)]


def _fill(palette: Sequence[Hashable], color: int) -> tuple[tuple[str, Any], ...]:
    from kempe.plotting.canvas import distinct_paints, ink_on

    if distinct := distinct_paints(palette):
        rgb = bytes.fromhex(distinct[color][1:])
    else:
        rgb = bytes(int(255 * x) for x in colorsys.hsv_to_rgb(color * _GOLDEN_TURN % 1, 0.45, 1))
    ink = ink_on(np.array(list(rgb)) / 255)
    return ("bg_color", f"#{rgb.hex()}"), ("font_color", ink), ("align", "center")


def _borders(grid: Grid, blocks: list[Any] | None) -> list[list[tuple[tuple[str, int], ...]]]:
    """For each cell, the thickness of the line on each of its sides."""
    places = list(np.ndindex(grid.shape))
    block_at = dict(zip(places, blocks or [""] * len(places), strict=True))
    borders: list[list[Any]] = [[] for _ in grid.row_names]
    for (row, column), own in block_at.items():
        beside = {side: block_at.get((row + r, column + c), "") for side, (r, c) in _SIDES.items()}
        borders[row].append(tuple((side, 1 if x == own else 5) for side, x in beside.items()))
    return borders


def balance_rows(samples: Samples | SampleStream, colorings: Array) -> Rows:
    """For each coloring and balanced attribute, the vertices of each value that have each color."""
    for number, coloring in enumerate(colorings):
        yield from [[Styled(f"sample {number}")]] * (len(colorings) > 1)
        for grouping in samples.balanced:
            yield map(Styled, [grouping.name, *samples.palette])
            counts = grouping.table(coloring, len(samples.palette)).tolist()
            yield from ([x, *row] for x, row in zip(grouping.values, counts, strict=True))
            yield []


def record_rows(samples: Samples | SampleStream, record: Mapping[str, Any] | None) -> Rows:
    """How the colorings were made. All is text, so that a long seed keeps its digits."""
    made = {"version": __version__, "method": samples.method, "guarantee": samples.guarantee}
    return ([Styled(key), str(x)] for key, x in {**(record or {}), **made}.items())
