"""The statistics that a pilot follows."""

import numpy as np

from kempe.chains.engine import Engine
from kempe.kernels.chains.autocorrelation import count_colors_around
from kempe.kernels.jit import Array
from kempe.model.problem import Problem


class Observer:
    """Reads the colors of some vertices, and two things that no renaming of colors changes.

    Kempe moves can rename the colors of a region that is stuck. They cannot hide how many colors
    the neighbors of each of `centers` have, or whether each of `pairs` (2, k) shares a color.
    `vertices` and `centers` ascend, and there are pairs only if there are centers.
    """

    def __init__(self, problem: Problem, vertices: Array, centers: Array, pairs: Array) -> None:
        graph = problem.graph
        # For each statistic, a vertex that it is about.
        self.subjects = np.concatenate([vertices, centers, pairs[0]])
        is_center = np.zeros(graph.n, bool)
        is_center[centers] = True
        around = graph.indices[np.repeat(is_center, graph.degrees)] if centers.size else centers
        is_read = np.zeros(graph.n, bool)
        for needed in (vertices, around, pairs):
            is_read[needed] = True
        self._columns = np.flatnonzero(is_read)
        column_of = np.cumsum(is_read, dtype=np.uint32) - np.uint32(1)
        self._own = column_of[vertices] if vertices.size < self._columns.size else slice(None)
        self._pairs = column_of[pairs]
        starts = np.append(0, graph.degrees[centers].cumsum()).astype(np.uint32)
        self._rows, self._centers = (starts, column_of[around]), centers.size
        self._table = 1 << min(problem.q, 2**16).bit_length()

    def __call__(self, chains: Engine) -> Array:
        """A (chains, statistics) array."""
        colors = chains.read(self._columns)
        if not self._centers:
            return colors
        counts = np.empty((len(colors), self._centers), colors.dtype)
        count_colors_around(*self._rows, colors, np.full(self._table, -1), counts)
        shared = colors[:, self._pairs[0]] == colors[:, self._pairs[1]]
        return np.hstack([colors[:, self._own], counts, shared])
