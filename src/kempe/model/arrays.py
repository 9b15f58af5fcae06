"""Convert a problem to the plain arrays that the kernels take."""

import numpy as np

from kempe.kernels.problem_arrays import ProblemArrays
from kempe.kernels.sums import SumArrays
from kempe.model.problem import Problem
from kempe.typing import Array


def arrays_of(problem: Problem) -> ProblemArrays:
    """The problem's own arrays, not copies, with the vertices numbered as they are."""
    return ProblemArrays(problem.graph.indptr, problem.graph.indices, problem.lists, problem.q)


def sum_arrays_of(problem: Problem, order: Array | None = None) -> SumArrays:
    """The sums, with vertex `order[i]` numbered i. The gaps stay in the problem's own slots."""
    sums = problem.sums
    if order is not None and problem.has_sums:
        sums = sums.renumbered(np.argsort(order))
    by_scope = sums.starts, sums.members, sums.loads, sums.lows, sums.highs, sums.columns
    slopes = sums.sizes / np.maximum(sums.scope_loads, 1)
    return SumArrays(*sums.by_vertex(problem.n), *by_scope, slopes, problem.gaps)
