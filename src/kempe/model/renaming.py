"""Renaming colors within `Problem.color_classes`, which keeps the law."""

import math

import numpy as np

from kempe.typing import Array


def log_renamings(classes: Array) -> float:
    """ln of the number of permutations of the colors that keep every color's class."""
    return sum(math.lgamma(size + 1) for size in np.bincount(classes))


def renamed_within(classes: Array, rows: Array, seed: np.uint64 | np.random.Generator) -> Array:
    """Each row under its own uniform permutation among those that keep every color's class."""
    if classes.max() + 1 == classes.size:
        return rows
    shuffled = np.argsort(classes + np.random.default_rng(seed).random((len(rows), classes.size)))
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


def averaged_within(classes: Array, marginals: Array) -> Array:
    """The (n, q) marginals after a uniform renaming within the classes.

    >>> averaged_within(np.array([0, 1, 0]), np.array([[0.5, 0.5, 0.0]])).tolist()
    [[0.25, 0.5, 0.25]]
    """
    sizes = np.bincount(classes)
    by_class = marginals[:, np.argsort(classes, kind="stable")]
    return (np.add.reduceat(by_class, sizes.cumsum() - sizes, axis=1) / sizes)[:, classes]
