"""Exact answers with two or three colors, where one vertex or edge forces all the rest.

With interchangeable colors, a clique takes each choice of them equally often. So fix one in each
component, peel, and rename each component's colors at random.
"""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from kempe.kernels.rng import subkey
from kempe.methods.base import Job, Sampler
from kempe.methods.registry import PEELING
from kempe.model.problem import Problem
from kempe.model.renaming import renamed_at_random
from kempe.model.results import Count, Guarantee
from kempe.reductions.base import Reduction, Split, When
from kempe.reductions.combining import Composed, product
from kempe.reductions.peeling import Peeled
from kempe.runtime import Runtime
from kempe.structure.components import components
from kempe.structure.peeling import peel
from kempe.typing import Array

_GUARANTEE = Guarantee(
    "exact", 0.0, "the colors of one vertex or edge force the rest, or leave equal choices"
)


def _renamed(
    inner: Sampler, labels: Array, q: int, key: np.uint64, rows: int, runtime: Runtime
) -> Array:
    return renamed_at_random(inner.draw(subkey(key, 0), rows, runtime), q, subkey(key, 1), labels)


class Forced(Split):
    summary = _GUARANTEE.reason

    def __init__(self, problem: Problem, pinned: Peeled) -> None:
        self.problem, self.pinned = problem, pinned
        self.row_work = pinned.row_work + 5 * problem.n

    def count(self, counts: Sequence[Count]) -> Count:
        renamings = np.full(components(self.problem)[0], math.factorial(self.problem.q))
        return product([self.pinned.count([])], _GUARANTEE, renamings)

    def sampler(self, samplers: Sequence[Sampler], counts: Sequence[Count]) -> Sampler:
        inner, labels = self.pinned.sampler([], []), components(self.problem)[1]
        return Composed(partial(_renamed, inner, labels, self.problem.q), self.row_work, _GUARANTEE)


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
    return None if peeling.core.size else Forced(problem, Peeled(peeling))


REDUCTION = Reduction(PEELING, When.ALWAYS, _split, frozenset())
