"""The single-site updates in SIMD instructions: across chains, across vertices or across colors.

Each works with a chain's first 16 random bits (its digit) and with rounded weights. It leaves an
update undecided, for the scalar rule to make, unless the digit clears every threshold by more than
the rounding. So a path never depends on which code made it.
"""

import math
from collections.abc import Callable
from typing import Any

from kempe.kernels.chains.potts_updates import COLORS_AT_ONCE
from kempe.kernels.chains.updates import CHAINS_PER_KEY, DIGIT_BITS
from kempe.kernels.chains.variants import BY_SETS, LANE, METROPOLIS, UNEVEN, UNIFORM, WIDE, WIDTH
from kempe.kernels.chains.vector_site import LOG2_E, VectorSite, random_bits, successive_digits
from kempe.kernels.jit import cgutils, inline, intrinsic, types
from kempe.kernels.vectors import I64, Floats, Variable, Vector, counting
from kempe.typing import Array

_BASE = 2**DIGIT_BITS
# Neighbors of one color are counted in 16 bits, so a vertex with more is left undecided.
_MOST_COUNTED = 2**15 - 1
_COLORS_IN_A_PASS = 4
# Lanes make fewer attempts by rejection than the scalar rule does at any q > 64.
_ATTEMPTS = 15


def _nth_bit(mask: Vector, rank: Vector) -> Vector:
    """The position of set bit number `rank` of each lane, found by halving the lanes' width."""
    if mask.bits == 8:
        for cleared in range(7):
            mask &= mask - rank.compare(">", cleared, signed=True).resized(8)
        return (~mask & (mask - 1)).popcount()
    half = mask.bits // 2
    low, high = mask.resized(half), (mask >> half).resized(half)
    in_low = low.popcount().resized(8)
    upper = rank.compare(">=", in_low, signed=True)
    found = _nth_bit(upper.choose(high, low), rank - upper.choose(in_low, 0))
    return upper.choose(found + half, found)


def _draw_bit(free: Vector, digits: Vector) -> tuple[Vector, Vector]:
    """The position of a uniform set bit of each lane, and the lanes that need more random bits."""
    count = free.popcount().resized(DIGIT_BITS)
    rank = digits.multiply_high(count).resized(8)
    return _nth_bit(free, rank), (digits * count).compare(">", ~count + 1)


def _taken_colors(site: VectorSite, width: int) -> Vector:
    """The neighbors' colors in each lane, as the bits of a mask."""
    taken = Variable(site.filled(0, width))
    if width != 16 or site.shifts_16_bits:
        with site.neighbors() as (_, colors):
            taken.set(taken.get() | site.filled(1, width) << colors.resized(width))
        return taken.get()
    low, high = Variable(site.filled(0, 8)), Variable(site.filled(0, 8))
    with site.neighbors() as (_, colors):
        bits = site.filled(1, 8) << (colors & 7)
        upper = colors.compare(">", 7, signed=True).choose(bits, 0)
        low.set(low.get() | bits ^ upper)
        high.set(high.get() | upper)
    return low.get().resized(16) | high.get().resized(16) << 8


def _free_color_row(site: VectorSite, digits: Vector, width: int) -> tuple[Vector, Vector]:
    """Emit, in each SIMD lane, a uniform draw of an allowed color that no neighbor has (q ≤ 64).

    `digits` has 16 random bits for each lane. Return the new colors, and flags for the lanes that
    need more bits.
    """
    builder = site.builder
    listed = Variable(site.splat(builder.lshr(I64(-1), builder.sub(I64(64), site.q)), width))
    with site.if_listed() as words:
        listed.set(site.splat(builder.load(words), width))
    return _draw_bit(listed.get() & ~_taken_colors(site, width), digits)


def _rejection_row(site: VectorSite, keys: Vector, time: Any) -> tuple[Vector, Vector]:
    """Emit, in each SIMD lane, rejection sampling of an allowed color that no neighbor has.

    It serves q > 64. Return the new colors, and flags for the lanes whose attempts all failed.
    """
    builder, places = site.builder, [divmod(lane, CHAINS_PER_KEY) for lane in range(site.lanes)]
    shared = keys.shuffled([key for key, _ in places])
    own_keys = random_bits(random_bits(shared, I64(0), [~lane for _, lane in places]), time)
    colors, waiting = Variable(site.filled(0, site.bits)), Variable(site.filled(1, 1))
    with (
        counting(builder, I64(0), I64(_ATTEMPTS)) as attempt,
        builder.if_then(builder.icmp_unsigned("!=", waiting.get().as_word(), I64(0))),
    ):
        word, q = random_bits(own_keys, attempt), site.splat(site.q, 32).resized(64)
        # The upper half of word · q, from products of 32 bits.
        drawn = ((word >> 32) * q + ((word & 2**32 - 1) * q >> 32)) >> 32
        offered, nearest = drawn.resized(site.bits), Variable(site.filled(-1, site.bits))
        with site.if_listed() as words:
            listed = Vector.gather(words, drawn >> 6) >> (drawn & 63)
            nearest.set((listed & 1).resized(site.bits))
        with site.neighbors() as (_, around):
            nearest.set(nearest.get().minimum(around ^ offered))
        colors.set(waiting.get().choose(offered, colors.get()))
        waiting.set(waiting.get() & nearest.get().compare("==", 0))
    return colors.get(), waiting.get()


def _exp(logarithms: Floats) -> Floats:
    return (logarithms.narrowed() * LOG2_E).exp2()


def _weights_of_counts(site: VectorSite, excess: Vector) -> Floats:
    return (excess.floats() * (site.beta * -LOG2_E).maximum(-1000).narrowed()).exp2()


def _window(digits: Vector, total: Floats) -> tuple[Floats, Floats]:
    """Bound u · `total` from both sides, for a uniform u whose top 16 bits are `digits`.

    The bounds are widened by more than all rounding errors.
    """
    start, cell = digits.floats(), total * (1 / _BASE)
    return (start - 1) * cell, (start + 2) * cell


def _listed_colors(site: VectorSite, ranks: Vector, count: Any) -> Vector:
    """Return, for each lane, color number `ranks` of the vertex's list of `count` colors."""
    colors = Variable(ranks)
    short = site.builder.icmp_signed("<", count, site.q)
    with site.builder.if_then(short), site.each_color(allowed=False) as gap:
        past = colors.get().compare(">=", site.splat(gap, site.bits))
        colors.set(colors.get() + past.resized(site.bits))
    return colors.get()


def _even_thresholds(site: VectorSite, own: Vector, new: Vector, powers: Any) -> tuple[Vector, Any]:
    """Emit each lane's Metropolis acceptance threshold for `own` to `new`, at equal couplings.

    Return 2**16 times the chance, rounded down, and a bound on the rounding error. With x =
    exp(-beta), the chance is x**k for k more clashes: the product of `powers[b]` over the bits b of
    k.
    """
    builder, (after, before) = site.builder, site.counts(new, own)
    most = site.least(site.degree, builder.zext(site.at(powers, I64(DIGIT_BITS)), I64))
    more = after.excess_over(before).minimum(site.splat(most, 16))
    places = builder.sub(I64(64), builder.ctlz(most, cgutils.false_bit))
    first = Vector.splat(builder, site.at(powers, I64(0)), site.lanes)
    thresholds = Variable((more & 1).compare("!=", 0).choose(first, _BASE - 1))
    with counting(builder, I64(1), places) as place:
        power = Vector.splat(builder, site.at(powers, place), site.lanes)
        has_bit = (more & site.splat(builder.shl(I64(1), place), 16)).compare("!=", 0)
        thresholds.set(has_bit.choose(thresholds.get().multiply_high(power), thresholds.get()))
    return thresholds.get(), builder.add(builder.shl(places, I64(1)), I64(2))


def _uneven_chances(site: VectorSite, own: Vector, new: Vector) -> Floats:
    after, before = site.clash_sums(new, own)
    preference = Variable(site.floats(0, 64))
    with site.if_weighted() as logs:
        preference.set(Floats.gather(logs, new) - Floats.gather(logs, own))
    return _exp((preference.get() - site.beta * (after - before)).minimum(0))


def _metropolis_row(
    site: VectorSite, digits: Vector, count: Any, powers: Any, uneven: bool
) -> tuple[Vector, Vector]:
    """Emit a Metropolis update of one vertex in each SIMD lane, from the 16-bit `digits`.

    `count` is the size of its list, and `uneven` tells whether there are weights or unequal
    couplings. Return the new colors, and flags for the lanes that 16 random bits cannot decide.
    """
    own, counts = site.colors_of(site.vertex), site.splat(count, DIGIT_BITS)
    new = _listed_colors(site, digits.multiply_high(counts).resized(site.bits), count)
    # The fraction that decides acceptance lies from `low` up to `high`, unless that wraps around.
    low = digits * counts
    high = low + counts
    if uneven:
        thresholds = _uneven_chances(site, own, new) * _BASE
        accepted = (high.floats() + 1).compare("<=", thresholds)
        refused = (low.floats() - 1).compare(">=", thresholds)
    else:
        floors, rounding = _even_thresholds(site, own, new, powers)
        accepted = high.compare("<", floors)
        refused = low.excess_over(floors).compare(">", site.splat(rounding, DIGIT_BITS))
    return accepted.choose(new, own), high.compare("<", low) | ~(accepted | refused)


def _heat_bath_row(site: VectorSite, digits: Vector, uneven: bool) -> tuple[Vector, Vector]:
    """Emit a heat-bath update of one vertex in each SIMD lane, from the 16-bit `digits`.

    `uneven` tells whether there are weights or unequal couplings. Return the new colors, and flags
    for the lanes that 16 random bits cannot decide.
    """
    weight = _uneven_weights(site) if uneven else _even_weights(site)
    total, running = Variable(site.floats(0, 32)), Variable(site.floats(0, 32), COLORS_AT_ONCE)
    with counting(site.builder, I64(0), site.q) as color:
        with site.builder.if_then(site.allows(color)):
            total.set(total.get() + weight(color))
        running.set(total.get(), color)
    bounds = _window(digits, total.get())
    ranks = [Variable(site.filled(0, 32)) for _ in bounds]
    with counting(site.builder, I64(0), site.q) as color:
        for rank, bound in zip(ranks, bounds, strict=True):
            rank.set(rank.get() + running.get(color).compare("<=", bound).resized(32))
    low, high = (rank.get().resized(8) for rank in ranks)
    return low, low.compare("!=", high)


def _even_weights(site: VectorSite) -> Callable[[Any], Floats]:
    """Emit code that counts the vertex's neighbors of each color, for equal couplings.

    Return a function that emits a color's heat-bath weight in each lane, relative to the largest.
    """
    counts, least = Variable(site.filled(0, 16), COLORS_AT_ONCE), Variable(site.filled(-1, 16))
    with counting(site.builder, I64(0), site.q, _COLORS_IN_A_PASS) as first:
        colors = [site.builder.add(first, I64(step)) for step in range(_COLORS_IN_A_PASS)]
        found = site.counts(*(site.splat(color, 8) for color in colors))
        for color, count in zip(colors, found, strict=True):
            counts.set(count, color)
    with site.each_color() as color:
        least.set(least.get().minimum(counts.get(color)))
    return lambda color: _weights_of_counts(site, counts.get(color) - least.get())


def _uneven_weights(site: VectorSite) -> Callable[[Any], Floats]:
    """Emit each allowed color's log weight at the vertex, for any couplings and color weights.

    Return a function that emits a color's heat-bath weight in each lane, relative to the largest.
    """
    values = Variable(site.floats(0, 64), COLORS_AT_ONCE)
    least, top = Variable(site.floats(math.inf, 64)), Variable(site.floats(-math.inf, 64))
    with site.each_color() as color:
        (sums,) = site.clash_sums(site.splat(color, 8))
        values.set(sums, color)
        least.set(least.get().minimum(sums))
    with site.each_color() as color:
        values.set(site.beta * (least.get() - values.get(color)), color)
        with site.if_weighted() as logs:
            own = Floats.splat(site.builder, site.at(logs, color), site.lanes)
            values.set(values.get(color) + own, color)
        top.set(top.get().maximum(values.get(color)))
    return lambda color: _exp(values.get(color) - top.get())


@inline
def fill_powers(beta: float, powers: Array) -> None:
    """Fill `powers` with the 16-bit fixed-point powers of x = exp(-beta) that Metropolis needs.

    Entry b < 16 is ⌊2**16 · x**(2**b)⌋. Entry 16 is the least k with x**k < 2**-16, capped at
    `_MOST_COUNTED`.
    """
    for place in range(DIGIT_BITS):
        powers[place] = min(_BASE * math.exp(-beta * (1 << place)), _BASE - 1)
    powers[DIGIT_BITS] = min(math.log(_BASE) / beta + 1, _MOST_COUNTED)


def _too_many_to_count(site: VectorSite) -> Any:
    return site.builder.icmp_signed(">", site.degree, I64(_MOST_COUNTED))


@intrinsic(prefer_literal=True)
def update_row(
    typing: Any, problem: Any, factors: Any, rows: Any, vertex: Any, draw: Any, variant: Any
) -> Any:
    """Make a heat-bath or Metropolis update of one vertex in every SIMD lane.

    The bit flags of `variant` select the rule. Return a bit mask of the lanes whose update the
    vector code could not decide, and scalar code must make. `draw` holds the source of random bits
    (keys and a step number), the size of the vertex's list, and a table of powers of exp(-beta).
    """
    flags = variant.literal_value

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        site = VectorSite(context, builder, signature.args, args, flags // LANE)
        (source, count, powers), uneven = site.others[0], bool(flags & UNEVEN)
        if flags & BY_SETS:
            digits = successive_digits(builder, source, site.lanes)
        else:
            digits = random_bits(site.keys(source[0]), source[1]).reinterpreted(DIGIT_BITS)
        if flags & METROPOLIS:
            colors, undecided = _metropolis_row(site, digits, count, powers.data, uneven)
        elif not flags & UNIFORM:
            colors, undecided = _heat_bath_row(site, digits, uneven)
        elif flags & WIDE:
            colors, undecided = _rejection_row(site, site.keys(source[0]), source[1])
        else:
            colors, undecided = _free_color_row(site, digits, flags & WIDTH)
        if flags & METROPOLIS or not flags & UNIFORM:
            undecided |= site.splat(_too_many_to_count(site), 1)
        undecided.choose(site.colors_of(site.vertex), colors).store(site.row(site.vertex))
        return undecided.as_word()

    return types.uint64(problem, factors, rows, types.int64, draw, variant), emit


@intrinsic(prefer_literal=True)
def draw_free_colors(typing: Any, free: Any, draw: Any, variant: Any) -> Any:
    """Replace each bit mask `free[i]` by a uniform one of its colors, in SIMD lanes.

    `draw` is a chain's (key, lane, time), and mask i uses the random bits of step time + i. Return
    a bit mask of the entries that 16 random bits cannot decide.
    """
    lanes, width = variant.literal_value // LANE, variant.literal_value & WIDTH

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        masks = context.make_array(free)(context, builder, args[0]).data
        digits = successive_digits(builder, cgutils.unpack_tuple(builder, args[1]), lanes)
        colors, undecided = _draw_bit(Vector.load(builder, masks, lanes, 64).resized(width), digits)
        colors.resized(64).store(masks)
        return undecided.as_word()

    return types.uint64(free, draw, variant), emit


@intrinsic(prefer_literal=True)
def heat_bath_by_colors(
    typing: Any, problem: Any, factors: Any, colors: Any, vertex: Any, draw: Any, variant: Any
) -> Any:
    """Draw a vertex's heat-bath color in one chain, with a SIMD lane for each of q ≤ 64 colors.

    `draw` is the vertex's list as a bit mask, and 16 random bits. Return -1 if scalar code must
    decide. Rows of weights must be padded to the number of lanes.
    """
    lanes = variant.literal_value & WIDTH

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        site = VectorSite(context, builder, signature.args, args, lanes)
        (allowed, digit), palette = site.others[0], Vector.constant(builder, range(lanes), 8)
        listed = Vector.of_bits(builder, allowed, lanes)
        if variant.literal_value & UNEVEN:
            sums = listed.choose(site.clash_sums(palette)[0], math.inf)
            values = Variable(site.beta * (sums.across("minimum") - sums))
            with site.if_weighted() as logs:
                values.set(values.get() + Floats.load(builder, logs, lanes, 64))
            weights = _exp(values.get() - values.get().across("maximum"))
        else:
            (counts,) = site.counts(palette)
            excess = counts - listed.choose(counts, -1).across("minimum")
            weights = listed.choose(_weights_of_counts(site, excess), 0)
        running = weights.running_sums()
        bounds = _window(site.splat(digit, DIGIT_BITS), running.shuffled([lanes - 1] * lanes))
        low, high = (running.compare("<=", bound).as_word() for bound in bounds)
        undecided = builder.or_(builder.icmp_unsigned("!=", low, high), _too_many_to_count(site))
        return builder.select(undecided, I64(-1), builder.ctpop(low))

    return types.int64(problem, factors, colors, types.int64, draw, variant), emit


@intrinsic(prefer_literal=True)
def add_clashes(
    typing: Any, problem: Any, factors: Any, rows: Any, vertex: Any, totals: Any, width: Any
) -> Any:
    """Add each lane's clashes at a vertex to `totals`: counts to uint32, couplings to float64."""
    lanes = width.literal_value

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        site = VectorSite(context, builder, signature.args, args, lanes)
        own, target = site.colors_of(site.vertex), site.others[0].data
        if totals.dtype == types.float64:
            (sums,) = site.clash_sums(own)
            (Floats.load(builder, target, lanes, 64) + sums).store(target)
        else:
            (counts,) = site.counts(own, bits=32)
            (Vector.load(builder, target, lanes, 32) + counts).store(target)

    return types.void(problem, factors, rows, types.int64, totals, width), emit
