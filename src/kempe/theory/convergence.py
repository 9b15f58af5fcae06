"""The worst start's total-variation distance and the mixing time, by powers of the matrix."""

from collections.abc import Iterable, Iterator
from itertools import count, islice
from math import inf
from typing import Any, Unpack

import numpy as np
from scipy.sparse import vstack

from kempe.arguments import number_between, whole_number
from kempe.errors import BudgetError
from kempe.kernels.theory.laws import PANEL, push_panels
from kempe.model.keywords import Model
from kempe.model.problem import Colors
from kempe.runtime import SECOND, SLICE
from kempe.theory.spectrum import class_labels
from kempe.theory.states import StateSpace, check_size, problem_of
from kempe.theory.transitions import ExactChain, VertexSets, exact_chain
from kempe.typing import Array

MAX_CURVE_STATES = 200_000
# Colorings × starts: the table of all the laws that are followed at once.
MAX_TABLE = 50_000_000
_WORK_LIMIT = 60 * SECOND
_ROUNDING = 1e-12


def distinct_starts(space: StateSpace) -> Array:
    """One state for each orbit under permutations of the colors that no list tells apart."""
    kinds = space.problem.color_classes
    by_kind = np.argsort(kinds, kind="stable")
    ranks = np.empty_like(kinds)
    ranks[by_kind] = np.arange(kinds.size) - np.searchsorted(kinds[by_kind], kinds[by_kind])
    # Keep the states in which the colors of each kind first appear in ascending order.
    kept = np.arange(len(space))
    used = np.zeros((len(space), kinds.max() + 1), np.min_scalar_type(kinds.size))
    for column in space.array.T:
        kind, rank = kinds[column[kept]], ranks[column[kept]]
        seen = used[kept, kind]
        used[kept, kind] = seen + (rank == seen)
        kept = kept[rank <= seen]
    return kept


class Distances:
    """Iterate for the worst start's TV after 0, 1, 2, ... steps. `work` is one step's cost."""

    def __init__(self, chain: ExactChain) -> None:
        self._size, self._starts = len(chain.space), distinct_starts(chain.space)
        check_size("colorings × distinct starts", self._size * self._starts.size, MAX_TABLE)
        self._steps = [chain.random_step()] if chain.scan == "random" else list(chain.updates())
        self._panels = -(-self._starts.size // PANEL)
        entries = sum(step.nnz for step in self._steps) / len(self._steps)
        self.work = 200 + (5 * entries + 10 * self._size) * self._panels

    def class_sizes(self) -> Array:
        return np.bincount(class_labels(sum(self._steps[1:], self._steps[0]))[1])

    def steps_until(self, eps: float, limit: float) -> float:
        """The first step at which the distance is at most `eps`, or inf if that never comes."""
        if 1 - self.class_sizes().min() / self._size > eps:
            return inf
        for steps, distance in enumerate(self):
            if distance <= eps * (1 + _ROUNDING):
                break
            if steps * self.work > limit:
                message = f"the distance is still {distance:.3g} after {steps:,} steps"
                raise BudgetError(f"{message}; raise budget", steps)
        return steps

    def __iter__(self) -> Iterator[float]:
        yield 1 - 1 / self._size
        # Following the differences from uniform keeps small distances accurate.
        excess = np.full((self._panels, self._size * PANEL), -1 / self._size)
        panel, column = np.divmod(np.arange(self._panels * PANEL), PANEL)
        excess[panel, np.resize(self._starts, panel.size) * PANEL + column] += 1
        stack = vstack(self._steps, format="csr")
        rows = stack.indptr.astype(np.int64), stack.indices.astype(np.int32, copy=False), stack.data
        scratch = np.empty_like(excess[0]), np.empty(PANEL)
        stride = 2 * int(np.clip(SLICE / 4 / self.work, 1, 16))
        for first in count(0, stride):
            norms = np.zeros(stride)
            push_panels(*rows, first, excess, *scratch, norms)
            yield from (norms / 2).tolist()


def tv_curve(
    graph: Any,
    colors: Colors,
    steps: int,
    *,
    dynamics: str = "heat-bath",
    scan: str = "random",
    blocks: VertexSets = None,
    order: Iterable[Any] | None = None,
    budget: float = 1.0,
    **model: Unpack[Model],
) -> Array:
    """The total-variation distance from uniform of the worst start, after 0 to `steps` steps.

    Limits: 2·10⁵ colorings, 5·10⁷ for their number times that of the starts that differ by more
    than a renaming of colors, and `budget` minutes of work.

    Parameters
    ----------
    graph : graph-like
        Any graph that `kempe.sample` takes.
    colors : int or iterable
        The number of colors q, or their names.
    steps : int
        The number of updates to follow.
    dynamics : str
        The update rule, as in `kempe.Chain`.
    scan : {"random", "systematic"}
        Whether each update is at a random vertex, or at the next of a fixed sequence.
    blocks : iterable of iterables, optional
        The sets of vertices that block dynamics resamples, as in `kempe.Chain`.
    order : iterable, optional
        The sequence of vertices of a systematic scan. The default is `kempe.Chain`'s.
    budget : float
        The most work, in minutes of one core.
    **model
        `lists`, `fixed` and `forbidden`, as in `kempe.Model`.

    Returns
    -------
    numpy.ndarray
        The `steps` + 1 distances.

    Examples
    --------
    >>> tv_curve([(0, 1)], 2, 3, dynamics="kempe").tolist()
    [0.5, 0.25, 0.125, 0.0625]
    """
    steps, limit = whole_number("steps", steps), _WORK_LIMIT * number_between("budget", budget)
    problem = problem_of(graph, colors, **model)
    distances = Distances(exact_chain(problem, dynamics, scan, blocks, order, MAX_CURVE_STATES))
    if steps * distances.work > limit:
        needed = np.ceil(steps * distances.work / _WORK_LIMIT)
        raise BudgetError(f"{steps:,} exact steps need budget={needed:.0f}")
    return np.fromiter(islice(distances, steps + 1), float)


def mixing_time(
    graph: Any,
    colors: Colors,
    *,
    dynamics: str = "heat-bath",
    scan: str = "random",
    blocks: VertexSets = None,
    order: Iterable[Any] | None = None,
    eps: float = 0.25,
    budget: float = 1.0,
    **model: Unpack[Model],
) -> float:
    """The fewest steps after which every start is within `eps` of uniform; inf if reducible.

    A step is one update, under both scans. The limits are those of `tv_curve`.

    Parameters
    ----------
    graph : graph-like
        Any graph that `kempe.sample` takes.
    colors : int or iterable
        The number of colors q, or their names.
    dynamics : str
        The update rule, as in `kempe.Chain`.
    scan : {"random", "systematic"}
        Whether each update is at a random vertex, or at the next of a fixed sequence.
    blocks : iterable of iterables, optional
        The sets of vertices that block dynamics resamples, as in `kempe.Chain`.
    order : iterable, optional
        The sequence of vertices of a systematic scan. The default is `kempe.Chain`'s.
    eps : float
        The total-variation distance to reach.
    budget : float
        The most work, in minutes of one core.
    **model
        `lists`, `fixed` and `forbidden`, as in `kempe.Model`.

    Returns
    -------
    float
        The number of steps.

    Examples
    --------
    >>> mixing_time([(0, 1), (1, 2)], 3), mixing_time([(0, 1)], 2)
    (13, inf)
    """
    eps = number_between("eps", eps, _ROUNDING, 1)
    limit = _WORK_LIMIT * number_between("budget", budget)
    problem = problem_of(graph, colors, **model)
    chain = exact_chain(problem, dynamics, scan, blocks, order, MAX_CURVE_STATES)
    return Distances(chain).steps_until(eps, limit)
