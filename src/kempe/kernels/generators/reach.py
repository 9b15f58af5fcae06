"""Which vertices lie within a distance of one another."""

from kempe.kernels.jit import kernel
from kempe.typing import Array


@kernel
def pairs_within(
    indptr: Array,
    indices: Array,
    distance: int,
    source: int,
    seen_from: Array,
    queue: Array,
    pairs: Array,
    steps: int,
) -> tuple[int, int]:
    """Search from `source` on, until `pairs` may overflow or `steps` are spent.

    Returns the next source and the number of pairs. `seen_from` starts as -1.
    """
    n = queue.size
    filled = 0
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
