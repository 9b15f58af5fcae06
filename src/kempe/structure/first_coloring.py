"""One valid coloring: greedy where that suffices, else local searches and a SAT solver in turns."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from kempe.errors import NoColoringError, TooExpensiveError
from kempe.kernels.rng import subkey
from kempe.model.problem import Problem
from kempe.runtime import SECOND, Runtime
from kempe.structure.annealing import repair
from kempe.structure.backtracking import Backtracking
from kempe.structure.components import bipartite_components, sides
from kempe.structure.degeneracy import removable
from kempe.structure.greedy import Greedy
from kempe.structure.obstacles import check_obstacles, no_coloring
from kempe.structure.satisfiability import solve_by_sat
from kempe.structure.tabu import evolve, tabu_search
from kempe.structure.turns import HEAD_START, Search, Share, in_turns, results, until_found, within
from kempe.typing import Array

# With loads, a problem of at most so many vertices is also searched exhaustively.
_MOST_EXHAUSTED = 40
# Bounds this much narrower than a typical load are a number partitioning problem, on which a longer
# local search seldom helps.
_NARROW = 1 / 300


def valid_coloring(problem: Problem, key: np.uint64, limit: float, runtime: Runtime) -> Array:
    """Some coloring that keeps the hard edges, lists and rules. It is far from uniform.

    Each key gives another. Raises NoColoringError on a proof that there is none, and BudgetError
    after `limit` estimated nanoseconds of one core.

    >>> from kempe.model.graph import Graph
    >>> square = Problem(Graph(4, [(0, 1), (1, 2), (2, 3), (3, 0)]), range(2))
    >>> valid_coloring(square, np.uint64(1), 1e9, Runtime()).tolist() in ([0, 1] * 2, [1, 0] * 2)
    True
    """
    check_obstacles(problem := problem.hard)
    if problem.has_rules or removable(problem, 1).size < problem.n:
        runtime.begin("looking for a first coloring")
    colors = next(results(search(problem, key, limit), runtime, limit), None)
    if colors is None:
        raise TooExpensiveError(
            f"no coloring with {problem.q:,} colors{problem.keeping_rules} was found, "
            "nor a proof that there is none"
        )
    return colors.astype(problem.dtype, copy=False)


def search(problem: Problem, key: np.uint64, limit: float, start: Array | None = None) -> Search:
    """Search for one valid coloring of a problem with only hard edges.

    The generator yields the cost of each slice as a float, and the first array that it yields is
    the result. `limit` sizes the budgets of its methods. Both are in estimated nanoseconds. The
    problem must pass `check_obstacles`. `start` is a proper coloring of some vertices, with the
    others ABSENT.
    """
    if problem.has_rules:
        return in_turns(
            Share(_repair_a_coloring(problem, subkey(key, 2), limit, start)),
            Share(solve_by_sat(problem, subkey(key, 3), limit), 0.5, HEAD_START),
            Share(_spaced_coloring(problem, subkey(key, 4), limit), 0.5, HEAD_START),
            Share(_exhaust(problem, limit), 0.5, HEAD_START),
        )
    return _proper_coloring(problem, key, limit, start)


def _repair_a_coloring(
    problem: Problem, key: np.uint64, limit: float, start: Array | None
) -> Search:
    """Find a proper coloring without the rules, then repair it by annealing until it keeps them."""
    found = yield from until_found(search(problem.without_rules, subkey(key, 0), limit, start))
    if found is None:
        return
    sums = problem.sums
    widths = (sums.highs - sums.lows + 1) * sums.sizes[:, None].astype(float)
    if ((widths < _NARROW * sums.scope_loads[:, None]) & (sums.lows > 0)).any():
        limit = SECOND / 2 + limit / 50
    yield from within(limit, repair(problem, found, subkey(key, 1)))


def _spaced_coloring(problem: Problem, key: np.uint64, limit: float) -> Search:
    """Search for a proper coloring that uses only every k-th color, then repair its other rules.

    k is the largest distance required between the colors of neighbors, so all those hold. It does
    nothing if there are lists, or no such distances.
    """
    if problem.has_gaps and not problem.has_lists:
        step = int(problem.gaps.max())
        fewer = replace(problem.without_rules, palette=problem.palette[::step])
        with suppress(NoColoringError):
            check_obstacles(fewer)
            if (found := (yield from until_found(search(fewer, key, limit)))) is not None:
                yield from repair(problem, step * found.astype(np.int64), key)


def _exhaust(problem: Problem, limit: float) -> Search:
    """Yield a coloring by backtracking, or raise NoColoringError if a full search finds none.

    It runs only on small problems whose vertices have loads in the bounded sums: unlike the SAT
    solver, it costs no more where those are large. It gives up after a small part of `limit`.
    """
    if not problem.sums.has_loads or problem.n > _MOST_EXHAUSTED:
        return
    tree = Backtracking(problem, problem.color_classes, np.zeros(problem.q, np.int64))
    while not tree.finished and tree.work < SECOND / 2 + limit / 100:
        for rows, _ in tree.batches(tree.work + HEAD_START, Runtime()):
            yield rows[0]
        if not tree.finished:
            yield HEAD_START
    if tree.finished:
        raise no_coloring(problem, f"a complete search found none{problem.keeping_rules}")


def _proper_coloring(problem: Problem, key: np.uint64, limit: float, start: Array | None) -> Search:
    """Search for a proper list coloring, setting aside the vertices that are easy to color.

    Vertices with more colors than remaining neighbors are removed repeatedly. The rest is colored
    by search, and then they are colored greedily.
    """
    colors, easy = np.zeros((1, problem.n), problem.dtype), removable(problem, 1)
    if easy.size < problem.n:
        core = np.delete(np.arange(problem.n), easy)
        start = None if start is None else start[core]
        found = yield from until_found(
            _search_core(problem.restricted(core), subkey(key, 0), limit, start)
        )
        if found is None:
            return
        colors[0, core] = found
    Greedy(problem, easy[::-1]).fill(colors, subkey(key, 1))
    yield colors[0]


def _search_core(problem: Problem, key: np.uint64, limit: float, start: Array | None) -> Search:
    if problem.interchangeable and bipartite_components(problem).all():
        # Local search is slow to find the long-range pattern of a large lattice.
        q, rng, side = problem.q, np.random.default_rng(key), sides(problem)
        yield rng.permutation(q)[2 * rng.integers((q + 1 - side) // 2) + side]
    yield from in_turns(
        Share(tabu_search(problem, subkey(key, 0), start)),
        Share(solve_by_sat(problem, subkey(key, 1), limit), 1, HEAD_START),
        Share(evolve(problem, subkey(key, 3), start), 2, HEAD_START),
    )
