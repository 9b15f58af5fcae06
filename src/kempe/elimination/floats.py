"""Variable elimination in floating point: ln Z, marginals, and samples by backward sampling."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from kempe.elimination.classes import Classes
from kempe.elimination.evaluating import evaluate, slices
from kempe.elimination.factors import LOG_BASE
from kempe.elimination.program import Program
from kempe.errors import NotApplicableError
from kempe.kernels.elimination import sampling
from kempe.kernels.elimination.float_values import VALUES, TermSums, fill_values, spread_chances
from kempe.kernels.elimination.sampling import Batch, ClassColors
from kempe.kernels.rng import subkey
from kempe.model.results import Guarantee
from kempe.runtime import SLICE, Runtime, costs
from kempe.typing import Array

VALUE_BYTES = 16

# Exponents are floats, which add up exactly only while they are well below 2**53.
_LEAST_EXPONENT = -(2.0**49)

# Rows are drawn side by side, in scratch space of about this many cells.
_BATCH_CELLS = 2**22
_BATCH_ROWS = 2048


def component_counts(program: Program, limit: float, runtime: Runtime) -> Array:
    """Each connected component's partition function, as a row (x, e) of floats.

    The row stands for x * 2**(EXPONENT_BITS * e). `limit`, the nanoseconds allowed, sets the memory
    allowed.
    """
    sums, rows = program.recycled
    return _values(program, sums, rows, limit, runtime)[sums.code[program.roots, VALUES]]


def logarithms(counts: Array) -> Array:
    """The natural logarithm of each row (x, e), which stands for x * 2**(EXPONENT_BITS * e)."""
    return np.log(counts[:, 0]) + counts[:, 1] * LOG_BASE


def all_values(program: Program, limit: float, runtime: Runtime) -> Array:
    """Compute and keep every entry of every elimination table, for sampling or marginals.

    Each is a row (x, e) for x * 2**(EXPONENT_BITS * e). Raises NotApplicableError if a component's
    total weight is so small that its exponent may have been rounded.
    """
    values = _values(program, program.sums, program.rows, limit, runtime)
    # A value whose exponent was rounded is negligible, unless the whole sum is as small.
    if values[program.code[program.roots, VALUES], 1].min() < _LEAST_EXPONENT:
        raise NotApplicableError(
            f"every assignment has clashes that cost over {-_LEAST_EXPONENT * LOG_BASE:.0e}, so "
            "floats cannot compare their weights: use a smaller beta or smaller couplings"
        )
    return values


def marginals(program: Program, limit: float, runtime: Runtime) -> Array:
    """The (n, q) array of each color's probability at each vertex, by a pass up and one down."""
    classes = program.classes
    shape = classes.list_of.size, classes.sizes.size
    program.check_memory((VALUE_BYTES + 8) * program.rows + 8 * math.prod(shape), limit)
    values, chances = all_values(program, limit, runtime), np.zeros(program.rows)
    by_class = np.zeros(shape)
    for stop, start in pairwise(reversed(slices(program.step_work))):
        spread_chances(program.sums, start, stop, values, chances, by_class)
        runtime.advance(program.step_work[start:stop].sum())
    by_class /= classes.sizes
    if classes.of_color.size:
        return by_class.take(classes.of_color, axis=1)
    return by_class.repeat(classes.sizes[0], axis=1)


@dataclass(frozen=True, eq=False)
class TableSampler:
    """An exact sampler, by backward sampling through the tables of variable elimination."""

    program: Program
    values: Array
    dtype: np.dtype
    guarantee: Guarantee

    @cached_property
    def row_work(self) -> float:
        return row_work(len(self.program.code), len(self.values), self.program.classes)

    @cached_property
    def _class_colors(self) -> ClassColors:
        sizes, of_color = self.program.classes.sizes, self.program.classes.of_color
        offsets, colors = sizes.cumsum() - sizes, np.argsort(of_color, kind="stable")
        if sizes.sum() > sampling.FEW_COLORS:
            return ClassColors(offsets, colors, np.zeros(0, np.uint64))
        bits = 1 << (colors if colors.size else np.arange(sizes[0]))
        return ClassColors(offsets, colors, np.add.reduceat(bits, offsets).astype(np.uint64))

    def draw(self, key: np.uint64, rows: int, runtime: Runtime) -> Array:
        program, steps = self.program, len(self.program.code)
        drawn = np.empty((rows, program.classes.list_of.size), self.dtype)
        batch_rows = min(max(_BATCH_CELLS // steps, 1), _BATCH_ROWS)
        for first in range(0, rows, batch_rows):
            part = drawn[first : first + batch_rows]
            batch = empty_batch(steps, drawn.shape[1], len(part))
            step_work = len(part) * self.row_work / steps
            stride = int(SLICE / step_work) + 1
            for stop in range(steps, 1, -stride):
                start = max(stop - stride, 1)
                sampling.sample_backward(
                    program.sums, (start, stop, 0), None, self.values, self._class_colors,
                    subkey(key, first), batch,
                )  # fmt: skip
                runtime.advance((stop - start) * step_work)
            part[:] = batch.colors.T
        return drawn


def empty_batch(steps: int, vertices: int, rows: int) -> Batch:
    colors, chosen = (np.empty((size, rows), np.uint32) for size in (vertices, steps))
    waiting, taken = np.empty((2, rows), np.uint32)
    # A lone row gets no room for running totals, since nothing would reuse them.
    return Batch(colors, chosen, np.empty(4 * (rows - 1)), waiting, taken)


def row_work(steps: int, states: float, classes: Classes) -> float:
    """The estimated nanoseconds of one core to draw one coloring by backward sampling.

    The elimination has `steps` tables with `states` entries in all, which decide the cache misses.
    """
    choices = classes.options.size / (classes.option_starts.size - 1)
    return steps * (
        costs.DRAW_STEP + 2 * choices + costs.DRAW_MISS * states / (states + 4000 * steps)
    )


def _values(program: Program, sums: TermSums, rows: int, limit: float, runtime: Runtime) -> Array:
    program.check_memory(VALUE_BYTES * rows, limit)
    values = np.empty((rows, 2))
    values[0] = 1, 0
    evaluate(lambda *steps: fill_values(*steps, None, values), sums, program.step_work, runtime)
    return values
