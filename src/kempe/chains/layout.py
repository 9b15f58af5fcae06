"""The order of a systematic scan, and the problem renumbered in that order."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kempe.kernels.chains.fetching import LOOKAHEAD
from kempe.kernels.chains.potts_updates import COLORS_AT_ONCE, Factors
from kempe.kernels.chains.updates import mask_width
from kempe.kernels.problem_arrays import ProblemArrays
from kempe.kernels.structure.orders import first_fit
from kempe.model.problem import UNIT_COUPLINGS, Problem, fact
from kempe.typing import Array

# A thread takes about this many neighbors' worth of an independent set at a time.
_CHUNK = 12_000
# Kernels take these for a beta of 0 and of infinity. In float64 they give the very same chances.
_LEAST_BETA, _MOST_BETA = 1e-200, 1e290


@fact
def _independent_sets(problem: Problem) -> Array:
    """The number of each vertex's set, in a first-fit partition into independent sets."""
    graph = problem.graph
    sets = np.empty(graph.n, np.int32)
    first_fit(graph.indptr, graph.indices, sets, np.full(graph.max_degree + 1, -1, np.int32))
    return sets


def scan_order(problem: Problem) -> Array:
    """The vertices by independent set, and by degree within each, which helps branch prediction."""
    degrees = np.minimum(problem.graph.degrees, 255)
    rank = (_independent_sets(problem).astype(np.int64) << 8) | degrees
    rank = rank.astype(np.min_scalar_type(rank.max(initial=0)))
    return np.argsort(rank, kind="stable").astype(np.uint32)


@dataclass(frozen=True, eq=False)
class Layout:
    """A problem's arrays with the vertices renumbered in scan order.

    Index i stands for vertex `order[i]`, and is called its row. `set_bounds` has the rows at which
    the scan's independent sets start, and then n. The coupling J of the edge at `indices[k]` is
    `unit * couplings[k]`, or just `unit` if `couplings` is empty, as it is when all are equal and
    finite. `log_weights` has the colors' log weights, less their maximum, in a row for each vertex,
    one row for all, or none.
    """

    order: Array
    indptr: Array
    indices: Array
    lists: Array
    q: int
    dtype: np.dtype
    set_bounds: Array
    beta: float
    unit: float
    couplings: Array
    log_weights: Array

    @property
    def n(self) -> int:
        return self.order.size

    @property
    def mean_degree(self) -> float:
        return int(self.indptr[-1]) / max(self.n, 1)

    @cached_property
    def max_degree(self) -> int:
        return int(np.diff(self.indptr).max(initial=0))

    @cached_property
    def arrays(self) -> ProblemArrays:
        """The renumbered adjacency arrays, the color lists and q, bundled for the kernels."""
        return ProblemArrays(self.indptr, self.indices, self.lists, self.q)

    @cached_property
    def _can_soften(self) -> bool:
        return bool(self.indptr[-1]) and (
            not self.couplings.size or self.couplings.min() < math.inf
        )

    def is_hard_at(self, beta: float) -> bool:
        """Whether every edge is hard at this inverse temperature."""
        return beta == math.inf or not self._can_soften

    def factors(self, beta: float) -> Factors:
        """Return the finite beta, couplings and log weights that kernels use at this `beta`."""
        if self.is_hard_at(beta):
            return Factors(_MOST_BETA, UNIT_COUPLINGS, self.log_weights)
        return Factors(max(beta * self.unit, _LEAST_BETA), self.couplings, self.log_weights)

    @cached_property
    def rows(self) -> Array:
        """The position of each vertex in scan order: the inverse of `order`.

        It is int64, since NumPy would copy any other type to index with it.
        """
        rows = np.empty(self.n, np.int64)
        rows[self.order] = np.arange(self.n)
        return rows

    @cached_property
    def chunks(self) -> tuple[Array, Array]:
        """A split of the scan into chunks of vertices, for threads that share one sweep.

        The first array has the chunks' boundaries in scan order; each chunk lies within one
        independent set. The second has, for each chunk, the number of the first chunk of that set.
        """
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
    shape = order, indptr, indices, lists, problem.q, problem.dtype, set_bounds
    unit, couplings = _couplings_in_order(problem, order, indptr)
    return Layout(*shape, problem.beta, unit, couplings, _log_weights_in_order(problem, order))


def _couplings_in_order(problem: Problem, order: Array, indptr: Array) -> tuple[float, Array]:
    couplings, graph = problem.couplings, problem.graph
    if not couplings.size:
        return 1.0, couplings
    if couplings.min() == couplings.max() < math.inf:
        return float(couplings[0]), UNIT_COUPLINGS
    shifts = graph.indptr[order].astype(np.int64) - indptr[:-1]
    return 1.0, couplings[np.repeat(shifts, graph.degrees[order]) + np.arange(couplings.size)]


def _log_weights_in_order(problem: Problem, order: Array) -> Array:
    """Return the colors' log weights in scan order, less each vertex's largest one.

    Rows are padded with zeros so that a whole SIMD vector can be loaded from each.
    """
    logs, q = problem.log_weights, problem.q
    if not problem.has_weights:
        return logs
    padded = np.zeros((len(logs), mask_width.py_func(q) if q <= COLORS_AT_ONCE else q))
    logs = logs[order] if len(logs) > 1 else logs
    np.subtract(logs, logs.max(axis=1, keepdims=True), out=padded[:, :q])
    return padded
