"""Runs of single-site updates, on a graph whose vertices are numbered in scan order.

`variant` is a compile-time integer that selects the update rule and the SIMD width, as `variants`
defines. `sets` has the vertices at which the scan's independent sets begin, and n.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from kempe.kernels.chains.batch import ChainBatch
from kempe.kernels.chains.fetching import fetch_ahead
from kempe.kernels.chains.potts_updates import Factors, heat_bath_color, metropolis_color
from kempe.kernels.chains.updates import (
    CHAINS_PER_KEY,
    DIGIT_BITS,
    Draw,
    chain_key,
    taken_bits,
    uniform_color,
)
from kempe.kernels.chains.variants import BY_SETS, LANE, METROPOLIS, UNIFORM, WIDE, WIDTH
from kempe.kernels.chains.vector_updates import (
    draw_free_colors,
    fill_powers,
    heat_bath_by_colors,
    update_row,
)
from kempe.kernels.colorsets import ONE, list_size, list_word
from kempe.kernels.jit import Word, inline, kernel, overload
from kempe.kernels.machine import (
    atomic_claim,
    atomic_increment,
    atomic_read,
    prefetch,
    trailing_zeros,
)
from kempe.kernels.problem_arrays import ProblemArrays
from kempe.kernels.rng import below, bits, derive
from kempe.kernels.vectors import stack_array
from kempe.typing import Array

# With BY_SETS, soft updates copy the colors to a table with a lane for each vertex. Row 0 holds the
# vertices' own, and row j those of their j-th neighbors, so the table is the state of a star.
VERTICES_AT_ONCE, STAR_ROWS = 32, 256
_LEAVES = np.arange(1, STAR_ROWS, dtype=np.uint32)
_NO_NEIGHBOR = 255

# Places in the counters that threads share, a cache line apart.
CLAIMED, FINISHED = 0, 16
_PATIENCE = 100_000

# A random scan knows so many of its next vertices, and fetches their rows meanwhile.
_RING = 16


class Target(NamedTuple):
    """The stationary distribution of the updates: graph, lists, beta, couplings and weights."""

    problem: ProblemArrays
    factors: Factors
    # As `fill_powers` leaves it.
    powers: Array


class Span(NamedTuple):
    """The part of one sweep that updates the vertices `first` to `last - 1`.

    The sweep began at step `origin`. `chain` numbers the chain, or the first in a SIMD vector.
    """

    first: int
    last: int
    origin: int
    chain: int
    keys: Array
    sets: Array


class SharedSweeps(NamedTuple):
    """The whole sweeps from step `start` to `stop`, in chunks that threads take in turn."""

    start: int
    stop: int
    # Chunk j is the vertices `bounds[j]:bounds[j + 1]`, which lie in one independent set.
    bounds: Array
    # Chunk j may start once `gates[j]` chunks of its sweep, those of the earlier sets, are done.
    gates: Array
    # How many chunks have been CLAIMED and FINISHED, over all sweeps. It starts as 0.
    counters: Array


def _by_variant(choose: Callable[[int], Any]) -> Any:
    """Make a compiled function that dispatches on its last argument, a compile-time constant.

    `choose` maps that constant to the function to call, so only the chosen code is compiled.
    """

    def helper(*arguments: Any) -> None: ...

    @overload(helper)
    def implementation(*arguments):  # type: ignore[no-untyped-def]
        chosen = choose(arguments[-1].literal_value).native
        return lambda *arguments: chosen(*arguments)

    return helper


@inline
def _target(problem: ProblemArrays, factors: Factors, powers: Array, variant: int) -> Target:
    """Bundle the problem and its weights for the updates that `variant` selects.

    q is clamped to the range that the variant's bit-mask width serves, which lets the compiler drop
    the other cases. For Metropolis in SIMD lanes, `powers` gets powers of exp(-beta).
    """
    q, width = problem.q, variant & WIDTH
    q = max(q, width // 2 + 1) if width > 8 else q
    q = min(q, width) if 0 < width < WIDE else q
    if variant & METROPOLIS and variant >= LANE:
        fill_powers(factors.beta, powers)
    return Target(ProblemArrays(problem.indptr, problem.indices, problem.lists, q), factors, powers)


@inline
def _uniform(target: Target, colors: Array, vertex: Word, draw: Draw, variant: int) -> Word:
    return uniform_color(target.problem, variant & METROPOLIS, colors, vertex, draw)


@inline
def _metropolis(target: Target, colors: Array, vertex: Word, draw: Draw, variant: int) -> Word:
    return metropolis_color(target.problem, target.factors, colors, vertex, draw)


@inline
def _heat_bath(target: Target, colors: Array, vertex: Word, draw: Draw, variant: int) -> Word:
    scratch = stack_array(np.float64)
    return heat_bath_color(target.problem, target.factors, colors, vertex, draw, scratch)


@inline
def _by_colors(target: Target, colors: Array, vertex: Word, draw: Draw, variant: int) -> Word:
    (problem, factors, _), (key, lane, time) = target, draw
    digit = bits(key, time) >> np.uint64(lane * DIGIT_BITS)
    allowed = list_word(problem.lists, problem.q, vertex, 0)
    color = heat_bath_by_colors(problem, factors, colors, vertex, (allowed, digit), variant)
    return color if color >= 0 else _heat_bath(target, colors, vertex, draw, variant)


@_by_variant
def _new_color(variant: int) -> Any:
    """Select the scalar function that returns a vertex's color after one single-site update."""
    if variant & UNIFORM:
        return _uniform
    if variant & METROPOLIS:
        return _metropolis
    return _heat_bath if variant >= LANE or variant & WIDE else _by_colors


@inline
def _scan_one_chain(target: Target, rows: Array, span: Span, variant: int) -> None:
    colors, (key, lane) = rows.reshape(len(rows)), chain_key(span.keys, span.chain)
    for vertex in range(np.uint64(span.first), np.uint64(span.last)):
        fetch_ahead(target.problem, colors, 1, vertex, 1)
        draw = key, lane, span.origin + vertex
        colors[vertex] = _new_color(target, colors, vertex, draw, variant)


@inline
def _scan_lanes(target: Target, rows: Array, span: Span, variant: int) -> None:
    (problem, factors, powers), keys = target, span.keys[span.chain // CHAINS_PER_KEY :]
    for vertex in range(span.first, span.last):
        time, size = span.origin + vertex, list_size(problem.lists, problem.q, vertex)
        fetch_ahead(problem, rows, variant // LANE, vertex, 1)
        left = update_row(problem, factors, rows, vertex, ((keys, time), size, powers), variant)
        while left:
            chain = trailing_zeros(left)
            left &= left - ONE
            colors, (key, lane) = rows[:, chain], chain_key(keys, chain)
            colors[vertex] = _new_color(target, colors, vertex, (key, lane, time), variant)


@inline
def _update_by_masks(
    target: Target, colors: Array, first: Word, count: Word, draw: Draw, variant: int
) -> Word:
    (indptr, indices, lists, q), free = target.problem, stack_array(np.uint64)
    for vertex in range(first, first + count):
        taken = taken_bits(indices, indptr[vertex], indptr[vertex + ONE], colors)
        free[vertex - first] = list_word(lists, q, vertex, 0) & ~taken
    for place in range(count, np.uint64(VERTICES_AT_ONCE)):
        free[place] = ONE
    left = draw_free_colors(free, draw, variant) & (ONE << count) - ONE
    # Heat-bath never reads a vertex's own color, so an undecided one may be overwritten.
    for place in range(count):
        colors[first + place] = free[place]
    return left


@inline
def _update_as_star(
    target: Target, colors: Array, first: Word, count: Word, draw: Draw, variant: int
) -> Word:
    """Update `count` independent vertices from `first` on at once, one in each SIMD lane.

    Their neighbors' colors are copied to a table, as the leaves of one star. Return a bit mask of
    the vertices left for scalar code. It needs equal lists, equal couplings, and the same weights
    at every vertex.
    """
    (indptr, indices, lists, q), factors, powers = target
    ends, star = stack_array(np.uint32), stack_array(np.uint8, STAR_ROWS, VERTICES_AT_ONCE)
    leaves, left = np.uint32(0), (ONE << count) - ONE
    for vertex in range(first, first + count):
        leaves = max(leaves, np.uint32(indptr[vertex + ONE] - indptr[vertex]))
    if leaves >= STAR_ROWS:
        return left
    for place in range(np.uint64(VERTICES_AT_ONCE)):
        # Spare lanes repeat the last vertex.
        vertex = first + min(place, count - ONE)
        star[0, place], slot, row = colors[vertex], np.uint64(indptr[vertex]), ONE
        while slot < indptr[vertex + ONE]:
            star[row, place] = colors[indices[slot]]
            slot, row = slot + ONE, row + ONE
        while row <= leaves:
            star[row, place] = _NO_NEIGHBOR
            row += ONE
    ends[0], ends[1] = 0, leaves
    alone = ProblemArrays(ends, _LEAVES, lists, q)
    left &= update_row(alone, factors, star, 0, (draw, q, powers), variant)
    for place in range(count):
        colors[first + place] = star[0, place]
    return left


@_by_variant
def _update_set(variant: int) -> Any:
    """Select the function that updates `count` independent vertices from `first` on by SIMD.

    That function returns a bit mask of the vertices left for scalar code. Their neighbors are read
    first, in a loop so tight that many reads are under way at once. It needs q ≤ 64.
    """
    return _update_by_masks if variant & UNIFORM else _update_as_star


@inline
def _scan_sets(target: Target, rows: Array, span: Span, variant: int) -> None:
    colors, (key, lane) = rows.reshape(len(rows)), chain_key(span.keys, span.chain)
    for current in range(span.sets.size - 1):
        end = min(span.sets[current + 1], span.last)
        for first in range(max(span.sets[current], span.first), end, VERTICES_AT_ONCE):
            count, draw = min(end - first, VERTICES_AT_ONCE), (key, lane, span.origin + first)
            fetch_ahead(target.problem, colors, 1, first, count)
            left = _update_set(target, colors, np.uint64(first), np.uint64(count), draw, variant)
            while left:
                vertex = first + trailing_zeros(left)
                left &= left - ONE
                draw = key, lane, span.origin + vertex
                colors[vertex] = _new_color(target, colors, vertex, draw, variant)


@_by_variant
def _scan(variant: int) -> Any:
    """Select the function that runs part of a sweep, for one chain or a SIMD vector of chains."""
    return _scan_sets if variant & BY_SETS else _scan_lanes if variant >= LANE else _scan_one_chain


@kernel
def sweep(
    problem: ProblemArrays,
    factors: Factors,
    sets: Array,
    batch: ChainBatch,
    start: int,
    stop: int,
    variant: int,
) -> None:
    """Advance each chain of `batch` from step `start` to `stop`. Step t updates vertex t mod n."""
    target, n = _target(problem, factors, stack_array(np.uint16), variant), batch.state.shape[1]
    for unit in range(len(batch.state)):
        chain = batch.first + unit * batch.state.shape[2]
        for origin in range(start - start % n, stop, n):
            first, last = max(start - origin, 0), min(stop - origin, n)
            span = Span(first, last, origin, chain, batch.keys, sets)
            _scan(target, batch.state[unit], span, variant)


@kernel
def sweep_together(
    problem: ProblemArrays,
    factors: Factors,
    sets: Array,
    batch: ChainBatch,
    shared: SharedSweeps,
    quota: int,
    variant: int,
) -> int:
    """Run one thread's share of sweeps that several threads make on the same chains.

    Return the number of single-site steps done, or -1 if none are left. A thread claims no chunk
    until it can start it, and returns after a long wait or `quota` steps. So a thread that loses
    its core delays the others little.
    """
    start, stop, bounds, gates, counters = shared
    n, done, waited = batch.state.shape[1], 0, 0
    while done < quota and waited < _PATIENCE:
        ticket = atomic_read(counters, CLAIMED)
        sweeps, chunk = divmod(ticket, gates.size)
        first, last = start + sweeps * n + bounds[chunk], start + sweeps * n + bounds[chunk + 1]
        if first >= stop:
            return done if done else -1
        ready = atomic_read(counters, FINISHED) >= ticket - chunk + gates[chunk]
        if not (ready and atomic_claim(counters, CLAIMED, ticket)):
            waited += 1
            continue
        sweep(problem, factors, sets, batch, first, last, variant)
        atomic_increment(counters, FINISHED)
        done, waited = done + last - first, 0
    return done


@kernel
def scan_randomly(
    problem: ProblemArrays, factors: Factors, batch: ChainBatch, start: int, stop: int, variant: int
) -> None:
    """Advance each chain from step `start` to `stop`, updating a uniform vertex in each step."""
    target, n = _target(problem, factors, stack_array(np.uint16), variant), batch.state.shape[1]
    indptr, indices, upcoming = problem.indptr, problem.indices, stack_array(np.uint32)
    for row in range(batch.chains):
        colors, (key, lane) = batch.state[row].reshape(n), chain_key(batch.keys, batch.first + row)
        vertex_key = derive(key, CHAINS_PER_KEY + lane)
        for time in range(start, start + _RING):
            upcoming[time & (_RING - 1)] = below(vertex_key, time, n)
        for time in range(start, stop):
            vertex = np.uint64(upcoming[time & (_RING - 1)])
            furthest = below(vertex_key, time + _RING, n)
            upcoming[time & (_RING - 1)] = furthest
            prefetch(indptr, furthest)
            soon = np.uint64(upcoming[(time + _RING // 2) & (_RING - 1)])
            begin, end = np.int64(indptr[soon]), np.int64(indptr[soon + ONE])
            prefetch(indices, begin)
            prefetch(indices, end - 1)
            if indices.size > 24 * n:
                for ahead in range(16, 64, 16):
                    prefetch(indices, begin + ahead)
            colors[vertex] = _new_color(target, colors, vertex, (key, lane, time), variant)
