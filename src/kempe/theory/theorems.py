"""The bounds on relaxation and mixing times of the chordal-graph paper's Theorems 1 to 3.

The true values stand beside them where the graph has at most 2·10⁴ colorings.
"""

from contextlib import suppress
from dataclasses import dataclass
from math import ceil, inf, log
from typing import Any, Unpack

import numpy as np

from kempe.errors import BudgetError
from kempe.model.problem import Colors, Problem
from kempe.runtime import SECOND
from kempe.structure.degeneracy import degeneracy_order
from kempe.theory.bound import Bound
from kempe.theory.centroids import centroid_recursion, decompose_into_path
from kempe.theory.convergence import DistanceCurve
from kempe.theory.counting_bounds import alpha
from kempe.theory.exchange_paths import log_congestion_bound
from kempe.theory.inputs import (
    ListKeywords,
    TooLargeError,
    problem_of,
    require_chordal,
    require_slack,
)
from kempe.theory.spectrum import matrix_gap
from kempe.theory.transitions import check_chain, exact_chain
from kempe.theory.vertex_removal import log_removal_constant

TRUE_VALUE_STATES = 20_000


@dataclass(frozen=True)
class TimeBounds:
    """The natural logarithms of the `relaxation` and `mixing` times, beside their bounds.

    The times are in steps of a random scan, and mixing is to a total-variation distance of 1/4.
    """

    relaxation: Bound
    mixing: Bound


def treewidth_bounds(
    graph: Any, colors: Colors, *, decomposition: Any = None, **model: Unpack[ListKeywords]
) -> TimeBounds:
    """Bound the Metropolis chain's relaxation and mixing times by way of treewidth.

    This is Theorem 1 of the chordal-graph paper, for lists of at least degree + 2 colors. The
    relaxation time is at most n·C^r, where r is the most vertices that `centroid_recursion` removes
    along a branch, C = 2^(8α²) and α = 24·max(1, degeneracy). The mixing time is at most that times
    ln(4 × the product of the lists' sizes).

    Parameters
    ----------
    graph : graph-like
        Any graph that `kempe.sample` takes.
    colors : int or iterable
        The number of colors q, or their names.
    decomposition : TreeDecomposition or path, optional
        A tree decomposition of the graph, or its .td file. By default one is searched for.
    **model
        `lists`, `fixed` and `forbidden`, as in `kempe.Model`.

    Returns
    -------
    TimeBounds
        The natural logarithms of the `.relaxation` and `.mixing` times, beside their bounds.

    Examples
    --------
    >>> treewidth_bounds([(0, 1), (1, 2)], 4).relaxation
    ln relaxation time = 2.188 ≤ 9583
    """
    problem = _nonempty(graph, colors, **model)
    require_slack(problem, 2, "Theorem 1")
    removed = centroid_recursion(problem.graph, decomposition=decomposition).removed.value or 0
    constant = log_removal_constant(alpha(degeneracy_order(problem)[1] + 1))
    return _glauber_bounds(problem, log(problem.n) + removed * constant)


def chordal_bounds(graph: Any, colors: Colors) -> TimeBounds:
    """Bound the Metropolis chain's relaxation and mixing times on a chordal graph.

    This is Theorem 2 of the chordal-graph paper, for q ≥ Δ + 2 colors and the largest degree Δ. The
    relaxation time is at most that of Kempe dynamics, nq/(q − ω + 1) with the clique number ω,
    times the bound on the congestion of `canonical_paths`.

    Parameters
    ----------
    graph : graph-like
        Any graph that `kempe.sample` takes.
    colors : int or iterable
        The number of colors q, or their names.

    Returns
    -------
    TimeBounds
        The natural logarithms of the `.relaxation` and `.mixing` times, beside their bounds.

    Examples
    --------
    >>> chordal_bounds([(0, 1), (1, 2)], 4).relaxation
    ln relaxation time = 2.188 ≤ 10.35
    """
    problem = _nonempty(graph, colors)
    omega = require_chordal(problem, "Theorem 2")
    require_slack(problem, 2, "Theorem 2")
    cliques = decompose_into_path(problem, range(problem.n)).cliques_per_bag.bound
    congestion = log_congestion_bound(problem, omega, cliques)
    return _glauber_bounds(problem, congestion + log(_kempe_relaxation(problem, omega)))


def kempe_bounds(graph: Any, colors: Colors) -> TimeBounds:
    """Bound the relaxation and mixing times of Kempe dynamics on a chordal graph.

    With q colors and the clique number ω ≤ q, the relaxation time is at most nq/(q − ω + 1), and
    the mixing time at most that times ln 4n, rounded up. This sharpens the 4ωn² of Theorem 3 of the
    chordal-graph paper.

    Parameters
    ----------
    graph : graph-like
        Any graph that `kempe.sample` takes.
    colors : int or iterable
        The number of colors q, or their names.

    Returns
    -------
    TimeBounds
        The natural logarithms of the `.relaxation` and `.mixing` times, beside their bounds.

    Examples
    --------
    >>> kempe_bounds([(0, 1), (1, 2)], 3)
    TimeBounds(relaxation=ln relaxation time = 1.099 ≤ 1.504, mixing=ln mixing time = 1.386 ≤ 2.485)
    """
    problem = _nonempty(graph, colors)
    relaxation = _kempe_relaxation(problem, require_chordal(problem, "Theorem 3"))
    steps = ceil(relaxation * log(4 * problem.n))
    return _beside_true_values(problem, "kempe", log(relaxation), log(steps))


def _nonempty(graph: Any, colors: Colors, **model: Unpack[ListKeywords]) -> Problem:
    problem = problem_of(graph, colors, **model)
    check_chain(problem, "metropolis", "random", None)
    return problem


def _kempe_relaxation(problem: Problem, omega: int) -> float:
    return problem.n * problem.q / (problem.q - omega + 1)


def _glauber_bounds(problem: Problem, log_relaxation: float) -> TimeBounds:
    """Turn ln of a bound τ on the Metropolis relaxation time into bounds on both times.

    The mixing time's is τ·ln(4Z), where the product of the lists' sizes stands in for the number of
    colorings Z.
    """
    log_states = float(np.log(problem.list_sizes).sum())
    log_mixing = log_relaxation + log(log(4) + log_states)
    return _beside_true_values(problem, "metropolis", log_relaxation, log_mixing)


def _beside_true_values(
    problem: Problem, dynamics: str, log_relaxation: float, log_mixing: float
) -> TimeBounds:
    """Pair the bounds on ln relaxation time and ln mixing time with their exact values.

    The exact values are for a random scan of `dynamics`, and are None where they cost too much.
    """
    relaxation = mixing = None
    with suppress(TooLargeError, BudgetError):
        chain = exact_chain(problem, dynamics, most=TRUE_VALUE_STATES)
        relaxation = log(1 / matrix_gap(chain.random_step()))
        steps = DistanceCurve(chain).steps_until(0.25, 5 * SECOND)
        mixing = log(steps) if steps else -inf
    return TimeBounds(
        Bound("ln relaxation time", relaxation, "≤", log_relaxation),
        Bound("ln mixing time", mixing, "≤", log_mixing),
    )
