"""The tables' values modulo primes, eight at a time, as floats that hold whole numbers."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from kempe.kernels.jit import Array, kernel
from kempe.kernels.tables import FIRST, LEFT_VALUES, RIGHT_VALUES, STATES, VALUES
from kempe.kernels.terms import FRESH

LANES = 8
# A residue stays below its prime in size, so the quotient of a product is off by far less than 1.
PRIME_BITS = 49
# Adding and subtracting this rounds a float to a whole number.
_ROUNDER = 1.5 * 2.0**52
_VECTOR = ir.VectorType(ir.DoubleType(), LANES)
_LANES = types.UniTuple(types.float64, LANES)


def _vector(builder: Any, lanes: Any) -> Any:
    vector = ir.Constant(_VECTOR, None)
    for lane in range(LANES):
        value = builder.extract_value(lanes, lane)
        vector = builder.insert_element(vector, value, cgutils.int32_t(lane))
    return vector


def _lanes(context: Any, builder: Any, vector: Any) -> Any:
    values = [builder.extract_element(vector, cgutils.int32_t(lane)) for lane in range(LANES)]
    return context.make_tuple(builder, _LANES, values)


def _row(context: Any, builder: Any, array: Any, args: Any) -> Any:
    data = context.make_array(array)(context, builder, args[0]).data
    return builder.gep(builder.bitcast(data, _VECTOR.as_pointer()), [args[1]])


@intrinsic
def _load(typing: Any, array: Any, row: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _lanes(context, builder, builder.load(_row(context, builder, array, args), align=8))

    return _LANES(array, types.int64), emit


@intrinsic
def _store(typing: Any, array: Any, row: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(_vector(builder, args[2]), _row(context, builder, array, args), align=8)

    return types.void(array, types.int64, _LANES), emit


@intrinsic
def _add(typing: Any, left: Any, right: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _lanes(context, builder, builder.fadd(*(_vector(builder, arg) for arg in args)))

    return _LANES(_LANES, _LANES), emit


@intrinsic
def _times(typing: Any, left: Any, right: Any, primes: Any, inverses: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        left, right, primes, inverses = (_vector(builder, arg) for arg in args)
        kind = ir.FunctionType(_VECTOR, [_VECTOR] * 3)
        fma = cgutils.get_or_insert_function(builder.module, kind, f"llvm.fma.v{LANES}f64")
        rounder = ir.Constant(_VECTOR, [_ROUNDER] * LANES)
        high = builder.fmul(left, right)
        low = builder.call(fma, [left, right, builder.fneg(high)])
        quotient = builder.fsub(builder.call(fma, [high, inverses, rounder]), rounder)
        rest = builder.fadd(builder.call(fma, [builder.fneg(quotient), primes, high]), low)
        return _lanes(context, builder, rest)

    return _LANES(*[_LANES] * 4), emit


_ZEROS, _ONES = (0.0,) * LANES, (1.0,) * LANES
# A sum of this many residues and one more is still exact.
_UNREDUCED = 2 ** (53 - PRIME_BITS) - 1


@kernel
def fill_residues(
    code: Array, steps: Array, ends: Array, terms: Array, class_starts: Array, factors: Array,
    moduli: Array, values: Array,
) -> None:  # fmt: skip
    """Compute the values of the listed steps. Row 0 of `values` is ones.

    `factors[class_starts[class] + k]` is the size of the class less k. `moduli` has a row of
    primes and a row of their reciprocals.
    """
    primes, inverses = _load(moduli, 0), _load(moduli, 1)
    for step in steps:
        left, right = code[step, LEFT_VALUES], code[step, RIGHT_VALUES]
        for state in range(code[step, STATES]):
            first = np.uint64(code[step, FIRST] + state)
            total, added = _ZEROS, 0
            for term in range(ends[first], ends[first + np.uint64(1)]):
                value = _load(values, right + terms[term, 1])
                if left:
                    other = _load(values, left + terms[term, 0])
                    value = _times(value, other, primes, inverses)
                choice = np.int64(terms[term, 2]) & 255
                if choice >= FRESH:
                    factor = _load(factors, class_starts[terms[term, 2] >> 8] + choice - FRESH)
                    value = _times(value, factor, primes, inverses)
                total = _add(total, value)
                added += 1
                if added == _UNREDUCED:
                    total, added = _times(total, _ONES, primes, inverses), 0
            total = _times(total, _ONES, primes, inverses)
            _store(values, code[step, VALUES] + state, total)
