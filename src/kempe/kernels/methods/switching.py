"""The steps of the switching sampler on one coloring. docs/estimates.md proves their weights.

Vertices are placed in the order 0, 1, ..., and rows are sorted, so the graph built so far is
read by stopping each row at the vertex being placed. Work is in nanoseconds, with a warm cache.
"""

from typing import NamedTuple

import numpy as np

from kempe.kernels.colorsets import allows, bit, list_size, list_word, nth_bit
from kempe.kernels.jit import Array, Word, inline, kernel
from kempe.kernels.kempe_chains import spread_swap, swap_back
from kempe.kernels.machine import popcount
from kempe.kernels.problem_arrays import ProblemArrays
from kempe.kernels.rng import below

_NO_COLOR = np.uint64(0)
_EVERY_COLOR = ~_NO_COLOR
# Numba compiles a function anew for each Python literal that it is called with.
_KEEP, _UNDO = np.True_, np.False_
_ZERO, _ONE, _NOBODY = np.int64(0), np.int64(1), np.uint32(2**32 - 1)
# A longer chain costs more than it mixes. Refusing it is symmetric, so moves stay uniform.
_LONGEST_MOVE = np.int64(16)
_SEARCH_WORK, _VISIT_WORK, _EDGE_WORK = 20, 18, 1


class RunRecipe(NamedTuple):
    """All that a run does, fixed before it starts. The integer arrays are uint32."""

    # Renumbered in the order of insertion, with sorted rows.
    problem: ProblemArrays
    # The row of v holds the edges that its first color respects, up to slot `direct[v]`, then
    # those added by switching, up to `earlier[v]`, then those to later vertices.
    direct: Array
    earlier: Array
    # For each slot, how many triangles its edge closes, as uint8.
    triangles: Array
    # The first vertex of each vertex's component, and n after the last.
    component_starts: Array
    # How many Kempe moves follow each vertex.
    moves: Array


@inline
def find_free(recipe: RunRecipe, colors: Array, vertex: Word, free: Array) -> int:
    """Set `free` to the vertex's list without its direct neighbors' colors, and count them."""
    start, stop = recipe.problem.indptr[vertex], recipe.direct[vertex]
    if free.size == 1:
        taken = _colors_in(recipe, colors, start, stop)
        free[0] = list_word(recipe.problem.lists, recipe.problem.q, vertex, _ZERO) & ~taken
        return popcount(free[0])
    for word in range(free.size):
        free[word] = list_word(recipe.problem.lists, recipe.problem.q, vertex, word)
    for slot in range(start, stop):
        color = colors[recipe.problem.indices[slot]]
        free[color >> 6] &= ~bit(color)
    count = 0
    for word in range(free.size):
        count += popcount(free[word])
    return count


@inline
def draw_free(free: Array, q: int, key: Word, counter: Word) -> int:
    """A uniform color of a set that is not empty."""
    if q <= 16:
        return nth_bit(free[0], below(key, counter, popcount(free[0])), 16)
    count = _ZERO
    for word in range(free.size):
        count += popcount(free[word])
    rank, word = below(key, counter, count), 0
    while rank >= popcount(free[word]):
        rank -= popcount(free[word])
        word += 1
    return 64 * word + nth_bit(free[word], rank, 64)


@inline
def _colors_in(recipe: RunRecipe, colors: Array, start: Word, stop: Word) -> Word:
    """The colors, modulo 64, of the neighbors in a range of slots."""
    found = _NO_COLOR
    for slot in range(start, stop):
        found |= bit(colors[recipe.problem.indices[np.uint64(slot)]])
    return found


@inline
def _ways_in(recipe: RunRecipe, colors: Array, vertex: Word, horizon: Word) -> Word:
    """A superset of the colors, modulo 64, from which a chain can enter the vertex."""
    start, stop = recipe.problem.indptr[vertex], recipe.problem.indptr[vertex + np.uint64(1)]
    # With lists a swap can fail far from this vertex, and a long row has nearly every color anyway.
    if recipe.problem.lists.shape[0] or stop - start > 2 * recipe.problem.q:
        return _EVERY_COLOR
    found = _NO_COLOR
    for slot in range(start, stop):
        other = recipe.problem.indices[np.uint64(slot)]
        if other >= horizon:
            break
        found |= bit(colors[other])
    return found


@kernel
def _try_swap(
    problem: ProblemArrays,
    colors: Array,
    queue: Array,
    vertex: int,
    slot: int,
    color: int,
    keep: bool,
) -> tuple[bool, int]:
    """Whether the chain of (vertex, color) can be swapped before the edge in `slot`; the work.

    With `keep`, it stays swapped, except at the vertex itself.
    """
    indptr, neighbors, lists = problem.indptr, problem.indices, problem.lists
    own, size, possible, edges = np.int64(colors[vertex]), _ZERO, True, slot - indptr[vertex]
    for joined in range(indptr[vertex], slot):
        other = neighbors[np.uint64(joined)]
        if colors[other] == color:
            possible &= allows(lists, other, own)
            colors[other] = own
            queue[size] = other
            size += 1
    if possible:
        possible, size, read = spread_swap(
            problem, colors, own ^ color, neighbors[slot], vertex, vertex, queue, size
        )
        edges += read
    if not keep:
        swap_back(colors, queue, size, own, color)
    return possible, _SEARCH_WORK + _VISIT_WORK * size + _EDGE_WORK * edges


@inline
def add_edges(
    recipe: RunRecipe,
    colors: Array,
    vertex: int,
    start: int,
    stop: int,
    key: Word,
    counter: int,
    queue: Array,
    options: Array,
) -> tuple[float, int]:
    """Add the vertex's edges in a range of slots, one draw each. Return the weight and the work."""
    problem = recipe.problem
    indptr, neighbors, lists, q = problem.indptr, problem.indices, problem.lists, problem.q
    choices = list_size(lists, q, vertex)
    # The colors of the neighbors joined so far. With any other color the Kempe chain is the vertex
    # alone, and needs no search. A color left over from before a swap only costs a search.
    joined = _colors_in(recipe, colors, indptr[vertex], np.uint32(start))
    weight, work = 1.0, 8 * (stop - start) + start - indptr[vertex]
    for slot in range(start, stop):
        other = neighbors[np.uint64(slot)]
        own, theirs = np.int64(colors[np.uint64(vertex)]), np.int64(colors[other])
        beta = 1 / max(2, choices - recipe.triangles[np.uint64(slot)])
        if own != theirs:
            possible = allows(lists, vertex, theirs)
            if possible and joined & bit(theirs):
                work += _SEARCH_WORK
                if _ways_in(recipe, colors, other, vertex) & bit(own):
                    possible, spent = _try_swap(problem, colors, queue, vertex, slot, theirs, _UNDO)
                    work += spent
            weight *= 1 - beta * possible
        else:
            doubtful = joined & _ways_in(recipe, colors, other, vertex)
            work += 2 * _SEARCH_WORK + 2 * q
            count = _ZERO
            for color in range(q):
                possible = color != own and allows(lists, vertex, color)
                if possible and doubtful & bit(color):
                    possible, spent = _try_swap(problem, colors, queue, vertex, slot, color, _UNDO)
                    work += spent
                options[count] = color
                count += possible
            if count == 0:
                return 0.0, work
            weight *= beta * count
            chosen = np.int64(options[below(key, counter + slot - start, count)])
            if joined & bit(chosen):
                work += _try_swap(problem, colors, queue, vertex, slot, chosen, _KEEP)[1]
            colors[vertex] = chosen
        joined |= bit(theirs)
    return weight, work


@inline
def kempe_move(
    recipe: RunRecipe, colors: Array, root: int, color: int, horizon: int, queue: Array
) -> int:
    """Swap the chain of (root, color) among the vertices before `horizon`. Return the work."""
    own = np.int64(colors[root])
    colors[root] = color
    queue[0] = root
    swapped, size, edges = spread_swap(
        recipe.problem, colors, own ^ color, _NOBODY, _LONGEST_MOVE, horizon, queue, _ONE
    )
    if not swapped:
        swap_back(colors, queue, size, own, color)
    return _VISIT_WORK * size + _EDGE_WORK * edges
