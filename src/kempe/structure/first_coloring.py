"""One proper coloring to start from: greedy, then local search and a SAT solver by turns."""

from contextlib import closing

import numpy as np

from kempe.errors import BudgetError
from kempe.kernels.jit import Array
from kempe.kernels.model.adjacency import ABSENT
from kempe.kernels.rng import subkey
from kempe.kernels.structure import tabu
from kempe.model.problem import Problem
from kempe.runtime import SLICE, Runtime
from kempe.structure.components import bipartite_components, sides
from kempe.structure.degeneracy import removable
from kempe.structure.greedy import Greedy
from kempe.structure.obstacles import check_obstacles
from kempe.structure.satisfiability import SolverRun, solve_by_sat

# Local search keeps 8 bytes for each vertex and color.
_MAX_TABLE = 2**27
# Beyond this, moves would overflow the table's int32.
_MAX_MOVES = 2**31 - 2**27


def first_coloring(problem: Problem, key: np.uint64, limit: float, runtime: Runtime) -> Array:
    """Some coloring that keeps the hard edges and lists: far from uniform, different for each key.

    It ignores quotas. Raises NoColoringError on a proof that there is none, and BudgetError after
    `limit` work.

    >>> from kempe.model.graph import Graph
    >>> square = Problem(Graph(4, [(0, 1), (1, 2), (2, 3), (3, 0)]), range(2))
    >>> first_coloring(square, np.uint64(1), 1e9, Runtime()).tolist() in ([0, 1] * 2, [1, 0] * 2)
    True
    """
    problem = problem.hard.without_quotas
    check_obstacles(problem)
    colors = np.zeros((1, problem.n), problem.dtype)
    easy = removable(problem, 1)
    if easy.size < problem.n:
        core = np.delete(np.arange(problem.n), easy)
        colors[0, core] = _search(problem.restricted(core), subkey(key, 0), limit, runtime)
    Greedy(problem, easy[::-1]).fill(colors, subkey(key, 1))
    return colors[0]


def _search(problem: Problem, key: np.uint64, limit: float, runtime: Runtime) -> Array:
    runtime.begin("looking for a first coloring")
    with (
        closing(_solve_locally(problem, subkey(key, 0))) as local,
        closing(solve_by_sat(problem, subkey(key, 1), limit)) as complete,
    ):
        spent = {local: 0.0, complete: 0.0}
        while spent and limit >= 0:
            search = min(spent, key=spent.__getitem__)
            outcome = next(search, None)
            if outcome is None:
                del spent[search]
            elif isinstance(outcome, np.ndarray):
                return outcome
            else:
                spent[search] += outcome
                limit -= outcome
                runtime.advance(outcome)
    raise BudgetError(
        f"no coloring with {problem.q:,} colors was found, nor a proof that there is none"
    )


def _solve_locally(problem: Problem, key: np.uint64) -> SolverRun:
    graph, q = problem.graph, problem.q
    if problem.interchangeable and bipartite_components(problem).all():
        # Local search is slow to find the order of a large lattice.
        rng, side = np.random.default_rng(key), sides(problem)
        yield rng.permutation(q)[2 * rng.integers((q + 1 - side) // 2) + side]
    if problem.n * q > max(_MAX_TABLE, graph.indices.size):
        return
    colors, waiting = np.full(problem.n, ABSENT), np.arange(problem.n, dtype=np.uint32)
    barred_until = np.where(problem.allowed(), np.int32(0), np.int32(2**31 - 1))
    state = tabu.TabuState(colors, np.zeros((problem.n, q), np.int32), barred_until, waiting)
    # A graph too large for the cache pays for each look-up with a trip to memory.
    step_work = 1.0 if problem.n * q < 10**6 else 12.0
    left, move, work = problem.n, 0, SLICE / 100
    while move < _MAX_MOVES:
        steps = int(work / step_work)
        left, move = tabu.search(graph.indptr, graph.indices, state, left, move, key, steps)
        yield work if left else colors
        work = min(2 * work, SLICE)
