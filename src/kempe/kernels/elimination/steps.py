"""Cutting an elimination into steps, and predicting what they will cost.

A step makes one table from at most two earlier ones. Its bag lists vertices, the last to be
eliminated first. The step either sums out the bag's last vertex or only joins the two tables.
Step 0 stands for no table. Steps of one kind have the same edges, lists and overlaps.
"""

import numpy as np

from kempe.kernels.jit import Array, Word, inline, kernel
from kempe.kernels.machine import multiply_high, popcount, trailing_zeros
from kempe.kernels.rng import GAMMA, below

# Sets of a bag's places are the bits of an int64.
MAX_BAG = 63
# The columns of `steps`. The table is over bags[BAG : BAG + KEPT]; a join has VERTEX -1.
LEFT, RIGHT, VERTEX, BAG, KEPT, KIND = range(6)
# The fields of a kind, after its length. Then each place has its earlier neighbors and its list.
SIZE, KEEPS, IN_LEFT, IN_RIGHT, PLACES = range(1, 6)
_GAMMA = np.uint64(GAMMA)


@inline
def intern(records: Array, start: int, table: Array) -> Word:
    """Where the first copy of a record starts. A record starts with its length; none is at 0."""
    length, code = np.int64(records[start]), np.uint64(0)
    # A sample tells long records apart well enough.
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


@kernel
def cut_into_steps(
    indptr: Array,
    later: Array,
    is_edge: Array,
    child_ends: Array,
    children: Array,
    list_of: Array,
    last_step: Array,
    place: Array,
    steps: Array,
    bags: Array,
    kinds: Array,
    table: Array,
    kind_starts: Array,
) -> int:
    """Fill `steps`, `bags` and `kinds`, with vertices named by turn. Return the number of kinds.

    `children` lists each vertex's children, small separators first. `place` is all -1.
    """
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
            # Both tables lie within the vertex's own bag, and in its order.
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
                    if is_edge[slot] and place[later[slot]] >= 0:
                        near |= 1 << place[later[slot]]
                kinds[kind_top + PLACES + 2 * index] = near
                kinds[kind_top + PLACES + 2 * index + 1] = list_of[member]
            for index in range(size):
                place[bags[bag_top + index]] = -1
            # The slot before a kind holds its number.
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


@kernel
def predict_sizes(
    kinds: Array,
    starts: Array,
    option_starts: Array,
    options: Array,
    class_sizes: Array,
    beams: Array,
    picks: Array,
    leaders: Array,
    most: float,
    sizes: Array,
) -> None:
    """Estimate each kind's partial states, states and terms. Stop after `most` terms in all.

    It follows a few partial states, drawn afresh at each place, and multiplies their mean numbers
    of extensions (stochastic enumeration). `beams[turn, member, place]` is a color's first place
    plus 64 times its class. `leaders` is zeros, one for each class.
    """
    counter = 0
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
