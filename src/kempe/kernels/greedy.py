"""Greedy coloring with random choices. Colors are uint32, and ABSENT where there is none yet."""

import numpy as np

from kempe.kernels.adjacency import ABSENT
from kempe.kernels.colorsets import bit, list_word, nth_bit
from kempe.kernels.jit import Array, Word, kernel
from kempe.kernels.machine import popcount, prefetch
from kempe.kernels.rng import below

_AHEAD = 8


@kernel
def color_greedily(
    indptr: Array,
    indices: Array,
    lists: Array,
    q: int,
    order: Array,
    key: Word,
    free: Array,
    colors: Array,
) -> int:
    """Give each vertex of `order` a uniform free color. Return how many had none.

    `free` is scratch: a word for each 64 colors, but with equal lists for at most 2Δ + 64 colors.
    """
    stuck = counter = 0
    words = (q + 63) >> 6
    for index in range(order.size):
        if index + 3 * _AHEAD < order.size:
            prefetch(indptr, order[index + 3 * _AHEAD])
            prefetch(indices, indptr[order[index + 2 * _AHEAD]])
        vertex = order[index]
        start, stop = indptr[vertex], indptr[vertex + 1]
        if lists.shape[0] == 0 and q > 2 * np.int64(stop - start) + 64:
            # Most colors are free, so a draw or two finds one.
            clashes = True
            while clashes:
                counter += 1
                colors[vertex] = color = below(key, counter, q)
                clashes = False
                for slot in range(start, stop):
                    clashes |= colors[indices[slot]] == color
            continue
        choices = 0
        for word in range(words):
            mask = list_word(lists, q, vertex, word)
            for slot in range(start, stop):
                taken = colors[indices[slot]]
                mask &= ~(bit(taken) * np.uint64((taken >> 6 == word) & (taken != ABSENT)))
            free[word] = mask
            choices += popcount(mask)
        if choices == 0:
            stuck += 1
            continue
        counter += 1
        rank, word = below(key, counter, choices), 0
        while rank >= popcount(free[word]):
            rank -= popcount(free[word])
            word += 1
        colors[vertex] = 64 * word + nth_bit(free[word], rank, 64)
    return stuck
