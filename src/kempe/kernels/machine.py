"""Portable machine instructions that numba does not expose."""

from typing import Any

from llvmlite import ir

from kempe.kernels.interpreter import Unsigned
from kempe.kernels.jit import Word, cgutils, inline, intrinsic, types
from kempe.typing import Array

_I32, _I64, _I128 = ir.IntType(32), ir.IntType(64), ir.IntType(128)


@intrinsic(target="generic", python=lambda word: Unsigned(word).bit_count())
def _popcount(typing: Any, word: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.ctpop(args[0])

    return types.int64(types.uint64), emit


@intrinsic(target="generic", python=lambda word: Unsigned(~word & word - 1).bit_count())
def _trailing_zeros(typing: Any, word: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], cgutils.false_bit)

    return types.int64(types.uint64), emit


@intrinsic(target="generic", python=lambda left, right: Unsigned(int(left) * int(right) >> 64))
def _multiply_high(typing: Any, left: Any, right: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        product = builder.mul(*(builder.zext(arg, _I128) for arg in args))
        return builder.trunc(builder.lshr(product, _I128(64)), _I64)

    return types.uint64(types.uint64, types.uint64), emit


def emit_prefetch(builder: Any, pointer: Any) -> None:
    """Emit a hint that the address will soon be read."""
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _I32, _I32, _I32])
    function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    builder.call(function, [builder.bitcast(pointer, cgutils.voidptr_t), _I32(0), _I32(3), _I32(1)])


def _element(context: Any, builder: Any, array: Any, args: Any) -> Any:
    return builder.gep(context.make_array(array)(context, builder, args[0]).data, [args[1]])


@intrinsic(python=lambda array, offset: None)
def _prefetch(typing: Any, array: Any, offset: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        emit_prefetch(builder, _element(context, builder, array, args))

    return types.void(array, types.int64), emit


@intrinsic
def atomic_read(typing: Any, array: Any, offset: Any) -> Any:
    """Read an int64, and see all that its last writer did before writing it."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load_atomic(_element(context, builder, array, args), "acquire", 8)

    return types.int64(array, types.int64), emit


@intrinsic
def atomic_increment(typing: Any, array: Any, offset: Any) -> Any:
    """Add one to an int64, and return its old value."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        target = _element(context, builder, array, args)
        return builder.atomic_rmw("add", target, _I64(1), "acq_rel")

    return types.int64(array, types.int64), emit


@intrinsic
def atomic_claim(typing: Any, array: Any, offset: Any, expected: Any) -> Any:
    """Add one to an int64 if it still has the expected value, and say whether it had."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        target, following = _element(context, builder, array, args), builder.add(args[2], _I64(1))
        return builder.extract_value(builder.cmpxchg(target, args[2], following, "seq_cst"), 1)

    return types.boolean(array, types.int64, types.int64), emit


@inline
def popcount(word: Word) -> int:
    """The number of set bits."""
    return _popcount(word)


@inline
def trailing_zeros(word: Word) -> int:
    """The position of the lowest set bit, or 64."""
    return _trailing_zeros(word)


@inline
def multiply_high(left: Word, right: Word) -> Word:
    """The upper half of the 128-bit product."""
    return _multiply_high(left, right)


@inline
def prefetch(array: Array, offset: int) -> None:
    """Start loading element `offset` of a contiguous array. Any offset is safe."""
    _prefetch(array, offset)
