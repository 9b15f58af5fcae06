"""Soft edges and color weights for the switching sampler, and the particles that they require.

A color of low weight, or a clash on a strongly coupled edge, can be too rare for any run to meet,
and still carry much of Z. docs/estimates.md explains how each is brought into view.
"""

import math

import numpy as np

from kempe.evidence.suspects import suspect_vertices
from kempe.evidence.thresholds import EXPOSURE, LEAST_RUNS, NEGLIGIBLE_SHARE
from kempe.kernels.methods.bonds import RunFactors, sum_common_neighbors
from kempe.model.problem import Problem, fact
from kempe.typing import Array

# The most by which two weights of one list may differ. A run needs as many particles.
MOST_WEIGHT_RATIO = 10_000
# A clash that costs no more than this is about as common as any one color.
_WARM_COST = 1.5
# This keeps squared weights within float64's range.
_LEAST_WARM_FACTOR = 1e-100
_MOST_WEIGHTS = 2**26


def obstacle(problem: Problem) -> str | None:
    """A clause that says why the color weights are too many or uneven for switching, or None."""
    if problem.is_uniform:
        return None
    if _weight_rows(problem) * problem.q > _MOST_WEIGHTS:
        return f"it would hold more than {_MOST_WEIGHTS:,} weights"
    if _relative_logs(problem)[0].max() > math.log(MOST_WEIGHT_RATIO + 0.5):
        return f"the weights of one vertex differ by more than a factor of {MOST_WEIGHT_RATIO:,}"
    return None


def least_particles(problem: Problem) -> int:
    """The fewest particles a run needs, so as not to miss rare colors and clashes of much weight.

    It is the product of three factors: for uneven color weights, for the long lists of vertices at
    which phases may differ, and for clashes on strongly coupled soft edges.
    """
    for_colors = particles_for_weights(problem) * _particles_for_suspects(problem)
    return for_colors * _particles_for_clashes(problem)


def _particles_for_suspects(problem: Problem) -> int:
    """The particles for `LEAST_RUNS` runs to try each color of a vertex `EXPOSURE` times in all.

    Only vertices at which phases may differ (`suspect_vertices`) are considered.
    """
    most_colors = problem.list_sizes[suspect_vertices(problem)].max(initial=1)
    return math.ceil(EXPOSURE * most_colors / LEAST_RUNS)


def particles_for_weights(problem: Problem) -> int:
    """The largest ratio between two color weights of one vertex, rounded; 1 without weights.

    With so many times the particles, a run tries its lightest color as often as without weights.
    """
    return round(math.exp(_relative_logs(problem)[0].max())) if problem.has_weights else 1


@fact
def _particles_for_clashes(problem: Problem) -> int:
    """The particles a run needs to meet soft-edge clashes that are rare when the edge is added.

    Only clashes count to which later neighbors could give over `NEGLIGIBLE_SHARE` of the weight.
    """
    if not problem.has_soft_edges:
        return 1
    graph, sizes, costs = problem.graph, problem.list_sizes, problem.clash_costs
    clash = math.exp(-costs.max())
    if problem.interchangeable:
        # The log of the factor by which a vertex raises the odds that two neighbors are equal.
        pulls = np.log((sizes - 1 + clash**2).clip(1) / (sizes - 2 + 2 * clash).clip(1e-3))
        gains = np.zeros(costs.size)
        sum_common_neighbors(graph.indptr, graph.indices, pulls, np.zeros(graph.n), gains)
    else:
        # Any neighbor of a vertex that has a choice may shun the color of the clash.
        pulls = -np.log1p(-1 / (sizes - 1).clip(2)) * (sizes > 1)
        gains = (pulls * (graph.degrees - 1))[graph.tails]
    slots = np.flatnonzero((gains > 0) & ~_settled_slots(problem))
    log_excess = gains[slots] + np.log(-np.expm1(-gains[slots]))
    log_rarity = costs[slots] + np.log(sizes[graph.indices[slots]])
    matters = log_excess - log_rarity > math.log(NEGLIGIBLE_SHARE)
    needed = np.minimum(log_excess + math.log(EXPOSURE), log_rarity - math.log(EXPOSURE))
    # Past this bound no budget could pay for them.
    return round(math.exp(min(needed.max(initial=0, where=matters), 40)))


def _settled_slots(problem: Problem) -> Array:
    """A mask over the CSR adjacency array: whether both ends of the edge have one allowed color."""
    graph, fixed = problem.graph, problem.list_sizes == 1
    return np.repeat(fixed, graph.degrees) & fixed[graph.indices]


def relative_weights(problem: Problem) -> Array:
    """The color weights divided by the least in each vertex's list, and 0 outside the list.

    There is a row for each vertex, or one row for all.
    """
    return np.exp(_relative_logs(problem)[0])


def run_factors(problem: Problem) -> tuple[RunFactors, float]:
    """The clash factors and scaled color weights that kernels read, and a constant to add to ln Z.

    The vertices must be numbered in the order of insertion. The constant covers what the factors
    leave out because all colorings share it: each list's least weight, and clashes of fixed
    vertices.
    """
    costs = problem.clash_costs if problem.couplings.size else np.array([problem.beta])
    log_scale = float(_relative_logs(problem)[1].mean()) * problem.n
    if problem.has_lists and problem.has_soft_edges:
        graph, lists, costs = problem.graph, problem.lists, problem.clash_costs
        slots = np.flatnonzero(_settled_slots(problem) & (costs < math.inf))
        slots = slots[(lists[graph.tails[slots]] == lists[graph.indices[slots]]).all(axis=1)]
        log_scale -= costs[slots].sum() / 2
        costs[slots] = 0
    weights = relative_weights(problem)
    means, tops = weights.sum(axis=1) / np.count_nonzero(weights, axis=1), weights.max(axis=1)
    least_factor = _LEAST_WARM_FACTOR if costs.max() <= _WARM_COST else 1.0
    uneven = bool(tops.max() > 1)
    return RunFactors(np.exp(-costs), weights, means, tops, uneven, least_factor), log_scale


def _weight_rows(problem: Problem) -> int:
    return max(len(problem.lists), len(problem.log_weights), 1)


@fact
def _relative_logs(problem: Problem) -> tuple[Array, Array]:
    logs = problem.log_weights_of(slice(_weight_rows(problem)))
    lightest = logs.min(axis=1, keepdims=True, initial=math.inf, where=logs > -math.inf)
    return logs - lightest, lightest
