"""The order of a systematic scan, and the problem renumbered in that order."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kempe.kernels.chains.lanes import LOOKAHEAD
from kempe.kernels.jit import Array
from kempe.kernels.problem_arrays import ProblemArrays
from kempe.kernels.structure.orders import first_fit
from kempe.model.problem import Problem, fact

# A thread takes about this many neighbors' worth of an independent set at a time.
_CHUNK = 12_000


@fact
def _independent_sets(problem: Problem) -> Array:
    """The number of each vertex's set, in a first-fit partition into independent sets."""
    graph = problem.graph
    sets = np.empty(graph.n, np.int32)
    first_fit(graph.indptr, graph.indices, sets, np.full(graph.max_degree + 1, -1, np.int32))
    return sets


def scan_order(problem: Problem) -> Array:
    """One independent set after another; by degree within each, which the CPU can predict."""
    degrees = np.minimum(problem.graph.degrees, 255)
    rank = (_independent_sets(problem).astype(np.int64) << 8) | degrees
    rank = rank.astype(np.min_scalar_type(rank.max(initial=0)))
    return np.argsort(rank, kind="stable").astype(np.uint32)


@dataclass(frozen=True)
class Layout:
    """Row i is vertex `order[i]`, and `set_bounds` are the rows at which independent sets start."""

    order: Array
    indptr: Array
    indices: Array
    lists: Array
    q: int
    dtype: np.dtype
    set_bounds: Array

    @property
    def n(self) -> int:
        return self.order.size

    @property
    def mean_degree(self) -> float:
        return int(self.indptr[-1]) / max(self.n, 1)

    @cached_property
    def arrays(self) -> ProblemArrays:
        """What every chain kernel takes first."""
        return ProblemArrays(self.indptr, self.indices, self.lists, self.q)

    @cached_property
    def rows(self) -> Array:
        """The row of each vertex."""
        rows = np.empty_like(self.order)
        rows[self.order] = np.arange(self.n, dtype=np.uint32)
        return rows

    @cached_property
    def chunks(self) -> tuple[Array, Array]:
        """The bounds of the threads' chunks, and the first chunk of each one's independent set."""
        load = self.indptr + 8 * np.arange(self.n + 1)
        cuts = np.searchsorted(load, np.arange(0, load[-1], _CHUNK))
        bounds = np.union1d(cuts, self.set_bounds)
        sets = np.searchsorted(self.set_bounds, bounds[:-1], "right") - 1
        return bounds, np.searchsorted(bounds, self.set_bounds[sets])


@fact
def layout_of(problem: Problem) -> Layout:
    order = scan_order(problem)
    indptr, indices = problem.graph.renamed_rows(order, spare=LOOKAHEAD)
    lists = problem.lists[order] if problem.has_lists else problem.lists
    set_bounds = np.append(0, np.bincount(_independent_sets(problem)).cumsum())
    return Layout(order, indptr, indices, lists, problem.q, problem.dtype, set_bounds)
