"""LLVM's portable vectors, with Python's operators, for writing intrinsics."""

from typing import Any

from llvmlite import ir
from numba.core import cgutils


class Vector:
    """Unsigned integer lanes. Each operation emits code; a Python int stands for a constant."""

    def __init__(self, builder: Any, value: Any) -> None:
        self.builder, self.value = builder, value
        self.lanes, self.bits = value.type.count, value.type.element.width

    @classmethod
    def load(cls, builder: Any, pointer: Any, lanes: int, bits: int) -> "Vector":
        kind = _vector_type(lanes, bits)
        return cls(builder, builder.load(builder.bitcast(pointer, kind.as_pointer()), align=1))

    @classmethod
    def splat(cls, builder: Any, scalar: Any, lanes: int) -> "Vector":
        """The same scalar in every lane."""
        undefined = ir.Constant(_vector_type(lanes, scalar.type.width), ir.Undefined)
        first = builder.insert_element(undefined, scalar, ir.IntType(32)(0))
        everywhere = ir.Constant(_vector_type(lanes, 32), None)
        return cls(builder, builder.shuffle_vector(first, undefined, everywhere))

    def store(self, pointer: Any) -> None:
        target = self.builder.bitcast(pointer, self.value.type.as_pointer())
        self.builder.store(self.value, target, align=1)

    def _operand(self, other: "Vector | int") -> Any:
        if isinstance(other, Vector):
            return other.value
        return ir.Constant(self.value.type, [other % 2**self.bits] * self.lanes)

    def _emit(self, operation: str, other: "Vector | int") -> "Vector":
        emit = getattr(self.builder, operation)
        return Vector(self.builder, emit(self.value, self._operand(other)))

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

    def __lshift__(self, other: int) -> "Vector":
        return self._emit("shl", other)

    def __rshift__(self, other: int) -> "Vector":
        return self._emit("lshr", other)

    def __invert__(self) -> "Vector":
        return self ^ -1

    def compare(self, relation: str, other: "Vector | int", signed: bool = False) -> "Vector":
        """One-bit lanes. Signed comparison is quicker, where the values are small enough."""
        emit = self.builder.icmp_signed if signed else self.builder.icmp_unsigned
        return Vector(self.builder, emit(relation, self.value, self._operand(other)))

    def choose(self, if_true: "Vector", if_false: "Vector | int") -> "Vector":
        """Select by these one-bit lanes."""
        chosen = self.builder.select(self.value, if_true.value, if_true._operand(if_false))
        return Vector(self.builder, chosen)

    def resized(self, bits: int) -> "Vector":
        """Each lane widened or truncated."""
        convert = self.builder.zext if bits > self.bits else self.builder.trunc
        return Vector(self.builder, convert(self.value, _vector_type(self.lanes, bits)))

    def reinterpreted(self, bits: int) -> "Vector":
        """The same bits, cut into lanes of another width."""
        kind = _vector_type(self.lanes * self.bits // bits, bits)
        return Vector(self.builder, self.builder.bitcast(self.value, kind))

    def popcount(self) -> "Vector":
        kind = self.value.type
        name = f"llvm.ctpop.v{self.lanes}i{self.bits}"
        function = cgutils.get_or_insert_function(
            self.builder.module, ir.FunctionType(kind, [kind]), name
        )
        return Vector(self.builder, self.builder.call(function, [self.value]))

    def as_word(self) -> Any:
        """One-bit lanes as the bits of a 64-bit scalar."""
        packed = self.builder.bitcast(self.value, ir.IntType(self.lanes))
        return self.builder.zext(packed, ir.IntType(64))


def _vector_type(lanes: int, bits: int) -> Any:
    return ir.VectorType(ir.IntType(bits), lanes)
