"""The sizes of the color classes under quotas alone, by exponential generating functions.

With no edges, Z is n! times the coefficient of xⁿ in the product over the colors of Σ (wx)ᵏ / k!,
where k runs over the color's quota and w is its weight.
"""

import math
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kempe.errors import NoColoringError, TooExpensiveError
from kempe.model.problem import Problem, fact
from kempe.typing import Array

_MOST_CELLS = 2**25
# Sizes this many standard deviations, and this many more, from the likeliest have under e⁻⁸⁰ of
# its chance, which no float can tell from 0.
_DEVIATIONS, _MARGIN = 13, 60
_WORK_OF_BIT = 30


@dataclass(frozen=True, eq=False)
class ClassSizes:
    """The joint law of how many of n isolated vertices take each color, under quotas.

    Color c is used `lows[c]` to `highs[c]` times, each at a log weight of `log_weights[c]`. The
    quotas must be feasible.

    If `larger` is not 0, these are one choice of the sizes, which stands for all its renamings:
    any `larger` of the colors may be those that have one more vertex than the others.
    """

    n: int
    lows: Array
    highs: Array
    log_weights: Array
    larger: int = 0

    @cached_property
    def _likely(self) -> tuple[Array, Array, float]:
        """Each color's least and largest size that is not too improbable, and an exponential tilt.

        The tilt is the number which, added to every log weight, makes the likeliest sizes sum to n.
        """
        n, lows, highs = self.n, self.lows, self.highs
        for sizes in (lows, highs):
            if sizes.sum() == n:
                return sizes, sizes, 0.0
        below, above = -self.log_weights.max() - 50, math.log(n + 1) - self.log_weights.min()
        for _ in range(60):
            tilt = (below + above) / 2
            modes = np.exp((self.log_weights + tilt).clip(max=50)).clip(lows, highs)
            below, above = (tilt, above) if modes.sum() < n else (below, tilt)
        reach = _DEVIATIONS * np.sqrt(modes) + _MARGIN
        least = np.maximum(lows, modes - reach).astype(np.int64)
        most = np.minimum(np.minimum(highs, modes + reach), least + n - least.sum())
        return least, most.astype(np.int64), tilt

    @property
    def least(self) -> Array:
        """Each color's least class size, ignoring sizes too improbable for a float to show."""
        return self._likely[0]

    @property
    def spare(self) -> int:
        """The number of vertices that are left once each color has its `least` size."""
        return self.n - int(self.least.sum())

    @property
    def work(self) -> float:
        """The estimated nanoseconds to compute `tables`, or infinity if they are too large."""
        cells, widths = self.lows.size * (self.spare + 1), self._likely[1] - self.least + 1
        if cells > _MOST_CELLS:
            return math.inf
        return (2e4 if self.spare else 100) * widths.size + 0.5 * self.spare * widths.sum()

    @cached_property
    def tables(self) -> tuple[Array, Array, float]:
        """Arrays `terms` and `ways` for drawing the class sizes one color at a time, and ln Z.

        `terms[c, k]` is in proportion to the weight of giving color c its least size plus k
        vertices, and `ways[c, r]` to that of all the ways to give r extra vertices to the colors
        from c on. Both are empty if no vertices are `spare`.
        """
        (least, most, tilt), spare, q = self._likely, self.spare, self.lows.size
        log = math.lgamma(self.n + 1) - math.fsum(math.lgamma(k + 1) for k in least.tolist())
        log += float(least @ self.log_weights - tilt * spare)
        if not spare:
            orders = math.lgamma(self.larger + 1) + math.lgamma(q - self.larger + 1)
            return np.empty((0, 0)), np.empty((0, 0)), log + (math.lgamma(q + 1) - orders)
        sizes = least[:, None] + np.arange(1, (most - least).max() + 1)
        ratios = (self.log_weights + tilt)[:, None] - np.log(sizes)
        steps = np.where(sizes <= most[:, None], ratios, -np.inf)
        logs = np.hstack([np.zeros((q, 1)), steps.cumsum(axis=1)])
        terms, ways = np.exp(logs - logs.max(axis=1, keepdims=True)), np.zeros((q + 1, spare + 1))
        ways[q, 0], log = 1, log + float(logs.max(axis=1).sum())
        for color in reversed(range(q)):
            own = terms[color, : most[color] - least[color] + 1]
            ways[color] = np.convolve(ways[color + 1], own)[: spare + 1]
            # Both are scaled, so that terms times ways still add up to ways.
            log += math.log(top := ways[color].max())
            ways[color], terms[color] = ways[color] / top, terms[color] / top
        if not ways[0, spare] > 1e-200:
            raise TooExpensiveError("the law of the class sizes is beyond the range of floats")
        return terms, ways, log + math.log(ways[0, spare])

    def count(self, limit: float) -> int:
        """The exact number of assignments of colors that meet the quotas, ignoring weights.

        Improbable sizes count too. Raise TooExpensiveError if that would take over `limit`
        estimated nanoseconds.
        """
        from flint import fmpq_poly, fmpz

        n = self.n
        lows = self.highs if self.highs.sum() == n else self.lows
        spare = n - int(lows.sum())
        bounds = Counter(zip(lows.tolist(), self.highs.tolist(), strict=True))
        products = sum(2 * times.bit_length() for times in bounds.values())
        if _WORK_OF_BIT * spare**2 * math.log2(n + 2) * products > limit:
            raise TooExpensiveError("its digits would take longer than the budget allows")
        series, divisor = fmpq_poly([1]), fmpz(1)
        for (low, high), times in bounds.items():
            # From the top down, the coefficients (low + width)! / (low + k)! are whole numbers.
            terms = [fmpz(1)]
            for size in range(min(high, low + spare), low, -1):
                terms.append(terms[-1] * size)
            own = fmpq_poly(terms[::-1], terms[-1])
            series = series.mul_low(own.pow_trunc(times, spare + 1), spare + 1)
            divisor *= fmpz.fac_ui(fmpz(low)) ** times
        orders = fmpz.fac_ui(fmpz(n)) * fmpz.bin_uiui(lows.size, self.larger)
        return int((series[spare] * orders / divisor).numer())


@fact
def class_sizes(problem: Problem) -> ClassSizes:
    """The law of a problem's color class sizes under its quotas, ignoring edges and lists.

    The quotas must count each vertex once. Color weights apply only if all vertices share them.
    """
    n, q = problem.n, problem.q
    lows, highs = (problem.quotas or (np.zeros(q, np.int64), np.full(q, n)))[:2]
    logs = problem.log_weights[0] if len(problem.log_weights) == 1 else np.zeros(q)
    if not lows.sum() <= n <= highs.sum():
        raise NoColoringError("no coloring exists: the quotas cannot add up to the vertices")
    if problem.interchangeable and highs[0] == lows[0] + 1:
        sizes = n // q + (np.arange(q) < n % q)
        return ClassSizes(n, sizes, sizes, logs, n % q)
    return ClassSizes(n, lows, highs, logs)
