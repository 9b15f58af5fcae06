"""Assignments that meet the quotas, made one vertex at a time."""

import math
from typing import NamedTuple

import numpy as np

from kempe.kernels.chains.potts_updates import Factors, coupling, log_weight
from kempe.kernels.colorsets import allows
from kempe.kernels.jit import Word, inline, kernel
from kempe.kernels.problem_arrays import ProblemArrays
from kempe.kernels.quota_arrays import QuotaArrays, load_of
from kempe.kernels.rng import below, derive, uniform
from kempe.typing import Array


class Deck(NamedTuple):
    """How to deal out the colors, with no regard to the edges."""

    order: Array
    # Each color's chance were there no quotas: a row for each vertex, or one for all.
    chances: Array
    # The load that each color would then get.
    supplies: Array


class Hand(NamedTuple):
    """Room for one deal: n colors, and three numbers for each color."""

    colors: Array
    sums: Array
    supplies: Array
    odds: Array


@inline
def _deal(factors: Factors, quotas: QuotaArrays, deck: Deck, hand: Hand, key: Word) -> float:
    """ln(weight / chance) of a new assignment in `hand.colors`, or -inf at a dead end."""
    q, sums, supplies, odds = hand.sums.size, hand.sums, hand.supplies, hand.odds
    spare, log = 0, 0.0
    for color in range(q):
        sums[color], supplies[color] = 0, deck.supplies[color]
        spare -= quotas.lows[color]
    for vertex in deck.order:
        spare += load_of(quotas, vertex)
    for vertex in deck.order:
        load, total = load_of(quotas, vertex), 0.0
        chances = deck.chances[np.int64(vertex) if deck.chances.shape[0] > 1 else 0]
        for color in range(q):
            need, room = quotas.lows[color] - sums[color], quotas.highs[color] - sums[color]
            odds[color] = 0.0
            # Load beyond a color's need is lost to the others, and only `spare` may be.
            if chances[color] > 0 and load <= room and load - max(need, 0) <= spare:
                supply = max(supplies[color], load * chances[color])
                urge = min(max(1.0, need / supply), room / supply) if load else 1.0
                odds[color] = chances[color] * urge
            supplies[color] -= load * chances[color]
            total += odds[color]
        if total == 0:
            return -math.inf
        goal, chosen = uniform(key, vertex) * total, 0
        for color in range(q):
            if odds[color] > 0 and goal >= 0:
                goal, chosen = goal - odds[color], color
        log += log_weight(factors, vertex, chosen) + math.log(total / odds[chosen])
        spare -= max(load - max(quotas.lows[chosen] - sums[chosen], 0), 0)
        hand.colors[vertex] = chosen
        sums[chosen] += load
    return log if spare >= 0 else -math.inf


@kernel
def deal(
    factors: Factors,
    quotas: QuotaArrays,
    deck: Deck,
    hand: Hand,
    key: Word,
    tries: int,
    rows: Array,
    logs: Array,
) -> None:
    """Fill each row with one of `tries` deals, drawn by weight, and `logs` with their mean weight.

    The mean is an unbiased estimate of Z at beta = 0. A row whose deals all fail is left as it is.
    """
    for row in range(logs.size):
        own, total = derive(key, row), -math.inf
        for attempt in range(tries):
            log = _deal(factors, quotas, deck, hand, derive(own, attempt))
            if log > -math.inf:
                total = max(total, log) + math.log1p(math.exp(-abs(total - log)))
                if uniform(own, attempt) < math.exp(log - total):
                    for vertex in range(hand.colors.size):
                        rows[row, vertex] = hand.colors[vertex]
        logs[row] = total - math.log(tries)


class Pool(NamedTuple):
    """The colors to be shuffled, and the law of their numbers."""

    colors: Array
    lows: Array
    # `ways[c, r]` is the log weight of all the sizes of the colors from c on that add up to r.
    # It has no rows if only one choice of sizes meets the quotas.
    ways: Array
    # `terms[c, k]` is what a size of `lows[c] + k` adds to a log weight.
    terms: Array


@inline
def _refill(pool: Pool, key: Word) -> None:
    left = pool.colors.size
    for color in range(pool.lows.size):
        low, coin, size = pool.lows[color], uniform(key, color), 0
        for extra in range(min(pool.terms.shape[1], left - low + 1)):
            rest = pool.ways[color + 1, left - low - extra]
            chance = math.exp(pool.terms[color, extra] + rest - pool.ways[color, left])
            if chance > 0:
                coin, size = coin - chance, low + extra
                if coin < 0:
                    break
        for _ in range(size):
            left -= 1
            pool.colors[left] = color


@kernel
def shuffle(
    graph: ProblemArrays, factors: Factors, pool: Pool, key: Word, tries: int, rows: Array
) -> tuple[int, int, int]:
    """Shuffle until `rows` is full or the tries are over. Return the rows, tries and vertices.

    A shuffle is kept with a chance of its weight, which is at most 1, and ends once it cannot be.
    """
    colors, found, placed = pool.colors, 0, 0
    n = colors.size
    for attempt in range(tries):
        own = derive(key, attempt)
        if pool.ways.shape[0]:
            _refill(pool, derive(own, 0))
        allowance, vertex = -math.log1p(-uniform(own, n)), 0
        while vertex < n and allowance >= 0:
            other = vertex + below(own, vertex, n - vertex)
            color = colors[other]
            colors[other], colors[vertex] = colors[vertex], color
            allowance += log_weight(factors, vertex, color)
            if not allows(graph.lists, vertex, color):
                allowance = -1.0
            for slot in range(graph.indptr[vertex], graph.indptr[vertex + 1]):
                near = graph.indices[slot]
                if (colors[near] == color) & (near < vertex):
                    allowance -= factors.beta * coupling(factors, slot)
            vertex += 1
        placed += vertex
        if allowance >= 0:
            for vertex in range(n):
                rows[found, vertex] = colors[vertex]
            found += 1
            if found == rows.shape[0]:
                return found, attempt + 1, placed
    return found, tries, placed
