"""Greedy construction of a low-energy coloring."""

import math
from typing import NamedTuple

import numpy as np

from kempe.kernels.chains.potts_updates import Factors, coupling, log_weight
from kempe.kernels.colorsets import allows
from kempe.kernels.jit import Word, inline, kernel
from kempe.kernels.problem_arrays import ProblemArrays
from kempe.kernels.rng import uniform
from kempe.typing import Array

_UNSEEN, _WAITING, _COLORED = range(3)


class Growth(NamedTuple):
    """The parameters of one greedy low-energy coloring: its roots, color biases and noise."""

    # Every vertex, in the order in which they may become roots.
    roots: Array
    # Whether it spreads breadth first from each root. If not, every vertex is a root.
    spreads: bool
    # Added to each color's cost, with a uniform draw times `noise` for each vertex.
    biases: Array
    noise: float
    key: Word


@inline
def _cheapest_color(
    problem: ProblemArrays, factors: Factors, growth: Growth, vertex: Word, costs: Array
) -> int:
    best, least = -1, math.inf
    for color in range(problem.q):
        cost = costs[color] - log_weight(factors, vertex, color) + growth.biases[color]
        cost += growth.noise * uniform(growth.key, np.int64(vertex) * problem.q + color)
        if allows(problem.lists, vertex, color) and (best < 0 or cost < least):
            best, least = color, cost
    return best


@kernel
def grow_coloring(
    problem: ProblemArrays,
    factors: Factors,
    growth: Growth,
    colors: Array,
    marks: Array,
    queue: Array,
    costs: Array,
) -> None:
    """Give each vertex in turn the color of least energy given those so far, allowing clashes.

    `marks` is n zeros, `queue` has room for n vertices, and `costs` for q floats.
    """
    head = size = 0
    for root in growth.roots:
        if marks[root] == _UNSEEN:
            queue[size] = root
            size += 1
        while head < size:
            vertex = queue[head]
            head += 1
            costs[:] = 0.0
            for slot in range(problem.indptr[vertex], problem.indptr[vertex + 1]):
                other = problem.indices[slot]
                if marks[other] == _COLORED:
                    costs[colors[other]] += factors.beta * coupling(factors, slot)
                elif marks[other] == _UNSEEN and growth.spreads:
                    marks[other], queue[size] = _WAITING, other
                    size += 1
            colors[vertex] = _cheapest_color(problem, factors, growth, vertex, costs)
            marks[vertex] = _COLORED
