"""Runs of single-site updates, on a graph whose vertices are numbered in scan order.

`state[chain, v]` is a color; row 0 is chain number `first_chain`, and `keys` are those of all.
`metropolis` and `width` are `constant`s. The width is `mask_width(q)`, or more if q > 64.
"""

import numpy as np

from kempe.kernels.chains.lanes import sweep_lanes
from kempe.kernels.chains.updates import CHAINS_PER_KEY, chain_key, update_site
from kempe.kernels.colorsets import ONE
from kempe.kernels.jit import Array, inline, kernel
from kempe.kernels.machine import atomic_claim, atomic_increment, atomic_read, prefetch
from kempe.kernels.rng import below, derive

# Places in the counters that threads share, a cache line apart.
CLAIMED, FINISHED = 0, 16
_PATIENCE = 100_000

# A random scan knows its next RING vertices, and fetches their rows meanwhile.
RING = 16


@inline
def _known_to_fit(q: int, width: int) -> int:
    """q itself, in a form that lets the compiler drop the code for other widths."""
    if width > 64:
        return max(q, 65)
    return min(max(q, width // 2 + 1 if width > 8 else 1), width)


@kernel
def sweep(
    indptr: Array,
    indices: Array,
    lists: Array,
    q: int,
    metropolis: int,
    state: Array,
    keys: Array,
    first_chain: int,
    start: int,
    stop: int,
    width: int,
) -> None:
    """Steps `start` to `stop` of a systematic scan."""
    n, q = state.shape[1], _known_to_fit(q, width)
    for row in range(state.shape[0]):
        colors = state[row]
        key, lane = chain_key(keys, first_chain + row)
        for origin in range(start - start % n, stop, n):
            first, last = max(start - origin, 0), min(stop - origin, n)
            for vertex in range(np.uint64(first), np.uint64(last)):
                time = origin + vertex
                update_site(indptr, indices, lists, q, metropolis, colors, vertex, key, lane, time)


@kernel
def scan_randomly(
    indptr: Array,
    indices: Array,
    lists: Array,
    q: int,
    metropolis: int,
    state: Array,
    keys: Array,
    first_chain: int,
    start: int,
    stop: int,
    width: int,
    upcoming: Array,
) -> None:
    """Steps `start` to `stop`, each at a uniform vertex. `upcoming` has room for RING vertices."""
    n, q = state.shape[1], _known_to_fit(q, width)
    for row in range(state.shape[0]):
        colors = state[row]
        key, lane = chain_key(keys, first_chain + row)
        schedule = derive(key, CHAINS_PER_KEY + lane)
        for time in range(start, start + RING):
            upcoming[time & (RING - 1)] = below(schedule, time, n)
        for time in range(start, stop):
            vertex = np.uint64(upcoming[time & (RING - 1)])
            furthest = below(schedule, time + RING, n)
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
            update_site(indptr, indices, lists, q, metropolis, colors, vertex, key, lane, time)


@kernel
def sweep_together(
    indptr: Array,
    indices: Array,
    lists: Array,
    q: int,
    metropolis: int,
    state: Array,
    keys: Array,
    first_chain: int,
    start: int,
    stop: int,
    width: int,
    bounds: Array,
    gates: Array,
    counters: Array,
    quota: int,
) -> int:
    """One thread's share of whole sweeps. Return the steps done, or -1 if none are left.

    Chunk j is the vertices `bounds[j]:bounds[j + 1]`. It may start once `gates[j]` chunks of its
    sweep have finished: those of the earlier independent sets. A thread holds nothing while it
    waits, and returns after a long wait, so one without a core delays the others little.
    """
    n, done, waited = state.shape[1], 0, 0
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
        if state.ndim == 2:
            sweep(
                indptr, indices, lists, q, metropolis, state, keys, first_chain, first, last, width
            )
        else:
            sweep_lanes(
                indptr,
                indices,
                lists,
                q,
                metropolis,
                state,
                keys,
                first_chain,
                first,
                last,
                width,
            )
        atomic_increment(counters, FINISHED)
        done, waited = done + last - first, 0
    return done
