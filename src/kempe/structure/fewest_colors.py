"""Bound the chromatic number, alternating searches for colorings with proofs of lower bounds."""

from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from itertools import count
from typing import Any

import numpy as np

from kempe.errors import NoColoringError, TooExpensiveError
from kempe.kernels.model.adjacency import ABSENT
from kempe.kernels.rng import subkey
from kempe.model.graph import Graph
from kempe.model.problem import Problem
from kempe.model.sums import NO_SUMS, Sums
from kempe.runtime import SLICE, Runtime, costs
from kempe.structure.cliques import large_clique, larger_cliques
from kempe.structure.first_coloring import search
from kempe.structure.greedy import smallest_last
from kempe.structure.obstacles import check_obstacles
from kempe.structure.satisfiability import solve_by_sat
from kempe.structure.turns import HEAD_START, Search, Share, in_turns, within
from kempe.typing import Array

# The shares of the work, where the search for a better coloring has 1.
_PROOFS_SHARE, _CLIQUES_SHARE = 0.25, 0.1
# Nanoseconds for each vertex and edge, to rebuild the problem with another number of colors.
_RESTATING_WORK = 300
_Searcher = Callable[[Problem, np.uint64, float], Search]


class FewestColors:
    """The search for the fewest colors, up to `most`, with which the problem has a coloring.

    `colors` is the best coloring so far, of the problem `solved`. It is proved that there is none
    with fewer colors than `lower_bound`. With sums, more colors can fail where fewer succeed.
    """

    def __init__(self, problem: Problem, most: int, key: np.uint64, runtime: Runtime) -> None:
        self._problem, self._most, self._key, self._runtime = problem, most, key, runtime
        self.solved, self._fewest = problem, most + 1
        self.colors: Any = None
        self.lower_bound = large_clique(problem).size
        self._proofs: dict[int, str] = {}
        # No number of colors above this one can work.
        self._ceiling = most

    def find_any(self, limit: float) -> None:
        """Find a first coloring. Raises NoColoringError or BudgetError as `valid_coloring` does."""
        greedy = smallest_last(self._problem)
        q = int(greedy.max(initial=0)) + (self._problem.n > 0)
        problem = self._problem.restated(q) if q <= self._most else None
        if problem and not problem.hard.features and problem.graph.m == self._problem.graph.m:
            self.solved, self.colors, self._fewest = problem, greedy, q
            return
        self._runtime.begin("looking for a first coloring")
        for _ in self._run(limit, Share(self._probe(q)), Share(self._refute(limit))):
            if self.colors is not None:
                return
        if self.lower_bound <= self._ceiling:
            raise TooExpensiveError("no coloring was found, nor a proof that there is none")
        list(self._attempt(q := self._ceiling, 0.0, search))
        reason = self._proofs.get(q, "more vertices than that are all neighbors of one another")
        raise NoColoringError(
            f"no coloring exists with any number of colors up to {self._most:,}. "
            f"With {q:,}, {reason.removeprefix('no coloring exists: ')}"
        )

    def improve(self, effort: float) -> Iterator[None]:
        """Narrow the bounds on the fewest colors, for `effort` estimated nanoseconds of one core.

        It yields after each slice of the search.
        """
        return self._run(
            effort,
            Share(self._descend(effort)),
            Share(self._refute(effort), _PROOFS_SHARE, HEAD_START),
            Share(self._enlarge_clique(), _CLIQUES_SHARE, HEAD_START),
        )

    def _run(self, limit: float, *turns: Share) -> Iterator[None]:
        with closing(within(limit, in_turns(*turns))) as slices:
            while self._is_open(self.lower_bound) and (work := next(slices, None)) is not None:
                yield
                self._runtime.advance(float(work))

    def _is_open(self, q: int) -> bool:
        most = min(self._fewest - 1, self._ceiling)
        return self.lower_bound <= q <= most and q not in self._proofs

    def _attempt(self, q: int, limit: float, method: _Searcher) -> Search:
        """Search by `method` for a coloring with q colors, and record it or a proof of none.

        It stops after `limit` estimated nanoseconds, and yields only the cost of each slice.
        """
        problem = self._problem.restated(q)
        try:
            if problem is None:
                raise NoColoringError("a rule needs more colors")
            # Only a clique could be in the way otherwise, and the bound has looked for those.
            if problem.hard.features or q <= 2 or q < self.lower_bound:
                check_obstacles(problem)
            attempt = within(limit, method(problem.hard, subkey(self._key, q), limit))
            with closing(attempt):
                while self._is_open(q) and (outcome := next(attempt, None)) is not None:
                    if isinstance(outcome, np.ndarray):
                        self.solved, self.colors, self._fewest = problem, outcome, q
                    else:
                        yield outcome
        except NoColoringError as proof:
            self._proofs[q] = str(proof)
            self._draw_conclusions(q, problem.stated.sums if problem else NO_SUMS)
        yield costs.SEARCH_SETUP + _RESTATING_WORK * (self._problem.n + self._problem.graph.m)

    def _draw_conclusions(self, q: int, sums: Sums) -> None:
        """Update the bounds on the number of colors, given that q fail under these sums."""
        # The rules that slack widens share the load out, so their bounds change with q.
        stay = ~np.array([rule.widens for rule in sums.sources])[sums.source_of]
        if (sums.lows.sum(axis=1, dtype=float) > sums.scope_loads)[stay].any():
            self._ceiling = min(self._ceiling, q)
        # A coloring with fewer colors would also be one with q, unless a color has a lower bound.
        self._raise_bound(q + 1 if stay.all() and not sums.lows.any() else 0)

    def _raise_bound(self, bound: int) -> None:
        self.lower_bound = max(self.lower_bound, bound)
        while self.lower_bound in self._proofs:
            self.lower_bound += 1

    def _probe(self, first: int) -> Search:
        """Search for any coloring, with growing numbers of colors from `first` up to the most.

        It then starts over from the lower bound, with twice the budget for each number.
        """
        for doublings in count():
            q, step = min(max(first, self.lower_bound), self._ceiling), 1
            while q <= self._ceiling:
                if self._is_open(q):
                    yield from self._attempt(q, SLICE / 10 * 2**doublings, search)
                q, step = max(min(q + step, self._ceiling), q + 1), step + 1 + step // 8
            first = 0
            yield costs.SEARCH_SETUP

    def _descend(self, effort: float) -> Search:
        """Try one color fewer each time, starting from the best coloring."""
        for q in range(self._fewest - 1, 0, -1):
            if self._is_open(q):
                self._runtime.begin(f"found {self._fewest:,} colors, trying {q:,}")
                yield from self._attempt(q, effort, partial(_search_from, self.colors))

    def _refute(self, limit: float) -> Search:
        """Try to prove that `lower_bound` colors are too few, and repeat while that succeeds.

        Each attempt may cost `limit` estimated nanoseconds of one core.
        """
        q = -1
        while q < self.lower_bound:
            q = self.lower_bound
            yield from self._attempt(q, limit, _search_for_proof)

    def _enlarge_clique(self) -> Search:
        for outcome in larger_cliques(self._problem, self.lower_bound):
            if isinstance(outcome, np.ndarray):
                self._raise_bound(outcome.size)
            else:
                yield outcome


def _search_for_proof(problem: Problem, key: np.uint64, limit: float) -> Search:
    """Search with the methods that can prove that no coloring exists."""
    return (search if problem.has_sums else solve_by_sat)(problem, key, limit)


def _search_from(wider: Array, problem: Problem, key: np.uint64, limit: float) -> Search:
    """Search from the coloring `wider`, after uncoloring the vertices with colors q and above.

    Interchangeable colors are first sorted so that those are the rarest.
    """
    if problem.interchangeable:
        wider = np.argsort(np.argsort(-np.bincount(wider), kind="stable"))[wider]
    return search(problem, key, limit, np.where(wider < problem.q, wider, ABSENT).astype(np.uint32))


def exact_coloring(graph: Graph) -> Array:
    """A coloring of a tiny graph with the fewest colors, by backtracking over sets of bits."""
    n, starts, heads = graph.n, graph.indptr.tolist(), graph.indices.tolist()
    around = [sum(1 << other for other in heads[starts[v] : starts[v + 1]]) for v in range(n)]
    order = sorted(range(n), key=lambda vertex: -around[vertex].bit_count())
    colors, best, classes = [0] * n, [0] * n, [0] * n
    fewest = n + 1

    def extend(depth: int, used: int) -> None:
        nonlocal fewest
        if depth == n:
            fewest, best[:] = used, colors
            return
        vertex = order[depth]
        for color in range(used + 1):
            if max(used, color + 1) < fewest and not classes[color] & around[vertex]:
                colors[vertex] = color
                classes[color] ^= 1 << vertex
                extend(depth + 1, max(used, color + 1))
                classes[color] ^= 1 << vertex

    extend(0, 0)
    return np.array(best, np.uint8)
