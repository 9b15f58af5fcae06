"""A recursive coupling of two laws that differ in one vertex's color, as an exact joint law.

See section 4.1 of the random-graph paper.
"""

from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np

from kempe.arguments import whole_number
from kempe.errors import InputError
from kempe.model.problem import Colors
from kempe.structure.breadth_first import breadth_first
from kempe.theory.bound import Bound
from kempe.theory.inputs import (
    ListKeywords,
    check_size,
    color_position,
    problem_of,
    vertex_position,
)
from kempe.theory.pinnings import MarginalLaw, law_of
from kempe.theory.states import StateSpace
from kempe.theory.transport import TransportProblem, hamming, other_columns
from kempe.typing import Array

MAX_FREE_VERTICES = 100
MAX_COUPLINGS = 50_000
MAX_CELLS = 50_000_000
_ROUNDING = 1e-12


@dataclass(frozen=True, eq=False, repr=False)
class DisagreementCoupling:
    """A coupling: `joint[i, j]` is the chance of the colorings `left[i]` and `right[j]`.

    `distance` is their mean Hamming distance, beside its bound from Lemma 4.5 of the random-graph
    paper. `optimal` is the least that any coupling reaches, which is the Wasserstein distance.
    """

    left: StateSpace
    right: StateSpace
    joint: Array
    distance: Bound
    optimal: float

    def __repr__(self) -> str:
        return f"<DisagreementCoupling: {self.optimal:.4g} ≤ {self.distance}>"


class _RecursiveCoupling:
    """Couples the two laws that give one vertex different colors, by a memoized recursion.

    Each step couples one free vertex at distance `radius`, and pins it. A pinning is an array with
    each vertex's fixed color, or -1 where it is free. `top` is the vertex at which the outermost
    two laws differ.
    """

    def __init__(self, law: MarginalLaw, radius: int, top: int) -> None:
        self.law, self.radius, self.top = law, radius, top
        self.known: dict[tuple[bytes, int, int, int], Array] = {}
        self.cells = 0
        # Lemma 4.5's terms, at their largest among the couplings that change the vertex `top`.
        self.influence = self.child_distance = 0.0

    def rows(self, pinning: Array) -> Array:
        """The numbers of the colorings that agree with a pinning."""
        pinned = pinning >= 0
        return np.flatnonzero((self.law.array[:, pinned] == pinning[pinned]).all(axis=1))

    def ball(self, pinning: Array, vertex: int) -> tuple[Array, Array]:
        """The unpinned vertices nearer to `vertex` than `radius`, and those exactly that far.

        Distances are in the subgraph induced on the unpinned vertices.
        """
        free = np.flatnonzero(pinning < 0)
        graph = self.law.problem.graph.subgraph(free)
        order, _, depth = breadth_first(graph, np.searchsorted(free, vertex), self.radius)
        return free[order[depth < self.radius]], free[order[depth == self.radius]]

    def moves(self, pinning: Array, vertex: int, a: int, b: int) -> Array:
        """Couple the laws with color a and with color b at `vertex`, both under `pinning`.

        Entry [i, j] of the result is the chance of the j-th coloring with b, given the i-th with a.
        """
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
            outsides = (np.delete(states[rows], inside, axis=1) for rows in (left, right))
            same = hamming(*outsides) == 0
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
        """The mean Hamming distance between the coupled colorings numbered `left` and `right`.

        The first is uniform, and `moves[i, j]` is the chance of `right[j]` given `left[i]`.
        """
        distances = hamming(self.law.array[left], self.law.array[right])
        return float((moves * distances).sum() / left.size)


def _pin(pinning: Array, vertex: int, color: int) -> Array:
    pinned = pinning.copy()
    pinned[vertex] = color
    return pinned


def _maximal_coupling(first: Array, second: Array) -> Array:
    """The joint law of two colors with these marginals that agree as often as possible."""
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
    **model: Unpack[ListKeywords],
) -> DisagreementCoupling:
    """Couple the uniform laws with `vertex` fixed to color a and to color b, recursively.

    This is the coupling of section 4.1 of the random-graph paper. Among the vertices at distance
    `radius`, it takes the one whose two marginals are nearest, couples its colors maximally, fixes
    it and goes on. A disagreement there starts a new coupling of the same kind. When no such vertex
    is left, the inside of the ball is resampled.

    Lemma 4.5 bounds the mean Hamming distance by |inside| + δ·H(|sphere|)·W. Here H is the harmonic
    number, δ the largest sum of total-variation distances on the sphere, and W the largest mean
    distance of a new coupling. Limits: those of `coupling_independence`, 100 free vertices, 50,000
    couplings, and 5·10⁷ pairs of colorings in them all.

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
    top, radius = vertex_position(problem.graph, vertex), whole_number("radius", radius, 2)
    ends = color_position(problem, a, "a"), color_position(problem, b, "b")
    check_size("free vertices", (problem.list_sizes > 1).sum(), MAX_FREE_VERTICES)
    law = law_of(problem)
    left, right = (np.flatnonzero(law.array[:, top] == color) for color in ends)
    if ends[0] == ends[1] or not (left.size and right.size):
        raise InputError(f"{a!r} and {b!r} must be two colors that vertex {vertex!r} can have")
    transport = TransportProblem(law, left, right, top, other_columns(law.support, top))
    transport.check()
    pinning = np.where(problem.list_sizes == 1, law.array[0].astype(np.int64), -1)
    recursion = _RecursiveCoupling(law, radius, top)
    moves = recursion.moves(pinning, top, *ends)
    inside, sphere = recursion.ball(pinning, top)
    harmonic = sum(1 / size for size in range(1, sphere.size + 1))
    bound = inside.size + recursion.influence * harmonic * recursion.child_distance
    distance = Bound("distance", recursion.distance(moves, left, right), "≤", bound)
    first, second = (StateSpace(problem, law.array[rows]) for rows in (left, right))
    return DisagreementCoupling(first, second, moves / left.size, distance, transport.distance())
