"""LLVM code that reads one vertex's neighbors, list, weights and random bits in SIMD lanes."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from llvmlite import ir

from kempe.kernels.chains.updates import CHAINS_PER_KEY, DIGIT_BITS
from kempe.kernels.jit import cgutils, types
from kempe.kernels.rng import GAMMA, ROUNDS
from kempe.kernels.vectors import I64, Floats, Variable, Vector, counting

LOG2_E = 1 / math.log(2)

_MOST_IN_A_BYTE = 255


def random_bits(keys: Vector, counter: Any, offsets: Any = 0) -> Vector:
    """Emit the hash `rng.bits` in SIMD: 64 random bits in each lane, from its key.

    A lane's counter is the scalar `counter` plus its entry of the constants `offsets`.
    """
    builder = keys.builder
    counters = Vector.splat(builder, builder.mul(counter, I64(GAMMA)), keys.lanes)
    if offsets:
        counters += Vector.constant(builder, [each * GAMMA % 2**64 for each in offsets], 64)
    word = keys ^ counters
    for shift, factor in ROUNDS:
        word = (word ^ (word >> shift)) * factor
    return word


def successive_digits(builder: Any, draw: Any, count: int) -> Vector:
    """One chain's 16 random bits for each of `count` steps, from its key, its lane and the time."""
    key, lane = (Vector.splat(builder, scalar, count) for scalar in draw[:2])
    return (random_bits(key, draw[2], range(count)) >> lane * DIGIT_BITS).resized(DIGIT_BITS)


class VectorSite:
    """Emits the code that reads one vertex, from the first four arguments of an intrinsic.

    They are the problem, its factors, the colors and the vertex. Vectors have `lanes` lanes. The
    colors have a row of lanes for each vertex, or else one entry that all lanes see.
    """

    def __init__(self, context: Any, builder: Any, kinds: Any, args: Any, lanes: int) -> None:
        self.builder, self.lanes, self._context = builder, lanes, context
        problem, factors, self._colors, self.vertex, *self.others = map(self._opened, kinds, args)
        indptr, self._indices, self._lists, self.q = problem[:4]
        self._beta, self._couplings, self._log_weights = factors
        self.bits, self._stride = kinds[2].dtype.bitwidth, lanes if kinds[2].ndim == 2 else 1
        self._start = self._whole(indptr.data, self.vertex)
        self._end = self._whole(indptr.data, builder.add(self.vertex, I64(1)))
        self.degree = builder.sub(self._end, self._start)

    @property
    def shifts_16_bits(self) -> bool:
        """Whether one instruction shifts each 16-bit lane by its own amount. AVX2 has none."""
        features = self._context.codegen().magic_tuple()[2]
        return "+avx512bw" in features or "+avx2" not in features

    def _opened(self, kind: Any, value: Any) -> Any:
        """An argument, with its tuples as lists and its arrays as numba's structures."""
        if isinstance(kind, types.Array):
            return self._context.make_array(kind)(self._context, self.builder, value)
        if isinstance(kind, types.BaseTuple):
            return list(map(self._opened, kind, cgutils.unpack_tuple(self.builder, value)))
        return value

    def at(self, pointer: Any, index: Any) -> Any:
        return self.builder.load(self.builder.gep(pointer, [index]))

    def _whole(self, pointer: Any, index: Any) -> Any:
        return self.builder.zext(self.at(pointer, index), I64)

    def least(self, first: Any, second: Any) -> Any:
        return self.builder.select(self.builder.icmp_signed("<", first, second), first, second)

    def _any(self, array: Any) -> Any:
        return self.builder.icmp_signed(">", array.nitems, I64(0))

    def splat(self, whole: Any, bits: int) -> Vector:
        return Vector.splat(self.builder, self.builder.trunc(whole, ir.IntType(bits)), self.lanes)

    def filled(self, value: int, bits: int) -> Vector:
        return Vector.constant(self.builder, [value] * self.lanes, bits)

    def floats(self, value: float, bits: int) -> Floats:
        return Floats.constant(self.builder, [float(value)] * self.lanes, bits)

    @property
    def beta(self) -> Floats:
        return Floats.splat(self.builder, self._beta, self.lanes)

    def keys(self, keys: Any) -> Vector:
        """Load from the front of the array `keys` one random key for every four SIMD lanes."""
        return Vector.load(self.builder, keys.data, self.lanes // CHAINS_PER_KEY, 64)

    def row(self, vertex: Any) -> Any:
        return self.builder.gep(self._colors.data, [self.builder.mul(vertex, I64(self._stride))])

    def colors_of(self, vertex: Any) -> Vector:
        if self._stride == 1:
            return Vector.splat(self.builder, self.builder.load(self.row(vertex)), self.lanes)
        return Vector.load(self.builder, self.row(vertex), self.lanes, self.bits)

    @contextmanager
    def neighbors(self, *slots: Any) -> Iterator[tuple[Any, Vector]]:
        """Emit a loop that gives each neighbor's index in the adjacency array, and its colors.

        `slots` is a start and a stop in that array. The default is all the vertex's neighbors.
        """
        with counting(self.builder, *slots or (self._start, self._end)) as slot:
            yield slot, self.colors_of(self._whole(self._indices.data, slot))

    def counts(self, *wanted: Vector, bits: int = 16) -> list[Vector]:
        """For each vector of colors, each lane's number of neighbors of that color."""
        builder = self.builder
        # Given a constant 1, LLVM would make two instructions of each masked addition.
        one = self.splat(builder.zext(self._any(self._indices), I64), 8)

        def count_from(start: Any) -> list[Vector]:
            parts = [Variable(self.filled(0, 8)) for _ in wanted]
            end = self.least(builder.add(start, I64(_MOST_IN_A_BYTE)), self._end)
            with self.neighbors(start, end) as (_, colors):
                for part, color in zip(parts, wanted, strict=True):
                    part.set(colors.compare("==", color).choose(part.get() + one, part.get()))
            return [part.get().resized(bits) for part in parts]

        totals = [Variable(part) for part in count_from(self._start)]
        rest = builder.add(self._start, I64(_MOST_IN_A_BYTE))
        with counting(builder, rest, self._end, _MOST_IN_A_BYTE) as start:
            for total, part in zip(totals, count_from(start), strict=True):
                total.set(total.get() + part)
        return [total.get() for total in totals]

    def clash_sums(self, *wanted: Vector) -> list[Floats]:
        """For each vector of colors, each lane's sum of couplings to neighbors of that color."""
        builder, sums = self.builder, [Variable(self.floats(0, 64)) for _ in wanted]
        given, one = self._any(self._couplings), Variable(Floats.constant(builder, [1.0], 64))
        unit = builder.bitcast(one.address(), self._couplings.data.type)
        source = builder.select(given, self._couplings.data, unit)
        with self.neighbors() as (slot, colors):
            strength = self.at(source, builder.select(given, slot, I64(0)))
            strengths = Floats.splat(builder, strength, self.lanes)
            for total, color in zip(sums, wanted, strict=True):
                clashing = colors.compare("==", color)
                total.set(clashing.choose(total.get() + strengths, total.get()))
        return [total.get() for total in sums]

    @contextmanager
    def _if_rows(self, table: Any) -> Iterator[Any]:
        builder = self.builder
        with builder.if_then(self._any(table)):
            rows, columns = cgutils.unpack_tuple(builder, table.shape)
            row = self.least(self.vertex, builder.sub(rows, I64(1)))
            yield builder.gep(table.data, [builder.mul(row, columns)])

    def if_listed(self) -> Any:
        """A branch that is taken if there are lists. It gives the words of the vertex's list."""
        return self._if_rows(self._lists)

    def if_weighted(self) -> Any:
        """Emit a branch, taken if colors have weights, that gives the vertex's log weights."""
        return self._if_rows(self._log_weights)

    def allows(self, color: Any) -> Any:
        builder = self.builder
        allowed = cgutils.alloca_once_value(builder, cgutils.true_bit)
        with self.if_listed() as words:
            word = self.at(words, builder.lshr(color, I64(6)))
            shifted = builder.lshr(word, builder.and_(color, I64(63)))
            builder.store(builder.trunc(shifted, ir.IntType(1)), allowed)
        return builder.load(allowed)

    @contextmanager
    def each_color(self, allowed: bool = True) -> Iterator[Any]:
        """Emit a loop over the colors in the vertex's list or, if not `allowed`, outside it."""
        with counting(self.builder, I64(0), self.q) as color:
            listed = self.allows(color)
            with self.builder.if_then(listed if allowed else self.builder.not_(listed)):
                yield color
