"""Metropolis moves of the penalty chain, whose states may violate bounded sums and gaps.

Every move exchanges two colors on a set of vertices: one vertex (a recoloring), two (a trade),
the Kempe chains of either, or a heavy vertex and a block of light ones.
"""

import math
from typing import NamedTuple

import numpy as np

from kempe.kernels.chains.potts_updates import coupling, log_weight
from kempe.kernels.colorsets import ONE, allows, bit, draw_from_list, list_word, nth_bit
from kempe.kernels.jit import Word, inline, kernel
from kempe.kernels.machine import popcount
from kempe.kernels.problem_arrays import ProblemArrays
from kempe.kernels.rng import below, derive, uniform
from kempe.kernels.sums import SumArrays, column_of, distance
from kempe.typing import Array

# The bits of a move's kind. With neither, it recolors one vertex.
TRADE, KEMPE = 1, 2
# A vertex of at least this many typical loads is heavy, and one of 0.5 up to this is light.
HEAVY = 1.5
# A clash that costs more than this is on a hard edge.
_HARD = 1e250


class Scan(NamedTuple):
    """One pass over the vertices. They fall into pools, each of which is scanned by itself."""

    # The vertices, pool after pool: a row for each chain, or one for all if there is one pool.
    pools: Array
    # For each chain, each color's mate: a pool has the vertices of two mates. Else no columns.
    mates: Array
    # A trade's partner lies within this many places in the pool. If `strata` has rows, it lies
    # in the vertex's own stratum instead: each place has its stratum's first place and size.
    reach: int
    strata: Array
    # The chances of the first kind of move, of the first two, and of the first three.
    mix: Array
    # For each vertex, whether all its moves take its Kempe chain along.
    hubs: Array
    # Whether the only rule is on the numbers of vertices in at most 64 colors.
    counts_only: bool
    # A pool ends after this many steps for each vertex that keep every rule, or this many in all.
    visits: float
    steps: float


class Factors(NamedTuple):
    """The soft edges and the weights, as in `potts_updates`, and whether any edge is hard."""

    beta: float
    couplings: Array
    log_weights: Array
    any_hard: bool


class Prices(NamedTuple):
    """The penalties for violated rules. A weight is multiplied by exp(-strictness * penalty)."""

    # For each scope, the penalty for each unit of distance from its bounds.
    scopes: Array
    # The penalty for each unit by which two colors are nearer than their edge's gap.
    gap: float
    strictness: float


class Walkers(NamedTuple):
    """The state and counters of the penalty chains, with a row or an entry for each chain."""

    colors: Array
    totals: Array
    # The totals outside their bounds, plus the units by which gaps are missed.
    broken: Array
    # The couplings of the clashing edges, and the penalty.
    energies: Array
    # The steps, the further vertices whose edges were read, and the steps that kept every rule.
    counts: Array
    # The number of the first chain, which picks its random bits.
    first: int


class Scratch(NamedTuple):
    # The vertices of a move, and for each vertex the last step that it was among them.
    members: Array
    stamps: Array
    # For each scope the load that a move takes to the new color, which is 0 between moves.
    shifts: Array
    # The scopes that a move touches, and their shifts.
    touched: Array


class Move(NamedTuple):
    """The first `size` of `Scratch.members` exchange the colors `old` and `new`."""

    old: Word
    new: Word
    size: int
    # How many of them are known to fit their new color, and how many it may grow to.
    checked: int
    most: float
    # Minus the logarithm of its Hastings ratio.
    cost: float


class Site(NamedTuple):
    """Where a step takes place: a pool, and the places of a vertex and of its partner."""

    pool: Array
    place: int
    partner: int
    # The places that the partner was drawn from. They may wrap around.
    first: int
    width: int
    # The sum of the pool's two colors, or -1 if it has all colors.
    pair: int


class Bulks(NamedTuple):
    """Each vertex's load relative to a typical one, and the search width of a block exchange."""

    sizes: Array
    affordable: float


@inline
def _site(scan: Scan, pool: Array, place: Word, pair: int, key: Word) -> Site:
    """Draw a partner for a trade by the vertex `pool[place]`, without looking at any color."""
    reach: Word = min(scan.reach, (pool.size + 1) // 2)
    first, width = place - reach, 2 * reach + 1
    if scan.strata.shape[0]:
        first, width = np.int64(scan.strata[place, 0]), np.int64(scan.strata[place, 1])
    partner = first + below(key, 1, width - 1)
    partner += (partner >= place) & (width > 1)
    partner += pool.size * (np.int64(partner < 0) - (partner >= pool.size))
    return Site(pool, place, partner, first, width, pair)


@inline
def _free_color(graph: ProblemArrays, colors: Array, vertex: Word, hard: bool, key: Word) -> Word:
    """A uniform other color of the list that, if `hard`, no neighbor has. There are at most 64."""
    taken = bit(colors[vertex])
    if hard:
        for slot in range(graph.indptr[vertex], graph.indptr[vertex + ONE]):
            taken |= bit(colors[graph.indices[np.uint64(slot)]])
    free = list_word(graph.lists, graph.q, vertex, 0) & ~taken
    if not free:
        return np.int64(colors[vertex])
    return nth_bit(free, below(key, 2, popcount(free)), 64)


@inline
def _propose(
    graph: ProblemArrays,
    hard: bool,
    colors: Array,
    site: Site,
    kind: int,
    members: Array,
    key: Word,
) -> Move:
    """Propose a recoloring or an exchange, symmetrically. `hard` says that all edges are hard."""
    vertex = np.uint64(site.pool[site.place])
    members[0], old, count, checked = vertex, np.int64(colors[vertex]), 1, 0
    if kind & TRADE:
        members[1], count = site.pool[site.partner], 2
        new = np.int64(colors[members[1]])
    elif site.pair >= 0:
        new = site.pair - old
    elif graph.q <= 64:
        checked = 1 if hard and kind < KEMPE else 0
        new = _free_color(graph, colors, vertex, checked > 0, key)
    else:
        new = draw_from_list(graph.lists, graph.q, vertex, key, 2)
    most = float(count)
    if kind & KEMPE:
        # A Kempe chain of s vertices is proposed with a chance like 1/s, which keeps steps short.
        degree = np.int64(graph.indptr[vertex + ONE] - graph.indptr[vertex])
        most = (count + degree / graph.q) / (1 - uniform(key, 3))
    return Move(old, new, count, checked, most, 0.0)


@inline
def _block_shape(bulks: Bulks, site: Site, q: int, key: Word) -> tuple[int, int]:
    """The number of light vertices to exchange for this heavy one, or 0, and the search width."""
    bulk = bulks.sizes[site.pool[site.place]]
    if bulk < HEAVY:
        return 0, 0
    count = int(bulk + uniform(key, 5))
    # A narrower window would hold too few of a color for a good Hastings ratio.
    width = int(min(site.pool.size, site.width, max(2.0 * count * count * q, bulks.affordable)))
    return count * (uniform(key, 6) < min(0.5, bulks.affordable / width)), width


@inline
def _with_block(
    move: Move, shape: Word, model: Word, colors: Array, site: Site, members: Array, key: Word
) -> Move:
    """Extend a recoloring to an exchange with a uniform set of light vertices of the new color.

    Of k among N, with M of the old color, the Hastings ratio is C(N, k) / C(M + k, k).
    `model` is the graph, the vertices' bulks, and whether any edge is hard.
    """
    (count, width), (graph, sizes, any_hard), pool = shape, model, site.pool
    first = (site.first + pool.size + below(key, 7, site.width - width + 1)) % pool.size
    found, behind, cost = 0, 0, 0.0
    for place in range(first, first + width):
        vertex = members[1 + found] = pool[place - pool.size * (place >= pool.size)]
        is_old, is_new = colors[vertex] == move.old, colors[vertex] == move.new
        light = (is_old | is_new) & (sizes[vertex] >= HEAVY - 1) & (sizes[vertex] < HEAVY)
        # One that a neighbor blocks would spoil the move. The move changes no one's being blocked.
        if light and any_hard:
            for slot in range(graph.indptr[vertex], graph.indptr[vertex + ONE]):
                near = colors[graph.indices[np.uint64(slot)]]
                light &= (near != move.old) & (near != move.new)
        behind += light & is_old
        found += light & is_new
    if found < count:
        return Move(move.old, move.old, 1, 0, 1.0, 0.0)
    for done in range(count):
        chosen = 1 + done + below(key, 8 + done, found - done)
        members[1 + done], members[chosen] = members[chosen], members[1 + done]
        cost += math.log((behind + count - done) / (found - done))
    return Move(move.old, move.new, 1 + count, 0, 1.0 + count, cost)


@inline
def _grow(
    graph: ProblemArrays,
    factors: Factors | None,
    colors: Array,
    move: Move,
    scratch: Scratch,
    stamp: int,
) -> tuple[int, int]:
    """Extend the move along hard edges to whole Kempe chains, and stamp their vertices.

    Return their number, or 0 if a list or `move.most` forbids it, and how many were looked at.
    """
    members, stamps, count, done = scratch.members, scratch.stamps, move.size, move.checked
    for index in range(count):
        stamps[members[index]] = stamp
    while done < count:
        vertex, done, known = np.uint64(members[done]), done + 1, count
        new = move.old + move.new - colors[vertex]
        if not allows(graph.lists, vertex, new):
            return 0, done - 1
        if factors is not None and not factors.any_hard:
            continue
        for slot in range(graph.indptr[vertex], graph.indptr[vertex + ONE]):
            # A branch on the neighbor's color would be a coin toss.
            members[np.uint64(count)] = near = graph.indices[np.uint64(slot)]
            joins = colors[near] == new
            if factors is not None:
                joins &= factors.beta * coupling(factors, slot) >= _HARD
            count += joins
        listed, count = count, known
        for index in range(known, listed):
            members[np.uint64(count)] = near = members[np.uint64(index)]
            count += stamps[near] != stamp
            stamps[near] = stamp
        if count > move.most:
            return 0, done
    return count, done


@inline
def _weigh(
    graph: ProblemArrays, factors: Factors, gaps: Array, colors: Array, moved: Word, stamps: Array
) -> tuple[float, float, int]:
    """What a move adds to the log weights, the clashing couplings and the gaps' shortfall.

    `moved` is its vertices and the sum of its two colors. An edge between two of them is unchanged.
    """
    (members, pair), gain, clashes, shortfall = moved, 0.0, 0.0, 0
    for index in range(members.size):
        vertex = np.uint64(members[index])
        old = np.int64(colors[vertex])
        new, stamp = pair - old, stamps[vertex]
        gain += log_weight(factors, vertex, new) - log_weight(factors, vertex, old)
        for slot in range(graph.indptr[vertex], graph.indptr[vertex + ONE]):
            near = graph.indices[np.uint64(slot)]
            color, outside = np.int64(colors[near]), stamps[near] != stamp
            change = (np.int64(color == new) - np.int64(color == old)) * outside
            clashes += change * min(coupling(factors, slot), _HARD)
            if gaps.size and outside and gaps[slot] > 1:
                shortfall += max(gaps[slot] - abs(new - color), 0)
                shortfall -= max(gaps[slot] - abs(old - color), 0)
    return gain, clashes, shortfall


@inline
def _gather_shifts(
    sums: SumArrays, colors: Array, members: Array, old: int, scratch: Scratch
) -> int:
    """List in `scratch.touched` the scopes whose load moves, and how much. Return their number."""
    shifts, touched, listed, kept = scratch.shifts, scratch.touched, 0, 0
    for index in range(members.size):
        vertex = np.uint64(members[index])
        sign, other = (
            1 if colors[vertex] == old else -1,
            np.uint64(members[members.size - 1 - index]),
        )
        first, last = sums.starts[vertex], sums.starts[vertex + ONE]
        offset = sums.starts[other] - first
        # The two vertices of a trade mostly have the same scopes and loads, which cancel.
        in_step = members.size == 2 and sums.starts[other + ONE] - last == offset
        for entry in range(first, last):
            scope, twin = sums.scopes[np.uint64(entry)], np.uint64(entry + offset)
            if (
                in_step
                and scope == sums.scopes[twin]
                and sums.loads[np.uint64(entry)] == sums.loads[twin]
            ):
                continue
            touched[np.uint64(listed), 0] = scope
            listed += shifts[scope] == 0
            shifts[scope] += sign * sums.loads[np.uint64(entry)]
    for index in range(listed):
        scope = np.uint32(touched[index, 0])
        touched[np.uint64(kept), 0], touched[np.uint64(kept), 1] = scope, shifts[scope]
        kept += shifts[scope] != 0
        shifts[scope] = 0
    return kept


@inline
def _price(
    sums: SumArrays, prices: Prices, totals: Array, touched: Array, move: Move
) -> tuple[float, int]:
    """What the shifts add to the penalty, and to the number of totals outside their bounds."""
    penalty, broken = 0.0, 0
    for index in range(touched.shape[0]):
        scope, shift = np.uint32(touched[index, 0]), touched[index, 1]
        left, joined = column_of(sums, scope, move.old), column_of(sums, scope, move.new)
        for side in range(2):
            column = np.uint64(joined if side else left)
            total, change = totals[scope, column], (left != joined) * (2 * side - 1) * shift
            before = distance(sums, scope, column, total)
            after = distance(sums, scope, column, total + change)
            penalty += prices.scopes[scope] * (after - before)
            broken += (after > 0) - (before > 0)
    return penalty, broken


@inline
def _step(
    model: Word,
    factors: Factors | None,
    bulks: Bulks | None,
    state: Word,
    site: Site,
    kind: int,
    step: Word,
) -> tuple[int, int]:
    """Propose a move and accept it or not. `step` is a key, a stamp, and whether the rules hold.

    Return the change in `Walkers.broken`, and the number of vertices looked at.
    """
    (graph, sums, prices, scratch), (colors, totals, energies), (key, stamp, is_valid) = (
        model,
        state,
        step,
    )
    shape = 0, 0
    if bulks is not None:
        shape = _block_shape(bulks, site, graph.q, key)
    kind *= shape[0] == 0
    move = _propose(graph, factors is None, colors, site, kind, scratch.members, key)
    if bulks is not None and shape[0] and move.new != move.old:
        any_hard = True if factors is None else factors.any_hard
        blocks = graph, bulks.sizes, any_hard
        move = _with_block(move, shape, blocks, colors, site, scratch.members, key)
    if move.new == move.old:
        return 0, move.checked
    count, looked = _grow(graph, factors, colors, move, scratch, stamp)
    if count == 0:
        return 0, looked
    members, pair = scratch.members[:count], move.old + move.new
    margin, clashes, shortfall = -math.log(1 - uniform(key, 4)) - move.cost, 0.0, 0
    if factors is not None:
        moved = members, pair
        gain, clashes, shortfall = _weigh(graph, factors, sums.gaps, colors, moved, scratch.stamps)
        margin += gain - factors.beta * clashes
        # From a valid coloring the penalty cannot fall.
        if margin < 0 and is_valid:
            return 0, looked
    touched = scratch.touched[: _gather_shifts(sums, colors, members, move.old, scratch)]
    penalty, broken = _price(sums, prices, totals, touched, move)
    penalty, broken = penalty + prices.gap * shortfall, broken + shortfall
    if prices.strictness * penalty > margin:
        return 0, looked
    for index in range(count):
        colors[members[index]] = pair - colors[members[index]]
    for index in range(touched.shape[0]):
        scope, shift = np.uint32(touched[index, 0]), touched[index, 1]
        totals[scope, np.uint64(column_of(sums, scope, move.old))] -= shift
        totals[scope, np.uint64(column_of(sums, scope, move.new))] += shift
    energies[0] += clashes
    energies[1] += penalty
    return broken, looked


@inline
def _recolor_by_sizes(
    graph: ProblemArrays, sums: SumArrays, unit: Word, state: Word, vertex: Word, key: Word
) -> int:
    """A quicker `_step`, for a recoloring if `Scan.counts_only`.

    `unit` is the price of one unit of distance from a bound, and the factor on the weight for it.
    """
    (colors, totals, energies), (price, odds) = state, unit
    sizes, lows, highs = totals[0], sums.lows[0], sums.highs[0]
    old, new = np.uint64(colors[vertex]), np.uint64(_free_color(graph, colors, vertex, True, key))
    left, joined = sizes[old], sizes[new]
    farther = np.int64(left <= lows[old]) - (left > highs[old])
    farther += np.int64(joined >= highs[new]) - (joined < lows[new])
    chance = (odds if farther > 0 else 1.0) * (odds if farther > 1 else 1.0)
    moves = np.int64(uniform(key, 4) < chance) & (new != old)
    colors[vertex] = new if moves else old
    sizes[old] -= moves
    sizes[new] += moves
    energies[1] += moves * farther * price
    broken = np.int64(left == lows[old]) - (left == highs[old] + 1)
    return moves * (broken + np.int64(joined == highs[new]) - (joined == lows[new] - 1))


@kernel
def scan_pools(
    graph: ProblemArrays,
    factors: Factors | None,
    sums: SumArrays,
    bulks: Bulks | None,
    prices: Prices,
    scan: Scan,
    walkers: Walkers,
    scratch: Scratch,
    key: Word,
) -> None:
    """Make one pass of each chain. `factors` is None if there are only hard edges without gaps.

    A pool is scanned as two interleaved halves at a random offset. In one fixed sequence a vertex
    would pass its color only to those just after it, and each stretch would keep its mix of colors.
    The random start and direction make a pass reversible. A chain that runs out of steps before it
    has made its visits gets a negative `broken`.
    """
    model, paired, stamp = (graph, sums, prices, scratch), scan.mates.shape[1] > 0, 0
    price = prices.scopes[0] if scan.counts_only else 0.0
    unit = price, math.exp(-prices.strictness * price)
    for chain in range(walkers.broken.size):
        colors, counts, broken = walkers.colors[chain], walkers.counts[chain], walkers.broken[chain]
        state = colors, walkers.totals[chain], walkers.energies[chain]
        vertices, end = scan.pools[chain * paired], 0
        while end < colors.size and broken >= 0:
            start, pair, end = end, -1, end if paired else colors.size
            if paired:
                one = np.int64(colors[vertices[start]])
                pair = one + scan.mates[chain, one]
                while end < colors.size and (
                    (colors[vertices[end]] == one) | (colors[vertices[end]] == pair - one)
                ):
                    end += 1
            pool, size = vertices[start:end], end - start
            own = derive(derive(key, walkers.first + chain), start)
            half = (size + 1) // 2
            turn, offset, tick = below(own, 0, size), below(own, 1, half), below(own, 2, 2 * half)
            stride = 1 + below(own, 3, 2) * (2 * half - 2)
            # A fixed number of recolorings could keep the parity of the colors' sum.
            visits, steps = int(size * scan.visits + 2 * uniform(own, 4)), int(size * scan.steps)
            while visits and steps:
                draws, stamp, steps = derive(own, steps), stamp + 1, steps - 1
                tick += stride - 2 * half * (tick + stride >= 2 * half)
                place = (tick >> 1) + (tick & 1) * offset
                place += turn + half * ((tick & 1) - (place >= half))
                place -= size * (place >= size)
                vertex, coin = np.uint64(pool[np.uint64(place)]), uniform(draws, 0)
                kind = np.int64(coin > scan.mix[0]) + (coin > scan.mix[1]) + (coin > scan.mix[2])
                kind |= KEMPE * scan.hubs[vertex]
                if factors is None and bulks is None and kind == 0 and scan.counts_only:
                    broken += _recolor_by_sizes(graph, sums, unit, state, vertex, draws)
                else:
                    site = _site(scan, pool, place, pair, draws)
                    step = draws, stamp, broken == 0
                    change, looked = _step(model, factors, bulks, state, site, kind, step)
                    broken += change
                    counts[1] += max(looked - 1, 0)
                visits -= broken == 0
                counts[0] += 1
                counts[2] += broken == 0
            if visits and scan.visits < scan.steps:
                broken = -1
        walkers.broken[chain] = broken


@kernel
def follow_worms(
    graph: ProblemArrays,
    factors: Factors | None,
    sums: SumArrays,
    bulks: Bulks | None,
    prices: Prices,
    scan: Scan,
    walkers: Walkers,
    scratch: Scratch,
    key: Word,
) -> None:
    """Worm updates: each recoloring takes a vertex out of the color that the last one filled.

    That color is the worm's head. Stratum c has the vertices whose lists allow color c. The moves
    are reversible if the head's law is in proportion to the sizes of the strata.
    """
    model, pool, stamp = (graph, sums, prices, scratch), scan.pools[0], 0
    for chain in range(walkers.broken.size):
        colors, counts, broken = walkers.colors[chain], walkers.counts[chain], walkers.broken[chain]
        state = colors, walkers.totals[chain], walkers.energies[chain]
        own, head = derive(key, walkers.first + chain), np.int64(0)
        while scan.strata[head, 0] + scan.strata[head, 1] <= below(own, 0, pool.size):
            head += 1
        visits = int(colors.size * scan.visits + 2 * uniform(own, 1))
        steps = int(colors.size * scan.steps)
        while visits and steps:
            draws, stamp, steps = derive(own, steps), stamp + 1, steps - 1
            place = scan.strata[head, 0] + below(draws, 1, scan.strata[head, 1])
            if colors[pool[place]] == head:
                site = Site(pool, place, place, place, 1, -1)
                step = draws, stamp, broken == 0
                change = _step(model, factors, None, state, site, 0, step)[0]
                broken, head = broken + change, np.int64(colors[pool[place]])
            visits -= broken == 0
            counts[0] += 1
            counts[2] += broken == 0
        walkers.broken[chain] = -1 if visits and scan.visits < scan.steps else broken
