"""Annealing and greedy searches for elimination orders whose separators cost little.

A separator with s vertices and e edges costs `costs[s, e]`.
"""

from typing import NamedTuple

import numpy as np

from kempe.kernels.colorsets import ONE, bit
from kempe.kernels.jit import Word, inline, kernel
from kempe.kernels.machine import popcount, trailing_zeros
from kempe.kernels.rng import below, uniform
from kempe.typing import Array

_COLD = 0.05
_FLOOR = 0.1


class TreeBits(NamedTuple):
    """An elimination tree. Each array but `parent` has a row of bits, a set, for each vertex."""

    edges: Array
    # `edges`, plus the fill that the vertices outside the tree leave.
    reach: Array
    # It has a spare last row.
    separators: Array
    children: Array
    parent: Array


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
def anneal(tree: TreeBits, costs: Array, own: Array, moves: int, hot: float, key: Word) -> None:
    """Lower the total cost of an elimination tree's separators by simulated annealing, in place.

    Each of `moves` proposals swaps a vertex with its parent, and the temperature falls from `hot`.
    A separator of s vertices and e edges costs `costs[s, e]`, and `own` receives each one's cost.
    """
    edges, reach, separators, children, parent = tree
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
            # A rise is compared with nearby costs, not the total, or cheap separators would grow.
            floor = own[high] + _FLOOR * total / n
            temperature = hot + (_COLD - hot) * move / moves
            chance, ratio = uniform(key, 2 * move + 1), (own[low] + floor) / (cost + floor)
            if chance >= ratio or chance**temperature >= ratio:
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


@kernel
def advance_front(
    indptr: Array, indices: Array, seeds: Array, costs: Array, state: Word, order: Array
) -> bool:
    """Fill `order` with a greedy elimination order that keeps its front cheap.

    The front is the remaining neighbors of the eliminated vertices, and costs `costs[s, e]` with s
    vertices and e edges. An empty front restarts at the next of `seeds`. Return False if it
    outgrows `costs`. `state` is `unseen`, which starts as the degrees, `touches` (neighbors in the
    front) and `stage`, which start as zeros, and room for the front.
    """
    unseen, touches, stage, front = state
    size = edges = seed = 0
    for turn in range(order.size):
        pick, least = -1, np.inf
        for place in range(size):
            vertex, gained = front[place], -touches[front[place]]
            # A hub's row would be read at every turn.
            if indptr[vertex + 1] - indptr[vertex] < 64:
                for slot in range(indptr[vertex], indptr[vertex + 1]):
                    gained += touches[indices[slot]] - 1 if stage[indices[slot]] == 0 else 0
            if size - 1 + unseen[vertex] < len(costs):
                cost = costs[size - 1 + unseen[vertex], edges + gained]
                if cost < least:
                    pick, least = place, cost
        if pick >= 0:
            vertex = front[pick]
            size, edges = size - 1, edges - touches[vertex]
            for place in range(pick, size):
                front[place] = front[place + 1]
        else:
            while size == 0 and stage[seeds[seed]]:
                seed += 1
            vertex = seeds[seed]
            if size or unseen[vertex] >= len(costs):
                return False
        order[turn], stage[vertex] = vertex, 2
        for slot in range(indptr[vertex], indptr[vertex + 1]):
            touches[indices[slot]] -= pick >= 0
            unseen[indices[slot]] -= pick < 0
        for slot in range(indptr[vertex], indptr[vertex + 1]):
            other = indices[slot]
            if stage[other] == 0:
                stage[other], front[size] = 1, other
                size, edges = size + 1, edges + touches[other]
                for far in range(indptr[other], indptr[other + 1]):
                    touches[indices[far]] += 1
                    unseen[indices[far]] -= 1
    return True
