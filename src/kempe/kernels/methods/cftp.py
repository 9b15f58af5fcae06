"""Heat-bath updates that move every coloring at once, and the pairs of colors that bound them.

After Bhandari and Chakraborty, "Improved bounds for perfect sampling of k-colorings in graphs".
Whatever the start, vertex v of row r has color `pairs[r, v, 0]` or `pairs[r, v, 1]`. If `colors`
has rows, the same random bits move those colorings too.

A color missing from a list acts as one more neighbor, so v has at least `slack[v]` =
|L(v)| - deg(v) free colors. A fixed vertex has slack 0 and is never updated. An update draws a
sure color that no neighbor can have. Each color that one might have is its rival with chance
1/slack, and a free rival wins with chance slack/free: so every free color has chance 1/free.

`seen` and `taken` are hash sets of colors: 2**k rows (stamp, color), never full. Adding one to
the stamp in a further, last row empties the set.
"""

import numpy as np

from kempe.kernels.chains.updates import mask_width
from kempe.kernels.colorsets import allows, bit, list_size, list_word, nth_bit, nth_in_list
from kempe.kernels.jit import Array, Word, inline, kernel
from kempe.kernels.machine import popcount, prefetch
from kempe.kernels.rng import below, bits, derive

# The counters of one step's draws lie this far apart, beyond any number of steps.
_DRAW = 1 << 44
_AHEAD = 4


@inline
def _is_new(table: Array, color: int, add: int) -> Word:
    """1 if the set lacks the color, which joins it if `add` is 1."""
    last = np.uint64(table.shape[0] - 1)
    stamp, wrap = table[last, 0], last - np.uint64(1)
    place = np.uint64(color) & wrap
    while np.int64(table[place, 0] == stamp) * (table[place, 1] ^ color):
        place = (place + (bits(0, color) | np.uint64(1))) & wrap
    new = np.int64(table[place, 0] != stamp)
    if add:
        table[place, 0], table[place, 1] = stamp, color
    return new


@kernel
def _wins(
    graph: Word, vertex: int, colors: Array, taken: Array, color: int, odds: int, key: Word
) -> bool:
    """Whether a color is free and wins with chance odds/free. Fills `taken` from the neighbors."""
    indptr, indices, lists, q = graph
    taken[-1, 0] += 1
    free = list_size(lists, q, vertex)
    for slot in range(indptr[vertex], indptr[vertex + 1]):
        other = np.int64(colors[indices[slot]])
        free -= _is_new(taken, other, np.int64(1)) & allows(lists, vertex, other)
    is_free = _is_new(taken, color, np.int64(0)) & allows(lists, vertex, color)
    return is_free and below(key, np.int64(0), free) < odds


@kernel
def narrow(
    graph: Word,
    slack: Array,
    order: Array,
    rank: Array,
    keys: Array,
    pairs: Array,
    colors: Array,
    seen: Array,
    taken: Array,
    found: Array,
    first: int,
    last: int,
) -> None:
    """Bound `order[first:last]` by pairs, knowing nothing of the later vertices.

    The order is by rising slack, so no later neighbor has more than q - slack[v] colors barred.
    Each is first updated to one color of its own or one of that many, which they all share. The
    shared colors include one of each earlier neighbor's, which leaves v few enough rivals.
    """
    indptr, indices, lists, q = graph
    add, look = np.int64(1), np.int64(0)
    for row in range(keys.size):
        bounds = pairs[row]
        for index in range(first, last):
            if index + 2 * _AHEAD < last:
                prefetch(indptr, order[index + 2 * _AHEAD])
                prefetch(indices, indptr[order[index + _AHEAD]])
            vertex = np.int64(order[index])
            if slack[vertex] == 0:
                bounds[vertex, 0] = bounds[vertex, 1] = nth_in_list(lists, vertex, look)
                continue
            key, draws = derive(keys[row], vertex), look
            seen[-1, 0] += 1
            shared, size = q - slack[vertex], 0
            degree = np.int64(indptr[vertex + 1]) - np.int64(indptr[vertex])
            # The earlier neighbors, then the later ones; each is replaced by its unshared color.
            near = found[2 * shared + 1 :]
            earlier, later = 0, degree - 1
            for slot in range(indptr[vertex], indptr[vertex + 1]):
                near[earlier] = near[later] = indices[slot]
                is_earlier = rank[indices[slot]] < index
                earlier += is_earlier
                later -= 1 - is_earlier
            for place in range(earlier):
                found[size] = bounds[near[place], 0]
                size += _is_new(seen, found[size], add)
            padding = 0
            while size < shared and earlier < degree:
                found[size] = padding
                size += _is_new(seen, found[size], add)
                padding += 1
            for place in range(earlier):
                near[place] = bounds[near[place], 1]
            for place in range(earlier, degree):
                other, new = near[place], 0
                while not new:
                    draws += 1
                    near[place] = below(key, draws, q)
                    new = _is_new(seen, near[place], look)
                if colors.shape[0]:
                    color, own_key, tries = near[place], derive(key, other), look
                    new = _wins(graph, other, colors[row], taken, color, q - shared, own_key)
                    while not new:
                        tries += 1
                        color = found[below(own_key, tries, shared)]
                        new = _is_new(taken, color, look) & allows(lists, other, color)
                    colors[row, other] = color
            for place in range(degree):
                found[size] = near[place]
                size += _is_new(seen, found[size], add)
            new = sure = 0
            while not new:
                draws += 1
                sure = below(key, draws, q)
                new = _is_new(seen, sure, look) & allows(lists, vertex, sure)
            place = below(key, look, slack[vertex])
            rival = found[place] if place < size else sure
            bounds[vertex, 0], bounds[vertex, 1] = sure, rival
            if colors.shape[0]:
                own_key = derive(key, vertex)
                won = _wins(graph, vertex, colors[row], taken, rival, slack[vertex], own_key)
                colors[row, vertex] = rival if won and rival != sure else sure


@kernel
def contract(
    graph: Word,
    slack: Array,
    keys: Array,
    pairs: Array,
    colors: Array,
    taken: Array,
    first: int,
    last: int,
) -> None:
    """Do steps `first` to `last` of a systematic scan, in which pairs become single colors."""
    indptr, indices, lists, q = graph
    n, one = np.uint64(slack.size), np.uint64(1)
    for row in range(keys.size):
        bounds, key, following = pairs[row], keys[row], np.uint64(first) % n
        for step in range(first, last):
            vertex = following
            following = vertex + one if vertex + one < n else np.uint64(0)
            if slack[vertex] == 0:
                continue
            start, end = np.uint64(indptr[vertex]), np.uint64(indptr[vertex + one])
            # Colors modulo 64: the whole truth up to q = 64, and a first sieve above it.
            sieve = doubt = np.uint64(0)
            slot = start
            while slot < end:
                left, right = bounds[indices[slot], 0], bounds[indices[slot], 1]
                sieve |= bit(left) | bit(right)
                doubt |= np.uint64(left ^ right)
                slot += one
            counter = step + _DRAW
            if q <= 64:
                safe = list_word(lists, q, vertex, 0) & ~sieve
                sure = nth_bit(safe, below(key, counter, popcount(safe)), mask_width(q))
            else:
                clash = True
                while clash:
                    counter += _DRAW
                    sure = below(key, counter, q)
                    clash = not allows(lists, vertex, sure)
                    slot = start if sieve & bit(sure) else end
                    while slot < end:
                        other = indices[slot]
                        clash |= (bounds[other, 0] == sure) | (bounds[other, 1] == sure)
                        slot += one
            rival = sure
            if doubt:
                # Each color of each neighbor has a ticket. Only a color's first ticket counts,
                # and none counts if some neighbor has that color for certain.
                ticket = np.uint64(below(key, step, slack[vertex]))
                holder = min(start + (ticket >> one), end - one)
                color = bounds[indices[holder], ticket & one]
                twin = bounds[indices[holder], one - (ticket & one)]
                if (start + (ticket >> one) < end) & (color != twin):
                    void, slot = False, start
                    while slot < end:
                        left, right = bounds[indices[slot], 0], bounds[indices[slot], 1]
                        void |= ((left == color) | (right == color)) & (
                            (slot < holder) | (left == right)
                        )
                        slot += one
                    rival = sure if void | (not allows(lists, vertex, color)) else np.int64(color)
            bounds[vertex, 0], bounds[vertex, 1] = sure, rival
            if colors.shape[0]:
                own_key, at = derive(key, n + np.uint64(step)), np.int64(vertex)
                won = rival != sure and _wins(
                    graph, at, colors[row], taken, rival, slack[at], own_key
                )
                colors[row, vertex] = rival if won else sure
