"""Proved bounds on the mixing time from any start, by Dobrushin influences and by coupling.

An influence is how far one neighbor's color can move a vertex's conditional law. docs/diagnosis.md
proves the bounds.
"""

import math

import numpy as np

from kempe.chains.layout import Layout
from kempe.kernels.chains.influence import spread_influence
from kempe.typing import Array

# A bound that falls by less than this share in a sweep has all but stopped.
_STALLED = 0.003
_WEIGHTS_AT_ONCE = 2**20


def influence_work(layout: Layout) -> float:
    """Return the cost of one sweep of the Dobrushin recursion, in nanoseconds (estimated)."""
    return layout.n * (4 + (1 if layout.n < 50_000 else 2.5) * layout.mean_degree)


def influence_sweeps(
    layout: Layout, list_sizes: Array, eps: float, most: float
) -> tuple[int, float] | None:
    """Return how many systematic heat-bath sweeps provably bring total variation to `eps`.

    The result is that number and the bound that it gives, or None if the bound stalls or needs more
    than `most` sweeps. Under a maximal coupling of two runs, a vertex disagrees with probability at
    most the sum of its neighbors' probabilities, each times that neighbor's influence.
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


def influences(layout: Layout, list_sizes: Array) -> Array | None:
    """Bound the total variation by which one neighbor's color can move a vertex's law.

    There is a bound for each entry of the adjacency array if the layout has an array of couplings,
    and else one for each vertex, in scan order. It holds whatever colors the other neighbors have.
    The result is None if those could leave a vertex no color.
    """
    degrees, sizes = np.diff(layout.indptr).astype(np.int64), list_sizes[layout.order]
    by_slot = bool(layout.couplings.size)
    costs = layout.couplings.copy() if by_slot else np.full(layout.n, layout.unit)
    np.multiply(costs, layout.beta, out=costs, where=costs < math.inf)
    is_hard, strengths = costs == math.inf, -np.expm1(-costs)
    owners = np.repeat(np.arange(layout.n), degrees if by_slot else 1)

    def row_sums(values: Array) -> Array:
        return np.bincount(owners, values, layout.n) if by_slot else values * degrees

    hard_edges = row_sums(is_hard)
    if (sizes <= hard_edges).any():
        return None
    soft_cost, soft_strength = (row_sums(np.where(is_hard, 0, each)) for each in (costs, strengths))

    def largest_chance(own: Array | float, others: Array, heaviest: Array | float) -> Array:
        """The largest chance of a color of weight `own`, given the others' total and largest."""
        left = np.maximum(others - heaviest * hard_edges, 0)
        spread = left * np.exp(-heaviest * soft_cost / left)
        return own / (own + np.fmax(np.maximum(left - heaviest * soft_strength, 0), spread))

    log_second, log_rest = _lighter_colors(layout, sizes)
    second, rest = np.exp(log_second), np.exp(log_rest)
    # 0/0 arises only for a color of no weight, or a bound that is of no use. fmax skips it.
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        if not layout.log_weights.any():
            chance = largest_chance(1.0, sizes - 1.0, 1.0)
        else:
            chance = largest_chance(1.0, rest, second)
            chance = np.fmax(chance, largest_chance(second, 1 + rest - second, 1.0))
        # The most that all but the heaviest color can have.
        lighter = np.where(hard_edges > 0, 1, 1 / (1 + np.exp(-log_rest - soft_cost)))
    return np.minimum(np.minimum(strengths * chance[owners], lighter[owners]), np.tanh(costs / 2))


def _lighter_colors(layout: Layout, sizes: Array) -> tuple[Array, Array]:
    """Return two log weights for each vertex: its second-heaviest color, and all but the top.

    The second is ln of the sum over all the colors of its list but the heaviest. Weights are
    relative to the heaviest. Vertices are in scan order, and `sizes` has their lists' sizes.
    """
    logs, lists, q = layout.log_weights, layout.lists, layout.q
    if not logs.any():
        with np.errstate(divide="ignore"):
            return np.log(np.minimum(sizes - 1.0, 1)), np.log(sizes - 1.0)
    rows, step = max(len(logs), len(lists)), max(_WEIGHTS_AT_ONCE // q, 1)
    logs, found = np.broadcast_to(logs[:, :q], (rows, q)), np.empty((2, rows))
    for start in range(0, rows, step):
        part = logs[start : start + step]
        if len(lists):
            bits = lists[start : start + step].view(np.uint8)
            part = np.where(np.unpackbits(bits, 1, q, "little"), part, -np.inf)
        part = np.sort(part)
        part = part[:, :-1] - part[:, -1:]
        found[:, start : start + step] = part[:, -1], np.logaddexp.reduce(part, axis=1)
    second, rest = np.broadcast_to(found, (2, layout.n))
    return second, rest


def chordal_kempe_steps(earlier_degrees: Array, q: int, eps: float) -> tuple[int, float]:
    """Steps of random-scan Kempe dynamics that bring TV to `eps` on a chordal graph, and the bound.

    After t steps TV ≤ Σ (1 − (q − d(v))/(nq))^t, with d(v) the earlier neighbors of v in a perfect
    elimination order. It needs q ≥ ω.
    """
    n, vertices = earlier_degrees.size, np.bincount(earlier_degrees)
    repair = (q - np.arange(vertices.size)) / (n * q)
    steps = math.ceil(math.log(n / eps) / repair[-1])
    return steps, float(vertices @ np.exp(-steps * repair))
