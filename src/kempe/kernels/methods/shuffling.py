"""Fisher–Yates shuffles of a multiset of colors, each abandoned once it is sure to be rejected."""

import math
from typing import NamedTuple

from kempe.kernels.chains.potts_updates import Factors, coupling, log_weight
from kempe.kernels.colorsets import allows
from kempe.kernels.jit import Word, inline, kernel
from kempe.kernels.problem_arrays import ProblemArrays
from kempe.kernels.rng import below, derive, uniform
from kempe.typing import Array


class Pool(NamedTuple):
    """A multiset of n colors to shuffle, and tables from which to redraw how often each occurs.

    Color c occurs `least[c]` + k times. With r extras left for the colors from c on, k has a
    probability in proportion to `terms[c, k] * ways[c + 1, r - k]`.
    """

    colors: Array
    least: Array
    # They have no rows if only one choice of sizes meets the quotas.
    terms: Array
    ways: Array


@inline
def _refill(pool: Pool, key: Word) -> None:
    spare, filled = pool.ways.shape[1] - 1, 0
    for color in range(pool.least.size):
        coin, chosen = uniform(key, color) * pool.ways[color, spare], 0
        for extra in range(min(pool.terms.shape[1], spare + 1)):
            weight = pool.terms[color, extra] * pool.ways[color + 1, spare - extra]
            if weight > 0:
                coin, chosen = coin - weight, extra
                if coin < 0:
                    break
        spare -= chosen
        for _ in range(pool.least[color] + chosen):
            pool.colors[filled] = color
            filled += 1


@kernel
def shuffle(
    graph: ProblemArrays,
    factors: Factors,
    pool: Pool,
    key: Word,
    tries: int,
    rows: Array,
    ends: Array,
) -> tuple[int, int, int]:
    """Try up to `tries` random shuffles of the pool's colors, and fill `rows` with those accepted.

    A shuffle is accepted with a probability equal to its weight, which is at most 1, and abandoned
    once it cannot be. `ends` gets the number of tries up to each row. Return the numbers of rows
    filled, of tries made and of vertices colored.
    """
    colors, found, placed = pool.colors, 0, 0
    n = colors.size
    for attempt in range(tries):
        own = derive(key, attempt)
        if pool.ways.shape[0]:
            _refill(pool, derive(own, 0))
        margin, vertex = -math.log1p(-uniform(own, n)), 0
        while vertex < n and margin >= 0:
            other = vertex + below(own, vertex, n - vertex)
            color = colors[other]
            colors[other], colors[vertex] = colors[vertex], color
            margin += log_weight(factors, vertex, color)
            if not allows(graph.lists, vertex, color):
                margin = -1.0
            for slot in range(graph.indptr[vertex], graph.indptr[vertex + 1]):
                near = graph.indices[slot]
                if (colors[near] == color) & (near < vertex):
                    margin -= factors.beta * coupling(factors, slot)
            vertex += 1
        placed += vertex
        if margin >= 0:
            for vertex in range(n):
                rows[found, vertex] = colors[vertex]
            ends[found] = attempt + 1
            found += 1
            if found == rows.shape[0]:
                return found, attempt + 1, placed
    return found, tries, placed
