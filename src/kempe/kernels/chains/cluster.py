"""The Wang–Swendsen–Kotecký cluster step, at any temperature."""

import math
from typing import NamedTuple

import numpy as np

from kempe.kernels.chains.batch import ChainBatch
from kempe.kernels.chains.potts_updates import Factors, as_float, log_weight
from kempe.kernels.chains.updates import chain_key
from kempe.kernels.colorsets import ONE, allows
from kempe.kernels.jit import Word, inline, kernel
from kempe.kernels.problem_arrays import ProblemArrays
from kempe.kernels.rng import below, bits, derive
from kempe.typing import Array

# Which edges between the two colors are bonds: all; each with one chance; each with its own.
ALL_BONDS, EVEN_BONDS, UNEVEN_BONDS = range(3)
EDGES_AT_ONCE = 1024

# Far from the substreams of a chain's key that the other moves use.
_STREAM = 2**20
_FIRST, _SECOND = 1, 2


class ClusterScratch(NamedTuple):
    """One thread's memory for a graph of n vertices."""

    # n bytes: which of the two colors a vertex has, or 0.
    marks: Array
    # n + 1 of uint32 each: the vertices that have either color, and those that have the first.
    members: Array
    firsts: Array
    # n of uint32: a forest of the clusters, in which no parent comes after its child.
    parents: Array
    # Rows of (vertex, slot) in uint32: `EDGES_AT_ONCE` more than the largest degree.
    edges: Array
    # n of float64, if there are lists or weights: at each root, what its swap would gain.
    gains: Array


@inline
def _join(parents: Array, first: Word, second: Word) -> None:
    """Merge two vertices' trees, flattening them on the way: Rem's algorithm."""
    above_first, above_second = parents[first], parents[second]
    while above_first != above_second:
        is_later = above_first > above_second
        child, second = (first, second) if is_later else (second, first)
        first, above_second = max(above_first, above_second), min(above_first, above_second)
        parents[child] = above_second
        if child == first:
            return
        above_first = parents[first]


@inline
def _join_bonds(
    problem: ProblemArrays,
    factors: Factors,
    bonds: int,
    key: Word,
    scratch: ClusterScratch,
    count: Word,
) -> None:
    """Draw the Swendsen–Wang bonds between two colors, and merge their ends by union-find.

    The edges tried are those of the first `count` vertices of `scratch.firsts`, which have the
    first color.
    """
    indptr, indices, marks, edges = problem.indptr, problem.indices, scratch.marks, scratch.edges
    absent, found = math.exp(-factors.beta), np.uint64(0)
    for index in range(count):
        vertex = np.uint64(scratch.firsts[index])
        # Whether an edge counts is a coin toss, so edges are gathered without branching on it.
        for slot in range(np.uint64(indptr[vertex]), np.uint64(indptr[vertex + ONE])):
            edges[found, 0], edges[found, 1] = vertex, slot
            found += np.uint64(marks[indices[slot]] == _SECOND)
        if found < EDGES_AT_ONCE and index + ONE < count:
            continue
        if bonds != ALL_BONDS:
            candidates, found = found, np.uint64(0)
            for edge in range(candidates):
                tail, place = edges[edge, 0], edges[edge, 1]
                if bonds == UNEVEN_BONDS:
                    absent = math.exp(-factors.beta * factors.couplings[place])
                edges[found, 0], edges[found, 1] = tail, place
                found += np.uint64(as_float(bits(key, place)) > absent)
        for edge in range(found):
            _join(scratch.parents, edges[edge, 0], indices[edges[edge, 1]])
        found = np.uint64(0)


@inline
def _sum_gains(
    problem: ProblemArrays,
    factors: Factors,
    scratch: ClusterScratch,
    count: Word,
    first: int,
    second: int,
) -> None:
    """Compute each cluster's log weight ratio for a swap, which is -inf if it breaks a list."""
    for index in range(count):
        vertex = scratch.members[index]
        old, new = (first, second) if scratch.marks[vertex] == _FIRST else (second, first)
        gain = log_weight(factors, vertex, new) - log_weight(factors, vertex, old)
        scratch.gains[vertex] = 0.0
        root = scratch.parents[vertex]
        scratch.gains[root] += gain if allows(problem.lists, vertex, new) else -math.inf


@inline
def _step(
    problem: ProblemArrays,
    factors: Factors,
    bonds: int,
    colors: Array,
    key: Word,
    scratch: ClusterScratch,
) -> None:
    marks, members, firsts, parents, _, gains = scratch
    first, second = below(key, 0, problem.q), below(key, 1, problem.q - 1)
    second += second >= first
    count, first_count = np.uint64(0), np.uint64(0)
    for vertex in range(np.uint64(marks.size)):
        color = colors[vertex]
        is_first, is_second = np.uint64(color == first), np.uint64(color == second)
        marks[vertex] = is_first | (is_second << ONE)
        members[count] = firsts[first_count] = parents[vertex] = vertex
        count += is_first | is_second
        first_count += is_first
    _join_bonds(problem, factors, bonds, derive(key, 0), scratch, first_count)
    for index in range(count):
        parents[members[index]] = parents[parents[members[index]]]
    fair, coin_key = not (problem.lists.shape[0] or factors.log_weights.shape[0]), derive(key, 1)
    if not fair:
        _sum_gains(problem, factors, scratch, count, first, second)
    for index in range(count):
        member = members[index]
        root = parents[member]
        if not fair and root == member:
            gains[root] = 1 / (1 + math.exp(-gains[root]))
        swaps = as_float(bits(coin_key, root)) < (0.5 if fair else gains[root])
        colors[member] ^= (first ^ second) * swaps


@kernel
def cluster_steps(
    problem: ProblemArrays,
    factors: Factors,
    bonds: int,
    batch: ChainBatch,
    time: int,
    steps: tuple[int, int],
    scratch: ClusterScratch,
) -> None:
    """Apply a Wang–Swendsen–Kotecký step to each chain for each number in the range `steps`.

    A step draws two colors, bonds edges between them at random, and swaps the colors or not on each
    cluster of bonds. `bonds` is ALL_BONDS, EVEN_BONDS or UNEVEN_BONDS, as a compile-time
    `constant`, and q is at least 2. The random bits depend on `time` and on the step's number.
    """
    state, keys, first_chain, chains = batch
    lanes = state.shape[2]
    for chain in range(chains):
        colors = state[chain // lanes, :, chain % lanes]
        shared, lane = chain_key(keys, first_chain + chain)
        key = derive(derive(shared, _STREAM + lane), time)
        for step in range(steps[0], steps[1]):
            _step(problem, factors, bonds, colors, derive(key, step), scratch)
