"""Tabu search over whole assignments, which may have clashes and miss their quotas.

An assignment's penalty is the cost of its clashes, plus `hard` for each unit of excess: the load
by which classes are over or under their quotas.
"""

from typing import NamedTuple

import numpy as np

from kempe.kernels.jit import Word, inline, kernel
from kempe.kernels.model.adjacency import ABSENT
from kempe.kernels.rng import below, uniform
from kempe.typing import Array

# In `barred_until`, a color outside the vertex's list.
NEVER = 2**31 - 1
# The places in `Walk.counts`.
CLASHING, UNSAVED, MOVE, COST, EXCESS, LEAST = range(6)
# The clashing vertices that one move compares, so that a move costs no more on a huge graph.
_WINDOW = 64


class Rules(NamedTuple):
    """What an assignment pays for. Its numbers are int64."""

    indptr: Array
    indices: Array
    # Of a clash, for each slot of `indices`. Empty if all are 1.
    costs: Array
    # More than all soft clashes together.
    hard: int
    # Empty without quotas.
    loads: Array
    lows: Array
    highs: Array
    # An excess that is small enough to wait until no hard edge clashes. 0 if all loads are 1.
    leeway: int


class Walk(NamedTuple):
    """An assignment, the tables that choose its next move, and the best one so far."""

    colors: Array
    # What v would pay for its clashes if it had color c.
    table: Array
    # No move before number `barred_until[v, c]` gives c to v, unless it sets a record.
    barred_until: Array
    # The vertices with a clash come first, and `places` has each one's index, or ABSENT.
    clashing: Array
    places: Array
    sizes: Array
    best: Array
    # The vertices that have moved since `best` was saved come first.
    unsaved: Array
    is_unsaved: Array
    counts: Array
    # What a move pays for a unit of excess. It rises while quotas are missed, and else falls.
    price: Array


@inline
def _excess(rules: Rules, color: Word, size: Word) -> Word:
    return max(rules.lows[color] - size, size - rules.highs[color], 0)


@inline
def _excess_change(rules: Rules, sizes: Array, color: Word, load: Word) -> Word:
    return _excess(rules, color, sizes[color] + load) - _excess(rules, color, sizes[color])


@inline
def _enlist(walk: Walk, vertex: Word) -> None:
    """Keep a vertex among the clashing ones just if it has a clash."""
    clashes, place = walk.table[vertex, walk.colors[vertex]] > 0, walk.places[vertex]
    if clashes and place == ABSENT:
        walk.places[vertex] = walk.counts[CLASHING]
        walk.clashing[walk.counts[CLASHING]] = vertex
        walk.counts[CLASHING] += 1
    elif not clashes and place != ABSENT:
        walk.counts[CLASHING] -= 1
        last = walk.clashing[walk.counts[CLASHING]]
        walk.clashing[place], walk.places[last] = last, place
        walk.places[vertex] = ABSENT


@inline
def _cheapest(rules: Rules, walk: Walk, vertex: Word, key: Word) -> Word:
    """The allowed color with the least clashes. Among equals, one with much room left."""
    least, choice, q = np.inf, 0, walk.sizes.size
    for color in range(q):
        if walk.barred_until[vertex, color] == NEVER or walk.table[vertex, color] > least:
            continue
        score = walk.table[vertex, color] + 0.01 * uniform(key, np.int64(vertex) * q + color)
        if rules.loads.size:
            size, low, high = walk.sizes[color], rules.lows[color], rules.highs[color]
            score += 0.3 * (size / low if size < low else 1 + (size - low) / (high - low + 1))
            score += 0.5 * rules.hard * (size + rules.loads[vertex] > high)
        if score < least:
            least, choice = score, color
    return choice


@kernel
def begin(rules: Rules, walk: Walk, order: Array, key: Word) -> None:
    """Fill in the tables, which start as 0, and greedily color the vertices that are ABSENT.

    In `order`, those come last.
    """
    colors, table, counts = walk.colors, walk.table, walk.counts
    for vertex in order:
        if colors[vertex] == ABSENT:
            colors[vertex] = _cheapest(rules, walk, vertex, key)
        color = colors[vertex]
        counts[COST] += table[vertex, color]
        walk.sizes[color] += rules.loads[vertex] if rules.loads.size else 1
        for slot in range(rules.indptr[vertex], rules.indptr[vertex + 1]):
            table[rules.indices[slot], color] += rules.costs[slot] if rules.costs.size else 1
    for vertex in range(colors.size):
        walk.places[vertex], walk.best[vertex] = ABSENT, colors[vertex]
        _enlist(walk, vertex)
    for color in range(rules.lows.size):
        counts[EXCESS] += _excess(rules, color, walk.sizes[color])
    counts[LEAST] = counts[COST] + rules.hard * counts[EXCESS]


@inline
def _choose(rules: Rules, walk: Walk, key: Word) -> tuple[Word, int, float, int]:
    """The best move among some: its vertex or -1, color, change, and the look-ups that it took.

    Clashing vertices are tried, and then those whose move could bring a class nearer its quota.
    """
    colors, table, sizes, counts = walk.colors, walk.table, walk.sizes, walk.counts
    n, q, move, price = colors.size, sizes.size, counts[MOVE], walk.price[0]
    window = min(counts[CLASHING], _WINDOW)
    others = min(n, 16 * q + 32) if counts[EXCESS] else 0
    first, first_other = below(key, 4 * move, counts[CLASHING]), below(key, 4 * move + 1, n)
    short = -1
    for turn in range(q if others else 0):
        if sizes[(turn + first_other) % q] < rules.lows[(turn + first_other) % q]:
            short = (turn + first_other) % q
    record = counts[LEAST] - counts[COST] - rules.hard * counts[EXCESS]
    least, ties, mover, target, steps = np.inf, 0, np.int64(-1), 0, 30
    for index in range(window + others):
        low, high = 0, q
        if index < window:
            place = first + index
            vertex = np.int64(walk.clashing[place - counts[CLASHING] * (place >= counts[CLASHING])])
        else:
            vertex = first_other + index - window
            vertex -= n * (vertex >= n)
            if sizes[colors[vertex]] <= rules.highs[colors[vertex]]:
                low, high = max(short, 0), short + 1
        own = colors[vertex]
        paid, load = table[vertex, own], rules.loads[vertex] if rules.loads.size else 0
        leaving = _excess_change(rules, sizes, own, -load) if load else 0
        steps += (high - low + 2) * (3 if load else 1)
        for color in range(low, high):
            cost = table[vertex, color] - paid
            excess = leaving + _excess_change(rules, sizes, color, load) if load else 0
            change = cost + price * excess
            if change > least or color == own:
                continue
            until = walk.barred_until[vertex, color]
            if until <= move or (until != NEVER and cost + rules.hard * excess < record):
                ties = ties + 1 if change == least else 1
                least = change
                if below(key, ~(move * 65537 + ties), ties) == 0:
                    mover, target = vertex, color
        if least < 0 and counts[CLASHING] + counts[EXCESS] > 4 * _WINDOW and n > 16 * _WINDOW:
            break
    return mover, target, least, steps


@inline
def _choose_exchange(rules: Rules, walk: Walk, key: Word, least: float) -> tuple[int, int, int]:
    """Two vertices, or -1, whose exchange of colors beats a change of `least`, and the look-ups.

    An exchange moves only the difference of two loads, so it fits where no single move does.
    """
    colors, table, sizes, move = walk.colors, walk.table, walk.sizes, walk.counts[MOVE]
    n, first, second, steps = colors.size, -1, -1, 0
    start = below(key, 4 * move + 3, n)
    for turn in range(min(n, 16 * sizes.size)):
        vertex = (start + turn) % n
        own = colors[vertex]
        if steps > 200 * _WINDOW or not _excess(rules, own, sizes[own]):
            continue
        for other in range(max(vertex - 2 * _WINDOW, 0), min(vertex + 2 * _WINDOW, n)):
            color, load = colors[other], rules.loads[vertex] - rules.loads[other]
            steps += 5
            barred = max(walk.barred_until[vertex, color], walk.barred_until[other, own])
            if color == own or barred > move:
                continue
            excess = _excess_change(rules, sizes, own, -load)
            excess += _excess_change(rules, sizes, color, load)
            cost = table[vertex, color] - table[vertex, own] + table[other, own]
            change = cost - table[other, color] + walk.price[0] * excess
            if change < least:
                least, first, second = change, vertex, other
    return first, second, steps


@inline
def _recolor(rules: Rules, walk: Walk, vertex: Word, color: Word) -> None:
    colors, table, counts, old = walk.colors, walk.table, walk.counts, walk.colors[vertex]
    counts[COST] += table[vertex, color] - table[vertex, old]
    if rules.loads.size:
        load = rules.loads[vertex]
        counts[EXCESS] += _excess_change(rules, walk.sizes, old, -load)
        counts[EXCESS] += _excess_change(rules, walk.sizes, color, load)
        walk.sizes[old] -= load
        walk.sizes[color] += load
    colors[vertex] = color
    _enlist(walk, vertex)
    for slot in range(rules.indptr[vertex], rules.indptr[vertex + 1]):
        other, cost = rules.indices[slot], rules.costs[slot] if rules.costs.size else 1
        table[other, old] -= cost
        table[other, color] += cost
        if colors[other] == old or colors[other] == color:
            _enlist(walk, other)
    if not walk.is_unsaved[vertex]:
        walk.is_unsaved[vertex], walk.unsaved[counts[UNSAVED]] = True, vertex
        counts[UNSAVED] += 1


@kernel
def improve(rules: Rules, walk: Walk, key: Word, moves: int, steps: int) -> int:
    """Move until move number `moves`, a penalty of 0, or `steps` look-ups. Return those left."""
    counts = walk.counts
    while counts[LEAST] > 0 and counts[MOVE] < moves and steps > 0:
        counts[MOVE] += 1
        move = counts[MOVE]
        vertex, color, change, used = _choose(rules, walk, key)
        steps -= used
        if rules.leeway and counts[EXCESS] and change >= 0:
            first, second, used = _choose_exchange(rules, walk, key, change)
            steps -= used
            if first >= 0:
                vertex, color = first, np.int64(walk.colors[second])
                walk.barred_until[second, color] = move + 2 + below(key, 4 * move + 2, 10)
                _recolor(rules, walk, second, np.int64(walk.colors[first]))
        if vertex < 0:
            continue
        # Under quotas a walk has few clashes to set its tenure by, so that cycles in length.
        spread = 10 << ((move >> 10) % 3 if rules.loads.size else 0)
        tenure = 3 * min(counts[CLASHING], 4 * _WINDOW) // 5 + below(key, 4 * move + 2, spread)
        walk.barred_until[vertex, walk.colors[vertex]] = move + 2 + tenure
        _recolor(rules, walk, vertex, color)
        steps -= 2 * np.int64(rules.indptr[vertex + 1] - rules.indptr[vertex])
        tolerated = rules.leeway if counts[COST] >= rules.hard else 0
        price = walk.price[0] * (1.02 if counts[EXCESS] > tolerated else 0.96)
        walk.price[0] = min(max(price, 1e-3 / (1 + rules.leeway)), 4.0 * rules.hard)
        # Saving ties lets a later search go on from the far end of a plateau.
        if counts[COST] + rules.hard * counts[EXCESS] <= counts[LEAST]:
            counts[LEAST] = counts[COST] + rules.hard * counts[EXCESS]
            for index in range(counts[UNSAVED]):
                moved = walk.unsaved[index]
                walk.best[moved], walk.is_unsaved[moved] = walk.colors[moved], False
            counts[UNSAVED] = 0
    return steps
