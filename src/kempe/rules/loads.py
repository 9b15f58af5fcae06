"""Loads as whole numbers of a common unit, so that their sums are exact."""

import math
from dataclasses import dataclass
from fractions import Fraction
from numbers import Real
from typing import Any

import numpy as np

from kempe.errors import InputError
from kempe.model.graph import Graph
from kempe.model.sums import MAX_TOTAL_LOAD
from kempe.rules.columns import cells_of, fault, numbers_of
from kempe.typing import Array


@dataclass(frozen=True)
class Loads:
    """Vertex v has the load `amounts[v] / scale`. `given` is false if vertices are just counted.

    Decimals are held exactly while their sum has at most 15 digits. Longer ones, such as computed
    areas, are cut there, as a sum of floats would be, and `error` bounds what that does to a sum.
    """

    amounts: Array
    given: bool = False
    scale: int = 1
    error: int = 0

    @property
    def unit(self) -> float | None:
        """The user's load that 1 in `amounts` stands for, or None if vertices are just counted."""
        return 1 / self.scale if self.given else None

    def bounds(self, subject: str, low: Any, high: Any, total: int) -> tuple[int, int]:
        """Convert the user's bounds to integer loads, for a scope whose loads sum to `total`.

        A bound of None leaves that end open.
        """
        least = 0 if low is None else self._amount(subject, low)
        if least > MAX_TOTAL_LOAD:
            raise InputError(f"{subject} is too large: {low!r}")
        rounded = max(math.ceil(least) - self.error, 0)
        if high is None or (isinstance(high, Real) and high == math.inf):
            return rounded, max(rounded, total)
        most = self._amount(subject, high)
        if least > most:
            raise InputError(f"{subject} is ({low:,}, {high:,}), but low must not exceed high")
        return rounded, min(math.floor(most) + self.error, max(rounded, total))

    def _amount(self, subject: str, value: Any) -> Fraction:
        amount = exact_number(subject, value)
        if not self.given and amount.denominator != 1:
            raise InputError(f"{subject} must be a whole number, not {value!r}")
        return amount * self.scale


def exact_number(subject: str, value: Any) -> Fraction:
    """A number ≥ 0 as it was typed: 0.1 is a tenth, and not the float nearest to it."""
    if isinstance(value, bool) or not isinstance(value, Real) or not math.isfinite(value):
        raise InputError(f"{subject} must be a whole number or a decimal, not {value!r}")
    if value < 0:
        raise InputError(f"{subject} must be at least 0, not {value!r}")
    return Fraction(str(value))


def loads_of(graph: Graph, given: Any, q: int) -> Loads:
    """Convert the user's `loads` to integers, by scaling them with a power of ten.

    A vertex with no load gets 1. The total is limited so that q times it fits in int64.
    """
    if given is None:
        return Loads(np.ones(graph.n, np.int64))
    numbers = numbers_of(graph, "loads", cells := cells_of(graph, "loads", given))
    numbers[np.isnan(numbers)] = 1
    for position in np.flatnonzero(numbers < 0)[:1].tolist():
        raise fault(graph, "loads", position, cells[position], "but a load must be at least 0")
    # A bound for each color must add up within int64.
    total, most = float(numbers.sum()), min(MAX_TOTAL_LOAD, 2**62 // max(q, 1))
    if total > most:
        raise InputError(f"loads must add up to at most {most:,}: give them in a larger unit")
    scale = 1
    while not (exact := (np.rint(numbers * scale) / scale == numbers).all()):
        if total * scale * 10 > most or scale > 10**300:
            break
        scale *= 10
    amounts = np.rint(numbers * float(scale)).astype(np.int64)
    return Loads(amounts, True, scale, 0 if exact else graph.n)
