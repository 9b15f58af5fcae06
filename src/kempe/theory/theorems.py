"""The chordal-graph paper's centroid recursion, and its Theorems 1 to 3, in logarithms.

The true values stand beside them where the graph has at most 2·10⁴ colorings.
"""

from contextlib import suppress
from dataclasses import dataclass, field
from math import ceil, inf, log
from typing import Any, Unpack

import numpy as np

from kempe.errors import BudgetError
from kempe.io import as_graph
from kempe.methods.treewidth import checked_decomposition
from kempe.model.keywords import Model
from kempe.model.problem import Colors, Problem
from kempe.runtime import SECOND
from kempe.structure.decomposition import clique_tree
from kempe.structure.decomposition_search import find_decomposition
from kempe.structure.degeneracy import degeneracy_order
from kempe.theory.bound import Bound, require_slack
from kempe.theory.centroids import MAX_VERTICES, Separator, centroid_separators
from kempe.theory.clique_paths import clique_number, decompose_into_path
from kempe.theory.convergence import Distances
from kempe.theory.counting_bounds import alpha
from kempe.theory.exchange_paths import log_congestion_bound
from kempe.theory.spectrum import matrix_gap
from kempe.theory.states import TooLargeError, check_size, problem_of
from kempe.theory.transitions import check_rule, exact_chain
from kempe.theory.vertex_removal import log_removal_constant

TRUE_VALUE_STATES = 20_000


@dataclass(frozen=True, eq=False)
class CentroidRecursion:
    """`separators` in depth-first order. `removed` is the most vertices along one branch."""

    separators: list[Separator] = field(repr=False)
    width: int
    removed: Bound


@dataclass(frozen=True)
class TimeBounds:
    """Natural logarithms of times, in steps of a random scan. Mixing is to a distance of 1/4."""

    relaxation: Bound
    mixing: Bound


def centroid_recursion(graph: Any, *, decomposition: Any = None) -> CentroidRecursion:
    """Follow the recursion of Theorem 1: remove a centroid bag, and go on in each piece.

    Limit: 10⁶ vertices.

    Parameters
    ----------
    graph : graph-like
        Any graph that `kempe.sample` takes.
    decomposition : TreeDecomposition or path, optional
        A tree decomposition of the graph, or its .td file. By default one is searched for.

    Returns
    -------
    CentroidRecursion
        The `.separators`, and the most vertices `.removed` along a branch, beside its bound.

    Examples
    --------
    >>> centroid_recursion([(v, v + 1) for v in range(7)]).removed
    vertices removed along a branch = 5 ≤ 6
    """
    graph = as_graph(graph)
    check_size("vertices", graph.n, MAX_VERTICES)
    if decomposition is None:
        tree = clique_tree(graph) or find_decomposition(graph)
    else:
        tree = checked_decomposition(graph, decomposition)
    separators = centroid_separators(tree, graph.nodes)
    removed: list[int] = []
    for separator in separators:
        above = 0 if separator.parent is None else removed[separator.parent]
        removed.append(above + len(separator.vertices))
    most = (tree.width + 1) * len(tree.bags).bit_length()
    bound = Bound("vertices removed along a branch", max(removed, default=0), "≤", most)
    return CentroidRecursion(separators, tree.width, bound)


def treewidth_bounds(
    graph: Any, colors: Colors, *, decomposition: Any = None, **model: Unpack[Model]
) -> TimeBounds:
    """Theorem 1, for the Metropolis chain with lists of degree + 2: τ_rel ≤ n·C^r.

    r counts the vertices along a branch of `centroid_recursion`, and C = 2^(8α²) takes the
    degeneracy + 1 for the chromatic number.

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
    """Theorem 2, for the Metropolis chain on a chordal graph with q ≥ Δ + 2.

    τ_rel is at most the congestion of Lemma 8 times the Kempe chain's nq/(q − ω + 1).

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
    omega = clique_number(problem, "Theorem 2")
    require_slack(problem, 2, "Theorem 2")
    cliques = decompose_into_path(problem, range(problem.n)).cliques_per_bag.bound
    congestion = log_congestion_bound(problem, omega, cliques)
    return _glauber_bounds(problem, congestion + log(_kempe_relaxation(problem, omega)))


def kempe_bounds(graph: Any, colors: Colors) -> TimeBounds:
    """Theorem 3 of the chordal-graph paper, sharpened: Kempe dynamics on a chordal graph, q ≥ ω.

    τ_rel ≤ nq/(q − ω + 1), and that times ln 4n bounds the mixing time; the paper has 4ωn².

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
    relaxation = _kempe_relaxation(problem, clique_number(problem, "Theorem 3"))
    steps = ceil(relaxation * log(4 * problem.n))
    return _beside_true_values(problem, "kempe", log(relaxation), log(steps))


def _nonempty(graph: Any, colors: Colors, **model: Unpack[Model]) -> Problem:
    problem = problem_of(graph, colors, **model)
    check_rule(problem, "metropolis", "random", None)
    return problem


def _kempe_relaxation(problem: Problem, omega: int) -> float:
    return problem.n * problem.q / (problem.q - omega + 1)


def _glauber_bounds(problem: Problem, log_relaxation: float) -> TimeBounds:
    log_states = float(np.log(problem.list_sizes).sum())
    log_mixing = log_relaxation + log(log(4) + log_states)
    return _beside_true_values(problem, "metropolis", log_relaxation, log_mixing)


def _beside_true_values(
    problem: Problem, dynamics: str, log_relaxation: float, log_mixing: float
) -> TimeBounds:
    relaxation = mixing = None
    with suppress(TooLargeError, BudgetError):
        chain = exact_chain(problem, dynamics, most=TRUE_VALUE_STATES)
        relaxation = log(1 / matrix_gap(chain.random_step()))
        steps = Distances(chain).steps_until(0.25, 5 * SECOND)
        mixing = log(steps) if steps else -inf
    return TimeBounds(
        Bound("ln relaxation time", relaxation, "≤", log_relaxation),
        Bound("ln mixing time", mixing, "≤", log_mixing),
    )
