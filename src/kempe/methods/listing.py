"""Exact answers by enumerating the colorings up to renaming, with backtracking."""

import math
from collections.abc import Callable
from functools import partial
from operator import mul
from typing import Any

import numpy as np

from kempe.errors import NotApplicableError, OutOfMemoryError, TooExpensiveError
from kempe.methods.base import FunctionSampler, Job, Method, Offer, Sampler
from kempe.methods.categorical import Categoricals
from kempe.methods.rejection.odds import log_chance_of_other_rules
from kempe.model.factors import comparable
from kempe.model.problem import POTTS, RULES, Problem, fact
from kempe.model.renaming import averaged_within, renamed_within
from kempe.model.results import Count, Guarantee
from kempe.runtime import SECOND, Runtime, costs
from kempe.structure.backtracking import Backtracking
from kempe.structure.degeneracy import removable
from kempe.structure.obstacles import no_coloring
from kempe.structure.shares import shares
from kempe.typing import Array

NAME = "listing"
_TOO_MANY = "there are too many colorings to list"
_MOST_VERTICES = 20_000
_MOST_COLORS = 4096
_MOST_BYTES = 2**29
_LEAST_LIMIT = SECOND / 20
# Random paths get at most this share of the limit, and of the work that they foresee.
_PROBING_SHARE = 1 / 200
# The first probes are too few to accept a search, but refuse most before any kernel is compiled.
_FIRST_PROBING, _LEAST_PROBING = 12_500, 2e5
# A search that looks this small a share of the limit is tried at once.
_TRYING_SHARE = 1 / 30
# Independent edges overstate ln Z, and by far more among cliques: by 32 for a blank Sudoku.
_MARGIN, _MARGIN_AMONG_CLIQUES = 10, 250


class _Enumeration:
    """The colorings found so far. Without weights they are only counted, unless `with_rows`.

    Each stands for all its renamings, whose number follows from its *kind*: how many colors of each
    class it uses, as a number in mixed radix.
    """

    def __init__(self, problem: Problem, with_rows: bool) -> None:
        self.problem, self.with_rows = problem, with_rows or not problem.is_uniform
        self.row_work = 100.0 + 5 * problem.n + 40 * problem.q
        # The colorings listed, the number that they stand for, and the logarithm of those' weight.
        self.listed, self.total, self.log_weight = 0, 0, -math.inf
        self._batches: list[tuple[Array, Array]] = []
        sizes = np.bincount(classes := problem.color_classes)
        # A kind must fit in an int64, so the colors of further classes are told apart.
        shared = (sizes > 1) & (np.cumsum(np.log2(sizes + 1) * (sizes > 1)) < 62)
        own = np.where(shared[classes], 0, 1 + np.arange(problem.q))
        self._classes = np.unique(classes + sizes.size * own, return_inverse=True)[1]
        self._sizes, strides = sizes[shared].tolist(), np.zeros(sizes.size, np.int64)
        strides[shared] = np.cumprod(sizes[shared] + 1) // (sizes[shared] + 1)
        self.new_search = partial(Backtracking, problem.hard, self._classes, strides[classes])

    def _renamings(self, kind: int) -> int:
        product = 1
        for size in self._sizes:
            kind, used = divmod(kind, size + 1)
            product *= math.perm(size, used)
        return product

    def check_room(self, colorings: float) -> None:
        row_bytes = self.problem.n * self.problem.dtype.itemsize + 24
        if self.with_rows and colorings * row_bytes > _MOST_BYTES:
            raise OutOfMemoryError(f"{_TOO_MANY} in {_MOST_BYTES >> 20} MiB")

    def extend(self, search: Backtracking, limit: float, runtime: Runtime) -> bool:
        """Continue a backtracking search, record its colorings, and return whether it has ended.

        It stops once the search has spent `limit` estimated nanoseconds, earlier calls included.
        """
        for rows, kinds in search.batches(limit, runtime, self.with_rows):
            distinct, times = np.unique(kinds, return_counts=True)
            copies = [self._renamings(kind) for kind in distinct.tolist()]
            self.listed += kinds.size
            self.total += sum(map(mul, copies, times.tolist()))
            if self.with_rows and kinds.size:
                logs = np.array([*map(math.log, copies)])[np.searchsorted(distinct, kinds)]
                logs += self.problem.log_weight_of_each(rows)
                self._batches.append((rows.astype(self.problem.dtype), logs))
                log_sum = logs.max() + np.log(np.exp(logs - logs.max()).sum())
                self.log_weight = float(np.logaddexp(self.log_weight, log_sum))
            self.check_room(self.listed)
        return search.finished

    @property
    def _reason(self) -> str:
        renamed = " up to renaming" * (self.total != self.listed)
        return f"a list of all the colorings, which are {self.listed:,}{renamed}"

    def count(self) -> Count:
        digits = self.total.__int__ if self.problem.is_uniform else None
        log = math.log(self.total) if digits else self.log_weight
        return Count.exactly(log, digits, NAME, f"counted from {self._reason}")

    def sampler(self) -> Sampler:
        rows, logs = map(np.concatenate, zip(*self._batches, strict=True))
        table = Categoricals(np.array([0, len(rows)]), np.exp(logs - comparable(self.log_weight)))
        guarantee = Guarantee("exact", 0.0, f"drawn from {self._reason}")
        draw = partial(_draw, rows, table, self._classes, self.row_work)
        return FunctionSampler(draw, self.row_work, guarantee)

    def marginals(self) -> Array:
        n, q = self.problem.n, self.problem.q
        array = np.zeros(n * q)
        for rows, logs in self._batches:
            chances = np.exp(logs - comparable(self.log_weight))
            np.add.at(array, (rows + q * np.arange(n)).ravel(), chances.repeat(n))
        return averaged_within(self._classes, array.reshape(n, q))


def _draw(
    listed: Array,
    table: Categoricals,
    classes: Array,
    work: float,
    key: np.uint64,
    rows: int,
    runtime: Runtime,
) -> Array:
    rng = np.random.default_rng(key)
    runtime.advance(rows * work)
    return renamed_within(classes, listed[table.draw(np.zeros(rows, int), rng)], rng)


@fact
def _apparent_log_count(problem: Problem) -> float:
    """A rough, low estimate of ln Z up to renaming, which treats the edges as independent."""
    graph, q, sizes = problem.hard.graph, problem.q, problem.list_sizes
    if problem.has_lists:
        tails, heads = graph.edges.T
        shared = np.bitwise_count(problem.lists[tails] & problem.lists[heads]).sum(axis=1)
        clashes = np.minimum(shared / (sizes[tails] * sizes[heads]), 0.5)
        guess = np.log(sizes).sum() + np.log1p(-clashes).sum()
    else:
        guess = problem.n * math.log(q) + graph.m * math.log1p(-1 / max(q, 2))
    renamings = sum(
        math.lgamma(size + 1) - math.lgamma(max(size - problem.n, 0) + 1)
        for size in np.bincount(problem.color_classes).tolist()
    )
    if problem.quotas is not None:
        # Unequal sizes leave fewer choices, and each size must be hit.
        share, loads = shares(problem).clip(1e-300), problem.sums.loads[: problem.sums.starts[1]]
        guess -= problem.n * (math.log(q) + share @ np.log(share))
        guess -= np.log1p(np.sqrt(loads.sum() * share * loads.max(initial=0))).sum()
    # Rules that overlap can be far harder to keep than independent ones.
    guess += 2 * log_chance_of_other_rules(problem)
    if guess > 2 * _MARGIN_AMONG_CLIQUES + renamings:
        return guess - _MARGIN_AMONG_CLIQUES - renamings
    around = graph.neighbors(int(graph.degrees.argmax()))
    in_triangle = any(np.isin(graph.neighbors(v), around).any() for v in around[:4].tolist())
    guess -= _MARGIN_AMONG_CLIQUES if in_triangle else _MARGIN
    if problem.has_rules:
        return guess - renamings
    # Each vertex that can be colored last with a color to spare doubles the count.
    return max(guess, math.log(2) * removable(problem.hard, 2).size) - renamings


def _foreseen_work(listed: _Enumeration, limit: float) -> float:
    """Estimate the nanoseconds of a full backtracking search, by Knuth's random probes.

    Costlier searches get more probes. Raise a BudgetError if the estimate is far above `limit`, or
    the colorings would not fit in memory.
    """
    search, effort = listed.new_search(), _FIRST_PROBING
    while True:
        work, colorings = search.estimate(effort)
        cells = listed.problem.n + listed.problem.graph.m * listed.problem.has_soft_edges
        work += costs.LISTED_CELL * cells * colorings * listed.with_rows
        # The estimate is unbiased, so it is seldom many times too high.
        if work > limit * max(3, 1000 * _LEAST_PROBING / effort):
            raise TooExpensiveError(_TOO_MANY if colorings else "its search would be too long")
        if (effort := 4 * effort) > max(_LEAST_PROBING, _PROBING_SHARE * min(limit, 10 * work)):
            listed.check_room(colorings)
            return work


def _offer(answer: Callable[[_Enumeration], Any], problem: Problem, job: Job) -> Offer[Any]:
    if problem.n > _MOST_VERTICES or problem.q > _MOST_COLORS:
        raise NotApplicableError(
            f"it takes at most {_MOST_VERTICES:,} vertices and {_MOST_COLORS:,} colors"
        )
    if job.limit < max(_LEAST_LIMIT, 10 * costs.PROBING_ITEM * (problem.n + problem.graph.m / 10)):
        raise TooExpensiveError("even estimating its search would take too long")
    if _apparent_log_count(problem) > math.log(job.limit):
        raise TooExpensiveError(_TOO_MANY)
    listed = _Enumeration(problem, with_rows=answer is not _Enumeration.count)
    work, trial = _foreseen_work(listed, job.limit), _TRYING_SHARE * job.limit
    search = listed.new_search()
    if work <= trial:
        work = search.work if listed.extend(search, trial, Runtime()) else 4 * search.work

    def run(key: np.uint64, limit: float, runtime: Runtime) -> Any:
        runtime.begin("listing colorings", work)
        if not listed.extend(search, limit, runtime):
            raise TooExpensiveError(f"its search had not ended after {listed.listed:,} colorings")
        if not listed.total:
            reason = f"a search of all the possibilities found none{problem.keeping_rules}"
            raise no_coloring(problem, reason)
        return answer(listed)

    rows_work = job.size * listed.row_work * (answer is _Enumeration.sampler)
    summary = "a list of all the colorings, up to renaming"
    return Offer(work + rows_work, summary, run, search.finished)


METHOD = Method(
    NAME,
    "exact",
    sample=partial(_offer, _Enumeration.sampler),
    count=partial(_offer, _Enumeration.count),
    marginals=partial(_offer, _Enumeration.marginals),
    supports=POTTS | RULES,
)
