"""Proved bounds on the mixing time from any start, by Dobrushin influences and by coupling."""

import math

import numpy as np

from kempe.chains.influences import influences
from kempe.chains.layout import Layout
from kempe.kernels.chains.influence import spread_influence
from kempe.typing import Array

# A bound that falls by less than this share in a sweep has all but stopped.
_STALLED = 0.003


def influence_work(layout: Layout) -> float:
    """The work of propagating the influence bound through one sweep."""
    return layout.n * (4 + (1 if layout.n < 50_000 else 2.5) * layout.mean_degree)


def influence_sweeps(
    layout: Layout, list_sizes: Array, eps: float, most: float
) -> tuple[int, float] | None:
    """The systematic heat-bath sweeps that bring TV to `eps`, and the bound on TV that they give.

    It returns None if that takes more than `most`. Under a maximal coupling of two runs, a vertex
    disagrees with probability at most the sum of its neighbors' probabilities, each times that
    neighbor's influence.
    """
    if (bounds := influences(layout, list_sizes)) is None:
        return None
    rows = layout.indptr, layout.indices, bounds, bool(layout.couplings.size)
    chance, bound, sweeps = np.ones(layout.n), math.inf, 0
    while bound > eps:
        previous, bound = bound, spread_influence(*rows, chance)
        sweeps += 1
        if sweeps > most or bound > previous * (1 - _STALLED):
            return None
    return sweeps, bound


def chordal_kempe_steps(earlier_degrees: Array, q: int, eps: float) -> tuple[int, float]:
    """Steps of random-scan Kempe dynamics that bring TV to `eps` on a chordal graph, and the bound.

    After t steps TV ≤ Σ (1 − (q − d(v))/(nq))^t, with d(v) the earlier neighbors of v in a perfect
    elimination order. It needs q ≥ ω.
    """
    n, vertices = earlier_degrees.size, np.bincount(earlier_degrees)
    repair = (q - np.arange(vertices.size)) / (n * q)
    steps = math.ceil(math.log(n / eps) / repair[-1])
    return steps, float(vertices @ np.exp(-steps * repair))
