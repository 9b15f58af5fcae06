"""A fixed vertex, which has one allowed color, only takes that color from its neighbors' lists."""

import numpy as np

from kempe.model.problem import Problem


def without_taken_colors(problem: Problem) -> Problem:
    """The problem with each fixed vertex's color removed from its neighbors' lists.

    All its edges must be hard. Vertices that are left with one color are not followed up.
    """
    if not problem.has_lists:
        return problem
    graph, lists, fixed = problem.graph, problem.lists.copy(), problem.list_sizes == 1
    neighbors = graph.indices[np.repeat(fixed, graph.degrees)]
    np.bitwise_and.at(lists, neighbors, np.repeat(~lists[fixed], graph.degrees[fixed], axis=0))
    return problem.with_lists(lists)


def without_fixed_vertices(problem: Problem) -> Problem:
    """The problem that the fixed vertices leave on the others. All its edges must be hard.

    >>> from kempe.model.graph import Graph
    >>> path = Problem(Graph(3, [(0, 1), (1, 2)]), range(3)).pinned([0], [2])
    >>> without_fixed_vertices(path).allowed().tolist()
    [[True, True, False], [True, True, True]]
    """
    return without_taken_colors(problem).restricted(np.flatnonzero(problem.list_sizes != 1))
