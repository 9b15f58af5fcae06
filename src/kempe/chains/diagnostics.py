"""How long chains remember: the decay of a chain's agreement with its own past.

The baseline is the agreement between different chains, so a chain that is stuck where the others
are not remembers forever.
"""

import numpy as np

from kempe.kernels.chains.autocorrelation import count_changes
from kempe.kernels.jit import Array

# A memory counts while it stands this many standard errors above none.
_SIGNIFICANT = 3.0
_PARTNERS = 3


def _lags(length: int) -> list[int]:
    longest = max(length // 2, 1)
    return np.unique(
        np.geomspace(1, longest, 2 * longest.bit_length()).round().astype(int)
    ).tolist()


def _change_rate(traces: Array, lag: int, partner: int) -> Array:
    changes = np.zeros(traces.shape[2], np.int32)
    count_changes(traces, lag, partner, changes)
    return changes / ((len(traces) - lag) * traces.shape[1])


def relaxation_times(traces: Array) -> Array:
    """For each of k discrete statistics, the time in which its memory falls by a factor e.

    `traces` is (snapshots, chains, k), with at least two of each of the first, and times are in
    snapshots. Entry k is for all statistics pooled, which shows a slow mode that is faint in each.
    The time is read from the longest lag at which memory is still significant, so the slowest
    component decides it, and it is 0 where there is no memory even at lag 1.
    """
    traces = np.ascontiguousarray(traces)
    length, chains, statistics = traces.shape
    partners = range(1, min(chains - 1, _PARTNERS) + 1)
    # Comparing far-apart times makes a drift that all chains share count as memory too.
    baseline = _pooled(np.mean([_change_rate(traces, length // 2, p) for p in partners], axis=0))
    scale = np.maximum(baseline, 1e-12)
    weight = np.append(np.ones(statistics), statistics)
    times, remembers = np.zeros(statistics + 1), baseline > 0
    for lag in _lags(length):
        pairs = (length - lag) * chains * weight
        memory = 1 - _pooled(_change_rate(traces, lag, 0)) / scale
        error = np.sqrt(2 * (1 - baseline) / (scale * pairs)) + 1 / pairs
        remembers &= memory > _SIGNIFICANT * error
        if not remembers.any():
            break
        memory = np.clip(memory, 1e-12, 1 - 1 / (1 + scale * pairs))
        times = np.where(remembers, np.maximum(times, -lag / np.log(memory)), times)
    return times


def _pooled(rates: Array) -> Array:
    return np.append(rates, rates.mean())
