"""The integrated autocorrelation times of the median and the slowest vertex, from a few chains.

A move that permutes the colors decorrelates a vertex's color without mixing anything. So each
traced vertex has a second statistic: whether it shares its color with a vertex two edges away.
"""

from dataclasses import dataclass
from math import inf, log, sqrt

import numpy as np
from scipy.special import stdtrit

from kempe.evidence.conditions.autocorrelation import Autocorrelation, change_rates
from kempe.model.graph import Graph
from kempe.model.problem import Problem
from kempe.theory.mixing_report import FORGOTTEN
from kempe.typing import Array

_MOST_TRACED = 10_000
_TRACE_CELLS = 2**24
# If a correlation is still this high at the longest lag, the run is too short to integrate it.
_UNFINISHED = 0.1
# The significance level of the test for memory that all vertices share.
_FALSE_ALARMS = 1e-4
# A later lag must show a slower decay than lag 1 does by this many standard errors.
_DECAY_MARGIN = 3.0


@dataclass(frozen=True)
class VertexTimes:
    """The integrated autocorrelation times of the median and of the slowest vertex.

    That vertex has the `correlations` at `lags`, and the exponential autocorrelation time
    `decay_time`.
    """

    median_time: float
    slowest_time: float
    slowest_vertex: int
    decay_time: float
    lags: Array
    correlations: Array


class TraceRecorder:
    """Records the colors of some vertices over the last `kept` sweeps of a run.

    It keeps all vertices if there is room. Otherwise it keeps a random sample, those with the
    fewest spare colors, and those that changed color least often in the earlier sweeps.
    """

    def __init__(
        self, problem: Problem, starts: Array, sweeps: int, kept: int, rng: np.random.Generator
    ) -> None:
        self._problem, self._rng, self._kept, self._sweeps_left = problem, rng, kept, sweeps
        self._free = np.flatnonzero(problem.list_sizes > 1)
        self._capacity = int(np.clip(_TRACE_CELLS // (kept * len(starts)), 8, _MOST_TRACED))
        self._previous = starts
        # How often each vertex differed from the last sweep: in its own chain, and in another.
        self._changes = np.zeros((2, problem.n))

    def record(self, colorings: Array) -> None:
        """Take the chains' colorings after one more sweep."""
        self._sweeps_left -= 1
        if self._sweeps_left < self._kept:
            if self._sweeps_left == self._kept - 1:
                self._choose_vertices(len(colorings))
            colors = colorings.take(self._traced, axis=1)
            matches = colors == colorings.take(self._partners, axis=1)
            self._values[self._sweeps_left] = np.hstack([colors, matches])
        elif self._free.size > self._capacity:
            pair, self._previous = np.stack([self._previous, colorings]), colorings
            self._changes[0] += change_rates(pair, 1)
            self._changes[1] += 1 if self._problem.interchangeable else change_rates(pair, 1, 1)

    def _choose_vertices(self, chains: int) -> None:
        problem, traced, rng = self._problem, self._free, self._rng
        self._typical = min(traced.size, self._capacity)
        if traced.size > self._capacity:
            self._typical, few = self._capacity // 2, self._capacity // 4
            own, other = self._changes
            mobility = np.divide(own, other, out=np.full(problem.n, inf), where=other > 0)
            spare = problem.list_sizes - problem.graph.degrees
            least = (traced[np.argpartition(by[traced], few)[:few]] for by in (spare, mobility))
            traced = np.append(rng.choice(traced, self._typical, False), np.union1d(*least))
        self._traced = traced
        self._partners = _random_step(problem.graph, _random_step(problem.graph, traced, rng), rng)
        self._values = np.empty((self._kept, chains, 2 * traced.size), problem.dtype)

    def times(self) -> VertexTimes | None:
        """Estimate the median and the slowest vertex's autocorrelation times, in sweeps.

        The statistics are each recorded vertex's color, and whether it matches that of a vertex two
        steps away. The result is None if none of them varied.
        """
        count, chains = self._traced.size, self._values.shape[1]
        if count == 0:
            return None
        exact = np.full(count if self._problem.interchangeable else 0, 1 - 1 / self._problem.q)
        # The largest of many noisy times is too large: half of the chains choose, half measure.
        halves = np.split(self._values, [chains // 2], axis=1)
        choosing, measuring = (Autocorrelation(values, exact) for values in halves)
        varies = (choosing.varies & measuring.varies)[:-1]
        if not varies.any():
            return None
        # Among k statistics, noise alone reaches about √(2 ln k) standard errors. Choosing by a
        # bound that much lower keeps a noisy fast statistic from passing for the slowest.
        noise = sqrt(2 * log(varies.size))
        ranks = choosing.relaxation_times(), choosing.relaxation_times(margin=noise)
        slowest = int(np.lexsort((*(rank[:-1] for rank in ranks), varies))[-1])
        lags, measured = np.array([0, *measuring.lags]), measuring.curves()
        both = (choosing.curves() + measured) / 2
        # A typical vertex's curve is far less noisy than its time.
        curves = [
            np.median(both[:, kind][:, varies[kind]], axis=1)
            for kind in (slice(0, self._typical), slice(count, count + self._typical))
            if varies[kind].any()
        ]
        curve = measured[:, slowest]
        *medians, time = _integrated_times(np.column_stack([*curves, curve]), lags).tolist()
        median = inf if self._shows_memory(lags[-1]) else max(medians, default=time)
        time = max(time, median)
        alone = Autocorrelation(self._values[:, :, [slowest]], exact[slowest : slowest + 1])
        decay = _decay_time(alone) if time < inf else inf
        return VertexTimes(median, time, int(self._traced[slowest % count]), decay, lags, curve)

    def _shows_memory(self, lag: int) -> bool:
        """Whether chains match their own colors `lag` sweeps ago more than another chain's.

        It is a t-test on the agreement over all recorded vertices, which finds a bottleneck that
        leaves only a faint trace at each single vertex.
        """
        pairs = self._values.shape[1] // 2
        for values in np.split(self._values[:, : 2 * pairs], 2, axis=2):
            later, earlier = values[lag:], values[:-lag]
            own, other = (
                (later == past).mean(axis=(0, 2)).reshape(pairs, 2).mean(axis=1)
                for past in (earlier, earlier[:, np.arange(2 * pairs) ^ 1])
            )
            error = (own - other).std(ddof=1) / pairs**0.5
            significant = -stdtrit(pairs - 1, _FALSE_ALARMS) * error
            if (own - other).mean() > max(significant, FORGOTTEN * (1 - other.mean())):
                return True
        return False


def _random_step(graph: Graph, vertices: Array, rng: np.random.Generator) -> Array:
    """A uniform neighbor of each vertex, or the vertex itself if it has none."""
    moved, degrees = vertices.copy(), graph.degrees[vertices]
    slots = graph.indptr[vertices[degrees > 0]] + rng.integers(degrees[degrees > 0])
    moved[degrees > 0] = graph.indices[slots]
    return moved


def _decay_time(statistic: Autocorrelation) -> float:
    """The exponential autocorrelation time of one statistic.

    It comes from lag 1, where noise matters least, unless a later lag clearly shows a slower mode.
    """
    first, later = statistic.at(1)[0], statistic.relaxation_times(_DECAY_MARGIN)[0]
    return max(-1 / log(first) if 0 < first < 1 else 0.0, float(later))


def _integrated_times(correlations: Array, lags: Array) -> Array:
    """The integrated autocorrelation time 1 + 2Σρ of each column of `correlations` at `lags`.

    The sum is by the trapezoid rule, and ends where ρ is first not positive. The time is inf if ρ
    never falls to `_UNFINISHED`.
    """
    kept = np.where(np.logical_and.accumulate(correlations > 0), correlations, 0)
    areas = 2 * np.trapezoid(kept, lags, axis=0)
    return np.where(correlations.min(axis=0) > _UNFINISHED, inf, areas)
