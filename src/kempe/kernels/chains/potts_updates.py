"""Heat-bath and Metropolis updates of the Potts model, in float64. They define the chains' paths.

The quicker code for the CPU and the GPU reaches the same decisions from the first 16 random bits,
and calls these for the few updates that it cannot decide. A state always keeps
the lists and the hard edges.
"""

import math
from typing import NamedTuple

import numpy as np

from kempe.kernels.chains.updates import DIGIT_BITS, Draw
from kempe.kernels.colorsets import ONE, bit, draw_from_list, list_size, list_word, nth_in_list
from kempe.kernels.jit import Word, inline
from kempe.kernels.machine import multiply_high
from kempe.kernels.problem_arrays import ProblemArrays
from kempe.kernels.rng import bits, derive, uniform
from kempe.typing import Array

# Heat-bath weighs this many colors at a time, in a scratch array of as many floats.
COLORS_AT_ONCE = 64

_ATTEMPTS = 8
_DIGIT = np.uint64(DIGIT_BITS)
_REST = np.uint64(64 - DIGIT_BITS)


class Factors(NamedTuple):
    """The Potts model's inverse temperature, couplings and log weights, as kernels take them."""

    # Positive and finite, so that its product with a coupling, or with 0, is never NaN.
    beta: float
    # For each slot, infinite where the edge is hard; empty if all are 1.
    couplings: Array
    # At most 0. A row for each vertex, one row for all, or none.
    log_weights: Array


@inline
def coupling(factors: Factors, slot: Word) -> Word:
    return factors.couplings[slot] if factors.couplings.size else 1.0


@inline
def log_weight(factors: Factors, vertex: Word, color: Word) -> float:
    rows = factors.log_weights.shape[0]
    return factors.log_weights[np.int64(vertex) if rows > 1 else 0, color] if rows else 0.0


@inline
def _random_fraction(draw: Draw) -> Word:
    """Return a uniform 64-bit fraction for a chain's step, given as (key, lane, time).

    Its top 16 bits are the ones that the SIMD code draws for the same step.
    """
    key, lane, time = draw
    digit = bits(key, time) >> (np.uint64(lane) * _DIGIT)
    return (digit << _REST) | (bits(derive(key, lane), time) >> _DIGIT)


@inline
def as_float(fraction: Word) -> float:
    """A 64-bit fraction as a float strictly between 0 and 1."""
    return (np.int64(fraction >> np.uint64(12)) + 0.5) * 2.0**-52


@inline
def _clash_sums(
    problem: ProblemArrays, factors: Factors, colors: Array, vertex: Word, first: int, second: int
) -> tuple[float, float]:
    """The sums of the couplings to the neighbors of color `first`, and of color `second`."""
    slots = range(problem.indptr[np.uint64(vertex)], problem.indptr[np.uint64(vertex) + ONE])
    if not factors.couplings.size:
        firsts, seconds = 0, 0
        for slot in slots:
            firsts += colors[problem.indices[slot]] == first
            seconds += colors[problem.indices[slot]] == second
        return float(firsts), float(seconds)
    first_sum, second_sum = 0.0, 0.0
    for slot in slots:
        color, strength = colors[problem.indices[slot]], factors.couplings[slot]
        first_sum += strength if color == first else 0.0
        second_sum += strength if color == second else 0.0
    return first_sum, second_sum


@inline
def metropolis_color(
    problem: ProblemArrays, factors: Factors, colors: Array, vertex: Word, draw: Draw
) -> Word:
    """A Metropolis update: propose a uniform color of the list, and return it or the old one."""
    fraction = _random_fraction(draw)
    count = np.uint64(list_size(problem.lists, problem.q, vertex))
    # The product's whole part picks the color, and the rest is a new uniform fraction.
    color = nth_in_list(problem.lists, vertex, np.int64(multiply_high(fraction, count)))
    own = np.int64(colors[vertex])
    after, before = _clash_sums(problem, factors, colors, vertex, color, own)
    preference = log_weight(factors, vertex, color) - log_weight(factors, vertex, own)
    gain = preference - factors.beta * (after - before)
    return color if gain >= 0 or as_float(fraction * count) < math.exp(gain) else own


@inline
def _draw_in_word(
    problem: ProblemArrays,
    factors: Factors,
    colors: Array,
    vertex: Word,
    word: int,
    chance: float,
    scratch: Array,
) -> tuple[int, float, float]:
    """Draw from a vertex's conditional law, restricted to the 64 colors from `64 * word` on.

    Return the color at quantile `chance`; the least sum s of couplings that one of these colors
    would clash with, infinite if none is possible; and ln of their total weight times exp(beta ·
    s). Keeping s apart stops a huge beta from drowning the weights.
    """
    first = COLORS_AT_ONCE * word
    size = min(COLORS_AT_ONCE, problem.q - first)
    allowed = list_word(problem.lists, problem.q, vertex, word)
    for index in range(size):
        scratch[index] = 0.0 if allowed & bit(index) else math.inf
    for slot in range(problem.indptr[np.uint64(vertex)], problem.indptr[np.uint64(vertex) + ONE]):
        place = np.int64(colors[problem.indices[slot]]) - first
        if 0 <= place < size:
            scratch[place] += coupling(factors, slot)
    least = math.inf
    for index in range(size):
        least = min(least, scratch[index])
    if least == math.inf:
        return 0, least, 0.0
    top, total = -math.inf, 0.0
    for index in range(size):
        cost = factors.beta * (scratch[index] - least)
        scratch[index] = log_weight(factors, vertex, first + index) - cost
        top = max(top, scratch[index])
    for index in range(size):
        total += math.exp(scratch[index] - top)
        scratch[index] = total
    rank = 0
    for index in range(size - 1):
        rank += scratch[index] <= chance * total
    return first + rank, least, top + math.log(total)


@inline
def heat_bath_color(
    problem: ProblemArrays,
    factors: Factors,
    colors: Array,
    vertex: Word,
    draw: Draw,
    scratch: Array,
) -> int:
    """A color from the vertex's law, given its neighbors."""
    fraction, q = _random_fraction(draw), problem.q
    if q > COLORS_AT_ONCE:
        # Among many colors, rejection is quickest. The fraction serves as its key.
        for attempt in range(_ATTEMPTS):
            color = draw_from_list(problem.lists, q, vertex, fraction, 2 * attempt)
            clashing, _ = _clash_sums(problem, factors, colors, vertex, color, color)
            gain = log_weight(factors, vertex, color) - factors.beta * clashing
            if as_float(bits(fraction, 2 * attempt + 1)) < math.exp(gain):
                return color
    chosen, least, log_total = 0, math.inf, -math.inf
    for word in range((q + COLORS_AT_ONCE - 1) // COLORS_AT_ONCE):
        counter = 2 * (_ATTEMPTS + word)
        chance = as_float(fraction if q <= COLORS_AT_ONCE else bits(fraction, counter))
        color, own_least, own_log = _draw_in_word(
            problem, factors, colors, vertex, word, chance, scratch
        )
        if q <= COLORS_AT_ONCE:
            return color
        if own_least < math.inf:
            own_log -= factors.beta * max(own_least - least, 0.0)
            log_total -= factors.beta * max(least - own_least, 0.0)
            least, top = min(least, own_least), max(own_log, log_total)
            log_total = top + math.log(math.exp(own_log - top) + math.exp(log_total - top))
            if uniform(fraction, counter + 1) < math.exp(own_log - log_total):
                chosen = color
    return chosen
