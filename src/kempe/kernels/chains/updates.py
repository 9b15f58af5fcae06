"""Heat-bath and Metropolis updates of proper colorings, shared by the CPU and the GPU.

A chain is a `key` and a `lane` from 0 to 3: four chains share a key, and each takes 16 bits of
its draws, which is what lets vector lanes reproduce these rules bit for bit. `time` counts steps.
A vertex's neighbors are in slots `start` to `end` of `neighbors`, or of `problem.indices`.
"""

import numpy as np

from kempe.kernels.colorsets import ONE, allows, bit, list_size, list_word, nth_bit, nth_in_list
from kempe.kernels.jit import Word, inline
from kempe.kernels.machine import multiply_high, popcount
from kempe.kernels.problem_arrays import ProblemArrays
from kempe.kernels.rng import below, bits, derive
from kempe.typing import Array

CHAINS_PER_KEY = 4
DIGIT_BITS = 16
NO_COLOR = -1

# The source of one step's random bits: its chain's key and lane, and the time.
Draw = tuple[Word, int, int]

_FOUR = np.uint64(4)
_DIGIT = np.uint64(DIGIT_BITS)
_BASE = np.uint64(1 << DIGIT_BITS)
_LOW = np.uint64((1 << DIGIT_BITS) - 1)


@inline
def draw_rank(key: Word, lane: int, time: int, choices: Word) -> Word:
    """Return a uniform integer below `choices`, for the chain (`key`, `lane`) at step `time`.

    It is ⌊u · choices⌋ for a 64-bit fraction u, whose last 48 bits rarely need drawing.
    """
    digit = (bits(key, time) >> (np.uint64(lane) * _DIGIT)) & _LOW
    count = np.uint64(choices)
    product = digit * count
    if (product & _LOW) + count <= _BASE:
        return np.int64(product >> _DIGIT)
    fraction = (digit << np.uint64(48)) | (bits(derive(key, lane), time) >> _DIGIT)
    return np.int64(multiply_high(fraction, count))


@inline
def mask_width(q: int) -> int:
    """Return the least of 8, 16, 32 and 64 bits that holds a bit for each color, or else 64."""
    return 8 if q <= 8 else 16 if q <= 16 else 32 if q <= 32 else 64


@inline
def clashes(neighbors: Array, start: Word, end: Word, colors: Array, color: Word) -> bool:
    """Whether a neighbor has the color."""
    slot = np.uint64(start)
    while slot < np.uint64(end):
        if colors[neighbors[slot]] == color:
            return True
        slot += ONE
    return False


@inline
def _four_taken(neighbors: Array, slot: Word, colors: Array) -> Word:
    # Given a constant 1, LLVM would chain bit-set instructions, which is slower than shifts.
    taken, one = np.uint64(0), np.uint64(neighbors.size > 0)
    for offset in range(4):
        taken |= one << np.uint64(colors[neighbors[slot + np.uint64(offset)]] & 63)
    return taken


@inline
def taken_bits(neighbors: Array, start: Word, end: Word, colors: Array) -> Word:
    """The neighbors' colors as bits, for q ≤ 64."""
    taken = np.uint64(0)
    slot, stop = np.uint64(start), np.uint64(end)
    # The tests of `~taken` keep LLVM from vectorizing these short loops, which slows them.
    if stop - slot < _FOUR:
        while slot < stop and ~taken:
            taken |= bit(colors[neighbors[slot]])
            slot += ONE
        return taken
    # The last four may overlap the others, which leaves no remainder to branch on.
    last = stop - _FOUR
    taken = _four_taken(neighbors, last, colors)
    while slot < last and ~taken:
        taken |= _four_taken(neighbors, slot, colors)
        slot += _FOUR
    return taken


@inline
def _most_attempts(q: int) -> int:
    """The most rejection-sampling attempts for a free color if q > 64, before counting them."""
    return 8 * ((q + 63) // 64)


@inline
def _counted_free_color(
    problem: ProblemArrays, start: Word, end: Word, colors: Array, vertex: Word, key: Word
) -> int:
    """Draw a uniform color of the vertex's list that no neighbor has, or return NO_COLOR.

    It is the fallback when rejection fails: reservoir sampling over 64 colors at a time.
    """
    neighbors, lists, q = problem.indices, problem.lists, problem.q
    chosen, total = NO_COLOR, 0
    for word in range((q + 63) // 64):
        free = list_word(lists, q, vertex, word)
        if free:
            for slot in range(start, end):
                if colors[neighbors[slot]] >> 6 == word:
                    free &= ~bit(colors[neighbors[slot]])
            total += popcount(free)
            rank = below(key, _most_attempts(q) + word, total)
            if rank < popcount(free):
                chosen = 64 * word + nth_bit(free, rank, 64)
    return chosen


@inline
def free_color(
    problem: ProblemArrays,
    start: Word,
    end: Word,
    colors: Array,
    vertex: Word,
    key: Word,
    lane: int,
    time: int,
) -> int:
    """Heat-bath: a uniform color of the vertex's list that no neighbor has, or NO_COLOR."""
    neighbors, lists, q = problem.indices, problem.lists, problem.q
    if q > 64:
        own_key = bits(derive(key, lane), time)
        for attempt in range(_most_attempts(q)):
            color = below(own_key, attempt, q)
            if allows(lists, vertex, color) and not clashes(neighbors, start, end, colors, color):
                return color
        return _counted_free_color(problem, start, end, colors, vertex, own_key)
    free = list_word(lists, q, vertex, 0) & ~taken_bits(neighbors, start, end, colors)
    if not free:
        return NO_COLOR
    return nth_bit(free, draw_rank(key, lane, time, popcount(free)), mask_width(q))


@inline
def _proposed_color(problem: ProblemArrays, colors: Array, vertex: Word, draw: Draw) -> Word:
    """Metropolis: a uniform color of the vertex's list, or its own if a neighbor has that one."""
    (indptr, neighbors, lists, q), (key, lane, time) = problem, draw
    start, end = indptr[np.uint64(vertex)], indptr[np.uint64(vertex) + ONE]
    color = nth_in_list(lists, vertex, draw_rank(key, lane, time, list_size(lists, q, vertex)))
    own = np.int64(colors[vertex])
    if q > 64:
        return own if clashes(neighbors, start, end, colors, color) else color
    return own if taken_bits(neighbors, start, end, colors) & bit(color) else color


@inline
def chain_key(keys: Array, chain: int) -> tuple[Word, int]:
    """Return a chain's random key, which four chains share, and its index among those four."""
    return keys[chain // CHAINS_PER_KEY], chain % CHAINS_PER_KEY


@inline
def uniform_color(
    problem: ProblemArrays, metropolis: int, colors: Array, vertex: Word, draw: Draw
) -> Word:
    """Return a vertex's new color in a chain that is uniform on proper list colorings.

    The step is heat-bath or `metropolis`, and `draw` is the chain's (key, lane, time).
    """
    if metropolis:
        return _proposed_color(problem, colors, vertex, draw)
    start, end = problem.indptr[np.uint64(vertex)], problem.indptr[np.uint64(vertex) + ONE]
    return free_color(problem, start, end, colors, vertex, draw[0], draw[1], draw[2])
