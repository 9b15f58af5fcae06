"""Searches for the fewest colors, and for the fewest clashes. Each yields its best so far."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from kempe.errors import BudgetError, NoColoringError
from kempe.kernels.model.adjacency import ABSENT
from kempe.kernels.rng import subkey
from kempe.kernels.structure.orders import first_fit
from kempe.model.graph import Graph
from kempe.model.lists import full_list
from kempe.model.problem import Problem
from kempe.runtime import Runtime, costs
from kempe.structure.degeneracy import degeneracy_order
from kempe.structure.evolution import evolve
from kempe.structure.first_coloring import search, valid_coloring
from kempe.structure.obstacles import check_obstacles
from kempe.structure.racing import Allowance, Search, race
from kempe.structure.satisfiability import large_clique
from kempe.typing import Array

# On the way up to a first coloring, each number of colors has this share of the work left.
_PROBE_SHARE = 1 / 32


class Best(NamedTuple):
    """A coloring with q colors. It is proved that the model has none with under `lower_bound`."""

    colors: Array
    q: int
    lower_bound: int


def clique_bound(problem: Problem) -> int:
    """The size of some clique of hard edges."""
    plain = Problem(problem.hard.graph, range(min(problem.q, problem.n)))
    return max(large_clique(plain).size, min(problem.n, 1))


def first_colors(problem: Problem, q: int) -> Problem:
    """The hard problem on the first q colors. Raises NoColoringError if a quota needs another."""
    problem = problem.hard
    if problem.lows[q:].any():
        raise NoColoringError("a quota needs more colors")
    narrow = Problem(problem.graph, problem.palette[:q])
    if problem.has_lists:
        narrow = narrow.with_lists(problem.lists[:, : full_list(q).size] & full_list(q))
    if problem.has_quotas:
        narrow = narrow.with_quotas(problem.lows[:q], problem.highs[:q], problem.loads)
    return narrow


def fewest_colors(
    problem: Problem, narrowed: Callable[[int], Problem], key: np.uint64, allowance: Allowance
) -> Iterator[Best]:
    """Colorings of `narrowed(q)` for ever smaller q, at most `problem.q`, and rising bounds."""
    if not problem.n:
        check_obstacles(first_colors(problem, 0))
        yield Best(np.zeros(0, np.uint32), 0, 0)
        return
    plain = Problem(problem.graph, problem.palette)
    colors = _greedy(plain)
    q = int(colors.max()) + 1
    bound = clique_bound(replace(plain, palette=range(q)))
    descent = _Descent(narrowed, bound, key, allowance)
    best = None
    with suppress(NoColoringError):
        if q <= problem.q and not narrowed(q).features:
            best = Best(colors, q, bound)
    if best is None:
        best = descent.any_coloring(min(q, problem.q), problem.q)
    yield best._replace(lower_bound=descent.lower_bound())
    for q in range(best.q - 1, bound - 1, -1):
        if q < descent.lower_bound():
            break
        allowance.runtime.begin(f"found {best.q:,} colors, trying {q:,}", allowance.left)
        if (found := descent.attempt(q, 1.0, best.colors)) is not None:
            best = Best(found, q, bound)
        elif q not in descent.refuted:
            break
        yield best._replace(lower_bound=descent.lower_bound())


class _Descent:
    """Attempts with several numbers of colors, and what they have proved."""

    def __init__(
        self, narrowed: Callable[[int], Problem], bound: int, key: np.uint64, allowance: Allowance
    ) -> None:
        self.narrowed, self.bound, self.key, self.allowance = narrowed, bound, key, allowance
        self.refuted: dict[int, NoColoringError] = {}

    def lower_bound(self) -> int:
        while self.bound in self.refuted:
            self.bound += 1
        return self.bound

    def attempt(self, q: int, share: float, wider: Array | None = None) -> Array | None:
        """A coloring with q colors, perhaps made from one with more."""
        if q in self.refuted:
            return None
        problem, self.allowance.left = None, self.allowance.left - costs.SEARCH_SETUP
        try:
            problem = self.narrowed(q)
            # Only a clique could be in the way otherwise, and the bound has looked for those.
            if problem.features or q <= 2 or q < self.bound:
                check_obstacles(problem)
            start = None if wider is None else _narrowed_start(problem, wider)
            attempt = search(problem, subkey(self.key, q), self.allowance.left * share, start)
            return self.allowance.first(attempt, share)
        except NoColoringError as proof:
            self.refuted[q] = proof
            # Fewer colors can meet quotas that more cannot. Without quotas they never do better.
            if problem is None or not problem.has_quotas:
                self.bound = max(self.bound, q + 1)
            return None

    def any_coloring(self, first: int, most: int) -> Best:
        """Try more and more colors from `first`, and then all the numbers that are still open."""
        self.allowance.runtime.begin("looking for a first coloring")
        step, q = 1, first
        while q <= most and not self._overfull(q):
            if (found := self.attempt(q, _PROBE_SHARE)) is not None:
                return Best(found, q, self.bound)
            q, step = (min(q + step, most) if q < most else q + 1), step + 1
        top = min(q, most)
        for q in range(top, self.bound - 1, -1):
            if q < self.bound:
                break
            if (found := self.attempt(q, 1 / 2)) is not None:
                return Best(found, q, self.bound)
            if self.allowance.left < 0:
                break
        if self.lower_bound() > most or self._overfull(self.bound):
            self.attempt(q := min(self.bound, most), 0.0)
            reason = str(self.refuted.get(q, "")).removeprefix("no coloring exists: ")
            reason = reason or "more vertices than that are all neighbors of one another"
            raise NoColoringError(
                f"no coloring exists with any number of colors up to {most:,}. With {q:,}, {reason}"
            )
        raise BudgetError("no coloring was found, nor a proof that there is none")

    def _overfull(self, q: int) -> bool:
        """Whether the quotas of q colors, and so of any more, ask for more than there is."""
        with suppress(NoColoringError):
            problem = self.narrowed(q)
            return bool(problem.lows.sum() > problem.total_load)
        return False


def _greedy(problem: Problem) -> Array:
    """First fit, smallest degree last."""
    graph, order = problem.graph, degeneracy_order(problem)[0][::-1]
    rank = np.argsort(order)
    ranked = Graph(graph.n, rank[graph.edges])
    classes = np.zeros(graph.n, np.uint32)
    first_fit(ranked.indptr, ranked.indices, classes, np.full(graph.max_degree + 1, -1))
    return classes[rank]


def _narrowed_start(problem: Problem, wider: Array) -> Array:
    """The coloring with its last colors taken away, which are its rarest if names are free."""
    if problem.interchangeable:
        wider = np.argsort(np.argsort(-np.bincount(wider), kind="stable"))[wider]
    return np.where(wider < problem.q, wider, ABSENT).astype(np.uint32)


def fewest_clashes(
    problem: Problem, key: np.uint64, limit: float, effort: float, runtime: Runtime
) -> Iterator[Array]:
    """Colorings with ever lower sums of couplings over the soft edges that clash.

    The first may take `limit` work, and the others `effort` in all.
    """
    yield (best := valid_coloring(problem, subkey(key, 0), limit, runtime))
    edges, couplings = problem.graph.edges, problem.edge_couplings

    def cost(colors: Array) -> float:
        return float(couplings[colors[edges[:, 0]] == colors[edges[:, 1]]].sum())

    def without_clashes() -> Search:
        with suppress(NoColoringError):
            check_obstacles(proper := problem.at(math.inf).hard)
            yield from search(proper, subkey(key, 1), effort)

    least = cost(best)
    if least == 0:
        return
    runtime.begin("looking for fewer clashes", effort)
    # A coloring made for the hard edges alone is a poor start, unless those are many.
    start = best if 2 * problem.hard.graph.m > problem.graph.m else None
    both = race(evolve(problem, subkey(key, 2), start), without_clashes())
    for colors in Allowance(effort, runtime).colorings(both):
        if (found := cost(colors)) < least:
            least = found
            yield colors
        if least == 0:
            return


def ground_state(problem: Problem, key: np.uint64, limit: float, runtime: Runtime) -> Array:
    """The valid assignment of the highest weight that `limit` work finds."""
    *_, best = fewest_clashes(problem, key, limit, limit, runtime)
    return best.astype(problem.dtype)
