"""Random renamings of interchangeable colors, which keep the law."""

import numpy as np

from kempe.kernels.jit import Array


def renamed_at_random(rows: Array, q: int, key: np.uint64, regions: Array | None = None) -> Array:
    """Each row under its own uniform permutation of the colors, or one for each of its regions.

    `regions` numbers each vertex's region, from 0. No edge may join two regions.
    """
    where = np.zeros(1, int) if regions is None else regions
    names = np.tile(np.arange(q, dtype=rows.dtype), (len(rows), where.max() + 1, 1))
    names = np.random.default_rng(key).permuted(names, axis=2)
    return names[np.arange(len(rows))[:, None], where, rows]
