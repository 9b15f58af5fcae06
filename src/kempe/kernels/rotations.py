"""Simulated annealing on elimination trees. Sets of vertices are rows of bits."""

import numpy as np

from kempe.kernels.colorsets import ONE, bit
from kempe.kernels.jit import Array, Word, inline, kernel
from kempe.kernels.machine import popcount, trailing_zeros
from kempe.kernels.rng import below, uniform


@inline
def _cost(sets: Array, row: int, edges: Array, costs: Array) -> float:
    size = ends = 0
    for word in range(sets.shape[1]):
        rest = sets[row, word]
        while rest:
            member = 64 * word + trailing_zeros(rest)
            rest &= rest - ONE
            size += 1
            for other in range(sets.shape[1]):
                ends += popcount(edges[member, other] & sets[row, other])
    return costs[size, ends >> 1] if size < len(costs) else np.inf


@kernel
def anneal(
    edges: Array,
    reach: Array,
    separators: Array,
    children: Array,
    parent: Array,
    costs: Array,
    own: Array,
    moves: int,
    hot: float,
    cold: float,
    FLOOR: float,
    key: Word,
) -> float:
    """Swap vertices with their parents, to lower the sum of `costs[size, edges]` of separators.

    `reach` is `edges` plus the fill of the vertices outside the tree. `separators` has a spare
    last row, and `own` receives each separator's cost. Return the sum.
    """
    n, words = edges.shape
    total = 0.0
    for vertex in range(n):
        own[vertex] = _cost(separators, vertex, edges, costs)
        total += own[vertex]
    for move in range(moves):
        low = below(key, 2 * move, n)
        high = parent[low]
        if high < 0:
            continue
        # Once `high` goes first, it keeps its other children and gains those that touch it.
        for word in range(words):
            separators[n, word] = reach[high, word] & separators[high, word]
        for word in range(words):
            rest = children[low, word] | children[high, word]
            while rest:
                child = 64 * word + trailing_zeros(rest)
                rest &= rest - ONE
                if child != low and separators[child, high >> 6] & bit(high):
                    for other in range(words):
                        separators[n, other] |= separators[child, other]
        separators[n, low >> 6] |= bit(low)
        separators[n, high >> 6] &= ~bit(high)
        cost = _cost(separators, n, edges, costs)
        if cost > own[low]:
            # Growth counts against the tables nearby, so that light parts do not swell.
            floor = own[high] + FLOOR * total / n
            heat = hot + (cold - hot) * move / moves
            if uniform(key, 2 * move + 1) ** heat >= (own[low] + floor) / (cost + floor):
                continue
        total = max(total + cost - own[low], cost)
        own[low], own[high] = own[high], cost
        children[high, low >> 6] ^= bit(low)
        for word in range(words):
            separators[low, word] = separators[high, word]
            separators[high, word] = separators[n, word]
            rest = children[low, word]
            while rest:
                child = 64 * word + trailing_zeros(rest)
                rest &= rest - ONE
                if separators[child, high >> 6] & bit(high):
                    children[low, word] ^= bit(child)
                    children[high, word] ^= bit(child)
                    parent[child] = high
        children[low, high >> 6] ^= bit(high)
        top = parent[high]
        parent[low], parent[high] = top, low
        if top >= 0:
            children[top, high >> 6] ^= bit(high)
            children[top, low >> 6] ^= bit(low)
    return total
