"""The pairs of vertices within a distance of one another, by a breadth-first search from each."""

from kempe.kernels.jit import kernel
from kempe.kernels.structure.breadth_first import SearchTree, extend_search
from kempe.typing import Array

# Room for one search, a False for each vertex, and room for the pairs found.
PairSearch = tuple[SearchTree, Array, Array]


@kernel
def pairs_within(
    indptr: Array, indices: Array, distance: int, source: int, steps: int, arrays: PairSearch
) -> tuple[int, int]:
    """Search from each vertex from `source` on, until the pairs may overflow or `steps` are spent.

    Return the next source and the number of pairs.
    """
    (tree, seen, pairs), filled = arrays, 0
    while source < seen.size and filled + seen.size <= len(pairs) and steps > 0:
        tree.order[0], seen[source] = source, True
        size = extend_search(indptr, indices, tree, 1, distance, seen, False)
        for other in tree.order[:size]:
            pairs[filled, 0], pairs[filled, 1], seen[other] = source, other, False
            filled += other > source
            steps -= 1 + indptr[other + 1] - indptr[other]
        source += 1
    return source, filled
