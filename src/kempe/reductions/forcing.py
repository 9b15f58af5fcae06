"""Exact answers with two or three colors, where one vertex or edge forces all the rest.

With interchangeable colors, a clique takes each choice of them equally often. So fix the colors of
q − 1 adjacent vertices in each component, color the rest greedily if each has a constant number of
choices, and rename each component's colors at random.
"""

import math

import numpy as np

from kempe.kernels.rng import subkey
from kempe.methods.base import Job
from kempe.methods.registry import PEELING
from kempe.model.problem import Problem
from kempe.model.renaming import renamed_at_random
from kempe.reductions.base import Reduction, Split, When
from kempe.reductions.peeling import Peeled
from kempe.structure.components import components
from kempe.structure.peeling import Peeling, peel
from kempe.typing import Array


class Forced(Peeled):
    """A split that leaves no part: fixing q − 1 vertices of each component lets all be peeled.

    `peeling` is that of the problem with those vertices fixed. `count` is the number of components,
    and `labels` has each vertex's component. Each component multiplies the count by q!.
    """

    def __init__(self, peeling: Peeling, count: int, labels: Array) -> None:
        super().__init__(peeling)
        self.summary = "the colors of one vertex or edge force the rest, or leave equal choices"
        self.remark, self.labels, self.row_work = self.summary, labels, self.row_work + 5 * self.n
        self.factors = np.append(self.factors, np.full(count, math.factorial(self.q)))

    def complete(self, rows: Array, key: np.uint64) -> Array:
        rows = super().complete(rows, subkey(key, 0))
        return renamed_at_random(rows, self.q, subkey(key, 1), self.labels)


def _split(problem: Problem, task: str, job: Job) -> Split | None:
    graph, q = problem.graph, problem.q
    if task == "marginals" or q not in (2, 3) or not graph.degrees.all():
        return None
    count, labels = components(problem)
    # With three colors, a forced vertex has two neighbors that were colored before it.
    if q == 3 and graph.m < 2 * graph.n - 3 * count:
        return None
    roots = np.unique(labels, return_index=True)[1]
    cliques = np.concatenate([roots, graph.indices[graph.indptr[roots]]][: q - 1])
    peeling = peel(problem.pinned(cliques, np.arange(q - 1).repeat(roots.size)))
    return None if peeling.core.size else Forced(peeling, count, labels)


REDUCTION = Reduction(PEELING, When.ALWAYS, _split, frozenset())
