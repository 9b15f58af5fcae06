"""Remove the fixed colors of a clique by symmetry, if no other vertex has a list.

Every coloring of the clique has equally many extensions. So solve the problem with nothing fixed,
whose symmetry many methods need, and rename each row's colors to fit.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np

from kempe.methods.base import Job, Sampler
from kempe.model.problem import EQUAL_LISTS, LISTS, Problem
from kempe.model.results import Count
from kempe.reductions.base import Reduction, Split, When
from kempe.reductions.combining import Composed, quotient, weakest
from kempe.runtime import Runtime
from kempe.structure.degeneracy import slack_order
from kempe.structure.peeling import peel
from kempe.typing import Array

# A fixed vertex with this many times the others' neighbors is better removed than freed.
_HUB = 2


def _renamed(
    inner: Sampler, clique: Array, names: Array, key: np.uint64, rows: int, runtime: Runtime
) -> Array:
    """The clique's colors get the first of `names`, and the other colors the rest, ascending."""
    array, ranks = inner.draw(key, rows, runtime), np.tile(np.arange(names.size), (rows, 1))
    np.put_along_axis(ranks, array[:, clique], np.arange(-clique.size, 0), axis=1)
    return np.take_along_axis(names[ranks.argsort().argsort()], array, axis=1)


class Renamed(Split):
    summary = "the fixed vertices form a clique, so they only rename the colors"

    def __init__(self, problem: Problem, clique: Array) -> None:
        self.problem, self.clique, self.row_work = problem, clique, 5.0 * problem.n
        self.parts = [problem.with_lists(EQUAL_LISTS)]

    def count(self, counts: Sequence[Count]) -> Count:
        return quotient(counts[0], self.problem.q - np.arange(self.clique.size))

    def sampler(self, samplers: Sequence[Sampler], counts: Sequence[Count]) -> Sampler:
        (inner,), fixed = samplers, self.problem.allowed(self.clique)
        names = np.append(fixed.argmax(axis=1), np.flatnonzero(~fixed.any(axis=0)))
        draw = partial(_renamed, inner, self.clique, names.astype(self.problem.dtype))
        guarantee = weakest([inner.guarantee], self.summary)
        return Composed(draw, inner.row_work + self.row_work, guarantee)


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
