"""Coupling from the past with Huber's bounding chain, for lists stored as arrays of colors.

Its cost depends on the lists' sizes, and not on q.
"""

from dataclasses import dataclass
from itertools import count

import numpy as np

from kempe.errors import NotApplicableError, TooExpensiveError
from kempe.kernels.methods.cftp.short_lists import UNKNOWN, Instance, Sets, sweep
from kempe.kernels.rng import subkey
from kempe.methods.base import Job, Offer, Sampler
from kempe.model.lists import ShortLists
from kempe.model.problem import Problem
from kempe.model.results import Guarantee
from kempe.runtime import SLICE, Runtime, costs
from kempe.typing import Array

_SWEEPS = 4, 8, 16
_TRIAL_SHARE = 0.1


def _sweep_work(problem: Problem) -> float:
    """The mean work of the first few sweeps, in which bounding sets are as large as degrees."""
    degrees = problem.graph.degrees + 1.0
    return costs.SHORT_LISTS_SWEEP + float(degrees @ (20 + degrees**2 / 8))


@dataclass(frozen=True)
class _Sampler:
    problem: Problem
    lists: ShortLists
    sweeps: int
    guarantee: Guarantee

    @property
    def row_work(self) -> float:
        return self.sweeps * _sweep_work(self.problem)

    def ready(self, key: np.uint64, limit: float, runtime: Runtime) -> Sampler:
        return self

    def from_the_past(self, key: np.uint64, sweeps: int, runtime: Runtime) -> Array | None:
        """Run from `sweeps` sweeps in the past. Return the coloring if the chain coalesces."""
        graph, lists, work = self.problem.graph, self.lists, _sweep_work(self.problem)
        instance = Instance(
            graph.indptr, graph.indices, lists.q, lists.held, lists.starts, lists.colors
        )
        sets = Sets(np.full(graph.n, UNKNOWN), np.empty(graph.indices.size + graph.n, np.uint32))
        stride = int(graph.n * SLICE / work) + 1
        for ago in reversed(range(sweeps)):
            for first in range(0, graph.n, stride):
                last = min(first + stride, graph.n)
                sweep(instance, sets, first, last, subkey(key, ago))
                runtime.advance(work * (last - first) / graph.n)
        if (sets.sizes != 1).any():
            return None
        return sets.members[graph.indptr[:-1] + np.arange(graph.n)]

    def draw(self, key: np.uint64, rows: int, runtime: Runtime) -> Array:
        array = np.empty((rows, self.problem.n), self.problem.dtype)
        for number, row in enumerate(array):
            # Giving up on a slow row would bias the others, so it only ever looks further back.
            tries = (
                self.from_the_past(subkey(key, number), self.sweeps << doubling, runtime)
                for doubling in count()
            )
            row[:] = next(colors for colors in tries if colors is not None)
        return array


def offer(guarantee: Guarantee, problem: Problem, job: Job) -> Offer[Sampler]:
    """Offer the sampler if a trial coalesces, which shows that sampling will terminate."""
    lists = problem.stored_lists
    if not isinstance(lists, ShortLists) or not problem.list_sizes.all():
        raise NotApplicableError("")
    for sweeps in _SWEEPS:
        sampler = _Sampler(problem, lists, sweeps, guarantee)
        if max(job.size, 1 / _TRIAL_SHARE) * sampler.row_work > job.limit:
            break
        colors = sampler.from_the_past(np.uint64(0), sweeps, Runtime())
        if colors is not None and np.not_equal(*colors[problem.graph.edges.T]).all():
            summary = (
                f"over the lists' own colors, its sets shrink to one coloring in {sweeps} sweeps"
            )
            return Offer(job.size * sampler.row_work, summary, sampler.ready)
    raise TooExpensiveError("over the lists' own colors, its sets do not shrink soon enough")
