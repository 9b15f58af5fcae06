"""Split a problem into its connected components. Small components are grouped into one part."""

from collections.abc import Sequence

import numpy as np

from kempe.methods.base import Job
from kempe.model.problem import POTTS, Feature, Problem
from kempe.reductions.base import Reduction, Split, When
from kempe.reductions.parts import DistinctParts, groups_of
from kempe.reductions.product import Product
from kempe.runtime import costs
from kempe.structure.components import components
from kempe.typing import Array

# Past this many, components share a part with those of like size: each part costs a plan.
_LONE_COMPONENTS = 48
_TINY_COMPONENT = 16


def _components(problem: Problem) -> tuple[int, Array]:
    """Return the number of connected components, and each vertex's component.

    Vertices that appear in the same quota or other bounded sum count as connected.
    """
    if not problem.has_sums:
        return components(problem)
    if problem.sums.sizes.max() == problem.n:
        return 1, np.zeros(problem.n, np.int32)
    return components(Problem(problem.ties, problem.palette))


class Components(Product):
    """A split with a part for each of the `groups` of vertices, which are unions of components."""

    def __init__(self, problem: Problem, task: str, count: int, groups: Sequence[Array]) -> None:
        super().__init__(problem)
        self.summary, self.places = f"split into {count:,} components", groups
        self.parts = [problem.restricted(group) for group in groups]
        if task == "count":
            distinct = DistinctParts()
            numbers = [distinct.place_of(part) for part in self.parts]
            self.parts, self.repeats = distinct, np.bincount(numbers).tolist()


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
