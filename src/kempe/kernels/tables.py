"""The tables' values in floating point, and samples and marginals from them.

Row i of `values` is (x, e) for x * 2**(256 e), with x = 0 or 1 <= x < 2**256. Each entry has its
own exponent, since one table's entries can differ by more than a float's range.

A row of `code` describes a step. `banned[vertex, class]` strikes terms; it may have no rows.
"""

import numpy as np

from kempe.kernels.colorsets import ONE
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


@inline
def _pick_terms(
    code: Array, step: int, ends: Array, terms: Array, sizes: Array, banned: Array, values: Array,
    key: Word, limits: Array, chosen: Array, slot: int,
) -> None:  # fmt: skip
    """Replace each row's state in `chosen[slot]` by one of its terms, drawn by weight."""
    first, states = np.uint64(code[step, FIRST]), np.uint64(code[step, STATES])
    own, offset, longest = np.uint64(code[step, VALUES]), ends[first], 0
    # Where rows outnumber states, each state's running totals are worth keeping.
    tabulated = ends[first + states] - offset <= limits.size
    for index in range(code[step, STATES] if tabulated else chosen.shape[1]):
        state = np.uint64(index) if tabulated else np.uint64(chosen[slot, index])
        start, stop = ends[first + state], ends[first + state + ONE]
        pick, total, target = start, 0.0, uniform(key, index) * values[own + state, 0]
        for term in range(start, stop):
            weight, exponent = _weight(code, step, terms, term, sizes, banned, values)
            pick = term if (total <= target) & (weight > 0) else pick
            total += _rescaled(weight, exponent, values[own + state, 1])
            if tabulated:
                limits[term - offset] = total
        if tabulated:
            longest = max(longest, np.int64(stop - start))
            for term in range(start, stop):
                limits[term - offset] /= total
        else:
            chosen[slot, index] = pick
    for row in range(chosen.shape[1] if tabulated else 0):
        place, chance = np.uint64(ends[first + chosen[slot, row]] - offset), uniform(key, row)
        # The same number of turns for every state: the last limit is 1, and is never passed.
        for _ in range(longest - 1):
            place += np.uint64(chance >= limits[place])
        chosen[slot, row] = offset + place


@kernel
def draw_colors(
    code: Array, start: int, stop: int, ends: Array, terms: Array, sizes: Array, banned: Array,
    values: Array, bags: Array, class_offsets: Array, class_colors: Array, key: Word, base: int,
    limits: Array, waiting: Array, chosen: Array, colors: Array,
) -> None:  # fmt: skip
    """Walk some steps backward, and fill `colors[vertex, row]`.

    `chosen[step - base, row]` is the state that a later step chose. Each class's colors start at
    its offset in `class_colors`, which is empty if they are in order.
    """
    rows = colors.shape[1]
    for step in range(stop - 1, start - 1, -1):
        stream, counter, slot, count = derive(key, step), rows, max(step - base, 0), 0
        left, right = max(code[step, LEFT] - base, 0), max(code[step, RIGHT] - base, 0)
        vertex, bag, kept = code[step, VERTEX], np.uint64(code[step, BAG]), code[step, KEPT]
        if vertex < 0:
            for row in range(rows):
                term = ends[np.uint64(code[step, FIRST]) + chosen[slot, row]]
                chosen[left, row], chosen[right, row] = terms[term, 0], terms[term, 1]
            continue
        for row in range(0 if kept else rows):
            chosen[slot, row] = 0
        _pick_terms(code, step, ends, terms, sizes, banned, values, stream, limits, chosen, slot)
        # Rows that need a fresh color wait in a list, since branches on chance are slow.
        for row in range(rows):
            term = chosen[slot, row]
            chosen[left, row], chosen[right, row] = terms[term, 0], terms[term, 1]
            choice = np.uint64(terms[term, 2] & 255)
            if kept:
                colors[vertex, row] = colors[bags[bag + min(choice, np.uint64(kept - 1))], row]
            waiting[np.uint64(count)] = row
            count += choice >= FRESH
        while count:
            tried, count = count, 0
            for index in range(tried):
                late = waiting[index]
                color_class, clash = terms[chosen[slot, late], 2] >> np.uint32(8), False
                color = class_offsets[color_class] + below(stream, counter, sizes[color_class])
                color = class_colors[color] if class_colors.size else color
                counter += 1
                for place in range(kept):
                    clash |= colors[bags[bag + np.uint64(place)], late] == color
                colors[vertex, late], waiting[np.uint64(count)] = color, late
                count += clash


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
