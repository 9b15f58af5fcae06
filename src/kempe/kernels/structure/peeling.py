"""Removing simplicial and forced vertices, whose choices are known, and coloring them last."""

import numpy as np

from kempe.kernels.chains.updates import NO_COLOR, free_color
from kempe.kernels.colorsets import list_size
from kempe.kernels.jit import Word, inline, interpretable
from kempe.kernels.model.adjacency import adjacent
from kempe.kernels.prefetching import fetch_rows_ahead
from kempe.kernels.problem_arrays import ProblemArrays
from kempe.kernels.rng import derive
from kempe.typing import Array

GONE = -1
_QUEUED, _IN_CLIQUE = 1, 2
# Above this degree a vertex is looked at again only when a sixteenth of its neighbors have gone.
_ALWAYS_RETRIED = 64


@inline
def _gather(
    indptr: Array, indices: Array, lists: Array, degree: Array, vertex: Word, near: Array
) -> bool:
    """Put the remaining neighbors in `near`. Return False if a quick test rules out peeling."""
    size = 0
    for slot in range(indptr[vertex], indptr[vertex + 1]):
        other = indices[slot]
        if degree[other] == GONE:
            continue
        if degree[other] < degree[vertex]:
            return False
        if lists.shape[0]:
            for word in range(lists.shape[1]):
                if lists[other, word] & ~lists[vertex, word]:
                    return False
        near[size] = other
        size += 1
    return True


@inline
def _is_clique(indptr: Array, indices: Array, near: Array, size: int) -> bool:
    for first in range(size):
        for second in range(first):
            if not adjacent(indptr, indices, near[first], near[second]):
                return False
    return True


@interpretable
def peel(problem: ProblemArrays, degree: Array, order: Array, choices: Array, scratch: Word) -> int:
    """Remove simplicial and forced vertices one by one into `order`, and return how many.

    `choices` gets each one's number of free colors, given the vertices that remain. A vertex goes
    when its remaining neighbors form a clique and its list contains theirs. When none does, a
    vertex with one color goes, and takes that color out of its neighbors' `lists`. Stop after a
    vertex that has no choice. `scratch` is five arrays of n zeros.
    """
    (indptr, indices, lists, q), n = problem, degree.size
    queue, flags, tried_at, forced, near = scratch
    vertex: Word
    removed, head, tail, forced_count = 0, 0, n, 0
    for vertex in range(n):
        queue[vertex], flags[vertex] = vertex, _QUEUED
        if lists.shape[0] and list_size(lists, q, vertex) == 1:
            forced[forced_count] = vertex
            forced_count += 1
    while head < tail or forced_count:
        is_forced = head == tail
        if is_forced:
            forced_count -= 1
            vertex = np.int64(forced[forced_count])
            if degree[vertex] == GONE:
                continue
        else:
            vertex = np.int64(queue[head % n])
            head += 1
            flags[vertex] &= _IN_CLIQUE
            tried_at[vertex] = degree[vertex]
            if not _gather(indptr, indices, lists, degree, vertex, near):
                continue
            if not (flags[vertex] or _is_clique(indptr, indices, near, degree[vertex])):
                continue
        remaining = degree[vertex]
        order[removed] = vertex
        choices[removed] = list_size(lists, q, vertex) - (0 if is_forced else remaining)
        removed += 1
        if choices[removed - 1] <= 0:
            break
        degree[vertex] = GONE
        for slot in range(indptr[vertex], indptr[vertex + 1]):
            other = indices[slot]
            if degree[other] == GONE:
                continue
            if is_forced:
                before = list_size(lists, q, other)
                for word in range(lists.shape[1]):
                    lists[other, word] &= ~lists[vertex, word]
                if before == 2 and list_size(lists, q, other) == 1:
                    forced[forced_count] = other
                    forced_count += 1
            elif degree[other] == remaining:
                flags[other] |= _IN_CLIQUE
            degree[other] -= 1
            due = degree[other] <= max(_ALWAYS_RETRIED, tried_at[other] * 15 // 16)
            if (due or flags[other]) and not flags[other] & _QUEUED:
                flags[other] |= _QUEUED
                queue[tail % n] = other
                tail += 1
    return removed


@interpretable
def earlier_rows(
    indptr: Array, indices: Array, order: Array, rank: Array, starts: Array, earlier: Array
) -> None:
    """Fill the CSR arrays `starts` and `earlier` with the lower-ranked neighbors of `order`.

    Row i has the neighbors of `order[i]` with a lower `rank`. `earlier` needs a spare entry.
    """
    kept = 0
    for index in range(order.size):
        fetch_rows_ahead(indptr, indices, order, index, order.size, rank)
        vertex = order[index]
        for slot in range(indptr[vertex], indptr[vertex + 1]):
            earlier[kept] = indices[slot]
            kept += rank[indices[slot]] < rank[vertex]
        starts[index + 1] = kept


@interpretable
def color_in_order(order: Array, earlier: ProblemArrays, rows: Array, key: Word) -> bool:
    """In each row, give each vertex in turn a uniform free color. False if one has none.

    Row i of `earlier` holds the neighbors of `order[i]` that have a color when its turn comes.
    """
    starts = earlier.indptr
    for row in range(rows.shape[0]):
        colors, row_key = rows[row], derive(key, row)
        for index in range(order.size):
            vertex, start, end = order[index], starts[index], starts[index + 1]
            color = free_color(earlier, start, end, colors, vertex, row_key, 0, index)
            if color == NO_COLOR:
                return False
            colors[vertex] = color
    return True


@interpretable
def extend_marginals(
    order: Array, starts: Array, earlier: Array, choices: Array, marginals: Array
) -> None:
    """Compute in place the color probabilities of the vertices `order`, from their neighbors'.

    Their rows of `marginals` start as the indicators of their lists. `order[i]` is uniform among
    `choices[i]` colors, given the clique of neighbors `earlier[starts[i] : starts[i + 1]]`.
    """
    for index in range(order.size):
        row = marginals[order[index]]
        for color in range(row.size):
            # The earlier neighbors form a clique, so at most one of them has the color.
            free = 1.0
            for slot in range(starts[index], starts[index + 1]):
                free -= marginals[earlier[slot], color]
            row[color] *= max(free, 0.0) / choices[index]
