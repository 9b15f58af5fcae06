"""Cutting an elimination into steps, and predicting what they will cost.

A step makes one table from at most two earlier ones. Its bag lists vertices, the last to be
eliminated first. The step either sums out the bag's last vertex or only joins the two tables.
Step 0 stands for no table. A position in a bag is a place. Steps are of one kind if their places
have the same hard edges and lists, and lie in the same two earlier tables.
"""

from typing import NamedTuple

import numpy as np

from kempe.kernels.jit import Word, inline, interpretable
from kempe.kernels.machine import multiply_high, popcount, trailing_zeros
from kempe.kernels.rng import GAMMA, below
from kempe.typing import Array

# Sets of a bag's places are the bits of an int64.
MAX_BAG = 63
# The columns of `steps`. The table is over bags[BAG : BAG + KEPT]; a join has VERTEX -1.
LEFT, RIGHT, VERTEX, BAG, KEPT, KIND = range(6)
# A kind's record: its length, the bag's size, how many places the new table keeps, and the sets
# of places in the two earlier tables. Then, for each place, its earlier neighbors and its list.
SIZE, KEEPS, IN_LEFT, IN_RIGHT, PLACES = range(1, 6)
_GAMMA = np.uint64(GAMMA)


class EliminationTree(NamedTuple):
    """An elimination order and its tree, with the vertices numbered in that order.

    Vertex v shares its bag with `later[indptr[v] : indptr[v + 1]]`, and `is_hard` marks those that
    may not have its color. Its children, those with small bags first, end at `child_ends[v]` in
    `children`. `list_of[v]` is the index of its list of colors.
    """

    indptr: Array
    later: Array
    is_hard: Array
    child_ends: Array
    children: Array
    list_of: Array


class StepTable(NamedTuple):
    """The steps of an elimination, each of which makes one table from at most two earlier ones.

    `rows` has a row for each step, which locates its table's vertices in `bags`. Steps whose bags
    have the same hard edges, lists and inputs' positions are of one *kind*, and the record that
    describes kind k starts at `kinds[kind_starts[k]]`.
    """

    rows: Array
    bags: Array
    kinds: Array
    kind_starts: Array


class ClassLists(NamedTuple):
    """The distinct lists of allowed colors, each as classes of interchangeable colors.

    List i has the classes `options[starts[i] : starts[i + 1]]`, and class c has `class_sizes[c]`
    colors.
    """

    starts: Array
    options: Array
    class_sizes: Array


@inline
def intern(records: Array, start: int, table: Array) -> Word:
    """Return the offset in `records` of the first copy of the record at `start`.

    `table` is a hash table of offsets, to which `start` is added if the record is new. A record
    begins with its own length. No record starts at 0, which marks an empty entry of `table`.
    """
    length, code = np.int64(records[start]), np.uint64(0)
    # Hashing a few hundred of its words spreads even long records well enough.
    for index in range(start, start + length, 1 + length // 256):
        code = (code ^ (code >> np.uint64(32)) ^ np.uint64(records[index])) * _GAMMA
    slot: Word = np.int64(multiply_high(code, np.uint64(table.size)))
    while table[slot]:
        same = 0
        while same < length and records[table[slot] + same] == records[start + same]:
            same += 1
        if same == length:
            return table[slot]
        slot = slot + 1 if slot + 1 < table.size else 0
    table[slot] = start
    return start


@interpretable
def cut_into_steps(
    tree: EliminationTree, out: StepTable, last_step: Array, place: Array, table: Array
) -> int:
    """Cut an elimination tree into steps that each join two tables or sum out a vertex.

    Write them to `out`, and return the number of distinct shapes (kinds) of step. The rest is
    scratch: `last_step` has an entry for each vertex, `place` is all -1, and `table` is all 0.
    """
    indptr, later, is_hard, child_ends, children, list_of = tree
    steps, bags, kinds, kind_starts = out
    step, bag_top, kind_top, kind_count, child = 1, 0, 1, 0, 0
    for vertex in range(last_step.size):
        left = 0
        if child + 1 < child_ends[vertex]:
            left = last_step[children[child]]
            child += 1
        while True:
            right = last_step[children[child]] if child < child_ends[vertex] else 0
            joins = child + 1 < child_ends[vertex]
            child += child < child_ends[vertex]
            # Both tables' bags are subsequences of the vertex's own, so one pass merges them.
            size = in_left = in_right = seen_left = seen_right = 0
            for slot in range(indptr[vertex], indptr[vertex + 1] + 1):
                member = later[slot] if slot < indptr[vertex + 1] else vertex
                is_left = left > 0 and bags[steps[left, BAG] + seen_left] == member
                is_right = right > 0 and bags[steps[right, BAG] + seen_right] == member
                if is_left or is_right or not joins:
                    bags[bag_top + size], place[member] = member, size
                    in_left |= is_left << size
                    in_right |= is_right << size
                    seen_left += is_left
                    seen_right += is_right
                    size += 1
            kinds[kind_top] = PLACES + 2 * size
            kinds[kind_top + SIZE], kinds[kind_top + KEEPS] = size, size - 1 + joins
            kinds[kind_top + IN_LEFT], kinds[kind_top + IN_RIGHT] = in_left, in_right
            for index in range(size):
                member, near = bags[bag_top + index], 0
                for slot in range(indptr[member], indptr[member + 1]):
                    if is_hard[slot] and place[later[slot]] >= 0:
                        near |= 1 << place[later[slot]]
                kinds[kind_top + PLACES + 2 * index] = near
                kinds[kind_top + PLACES + 2 * index + 1] = list_of[member]
            for index in range(size):
                place[bags[bag_top + index]] = -1
            # A kind's number is kept just before its record.
            start = intern(kinds, np.int64(kind_top), table)
            if start == kind_top:
                kinds[start - 1], kind_starts[kind_count] = kind_count, start
                kind_count += 1
                kind_top += kinds[start] + 1
            steps[step, LEFT], steps[step, RIGHT] = left, right
            steps[step, VERTEX], steps[step, KIND] = -1 if joins else vertex, kinds[start - 1]
            steps[step, BAG], steps[step, KEPT] = bag_top, size - 1 + joins
            bag_top += size - 1 + joins
            left = last_step[vertex] = step
            step += 1
            if not joins:
                break
    return kind_count


@interpretable
def predict_sizes(
    kinds: Array, starts: Array, lists: ClassLists, scratch: Word, most: float, sizes: Array
) -> None:
    """Estimate the size of each shape of elimination step, by stochastic enumeration.

    For the record at `kinds[starts[i]]`, `sizes[i]` gets the numbers of partial colorings of the
    bag visited, of table entries, and of products summed. It stops after about `most` products in
    all. It follows a few partial colorings, drawn afresh at each position of the bag, and
    multiplies their mean numbers of extensions.

    `scratch` is `beams`, `picks` and `leaders`. `beams[parity of the depth, coloring, position]`
    names a color: the first position that has it, plus 64 times its class. `leaders` is a zero for
    each class, and collects the first positions of that class's colors.
    """
    (option_starts, options, class_sizes), (beams, picks, leaders), counter = lists, scratch, 0
    for row in range(starts.size):
        kind, count, members = starts[row], 1.0, 1
        sizes[row, 1] = 1.0
        for depth in range(kinds[kind + SIZE]):
            near, own = kinds[kind + PLACES + 2 * depth], kinds[kind + PLACES + 2 * depth + 1]
            old, found = depth & 1, 0
            for member in range(members):
                taken = 0
                for earlier in range(depth):
                    color = beams[old, member, earlier]
                    leaders[color >> 6] |= 1 << (color & 63)
                    taken |= ((near >> earlier) & 1) << (color & 63)
                for option in range(option_starts[own], option_starts[own + 1]):
                    color_class = options[option]
                    rest = leaders[color_class]
                    fresh = popcount(rest) < class_sizes[color_class]
                    rest = (rest & ~taken) | (fresh << depth)
                    while rest:
                        slot = found if found < len(picks) else below(_GAMMA, counter, found + 1)
                        counter += 1
                        found += 1
                        if slot < len(picks):
                            picks[slot, 0] = member
                            picks[slot, 1] = 64 * color_class + trailing_zeros(rest)
                        rest &= rest - 1
                for earlier in range(depth):
                    leaders[beams[old, member, earlier] >> 6] = 0
            count *= found / members
            members = min(found, len(picks))
            if members == 0:
                break
            for member in range(members):
                for earlier in range(depth):
                    beams[1 - old, member, earlier] = beams[old, picks[member, 0], earlier]
                beams[1 - old, member, depth] = picks[member, 1]
            if depth < kinds[kind + KEEPS]:
                sizes[row, 0] += count
                sizes[row, 1] = count
        sizes[row, 2] = count
        most -= max(count, sizes[row, 0])
        if most < 0:
            return
