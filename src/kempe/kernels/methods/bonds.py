"""What soft edges and weights add to the switching sampler. docs/estimates.md has the proof.

An edge whose ends differ is a bond with chance 1 - x, and Kempe chains follow only bonds. Each step
draws them afresh from its key, edge by edge as it meets them, so no particle stores any.
"""

import math
from typing import NamedTuple

import numpy as np

from kempe.kernels.colorsets import allows
from kempe.kernels.jit import Word, inline, kernel
from kempe.kernels.problem_arrays import ProblemArrays
from kempe.kernels.rng import uniform
from kempe.typing import Array

_HALF_WORD = np.uint64(32)


class RunFactors(NamedTuple):
    """The edges' x, by slot, and the weights, by vertex. A lone entry or row stands for all."""

    clash_factors: Array
    # Scaled so that the lightest color of each list has 1. Colors outside it have 0.
    weights: Array
    mean_weights: Array
    top_weights: Array
    # Whether any list has two different weights.
    uneven: bool
    # A step with a smaller factor, in units of one free color, is rounded to this or to 0.
    least_factor: float


class ChainScratch(NamedTuple):
    """ChainScratch arrays for Kempe-chain searches on n vertices with q colors.

    Only soft edges and weights need `shares` and `marks`. `marks` starts as all False.
    """

    queue: Array
    options: Array
    shares: Array
    marks: Array


class Reach(NamedTuple):
    """A chain may not hold `avoid` or pass `limit` vertices, and ignores those from `horizon` on.

    Its root's row is read only as far as `avoid`.
    """

    avoid: Word
    limit: Word
    horizon: int


@inline
def entry(values: Array, index: Word) -> float:
    """The entry for an index, where a lone one stands for all."""
    place: Word = min(np.int64(index), values.size - 1)
    return values[np.uint64(place)]


@inline
def weight_of(factors: RunFactors | None, vertex: Word, color: Word) -> float:
    if factors is None:
        return 1.0
    row: Word = min(np.int64(vertex), len(factors.weights) - 1)
    cell: Word = np.uint64(row), np.uint64(color)
    return float(factors.weights[cell])


@inline
def weigh_colors(
    problem: ProblemArrays, factors: RunFactors, colors: Array, vertex: Word, stop: Word,
    chances: Array,
) -> float:  # fmt: skip
    """Set `chances` to the running totals of the colors' weights, given the slots before `stop`."""
    total = 0.0
    for color in range(chances.size):
        chances[color] = weight_of(factors, vertex, color)
    for slot in range(problem.indptr[vertex], stop):
        chances[colors[problem.indices[slot]]] *= entry(factors.clash_factors, slot)
    for color in range(chances.size):
        total += chances[color]
        chances[color] = total
    return total


@inline
def locate(totals: Array, count: Word, target: float) -> int:
    """How many of the first `count` running totals are at most `target`."""
    passed: Word = np.int64(0)
    for index in range(np.uint64(count)):
        passed += totals[index] <= target
    return passed


@kernel
def find_chain(
    problem: ProblemArrays, factors: RunFactors, colors: Array, root: int, color: int,
    reach: Reach, key: Word, scratch: ChainScratch,
) -> tuple[float, int, int]:  # fmt: skip
    """Put the chain of (root, color) along bonds in the queue, and change no color.

    Return the ratio by which a swap would change the weights of its vertices other than the root,
    or 0 if it is not possible; then its size and the edges read.
    """
    indptr, indices, queue, marks = problem.indptr, problem.indices, scratch.queue, scratch.marks
    difference = np.int64(colors[root]) ^ color
    queue[0], marks[root] = root, True
    head, size, edges, gain, possible = 0, 1, 0, 0.0, True
    root_horizon = min(reach.avoid, reach.horizon)
    while possible and head < size:
        current = np.int64(queue[head])
        own = np.int64(colors[current])
        wanted, horizon = own ^ difference, reach.horizon if head else root_horizon
        head += 1
        for slot in range(indptr[current], indptr[current + 1]):
            other = indices[np.uint64(slot)]
            if other >= horizon:
                break
            edges += 1
            if colors[other] != wanted or marks[other]:
                continue
            edge = np.uint64(min(current, other)) << _HALF_WORD | np.uint64(max(current, other))
            if uniform(key, edge) < entry(factors.clash_factors, slot):
                continue
            if other == reach.avoid or size >= reach.limit or not allows(problem.lists, other, own):
                possible = False
                break
            if factors.uneven:
                gain += math.log(weight_of(factors, other, own) / weight_of(factors, other, wanted))
            queue[size], marks[other] = other, True
            size += 1
    for index in range(size):
        marks[queue[index]] = False
    return (math.exp(gain) if gain else 1.0) if possible else 0.0, size, edges


@kernel
def sum_common_neighbors(
    indptr: Array, indices: Array, values: Array, marked: Array, sums: Array
) -> None:
    """Add up `values` over each edge's common neighbors, in the slot of its end of larger degree.

    `marked` has a zero for each vertex, and `sums` for each slot.
    """
    for vertex in range(values.size):
        start, stop = indptr[vertex], indptr[vertex + 1]
        for slot in range(start, stop):
            marked[indices[slot]] = values[indices[slot]]
        for slot in range(start, stop):
            first, last = indptr[indices[slot]], indptr[indices[slot] + 1]
            if last - first <= stop - start:
                for onward in range(first, last):
                    sums[slot] += marked[indices[onward]]
        for slot in range(start, stop):
            marked[indices[slot]] = 0
