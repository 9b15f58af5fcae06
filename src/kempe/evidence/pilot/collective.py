"""The statistics of whole colorings that a pilot traces: the energy, and counts under rules.

A slow mode that is spread over many vertices can be too faint in each of them to be seen.
"""

from functools import reduce

import numpy as np

from kempe.chains.engine import Engine
from kempe.model.problem import Problem, fact
from kempe.typing import Array

_OVERLAPS, _COLORS_IN_EACH = 32, 4


def collective_statistics(problem: Problem, chains: Engine) -> Array:
    """A (chains, k) array: the energy, and some colors' counts in overlaps of the rules' scopes."""
    return np.hstack([_energies(problem, chains), _overlap_counts(problem, chains)])


def _energies(problem: Problem, chains: Engine) -> Array:
    return chains.energies()[:, None] if problem.has_soft_edges else np.empty((chains.chains, 0))


def _overlap_counts(problem: Problem, chains: Engine) -> Array:
    """Vertices in the same scopes trade colors freely, even while these counts stay frozen."""
    counts = [np.empty((chains.chains, 0))]
    for members, colors in _overlaps(problem):
        counts.append(np.count_nonzero(chains.read(members)[:, None] == colors, axis=2))
    return np.hstack(counts)


@fact
def _overlaps(problem: Problem) -> list[tuple[Array, Array]]:
    """Random intersections of two or more scopes, such as one site's women.

    Each comes with a column of random colors. Every rule is as likely to supply the first scope, so
    that a small one is not overlooked. The quotas' scope has all vertices, and is left out.
    """
    sums, rng, found = problem.sums, np.random.default_rng(0), {}
    usable = np.flatnonzero(sums.sizes > 1)
    if (usable := usable[usable >= (problem.quotas is not None)]).size < 2:
        return []
    members = np.split(sums.members, sums.starts[1:-1])
    chances = 1 / np.bincount(sums.source_of[usable])[sums.source_of[usable]]
    for first in rng.choice(usable, _OVERLAPS, p=chances / chances.sum()):
        others = np.intersect1d(sums.scope_of[sums.members == rng.choice(members[first])], usable)
        if others := rng.permutation(others[others != first])[: rng.geometric(0.6)].tolist():
            common = reduce(np.intersect1d, [members[scope] for scope in [first, *others]])
            colors = rng.permutation(problem.q)[:_COLORS_IN_EACH, None].astype(problem.dtype)
            found[common.tobytes()] = common, colors
    return [*found.values()]
