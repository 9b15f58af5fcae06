"""Checks on the user's `quotas` and `loads`, which turn them into arrays."""

import math
from collections.abc import Hashable, Mapping, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np

from kempe.arguments import whole_number
from kempe.errors import InputError
from kempe.model.graph import Graph
from kempe.model.names import positions_of
from kempe.typing import Array

Quotas = str | int | tuple[int | None, int | None] | Mapping[Any, Any] | None
Loads = Mapping[Any, Any] | None

EQUAL = "equal"
MAX_COLORS_WITH_QUOTAS = 2**20
# Sums of loads, and of a bound for each color, are then exact in int64 and in float64.
MAX_TOTAL_LOAD = 2**32


def vertex_loads(graph: Graph, loads: Any) -> Array:
    """Each vertex's load, as int64."""
    if not hasattr(loads, "items"):
        raise InputError(f"loads must be {{vertex: whole number}}, not {type(loads).__name__}")
    given = dict(loads.items())
    table = np.ones(graph.n, np.int64)
    table[positions_of(list(given), graph.nodes, "loads: no vertex")] = [
        load
        if type(load) is int and 0 <= load <= MAX_TOTAL_LOAD
        else _amount(f"loads: the load of vertex {vertex!r}", load)
        for vertex, load in given.items()
    ]
    whole_number("the sum of the loads", int(table.sum()), 0, MAX_TOTAL_LOAD)
    return table


def quota_bounds(palette: Sequence[Hashable], quotas: Any, total: int) -> tuple[Array, Array]:
    """The least and the most load of each color, as int64. `total` is the load of all vertices."""
    q = whole_number("with quotas, the number of colors", len(palette), 0, MAX_COLORS_WITH_QUOTAS)
    bounds = np.tile(np.array([0, total], np.int64), (q, 1))
    if isinstance(quotas, str) and quotas == EQUAL:
        bounds[:] = total // max(q, 1), -(-total // max(q, 1))
    elif hasattr(quotas, "items"):
        given = dict(quotas.items())
        colors = positions_of(list(given), palette, "quotas: no color")
        for color, (name, quota) in zip(colors, given.items(), strict=True):
            bounds[color] = _bounds(f"the quota of color {name!r}", quota, total)
    # A list of two could be a range, or the sizes of two colors.
    elif isinstance(quotas, Real) or (isinstance(quotas, tuple) and len(quotas) == 2):
        bounds[:] = _bounds("the quota of every color", quotas, total)
    else:
        raise InputError(
            f'quotas must be "{EQUAL}", {{color: k}}, {{color: (low, high)}}, or one k or '
            f"(low, high) for every color, not {quotas!r}"
        )
    return bounds[:, 0].copy(), bounds[:, 1].copy()


def quota_in_words(low: int, high: int, total: int) -> str:
    """What a quota asks for.

    >>> quota_in_words(2, 2, 9), quota_in_words(2, 6, 9), quota_in_words(2, 9, 9)
    ('exactly 2', '2 to 6', 'at least 2')
    """
    if low == high:
        return f"exactly {low:,}"
    if high >= total:
        return f"at least {low:,}"
    return f"{low:,} to {high:,}" if low else f"at most {high:,}"


def _bounds(subject: str, quota: Any, total: int) -> tuple[int, int]:
    pair = quota if isinstance(quota, tuple | list) else (quota, quota)
    if len(pair) != 2:
        raise InputError(f"quotas: {subject} must be k or (low, high), not {quota!r}")
    low = 0 if pair[0] is None else _amount(f"quotas: {subject}", pair[0])
    if pair[1] is None or (isinstance(pair[1], Real) and pair[1] == math.inf):
        return low, max(low, total)
    high = _amount(f"quotas: {subject}", pair[1])
    if low > high:
        raise InputError(f"quotas: {subject} is ({low:,}, {high:,}), but low must not exceed high")
    return low, min(high, max(low, total))


def _amount(subject: str, value: Any) -> int:
    """A table's column of whole numbers often arrives as floats."""
    if isinstance(value, Real) and not isinstance(value, Integral) and float(value).is_integer():
        value = int(float(value))
    return whole_number(subject, value, 0, MAX_TOTAL_LOAD)
