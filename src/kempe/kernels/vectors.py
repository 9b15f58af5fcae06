"""LLVM's portable vectors, with Python's operators, for writing intrinsics."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Generic, Self, TypeVar

from llvmlite import ir

from kempe.kernels.jit import cgutils, intrinsic, types

I64 = ir.IntType(64)
MOST_LANES = 64

# Adding this to a float32 rounds it to a whole number, which is left in the lowest bits.
_ROUNDER = 1.5 * 2**23


class _Lanes:
    """The base of wrappers for an LLVM vector value, whose operations emit instructions.

    A Python number as an operand stands for a constant in every lane.
    """

    def __init__(self, builder: Any, value: Any) -> None:
        self.builder, self.value, self.lanes = builder, value, value.type.count

    @staticmethod
    def _element(bits: int) -> Any:
        raise NotImplementedError

    def _operand(self, other: Any) -> Any:
        raise NotImplementedError

    @classmethod
    def load(cls, builder: Any, pointer: Any, lanes: int, bits: int) -> Self:
        kind = ir.VectorType(cls._element(bits), lanes)
        return cls(builder, builder.load(builder.bitcast(pointer, kind.as_pointer()), align=1))

    @classmethod
    def constant(cls, builder: Any, values: Sequence[float], bits: int) -> Self:
        kind = ir.VectorType(cls._element(bits), len(values))
        return cls(builder, ir.Constant(kind, list(values)))

    @classmethod
    def splat(cls, builder: Any, scalar: Any, lanes: int) -> Self:
        """The same scalar in every lane."""
        undefined = ir.Constant(ir.VectorType(scalar.type, lanes), ir.Undefined)
        first = builder.insert_element(undefined, scalar, ir.IntType(32)(0))
        everywhere = ir.Constant(_vector_type(lanes, 32), None)
        return cls(builder, builder.shuffle_vector(first, undefined, everywhere))

    @classmethod
    def gather(cls, pointer: Any, indices: "Vector") -> Self:
        """Lane i takes `pointer[indices[i]]`."""
        builder, sources = indices.builder, Variable(indices).address()
        result = Variable(cls.splat(builder, builder.load(pointer), indices.lanes))
        sources = builder.bitcast(sources, indices.value.type.element.as_pointer())
        targets = builder.bitcast(result.address(), pointer.type)
        with counting(builder, I64(0), I64(indices.lanes)) as lane:
            index = builder.zext(builder.load(builder.gep(sources, [lane])), I64)
            builder.store(builder.load(builder.gep(pointer, [index])), builder.gep(targets, [lane]))
        return result.get()

    def store(self, pointer: Any) -> None:
        target = self.builder.bitcast(pointer, self.value.type.as_pointer())
        self.builder.store(self.value, target, align=1)

    def shuffled(self, sources: Sequence[int]) -> Self:
        """Lane i takes lane `sources[i]`, or 0 where that is negative."""
        picks = [source if source >= 0 else self.lanes for source in sources]
        order = Vector.constant(self.builder, picks, 32).value
        return self._like(self.builder.shuffle_vector(self.value, self._operand(0), order))

    def _like(self, value: Any) -> Self:
        return type(self)(self.builder, value)

    def _emit(self, operation: str, other: Any) -> Self:
        return self._like(getattr(self.builder, operation)(self.value, self._operand(other)))

    def _call(self, name: str, *others: Any) -> Self:
        values = [self.value, *map(self._operand, others)]
        kind = ir.FunctionType(self.value.type, [self.value.type] * len(values))
        name = f"llvm.{name}.v{self.lanes}{self.value.type.element.intrinsic_name}"
        function = cgutils.get_or_insert_function(self.builder.module, kind, name)
        return self._like(self.builder.call(function, values))

    def compare(self, relation: str, other: Any) -> "Vector":
        raise NotImplementedError

    def minimum(self, other: Self | float) -> Self:
        return self.compare("<", other).choose(self, other)

    def maximum(self, other: Self | float) -> Self:
        return self.compare(">", other).choose(self, other)

    def across(self, operation: str) -> Self:
        """The "minimum" or "maximum" of all lanes, in every lane."""
        result = self
        for step in range(self.lanes.bit_length() - 1):
            partners = result.shuffled([lane ^ (1 << step) for lane in range(self.lanes)])
            result = getattr(result, operation)(partners)
        return result


Lanes = TypeVar("Lanes", bound=_Lanes)


class Vector(_Lanes):
    """Unsigned integer lanes."""

    @property
    def bits(self) -> int:
        return self.value.type.element.width

    @staticmethod
    def _element(bits: int) -> Any:
        return ir.IntType(bits)

    def _operand(self, other: "Vector | int") -> Any:
        if isinstance(other, Vector):
            return other.value
        return ir.Constant(self.value.type, [other % 2**self.bits] * self.lanes)

    @classmethod
    def of_bits(cls, builder: Any, word: Any, lanes: int) -> "Vector":
        """The lowest bits of a scalar, as one-bit lanes."""
        lowest = builder.trunc(word, ir.IntType(lanes))
        return cls(builder, builder.bitcast(lowest, _vector_type(lanes, 1)))

    def __and__(self, other: "Vector | int") -> "Vector":
        return self._emit("and_", other)

    def __or__(self, other: "Vector | int") -> "Vector":
        return self._emit("or_", other)

    def __xor__(self, other: "Vector | int") -> "Vector":
        return self._emit("xor", other)

    def __add__(self, other: "Vector | int") -> "Vector":
        return self._emit("add", other)

    def __sub__(self, other: "Vector | int") -> "Vector":
        return self._emit("sub", other)

    def __mul__(self, other: "Vector | int") -> "Vector":
        return self._emit("mul", other)

    def __lshift__(self, other: "Vector | int") -> "Vector":
        return self._emit("shl", other)

    def __rshift__(self, other: "Vector | int") -> "Vector":
        return self._emit("lshr", other)

    def __invert__(self) -> "Vector":
        return self ^ -1

    def compare(self, relation: str, other: "Vector | int", signed: bool = False) -> "Vector":
        """Compare lanes by a `relation` such as "<", and return a vector of one-bit results.

        Signed comparison is quicker, where the values are small enough.
        """
        emit = self.builder.icmp_signed if signed else self.builder.icmp_unsigned
        return Vector(self.builder, emit(relation, self.value, self._operand(other)))

    def choose(self, if_true: Lanes, if_false: Lanes | float) -> Lanes:
        """Take `if_true` in the lanes where this one-bit vector is set, and else `if_false`."""
        chosen = self.builder.select(self.value, if_true.value, if_true._operand(if_false))
        return if_true._like(chosen)

    def resized(self, bits: int) -> "Vector":
        """Each lane widened or truncated."""
        convert = self.builder.zext if bits > self.bits else self.builder.trunc
        return Vector(self.builder, convert(self.value, _vector_type(self.lanes, bits)))

    def multiply_high(self, other: "Vector") -> "Vector":
        """The upper half of each product."""
        wide = 2 * self.bits
        return ((self.resized(wide) * other.resized(wide)) >> self.bits).resized(self.bits)

    def excess_over(self, other: "Vector") -> "Vector":
        """The difference, or 0 where it would be negative."""
        return self._call("usub.sat", other)

    def permuted(self, sources: "Vector") -> "Vector":
        """Lane i takes lane `sources[i]`. LLVM makes it one instruction where the CPU has one."""
        builder, result = self.builder, self.value
        for lane in map(I64, range(self.lanes)):
            source = builder.zext(builder.extract_element(sources.value, lane), I64)
            taken = builder.extract_element(self.value, source)
            result = builder.insert_element(result, taken, lane)
        return Vector(builder, result)

    def floats(self) -> "Floats":
        """Lanes of up to 16 bits, as float32."""
        kind = ir.VectorType(ir.FloatType(), self.lanes)
        return Floats(self.builder, self.builder.sitofp(self.resized(32).value, kind))

    def reinterpreted(self, bits: int) -> "Vector":
        """The same bits, cut into lanes of another width."""
        kind = _vector_type(self.lanes * self.bits // bits, bits)
        return Vector(self.builder, self.builder.bitcast(self.value, kind))

    def popcount(self) -> "Vector":
        return self._call("ctpop")

    def as_word(self) -> Any:
        """One-bit lanes as the bits of a 64-bit scalar."""
        packed = self.builder.bitcast(self.value, ir.IntType(self.lanes))
        return self.builder.zext(packed, ir.IntType(64))


class Floats(_Lanes):
    """Lanes of float32 or float64."""

    @staticmethod
    def _element(bits: int) -> Any:
        return ir.FloatType() if bits == 32 else ir.DoubleType()

    def _operand(self, other: "Floats | float") -> Any:
        if isinstance(other, Floats):
            return other.value
        return ir.Constant(self.value.type, [float(other)] * self.lanes)

    def __add__(self, other: "Floats | float") -> "Floats":
        return self._emit("fadd", other)

    def __sub__(self, other: "Floats | float") -> "Floats":
        return self._emit("fsub", other)

    def __mul__(self, other: "Floats | float") -> "Floats":
        return self._emit("fmul", other)

    def compare(self, relation: str, other: "Floats | float") -> Vector:
        """Compare lanes by a `relation` such as "<", giving one-bit results: false with a NaN."""
        flags = self.builder.fcmp_ordered(relation, self.value, self._operand(other))
        return Vector(self.builder, flags)

    def narrowed(self) -> "Floats":
        """Float64 lanes as float32."""
        kind = ir.VectorType(ir.FloatType(), self.lanes)
        return Floats(self.builder, self.builder.fptrunc(self.value, kind))

    def running_sums(self) -> "Floats":
        sums = self
        for step in range(self.lanes.bit_length() - 1):
            sums += sums.shuffled([lane - (1 << step) for lane in range(self.lanes)])
        return sums

    def exp2(self) -> "Floats":
        """2 to the power of float32 lanes up to 0, within a factor 1 ± 4e-6; at least 2**-100."""
        power = self.maximum(-100)
        rounded = power + _ROUNDER
        rest = power - (rounded - _ROUNDER)
        terms = [math.log(2) ** k / math.factorial(k) for k in range(6)]
        series = self._like(self._operand(terms.pop()))
        for term in reversed(terms):
            series = series._call("fmuladd", rest, term)
        whole = _vector_type(self.lanes, 32)
        mantissa, exponent = (
            Vector(self.builder, self.builder.bitcast(each.value, whole))
            for each in (series, rounded)
        )
        return self._like(
            self.builder.bitcast((mantissa + (exponent << 23)).value, power.value.type)
        )


class Variable(Generic[Lanes]):
    """A vector that changes in an emitted loop or branch; or `count` of them, by index."""

    def __init__(self, start: Lanes, count: int = 1) -> None:
        self._start, self._builder = start, start.builder
        with self._builder.goto_entry_block():
            self._pointer = self._builder.alloca(ir.ArrayType(start.value.type, count))
        self.set(start)

    def address(self, index: Any = None) -> Any:
        return self._builder.gep(self._pointer, [I64(0), I64(0) if index is None else index])

    def get(self, index: Any = None) -> Lanes:
        return self._start._like(self._builder.load(self.address(index)))

    def set(self, vector: Lanes, index: Any = None) -> None:
        self._builder.store(vector.value, self.address(index))


@contextmanager
def counting(builder: Any, start: Any, stop: Any, step: int = 1) -> Iterator[Any]:
    """Emit a loop over int64 values, and give its index.

    It is not unrolled: these loops are short, and LLVM's code for the remainder would dominate.
    """
    with cgutils.for_range_slice(builder, start, stop, I64(step), I64) as (index, _):
        yield index
        latch = builder.block
    module = builder.module
    # LLVM wants a loop's node to begin with itself.
    hint = module.add_metadata([ir.MetaDataString(module, "llvm.loop.unroll.disable")])
    node = ir.values.MDValue(module, [], str(len(module.metadata)))
    node.operands = node, hint
    latch.terminator.set_metadata("llvm.loop", node)


@intrinsic(prefer_literal=True)
def stack_array(typing: Any, dtype: Any, *sizes: Any) -> Any:
    """Allocate an uninitialized array on the stack, which lasts until the caller returns.

    Its shape is `sizes`, which are compile-time constants, or else `(MOST_LANES,)`.
    """
    element, shape = dtype.dtype, [size.literal_value for size in sizes] or [MOST_LANES]
    kind, item = types.Array(element, len(shape), "C"), element.bitwidth // 8

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        with builder.goto_entry_block():
            data = builder.alloca(context.get_data_type(element), math.prod(shape))
        array = context.make_array(kind)(context, builder)
        context.populate_array(
            array,
            data=data,
            shape=list(map(I64, shape)),
            strides=[I64(item * math.prod(shape[axis + 1 :])) for axis in range(len(shape))],
            itemsize=I64(item),
            meminfo=None,
        )
        return array._getvalue()

    return kind(dtype, types.StarArgTuple.from_types(sizes)), emit


def _vector_type(lanes: int, bits: int) -> Any:
    return ir.VectorType(ir.IntType(bits), lanes)
