"""Convert a `Problem` to the tuples of NumPy arrays that the compiled kernels take."""

import numpy as np

from kempe.kernels.problem_arrays import ProblemArrays
from kempe.kernels.sums import SumArrays
from kempe.model.problem import Problem
from kempe.typing import Array


def arrays_of(problem: Problem) -> ProblemArrays:
    """Bundle the problem's CSR adjacency, color lists and q for the kernels, without copying."""
    return ProblemArrays(problem.graph.indptr, problem.graph.indices, problem.lists, problem.q)


def sum_arrays_of(problem: Problem, order: Array | None = None) -> SumArrays:
    """Bundle the problem's bounded sums (quotas and the like) and its gaps for the kernels.

    If `order` is given, vertex `order[i]` is renumbered i in the sums. The gaps are not renumbered:
    they stay aligned with `problem.graph.indices`.
    """
    sums = problem.sums
    if order is not None and problem.has_sums:
        sums = sums.renumbered(np.argsort(order))
    by_scope = sums.starts, sums.members, sums.loads, sums.lows, sums.highs, sums.columns
    slopes = sums.sizes / np.maximum(sums.scope_loads, 1)
    return SumArrays(*sums.by_vertex(problem.n), *by_scope, slopes, problem.gaps)
