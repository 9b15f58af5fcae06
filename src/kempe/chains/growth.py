"""Low-energy colorings, built greedily in several orders, as starts for chains with soft edges."""

import numpy as np

from kempe.chains.layout import Layout
from kempe.kernels.chains.growth import Growth, grow_coloring
from kempe.typing import Array


def grown_starts(layout: Layout, beta: float, count: int, key: np.uint64) -> Array:
    """`count` greedy low-energy colorings that keep the lists. Even a hard edge may clash.

    They alternate between using few colors and many. Three in four grow from one root, and the
    others from many.
    """
    rng, factors = np.random.default_rng(key), layout.factors(beta)
    rows = np.zeros((count, layout.n), layout.dtype)
    for number, colors in enumerate(rows):
        roots = rng.permutation(layout.n).astype(np.uint32)
        noise = 1e-3 if number % 2 == 0 else 10 ** rng.uniform(-1, 0.5)
        own_key = rng.integers(2**64, dtype=np.uint64)
        growth = Growth(roots, number % 4 < 3, rng.random(layout.q), noise, own_key)
        scratch = np.zeros(layout.n, np.uint8), np.empty_like(roots), np.empty(layout.q)
        grow_coloring(layout.arrays, factors, growth, colors, *scratch)
    return rows.take(layout.rows, axis=1)
