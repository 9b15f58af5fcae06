"""What each vertex does in chains that run side by side."""

import numpy as np

from kempe.kernels.jit import kernel
from kempe.kernels.problem_arrays import ProblemArrays
from kempe.typing import Array


@kernel
def add_clashing(problem: ProblemArrays, state: Array, found: Array, tallies: Array) -> None:
    """Add 1 to `tallies[unit, v, lane]` where v has a clash. `found` has a byte for each lane."""
    for unit in range(state.shape[0]):
        for vertex in range(state.shape[1]):
            own, tally = state[unit, vertex], tallies[unit, vertex]
            found[:] = 0
            for slot in range(problem.indptr[vertex], problem.indptr[vertex + 1]):
                other = state[unit, problem.indices[slot]]
                for lane in range(np.uint64(own.size)):
                    found[lane] |= np.uint8(own[lane] == other[lane])
            for lane in range(np.uint64(own.size)):
                tally[lane] += found[lane]
