"""What soft edges and weights add to the switching sampler. docs/estimates.md has the proof.

With x = exp(-beta · J), an edge whose ends differ is a bond with chance 1 - x, and Kempe chains
follow only bonds. Each step draws them afresh from its key, edge by edge as it meets them, so no
particle stores any.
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
    """The soft edges and color weights of a problem, as the switching kernels read them.

    `clash_factors` has exp(-beta · J) for each entry of the CSR adjacency array, and `weights` a
    row of q for each vertex. A lone entry or row stands for all.
    """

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
    """Scratch arrays for Kempe-chain searches on n vertices with q colors.

    Only soft edges and weights need `shares` and `marks`. `marks` starts as all False.
    """

    queue: Array
    options: Array
    shares: Array
    marks: Array


class Reach(NamedTuple):
    """Limits on the search for a Kempe chain.

    It fails if the chain holds the vertex `avoid` or over `limit` vertices. It ignores vertices
    from `horizon` on, and the root's neighbors from `avoid` on.
    """

    avoid: Word
    limit: Word
    horizon: int


@inline
def entry(values: Array, index: Word) -> float:
    """`values[index]`, or the only value if `values` has just one, which stands for all."""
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
    """Set `chances` to the cumulative heat-bath weights of a vertex's colors; return the total.

    Only its neighbors before position `stop` of the CSR adjacency array count.
    """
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
    """Find the Kempe chain that would give `root` the `color`, following randomly drawn bonds.

    A soft edge is a bond with probability 1 - exp(-beta · J). The chain goes into `scratch.queue`,
    and no color changes. Return the ratio by which a swap would change the weights of its vertices
    other than the root, or 0 if lists or `reach` forbid it; then its size and the edges read.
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
    """For each edge, add the `values` of its ends' common neighbors to `sums`.

    `sums` runs parallel to `indices`, and is filled in the row of the end of larger degree, or of
    both if they tie. It and `marked`, which has an entry for each vertex, must start as zeros.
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
