"""Greedy coloring that frees a color for a stuck vertex by swapping Kempe chains."""

from typing import NamedTuple

import numpy as np

from kempe.kernels.jit import Word, inline, kernel
from kempe.kernels.rng import below
from kempe.typing import Array


class Scratch(NamedTuple):
    """`marks` has an int64 for each vertex and `taken` for each color; both start as 0."""

    queue: Array
    marks: Array
    taken: Array


@inline
def _gather(
    indptr: Array, indices: Array, colors: Array, scratch: Scratch, size: int, pair: Word, mark: int
) -> int:
    """Grow the queue into whole chains of two colors: their size, or minus it if they are blocked.

    Their vertices get the mark `mark`, and one that has `-mark` blocks them.
    """
    queue, marks, head = scratch.queue, scratch.marks, 0
    while head < size:
        vertex = queue[head]
        head += 1
        wanted = pair[0] + pair[1] - np.int64(colors[vertex])
        for slot in range(indptr[vertex], indptr[vertex + 1]):
            other = indices[slot]
            if colors[other] == wanted and marks[other] != mark:
                if marks[other] == -mark:
                    return -size
                marks[other], queue[size] = mark, other
                size += 1
    return size


@kernel
def color_by_interchange(
    indptr: Array,
    indices: Array,
    order: Array,
    colors: Array,
    scratch: Scratch,
    progress: Array,
    key: Word,
    steps: Word,
) -> None:
    """Color `order` in turn with 2 or more colors, for about `steps`. Open vertices are ABSENT.

    `progress` holds the vertices done, all tries, and the tries that the current vertex has had.
    """
    queue, marks, taken = scratch
    q = taken.size
    while progress[0] < order.size and steps > 0:
        vertex = order[progress[0]]
        progress[1] += 1
        mark, start, end = progress[1], np.int64(indptr[vertex]), np.int64(indptr[vertex + 1])
        for slot in range(start, end):
            if colors[indices[slot]] < q:
                taken[colors[indices[slot]]] = mark
        steps -= 4 + end - start
        # Favoring the first colors leaves the last one free more often.
        free = 0
        while free < q and taken[free] == mark:
            free += 1
        if free < q:
            colors[vertex] = free
            progress[0], progress[2] = progress[0] + 1, 0
            continue
        progress[2] += 1
        lost = below(key, 3 * mark, q)
        gained = (lost + 1 + below(key, 3 * mark + 1, q - 1)) % q
        # Now and then one chain is swapped even if that frees nothing, to leave an impasse.
        shake, size = progress[2] % (2 * q) == 0, 0
        for turn in range(end - start):
            other = indices[start + (turn + below(key, 3 * mark + 2, end - start)) % (end - start)]
            if colors[other] == lost and not (shake and size):
                marks[other], queue[size] = mark, other
                size += 1
            elif colors[other] == gained and not shake:
                marks[other] = -mark
        size = _gather(indptr, indices, colors, scratch, size, (lost, gained), mark)
        steps -= abs(size) * (2 + indices.size // colors.size)
        for index in range(size):
            colors[queue[index]] = lost + gained - np.int64(colors[queue[index]])
