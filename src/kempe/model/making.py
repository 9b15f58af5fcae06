"""Making a `Problem` from the user's colors and the model's keywords."""

from collections.abc import Hashable, Iterable, Sequence, Set
from itertools import chain
from typing import Any

import numpy as np

from kempe.arguments import whole_number
from kempe.errors import InputError
from kempe.model.factors import checked_beta, slot_couplings, weight_table
from kempe.model.graph import Graph
from kempe.model.lists import as_bits, naming, stored_lists
from kempe.model.problem import MAX_COLORS, Colors, Fixed, Lists, Problem
from kempe.typing import Array


def make_problem(
    graph: Graph, colors: Colors, lists: Lists = None, fixed: Fixed = None, **model: Any
) -> Problem:
    """Build a `Problem` from the user's colors, lists, weights, beta and couplings.

    It validates them, and applies the graph's own lists too. `model` has the other keywords of
    `Model`. Those that state quotas and the other rules are left for `kempe.rules` to apply.
    """
    problem = Problem(graph, palette := make_palette(colors), beta=checked_beta(model.get("beta")))
    given = ("lists", lists), ("fixed", fixed), ("forbidden", model.get("forbidden"))
    namings = [naming(name, x, graph.nodes, palette) for name, x in given if x is not None]
    if graph.lists:
        needed = 1 + max(chain.from_iterable(graph.lists.values()), default=-1)
        if needed > problem.q:
            raise InputError(f"the graph's own lists use {needed} colors, but q is {problem.q}")
        namings.append(naming("the graph's own lists", graph.lists, graph.nodes, range(problem.q)))
    if any(each.vertices.size for each in namings):
        problem = problem.with_lists(stored_lists(problem.n, problem.q, namings))
    if (weights := model.get("weights")) is not None:
        problem = _with_weights(problem, weight_table(graph, problem.palette, weights))
    if (couplings := model.get("couplings")) is not None:
        problem = problem.with_couplings(slot_couplings(graph, couplings))
    return problem


def _with_weights(problem: Problem, table: Array) -> Problem:
    """Add a table of weights to a problem. A weight of 0 takes that color out of the list."""
    if not table.all():
        problem = problem.with_lists(problem.editable_lists() & as_bits(table > 0))
    # A weight outside the lists counts for nothing, so it must not tell colors apart.
    counts = table > 0
    if problem.has_lists and len(table) == 1:
        union = np.bitwise_or.reduce(problem.lists).view(np.uint8)
        counts &= np.unpackbits(union, count=problem.q, bitorder="little").view(bool)
    elif problem.has_lists:
        counts &= problem.allowed()
    return problem.with_log_weights(np.log(table, out=np.zeros_like(table), where=counts))


def make_palette(colors: Colors) -> Sequence[Hashable]:
    """The colors' names: `range(q)` for a number."""
    if isinstance(colors, range):
        whole_number("the number of colors", len(colors), 0, MAX_COLORS)
        return colors
    if isinstance(colors, str | bytes) or not isinstance(colors, Iterable):
        return range(whole_number("the number of colors", colors, 0, MAX_COLORS))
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
