"""Huber's bounding chain, for lists that are short beside the palette or lack only a few colors.

An update draws colors of the vertex's list, and takes the first that no neighbor has. If many
draws fail it keeps its color. Its bounding set is the draws that could be that first one.
"""

from typing import NamedTuple

import numpy as np

from kempe.kernels.jit import Word, inline, interpretable
from kempe.kernels.rng import below, derive
from kempe.typing import Array

# The size of a set that may be the whole list.
UNKNOWN = -1
_DRAWS = 64


class Instance(NamedTuple):
    """A graph, and the fields of `ShortLists`."""

    indptr: Array
    indices: Array
    q: int
    held: Array
    starts: Array
    colors: Array


class Sets(NamedTuple):
    """Vertex v's set starts at `members[indptr[v] + v]`, with room for its degree and one more."""

    sizes: Array
    members: Array


@inline
def _has(values: Array, start: Word, size: Word, color: Word) -> bool:
    found = False
    for place in range(start, start + size):
        found |= values[np.uint64(place)] == color
    return found


@inline
def _allows(instance: Instance, vertex: Word, color: Word) -> bool:
    start, end = instance.starts[vertex], instance.starts[vertex + 1]
    return _has(instance.colors, start, end - start, color) == instance.held[vertex]


@interpretable
def sweep(instance: Instance, sets: Sets, first: int, last: int, key: Word) -> None:
    """Update the vertices from `first` to `last`. No list may be empty."""
    indptr, indices, (sizes, members) = instance.indptr, instance.indices, sets
    settled: Word
    for vertex in range(first, last):
        begin, end = np.int64(indptr[vertex]), np.int64(indptr[vertex + 1])
        start = instance.starts[vertex]
        length = instance.starts[vertex + 1] - start
        own, held, size, settled = derive(key, vertex), instance.held[vertex], 0, False
        for draw in range(_DRAWS + 2 * (end - begin)):
            color = below(own, draw, length if held else instance.q)
            color = instance.colors[start + color] if held else color
            if _has(members, begin + vertex, size, color) or not (
                held or _allows(instance, vertex, color)
            ):
                continue
            doubtful = taken = False
            for slot in range(begin, end):
                near = np.int64(indices[slot])
                if sizes[near] == UNKNOWN:
                    doubtful |= _allows(instance, near, color)
                elif _has(members, indptr[near] + near, sizes[near], color):
                    doubtful, taken = True, taken or sizes[near] == 1
            if not taken:
                members[begin + vertex + size] = color
                size += 1
                # The neighbors cannot take more colors than there are of them.
                settled = not doubtful or size > end - begin or (held and length == 1)
                if settled or (held and size == length):
                    break
        # If every draw surely fails, every chain keeps its color. So chains that met stay met.
        if size:
            sizes[vertex] = size if settled else UNKNOWN
