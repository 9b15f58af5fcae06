"""Heat-bath and Metropolis sweeps of many chains at once, one in each SIMD lane, for q > 64.

`state[block, v, lane]` is a color. Each lane draws a color as the scalar rule does, and one pass
over the neighbors tests all the lanes' colors.
"""

from typing import Any

import numpy as np

from kempe.kernels.chains.batch import ChainBatch
from kempe.kernels.chains.lanes import fold_neighbors, row_at
from kempe.kernels.chains.potts_vectors import METROPOLIS
from kempe.kernels.chains.updates import (
    CHAINS_PER_KEY,
    counted_free_color,
    draw_rank,
    most_attempts,
)
from kempe.kernels.colorsets import ONE, allows, list_size, nth_in_list
from kempe.kernels.jit import cgutils, intrinsic, kernel, types
from kempe.kernels.machine import trailing_zeros
from kempe.kernels.problem_arrays import ProblemArrays
from kempe.kernels.rng import below, bits, derive
from kempe.kernels.vectors import Vector, stack_array


@intrinsic(prefer_literal=True)
def _offer_colors(
    typing: Any, rows: Any, indices: Any, offers: Any, site: Any, among: Any, width: Any
) -> Any:
    """In the lanes `among`, take the offered color if no neighbor has it. Return those that did.

    `site` is the vertex, and its first and last slots. Sets of lanes are bits.
    """
    lanes, size, arrays = width.literal_value, rows.dtype.bitwidth, (rows, indices, offers)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        rows, indices, offers = (
            context.make_array(kind)(context, builder, value).data
            for kind, value in zip(arrays, args, strict=False)
        )
        vertex, *slots = cgutils.unpack_tuple(builder, args[3])
        offered, row = (
            Vector.load(builder, offers, lanes, size),
            row_at(builder, rows, vertex, lanes),
        )
        least = fold_neighbors(
            offered | -1, rows, indices, slots, lambda so_far, row: so_far.minimum(row ^ offered)
        )
        takes = least.compare("!=", 0) & Vector.of_bits(builder, args[4], lanes)
        takes.choose(offered, Vector.load(builder, row, lanes, size)).store(row)
        return takes.as_word()

    return types.uint64(*arrays, types.UniTuple(types.int64, 3), types.uint64, width), emit


@kernel
def sweep_wide_lanes(
    problem: ProblemArrays,
    factors: None,
    rule: int,
    batch: ChainBatch,
    start: int,
    stop: int,
    lanes: int,
) -> None:
    """Steps `start` to `stop` of a systematic scan. `rule` and `lanes` are `constant`s."""
    indptr, indices, lists, q = problem.indptr, problem.indices, problem.lists, problem.q
    state, keys, first_chain = batch
    offers, streams, draws = (
        stack_array(state.dtype),
        stack_array(np.uint64),
        stack_array(np.uint64),
    )
    n, every_lane = state.shape[1], ~np.uint64(0) >> np.uint64(64 - lanes)
    for block in range(state.shape[0]):
        rows, own_keys = state[block], keys[(first_chain + block * lanes) // CHAINS_PER_KEY :]
        for lane in range(lanes):
            streams[lane] = derive(own_keys[lane // CHAINS_PER_KEY], lane % CHAINS_PER_KEY)
        following = start % n
        for time in range(start, stop):
            vertex, following = following, following + 1 if following + 1 < n else 0
            site = vertex, np.int64(indptr[vertex]), np.int64(indptr[vertex + 1])
            if rule & METROPOLIS:
                size = list_size(lists, q, vertex)
                for shared in range(lanes // CHAINS_PER_KEY):
                    for lane in range(CHAINS_PER_KEY):
                        rank = draw_rank(own_keys[shared], lane, time, size)
                        offers[CHAINS_PER_KEY * shared + lane] = nth_in_list(lists, vertex, rank)
                _offer_colors(rows, indices, offers, site, every_lane, lanes)
                continue
            for lane in range(lanes):
                draws[lane] = bits(streams[lane], time)
            waiting, attempt = every_lane, 0
            while waiting and attempt < most_attempts(q):
                listed, left = waiting, waiting
                while left:
                    place = np.uint64(trailing_zeros(left))
                    left &= left - ONE
                    offers[place] = color = below(draws[place], attempt, q)
                    listed ^= np.uint64(not allows(lists, vertex, color)) << place
                if listed:
                    waiting ^= _offer_colors(rows, indices, offers, site, listed, lanes)
                attempt += 1
            while waiting:
                lane = trailing_zeros(waiting)
                waiting &= waiting - ONE
                colors = rows[:, lane]
                colors[vertex] = counted_free_color(
                    problem, site[1], site[2], colors, vertex, draws[lane]
                )
