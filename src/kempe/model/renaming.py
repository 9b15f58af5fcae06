"""Random renamings of interchangeable colors, which keep the law."""

import numpy as np

from kempe.kernels.jit import Array


def renamed_within_classes(rows: Array, classes: Array, key: np.uint64) -> Array:
    """Each row under its own uniform permutation among those that keep every color's class."""
    shuffled = np.argsort(classes + np.random.default_rng(key).random((len(rows), classes.size)))
    names = np.empty(shuffled.shape, rows.dtype)
    names[:, np.argsort(classes, kind="stable")] = shuffled
    return np.take_along_axis(names, rows, axis=1)


def renamed_at_random(rows: Array, q: int, key: np.uint64, regions: Array | None = None) -> Array:
    """Each row under its own uniform permutation of the colors, or one for each of its regions.

    `regions` numbers each vertex's region, from 0. No edge may join two regions.
    """
    where = np.zeros(1, int) if regions is None else regions
    names = np.tile(np.arange(q, dtype=rows.dtype), (len(rows), where.max() + 1, 1))
    names = np.random.default_rng(key).permuted(names, axis=2)
    return names[np.arange(len(rows))[:, None], where, rows]
