"""Colorings for chains to start from."""

from collections.abc import Mapping
from contextlib import suppress
from itertools import cycle
from typing import Any

import numpy as np

from kempe.arguments import root_key
from kempe.chains.engine import repeated
from kempe.chains.hubs import likely_hubs
from kempe.errors import BudgetError, InputError
from kempe.kernels.rng import subkey
from kempe.kernels.structure.orders import first_fit
from kempe.model.faults import find_faults
from kempe.model.graph import Graph
from kempe.model.lists import full_list
from kempe.model.names import positions_of
from kempe.model.problem import Problem
from kempe.runtime import Runtime
from kempe.structure.components import bipartite_components, components, sides
from kempe.structure.decomposition import breadth_first
from kempe.structure.degeneracy import removable, slack_order
from kempe.structure.greedy import Greedy
from kempe.structure.renumbering import sorted_rows
from kempe.typing import Array

_SETS = 12


def removal_order(problem: Problem) -> Array:
    """Vertices that greedy can always color, last first; with a choice of two if possible."""
    order = slack_order(problem, 2)
    return removable(problem, 1) if order is None else order


def random_starts(
    problem: Problem, count: int, key: np.uint64, limit: float, runtime: Runtime
) -> Array:
    """`count` independent greedy colorings or, where greedy can fail, a single one by search."""
    order = removal_order(problem)
    if order.size < problem.n or problem.has_rules:
        from kempe.structure.first_coloring import valid_coloring

        return valid_coloring(problem, subkey(key, 0), limit, runtime)[None]
    colorings = np.empty((count, problem.n), problem.dtype)
    Greedy(problem, order[::-1]).fill(colorings, subkey(key, 1))
    return colorings


def unlike_starts(
    problem: Problem, count: int, key: np.uint64, limit: float, runtime: Runtime
) -> Array:
    """`count` colorings, on both sides of the bottlenecks that can be foreseen.

    Of each four, the first is random and the second crowded into a few colors. If there are hubs,
    the other two give as many hubs as they can the same color. With soft edges, every other start
    lies deep in a phase of its own instead.
    """
    hard, hubs = problem.hard, likely_hubs(problem)
    order, rng = removal_order(hard), np.random.default_rng(subkey(key, 4))
    starts = np.empty((count, problem.n), problem.dtype)
    if order.size < problem.n:
        core = np.delete(np.arange(problem.n), order)
        starts[:, core] = _unlike_cores(hard.restricted(core), count, key, limit, runtime)
    greedy, random, crowded = Greedy(hard, order[::-1]), starts[::2].copy(), starts[1::2].copy()
    greedy.fill(random, subkey(key, 0))
    greedy.crowd(crowded, subkey(key, 1))
    starts[::2], starts[1::2] = random, crowded
    sets = _independent_sets(problem, min(count, _SETS), rng) if problem.has_soft_edges else None
    for number, start in enumerate(starts):
        if sets is not None and number % 2:
            start[:] = _phase_start(hard, sets, rng, start)
        elif hubs.size and number % 4 >= 2:
            waits = rng.standard_exponential(hubs.size) / (1 + problem.graph.degrees[hubs])
            ranked = hubs[np.argsort(waits)]
            color = rng.choice(np.flatnonzero(problem.allowed(ranked[:1])))
            ranked = ranked[problem.allowed(ranked)[:, color]]
            start[:] = planted_start(problem, ranked, color, subkey(key, 5, number), start)
    return starts


def _first_apart(graph: Graph, vertices: Array) -> Array:
    """Each of the vertices in turn, unless a neighbor was taken before it."""
    sets = np.empty(vertices.size, np.int32)
    first_fit(*sorted_rows(graph, vertices), sets, np.full(graph.max_degree + 1, -1, np.int32))
    return vertices[sets == 0]


def _independent_sets(problem: Problem, count: int, rng: np.random.Generator) -> Array:
    """Maximal ones, as rows of booleans: by turns grown from a random root, and at random."""
    graph, sets = problem.graph, np.zeros((count, problem.n), bool)
    for number, members in enumerate(sets):
        root = int(rng.integers(graph.n))
        order = rng.permutation(graph.n) if number % 3 == 2 else breadth_first(graph, root, graph.n)
        members[_first_apart(graph, order)] = True
    return sets


def _phase_start(hard: Problem, sets: Array, rng: np.random.Generator, given: Array) -> Array:
    """Give each color to one of the sets, and each vertex one of its sets' colors if it has any."""
    owners, lists = (
        rng.integers(len(sets), size=hard.q),
        np.zeros((hard.n, -(-hard.q // 64)), np.uint64),
    )
    for number, members in enumerate(sets):
        colors = np.zeros(64 * lists.shape[1], bool)
        colors[: hard.q] = owners == number
        lists[members] |= np.packbits(colors, bitorder="little").view(np.uint64)
    allowed = hard.lists if hard.has_lists else full_list(hard.q)
    lists &= allowed
    lists = np.where(lists.any(axis=1, keepdims=True), lists, allowed)
    start, greedy = given.copy(), Greedy(hard.with_lists(lists), removal_order(hard)[::-1])
    return start if greedy.fill(start[None], root_key(rng)) else given


def planted_start(
    problem: Problem, hubs: Array, color: int, key: np.uint64, given: Array | None = None
) -> Array:
    """A coloring in which each of `hubs` has the color, unless a neighbor earlier in `hubs` has.

    It costs every other vertex at most that one color. So it cannot fail where vertices can be
    removed in turn with two colors to spare. Elsewhere `given` colors the core, and stands in.
    """
    hard = problem.hard
    order, graph = removal_order(hard), hard.graph
    start = np.zeros(problem.n, problem.dtype) if given is None else given.copy()
    hubs, is_hub = _first_apart(problem.graph, hubs[np.isin(hubs, order)]), np.zeros(hard.n, bool)
    is_hub[hubs] = True
    pinned = hard.pinned(hubs, np.full(hubs.size, color))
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
        for attempt in range(1, count):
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
