"""The CPU's updates with soft edges or weights: vector code first, and float64 where it must."""

import math

import numpy as np

from kempe.kernels.chains.batch import ChainBatch
from kempe.kernels.chains.potts_updates import (
    Factors,
    heat_bath_color,
    metropolis_color,
)
from kempe.kernels.chains.potts_vectors import (
    METROPOLIS,
    MOST_COUNTED,
    UNEVEN,
    quick_heat_bath,
    update_row,
)
from kempe.kernels.chains.updates import CHAINS_PER_KEY, DIGIT_BITS
from kempe.kernels.colorsets import ONE, list_size, list_word
from kempe.kernels.jit import Word, inline, kernel
from kempe.kernels.machine import trailing_zeros
from kempe.kernels.problem_arrays import ProblemArrays
from kempe.kernels.rng import bits
from kempe.kernels.vectors import stack_array
from kempe.typing import Array

_BASE = 2**DIGIT_BITS


@inline
def _exact_color(
    problem: ProblemArrays,
    factors: Factors,
    metropolis: int,
    colors: Array,
    vertex: Word,
    key: Word,
    lane: int,
    time: int,
) -> int:
    if metropolis:
        return metropolis_color(problem, factors, colors, vertex, key, lane, time)
    scratch = stack_array(np.float64)
    return heat_bath_color(problem, factors, colors, vertex, key, lane, time, scratch)


@inline
def _can_count(problem: ProblemArrays, rule: int, vertex: Word) -> bool:
    degree = problem.indptr[np.uint64(vertex) + ONE] - problem.indptr[np.uint64(vertex)]
    return rule & UNEVEN != 0 or degree <= MOST_COUNTED


@inline
def update_exactly(
    problem: ProblemArrays,
    factors: Factors,
    rule: int,
    colors: Array,
    vertex: Word,
    draw: tuple[Word, int, int],
    width: int,
) -> None:
    """Update one vertex of one chain in float64. `draw` is the chain's key, lane and time."""
    key, lane, time = draw
    metropolis = rule & METROPOLIS
    colors[vertex] = _exact_color(problem, factors, metropolis, colors, vertex, key, lane, time)


@inline
def update_quickly(
    problem: ProblemArrays,
    factors: Factors,
    rule: int,
    colors: Array,
    vertex: Word,
    draw: tuple[Word, int, int],
    width: int,
) -> None:
    """Like `update_exactly`, but vectorized over colors, for heat-bath with q ≤ `width` ≤ 64.

    Rows of weights are padded to `width`.
    """
    key, lane, time = draw
    digit = bits(key, time) >> np.uint64(lane * DIGIT_BITS)
    allowed = list_word(problem.lists, problem.q, vertex, 0)
    color = quick_heat_bath(problem, factors, colors, np.int64(vertex), allowed, digit, rule, width)
    if color < 0 or not _can_count(problem, rule, vertex):
        color = _exact_color(problem, factors, 0, colors, vertex, key, lane, time)
    colors[vertex] = color


@inline
def fill_powers(beta: float, powers: Array) -> None:
    """Entry b < 16 is 2**16 · x**(2**b), rounded down; entry 16 a power of x below 2**-16."""
    for place in range(DIGIT_BITS):
        powers[place] = min(_BASE * math.exp(-beta * (1 << place)), _BASE - 1)
    powers[DIGIT_BITS] = min(math.log(_BASE) / beta + 1, MOST_COUNTED)


@kernel
def sweep_potts_lanes(
    problem: ProblemArrays,
    factors: Factors,
    rule: int,
    batch: ChainBatch,
    start: int,
    stop: int,
    lanes: int,
) -> None:
    """Steps `start` to `stop` of a systematic scan. `rule` and `lanes` are `constant`s."""
    state, keys, first_chain = batch
    n, powers = state.shape[1], stack_array(np.uint16)
    fill_powers(factors.beta, powers)
    for block in range(state.shape[0]):
        rows = state[block]
        own_keys = keys[(first_chain + block * lanes) // CHAINS_PER_KEY :]
        vertex = start % n
        for time in range(start, stop):
            undecided = ~np.uint64(0) >> np.uint64(64 - lanes)
            if _can_count(problem, rule, vertex):
                draw = own_keys, time, list_size(problem.lists, problem.q, vertex)
                undecided = update_row(problem, factors, rows, vertex, draw, powers, rule, lanes)
            while undecided:
                lane = trailing_zeros(undecided)
                undecided &= undecided - ONE
                own_draw = own_keys[lane // CHAINS_PER_KEY], lane % CHAINS_PER_KEY, time
                update_exactly(problem, factors, rule, rows[:, lane], vertex, own_draw, lanes)
            vertex = vertex + 1 if vertex + 1 < n else 0
