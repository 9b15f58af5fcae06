"""The input to each rule's translation, and the bounds around a proportional share."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from kempe.errors import InputError, NoColoringError
from kempe.model.graph import Graph
from kempe.model.names import positions_of
from kempe.rules.columns import as_number
from kempe.rules.loads import Loads, exact_number, loads_of
from kempe.typing import Array

MAX_BOUNDS, MAX_MEMBERS = 2**26, 2**27


@dataclass(frozen=True)
class RuleInputs:
    """What a rule is translated from: the user's graph, palette and keywords (`model`).

    Only the first `q` colors may be used. With `reserve_fixed`, `reserved` has each vertex's fixed
    color or -1, and otherwise it is None.
    """

    graph: Graph
    palette: Sequence[Hashable]
    q: int
    model: Mapping[str, Any]
    reserved: Array | None

    @property
    def controls(self) -> Array:
        """The color of each vertex that `reserve_fixed` sets aside, and -1 for the rest."""
        return np.full(self.graph.n, -1) if self.reserved is None else self.reserved

    @cached_property
    def loads(self) -> Loads:
        return loads_of(self.graph, self.model.get("loads"), self.q)

    @cached_property
    def open_colors(self) -> Array:
        """The positions of the first q colors, less those that `reserve_fixed` sets aside."""
        colors = np.arange(self.q)
        return colors if self.reserved is None else np.setdiff1d(colors, self.reserved)

    def colors(self, names: Sequence[Any], complaint: str) -> Array:
        """The positions of named colors. Some may lie past the first `q`."""
        return positions_of(names, self.palette, complaint)

    def check_unneeded(self, colors: Array, low: int) -> None:
        """Raise NoColoringError if a rule gives a low bound above 0 to a color past the first q."""
        if low and (colors >= self.q).any():
            raise NoColoringError("a rule needs one of the later colors")

    def check_size(self, rule: str, scopes: int, members: int = 0) -> None:
        """Refuse a rule whose bounds would not fit in memory, with an InputError.

        It makes `scopes` sets of vertices, which have `members` entries in all.
        """
        if scopes * self.q > MAX_BOUNDS or members > MAX_MEMBERS:
            raise InputError(
                f"{rule} is too large: it makes {scopes:,} sets of vertices, of {members:,} in "
                f"all, for {self.q:,} colors. Sets × colors may be at most {MAX_BOUNDS:,}, and "
                f"their vertices at most {MAX_MEMBERS:,}"
            )

    def around_shares(self, totals: Array, parts: Array, scale: int = 1) -> tuple[Array, Array]:
        """Split each of `totals` in proportion to `parts`, and return bounds on each share.

        The lows and the highs are (totals, parts) arrays: the shares rounded down and up, and
        widened by the user's `slack`. `scale` is the number of integer loads in one of the user's
        units. The arithmetic is exact.
        """
        (totals, rows), (distinct, columns) = (
            np.unique(each, return_inverse=True) for each in (totals, parts)
        )
        shares = np.outer(totals.astype(object), distinct.astype(object))
        whole = max(sum(parts.tolist()), 1)
        lows, highs = shares // whole, -(-shares // whole)
        slack, relative = _slack(self.model.get("slack"))
        if slack and scale == 1 and not relative:
            lows, highs = lows - int(slack), highs + int(slack)
        elif slack:
            room = shares * slack if relative else slack * scale * whole
            lows = np.minimum(lows, -((room - shares) // whole))
            highs = np.maximum(highs, (shares + room) // whole)
        lows, highs = np.maximum(lows, 0), np.minimum(highs, totals[:, None].astype(object))
        cells = np.ix_(rows, columns)
        return lows.astype(np.int64)[cells], highs.astype(np.int64)[cells]


def _slack(given: Any) -> tuple[Fraction, bool]:
    """Parse the user's `slack`: return its size, and whether it is relative, as "2%" is."""
    if not isinstance(given, str):
        return exact_number("slack", 0 if given is None else given), False
    percent = as_number(given.strip().removesuffix("%"))
    if not given.strip().endswith("%") or np.isnan(percent):
        raise InputError(f'slack must be a number, or a percentage such as "2%", not {given!r}')
    return exact_number("slack", percent) / 100, True
