"""Remove the fixed colors of a clique by symmetry, if no other vertex has a list.

Every coloring of the clique has equally many extensions. So solve the problem with nothing fixed,
whose symmetry many methods need, and rename each row's colors to fit.
"""

import numpy as np

from kempe.methods.base import Job
from kempe.model.problem import EQUAL_LISTS, LISTS, Problem
from kempe.reductions.base import Reduction, Split, When
from kempe.reductions.product import Product
from kempe.structure.degeneracy import slack_order
from kempe.structure.peeling import peel
from kempe.typing import Array

# A fixed vertex with this many times the others' neighbors is better removed than freed.
_HUB = 2


class Renamed(Product):
    """A split that frees the fixed `clique`, and permutes each sample's colors to fit it."""

    summary = remark = "the fixed vertices form a clique, so they only rename the colors"

    def __init__(self, problem: Problem, clique: Array) -> None:
        super().__init__(problem)
        self.clique, self.row_work, fixed = clique, 5.0 * problem.n, problem.allowed(clique)
        self.names = np.append(fixed.argmax(axis=1), np.flatnonzero(~fixed.any(axis=0)))
        self.parts, self.places = [problem.with_lists(EQUAL_LISTS)], [slice(None)]
        self.divisors = problem.q - np.arange(clique.size)

    def complete(self, rows: Array, key: np.uint64) -> Array:
        """Permute the colors of each coloring in `rows` so that the clique gets its fixed ones.

        The colors that the clique does not use keep their relative order.
        """
        ranks = np.tile(np.arange(self.q), (len(rows), 1))
        np.put_along_axis(ranks, rows[:, self.clique], np.arange(-self.clique.size, 0), axis=1)
        return np.take_along_axis(self.names.astype(self.dtype)[ranks.argsort().argsort()], rows, 1)


def _split(problem: Problem, task: str, job: Job) -> Split | None:
    graph = problem.graph
    if task == "marginals" or not problem.has_lists or problem.q > graph.max_degree + 1:
        return None
    fixed = problem.list_sizes < problem.q
    clique = np.flatnonzero(fixed)
    if problem.list_sizes[clique].sum() > min(clique.size, problem.q):
        return None
    if graph.subgraph(clique).m < clique.size * (clique.size - 1) // 2:
        return None
    # Peeling proves that the fixed colors differ. Freeing them pays only where they neither force
    # the rest nor leave colors to spare.
    peeling = peel(problem)
    if 2 * peeling.core.size <= graph.n or graph.max_degree > _HUB * graph.degrees[~fixed].max():
        return None
    tight = slack_order(peeling.problem.restricted(peeling.core), 2) is None
    return Renamed(problem, clique) if tight else None


REDUCTION = Reduction("renaming", When.ALWAYS, _split, LISTS)
