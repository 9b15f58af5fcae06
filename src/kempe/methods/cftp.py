"""Exact samples by coupling from the past, for q > 3Δ.

A block of updates bounds each vertex by a pair of colors, then sweeps a fixed number of times.
Blocks are drawn, ever further in the past, until one leaves a single coloring. That coloring then
runs through the blocks that failed. A block's length never depends on its own random bits.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from kempe.errors import BudgetError
from kempe.kernels.jit import Array
from kempe.kernels.methods import cftp
from kempe.methods.base import Job, Method, Offer, Sampler
from kempe.model.problem import Problem
from kempe.model.results import Guarantee
from kempe.runtime import SLICE, Runtime
from kempe.structure.degeneracy import degeneracy_order
from kempe.structure.obstacles import check_obstacles

GUARANTEE = Guarantee("exact", 0.0, "coupling from the past led every start to this one coloring")

# A failed block costs three more, and a sweep about halves the chance of that.
_OPEN_VERTICES_LEFT = 0.05
_CELLS_AT_ONCE = 2**16
_DRAW_WORK = 50_000.0


@dataclass(frozen=True)
class PerfectSampler:
    problem: Problem
    sweeps: int
    guarantee: Guarantee = GUARANTEE

    @cached_property
    def _sweep_work(self) -> float:
        graph = self.problem.graph
        far = 1 + math.log10(max(1.0, graph.n / 10**5)) / 2
        return far * (14.0 * graph.n + (1.6 if self.problem.q <= 64 else 3.2) * graph.m)

    @property
    def row_work(self) -> float:
        return 1.2 * (self.sweeps + 6) * self._sweep_work

    @cached_property
    def _schedule(self) -> tuple[Array, Array, Array]:
        """Each vertex's slack, the vertices by rising slack, and their places in that order."""
        slack = _slack(self.problem)
        # Small types sort by radix.
        order = np.argsort(slack.astype(np.min_scalar_type(self.problem.q)), kind="stable")
        rank = np.empty(slack.size, np.uint32)
        rank[order] = np.arange(slack.size, dtype=np.uint32)
        return slack, order, rank

    def draw(self, key: np.uint64, rows: int, runtime: Runtime) -> Array:
        rng = np.random.default_rng(key)
        array = np.empty((rows, self.problem.n), self.problem.dtype)
        at_once = max(1, _CELLS_AT_ONCE // self.problem.n)
        for first in range(0, rows, at_once):
            count = min(at_once, rows - first)
            array[first : first + count] = self._from_the_past(rng, count, self.sweeps, runtime)
        return array

    def _from_the_past(
        self, rng: np.random.Generator, rows: int, sweeps: int, runtime: Runtime
    ) -> Array:
        # The blocks double in length, so this recursion is as deep as the logarithm of the work.
        keys = rng.bit_generator.random_raw(rows)
        nothing = np.empty((0, self.problem.n), self.problem.dtype)
        pairs = self.run_block(keys, sweeps, nothing, runtime)
        colors = pairs[:, :, 0]
        failed = np.flatnonzero((colors != pairs[:, :, 1]).any(axis=1))
        if failed.size:
            earlier = self._from_the_past(rng, failed.size, 2 * sweeps + 1, runtime).copy()
            self.run_block(keys[failed], sweeps, earlier, runtime)
            colors[failed] = earlier
        return colors

    def run_block(self, keys: Array, sweeps: int, colors: Array, runtime: Runtime) -> Array:
        """Each key's block: return the (rows, n, 2) bounds, and move `colors` if it has rows."""
        problem, (slack, order, rank) = self.problem, self._schedule
        graph = problem.graph.indptr, problem.graph.indices, problem.lists, problem.q
        pairs = np.empty((keys.size, problem.n, 2), problem.dtype)
        barred = problem.q - int(slack.min(initial=problem.q, where=slack > 0))
        # A set with a row for every color has no collisions.
        size = 1 << min(problem.q - 1, max(1000, 4 * barred)).bit_length()
        seen, taken = np.zeros((2, size + 1, 2), np.int64)
        scratch = seen, taken, np.empty(3 * barred + 1, np.int64)
        step_work = keys.size * self._sweep_work / problem.n
        # Moving a coloring, each neighbor's update reads that neighbor's own neighbors.
        sweeps_worth = 6 + problem.graph.m // problem.n * (len(colors) > 0)
        for span in _slices(problem.n, sweeps_worth * step_work, runtime):
            cftp.narrow(graph, slack, order, rank, keys, pairs, colors, *scratch, *span)
        for span in _slices(sweeps * problem.n, step_work, runtime):
            cftp.contract(graph, slack, keys, pairs, colors, taken, *span)
        return pairs


def _slices(steps: int, step_work: float, runtime: Runtime) -> Iterator[tuple[int, int]]:
    for first, last in pairwise([*range(0, steps, math.ceil(SLICE / step_work)), steps]):
        yield first, last
        runtime.advance((last - first) * step_work)


def _slack(problem: Problem) -> Array:
    return np.where(problem.list_sizes > 1, problem.list_sizes - problem.graph.degrees, 0)


def _most_barred(problem: Problem) -> int:
    """Δ, with each color missing from a list as one more neighbor, and fixed vertices left out."""
    if not problem.has_lists:
        return problem.graph.max_degree
    sizes = problem.list_sizes
    return int((problem.graph.degrees + problem.q - sizes).max(initial=0, where=sizes > 1))


def _sweeps(problem: Problem, barred: int) -> int:
    """A guess at the sweeps after which a block most likely leaves one coloring."""
    graph, q = problem.graph, problem.q
    if not barred or not graph.m:
        return 0
    # Doubt spreads as the adjacency matrix's top eigenvalue says, and these two lie below that.
    counts = np.bincount(graph.degrees)[1:]
    degrees = np.arange(1, counts.size + 1)
    degree = math.exp(float((counts * degrees * np.log(degrees)).sum()) / (2 * graph.m))
    if degree < 0.8 * barred:
        degree = max(degree, degeneracy_order(problem)[1])
    degree = min(degree, barred)
    growth = 2 * degree / (q - degree) * (1 - 1 / q) ** (degree - 1)
    # Half the neighbors were updated earlier in the same sweep.
    shrink = growth / (2 - growth)
    open_at_first = graph.n * 1.3 * degree / (q - degree)
    return max(0, math.ceil(math.log(_OPEN_VERTICES_LEFT / open_at_first) / math.log(shrink)))


def _offer(problem: Problem, job: Job) -> Offer[Sampler]:
    barred = _most_barred(problem)
    if problem.q <= 3 * barred:
        lists = ", where a color missing from a list counts as a neighbor" * problem.has_lists
        raise BudgetError(f"it needs q > 3Δ = {3 * barred:,}{lists}")
    check_obstacles(problem)
    sampler = PerfectSampler(problem, _sweeps(problem, barred))
    work = job.size * sampler.row_work + _DRAW_WORK
    return Offer(work, f"q > 3Δ = {3 * barred:,}", lambda key, limit, runtime: sampler)


def _least_colors(problem: Problem) -> int | None:
    return None if problem.has_lists else 3 * problem.graph.max_degree + 1


METHOD = Method("cftp", "exact", sample=_offer, least_colors=_least_colors)
