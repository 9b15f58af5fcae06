"""Prefetching, for passes over a graph that does not fit in the cache."""

import numpy as np

from kempe.kernels.jit import Word, inline
from kempe.kernels.machine import prefetch
from kempe.kernels.problem_arrays import ProblemArrays
from kempe.typing import Array

# Colors are fetched this many neighbors ahead: `indices` needs as many spare entries.
LOOKAHEAD = 192
# The CPU's own prefetcher loses the stream of neighbors among so many scattered reads.
_STREAM_AHEAD = 1024
_CACHED_BYTES = 2**19


@inline
def fetch_ahead(problem: ProblemArrays, rows: Array, lanes: int, first: Word, count: Word) -> None:
    """Prefetch colors that the scan will soon read, before it visits `count` vertices.

    `rows` has `lanes` colors for each vertex. For each adjacency entry of the vertices from `first`
    on, the colors of the neighbor about LOOKAHEAD entries later are fetched. Nothing is done if
    `rows` fits in the cache.
    """
    if rows.size <= _CACHED_BYTES:
        return
    indptr, indices = problem.indptr, problem.indices
    slot, end = np.uint64(indptr[np.uint64(first)]), np.uint64(indptr[np.uint64(first + count)])
    # Four at a time leaves no remainder to branch on.
    while slot < end:
        prefetch(indices, slot + _STREAM_AHEAD)
        for offset in range(LOOKAHEAD - 4, LOOKAHEAD):
            prefetch(rows, indices[slot + np.uint64(offset)] * lanes)
        slot += np.uint64(4)
