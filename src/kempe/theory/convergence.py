"""The worst start's total-variation distance and the mixing time, by powers of the matrix."""

from collections.abc import Iterator
from itertools import cycle, islice
from math import inf
from typing import Any, Unpack

import numpy as np

from kempe.arguments import number_between, whole_number
from kempe.errors import BudgetError
from kempe.model.problem import Colors
from kempe.runtime import SECOND
from kempe.theory.inputs import check_size
from kempe.theory.spectrum import class_labels
from kempe.theory.states import enumerate_states
from kempe.theory.transitions import ExactChain, ScanKeywords, chain_of
from kempe.typing import Array

MAX_CURVE_STATES = 200_000
# Colorings × starts: the table of all the laws that are followed at once.
MAX_TABLE = 50_000_000
_WORK_LIMIT = 60 * SECOND
_ROUNDING = 1e-12
# The laws of this many starts stay in the cache while they take a step together.
_LAWS_AT_ONCE = 64


class DistanceCurve:
    """Yields the worst start's total-variation distance from uniform after 0, 1, 2, ... steps.

    A step is one update of the chain, and `work` is the estimated nanoseconds that it takes to
    compute one.
    """

    def __init__(self, chain: ExactChain) -> None:
        # Starts that differ by a renaming of colors are equally far from uniform.
        starts = enumerate_states(chain.space.problem, orbits=True).array
        self._size, self._starts = len(chain.space), chain.space.index(starts)
        check_size("for colorings × distinct starts", self._size * len(starts), MAX_TABLE)
        self._steps = [chain.random_step()] if chain.scan == "random" else list(chain.updates())
        entries = sum(step.nnz for step in self._steps) / len(self._steps)
        self.work = 10_000 + (entries + 2 * self._size) * (len(starts) + 4) / 3

    def class_sizes(self) -> Array:
        """The number of states in each communicating class."""
        return np.bincount(class_labels(sum(self._steps[1:], self._steps[0]))[1])

    def steps_until(self, eps: float, limit: float) -> float:
        """The first step at which the distance is at most `eps`, or inf if that never comes.

        It raises BudgetError after an estimated `limit` nanoseconds of computing.
        """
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
        # Each column is a law minus the uniform one, which keeps small distances accurate.
        batches = np.array_split(self._starts, -(-self._starts.size // _LAWS_AT_ONCE))
        laws = [(np.arange(self._size)[:, None] == starts) - 1 / self._size for starts in batches]
        halves = np.full(self._size, 0.5)
        for step in cycle(self._steps):
            distance = 0.0
            for place, batch in enumerate(laws):
                laws[place] = step @ batch
                distance = max(distance, float((halves @ abs(laws[place])).max()))
            yield distance


def tv_curve(
    graph: Any, colors: Colors, steps: int, *, budget: float = 1.0, **chain: Unpack[ScanKeywords]
) -> Array:
    """The total-variation distance from uniform of the worst start, after 0 to `steps` steps.

    It is computed exactly, from the transition matrix. Limits: 2·10⁵ colorings; 5·10⁷ for colorings
    × starts, where starts that differ by a renaming of colors count once; and `budget` minutes of
    work.

    Parameters
    ----------
    graph : graph-like
        Any graph that `kempe.sample` takes.
    colors : int or iterable
        The number of colors q, or their names.
    steps : int
        The number of updates to follow.
    budget : float
        The most work, in minutes of one core.
    **chain
        `dynamics`, `scan`, `blocks`, `order`, `lists`, `fixed` and `forbidden`, as in
        `transition_matrix`.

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
    distances = DistanceCurve(chain_of(graph, colors, chain, MAX_CURVE_STATES))
    if steps * distances.work > limit:
        needed = np.ceil(steps * distances.work / _WORK_LIMIT)
        raise BudgetError(f"{steps:,} exact steps need budget={needed:.0f}")
    return np.fromiter(islice(distances, steps + 1), float)


def mixing_time(
    graph: Any,
    colors: Colors,
    *,
    eps: float = 0.25,
    budget: float = 1.0,
    **chain: Unpack[ScanKeywords],
) -> float:
    """The fewest steps after which every start's law is within `eps` of uniform.

    The distance is total variation, and a step is one update under both scans. The time is infinite
    if some communicating class is too small for its starts ever to come so near. The limits are
    those of `tv_curve`.

    Parameters
    ----------
    graph : graph-like
        Any graph that `kempe.sample` takes.
    colors : int or iterable
        The number of colors q, or their names.
    eps : float
        The total-variation distance to reach.
    budget : float
        The most work, in minutes of one core.
    **chain
        `dynamics`, `scan`, `blocks`, `order`, `lists`, `fixed` and `forbidden`, as in
        `transition_matrix`.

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
    return DistanceCurve(chain_of(graph, colors, chain, MAX_CURVE_STATES)).steps_until(eps, limit)
