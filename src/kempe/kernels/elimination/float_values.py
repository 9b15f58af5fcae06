"""The tables' values in floating point, and marginals from them.

Row i of `values` is (x, e) for x * 2**(256 e), with x = 0 or 1 <= x < 2**256. Each entry has its
own exponent, since one table's entries can differ by more than a float's range.

Unless `banned` is None, a term counts as 0 where `banned[vertex, class]` is set.
"""

from typing import NamedTuple

import numpy as np

from kempe.kernels.colorsets import ONE
from kempe.kernels.elimination.scheduling import KEPT, LEFT, VERTEX
from kempe.kernels.elimination.state_listing import FRESH
from kempe.kernels.jit import Word, inline, interpretable
from kempe.typing import Array

# `code` has the columns of `steps` up to KEPT, then where the step's states start in `ends`, how
# many there are, and where its values start and those of its left and right tables.
FIRST, STATES, VALUES, LEFT_VALUES, RIGHT_VALUES = range(KEPT + 1, KEPT + 6)
EXPONENT_BITS = 256
_BASE = 2.0**EXPONENT_BITS
# Square roots of _BASE**-k, since a term can be so large that it outlasts the power itself.
_SHRINK = np.array([*(2.0 ** (-EXPONENT_BITS // 2 * k) for k in range(8)), 0.0])


class TermFactors(NamedTuple):
    """What soft edges and weights multiply a term by, as pairs (x, e) with 2**-256 <= x < 2**256.

    The soft edges from a step's vertex into its bag start at `edge_starts[step]`. Each has a place
    and a factor, which counts if that place is among the term's `holders`. `weights[vertex, class]`
    may have one row for all vertices.
    """

    holders: Array
    edge_starts: Array
    edge_places: Array
    edge_factors: Array
    weights: Array


class TermSums(NamedTuple):
    """A row of `code` for each step, its bag, and the terms that add up to each of its states."""

    code: Array
    bags: Array
    ends: Array
    terms: Array
    class_sizes: Array
    # With None the kernels are compiled without them, so counting colorings pays nothing.
    factors: TermFactors | None = None


@inline
def step_inputs(code: Array, step: int) -> tuple[Word, Word, int, int]:
    """Where the values of a step's two tables start, the vertex that it sums out, and the step."""
    left, right = np.uint64(code[step, LEFT_VALUES]), np.uint64(code[step, RIGHT_VALUES])
    return left, right, code[step, VERTEX], step


@inline
def _times_factors(
    factors: TermFactors | None, step: int, vertex: int, term: Word, color_class: Word,
    weight: float, exponent: float,
) -> tuple[float, float]:  # fmt: skip
    """A term's x and e, times its vertex's weight and the factors of the edges that clash."""
    if factors is None:
        return weight, exponent
    if vertex < 0:
        return weight, exponent
    holders, starts, places, edges, weights = factors
    row = np.uint64(min(vertex, len(weights) - 1))
    weight *= weights[row, color_class, 0]
    exponent += weights[row, color_class, 1]
    for edge in range(np.uint64(starts[step]), np.uint64(starts[step + 1])):
        weight, exponent = _at_least_one(weight, exponent)
        # Arithmetic that selects exactly, since a branch would be mispredicted.
        clashes = float((holders[term] >> places[edge]) & 1)
        weight *= clashes * edges[edge, 0] + (1.0 - clashes)
        exponent += clashes * edges[edge, 1]
    return _at_least_one(weight, exponent)


@inline
def _at_least_one(weight: float, exponent: float) -> tuple[float, float]:
    return (weight * _BASE, exponent - 1) if weight < 1 else (weight, exponent)


@inline
def _least_exponent(factors: TermFactors | None) -> float:
    if factors is None:
        return 0.0
    return -np.inf


@inline
def term_weight(
    step: tuple[Word, Word, int, int],
    sums: TermSums,
    term: Word,
    banned: Array | None,
    values: Array,
) -> tuple[float, float]:
    """A term's value, as x and e. `step` comes from `step_inputs`."""
    terms, sizes = sums.terms, sums.class_sizes
    left, right = step[0] + terms[term, 0], step[1] + terms[term, 1]
    color_class, choice = terms[term, 2] >> np.uint32(8), np.int64(terms[term, 2]) & 255
    # 1 for a repeated color, else the class's unused colors. A branch would be mispredicted.
    colors = 1 + (choice >> 7) * (sizes[color_class] + (FRESH - 1) - choice)
    if banned is not None and step[2] >= 0:
        colors *= not banned[np.uint64(step[2]), color_class]
    weight = values[left, 0] * values[right, 0] * colors
    exponent = values[left, 1] + values[right, 1]
    return _times_factors(sums.factors, step[3], step[2], term, color_class, weight, exponent)


@inline
def rescaled(weight: float, exponent: float, target: float) -> float:
    """The x of the same number under the exponent `target`, which is larger unless x is 0."""
    if exponent == target:
        return weight
    root = _SHRINK[int(min(abs(target - exponent), _SHRINK.size - 1))]
    return weight * root * root


@interpretable
def fill_values(sums: TermSums, start: int, stop: int, banned: Array | None, values: Array) -> None:
    """Compute the values of some steps. Row 0 of `values` is (1, 0)."""
    code, ends = sums.code, sums.ends
    for step in range(start, stop):
        own, first = np.uint64(code[step, VALUES]), np.uint64(code[step, FIRST])
        inputs = step_inputs(code, step)
        for state in range(np.uint64(code[step, STATES])):
            total, top = 0.0, _least_exponent(sums.factors)
            for term in range(ends[first + state], ends[first + state + ONE]):
                weight, exponent = term_weight(inputs, sums, term, banned, values)
                if exponent == top:
                    total += weight
                elif exponent < top:
                    total += rescaled(weight, exponent, top)
                elif weight > 0:
                    total, top = weight + rescaled(total, top, exponent), exponent
            while total >= _BASE:
                total, top = total / _BASE, top + 1
            values[own + state, 0], values[own + state, 1] = total, top


@interpretable
def spread_chances(
    sums: TermSums, start: int, stop: int, values: Array, chances: Array, marginals: Array
) -> None:
    """Walk some steps backward, adding up each state's chance and `marginals[vertex, class]`."""
    code, ends, terms = sums.code, sums.ends, sums.terms
    for step in range(stop - 1, start - 1, -1):
        for state in range(code[step, STATES]):
            first, own = code[step, FIRST] + state, code[step, VALUES] + state
            scale = chances[own] if code[step, KEPT] else 1.0
            for term in range(ends[first], ends[first + 1]):
                weight, exponent = term_weight(step_inputs(code, step), sums, term, None, values)
                chance = rescaled(weight, exponent, values[own, 1]) / values[own, 0] * scale
                chances[code[step, LEFT_VALUES] + terms[term, 0]] += chance
                chances[code[step, RIGHT_VALUES] + terms[term, 1]] += chance
                if code[step, VERTEX] >= 0:
                    marginals[code[step, VERTEX], terms[term, 2] >> 8] += chance


@inline
def _grade(states: int) -> int:
    """A table takes a slot of 2**grade rows."""
    grade = 0
    while 1 << grade < states:
        grade += 1
    return grade


@interpretable
def recycle_rows(code: Array, free: Array, following: Array) -> int:
    """Place each table's values over those of tables already used. Return the rows needed.

    `free` is 64 zeros: for each size of slot, it heads a list of steps linked by `following`.
    """
    rows = 1
    for step in range(1, len(code)):
        grade = _grade(code[step, STATES])
        if free[grade]:
            code[step, VALUES] = code[free[grade], VALUES]
            free[grade] = following[free[grade]]
        else:
            code[step, VALUES] = rows
            rows += 1 << grade
        for side in range(2):
            child = code[step, LEFT + side]
            code[step, LEFT_VALUES + side] = code[child, VALUES]
            if child:
                grade = _grade(code[child, STATES])
                following[child], free[grade] = free[grade], child
    return rows
