"""The statistics that a pilot follows."""

import numpy as np

from kempe.chains.engine import Engine
from kempe.kernels.jit import Array
from kempe.kernels.memory import count_colors_around
from kempe.problem import Problem

_PAIRED = 24


class Observer:
    """Reads the colors of `vertices` (None for all), and with `invariant` two more things.

    Kempe moves can rename the colors of a region that is stuck. No renaming changes how many
    colors a vertex's neighbors have, or whether two vertices of high degree share a color.
    """

    def __init__(self, problem: Problem, vertices: Array | None, invariant: bool) -> None:
        graph = problem.graph
        self._columns, self._invariant = vertices, invariant
        self._size = graph.n if vertices is None else vertices.size
        self._rows = graph.indptr, graph.indices
        self._pairs = np.empty((2, 0), np.int64)
        self._table = 1 << min(problem.q, 2**16).bit_length()
        if invariant and vertices is not None:
            around = np.concatenate([graph.indices[:0], *map(graph.neighbors, vertices)])
            near, places = np.unique(around, return_inverse=True)
            starts = np.append(0, graph.degrees[vertices].cumsum())
            self._rows = starts.astype(np.uint32), (places + vertices.size).astype(np.uint32)
            self._columns = np.append(vertices, near)
            highest = np.argsort(-graph.degrees[vertices], kind="stable")[:_PAIRED]
            self._pairs = highest[np.array(np.triu_indices(highest.size, 1))]

    @property
    def subjects(self) -> Array:
        """For each statistic, the place in `vertices` of a vertex that it is about."""
        return np.append(np.tile(np.arange(self._size), 1 + self._invariant), self._pairs[0])

    def __call__(self, chains: Engine) -> Array:
        """A (chains, statistics) array."""
        colors = chains.read(self._columns)
        if not self._invariant:
            return colors
        counts = np.empty((len(colors), self._size), colors.dtype)
        count_colors_around(*self._rows, colors, np.full(self._table, -1), counts)
        shared = colors[:, self._pairs[0]] == colors[:, self._pairs[1]]
        return np.hstack([colors[:, : self._size], counts, shared])
