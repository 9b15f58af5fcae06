"""Hubs: the vertices that single-site moves are likely to leave frozen."""

import math

import numpy as np

from kempe.model.problem import Problem, fact
from kempe.typing import Array

# A vertex is a hub if it expects fewer free colors than this, beside its own.
HUB_FREEDOM = 0.4


@fact
def freedom(problem: Problem) -> Array:
    """The other free colors that each vertex would have, were its neighbors' colors independent."""
    # A neighbor across a soft edge rules its color out only some of the time.
    strength = -math.expm1(-problem.clash_costs.max()) if problem.has_soft_edges else 1.0
    kept = math.log1p(-strength / max(problem.q - 1, 2))
    expected = (problem.list_sizes - 1) * np.exp(kept * problem.graph.degrees)
    # A fixed vertex is not slow: it has nothing to forget.
    return np.where(problem.list_sizes > 1, expected, np.inf)


@fact
def likely_hubs(problem: Problem) -> Array:
    """The vertices with little freedom, unless a short list is the only cause."""
    crowded = problem.graph.degrees > problem.q * problem.has_lists
    return np.flatnonzero((freedom(problem) < HUB_FREEDOM) & crowded)
