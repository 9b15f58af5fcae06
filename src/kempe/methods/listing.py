"""Exact answers by enumerating the colorings up to renaming, with backtracking."""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np

from kempe.errors import NoColoringError, NotApplicableError, OutOfMemoryError, TooExpensiveError
from kempe.methods.base import Job, Method, Offer, Sampler
from kempe.methods.rejection.odds import log_chance_of_other_rules
from kempe.model.problem import POTTS, RULES, Problem, fact
from kempe.model.renaming import averaged_within, renamed_within
from kempe.model.results import Count, Guarantee
from kempe.runtime import SECOND, Runtime, costs
from kempe.structure.backtracking import Backtracking
from kempe.structure.degeneracy import removable
from kempe.structure.obstacles import no_coloring
from kempe.structure.shares import shares
from kempe.typing import Array

T = TypeVar("T")

NAME = "listing"
_TOO_MANY = "there are too many colorings to list"
_MOST_VERTICES = 20_000
_MOST_COLORS = 4096
_MOST_BYTES = 2**29
_LEAST_LIMIT = SECOND / 20
# Random paths get at most this share of the limit, and of the work that they foresee.
_PROBING_SHARE = 1 / 200
_FIRST_PROBING = 2e5
# A search that looks this small a share of the limit is tried at once.
_TRYING_SHARE = 1 / 30
# Independent edges overstate ln Z, and by far more among cliques: by 32 for a blank Sudoku.
_MARGIN, _MARGIN_AMONG_CLIQUES = 10, 250


def _none_found(problem: Problem) -> NoColoringError:
    reason = f"a search of all the possibilities found none{problem.keeping_rules}"
    return no_coloring(problem, reason)


class _Renamings:
    """Counts the renamings of a listed coloring, from how many colors of each class it uses."""

    def __init__(self, problem: Problem) -> None:
        sizes = np.bincount(problem.color_classes)
        # A kind must fit in an int64, so the colors of further classes are told apart.
        shared = (sizes > 1) & (np.cumsum(np.log2(sizes + 1) * (sizes > 1)) < 62)
        own = np.where(shared[problem.color_classes], 0, 1 + np.arange(problem.q))
        self.classes = np.unique(problem.color_classes + sizes.size * own, return_inverse=True)[1]
        self._sizes, strides = sizes[shared].tolist(), np.zeros(sizes.size, np.int64)
        strides[shared] = np.cumprod(sizes[shared] + 1) // (sizes[shared] + 1)
        self.strides = strides[problem.color_classes]

    def of(self, kind: int) -> int:
        product = 1
        for size in self._sizes:
            kind, used = divmod(kind, size + 1)
            product *= math.perm(size, used)
        return product


class _List:
    """The colorings found so far. Without weights they are only counted, unless `with_rows`."""

    def __init__(self, problem: Problem, with_rows: bool) -> None:
        self.problem, self.renamings = problem, _Renamings(problem)
        self.with_rows = with_rows or not problem.is_uniform
        self.tally: Counter[int] = Counter()
        self._batches: list[tuple[Array, Array]] = []

    def new_search(self) -> Backtracking:
        return Backtracking(self.problem.hard, self.renamings.classes, self.renamings.strides)

    @cached_property
    def search(self) -> Backtracking:
        return self.new_search()

    def fits(self, colorings: float) -> bool:
        row_bytes = self.problem.n * self.problem.dtype.itemsize + 24
        return not self.with_rows or colorings * row_bytes <= _MOST_BYTES

    def extend(self, limit: float, runtime: Runtime) -> bool:
        """Search on until `limit` is spent in all. Whether the list is then complete."""
        for rows, kinds in self.search.batches(limit, runtime, self.with_rows):
            distinct, times = np.unique(kinds, return_counts=True)
            self.tally.update(dict(zip(distinct.tolist(), times.tolist(), strict=True)))
            if self.with_rows:
                self._batches.append((rows.astype(self.problem.dtype), kinds.copy()))
            if not self.fits(self.tally.total()):
                raise OutOfMemoryError(f"{_TOO_MANY} in {_MOST_BYTES >> 20} MiB")
        return self.search.finished

    @cached_property
    def total(self) -> int:
        return sum(times * self.renamings.of(kind) for kind, times in self.tally.items())

    @property
    def reason(self) -> str:
        renamed = " up to renaming" * (self.total != self.tally.total())
        return f"a list of all the colorings, which are {self.tally.total():,}{renamed}"

    @cached_property
    def _logs(self) -> list[Array]:
        """For each batch, the log weight of all that each of its colorings stands for."""
        known = sorted(self.tally)
        copies = np.array([math.log(self.renamings.of(kind)) for kind in known])
        return [
            copies[np.searchsorted(known, kinds)] + self.problem.log_weight_of_each(rows)
            for rows, kinds in self._batches
        ]

    @cached_property
    def log_total(self) -> float:
        if self.problem.is_uniform:
            return math.log(self.total)
        top = max(logs.max() for logs in self._logs)
        return float(top + math.log(sum(np.exp(logs - top).sum() for logs in self._logs)))

    def with_chances(self) -> Iterator[tuple[Array, Array]]:
        """Batches of colorings, and the share of all the weight that each stands for."""
        if not self.total:
            raise _none_found(self.problem)
        for (rows, _), logs in zip(self._batches, self._logs, strict=True):
            yield rows, np.exp(logs - self.log_total)


@dataclass(frozen=True)
class _ListSampler:
    colorings: Array
    running_chances: Array
    classes: Array
    row_work: float
    guarantee: Guarantee

    def draw(self, key: np.uint64, rows: int, runtime: Runtime) -> Array:
        rng = np.random.default_rng(key)
        goals = rng.random(rows) * self.running_chances[-1]
        chosen = np.searchsorted(self.running_chances[:-1], goals, "right")
        runtime.advance(rows * self.row_work)
        return renamed_within(self.classes, self.colorings[chosen], rng)


def _row_work(problem: Problem) -> float:
    return 100.0 + 5 * problem.n + 40 * problem.q


def _count(listed: _List) -> Count:
    if not listed.total:
        return Count.zero(NAME, str(_none_found(listed.problem)))
    reason = f"counted from {listed.reason}"
    digits = listed.total.__int__ if listed.problem.is_uniform else None
    return Count.exactly(listed.log_total, digits, NAME, reason)


def _sampler(listed: _List) -> Sampler:
    rows, chances = map(np.concatenate, zip(*listed.with_chances(), strict=True))
    guarantee = Guarantee("exact", 0.0, f"drawn from {listed.reason}")
    classes, row_work = listed.renamings.classes, _row_work(listed.problem)
    return _ListSampler(rows, chances.cumsum(), classes, row_work, guarantee)


def _marginals(listed: _List) -> Array:
    n, q = listed.problem.n, listed.problem.q
    array = np.zeros(n * q)
    for rows, chances in listed.with_chances():
        np.add.at(array, (rows + q * np.arange(n)).ravel(), chances.repeat(n))
    return averaged_within(listed.renamings.classes, array.reshape(n, q))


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


def _foreseen_work(listed: _List, limit: float) -> float:
    """Knuth's estimate of the backtracking work, with more probes while it is near the limit."""
    search, effort = listed.new_search(), _FIRST_PROBING
    while True:
        work, colorings = search.estimate(effort)
        cells = listed.problem.n + listed.problem.graph.m * listed.problem.has_soft_edges
        work += costs.LISTED_CELL * cells * colorings * listed.with_rows
        # The estimate is unbiased, so it is seldom many times too high.
        if work > limit * max(3, 1000 * _FIRST_PROBING / effort):
            raise TooExpensiveError(_TOO_MANY if colorings else "its search would be too long")
        if (effort := 4 * effort) > _PROBING_SHARE * min(limit, 10 * work):
            if not listed.fits(colorings):
                raise OutOfMemoryError(f"{_TOO_MANY} in {_MOST_BYTES >> 20} MiB")
            return work


def _offer(problem: Problem, job: Job, answer: Callable[[_List], T], rows: int = 0) -> Offer[T]:
    if problem.n > _MOST_VERTICES or problem.q > _MOST_COLORS:
        raise NotApplicableError(
            f"it takes at most {_MOST_VERTICES:,} vertices and {_MOST_COLORS:,} colors"
        )
    if job.limit < max(_LEAST_LIMIT, 10 * costs.PROBING_ITEM * (problem.n + problem.graph.m / 10)):
        raise TooExpensiveError("even estimating its search would take too long")
    if _apparent_log_count(problem) > math.log(job.limit):
        raise TooExpensiveError(_TOO_MANY)
    listed = _List(problem, with_rows=answer is not _count)
    work, trial = _foreseen_work(listed, job.limit), _TRYING_SHARE * job.limit
    if work <= trial:
        sure = listed.extend(trial, Runtime())
        work = listed.search.work * (1 if sure else 4)

    def run(key: np.uint64, limit: float, runtime: Runtime) -> T:
        runtime.begin("listing colorings", work)
        if not listed.extend(limit, runtime):
            raise TooExpensiveError(
                f"its search had not ended after {listed.tally.total():,} colorings"
            )
        return answer(listed)

    summary = "a list of all the colorings, up to renaming"
    return Offer(work + rows * _row_work(problem), summary, run, listed.search.finished)


def _offer_sample(problem: Problem, job: Job) -> Offer[Sampler]:
    return _offer(problem, job, _sampler, job.size)


def _offer_count(problem: Problem, job: Job) -> Offer[Count]:
    return _offer(problem, job, _count)


def _offer_marginals(problem: Problem, job: Job) -> Offer[Array]:
    return _offer(problem, job, _marginals)


METHOD = Method(
    NAME, "exact", _offer_sample, _offer_count, _offer_marginals, supports=POTTS | RULES
)
