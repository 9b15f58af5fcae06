"""Pictures of what chains recorded: an observable against time, and the mean of a vector."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from kempe.plotting.canvas import SAFE_PAINTS, new_axes, paints
from kempe.typing import Array

_CHAINS_SHOWN = 8
_COLORS_NAMED = 16


def draw_series(
    sweeps: Array, values: Array, name: str, palette: Sequence[Hashable], ax: Any = None
) -> Any:
    """Draw (records, chains) values and their mean; or, with a third axis, each color's mean."""
    ax = new_axes(7.0, 4.0) if ax is None else ax
    if values.ndim == 3:
        lines = ax.plot(sweeps, values.mean(axis=1), linewidth=1)
        for line, paint in zip(lines, paints(palette, np.arange(len(palette))), strict=True):
            line.set_color(paint)
        if len(palette) <= _COLORS_NAMED:
            for label in ax.legend(lines, list(map(str, palette))).get_texts():
                label.set_parse_math(False)
    else:
        several = values.shape[1] > 1
        if several:
            few = ax.plot(sweeps, values[:, :_CHAINS_SHOWN], color="0.75", linewidth=0.5)
        mean = ax.plot(sweeps, values.mean(axis=1), color=SAFE_PAINTS["blue"], linewidth=1)
        if several:
            ax.legend([few[0], mean[0]], ["single chains", "mean of all chains"])
    ax.set_xlabel("sweep")
    ax.set_ylabel(name, parse_math=False)
    return ax


def draw_profile(means: Array, errors: Array, name: str, ax: Any = None) -> Any:
    """Draw each entry's mean with a bar of one standard error."""
    ax = new_axes(7.0, 4.0) if ax is None else ax
    ax.errorbar(range(len(means)), means, errors, marker=".", color=SAFE_PAINTS["blue"], lw=1)
    ax.locator_params(axis="x", integer=True)
    ax.set_xlabel("index")
    ax.set_ylabel(name, parse_math=False)
    return ax
