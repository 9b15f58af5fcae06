"""One sweep of the Dobrushin influence recursion, which bounds the distance to stationarity."""

from kempe.kernels.jit import kernel
from kempe.typing import Array


@kernel
def spread_influence(
    indptr: Array, indices: Array, influences: Array, by_slot: bool, chance: Array
) -> float:
    """Update in place, by one sweep, bounds on the chance that coupled chains differ at a vertex.

    `chance[v]` becomes the sum over v's neighbors of their chance times their influence, at most 1.
    Return the sum of `chance`. `influences` has an entry for each entry of `indices` if `by_slot`,
    and else one for each vertex that holds for all its neighbors.
    """
    total = 0.0
    for vertex in range(chance.size):
        around = 0.0
        for slot in range(indptr[vertex], indptr[vertex + 1]):
            around += chance[indices[slot]] * influences[slot] if by_slot else chance[indices[slot]]
        chance[vertex] = min(1.0, around if by_slot else around * influences[vertex])
        total += chance[vertex]
    return total
