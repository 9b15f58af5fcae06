"""The Wang–Swendsen–Kotecký cluster step, at any temperature."""

import math
from typing import NamedTuple

import numpy as np

from kempe.kernels.chains.batch import ChainBatch
from kempe.kernels.chains.potts_updates import Factors, as_float, log_weight
from kempe.kernels.chains.updates import chain_key
from kempe.kernels.colorsets import ONE, allows, bit
from kempe.kernels.jit import Array, Word, inline, kernel
from kempe.kernels.kempe_chains import swap_back
from kempe.kernels.machine import prefetch
from kempe.kernels.problem_arrays import ProblemArrays
from kempe.kernels.rng import below, bits, derive

# Which edges between the two colors are bonds: all; each with one chance; each with its own.
ALL_BONDS, EVEN_BONDS, UNEVEN_BONDS = range(3)

# Far from the substreams of a chain's key that the other moves use.
_STREAM = 2**20
_FIRST, _SECOND = 1, 2


class ClusterRun(NamedTuple):
    """Cluster steps `start` to `stop` of the first `chains` of a batch, at their step `time`."""

    chains: int
    time: int
    start: int
    stop: int
    # Whether the state holds the colors' bits.
    one_hot: bool


class ClusterScratch(NamedTuple):
    # n bytes: which of the two colors a vertex has, or 0 if neither or if its cluster is found.
    marks: Array
    # n + 1 entries of uint32 each.
    queue: Array
    seeds: Array


@inline
def _grow(
    problem: ProblemArrays,
    factors: Factors,
    bonds: int,
    colors: Array,
    flip: Word,
    key: Word,
    scratch: ClusterScratch,
    unbonded: Word,
) -> Word:
    """Find the cluster of `queue[0]`, xor its colors with `flip`, and return its size.

    A vertex in the queue has its mark times 4. An edge is looked at from one end only while the
    other is unreached, so its bond can be drawn on the spot.
    """
    indptr, indices, marks, queue = problem.indptr, problem.indices, scratch.marks, scratch.queue
    head, size = np.uint64(0), ONE
    while head < size:
        current = np.uint64(queue[head])
        head += ONE
        colors[current] ^= flip
        wanted = np.uint8((marks[current] >> 2) ^ (_FIRST | _SECOND))
        # Whether a neighbor joins is a coin toss, so nothing here branches on it.
        for slot in range(np.uint64(indptr[current]), np.uint64(indptr[current + ONE])):
            other = np.uint64(indices[slot])
            mark = marks[other]
            joins = mark == wanted
            if bonds == EVEN_BONDS:
                joins &= bits(key, slot) >> ONE >= unbonded
            elif bonds == UNEVEN_BONDS and joins:
                absent = math.exp(-factors.beta * factors.couplings[slot])
                joins = as_float(bits(key, slot)) > absent
            marks[other] = mark << (np.uint64(joins) << ONE)
            queue[size] = other
            size += np.uint64(joins)
            prefetch(indices, indptr[other])
    return np.int64(size)


@inline
def _swap_chance(
    problem: ProblemArrays,
    factors: Factors,
    scratch: ClusterScratch,
    size: int,
    first: int,
    second: int,
) -> float:
    """The heat-bath chance that the cluster ends swapped: 0 if that breaks a list."""
    gain = 0.0
    for index in range(size):
        vertex = scratch.queue[index]
        old, new = (first, second) if scratch.marks[vertex] >> 2 == _FIRST else (second, first)
        if not allows(problem.lists, vertex, new):
            return 0.0
        gain += log_weight(factors, vertex, new) - log_weight(factors, vertex, old)
    return 1 / (1 + math.exp(-gain))


@inline
def _step(
    problem: ProblemArrays,
    factors: Factors,
    bonds: int,
    colors: Array,
    one_hot: bool,
    key: Word,
    scratch: ClusterScratch,
) -> None:
    marks, queue, seeds = scratch
    first, second = below(key, 0, problem.q), below(key, 1, problem.q - 1)
    second += second >= first
    first_code = bit(first) if one_hot else np.uint64(first)
    second_code = bit(second) if one_hot else np.uint64(second)
    count = np.uint64(0)
    for vertex in range(np.uint64(marks.size)):
        code = np.uint64(colors[vertex])
        is_first, is_second = np.uint64(code == first_code), np.uint64(code == second_code)
        marks[vertex] = is_first | (is_second << ONE)
        seeds[count] = vertex
        count += is_first | is_second
    bond_key, coin_key = derive(key, 0), derive(key, 1)
    unbonded = np.uint64(math.exp(-factors.beta) * 2.0**63)
    fair = not (problem.lists.shape[0] or factors.log_weights.shape[0])
    for index in range(count):
        seed = np.uint64(seeds[index])
        if marks[seed] > _SECOND:
            continue
        marks[seed] <<= 2
        queue[0] = seed
        coin = as_float(bits(coin_key, seed))
        flip = (first_code ^ second_code) * np.uint64(coin < 0.5)
        size = _grow(problem, factors, bonds, colors, flip, bond_key, scratch, unbonded)
        if not fair:
            swaps = coin < _swap_chance(problem, factors, scratch, size, first, second)
            if swaps != (coin < 0.5):
                swap_back(colors, queue, size, first_code, second_code)


@kernel
def cluster_steps(
    problem: ProblemArrays,
    factors: Factors,
    bonds: int,
    batch: ChainBatch,
    run: ClusterRun,
    scratch: ClusterScratch,
) -> None:
    """Each step draws two colors, and swaps them or not on each cluster that their bonds join.

    The state is `state[unit, v, lane]`, `bonds` is a `constant`, and q is at least 2.
    """
    state, keys, first_chain = batch
    lanes = state.shape[2]
    for chain in range(run.chains):
        colors = state[chain // lanes, :, chain % lanes]
        shared, lane = chain_key(keys, first_chain + chain)
        key = derive(derive(shared, _STREAM + lane), run.time)
        for step in range(run.start, run.stop):
            _step(problem, factors, bonds, colors, run.one_hot, derive(key, step), scratch)
