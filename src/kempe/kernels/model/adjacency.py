"""Building adjacency arrays: uint32 rows, each sorted and free of repeats."""

import numpy as np

from kempe.kernels.jit import Word, inline, interpretable
from kempe.kernels.machine import prefetch
from kempe.kernels.prefetching import fetch_rows_ahead
from kempe.typing import Array

ABSENT = np.uint32(2**32 - 1)
_AHEAD = 16


@interpretable
def scatter_edges(pairs: Array, indptr: Array, indices: Array) -> None:
    """Build an unsorted CSR adjacency from `pairs`, a flat array of the edges' ends.

    Both directions of each edge are stored. `indptr` starts as n + 2 zeros, and its first n + 1
    entries become the offsets.
    """
    flat = pairs.size
    for index in range(flat):
        indptr[pairs[index] + np.uint64(2)] += 1
    for vertex in range(2, indptr.size):
        indptr[vertex] += indptr[vertex - 1]
    for index in range(flat):
        if index + 2 * _AHEAD < flat:
            prefetch(indptr, pairs[index + 2 * _AHEAD] + 1)
            prefetch(indices, indptr[pairs[index + _AHEAD] + np.uint64(1)])
        cursor = pairs[index] + np.uint64(1)
        indices[indptr[cursor]] = pairs[index ^ 1]
        indptr[cursor] += 1


@interpretable
def transpose_rows(indptr: Array, indices: Array, cursor: Array, out: Array) -> None:
    """Write to `out` the `indices` of a symmetric CSR adjacency, with each row sorted.

    Transposing does the sorting. `cursor` starts as a copy of `indptr`.
    """
    for vertex in range(indptr.size - 1):
        for slot in range(indptr[vertex], indptr[vertex + 1]):
            if slot + 2 * _AHEAD < indices.size:
                prefetch(cursor, indices[slot + 2 * _AHEAD])
                prefetch(out, cursor[indices[slot + _AHEAD]])
            other = indices[slot]
            out[cursor[other]] = vertex
            cursor[other] += 1


@interpretable
def drop_repeats(indptr: Array, indices: Array) -> None:
    """Remove repeated neighbors from the sorted rows of a CSR adjacency, in place."""
    start: Word
    kept, start = 0, 0
    for vertex in range(indptr.size - 1):
        previous = ABSENT
        for slot in range(start, indptr[vertex + 1]):
            other = indices[slot]
            indices[kept] = other
            kept += other != previous
            previous = other
        start = np.int64(indptr[vertex + 1])
        indptr[vertex + 1] = kept


@interpretable
def induce_rows(
    indptr: Array,
    indices: Array,
    vertices: Array,
    position: Array,
    new_indptr: Array,
    new_indices: Array,
) -> None:
    """Fill `new_indptr` and `new_indices` with the CSR subgraph induced on `vertices`.

    `position[v]` is the new number of vertex v, or ABSENT if it is left out.
    """
    kept = 0
    for index in range(vertices.size):
        fetch_rows_ahead(indptr, indices, vertices, index, vertices.size, position)
        vertex = vertices[index]
        for slot in range(indptr[vertex], indptr[vertex + 1]):
            other = position[indices[slot]]
            new_indices[kept] = other
            kept += other != ABSENT
        new_indptr[index + 1] = kept


@inline
def adjacent(indptr: Array, indices: Array, vertex: int, other: int) -> bool:
    """Whether two vertices are neighbors, by binary search."""
    low, high = np.int64(indptr[vertex]), np.int64(indptr[vertex + 1])
    while low < high:
        middle = (low + high) >> 1
        if indices[middle] == other:
            return True
        if indices[middle] < other:
            low = middle + 1
        else:
            high = middle
    return False
