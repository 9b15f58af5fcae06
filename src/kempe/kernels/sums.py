"""Bounded sums and gaps in the form that kernels take, and their incremental updates."""

from typing import NamedTuple

import numpy as np

from kempe.kernels.jit import Word, inline
from kempe.typing import Array


class SumArrays(NamedTuple):
    """Bounds on the total load that each scope, a set of vertices, gives to each color.

    These are the arrays of `model.sums.Sums`, for kernels. A coloring's `totals` is a (scopes, q)
    array of int64, which must lie between `lows` and `highs`.
    """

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
    """Return the column of `totals[scope]` that counts `color`: itself, unless it is pooled."""
    return np.int64(sums.columns[scope, color]) if sums.columns.shape[0] else np.int64(color)


@inline
def excess(sums: SumArrays, scope: Word, column: Word, total: Word) -> Word:
    """How far a total lies outside its bounds."""
    return max(sums.lows[scope, column] - total, total - sums.highs[scope, column], 0)


@inline
def distance(outside: Word, slope: float) -> float:
    """Return the penalty for a total that lies `outside` units beyond its bounds.

    It is 0 for none, and else 1 plus `slope` for each unit past the first.
    """
    return 1.0 + (outside - 1) * slope if outside else 0.0


@inline
def set_color(sums: SumArrays, colors: Array, totals: Array, vertex: Word, color: Word) -> None:
    """Recolor one vertex, and update the totals."""
    for entry in range(sums.starts[vertex], sums.starts[np.int64(vertex) + 1]):
        scope = sums.scopes[entry]
        totals[scope, column_of(sums, scope, np.int64(colors[vertex]))] -= sums.loads[entry]
        totals[scope, column_of(sums, scope, np.int64(color))] += sums.loads[entry]
    colors[vertex] = color
