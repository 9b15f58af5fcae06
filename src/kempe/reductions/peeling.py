"""Peeling simplicial and fixed vertices: solve the core that is left, then color them greedily."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from kempe.kernels.rng import subkey
from kempe.methods.base import Job, Sampler
from kempe.methods.registry import PEELING
from kempe.model.problem import LISTS, Problem
from kempe.model.results import Count, Guarantee
from kempe.reductions.base import Reduction, Split, When
from kempe.reductions.combining import Composed, product, weakest
from kempe.runtime import Runtime
from kempe.structure.peeling import Peeling, peel
from kempe.typing import Array

_ALL_PEEL = Guarantee(
    "exact",
    0.0,
    "taken in turn, each vertex has as many free colors whatever the earlier ones took",
)


def _extended(
    peeling: Peeling,
    inner: Sequence[Sampler],
    work: float,
    key: np.uint64,
    rows: int,
    runtime: Runtime,
) -> Array:
    array = np.empty((rows, peeling.problem.n), peeling.problem.dtype)
    for sampler in inner:
        array[:, peeling.core] = sampler.draw(subkey(key, 1), rows, runtime)
    peeling.greedy.fill(array, subkey(key, 0))
    runtime.advance(rows * work)
    return array


class Peeled(Split):
    def __init__(self, peeling: Peeling) -> None:
        self.peeling, problem, peeled = peeling, peeling.problem, peeling.order
        self.summary = f"peel {peeled.size:,} of the vertices, exactly"
        self.parts = [problem.restricted(peeling.core)] if peeling.core.size else []
        self.row_work = 8.0 * peeled.size + float(problem.graph.degrees[peeled].sum())

    def _guarantee(self, answers: Sequence[Count | Sampler]) -> Guarantee:
        peeled = self.peeling.order.size
        remark = (
            f"{peeled:,} more {'vertex is' if peeled == 1 else 'vertices are'} then colored exactly"
        )
        return weakest([answers[0].guarantee], remark) if answers else _ALL_PEEL

    def count(self, counts: Sequence[Count]) -> Count:
        return product(counts, self._guarantee(counts), self.peeling.choices)

    def sampler(self, samplers: Sequence[Sampler], counts: Sequence[Count]) -> Sampler:
        draw = partial(_extended, self.peeling, samplers, self.row_work)
        row_work = self.row_work + sum(sampler.row_work for sampler in samplers)
        return Composed(draw, row_work, self._guarantee(samplers))

    def marginals(
        self, marginals: Sequence[Array], counts: Sequence[Count], runtime: Runtime
    ) -> Array:
        array = np.empty((self.peeling.problem.n, self.peeling.problem.q))
        if marginals:
            array[self.peeling.core] = marginals[0]
        self.peeling.extend_marginals(array)
        return array


def _split(problem: Problem, task: str, job: Job) -> Split | None:
    peeling = peel(problem)
    return Peeled(peeling) if peeling.order.size else None


REDUCTION = Reduction(PEELING, When.ALWAYS, _split, LISTS, settles=True)
