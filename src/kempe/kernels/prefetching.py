"""Prefetching for a pass that takes a large graph's vertices in a scattered order."""

from kempe.kernels.jit import inline
from kempe.kernels.machine import prefetch
from kempe.typing import Array

_AHEAD = 16
# A graph with fewer slots stays in the cache.
_CACHED_SLOTS = 2**19


@inline
def fetch_rows_ahead(
    indptr: Array, indices: Array, order: Array, index: int, stop: int, values: Array
) -> None:
    """Start loading the rows after `order[index]`, before `stop`, and their neighbors' `values`."""
    if indices.size > _CACHED_SLOTS and index + 3 * _AHEAD < stop:
        prefetch(indptr, order[index + 3 * _AHEAD])
        start, soon = indptr[order[index + 2 * _AHEAD]], order[index + _AHEAD]
        prefetch(indices, start)
        prefetch(indices, start + 12)
        for slot in range(indptr[soon], indptr[soon + 1]):
            prefetch(values, indices[slot])
