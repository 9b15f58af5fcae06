"""Strong spatial mixing and the decay of total influence on trees, by belief propagation.

They are compared with Proposition 4.3 of the random-graph paper.
"""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import Any, Unpack

import numpy as np

from kempe.arguments import number_between, whole_number
from kempe.errors import InputError, NoColoringError
from kempe.kernels.structure.breadth_first import SearchTree
from kempe.kernels.theory.trees import propagate_difference, subtree_marginals
from kempe.model.names import positions_of
from kempe.model.problem import Colors, Problem
from kempe.theory.bound import Bound
from kempe.theory.buffers import degree_cutoff
from kempe.theory.inputs import ListKeywords, check_size, problem_of, rooted, vertex_positions
from kempe.typing import Array

MAX_CELLS = 50_000_000
MAX_PASSED_CELLS = 500_000_000
MAX_MARGINAL_CELLS = 5_000_000


def _decay_constants(problem: Problem) -> tuple[float, float, float]:
    """Return (C₁, C₂, ρ): on a tree, spatial mixing is at most C₁ρ^ℓ and total influence C₂ρ^ℓ.

    ℓ is the distance from the root. This is Proposition 4.3 of the random-graph paper, at the least
    degree bound Δ that its Lemma A.1 allows. If it allows none, they are (inf, inf, 1).
    """
    q, free = problem.q, problem.list_sizes > 1
    slack = int((problem.list_sizes - problem.graph.degrees)[free].min(initial=q))
    degree = max(q - slack, q // 2 + 1)
    spare = q - degree
    if spare <= 0 or spare**2 < 7 * degree:
        return math.inf, math.inf, 1.0
    eta = spare / degree
    mixing = 2 * q / spare**0.5 * math.exp(1 / eta + eta / 4)
    return mixing, q**3 / spare**1.5 / (q - 1) * math.exp(3 / eta), math.exp(-eta / 4)


def _rooted_lists(problem: Problem, root: Any) -> tuple[SearchTree, Array]:
    """The rooted tree, and each node's list as a row of booleans, in the tree's order."""
    check_size("for vertices × colors", problem.n * problem.q, MAX_CELLS)
    tree = rooted(problem.graph, root)
    return tree, problem.allowed()[tree.order]


def _log_marginals(tree: SearchTree, allowed: Array) -> Array:
    """The logarithm of each color's chance at each node, within that node's subtree."""
    logs = np.where(allowed, 0.0, -np.inf)
    if not subtree_marginals(tree.parent, logs):
        raise NoColoringError("no proper coloring of the tree agrees with the lists and pinnings")
    return logs


def total_influence(
    tree: Any, colors: Colors, root: Any, **model: Unpack[ListKeywords]
) -> dict[int, Bound]:
    """How far a change of the root's color shifts the marginals at each distance in a tree.

    The total influence at a distance is the sum, over the vertices there, of the total-variation
    distance between their marginals under two colors of the root, for the worst two (Definition 4.2
    of the random-graph paper). Proposition 4.3 bounds it if q = (1 + η)Δ for a degree bound Δ, with
    η < 1 and Δ ≥ 7/η², which needs q ≥ 17. Otherwise the bound is infinite.

    Limits: 5·10⁷ for vertices × colors, and ten times that over all pairs of colors that the lists
    tell apart.

    Parameters
    ----------
    tree : graph-like
        A tree, in any form that `kempe.sample` takes.
    colors : int or iterable
        The number of colors q, or their names.
    root : hashable
        The vertex at the root.
    **model
        `lists`, `fixed` and `forbidden`, as in `kempe.Model`.

    Returns
    -------
    dict
        For each distance from the root, the sum beside its bound.

    Examples
    --------
    >>> total_influence([(0, 1), (1, 2)], 17, 0)
    {1: total influence = 0.0625 ≤ 317.6, 2: total influence = 0.003906 ≤ 254.3}
    """
    problem = problem_of(tree, colors, **model)
    found, allowed = _rooted_lists(problem, root)
    logs, kinds = _log_marginals(found, allowed), problem.color_classes
    alike: dict[int, list[int]] = {}
    for color in np.flatnonzero(logs[0] > -np.inf).tolist():
        alike.setdefault(kinds[color], []).append(color)
    passes = math.comb(len(alike) + 1, 2)
    check_size("for vertices × colors × pairs of colors", passes * logs.size, MAX_PASSED_CELLS)
    pairs = [(a[0], b[0]) for a, b in combinations(alike.values(), 2)]
    pairs += [(same[0], same[1]) for same in alike.values() if len(same) > 1]
    largest, difference = np.zeros(found.depth[-1] + 1), np.empty_like(logs)
    for a, b in pairs:
        difference[0] = 0
        difference[0, [a, b]] = 1, -1
        propagate_difference(found.parent, logs, difference)
        distances = np.abs(difference, out=difference).sum(axis=1) / 2
        largest = np.maximum(largest, np.bincount(found.depth, distances))
    _, constant, rate = _decay_constants(problem)
    return {
        distance: Bound("total influence", value, "≤", constant * rate**distance)
        for distance, value in enumerate(largest[1:].tolist(), 1)
    }


def spatial_mixing(
    tree: Any,
    colors: Colors,
    root: Any,
    distance: int,
    *,
    boundaries: Iterable[Mapping[Any, Any]] | None = None,
    **model: Unpack[ListKeywords],
) -> Bound:
    """How far the colors at some distance in a tree can change the root's marginal.

    The value is the largest |P(root has c | σ) / P(root has c | τ) − 1| over the colors c and the
    colorings σ and τ of the vertices at that distance: strong spatial mixing, Definition 4.1 of the
    random-graph paper. The bound has the conditions of `total_influence`.

    All those colorings are tried, which is refused past 5·10⁶ / q distinct marginals at a vertex.
    On a larger tree, name some `boundaries`.

    Parameters
    ----------
    tree : graph-like
        A tree, in any form that `kempe.sample` takes.
    colors : int or iterable
        The number of colors q, or their names.
    root : hashable
        The vertex at the root.
    distance : int
        The distance of the boundary from the root, at least 2: at 1 the ratio is infinite.
    boundaries : iterable of mappings, optional
        The colorings of the boundary to compare. The default is all.
    **model
        `lists`, `fixed` and `forbidden`, as in `kempe.Model`.

    Returns
    -------
    Bound
        The true value beside the paper's bound.

    Examples
    --------
    >>> spatial_mixing([(0, 1), (1, 2)], 17, 0, 2)
    ratio − 1 = 0.06667 ≤ 29.65
    """
    problem = problem_of(tree, colors, **model)
    found, allowed = _rooted_lists(problem, root)
    distance = whole_number("distance", distance, 2)
    logs = _log_marginals(found, allowed)
    if boundaries is None:
        roots = _all_root_marginals(found, allowed, logs, distance)
    else:
        pinned = (_pinned(problem, found, allowed, each, distance) for each in boundaries)
        roots = np.array([_log_marginals(found, each)[0].copy() for each in pinned])
        if len(roots) < 2:
            raise InputError("boundaries needs at least two colorings to compare")
    roots = roots[:, roots.max(axis=0) > -np.inf]
    with np.errstate(over="ignore"):
        value = float(np.expm1(np.ptp(roots, axis=0).max()))
    constant, _, rate = _decay_constants(problem)
    return Bound("ratio − 1", value, "≤", constant * rate**distance)


def _pinned(
    problem: Problem, tree: SearchTree, allowed: Array, boundary: Mapping[Any, Any], distance: int
) -> Array:
    """The lists `allowed`, with the user's boundary vertices fixed to their colors."""
    if not isinstance(boundary, Mapping):
        raise InputError(f"each of boundaries must map vertices to colors, not be {boundary!r}")
    places = np.argsort(tree.order)[vertex_positions(problem.graph, boundary, "boundaries")]
    for place in places[tree.depth[places] < distance][:1]:
        vertex = problem.graph.nodes[int(tree.order[place])]
        raise InputError(f"boundaries: vertex {vertex!r} is nearer to the root than {distance}")
    colors = positions_of(list(boundary.values()), problem.palette, "boundaries: no color")
    pinned = allowed.copy()
    pinned[places] &= colors[:, None] == np.arange(problem.q)
    return pinned


def _all_root_marginals(tree: SearchTree, allowed: Array, logs: Array, distance: int) -> Array:
    """The root's log-marginals under every coloring of the vertices at `distance` from it.

    The result has a row of q for each distinct marginal. `allowed` has each node's list as
    booleans, and `logs` its log-marginals within its subtree.
    """
    q, spent = allowed.shape[1], 0
    check_size("marginals × colors; name the boundaries", q * q, MAX_MARGINAL_CELLS)
    unit, waiting = np.eye(q), dict[int, Array]()
    for node in range(int(np.searchsorted(tree.depth, distance, "right")) - 1, 0, -1):
        if tree.depth[node] == distance:
            weights = unit[logs[node] > -np.inf]
        else:
            weights = waiting.pop(node, allowed[node, None])
        parent = int(tree.parent[node])
        before = waiting.get(parent, allowed[parent, None])
        cells = len(before) * len(weights) * q
        spent += 20 * cells + 100_000
        check_size("marginals × colors; name the boundaries", cells, MAX_MARGINAL_CELLS)
        check_size("steps to try every boundary; name some", spent, MAX_PASSED_CELLS)
        products = (before[:, None] * (weights @ (1 - unit))).reshape(-1, q)
        products = products[products.any(axis=1)]
        products /= products.sum(axis=1, keepdims=True)
        with np.errstate(divide="ignore"):
            keys = np.log(products).round(13) + 0.0
        waiting[parent] = products[np.unique(keys.view(f"V{8 * q}"), return_index=True)[1]]
    with np.errstate(divide="ignore"):
        return np.log(waiting[0]) if waiting else logs[:1]


@dataclass(frozen=True)
class DecayParameters:
    """The constants with which the recursive coupling on G(n, d/n) is proved to contract.

    They are from Corollary 4.4 of the random-graph paper: the decay rates κ and ρ, the `radius` R
    of the coupling's balls, the `reach` r within which a high degree makes a vertex bad, and the
    `inequality` (1) that they must meet.
    """

    kappa: float
    rho: float
    radius: int
    reach: int
    inequality: Bound


def decay_parameters(d: float, eta: float = 0.5) -> DecayParameters:
    """The constants that the random-graph paper picks to make its recursive coupling contract.

    They come from the proof of Corollary 4.4: the decay rates κ and ρ, the `radius` R of
    `one_disagreement_coupling`, and the `reach` r within which a high degree makes a vertex bad.
    Both distances are far beyond the diameter of any real random graph.

    Parameters
    ----------
    d : float
        The expected degree of G(n, d/n).
    eta : float
        The paper's η, between 0 and 1: there are (1 + η)d colors.

    Returns
    -------
    DecayParameters
        `.kappa`, `.rho`, `.radius` (R), `.reach` (r), and the `.inequality` that they meet.

    Examples
    --------
    >>> chosen = decay_parameters(100)
    >>> chosen.radius, chosen.reach, chosen.inequality.holds
    (3746, 573568, True)
    """
    log_cutoff = math.log(degree_cutoff(number_between("d", d, 1), eta))
    kappa, log_twice_c = eta / 32, math.log(1024 / eta**3) + 20 / eta + 2 * log_cutoff
    radius = math.ceil(max(4, log_twice_c / kappa, 8 / kappa * log_cutoff))
    reach = math.ceil(max(radius + 3, 16 * (radius * (log_cutoff + kappa) + log_twice_c) / eta))
    harmonic = radius * log_cutoff + np.euler_gamma if log_cutoff else 1
    left = 4 * radius * math.exp(-kappa * radius / 2) * harmonic
    inequality = Bound("4R·(ρe^κ)^−R·H(D^R)", left, "≤", 1.0)
    return DecayParameters(kappa, math.exp(-kappa / 2), radius, reach, inequality)
