"""Growing chordal graphs: row v of `earlier` gets a clique of vertices before v."""

from kempe.kernels.jit import Word, kernel
from kempe.kernels.rng import below
from kempe.typing import Array


@kernel
def grow_k_tree(earlier: Array, key: Word) -> None:
    """Join each vertex after the first k to a uniformly random clique of k vertices."""
    n, k = earlier.shape
    for vertex in range(k, n):
        # Clique 0 is the first k vertices. Each later vertex adds k, by replacing one neighbor.
        clique = below(key, vertex, 1 + k * (vertex - k))
        parent = k + (clique - 1) // k
        for slot in range(k):
            earlier[vertex, slot] = earlier[parent, slot] if clique else slot
        if clique:
            earlier[vertex, (clique - 1) % k] = parent


@kernel
def grow_chordal(earlier: Array, sizes: Array, key: Word) -> None:
    """Join each vertex to a random earlier one, and to a random subset of that one's row."""
    n, k = earlier.shape
    counter = 0
    for vertex in range(k + 1, n):
        parent = below(key, counter, vertex)
        wanted = below(key, counter + 1, k)
        counter += 2
        earlier[vertex, 0] = parent
        size = 1
        for slot in range(sizes[parent]):
            if below(key, counter, sizes[parent] - slot) < wanted:
                earlier[vertex, size] = earlier[parent, slot]
                size += 1
                wanted -= 1
            counter += 1
        sizes[vertex] = size
