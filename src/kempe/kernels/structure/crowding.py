"""Greedy colorings that favor a few colors, as overdispersed starts for chains."""

from kempe.kernels.chains.updates import clashes, free_color
from kempe.kernels.colorsets import allows
from kempe.kernels.jit import Word, kernel
from kempe.kernels.problem_arrays import ProblemArrays
from kempe.kernels.rng import below, derive
from kempe.typing import Array

_FAVORITES = 8


@kernel
def crowd_in_order(order: Array, earlier: ProblemArrays, rows: Array, key: Word) -> None:
    """Color each row greedily, in an order where that cannot fail.

    A vertex tries a few favorite colors, and otherwise takes a uniform free one. `earlier` is as
    in `color_in_order`.
    """
    starts, neighbors, lists, q = earlier.indptr, earlier.indices, earlier.lists, earlier.q
    for row in range(rows.shape[0]):
        colors, row_key = rows[row], derive(key, row)
        favorite = below(row_key, order.size, q)
        for index in range(order.size):
            vertex, start, end = order[index], starts[index], starts[index + 1]
            for wish in range(_FAVORITES):
                color = (favorite + wish) % q
                if allows(lists, vertex, color) and not clashes(
                    neighbors, start, end, colors, color
                ):
                    break
            else:
                color = free_color(earlier, start, end, colors, vertex, row_key, 0, index)
            colors[vertex] = color
