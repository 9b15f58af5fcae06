"""Colorings for chains to start from."""

from collections.abc import Mapping
from contextlib import suppress
from itertools import cycle
from typing import Any

import numpy as np

from kempe.chains.engine import repeated
from kempe.chains.hubs import likely_hubs
from kempe.errors import BudgetError, InputError
from kempe.kernels.jit import Array
from kempe.kernels.rng import subkey
from kempe.kernels.structure.orders import first_fit
from kempe.model.faults import find_faults
from kempe.model.problem import Problem, positions_of
from kempe.runtime import Runtime
from kempe.structure.components import bipartite_components, components, sides
from kempe.structure.degeneracy import removable, slack_order
from kempe.structure.greedy import Greedy
from kempe.structure.renumbering import sorted_rows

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
    problem: Problem,
    count: int,
    key: np.uint64,
    limit: float,
    runtime: Runtime,
    hubs: Array | None = None,
) -> Array:
    """`count` colorings, on both sides of the bottlenecks that can be foreseen.

    They are by turns random and crowded into a few colors. If there are hubs, every other one
    instead gives as many hubs as it can the same color.
    """
    order, hubs = _removal_order(problem), likely_hubs(problem) if hubs is None else hubs
    starts = np.empty((count, problem.n), problem.dtype)
    if order.size < problem.n:
        core = np.delete(np.arange(problem.n), order)
        starts[:, core] = _unlike_cores(problem.restricted(core), count, key, limit, runtime)
    greedy, random, crowded = Greedy(problem, order[::-1]), starts[::2].copy(), starts[1::2].copy()
    greedy.fill(random, subkey(key, 0))
    greedy.crowd(crowded, subkey(key, 1))
    starts[::2], starts[1::2] = random, crowded
    rng = np.random.default_rng(subkey(key, 4))
    for number in range(count if hubs.size else 0):
        if number % 4 >= 2:
            waits = rng.standard_exponential(hubs.size) / (1 + problem.graph.degrees[hubs])
            ranked = hubs[np.argsort(waits)]
            color = rng.choice(np.flatnonzero(problem.allowed(ranked[:1])))
            ranked = ranked[problem.allowed(ranked)[:, color]]
            starts[number] = planted_start(
                problem, ranked, color, subkey(key, 5, number), starts[number]
            )
    return starts


def planted_start(
    problem: Problem, hubs: Array, color: int, key: np.uint64, given: Array | None = None
) -> Array:
    """A coloring in which each of `hubs` has the color, unless a neighbor earlier in `hubs` has.

    It costs every other vertex at most that one color. So it cannot fail where vertices can be
    removed in turn with two colors to spare. Elsewhere `given` colors the core, and stands in.
    """
    order, graph = _removal_order(problem), problem.graph
    start = np.zeros(problem.n, problem.dtype) if given is None else given.copy()
    hubs = hubs[np.isin(hubs, order)]
    sets = np.empty(hubs.size, np.int32)
    first_fit(*sorted_rows(graph, hubs), sets, np.full(graph.max_degree + 1, -1, np.int32))
    hubs, is_hub = hubs[sets == 0], np.zeros(problem.n, bool)
    is_hub[hubs] = True
    pinned = problem.pinned(hubs, np.full(hubs.size, color))
    if pinned.has_lists:
        around = graph.indices[np.repeat(is_hub, graph.degrees)]
        pinned.lists[around, color // 64] &= ~np.uint64(1 << int(color) % 64)
    if Greedy(pinned, order[::-1]).fill(start[None], key):
        return start
    assert given is not None
    return given


def _unlike_cores(
    core: Problem, count: int, key: np.uint64, limit: float, runtime: Runtime
) -> Array:
    """Searched colorings, but bipartite components split the colors in as many ways as can be."""
    found = [*random_starts(core, 1, subkey(key, 2), limit, runtime)]
    with suppress(BudgetError):
        for attempt in range(1, min(count, _SEARCHES)):
            found += [*random_starts(core, 1, subkey(key, 2, attempt), limit / 50, runtime)]
    starts = repeated(np.array(found), count)
    if not core.interchangeable:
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
