"""Metropolis–Hastings steps of the penalty chain, whose states may violate bounded sums and gaps.

Every move is a swap of two colors: on one vertex (a recoloring), on two (a trade), on the Kempe
chains of either, or on a heavy vertex and a block of light ones. A step that ends with every rule
kept is a visit.
"""

import math
from typing import NamedTuple

import numpy as np

from kempe.kernels.colorsets import ONE, bit, draw_from_list, list_word, nth_bit
from kempe.kernels.jit import Word, inline, kernel
from kempe.kernels.machine import popcount, prefetch
from kempe.kernels.problem_arrays import ProblemArrays
from kempe.kernels.rng import below, derive, uniform
from kempe.kernels.sums import SumArrays, set_color
from kempe.kernels.swaps import (
    Objective,
    Swap,
    SwapSpace,
    accepts,
    gather_shifts,
    grow,
    make_swap,
    weigh_edges,
    weigh_sums,
)
from kempe.typing import Array

# The bits of a move's kind. With neither, it recolors one vertex.
TRADE, KEMPE = 1, 2
# A vertex of at least this many typical loads is heavy, and one of 0.5 up to this is light.
HEAVY = 1.5
# The columns of `Walkers.counts`.
STEPS, VISITS = range(2)
# In a pool larger than this, the edges and scopes of a vertex so many places ahead are prefetched.
_CACHED, _AHEAD = 1000, 12


class Scan(NamedTuple):
    """The parameters of a penalty chain's pass over the vertices: order, penalty, moves, length."""

    order: Array
    # The factor on each scope's price.
    factors: Array
    # A trade's partner lies within this many places. If `strata` has rows, it lies in the
    # vertex's own stratum instead: each place has its stratum's first place and size.
    reach: int = 1
    strata: Array = np.empty((0, 2), np.uint32)
    # Whether the colors are matched at random, and the vertices of each pair scanned apart.
    paired: bool = False
    # Whether each step recolors a vertex out of the color that the last one filled, as in the
    # worm algorithm. Row c of `strata` then has the places of the vertices that may take color c.
    worm: bool = False
    # The penalty for a broken bound or a missed unit of a gap, and the factor on its slope.
    price: float = 1.0
    steepness: float = 1.0
    # The chance of each kind of move.
    mix: Array = np.eye(4)[0]
    # The pass ends after `sweeps * share` visits for each vertex, and so takes about `sweeps`.
    sweeps: float = 1.0
    share: float = 1.0
    # It is undone after about so many sweeps. With 0, every step counts as a visit.
    patience: float = 0.0


class PenaltyModel(NamedTuple):
    """The graph, bounded sums and constants that all passes of a penalty chain share.

    `beta` multiplies the energy of the edges and the penalty for violated rules.
    """

    graph: ProblemArrays
    sums: SumArrays
    # For each vertex, whether all its moves take its Kempe chain along.
    hubs: Array
    has_hard_edges: bool
    # Whether the only rule is on the numbers of vertices in at most 64 colors.
    counts_only: bool
    # The work of a step, and of each vertex past the first whose edges it reads.
    costs: Array
    beta: float


class Walkers(NamedTuple):
    """The penalty chains' states, with a row or an entry for each chain."""

    colors: Array
    totals: Array
    # A running sum of the edges' energy and the penalty, which is not restored if a pass is undone.
    energies: Array
    keys: Array
    counts: Array


class Workspace(NamedTuple):
    """Scratch arrays for one chain at a time."""

    swaps: SwapSpace
    # The vertices of each pair of colors, pair after pair, and all colors before the pass.
    pools: Array
    saved: Array
    # The colors in a random order, each one's pair in that order, and where each pair's pool ends.
    matching: Array


class Bulks(NamedTuple):
    """The data for block trades, in which a heavy vertex swaps colors with several light ones.

    `sizes` has each vertex's load relative to a typical one. `affordable` is how many vertices such
    a move may examine, on average.
    """

    sizes: Array
    affordable: float


class _PoolPlace(NamedTuple):
    """The vertex at which a step acts, as the index `place` into `pool`, the vertices scanned."""

    pool: Array
    place: int
    # The sum of the pool's two colors, or -1 if it has all colors.
    pair: int


@inline
def _window(scan: Scan, site: _PoolPlace) -> tuple[Word, Word]:
    """Return the range of `site.pool` from which a vertex draws a partner to swap colors with.

    The range is given as its first index and its length, and may wrap around.
    """
    if scan.strata.shape[0] and not scan.worm:
        return np.int64(scan.strata[site.place, 0]), np.int64(scan.strata[site.place, 1])
    reach = min(scan.reach, (site.pool.size + 1) // 2)
    return site.place - reach, 2 * reach + 1


@inline
def _free_color(graph: ProblemArrays, colors: Array, vertex: Word, hard: bool, key: Word) -> Word:
    """Draw a uniform color from the vertex's list, other than its own. It needs q ≤ 64.

    If `hard`, the neighbors' colors are excluded too. If none is left, return its own color.
    """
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
    model: PenaltyModel, scan: Scan, colors: Array, site: _PoolPlace, members: Array, move: Word
) -> Swap:
    """Propose symmetrically to recolor the vertex at `site`, or to swap colors with a partner.

    The one or two vertices go in `members`. `move` is the TRADE and KEMPE flags, whether all edges
    are hard, and a random key.
    """
    (kind, all_hard, key), graph, pool = move, model.graph, site.pool
    vertex = members[0] = np.uint64(pool[np.uint64(site.place)])
    old, size, follows = np.int64(colors[vertex]), 1, model.has_hard_edges
    if kind & TRADE:
        first, width = _window(scan, site)
        place = first + below(key, 1, width - 1)
        place += (place >= site.place) & (width > 1)
        place += pool.size * (np.int64(place < 0) - (place >= pool.size))
        members[1], size = pool[np.uint64(place)], 2
        new = np.int64(colors[members[1]])
    elif site.pair >= 0:
        new = site.pair - old
    elif graph.q <= 64:
        avoids = follows and all_hard and kind < KEMPE
        new, follows = _free_color(graph, colors, vertex, avoids, key), follows and not avoids
    else:
        new = draw_from_list(graph.lists, graph.q, vertex, key, 2)
    most = float(size)
    if kind & KEMPE:
        # A Kempe chain of s vertices is proposed with a chance like 1/s, which keeps steps short.
        degree = np.int64(graph.indptr[vertex + ONE] - graph.indptr[vertex])
        most = (size + degree / graph.q) / (1 - uniform(key, 3))
    return Swap(old, new, size, most * follows, np.inf)


@inline
def _block_shape(
    bulks: Bulks, scan: Scan, site: _PoolPlace, q: int, key: Word
) -> tuple[int, int, int]:
    """Decide whether the vertex at `site`, if heavy, swaps colors with several light ones.

    Return how many light ones, or 0 for no such move, and the first index and the length of the
    range of `site.pool` to draw them from.
    """
    bulk, size = bulks.sizes[site.pool[site.place]], site.pool.size
    if bulk < HEAVY or scan.worm:
        return 0, 0, 0
    count, (first, widest) = int(bulk + uniform(key, 5)), _window(scan, site)
    # A narrower window would hold too few of a color for a good Hastings ratio.
    width = int(min(size, widest, max(2.0 * count * count * q, bulks.affordable)))
    count *= uniform(key, 6) < min(0.5, bulks.affordable / width)
    return count, (first + size + below(key, 7, widest - width + 1)) % size, width


@inline
def _with_block(
    model: PenaltyModel, sizes: Array, colors: Array, members: Array, swap: Swap, block: Word
) -> tuple[Swap, float]:
    """Extend a recoloring to a trade with a uniform set of light vertices of the new color.

    If k are drawn among N, and M light vertices have the old color, the Hastings ratio is C(N, k) /
    C(M + k, k). Return the swap and minus the logarithm of that. `block` is ((k, first index,
    length of the range to draw from), the vertices scanned, a random key).
    """
    ((count, first, width), pool, key), graph = block, model.graph
    found, behind, cost = 0, 0, 0.0
    for place in range(first, first + width):
        vertex = members[1 + found] = pool[place - pool.size * (place >= pool.size)]
        is_old, is_new = colors[vertex] == swap.old, colors[vertex] == swap.new
        light = (is_old | is_new) & (sizes[vertex] >= HEAVY - 1) & (sizes[vertex] < HEAVY)
        # One that a neighbor blocks would spoil the move. The move changes no one's being blocked.
        if model.has_hard_edges and light:
            for slot in range(graph.indptr[vertex], graph.indptr[vertex + ONE]):
                near = colors[graph.indices[np.uint64(slot)]]
                light &= (near != swap.old) & (near != swap.new)
        behind += light & is_old
        found += light & is_new
    if found < count:
        return Swap(swap.old, swap.old, 1, 0.0, np.inf), 0.0
    for done in range(count):
        chosen = 1 + done + below(key, 8 + done, found - done)
        members[1 + done], members[chosen] = members[chosen], members[1 + done]
        cost += math.log((behind + count - done) / (found - done))
    return Swap(swap.old, swap.new, 1 + count, (1.0 + count) * model.has_hard_edges, np.inf), cost


@inline
def _step(
    model: PenaltyModel,
    objective: Objective | None,
    bulks: Bulks | None,
    scan: Scan,
    state: Word,
    site: _PoolPlace,
    move: Word,
) -> tuple[int, float, int]:
    """Take one Metropolis–Hastings step of the penalty chain at the vertex `site`, in place.

    `move` is the TRADE and KEMPE flags and a random key. `state` is a chain's colors, the totals of
    its bounded sums, and a `SwapSpace`. Return the changes in the number of violations and in the
    energy with its penalty, and the number of vertices examined.
    """
    (colors, totals, space), (kind, key), graph, sums = state, move, model.graph, model.sums
    shape, cost = (0, 0, 0), 0.0
    if bulks is not None:
        shape = _block_shape(bulks, scan, site, graph.q, key)
    move = kind * (shape[0] == 0), objective is None, key
    swap = _propose(model, scan, colors, site, space.members, move)
    if bulks is not None and shape[0] and swap.new != swap.old:
        block = shape, site.pool, key
        swap, cost = _with_block(model, bulks.sizes, colors, space.members, swap, block)
    if swap.new == swap.old:
        return 0, 0.0, 0
    size, looked = grow(graph, objective, colors, space, swap, key)
    if size == 0:
        return 0, 0.0, looked
    energy, weights, shortfall = 0.0, 0.0, 0
    if objective is not None:
        energy, weights, shortfall = weigh_edges(graph, objective, colors, space, swap, size)
    touched = space.touched[: gather_shifts(sums, colors, space, swap.old, size)]
    penalty, broken = weigh_sums(sums, scan.factors, scan.steepness, totals, touched, swap)
    energy += scan.price * (penalty + shortfall)
    if not accepts(cost + weights + model.beta * energy, key):
        return 0, 0.0, looked
    make_swap(sums, colors, totals, space.members[:size], touched, swap)
    return broken + shortfall, energy, looked


@inline
def _recolor_by_sizes(
    model: PenaltyModel, colors: Array, sizes: Array, vertex: Word, odds: float, key: Word
) -> tuple[int, int]:
    """Take a Metropolis step at one vertex, where the only rule bounds the color class `sizes`.

    Each unit by which a size misses its bounds multiplies the weight by `odds`. Return the changes
    in the number of violated bounds and in the number of those units.
    """
    lows, highs, old = model.sums.lows[0], model.sums.highs[0], np.uint64(colors[vertex])
    new = np.uint64(_free_color(model.graph, colors, vertex, model.has_hard_edges, key))
    left, joined = sizes[old], sizes[new]
    farther = np.int64(left <= lows[old]) - (left > highs[old])
    farther += np.int64(joined >= highs[new]) - (joined < lows[new])
    chance = (odds if farther > 0 else 1.0) * (odds if farther > 1 else 1.0)
    moves = np.int64(uniform(key, 4) < chance) & (new != old)
    colors[vertex] = new if moves else old
    sizes[old] -= moves
    sizes[new] += moves
    broken = np.int64(left == lows[old]) - (left == highs[old] + 1)
    broken += np.int64(joined == highs[new]) - (joined == lows[new] - 1)
    return moves * broken, moves * farther


@inline
def _sort_into_pairs(order: Array, colors: Array, space: Workspace, key: Word) -> None:
    """Match the colors at random, and sort `order` by pair, stably, into `space.pools`."""
    shuffled, pair_of, ends = space.matching[0], space.matching[1], space.matching[2]
    for color in range(shuffled.size):
        other = below(key, color, color + 1)
        shuffled[color], ends[color] = shuffled[other], 0
        shuffled[other] = color
    for rank in range(shuffled.size):
        pair_of[shuffled[rank]] = rank >> 1
    for place in range(order.size):
        ends[pair_of[colors[place]]] += 1
    start = 0
    for pair in range(ends.size):
        ends[pair], start = start, start + ends[pair]
    for place in range(order.size):
        pair = pair_of[colors[order[place]]]
        space.pools[ends[pair]] = order[place]
        ends[pair] += 1


@inline
def _prefetch(model: PenaltyModel, is_shuffled: bool, pool: Array, place: int, ahead: int) -> None:
    sums, soon = model.sums, pool[min(max(place + ahead, 0), pool.size - 1)]
    prefetch(model.graph.indices, np.int64(model.graph.indptr[soon]))
    if is_shuffled:
        prefetch(sums.starts, pool[min(max(place + 2 * ahead, 0), pool.size - 1)])
        prefetch(sums.scopes, sums.starts[soon])
        prefetch(sums.loads, sums.starts[soon])
        prefetch(sums.loads, sums.starts[soon] + 5)


@inline
def _scan_pool(
    model: PenaltyModel,
    objective: Objective | None,
    bulks: Bulks | None,
    scan: Scan,
    state: Word,
    pool: Word,
    key: Word,
) -> tuple[bool, float, int, int, int]:
    """Take steps at a set of vertices until enough steps have ended in a valid coloring.

    `pool` is the vertices and the sum of their two colors, or -1 if they may take any. Return
    whether that number was reached within the step limit, the change in energy, and the numbers of
    steps, of valid steps, and of vertices read beyond one a step.

    The pool is scanned as two interleaved halves at a random offset. In one fixed sequence a vertex
    would pass its color only to those just after it, and each stretch would keep its mix of colors.
    The random start and direction make a pass reversible, and so does a worm's head that starts
    with a law in proportion to the sizes of the strata.
    """
    head: Word
    (colors, totals, _), (pool, pair) = state, pool
    size, half, head = colors.size if scan.worm else pool.size, (pool.size + 1) // 2, 0
    turn, offset, tick = below(key, 0, pool.size), below(key, 1, half), below(key, 2, 2 * half)
    unit = scan.price * scan.factors[0]
    stride, odds = 1 + below(key, 3, 2) * (2 * half - 2), math.exp(-model.beta * unit)
    while scan.worm and scan.strata[head, 0] + scan.strata[head, 1] <= turn:
        head += 1
    # A fixed number of recolorings could keep the parity of the colors' sum.
    wanted = int(size * scan.sweeps * scan.share + 2 * uniform(key, 4))
    # With no bound on the patience, no path between two valid colorings is too long.
    most = size * scan.patience * (1 - uniform(key, 5)) ** (-1 / 3) if scan.patience else np.inf
    recolors, trades, swaps = scan.mix[0], scan.mix[0] + scan.mix[1], 1 - scan.mix[3]
    broken, energy, steps, visits, looked = 0, 0.0, 0, 0, 0
    while visits < wanted and steps < most:
        draws, steps = derive(key, steps), steps + 1
        tick += stride - 2 * half * (tick + stride >= 2 * half)
        place = (tick >> 1) + (tick & 1) * offset
        place += turn + half * ((tick & 1) - (place >= half))
        place -= pool.size * (place >= pool.size)
        if size > _CACHED:
            _prefetch(model, scan.paired, pool, place, _AHEAD if stride == 1 else -_AHEAD)
        if scan.worm:
            place = scan.strata[head, 0] + below(draws, 1, scan.strata[head, 1])
        vertex, coin = np.uint64(pool[np.uint64(place)]), uniform(draws, 0)
        kind = np.int64(coin > recolors) + (coin > trades) + (coin > swaps)
        kind = 0 if scan.worm else kind | KEMPE * model.hubs[vertex]
        if not scan.worm or colors[vertex] == head:
            if objective is None and bulks is None and kind == 0 and model.counts_only:
                change, units = _recolor_by_sizes(model, colors, totals[0], vertex, odds, draws)
                broken, energy = broken + change, energy + units * unit
            else:
                site, move = _PoolPlace(pool, place, pair), (kind, draws)
                change, rise, read = _step(model, objective, bulks, scan, state, site, move)
                broken, energy, looked = broken + change, energy + rise, looked + max(read - 1, 0)
            head = np.int64(colors[vertex])
        visits += (broken == 0) | (scan.patience == 0)
    return visits == wanted, energy, steps, visits, looked


@kernel
def run_pass(
    model: PenaltyModel,
    objective: Objective | None,
    bulks: Bulks | None,
    scan: Scan,
    walkers: Walkers,
    space: Workspace,
    turn: int,
) -> float:
    """Take each penalty chain through one pass over the vertices, as `scan` specifies.

    `turn` numbers the pass, and selects its random bits. Return the cost in estimated nanoseconds
    of one core. `objective` is None if all edges are merely hard, and there are no weights. If a
    set of vertices takes too many steps, its colors are restored, which preserves the law since the
    reverse of a pass is equally long.
    """
    work, shuffled, q = 0.0, space.matching[0], model.graph.q
    for chain in range(walkers.keys.size):
        colors, totals = walkers.colors[chain], walkers.totals[chain]
        state, key, end = (colors, totals, space.swaps), derive(walkers.keys[chain], turn), 0
        for vertex in range(colors.size if scan.patience else 0):
            space.saved[vertex] = colors[vertex]
        if scan.paired:
            _sort_into_pairs(scan.order, colors, space, key)
        for number in range(q // 2 if scan.paired else 1):
            pool, pair = scan.order, -1
            if scan.paired:
                start, end = end, space.matching[2, number]
                pool, pair = space.pools[start:end], shuffled[2 * number] + shuffled[2 * number + 1]
            if pool.size == 0:
                continue
            ended, energy, steps, visits, looked = _scan_pool(
                model, objective, bulks, scan, state, (pool, pair), derive(key, number)
            )
            for place in range(0 if ended else pool.size):
                set_color(model.sums, colors, totals, pool[place], space.saved[pool[place]])
            walkers.energies[chain] += energy
            walkers.counts[chain, STEPS] += steps
            walkers.counts[chain, VISITS] += visits
            work += steps * model.costs[0] + looked * model.costs[1]
    return work
