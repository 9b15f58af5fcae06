"""Find the vertices at which phases may differ, from degrees and the Bethe Hessian's spectrum.

A phase is a set of colorings that local moves seldom leave, such as one way to share out the colors
between the sides of a dense bipartite graph. A method can stay in one and show no sign of others.
"""

import math

import numpy as np

from kempe.evidence import thresholds
from kempe.kernels.structure.ordering import spread_disturbance
from kempe.kernels.structure.orders import first_fit
from kempe.model.graph import Graph
from kempe.model.problem import Problem, fact
from kempe.structure.degeneracy import removable
from kempe.structure.renumbering import sorted_rows
from kempe.structure.shares import tilted
from kempe.structure.twins import closest_twins
from kempe.typing import Array

# A perturbation starts near 1 at each vertex. It has died out below the first size, in the whole
# graph, and is capped at the second, so that one unstable place does not swamp the others.
_DIED_OUT, _CAP = 0.01, 30.0
_MOST_STEPS, _STEPS_PAST_CAP = 200, 30
# With two colors the correlation along an edge is 1, where the Bethe Hessian has no value.
_LARGEST_ROOT = 0.95
# So many rows rule out agreement by chance, and still allow for a few defects.
_LOCKED_ROWS = 24
_NEARLY_FIXED = 1.5
_PRUNINGS = 8


@fact
def freedom(problem: Problem) -> Array:
    """For each vertex, the expected number of colors it could change to in a typical coloring.

    Its neighbors' colors are taken to be independent. It is infinite for a vertex with one color.
    """
    # A neighbor across a soft edge rules its color out only some of the time.
    strength = -math.expm1(-problem.clash_costs.max()) if problem.has_soft_edges else 1.0
    kept = math.log1p(-strength / max(problem.q - 1, 2))
    expected = (problem.list_sizes - 1) * np.exp(kept * problem.graph.degrees)
    # A fixed vertex is not slow: it has nothing to forget.
    return np.where(problem.list_sizes > 1, expected, np.inf)


@fact
def held_by_rules(problem: Problem) -> Array:
    """For each vertex, whether bounded sums constrain it as more edges than it has colors would.

    A sum over k vertices counts as 1/(k - 1) of an edge. Vertices with one color are False.
    """
    sums, sizes = problem.sums, problem.list_sizes
    degrees = np.bincount(sums.members, 1 / (sums.sizes - 1).clip(1)[sums.scope_of], problem.n)
    return np.asarray((degrees > sizes) & (sizes > 1))


@fact
def frozen_vertices(problem: Problem, most_freedom: float = thresholds.FROZEN_FREEDOM) -> Array:
    """The vertices that single-site updates would seldom change.

    They are those expected to have fewer than `most_freedom` other free colors and, if there are
    lists, over q neighbors; and all those that are `held_by_rules`.
    """
    crowded = problem.graph.degrees > problem.q * problem.has_lists
    frozen = (freedom(problem) < most_freedom) & crowded
    return np.flatnonzero(frozen | held_by_rules(problem))


@fact
def total_correlation(problem: Problem) -> Array:
    """For each vertex, the sum of the correlations along its edges, were the graph a tree.

    Below 1 everywhere, the influence of one vertex on the others dies out, and there is one phase.
    """
    graph, roots = problem.graph, _correlation_roots(problem)
    return roots * np.bincount(graph.tails, roots[graph.indices], graph.n)


@fact
def dense_parts(problem: Problem) -> list[Array]:
    """Nested sets of strongly coupled vertices, as arrays, from the largest to the smallest.

    A vertex is in them if the correlations along its edges sum to at least 1, 1.5, 2.25 and so on.
    """
    correlations, parts, level = total_correlation(problem), list[Array](), 1.0
    while (part := np.flatnonzero(correlations >= level)).size:
        if not parts or part.size < parts[-1].size:
            parts.append(part)
        level *= thresholds.DENSITY_STEP
    return parts


@fact
def suspect_vertices(problem: Problem) -> Array:
    """The vertices at which phases may differ, the likeliest first.

    They are those where the disordered phase is unstable, those with many neighbors or rules
    for each color, and those that their neighbors pull to one color of many.

    >>> from kempe.generators import complete_bipartite, sudoku
    >>> suspect_vertices(Problem(sudoku(), range(9))).size
    0
    >>> suspect_vertices(Problem(complete_bipartite(2, 1020), range(256))).tolist()
    [0, 1]
    """
    sizes, degrees = problem.list_sizes, problem.graph.degrees
    heavy = (degrees > thresholds.HEAVY_DEGREE * sizes) | held_by_rules(problem)
    signs = np.array([_unstable(problem), heavy, _pulled_to_one_color(problem)])
    strength = (np.array([2, 1, 2]) @ signs) * (sizes > 1)
    suspects = np.flatnonzero(strength)
    return suspects[np.lexsort((-degrees[suspects], -strength[suspects]))]


def independent_among(graph: Graph, vertices: Array) -> Array:
    """The independent set that a greedy scan of `vertices`, in the given order, picks."""
    classes = np.empty(vertices.size, np.int32)
    first_fit(*sorted_rows(graph, vertices), classes, np.full(graph.max_degree + 1, -1, np.int32))
    return vertices[classes == 0]


def condensing_vertices(problem: Problem) -> Array:
    """Nonadjacent `suspect_vertices` with so many common neighbors that sharing a color pays.

    A neighbor of several of them then loses one color and not many. With many colors this phase
    sets in by a first-order transition, so no run that starts in disorder reaches it.
    """
    graph, sizes = problem.graph, problem.list_sizes
    inside = np.zeros(graph.n, bool)
    inside[independent_among(graph, suspect_vertices(problem))] = True
    slots = inside[graph.tails]
    tails, heads = graph.tails[slots], graph.indices[slots]
    gains = -np.log1p(np.expm1(-problem.clash_costs[slots]) / sizes[heads].clip(2))
    for _ in range(_PRUNINGS):
        is_shared = np.bincount(heads, inside[tails], graph.n)[heads] > 1
        inside &= np.bincount(tails, gains * is_shared, graph.n) > np.log(sizes)
    return np.flatnonzero(inside)


@fact
def maybe_rigid_vertices(problem: Problem) -> Array:
    """The vertices that remain after removing, in turn, those with two colors to spare.

    Only among these can short cycles lock colors together, which the Bethe Hessian does not see.
    With weights or rules none are removed, but those that nearly always have one color anyway.
    """
    # A vertex that its own list, weights or quota hold to one color is no sign of order.
    stays = _effective_colors(problem) > _NEARLY_FIXED
    # Weights can make a list act like a shorter one, and rules can act like edges.
    if not (problem.has_weights or problem.has_rules):
        stays[removable(problem, 2)] = False
    return np.flatnonzero(stays)


def locked_together(rows: Array) -> Array:
    """For each vertex, whether at least two others have its color in every sampled coloring.

    `rows` is (colorings, vertices), from independent runs. Only the first 24 colorings are read.
    """
    _, groups, sizes = np.unique(
        rows[:_LOCKED_ROWS], axis=1, return_inverse=True, return_counts=True
    )
    return sizes[groups] >= thresholds.LOCKED_VERTICES


def has_no_suspects(problem: Problem) -> bool:
    """Whether nothing in the problem's structure points to a second phase."""
    return not suspect_vertices(problem).size


def _unstable(problem: Problem) -> Array:
    """A mask of the vertices at which the disordered (paramagnetic) phase is linearly unstable.

    A random perturbation is iterated, which grows if the Bethe Hessian has an eigenvalue below
    `STABILITY_MARGIN`. Unless it dies out, the mask is where it has a quarter of its peak or more.
    """
    graph, roots = problem.graph, _correlation_roots(problem)
    field = np.random.default_rng(0).standard_normal(graph.n, np.float32)
    steps_left, stiffness = _MOST_STEPS, 1 - thresholds.STABILITY_MARGIN
    while steps_left:
        squares = spread_disturbance(graph.indptr, graph.indices, roots, stiffness, _CAP, field)
        if squares < _DIED_OUT**2:
            return np.zeros(graph.n, bool)
        steps_left -= 1
        if squares >= _CAP**2 and np.abs(field).max() == _CAP:
            steps_left = min(steps_left, _STEPS_PAST_CAP)
    return np.abs(field) >= np.abs(field).max() / 4


@fact
def _effective_colors(problem: Problem) -> Array:
    """For each vertex, 1 over the chance of its likeliest color, were there no edges."""
    weighted = tilted(problem) if problem.has_sums else problem
    if not weighted.has_weights:
        return problem.list_sizes.astype(float)
    logs = weighted.log_weights_of()
    return np.asarray(np.exp(np.logaddexp.reduce(logs, axis=1) - logs.max(axis=1)))


@fact
def _correlation_roots(problem: Problem) -> Array:
    """For each vertex, the square root of the strongest correlation along one of its edges.

    The neighbor is assumed to have the same list and weights.
    """
    # The likeliest color decides the correlation along an edge. A color of little weight can still
    # be the one that a phase needs, so no vertex with a choice counts as fixed.
    choices = np.maximum(_effective_colors(problem), np.minimum(problem.list_sizes, 2))
    strongest = np.full(problem.n, problem.beta)
    if problem.couplings.size:
        strongest[:] = 0
        np.maximum.at(strongest, problem.graph.indices, problem.clash_costs)
    if problem.has_gaps:
        # A neighbor at a gap of g rules out up to 2g - 1 colors.
        widest = np.ones(problem.n, np.int64)
        np.maximum.at(widest, problem.graph.indices, problem.gaps)
        choices /= 2 * widest - 1
    clash = np.exp(-strongest)
    roots = np.sqrt((1 - clash) / (choices - 1 + clash).clip(1)) * (problem.list_sizes > 1)
    return np.minimum(roots, _LARGEST_ROOT).astype(np.float32)


def _pulled_to_one_color(problem: Problem) -> Array:
    """For each vertex with many colors, whether its neighbors could concentrate it on one of them.

    That is a color that their lists or weights shun or, if all colors are alike, the color of a
    vertex with nearly the same neighbors. A run that picks colors evenly would seldom try it.
    """
    sizes = problem.list_sizes
    # Each neighbor multiplies the odds of such a color by about 1 + 1/|L|.
    needed = sizes * np.log1p(np.maximum(thresholds.NEGLIGIBLE_SHARE * sizes, 1))
    pulled = (sizes > thresholds.MANY_COLORS) & (problem.graph.degrees >= needed)
    if problem.interchangeable:
        pulled[pulled] = closest_twins(problem.graph, np.flatnonzero(pulled))[1] >= needed[pulled]
    return pulled
