"""The bounding chain of coupling from the past, run in blocks of heat-bath sweeps.

It keeps a set of possible colors at each vertex. A block coalesces if every set has one color.
"""

import math
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from kempe.kernels.methods.cftp import masks, rules, sparse
from kempe.model.problem import Problem, fact
from kempe.runtime import SLICE, Runtime, costs
from kempe.typing import Array

# Beyond this many vertices the sets outgrow the cache.
CACHED_VERTICES = 10**5

MASK_COLORS = 64


def sweep_work(problem: Problem) -> float:
    """The mean work of one sweep of one block."""
    graph = problem.graph
    for_vertex, for_edge = costs.MASK_VERTEX, costs.MASK_EDGE
    if problem.q > MASK_COLORS:
        for_vertex, for_edge = costs.SPARSE_VERTEX, costs.SPARSE_EDGE
    far = 1 + math.log10(max(1.0, graph.n / CACHED_VERTICES)) / 2
    return far * (for_vertex * graph.n + for_edge * graph.m)


@fact
def most_barred(problem: Problem) -> int:
    """The most colors that neighbors and the list can forbid at a vertex that is not fixed."""
    if not problem.has_lists:
        return problem.graph.max_degree
    sizes = problem.list_sizes
    return int((problem.graph.degrees + problem.q - sizes).max(initial=0, where=sizes > 1))


@fact
def in_sweep_order(problem: Problem) -> tuple[rules.Instance, Array | None]:
    """The problem with the vertices of least slack first, and their places if they moved."""
    graph, lists, sizes = problem.graph, problem.lists, problem.list_sizes
    slack = sizes - graph.degrees
    slack -= slack.min()
    if not slack.any():
        return rules.Instance(graph.indptr, graph.indices, lists, sizes, problem.q), None
    # Small types sort by radix.
    order = np.argsort(slack.astype(np.min_scalar_type(slack.max())), kind="stable")
    places = np.empty_like(order)
    places[order] = np.arange(order.size)
    if problem.has_lists:
        lists, sizes = lists[order], sizes[order]
    return rules.Instance(*graph.renamed_rows(order), lists, sizes, problem.q), places


class BoundingChains:
    """Independent bounding chains, one for each key, with the vertices in sweep order.

    `starts`, if given, has a proper coloring for each key. Its copy `colors` is updated with the
    same random bits as that key's bounding chain.
    """

    def __init__(self, problem: Problem, keys: Array, starts: Array | None = None) -> None:
        self.problem, self.keys, self.sweeps = problem, keys, 0
        self.instance, _ = in_sweep_order(problem)
        # Every further type would be compiled apart.
        dtype = np.uint8 if problem.q <= MASK_COLORS else np.uint32
        self.colors = np.array(
            np.empty((0, problem.n)) if starts is None else starts, dtype, order="C"
        )
        shape = keys.size, problem.n
        self.sets: Array | sparse.Sets
        if problem.q <= MASK_COLORS:
            self.sets = np.empty(shape, np.uint32 if problem.q <= 32 else np.uint64)
        else:
            rivals = np.empty((keys.size, problem.n + 2 * problem.graph.m), np.uint32)
            self.sets = sparse.Sets(np.empty((*shape, 2), np.uint32), rivals)

    def advance(self, sweeps: int, runtime: Runtime) -> None:
        """Do this many more sweeps. A block needs two before it can be read."""
        n, sets, common = self.problem.n, self.sets, (self.instance, self.keys)
        first, self.sweeps = self.sweeps, self.sweeps + sweeps
        if first == 0:
            open_sets = sparse.open_sets if isinstance(sets, sparse.Sets) else masks.open_sets
            for span in self._slices(0, n, runtime):
                open_sets(*common, sets, *span)
                if len(self.colors):
                    rules.open_colorings(*common, self.colors, self._hash_set(), *span)
        for span in self._slices(max(first, 1) * n, self.sweeps * n, runtime):
            if isinstance(sets, sparse.Sets):
                sparse.update(*common, sets, self.colors, self._scratch(), *span)
            else:
                masks.update(*common, sets, self.colors, *span)

    def read(self) -> tuple[Array, Array]:
        """Each block's number of undecided vertices, and its one coloring where that is 0."""
        if isinstance(self.sets, sparse.Sets):
            heads = self.sets.heads
            return np.count_nonzero(heads[..., 1], axis=1), heads[..., 0].astype(self.problem.dtype)
        undecided, colors = np.empty(self.keys.size, np.int64), np.empty(self.sets.shape, np.uint8)
        masks.read(self.sets, colors, undecided)
        return undecided, colors

    def _slices(self, first: int, last: int, runtime: Runtime) -> Iterator[tuple[int, int]]:
        step_work = self.keys.size * sweep_work(self.problem) / self.problem.n
        for span in pairwise([*range(first, last, math.ceil(SLICE / step_work)), last]):
            yield span
            runtime.advance((span[1] - span[0]) * step_work)

    @property
    def _most_colors(self) -> int:
        """A bound on the colors in the sets around a vertex that is not fixed."""
        # With q > 4Δ no update draws two rivals, so there are Δ shared colors and 2Δ others.
        degree = self.problem.graph.max_degree
        return min(self.problem.q, 4 * most_barred(self.problem), degree * (degree + 2))

    def _hash_set(self) -> Array:
        # A set with a row for every color has no collisions.
        size = 1 << min(self.problem.q - 1, max(4000, 4 * self._most_colors)).bit_length()
        return np.zeros(size, np.uint64)

    def _scratch(self) -> sparse.Scratch:
        doubtful = np.empty(self._most_colors + 1, np.int64)
        shared = np.zeros(min(most_barred(self.problem), self.problem.q) // 64 + 1, np.uint64)
        return sparse.Scratch(self._hash_set(), doubtful, shared)
