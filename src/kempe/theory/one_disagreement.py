"""The recursive coupling of the random-graph paper's section 4.1, as an exact joint law."""

from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np

from kempe.arguments import whole_number
from kempe.errors import InputError
from kempe.model.keywords import Model
from kempe.model.names import positions_of
from kempe.model.problem import Colors
from kempe.theory.bound import Bound
from kempe.theory.neighborhoods import position_of, search
from kempe.theory.pinnings import Law, law_of
from kempe.theory.states import StateSpace, check_size, problem_of
from kempe.theory.transport import Transport, hamming, other_columns
from kempe.typing import Array

MAX_FREE_VERTICES = 100
MAX_COUPLINGS = 50_000
MAX_CELLS = 50_000_000
_ROUNDING = 1e-12


@dataclass(frozen=True, eq=False, repr=False)
class DisagreementCoupling:
    """`joint[i, j]` is the chance of the pair of colorings `left[i]` and `right[j]`.

    `distance` is their mean Hamming distance beside the bound of Lemma 4.5, and `optimal` is W₁.
    """

    left: StateSpace
    right: StateSpace
    joint: Array
    distance: Bound
    optimal: float

    def __repr__(self) -> str:
        return f"<DisagreementCoupling: {self.optimal:.4g} ≤ {self.distance}>"


class _Recursion:
    """A pinning has a color for each position, -1 where it is free."""

    def __init__(self, law: Law, radius: int, top: int) -> None:
        self.law, self.radius, self.top = law, radius, top
        self.known: dict[tuple[bytes, int, int, int], Array] = {}
        self.cells = 0
        # Lemma 4.5's terms, at their largest among the couplings that change the vertex `top`.
        self.influence = self.child_distance = 0.0

    def rows(self, pinning: Array) -> Array:
        pinned = pinning >= 0
        return np.flatnonzero((self.law.array[:, pinned] == pinning[pinned]).all(axis=1))

    def ball(self, pinning: Array, vertex: int) -> tuple[Array, Array]:
        """The inside and the sphere of the ball around a vertex, among the free ones."""
        free = np.flatnonzero(pinning < 0)
        graph = self.law.problem.graph.subgraph(free)
        order, _, depth = search(graph, np.searchsorted(free, vertex), self.radius)
        return free[order[depth < self.radius]], free[order[depth == self.radius]]

    def moves(self, pinning: Array, vertex: int, a: int, b: int) -> Array:
        """The chance of each coloring with b at the vertex, given each one with a."""
        key = pinning.tobytes(), vertex, a, b
        if key not in self.known:
            left, right = (self.rows(_pin(pinning, vertex, color)) for color in (a, b))
            if right.size == 0:
                raise InputError(
                    "the coupling passes through a pinning that no coloring extends; "
                    "one more color than neighbors at every free vertex rules that out"
                )
            self.cells += left.size * right.size
            check_size("pairs of colorings in the recursion", self.cells, MAX_CELLS)
            check_size("couplings in the recursion", len(self.known), MAX_COUPLINGS)
            self.known[key] = self._couple(pinning, vertex, a, b, left, right)
        return self.known[key]

    def _couple(
        self, pinning: Array, vertex: int, a: int, b: int, left: Array, right: Array
    ) -> Array:
        states, (inside, sphere) = self.law.array, self.ball(pinning, vertex)
        if sphere.size == 0:
            same = (
                hamming(*(np.delete(states[rows], inside, axis=1) for rows in (left, right))) == 0
            )
            return same / same.sum(axis=1, keepdims=True)
        first, second = self.law.marginals(left)[sphere], self.law.marginals(right)[sphere]
        distances = abs(first - second).sum(axis=1) / 2
        if vertex == self.top:
            self.influence = max(self.influence, float(distances.sum()))
        least = int(distances.round(12).argmin())
        chosen, chances = int(sphere[least]), _maximal_coupling(first[least], second[least])
        moves = np.zeros((left.size, right.size))
        for c, d in np.argwhere(chances > _ROUNDING).tolist():
            sources, targets = states[left, chosen] == c, states[right, chosen] == d
            if c == d:
                step = self.moves(_pin(pinning, chosen, d), vertex, a, b)
            else:
                step = self.moves(_pin(pinning, vertex, a), chosen, c, d)
                if vertex == self.top:
                    between = left[states[left, chosen] == d]
                    distance = self.distance(step, left[sources], between)
                    self.child_distance = max(self.child_distance, distance)
                step = step @ self.moves(_pin(pinning, chosen, d), vertex, a, b)
            moves[np.ix_(sources, targets)] = chances[c, d] / first[least, c] * step
        return moves

    def distance(self, moves: Array, left: Array, right: Array) -> float:
        """The mean Hamming distance of a coupling of these rows."""
        return float(
            (moves * hamming(self.law.array[left], self.law.array[right])).sum() / left.size
        )


def _pin(pinning: Array, vertex: int, color: int) -> Array:
    pinned = pinning.copy()
    pinned[vertex] = color
    return pinned


def _maximal_coupling(first: Array, second: Array) -> Array:
    common = np.minimum(first, second)
    apart = max(1 - common.sum(), _ROUNDING)
    return np.diag(common) + np.outer(first - common, second - common) / apart


def one_disagreement_coupling(
    graph: Any,
    colors: Colors,
    vertex: Any,
    a: Any,
    b: Any,
    *,
    radius: int = 2,
    **model: Unpack[Model],
) -> DisagreementCoupling:
    """Couple the laws with `vertex` at color a and at color b, by the recursion of section 4.1.

    It maximally couples the least influenced vertex at distance `radius`, pins it and goes on;
    a disagreement there starts a new coupling. When none is left, the ball's inside is redrawn.
    The bound is Lemma 4.5's, |inside| + δ·H(|sphere|)·W, with the largest total influence δ on the
    sphere and the largest distance W of a new coupling that occur. Limits: those of
    `coupling_independence`, 100 free vertices, 50,000 couplings and 5·10⁷ pairs in them all.

    Parameters
    ----------
    graph : graph-like
        Any graph that `kempe.sample` takes.
    colors : int or iterable
        The number of colors q, or their names.
    vertex : hashable
        The vertex at which the two laws differ.
    a : hashable
        Its color in the first law.
    b : hashable
        Its color in the second law.
    radius : int
        The radius of the ball, in edges.
    **model
        `lists`, `fixed` and `forbidden`, as in `kempe.Model`.

    Returns
    -------
    DisagreementCoupling
        The `.joint` law, and its mean Hamming `.distance` beside the bound.

    Examples
    --------
    >>> one_disagreement_coupling([(0, 1), (1, 2), (2, 3)], 4, 0, 0, 1)
    <DisagreementCoupling: 1.481 ≤ distance = 1.914 ≤ 2.272>
    """
    problem = problem_of(graph, colors, **model)
    top, radius = position_of(problem.graph, vertex, "vertex"), whole_number("radius", radius, 2)
    ends = positions_of([a, b], problem.palette, "no color").tolist()
    check_size("free vertices", (problem.list_sizes > 1).sum(), MAX_FREE_VERTICES)
    law = law_of(problem)
    left, right = (np.flatnonzero(law.array[:, top] == color) for color in ends)
    if ends[0] == ends[1] or not (left.size and right.size):
        raise InputError(f"{a!r} and {b!r} must be two colors that vertex {vertex!r} can have")
    transport = Transport(law, left, right, top, other_columns(law.support, top))
    transport.check()
    pinning = np.where(problem.list_sizes == 1, law.array[0].astype(np.int64), -1)
    recursion = _Recursion(law, radius, top)
    moves = recursion.moves(pinning, top, *ends)
    inside, sphere = recursion.ball(pinning, top)
    harmonic = sum(1 / size for size in range(1, sphere.size + 1))
    bound = inside.size + recursion.influence * harmonic * recursion.child_distance
    return DisagreementCoupling(
        StateSpace(problem, law.array[left]),
        StateSpace(problem, law.array[right]),
        moves / left.size,
        Bound("distance", recursion.distance(moves, left, right), "≤", bound),
        transport.distance(),
    )
