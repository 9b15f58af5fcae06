"""Runs of single-site updates, on a graph whose vertices are numbered in scan order.

`factors` is None for hard colorings without weights, and a `Sets` if the rule has BY_SETS.
`rule` (see `potts_vectors`) and `width` are `constant`s. The width is the number of lanes, or else
`mask_width(q)`, or more if q > 64.
"""

from typing import Any, NamedTuple

import numpy as np

from kempe.kernels.chains.batch import ChainBatch
from kempe.kernels.chains.lanes import sweep_lanes
from kempe.kernels.chains.potts_scans import sweep_potts_lanes, update_exactly, update_quickly
from kempe.kernels.chains.potts_updates import COLORS_AT_ONCE, Factors
from kempe.kernels.chains.potts_vectors import BY_SETS, METROPOLIS, WIDE
from kempe.kernels.chains.set_scans import Sets, sweep_sets
from kempe.kernels.chains.updates import CHAINS_PER_KEY, chain_key, update_site
from kempe.kernels.chains.wide_lanes import sweep_wide_lanes
from kempe.kernels.colorsets import ONE
from kempe.kernels.jit import Word, inline, kernel, overload, types
from kempe.kernels.machine import atomic_claim, atomic_increment, atomic_read, prefetch
from kempe.kernels.problem_arrays import ProblemArrays
from kempe.kernels.rng import below, derive
from kempe.typing import Array

# Places in the counters that threads share, a cache line apart.
CLAIMED, FINISHED = 0, 16
_PATIENCE = 100_000

# A random scan knows its next RING vertices, and fetches their rows meanwhile.
RING = 16


class SharedChunks(NamedTuple):
    """The pieces of a sweep that threads take in turn."""

    # Chunk j is the vertices `bounds[j]:bounds[j + 1]`, which lie in one independent set.
    bounds: Array
    # Chunk j may start once `gates[j]` chunks of its sweep, those of the earlier sets, are done.
    gates: Array
    # How many chunks have been CLAIMED and FINISHED, over all sweeps. It starts as 0.
    counters: Array


@inline
def _with_bounded_q(problem: ProblemArrays, width: int) -> ProblemArrays:
    """The same problem. Clamping q to the range of its width lets the compiler drop other cases."""
    if width > 64:
        q = max(problem.q, 65)
    else:
        q = min(max(problem.q, width // 2 + 1 if width > 8 else 1), width)
    return ProblemArrays(problem.indptr, problem.indices, problem.lists, q)


@inline
def _update_hard(
    problem: ProblemArrays,
    factors: None,
    rule: int,
    colors: Array,
    vertex: Word,
    draw: tuple[Word, int, int],
    width: int,
) -> None:
    update_site(problem, rule, colors, vertex, draw[0], draw[1], draw[2])


def _update(problem, factors, rule, colors, vertex, draw, width):  # type: ignore[no-untyped-def]
    """In a kernel, one step of one chain. Only the code that its types call for is compiled."""


@overload(_update)
def _choose_update(problem, factors, rule, colors, vertex, draw, width):  # type: ignore[no-untyped-def]
    if factors == types.none:
        chosen = _update_hard
    elif rule.literal_value & METROPOLIS or width.literal_value > COLORS_AT_ONCE:
        chosen = update_exactly
    else:
        chosen = update_quickly
    return lambda problem, factors, rule, colors, vertex, draw, width: chosen(
        problem, factors, rule, colors, vertex, draw, width
    )


@kernel
def sweep(
    problem: ProblemArrays,
    factors: Factors | None,
    rule: int,
    batch: ChainBatch,
    start: int,
    stop: int,
    width: int,
) -> None:
    """Steps `start` to `stop` of a systematic scan."""
    state, keys, first_chain = batch
    n, bounded = state.shape[1], _with_bounded_q(problem, width)
    for row in range(state.shape[0]):
        colors = state[row]
        key, lane = chain_key(keys, first_chain + row)
        for origin in range(start - start % n, stop, n):
            first, last = max(start - origin, 0), min(stop - origin, n)
            for vertex in range(np.uint64(first), np.uint64(last)):
                time = origin + vertex
                _update(bounded, factors, rule, colors, vertex, (key, lane, time), width)


@kernel
def scan_randomly(
    problem: ProblemArrays,
    factors: Factors | None,
    rule: int,
    batch: ChainBatch,
    start: int,
    stop: int,
    width: int,
    upcoming: Array,
) -> None:
    """Steps `start` to `stop`, each at a uniform vertex. `upcoming` has room for RING vertices."""
    indptr, indices = problem.indptr, problem.indices
    state, keys, first_chain = batch
    n, bounded = state.shape[1], _with_bounded_q(problem, width)
    for row in range(state.shape[0]):
        colors = state[row]
        key, lane = chain_key(keys, first_chain + row)
        vertex_key = derive(key, CHAINS_PER_KEY + lane)
        for time in range(start, start + RING):
            upcoming[time & (RING - 1)] = below(vertex_key, time, n)
        for time in range(start, stop):
            vertex = np.uint64(upcoming[time & (RING - 1)])
            furthest = below(vertex_key, time + RING, n)
            upcoming[time & (RING - 1)] = furthest
            prefetch(indptr, furthest)
            soon = np.uint64(upcoming[(time + RING // 2) & (RING - 1)])
            begin, end = np.int64(indptr[soon]), np.int64(indptr[soon + ONE])
            prefetch(indices, begin)
            prefetch(indices, end - 1)
            if indices.size > 24 * n:
                prefetch(indices, begin + 16)
                prefetch(indices, begin + 32)
                prefetch(indices, begin + 48)
            _update(bounded, factors, rule, colors, vertex, (key, lane, time), width)


def sweep_kernel(rule: int, lanes: bool, hard: bool) -> Any:
    """The kernel of a systematic scan. All take the same arguments."""
    if not lanes:
        return sweep_sets if rule & BY_SETS else sweep
    return sweep_wide_lanes if rule & WIDE else sweep_lanes if hard else sweep_potts_lanes


def _sweep_any(problem, factors, rule, batch, start, stop, width):  # type: ignore[no-untyped-def]
    """In a kernel, the `sweep_kernel` that suits the arguments' types."""


@overload(_sweep_any)
def _choose_sweep(problem, factors, rule, batch, start, stop, width):  # type: ignore[no-untyped-def]
    chosen = sweep_kernel(rule.literal_value, batch[0].ndim == 3, factors == types.none).native
    return lambda problem, factors, rule, batch, start, stop, width: chosen(
        problem, factors, rule, batch, start, stop, width
    )


@kernel
def sweep_together(
    problem: ProblemArrays,
    factors: Factors | Sets | None,
    rule: int,
    batch: ChainBatch,
    start: int,
    stop: int,
    width: int,
    chunks: SharedChunks,
    quota: int,
) -> int:
    """One thread's share of whole sweeps. Return the steps done, or -1 if none are left.

    A thread claims no chunk until it can start it, and returns after a long wait or `quota` steps.
    So a thread that loses its core delays the others little.
    """
    bounds, gates, counters = chunks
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
        _sweep_any(problem, factors, rule, batch, first, last, width)
        atomic_increment(counters, FINISHED)
        done, waited = done + last - first, 0
    return done
