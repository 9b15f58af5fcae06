"""Overdispersed starts for chains: colorings on both sides of the likely bottlenecks."""

from contextlib import suppress
from itertools import cycle

import numpy as np

from kempe.chains.engine import repeated
from kempe.chains.growth import grown_starts
from kempe.chains.layout import layout_of
from kempe.chains.starts import random_starts, removal_order
from kempe.chains.sweep_cost import mean_degree
from kempe.errors import BudgetError
from kempe.kernels.rng import subkey
from kempe.kernels.structure.orders import first_fit
from kempe.model.problem import Problem
from kempe.runtime import Runtime
from kempe.structure.components import bipartite_components, components, sides
from kempe.structure.greedy import Greedy
from kempe.structure.renumbering import sorted_rows
from kempe.structure.shares import shares
from kempe.typing import Array

# A larger graph gets packed starts only if a color's vertices are likely to crowd each other.
_ALWAYS_PACKED = 10**5


def unlike_starts(
    problem: Problem, count: int, key: np.uint64, limit: float, runtime: Runtime
) -> Array:
    """`count` colorings that keep the lists and the hard edges, but perhaps not the rules.

    Every other one is random. The rest are crowded into a few colors or, with soft edges, grown
    into an ordered phase.
    """
    hard = problem.without_rules.hard
    order, starts = removal_order(hard), np.empty((count, problem.n), problem.dtype)
    if order.size < problem.n:
        core = np.delete(np.arange(problem.n), order)
        starts[:, core] = _unlike_cores(hard.restricted(core), count, key, limit, runtime)
    greedy, random, crowded = Greedy(hard, order[::-1]), starts[::2].copy(), starts[1::2].copy()
    greedy.fill(random, subkey(key, 0))
    greedy.crowd(crowded, subkey(key, 1))
    starts[::2], starts[1::2] = random, crowded
    if problem.has_soft_edges:
        grown = ordered_starts(problem.without_rules, count // 2, subkey(key, 6))
        starts[1::2][: len(grown)] = grown
    if problem.has_sums:
        _pack_large_classes(problem, starts, subkey(key, 7))
    return starts


def ordered_starts(problem: Problem, count: int, key: np.uint64) -> Array:
    """Up to `count` colorings of high weight, grown greedily, that keep the hard edges."""
    grown = grown_starts(layout_of(problem), problem.beta, count, key)
    tails, heads = problem.hard.graph.edges.T
    return grown[(grown[:, tails] != grown[:, heads]).all(axis=1)]


def planted_start(
    problem: Problem, vertices: Array, color: int, key: np.uint64, given: Array
) -> Array:
    """A coloring in which each of `vertices` has the color, unless an earlier neighbor has.

    That costs every other vertex at most one color, so it cannot fail where vertices can be removed
    in turn with two colors to spare. Elsewhere `given` colors the core, or is returned as it is.
    """
    hard, start = problem.hard, given.copy()
    order, graph, is_planted = removal_order(hard), hard.graph, np.zeros(hard.n, bool)
    vertices = vertices[np.isin(vertices, order) & problem.allowed(vertices)[:, color]]
    sets, scratch = np.empty(vertices.size, np.int32), problem.graph.max_degree + 1
    first_fit(*sorted_rows(problem.graph, vertices), sets, np.full(scratch, -1, np.int32))
    is_planted[vertices := vertices[sets == 0]] = True
    pinned = hard.pinned(vertices, np.full(vertices.size, color))
    if pinned.has_lists:
        around = graph.indices[np.repeat(is_planted, graph.degrees)]
        pinned.lists[around, color // 64] &= ~np.uint64(1 << int(color) % 64)
    return start if Greedy(pinned, order[::-1]).fill(start[None], key) else given


def _unlike_cores(
    core: Problem, count: int, key: np.uint64, limit: float, runtime: Runtime
) -> Array:
    """Varied colorings of the core, found by search.

    With interchangeable colors, bipartite components instead divide the colors between their two
    sides, in different proportions.
    """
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


def _pack_large_classes(problem: Problem, starts: Array, key: np.uint64) -> None:
    """In two starts of each eight, pack a large class outward from either end of an edge.

    Quotas make phases of their own: a color that needs half of a grid must choose a side.
    """
    graph, count, rng = problem.graph, len(starts), np.random.default_rng(key)
    largest = np.argsort(-shares(problem), kind="stable")[:2]
    crowded = shares(problem).max() * mean_degree(problem) >= 1
    if not graph.m or not (crowded or graph.n <= _ALWAYS_PACKED):
        return
    from scipy.sparse.csgraph import breadth_first_order

    for turn, first in enumerate(range(4 if count >= 8 else 2, count - 1, 8)):
        color, slot = int(largest[turn % largest.size]), rng.integers(2 * graph.m)
        for number, root in enumerate((graph.tails[slot], graph.indices[slot]), first):
            near = breadth_first_order(graph.to_scipy(), int(root), return_predecessors=False)
            order = np.append(near, np.delete(np.arange(graph.n), near))
            starts[number] = planted_start(
                problem.without_rules, order, color, subkey(key, number), starts[number]
            )
