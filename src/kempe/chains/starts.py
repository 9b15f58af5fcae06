"""Colorings for chains to start from."""

from collections.abc import Mapping
from contextlib import suppress
from itertools import cycle
from typing import Any

import numpy as np

from kempe.chains.engine import repeated
from kempe.chains.hubs import likely_hubs, twin_pairs
from kempe.errors import BudgetError, InputError
from kempe.kernels.jit import Array
from kempe.kernels.rng import subkey
from kempe.model.faults import find_faults
from kempe.model.problem import Problem, positions_of
from kempe.runtime import Runtime
from kempe.structure.components import bipartite_components, components, sides
from kempe.structure.degeneracy import removable, slack_order
from kempe.structure.greedy import Greedy

_SEARCHES = 4


def _removal_order(problem: Problem) -> Array:
    """Vertices that greedy can always color, last first; with a choice of two if possible."""
    order = slack_order(problem, 2)
    return removable(problem, 1) if order is None else order


def random_starts(
    problem: Problem, count: int, key: np.uint64, limit: float, runtime: Runtime
) -> Array:
    """`count` independent greedy colorings or, where greedy can fail, a single one by search."""
    order = _removal_order(problem)
    if order.size < problem.n:
        from kempe.structure.first_coloring import first_coloring

        return first_coloring(problem, subkey(key, 0), limit, runtime)[None]
    colorings = np.empty((count, problem.n), problem.dtype)
    Greedy(problem, order[::-1]).fill(colorings, subkey(key, 1))
    return colorings


def unlike_starts(
    problem: Problem, count: int, key: np.uint64, limit: float, runtime: Runtime
) -> Array:
    """`count` colorings, on both sides of the bottlenecks that can be foreseen.

    They are by turns random and crowded: into a few colors, and with twin hubs alike.
    """
    order = _removal_order(problem)
    starts = np.empty((count, problem.n), problem.dtype)
    if order.size < problem.n:
        core = np.delete(np.arange(problem.n), order)
        starts[:, core] = _unlike_cores(problem.restricted(core), count, key, limit, runtime)
    greedy, random, crowded = Greedy(problem, order[::-1]), starts[::2].copy(), starts[1::2].copy()
    greedy.fill(random, subkey(key, 0))
    greedy.crowd(crowded, twin_pairs(problem, likely_hubs(problem)), subkey(key, 1))
    starts[::2], starts[1::2] = random, crowded
    return starts


def _unlike_cores(
    core: Problem, count: int, key: np.uint64, limit: float, runtime: Runtime
) -> Array:
    """Searched colorings, but bipartite components split the colors in as many ways as can be."""
    found = [*random_starts(core, 1, subkey(key, 2), limit, runtime)]
    with suppress(BudgetError):
        for attempt in range(1, min(count, _SEARCHES)):
            found += [*random_starts(core, 1, subkey(key, 2, attempt), limit / 50, runtime)]
    starts = repeated(np.array(found), count)
    if core.has_lists:
        return starts
    q, rng = core.q, np.random.default_rng(subkey(key, 3))
    two_sided = bipartite_components(core)[components(core)[1]]
    on_left = sides(core)[two_sided] == 0
    for start, left in zip(starts, cycle([1, q - 1, q // 2, q - q // 2]), strict=False):
        start[two_sided] = rng.integers(np.where(on_left, 0, left), np.where(on_left, left, q))
        start[:] = rng.permutation(q)[start]
    return starts


def checked_starts(problem: Problem, start: Any, chains: int, name: str = "start") -> Array:
    """The user's `start`, a dict or positions in the palette, as rows of proper colorings."""
    if isinstance(start, Mapping):
        given = np.full(problem.n, -1)
        vertices = positions_of(list(start), problem.graph.nodes, f"{name}: no vertex")
        given[vertices] = positions_of(list(start.values()), problem.palette, f"{name}: no color")
        if vertices.size < problem.n:
            raise InputError(
                f"{name}: vertex {problem.graph.nodes[int(given.argmin())]!r} has no color"
            )
    else:
        given = np.asarray(start)
    if given.shape not in ((problem.n,), (1, problem.n), (chains, problem.n)):
        raise InputError(
            f"{name} must be a dict, or an array of shape ({problem.n},) or ({chains}, {problem.n})"
        )
    if given.size and (given.dtype.kind not in "iu" or given.min() < 0 or given.max() >= problem.q):
        raise InputError(f"{name} must hold positions in the palette, from 0 to {problem.q - 1}")
    colorings = np.atleast_2d(given).astype(problem.dtype, order="C")
    if faults := find_faults(problem, colorings, most=1).first:
        raise InputError(f"{name} is not proper: {faults[0].partition(': ')[2]}")
    return colorings
