"""Insertion orders for the switching sampler, and counts of the triangles that edges close."""

import numpy as np

from kempe.kernels.jit import inline, kernel
from kempe.kernels.machine import prefetch
from kempe.typing import Array

_PLACED = -1.0
# Above every score of a vertex that no placed vertex touches, so components stay together.
_TOUCHED = 2.0
_MOST_TRIANGLES = 255


@inline
def _replay(winners: Array, scores: Array, stamps: Array, vertex: int) -> None:
    """Update a tournament tree after the vertex's score has changed. Older stamps win ties."""
    node = (scores.size + vertex) >> 1
    while node:
        left, right = winners[2 * node], winners[2 * node + 1]
        tied = scores[left] == scores[right] and stamps[left] <= stamps[right]
        winner = left if tied or scores[left] > scores[right] else right
        if winner == winners[node] and winner != vertex:
            return
        winners[node] = winner
        node >>= 1


@kernel
def greedy_order(
    indptr: Array,
    indices: Array,
    gains: Array,
    scores: Array,
    stamps: Array,
    winners: Array,
    order: Array,
) -> None:
    """Fill `order` by a weighted maximum cardinality search.

    Next comes the vertex v with the largest `gains[v]` × (1 + its neighbors in the order so far).
    `scores`, in [0, 1], choose where a component starts. `stamps`, the times at which vertices are
    first reached, and the tournament tree `winners` (2n) start as 0.
    """
    n, clock = order.size, 0
    for vertex in range(n):
        winners[n + vertex] = vertex
    for node in range(n - 1, 0, -1):
        left, right = winners[2 * node], winners[2 * node + 1]
        winners[node] = left if scores[left] >= scores[right] else right
    for position in range(n):
        placed = winners[1]
        order[position] = placed
        scores[placed] = _PLACED
        _replay(winners, scores, stamps, placed)
        for slot in range(indptr[placed], indptr[placed + 1]):
            other = indices[slot]
            if scores[other] == _PLACED:
                continue
            if stamps[other] == 0:
                clock += 1
                stamps[other] = clock
                scores[other] = _TOUCHED + gains[other]
            scores[other] += gains[other]
            _replay(winners, scores, stamps, other)


@kernel
def survey_rows(
    indptr: Array, neighbors: Array, marks: Array, earlier: Array, triangles: Array
) -> None:
    """Find where each sorted CSR row's lower-numbered neighbors end, and count triangles.

    `earlier[v]` gets that position in `neighbors`. For the edge from v to each such neighbor u,
    `triangles` gets the number of common neighbors below u, up to 255. `marks` starts as zeros.
    """
    for vertex in range(earlier.size):
        slot = np.int64(indptr[vertex])
        while slot < indptr[vertex + 1] and neighbors[slot] < vertex:
            if slot + 32 < neighbors.size:
                prefetch(indptr, neighbors[slot + 32])
                prefetch(neighbors, indptr[neighbors[slot + 16]])
            other, common = neighbors[slot], 0
            for back in range(indptr[other], earlier[other]):
                common += marks[neighbors[np.uint64(back)]]
            triangles[slot] = min(common, _MOST_TRIANGLES)
            marks[other] = 1
            slot += 1
        earlier[vertex] = slot
        for joined in range(indptr[vertex], slot):
            marks[neighbors[joined]] = 0
