"""One proper coloring to start from: greedy, then local search and a SAT solver by turns."""

from collections.abc import Iterator
from contextlib import closing

import numpy as np

from kempe.errors import BudgetError
from kempe.kernels import greedy, tabu
from kempe.kernels.adjacency import ABSENT
from kempe.kernels.jit import Array
from kempe.kernels.rng import subkey
from kempe.problem import Problem
from kempe.runtime import SLICE, Runtime
from kempe.structure.degeneracy import degeneracy_order
from kempe.structure.obstacles import breadth_first_depths, check_obstacles
from kempe.structure.satisfiability import Search, solve_by_sat

_TABU_STEP_WORK = 2.0
# Local search keeps 8 bytes for each vertex and color.
_MAX_TABLE = 2**27
# Beyond this, moves would overflow the table's int32.
_MAX_MOVES = 2**31 - 2**27


def random_greedy(problem: Problem, order: Array, key: np.uint64) -> Array | None:
    """Color all vertices in `order`, each with a uniform free color. None if one has none.

    >>> from kempe.graph import Graph
    >>> triangle = Problem(Graph(3, [(0, 1), (1, 2), (0, 2)]), range(3))
    >>> sorted(random_greedy(triangle, np.arange(3), np.uint64(1)).tolist())
    [0, 1, 2]
    """
    colors = np.full(problem.n, ABSENT)
    return None if _extend(problem, order, key, colors) else colors.astype(problem.dtype)


def first_coloring(problem: Problem, key: np.uint64, limit: float, runtime: Runtime) -> Array:
    """Some proper coloring, far from uniform but different for each key.

    Raises NoColoringError on a proof that there is none, and BudgetError after `limit` work.
    """
    check_obstacles(problem)
    order = _greedy_order(problem)
    colors = np.full(problem.n, ABSENT)
    if _extend(problem, order, subkey(key, 0), colors):
        # Whatever follows the last vertex that can be left without a color needs no search.
        split = 1 + np.flatnonzero(_may_starve(problem, order)[order])[-1]
        core = np.sort(order[:split])
        found = _search(problem.restricted(core), colors[core], subkey(key, 1), limit, runtime)
        colors.fill(ABSENT)
        colors[core] = found
        _extend(problem, order[split:], subkey(key, 2), colors)
    return colors.astype(problem.dtype)


def _extend(problem: Problem, order: Array, key: np.uint64, colors: Array) -> int:
    graph = problem.graph
    free = np.empty(max(problem.lists.shape[1], graph.max_degree // 32 + 2), np.uint64)
    order = np.ascontiguousarray(order, np.uint32)
    return greedy.color_greedily(
        graph.indptr, graph.indices, problem.lists, problem.q, order, key, free, colors
    )


def _greedy_order(problem: Problem) -> Array:
    if (problem.list_sizes > problem.graph.degrees).all():
        return np.arange(problem.n, dtype=np.uint32)
    order, degeneracy = degeneracy_order(problem)
    # Short lists choose first.
    urgency = np.minimum(problem.list_sizes[order[::-1]], degeneracy + 1)
    return order[::-1][np.argsort(urgency, kind="stable")] if problem.has_lists else order[::-1]


def _may_starve(problem: Problem, order: Array) -> Array:
    rank = np.empty(problem.n, np.int32)
    rank[order] = np.arange(problem.n)
    tails, heads = problem.graph.edges.T
    later = np.where(rank[tails] > rank[heads], tails, heads)
    return np.bincount(later, minlength=problem.n) >= problem.list_sizes


def _search(
    problem: Problem, partial: Array, key: np.uint64, limit: float, runtime: Runtime
) -> Array:
    runtime.begin("looking for a first coloring")
    searches = [
        _solve_locally(problem, partial, subkey(key, 0)),
        solve_by_sat(problem, subkey(key, 1), limit),
    ]
    spent = [0.0, 0.0]
    with closing(searches[0]), closing(searches[1]):
        for work, turn in _turns(searches, spent):
            if isinstance(work, np.ndarray):
                return work
            spent[turn] += work
            runtime.advance(work)
            if sum(spent) > limit:
                break
    raise BudgetError(
        f"no coloring with {problem.q:,} colors was found, nor a proof that there is none"
    )


def _turns(searches: list[Search], spent: list[float]) -> Iterator[tuple[float | Array, int]]:
    """Step whichever search has spent less, until all have given up."""
    alive = list(range(len(searches)))
    while alive:
        turn = min(alive, key=spent.__getitem__)
        outcome = next(searches[turn], None)
        if outcome is None:
            alive.remove(turn)
        else:
            yield outcome, turn


def _solve_locally(problem: Problem, colors: Array, key: np.uint64) -> Search:
    graph, q = problem.graph, problem.q
    if not problem.has_lists and q > 1:
        depths, odd_edge = breadth_first_depths(graph)
        if odd_edge is None:
            # Local search is slow to find the order of a large lattice.
            rng = np.random.default_rng(key)
            ranks = 2 * rng.integers((q + 1 - depths % 2) // 2) + depths % 2
            yield rng.permutation(q)[ranks]
    if problem.n * q > max(_MAX_TABLE, graph.indices.size):
        return
    clashes = np.zeros((problem.n, q), np.int32)
    tabu.count_clashes(graph.indptr, graph.indices, colors, clashes)
    barred_until = np.where(problem.allowed(), np.int32(0), np.int32(2**31 - 1))
    waiting = np.argsort(colors != ABSENT, kind="stable")
    left, move, work = np.count_nonzero(colors == ABSENT), 0, SLICE / 100
    while left and move < _MAX_MOVES:
        tables = colors, clashes, barred_until, waiting
        left, move = tabu.search(
            graph.indptr, graph.indices, *tables, int(left), move, key, int(work / _TABU_STEP_WORK)
        )
        if left:
            yield work
        work = min(2 * work, SLICE)
    if not left:
        yield colors
