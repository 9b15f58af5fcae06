"""Coupling independence: the Wasserstein distance that a change of one vertex's color makes.

See Definition 1.3 of the random-graph paper.
"""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any, Unpack

import numpy as np
from scipy.optimize import linear_sum_assignment, linprog
from scipy.sparse import eye_array, kron, vstack

from kempe.model.problem import Colors
from kempe.theory.inputs import ListKeywords, check_size, problem_of
from kempe.theory.pinnings import MarginalLaw, Pinning, law_of
from kempe.theory.states import StateSpace
from kempe.typing import Array

MAX_PAIRS = 500_000
MAX_EQUAL_PAIRS = 16_000_000
MAX_SHARES = 20
MAX_CHANGES = 100_000
_ROUNDING = 1e-10


@dataclass(frozen=True)
class CouplingIndependence:
    """The largest Wasserstein distance `value` that a change of one vertex's color makes.

    It is between the laws in which `vertex` has each of the two `colors`, given the fixed colors
    `pinning`, and under Hamming distance. If no vertex has two possible colors, `value` is 0 and
    `vertex` and `colors` are None.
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


class TransportProblem:
    """Optimal transport, at the cost of Hamming distance, between two uniform laws.

    They are on the states of `law` numbered `left` and `right`, which give the vertex `column` two
    different colors. `others` gives equal numbers to states that agree at all other vertices.
    """

    def __init__(
        self, law: MarginalLaw, left: Array, right: Array, column: int, others: Array
    ) -> None:
        # Mass that both laws share need not move.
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
        """A lower and an upper bound on the Wasserstein distance, with no linear program.

        They are the sum of the vertices' total-variation distances, and the cost of coupling
        independently the mass that the two laws do not share.
        """
        total, indicators = self._supply.sum(), self._law.indicators
        if total == 0:
            return 1.0, 1.0
        given = np.einsum("i,ivc->vc", self._supply, indicators[self._sources])
        taken = np.einsum("i,ivc->vc", self._demand, indicators[self._sinks])
        lower = abs(given - taken).sum(axis=1) / 2
        upper = total - (given * taken).sum(axis=1) / total
        lower[self._column] = upper[self._column] = self._unit
        return float(lower.sum() / self._unit), float(upper.sum() / self._unit)

    def check(self) -> float:
        """Return the number of source–sink pairs over its limit, or raise TooLargeError above 1."""
        pairs = self._sources.size * self._sinks.size
        limit = MAX_EQUAL_PAIRS if self._equal else MAX_PAIRS
        check_size("pairs of colorings to couple", pairs, limit)
        return pairs / limit

    def distance(self) -> float:
        """The Wasserstein distance, counting the pinned vertex, by a linear program."""
        if self._sources.size == 0:
            return 1.0
        self.check()
        costs = hamming(self._law.array[self._sources], self._law.array[self._sinks]) - 1
        if self._equal:
            cost = costs[linear_sum_assignment(costs)].sum() * self._supply[0]
            return 1 + float(cost / self._unit)
        sources, sinks = costs.shape
        sent = kron(eye_array(sources), np.ones((1, sinks)))
        sums = vstack([sent, kron(np.ones((1, sources)), eye_array(sinks))])
        masses = np.concatenate([self._supply, self._demand])
        result = linprog(costs.ravel(), A_eq=sums, b_eq=masses, options={"presolve": False})
        return 1 + float(result.fun / self._unit)


def other_columns(space: StateSpace, column: int) -> Array:
    """Number the states so that those which agree at every vertex but `column` share a number."""
    return space.groups(other for other in range(space.problem.n) if other != column)


def _changes(law: MarginalLaw, worst: bool) -> Iterator[tuple[Pinning, Array, int, int, int]]:
    """Yield each way to change one vertex's color, as (pinning, its states, vertex, a, b).

    The vertex is a column of `law.array`, and a < b are two of its possible colors, up to renaming.
    Unless `worst`, only the empty pinning is used.
    """
    for pinning, rows in law.pinnings(worst):
        for column in range(law.vertices.size):
            if column not in pinning:
                for a in law.unlike_colors(column, rows, pinning.values()):
                    for b in law.unlike_colors(column, rows, [*pinning.values(), a]):
                        if a < b:
                            yield pinning, rows, column, a, b


def largest_distance(law: MarginalLaw, worst: bool) -> CouplingIndependence:
    """Find the largest Wasserstein distance that a change of one vertex's color makes in `law`.

    With `worst`, other vertices may be pinned to any colors. A linear program is solved only where
    its upper bound exceeds the largest distance so far.
    """
    changes = list(islice(_changes(law, worst), MAX_CHANGES + 1))
    check_size("pairs of pinnings", len(changes), MAX_CHANGES)
    others = [other_columns(law.support, column) for column in range(law.vertices.size)]

    def transport(number: int) -> TransportProblem:
        _, rows, column, a, b = changes[number]
        colors = law.array[rows, column]
        return TransportProblem(law, rows[colors == a], rows[colors == b], column, others[column])

    if not changes:
        return CouplingIndependence(0.0, None, None, {})
    problems = map(transport, range(len(changes)))
    shares, lower, upper = np.array([(each.check(), *each.bounds()) for each in problems]).T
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
    graph: Any, colors: Colors, *, worst: bool = False, **model: Unpack[ListKeywords]
) -> CouplingIndependence:
    """The most vertices that a change of one vertex's color must change, on average.

    That is the largest Wasserstein distance, under Hamming distance, between the uniform laws with
    one vertex fixed to each of two colors. That vertex counts too. With `worst`, it is the largest
    under any pinning of further vertices, as in Definition 1.3 of the random-graph paper.

    The limits are those of `spectral_independence`, and on the pairs of colorings to couple once
    the mass that both laws share is set aside: 500,000, or 1.6·10⁷ where the two colors are equally
    likely, and 20 times that in all.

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
