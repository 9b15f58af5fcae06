"""Coupling independence: the Wasserstein distance that a change of one pinned color makes."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np
from scipy.optimize import linear_sum_assignment, linprog
from scipy.sparse import eye_array, kron, vstack

from kempe.model.keywords import Model
from kempe.model.problem import Colors
from kempe.theory.pinnings import Law, Pinning, law_of
from kempe.theory.states import StateSpace, check_size, problem_of
from kempe.typing import Array

MAX_PAIRS = 500_000
MAX_EQUAL_PAIRS = 16_000_000
MAX_SHARES = 20
MAX_CHANGES = 100_000
_ROUNDING = 1e-10


@dataclass(frozen=True)
class CouplingIndependence:
    """The Wasserstein distance `value` between `vertex` having each of `colors`, given `pinning`.

    If no vertex has two possible colors, `value` is 0 and `vertex` and `colors` are None.
    """

    value: float
    vertex: Hashable | None
    colors: tuple[Hashable, Hashable] | None
    pinning: dict[Hashable, Hashable]


def hamming(left: Array, right: Array) -> Array:
    """The number of columns in which each row of `left` differs from each row of `right`."""
    distances = np.zeros((len(left), len(right)), np.int16)
    for first, second in zip(left.T, right.T, strict=True):
        distances += first[:, None] != second
    return distances


class Transport:
    """Moving the uniform law on some rows to that on others, at the cost of Hamming distance."""

    def __init__(self, law: Law, left: Array, right: Array, column: int, others: Array) -> None:
        # `others` numbers the rows by all but the pinned column. Common mass need not move.
        _, first, state = np.unique(
            others[np.concatenate([left, right])], return_index=True, return_inverse=True
        )
        excess = np.bincount(state, np.repeat([right.size, -left.size], [left.size, right.size]))
        rows = np.concatenate([left, right])[first]
        self._law, self._column = law, column
        self._sources, self._sinks = rows[excess > 0], rows[excess < 0]
        self._supply, self._demand = excess[excess > 0], -excess[excess < 0]
        self._unit, self._equal = left.size * right.size, left.size == right.size

    def bounds(self) -> tuple[float, float]:
        """The sum of the marginals' distances, and the cost of moving the rest independently."""
        total, indicators = self._supply.sum(), self._law.indicators
        if total == 0:
            return 1.0, 1.0
        given = np.einsum("i,ivc->vc", self._supply, indicators[self._sources])
        taken = np.einsum("i,ivc->vc", self._demand, indicators[self._sinks])
        lower, upper = (
            abs(given - taken).sum(axis=1) / 2,
            total - (given * taken).sum(axis=1) / total,
        )
        lower[self._column] = upper[self._column] = self._unit
        return float(lower.sum() / self._unit), float(upper.sum() / self._unit)

    def check(self) -> float:
        """Refuse a problem too large to solve, or return its share of the limit."""
        pairs = self._sources.size * self._sinks.size
        limit = MAX_EQUAL_PAIRS if self._equal else MAX_PAIRS
        check_size("pairs of colorings to couple", pairs, limit)
        return pairs / limit

    def distance(self) -> float:
        """W₁, counting the pinned vertex."""
        if self._sources.size == 0:
            return 1.0
        self.check()
        costs = hamming(self._law.array[self._sources], self._law.array[self._sinks]) - 1
        if self._equal:
            return 1 + float(
                costs[linear_sum_assignment(costs)].sum() * self._supply[0] / self._unit
            )
        sources, sinks = costs.shape
        sums = vstack(
            [
                kron(eye_array(sources), np.ones((1, sinks))),
                kron(np.ones((1, sources)), eye_array(sinks)),
            ]
        )
        masses = np.concatenate([self._supply, self._demand])
        result = linprog(costs.ravel(), A_eq=sums, b_eq=masses, options={"presolve": False})
        return 1 + float(result.fun / self._unit)


def other_columns(space: StateSpace, column: int) -> Array:
    """Number the states by their colors everywhere else."""
    return space.groups(other for other in range(space.problem.n) if other != column)


def _changes(law: Law, worst: bool) -> Iterator[tuple[Pinning, Array, int, int, int]]:
    for pinning, rows in law.pinnings(worst):
        for column in range(law.vertices.size):
            if column not in pinning:
                for a in law.unlike_colors(column, rows, pinning.values()):
                    for b in law.unlike_colors(column, rows, [*pinning.values(), a]):
                        if a < b:
                            yield pinning, rows, column, a, b


def largest_distance(law: Law, worst: bool) -> CouplingIndependence:
    """The coupling independence of a uniform law, unpinned or under the worst pinning."""
    changes = []
    for change in _changes(law, worst):
        changes.append(change)
        check_size("pairs of pinnings", len(changes), MAX_CHANGES)
    others = [other_columns(law.support, column) for column in range(law.vertices.size)]

    def transport(number: int) -> Transport:
        _, rows, column, a, b = changes[number]
        colors = law.array[rows, column]
        return Transport(law, rows[colors == a], rows[colors == b], column, others[column])

    if not changes:
        return CouplingIndependence(0.0, None, None, {})
    bounds = []
    for number in range(len(changes)):
        problem = transport(number)
        bounds.append((problem.check(), *problem.bounds()))
    shares, lower, upper = np.array(bounds).T
    best = int(lower.round(12).argmax())
    value = float(lower[best])
    check_size("times the limit on pairs, in all", shares[upper > value].sum(), MAX_SHARES)
    for number in np.argsort(-upper, kind="stable").tolist():
        if upper[number] <= value + _ROUNDING:
            break
        if (distance := transport(number).distance()) > value + _ROUNDING:
            value, best = distance, number
    pinning, _, column, a, b = changes[best]
    colors = law.problem.palette[a], law.problem.palette[b]
    return CouplingIndependence(value, law.support.nodes[column], colors, law.labeled(pinning))


def coupling_independence(
    graph: Any, colors: Colors, *, worst: bool = False, **model: Unpack[Model]
) -> CouplingIndependence:
    """The largest W₁ between the laws with one vertex at two colors, given `fixed`.

    The cost is Hamming distance, that vertex included. With `worst`, all further pinnings count,
    as in Definition 1.3. Limits: as `spectral_independence`, and once common mass is set aside,
    500,000 pairs of colorings to couple, or 1.6·10⁷ where the two colors are equally likely,
    and 20 times that in all.

    Parameters
    ----------
    graph : graph-like
        Any graph that `kempe.sample` takes.
    colors : int or iterable
        The number of colors q, or their names.
    worst : bool
        Whether to take the largest value over all further pinnings.
    **model
        `lists`, `fixed` and `forbidden`, as in `kempe.Model`.

    Returns
    -------
    CouplingIndependence
        The `.value`, and the `.vertex`, `.colors` and `.pinning` that reach it.

    Examples
    --------
    >>> coupling_independence([("a", "b")], 3)
    CouplingIndependence(value=1.5, vertex='a', colors=(0, 1), pinning={})
    """
    return largest_distance(law_of(problem_of(graph, colors, **model)), worst)
