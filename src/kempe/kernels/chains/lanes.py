"""Heat-bath and Metropolis sweeps of many chains at once, one in each SIMD lane, for q ≤ 64.

`state[block, v, lane]` has a single bit set, that of the color, so the neighbors' colors are an
or of whole rows. The lanes give the very colorings that the scalar rules give.
"""

from collections.abc import Callable
from operator import or_
from typing import Any

import numpy as np
from llvmlite import ir

from kempe.kernels.chains.batch import ChainBatch
from kempe.kernels.chains.updates import CHAINS_PER_KEY, DIGIT_BITS, draw_rank
from kempe.kernels.colorsets import ONE, bit, list_word, nth_bit
from kempe.kernels.jit import Word, cgutils, intrinsic, kernel, types
from kempe.kernels.machine import emit_prefetch, popcount, trailing_zeros
from kempe.kernels.problem_arrays import ProblemArrays
from kempe.kernels.rng import GAMMA, ROUNDS
from kempe.kernels.vectors import I64, Variable, Vector
from kempe.typing import Array

# Rows of the state are fetched this many neighbors ahead: `indices` needs as many spare entries.
LOOKAHEAD = 48


def _emit_bits(keys: Vector, counters: Vector) -> Vector:
    """`rng.bits`, for counters that have been multiplied by GAMMA."""
    word = keys ^ counters
    for shift, factor in ROUNDS:
        word = (word ^ (word >> shift)) * factor
    return word


def emit_digits(keys: Vector, time: Any) -> Vector:
    """Emit 16 random bits (a digit) for each of the chains of these keys."""
    counters = Vector.splat(keys.builder, keys.builder.mul(time, I64(GAMMA)), keys.lanes)
    return _emit_bits(keys, counters).reinterpreted(DIGIT_BITS)


def emit_successive_digits(builder: Any, draw: Any, count: int) -> Vector:
    """One chain's digits for `count` steps. `draw` is its key, its lane and the first time."""
    key, lane, time = cgutils.unpack_tuple(builder, draw)
    scalars = key, builder.mul(lane, I64(DIGIT_BITS)), builder.mul(time, I64(GAMMA))
    keys, shifts, counters = (Vector.splat(builder, scalar, count) for scalar in scalars)
    delays = Vector.constant(builder, [step * GAMMA % 2**64 for step in range(count)], 64)
    return (_emit_bits(keys, counters + delays) >> shifts).resized(DIGIT_BITS)


def row_at(builder: Any, rows: Any, vertex: Any, lanes: int) -> Any:
    """The address of a vertex's lanes."""
    return builder.gep(rows, [builder.mul(builder.zext(vertex, I64), I64(lanes))])


def fold_neighbors(
    start: Vector, rows: Any, indices: Any, slots: Any, fold: Callable[[Vector, Vector], Vector]
) -> Vector:
    """Fold the rows of the neighbors in a range of slots into `start`."""
    builder, result = start.builder, Variable(start)

    def row_in(slot: Any) -> Any:
        return row_at(builder, rows, builder.load(builder.gep(indices, [slot])), start.lanes)

    with cgutils.for_range(builder, slots[1], start=slots[0], intp=I64) as loop:
        emit_prefetch(builder, row_in(builder.add(loop.index, I64(LOOKAHEAD))))
        row = Vector.load(builder, row_in(loop.index), start.lanes, start.bits)
        result.set(fold(result.get(), row))
    return result.get()


def pick_bits(candidates: Vector, digits: Vector) -> tuple[Vector, Vector]:
    """Pick a uniform set bit in each lane, and mark the lanes that need more random bits."""
    count = candidates.popcount().resized(DIGIT_BITS)
    rank = digits.multiply_high(count).resized(8)
    return _isolate_bit(candidates, rank), (digits * count).compare(">", ~count + 1)


def _isolate_bit(mask: Vector, rank: Vector) -> Vector:
    """Keep only set bit number `rank` of each lane, halving the lanes' width at each step."""
    if mask.bits == 8:
        for cleared in range(7):
            mask &= mask - rank.compare(">", cleared, signed=True).resized(8)
        return mask & (~mask + 1)
    half = mask.bits // 2
    low, high = mask.resized(half), (mask >> half).resized(half)
    in_low = low.popcount().resized(8)
    upper = rank.compare(">=", in_low, signed=True)
    found = _isolate_bit(upper.choose(high, low), rank - upper.choose(in_low, 0)).resized(mask.bits)
    return upper.choose(found << half, found)


@intrinsic(prefer_literal=True)
def _update_row(
    typing: Any,
    rows: Any,
    indices: Any,
    slots: Any,
    vertex: Any,
    allowed: Any,
    metropolis: Any,
    keys: Any,
    time: Any,
    width: Any,
) -> Any:
    """Update one vertex in every lane. Return, as bits, the lanes that need more random bits."""
    lanes, bits = width.literal_value, rows.dtype.bitwidth
    arrays = rows, indices, keys

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        rows, indices, keys = (
            context.make_array(kind)(context, builder, args[place]).data
            for kind, place in zip(arrays, (0, 1, 6), strict=True)
        )
        slots, vertex, allowed, metropolis, _, time, _ = args[2:]
        row = row_at(builder, rows, vertex, lanes)
        own = Vector.load(builder, row, lanes, bits)
        taken = fold_neighbors(own & 0, rows, indices, cgutils.unpack_tuple(builder, slots), or_)
        listed = Vector.splat(builder, builder.trunc(allowed, ir.IntType(bits)), lanes)
        free = listed & ~taken
        candidates = Vector(builder, builder.select(metropolis, listed.value, free.value))
        digits = emit_digits(Vector.load(builder, keys, lanes // CHAINS_PER_KEY, 64), time)
        chosen, undecided = pick_bits(candidates, digits)
        moves = (chosen & taken).compare("==", 0) & ~undecided
        moves.choose(chosen, own).store(row)
        return undecided.as_word()

    word, flag = types.int64, types.boolean
    kinds = rows, indices, types.UniTuple(word, 2), word, types.uint64, flag, keys, word, width
    return types.uint64(*kinds), emit


@kernel
def sweep_lanes(
    problem: ProblemArrays,
    factors: None,
    metropolis: int,
    batch: ChainBatch,
    start: int,
    stop: int,
    lanes: int,
) -> None:
    """Steps `start` to `stop` of a systematic scan. `lanes` is a `constant`."""
    indptr, indices, lists, q = problem.indptr, problem.indices, problem.lists, problem.q
    state, keys, first_chain = batch
    n = state.shape[1]
    for block in range(state.shape[0]):
        rows = state[block]
        own_keys = keys[(first_chain + block * lanes) // CHAINS_PER_KEY :]
        vertex = np.uint64(start % n)
        for time in range(start, stop):
            begin, end = indptr[vertex], indptr[vertex + ONE]
            allowed = list_word(lists, q, vertex, 0)
            undecided = _update_row(
                rows, indices, (begin, end), vertex, allowed, metropolis, own_keys, time, lanes
            )
            while undecided:
                lane = trailing_zeros(undecided)
                undecided &= undecided - ONE
                taken = np.uint64(0)
                for slot in range(begin, end):
                    taken |= rows[indices[slot], lane]
                candidates: Word = allowed if metropolis else allowed & ~taken
                key = own_keys[lane // CHAINS_PER_KEY]
                rank = draw_rank(key, lane % CHAINS_PER_KEY, time, popcount(candidates))
                chosen = bit(nth_bit(candidates, rank, 64))
                if not chosen & taken:
                    rows[vertex, lane] = chosen
            vertex = vertex + ONE if vertex + ONE < np.uint64(n) else np.uint64(0)


@kernel
def pack(colorings: Array, order: Array, state: Array, one_hot: bool) -> None:
    """Give chain c the coloring `c % len(colorings)`; row i of the state is vertex `order[i]`."""
    blocks, n, lanes = state.shape
    for block in range(blocks):
        first = block * lanes % len(colorings)
        for position in range(n):
            source, vertex = first, order[position]
            for lane in range(lanes):
                color = np.uint64(colorings[np.uint64(source), vertex])
                state[block, position, lane] = bit(color) if one_hot else color
                source = source + 1 if source + 1 < len(colorings) else 0


@kernel
def unpack(state: Array, positions: Array, colorings: Array, one_hot: bool) -> None:
    """Set `colorings[c, j]` to chain c's color in row `positions[j]`."""
    lanes, tile = state.shape[2], 256
    for block in range(state.shape[0]):
        for first in range(0, positions.size, tile):
            some = positions[first : first + tile]
            for lane in range(min(lanes, len(colorings) - block * lanes)):
                source, target = state[block, :, lane], colorings[block * lanes + lane, first:]
                for index in range(some.size):
                    code = source[some[index]]
                    target[index] = trailing_zeros(code) if one_hot else np.int64(code)
