"""Large cliques, by branch and bound around each vertex in the degeneracy order."""

import numpy as np

from kempe.kernels.problem_arrays import ProblemArrays
from kempe.kernels.structure.cliques import (
    CUT_SHORT,
    STEPS,
    TURN,
    CliqueSearch,
    find_crowded_clique,
)
from kempe.model.arrays import arrays_of
from kempe.model.problem import EQUAL_LISTS, Problem, fact
from kempe.runtime import SLICE
from kempe.structure.degeneracy import degeneracy_order
from kempe.structure.turns import Search, within
from kempe.typing import Array

_STEP_WORK = 5.0
_FIRST_ROOT_STEPS = 2000


def _new_search(problem: Problem) -> CliqueSearch:
    """Allocate a branch and bound with a root at each vertex, in reverse degeneracy order."""
    order, degeneracy = degeneracy_order(problem)
    # Cliques lie at the dense end of the order, so the search starts there.
    order, ranks, rows = order[::-1].copy(), np.empty(problem.n, np.uint32), int(degeneracy) + 2
    ranks[order] = np.arange(problem.n)
    # There the roots with the most earlier neighbors go first, or each would add just one vertex.
    order[: rows - 1] = order[: rows - 1][::-1]
    near, clique = np.empty((2, rows), np.int64)
    edges, candidates, branches = np.zeros((3, rows, rows // 64 + 1), np.uint64)
    unions = np.zeros((rows, problem.lists.shape[1]), np.uint64)
    counts = np.zeros(3, np.int64)
    return CliqueSearch(order, ranks, near, edges, candidates, branches, unions, clique, counts)


def _brief_steps(problem: Problem) -> int:
    """The step limit of a clique search that is quick enough to run on every problem."""
    graph, degeneracy = problem.graph, degeneracy_order(problem)[1]
    return min(800 * graph.m, 2 * 10**6 + graph.m // 4) + 4 * (int(degeneracy) + 2) ** 2


def crowded_clique(problem: Problem) -> Array:
    """A clique with more vertices than its lists have colors, if a brief search finds one."""
    search, steps = _new_search(problem), _brief_steps(problem)
    size = find_crowded_clique(arrays_of(problem), search, _FIRST_ROOT_STEPS, steps)
    return search.clique[:size]


def larger_cliques(problem: Problem, size: int = 0) -> Search:
    """Yield ever larger cliques of more than `size` vertices, and the cost of each slice.

    Costs are floats, in estimated nanoseconds. Each pass allows the branch and bound at a vertex 8
    times as many steps. The search ends when there is no larger clique, or when one vertex would
    need more than about SLICE.
    """
    search, graph = _new_search(problem), problem.graph
    counts, root_steps, steps = search.counts, _FIRST_ROOT_STEPS, 10**4
    while root_steps * _STEP_WORK < 2 * SLICE:
        counts[:] = 0
        while counts[TURN] < graph.n:
            arrays = ProblemArrays(graph.indptr, graph.indices, EQUAL_LISTS, size)
            before = int(counts[STEPS])
            if found := find_crowded_clique(arrays, search, root_steps, before + steps):
                size = found
                yield search.clique[:size].copy()
            yield _STEP_WORK * float(counts[STEPS] - before)
            steps = min(2 * steps, int(SLICE / 10 / _STEP_WORK))
        if not counts[CUT_SHORT]:
            return
        root_steps *= 8


@fact
def large_clique(problem: Problem) -> Array:
    """The largest clique that a brief search finds."""
    search = within(_STEP_WORK * _brief_steps(problem), larger_cliques(problem))
    cliques = [each for each in search if isinstance(each, np.ndarray)]
    return cliques[-1] if cliques else np.arange(min(problem.n, 1))
