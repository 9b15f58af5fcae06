"""Split a problem into its connected components. Small components are grouped into one part."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from kempe.kernels.rng import subkey
from kempe.methods.base import Job, Sampler
from kempe.model.problem import POTTS, Feature, Problem
from kempe.model.results import Count
from kempe.reductions.base import Reduction, Split, When
from kempe.reductions.combining import Composed, power, product, weakest
from kempe.reductions.parts import DistinctParts, groups_of
from kempe.runtime import Runtime, costs
from kempe.structure.components import components
from kempe.typing import Array

# Past this many, components share a part with those of like size: each part costs a plan.
_LONE_COMPONENTS = 48
_TINY_COMPONENT = 16


def _side_by_side(
    groups: Sequence[Array],
    samplers: Sequence[Sampler],
    key: np.uint64,
    rows: int,
    runtime: Runtime,
) -> Array:
    blocks = [each.draw(subkey(key, number), rows, runtime) for number, each in enumerate(samplers)]
    array = np.empty((rows, sum(map(len, groups))), blocks[0].dtype)
    for vertices, block in zip(groups, blocks, strict=True):
        array[:, vertices] = block
    return array


def _components(problem: Problem) -> tuple[int, Array]:
    """The components, where a bounded sum joins its vertices as edges do."""
    if not problem.has_sums:
        return components(problem)
    if problem.sums.sizes.max() == problem.n:
        return 1, np.zeros(problem.n, np.int32)
    return components(Problem(problem.ties, problem.palette))


class Components(Split):
    def __init__(self, problem: Problem, task: str, count: int, groups: Sequence[Array]) -> None:
        self.problem, self.groups = problem, groups
        self.summary = f"split into {count:,} components"
        self.parts = [problem.restricted(group) for group in groups]
        if task == "count":
            distinct = DistinctParts()
            places = [distinct.place_of(part) for part in self.parts]
            self.parts, self.repeats = distinct, np.bincount(places).tolist()

    def count(self, counts: Sequence[Count]) -> Count:
        powers = [power(count, times) for count, times in zip(counts, self.repeats, strict=True)]
        # A part's reason states its own error, so it must not read as that of all its copies.
        each = np.arange(len(counts)).repeat(self.repeats).tolist()
        return product(powers, weakest([counts[place].guarantee for place in each]))

    def sampler(self, samplers: Sequence[Sampler], counts: Sequence[Count]) -> Sampler:
        row_work = sum(sampler.row_work for sampler in samplers)
        guarantee = weakest([sampler.guarantee for sampler in samplers])
        return Composed(partial(_side_by_side, self.groups, samplers), row_work, guarantee)

    def marginals(
        self, marginals: Sequence[Array], counts: Sequence[Count], runtime: Runtime
    ) -> Array:
        array = np.empty((self.problem.n, self.problem.q))
        for group, part in zip(self.groups, marginals, strict=True):
            array[group] = part
        return array


def _split(problem: Problem, task: str, job: Job) -> Split | None:
    count, labels = _components(problem)
    if count == 1:
        return None
    sizes = np.bincount(labels)
    group = -np.ceil(np.log2(np.maximum(sizes, _TINY_COMPONENT)) / 2).astype(np.int16)
    largest = np.argsort(-sizes, kind="stable")[:_LONE_COMPONENTS]
    largest = largest[sizes[largest] > _TINY_COMPONENT]
    group[largest] = np.arange(largest.size)
    groups = [np.flatnonzero(group[labels] == number) for number in np.unique(group)]
    return Components(problem, task, count, groups) if len(groups) > 1 else None


def _split_all(problem: Problem, task: str, job: Job) -> Split | None:
    """Split a count into all its components, since each is easier to estimate and check alone."""
    if task != "count":
        return None
    count, labels = _components(problem)
    if count == 1 or count * costs.WIDE_PART > job.limit / 2:
        return None
    split = Components(problem, task, count, groups_of(labels))
    split.work = len(split.parts) * costs.WIDE_PART
    return split


_SUPPORTS = POTTS | {Feature.SUMS, Feature.GAPS}

REDUCTION = Reduction("components", When.ALWAYS, _split, _SUPPORTS, settles=True)
ONE_BY_ONE = Reduction("components", When.UNLESS_QUICK, _split_all, _SUPPORTS, settles=True)
