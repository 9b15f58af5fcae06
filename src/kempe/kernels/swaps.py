"""The move of the penalty chain and of simulated annealing: some vertices swap two colors.

A caller lists the first vertices. `grow` extends them to Kempe chains, `weigh_edges` and
`weigh_sums` measure what the swap would change, and `make_swap` carries it out.
"""

import math
from typing import NamedTuple

import numpy as np

from kempe.kernels.colorsets import ONE, allows
from kempe.kernels.jit import Word, inline
from kempe.kernels.problem_arrays import ProblemArrays
from kempe.kernels.rng import uniform
from kempe.kernels.sums import SumArrays, column_of, distance, excess
from kempe.typing import Array

# exp(-cost) is then below every random fraction.
_HOPELESS = 40.0


class Objective(NamedTuple):
    """The energy Σ couplings[slot] · by_distance[|σ(u) − σ(v)|] + Σ by_color[v, σ(v)].

    In each array the last entry or row stands for all later ones. `by_color` may have no rows.
    """

    couplings: Array
    by_distance: Array
    by_color: Array
    # For each slot, the least valid distance between its colors: 0 if soft, 1 if merely hard.
    gaps: Array


class Swap(NamedTuple):
    """The first `size` of `SwapSpace.members` exchange the colors `old` and `new`."""

    old: Word
    new: Word
    size: int
    # How many vertices its Kempe chains may have. With 0, its edges are not followed at all.
    most: float
    # A chain also follows a soft edge whose clash costs more than this.
    weak: float


class SwapSpace(NamedTuple):
    """Scratch arrays for one swap at a time."""

    # The vertices of the swap, and for each vertex the key of the last swap that had it.
    members: Array
    stamps: Array
    # For each scope, the load that the swap takes to the new color. It is 0 between swaps.
    shifts: Array
    # Rows of a scope that the swap changes, and its shift.
    touched: Array


@inline
def entry_at(values: Array, index: Word) -> Word:
    """`values[index]`, where the last entry stands for all later ones."""
    return values[min(np.uint64(index), np.uint64(values.size - 1))]


@inline
def accepts(cost: float, key: Word) -> bool:
    """The Metropolis rule, for a move that lowers the logarithm of the weight by `cost`."""
    return cost <= 0 or (cost < _HOPELESS and uniform(key, 4) < math.exp(-cost))


@inline
def grow(
    graph: ProblemArrays,
    objective: Objective | None,
    colors: Array,
    space: SwapSpace,
    swap: Swap,
    key: Word,
) -> tuple[int, int]:
    """Extend the swap in `space.members` to whole Kempe chains, and mark its vertices with `key`.

    Return their number, or 0 if a list or the size limit `swap.most` forbids the swap, and how many
    vertices were examined. With no objective, all edges are hard.
    """
    members, stamps, count, done = space.members, space.stamps, swap.size, 0
    for index in range(count if swap.most or objective is not None else 0):
        stamps[members[index]] = key
    while done < count:
        vertex, done, known = np.uint64(members[done]), done + 1, count
        new = swap.old + swap.new - colors[vertex]
        if not allows(graph.lists, vertex, new):
            return 0, done - 1
        if not swap.most:
            continue
        for slot in range(graph.indptr[vertex], graph.indptr[vertex + ONE]):
            # A branch on the neighbor's color would be a coin toss.
            members[np.uint64(count)] = near = graph.indices[np.uint64(slot)]
            joins = colors[near] == new
            if objective is not None:
                cost = entry_at(objective.couplings, slot) * objective.by_distance[0]
                joins &= (entry_at(objective.gaps, slot) > 0) | (cost > swap.weak)
            count += joins
        listed, count = count, known
        for index in range(known, listed):
            members[np.uint64(count)] = near = members[np.uint64(index)]
            count += stamps[near] != key
            stamps[near] = key
        if count > swap.most:
            return 0, done
    return count, done


@inline
def weigh_edges(
    graph: ProblemArrays,
    objective: Objective,
    colors: Array,
    space: SwapSpace,
    swap: Swap,
    size: int,
) -> tuple[float, float, int]:
    """Return what swapping two colors on `space.members[:size]` would add to three sums.

    They are the energy of the edges, the energy of the vertices' colors, and the total by which the
    colors of neighbors fall short of their least allowed distances. An edge between two of the
    swapped vertices does not change.
    """
    couplings, by_distance, by_color, gaps = objective
    edges, weights, shortfall = 0.0, 0.0, 0
    for index in range(size):
        vertex = np.uint64(space.members[index])
        old = np.int64(colors[vertex])
        row: Word = min(np.int64(vertex), len(by_color) - 1)
        new, stamp = swap.old + swap.new - old, space.stamps[vertex]
        weights += by_color[row, new] - by_color[row, old] if row >= 0 else 0.0
        for slot in range(graph.indptr[vertex], graph.indptr[vertex + ONE]):
            near, gap = graph.indices[np.uint64(slot)], entry_at(gaps, slot)
            before = abs(old - colors[near])
            after = before if space.stamps[near] == stamp else abs(new - colors[near])
            change = entry_at(by_distance, after) - entry_at(by_distance, before)
            edges += entry_at(couplings, slot) * change
            shortfall += max(gap - after, 0) - max(gap - before, 0)
    return edges, weights, shortfall


@inline
def gather_shifts(sums: SumArrays, colors: Array, space: SwapSpace, old: int, size: int) -> int:
    """Work out how swapping two colors on `space.members[:size]` changes the bounded sums.

    `space.touched` gets a row for each scope (a bounded set of vertices) that changes: its number,
    and the net load that leaves the color `old`. Return the number of rows.
    """
    (members, _, shifts, touched), listed, kept = space, 0, 0
    for index in range(size):
        vertex, other = np.uint64(members[index]), np.uint64(members[size - 1 - index])
        sign = 1 if colors[vertex] == old else -1
        first, last = sums.starts[vertex], sums.starts[vertex + ONE]
        offset = sums.starts[other] - first
        # The two vertices of a trade mostly have the same scopes and loads, which cancel.
        in_step = size == 2 and sums.starts[other + ONE] - last == offset
        for entry in range(first, last):
            own, twin = np.uint64(entry), np.uint64(entry + offset)
            scope, load = sums.scopes[own], sums.loads[own]
            if not (in_step and scope == sums.scopes[twin] and load == sums.loads[twin]):
                touched[np.uint64(listed), 0] = scope
                listed += shifts[scope] == 0
                shifts[scope] += sign * load
    for index in range(listed):
        scope = np.uint32(touched[index, 0])
        touched[np.uint64(kept), 0], touched[np.uint64(kept), 1] = scope, shifts[scope]
        kept += shifts[scope] != 0
        shifts[scope] = 0
    return kept


@inline
def weigh_sums(
    sums: SumArrays, factors: Array, steepness: float, totals: Array, touched: Array, swap: Swap
) -> tuple[float, int]:
    """Return what a swap would add to the penalty, and to the number of totals out of bounds.

    Each row of `touched` is a scope (a bounded set of vertices) and the load that moves from
    `swap.old` to `swap.new` in it. A total that is out of bounds costs `factors[scope]` times the
    sum of 1 and, for each further unit, `steepness` times the scope's slope.
    """
    penalty, broken = 0.0, 0
    for index in range(touched.shape[0]):
        scope, shift = np.uint32(touched[index, 0]), touched[index, 1]
        left, joined = column_of(sums, scope, swap.old), column_of(sums, scope, swap.new)
        factor, slope = entry_at(factors, scope), steepness * sums.slopes[scope]
        for side in range(2):
            column = np.uint64(joined if side else left)
            total, change = totals[scope, column], (left != joined) * (2 * side - 1) * shift
            before = excess(sums, scope, column, total)
            after = excess(sums, scope, column, total + change)
            penalty += factor * (distance(after, slope) - distance(before, slope))
            broken += (after > 0) - (before > 0)
    return penalty, broken


@inline
def make_swap(
    sums: SumArrays, colors: Array, totals: Array, members: Array, touched: Array, swap: Swap
) -> None:
    """Exchange the swap's two colors on `members`, and update the bounded sums' `totals`.

    Each row of `touched` is a row number of `totals`, and the load that moves to `swap.new` there.
    """
    for index in range(members.size):
        colors[members[index]] = swap.old + swap.new - colors[members[index]]
    for index in range(touched.shape[0]):
        scope, shift = np.uint32(touched[index, 0]), touched[index, 1]
        totals[scope, np.uint64(column_of(sums, scope, swap.old))] -= shift
        totals[scope, np.uint64(column_of(sums, scope, swap.new))] += shift
