"""Inequalities between numbers of list colorings, from the chordal-graph paper.

They are its Lemmas 2 to 4 and Corollary 2. The true ratios come from `kempe.count`, so they reach
any graph that it counts exactly.
"""

from collections.abc import Iterable
from math import exp, floor, inf, log
from typing import Any, Unpack

import numpy as np

from kempe.api import count
from kempe.arguments import number_between
from kempe.errors import InputError
from kempe.model.problem import Colors, Problem
from kempe.structure.degeneracy import degeneracy_order
from kempe.theory.bound import Bound
from kempe.theory.inputs import (
    ListKeywords,
    as_keywords,
    color_position,
    problem_of,
    require_slack,
    vertex_position,
)


def alpha(chromatic_number: int) -> int:
    """The constant α = 24·max(1, χ − 1) in this module's bounds on ratios of coloring counts."""
    return 24 * max(1, chromatic_number - 1)


def exact_alpha(problem: Problem) -> int:
    """The constant α = 24·max(1, χ − 1), with the chromatic number χ found by exact counting."""
    enough = degeneracy_order(problem)[1] + 1
    colorable = (q for q in range(2, enough) if _log_count(Problem(problem.graph, range(q))) > -inf)
    return alpha(next(colorable, enough))


def _without_vertex(problem: Problem, vertex: int) -> Problem:
    """The problem on the graph G − v, under the same lists."""
    return problem.restricted(np.delete(np.arange(problem.n), vertex))


def _log_count(problem: Problem, fixed: dict[int, int] | None = None) -> float:
    return count(**as_keywords(problem), fixed=fixed, require="exact").log


def _listed_color(problem: Problem, vertex: Any, color: Any) -> tuple[int, int]:
    position, place = vertex_position(problem.graph, vertex), color_position(problem, color)
    if problem.has_lists and not problem.allowed()[position, place]:
        raise InputError(f"color {color!r} is not in the list of vertex {vertex!r}")
    return position, place


def product_sum(terms: Iterable[float], eps: float) -> Bound:
    """Bound a sum Σx from below, given that the product Π(1 − x) is small.

    By Lemma 2 of the chordal-graph paper, Σx ≥ (1 − ε)A if each x is in [0, 1 − ε] and Π(1 − x) ≤
    ε^A. The bound is for the largest such whole number A.

    Parameters
    ----------
    terms : iterable of float
        The numbers x.
    eps : float
        The lemma's ε, between 0 and 1.

    Returns
    -------
    Bound
        The sum beside its bound.

    Examples
    --------
    >>> product_sum([0.3, 0.3, 0.5], eps=0.5)
    sum = 1.1 ≥ 1
    """
    eps, values = number_between("eps", eps, 0, 1), np.fromiter(terms, float)
    if not ((values >= 0) & (values <= 1 - eps)).all():
        raise InputError(f"Lemma 2 needs terms from 0 to 1 − eps = {1 - eps:g}")
    power = floor(np.log1p(-values).sum() / log(eps) + 1e-12)
    return Bound("sum", float(values.sum()), "≥", (1 - eps) * power)


def extension_ratio(
    graph: Any, colors: Colors, vertex: Any, **model: Unpack[ListKeywords]
) -> Bound:
    """The mean number of ways to extend a coloring of G − v to v, beside its lower bound.

    With Z the number of colorings, Lemma 3 of the chordal-graph paper says Z(G)/Z(G − v) ≥
    max(|L(v)|/α, 2), where L(v) is the list of v, and α = 24·max(1, chromatic number − 1). Each
    list needs degree + 1 colors, and that of v degree + 2.

    Parameters
    ----------
    graph : graph-like
        Any graph that `kempe.sample` takes.
    colors : int or iterable
        The number of colors q, or their names.
    vertex : hashable
        The vertex v.
    **model
        `lists`, `fixed` and `forbidden`, as in `kempe.Model`.

    Returns
    -------
    Bound
        The true value beside the paper's bound.

    Examples
    --------
    >>> extension_ratio([(0, 1), (1, 2), (2, 3), (3, 0)], 4, 0)
    Z(G) / Z(G − v) = 2.333 ≥ 2
    """
    problem = problem_of(graph, colors, **model)
    position = vertex_position(problem.graph, vertex)
    require_slack(problem, 1, "Lemma 3")
    size = int(problem.list_sizes[position])
    if size < problem.graph.degrees[position] + 2:
        raise InputError(f"Lemma 3 needs degree + 2 colors at vertex {vertex!r}, which has {size}")
    ratio = exp(_log_count(problem) - _log_count(_without_vertex(problem, position)))
    return Bound("Z(G) / Z(G − v)", ratio, "≥", max(size / exact_alpha(problem), 2))


def color_probability(
    graph: Any, colors: Colors, vertex: Any, color: Any, **model: Unpack[ListKeywords]
) -> Bound:
    """The chance that v has the color c in a uniform coloring, beside its upper bound.

    Corollary 2 of the chordal-graph paper bounds it by min(1/2, α/|L(v)|), where L(v) is the list
    of v, and α = 24·max(1, chromatic number − 1). Each list needs degree + 2 colors.

    Parameters
    ----------
    graph : graph-like
        Any graph that `kempe.sample` takes.
    colors : int or iterable
        The number of colors q, or their names.
    vertex : hashable
        The vertex v.
    color : hashable
        The color c.
    **model
        `lists`, `fixed` and `forbidden`, as in `kempe.Model`.

    Returns
    -------
    Bound
        The true value beside the paper's bound.

    Examples
    --------
    >>> color_probability([(0, 1)], 4, 0, 3, lists={1: [0, 1, 2]})
    Z(G, v = c) / Z(G) = 0.3333 ≤ 0.5
    """
    problem = problem_of(graph, colors, **model)
    position, place = _listed_color(problem, vertex, color)
    require_slack(problem, 2, "Corollary 2")
    ratio = exp(_log_count(problem, {position: place}) - _log_count(problem))
    bound = min(0.5, exact_alpha(problem) / int(problem.list_sizes[position]))
    return Bound("Z(G, v = c) / Z(G)", ratio, "≤", bound)


def pinning_ratio(
    graph: Any, colors: Colors, vertex: Any, color: Any, **model: Unpack[ListKeywords]
) -> Bound:
    """The share of the colorings of G − v that leave c free at v, beside its lower bound.

    Lemma 4 of the chordal-graph paper bounds it by Π(1 − min(1/2, α/|L(w)|)), over the neighbors w
    whose list L(w) has c, where α = 24·max(1, chromatic number − 1). Each list needs degree + 1
    colors.

    Parameters
    ----------
    graph : graph-like
        Any graph that `kempe.sample` takes.
    colors : int or iterable
        The number of colors q, or their names.
    vertex : hashable
        The vertex v.
    color : hashable
        The color c.
    **model
        `lists`, `fixed` and `forbidden`, as in `kempe.Model`.

    Returns
    -------
    Bound
        The true value beside the paper's bound.

    Examples
    --------
    >>> pinning_ratio([(0, 1), (0, 2)], 3, 0, 0)
    Z(G, v = c) / Z(G − v) = 0.4444 ≥ 0.25
    """
    problem = problem_of(graph, colors, **model)
    position, place = _listed_color(problem, vertex, color)
    require_slack(problem, 1, "Lemma 4")
    rest = _without_vertex(problem, position)
    ratio = exp(_log_count(problem, {position: place}) - _log_count(rest))
    neighbors = problem.graph.neighbors(position)
    if problem.has_lists:
        neighbors = neighbors[problem.allowed()[neighbors, place]]
    losses = np.minimum(0.5, exact_alpha(problem) / problem.list_sizes[neighbors])
    return Bound("Z(G, v = c) / Z(G − v)", ratio, "≥", float(np.prod(1 - losses)))
