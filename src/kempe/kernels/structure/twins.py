"""Finding vertices that share many neighbors."""

import numpy as np

from kempe.kernels.jit import kernel
from kempe.typing import Array

# Of a longer row, only about this many evenly spaced entries are followed.
_FOLLOWED = 512


@kernel
def find_twins(
    indptr: Array,
    indices: Array,
    vertices: Array,
    tally: Array,
    touched: Array,
    twins: Array,
    shared: Array,
) -> None:
    """For each of `vertices`, find the non-adjacent one among them with most common neighbors.

    It goes in `twins`, and that number, estimated at high degrees, in `shared`. `tally` starts as 0
    at `vertices` and -1 elsewhere.
    """
    for index in range(vertices.size):
        vertex = vertices[index]
        start, end = np.int64(indptr[vertex]), np.int64(indptr[vertex + 1])
        stride, count = 1 + (end - start) // _FOLLOWED, 0
        for slot in range(start, end, stride):
            first, last = np.int64(indptr[indices[slot]]), np.int64(indptr[indices[slot] + 1])
            for onward in range(first, last, 1 + (last - first) // _FOLLOWED):
                other = indices[onward]
                if tally[other] == 0:
                    touched[count] = other
                    count += 1
                tally[other] += stride * (tally[other] >= 0)
        tally[vertex] = 0
        for slot in range(start, end):
            tally[indices[slot]] = min(tally[indices[slot]], 0)
        for place in range(count):
            other = touched[place]
            if tally[other] > shared[index]:
                twins[index], shared[index] = other, tally[other]
            tally[other] = 0
