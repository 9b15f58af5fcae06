"""Kawasaki dynamics under quotas: two vertices trade colors, or one takes a color that has room.

Saved chains go on along their paths, so the use of random bits here must not change.
"""

import math
from typing import NamedTuple

import numpy as np

from kempe.kernels.chains.batch import ChainBatch
from kempe.kernels.chains.potts_updates import Factors, coupling, log_weight
from kempe.kernels.chains.updates import CHAINS_PER_KEY
from kempe.kernels.colorsets import allows, draw_from_list
from kempe.kernels.jit import Word, inline, kernel
from kempe.kernels.problem_arrays import ProblemArrays
from kempe.kernels.rng import below, derive, uniform
from kempe.typing import Array

# exp(-cost) is below every random fraction.
_HOPELESS = 40.0


class QuotaArrays(NamedTuple):
    """The loads of the vertices of color c must add up to between `lows[c]` and `highs[c]`."""

    lows: Array
    highs: Array
    # Empty if all are 1.
    loads: Array


class TradeSteps(NamedTuple):
    """The range of steps, `start` to `stop`, and the options of their update rule."""

    start: int
    stop: int
    metropolis: bool
    random_scan: bool
    # Whether class sizes can change. If so, half of the steps recolor one vertex alone.
    recolors: bool


@inline
def _load(quotas: QuotaArrays, vertex: Word) -> Word:
    return quotas.loads[vertex] if quotas.loads.size else 1


@inline
def _cost(
    graph: ProblemArrays, factors: Factors, colors: Array, vertex: Word, new: Word, partner: Word
) -> float:
    """Return the fall in the coloring's log weight if `vertex` takes the color `new`.

    `partner` is the vertex that takes its old color, so an edge between them adds no clash.
    """
    old, change = colors[vertex], 0.0
    slots = range(graph.indptr[vertex], graph.indptr[vertex + np.uint64(1)])
    if factors.couplings.size:
        for slot in slots:
            near, strength = graph.indices[slot], coupling(factors, slot)
            change += strength if (colors[near] == new) & (near != partner) else 0.0
            change -= strength if colors[near] == old else 0.0
    else:
        clashes = np.int64(0)
        for slot in slots:
            near = graph.indices[slot]
            clashes += np.int64((colors[near] == new) & (near != partner))
            clashes -= np.int64(colors[near] == old)
        change = float(clashes)
    gain = log_weight(factors, vertex, new) - log_weight(factors, vertex, old)
    return factors.beta * change - gain


@kernel
def exchange(
    graph: ProblemArrays,
    factors: Factors,
    quotas: QuotaArrays,
    batch: ChainBatch,
    steps: TradeSteps,
    sums: Array,
) -> None:
    """Advance each chain by Kawasaki steps. `sums` is scratch space for each color's load."""
    n = graph.indptr.size - 1
    for unit in range(batch.state.shape[0]):
        colors, chain = batch.state[unit].reshape(n), batch.first + unit
        key = derive(batch.keys[chain // CHAINS_PER_KEY], chain % CHAINS_PER_KEY)
        counted = steps.recolors or quotas.loads.size > 0
        if counted:
            for color in range(graph.q):
                sums[color] = 0
            for place in range(n):
                sums[colors[place]] += _load(quotas, place)
        place = steps.start % n - 1
        for time in range(steps.start, steps.stop):
            own, place = derive(key, time), place + 1 if place + 1 < n else 0
            vertex = np.uint64(below(own, 0, n) if steps.random_scan else place)
            partner = np.uint64(below(own, 1, n))
            old, new = np.uint64(colors[vertex]), np.uint64(colors[partner])
            alone = steps.recolors and below(own, 2, 2) == 0
            if alone:
                partner = vertex
                new = np.uint64(draw_from_list(graph.lists, graph.q, vertex, own, 3))
            elif not (allows(graph.lists, vertex, new) and allows(graph.lists, partner, old)):
                continue
            moved = _load(quotas, vertex) - (0 if alone else _load(quotas, partner))
            fits = moved == 0 or (
                quotas.lows[old] <= sums[old] - moved <= quotas.highs[old]
                and quotas.lows[new] <= sums[new] + moved <= quotas.highs[new]
            )
            if new == old or not fits:
                continue
            cost = _cost(graph, factors, colors, vertex, new, partner)
            if not alone:
                cost += _cost(graph, factors, colors, partner, old, vertex)
            if cost > _HOPELESS:
                continue
            if cost > 0 or not steps.metropolis:
                odds = math.exp(cost) + (0.0 if steps.metropolis else 1.0)
                if uniform(own, 4) * odds >= 1:
                    continue
            colors[partner] = old
            colors[vertex] = new
            if counted:
                sums[old] -= moved
                sums[new] += moved
