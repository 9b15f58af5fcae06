"""Renaming colors within `Problem.color_classes`, which keeps the law."""

import numpy as np

from kempe.kernels.jit import Array


def renamed_within(classes: Array, rows: Array, rng: np.random.Generator) -> Array:
    """Each row under its own uniform renaming within the classes."""
    if classes.max() + 1 == classes.size:
        return rows
    shuffled = rng.permuted(np.tile(np.arange(classes.size), (len(rows), 1)), axis=1)
    by_class = np.argsort(classes[shuffled], axis=1, kind="stable")
    names = np.empty(shuffled.shape, rows.dtype)
    names[:, np.argsort(classes, kind="stable")] = np.take_along_axis(shuffled, by_class, axis=1)
    return np.take_along_axis(names, rows, axis=1)


def averaged_within(classes: Array, marginals: Array) -> Array:
    """The (n, q) marginals after a uniform renaming within the classes.

    >>> averaged_within(np.array([0, 1, 0]), np.array([[0.5, 0.5, 0.0]])).tolist()
    [[0.25, 0.5, 0.25]]
    """
    sizes = np.bincount(classes)
    by_class = marginals[:, np.argsort(classes, kind="stable")]
    return (np.add.reduceat(by_class, sizes.cumsum() - sizes, axis=1) / sizes)[:, classes]
