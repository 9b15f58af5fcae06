"""The tables of variable elimination in floating point, and marginals from them.

Row i of `values` is (x, e) for x * 2**(256 e), with x = 0 or 1 <= x < 2**256. Each entry has its
own exponent, since one table's entries can differ by more than a float's range.

A *step* computes one table. Each entry, or *state*, is a sum of *terms*, which are products of
entries of two earlier tables. Unless `banned` is None, a term counts as 0 where `banned[vertex,
class]` is set for the vertex summed out and the class of its color.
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
    """The factors that soft edges and color weights contribute to variable elimination.

    Each is a pair (x, e) for x * 2**(256 e), with 2**-256 <= x < 2**256. The soft edges from the
    vertex that a step sums out start at `edge_starts[step]`. Each has its other end's position in
    the bag, and a factor that applies if that position is in the bit set `holders[term]`, so that
    the edge clashes. `weights[vertex, class]` may have one row for all vertices.
    """

    holders: Array
    edge_starts: Array
    edge_places: Array
    edge_factors: Array
    weights: Array


class TermSums(NamedTuple):
    """The arrays that describe every table entry of an elimination as a sum of products.

    `code` has a row for each table, which locates its vertices in `bags` and its entries in `ends`.
    Entry s is the sum of `terms[ends[s] : ends[s + 1]]`. A term has three words: an entry of each
    of two earlier tables, and the choice of color for the vertex summed out.
    """

    code: Array
    bags: Array
    ends: Array
    terms: Array
    class_sizes: Array
    # With None the kernels are compiled without them, so counting colorings pays nothing.
    factors: TermFactors | None = None


@inline
def step_inputs(code: Array, step: int) -> tuple[Word, Word, int, int]:
    """Return the offsets in `values` of a step's two input tables, its vertex, and `step`.

    The vertex is the one that the step sums out, or -1 if it only joins the two tables.
    """
    left, right = np.uint64(code[step, LEFT_VALUES]), np.uint64(code[step, RIGHT_VALUES])
    return left, right, code[step, VERTEX], step


@inline
def _times_factors(
    factors: TermFactors | None, step: int, vertex: int, term: Word, color_class: Word,
    weight: float, exponent: float,
) -> tuple[float, float]:  # fmt: skip
    """Multiply weight * 2**(256 exponent) by one term's color weight and Boltzmann factors.

    Those are the weight of `color_class` at `vertex`, and the factor of each of its soft edges that
    clashes in this term. Return the new pair, unchanged if `factors` is None or `vertex` negative.
    """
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
    """Evaluate one product in a table entry's sum, as (x, e) for x * 2**(256 e).

    It multiplies an entry of each input table, the number of colors that the term offers the vertex
    summed out, and any weights. `step` is the tuple from `step_inputs`.
    """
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
    """Return the x for which x * 2**(256 target) equals weight * 2**(256 exponent).

    `target` must be at least `exponent`, unless `weight` is 0. The result may underflow to 0.
    """
    if exponent == target:
        return weight
    root = _SHRINK[int(min(abs(target - exponent), _SHRINK.size - 1))]
    return weight * root * root


@interpretable
def fill_values(sums: TermSums, start: int, stop: int, banned: Array | None, values: Array) -> None:
    """Compute into `values` the tables of the elimination steps from `start` up to `stop`.

    The earlier steps' tables must be there, and row 0 must be (1, 0). Unless it is None,
    `banned[vertex, class]` forbids colors to vertices.
    """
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
    """Pass probabilities down through the elimination steps from `stop` − 1 back to `start`.

    `chances`, indexed like `values`, accumulates the probability that a random coloring agrees with
    each table entry. `marginals[vertex, class]` accumulates that of the vertex's class of colors.
    """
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
    """The least g with 2**g >= `states`. A table of that many entries is given 2**g rows."""
    grade = 0
    while 1 << grade < states:
        grade += 1
    return grade


@interpretable
def recycle_rows(code: Array, free: Array, following: Array) -> int:
    """Rewrite the offsets in `code` so that new tables overwrite those no longer needed.

    Return the number of rows that the array of values then needs. `free` (64 zeros) and `following`
    are scratch: a linked list of the reusable tables for each power-of-two size.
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
