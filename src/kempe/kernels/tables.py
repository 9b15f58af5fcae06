"""The tables' values in floating point, and samples and marginals from them.

Row i of `values` is (x, e) for x * 2**(256 e), with x = 0 or 1 <= x < 2**256. Each entry has its
own exponent, since one table's entries can differ by more than a float's range.

A row of `code` describes a step. `banned[vertex, class]` strikes terms; it may have no rows.
"""

import numpy as np

from kempe.kernels.jit import Array, Word, inline, kernel
from kempe.kernels.rng import below, derive, uniform
from kempe.kernels.steps import BAG, KEPT, LEFT, RIGHT, VERTEX
from kempe.kernels.terms import FRESH

# `code` has the columns of `steps` up to KEPT, then where the step's states start in `ends`, how
# many there are, and where its values start and those of its left and right tables.
FIRST, STATES, VALUES, LEFT_VALUES, RIGHT_VALUES = range(KEPT + 1, KEPT + 6)
EXPONENT_BITS = 256
_BASE = 2.0**EXPONENT_BITS
_SHRINK = np.array([1.0, _BASE**-1, _BASE**-2, _BASE**-3, 0.0])


@inline
def _weight(
    code: Array, step: int, terms: Array, term: Word, sizes: Array, banned: Array, values: Array
) -> tuple[float, float]:
    left = np.uint64(code[step, LEFT_VALUES]) + terms[term, 0]
    right = np.uint64(code[step, RIGHT_VALUES]) + terms[term, 1]
    color_class, choice = terms[term, 2] >> np.uint32(8), np.int64(terms[term, 2]) & 255
    # Arithmetic, as a branch on the kind of term would often be mispredicted.
    colors = 1 + (choice >= FRESH) * (sizes[color_class] - 1 - (choice - FRESH))
    if len(banned) and code[step, VERTEX] >= 0:
        colors *= not banned[code[step, VERTEX], color_class]
    return values[left, 0] * values[right, 0] * colors, values[left, 1] + values[right, 1]


@inline
def _rescaled(weight: float, exponent: float, target: float) -> float:
    """The same number under a larger exponent; 0 under any."""
    return weight if exponent == target else weight * _SHRINK[int(min(abs(target - exponent), 4))]


@kernel
def fill_values(
    code: Array, start: int, stop: int, ends: Array, terms: Array, sizes: Array, banned: Array,
    values: Array,
) -> None:  # fmt: skip
    """Compute the values of some steps. Row 0 of `values` is (1, 0)."""
    for step in range(start, stop):
        for state in range(code[step, STATES]):
            total = top = 0.0
            first = np.uint64(code[step, FIRST] + state)
            for term in range(ends[first], ends[first + np.uint64(1)]):
                weight, exponent = _weight(code, step, terms, term, sizes, banned, values)
                if exponent > top and weight > 0:
                    total, top = _rescaled(total, top, exponent), exponent
                total += _rescaled(weight, exponent, top)
            while total >= _BASE:
                total, top = total / _BASE, top + 1
            row = np.uint64(code[step, VALUES] + state)
            values[row, 0], values[row, 1] = total, top


@kernel
def draw_colors(
    code: Array, start: int, stop: int, ends: Array, terms: Array, sizes: Array, banned: Array,
    values: Array, bags: Array, class_offsets: Array, class_colors: Array, key: Word, base: int,
    chosen: Array, colors: Array,
) -> None:  # fmt: skip
    """Walk some steps backward, and fill `colors[vertex, row]`.

    `chosen[step - base, row]` is the state that a later step chose. Each class's colors start at
    its offset in `class_colors`, which is empty if they are in order.
    """
    for step in range(stop - 1, start - 1, -1):
        stream, counter = derive(key, step), 0
        left, right = max(code[step, LEFT] - base, 0), max(code[step, RIGHT] - base, 0)
        vertex, bag, kept = code[step, VERTEX], code[step, BAG], code[step, KEPT]
        for row in range(colors.shape[1]):
            state = np.uint64(chosen[step - base, row] if kept else 0)
            first, own = np.uint64(code[step, FIRST]) + state, np.uint64(code[step, VALUES]) + state
            pick = ends[first]
            if vertex >= 0:
                rest = uniform(stream, counter) * values[own, 0]
                counter += 1
                for term in range(pick, ends[first + np.uint64(1)]):
                    weight, exponent = _weight(code, step, terms, term, sizes, banned, values)
                    pick = term if (rest >= 0) & (weight > 0) else pick
                    rest -= _rescaled(weight, exponent, values[own, 1])
                color_class, choice = terms[pick, 2] >> np.uint32(8), terms[pick, 2] & 255
                color = colors[bags[bag + choice], row] if choice < FRESH else 0
                clash = choice >= FRESH
                while clash:
                    color = class_offsets[color_class] + below(stream, counter, sizes[color_class])
                    color = class_colors[color] if class_colors.size else color
                    counter += 1
                    clash = False
                    for slot in range(bag, bag + kept):
                        clash |= colors[bags[slot], row] == color
                colors[vertex, row] = color
            chosen[left, row], chosen[right, row] = terms[pick, 0], terms[pick, 1]


@kernel
def spread_chances(
    code: Array, start: int, stop: int, ends: Array, terms: Array, sizes: Array, banned: Array,
    values: Array, chances: Array, marginals: Array,
) -> None:  # fmt: skip
    """Walk some steps backward, adding up each state's chance and `marginals[vertex, class]`."""
    for step in range(stop - 1, start - 1, -1):
        for state in range(code[step, STATES]):
            first, own = code[step, FIRST] + state, code[step, VALUES] + state
            scale = chances[own] if code[step, KEPT] else 1.0
            for term in range(ends[first], ends[first + 1]):
                weight, exponent = _weight(code, step, terms, term, sizes, banned, values)
                chance = _rescaled(weight, exponent, values[own, 1]) / values[own, 0] * scale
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


@kernel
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
