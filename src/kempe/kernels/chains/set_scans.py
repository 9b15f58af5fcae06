"""One chain's systematic scan, with a lane for each of many vertices of an independent set.

Their neighbors are read first, in a loop so tight that many reads are under way at once. The lanes
then draw the very colors that the scalar rules draw. It needs q ≤ 64. Hard colorings must use
heat-bath, and others must have equal lists, equal couplings, and the same weights at every vertex.
"""

from typing import Any, NamedTuple

import numpy as np

from kempe.kernels.chains.batch import ChainBatch
from kempe.kernels.chains.lanes import LOOKAHEAD, emit_successive_digits, pick_bits
from kempe.kernels.chains.potts_scans import fill_powers, update_exactly
from kempe.kernels.chains.potts_updates import Factors
from kempe.kernels.chains.potts_vectors import update_row
from kempe.kernels.chains.updates import chain_key, draw_rank, taken_bits
from kempe.kernels.colorsets import ONE, list_word, nth_bit
from kempe.kernels.jit import Word, inline, intrinsic, kernel, types
from kempe.kernels.machine import popcount, trailing_zeros
from kempe.kernels.problem_arrays import ProblemArrays
from kempe.kernels.vectors import Vector, stack_array
from kempe.typing import Array

VERTICES_AT_ONCE = 32

# With soft edges the colors are copied to a table: row 0 holds the vertices' own, and row j those
# of their j-th neighbors.
STAR_ROWS = 256
_LEAVES = np.arange(1, STAR_ROWS + LOOKAHEAD, dtype=np.uint32)
_NO_NEIGHBOR = 255


class Sets(NamedTuple):
    """The rows at which independent sets begin; and None for hard colorings without weights."""

    bounds: Array
    factors: Factors | None


@intrinsic(prefer_literal=True)
def _draw_colors(typing: Any, free: Any, drawn: Any, draw: Any, width: Any) -> Any:
    """Draw one of `free[i]`, i steps after `draw`. Return, as bits, those that need more bits."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        source, target = (
            context.make_array(kind)(context, builder, value).data
            for kind, value in zip((free, drawn), args, strict=False)
        )
        masks = Vector.load(builder, source, VERTICES_AT_ONCE, 64).resized(width.literal_value)
        digits = emit_successive_digits(builder, args[2], VERTICES_AT_ONCE)
        chosen, undecided = pick_bits(masks, digits)
        (chosen - 1).popcount().resized(8).store(target)
        return undecided.as_word()

    return types.uint64(free, drawn, draw, width), emit


@inline
def _update_hard(
    problem: ProblemArrays, colors: Array, first: Word, count: Word, draw: Word, width: int
) -> None:
    indptr, (key, lane, time) = problem.indptr, draw
    free, drawn = stack_array(np.uint64), stack_array(np.uint8)
    for place in range(count):
        vertex = first + np.uint64(place)
        taken = taken_bits(problem.indices, indptr[vertex], indptr[vertex + ONE], colors)
        free[place] = list_word(problem.lists, problem.q, vertex, 0) & ~taken
    for place in range(count, np.uint64(VERTICES_AT_ONCE)):
        free[place] = ONE
    undecided = _draw_colors(free, drawn, draw, width)
    while undecided:
        late = trailing_zeros(undecided)
        undecided &= undecided - ONE
        rank = draw_rank(key, lane, time + late, popcount(free[late]))
        drawn[late] = nth_bit(free[late], rank, 64)
    for place in range(count):
        colors[first + np.uint64(place)] = drawn[place]


@inline
def _gather_star(
    problem: ProblemArrays, colors: Array, first: Word, count: Word, leaves: Word, star: Array
) -> None:
    for place in range(np.uint64(VERTICES_AT_ONCE)):
        # Spare lanes repeat the last vertex.
        vertex = first + min(np.uint64(place), count - ONE)
        star[0, place], slot, row = colors[vertex], np.uint64(problem.indptr[vertex]), ONE
        while slot < problem.indptr[vertex + ONE]:
            star[row, place] = colors[problem.indices[slot]]
            slot, row = slot + ONE, row + ONE
        while row <= leaves:
            star[row, place] = _NO_NEIGHBOR
            row += ONE


@inline
def _update_soft(
    problem: ProblemArrays, factors: Factors, rule: int, colors: Array, first: Word, count: Word,
    draw: Word, powers: Array,
) -> None:  # fmt: skip
    ends, star = stack_array(np.uint32), stack_array(np.uint8, STAR_ROWS, VERTICES_AT_ONCE)
    ends[0] = ends[1] = 0
    for vertex in range(first, first + count):
        ends[1] = max(ends[1], problem.indptr[np.uint64(vertex) + ONE] - problem.indptr[vertex])
    undecided = (ONE << count) - ONE
    if ends[1] < STAR_ROWS:
        _gather_star(problem, colors, first, count, np.uint64(ends[1]), star)
        alone = ProblemArrays(ends, _LEAVES, problem.lists, problem.q)
        undecided &= update_row(
            alone, factors, star, 0, (draw, problem.q), powers, rule, VERTICES_AT_ONCE
        )
        for place in range(count):
            colors[first + np.uint64(place)] = star[0, place]
    while undecided:
        late = trailing_zeros(undecided)
        undecided &= undecided - ONE
        own_draw = draw[0], draw[1], draw[2] + late
        update_exactly(problem, factors, rule, colors, np.int64(first) + late, own_draw, 0)


@inline
def _scan(
    problem: ProblemArrays, bounds: Array, factors: Factors | None, rule: int, batch: ChainBatch,
    start: int, stop: int, width: int,
) -> None:  # fmt: skip
    (state, keys, first_chain), powers = batch, stack_array(np.uint16)
    if factors is not None:
        fill_powers(factors.beta, powers)
    for row in range(state.shape[0]):
        colors, time, current = state[row], start, 0
        key, lane = chain_key(keys, first_chain + row)
        while time < stop:
            vertex = time % colors.size
            while bounds[current + 1] <= vertex:
                current += 1
            end = min(time + bounds[current + 1] - vertex, stop)
            for begin in range(time, end, VERTICES_AT_ONCE):
                first, draw = np.uint64(vertex + begin - time), (key, lane, begin)
                count = np.uint64(min(end - begin, VERTICES_AT_ONCE))
                if factors is None:
                    _update_hard(problem, colors, first, count, draw, width)
                else:
                    _update_soft(problem, factors, rule, colors, first, count, draw, powers)
            time, current = end, (current + 1) % (bounds.size - 1)


@kernel
def sweep_sets(
    problem: ProblemArrays,
    sets: Sets,
    rule: int,
    batch: ChainBatch,
    start: int,
    stop: int,
    width: int,
) -> None:
    """Steps `start` to `stop` of a systematic scan. `rule` and `width` are `constant`s."""
    _scan(problem, sets.bounds, sets.factors, rule, batch, start, stop, width)
