"""The bounding chain of coupling from the past, run in blocks of heat-bath sweeps.

It keeps a set of possible colors at each vertex. A block coalesces if every set has one color.
"""

import numpy as np

from kempe.chains.engine import in_slices
from kempe.chains.sweep_cost import sweep_work
from kempe.kernels.methods.cftp import masks, rules, sparse
from kempe.model.lists import ShortLists
from kempe.model.problem import EQUAL_LISTS, Problem, fact
from kempe.runtime import Runtime
from kempe.typing import Array

MASK_COLORS = 64
# The sweeps of heat-bath that one of the bounding chain costs, with sets as masks and as arrays.
_MASK_SWEEPS, _ARRAY_SWEEPS = 2.5, 4.7


def bounding_work(problem: Problem) -> float:
    """The estimated nanoseconds for one bounding chain to update every vertex once."""
    return (_MASK_SWEEPS if problem.q <= MASK_COLORS else _ARRAY_SWEEPS) * sweep_work(problem, 1)


@fact
def most_barred(problem: Problem) -> int:
    """The most colors that neighbors and the list can forbid at a vertex that is not fixed."""
    if not problem.has_lists:
        return problem.graph.max_degree
    sizes = problem.list_sizes
    return int((problem.graph.degrees + problem.q - sizes).max(initial=0, where=sizes > 1))


@fact
def in_sweep_order(problem: Problem) -> tuple[rules.OrderedProblem, Array]:
    """Renumber the vertices by rising slack, which is list size minus degree.

    Return the renumbered problem as kernel arrays, and each original vertex's new number.
    """
    graph, lists, slack = (
        problem.graph,
        problem.stored_lists,
        problem.list_sizes - problem.graph.degrees,
    )
    slack -= slack.min()
    # Small types sort by radix.
    order = np.argsort(slack.astype(np.min_scalar_type(slack.max())), kind="stable")
    places = np.empty_like(order)
    places[order] = np.arange(order.size)
    rows = graph.renamed_rows(order) if slack.any() else (graph.indptr, graph.indices)
    spans, named = np.empty((0, 3), np.int64), np.empty(0, np.int64)
    if isinstance(lists, ShortLists):
        spans = np.column_stack([lists.starts[:-1], lists.starts[1:], lists.held])[order]
        named, lists = lists.colors, EQUAL_LISTS
    lists, sizes = lists[order] if len(lists) else lists, problem.list_sizes[order]
    return rules.OrderedProblem(*rows, lists, sizes, problem.q, spans, named), places


class BoundingChains:
    """Independent bounding chains, one for each key, with the vertices in sweep order.

    `starts`, if given, has a proper coloring for each key. Its copy `colors` is updated with the
    same random bits as that key's bounding chain.
    """

    def __init__(self, problem: Problem, keys: Array, starts: Array | None = None) -> None:
        self.problem, self.keys, self.sweeps = problem, keys, 0
        self.ordered, _ = in_sweep_order(problem)
        by_masks = problem.q <= MASK_COLORS and not len(self.ordered.spans)
        # Every further type would be compiled apart.
        dtype = np.uint8 if by_masks else np.uint32
        self.colors = np.array(
            np.empty((0, problem.n)) if starts is None else starts, dtype, order="C"
        )
        shape = keys.size, problem.n
        self.sets: Array | sparse.ColorArrays
        if by_masks:
            self.sets = np.empty(shape, np.uint32 if problem.q <= 32 else np.uint64)
        else:
            rivals = np.empty((keys.size, problem.n + 2 * problem.graph.m), np.uint32)
            self.sets = sparse.ColorArrays(np.empty((*shape, 2), np.uint32), rivals)

    def advance(self, sweeps: int, runtime: Runtime) -> None:
        """Run every bounding chain for `sweeps` more sweeps. `read` needs at least two in all."""
        n, sets, common = self.problem.n, self.sets, (self.ordered, self.keys)

        def run(_: slice, steps: range) -> None:
            opening, later = (steps.start, min(steps.stop, n)), (max(steps.start, n), steps.stop)
            if steps.start < n and len(self.colors):
                rules.open_colorings(*common, self.colors, self._hash_set(), *opening)
            if isinstance(sets, sparse.ColorArrays):
                sparse.open_sets(*common, sets, *opening)
                sparse.update(*common, sets, self.colors, self._scratch(), *later)
            else:
                masks.open_sets(*common, sets, *opening)
                masks.update(*common, sets, self.colors, *later)

        steps = range(self.sweeps * n, (self.sweeps + sweeps) * n)
        in_slices(run, 1, steps, self.keys.size * bounding_work(self.problem) / n, runtime)
        self.sweeps += sweeps

    def read(self) -> tuple[Array, Array]:
        """Return each chain's number of uncoalesced vertices, and a (chains, n) array of colors.

        A row of colors is meaningful only where that number is 0. Vertices are in sweep order.
        """
        if isinstance(self.sets, sparse.ColorArrays):
            heads = self.sets.heads
            return np.count_nonzero(heads[..., 1], axis=1), heads[..., 0].astype(self.problem.dtype)
        undecided, colors = np.empty(self.keys.size, np.int64), np.empty(self.sets.shape, np.uint8)
        masks.read(self.sets, colors, undecided)
        return undecided, colors

    @property
    def _most_colors(self) -> int:
        """An upper bound on the distinct colors in the bounding sets of a vertex's neighbors.

        It covers every vertex whose list has more than one color.
        """
        # With q > 4Δ no update draws two rivals, so there are Δ shared colors and 2Δ others.
        graph = self.problem.graph
        around = min(graph.max_degree * (graph.max_degree + 2), graph.n + 2 * graph.m)
        return min(self.problem.q, 4 * most_barred(self.problem), around)

    def _hash_set(self) -> Array:
        # A set with a row for every color has no collisions.
        size = 1 << min(self.problem.q - 1, max(4000, 4 * self._most_colors)).bit_length()
        return np.zeros(size, np.uint64)

    def _scratch(self) -> sparse.UpdateScratch:
        doubtful = np.empty(self._most_colors + 1, np.int64)
        words = max(self.ordered.lists.shape[1], self.problem.graph.max_degree // 64) + 1
        shared = np.zeros(words, np.uint64)
        return sparse.UpdateScratch(self._hash_set(), doubtful, shared)
