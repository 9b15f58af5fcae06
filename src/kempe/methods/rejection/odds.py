"""Rough chances that independent colors keep the rules, by the normal approximation."""

import math

import numpy as np

from kempe.model.problem import Problem, fact
from kempe.model.sums import Sums
from kempe.structure.shares import shares
from kempe.typing import Array

_MOST_CELLS = 2**16
# The logistic function with this slope is within 0.01 of the normal distribution function.
_SLOPE = 1.702


def log_chance_of_quotas(problem: Problem) -> float:
    """Approximate the log probability that a random coloring meets the quotas.

    Class sizes are taken to be normal, with color weights that put their means within the quotas.
    """
    if (quotas := problem.quotas) is None:
        return 0.0
    squares = float(np.square(quotas.loads, dtype=float).sum()) if quotas.loads.size else problem.n
    # Edges make the sizes vary less.
    repulsion = 1 + 2 * problem.graph.m / problem.n / max(problem.q - 1, 1)
    widths = np.sqrt(1 + 2 * math.pi * squares * shares(problem) / repulsion)
    logs = np.log((quotas.highs - quotas.lows + 1) / widths).clip(max=0)
    # The other sizes settle the last one.
    return float(logs.sum() - logs.max())


@fact
def log_chance_of_other_rules(problem: Problem) -> float:
    """Approximate the log probability that random colors keep all rules other than quotas.

    These are the gaps (least distances between adjacent colors) and the other bounded sums. They
    are treated as independent events.
    """
    q, first, log = problem.q, int(problem.quotas is not None), 0.0
    if problem.has_gaps:
        room = (q - problem.edge_gaps).clip(0)
        log += float(np.log((room * (room + 1.0) / max(q * (q - 1), 1)).clip(1e-300)).sum())
    if count := len(problem.sums) - first:
        some = problem.sums.selected(np.arange(first, first + count, count * q // _MOST_CELLS + 1))
        log += _log_chance(some, shares(problem)) * count / len(some)
    return log


def _log_chance(sums: Sums, share: Array) -> float:
    chances = np.zeros(sums.lows.shape)
    np.add.at(chances, (np.arange(len(sums))[:, None], sums.column_table), share)
    squares = np.bincount(sums.scope_of, np.square(sums.loads, dtype=float), len(sums))
    means, totals = chances * sums.scope_loads[:, None], sums.scope_loads[:, None]
    spreads = np.sqrt(squares[:, None] * (chances * (1 - chances)).clip(1e-9)).clip(1e-9)
    above = np.where(sums.highs < totals, sums.highs + 0.5 - means, np.inf) / spreads
    below = np.where(sums.lows > 0, sums.lows - 0.5 - means, -np.inf) / spreads
    within = (np.tanh(_SLOPE * above / 2) - np.tanh(_SLOPE * below / 2)) / 2
    logs = np.log(within.clip(1e-12))
    return float(logs.sum() - logs.max(axis=1).sum())
