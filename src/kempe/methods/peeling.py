"""Putting the answers for the parts of the core, and the peeled vertices, together."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from operator import mul

import numpy as np

from kempe.kernels.jit import Array
from kempe.kernels.rng import subkey
from kempe.methods.base import Sampler
from kempe.model.results import LEVELS, Count, Guarantee
from kempe.runtime import SECOND, Runtime
from kempe.structure.greedy import Greedy
from kempe.structure.peeling import Peeling

NAME = "peeling"
GUARANTEE = Guarantee(
    "exact", 0.0, "every vertex peels: it has the same number of choices whatever the others take"
)

_BATCH_WORK = 0.03 * SECOND
_LONG_BATCH_WORK = 4 * SECOND
_BATCH_CELLS = 2**25
# Chains run this many at a time in vector lanes.
_ROW_MULTIPLE = 64


def row_work(peeling: Peeling) -> float:
    """The work of coloring the peeled vertices once."""
    return 8.0 * peeling.order.size + float(peeling.problem.graph.degrees[peeling.order].sum())


def weakest(guarantees: Sequence[Guarantee], peeled: int) -> Guarantee:
    """The guarantee of a whole: the level of its weakest part, and the sum of their errors."""
    if not guarantees:
        return GUARANTEE
    worst = min(guarantees, key=lambda guarantee: LEVELS.index(guarantee.level))
    bounds = [guarantee.tv for guarantee in guarantees if guarantee.tv is not None]
    reason = worst.reason
    if len(guarantees) > 1:
        reason = f"in the weakest of {len(guarantees)} parts, {reason}"
    if peeled:
        reason += f"; {peeled:,} more {'vertex peels' if peeled == 1 else 'vertices peel'} exactly"
    return Guarantee(worst.level, sum(bounds) if len(bounds) == len(guarantees) else None, reason)


@dataclass(frozen=True)
class WholeSampler:
    """Draws each part of the core, then the peeled vertices."""

    n: int
    dtype: np.dtype
    parts: Sequence[tuple[Array, Sampler]]
    greedy: Greedy | None
    row_work: float
    guarantee: Guarantee

    @classmethod
    def of(cls, peeling: Peeling, parts: Sequence[tuple[Array, Sampler]]) -> "WholeSampler":
        peeled = peeling.order.size
        return cls(
            peeling.problem.n,
            peeling.problem.dtype,
            parts,
            peeling.greedy if peeled else None,
            row_work(peeling) + sum(sampler.row_work for _, sampler in parts),
            weakest([sampler.guarantee for _, sampler in parts], peeled),
        )

    def draw(self, key: np.uint64, rows: int, runtime: Runtime) -> Array:
        if len(self.parts) == 1 and self.greedy is None:
            return self.parts[0][1].draw(subkey(key, 1), rows, runtime)
        array = np.empty((rows, self.n), self.dtype)
        for number, (vertices, sampler) in enumerate(self.parts, 1):
            array[:, vertices] = sampler.draw(subkey(key, number), rows, runtime)
        if self.greedy is not None:
            self.greedy.fill(array, subkey(key, 0))
            runtime.advance(rows * (8.0 * self.greedy.order.size + self.greedy.starts[-1]))
        return array

    def batches(self, key: np.uint64, size: int, runtime: Runtime) -> Iterator[Array]:
        """`size` rows, in batches whose lengths depend on the problem alone."""
        work = max(self.row_work, 1.0)
        rows = _ROW_MULTIPLE * math.ceil(_BATCH_WORK / work / _ROW_MULTIPLE)
        while rows > 1 and (rows * work > _LONG_BATCH_WORK or rows * self.n > _BATCH_CELLS):
            rows //= 2
        runtime.begin("sampling", size * self.row_work)
        return runtime.map(_draw_batch, (self, key, size, rows), range(0, size, rows))


def _draw_batch(
    shared: tuple[WholeSampler, np.uint64, int, int], first: int, runtime: Runtime
) -> Array:
    sampler, key, size, rows = shared
    return sampler.draw(subkey(key, first), min(rows, size - first), runtime)


def whole_log(peeling: Peeling, parts: Sequence[Count]) -> tuple[float, tuple[float, float]]:
    """ln Z and its interval, from the parts' counts and the peeled vertices' choices."""
    log = peeling.log_count + sum(part.log for part in parts)
    # The parts' errors are independent, so they add in quadrature.
    low, high = (math.hypot(*(part.interval[side] - part.log for part in parts)) for side in (0, 1))
    return log, (log - low, log + high)


def whole_count(peeling: Peeling, parts: Sequence[Count], method: str) -> Count:
    """The product of the parts' counts and the peeled vertices' choices."""
    guarantee = weakest([part.guarantee for part in parts], peeling.order.size)
    exact = all(part.exact for part in parts)
    value = partial(exact_product, peeling.choices, parts) if exact else None
    return Count(*whole_log(peeling, parts), guarantee, method, value)


def exact_product(choices: Array, parts: Sequence[Count] = ()) -> int:
    """The product of many small numbers and some exact counts."""
    from flint import fmpz

    from kempe.elimination.matrices import fold

    bases, exponents = np.unique(choices, return_counts=True)
    factors = [fmpz(int(base)) ** int(power) for base, power in zip(bases, exponents, strict=True)]
    factors += [fmpz(part.value or 0) for part in parts]
    return int(fold([fmpz(1), *factors], mul))
