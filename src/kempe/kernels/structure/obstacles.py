"""Searches for small proofs that no coloring exists."""

import numpy as np

from kempe.kernels.jit import Array, kernel
from kempe.kernels.machine import popcount
from kempe.kernels.model.adjacency import adjacent


@kernel
def find_crowded_clique(
    indptr: Array,
    indices: Array,
    lists: Array,
    q: int,
    order: Array,
    steps: int,
    done: Array,
    stack: Array,
    ends: Array,
    unions: Array,
    clique: Array,
) -> int:
    """Look for a clique with more vertices than colors: return its size, or 0 after `steps`.

    Each vertex of `order` is searched, depth first and briefly, with its neighbors before it. If
    there are at most k of those, `stack` needs k(k + 1)/2 places and the arrays after it k + 2.
    """
    for root in order:
        top = 0
        for slot in range(indptr[root], indptr[root + 1]):
            if done[indices[slot]]:
                stack[top] = indices[slot]
                top += 1
        done[root] = True
        steps -= 1 + top
        if steps < 0:
            return 0
        stop = max(0, steps - 4 * top * top - 64)
        # stack[ends[d - 1] : ends[d]] are the untried common neighbors of clique[:d].
        size, clique[0], ends[1] = 1, root, top
        while steps >= stop:
            colors = 0 if lists.shape[0] else q
            for word in range(lists.shape[1] if lists.shape[0] else 0):
                unions[size, word] = unions[size - 1, word] | lists[clique[size - 1], word]
                colors += popcount(unions[size, word])
            if size > colors:
                return size
            if size + ends[size] - ends[size - 1] <= colors:
                size -= 1
                if size == 0:
                    break
                continue
            ends[size] -= 1
            top = ends[size]
            clique[size] = vertex = np.int64(stack[top])
            for index in range(ends[size - 1], ends[size]):
                stack[top] = stack[index]
                top += adjacent(indptr, indices, vertex, stack[index])
            steps -= 1 + ends[size] - ends[size - 1]
            size += 1
            ends[size] = top
    return 0
