"""Single-site and Kempe moves on colorings that may break the quotas, at a price."""

import math
from typing import NamedTuple

import numpy as np

from kempe.kernels.chains.potts_updates import Factors, as_float, coupling, log_weight
from kempe.kernels.colorsets import ONE, allows, bit, list_word, nth_bit
from kempe.kernels.jit import Word, inline, kernel
from kempe.kernels.machine import multiply_high, popcount, prefetch
from kempe.kernels.problem_arrays import ProblemArrays
from kempe.kernels.quota_arrays import QuotaArrays, distance, is_outside, load_of
from kempe.kernels.rng import below, bits, derive, uniform
from kempe.typing import Array

# A tally looks at one step in this many.
TALLY_PERIOD = 16
# A clash that costs more than this is on a hard edge.
_HARD = 1e250
_LOOKAHEAD = 8


class Rule(NamedTuple):
    """A cycle is a step at each vertex, then a Kempe move at each of `swappers`."""

    # (q, 2): what each unit of distance costs a color, below its quota and above it.
    prices: Array
    # Whether steps can use bit masks: edges are hard, q ≤ 64, and there are no weights or loads.
    plain: bool
    # One more vertex multiplies the weight by `level_gains[level] * gains[color, level]`. The level
    # is 0 for a color below its low bound, else 1 below its high bound, and else 2.
    level_gains: Array
    gains: Array
    swappers: Array
    # A Kempe chain of s vertices is proposed with chance min(1, reach / s).
    reaches: Array


class Walkers(NamedTuple):
    """A row or an entry for each chain."""

    colors: Array
    sums: Array
    keys: Array
    # The steps taken, which also give the place in the cycle.
    clocks: Array
    # A chain stops once this many more of its steps have ended with every quota met.
    visits: Array


class Scratch(NamedTuple):
    # q floats.
    chances: Array
    # n entries each. `marks` is all false between moves.
    queue: Array
    marks: Array


@inline
def _price(quotas: QuotaArrays, rule: Rule, color: Word, load: Word) -> float:
    return rule.prices[color, np.int64(load > quotas.highs[color])] * distance(quotas, color, load)


@inline
def _add(quotas: QuotaArrays, sums: Array, color: Word, load: Word) -> Word:
    """Add to a color's load. Return the change in the number of broken quotas."""
    before = sums[color]
    sums[color] = after = before + load
    return np.int64(is_outside(quotas, color, after)) - np.int64(is_outside(quotas, color, before))


@inline
def _plain_step(
    graph: ProblemArrays, rule: Rule, colors: Array, vertex: Word, levels: Word, random: Word
) -> Word:
    """Heat-bath by `level_gains`, corrected by Metropolis where the colors' prices differ.

    `levels` has the colors of level 0, and those of level 0 or 1, were the vertex uncolored.
    """
    taken, (needy, roomy) = np.uint64(0), levels
    for slot in range(graph.indptr[vertex], graph.indptr[vertex + ONE]):
        taken |= bit(colors[graph.indices[np.uint64(slot)]])
    free = list_word(graph.lists, graph.q, vertex, 0) & ~taken
    first = popcount(free & needy) * rule.level_gains[0]
    second = first + popcount(free & roomy & ~needy)
    goal = as_float(random) * (second + popcount(free & ~roomy) * rule.level_gains[2])
    level = np.uint64(goal >= first) + np.uint64(goal >= second)
    choices = free & (needy if level == 0 else roomy & ~needy if level == 1 else ~roomy)
    again, count = bits(random, 1), np.uint64(popcount(choices))
    old = np.uint64(colors[vertex])
    if not count:
        return old
    new = np.uint64(nth_bit(choices, multiply_high(again, count), 16 if graph.q <= 16 else 64))
    old_level = np.uint64(needy & bit(old) == 0) + np.uint64(roomy & bit(old) == 0)
    stays = as_float(again * count) * rule.gains[old, old_level]
    return new if stays < rule.gains[new, level] else old


@inline
def _with_level(quotas: QuotaArrays, sums: Array, color: Word, levels: Word) -> Word:
    """`levels`, with this color's bits brought up to date."""
    (needy, roomy), own, load = levels, bit(color), sums[color]
    needy = needy & ~own | (own if load < quotas.lows[color] else np.uint64(0))
    return needy, roomy & ~own | (own if load < quotas.highs[color] else np.uint64(0))


@inline
def _tour(key: Word, cycle: int, n: int, place: int) -> tuple[int, int]:
    """The vertex at this place of a cycle, and the stride to the next.

    A vertex trades colors with those just after it, so in a fixed order the mix of colors in each
    stretch would hardly change.
    """
    own, draw = derive(key, 2**62 + cycle), 1
    while math.gcd(below(own, draw, n), n) != 1:
        draw += 1
    stride = below(own, draw, n)
    return (below(own, 0, n) + place * stride) % n, stride


@inline
def _after(vertex: int, stride: int, n: int) -> int:
    return vertex + stride - (n if vertex + stride >= n else 0)


@inline
def _weigh_colors(
    graph: ProblemArrays,
    factors: Factors,
    quotas: QuotaArrays,
    rule: Rule,
    colors: Array,
    sums: Array,
    vertex: Word,
    chances: Array,
) -> None:
    load, least = load_of(quotas, vertex), math.inf
    for color in range(graph.q):
        chances[color] = 0.0 if allows(graph.lists, vertex, color) else math.inf
    for slot in range(graph.indptr[vertex], graph.indptr[vertex + 1]):
        chances[colors[graph.indices[slot]]] += factors.beta * coupling(factors, slot)
    for color in range(graph.q):
        if chances[color] < _HARD:
            before, after = sums[color], sums[color] + load
            chances[color] += _price(quotas, rule, color, after) - _price(
                quotas, rule, color, before
            )
            chances[color] -= log_weight(factors, vertex, color)
            least = min(least, chances[color])
    for color in range(graph.q):
        chances[color] = math.exp(least - chances[color]) if chances[color] < _HARD else 0.0


@inline
def _draw(chances: Array, coin: float, otherwise: Word) -> Word:
    total = 0.0
    for color in range(chances.size):
        total += chances[color]
        chances[color] = total
    goal, passed = coin * total, 0
    for color in range(chances.size):
        passed += chances[color] <= goal
    return passed if passed < chances.size else otherwise


@inline
def _grow(
    graph: ProblemArrays, factors: Factors, colors: Array, pair: Word, most: float, scratch: Scratch
) -> tuple[int, bool]:
    """Mark the Kempe chain of `queue[0]`. Return its size so far, and whether it may be swapped.

    `pair` is the sum of its two colors. Only hard edges join it.
    """
    queue, marks, done, size = scratch.queue, scratch.marks, 0, 1
    marks[queue[0]] = True
    while done < size:
        vertex = queue[done]
        other = pair - colors[vertex]
        if size > most or not allows(graph.lists, vertex, other):
            return size, False
        for slot in range(graph.indptr[vertex], graph.indptr[vertex + 1]):
            near = graph.indices[slot]
            joins = colors[near] == other and not marks[near]
            if joins and factors.beta * coupling(factors, slot) >= _HARD:
                marks[near], queue[size] = True, near
                size += 1
        done += 1
    return size, True


@inline
def _swap_cost(
    graph: ProblemArrays, factors: Factors, colors: Array, pair: Word, vertex: Word, marks: Array
) -> float:
    """What a swap costs at one vertex of the marked chain, by its weights and its soft edges."""
    old, new = colors[vertex], pair - colors[vertex]
    cost = log_weight(factors, vertex, old) - log_weight(factors, vertex, new)
    for slot in range(graph.indptr[vertex], graph.indptr[vertex + 1]):
        near = graph.indices[slot]
        change = np.int64(colors[near] == new) - np.int64(colors[near] == old)
        if change and not marks[near]:
            cost += change * factors.beta * coupling(factors, slot)
    return cost


@kernel
def walk(
    graph: ProblemArrays,
    factors: Factors,
    quotas: QuotaArrays,
    rule: Rule,
    walkers: Walkers,
    scratch: Scratch,
    steps: int,
    tally: Array,
) -> int:
    """Give each chain at most `steps` steps. Return how many vertices Kempe moves looked at.

    If `tally` has rows, it counts how often each color was below its quota, and above it.
    """
    n, q, plain, looked = graph.indptr.size - 1, graph.q, rule.plain, 0
    cycle = n + rule.swappers.size
    for chain in range(walkers.keys.size):
        colors, sums, key = walkers.colors[chain], walkers.sums[chain], walkers.keys[chain]
        clock, visits, broken = walkers.clocks[chain], walkers.visits[chain], 0
        levels = np.uint64(0), np.uint64(0)
        for color in range(q):
            broken += is_outside(quotas, color, sums[color])
            levels = _with_level(quotas, sums, color, levels)
        place, stop, fresh, row, stride, lead = clock % cycle, clock + steps, True, 0, 0, 0
        while visits > 0 and clock < stop:
            if place < n:
                if fresh or place == 0:
                    row, stride = _tour(key, clock // cycle, n, place)
                    fresh, lead = False, _LOOKAHEAD * stride % n
                soon = _after(row, lead, n)
                prefetch(graph.indptr, _after(soon, lead, n))
                prefetch(graph.indices, graph.indptr[np.uint64(soon)])
                prefetch(graph.indices, graph.indptr[np.uint64(soon) + ONE])
                vertex = np.uint64(row)
                old, load = np.uint64(colors[vertex]), load_of(quotas, vertex)
                broken += _add(quotas, sums, old, -load)
                if plain:
                    levels = _with_level(quotas, sums, old, levels)
                    new = _plain_step(graph, rule, colors, vertex, levels, bits(key, clock))
                else:
                    _weigh_colors(graph, factors, quotas, rule, colors, sums, row, scratch.chances)
                    new = np.uint64(_draw(scratch.chances, uniform(key, clock), np.int64(old)))
                colors[vertex], row = new, _after(row, stride, n)
                broken += _add(quotas, sums, new, load)
                levels = _with_level(quotas, sums, new, levels)
            else:
                own = derive(key, clock)
                scratch.queue[0] = rule.swappers[place - n]
                first, second = np.int64(colors[scratch.queue[0]]), below(own, 0, q)
                pair, most = first + second, rule.reaches[place - n] / (1 - uniform(own, 1))
                size, whole = _grow(graph, factors, colors, pair, most * (first != second), scratch)
                members, cost, moved = scratch.queue[:size], 0.0, np.int64(0)
                if whole:
                    for member in members:
                        moved += load_of(quotas, member) * (1 if colors[member] == first else -1)
                        if not plain:
                            cost += _swap_cost(
                                graph, factors, colors, pair, np.int64(member), scratch.marks
                            )
                    for each, change in ((first, -moved), (second, moved)):
                        cost += _price(quotas, rule, each, sums[each] + change)
                        cost -= _price(quotas, rule, each, sums[each])
                if whole and (cost <= 0 or uniform(own, 2) < math.exp(-cost)):
                    for member in members:
                        colors[member] = pair - colors[member]
                    broken += _add(quotas, sums, first, -moved)
                    broken += _add(quotas, sums, second, moved)
                    levels = _with_level(quotas, sums, first, levels)
                    levels = _with_level(quotas, sums, second, levels)
                for member in members:
                    scratch.marks[member] = False
                looked += size
            visits -= broken == 0
            clock += 1
            place = place + 1 if place + 1 < cycle else 0
            if tally.shape[0] and clock % TALLY_PERIOD == 0:
                for color in range(q):
                    tally[color, 0] += sums[color] < quotas.lows[color]
                    tally[color, 1] += sums[color] > quotas.highs[color]
        walkers.clocks[chain], walkers.visits[chain] = clock, visits
    return looked
