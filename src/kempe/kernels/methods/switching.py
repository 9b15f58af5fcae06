"""The steps of the switching sampler on one coloring. docs/estimates.md proves their weights.

Vertices are placed in the order 0, 1, ..., and adjacency rows are sorted, so the graph built so far
is read by stopping each row at the vertex being placed. A slot is a position in the CSR adjacency
array. Work is in estimated nanoseconds, with a warm cache.

Where a function takes `factors`, None means hard edges and no weights. It is then compiled without
the code for those, which rests on `bonds`.
"""

from typing import NamedTuple

import numpy as np

from kempe.kernels.colorsets import allows, bit, list_size, list_word, nth_bit
from kempe.kernels.jit import Word, inline, kernel
from kempe.kernels.kempe_chains import spread_swap, swap_back
from kempe.kernels.machine import popcount
from kempe.kernels.methods.bonds import (
    ChainScratch,
    Reach,
    RunFactors,
    entry,
    find_chain,
    locate,
    weigh_colors,
    weight_of,
)
from kempe.kernels.problem_arrays import ProblemArrays
from kempe.kernels.rng import below, derive, uniform
from kempe.typing import Array

_NO_COLOR = np.uint64(0)
_EVERY_COLOR = ~_NO_COLOR
# Numba compiles a function anew for each Python literal that it is called with.
_KEEP, _UNDO = np.True_, np.False_
_ZERO, _ONE, _NOBODY = np.int64(0), np.int64(1), np.uint32(2**32 - 1)
# A longer chain costs more than it mixes. Refusing it is symmetric, so moves stay uniform.
_LONGEST_MOVE = np.int64(16)
_STAY = -1
# The substreams of a vertex's key: for its moves, its rounding, and then each step's bonds.
MOVES, ROUNDING, FIRST_BONDS = range(3)
_SEARCH_WORK, _VISIT_WORK, _EDGE_WORK = 20, 18, 1


class RunRecipe(NamedTuple):
    """The graph, edge schedule and moves that a run of the switching sampler follows.

    They are fixed before it starts. The integer arrays are uint32.
    """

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
    factors: RunFactors | None


@inline
def weigh_vertex(
    recipe: RunRecipe, factors: RunFactors | None, colors: Array, vertex: Word, free: Array,
    chances: Array, key: Word, counter: int,
) -> float:  # fmt: skip
    """The factor by which coloring `vertex` multiplies a particle's importance weight.

    It is the number, or total weight, of the colors left by the neighbors before
    `recipe.direct[vertex]`. A total below `factors.least_factor` is rounded at random, without
    bias. What `draw_color` needs is left in `free` or `chances`.
    """
    if factors is None:
        return _find_free(recipe, colors, vertex, free)
    total = weigh_colors(recipe.problem, factors, colors, vertex, recipe.direct[vertex], chances)
    if total >= factors.least_factor:
        return total
    return factors.least_factor * (uniform(key, counter) * factors.least_factor < total)


@inline
def draw_color(
    factors: RunFactors | None, free: Array, chances: Array, q: int, key: Word, counter: Word
) -> int:
    """Draw a vertex's color from the bit set `free`, or by cumulative `chances` with `factors`.

    `weigh_vertex` must just have filled them, and returned a factor above 0.
    """
    if factors is None:
        return _draw_free(free, q, key, counter)
    return locate(chances, q - 1, uniform(key, counter) * chances[q - 1])


@inline
def _find_free(recipe: RunRecipe, colors: Array, vertex: Word, free: Array) -> int:
    """Set the bits of `free` to the vertex's free colors, and return their number.

    Only the neighbors before position `recipe.direct[vertex]` of the adjacency array rule any out.
    """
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
def _draw_free(free: Array, q: int, key: Word, counter: Word) -> int:
    """Draw a uniformly random color from the bit set `free`, which must not be empty."""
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
    """A bit mask of the colors, modulo 64, of the vertices `recipe.problem.indices[start:stop]`."""
    found = _NO_COLOR
    for slot in range(start, stop):
        found |= bit(colors[recipe.problem.indices[np.uint64(slot)]])
    return found


@inline
def _has_uneven_weights(factors: RunFactors | None) -> bool:
    if factors is None:
        return False
    return factors.uneven


@inline
def _ways_in(recipe: RunRecipe, colors: Array, vertex: Word, horizon: Word) -> Word:
    """A bit mask that covers the colors, modulo 64, of the vertex's neighbors below `horizon`.

    A Kempe chain can reach it only through those. All bits are set where this shortcut is unsound
    or useless: with lists, unequal weights or a high degree.
    """
    start, stop = recipe.problem.indptr[vertex], recipe.problem.indptr[vertex + np.uint64(1)]
    # Lists and weights matter all along a chain, and a long row has nearly every color anyway.
    must_search = recipe.problem.lists.shape[0] > 0 or _has_uneven_weights(recipe.factors)
    if must_search or stop - start > 2 * recipe.problem.q:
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
    """Test the Kempe swap that would give `vertex` the `color`, before its next edge is added.

    That edge is at position `slot` of the adjacency array. Return whether the swap keeps the lists
    and spares the edge's other end, and the estimated nanoseconds spent. With `keep`, the chain
    stays swapped, except at the vertex itself.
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
def _weigh_swap(
    problem: ProblemArrays, factors: RunFactors | None, colors: Array, scratch: ChainScratch,
    edge: tuple[int, int], color: int, keep: bool, key: Word,
) -> tuple[float, int]:  # fmt: skip
    """Return the acceptance probability of a Kempe swap, and the estimated nanoseconds spent.

    The swap gives `color` to the vertex of `edge`, a vertex and the adjacency position of its next
    edge. The probability is 0 if it breaks a list or reaches that edge's other end, and else min(1,
    the weight ratio of the chain's other vertices). With `keep`, the swap is made, though the
    caller must set the vertex's own color.
    """
    vertex, slot = edge
    if factors is None:
        possible, work = _try_swap(problem, colors, scratch.queue, vertex, slot, color, keep)
        return 1.0 if possible else 0.0, work
    reach = Reach(np.int64(problem.indices[slot]), vertex + 1, vertex)
    ratio, size, edges = find_chain(problem, factors, colors, vertex, color, reach, key, scratch)
    if keep:
        swap_back(colors, scratch.queue, size, np.int64(colors[vertex]), color)
    return min(ratio, 1.0), _SEARCH_WORK + _VISIT_WORK * size + _EDGE_WORK * edges


@inline
def _edge_rates(
    factors: RunFactors | None, vertex: int, slot: int, choices: int, triangles: int
) -> tuple[float, float]:
    """Return an edge's clash factor exp(-beta · J), and the rate κ at which clashes are repaired.

    κ is about one over the total weight of the colors that a repair can give `vertex`. The edge is
    at adjacency position `slot` and closes `triangles` triangles, and the vertex has `choices`
    colors.
    """
    if factors is None:
        return 0.0, 1 / max(2, choices - triangles)
    clash = entry(factors.clash_factors, slot)
    usable = entry(factors.mean_weights, vertex) * (choices - (1 - clash) * (1 - clash) * triangles)
    return clash, 1 / max(entry(factors.top_weights, vertex) + 1, usable)


@inline
def _note_share(factors: RunFactors | None, shares: Array, option: int, total: float) -> None:
    if factors is not None:
        shares[option] = total


@inline
def _choose_repair(
    factors: RunFactors | None, shares: Array, count: int, clash: float, rate: float, key: Word,
    counter: int,
) -> tuple[float, int]:  # fmt: skip
    """Choose how to resolve a clash on a new edge. Return a weight factor, and the choice.

    The choice is the index of one of `count` Kempe swaps, whose cumulative weights are in `shares`,
    or _STAY to keep a soft clash. `clash` is exp(-beta · J), and `rate` scales the swaps' weights.
    """
    if factors is None:
        return rate * count, below(key, counter, count)
    repairs = (1 - clash) * rate * shares[count - 1] if count else 0.0
    factor = max(repairs + clash, factors.least_factor * rate)
    target = uniform(key, counter) * factor
    if target < repairs:
        return factor, locate(shares, count - 1, target / ((1 - clash) * rate))
    return factor * (target < repairs + clash), _STAY


@inline
def add_edges(
    recipe: RunRecipe,
    colors: Array,
    vertex: int,
    start: int,
    stop: int,
    key: Word,
    counter: int,
    scratch: ChainScratch,
) -> tuple[float, int]:
    """Add a vertex's edges to one particle's graph, and repair their clashes by Kempe swaps.

    The edges are positions `start` to `stop - 1` of the adjacency array, and `colors` is changed in
    place. Return the factor for the importance weight, which is 0 at a dead end, and the estimated
    nanoseconds spent.
    """
    problem, factors, options = recipe.problem, recipe.factors, scratch.options
    indptr, neighbors, lists, q = problem.indptr, problem.indices, problem.lists, problem.q
    choices = list_size(lists, q, vertex)
    # The colors of the neighbors joined so far. With any other color the Kempe chain is the vertex
    # alone, and needs no search. A color left over from before a swap only costs a search.
    joined = _colors_in(recipe, colors, indptr[vertex], np.uint32(start))
    weight, work = 1.0, 8 * (stop - start) + start - indptr[vertex]
    for slot in range(start, stop):
        other = neighbors[np.uint64(slot)]
        own, theirs = np.int64(colors[np.uint64(vertex)]), np.int64(colors[other])
        clash, rate = _edge_rates(factors, vertex, slot, choices, recipe.triangles[np.uint64(slot)])
        edge, draw = (vertex, slot), counter + slot - start
        bonds = derive(key, FIRST_BONDS + draw)
        if own != theirs:
            ease = 1.0 if allows(lists, vertex, theirs) else 0.0
            if ease and joined & bit(theirs):
                work += _SEARCH_WORK
                if _ways_in(recipe, colors, other, vertex) & bit(own):
                    ease, spent = _weigh_swap(
                        problem, factors, colors, scratch, edge, theirs, _UNDO, bonds
                    )
                    work += spent
            weight *= 1 - (1 - clash) * rate * weight_of(factors, vertex, theirs) * ease
        else:
            doubtful = joined & _ways_in(recipe, colors, other, vertex)
            work += 2 * _SEARCH_WORK + 2 * q
            count, total = _ZERO, 0.0
            for color in range(q):
                ease = 1.0 if color != own and allows(lists, vertex, color) else 0.0
                if ease and doubtful & bit(color):
                    ease, spent = _weigh_swap(
                        problem, factors, colors, scratch, edge, color, _UNDO, bonds
                    )
                    work += spent
                total += weight_of(factors, vertex, color) * ease
                options[count] = color
                _note_share(factors, scratch.shares, count, total)
                count += ease > 0
            factor, option = _choose_repair(factors, scratch.shares, count, clash, rate, key, draw)
            if factor == 0:
                return 0.0, work
            weight *= factor
            if option != _STAY:
                chosen = np.int64(options[option])
                if joined & bit(chosen):
                    work += _weigh_swap(
                        problem, factors, colors, scratch, edge, chosen, _KEEP, bonds
                    )[1]
                colors[vertex] = chosen
        joined |= bit(theirs)
    return weight, work


@inline
def kempe_move(
    problem: ProblemArrays, factors: RunFactors | None, colors: Array, root: int, color: int,
    horizon: int, scratch: ChainScratch, key: Word,
) -> int:  # fmt: skip
    """Try the Kempe swap that gives `root` the `color`, among the vertices below `horizon`.

    It is refused if it breaks a list or the chain is too long, and with `factors` it must pass a
    Metropolis test. Return the estimated nanoseconds spent.
    """
    own, queue = np.int64(colors[root]), scratch.queue
    if factors is not None:
        reach, bonds = Reach(np.int64(_NOBODY), _LONGEST_MOVE, horizon), derive(key, _ZERO)
        ratio, size, edges = find_chain(
            problem, factors, colors, root, color, reach, bonds, scratch
        )
        ratio *= weight_of(factors, root, color) / weight_of(factors, root, own)
        if uniform(key, _ZERO) < ratio:
            swap_back(colors, queue, size, own, color)
        return _SEARCH_WORK + _VISIT_WORK * size + _EDGE_WORK * edges
    colors[root] = color
    queue[0] = root
    swapped, size, edges = spread_swap(
        problem, colors, own ^ color, _NOBODY, _LONGEST_MOVE, horizon, queue, _ONE
    )
    if not swapped:
        swap_back(colors, queue, size, own, color)
    return _VISIT_WORK * size + _EDGE_WORK * edges
