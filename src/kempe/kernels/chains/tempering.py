"""Tempered transitions (Neal, 1996), which recolor a hub whose neighbors leave it no free color.

The hub's edges are moved over to the new color one at a time. At each edge the neighbor is drawn
afresh, and the move's weight is multiplied by its choices now over its choices before. The reverse
move takes the edges in the opposite order, so accepting with chance min(1, weight) is exact. Unlike
a Kempe swap, the move cannot rename other hubs along with this one, and no list can block it.

Most colors have little weight, so the proposal favors those that the neighbors cannot take anyway.
While it is being moved, the hub has the color q, which no list holds.
"""

import math
from typing import NamedTuple

import numpy as np

from kempe.kernels.chains.batch import ChainBatch
from kempe.kernels.chains.updates import CHAINS_PER_KEY, chain_key, taken_bits
from kempe.kernels.colorsets import ONE, allows, bit, list_size, list_word, nth_bit
from kempe.kernels.jit import Word, inline, kernel
from kempe.kernels.machine import popcount
from kempe.kernels.problem_arrays import ProblemArrays
from kempe.kernels.rng import below, derive, uniform
from kempe.typing import Array

# A uniform law of this weight is added to the proposal, in case its forecast is wrong.
_UNIFORM_WEIGHT = 0.25


class TemperingScratch(NamedTuple):
    """Room for a hub's neighbors' colors, for q + 1 bits, and for q chances."""

    saved: Array
    free: Array
    chances: Array


@inline
def _find_free(problem: ProblemArrays, colors: Array, vertex: Word, hub: Word, free: Array) -> int:
    """Set `free` to the vertex's colors that no neighbor but the hub has, and count them."""
    indptr, indices, lists, q = problem
    start, end, count = indptr[vertex], indptr[vertex + 1], 0
    if q < 64:
        free[0] = list_word(lists, q, vertex, 0) & ~taken_bits(indices, start, end, colors)
        return popcount(free[0])
    for word in range((q + 63) // 64):
        free[word] = list_word(lists, q, vertex, word)
    # The hub is skipped by name, since q may not fit the colors' type.
    for other in indices[start:end]:
        free[colors[other] >> 6] &= ~(bit(colors[other]) * np.uint64(other != hub))
    for word in range((q + 63) // 64):
        count += popcount(free[word])
    return count


@inline
def _forecast(problem: ProblemArrays, colors: Array, hub: Word, scratch: TemperingScratch) -> None:
    """Fill `scratch.chances` with the weights by which the hub's new color is proposed.

    They add up to 1 + `_UNIFORM_WEIGHT`. A color's weight is about the product of 1 - 1/f over the
    neighbors that have it among f free colors. The neighbors' own colors are hidden, so the reverse
    move has the same proposal.
    """
    (indptr, indices, lists, q), (saved, free, chances) = problem, scratch
    around = indices[indptr[hub] : indptr[hub + 1]]
    for place in range(around.size):
        saved[place], colors[around[place]] = colors[around[place]], q
    for color in range(q):
        chances[color] = 0.0 if allows(lists, hub, color) else -math.inf
    for other in around:
        # It is near ln(f / (f - 1)), but finite.
        cost = 1 / max(_find_free(problem, colors, other, hub, free) - 0.5, 0.5)
        for word in range((q + 63) // 64):
            bits, part = free[word], chances[64 * word :]
            for color in range(np.uint64(min(part.size, 64))):
                part[color] -= cost * (bits >> color & ONE)
    for place in range(around.size):
        colors[around[place]] = saved[place]
    top, total, floor = -math.inf, 0.0, _UNIFORM_WEIGHT / list_size(lists, q, hub)
    for color in range(q):
        top = max(top, chances[color])
    for color in range(q):
        chances[color] = math.exp(chances[color] - top)
        total += chances[color]
    for color in range(q):
        chances[color] = chances[color] / total + floor * allows(lists, hub, color)


@inline
def _move(
    problem: ProblemArrays,
    colors: Array,
    hub: Word,
    old: Word,
    key: Word,
    scratch: TemperingScratch,
) -> Word:
    """Try a tempered transition of `hub` from the color `old`, and return its final color.

    The new color is proposed by `scratch.chances`. The neighbors are redrawn in `colors`, and
    restored if the move is rejected.
    """
    (indptr, indices, _, q), (saved, free, chances) = problem, scratch
    others = 1 + _UNIFORM_WEIGHT - chances[old]
    new, left = old, uniform(key, 0) * others
    for color in range(q):
        if left >= 0 and color != old and chances[color] > 0:
            new, left = color, left - chances[color]
    if new == old:
        return old
    start, end = np.int64(indptr[hub]), np.int64(indptr[hub + 1])
    first, step = (start, 1) if below(key, 1, 2) else (end - 1, -1)
    done, log_weight = 0, 0.0
    # It starts as the Hastings ratio.
    weight: Word = chances[old] / (1 + _UNIFORM_WEIGHT - chances[new]) / (chances[new] / others)
    while done < end - start:
        other = np.int64(indices[first + step * done])
        count = _find_free(problem, colors, other, hub, free)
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
        saved[done], colors[other] = colors[other], 64 * word + nth_bit(free[word], rank, 64)
        done += 1
    if done == end - start and math.log(1 - uniform(key, 2)) <= log_weight + math.log(weight):
        return new
    for place in range(done):
        colors[indices[first + step * place]] = saved[place]
    return old


@kernel
def tempered_pass(
    problem: ProblemArrays, hubs: Array, batch: ChainBatch, time: int, scratch: TemperingScratch
) -> None:
    """In each chain of `batch`, try to recolor each of `hubs` by a tempered transition."""
    lanes = batch.state.shape[2]
    for chain in range(batch.chains):
        colors = batch.state[chain // lanes, :, chain % lanes]
        shared, lane = chain_key(batch.keys, batch.first + chain)
        stream = derive(derive(shared, 3 * CHAINS_PER_KEY + lane), time)
        for index in range(hubs.size):
            hub, key = np.int64(hubs[index]), derive(stream, index)
            old, colors[hub] = np.int64(colors[hub]), problem.q
            _forecast(problem, colors, hub, scratch)
            colors[hub] = _move(problem, colors, hub, old, key, scratch)
