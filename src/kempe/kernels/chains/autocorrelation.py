"""Counts of changes along traces, and other statistics for the convergence diagnostics."""

import numpy as np

from kempe.kernels.jit import kernel
from kempe.typing import Array


@kernel
def count_changes(traces: Array, lag: int, partner: int, changes: Array) -> None:
    """Add to `changes` how often each statistic differs across a time `lag`.

    `traces` is (time, chain, statistic). Chain c at time t is compared with chain c + `partner`,
    modulo the number of chains, at time t + `lag`.
    """
    length, chains, statistics = traces.shape
    for time in range(length - lag):
        for chain in range(chains):
            before, after = traces[time, chain], traces[time + lag, (chain + partner) % chains]
            for index in range(statistics):
                changes[index] += before[index] != after[index]


@kernel
def count_colors_around(
    starts: Array, places: Array, colorings: Array, seen_at: Array, counts: Array
) -> None:
    """Set `counts[chain, i]` to the number of distinct colors in set i of a chain's vertices.

    Set i is the columns `places[starts[i]:starts[i + 1]]` of `colorings`. Colors are told apart
    modulo the size of `seen_at`, a power of two that starts as all -1.
    """
    for chain in range(len(colorings)):
        colors = colorings[chain]
        for index in range(starts.size - 1):
            stamp, distinct = chain * starts.size + index, 0
            for slot in range(starts[index], starts[index + 1]):
                color = np.uint64(colors[places[slot]] & (seen_at.size - 1))
                distinct += seen_at[color] != stamp
                seen_at[color] = stamp
            counts[chain, index] = distinct
