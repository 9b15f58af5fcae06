"""Making a `Problem` from the user's colors and the model's keywords."""

from collections.abc import Hashable, Iterable, Mapping, Sequence, Set
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from kempe.arguments import whole_number
from kempe.errors import InputError
from kempe.model.factors import Couplings, Weights, checked_beta, slot_couplings, weight_table
from kempe.model.graph import Graph
from kempe.model.lists import ShortLists, naming, stored_lists
from kempe.model.problem import MAX_COLORS, Colors, Fixed, Lists, Problem
from kempe.typing import Array


def make_problem(
    graph: Graph,
    colors: Colors,
    lists: Lists = None,
    fixed: Fixed = None,
    forbidden: Lists = None,
    *,
    weights: Weights = None,
    beta: float | None = None,
    couplings: Couplings = None,
) -> Problem:
    """Validate the user's colors and the keywords of `Model` that are not rules."""
    problem = Problem(graph, make_palette(colors), beta=checked_beta(beta))
    problem = _with_named_lists(problem, lists, fixed, forbidden)
    if weights is not None:
        problem = _with_weights(problem, weight_table(graph, problem.palette, weights))
    if couplings is not None:
        problem = problem.with_couplings(slot_couplings(graph, couplings))
    return problem


def _with_weights(problem: Problem, table: Array) -> Problem:
    if not table.all():
        bits = problem.editable_lists()
        packed = np.packbits(table > 0, axis=1, bitorder="little")
        bits.view(np.uint8)[:, : packed.shape[1]] &= packed
        problem = problem.with_lists(bits)
    # A weight outside the lists counts for nothing, so it must not tell colors apart.
    counts = table > 0
    if problem.has_lists and len(table) == 1:
        union = np.bitwise_or.reduce(problem.lists).view(np.uint8)
        counts &= np.unpackbits(union, count=problem.q, bitorder="little").view(bool)
    elif problem.has_lists:
        counts &= problem.allowed()
    return problem.with_log_weights(np.log(table, out=np.zeros_like(table), where=counts))


def _with_named_lists(problem: Problem, lists: Lists, fixed: Fixed, forbidden: Lists) -> Problem:
    graph = problem.graph
    for name, given in (("lists", lists), ("fixed", fixed), ("forbidden", forbidden)):
        if given is not None and not hasattr(given, "items"):
            raise InputError(f"{name} must be a mapping from vertices, not {type(given).__name__}")
    constraints: list[tuple[str, Mapping[Any, Any], Sequence[Hashable]]] = [
        ("lists", {} if lists is None else dict(lists.items()), problem.palette),
        ("fixed", {} if fixed is None else {v: (c,) for v, c in fixed.items()}, problem.palette),
        ("forbidden", {} if forbidden is None else dict(forbidden.items()), problem.palette),
    ]
    if graph.lists:
        needed = 1 + max(chain.from_iterable(graph.lists.values()), default=-1)
        if needed > problem.q:
            raise InputError(f"the graph's own lists use {needed} colors, but q is {problem.q}")
        constraints.append(("the graph's own lists", graph.lists, range(problem.q)))
    namings = [
        naming(name, given, graph.nodes, palette) for name, given, palette in constraints if given
    ]
    if not namings:
        return problem
    stored = stored_lists(problem.n, problem.q, namings)
    if not isinstance(stored, ShortLists):
        return problem.with_lists(stored)
    return replace(problem, stored_lists=stored) if (stored.sizes < problem.q).any() else problem


def make_palette(colors: Colors) -> Sequence[Hashable]:
    """The colors' names: `range(q)` for a number."""
    if isinstance(colors, str | bytes) or not isinstance(colors, Iterable):
        return range(whole_number("the number of colors", colors, 0, MAX_COLORS))
    if isinstance(colors, range):
        whole_number("the number of colors", len(colors), 0, MAX_COLORS)
        return colors
    if isinstance(colors, Set):
        # A set's order varies with PYTHONHASHSEED.
        colors = sorted(colors, key=lambda color: (type(color).__name__, repr(color)))
    names = tuple(colors.tolist() if isinstance(colors, np.ndarray) else colors)
    seen = set()
    for name in names:
        if not isinstance(name, Hashable):
            raise InputError(f"color {name!r} cannot be a name: it is not hashable")
        if name in seen:
            raise InputError(f"color {name!r} is named twice")
        seen.add(name)
    return names
