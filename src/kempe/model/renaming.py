"""Permuting colors within their classes, which keeps a problem's law.

A class is a set of colors that no list, weight or rule tells apart. `classes[c]` is the number of
color c's class, as in `Problem.color_classes`.
"""

import math

import numpy as np

from kempe.typing import Array


def log_renamings(classes: Array) -> float:
    """ln of the number of permutations of the colors that keep every color's class."""
    return sum(math.lgamma(size + 1) for size in np.bincount(classes))


def renamed_within(classes: Array, rows: Array, seed: np.uint64 | np.random.Generator) -> Array:
    """Apply to each coloring in `rows` an independent uniform permutation of the colors.

    Only colors with the same number in `classes` are exchanged.
    """
    if classes.max() + 1 == classes.size:
        return rows
    shuffled = np.argsort(classes + np.random.default_rng(seed).random((len(rows), classes.size)))
    names = np.empty(shuffled.shape, rows.dtype)
    names[:, np.argsort(classes, kind="stable")] = shuffled
    return np.take_along_axis(names, rows, axis=1)


def renamed_at_random(rows: Array, q: int, key: np.uint64, regions: Array | None = None) -> Array:
    """Apply to each coloring in `rows` an independent uniform permutation of all q colors.

    If `regions` numbers each vertex's region from 0, each region gets a permutation of its own. No
    edge may join two regions.
    """
    where = np.zeros(1, int) if regions is None else regions
    names = np.tile(np.arange(q, dtype=rows.dtype), (len(rows), where.max() + 1, 1))
    names = np.random.default_rng(key).permuted(names, axis=2)
    return names[np.arange(len(rows))[:, None], where, rows]


def averaged_within(classes: Array, marginals: Array) -> Array:
    """Average each vertex's row of the (n, q) `marginals` over the colors of each class.

    `classes[c]` is color c's class. These are the marginals after a uniform permutation of the
    colors within their classes.

    >>> averaged_within(np.array([0, 1, 0]), np.array([[0.5, 0.5, 0.0]])).tolist()
    [[0.25, 0.5, 0.25]]
    """
    sizes = np.bincount(classes)
    by_class = marginals[:, np.argsort(classes, kind="stable")]
    return (np.add.reduceat(by_class, sizes.cumsum() - sizes, axis=1) / sizes)[:, classes]
