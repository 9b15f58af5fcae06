"""How long each vertex remembers its color, measured on a few chains.

Renaming the colors makes a vertex look as if it had forgotten. So each watched vertex also has a
partner two edges away, and counts as slow if it remembers whether their colors are equal.
"""

from dataclasses import dataclass
from math import inf

import numpy as np
from scipy.special import stdtrit

from kempe.chains.diagnostics import relaxation_times
from kempe.kernels.jit import Array
from kempe.model.graph import Graph
from kempe.model.problem import Problem
from kempe.theory.mixing_report import FORGOTTEN

_MOST_WATCHED = 10_000
_TRACE_CELLS = 2**24
# A correlation that is still this high at the longest lag has not been seen to end.
_UNFINISHED = 0.1
_FALSE_ALARMS = 1e-4


@dataclass(frozen=True)
class Memory:
    """Integrated autocorrelation times; the slowest vertex's `correlations` and their decay."""

    median_time: float
    slowest_time: float
    slowest_vertex: int
    decay_time: float
    lags: Array
    correlations: Array


class Trace:
    """The colors of the watched vertices: all, or the highest degrees and a random sample."""

    def __init__(self, problem: Problem, sweeps: int, chains: int, rng: np.random.Generator):
        free = np.flatnonzero(problem.list_sizes > 1)
        room = int(np.clip(_TRACE_CELLS // (sweeps * chains), 8, _MOST_WATCHED))
        self._typical = min(free.size, room)
        if free.size > room:
            self._typical = room // 2
            spare = (problem.list_sizes - problem.graph.degrees)[free]
            tightest = free[np.argpartition(spare, room // 2)[: room // 2]]
            free = np.append(rng.choice(free, room // 2, replace=False), tightest)
        self._problem, self._watched = problem, free
        self._partners = _random_step(problem.graph, _random_step(problem.graph, free, rng), rng)
        self._values = np.empty((sweeps, chains, 2 * free.size), problem.dtype)

    def record(self, sweep: int, colorings: Array) -> None:
        colors = colorings.take(self._watched, axis=1)
        self._values[sweep] = np.hstack([colors, colors == colorings.take(self._partners, axis=1)])

    def memory(self) -> Memory | None:
        """The times, or None if nothing that is watched is known to have a second value."""
        sweeps, chains, _ = self._values.shape
        lags = np.unique(np.geomspace(1, sweeps // 2, 30).round().astype(int))
        lags, count = np.append(0, lags), self._watched.size
        # The largest of many noisy times is too large: one half chooses, the other measures.
        choosing, measuring = (
            self._correlations(values, lags) for values in np.split(self._values, [chains // 2], 1)
        )
        known = ~np.isnan(choosing[0] + measuring[0])
        if not known.any():
            return None
        slowest = int(np.where(known, _areas(choosing, lags), -inf).argmax())
        both = (choosing + measuring) / 2
        # A typical vertex's curve is far less noisy than its time.
        curves = [
            np.median(both[:, kind][:, known[kind]], axis=1)
            for kind in (slice(0, self._typical), slice(count, count + self._typical))
            if known[kind].any()
        ]
        *medians, time = _times(np.column_stack([*curves, measuring[:, slowest]]), lags).tolist()
        vertex = int(self._watched[slowest % count])
        median = inf if self._remembers(lags[-1]) else max(medians, default=time)
        time, decay = max(time, median), relaxation_times(self._values[:, :, [slowest]])[0]
        return Memory(
            median, time, vertex, float(decay) if time < inf else inf, lags, measuring[:, slowest]
        )

    def _remembers(self, lag: int) -> bool:
        """Whether chains resemble their own past more than another chain's, over all vertices.

        This finds a bottleneck that leaves only a faint trace at each single vertex.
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

    def _correlations(self, values: Array, lags: Array) -> Array:
        def agreement(past: Array, lag: int) -> Array:
            same = values[lag:] == past[: len(past) - lag]
            return same.sum(axis=(0, 1), dtype=np.uint32) / (same.shape[0] * same.shape[1])

        # The next chain's past, at the same lag, shares most of the noise of a chain's own.
        own, chance = (
            np.array([agreement(past, lag) for lag in lags])
            for past in (values, np.roll(values, 1, axis=1))
        )
        if not self._problem.has_lists:
            chance[:, : self._watched.size] = 1 / self._problem.q
        chance[:, (chance == 1).any(axis=0)] = np.nan
        return (own - chance) / (1 - chance)


def _random_step(graph: Graph, vertices: Array, rng: np.random.Generator) -> Array:
    moved, degrees = vertices.copy(), graph.degrees[vertices]
    slots = graph.indptr[vertices[degrees > 0]] + rng.integers(degrees[degrees > 0])
    moved[degrees > 0] = graph.indices[slots]
    return moved


def _areas(correlations: Array, lags: Array) -> Array:
    """1 + 2Σρ(lag), up to the first lag at which ρ is not positive."""
    kept = np.where(np.logical_and.accumulate(correlations > 0), correlations, 0)
    return 2 * np.trapezoid(kept, lags, axis=0)


def _times(correlations: Array, lags: Array) -> Array:
    return np.where(correlations.min(axis=0) > _UNFINISHED, inf, _areas(correlations, lags))
