"""The sampler, the guarantee and the count of a whole, from those of its independent parts."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from operator import floordiv, mul
from typing import Any

import numpy as np

from kempe.model.results import LEVELS, Count, Guarantee
from kempe.runtime import Runtime
from kempe.typing import Array

_NO_FACTORS = np.empty(0, np.int64)
# Below this, Python's own integers are quicker than a balanced product in FLINT.
_FEW_FACTORS = 64


@dataclass(frozen=True)
class Composed:
    """A sampler made of others. `draw` is a `partial` of a module's function, so it pickles."""

    draw: Callable[[np.uint64, int, Runtime], Array]
    row_work: float
    guarantee: Guarantee


def weakest(guarantees: Sequence[Guarantee], remark: str = "") -> Guarantee:
    """The level of the weakest part, and the sum of the errors. `remark` ends the reason."""
    worst = min(guarantees, key=_strength)
    bounds = [guarantee.tv for guarantee in guarantees if guarantee.tv is not None]
    reason = worst.reason
    if len(guarantees) > 1:
        which = "one" if worst.level == "exact" else "the least certain"
        reason = f"in {which} of {len(guarantees):,} parts, {reason}"
    tv = sum(bounds) if len(bounds) == len(guarantees) else None
    return Guarantee(worst.level, tv, f"{reason}; {remark}" if remark else reason)


def _strength(guarantee: Guarantee) -> int:
    # The figure that comes with a refusal has no level of trust at all.
    return LEVELS.index(guarantee.level) if guarantee.level in LEVELS else -1


def product(counts: Sequence[Count], guarantee: Guarantee, factors: Array = _NO_FACTORS) -> Count:
    """The product of the parts' counts and many small, positive whole numbers."""
    log = float(np.log(factors).sum()) + sum(count.log for count in counts)
    # The parts' errors are independent, so they add in quadrature.
    low, high = (math.hypot(*(c.interval[side] - c.log for c in counts)) for side in (0, 1))
    value = partial(_exact_product, counts, factors) if all(c.exact for c in counts) else None
    return Count(log, (log - low, log + high), guarantee, "", value)


def quotient(count: Count, divisors: Array) -> Count:
    """The count divided by many small integers, whose product must divide it."""
    log, low, high = (np.array([count.log, *count.interval]) - np.log(divisors).sum()).tolist()
    value = count.compute_value and partial(_exact_product, [count], divisors, floordiv)
    return replace(count, log=log, interval=(low, high), compute_value=value)


def power(count: Count, times: int) -> Count:
    """The count of so many copies of a part. They share one error, which therefore adds up."""
    low, high = (times * end for end in count.interval)
    value = count.compute_value and partial(_exact_power, count, times)
    return replace(count, log=times * count.log, interval=(low, high), compute_value=value)


def _exact_power(count: Count, times: int) -> int:
    return int(count) ** times


def _exact_product(counts: Sequence[Count], factors: Array, apply: Callable[..., Any] = mul) -> int:
    if len(counts) + factors.size < _FEW_FACTORS and sum(each.log for each in counts) < 1e4:
        return apply(math.prod(map(int, counts)), math.prod(factors.tolist()))
    from flint import fmpz

    from kempe.elimination.matrices import fold

    bases, exponents = np.unique(factors, return_counts=True)
    powers = [fmpz(int(base)) ** int(power) for base, power in zip(bases, exponents, strict=True)]
    wholes = [fmpz(int(count)) for count in counts]
    return int(apply(fold([fmpz(1), *wholes], mul), fold([fmpz(1), *powers], mul)))
