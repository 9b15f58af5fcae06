"""Sets of colors as bit masks, and the vertices' lists of allowed colors in that form.

`lists[v]` holds 64 colors a word. If `lists` has no rows, every vertex may take every color.
"""

import numpy as np

from kempe.kernels.jit import Word, inline
from kempe.kernels.machine import popcount
from kempe.kernels.rng import below
from kempe.typing import Array

ONE = np.uint64(1)

# Entry 8 * byte + rank is the position of the byte's set bit of that rank.
_BIT_IN_BYTE = np.argsort(
    1 - ((np.arange(256)[:, None] >> np.arange(8)) & 1), axis=1, kind="stable"
).astype(np.uint8).ravel()  # fmt: skip


@inline
def bit(color: Word) -> Word:
    """The color's bit within its word."""
    return ONE << (np.uint64(color) & np.uint64(63))


@inline
def allows(lists: Array, vertex: Word, color: Word) -> bool:
    """Whether the vertex's list has the color."""
    return lists.shape[0] == 0 or (lists[vertex, np.uint64(color) >> np.uint64(6)] & bit(color)) > 0


@inline
def list_word(lists: Array, q: int, vertex: Word, word: int) -> Word:
    """Colors 64 * word to 64 * word + 63 of the vertex's list."""
    if lists.shape[0]:
        return lists[vertex, word]
    return ~np.uint64(0) >> np.uint64(max(0, 64 * word + 64 - q))


@inline
def list_size(lists: Array, q: int, vertex: Word) -> int:
    """The number of colors in the vertex's list."""
    if lists.shape[0] == 0:
        return q
    size = 0
    for word in range(lists.shape[1]):
        size += popcount(lists[vertex, word])
    return size


@inline
def nth_bit(mask: Word, rank: Word, width: int) -> Word:
    """The position of set bit number `rank`, from 0, of a mask below 2**width (8, 16, 32, 64)."""
    position = np.uint64(0)
    remaining = np.uint64(rank)
    half = np.uint64(width) >> ONE
    while half >= np.uint64(8):
        lower = np.uint64(popcount((mask >> position) & ((ONE << half) - ONE)))
        # All ones where the bit lies in the upper half: a branch here would be a coin toss.
        upper = np.uint64(0) - np.uint64(remaining >= lower)
        position += half & upper
        remaining -= lower & upper
        half >>= ONE
    byte = (mask >> position) & np.uint64(255)
    return np.int64(position + _BIT_IN_BYTE[byte * np.uint64(8) + remaining])


@inline
def nth_in_list(lists: Array, vertex: Word, rank: int) -> int:
    """Color number `rank`, from 0, of the vertex's list."""
    if lists.shape[0] == 0:
        return rank
    word = 0
    while rank >= popcount(lists[vertex, word]):
        rank -= popcount(lists[vertex, word])
        word += 1
    return 64 * word + nth_bit(lists[vertex, word], rank, 64)


@inline
def draw_from_list(lists: Array, q: int, vertex: Word, key: Word, counter: Word) -> int:
    """A uniform color of the vertex's list, which must not be empty."""
    return nth_in_list(lists, vertex, below(key, counter, list_size(lists, q, vertex)))
