"""Enumerate a problem's colorings by backtracking, all of them or one for each renaming class."""

import math
from collections.abc import Iterator
from itertools import chain

import numpy as np

from kempe.arguments import whole_number
from kempe.errors import NoColoringError
from kempe.kernels.structure import backtracking
from kempe.kernels.structure.backtracking import DEPTH, UNIT, WORK, Constraints, Probes, Trail
from kempe.model.arrays import sum_arrays_of
from kempe.model.lists import MAX_LIST_BITS, as_bits, full_list
from kempe.model.problem import Problem
from kempe.runtime import SLICE, Runtime
from kempe.structure.degeneracy import degeneracy_order
from kempe.structure.obstacles import check_obstacles
from kempe.structure.peeling import peel
from kempe.structure.tight_cliques import tight_cliques
from kempe.typing import Array

MAX_LISTED_COLORS = 2**20
_NO_PROBES = Probes(np.empty(0), np.uint64(0))
_BATCH_CELLS = 2**18


class Backtracking:
    """A resumable backtracking search that lists colorings up to renaming of colors.

    Colors with equal entries in `classes` are interchangeable, and are first used in ascending
    order. Each coloring comes with an integer, its kind: the sum of `strides` over the colors that
    it uses.
    """

    def __init__(self, problem: Problem, classes: Array, strides: Array) -> None:
        graph, n, q, cliques = problem.graph, problem.n, problem.q, tight_cliques(problem)
        by_class = np.argsort(classes, kind="stable")
        follows = classes[by_class[1:]] == classes[by_class[:-1]]
        successors, opened = np.arange(q), np.ones(q, bool)
        successors[by_class[:-1][follows]] = by_class[1:][follows]
        opened[by_class[1:][follows]] = False
        self._constraints = Constraints(
            graph.indptr,
            graph.indices,
            np.cumsum([0, *(len(members) for members, _ in cliques)]).astype(np.uint32),
            np.fromiter(chain.from_iterable(members for members, _ in cliques), np.uint32),
            np.array([colors for _, colors in cliques], np.uint64),
            successors,
            strides.astype(np.int64),
            sum_arrays_of(problem),
        )
        order = degeneracy_order(problem)[0][::-1].astype(np.int64)
        if problem.sums.has_loads:
            # Heavy vertices are the hardest to place, so they go first among equals.
            loads = np.bincount(problem.sums.members, problem.sums.loads, n)
            order = order[np.argsort(-loads[order], kind="stable")]
        spares = problem.sums.scope_loads - problem.sums.lows.sum(axis=1, dtype=float)
        self._trail = Trail(
            # A search at depth -1 is over.
            cursor=np.array([-int((spares < 0).any()), 1, 0, 0], np.int64),
            order=order,
            places=np.argsort(order),
            colors=np.full(n, -1, np.int64),
            scores=UNIT * (problem.list_sizes + 1) - 1 - graph.degrees,
            free=problem.lists.copy() if problem.has_lists else np.tile(full_list(q), (n, 1)),
            opened=as_bits(opened[None])[0],
            uses=np.zeros(q, np.int64),
            totals=np.zeros_like(problem.sums.lows),
            spares=spares.clip(-1).astype(np.int64),
            struck=np.zeros(graph.indices.size, np.uint8),
            struck_by=np.zeros((n * problem.has_gaps, q), np.uint32),
            final=np.zeros(n, bool),
        )
        self._probes = Probes(np.zeros(3), np.uint64(0))

    @property
    def work(self) -> int:
        """The cost of the search so far, in estimated nanoseconds of one core."""
        return int(self._trail.cursor[WORK])

    @property
    def finished(self) -> bool:
        return bool(self._trail.cursor[DEPTH] < 0)

    def batches(
        self, limit: float, runtime: Runtime, with_rows: bool = True
    ) -> Iterator[tuple[Array, Array]]:
        """Yield arrays of colorings, each with their sums of `strides` over the colors used.

        It stops when the search is finished, or has cost `limit` estimated nanoseconds since it
        began. Without `with_rows` the colorings have no columns.
        """
        width, height = self._trail.order.size * with_rows, 64
        while not self.finished and (before := self.work) < limit:
            height = max(min(2 * height, _BATCH_CELLS // max(width, 1)), 1)
            rows, kinds = np.empty((height, width), np.uint32), np.empty(height, np.int64)
            stop = math.ceil(min(limit, before + SLICE))
            found = backtracking.advance(
                self._constraints, self._trail, _NO_PROBES, stop, rows, kinds
            )
            runtime.advance(self.work - before)
            if found:
                yield rows[:found], kinds[:found]

    def estimate(self, limit: float) -> tuple[float, float]:
        """Return Knuth's estimates of the whole search's cost and of its number of colorings.

        It follows random paths until `limit` is spent in all, and leaves this search fit only for
        more estimates. Costs are in estimated nanoseconds of one core.
        """
        if self.finished and not self.work:
            return 0.0, 0.0
        rows, kinds = np.empty((1, 0), np.uint32), np.empty(1, np.int64)
        backtracking.advance(self._constraints, self._trail, self._probes, int(limit), rows, kinds)
        probes, work, colorings = self._probes.sums.tolist()
        return work / max(probes, 1), colorings / max(probes, 1)


def all_colorings(problem: Problem, up_to_renaming: bool, runtime: Runtime) -> Iterator[Array]:
    """Lazily list every valid coloring, in arrays with a column for each of the user's vertices.

    With `up_to_renaming`, colorings that differ only by a permutation of interchangeable colors are
    listed once.
    """
    whole_number("to list colorings, the number of colors", problem.q, 0, MAX_LISTED_COLORS)
    most = MAX_LIST_BITS // 32 if problem.has_gaps else MAX_LIST_BITS
    whole_number("to list colorings, vertices × colors", problem.n * problem.q, 0, most)
    try:
        check_obstacles(problem.hard)
        if not problem.n:
            return iter(
                [np.empty((1, 0), problem.dtype)]
                * int(problem.keeps_rules(np.empty((1, 0), int))[0])
            )
        peel(problem.hard.without_rules)
    except NoColoringError:
        return iter(())
    classes = problem.color_classes if up_to_renaming else np.arange(problem.q)
    search = Backtracking(problem.hard, classes, np.zeros(problem.q, np.int64))
    return (
        problem.unmerged(rows.astype(problem.dtype))
        for rows, _ in search.batches(math.inf, runtime)
    )
