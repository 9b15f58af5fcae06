"""Measure and resample a population of chains in place, in the layout `state[unit, v, lane]`."""

from typing import Any

import numpy as np

from kempe.kernels.chains.fetching import fetch_ahead
from kempe.kernels.chains.potts_updates import Factors
from kempe.kernels.chains.vector_updates import add_clashes
from kempe.kernels.jit import intrinsic, kernel, types
from kempe.kernels.machine import trailing_zeros
from kempe.kernels.problem_arrays import ProblemArrays
from kempe.kernels.vectors import Vector
from kempe.typing import Array


@kernel
def add_energies(
    problem: ProblemArrays, factors: Factors, state: Array, totals: Array, lanes: int
) -> None:
    """Add twice the energy of the chain `state[block, :, lane]` to `totals[block, lane]`.

    Each monochromatic edge counts from both ends: as its coupling if `totals` is float64, and as 1
    if it is uint32.
    """
    for block in range(state.shape[0]):
        rows, own = state[block], totals[block]
        for vertex in range(state.shape[1]):
            fetch_ahead(problem, rows, lanes, vertex, 1)
            add_clashes(problem, factors, rows, vertex, own, lanes)


@kernel
def add_class_sizes(state: Array, groups: Array, sizes: Array) -> None:
    """Add to `sizes[unit, lane, group, color]` the vertices of each group that have the color."""
    for unit in range(state.shape[0]):
        for vertex in range(np.uint64(state.shape[1])):
            row, tally = state[unit, vertex], sizes[unit, :, groups[vertex]]
            for lane in range(np.uint64(row.size)):
                tally[lane, row[lane]] += 1


@intrinsic(prefer_literal=True)
def _blend_row(typing: Any, target: Any, source: Any, picks: Any, taken: Any, width: Any) -> Any:
    """In the lanes whose bits are set in `taken`, `target[lane] = source[picks[lane]]`."""
    lanes, bits = width.literal_value, target.dtype.bitwidth

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        pointers = [
            context.make_array(kind)(context, builder, value).data
            for kind, value in zip(signature.args[:3], args[:3], strict=True)
        ]
        old, new, order = (Vector.load(builder, pointer, lanes, bits) for pointer in pointers)
        Vector.of_bits(builder, args[3], lanes).choose(new.permuted(order), old).store(pointers[0])

    return types.void(target, source, picks, types.uint64, width), emit


@kernel
def select_lanes(state: Array, blocks: Array, picks: Array, target: Array, lanes: int) -> None:
    """`target[b, :, lane] = state[blocks[b, lane], :, picks[b, lane]]`. `lanes` is a `constant`.

    `picks` has the state's type.
    """
    for block in range(target.shape[0]):
        left, rows, order = ~np.uint64(0) >> np.uint64(64 - lanes), target[block], picks[block]
        while left:
            origin, taken = blocks[block, trailing_zeros(left)], np.uint64(0)
            for lane in range(lanes):
                taken |= np.uint64(blocks[block, lane] == origin) << np.uint64(lane)
            left &= ~taken
            source = state[origin]
            for vertex in range(np.uint64(len(rows))):
                _blend_row(rows[vertex], source[vertex], order, taken, lanes)
