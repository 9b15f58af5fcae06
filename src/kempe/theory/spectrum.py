"""Communicating classes, and the spectral gap and relaxation time by a sparse eigensolver."""

from math import inf
from typing import Any, Unpack

import numpy as np
from scipy.sparse import csr_array, diags_array
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import LinearOperator, eigsh

from kempe.model.problem import Colors
from kempe.theory.transitions import (
    ChainKeywords,
    chain_of,
)
from kempe.typing import Array

_DENSE_STATES = 200


def class_labels(matrix: Any) -> tuple[int, Array]:
    """The number of communicating classes of a reversible chain, and the class of each state."""
    # With moves that go both ways, strong components are the same and need no transpose.
    return connected_components(csr_array(matrix), connection="strong")


def matrix_gap(matrix: Any, stationary: Array | None = None) -> float:
    """1 − λ₂ of a chain that is reversible for `stationary`, by default the uniform law.

    It is 0 if the chain is reducible, and 1 if it has a single state.
    """
    size = matrix.shape[0]
    if size == 1:
        return 1.0
    if class_labels(matrix)[0] > 1:
        return 0.0
    root = np.full(size, size**-0.5) if stationary is None else np.sqrt(stationary)
    if stationary is not None:
        matrix = diags_array(root) @ matrix @ diags_array(1 / root)
    if size <= _DENSE_STATES:
        return float(1 - np.linalg.eigvalsh(csr_array(matrix).toarray())[-2])

    def deflated(vector: Array) -> Array:
        # Adding I keeps the wanted eigenvalue away from 0, where a relative tolerance never holds.
        return matrix @ vector + vector - 2 * (root @ vector) * root

    operator = LinearOperator(matrix.shape, deflated, dtype=float)
    start = np.random.default_rng(0).standard_normal(size)
    (value,) = eigsh(operator, 1, which="LA", v0=start, tol=1e-9, return_eigenvectors=False)
    return float(2 - value)


def classes(graph: Any, colors: Colors, **chain: Unpack[ChainKeywords]) -> list[Array]:
    """Find the communicating classes: the sets of colorings that the dynamics connects.

    A chain is irreducible if it has one class. The classes are the same for both scans. The limits
    are those of `transition_matrix`.

    Parameters
    ----------
    graph : graph-like
        Any graph that `kempe.sample` takes.
    colors : int or iterable
        The number of colors q, or their names.
    **chain
        `dynamics`, `blocks`, `lists`, `fixed` and `forbidden`, as in `transition_matrix`.

    Returns
    -------
    list of numpy.ndarray
        The classes, largest first, with rows as in `StateSpace.array`.

    Examples
    --------
    >>> triangle = [(0, 1), (1, 2), (0, 2)]
    >>> len(classes(triangle, 3)), len(classes(triangle, 3, dynamics="kempe"))
    (6, 1)
    """
    listed = chain_of(graph, colors, chain)
    _, labels = class_labels(listed.random_step())
    rows = listed.space.array[np.argsort(labels, kind="stable")]
    return sorted(np.split(rows, np.bincount(labels).cumsum()[:-1]), key=len, reverse=True)


def spectral_gap(graph: Any, colors: Colors, **chain: Unpack[ChainKeywords]) -> float:
    """The spectral gap 1 − λ₂ of the transition matrix for one step of a random scan.

    λ₂ is the second largest eigenvalue. The gap is 0 if the chain is reducible, and 1 if there is
    only one coloring. The limits are those of `transition_matrix`.

    Parameters
    ----------
    graph : graph-like
        Any graph that `kempe.sample` takes.
    colors : int or iterable
        The number of colors q, or their names.
    **chain
        `dynamics`, `blocks`, `lists`, `fixed` and `forbidden`, as in `transition_matrix`.

    Returns
    -------
    float
        The gap.

    Examples
    --------
    >>> round(spectral_gap([(0, 1)], 3), 6)
    0.25
    """
    return matrix_gap(chain_of(graph, colors, chain).random_step())


def relaxation_time(graph: Any, colors: Colors, **chain: Unpack[ChainKeywords]) -> float:
    """1 / `spectral_gap`, in steps of a random scan; infinite if the chain is reducible.

    Parameters
    ----------
    graph : graph-like
        Any graph that `kempe.sample` takes.
    colors : int or iterable
        The number of colors q, or their names.
    **chain
        `dynamics`, `blocks`, `lists`, `fixed` and `forbidden`, as in `transition_matrix`.

    Returns
    -------
    float
        The time, in steps.

    Examples
    --------
    >>> round(relaxation_time([(0, 1)], 3), 6)
    4.0
    """
    return inverse(spectral_gap(graph, colors, **chain))


def inverse(gap: float) -> float:
    """The relaxation time 1/gap, which is infinite for a gap of 0."""
    return 1 / gap if gap else inf
