"""Overdispersed starts for chains: colorings on both sides of the likely bottlenecks."""

from contextlib import suppress
from itertools import cycle

import numpy as np

from kempe.chains.engine import repeated
from kempe.chains.starts import removal_order
from kempe.errors import BudgetError, NoColoringError
from kempe.evidence.suspects import frozen_vertices, independent_among
from kempe.evidence.thresholds import HEAVY_DEGREE
from kempe.kernels.rng import subkey
from kempe.model.problem import Problem
from kempe.runtime import SECOND, Runtime
from kempe.runtime.work import Meter
from kempe.structure.components import bipartite_components, components, sides
from kempe.structure.first_coloring import valid_coloring
from kempe.structure.greedy import Greedy
from kempe.structure.optimizing import ground_state
from kempe.typing import Array

_MOST_PLANTED = 4
_SEARCH_WORK, _SEARCH_ITEM = 0.02 * SECOND, 2000


def unlike_starts(
    problem: Problem, count: int, key: np.uint64, limit: float, runtime: Runtime
) -> Array:
    """Overdispersed starts for `count` chains, as a (count, n) array of colorings.

    They keep the lists and the hard edges, but perhaps not the rules. Most are random, and a few
    give one color to as many high-degree vertices as they can. `limit` bounds the first search for
    one, in estimated nanoseconds.
    """
    free, rng = problem.without_rules, np.random.default_rng(subkey(key, 4))
    hard = free.hard
    order, starts = removal_order(hard), np.empty((count, problem.n), problem.dtype)
    if order.size < problem.n:
        core = np.delete(np.arange(problem.n), order)
        starts[:, core] = _unlike_cores(hard.restricted(core), count, key, limit, runtime)
    Greedy(hard, order[::-1]).fill(starts, subkey(key, 0))
    # Agreeing can pay only for a vertex whose neighbors would leave it less than one other color.
    hubs = frozen_vertices(free, 1.0)
    for place, number in enumerate(range(1, count, 2)[: _MOST_PLANTED * bool(hubs.size)]):
        waits = rng.standard_exponential(hubs.size) / (1 + problem.graph.degrees[hubs])
        ranked, own_key = hubs[np.argsort(waits)], subkey(key, 5, number)
        colors = np.flatnonzero(problem.allowed(ranked[:1]))
        # Among a few colors, each gets its turn.
        color = colors[place % colors.size] if colors.size <= _MOST_PLANTED else rng.choice(colors)
        with suppress(BudgetError, NoColoringError):
            if pinned := _pinned_in_core(hard, np.setdiff1d(ranked, order, True), color):
                starts[number] = valid_coloring(pinned, own_key, limit / 50, runtime)
        starts[number] = planted_start(free, ranked, color, own_key, starts[number])
    return starts


def searched_starts(
    problem: Problem, count: int, key: np.uint64, limit: float, runtime: Runtime, share: float = 0.5
) -> Array:
    """From 1 to `count` valid colorings, each found by a search of its own.

    The first search may take `limit` estimated nanoseconds, and all the others `share` of that.
    """
    found, meter = [valid_coloring(problem, subkey(key, 0), limit, runtime)], Meter(runtime.advance)
    with suppress(BudgetError):
        while len(found) < count and (left := share * limit - meter.work) > 0:
            own_key = subkey(key, len(found))
            found.append(valid_coloring(problem, own_key, left, Runtime(progress=meter)))
    return np.array(found)


def cold_start(problem: Problem, key: np.uint64, runtime: Runtime) -> Array:
    """A valid coloring of high weight, from a search whose length follows the problem's size."""
    effort = _SEARCH_WORK + _SEARCH_ITEM * min(problem.n + problem.graph.m, 10**6)
    return ground_state(problem, key, effort, runtime)


def planted_start(
    problem: Problem, vertices: Array, color: int, key: np.uint64, given: Array
) -> Array:
    """A coloring that gives `color` to a greedy independent set of `vertices`, taken in order.

    Vertices that greedy coloring cannot handle (the core) keep their colors from the coloring
    `given`, and the rest are colored greedily. If that fails, `given` is returned. It cannot fail
    where vertices can be removed in turn with two colors to spare.
    """
    hard, start = problem.hard, given.copy()
    order, graph, is_planted = removal_order(hard), hard.graph, np.zeros(hard.n, bool)
    vertices = vertices[np.isin(vertices, order) & problem.allowed(vertices)[:, color]]
    is_planted[vertices := independent_among(problem.graph, vertices)] = True
    pinned = hard.pinned(vertices, np.full(vertices.size, color))
    if pinned.has_lists:
        around = graph.indices[np.repeat(is_planted, graph.degrees)]
        pinned.lists[around, color // 64] &= ~np.uint64(1 << int(color) % 64)
    return start if Greedy(pinned, order[::-1]).fill(start[None], key) else given


def _pinned_in_core(hard: Problem, hubs: Array, color: int) -> Problem | None:
    """The problem with `color` fixed at nonadjacent `hubs` of high degree, or None if none has it.

    Greedy coloring cannot plant a color in the core, so a search must solve this instead.
    """
    is_heavy = hard.graph.degrees[hubs] > HEAVY_DEGREE * hard.list_sizes[hubs]
    pins = independent_among(hard.graph, hubs[is_heavy & hard.allowed(hubs)[:, color]])
    return hard.pinned(pins, np.full(pins.size, color)) if pins.size else None


def _unlike_cores(
    core: Problem, count: int, key: np.uint64, limit: float, runtime: Runtime
) -> Array:
    """`count` varied colorings, by search, of `core`: the part where greedy coloring can fail.

    With interchangeable colors, bipartite components instead divide the colors between their two
    sides, in different proportions.
    """
    starts = repeated(searched_starts(core, count, subkey(key, 2), limit, runtime), count)
    if not core.interchangeable:
        return starts
    q, rng = core.q, np.random.default_rng(subkey(key, 3))
    two_sided = bipartite_components(core)[components(core)[1]]
    on_left = sides(core)[two_sided] == 0
    # Every other start may be planted later, so the rest must still have each split.
    splits = np.array([1, q - 1, q // 2, q - q // 2])
    for start, left in zip(starts, cycle([*splits, *(q - splits)]), strict=False):
        start[two_sided] = rng.integers(np.where(on_left, 0, left), np.where(on_left, left, q))
        start[:] = rng.permutation(q)[start]
    return starts
