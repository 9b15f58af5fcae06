"""The recursion of the influence certificate."""

from kempe.kernels.jit import Array, kernel


@kernel
def spread_influence(indptr: Array, indices: Array, slack: Array, chance: Array) -> float:
    """Take each vertex's chance of disagreement through one sweep, and return their sum."""
    total = 0.0
    for vertex in range(chance.size):
        around = 0.0
        for slot in range(indptr[vertex], indptr[vertex + 1]):
            around += chance[indices[slot]]
        chance[vertex] = min(1.0, around / slack[vertex])
        total += chance[vertex]
    return total
