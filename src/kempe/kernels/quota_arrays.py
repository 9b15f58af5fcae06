"""Quotas in the form that kernels take, and how far a color is from its own."""

from typing import NamedTuple

from kempe.kernels.jit import Word, inline
from kempe.typing import Array


class QuotaArrays(NamedTuple):
    """The loads of the vertices of color c must add up to between `lows[c]` and `highs[c]`."""

    lows: Array
    highs: Array
    # Empty if all are 1.
    loads: Array
    # One over a typical load.
    slope: float


@inline
def load_of(quotas: QuotaArrays, vertex: Word) -> Word:
    return quotas.loads[vertex] if quotas.loads.size else 1


@inline
def is_outside(quotas: QuotaArrays, color: Word, load: Word) -> Word:
    """Whether this much load breaks the color's quota."""
    return (load < quotas.lows[color]) | (load > quotas.highs[color])


@inline
def distance(quotas: QuotaArrays, color: Word, load: Word) -> float:
    """0 within the color's quota. Outside it is 1, and 1 more for each further typical load."""
    gap = max(quotas.lows[color] - load, load - quotas.highs[color])
    return 1.0 + (gap - 1) * quotas.slope if gap > 0 else 0.0
