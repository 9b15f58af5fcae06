"""Handing a problem to the kernels."""

import numpy as np

from kempe.kernels.problem_arrays import ProblemArrays
from kempe.kernels.quota_arrays import QuotaArrays
from kempe.model.problem import Problem
from kempe.typing import Array


def arrays_of(problem: Problem) -> ProblemArrays:
    """The problem's own arrays, not copies, with the vertices numbered as they are."""
    return ProblemArrays(problem.graph.indptr, problem.graph.indices, problem.lists, problem.q)


def quota_arrays_of(problem: Problem, order: Array | slice = slice(None)) -> QuotaArrays:
    """The quotas, with the vertices in this order."""
    loads = problem.loads[order] if problem.has_loads else problem.loads
    slope = int(np.count_nonzero(loads)) / max(problem.total_load, 1) if loads.size else 1.0
    return QuotaArrays(problem.lows, problem.highs, loads, slope)
