"""Counter-based random bits: a draw depends on its key and counter, never on a thread.

Keys are `numpy.uint64`. Give each independent use its own key, with `subkey` in Python and
`derive` in a kernel. A kernel keeps an int64 counter and adds one for each draw.
"""

import numpy as np

from kempe.kernels.jit import Word, inline
from kempe.kernels.machine import multiply_high
from kempe.typing import Array

# SplitMix64's increment and finalizer.
GAMMA = 0x9E3779B97F4A7C15
ROUNDS = (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)

_GAMMA = np.uint64(GAMMA)
(_SHIFT_1, _FACTOR_1), (_SHIFT_2, _FACTOR_2), (_SHIFT_3, _) = (
    (np.uint64(shift), np.uint64(factor)) for shift, factor in ROUNDS
)


@inline
def bits(key: Word, counter: Word) -> Word:
    """64 random bits."""
    # The key enters by xor, so that two keys never give shifts of one sequence.
    word = (np.uint64(counter) * _GAMMA) ^ np.uint64(key)
    word = (word ^ (word >> _SHIFT_1)) * _FACTOR_1
    word = (word ^ (word >> _SHIFT_2)) * _FACTOR_2
    return word ^ (word >> _SHIFT_3)


@inline
def derive(key: Word, index: Word) -> Word:
    """The key of substream `index`, independent of the draws of `key` itself."""
    return bits(key, ~np.uint64(index))


@inline
def below(key: Word, counter: Word, bound: Word) -> Word:
    """A uniform int64 in [0, bound), to within bound / 2**64."""
    return np.int64(multiply_high(bits(key, np.uint64(counter)), np.uint64(bound)))


@inline
def uniform(key: Word, counter: Word) -> Word:
    """A uniform float in [0, 1)."""
    return np.int64(bits(key, np.uint64(counter)) >> np.uint64(11)) * 2.0**-53


def subkey(key: np.uint64, *path: int) -> np.uint64:
    """`derive`, once for each index of `path`, without compiling anything."""
    word = int(key)
    for index in path:
        word ^= (~int(index) * GAMMA) % 2**64
        for shift, factor in ROUNDS:
            word = (word ^ (word >> shift)) * factor % 2**64
    return np.uint64(word)


def subkeys(key: np.uint64, count: int) -> Array:
    """The first `count` subkeys."""
    return bits.py_func(key, ~np.arange(count, dtype=np.uint64))
