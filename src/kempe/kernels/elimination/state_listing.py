"""Listing the states of each step's table, and the terms whose sum is each state's value.

A state is a coloring of the table's vertices up to renaming the colors within each class; its
value is the number of ways to extend one such coloring to the vertices summed out so far. A term
multiplies a state of the left table, one of the right table and a number of colors.

The states that occur form a trie with a level for each vertex. A branch is the rank of a class
in the vertex's list, for a color not yet used, or else the number of those classes plus the
color's rank by first use. A leaf is a state's number plus one, and 0 is a missing branch. One
walk down the bag follows both children's tries and grows the new one, so no state is ever hashed
or renamed. Steps of one kind whose children have equal tries share their terms.

A color's leader is the first place that has it, and its holders are all the places that have it.
"""

from typing import NamedTuple

import numpy as np

from kempe.kernels.colorsets import ONE
from kempe.kernels.elimination.scheduling import (
    IN_LEFT,
    IN_RIGHT,
    KEEPS,
    KIND,
    LEFT,
    MAX_BAG,
    PLACES,
    RIGHT,
    SIZE,
    ClassLists,
    StepTable,
    intern,
)
from kempe.kernels.jit import Word, inline, interpretable
from kempe.kernels.machine import popcount, trailing_zeros
from kempe.typing import Array

# The columns of `tables`: where its states start in `ends`, how many there are, and its trie.
FIRST, STATES, TRIE = range(3)
# A term's third word is 256 * class + the place of the color that the vertex repeats, or
# 256 * class + FRESH + the number of the class's colors in use.
FRESH = 128
# The entries of `tops`: the next step, how much of each array is used, and the work so far.
STEP, TRIE_TOP, STATE_TOP, TERM_TOP, VISITS = range(5)
# Why the listing stopped. None is positive, so a number of states can be returned in its place.
NO_STATE, DONE, PAUSED, OUT_OF_MEMORY, OUT_OF_TIME = range(0, -5, -1)
TRIES_FULL, ENDS_FULL, TERMS_FULL = range(-5, -8, -1)
# `path` has a run of entries for each place: its trie node, the slot that points there, the
# states listed before it, its color's first place and class, and the places that repeat it.
_NODE, _SLOT, _STATES_BEFORE, _LEADER, _CLASS, _HOLDERS = range(6)
_RUN = 8
PATH_SIZE = _RUN * (MAX_BAG + 1)
# numba tests each signed index for being negative, and an unsigned one skips that.
_at = np.uint64
_BETWEEN_CHECKS = 16
# Typed, since numba compiles a callee once more for each literal that it is passed.
_ZERO: Word = np.int64(0)
_TERM_WORDS: Word = np.int64(3)
_CHOICE_WORDS: Word = np.int64(5)


class Listing(NamedTuple):
    """The entries of the elimination tables listed so far, and the products that add up to each.

    Entry (state) s has the products (terms) `ends[s]` to `ends[s + 1]`, three words each in
    `terms`. `tables` has a row for each step, and `tops` says how much of each array is used.
    `known` is two hash tables, of steps and of tries. Unless it is empty, `holders` has for each
    term the bit set of the other bag positions with the color of the vertex summed out.
    """

    tries: Array
    ends: Array
    terms: Array
    tables: Array
    tops: Array
    known: Array
    holders: Array


class BagWalk(NamedTuple):
    """Scratch for the depth-first search over a bag's colorings. The first two start as zeros."""

    class_leaders: Array
    path: Array
    stack: Array


class _Place(NamedTuple):
    """The position in a bag to color next, `depth`, and what limits its color.

    `near` is the bit set of earlier positions joined to it by hard edges. Its list is the `classes`
    entries of `ClassLists.options` from `first_option` on.
    """

    depth: int
    near: int
    first_option: int
    classes: int


class _Cursor(NamedTuple):
    """A node in the trie that indexes one table's entries, during the search of a bag.

    `trie` is where the trie starts. `places` is the bit set of the bag's positions that the table
    covers, and `leaders` that of the positions among them at which a color first appears.
    """

    trie: int
    node: int
    places: int
    leaders: int


@inline
def _follow(tries: Array, node: int, holders: int, leaders: int, rank: int, classes: int) -> Word:
    """Return the child of a trie node for the next vertex's color, or 0 if there is none.

    `holders` is the bit set of earlier positions with that color, and `leaders` that of each
    color's first position. If `holders` is 0 the color is new, and its class is number `rank` of
    the `classes` in the vertex's list.
    """
    branch = classes + popcount(leaders & ((holders & -holders) - 1)) if holders else rank
    return np.int64(tries[_at(node + branch)])


@inline
def _extend(
    place: _Place, cursors: tuple[_Cursor, _Cursor, _Cursor], lists: ClassLists, walk: BagWalk,
    tries: Array, output: tuple[Array, int], top: int,
) -> int:  # fmt: skip
    """Append a record for each color, up to renaming, that the bag's next vertex may take.

    `output` is the array and the words in a record. Writing starts at `top`, and the new end is
    returned. `cursors` are in the tries of the new, the left and the right table. A record has a
    node or entry of each input table and the choice of color. On the search stack it also has the
    vertex's position and the index of its branch in the new trie.
    """
    (depth, near, base, classes), (own, left_cursor, right_cursor) = place, cursors
    left_trie, left, in_left, left_leaders = left_cursor
    right_trie, right, in_right, right_leaders = right_cursor
    node, leaders, options, class_sizes = own.node, own.leaders, lists.options, lists.class_sizes
    (out, columns), class_leaders, path = output, walk.class_leaders, walk.path
    lower = (1 << depth) - 1
    for rank in range(classes):
        color_class = options[_at(base + rank)]
        rest = class_leaders[_at(color_class)] & lower
        used = popcount(rest)
        rest |= (used < class_sizes[_at(color_class)]) << depth
        while rest:
            leader = trailing_zeros(rest)
            holders, a, b = path[_at(_RUN * leader + _HOLDERS)] & lower, left, right
            holders = holders if leader < depth else 0
            if (in_left >> depth) & 1:
                a = _follow(tries, left_trie + a, holders & in_left, left_leaders, rank, classes)
            if (in_right >> depth) & 1:
                b = _follow(tries, right_trie + b, holders & in_right, right_leaders, rank, classes)
            out[_at(top)], out[_at(top + 1)] = a - 1, b - 1
            out[_at(top + 2)] = 256 * color_class + (leader if holders else FRESH + used)
            if columns == _CHOICE_WORDS:
                branch = classes + popcount(leaders & ((rest & -rest) - 1)) if holders else rank
                out[_at(top + 3)], out[_at(top + 4)] = depth, node + branch
            # Every row is written and only the valid ones are kept: a branch would be mispredicted.
            top += columns * ((holders & near == 0) & (a != 0) & (b != 0))
            rest &= rest - 1
    return top


@inline
def _walk(
    kinds: Array, kind: int, children: tuple[int, int], lists: ClassLists, walk: BagWalk,
    listing: Listing, limits: tuple[int, int],
) -> int:  # fmt: skip
    """List one table's entries and their terms, by depth-first search over its bag's colorings.

    The step's record starts at `kinds[kind]`, and `children` locates its input tables' tries.
    `limits` is the most search nodes and words of memory. Return the number of entries appended to
    `listing`, or a code such as OUT_OF_MEMORY, which is never positive.
    """
    (left_trie, right_trie), (most_visits, most_words) = children, limits
    tries, ends, terms, _, tops, _, term_holders = listing
    (class_leaders, path, stack), option_starts = walk, lists.starts
    size, kept = kinds[kind + SIZE], kinds[kind + KEEPS]
    in_left, in_right = kinds[kind + IN_LEFT], kinds[kind + IN_RIGHT]
    trie, first_state, word = tops[TRIE_TOP], tops[STATE_TOP], 3 * tops[TERM_TOP]
    depth = states = leaders = left_leaders = right_leaders = visits = pending = _ZERO
    left = right = _ZERO + 1
    slot, top, room = trie, trie + 1, stack.size // MAX_BAG
    while True:
        if visits % _BETWEEN_CHECKS == 0:
            margin = _BETWEEN_CHECKS * room
            if visits > most_visits:
                return OUT_OF_TIME
            if word + first_state + states + top > most_words:
                return OUT_OF_MEMORY
            if top + margin > tries.size:
                return TRIES_FULL
            if first_state + states + margin > ends.size:
                return ENDS_FULL
            if word + margin > terms.size:
                return TERMS_FULL
        visits += 1
        field = _at(kind + PLACES + 2 * min(depth, size - 1))
        near, own = kinds[field], _at(kinds[field + ONE])
        base, classes = option_starts[own], option_starts[own + ONE] - option_starts[own]
        here, cursor = _Place(depth, near, base, classes), _Cursor(trie, top, _ZERO, leaders)
        left_cursor = _Cursor(left_trie, left, in_left, left_leaders)
        cursors = cursor, left_cursor, _Cursor(right_trie, right, in_right, right_leaders)
        if depth < kept:
            run, node, before = _RUN * depth, top, pending
            tries[_at(slot)] = node - trie
            path[_at(run + _NODE)], path[_at(run + _SLOT)] = node, slot
            path[_at(run + _STATES_BEFORE)] = states
            top += classes + popcount(leaders)
            for index in range(node, top):
                tries[_at(index)] = 0
            pending = _extend(here, cursors, lists, walk, tries, (stack, _CHOICE_WORDS), pending)
            dead_end = pending == before
        else:
            before = word
            if kept == size:
                terms[_at(word)], terms[_at(word + 1)] = left - 1, right - 1
                terms[_at(word + 2)] = 0
                word += _TERM_WORDS
            else:
                word = _extend(here, cursors, lists, walk, tries, (terms, _TERM_WORDS), word)
                if term_holders.size:
                    for term in range(before // 3, word // 3):
                        repeated = terms[3 * term + 2] & 255
                        same = path[_RUN * repeated + _HOLDERS] if repeated < FRESH else 0
                        term_holders[term] = same & ((1 << depth) - 1)
            dead_end = word == before
            if not dead_end:
                states += 1
                ends[_at(first_state + states)], tries[_at(slot)] = _at(word) // _at(3), states
        place: Word = np.int64(stack[_at(pending - 2)]) if pending else -1
        if dead_end:
            # Erase the largest finished subtree that led to no state.
            for level in range(place + 1, min(depth + 1, kept)):
                if path[_RUN * level + _STATES_BEFORE] == states:
                    top, tries[path[_RUN * level + _SLOT]] = path[_RUN * level + _NODE], 0
                    break
        if pending == 0:
            tries[trie], tops[TERM_TOP] = top - trie, word // 3
            tops[VISITS] += visits
            return states
        pending -= _CHOICE_WORDS
        left, right = stack[_at(pending)] + 1, stack[_at(pending + 1)] + 1
        choice: Word = np.int64(stack[_at(pending + 2)])
        slot = np.int64(stack[_at(pending + 4)])
        # Replace the place's last color. Deeper places' old colors stay, and readers mask them.
        run, bit, fresh = _RUN * place, 1 << place, (choice >> 7) & 1
        path[_at(_RUN * path[_at(run + _LEADER)] + _HOLDERS)] &= ~bit
        class_leaders[_at(path[_at(run + _CLASS)])] &= ~bit
        leader, path[_at(run + _HOLDERS)] = place if fresh else choice & 63, 0
        path[_at(run + _LEADER)], path[_at(run + _CLASS)] = leader, choice >> 8
        holders = path[_at(_RUN * leader + _HOLDERS)] & (bit - 1)
        path[_at(_RUN * leader + _HOLDERS)] = holders | bit
        class_leaders[_at(choice >> 8)] |= fresh << place
        leaders = leaders & (bit - 1) | fresh << place
        left_leaders = left_leaders & (bit - 1) | (holders & in_left == 0) << place & in_left
        right_leaders = right_leaders & (bit - 1) | (holders & in_right == 0) << place & in_right
        depth = place + 1


@interpretable
def list_terms(
    cut: StepTable, lists: ClassLists, walk: BagWalk, listing: Listing, pause: int,
    most_visits: int, most_words: int,
) -> int:  # fmt: skip
    """List the entries and terms of each elimination table, from step `listing.tops[STEP]` on.

    Return DONE, or the code of another reason to stop. It pauses between steps once more than
    `pause` search nodes are visited, and gives up past `most_visits` of them or `most_words` words
    of memory. After an array is full, the caller enlarges it, and the step starts over.
    """
    steps, _, kinds, kind_starts = cut
    tries, _, _, tables, tops, known, _ = listing
    while tops[STEP] < len(steps):
        if tops[VISITS] > pause:
            return PAUSED
        step, top = tops[STEP], tops[TRIE_TOP]
        left_trie, right_trie = tables[steps[step, LEFT], TRIE], tables[steps[step, RIGHT], TRIE]
        if top > most_words:
            return OUT_OF_MEMORY
        if top + 6 > tries.size:
            return TRIES_FULL
        # The kind and the two tries decide the terms. Record them, and the step, to find a twin.
        tries[top], tries[top + 1] = 4, steps[step, KIND]
        tries[top + 2], tries[top + 3], tries[top + 4] = left_trie, right_trie, step
        found = intern(tries, top, known[0])
        twin = tries[found + 4]
        if twin == step:
            tops[TRIE_TOP] = top = max(top, found + 5)
            kind, limits = kind_starts[steps[step, KIND]], (most_visits - tops[VISITS], most_words)
            states = _walk(kinds, kind, (left_trie, right_trie), lists, walk, listing, limits)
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
