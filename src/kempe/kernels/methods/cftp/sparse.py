"""Bounding sets as short arrays of colors, for any number of colors."""

from typing import NamedTuple

import numpy as np

from kempe.kernels.colorsets import ONE, bit, list_word
from kempe.kernels.jit import Word, inline, kernel
from kempe.kernels.machine import trailing_zeros
from kempe.kernels.methods.cftp.rules import (
    NEXT_STAMP,
    OrderedProblem,
    collect_taken,
    is_listed,
    is_new,
    nth_color,
    opening,
    rival_count,
)
from kempe.kernels.rng import below, derive, uniform
from kempe.typing import Array

# A counter far below those of an update's other draws.
_SECOND_DRAW = -(1 << 44)


class ColorArrays(NamedTuple):
    """The bounding sets of several chains, as short arrays of colors.

    In chain r, the set of vertex v has the color `heads[r, v, 0]` and `heads[r, v, 1]` others.

    The others start at `rivals[r, indptr[v] + v]`. Between the first sweep and its next update,
    they may instead be the colors of v's list that are less than `heads[r, v, 1]`.
    """

    heads: Array
    rivals: Array


class UpdateScratch(NamedTuple):
    """Scratch space in which an update collects the colors that a vertex's neighbors may have.

    It holds them as a hash set, as an array and as bits. `seen` and `shared` must start as zeros.
    """

    seen: Array
    doubtful: Array
    shared: Array


@inline
def _opens_with_bits(problem: OrderedProblem, vertex: Word) -> bool:
    """Whether the vertex's set after the first sweep is stored as a cutoff and not as an array.

    The set then has the colors of its list below that cutoff, which are read from the list's bits.
    """
    return not len(problem.spans) or problem.list_sizes[vertex] == problem.q


@kernel
def open_sets(
    problem: OrderedProblem, keys: Array, sets: ColorArrays, first: int, last: int
) -> None:
    """Set the bounding sets of vertices `first` to `last - 1` to those after the first sweep.

    Row r of `sets` is the bounding chain with the random key `keys[r]`.
    """
    for row in range(keys.size):
        for vertex in range(first, last):
            shared, color = opening(problem, vertex, keys[row])
            start = problem.indptr[vertex] + vertex
            if problem.list_sizes[vertex] == 1:
                # A fixed vertex is never updated. If it clashes with another, it stays undecided.
                sets.rivals[row, start] = color
                for other in problem.indices[problem.indptr[vertex] : problem.indptr[vertex + 1]]:
                    shared |= problem.list_sizes[other] == 1 and is_listed(problem, other, color)
            elif not _opens_with_bits(problem, vertex):
                for rank in range(shared):
                    sets.rivals[row, start + rank] = nth_color(problem, vertex, rank)
            elif shared:
                shared = nth_color(problem, vertex, shared - 1) + 1
            sets.heads[row, vertex, 0], sets.heads[row, vertex, 1] = color, shared


@inline
def _note(
    problem: OrderedProblem,
    vertex: Word,
    scratch: UpdateScratch,
    stamp: Word,
    color: Word,
    count: Word,
) -> Word:
    """Append `color` to `scratch.doubtful[:count]` if it is new and in the vertex's list.

    Return the new count.
    """
    if not is_listed(problem, vertex, color):
        return count
    scratch.doubtful[np.uint64(count)] = color
    return count + is_new(scratch.seen, stamp, color, True)


@inline
def _collect_doubtful(
    problem: OrderedProblem,
    vertex: Word,
    heads: Array,
    rivals: Array,
    scratch: UpdateScratch,
    stamp: Word,
    fresh: Word,
) -> Word:
    """Gather the unseen colors of the vertex's list that uncoalesced neighbors may have.

    They go into `scratch.doubtful`, and their number is returned. Vertices from `fresh` on still
    have the bounding sets of the first sweep.
    """
    indptr, indices, lists, _, q = problem[:5]
    count = words = np.int64(0)
    for slot in range(indptr[vertex], indptr[vertex + ONE]):
        other = indices[slot]
        head, others = heads[other, 0], np.int64(heads[other, 1])
        if not others:
            continue
        count = _note(problem, vertex, scratch, stamp, head, count)
        if other >= fresh and _opens_with_bits(problem, other):
            whole = others >> 6
            for word in range(whole):
                scratch.shared[word] |= list_word(lists, q, other, word)
            scratch.shared[whole] |= list_word(lists, q, other, whole) & (bit(others) - ONE)
            words = max(words, whole + 1)
        else:
            start = np.int64(indptr[other]) + np.int64(other)
            for place in range(start, start + others):
                count = _note(problem, vertex, scratch, stamp, rivals[place], count)
    for word in range(words):
        shared = scratch.shared[word] & list_word(lists, q, vertex, word)
        scratch.shared[word] = 0
        while shared:
            count = _note(
                problem, vertex, scratch, stamp, 64 * word + trailing_zeros(shared), count
            )
            shared &= shared - ONE
    return count


@inline
def _candidate(problem: OrderedProblem, vertex: Word, key: Word, attempt: int) -> int:
    """A uniform color of the vertex's list, by one try of rejection and then by its rank."""
    size = problem.list_sizes[vertex]
    # Counting along a long list is slow, and guessing a color of it is quick.
    if 2 * size > problem.q:
        color = below(key, -attempt, problem.q)
        if is_listed(problem, vertex, color):
            return color
    return nth_color(problem, vertex, below(key, _SECOND_DRAW - attempt, size))


@inline
def _is_plain(problem: OrderedProblem, vertex: Word, heads: Array, color: int) -> bool:
    """Whether every neighbor has coalesced to one color, and none to `color`."""
    slot, end = np.uint64(problem.indptr[vertex]), np.uint64(problem.indptr[vertex + ONE])
    while slot < end:
        other = problem.indices[slot]
        if (heads[other, 1] != 0) | (heads[other, 0] == color):
            return False
        slot += ONE
    return True


@kernel
def update(
    problem: OrderedProblem,
    keys: Array,
    sets: ColorArrays,
    colors: Array,
    scratch: UpdateScratch,
    first: int,
    last: int,
) -> None:
    """Do updates `first` to `last - 1` of each bounding chain, all after its first sweep.

    Update t redraws the set of vertex t % n, from `keys[r]` in chain r. If `colors` has rows, they
    are colorings within the bounds, and get the coupled heat-bath updates.
    """
    indptr, indices, list_sizes = problem.indptr, problem.indices, problem.list_sizes
    n, found, stamp = np.uint64(list_sizes.size), scratch.doubtful, np.uint64(0)
    for row in range(keys.size):
        heads, rivals, following = sets.heads[row], sets.rivals[row], np.uint64(first) % n
        for step in range(first, last):
            vertex = following
            following = vertex + ONE if vertex + ONE < n else np.uint64(0)
            if list_sizes[vertex] == 1:
                continue
            key = derive(keys[row], step)
            sure, count = _candidate(problem, vertex, key, 1), 0
            certain, doubtful, safe, delay = 0, 0, 0, 0.0
            if not _is_plain(problem, vertex, heads, sure):
                stamp += NEXT_STAMP
                undecided = 0
                for slot in range(indptr[vertex], indptr[vertex + ONE]):
                    head = heads[indices[slot], 0]
                    if heads[indices[slot], 1]:
                        undecided += 1
                    elif is_listed(problem, vertex, head):
                        certain += is_new(scratch.seen, stamp, head, True)
                if undecided:
                    fresh = vertex if step < 2 * list_sizes.size else n
                    doubtful = _collect_doubtful(
                        problem, vertex, heads, rivals, scratch, stamp, fresh
                    )
                safe, delay = list_sizes[vertex] - certain - doubtful, uniform(key, 0)
                if doubtful:
                    count = rival_count(doubtful, undecided, safe, delay)
                for place in range(count):
                    pick = place + below(key, place + 1, doubtful - place)
                    found[place], found[pick] = found[pick], found[place]
                if safe:
                    attempt = 1
                    while not is_new(scratch.seen, stamp, sure, False):
                        attempt += 1
                        sure = _candidate(problem, vertex, key, attempt)
                elif doubtful:
                    # There is one more rival than can be taken, so the last is free if no other is.
                    count -= 1
                    sure = found[count]
                else:
                    # No proper coloring exists. Any set will do that is not one color.
                    found[0], count = sure, 1
                for place in range(count):
                    rivals[np.int64(indptr[vertex] + vertex) + place] = found[place]
            heads[vertex, 0], heads[vertex, 1] = sure, count
            if colors.shape[0]:
                colors[row, vertex] = sure
                if count:
                    stamp += NEXT_STAMP
                    taken = collect_taken(
                        problem, np.int64(vertex), colors[row], scratch.seen, stamp
                    )
                    contenders = rival_count(doubtful, taken - certain, safe, delay)
                    for place in range(min(count, contenders)):
                        if is_new(scratch.seen, stamp, found[place], False):
                            colors[row, vertex] = found[place]
                            break
