"""The Metropolis steps of simulated annealing over whole assignments, under all the rules.

An assignment keeps the lists, but may break hard edges and bounded sums, at a price. A move
exchanges two colors on a few vertices: one vertex, a pair, or the Kempe chains of either. While
something is broken, moves start from there, as in focused Metropolis search. Such an excursion from
a valid assignment is undone if it lasts long. The steps do not keep detailed balance.
"""

from typing import NamedTuple

import numpy as np

from kempe.kernels.colorsets import allows, draw_from_list
from kempe.kernels.jit import Word, inline, kernel
from kempe.kernels.problem_arrays import ProblemArrays
from kempe.kernels.rng import below, derive, uniform
from kempe.kernels.sums import SumArrays, column_of, distance, excess, set_color
from kempe.kernels.swaps import (
    Objective,
    Swap,
    SwapSpace,
    accepts,
    entry_at,
    gather_shifts,
    grow,
    make_swap,
    weigh_edges,
    weigh_sums,
)
from kempe.typing import Array

# The entries of `SearchState.counts`: the proposals so far, the violations (0 just if it is valid),
# the lengths of `flagged` and `unsaved`, the proposal at the last save, and the work so far.
STEP, BROKEN, FLAGGED, UNSAVED, SAVED_AT, WORK = range(6)
# The entries of `SearchState.levels`. Relative to the start: the energy, that of the saved
# assignment (infinite if there is none), and the penalty. Last, the price of a unit of penalty.
ENERGY, SAVED, PENALTY, PRICE = range(4)
_NONE = -1
_Move = tuple[int, int, int]
# An excursion from a valid assignment may last k steps with the chance _PATIENCE / (_PATIENCE + k).
_PATIENCE = 20
# A Kempe chain may grow by k vertices with the chance _REACH / k, so long ones cost little.
_REACH = 16
# A chain passes a soft edge whose clash costs more than a uniform share of so many temperatures.
_WEAK = 15.0
# Each color's cost gets up to this much noise before the cheapest is chosen.
_NOISE = 3.0
# Nanoseconds for a proposal, and for each neighbor and each scope of a vertex that it moves.
_PROPOSAL_WORK, _NEIGHBOR_WORK, _SCOPE_WORK = 40, 2, 12
_EQUAL_PRICES = np.ones(1)


class Landscape(NamedTuple):
    """The graph and lists, bounded sums, and energy function that annealing works on."""

    problem: ProblemArrays
    sums: SumArrays
    objective: Objective


class SearchOptions(NamedTuple):
    """The parameters of annealing at one temperature. Penalties are in units of the temperature."""

    temperature: float = 1.0
    # The steps end once a valid assignment has at most this energy.
    goal: float = 1e300
    # What a broken edge costs, where a sum that is off by one typical load costs 1.
    edge_weight: float = 1.0
    # The share of the moves that take their Kempe chains along.
    kempe_share: float = 0.05
    # Once an assignment was valid, the price adapts so that this share of the steps end invalid.
    invalid_share: float = 0.1
    # The share of the moves that offer a cheap color, where a vertex has weights or many neighbors.
    greedy_share: float = 0.9
    # How many vertices a step looks at for one with a clash, while the assignment is valid.
    clash_probes: int = 0


class SearchState(NamedTuple):
    """The mutable state of annealing: the current `colors`, and the last valid ones, `saved`.

    `totals` has the current values of the bounded sums.
    """

    colors: Array
    totals: Array
    # Room for a cost of each color.
    costs: Array
    # Where moves look for violations: an end of each broken edge, and n + q · scope + column for
    # each broken total. Entries that have been mended since are dropped when they come up.
    flagged: Array
    is_flagged: Array
    space: SwapSpace
    saved: Array
    # The vertices that have moved since then.
    unsaved: Array
    is_unsaved: Array
    counts: Array
    levels: Array


@inline
def _between(start: Word, stop: Word, key: Word, counter: Word) -> Word:
    return start + below(key, counter, stop - start)


@inline
def _append_once(items: Array, is_listed: Array, counts: Array, place: int, item: Word) -> None:
    if not is_listed[item]:
        is_listed[item], items[counts[place]] = True, item
        counts[place] += 1


@inline
def _too_close_to(model: Landscape, state: SearchState, vertex: int, least: int) -> Word:
    """Return a neighbor whose color is too near the vertex's in the palette, or _NONE.

    Too near is less than the edge's least allowed distance, or less than `least`.
    """
    indptr, indices, own = model.problem.indptr, model.problem.indices, state.colors[vertex]
    for slot in range(np.int64(indptr[vertex]), np.int64(indptr[vertex + 1])):
        state.counts[WORK] += 1
        if abs(own - state.colors[indices[slot]]) < max(
            entry_at(model.objective.gaps, slot), least
        ):
            return np.int64(indices[slot])
    return _NONE


@inline
def _counted_in(
    model: Landscape, state: SearchState, scope: int, column: int, inside: bool, key: Word
) -> Word:
    """Return a vertex whose color counts toward `totals[scope, column]`, or _NONE.

    It scans from a random place: the scope's own vertices if `inside`, and else all vertices.
    """
    sums = model.sums
    start = sums.member_starts[scope]
    size = sums.member_starts[scope + 1] - start if inside else state.colors.size
    index = below(key, 0, size)
    for _ in range(size):
        state.counts[WORK] += 1
        index = index + 1 if index + 1 < size else 0
        vertex = np.int64(sums.members[start + index]) if inside else index
        if column_of(sums, scope, state.colors[vertex]) == column:
            return vertex
    return _NONE


@inline
def _focus(model: Landscape, state: SearchState, key: Word) -> tuple[int, int, int, int]:
    """Pick a violated edge or bounded sum at random, and return (vertex, scope, color, surplus).

    For an edge, that is one of its ends and (_NONE, 0, 0). For a sum, `scope` numbers its set of
    vertices, and `surplus` is the color's total less a random value within the bounds. The vertex
    has that color; where the total is too small it may lie outside the set, or be _NONE.
    """
    n, q, counts, sums = state.colors.size, model.problem.q, state.counts, model.sums
    for draw in range(4, 4 + counts[FLAGGED]):
        place = below(key, draw, counts[FLAGGED])
        item = state.flagged[place]
        if item < n:
            other = _too_close_to(model, state, item, 0)
            if other != _NONE:
                return other if below(key, 1, 2) else item, _NONE, 0, 0
        else:
            scope, column = divmod(item - n, q)
            total = state.totals[scope, column]
            if excess(sums, scope, column, total):
                surplus = total - _between(
                    sums.lows[scope, column], sums.highs[scope, column] + 1, key, 1
                )
                color = below(key, 2, q) if sums.columns.shape[0] else column
                while column_of(sums, scope, color) != column:
                    color = (color + 1) % q
                vertex = _counted_in(model, state, scope, column, surplus > 0, key)
                return vertex, scope, color, surplus
        counts[FLAGGED] -= 1
        state.flagged[place], state.is_flagged[item] = state.flagged[counts[FLAGGED]], False
    return _NONE, _NONE, 0, 0


@inline
def _lighter_by(sums: SumArrays, scope: int, vertex: int, surplus: int, key: Word) -> Word:
    """Return a vertex of the set `scope` whose load is about `surplus` less than `vertex`'s.

    The set's members must be sorted by load, for a binary search.
    """
    load = -surplus
    for entry in range(sums.starts[vertex], sums.starts[vertex + 1]):
        load += sums.loads[entry] * (sums.scopes[entry] == scope)
    low, high = sums.member_starts[scope], sums.member_starts[scope + 1] - 1
    while low < high:
        # A random pivot ends on a random one of equal loads.
        middle = _between(low, high, key, 8 + low + high)
        if sums.member_loads[middle] == load:
            return np.int64(sums.members[middle])
        low, high = (middle + 1, high) if sums.member_loads[middle] < load else (low, middle)
    return np.int64(sums.members[low])


@inline
def _recolor_cost(sums: SumArrays, totals: Array, vertex: Word, old: Word, new: Word) -> float:
    """Return the change in the bounded sums' penalty if `vertex` went from color `old` to `new`."""
    cost = 0.0
    for entry in range(sums.starts[vertex], sums.starts[vertex + 1]):
        scope, load, slope = sums.scopes[entry], sums.loads[entry], sums.slopes[sums.scopes[entry]]
        left, joined = column_of(sums, scope, old), column_of(sums, scope, new)
        for side in range(2 * (left != joined)):
            column = np.uint64(joined if side else left)
            total = totals[scope, column]
            cost += distance(excess(sums, scope, column, total + (2 * side - 1) * load), slope)
            cost -= distance(excess(sums, scope, column, total), slope)
    return cost


@inline
def _cheap_color(
    model: Landscape, state: SearchState, options: SearchOptions, vertex: int, key: Word
) -> int:
    """Another color for the vertex, of nearly least cost in clashes, sums and weights."""
    (indptr, indices, lists, q), sums, (couplings, by_distance, by_color, gaps) = model
    costs, own, price = state.costs, state.colors[vertex], state.levels[PRICE]
    for color in range(q):
        costs[color] = _NOISE * uniform(key, 8 + color) if allows(lists, vertex, color) else np.inf
    hard, soft = price * options.edge_weight, by_distance[0] / options.temperature
    start, stop = np.int64(indptr[vertex]), np.int64(indptr[vertex + 1])
    for slot in range(start, stop):
        cost = hard if entry_at(gaps, slot) else soft * entry_at(couplings, slot)
        costs[np.uint64(state.colors[indices[np.uint64(slot)]])] += cost
    state.counts[WORK] += 4 * q * (1 + sums.starts[vertex + 1] - sums.starts[vertex]) + stop - start
    choice, least, row = own, np.inf, min(vertex, len(by_color) - 1)
    for color in range(q):
        cost = costs[color] + price * _recolor_cost(sums, state.totals, vertex, own, color)
        cost += by_color[row, color] / options.temperature if row >= 0 else 0.0
        if cost < least and color != own:
            choice, least = color, cost
    return choice


@inline
def _propose(
    model: Landscape, state: SearchState, options: SearchOptions, focus: Word, key: Word
) -> _Move:
    """Propose a recoloring or an exchange of colors, aimed at the violation `focus` if any.

    `focus` is (vertex, scope, color, surplus). Return a vertex, its new color, and a vertex of that
    color which takes the old one, or _NONE.
    """
    (vertex, scope, color, surplus), sums, (indptr, _, lists, q) = focus, model.sums, model.problem
    trades = vertex != _NONE and sums.loads.size > 0 and below(key, 0, 3) > 0
    other = below(key, 2, state.colors.size)
    if trades and scope != _NONE and sums.slopes[scope] < 1 and below(key, 5, 3) == 0:
        other = _lighter_by(sums, scope, vertex, surplus, key)
    elif trades or surplus < 0:
        if surplus >= 0:
            # A trade inside one of the vertex's scopes leaves that scope's counts as they are.
            entry = _between(sums.starts[vertex], sums.starts[vertex + 1] + 1, key, 1)
            scope = np.int64(sums.scopes[entry]) if entry < sums.starts[vertex + 1] else _NONE
        if scope != _NONE:
            entry = _between(sums.member_starts[scope], sums.member_starts[scope + 1], key, 2)
            other = np.int64(sums.members[entry])
    vertex = other if surplus < 0 and not trades else vertex
    degree = np.int64(indptr[vertex + 1]) - np.int64(indptr[vertex])
    worth_comparing = 2 * degree >= q or len(model.objective.by_color) > 1
    if worth_comparing and uniform(key, 6) < options.greedy_share:
        return vertex, _cheap_color(model, state, options, vertex, key), _NONE
    if trades:
        return vertex, state.colors[other], other
    return vertex, color if surplus < 0 else draw_from_list(lists, q, vertex, key, 1), _NONE


@inline
def _note_swap(
    model: Landscape, state: SearchState, members: Array, touched: Array, swap: Swap
) -> None:
    """Record a swap's vertices as unsaved, and list the constraints that it may have violated."""
    sums, counts = model.sums, state.counts
    for index in range(members.size):
        _append_once(state.unsaved, state.is_unsaved, counts, UNSAVED, np.int64(members[index]))
        if counts[BROKEN]:
            _append_once(state.flagged, state.is_flagged, counts, FLAGGED, np.int64(members[index]))
    for half in range(2 * len(touched) if counts[BROKEN] else 0):
        scope = touched[half >> 1, 0]
        column = column_of(sums, scope, swap.old if half & 1 else swap.new)
        if excess(sums, scope, column, state.totals[scope, column]):
            item = state.colors.size + model.problem.q * scope + column
            _append_once(state.flagged, state.is_flagged, counts, FLAGGED, item)


@inline
def _end_excursion(sums: SumArrays, state: SearchState) -> None:
    """Save the assignment if it is valid, and else return to the last one that was."""
    counts, levels = state.counts, state.levels
    for index in range(counts[UNSAVED]):
        vertex = state.unsaved[index]
        if counts[BROKEN]:
            set_color(sums, state.colors, state.totals, vertex, state.saved[vertex])
        state.saved[vertex], state.is_unsaved[vertex] = state.colors[vertex], False
    levels[SAVED] = levels[ENERGY] = levels[SAVED if counts[BROKEN] else ENERGY]
    counts[UNSAVED], counts[BROKEN], counts[SAVED_AT] = 0, 0, counts[STEP]


@inline
def _attempt(
    model: Landscape,
    state: SearchState,
    options: SearchOptions,
    move: _Move,
    greedy: bool,
    key: Word,
) -> bool:
    """Apply a proposed move if the Metropolis rule accepts it, and return whether it did.

    `move` is a vertex, its new color, and a partner or _NONE; it may be extended to Kempe chains.
    If `greedy`, only a strict improvement is accepted.
    """
    (first, color, second), (graph, sums, objective) = move, model
    colors, space, counts, levels = state.colors, state.space, state.counts, state.levels
    if color == colors[first]:
        return False
    space.members[0], space.members[1], size = first, second, 1 + (second != _NONE)
    most = (size + _REACH / (1 - uniform(key, 3))) * (uniform(key, 7) < options.kempe_share)
    swap = Swap(colors[first], color, size, most, _WEAK * options.temperature * uniform(key, -2))
    size, looked = grow(graph, objective, colors, space, swap, key)
    for vertex in space.members[:looked]:
        degree = np.int64(graph.indptr[vertex + 1] - graph.indptr[vertex])
        scopes = sums.starts[vertex + 1] - sums.starts[vertex]
        counts[WORK] += 10 + degree + (size > 0) * (_NEIGHBOR_WORK * degree + _SCOPE_WORK * scopes)
    if size == 0:
        return False
    edges, weights, shortfall = weigh_edges(graph, objective, colors, space, swap, size)
    touched = space.touched[: gather_shifts(sums, colors, space, swap.old, size)]
    penalty, broken = weigh_sums(sums, _EQUAL_PRICES, 1.0, state.totals, touched, swap)
    energy, penalty = edges + weights, penalty + options.edge_weight * shortfall
    change = energy / options.temperature + levels[PRICE] * penalty
    broken += counts[BROKEN] + shortfall
    if not broken:
        # An excursion through invalid assignments is judged as one move.
        change = (levels[ENERGY] - levels[SAVED] + energy) / options.temperature
    if not (change < -1e-9 if greedy else accepts(change, key)):
        return False
    make_swap(sums, colors, state.totals, space.members[:size], touched, swap)
    levels[ENERGY] += energy
    levels[PENALTY] += penalty
    counts[BROKEN] = broken
    _note_swap(model, state, space.members[:size], touched, swap)
    return True


@kernel
def anneal(
    model: Landscape, state: SearchState, options: SearchOptions, key: Word, stop: int
) -> None:
    """Take Metropolis steps at one temperature, in place on `state`.

    They end when a valid assignment has energy at most `options.goal`, or when the state's running
    cost reaches `stop` estimated nanoseconds of one core.
    """
    counts, levels = state.counts, state.levels
    while counts[WORK] < stop and levels[SAVED] > options.goal:
        draws = derive(key, ~counts[STEP])
        vertex = below(draws, 0, state.colors.size)
        for look in range(0 if counts[BROKEN] else options.clash_probes):
            if _too_close_to(model, state, vertex, 1) == _NONE:
                vertex = below(draws, 1 + look, state.colors.size)
            else:
                break
        before = counts[WORK]
        focus = _focus(model, state, draws) if counts[BROKEN] else (vertex, _NONE, 0, 0)
        # A focus that took long to find gets several proposals. Only the last may be a loss.
        tries = 1 + (counts[WORK] - before) // 16
        for turn in range(tries):
            counts[STEP] += 1
            counts[WORK] += _PROPOSAL_WORK
            draws = derive(key, counts[STEP])
            move = _propose(model, state, options, focus, draws)
            if _attempt(model, state, options, move, turn + 1 < tries, draws):
                break
        if levels[SAVED] < np.inf:
            factor = 1 + 0.01 * ((counts[BROKEN] > 0) - options.invalid_share)
            levels[PRICE] = min(max(levels[PRICE] * factor, 1.0), 1e200)
        patience = _PATIENCE + counts[STEP] - counts[SAVED_AT]
        if not counts[BROKEN] or (levels[SAVED] < np.inf and below(draws, -1, patience) < tries):
            _end_excursion(model.sums, state)
