"""With interchangeable colors every marginal is 1/q, provided that there is a coloring."""

from collections.abc import Sequence

import numpy as np

from kempe.methods.base import Job
from kempe.model.problem import Feature, Problem
from kempe.model.results import Count
from kempe.reductions.base import Reduction, Split, When
from kempe.runtime import Runtime
from kempe.structure.degeneracy import slack_order
from kempe.typing import Array


class Symmetric(Split):
    summary = "a coloring exists, and nothing tells the colors apart"

    def __init__(self, problem: Problem, limit: float) -> None:
        self.problem, self.limit = problem.hard, limit

    def marginals(
        self, marginals: Sequence[Array], counts: Sequence[Count], runtime: Runtime
    ) -> Array:
        if self.problem.has_quotas or slack_order(self.problem, 1) is None:
            from kempe.structure.first_coloring import valid_coloring

            valid_coloring(self.problem, np.uint64(0), self.limit, runtime)
        return np.full((self.problem.n, self.problem.q), 1 / self.problem.q)


def _split(problem: Problem, task: str, job: Job) -> Split | None:
    applies = task == "marginals" and problem.interchangeable
    return Symmetric(problem, job.limit) if applies else None


REDUCTION = Reduction("symmetry", When.ALWAYS, _split, frozenset(Feature))
