"""Removing one vertex: good pairs of colors, and the intermediate chain.

See Lemmas 1 and 5 to 7 of the chordal-graph paper.
"""

from dataclasses import dataclass, field
from math import inf, log
from typing import Any, Unpack

import numpy as np

from kempe.arguments import number_between
from kempe.errors import InputError
from kempe.kernels.colorsets import ONE
from kempe.model.keywords import Model
from kempe.model.lists import full_list
from kempe.model.problem import Colors, Problem
from kempe.theory.bound import Bound, require_slack
from kempe.theory.counting_bounds import exact_alpha, without_vertex
from kempe.theory.partitions import Projection, project_on_vertex
from kempe.theory.spectrum import matrix_gap
from kempe.theory.states import check_size, problem_of, vertex_positions
from kempe.theory.transitions import exact_chain
from kempe.typing import Array

MAX_COLORS = 2000


@dataclass(frozen=True, eq=False)
class GoodPairs:
    """`good[i, j]` says whether `projection.parts` i and j form a good pair.

    `intermediate` draws a color from the projection's stationary law, and takes it if the pair is
    good. `bounds` holds each step of the proof of Lemma 1, under the paper's name for it.
    """

    projection: Projection = field(repr=False)
    good: Array = field(repr=False)
    intermediate: Array = field(repr=False)
    bounds: dict[str, Bound]


def log_removal_constant(alpha: int) -> float:
    """ln C of Lemma 1."""
    return 8 * alpha**2 * log(2)


def good_pairs(
    graph: Any,
    colors: Colors,
    vertex: Any,
    *,
    threshold: float | None = None,
    **model: Unpack[Model],
) -> GoodPairs:
    """Follow the proof of Lemma 1 at `vertex`, for the Metropolis chain and lists of degree + 2.

    Two colors are a good pair if P̄[c → c′]/π̄(c′) ≥ K/n. The paper's K = 2^(−6α²)/α makes every
    pair good on a small graph; `threshold` sets another, for which Claim 2 and Lemma 7 are not
    promised, and are left out. The limits are those of `transition_matrix`, and 2,000 colors.

    Parameters
    ----------
    graph : graph-like
        Any graph that `kempe.sample` takes.
    colors : int or iterable
        The number of colors q, or their names.
    vertex : hashable
        The vertex v.
    threshold : float, optional
        The constant K. The default is the paper's.
    **model
        `lists`, `fixed` and `forbidden`, as in `kempe.Model`.

    Returns
    -------
    GoodPairs
        The `.good` pairs, the `.intermediate` chain, and the `.bounds` of each step of the proof.

    Examples
    --------
    >>> good_pairs([(0, 1), (1, 2)], 4, 1).bounds["Lemma 7"]
    intermediate gap = 1 ≥ 0.1667
    """
    problem = problem_of(graph, colors, **model)
    (position,) = vertex_positions(problem, [vertex], "vertex")
    if problem.n < 2:
        raise InputError("Lemma 1 needs at least two vertices")
    require_slack(problem, 2, "Lemma 1")
    check_size("colors", problem.q, MAX_COLORS)
    log_k = None if threshold is None else log(number_between("threshold", threshold))
    cut = project_on_vertex(exact_chain(problem, "metropolis"), position)
    alpha, log_n = exact_alpha(problem), log(problem.n)
    if log_k is None:
        log_k = -6 * alpha**2 * log(2) - log(alpha)

    rates = cut.matrix.toarray() / cut.stationary
    with np.errstate(divide="ignore"):
        # The rates are symmetric but for rounding, which must not split a pair.
        good = np.log(np.maximum(rates, rates.T)) >= log_k - log_n
    np.fill_diagonal(good, True)
    intermediate = good * cut.stationary
    good_mass = intermediate.sum(axis=1)
    intermediate += np.diag(1 - good_mass)
    inner = matrix_gap(intermediate, cut.stationary)

    log_gap, log_inner = log(cut.projection_gap), log(inner) if inner else -inf
    pinned = _pinned_gaps(problem, position)
    growth = log(pinned.min() / cut.gap.value)
    bounds = {
        "Remark 1": Bound(
            "restriction gap / gap of G − v",
            float((cut.restriction_gaps / pinned).min()),
            "≥",
            1 / 4,
        ),
        "Claim 2": Bound("mass of the good colors", float(good_mass.min()), "≥", 2 / 3),
        "Lemma 7": Bound("intermediate gap", inner, "≥", 1 / 6),
        "Lemma 6": Bound("ln projection gap", log_gap, "≥", log_k - log_n + log_inner),
        "Lemma 5": Bound("ln projection gap", log_gap, "≥", -7 * alpha**2 * log(2) - log_n),
        "Lemma 1": Bound(
            "ln (relaxation time / that of G − v)", growth, "≤", log_removal_constant(alpha)
        ),
    }
    if threshold is not None:
        del bounds["Claim 2"], bounds["Lemma 7"]
    return GoodPairs(cut, good, intermediate, bounds)


def _pinned_gaps(problem: Problem, vertex: int) -> Array:
    """For each color c of v, the gap on G − v once v's neighbors have lost c."""
    gaps = []
    for color in np.flatnonzero(problem.allowed()[vertex]).tolist():
        lists = (
            problem.lists.copy()
            if problem.has_lists
            else np.tile(full_list(problem.q), (problem.n, 1))
        )
        lists[problem.graph.neighbors(vertex), color // 64] &= ~(ONE << np.uint64(color % 64))
        rest = without_vertex(problem.with_lists(lists), vertex)
        gaps.append(matrix_gap(exact_chain(rest, "metropolis").random_step()))
    return np.array(gaps)
