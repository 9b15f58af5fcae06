"""Edge switches on a d-regular graph: uv and xy become uy and xv, if the graph stays simple.

Vertex v has the edge ends `v * d` to `v * d + d - 1`, and `mates` gives each end the other end of
its edge. `matrix` has the adjacency matrix as bits, or no rows: then a vertex's ends are searched.
"""

import numpy as np

from kempe.kernels.jit import Word, inline, kernel
from kempe.kernels.machine import prefetch
from kempe.kernels.rng import below
from kempe.typing import Array

# The random end of a later try is known already, so its memory is fetched this many tries ahead.
_AHEAD = 8


@inline
def _toggle(matrix: Array, u: Word, v: Word) -> None:
    if len(matrix):
        matrix[u, v >> 3] ^= 1 << (v & 7)
        matrix[v, u >> 3] ^= 1 << (u & 7)


@inline
def _equal_or_adjacent(mates: Array, d: int, matrix: Array, u: Word, v: Word) -> bool:
    found = u == v
    if len(matrix):
        return found | ((matrix[u, v >> 3] >> (v & 7)) & 1 == 1)
    for end in range(np.uint64(u * d), np.uint64(u * d + d)):
        # One unsigned comparison tests both bounds of v's ends.
        found |= np.uint32(mates[end] - np.uint32(v * d)) < np.uint32(d)
    return found


@kernel
def pair_ends(edges: Array, next_end: Array, mates: Array, matrix: Array) -> None:
    """Fill `mates`, and `matrix`, which is zeros. `next_end` starts as each vertex's first end."""
    for edge in range(len(edges)):
        u, v = np.int64(edges[edge, 0]), np.int64(edges[edge, 1])
        mates[next_end[u]], mates[next_end[v]] = next_end[v], next_end[u]
        next_end[u] += 1
        next_end[v] += 1
        _toggle(matrix, u, v)


@kernel
def switch_ends(mates: Array, d: int, matrix: Array, key: Word, start: int, stop: int) -> None:
    """At each time from `start` to `stop`, the next end tries to swap mates with a random end.

    Each swap undoes itself, so every try keeps the uniform law on simple graphs.
    """
    own = start % mates.size
    for time in range(start, stop):
        later = below(key, time + _AHEAD, mates.size)
        for offset in range(-min(d, 64), min(d, 64) + 1, min(d, 16)):
            prefetch(mates, later + offset)
        other = below(key, time, mates.size)
        own_mate, other_mate = np.int64(mates[own]), np.int64(mates[other])
        u, x = np.int64(np.uint32(own) // np.uint32(d)), np.int64(np.uint32(other) // np.uint32(d))
        v, y = np.int64(mates[own] // np.uint32(d)), np.int64(mates[other] // np.uint32(d))
        taken = _equal_or_adjacent(mates, d, matrix, u, y)
        if not (taken or _equal_or_adjacent(mates, d, matrix, x, v)):
            mates[own], mates[other_mate] = other_mate, own
            mates[other], mates[own_mate] = own_mate, other
            _toggle(matrix, u, v)
            _toggle(matrix, x, y)
            _toggle(matrix, u, y)
            _toggle(matrix, x, v)
        own = own + 1 if own + 1 < mates.size else 0
