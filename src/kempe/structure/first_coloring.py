"""One coloring by search: greedy, then local searches and a SAT solver by turns."""

import numpy as np

from kempe.errors import BudgetError
from kempe.kernels.model.adjacency import ABSENT
from kempe.kernels.rng import subkey
from kempe.kernels.structure import interchange, tabu
from kempe.model.problem import Problem
from kempe.runtime import SLICE, Runtime
from kempe.structure.components import bipartite_components, sides
from kempe.structure.degeneracy import degeneracy_order, removable
from kempe.structure.evolution import evolve
from kempe.structure.greedy import Greedy
from kempe.structure.obstacles import check_obstacles
from kempe.structure.racing import Allowance, Search, race, until_found
from kempe.structure.satisfiability import solve_by_sat
from kempe.typing import Array

# Local search keeps 8 bytes for each vertex and color.
_MAX_TABLE = 2**27
# Beyond this, moves would overflow the table's int32.
_MAX_MOVES = 2**31 - 2**27
# A search waits until the first has had this much work, so that easy problems load one kernel.
_HEAD_START = SLICE / 25
# Interchange starts anew after so many tries at one vertex, and gives up after so many starts.
_MOST_TRIES, _MOST_STARTS = 2000, 8


def first_coloring(problem: Problem, key: np.uint64, limit: float, runtime: Runtime) -> Array:
    """`valid_coloring`, ignoring the quotas.

    >>> from kempe.model.graph import Graph
    >>> square = Problem(Graph(4, [(0, 1), (1, 2), (2, 3), (3, 0)]), range(2))
    >>> first_coloring(square, np.uint64(1), 1e9, Runtime()).tolist() in ([0, 1] * 2, [1, 0] * 2)
    True
    """
    return valid_coloring(problem.hard.without_quotas, key, limit, runtime)


def valid_coloring(problem: Problem, key: np.uint64, limit: float, runtime: Runtime) -> Array:
    """Some coloring that keeps the hard edges, lists and quotas. It is far from uniform.

    Each key gives another. Raises NoColoringError on a proof that there is none, and BudgetError
    after `limit` work.
    """
    check_obstacles(problem := problem.hard)
    if problem.has_quotas or removable(problem, 1).size < problem.n:
        runtime.begin("looking for a first coloring")
    colors = Allowance(limit, runtime).first(search(problem, key, limit))
    if colors is None:
        meets = " that meets the quotas" if problem.has_quotas else ""
        raise BudgetError(
            f"no coloring with {problem.q:,} colors{meets} was found, "
            "nor a proof that there is none"
        )
    return colors.astype(problem.dtype, copy=False)


def search(problem: Problem, key: np.uint64, limit: float, start: Array | None = None) -> Search:
    """Look for one coloring of a problem whose edges are all hard. Its first is the answer.

    The problem has colors, and no empty list. `start` is a proper coloring of some vertices, with
    the others ABSENT.
    """
    if problem.has_quotas:
        yield from race(
            evolve(problem, subkey(key, 2), start),
            _late(_balance_a_coloring(problem, subkey(key, 3), limit)),
            solve_by_sat(problem, subkey(key, 4), limit),
        )
        return
    colors = np.zeros((1, problem.n), problem.dtype)
    easy = removable(problem, 1)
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


def _late(search: Search) -> Search:
    yield _HEAD_START
    yield from search


def _balance_a_coloring(problem: Problem, key: np.uint64, limit: float) -> Search:
    """With few colors, a coloring is harder to find than to balance."""
    found = yield from until_found(search(problem.without_quotas, subkey(key, 0), limit))
    if found is not None:
        yield from evolve(problem, subkey(key, 1), found)


def _search_core(problem: Problem, key: np.uint64, limit: float, start: Array | None) -> Search:
    return race(
        _grow_partial_coloring(problem, subkey(key, 0), start),
        solve_by_sat(problem, subkey(key, 1), limit),
        _late(_interchange(problem, subkey(key, 2))),
        _late(evolve(problem, subkey(key, 3), start)),
    )


def _grow_partial_coloring(problem: Problem, key: np.uint64, start: Array | None) -> Search:
    graph, n, q = problem.graph, problem.n, problem.q
    if problem.interchangeable and bipartite_components(problem).all():
        # Local search is slow to find the order of a large lattice.
        rng, side = np.random.default_rng(key), sides(problem)
        yield rng.permutation(q)[2 * rng.integers((q + 1 - side) // 2) + side]
    if n * q > max(_MAX_TABLE, graph.indices.size):
        return
    colors = np.full(n, ABSENT) if start is None else start.astype(np.uint32)
    waiting = np.argsort(colors != ABSENT, kind="stable").astype(np.uint32)
    barred_until = np.where(problem.allowed(), np.int32(0), np.int32(2**31 - 1))
    state = tabu.TabuState(colors, np.zeros((n, q), np.int32), barred_until, waiting)
    if start is not None:
        tabu.count_clashes(graph.indptr, graph.indices, state)
    # A graph too large for the cache pays for each look-up with a trip to memory.
    step_work = 1.0 if n * q < 10**6 else 12.0
    left, move, work = int(np.count_nonzero(colors == ABSENT)), 0, SLICE / 100
    while move < _MAX_MOVES:
        steps = int(work / step_work)
        left, move = tabu.search(graph.indptr, graph.indices, state, left, move, key, steps)
        yield work if left else colors
        work = min(2 * work, SLICE)


def _interchange(problem: Problem, key: np.uint64) -> Search:
    """It four-colors a large map, where local search only pushes the last faults around."""
    graph, n, q = problem.graph, problem.n, problem.q
    order, degeneracy = degeneracy_order(problem)
    if problem.has_lists or q < 3 or degeneracy >= 2 * q:
        return
    order, work = order[::-1].astype(np.uint32), SLICE / 50
    for attempt in range(_MOST_STARTS):
        colors, progress = np.full(n, ABSENT), np.zeros(3, np.int64)
        scratch = interchange.Scratch(
            np.empty(n, np.uint32), np.zeros(n, np.int64), np.zeros(q, np.int64)
        )
        while progress[2] < _MOST_TRIES:
            arrays = graph.indptr, graph.indices, order, colors, scratch, progress
            interchange.color_by_interchange(*arrays, subkey(key, attempt), int(work / 3))
            if progress[0] == n:
                yield np.random.default_rng(key).permutation(q)[colors]
            yield work
