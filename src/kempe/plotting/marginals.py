"""A heat map of each color's chance at each vertex."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from kempe.plotting.canvas import ink_on, new_axes
from kempe.text import shortened
from kempe.typing import Array

_MAX_TICKS = 60
_MAX_PIXELS = 1000


def draw_marginals(
    chances: Array, nodes: Sequence[Hashable], palette: Sequence[Hashable], axes: Any
) -> Any:
    """Draw a row for each vertex and a column for each color. Returns the axes."""
    n, q = chances.shape
    if axes is None:
        axes = new_axes(np.clip(3 + 0.55 * q, 5, 10), np.clip(1.5 + 0.25 * n, 3, 10))
    if not chances.size:
        return axes
    pixels, extent = _averaged(_averaged(chances).T).T, (-0.5, q - 0.5, n - 0.5, -0.5)
    image = axes.imshow(
        pixels, "viridis", vmin=0, extent=extent, aspect="auto", interpolation="nearest"
    )
    axes.figure.colorbar(image, ax=axes, label="probability")
    axes.set(xlabel="color", ylabel="vertex" + " (runs of them averaged)" * (n > _MAX_PIXELS))
    _name_ticks(axes.yaxis, nodes)
    longest = _name_ticks(axes.xaxis, palette)
    if longest > 7 or longest * min(q, _MAX_TICKS) > 70:
        axes.tick_params(axis="x", labelrotation=90)
    if n <= 35 and q <= 14:
        for (row, column), chance in np.ndenumerate(chances):
            ink = ink_on(np.array(image.to_rgba(chance)))
            axes.text(column, row, f"{chance:.2f}", ha="center", va="center", color=ink, size=8)
    return axes


def _averaged(rows: Array) -> Array:
    """The rows or, if they outnumber the pixels, the means of consecutive ones."""
    if len(rows) <= _MAX_PIXELS:
        return rows
    bounds = np.linspace(0, len(rows), _MAX_PIXELS + 1).astype(int)
    return np.add.reduceat(rows, bounds[:-1]) / np.diff(bounds)[:, None]


def _name_ticks(axis: Any, names: Sequence[Hashable]) -> int:
    """Label the axis with all the names, or a few of many. Returns the longest's length."""
    ticks = range(0, len(names), 1 if len(names) <= _MAX_TICKS else -(-len(names) // 20))
    labels = [shortened(names[tick]) for tick in ticks]
    axis.set_ticks(ticks, labels, parse_math=False, size=8 if len(ticks) > 25 else 10)
    return max(map(len, labels))
