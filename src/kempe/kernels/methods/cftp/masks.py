"""Bounding sets as the bits of one word, for up to 64 colors.

Whatever proper coloring a block starts from, vertex v of row r has a color in `sets[r, v]`.
"""

import numpy as np

from kempe.kernels.chains.updates import mask_width
from kempe.kernels.colorsets import ONE, bit, list_word, nth_bit, nth_in_list
from kempe.kernels.jit import Word, inline, kernel
from kempe.kernels.machine import popcount, trailing_zeros
from kempe.kernels.methods.cftp.rules import OrderedProblem, opening, rival_count
from kempe.kernels.rng import below, uniform
from kempe.typing import Array

# The counters of one step's draws lie this far apart, beyond any number of steps.
_DRAW = 1 << 44
_NONE = np.uint64(0)


@inline
def _draw(mask: Word, key: Word, counter: int, width: int) -> Word:
    """The bit of a uniform color in the mask, or no bit if it has none."""
    return mask & bit(nth_bit(mask, below(key, counter, popcount(mask)), width))


@kernel
def open_sets(problem: OrderedProblem, keys: Array, sets: Array, first: int, last: int) -> None:
    """Set the bounding sets of vertices `first` to `last - 1` to those after the first sweep.

    `sets[r, v]` is a bit mask of colors, for the bounding chain with the random key `keys[r]`.
    """
    lists = problem.lists
    for row in range(keys.size):
        for vertex in range(first, last):
            shared, color = opening(problem, vertex, keys[row])
            earlier = bit(nth_in_list(lists, vertex, shared)) - ONE
            sets[row, vertex] = bit(color) | (list_word(lists, problem.q, vertex, 0) & earlier)


@kernel
def update(
    problem: OrderedProblem, keys: Array, sets: Array, colors: Array, first: int, last: int
) -> None:
    """Do updates `first` to `last - 1` of each bounding chain, all after its first sweep.

    Update t redraws the bit mask `sets[r, t % n]` from `keys[r]`. If `colors` has rows, they are
    colorings within the bounds, and get the coupled heat-bath updates.
    """
    indptr, indices, lists, _, q = problem[:5]
    n, width = np.uint64(sets.shape[1]), mask_width(q)
    for row in range(keys.size):
        bounds, key, following = sets[row], keys[row], np.uint64(first) % n
        for step in range(first, last):
            vertex = following
            following = vertex + ONE if vertex + ONE < n else _NONE
            start, end = np.uint64(indptr[vertex]), np.uint64(indptr[vertex + ONE])
            possible, certain, undecided, slot = _NONE, _NONE, 0, start
            # The test of `~certain` keeps LLVM from vectorizing this short loop, which slows it.
            while slot < end and ~certain:
                other = np.uint64(bounds[indices[slot]])
                is_open = other & (other - ONE) != _NONE
                possible |= other
                certain |= other & (np.uint64(is_open) - ONE)
                undecided += is_open
                slot += ONE
            allowed = list_word(lists, q, vertex, 0) & ~certain
            safe, doubtful = allowed & ~possible, allowed & possible
            bound = color = _draw(safe, key, step, width)
            if doubtful:
                delay = uniform(key, step + _DRAW)
                rivals = rival_count(popcount(doubtful), undecided, popcount(safe), delay)
                taken, contenders = _NONE, 0
                if colors.shape[0]:
                    for neighbor in indices[start:end]:
                        taken |= bit(colors[row, neighbor])
                    contenders = rival_count(
                        popcount(doubtful), popcount(taken & doubtful), popcount(safe), delay
                    )
                for place in range(rivals):
                    rival = _draw(doubtful & ~bound, key, step + (place + 2) * _DRAW, width)
                    bound |= rival
                    if place < contenders and not rival & taken:
                        color, contenders = rival, 0
            bounds[vertex] = bound
            if colors.shape[0]:
                colors[row, vertex] = trailing_zeros(color)


@kernel
def read(sets: Array, colors: Array, undecided: Array) -> None:
    """Write to `undecided[r]` how many bit masks in `sets[r]` do not hold exactly one color.

    `colors[r, v]` gets the lowest color of `sets[r, v]`.
    """
    for row in range(sets.shape[0]):
        count = 0
        for vertex in range(sets.shape[1]):
            bound = np.uint64(sets[row, vertex])
            colors[row, vertex] = trailing_zeros(bound)
            count += popcount(bound) != 1
        undecided[row] = count
