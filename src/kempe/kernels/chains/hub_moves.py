"""Moves that recolor a vertex whose neighbors leave it no free color.

They work on `state[unit, v, lane]`, which holds the colors' bits in lanes with q ≤ 64, else colors.
"""

import math
from typing import NamedTuple

import numpy as np

from kempe.kernels.chains.batch import ChainBatch
from kempe.kernels.chains.kempe_moves import size_limit
from kempe.kernels.chains.updates import CHAINS_PER_KEY, chain_key
from kempe.kernels.colorsets import allows, bit, draw_from_list, list_word, nth_bit
from kempe.kernels.jit import Word, inline, kernel
from kempe.kernels.kempe_chains import swap_back, swap_chain
from kempe.kernels.machine import popcount, trailing_zeros
from kempe.kernels.problem_arrays import ProblemArrays
from kempe.kernels.rng import below, derive, uniform
from kempe.typing import Array


class Pass(NamedTuple):
    """A move at each of `vertices`, in the first `chains` of a batch, at step number `time`."""

    vertices: Array
    chains: int
    time: int


@inline
def _color_of(code: Word, one_hot: bool) -> Word:
    return trailing_zeros(code) if one_hot else np.int64(code)


@inline
def _code_of(color: Word, one_hot: bool) -> Word:
    return np.int64(bit(color)) if one_hot else np.int64(color)


@inline
def _own_key(batch: ChainBatch, chain: int, stream: int, time: int) -> Word:
    shared, lane = chain_key(batch.keys, batch.first + chain)
    return derive(derive(shared, stream * CHAINS_PER_KEY + lane), time)


@kernel
def kempe_pass(
    unlisted: ProblemArrays,
    lists: Array,
    moves: Pass,
    reaches: Array,
    batch: ChainBatch,
    queue: Array,
) -> int:
    """Swap a Kempe chain of s vertices with chance min(1, reach / s). Return the vertices visited.

    The search runs on `unlisted`, which has no lists, since it cannot look bits up in them.
    """
    n, lanes = batch.state.shape[1:]
    one_hot, visits = lanes > 1 and unlisted.q <= 64, 0
    for chain in range(moves.chains):
        colors = batch.state[chain // lanes, :, chain % lanes]
        key = _own_key(batch, chain, 2, moves.time)
        for index in range(moves.vertices.size):
            vertex = np.int64(moves.vertices[index])
            old, new = (
                np.int64(colors[vertex]),
                draw_from_list(lists, unlisted.q, vertex, key, 2 * index),
            )
            new = _code_of(new, one_hot)
            if old == new:
                continue
            limit = size_limit(reaches[index], n, key, 2 * index + 1)
            swapped, size = swap_chain(unlisted, colors, vertex, new, limit, queue)
            visits += size
            for member in range(size if swapped and lists.shape[0] else 0):
                if not allows(lists, queue[member], _color_of(colors[queue[member]], one_hot)):
                    swap_back(colors, queue, size, old, new)
                    break
    return visits


@inline
def _find_free(
    problem: ProblemArrays, colors: Array, one_hot: bool, vertex: Word, hub: Word, free: Array
) -> int:
    """Set `free` to the vertex's colors that no neighbor but the hub has, and count them."""
    for word in range(free.size):
        free[word] = list_word(problem.lists, problem.q, vertex, word)
    for slot in range(problem.indptr[vertex], problem.indptr[vertex + 1]):
        other = problem.indices[np.uint64(slot)]
        color = _color_of(colors[other], one_hot)
        free[color >> 6] &= ~(bit(color) * np.uint64(other != hub))
    count = 0
    for word in range(free.size):
        count += popcount(free[word])
    return count


@kernel
def tempered_pass(
    problem: ProblemArrays, moves: Pass, batch: ChainBatch, saved: Array, free: Array
) -> None:
    """Try to give each hub another color, by moving its edges over to that color one at a time.

    At each edge the neighbor is drawn afresh, and the move's weight is multiplied by its choices
    now over its choices before. The move is kept with chance min(1, weight), which makes it exact:
    it is a tempered transition, whose reverse takes the edges in the opposite order. Unlike a
    Kempe swap it cannot rename other hubs along with this one, and no list can block it.

    `saved` has room for a hub's neighbors, and `free` for a list.
    """
    lanes = batch.state.shape[2]
    one_hot = lanes > 1 and problem.q <= 64
    for chain in range(moves.chains):
        colors = batch.state[chain // lanes, :, chain % lanes]
        chain_stream = _own_key(batch, chain, 3, moves.time)
        for index in range(moves.vertices.size):
            hub, key = np.int64(moves.vertices[index]), derive(chain_stream, index)
            old = _color_of(colors[hub], one_hot)
            new = draw_from_list(problem.lists, problem.q, hub, key, 0)
            if old == new:
                continue
            start, end = np.int64(problem.indptr[hub]), np.int64(problem.indptr[hub + 1])
            first, step = (start, 1) if below(key, 1, 2) else (end - 1, -1)
            done, log_weight, weight = 0, 0.0, 1.0
            while done < end - start:
                other = np.int64(problem.indices[first + step * done])
                count = _find_free(problem, colors, one_hot, other, hub, free)
                before = count - (free[old >> 6] & bit(old) > 0)
                count -= free[new >> 6] & bit(new) > 0
                if count == 0:
                    break
                weight *= count / before
                if not 1e-100 < weight < 1e100:
                    log_weight, weight = log_weight + math.log(weight), 1.0
                free[new >> 6] &= ~bit(new)
                rank, word = below(key, 3 + done, count), 0
                while rank >= popcount(free[word]):
                    rank -= popcount(free[word])
                    word += 1
                saved[done] = colors[other]
                colors[other] = _code_of(64 * word + nth_bit(free[word], rank, 64), one_hot)
                done += 1
            log_weight += math.log(weight)
            if done == end - start and math.log(1 - uniform(key, 2)) <= log_weight:
                colors[hub] = _code_of(new, one_hot)
                continue
            for place in range(done):
                colors[problem.indices[first + step * place]] = saved[place]
