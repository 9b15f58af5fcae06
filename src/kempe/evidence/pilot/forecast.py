"""Forecasting the work of a diagnosed run, and choosing its number of chains."""

import math

import numpy as np

from kempe.chains.dynamics import Dynamics
from kempe.evidence import thresholds
from kempe.evidence.suspects import freedom, frozen_vertices
from kempe.runtime import costs

BURN_IN = 16
_CHAINS_BY_ROUND_WORK = (32, 1.5e6), (8, 1e7), (4, math.inf)
_CHAINS_WITHOUT_LANES = (32, 2e5), (8, 3e7), (4, math.inf)
# Hubs need starts of four kinds, and more than one of each.
_LEAST_CHAINS_WITH_HUBS = 8
# Rows are drawn in vector lanes, at most this many side by side.
ROWS_AT_ONCE = 64


def chain_count(dynamics: Dynamics) -> int:
    """The number of chains in the pilot, which is larger where a round is cheap."""
    table = _CHAINS_WITHOUT_LANES if dynamics.problem.has_rules else _CHAINS_BY_ROUND_WORK
    affordable = next(
        chains for chains, work in table if chains * dynamics.round_work(chains) <= work
    )
    return max(affordable, _LEAST_CHAINS_WITH_HUBS * bool(frozen_vertices(dynamics.problem).size))


def rounds_per_row(n: int, relaxation: float, eps: float) -> int:
    """The rounds for one sample: a safety margin times `relaxation` times ln(n / eps)."""
    return math.ceil(thresholds.ROW_MARGIN * relaxation * math.log(max(n, 2) / eps))


def forecast(dynamics: Dynamics, size: int, eps: float) -> float:
    """Forecast the nanoseconds for a chain's pilot run and `size` samples within `eps` in TV.

    The relaxation time is guessed from degrees and list sizes, without running the chain.
    """
    problem, chains = dynamics.problem, chain_count(dynamics)
    # A fit to measured times: the tightest vertex, crowding everywhere, and twin hubs.
    loose = freedom(problem).clip(thresholds.FROZEN_FREEDOM, 100)
    crowding = 0 if dynamics.renamed.size == problem.n else 6 / loose.mean() ** 2
    relaxation = 0.8 + 0.7 / loose.min() + crowding + _hub_pull(dynamics)
    relaxation = max(dynamics.least_relaxation, relaxation)
    pilot = BURN_IN + max(2 * BURN_IN, 1.5 * thresholds.TIMES_IN_A_STAGE * relaxation)
    row = rounds_per_row(problem.n, relaxation, eps) * dynamics.round_work(min(size, ROWS_AT_ONCE))
    item = costs.PILOT_ITEM + costs.START_ITEM * chains
    setup = costs.PILOT_SETUP + (problem.n + problem.graph.m) * item
    return setup + pilot * chains * dynamics.round_work(chains) + size * row


def _hub_pull(dynamics: Dynamics) -> float:
    """A heuristic for the relaxation time, in rounds, that the two largest hubs add.

    Their common neighbors favor giving both the same color, which slows the chain.
    """
    graph, hubs = dynamics.problem.graph, dynamics.hubs
    if hubs.size < 2:
        return 0.0
    first, second = map(graph.neighbors, hubs[np.argsort(graph.degrees[hubs], kind="stable")[-2:]])
    # Each common neighbor multiplies the odds that the two have one color by about 1 + 1/q.
    return math.expm1(min(np.intersect1d(first, second).size / dynamics.problem.q, 3.5)) / 2
