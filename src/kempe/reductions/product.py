"""Splits whose law is a product: independent parts, and a last step that completes a coloring."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import partial
from operator import mul

import numpy as np

from kempe.kernels.rng import subkey
from kempe.methods.base import FunctionSampler, Sampler
from kempe.model.results import Count
from kempe.reductions.base import Split, weakest
from kempe.runtime import Runtime
from kempe.typing import Array

# Below this logarithm, Python's own integers are quicker than importing FLINT's.
_LARGE_LOG = 1e4


class Product(Split):
    """A split into independent parts, so that Z is a product of the parts' counts.

    Each count enters as often as `repeats` says. The product is multiplied by all the `factors` and
    by exp(`log_weight`), and divided by all the `divisors`.
    """

    # Each part's vertices, among `n`.
    places: Sequence[Array | slice] = ()
    factors: Array = np.empty(0, np.int64)
    divisors: Array = np.empty(0, np.int64)
    log_weight = 0.0
    # The end of the guarantee's reason, or all of it if there is no part.
    remark = ""

    def complete(self, rows: Array, key: np.uint64) -> Array:
        """Turn `rows`, which hold the parts' samples at `places`, into colorings of the whole.

        It may change `rows` in place. `key` seeds any random choices.
        """
        return rows

    def complete_marginals(self, array: Array) -> Array:
        """Turn `array`, which holds the parts' marginals at `places`, into those of the whole."""
        return array

    def count(self, counts: Sequence[Count]) -> Count:
        powers = list(zip(counts, self.repeats or [1] * len(counts), strict=True))
        log = self.log_weight + float(np.log(self.factors).sum() - np.log(self.divisors).sum())
        log += sum(times * count.log for count, times in powers)
        # The errors of distinct parts add in quadrature, and those of copies add up.
        low, high = (
            math.hypot(*(times * (count.interval[end] - count.log) for count, times in powers))
            for end in (0, 1)
        )
        guarantees = [count.guarantee for count, times in powers for _ in range(times)]
        whole = self.problem.is_uniform and all(count.exact for count in counts)
        value = partial(_exact_value, powers, self.factors, self.divisors, log) if whole else None
        return Count(log, (log - low, log + high), weakest(guarantees, self.remark), "", value)

    def sampler(self, samplers: Sequence[Sampler], counts: Sequence[Count]) -> Sampler:
        row_work = self.row_work + sum(sampler.row_work for sampler in samplers)
        guarantee = weakest([sampler.guarantee for sampler in samplers], self.remark)
        return FunctionSampler(partial(self._draw, samplers), row_work, guarantee)

    def _draw(
        self, samplers: Sequence[Sampler], key: np.uint64, rows: int, runtime: Runtime
    ) -> Array:
        array = np.empty((rows, self.n), self.dtype)
        for number, sampler in enumerate(samplers):
            array[:, self.places[number]] = sampler.draw(subkey(key, number + 1), rows, runtime)
        runtime.advance(rows * self.row_work)
        return self.complete(array, subkey(key, 0))

    def marginals(
        self, marginals: Sequence[Array], counts: Sequence[Count], runtime: Runtime
    ) -> Array:
        array = np.empty((self.n, self.q))
        for vertices, block in zip(self.places, marginals, strict=True):
            array[vertices] = block
        return self.complete_marginals(array)


def _exact_value(
    powers: Sequence[tuple[Count, int]], factors: Array, divisors: Array, log: float
) -> int:
    from kempe.elimination.matrices import fold

    number = int
    if log > _LARGE_LOG:
        from flint import fmpz as number  # type: ignore[assignment]
    above, below = (Counter(each.tolist()).items() for each in (factors, divisors))
    terms = [number(int(base)) ** times for base, times in (*powers, *above)]
    divisor = math.prod(number(base) ** times for base, times in below)
    return int(fold([1, *terms], mul) // divisor)
