"""Autocorrelation functions and exponential autocorrelation times of categorical statistics.

The correlation at a lag is how often a chain agrees with its own past, beyond the agreement between
different chains. So a chain that is stuck apart from the others never decorrelates.
"""

from collections.abc import Iterator

import numpy as np

from kempe.evidence.thresholds import SIGNIFICANT
from kempe.kernels.chains.autocorrelation import count_changes
from kempe.typing import Array

_PARTNERS = 3
_TINY = 1e-12


def change_rates(traces: Array, lag: int, partner: int = 0) -> Array:
    """For each statistic, the share of times that it differs between two snapshots `lag` apart.

    `traces` is (snapshots, chains, statistics). Each chain c is compared with the later snapshot of
    chain c + `partner`, so with its own if that is 0.
    """
    changes = np.zeros(traces.shape[2], np.int32)
    count_changes(traces, lag, partner, changes)
    return changes / ((len(traces) - lag) * traces.shape[1])


class Autocorrelation:
    """The autocorrelation function of each of k statistics and, as entry k, of all pooled.

    `traces` is (snapshots, chains, k), with at least two of each of the first, and times are in
    snapshots. Pooling shows a slow mode that is faint in each statistic. `known` has, for the
    first few statistics, the exact chance that two independent draws differ.
    """

    def __init__(self, traces: Array, known: Array | None = None) -> None:
        self._traces = traces = np.ascontiguousarray(traces)
        length, chains, _ = traces.shape
        longest = max(length // 2, 1)
        lags = np.geomspace(1, longest, 2 * longest.bit_length())
        self.lags: list[int] = np.unique(lags.round().astype(int)).tolist()
        partners = range(1, min(chains - 1, _PARTNERS) + 1)
        # Comparing far-apart times makes a drift that all chains share count as correlation too.
        baseline = np.mean([change_rates(traces, longest, p) for p in partners], axis=0)
        if known is not None:
            baseline[: known.size] = known
        self._baseline = _with_pooled(baseline)
        self.varies: Array = self._baseline > 0
        self._scale = np.maximum(self._baseline, _TINY)
        self._pooled_chains = chains * np.append(np.ones(baseline.size), baseline.size)
        self._found: dict[int, Array] = {}

    def at(self, lag: int) -> Array:
        """The correlations at one lag. They mean nothing where `varies` is false."""
        if lag not in self._found:
            self._found[lag] = 1 - _with_pooled(change_rates(self._traces, lag)) / self._scale
        return self._found[lag]

    def curves(self) -> Array:
        """The correlations as a (1 + len(lags), k + 1) array: at lag 0, then at each of `lags`."""
        return np.array([np.ones(self.varies.size), *map(self.at, self.lags)])

    def relaxation_times(self, margin: float = 0.0) -> Array:
        """The time in which each correlation falls by a factor e, or 0 if there is none at lag 1.

        It is the longest time that any lag implies, while the correlation is significant, so
        the slowest component decides it. With a `margin`, each correlation is
        first lowered by that many standard errors, which gives a lower confidence bound.
        """
        times, counts = np.zeros(self.varies.size), self.varies.copy()
        for lag, correlation, error, highest in self._estimates():
            counts &= correlation > max(SIGNIFICANT, margin) * error
            if not counts.any():
                break
            implied = -lag / np.log(np.clip(correlation - margin * error, _TINY, highest))
            times = np.where(counts, np.maximum(times, implied), times)
        return times

    def _estimates(self) -> Iterator[tuple[int, Array, Array, Array]]:
        """Yield each lag, its correlations, their errors, and the largest resolvable value."""
        for lag in self.lags:
            pairs = (len(self._traces) - lag) * self._pooled_chains
            error = np.sqrt(2 * (1 - self._baseline) / (self._scale * pairs)) + 1 / pairs
            yield lag, self.at(lag), error, 1 - 1 / (1 + self._scale * pairs)


def relaxation_times(traces: Array) -> Array:
    """The exponential autocorrelation time, in snapshots, of k statistics and then of all pooled.

    `traces` is (snapshots, chains, k). A time is 0 if there is no significant correlation at lag 1.
    """
    return Autocorrelation(traces).relaxation_times()


def indicators(values: Array) -> Array:
    """Turn numeric traces (snapshots, chains, k) into indicators of exceeding each quartile.

    One more indicator marks the values below the first quartile.
    """
    late = np.sort(np.concatenate(values[len(values) // 2 :]), axis=0)
    quartiles = late[len(late) * np.arange(1, 4) // 4]
    return np.dstack([*(values > level for level in quartiles), values < quartiles[0]])


def _with_pooled(rates: Array) -> Array:
    return np.append(rates, rates.mean())
