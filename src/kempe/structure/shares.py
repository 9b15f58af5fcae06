"""Each color's likely share of the load, and the exponential tilts that center the quotas."""

import numpy as np

from kempe.model.problem import Problem, fact
from kempe.typing import Array

_MOST_CELLS, _ROUNDS, _STEEPEST = 2**16, 40, 12.0


@fact
def _centered(problem: Problem) -> tuple[Array, Array]:
    """Fit a log weight for each color under which its expected load lies within its quota.

    Return those log weights, per unit of load, and each color's expected fraction of the total
    load. The method is iterative proportional fitting, as if there were no edges.
    """
    quotas = problem.quotas
    if quotas is None or problem.interchangeable:
        return np.zeros(problem.q), np.full(problem.q, 1 / problem.q)
    loaded = np.flatnonzero(quotas.loads) if quotas.loads.size else np.arange(problem.n)
    alike = not (problem.has_lists or quotas.loads.size or len(problem.log_weights) > 1)
    count = 1 if alike else min(loaded.size, max(_MOST_CELLS // problem.q, 1))
    some = loaded[np.linspace(0, loaded.size - 1, count).round().astype(int)]
    logs = problem.log_weights_of(some)
    loads = quotas.loads[some].astype(float) if quotas.loads.size else np.ones(count)
    bounds = np.log((np.array([quotas.lows, quotas.highs]) + 1e-3) / problem.sums.scope_loads[0])
    tilts, typical = np.zeros(problem.q), loads @ loads / loads.sum()
    for _ in range(_ROUNDS):
        tilted = logs + np.outer(loads, tilts)
        chances = np.exp(tilted - tilted.max(axis=1, keepdims=True))
        shares = (loads / chances.sum(axis=1)) @ chances / loads.sum()
        # A color that is within its quota unaided keeps a tilt of 0.
        least, most = tilts + (bounds - np.log(shares + 1e-12)) / typical
        tilts = np.clip(0, least, most).clip(-_STEEPEST / typical, _STEEPEST / typical)
    first = np.unique(problem.color_classes, return_index=True)[1][problem.color_classes]
    return tilts[first], shares[first]


def shares(problem: Problem) -> Array:
    """Estimate each color's fraction of the total vertex load under the quotas, ignoring edges.

    The fractions are equal if there are no quotas.
    """
    return _centered(problem)[1]


def tilts(problem: Problem) -> Array:
    """Return each color's exponential tilt, a log weight per unit of vertex load.

    Under these weights and no rules, a color's expected load is about within its quota. A color
    that is within it unaided gets 0.
    """
    return _centered(problem)[0]


def tilted_by(problem: Problem, slopes: Array) -> Problem:
    """The problem without rules, and with log weight `slopes[c]` for each unit of load in c."""
    free, quotas = problem.without_rules, problem.quotas
    if quotas is None or not slopes.any():
        return free
    logs = np.outer(quotas.loads, slopes) if quotas.loads.size else slopes[None]
    return free.with_log_weights(logs + (problem.log_weights if problem.has_weights else 0.0))


@fact
def tilted(problem: Problem) -> Problem:
    """Return the problem without rules, but with color weights that meet the quotas on average.

    The weights are fitted as if there were no edges, so that is only approximate.
    """
    return tilted_by(problem, tilts(problem))
