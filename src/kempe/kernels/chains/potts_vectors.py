"""The rules of `potts_updates` in vector instructions: across 64 chains, or across one's colors.

Each works with a chain's 16-bit digit and rounded weights, and marks an update as undecided
unless the digit clears every threshold by more than the rounding. So a path never depends on
which code made it. In lanes, `state[block, v, lane]` is a color, in one byte.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from llvmlite import ir

from kempe.kernels.chains.lanes import LOOKAHEAD, emit_digits, emit_successive_digits
from kempe.kernels.chains.potts_updates import COLORS_AT_ONCE
from kempe.kernels.chains.updates import CHAINS_PER_KEY, DIGIT_BITS
from kempe.kernels.jit import cgutils, intrinsic, types
from kempe.kernels.machine import emit_prefetch
from kempe.kernels.vectors import I64, Floats, Variable, Vector, counting

# A rule is a sum of these. UNEVEN is for couplings or weights that are not all 1.
# WIDE is for hard colorings in lanes with q > 64, and BY_SETS for `set_scans`.
METROPOLIS, UNEVEN, WIDE, BY_SETS = 1, 2, 4, 8
# Without UNEVEN, neighbors are counted in 16 bits: a vertex with more is left undecided.
MOST_COUNTED = 2**15 - 1

_BASE = 2**DIGIT_BITS
_LOG2_E = 1 / math.log(2)
_MOST_IN_A_BYTE = 255
_CACHED_BYTES = 2**19
_COLORS_IN_A_PASS = 4
_I8 = ir.IntType(8)


class _Site:
    """Emits the LLVM code that reads one vertex, from the first four arguments of an intrinsic.

    They are the problem, its factors, the colors (a row of `lanes` for each vertex) and the
    vertex. Its vectors have `width` lanes.
    """

    def __init__(self, context: Any, builder: Any, kinds: Any, args: Any, width: int) -> None:
        def fields(place: int) -> list[Any]:
            values = cgutils.unpack_tuple(builder, args[place])
            return [
                context.make_array(kind)(context, builder, value)
                if isinstance(kind, types.Array)
                else value
                for kind, value in zip(kinds[place], values, strict=True)
            ]

        self.builder, self.width, self.vertex = builder, width, args[3]
        indptr, self._indices, self._lists, self.q = fields(0)[:4]
        self._beta, self._couplings, self._log_weights = fields(1)
        colors = context.make_array(kinds[2])(context, builder, args[2])
        self._colors, self._cells = colors.data, colors.nitems
        self._lanes = width if kinds[2].ndim == 2 else 1
        self.start = self._whole(indptr.data, self.vertex)
        self.end = self._whole(indptr.data, builder.add(self.vertex, I64(1)))
        self.degree = builder.sub(self.end, self.start)

    def at(self, pointer: Any, index: Any) -> Any:
        return self.builder.load(self.builder.gep(pointer, [index]))

    def _whole(self, pointer: Any, index: Any) -> Any:
        return self.builder.zext(self.at(pointer, index), I64)

    def least(self, first: Any, second: Any) -> Any:
        return self.builder.select(self.builder.icmp_signed("<", first, second), first, second)

    def _any(self, array: Any) -> Any:
        return self.builder.icmp_signed(">", array.nitems, I64(0))

    def splat(self, whole: Any, bits: int) -> Vector:
        return Vector.splat(self.builder, self.builder.trunc(whole, ir.IntType(bits)), self.width)

    def filled(self, value: int, bits: int) -> Vector:
        return Vector.constant(self.builder, [value] * self.width, bits)

    def floats(self, value: float, bits: int) -> Floats:
        return Floats.constant(self.builder, [float(value)] * self.width, bits)

    @property
    def beta(self) -> Floats:
        return Floats.splat(self.builder, self._beta, self.width)

    def row(self, vertex: Any) -> Any:
        return self.builder.gep(self._colors, [self.builder.mul(vertex, I64(self._lanes))])

    def colors_of(self, vertex: Any) -> Vector:
        if self._lanes == 1:
            return Vector.splat(self.builder, self.builder.load(self.row(vertex)), self.width)
        return Vector.load(self.builder, self.row(vertex), self.width, 8)

    def fetch_ahead(self) -> None:
        """Start loading the rows that the next vertices need, unless all rows fit the cache."""
        builder = self.builder
        with (
            builder.if_then(builder.icmp_signed(">", self._cells, I64(_CACHED_BYTES))),
            counting(builder, self.start, self.end) as slot,
        ):
            ahead = self._whole(self._indices.data, builder.add(slot, I64(LOOKAHEAD)))
            emit_prefetch(builder, self.row(ahead))

    @contextmanager
    def _neighbors(self, start: Any, end: Any) -> Iterator[tuple[Any, Vector]]:
        with counting(self.builder, start, end) as slot:
            yield slot, self.colors_of(self._whole(self._indices.data, slot))

    def counts(self, *wanted: Vector, bits: int = 16) -> list[Vector]:
        """For each vector of colors, each lane's number of neighbors of that color."""
        builder = self.builder
        # Given a constant 1, LLVM would make two instructions of each masked addition.
        one = self.splat(builder.zext(self._any(self._indices), I64), 8)

        def count_from(start: Any) -> list[Vector]:
            parts = [Variable(self.filled(0, 8)) for _ in wanted]
            end = self.least(builder.add(start, I64(_MOST_IN_A_BYTE)), self.end)
            with self._neighbors(start, end) as (_, colors):
                for part, color in zip(parts, wanted, strict=True):
                    part.set(colors.compare("==", color).choose(part.get() + one, part.get()))
            return [part.get().resized(bits) for part in parts]

        totals = [Variable(part) for part in count_from(self.start)]
        rest = builder.add(self.start, I64(_MOST_IN_A_BYTE))
        with counting(builder, rest, self.end, _MOST_IN_A_BYTE) as start:
            for total, part in zip(totals, count_from(start), strict=True):
                total.set(total.get() + part)
        return [total.get() for total in totals]

    def clash_sums(self, *wanted: Vector) -> list[Floats]:
        """For each vector of colors, each lane's sum of couplings to neighbors of that color."""
        builder, sums = self.builder, [Variable(self.floats(0, 64)) for _ in wanted]
        given, one = self._any(self._couplings), Variable(Floats.constant(builder, [1.0], 64))
        unit = builder.bitcast(one.address(), self._couplings.data.type)
        source = builder.select(given, self._couplings.data, unit)
        with self._neighbors(self.start, self.end) as (slot, colors):
            strength = self.at(source, builder.select(given, slot, I64(0)))
            strengths = Floats.splat(builder, strength, self.width)
            for total, color in zip(sums, wanted, strict=True):
                clashing = colors.compare("==", color)
                total.set(clashing.choose(total.get() + strengths, total.get()))
        return [total.get() for total in sums]

    def allows(self, color: Any) -> Any:
        builder = self.builder
        allowed = cgutils.alloca_once_value(builder, cgutils.true_bit)
        with builder.if_then(self._any(self._lists)):
            row = builder.mul(self.vertex, builder.extract_value(self._lists.shape, 1))
            word = self.at(self._lists.data, builder.add(row, builder.lshr(color, I64(6))))
            shifted = builder.lshr(word, builder.and_(color, I64(63)))
            builder.store(builder.trunc(shifted, ir.IntType(1)), allowed)
        return builder.load(allowed)

    @contextmanager
    def each_color(self, allowed: bool = True) -> Iterator[Any]:
        """A loop over the colors of the vertex's list, or over the others."""
        with counting(self.builder, I64(0), self.q) as color:
            listed = self.allows(color)
            with self.builder.if_then(listed if allowed else self.builder.not_(listed)):
                yield color

    @contextmanager
    def if_weighted(self) -> Iterator[Any]:
        """A branch that is taken if there are weights. It gives the vertex's row of logarithms."""
        builder, table = self.builder, self._log_weights
        with builder.if_then(self._any(table)):
            rows, columns = cgutils.unpack_tuple(builder, table.shape)
            row = self.least(self.vertex, builder.sub(rows, I64(1)))
            yield builder.gep(table.data, [builder.mul(row, columns)])

    def weights_of_counts(self, excess: Vector) -> Floats:
        rate = (self.beta * -_LOG2_E).maximum(-1000).narrowed()
        return (excess.floats() * rate).exp2()


def _exp(logarithms: Floats) -> Floats:
    return (logarithms.narrowed() * _LOG2_E).exp2()


def _window(digits: Vector, total: Floats) -> tuple[Floats, Floats]:
    """Bounds on the uniform fraction times `total`, widened by more than all rounding."""
    start, cell = digits.floats(), total * (1 / _BASE)
    return (start - 1) * cell, (start + 2) * cell


def _listed_colors(site: _Site, ranks: Vector, count: Any) -> Vector:
    """The colors with these ranks in the vertex's list, which has `count`."""
    colors = Variable(ranks)
    short = site.builder.icmp_signed("<", count, site.q)
    with site.builder.if_then(short), site.each_color(allowed=False) as gap:
        colors.set(colors.get() + colors.get().compare(">=", site.splat(gap, 8)).resized(8))
    return colors.get()


def _even_thresholds(site: _Site, own: Vector, new: Vector, powers: Any) -> tuple[Vector, Any]:
    """2**16 times the chance of accepting, rounded down, and a bound on what rounding took.

    The chance is x**k for k more clashes: the product of `powers[b]` over the bits b of k.
    """
    builder, (after, before) = site.builder, site.counts(new, own)
    most = site.least(site.degree, builder.zext(site.at(powers, I64(DIGIT_BITS)), I64))
    more = after.excess_over(before).minimum(site.splat(most, 16))
    places = builder.sub(I64(64), builder.ctlz(most, cgutils.false_bit))
    first = Vector.splat(builder, site.at(powers, I64(0)), site.width)
    thresholds = Variable((more & 1).compare("!=", 0).choose(first, _BASE - 1))
    with counting(builder, I64(1), places) as place:
        power = Vector.splat(builder, site.at(powers, place), site.width)
        has_bit = (more & site.splat(builder.shl(I64(1), place), 16)).compare("!=", 0)
        thresholds.set(has_bit.choose(thresholds.get().multiply_high(power), thresholds.get()))
    return thresholds.get(), builder.add(builder.shl(places, I64(1)), I64(2))


def _uneven_chances(site: _Site, own: Vector, new: Vector) -> Floats:
    builder = site.builder
    after, before = site.clash_sums(new, own)
    preference = Variable(site.floats(0, 64))
    with site.if_weighted() as logs:
        sides = [builder.bitcast(Variable(side).address(), _I8.as_pointer()) for side in (new, own)]
        differences = builder.bitcast(preference.address(), logs.type)
        with counting(builder, I64(0), I64(site.width)) as lane:
            pair = (site.at(logs, builder.zext(site.at(side, lane), I64)) for side in sides)
            builder.store(builder.fsub(*pair), builder.gep(differences, [lane]))
    return _exp((preference.get() - site.beta * (after - before)).minimum(0))


def _metropolis_row(
    site: _Site, digits: Vector, count: Any, powers: Any, uneven: bool
) -> tuple[Vector, Vector]:
    """Emit a Metropolis update in each lane. Return the new colors and the undecided lanes."""
    own, counts = site.colors_of(site.vertex), site.splat(count, DIGIT_BITS)
    new = _listed_colors(site, digits.multiply_high(counts).resized(8), count)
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


def _heat_bath_row(site: _Site, digits: Vector, uneven: bool) -> tuple[Vector, Vector]:
    """Emit a heat-bath update in each lane. Return the new colors and the undecided lanes."""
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


def _even_weights(site: _Site) -> Callable[[Any], Floats]:
    """Emit the counts of all colors. Return what emits one color's weights."""
    counts, least = Variable(site.filled(0, 16), COLORS_AT_ONCE), Variable(site.filled(-1, 16))
    with counting(site.builder, I64(0), site.q, _COLORS_IN_A_PASS) as first:
        colors = [site.builder.add(first, I64(step)) for step in range(_COLORS_IN_A_PASS)]
        found = site.counts(*(site.splat(color, 8) for color in colors))
        for color, count in zip(colors, found, strict=True):
            counts.set(count, color)
    with site.each_color() as color:
        least.set(least.get().minimum(counts.get(color)))
    return lambda color: site.weights_of_counts(counts.get(color) - least.get())


def _uneven_weights(site: _Site) -> Callable[[Any], Floats]:
    """Emit the logarithms of all colors' weights. Return what emits one color's weights."""
    values = Variable(site.floats(0, 64), COLORS_AT_ONCE)
    least, top = Variable(site.floats(math.inf, 64)), Variable(site.floats(-math.inf, 64))
    with site.each_color() as color:
        (sums,) = site.clash_sums(site.splat(color, 8))
        values.set(sums, color)
        least.set(least.get().minimum(sums))
    with site.each_color() as color:
        values.set(site.beta * (least.get() - values.get(color)), color)
        with site.if_weighted() as logs:
            own = Floats.splat(site.builder, site.at(logs, color), site.width)
            values.set(values.get(color) + own, color)
        top.set(top.get().maximum(values.get(color)))
    return lambda color: _exp(values.get(color) - top.get())


def _data(context: Any, builder: Any, kinds: Any, args: Any, place: int) -> Any:
    return context.make_array(kinds[place])(context, builder, args[place]).data


@intrinsic(prefer_literal=True)
def update_row(
    typing: Any,
    problem: Any,
    factors: Any,
    rows: Any,
    vertex: Any,
    draw: Any,
    powers: Any,
    rule: Any,
    width: Any,
) -> Any:
    """Update one vertex in every lane. Return, as bits, the lanes that are left as they were.

    `draw` is the block's keys, the time, and the size of the vertex's list. With BY_SETS the lanes
    are steps of one chain, and a tuple of its key, lane and time stands for the first two. `powers`
    is as `potts_scans.fill_powers` leaves it. Heat-bath needs q ≤ 64.
    """
    lanes, uneven = width.literal_value, bool(rule.literal_value & UNEVEN)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        site = _Site(context, builder, signature.args, args, lanes)
        *drawn, count = cgutils.unpack_tuple(builder, args[4])
        if rule.literal_value & BY_SETS:
            digits = emit_successive_digits(builder, drawn[0], lanes)
        else:
            keys = _data(context, builder, draw, drawn, 0)
            digits = emit_digits(Vector.load(builder, keys, lanes // CHAINS_PER_KEY, 64), drawn[1])
        site.fetch_ahead()
        if rule.literal_value & METROPOLIS:
            table = _data(context, builder, signature.args, args, 5)
            colors, undecided = _metropolis_row(site, digits, count, table, uneven)
        else:
            colors, undecided = _heat_bath_row(site, digits, uneven)
        undecided.choose(site.colors_of(site.vertex), colors).store(site.row(site.vertex))
        return undecided.as_word()

    return types.uint64(problem, factors, rows, types.int64, draw, powers, rule, width), emit


@intrinsic(prefer_literal=True)
def quick_heat_bath(
    typing: Any,
    problem: Any,
    factors: Any,
    colors: Any,
    vertex: Any,
    allowed: Any,
    digit: Any,
    rule: Any,
    width: Any,
) -> Any:
    """One chain's new color, with a lane for each of q ≤ `width` colors; or -1 if undecided."""
    lanes = width.literal_value

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        site = _Site(context, builder, signature.args, args, lanes)
        palette, listed = (
            Vector.constant(builder, range(lanes), 8),
            Vector.of_bits(builder, args[4], lanes),
        )
        if rule.literal_value & UNEVEN:
            sums = listed.choose(site.clash_sums(palette)[0], math.inf)
            values = Variable(site.beta * (sums.across("minimum") - sums))
            with site.if_weighted() as logs:
                values.set(values.get() + Floats.load(builder, logs, lanes, 64))
            weights = _exp(values.get() - values.get().across("maximum"))
        else:
            (counts,) = site.counts(palette)
            excess = counts - listed.choose(counts, -1).across("minimum")
            weights = listed.choose(site.weights_of_counts(excess), 0)
        running = weights.running_sums()
        bounds = _window(site.splat(args[5], DIGIT_BITS), running.shuffled([lanes - 1] * lanes))
        low, high = (running.compare("<=", bound).as_word() for bound in bounds)
        return builder.select(builder.icmp_unsigned("==", low, high), builder.ctpop(low), I64(-1))

    word = types.uint64
    return types.int64(problem, factors, colors, types.int64, word, word, rule, width), emit


@intrinsic(prefer_literal=True)
def add_clashes(
    typing: Any, problem: Any, factors: Any, rows: Any, vertex: Any, totals: Any, width: Any
) -> Any:
    """Add each lane's clashes at a vertex to `totals`: counts to uint32, couplings to float64."""
    lanes = width.literal_value

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        site = _Site(context, builder, signature.args, args, lanes)
        own, target = site.colors_of(site.vertex), _data(context, builder, signature.args, args, 4)
        site.fetch_ahead()
        if totals.dtype == types.float64:
            (sums,) = site.clash_sums(own)
            (Floats.load(builder, target, lanes, 64) + sums).store(target)
        else:
            (counts,) = site.counts(own, bits=32)
            (Vector.load(builder, target, lanes, 32) + counts).store(target)

    return types.void(problem, factors, rows, types.int64, totals, width), emit
