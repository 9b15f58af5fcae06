"""A mean-field forecast of the bounding sets' sizes, with independent, typical neighbors."""

import math

from kempe.kernels.jit import inline, kernel
from kempe.kernels.methods.cftp.rules import reach
from kempe.typing import Array

# A sweep that lowers the mean number of rivals by less than this share has stalled.
_STALLED = 0.002


@inline
def _mean_rivals(degree: float, size: float, undecided: float, rivals: float) -> float:
    """Approximate the extra colors, beyond one, in a vertex's bounding set after an update.

    The vertex has `degree` neighbors and `size` colors. The share `undecided` of its neighbors have
    not coalesced, and a neighbor's set has `rivals` extra colors on average.
    """
    left = size * math.exp(degree * math.log1p((undecided - 1) / size))
    spread = min((undecided + rivals) / (size - 1 + undecided), 0.999)
    doubtful = -left * math.expm1(degree * math.log1p(-spread))
    taken = min(degree * undecided, 0.999 * doubtful)
    return reach(doubtful, taken, left - doubtful)


@kernel
def mean_field_sweeps(
    degrees: Array, sizes: Array, counts: Array, rivals: Array, goal: float, most: int
) -> int:
    """Predict the sweeps until fewer than `goal` vertices have several colors in their sets.

    Return 0 if progress stalls or that takes over `most`. Group i has `counts[i]` vertices of
    degree `degrees[i]` and list size `sizes[i]`. `rivals[i]`, the mean number of colors beyond one
    in their bounding sets, is updated in place.
    """
    ends, previous = 0.0, math.inf
    for i in range(degrees.size):
        ends += counts[i] * degrees[i]
    for sweep in range(most):
        undecided = excess = total = 0.0
        for i in range(degrees.size):
            undecided += counts[i] * degrees[i] / ends * min(rivals[i], 1.0)
            excess += counts[i] * degrees[i] / ends * rivals[i]
        if sweep > 2 and not excess < (1 - _STALLED) * previous:
            break
        previous = excess
        for i in range(degrees.size):
            now = 0.0
            if sizes[i] > 1:
                now = _mean_rivals(degrees[i], sizes[i], max(undecided, 0.0), max(excess, 0.0))
            undecided += counts[i] * degrees[i] / ends * (min(now, 1.0) - min(rivals[i], 1.0))
            excess += counts[i] * degrees[i] / ends * (now - rivals[i])
            rivals[i] = now
            total += counts[i] * min(now, 1.0)
        if total < goal:
            return sweep + 1
    return 0
