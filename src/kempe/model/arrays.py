"""Handing a problem to the kernels."""

from kempe.kernels.problem_arrays import ProblemArrays
from kempe.model.problem import Problem


def arrays_of(problem: Problem) -> ProblemArrays:
    """The problem's own arrays, not copies, with the vertices numbered as they are."""
    return ProblemArrays(problem.graph.indptr, problem.graph.indices, problem.lists, problem.q)
