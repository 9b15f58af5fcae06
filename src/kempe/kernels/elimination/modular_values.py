"""The tables of variable elimination modulo several primes at once, as whole-number floats."""

from typing import Any

import numpy as np
from llvmlite import ir

from kempe.kernels.colorsets import ONE
from kempe.kernels.elimination.float_values import (
    FIRST,
    LEFT_VALUES,
    RIGHT_VALUES,
    STATES,
    VALUES,
    TermSums,
)
from kempe.kernels.elimination.state_listing import FRESH
from kempe.kernels.jit import Word, cgutils, intrinsic, kernel, types
from kempe.typing import Array

LANES = 8
# A residue stays below its prime in size, so the quotient of a product is off by far less than 1.
PRIME_BITS = 49
# Adding and subtracting this rounds a float to a whole number.
_ROUNDER = 1.5 * 2.0**52


def _kind(lanes: Any) -> Any:
    return ir.VectorType(ir.DoubleType(), lanes.count)


def _vector(builder: Any, lanes: Any) -> Any:
    vector = ir.Constant(_kind(lanes.type), None)
    for lane, value in enumerate(cgutils.unpack_tuple(builder, lanes)):
        vector = builder.insert_element(vector, value, cgutils.int32_t(lane))
    return vector


def _lanes(builder: Any, vector: Any) -> Any:
    places = map(cgutils.int32_t, range(vector.type.count))
    return cgutils.pack_array(builder, [builder.extract_element(vector, i) for i in places])


def _row(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.gep(builder.bitcast(data, _kind(signature.args[2]).as_pointer()), [args[1]])


@intrinsic
def _load(typing: Any, array: Any, row: Any, like: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _lanes(builder, builder.load(_row(context, builder, signature, args), align=8))

    return like(array, types.int64, like), emit


@intrinsic
def _store(typing: Any, array: Any, row: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(_vector(builder, args[2]), _row(context, builder, signature, args), align=8)

    return types.void(array, types.int64, lanes), emit


@intrinsic
def _add(typing: Any, left: Any, right: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _lanes(builder, builder.fadd(*(_vector(builder, arg) for arg in args)))

    return left(left, right), emit


@intrinsic
def _times(typing: Any, left: Any, right: Any, primes: Any, inverses: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        a, b, modulus, inverse = (_vector(builder, arg) for arg in args)
        shape, name = ir.FunctionType(a.type, [a.type] * 3), f"llvm.fma.v{left.count}f64"
        fma = cgutils.get_or_insert_function(builder.module, shape, name)
        rounder = ir.Constant(a.type, [_ROUNDER] * left.count)
        high = builder.fmul(a, b)
        low = builder.call(fma, [a, b, builder.fneg(high)])
        quotient = builder.fsub(builder.call(fma, [high, inverse, rounder]), rounder)
        rest = builder.call(fma, [builder.fneg(quotient), modulus, high])
        return _lanes(builder, builder.fadd(rest, low))

    return left(left, right, primes, inverses), emit


# A sum of this many residues and one more is still exact.
_UNREDUCED = 2 ** (53 - PRIME_BITS) - 1


@kernel
def fill_residues(
    sums: TermSums, steps: Array, class_starts: Array, factors: Array, lanes: Word, values: Array
) -> None:
    """Compute into `values` the tables of the elimination `steps`, with a column for each prime.

    Row 0 of `values` must be ones. `factors[class_starts[c] + k]` is the number of colors in class
    c, less k. `lanes` is the primes, their reciprocals and zeros: three tuples of floats, with one
    for each column. The residues may be negative.
    """
    code, ends, terms, (primes, inverses, zeros) = sums.code, sums.ends, sums.terms, lanes
    ones = _load(values, 0, zeros)
    for step in steps:
        left, right = code[step, LEFT_VALUES], code[step, RIGHT_VALUES]
        own, first = code[step, VALUES], np.uint64(code[step, FIRST])
        for state in range(np.uint64(code[step, STATES])):
            total, added = zeros, 0
            for term in range(ends[first + state], ends[first + state + ONE]):
                value = _load(values, right + terms[term, 1], zeros)
                if left:
                    other = _load(values, left + terms[term, 0], zeros)
                    value = _times(value, other, primes, inverses)
                choice = np.int64(terms[term, 2]) & 255
                if choice >= FRESH:
                    row = class_starts[terms[term, 2] >> np.uint32(8)] + choice - FRESH
                    value = _times(value, _load(factors, row, zeros), primes, inverses)
                total = _add(total, value)
                added += 1
                if added == _UNREDUCED:
                    total, added = _times(total, ones, primes, inverses), 0
            _store(values, own + np.int64(state), _times(total, ones, primes, inverses))
