"""The comparison of two reversible chains by canonical paths, after Diaconis and Saloff-Coste.

It is Proposition 3 and Corollary 1 of the chordal-graph paper.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from math import inf
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array, diags_array

from kempe.errors import InputError
from kempe.theory.bound import Bound
from kempe.theory.spectrum import inverse, matrix_gap
from kempe.typing import Array

WeightedPaths = Iterable[tuple[float, Sequence[int]]]
_ROUNDING = 1e-9


@dataclass(frozen=True, eq=False)
class Comparison:
    """The congestion of canonical paths, and the bound on a relaxation time that it gives.

    `congestion[x, y]` is the flow that the paths send through the transition from x to y, each path
    weighted by its length, over that transition's own stationary flow. `relaxation` is the chain's
    relaxation time beside its bound: `max_congestion` × `other_relaxation_time`, times the largest
    ratio of the two stationary laws.
    """

    congestion: csr_array = field(repr=False)
    max_congestion: float
    other_relaxation_time: float
    relaxation: Bound


def compare_chains(
    matrix: Any,
    other: Any,
    paths: WeightedPaths | None = None,
    *,
    stationary: ArrayLike | None = None,
    other_stationary: ArrayLike | None = None,
) -> Comparison:
    """Bound a reversible chain's relaxation time by that of another on the same states.

    Each move of the other chain is routed along weighted paths of the first, and the bound is the
    other's relaxation time × the paths' congestion. This is Proposition 3 of the chordal-graph
    paper.

    Parameters
    ----------
    matrix : array or sparse matrix
        The transition matrix of the chain to bound.
    other : array or sparse matrix
        The transition matrix of a chain on the same states.
    paths : iterable of (weight, states), optional
        Paths of `matrix`. The weights between the ends of each move of `other` add up to at least
        1. By default each move is its own path, which is Corollary 1.
    stationary : array_like, optional
        The stationary law of `matrix`. The default is uniform.
    other_stationary : array_like, optional
        The stationary law of `other`. The default is `stationary`.

    Returns
    -------
    Comparison
        Each transition's `.congestion`, and the bound `.relaxation`.

    Examples
    --------
    >>> line = [[0.5, 0.5, 0], [0.5, 0, 0.5], [0, 0.5, 0.5]]
    >>> paths = [(1, p) for p in ([0, 1], [1, 0], [1, 2], [2, 1], [0, 1, 2], [2, 1, 0])]
    >>> compare_chains(line, np.full((3, 3), 1 / 3), paths).relaxation
    relaxation time = 2 ≤ 2
    """
    matrix, law = _reversible("matrix", matrix, stationary)
    other_stationary = stationary if other_stationary is None else other_stationary
    other, other_law = _reversible("other", other, other_stationary)
    if matrix.shape != other.shape:
        raise InputError(f"matrix has {law.size} states, but other has {other_law.size}")
    demand = diags_array(other_law) @ (other - diags_array(other.diagonal()))
    load = demand if paths is None else _routed(demand.todok(), paths)
    return comparison_of(matrix, other, csr_array(load), law, other_law)


def comparison_of(
    matrix: csr_array, other: csr_array, load: csr_array, law: Array, other_law: Array
) -> Comparison:
    """Bound the relaxation time of `matrix` by that of `other` and the paths' congestion.

    `law` and `other_law` are their stationary laws. `load[u, v]` is the flow of canonical paths
    through the transition from u to v of `matrix`: a path from x to y adds its weight × its length
    × `other_law[x]` × `other[x, y]` to each of its transitions.
    """
    congestion = load.tocoo()
    congestion.eliminate_zeros()
    if congestion.nnz:
        capacities = law[congestion.row] * matrix[congestion.row, congestion.col]
        if not capacities.all():
            x, y = congestion.row[capacities.argmin()], congestion.col[capacities.argmin()]
            raise InputError(f"a path steps from state {x} to {y}, which matrix never does")
        congestion.data = congestion.data / capacities
    worst = float(congestion.data.max(initial=0)) if law.size > 1 else 1.0
    other_time = inverse(matrix_gap(other, other_law))
    bound = other_time * worst * float((law / other_law).max()) if other_time < inf else inf
    relaxation = Bound("relaxation time", inverse(matrix_gap(matrix, law)), "≤", bound)
    return Comparison(congestion.tocsr(), worst, other_time, relaxation)


def _routed(demand: Any, paths: WeightedPaths) -> Any:
    """Route the flow `demand[x, y]` along the weighted `paths` from state x to state y.

    Return a sparse matrix with, for each transition, the sum of weight × length × demand over the
    paths through it. The paths of each pair with a demand must weigh at least 1 in all.
    """
    load, size = type(demand)(demand.shape), demand.shape[0]
    weights: defaultdict[tuple[int, int], float] = defaultdict(float)
    for weight, states in paths:
        if not (weight >= 0 and len(states) and all(x in range(size) for x in states)):
            raise InputError(f"a path is (weight ≥ 0, states below {size}), not {weight, states}")
        weights[states[0], states[-1]] += weight
        for step in pairwise(states):
            load[step] += weight * (len(states) - 1) * demand[states[0], states[-1]]
    for x, y in zip(*demand.nonzero(), strict=True):
        if weights[x, y] < 1 - _ROUNDING:
            raise InputError(f"the paths from state {x} to {y} weigh {weights[x, y]:g}, below 1")
    return load


def _reversible(name: str, given: Any, stationary: ArrayLike | None) -> tuple[csr_array, Array]:
    """The user's transition matrix and stationary law, if they satisfy detailed balance."""
    try:
        matrix = csr_array(given, dtype=float, copy=True)
    except (TypeError, ValueError):
        raise InputError(f"{name} must be a dense or sparse matrix of numbers") from None
    # SciPy's graph searches would take a stored 0 for a transition.
    matrix.eliminate_zeros()
    size = matrix.shape[0]
    if matrix.shape != (size, size) or not size:
        raise InputError(f"{name} must be square, not of shape {matrix.shape}")
    if matrix.min() < -_ROUNDING or not np.allclose(matrix.sum(axis=1), 1):
        raise InputError(f"each row of {name} must be a probability law")
    law = np.full(size, 1 / size) if stationary is None else np.asarray(stationary, float)
    if law.shape != (size,) or law.min() <= 0 or not np.isclose(law.sum(), 1):
        raise InputError(f"the stationary law of {name} needs {size} positive terms with sum 1")
    flow = diags_array(law) @ matrix
    if abs(flow - flow.T).max() > _ROUNDING * law.max():
        raise InputError(f"{name} is not reversible for its stationary law")
    return matrix, law
