"""With soft edges or weights, a vertex with one color becomes a weight on its neighbors' colors.

Peeling does the same for hard colorings.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from kempe.methods.base import Job, Sampler
from kempe.methods.registry import PEELING
from kempe.model.problem import POTTS, Problem
from kempe.model.results import Count, Guarantee
from kempe.reductions.base import Reduction, Split, When
from kempe.reductions.combining import Composed
from kempe.runtime import Runtime
from kempe.structure.obstacles import check_obstacles
from kempe.structure.peeling import peel
from kempe.typing import Array

_ALL_FIXED = Guarantee("exact", 0.0, "every vertex has only one color")
_MOST_WEIGHTS = 2**27


def _filled(
    colors: Array,
    free: Array,
    inner: Sequence[Sampler],
    key: np.uint64,
    rows: int,
    runtime: Runtime,
) -> Array:
    array = np.tile(colors, (rows, 1))
    for sampler in inner:
        array[:, free] = sampler.draw(key, rows, runtime)
    return array


class Fixed(Split):
    def __init__(self, problem: Problem) -> None:
        graph, fixed, logs = problem.graph, problem.list_sizes == 1, problem.log_weights_of()
        self.problem, self.free, self.row_work = problem, np.flatnonzero(~fixed), problem.n
        self.summary = f"set aside {fixed.sum():,} vertices that have one color"
        self.colors = logs.argmax(axis=1).astype(problem.dtype)
        slots = np.flatnonzero(fixed[graph.tails])
        tails, heads, costs = graph.tails[slots], graph.indices[slots], problem.clash_costs[slots]
        # An edge between two fixed vertices comes up from both ends.
        np.subtract.at(logs, (heads, self.colors[tails]), np.where(fixed[heads], costs / 2, costs))
        self.log_weight = float(logs[fixed, self.colors[fixed]].sum())
        if self.free.size:
            logs, part = logs[self.free], problem.restricted(self.free)
            allowed = np.zeros((len(logs), 64 * problem.lists.shape[1]), bool)
            allowed[:, : problem.q] = logs > -math.inf
            part = part.with_lists(np.packbits(allowed, axis=1, bitorder="little").view(np.uint64))
            self.parts = [part.with_log_weights(np.nan_to_num(logs, neginf=0.0))]

    def count(self, counts: Sequence[Count]) -> Count:
        part = counts[0] if counts else Count(0.0, (0.0, 0.0), _ALL_FIXED, "")
        low, high = (end + self.log_weight for end in part.interval)
        return replace(part, log=part.log + self.log_weight, interval=(low, high), weighted=True)

    def sampler(self, samplers: Sequence[Sampler], counts: Sequence[Count]) -> Sampler:
        draw = partial(_filled, self.colors, self.free, samplers)
        row_work = self.row_work + sum(sampler.row_work for sampler in samplers)
        return Composed(draw, row_work, samplers[0].guarantee if samplers else _ALL_FIXED)

    def marginals(
        self, marginals: Sequence[Array], counts: Sequence[Count], runtime: Runtime
    ) -> Array:
        array = self.problem.allowed().astype(float)
        if marginals:
            array[self.free] = marginals[0]
        return array


def _split(problem: Problem, task: str, job: Job) -> Split | None:
    if problem.is_uniform or not problem.has_lists or problem.list_sizes.min() > 1:
        return None
    if problem.n * problem.q > _MOST_WEIGHTS:
        return None
    # Following forced colors along the hard edges first saves a split for each step of the way.
    narrowed = problem.with_lists(peel(problem.hard).problem.lists)
    check_obstacles(narrowed)
    return Fixed(narrowed)


REDUCTION = Reduction(PEELING, When.ALWAYS, _split, POTTS)
