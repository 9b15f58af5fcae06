"""`quotas`: bounds on the load of each color among all vertices."""

from numbers import Real
from typing import Any

import numpy as np

from kempe.arguments import whole_number
from kempe.errors import InputError
from kempe.model.names import as_dict
from kempe.model.sums import MAX_COLORS_WITH_SUMS, QUOTAS, Source, Sums
from kempe.rules.inputs import RuleInputs
from kempe.typing import Array

EQUAL = "equal"


def is_equal(quotas: Any) -> bool:
    """Whether these are `quotas="equal"`."""
    return isinstance(quotas, str) and quotas == EQUAL


def sums(inputs: RuleInputs) -> Sums:
    """Translate the keyword `quotas` into one bounded sum on each color's load in the graph."""
    quotas, loads, controls = inputs.model["quotas"], inputs.loads, inputs.controls
    q = whole_number("with quotas, the number of colors", inputs.q, 0, MAX_COLORS_WITH_SUMS)
    total = int(loads.amounts.sum())
    if hasattr(quotas, "items"):
        lows, highs, given = np.zeros(q, np.int64), np.full(q, total), as_dict(QUOTAS, quotas)
        colors = inputs.colors(list(given), "quotas: no color")
        for color, (name, quota) in zip(colors, given.items(), strict=True):
            low, high = _bounds(inputs, f"color {name!r}", quota, total)
            inputs.check_unneeded(color, low)
            lows[color : color + 1], highs[color : color + 1] = low, high
    else:
        # The controls settle their colors' sizes, so a quota for every color is for the others.
        held = (controls >= 0) & (controls < q)
        lows = np.bincount(controls[held], loads.amounts[held], q).astype(np.int64)
        highs, others = lows.copy(), inputs.open_colors
        lows[others], highs[others] = _for_every_color(inputs, total - int(lows.sum()))
    source = Source(QUOTAS, unit=loads.unit, widens=is_equal(quotas))
    return Sums.of_quotas(source, lows, highs, loads.amounts)


def proportions(inputs: RuleInputs) -> Array:
    """Return integers in proportion to each color's intended size, for `balance` to follow.

    A color with an exact quota has that size, and the others share the remaining load evenly.
    Colors that `reserve_fixed` sets aside are left out.
    """
    quotas, loads, others = inputs.model.get("quotas"), inputs.loads, inputs.open_colors
    exact = np.full(len(inputs.palette), -1, object)
    if quotas is not None and hasattr(quotas, "items"):
        for name, quota in quotas.items():
            low, high = quota if isinstance(quota, tuple | list) else (quota, quota)
            if low == high and low is not None:
                exact[inputs.colors([name], "quotas: no color")] = round(low * loads.scale)
    exact, total = exact[others], int(loads.amounts[inputs.controls < 0].sum())
    free = exact < 0
    left = max(total - exact[~free].sum(), 0)
    return np.where(free, left if (~free).any() else 1, exact * max(int(free.sum()), 1))


def _for_every_color(inputs: RuleInputs, total: int) -> tuple[Any, Any]:
    """The bounds of a quota that all colors share: "equal" parts of `total`, k, or a range."""
    quotas = inputs.model["quotas"]
    if is_equal(quotas):
        parts = np.ones(inputs.open_colors.size, np.int64)
        lows, highs = inputs.around_shares(np.array([total]), parts, inputs.loads.scale)
        return (lows[0] - inputs.loads.error).clip(0), highs[0] + inputs.loads.error
    # A list of two could be a range, or the sizes of two colors.
    if isinstance(quotas, Real) or (isinstance(quotas, tuple) and len(quotas) == 2):
        return _bounds(inputs, "every color", quotas, total)
    raise InputError(
        f'quotas must be "{EQUAL}", {{color: k}}, {{color: (low, high)}}, or one k or '
        f"(low, high) for every color, not {quotas!r}"
    )


def _bounds(inputs: RuleInputs, whose: str, quota: Any, total: int) -> tuple[int, int]:
    subject = f"quotas: the quota of {whose}"
    pair = quota if isinstance(quota, tuple | list) else (quota, quota)
    if len(pair) != 2:
        raise InputError(f"{subject} must be k or (low, high), not {quota!r}")
    return inputs.loads.bounds(subject, pair[0], pair[1], total)
