"""Colorings for chains to start from."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from kempe.chains.engine import repeated
from kempe.chains.layout import independent_sets, layout_of
from kempe.chains.sites import Glauber
from kempe.errors import BudgetError, InputError
from kempe.faults import find_faults
from kempe.kernels.jit import Array
from kempe.kernels.rng import subkey
from kempe.problem import Problem, positions_of
from kempe.runtime import Runtime
from kempe.structure.degeneracy import slack_order
from kempe.structure.greedy import Greedy

_SEARCHES = 4


def random_starts(
    problem: Problem, count: int, key: np.uint64, limit: float, runtime: Runtime
) -> Array:
    """`count` independent greedy colorings or, where greedy can fail, a single one by search."""
    order = slack_order(problem, 2)
    if order is None:
        order = slack_order(problem, 1)
    if order is None:
        from kempe.structure.first_coloring import first_coloring

        return first_coloring(problem, subkey(key, 0), limit, runtime)[None]
    colorings = np.empty((count, problem.n), problem.dtype)
    Greedy(problem, order[::-1]).fill(colorings, subkey(key, 1))
    return colorings


def unlike_starts(
    problem: Problem, count: int, key: np.uint64, limit: float, runtime: Runtime
) -> Array:
    """`count` colorings that differ as much as is cheap: some use all colors, and some few."""
    found = [
        *random_starts(problem, count if problem.has_lists else -(-count // 2), key, limit, runtime)
    ]
    searched = slack_order(problem, 1) is None
    if searched:
        with suppress(BudgetError):
            for attempt in range(1, min(count, _SEARCHES)):
                found += [*random_starts(problem, 1, subkey(key, 2, attempt), limit / 50, runtime)]
    starts = np.empty((count, problem.n), problem.dtype)
    if problem.has_lists:
        starts[:] = repeated(np.array(found), count)
    else:
        crowded, rng = independent_sets(problem), np.random.default_rng(subkey(key, 3))
        if crowded.max(initial=0) < problem.q:
            found += [crowded] * len(found)
        for chain, start in enumerate(starts):
            start[:] = _renamed(found[chain % len(found)], problem.q, rng)
    if not searched:
        return starts
    # A fixed scan would hand a start's unused colors to the same vertices in every chain.
    scattered = Glauber(layout_of(problem), starts, count, subkey(key, 4), random_scan=True)
    scattered.advance(problem.n, runtime)
    return scattered.read()


def _renamed(colors: Array, q: int, rng: np.random.Generator) -> Array:
    """A coloring under a uniform permutation of the q colors."""
    if q <= colors.size:
        return rng.permutation(q).astype(np.min_scalar_type(q - 1))[colors]
    used, places = np.unique(colors, return_inverse=True)
    return rng.choice(q, used.size, replace=False)[places]


def checked_starts(problem: Problem, start: Any, chains: int) -> Array:
    """The user's `start`, a dict or positions in the palette, as rows of proper colorings."""
    if isinstance(start, Mapping):
        given = np.full(problem.n, -1)
        vertices = positions_of(list(start), problem.graph.nodes, "start: no vertex")
        given[vertices] = positions_of(list(start.values()), problem.palette, "start: no color")
        if vertices.size < problem.n:
            raise InputError(f"start: vertex {problem.graph.nodes[given.argmin()]!r} has no color")
    else:
        given = np.asarray(start)
    if given.shape not in ((problem.n,), (1, problem.n), (chains, problem.n)):
        raise InputError(
            f"start must be a dict, or an array of shape ({problem.n},) or ({chains}, {problem.n})"
        )
    if given.size and (given.dtype.kind not in "iu" or given.min() < 0 or given.max() >= problem.q):
        raise InputError(f"start must hold positions in the palette, from 0 to {problem.q - 1}")
    colorings = np.atleast_2d(given).astype(problem.dtype, order="C")
    if faults := find_faults(problem, colorings, most=1).first:
        raise InputError(f"start is not proper: {faults[0].partition(': ')[2]}")
    return colorings
