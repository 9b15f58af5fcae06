"""Hopcroft and Tarjan's depth-first search for cut vertices."""

from typing import NamedTuple

import numpy as np

from kempe.kernels.jit import kernel
from kempe.typing import Array

UNSEEN = -1


class DepthFirstState(NamedTuple):
    """The arrays of the depth-first search, all int32 but `slots`.

    `times` starts as UNSEEN, and `slots` as `indptr[:-1]`.
    """

    # The vertices in the order of their first visits, and each one's place in that order.
    order: Array
    times: Array
    # The earliest time that an edge from the vertex's subtree reaches.
    lows: Array
    parents: Array
    # Each vertex's next neighbor to look at.
    slots: Array


@kernel
def search_blocks(
    indptr: Array, indices: Array, roots: Array, walk: DepthFirstState, heads: Array, marked: Array
) -> None:
    """Find the biconnected blocks, by depth-first search from each of `roots` not yet seen.

    `heads[v]` becomes the first vertex of v's block after the cut vertex above it. A root is the
    head of its first block. `marked` becomes true at each vertex that has a marked descendant.
    """
    order, times, lows, parents, slots = walk
    clock = 0
    for root in roots:
        vertex, parent = np.int64(root), np.int64(UNSEEN)
        if times[vertex] != UNSEEN:
            continue
        while vertex != UNSEEN:
            if times[vertex] == UNSEEN:
                order[clock], times[vertex], lows[vertex] = vertex, clock, clock
                parents[vertex] = parent
                clock += 1
            slot, end, low = np.int64(slots[vertex]), np.int64(indptr[vertex + 1]), lows[vertex]
            while slot < end and times[indices[slot]] != UNSEEN:
                low = min(low, times[indices[slot]])
                slot += 1
            lows[vertex] = low
            if slot < end:
                slots[vertex] = slot + 1
                vertex, parent = np.int64(indices[slot]), vertex
                continue
            parent = np.int64(parents[vertex])
            if parent != UNSEEN:
                lows[parent] = min(lows[parent], low)
                marked[parent] |= marked[vertex]
            vertex = parent
    for vertex in order:
        parent = parents[vertex]
        heads[vertex] = vertex
        if parent != UNSEEN:
            is_first = parents[parent] == UNSEEN and times[vertex] == times[parent] + 1
            if is_first or lows[vertex] < times[parent]:
                heads[vertex] = heads[parent]
