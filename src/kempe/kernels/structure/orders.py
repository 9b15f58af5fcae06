"""Linear-time passes: degeneracy, maximum cardinality search and first fit."""

import numpy as np

from kempe.kernels.jit import Word, interpretable
from kempe.kernels.machine import prefetch
from kempe.kernels.model.adjacency import adjacent
from kempe.kernels.prefetching import fetch_rows_ahead
from kempe.typing import Array

_AHEAD = 8
_NONE = -1


@interpretable
def remove_by_level(
    indptr: Array, indices: Array, excess: Array, order: Array, waiting: Array, ends: Array
) -> int:
    """Remove vertices whose excess is at most the level, raising it from 0. Return the last level.

    A removal lowers the neighbors' excess. `waiting` starts as 0 to n - 1, and `order` has a
    spare entry. `ends` has an entry for each level to try, and gets the number removed by then.
    """
    head, tail, remaining = 0, 0, waiting.size
    for level in range(ends.size):
        kept = 0
        for index in range(remaining):
            vertex = waiting[index]
            if excess[vertex] > level:
                waiting[kept] = vertex
                kept += 1
            elif excess[vertex] == level:
                order[tail] = vertex
                tail += 1
        remaining = kept
        while head < tail < waiting.size:
            fetch_rows_ahead(indptr, indices, order, head, tail, excess)
            vertex = order[head]
            head += 1
            for slot in range(indptr[vertex], indptr[vertex + 1]):
                other = indices[slot]
                excess[other] -= 1
                order[tail] = other
                tail += excess[other] == level
        ends[level] = tail
        if tail == waiting.size:
            break
    return level


@interpretable
def search_perfect_order(
    indptr: Array, indices: Array, order: Array, earlier: Array, state: Array, top: Array
) -> bool:
    """Run maximum cardinality search, and return whether the graph is chordal.

    `order` gets the vertices as visited, and `earlier` their numbers of visited neighbors, until a
    proof that it is not. `state` is (n, 4) zeros: visited neighbors (-1 once visited itself), the
    last of them, and the links of a list for each number of visited neighbors. `top` (all -1) holds
    the lists' heads.
    """
    weight, last, above, under = 0, 1, 2, 3
    heaviest, fresh = 0, 0
    vertex: Word
    for rank in range(order.size):
        while heaviest > 0 and top[heaviest] == _NONE:
            heaviest -= 1
        if heaviest == 0:
            while state[fresh, weight] != 0:
                fresh += 1
            vertex = fresh
        else:
            vertex = np.int64(top[heaviest])
            top[heaviest] = state[vertex, under]
        order[rank], earlier[rank] = vertex, heaviest
        state[vertex, weight] = _NONE
        latest = state[vertex, last]
        for slot in range(indptr[vertex], indptr[vertex + 1]):
            prefetch(state, 4 * np.int64(indices[min(slot + _AHEAD, indices.size - 1)]))
            other = indices[slot]
            seen = state[other, weight]
            if seen == _NONE:
                if other != latest and not adjacent(indptr, indices, latest, other):
                    return False
                continue
            if seen > 0:
                below = state[other, under]
                if top[seen] == other:
                    top[seen] = below
                else:
                    state[state[other, above], under] = below
                    if below != _NONE:
                        state[below, above] = state[other, above]
            seen += 1
            state[other, weight], state[other, last] = seen, vertex
            state[other, under] = top[seen]
            if top[seen] != _NONE:
                state[top[seen], above] = other
            top[seen] = other
            prefetch(indptr, other)
        heaviest += 1
    return True


@interpretable
def first_fit(indptr: Array, indices: Array, classes: Array, seen_by: Array) -> None:
    """Color the vertices 0, 1, ... greedily, each with the least color that is free, in `classes`.

    Each list of neighbors must be sorted. `seen_by` is Δ + 1 entries of scratch, all -1.
    """
    for vertex in range(classes.size):
        for slot in range(indptr[vertex], indptr[vertex + 1]):
            if indices[slot] > vertex:
                break
            seen_by[classes[indices[slot]]] = vertex
        free = 0
        while seen_by[free] == vertex:
            free += 1
        classes[vertex] = free
