"""Resumable backtracking with forward checking, which takes the most constrained vertex first."""

from typing import NamedTuple

import numpy as np

from kempe.kernels.colorsets import ONE, bit
from kempe.kernels.jit import Word, inline, interpretable
from kempe.kernels.machine import popcount, trailing_zeros
from kempe.kernels.rng import below
from kempe.kernels.sums import SumArrays, column_of
from kempe.typing import Array

# A score is this times a vertex's free colors, plus this less 1 less its uncolored neighbors.
UNIT = 2**27
_COLORED = 2**60
# The next vertex is sought among this many, and the neighbors of the last.
WINDOW = 1024
# The places of `Trail.cursor`.
DEPTH, DESCENDING, KIND, WORK = range(4)
# The places of `Probes.sums`.
PROBES, PROBED_WORK, PROBED_COLORINGS = range(3)
_HOPELESS = 1e18
_NONE, _DEAD_END = -1, -2
_NODE_WORK = 25


class Constraints(NamedTuple):
    indptr: Array
    indices: Array
    # Cliques that must use every color of `clique_colors`, as rows like the graph's. They need
    # at most 64 colors in all.
    clique_starts: Array
    clique_members: Array
    clique_colors: Array
    # The color that may be used once this one is. It is the color itself if there is none.
    successors: Array
    # What the first use of each color adds to a coloring's kind.
    strides: Array
    sums: SumArrays


class Trail(NamedTuple):
    """The state of a search. `order[:depth]` are the vertices with a color."""

    cursor: Array
    order: Array
    places: Array
    colors: Array
    scores: Array
    # Each vertex's free colors, and the colors that may be used at all just now, as bits.
    free: Array
    opened: Array
    # Each color's number of vertices.
    uses: Array
    # Each scope's totals, and the load that may still go to those that have reached their lows.
    totals: Array
    spares: Array
    # For each slot of `indices`: whether its row's vertex took a free color from that neighbor.
    struck: Array
    # With gaps, for each vertex and color: 1 + the neighbor whose gap took it, or else 0.
    struck_by: Array
    # For each depth: whether no other color is to be tried there.
    final: Array


class Probes(NamedTuple):
    """For Knuth's estimate: if `sums` is not empty, follow random paths and add up their sizes."""

    sums: Array
    key: Word


@inline
def _put(trail: Trail, vertex: int, place: int) -> None:
    other, vacated = trail.order[place], trail.places[vertex]
    trail.order[vacated], trail.places[other] = other, vacated
    trail.order[place], trail.places[vertex] = vertex, place


@inline
def _toggle(constraints: Constraints, trail: Trail, color: int) -> None:
    successor = constraints.successors[color]
    if successor != color:
        trail.opened[successor >> 6] ^= bit(successor)


@inline
def _add_loads(sums: SumArrays, trail: Trail, vertex: int, color: int, sign: int) -> bool:
    """Add (`sign` 1) or remove (-1) the vertex's loads in the bounded sums' totals for `color`.

    Return whether those sums can still meet their bounds, as far as the totals show.
    """
    possible = True
    for entry in range(sums.starts[vertex], sums.starts[vertex + 1]):
        scope = sums.scopes[entry]
        column = column_of(sums, scope, color)
        before, low = trail.totals[scope, column], sums.lows[scope, column]
        trail.totals[scope, column] = after = before + sign * sums.loads[entry]
        trail.spares[scope] -= max(after, low) - max(before, low)
        possible &= (after <= sums.highs[scope, column]) & (trail.spares[scope] >= 0)
    return possible


@inline
def _strike_gaps(constraints: Constraints, trail: Trail, vertex: int, color: int, on: bool) -> int:
    """Remove from the neighbors' free colors those too near `color`, or restore them if not `on`.

    Too near is less than the edge's gap. Return the cost, in estimated nanoseconds.
    """
    work, q = 0, trail.uses.size
    for slot in range(constraints.indptr[vertex], constraints.indptr[vertex + 1]):
        other, gap = constraints.indices[slot], constraints.sums.gaps[slot]
        for near in range(max(color - gap + 1, 0), min(color + gap, q)):
            is_free = trail.free[other, near >> 6] & bit(near) != 0
            if is_free if on else trail.struck_by[other, near] == vertex + 1:
                trail.free[other, near >> 6] ^= bit(near)
                trail.struck_by[other, near] = vertex + 1 if on else 0
                trail.scores[other] += -UNIT if on else UNIT
            work += 3
    return work


@inline
def _assign(constraints: Constraints, trail: Trail, vertex: int, color: int) -> int:
    """Color the vertex, and remove that color from its neighbors' free colors.

    Return its most constrained uncolored neighbor, by fewest free colors and then most uncolored
    neighbors. If there is none, the vertex returned is already colored.
    """
    free, scores = trail.free, trail.scores
    word, shift = np.uint64(color >> 6), np.uint64(color & 63)
    trail.colors[vertex] = color
    scores[vertex] += _COLORED
    trail.uses[color] += 1
    if trail.uses[color] == 1:
        trail.cursor[KIND] += constraints.strides[color]
        _toggle(constraints, trail, color)
    best: Word
    best, least = vertex, scores[vertex]
    for slot in range(constraints.indptr[vertex], constraints.indptr[vertex + 1]):
        other = constraints.indices[slot]
        hit = (free[other, word] >> shift) & ONE
        free[other, word] ^= hit << shift
        trail.struck[slot] = hit
        score = scores[other] + 1 - UNIT * np.int64(hit)
        scores[other] = score
        best, least = (np.int64(other), score) if score < least else (best, least)
    return best


@inline
def _undo(constraints: Constraints, trail: Trail, vertex: int, color: int) -> None:
    word, shift = np.uint64(color >> 6), np.uint64(color & 63)
    trail.colors[vertex] = _NONE
    trail.scores[vertex] -= _COLORED
    trail.uses[color] -= 1
    if trail.uses[color] == 0:
        trail.cursor[KIND] -= constraints.strides[color]
        _toggle(constraints, trail, color)
    for slot in range(constraints.indptr[vertex], constraints.indptr[vertex + 1]):
        other, hit = constraints.indices[slot], trail.struck[slot]
        trail.free[other, word] |= np.uint64(hit) << shift
        trail.scores[other] += UNIT * np.int64(hit) - 1


@inline
def _next_color(trail: Trail, vertex: int, start: int) -> int:
    """The first color from `start` on that the vertex may take, or _NONE."""
    for word in range(start >> 6, trail.opened.size):
        options = trail.free[vertex, word] & trail.opened[word]
        if word == start >> 6:
            options &= ~(bit(start) - ONE)
        if options:
            return 64 * word + trailing_zeros(options)
    return _NONE


@inline
def _hidden_single(constraints: Constraints, trail: Trail) -> tuple[int, int]:
    """Find a color that only one vertex can take, in a clique that must use all its colors.

    Return that vertex and color. The color is _DEAD_END if some clique has no vertex for one of its
    colors, and _NONE if nothing is forced.
    """
    starts, members = constraints.clique_starts, constraints.clique_members
    vertex: Word
    vertex, color = _NONE, _NONE
    for clique in range(constraints.clique_colors.size):
        once, twice = np.uint64(0), np.uint64(0)
        for slot in range(starts[clique], starts[clique + 1]):
            own = trail.colors[members[slot]]
            options = trail.free[members[slot], 0] if own == _NONE else bit(own)
            twice |= options & (once if own == _NONE else options)
            once |= options
        if once != constraints.clique_colors[clique]:
            return _NONE, _DEAD_END
        if once != twice and color == _NONE:
            # Unused colors of a class are free at the same vertices, so the lowest is opened.
            color = trailing_zeros(once ^ twice)
            for slot in range(starts[clique], starts[clique + 1]):
                member = np.int64(members[slot])
                if trail.colors[member] == _NONE and trail.free[member, 0] & bit(color):
                    vertex = member
    return vertex, color


@interpretable
def advance(
    constraints: Constraints, trail: Trail, probes: Probes, limit: int, rows: Array, kinds: Array
) -> int:
    """Resume the backtracking search, and return how many colorings this call found.

    It stops when `kinds` is full, the running cost reaches `limit` estimated nanoseconds, or the
    search ends, at depth -1. A coloring goes in `rows`, unless that has no columns, and its sum of
    `strides` over the colors used goes in `kinds`. If `probes.sums` is not empty, it follows random
    paths for Knuth's estimate instead, and cuts none short unless the estimate passes `_HOPELESS`.
    """
    cursor, order, scores, sums = trail.cursor, trail.order, trail.scores, constraints.sums
    depth, descending, work = cursor[DEPTH], cursor[DESCENDING] > 0, cursor[WORK]
    n, probing, found, paths, counted = order.size, probes.sums.size > 0, 0, 1.0, work
    while found < kinds.size and (work < limit or probing):
        if probing:
            probes.sums[PROBED_WORK] += paths * (work - counted)
            counted = work
            if probes.sums[PROBED_WORK] > _HOPELESS:
                break
        if depth < 0:
            if not probing:
                break
            probes.sums[PROBES] += 1
            depth, descending, paths = 0, True, 1.0
            if work >= limit:
                break
        if not descending:
            vertex = order[depth]
            color = trail.colors[vertex]
            _undo(constraints, trail, vertex, color)
            if sums.gaps.size:
                _strike_gaps(constraints, trail, vertex, color, False)
            if sums.lows.size:
                _add_loads(sums, trail, vertex, color, -1)
            color = _NONE if trail.final[depth] else _next_color(trail, vertex, color + 1)
        elif depth == n:
            if probing:
                probes.sums[PROBED_COLORINGS] += paths
            else:
                for column in range(rows.shape[1]):
                    rows[found, column] = trail.colors[column]
                kinds[found] = cursor[KIND]
                found += 1
            vertex, color, work = 0, _NONE, work + _NODE_WORK + rows.shape[1]
        else:
            vertex, color, work = order[depth], _NONE, work + 1
            if scores[vertex] >= 2 * UNIT:
                end, least = min(n, depth + WINDOW), scores[vertex]
                for place in range(depth, end):
                    if scores[order[place]] < least:
                        vertex, least = order[place], scores[order[place]]
                work += end - depth
            if scores[vertex] >= 2 * UNIT:
                single, color = _hidden_single(constraints, trail)
                vertex = single if color >= 0 else vertex
                work += 2 * constraints.clique_members.size
            _put(trail, vertex, depth)
            trail.final[depth] = probing or color >= 0
            if color == _NONE:
                color = _next_color(trail, vertex, 0)
                if probing and color >= 0:
                    options = 0
                    for word in range(trail.opened.size):
                        options += popcount(trail.free[vertex, word] & trail.opened[word])
                    for _ in range(below(probes.key, work, options)):
                        color = _next_color(trail, vertex, color + 1)
                    paths *= options
        if color < 0:
            depth, descending = depth - 1, False
            continue
        if sums.gaps.size:
            work += _strike_gaps(constraints, trail, vertex, color, True)
        near = _assign(constraints, trail, vertex, color)
        work += _NODE_WORK + 3 * np.int64(
            constraints.indptr[vertex + 1] - constraints.indptr[vertex]
        )
        descending = scores[near] >= UNIT
        if sums.lows.size:
            descending &= _add_loads(sums, trail, vertex, color, 1)
            work += 5 * (sums.starts[vertex + 1] - sums.starts[vertex])
        depth += descending
        if descending and trail.colors[near] == _NONE:
            _put(trail, near, depth)
    cursor[DEPTH], cursor[DESCENDING], cursor[WORK] = depth, descending, work
    return found
