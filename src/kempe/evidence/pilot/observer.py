"""The statistics of single vertices and of pairs that a pilot traces."""

import numpy as np

from kempe.chains.engine import Engine
from kempe.kernels.chains.autocorrelation import count_colors_around
from kempe.model.problem import Problem
from kempe.typing import Array

NO_PAIRS = np.empty((2, 0), np.int64)


class Observer:
    """Computes the statistics that a pilot traces: colors, and invariants under renaming.

    Kempe moves can rename the colors of a region that is stuck. They cannot hide how many colors
    the neighbors of each of `centers` have, whether each of `pairs` (2, k) shares a color, or
    whether each of `marks` (2, k), a vertex and a class of colors, goes together.
    `vertices` and `centers` ascend.
    """

    def __init__(
        self,
        problem: Problem,
        vertices: Array,
        centers: Array,
        pairs: Array = NO_PAIRS,
        marks: Array = NO_PAIRS,
    ) -> None:
        graph = problem.graph
        # For each statistic, a vertex that it is about.
        self.subjects = np.concatenate([vertices, centers, pairs[0], marks[0]])
        is_center = np.zeros(graph.n, bool)
        is_center[centers] = True
        around = graph.indices[np.repeat(is_center, graph.degrees)] if centers.size else centers
        is_read = np.zeros(graph.n, bool)
        for needed in (vertices, around, pairs, marks[0]):
            is_read[needed] = True
        self._columns = np.flatnonzero(is_read)
        column_of = np.cumsum(is_read, dtype=np.uint32) - np.uint32(1)
        self._own = column_of[vertices] if vertices.size < self._columns.size else slice(None)
        self._only_own = self.subjects.size == vertices.size
        self._pairs, self._marks = column_of[pairs], (column_of[marks[0]], marks[1])
        self._classes = problem.color_classes if marks.size else None
        starts = np.append(0, graph.degrees[centers].cumsum()).astype(np.uint32)
        self._rows, self._centers = (starts, column_of[around]), centers.size
        self._table = 1 << min(problem.q, 2**16).bit_length()

    def __call__(self, chains: Engine) -> Array:
        """The statistics of the chains' current states, as a (chains, statistics) array.

        The columns are for `vertices`, `centers`, `pairs` and `marks`, in that order.
        """
        colors = chains.read(self._columns)
        if self._only_own:
            return colors
        counts = np.empty((len(colors), self._centers), colors.dtype)
        count_colors_around(*self._rows, colors, np.full(self._table, -1), counts)
        first, second = (colors.take(columns, axis=1) for columns in self._pairs)
        statistics = [colors[:, self._own], counts, first == second]
        if self._classes is not None:
            statistics.append(self._classes[colors[:, self._marks[0]]] == self._marks[1])
        return np.hstack(statistics)
