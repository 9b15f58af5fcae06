"""How much one more vertex can slow the Metropolis chain, with each step of the proof.

See Lemmas 1 and 5 to 7 of the chordal-graph paper.
"""

from dataclasses import dataclass, field
from math import inf, log
from typing import Any, Unpack

import numpy as np

from kempe.arguments import number_between
from kempe.errors import InputError
from kempe.model.problem import Colors
from kempe.structure.fixed_vertices import without_fixed_vertices
from kempe.theory.bound import Bound
from kempe.theory.counting_bounds import exact_alpha
from kempe.theory.inputs import ListKeywords, check_size, problem_of, require_slack, vertex_position
from kempe.theory.partitions import Projection, project_on_vertex
from kempe.theory.spectrum import matrix_gap
from kempe.theory.transitions import exact_chain
from kempe.typing import Array

MAX_COLORS = 2000


@dataclass(frozen=True, eq=False)
class GoodPairs:
    """The steps of the proof that one vertex slows the Metropolis chain by a bounded factor.

    `projection` is the chain projected on that vertex's color. `good[i, j]` says whether it moves
    between the colors `projection.parts[i]` and `[j]` with at least K/n times the target's
    stationary chance, for a threshold K. The chain `intermediate` draws a color from the stationary
    law, and moves there if the pair is good. `bounds` holds each step, under its name in the
    chordal-graph paper.
    """

    projection: Projection = field(repr=False)
    good: Array = field(repr=False)
    intermediate: Array = field(repr=False)
    bounds: dict[str, Bound]


def log_removal_constant(alpha: int) -> float:
    """ln C for C = 2^(8α²), the most by which one vertex multiplies the relaxation time."""
    return 8 * alpha**2 * log(2)


def good_pairs(
    graph: Any,
    colors: Colors,
    vertex: Any,
    *,
    threshold: float | None = None,
    **model: Unpack[ListKeywords],
) -> GoodPairs:
    """Check each step of the proof that a vertex slows the Metropolis chain by a bounded factor.

    This is Lemma 1 of the chordal-graph paper, for lists of degree + 2 colors. It projects the
    chain on the vertex's color, as `vertex_projection` does. Two colors c and c′ form a good pair
    if the projection moves from c to c′ with at least K/n times the stationary chance of c′.

    The paper's K = 2^(−6α²)/α, with α = 24·max(1, chromatic number − 1), makes every pair good on a
    small graph. `threshold` sets another K, for which the bounds of Claim 2 and Lemma 7 are not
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
    position = vertex_position(problem.graph, vertex)
    if problem.n < 2:
        raise InputError("Lemma 1 needs at least two vertices")
    require_slack(problem, 2, "Lemma 1")
    check_size("colors", problem.q, MAX_COLORS)
    cut = project_on_vertex(exact_chain(problem, "metropolis"), position)
    alpha, log_n = exact_alpha(problem), log(problem.n)
    log_k = -6 * alpha**2 * log(2) - log(alpha)
    if threshold is not None:
        log_k = log(number_between("threshold", threshold))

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
    # Each color of the vertex leaves other lists on G − v.
    options = np.flatnonzero(problem.allowed()[position])[:, None]
    rests = (without_fixed_vertices(problem.pinned(np.array([position]), each)) for each in options)
    pinned = np.array([matrix_gap(exact_chain(rest, "metropolis").random_step()) for rest in rests])
    growth, ratio = log(pinned.min() / cut.gap.value), float((cut.restriction_gaps / pinned).min())
    log_c = log_removal_constant(alpha)
    bounds = {
        "Remark 1": Bound("restriction gap / gap of G − v", ratio, "≥", 1 / 4),
        "Claim 2": Bound("mass of the good colors", float(good_mass.min()), "≥", 2 / 3),
        "Lemma 7": Bound("intermediate gap", inner, "≥", 1 / 6),
        "Lemma 6": Bound("ln projection gap", log_gap, "≥", log_k - log_n + log_inner),
        "Lemma 5": Bound("ln projection gap", log_gap, "≥", -7 * alpha**2 * log(2) - log_n),
        "Lemma 1": Bound("ln (relaxation time / that of G − v)", growth, "≤", log_c),
    }
    if threshold is not None:
        del bounds["Claim 2"], bounds["Lemma 7"]
    return GoodPairs(cut, good, intermediate, bounds)
