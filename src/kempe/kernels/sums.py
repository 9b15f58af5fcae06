"""Bounded sums and gaps in the form that kernels take, and their incremental updates."""

from typing import NamedTuple

import numpy as np

from kempe.kernels.jit import Word, inline
from kempe.typing import Array


class SumArrays(NamedTuple):
    """The rules of `model.sums.Sums`. A coloring's `totals` is a (scopes, q) array of int64."""

    # Vertex v has the load `loads[i]` in scope `scopes[i]`, for i from `starts[v]` to the next.
    starts: Array
    scopes: Array
    loads: Array
    # The same by scope.
    member_starts: Array
    members: Array
    member_loads: Array
    lows: Array
    highs: Array
    # It has no rows if no scope pools colors.
    columns: Array
    # For each scope, one over a typical load.
    slopes: Array
    # For each slot of the graph, the least distance between its colors. It is empty if all are 1.
    gaps: Array


@inline
def column_of(sums: SumArrays, scope: Word, color: Word) -> Word:
    """Where a member of this color counts in its scope's totals."""
    return np.int64(sums.columns[scope, color]) if sums.columns.shape[0] else np.int64(color)


@inline
def excess(sums: SumArrays, scope: Word, column: Word, total: Word) -> Word:
    """How far a total lies outside its bounds."""
    return max(sums.lows[scope, column] - total, total - sums.highs[scope, column], 0)


@inline
def distance(sums: SumArrays, scope: Word, column: Word, total: Word) -> float:
    """A total's penalty distance: 0 within its bounds, else 1 plus the further excess in loads.

    The excess beyond the first unit is measured in typical loads of the scope.
    """
    outside = excess(sums, scope, column, total)
    return 1.0 + (outside - 1) * sums.slopes[scope] if outside else 0.0


@inline
def add_vertex(sums: SumArrays, totals: Array, vertex: Word, color: Word, sign: int) -> Word:
    """Add a vertex to the totals, or with `sign` -1 remove it. Return the change in broken ones."""
    change: Word = 0
    for entry in range(sums.starts[vertex], sums.starts[np.int64(vertex) + 1]):
        scope = sums.scopes[entry]
        column = column_of(sums, scope, color)
        before = totals[scope, column]
        totals[scope, column] = after = before + sign * sums.loads[entry]
        change += np.int64(excess(sums, scope, column, after) > 0)
        change -= np.int64(excess(sums, scope, column, before) > 0)
    return change


@inline
def recolor_cost(sums: SumArrays, totals: Array, vertex: Word, old: Word, new: Word) -> float:
    """The change in the sum of all distances, were the vertex to go from `old` to `new`."""
    cost = 0.0
    for entry in range(sums.starts[vertex], sums.starts[np.int64(vertex) + 1]):
        scope, load = sums.scopes[entry], sums.loads[entry]
        left, joined = column_of(sums, scope, old), column_of(sums, scope, new)
        if left != joined:
            cost += distance(sums, scope, left, totals[scope, left] - load)
            cost -= distance(sums, scope, left, totals[scope, left])
            cost += distance(sums, scope, joined, totals[scope, joined] + load)
            cost -= distance(sums, scope, joined, totals[scope, joined])
    return cost
