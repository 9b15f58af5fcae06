"""Linear stability of the disordered phase, by iterating a small perturbation."""

import numpy as np

from kempe.kernels.jit import kernel
from kempe.typing import Array

# Below 2, so that no disturbance grows by overshooting.
_STEP = 1.8


@kernel
def spread_disturbance(
    indptr: Array, indices: Array, ties: Array, stiffness: float, cap: float, field: Array
) -> float:
    """One descent sweep on the Bethe Hessian's quadratic form. Return the sum of squares.

    The colors at the ends of an edge uv have the correlation −ties[u]·ties[v]. The diagonal is
    multiplied by `stiffness`, and the field is kept within ±`cap`.
    """
    squares = 0.0
    for vertex in range(field.size):
        diagonal, row, pull = 1.0, 0.0, 0.0
        for slot in range(indptr[vertex], indptr[vertex + 1]):
            other = indices[np.uint64(slot)]
            tie = ties[vertex] * ties[other]
            entry = tie / (1 - tie * tie)
            diagonal += tie * entry
            row += entry
            pull += entry * field[other]
        diagonal *= stiffness
        moved = field[vertex] - _STEP * (diagonal * field[vertex] + pull) / (diagonal + row)
        field[vertex] = min(max(moved, -cap), cap)
        squares += field[vertex] * field[vertex]
    return squares
