"""The Kempe-chain search, shared by the chains and the switching sampler."""

import numpy as np

from kempe.kernels.colorsets import allows
from kempe.kernels.jit import Word, inline
from kempe.kernels.machine import prefetch
from kempe.kernels.problem_arrays import ProblemArrays
from kempe.typing import Array

_NO_VERTEX = -1
_NO_HORIZON = 2**32


@inline
def swap_back(colors: Array, queue: Array, size: int, first: Word, second: Word) -> None:
    """Exchange two colors on `queue[:size]`, which undoes `swap_chain`."""
    for index in range(size):
        colors[queue[index]] ^= first ^ second


@inline
def spread_swap(
    problem: ProblemArrays,
    colors: Array,
    difference: Word,
    avoid: int,
    limit: int,
    horizon: int,
    queue: Array,
    size: int,
) -> tuple[bool, int, int]:
    """Extend a swap of two colors from `queue[:size]`, already swapped, to their Kempe chains.

    `difference` is the xor of the two colors. A vertex's neighbors are read up to the first that is
    numbered `horizon` or more. The swap is refused, and not undone, if it reaches the vertex
    `avoid`, passes `limit` vertices or breaks a list. Return whether it was completed, how many
    vertices are swapped now, and how many edges were read.
    """
    indptr, indices, lists = problem.indptr, problem.indices, problem.lists
    ends, head, edges = indptr[1:], 0, 0
    # Swapping as we go needs no marks: the neighbors still to swap are those that now clash.
    while head < size:
        current = queue[np.uint64(head)]
        head += 1
        clashing = colors[current]
        for slot in range(indptr[current], ends[current]):
            other = indices[np.uint64(slot)]
            if other >= horizon:
                break
            edges += 1
            if colors[other] == clashing:
                swapped = clashing ^ difference
                if other == avoid or size >= limit or not allows(lists, other, swapped):
                    return False, size, edges
                prefetch(indices, indptr[other])
                colors[other] = swapped
                queue[np.uint64(size)] = other
                size += 1
    return True, size, edges


@inline
def swap_chain(
    problem: ProblemArrays, colors: Array, vertex: Word, color: Word, limit: int, queue: Array
) -> tuple[bool, int]:
    """Swap the vertex's color with another, `color`, on its Kempe chain of those two colors.

    Refuse, leaving `colors` as it was, if the chain has more than `limit` vertices or would take a
    vertex out of its list. Return whether it was swapped, and how many vertices were visited: they
    are at the front of `queue` (uint32, room for every vertex).
    """
    if not allows(problem.lists, vertex, color):
        return False, 0
    own = np.int64(colors[vertex])
    difference = own ^ np.int64(color)
    colors[vertex] = color
    queue[0] = vertex
    swapped, size, _ = spread_swap(
        problem, colors, difference, _NO_VERTEX, limit, _NO_HORIZON, queue, 1
    )
    if not swapped:
        swap_back(colors, queue, size, own, color)
    return swapped, size
