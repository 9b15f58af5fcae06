"""Variable elimination for block dynamics, to resample a block given the colors outside it."""

import numpy as np

from kempe.elimination.classes import separate_classes
from kempe.elimination.floats import VALUE_BYTES, empty_batch
from kempe.elimination.memory import check_memory
from kempe.elimination.program import Program, make_program
from kempe.elimination.schedule import MAX_WIDTH, make_schedule
from kempe.elimination.search import Demand, choose_schedule
from kempe.errors import BudgetError, NotApplicableError
from kempe.kernels.chains.blocks import BlockScratch, BlockSums
from kempe.kernels.elimination.float_values import (
    LEFT_VALUES,
    RIGHT_VALUES,
    STATES,
    VALUES,
    TermSums,
)
from kempe.kernels.elimination.sampling import ClassColors
from kempe.kernels.elimination.scheduling import LEFT, VERTEX
from kempe.model.problem import Problem
from kempe.runtime import SECOND, Runtime, costs
from kempe.structure.decomposition import eliminate
from kempe.typing import Array

_SETUP = Demand(60 * SECOND)
_SEARCH = Demand(SECOND, passes=10)


def widest_block(q: int, terms: int = 2**24) -> int:
    """The largest tree decomposition width w of a block for which q^(w + 1) ≤ `terms`.

    Summing out a vertex takes up to q^(w + 1) products, since the colors outside a block break the
    symmetry. The result is at most MAX_WIDTH.

    >>> widest_block(4), widest_block(15)
    (11, 5)
    """
    return sum(q**size <= terms for size in range(2, MAX_WIDTH + 2))


class BlockTables:
    """Variable elimination prepared for each block of vertices that block dynamics resamples.

    `inside` is the disjoint union of the blocks' induced problems, and `owners`, which ascends,
    gives each of its vertices' block. Some of the `count` blocks may be missing. `arrays` is the
    input of `resample_blocks`, and `works` has the estimated nanoseconds to sum over each block and
    draw its colors.
    """

    def __init__(self, inside: Problem, owners: Array, count: int) -> None:
        self._q, self._vertices, self._rows, self._steps = inside.q, 0, 1, 0
        self.works: Array = np.zeros(count)
        self.arrays = _no_sums(count)
        if inside.n == 0:
            return
        program = _program(inside, owners)
        code, work = program.code, program.step_work[1:] + costs.LONE_DRAW_STEP
        # A join belongs to the block of the next step that sums a vertex out.
        summing = np.flatnonzero(code[1:, VERTEX] >= 0) + 1
        blocks = np.repeat(owners[code[summing, VERTEX]], np.diff(summing, prepend=0))
        step_starts = 1 + np.searchsorted(blocks, np.arange(count + 1))
        local = np.arange(inside.n) - np.searchsorted(owners, owners)
        code[summing, VERTEX] = local[code[summing, VERTEX]]
        code[1:, VALUES] -= code[step_starts[blocks], VALUES] - 1
        code[:, LEFT_VALUES : RIGHT_VALUES + 1] = code[code[:, LEFT : LEFT + 2], VALUES]
        self._vertices, self._steps = int(local.max()) + 1, int(np.diff(step_starts).max())
        self._rows = int((code[:, VALUES] + code[:, STATES]).max())
        program.check_memory(VALUE_BYTES * self._rows + self._vertices * self._q, _SETUP.limit)
        self.works = np.bincount(blocks, work, count)
        sums = program.sums._replace(bags=local[program.sums.bags].astype(np.uint32))
        self.arrays = BlockSums(step_starts, sums, _one_color_each(self._q))

    def scratch(self) -> BlockScratch:
        """Allocate scratch arrays in which one thread can resample any one block."""
        banned, values = np.empty((self._vertices, self._q), bool), np.empty((self._rows, 2))
        values[0] = 1, 0
        return BlockScratch(banned, values, empty_batch(self._steps + 1, self._vertices, 1))


def _one_color_each(q: int) -> ClassColors:
    return ClassColors(np.arange(q), np.arange(q), np.zeros(0, np.uint64))


def _no_sums(count: int) -> BlockSums:
    wide, narrow = np.zeros(0, np.int64), np.zeros(0, np.uint32)
    sums = TermSums(wide.reshape(0, 1), narrow, narrow, narrow.reshape(0, 3), wide)
    return BlockSums(np.zeros(count + 1, np.int64), sums, _one_color_each(0))


def _program(inside: Problem, owners: Array) -> Program:
    """Prepare variable elimination on `inside`, with each block's vertices eliminated together.

    `owners` gives each vertex's block. Raises a BudgetError if a block is too wide.
    """
    q = int(inside.list_sizes.max())
    try:
        classes = separate_classes(inside)
        order = choose_schedule(inside, classes, _SEARCH, None).elimination.order
        order = order[np.argsort(owners[order], kind="stable")]
        elimination = eliminate(inside.graph, order, MAX_WIDTH)
        assert elimination is not None
        if elimination.width > widest_block(q):
            block = owners[order[elimination.sizes.argmax()]]
            raise NotApplicableError(f"block {block} has width {elimination.width}")
        schedule = make_schedule(inside, elimination, classes, _SETUP.limit)
        check_memory(_SETUP.memory(schedule), _SETUP.limit)
        return make_program(schedule, _SETUP.limit, Runtime())
    except BudgetError as error:
        raise type(error)(
            f"the blocks are too wide to resample: {error}. With {q:,} colors a block's tree "
            f"decomposition may have width {widest_block(q)} at most"
        ) from None
