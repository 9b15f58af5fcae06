"""Finding edges in adjacency rows."""

import numpy as np

from kempe.kernels.jit import kernel
from kempe.typing import Array


@kernel
def find_slots(indptr: Array, indices: Array, tails: Array, heads: Array, slots: Array) -> None:
    """Set `slots[i]` to the index in `indices` of the edge from `tails[i]` to `heads[i]`.

    It is -1 if there is no such edge. The CSR rows must be sorted, for binary search.
    """
    for pair in range(slots.size):
        low, end = np.int64(indptr[tails[pair]]), np.int64(indptr[tails[pair] + 1])
        high = end
        while low < high:
            middle = (low + high) >> 1
            if indices[middle] < heads[pair]:
                low = middle + 1
            else:
                high = middle
        slots[pair] = low if low < end and indices[low] == heads[pair] else -1
