"""The Kempe-chain search, shared by the chains and the switching sampler.

The neighbors of v are `neighbors[starts[v]:ends[v]]`. For a whole graph `ends` is `indptr[1:]`;
smaller ends leave out the edges that have not been added yet.
"""

import numpy as np

from kempe.kernels.colorsets import allows
from kempe.kernels.jit import Array, Word, inline

NO_VERTEX = -1


@inline
def swap_back(colors: Array, queue: Array, size: int, first: Word, second: Word) -> None:
    """Exchange two colors on `queue[:size]`, which undoes `swap_chain`."""
    for index in range(size):
        colors[queue[index]] ^= first ^ second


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
    head, size = 0, 1
    # Swapping as we go needs no marks: the neighbors still to swap are those that now clash.
    while head < size:
        current = queue[head]
        head += 1
        clashing = colors[current]
        for slot in range(starts[current], ends[current]):
            other = neighbors[np.uint64(slot)]
            if colors[other] == clashing:
                swapped = clashing ^ difference
                if other == avoid or size >= limit or not allows(lists, other, swapped):
                    swap_back(colors, queue, size, own, color)
                    return False, size
                colors[other] = swapped
                queue[size] = other
                size += 1
    return True, size
