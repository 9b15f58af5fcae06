"""New axes, and paints. A paint is the display color that stands for a vertex's color."""

from collections.abc import Hashable, Sequence
from importlib import import_module
from typing import Any

import numpy as np

from kempe.errors import InputError
from kempe.typing import Array

# Okabe and Ito's palette, which stays distinct under the common kinds of color blindness.
SAFE_PAINTS = {
    "orange": "#E69F00",
    "cyan": "#56B4E9",
    "green": "#009E73",
    "yellow": "#F0E442",
    "blue": "#0072B2",
    "red": "#D55E00",
    "pink": "#CC79A7",
    "black": "#000000",
}
# Darker and paler than those above, since lightness is what every eye can tell.
_MORE_PAINTS = (
    "#DDDDDD",
    "#882255",
    "#332288",
    "#BBEEDD",
    "#664400",
    "#FFCCCC",
    "#888888",
    "#004D33",
)
# Words that name a paint to anyone. A variety called "wheat" or "olive" does not.
_PLAIN_PAINTS = SAFE_PAINTS | {
    "brown": "#A52A2A",
    "gray": "#808080",
    "grey": "#808080",
    "magenta": "#FF00FF",
    "purple": "#800080",
    "violet": "#EE82EE",
    "white": "#FFFFFF",
}


def require_matplotlib() -> Any:
    """Import matplotlib and return it, or say how to install it."""
    try:
        return import_module("matplotlib")
    except ImportError:
        message = "plots need matplotlib, kempe's extra 'plot': pip install matplotlib"
        raise InputError(message) from None


def new_axes(width: float = 7.0, height: float = 5.5) -> Any:
    """The axes of a new pyplot figure, with its size in inches."""
    require_matplotlib()
    from matplotlib import pyplot

    return pyplot.subplots(figsize=(width, height), layout="constrained")[1]


def distinct_paints(palette: Sequence[Hashable]) -> list[str] | None:
    """A paint such as "#E69F00" for each color, or None if there are more than sixteen.

    If all the colors have names such as "red", they get those paints.
    """
    distinct = [*SAFE_PAINTS.values(), *_MORE_PAINTS]
    if len(palette) > len(distinct):
        return None
    names = [str(name).lower() for name in palette]
    plain = len(set(names) & _PLAIN_PAINTS.keys()) == len(names)
    return [_PLAIN_PAINTS[name] for name in names] if plain else distinct


def paints(palette: Sequence[Hashable], colors: Array) -> Array:
    """The RGBA paint of each position in the palette. Past sixteen they lie along viridis."""
    from matplotlib import colormaps
    from matplotlib.colors import to_rgba_array

    if distinct := distinct_paints(palette):
        return to_rgba_array(distinct)[colors]
    return colormaps["viridis"](np.asarray(colors) / (len(palette) - 1))


def ink_on(paint: Array) -> str:
    """The color for text on an RGB or RGBA paint: black or white, by its luminance."""
    return "black" if paint[:3] @ (0.299, 0.587, 0.114) > 0.5 else "white"
