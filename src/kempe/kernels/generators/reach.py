"""The pairs of vertices within a distance of one another, by a breadth-first search from each."""

from kempe.kernels.jit import kernel
from kempe.typing import Array

# The last source that reached each vertex, which starts as -1; a queue; and the pairs found.
PairSearch = tuple[Array, Array, Array]


@kernel
def pairs_within(
    indptr: Array, indices: Array, distance: int, source: int, steps: int, arrays: PairSearch
) -> tuple[int, int]:
    """Search from each vertex from `source` on, until the pairs may overflow or `steps` are spent.

    Return the next source and the number of pairs.
    """
    seen_from, queue, pairs = arrays
    n, filled = queue.size, 0
    while source < n and filled + n <= len(pairs) and steps > 0:
        queue[0], seen_from[source] = source, source
        head, tail, depth = 0, 1, 0
        while depth < distance and head < tail:
            level_end = tail
            while head < level_end and tail < n:
                for slot in range(indptr[queue[head]], indptr[queue[head] + 1]):
                    other = indices[slot]
                    steps -= 1
                    if seen_from[other] != source:
                        queue[tail], seen_from[other] = other, source
                        tail += 1
                        pairs[filled, 0], pairs[filled, 1] = source, other
                        filled += other > source
                head += 1
            head = level_end
            depth += 1
        source += 1
    return source, filled
