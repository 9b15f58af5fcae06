"""The Kempe-chain search, shared by the chains and the switching sampler.

The neighbors of v are `neighbors[starts[v]:ends[v]]`. For a whole graph `ends` is `indptr[1:]`.
"""

import numpy as np

from kempe.kernels.colorsets import allows
from kempe.kernels.jit import Array, Word, inline
from kempe.kernels.machine import prefetch

NO_VERTEX = -1
_NO_HORIZON = 2**32


@inline
def swap_back(colors: Array, queue: Array, size: int, first: Word, second: Word) -> None:
    """Exchange two colors on `queue[:size]`, which undoes `swap_chain`."""
    for index in range(size):
        colors[queue[index]] ^= first ^ second


@inline
def spread_swap(
    starts: Array,
    ends: Array,
    neighbors: Array,
    lists: Array,
    colors: Array,
    difference: Word,
    avoid: int,
    limit: int,
    horizon: int,
    queue: Array,
    size: int,
) -> tuple[bool, int, int]:
    """Carry a swap from `queue[:size]`, already swapped, to the rest of their chains.

    `difference` is the xor of the two colors. A row is read up to its first vertex at or past
    `horizon`. Return whether the swap was completed, how many vertices are swapped now (a refusal
    is not undone), and how many edges were read.
    """
    head, edges = 0, 0
    # Swapping as we go needs no marks: the neighbors still to swap are those that now clash.
    while head < size:
        current = queue[np.uint64(head)]
        head += 1
        clashing = colors[current]
        for slot in range(starts[current], ends[current]):
            other = neighbors[np.uint64(slot)]
            if other >= horizon:
                break
            edges += 1
            if colors[other] == clashing:
                swapped = clashing ^ difference
                if other == avoid or size >= limit or not allows(lists, other, swapped):
                    return False, size, edges
                prefetch(neighbors, starts[other])
                colors[other] = swapped
                queue[np.uint64(size)] = other
                size += 1
    return True, size, edges


@inline
def swap_chain(
    starts: Array,
    ends: Array,
    neighbors: Array,
    lists: Array,
    colors: Array,
    vertex: Word,
    color: Word,
    avoid: int,
    limit: int,
    queue: Array,
) -> tuple[bool, int]:
    """Swap the chain of (vertex, color), where `color` is not the vertex's own.

    Refuse, leaving `colors` as it was, if the chain contains `avoid`, has more than `limit`
    vertices, or would take a vertex out of its list. Return whether it was swapped, and how many
    vertices were visited: they are at the front of `queue` (uint32, room for every vertex).
    """
    if not allows(lists, vertex, color):
        return False, 0
    own = np.int64(colors[vertex])
    difference = own ^ np.int64(color)
    colors[vertex] = color
    queue[0] = vertex
    swapped, size, _ = spread_swap(
        starts, ends, neighbors, lists, colors, difference, avoid, limit, _NO_HORIZON, queue, 1
    )
    if not swapped:
        swap_back(colors, queue, size, own, color)
    return swapped, size
