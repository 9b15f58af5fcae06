"""Draws from many categorical distributions at once, by inversion of the cumulative sums."""

import numpy as np

from kempe.typing import Array


class Categoricals:
    """Many categorical distributions, whose probabilities lie end to end in `chances`.

    Distribution d has the outcomes `starts[d]` to `starts[d + 1] - 1`.
    """

    def __init__(self, starts: Array, chances: Array) -> None:
        self._running = np.append(0, chances.cumsum())
        self._bounds = self._running[starts]

    def draw(self, distributions: Array, rng: np.random.Generator) -> Array:
        """One outcome from each of the given distributions, as an index into all the chances."""
        low, high = self._bounds[distributions], self._bounds[distributions + 1]
        # Rounding up to `high` would give an outcome of the next distribution.
        goals = np.minimum(rng.uniform(low, high), np.nextafter(high, 0))
        return np.searchsorted(self._running, goals, "right") - 1
