"""Backward sampling through the tables of variable elimination, for many colorings at once.

Each coloring is a *row*. A branch on a random value is often mispredicted, so each stage is a
simple loop over the rows.
"""

from typing import NamedTuple

import numpy as np

from kempe.kernels.colorsets import ONE, bit, nth_bit
from kempe.kernels.elimination.float_values import (
    FIRST,
    STATES,
    VALUES,
    TermSums,
    rescaled,
    step_inputs,
    term_weight,
)
from kempe.kernels.elimination.scheduling import BAG, KEPT, LEFT, RIGHT, VERTEX
from kempe.kernels.elimination.state_listing import FRESH
from kempe.kernels.jit import Word, inline, interpretable
from kempe.kernels.machine import popcount
from kempe.kernels.rng import below, derive, uniform
from kempe.typing import Array

# With at most this many colors, a fresh one is chosen from a set of bits, with no retries.
FEW_COLORS = 16
# At one step: each row's term, the vertices of the bag, and each row's color for the step's vertex.
_StepRows = tuple[Array, Array, Array]


class ClassColors(NamedTuple):
    """The colors in each class of interchangeable colors.

    Class c's start at `offsets[c]` in `colors`, which is empty if it would be 0, 1, 2 and so on.
    `bits[c]` has them as a bit set. `bits` is empty if there are more than FEW_COLORS colors in
    all.
    """

    offsets: Array
    colors: Array
    bits: Array


class Batch(NamedTuple):
    """The output and scratch arrays for colorings that are drawn together, one for each `row`.

    The result is `colors[vertex, row]`. `chosen[step, row]` is the entry of that step's table on
    which a later step settled. The rest is scratch: `limits` for cumulative probabilities, and a
    word for each coloring in `waiting` and `taken`.
    """

    colors: Array
    chosen: Array
    limits: Array
    waiting: Array
    taken: Array


@inline
def _pick_terms(
    sums: TermSums, step: int, banned: Array | None, values: Array, key: Word, limits: Array,
    chosen: Array,
) -> None:  # fmt: skip
    """Replace each table entry in `chosen` by one term of its sum, drawn in proportion to value.

    `chosen` has an entry of this step's table for each coloring, and ends up with indices into
    `sums.terms`. `limits` is scratch for cumulative probabilities.
    """
    code, ends = sums.code, sums.ends
    first, states = np.uint64(code[step, FIRST]), np.uint64(code[step, STATES])
    own, offset, inputs = np.uint64(code[step, VALUES]), ends[first], step_inputs(code, step)
    longest: Word = 0
    # Where rows outnumber states, each state's running totals are worth keeping.
    tabulated = ends[first + states] - offset + chosen.size <= limits.size
    for index in range(code[step, STATES] if tabulated else chosen.size):
        state = np.uint64(index) if tabulated else np.uint64(chosen[index])
        start, stop = ends[first + state], ends[first + state + ONE]
        pick, total, target = start, 0.0, uniform(key, index) * values[own + state, 0]
        for term in range(start, stop):
            weight, exponent = term_weight(inputs, sums, term, banned, values)
            pick = term if (total <= target) & (weight > 0) else pick
            total += rescaled(weight, exponent, values[own + state, 1])
            if tabulated:
                limits[chosen.size + term - offset] = total
        if tabulated:
            longest = max(longest, np.int64(stop - start))
            for term in range(start, stop):
                limits[chosen.size + term - offset] /= total
        else:
            chosen[index] = pick
    if tabulated:
        for row in range(chosen.size):
            chosen[row], limits[row] = ends[first + chosen[row]], uniform(key, row)
        # Each row steps through its state's terms. The last has the limit 1, so none goes past it.
        shift = np.uint64(chosen.size) - offset
        for _ in range(longest - 1):
            for row in range(chosen.size):
                chosen[row] += limits[row] >= limits[shift + chosen[row]]


@inline
def _fresh_by_bits(
    terms: Array, rows: _StepRows, class_bits: Array, key: Word, batch: Batch, count: int
) -> None:
    """Give the vertex being colored a uniform color that no other vertex of its bag has.

    This is done in the first `count` colorings listed in `batch.waiting`. The color is from the
    class that the coloring's term names, and `class_bits` has each class as a bit set.
    """
    (picks, bag, own), (colors, _, _, waiting, taken) = rows, batch
    for row in range(own.size):
        taken[row] = 0
    for member in bag:
        for row in range(own.size):
            taken[row] |= np.uint32(bit(colors[member, row]))
    for index in range(count):
        row = waiting[index]
        free = class_bits[terms[picks[row], 2] >> np.uint32(8)] & ~np.uint64(taken[row])
        own[row] = nth_bit(free, below(key, own.size + index, popcount(free)), FEW_COLORS)


@inline
def _fresh_by_trial(
    sums: TermSums, rows: _StepRows, classes: ClassColors, key: Word, batch: Batch, count: int
) -> None:
    """Give the vertex being colored a uniform color that its bag lacks, by rejection sampling.

    This is done in the first `count` colorings listed in `batch.waiting`. The color is from the
    class that the coloring's term names, which may be of any size.
    """
    terms, sizes, colors, waiting = sums.terms, sums.class_sizes, batch.colors, batch.waiting
    (picks, bag, own), (class_offsets, class_colors, _) = rows, classes
    counter = own.size
    while count:
        tried, count = count, 0
        for index in range(tried):
            row, clash = waiting[index], False
            color_class = terms[picks[row], 2] >> np.uint32(8)
            color = class_offsets[color_class] + below(key, counter, sizes[color_class])
            color = class_colors[color] if class_colors.size else color
            counter += 1
            for member in bag:
                clash |= colors[member, row] == color
            own[row], waiting[np.uint64(count)] = color, row
            count += clash


@interpretable
def sample_backward(
    sums: TermSums, steps: tuple[int, int, int], banned: Array | None, values: Array,
    classes: ClassColors, key: Word, batch: Batch,
) -> None:  # fmt: skip
    """Draw colors for the vertices that some steps of an elimination sum out, the last first.

    Each is drawn from the tables in `values`, given the colors drawn so far, into `batch.colors`.
    `steps` is (start, stop, base), and step s in that range uses the row `batch.chosen[s - base]`.
    """
    start, stop, base = steps
    code, bags, ends, terms = sums.code, sums.bags, sums.ends, sums.terms
    colors, chosen, limits, waiting, _ = batch
    for step in range(stop - 1, start - 1, -1):
        left, right = max(code[step, LEFT] - base, 0), max(code[step, RIGHT] - base, 0)
        picks, lefts, rights = chosen[step - base], chosen[left], chosen[right]
        vertex, kept, stream = code[step, VERTEX], code[step, KEPT], derive(key, step)
        if vertex < 0:
            first = np.uint64(code[step, FIRST])
            for row in range(picks.size):
                term = ends[first + picks[row]]
                lefts[row], rights[row] = terms[term, 0], terms[term, 1]
            continue
        for row in range(0 if kept else picks.size):
            picks[row] = 0
        _pick_terms(sums, step, banned, values, stream, limits, picks)
        bag, own = bags[code[step, BAG] : code[step, BAG] + kept], colors[vertex]
        # Typed, since numba compiles a callee once more for a literal.
        count: Word = np.int64(0)
        for row in range(picks.size):
            term = picks[row]
            lefts[row], rights[row], choice = terms[term, 0], terms[term, 1], terms[term, 2] & 255
            if kept:
                own[row] = colors[bag[np.uint64(min(choice, kept - 1))], row]
            waiting[np.uint64(count)] = row
            count += choice >= FRESH
        if classes.bits.size:
            _fresh_by_bits(terms, (picks, bag, own), classes.bits, stream, batch, count)
        else:
            _fresh_by_trial(sums, (picks, bag, own), classes, stream, batch, count)
