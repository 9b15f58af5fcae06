"""The influence matrix, spectral independence and marginal boundedness (random-graph paper).

A pinning fixes the colors of some vertices, and the law is then conditioned on them.
"""

from collections.abc import Callable, Hashable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, Unpack

import numpy as np

from kempe.api import marginals
from kempe.errors import BudgetError, NoColoringError
from kempe.model.problem import Colors, Problem
from kempe.theory.inputs import ListKeywords, TooLargeError, as_keywords, check_size, problem_of
from kempe.theory.pinnings import MarginalLaw, law_of
from kempe.theory.transport import largest_distance
from kempe.typing import Array

MAX_SIDE = 2000


@dataclass(frozen=True)
class Extreme:
    """The largest or least `value` of a quantity, and a `pinning` under which it is reached.

    The pinning is `{vertex: color}` for the vertices that are fixed beyond the user's `fixed`.
    """

    value: float
    pinning: dict[Hashable, Hashable]
    compute_bound: Callable[[], float | None] = field(repr=False, compare=False)

    @cached_property
    def bound(self) -> float | None:
        """The proved bound on `value`, or None where its conditions fail. It is computed once."""
        return self.compute_bound()


def influence_matrix(graph: Any, colors: Colors, **model: Unpack[ListKeywords]) -> Array:
    """How far fixing one vertex's color shifts the marginal law of each other vertex.

    Entry [u, i, v, j] is P(v has color j | u has color i) − P(v has color j) in a uniform coloring,
    by positions in the nodes and the palette. It is 0 where u = v, or where u cannot have i. It
    needs exact marginals, as a small treewidth gives, and vertices × colors of 2,000 at most.

    Parameters
    ----------
    graph : graph-like
        Any graph that `kempe.sample` takes.
    colors : int or iterable
        The number of colors q, or their names.
    **model
        `lists`, `fixed` and `forbidden`, as in `kempe.Model`.

    Returns
    -------
    numpy.ndarray
        The influences, with shape (n, q, n, q).

    Examples
    --------
    >>> influence_matrix([("a", "b")], 2)[0, :, 1].tolist()
    [[-0.5, 0.5], [0.5, -0.5]]
    """
    problem = problem_of(graph, colors, **model)
    n, q = problem.n, problem.q
    check_size("for vertices × colors", n * q, MAX_SIDE)
    # One default budget is shared among all the pinnings.
    keywords = {**as_keywords(problem), "require": "exact", "budget": 1 / max(n * q, 1)}
    try:
        chances, influence = marginals(**keywords).array, np.zeros((n, q, n, q))
        # A marginal cannot tell an impossible color from a rare one, since it is rounded.
        for u, i in np.argwhere(problem.allowed()).tolist():
            with suppress(NoColoringError):
                influence[u, i] = marginals(**keywords, fixed={u: i}).array - chances
            influence[u, i, u] = 0
    except BudgetError as error:
        raise TooLargeError(f"too large for exact marginals: {error}") from None
    return influence


def _top_eigenvalue(law: MarginalLaw, rows: Array) -> float:
    """The largest eigenvalue of the influence matrix, given that the state is among `rows`."""
    chances = law.marginals(rows)
    owners, colors = np.nonzero(chances)
    roots, weights = np.sqrt(chances[owners, colors]), law.weights[rows]
    # It is similar to the correlation matrix of the indicators, less its diagonal blocks.
    scaled = law.indicators[rows][:, owners, colors] * np.sqrt(weights / weights.sum())[:, None]
    symmetric = scaled.T @ scaled / np.outer(roots, roots) - np.outer(roots, roots)
    symmetric[owners[:, None] == owners] = 0
    return float(np.linalg.eigvalsh(symmetric)[-1])


def spectral_constant(law: MarginalLaw, worst: bool) -> Extreme:
    """The largest eigenvalue of a law's influence matrix, unpinned or under the worst pinning."""
    side = law.vertices.size * law.problem.q
    check_size("for vertices × colors", side, MAX_SIDE)
    pinnings = law.pinnings(worst)
    check_size("steps to find the eigenvalues", len(pinnings) * side**3, 10 * MAX_SIDE**3)
    values = ((_top_eigenvalue(law, rows), pinning) for pinning, rows in pinnings)
    value, pinning = max(values, key=lambda pair: round(pair[0], 12))
    return Extreme(value, law.labeled(pinning), partial(_twice_coupling, law.problem, worst))


def _twice_coupling(problem: Problem, worst: bool) -> float:
    return 2 * largest_distance(law_of(problem), worst).value


def spectral_independence(
    graph: Any,
    colors: Colors,
    *,
    worst: bool = False,
    vertices: Iterable[Any] | None = None,
    **model: Unpack[ListKeywords],
) -> Extreme:
    """The constant of spectral independence: the top eigenvalue of `influence_matrix`.

    With `worst`, it is the largest under any pinning, which fixes the colors of further vertices.
    The bound is twice the `coupling_independence`, by Corollary 1.5 of the random-graph paper.
    Limits: 200,000 colorings, and 20,000 pinnings up to renaming colors.

    Parameters
    ----------
    graph : graph-like
        Any graph that `kempe.sample` takes.
    colors : int or iterable
        The number of colors q, or their names.
    worst : bool
        Whether to take the largest value over all further pinnings.
    vertices : iterable, optional
        The vertices whose marginal law is used. The default is all.
    **model
        `lists`, `fixed` and `forbidden`, as in `kempe.Model`.

    Returns
    -------
    Extreme
        The `.value`, a `.pinning` that reaches it, and the `.bound`.

    Examples
    --------
    >>> result = spectral_independence([(0, 1), (1, 2)], 4, worst=True)
    >>> round(result.value, 4), round(result.bound, 4)
    (0.5302, 3.3333)
    """
    return spectral_constant(law_of(problem_of(graph, colors, **model), vertices), worst)


def least_marginal(law: MarginalLaw) -> Extreme:
    """The least positive chance of a color at one of `law.vertices`, however others are fixed."""
    value, worst = 1.0, {}
    for pinning, rows in law.pinnings():
        chances = law.marginals(rows)
        if (least := float(chances[chances > 0].min())) < value * (1 - 1e-12):
            value, worst = least, law.labeled(pinning)
    return Extreme(value, worst, partial(_marginal_floor, law))


def _marginal_floor(law: MarginalLaw) -> float | None:
    """The lower bound q^−(D + 1) on a positive marginal, for the largest degree D in the law.

    It is None if a neighbor of `law.vertices` is not fixed and has fewer than degree + 2 colors.
    """
    problem, graph = law.problem, law.problem.graph
    around = np.concatenate([graph.neighbors(vertex) for vertex in law.vertices])
    sizes = problem.list_sizes[around]
    if ((sizes > 1) & (sizes < graph.degrees[around] + 2)).any():
        return None
    return float(problem.q) ** -int(graph.degrees[law.vertices].max() + 1)


def marginal_boundedness(
    graph: Any,
    colors: Colors,
    *,
    vertices: Iterable[Any] | None = None,
    **model: Unpack[ListKeywords],
) -> Extreme:
    """The least positive chance of a color at a vertex, however other vertices are fixed.

    Proposition 5.11 of the random-graph paper bounds it from below by q^−(D + 1), where D is the
    largest degree among `vertices`. That needs degree + 2 colors at each of their neighbors that is
    not fixed, and the bound is None otherwise. The limits are those of `spectral_independence`.

    Parameters
    ----------
    graph : graph-like
        Any graph that `kempe.sample` takes.
    colors : int or iterable
        The number of colors q, or their names.
    vertices : iterable, optional
        The vertices whose marginal law is used. The default is all.
    **model
        `lists`, `fixed` and `forbidden`, as in `kempe.Model`.

    Returns
    -------
    Extreme
        The `.value`, a `.pinning` that reaches it, and the `.bound`.

    Examples
    --------
    >>> result = marginal_boundedness([(0, 1), (1, 2)], 4)
    >>> round(result.value, 4), result.pinning, result.bound
    (0.2222, {0: 0}, 0.015625)
    """
    return least_marginal(law_of(problem_of(graph, colors, **model), vertices))
