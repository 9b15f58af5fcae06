"""Listing the states of each step's table, and the terms whose sum is each state's value.

A state is a coloring of the table's vertices up to renaming the colors within each class; its
value is the number of ways to extend one such coloring to the vertices summed out so far. A term
multiplies a state of the left table, one of the right table and a number of colors.

The states that occur form a trie with a level for each vertex. A branch is the rank of a class
in the vertex's list, for a color not yet used, or else the number of those classes plus the
color's rank by first use. A leaf is a state's number plus one, and 0 is a missing branch. One
walk down the bag follows both children's tries and grows the new one, so no state is ever hashed
or renamed. Steps of one kind whose children have equal tries share their terms.
"""

import numpy as np

from kempe.kernels.jit import Array, inline, kernel
from kempe.kernels.machine import popcount, trailing_zeros
from kempe.kernels.steps import (
    IN_LEFT,
    IN_RIGHT,
    KEEPS,
    KIND,
    LEFT,
    MAX_BAG,
    PLACES,
    RIGHT,
    SIZE,
    intern,
)

# The columns of `tables`: where its states start in `ends`, how many there are, and its trie.
FIRST, STATES, TRIE = range(3)
# A term's third word is 256 * class + the place of the color that the vertex repeats, or
# 256 * class + FRESH + the number of the class's colors in use.
FRESH = 128
# The entries of `tops`.
STEP, TRIE_TOP, STATE_TOP, TERM_TOP, VISITS = range(5)
NO_STATE, DONE, PAUSED, OUT_OF_ROOM, OUT_OF_MEMORY, OUT_OF_TIME = range(0, -6, -1)
# The columns of `path`.
_LEFT_NODE, _RIGHT_NODE, _NODE, _STATES_BEFORE, _OPTION, _COLOR, _BRANCH = range(7)
PATH_SHAPE = MAX_BAG + 1, 8


@inline
def _branch(holders: int, leaders: int, rank: int, classes: int) -> int:
    """The branch of a color that these places hold, where `leaders` are colors' first places."""
    return classes + popcount(leaders & ((holders & -holders) - 1)) if holders else rank


@inline
def _walk(
    kinds: Array,
    kind: int,
    left_trie: int,
    right_trie: int,
    option_starts: Array,
    options: Array,
    class_sizes: Array,
    class_starts: Array,
    used: Array,
    holders: Array,
    path: Array,
    tries: Array,
    ends: Array,
    terms: Array,
    tops: Array,
    most_visits: int,
    most_words: int,
) -> int:
    """Write one table's trie, states and terms above `tops`. Return its states, or why not."""
    size, kept = kinds[kind + SIZE], kinds[kind + KEEPS]
    in_left, in_right = kinds[kind + IN_LEFT], kinds[kind + IN_RIGHT]
    trie, first_state, term = tops[TRIE_TOP], tops[STATE_TOP], tops[TERM_TOP]
    depth = states = leaders = left_leaders = right_leaders = visits = 0
    left = right = top = 1
    while True:
        here = min(depth, size - 1)
        near, own = kinds[kind + PLACES + 2 * here], kinds[kind + PLACES + 2 * here + 1]
        base = option_starts[own]
        classes = option_starts[own + 1] - base
        room = classes + MAX_BAG + 1
        visits += 1
        if visits > most_visits:
            return OUT_OF_TIME
        if 3 * term + first_state + states + trie + top > most_words:
            return OUT_OF_MEMORY
        full = term + room > len(terms) or first_state + states + 1 >= ends.size
        if full or trie + top + room > tries.size:
            return OUT_OF_ROOM
        if depth < kept:
            path[depth, _LEFT_NODE], path[depth, _RIGHT_NODE] = left, right
            path[depth, _NODE], path[depth, _STATES_BEFORE] = top, states
            for _ in range(classes + popcount(leaders)):
                tries[trie + top] = 0
                top += 1
            rank = index = result = 0
            resumed = False
        else:
            before = term
            if kept == size:
                terms[term, 0], terms[term, 1], terms[term, 2] = left - 1, right - 1, 0
                term += 1
            for rank in range(classes if kept < size else 0):
                color_class = options[base + rank]
                for index in range(min(used[color_class] + 1, class_sizes[color_class])):
                    places = holders[class_starts[color_class] + index]
                    a = b = 1
                    if in_left:
                        branch = _branch(places & in_left, left_leaders, rank, classes)
                        a = tries[left_trie + left + branch]
                    if in_right:
                        branch = _branch(places & in_right, right_leaders, rank, classes)
                        b = tries[right_trie + right + branch]
                    choice = trailing_zeros(places) if places else FRESH + index
                    terms[term, 0], terms[term, 1] = a - 1, b - 1
                    terms[term, 2] = 256 * color_class + choice
                    term += (places & near == 0) & (a != 0) & (b != 0)
            states += term > before
            ends[first_state + states] = term
            result, resumed = states if term > before else 0, True
        # Find the next color of the deepest place that has one.
        while True:
            if resumed:
                if depth == 0:
                    tries[trie], tops[TERM_TOP] = top, term
                    tops[VISITS] += visits
                    return states
                depth -= 1
                tries[trie + path[depth, _NODE] + path[depth, _BRANCH]] = result
                near, own = kinds[kind + PLACES + 2 * depth], kinds[kind + PLACES + 2 * depth + 1]
                base = option_starts[own]
                classes = option_starts[own + 1] - base
                rank, index = path[depth, _OPTION], path[depth, _COLOR]
                color_class, lower = options[base + rank], (1 << depth) - 1
                holders[class_starts[color_class] + index] &= lower
                used[color_class] -= leaders >> depth
                leaders &= lower
                left_leaders &= lower
                right_leaders &= lower
                index += 1
            while rank < classes:
                color_class = options[base + rank]
                if index > used[color_class] or index == class_sizes[color_class]:
                    rank, index = rank + 1, 0
                    continue
                places = holders[class_starts[color_class] + index]
                if places & near == 0:
                    left, right = path[depth, _LEFT_NODE], path[depth, _RIGHT_NODE]
                    if (in_left >> depth) & 1:
                        branch = _branch(places & in_left, left_leaders, rank, classes)
                        left = np.int64(tries[left_trie + left + branch])
                    if (in_right >> depth) & 1:
                        branch = _branch(places & in_right, right_leaders, rank, classes)
                        right = np.int64(tries[right_trie + right + branch])
                    if left and right:
                        break
                index += 1
            if rank < classes:
                break
            result, resumed = path[depth, _NODE], True
            if states == path[depth, _STATES_BEFORE]:
                top, result = result, 0
        path[depth, _OPTION], path[depth, _COLOR] = rank, index
        path[depth, _BRANCH] = _branch(places, leaders, rank, classes)
        holders[class_starts[color_class] + index] |= 1 << depth
        used[color_class] += places == 0
        leaders |= (places == 0) << depth
        left_leaders |= ((places & in_left == 0) << depth) & in_left
        right_leaders |= ((places & in_right == 0) << depth) & in_right
        depth += 1


@kernel
def list_terms(
    steps: Array,
    kinds: Array,
    kind_starts: Array,
    option_starts: Array,
    options: Array,
    class_sizes: Array,
    class_starts: Array,
    used: Array,
    holders: Array,
    path: Array,
    known: Array,
    tries: Array,
    ends: Array,
    terms: Array,
    tables: Array,
    tops: Array,
    pause: int,
    most_visits: int,
    most_words: int,
) -> int:
    """Fill `tables` from step `tops[STEP]` on, until DONE or another reason to stop.

    `used` and `holders` are zeros, and `known` is two hash tables. After OUT_OF_ROOM the step
    starts over.
    """
    while tops[STEP] < len(steps):
        if tops[VISITS] > pause:
            return PAUSED
        step, top = tops[STEP], tops[TRIE_TOP]
        left_trie, right_trie = tables[steps[step, LEFT], TRIE], tables[steps[step, RIGHT], TRIE]
        if top > most_words:
            return OUT_OF_MEMORY
        if top + 6 > tries.size:
            return OUT_OF_ROOM
        # A record of what decides the terms, followed by the first step that had them.
        tries[top], tries[top + 1] = 4, steps[step, KIND]
        tries[top + 2], tries[top + 3], tries[top + 4] = left_trie, right_trie, step
        found = intern(tries, top, known[0])
        twin = tries[found + 4]
        if twin == step:
            tops[TRIE_TOP] = top = max(top, found + 5)
            states = _walk(
                kinds, kind_starts[steps[step, KIND]], left_trie, right_trie,
                option_starts, options, class_sizes, class_starts, used, holders, path,
                tries, ends, terms, tops, most_visits - tops[VISITS], most_words,
            )  # fmt: skip
            if states <= 0:
                return states
            tables[step, FIRST], tables[step, STATES] = tops[STATE_TOP], states
            tops[STATE_TOP] += states
            tables[step, TRIE] = intern(tries, top, known[1])
            if tables[step, TRIE] == top:
                tops[TRIE_TOP] += tries[top]
        for column in range(3):
            tables[step, column] = tables[twin, column]
        tops[STEP] += 1
        tops[VISITS] += 1
    return DONE
