"""Fixed vertices as controls, which may sit side by side and keep their colors to themselves."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from kempe.errors import InputError
from kempe.model.names import positions_of
from kempe.model.problem import Problem
from kempe.model.quotas import quota_bounds, vertex_loads
from kempe.typing import Array


def with_controls(problem: Problem, model: Mapping[str, Any]) -> Problem:
    """Apply `fixed_may_touch` and `reserve_fixed` to the problem of the model's other keywords."""
    for name in (name for name in CONTROLS if model.get(name) not in (None, False)):
        if model[name] not in (True, np.True_):
            raise InputError(f"{name} must be True or False, not {model[name]!r}")
        if model.get("fixed") is None:
            raise InputError(f"{name}=True is about fixed vertices, but none are given")
        fixed, colors = dict(model["fixed"].items()), np.full(problem.n, -1)
        vertices = positions_of(list(fixed), problem.graph.nodes, "fixed: no vertex")
        colors[vertices] = positions_of(list(fixed.values()), problem.palette, "fixed: no color")
        problem = CONTROLS[name](problem, colors, model)
    return problem


def _touching(problem: Problem, colors: Array, model: Mapping[str, Any]) -> Problem:
    tails, heads = colors[problem.graph.tails], colors[problem.graph.indices]
    couplings = problem.couplings if problem.couplings.size else 1.0
    return problem.with_couplings(np.where((tails < 0) | (tails != heads), couplings, 0.0))


def _reserved(problem: Problem, colors: Array, model: Mapping[str, Any]) -> Problem:
    free, quotas = colors < 0, model.get("quotas")
    taken = np.unique(colors[~free])
    lists = problem.editable_lists()
    for color in taken.tolist():
        lists[free, color // 64] &= ~np.uint64(1 << color % 64)
    problem = problem.with_lists(lists)
    if quotas is None or hasattr(quotas, "items"):
        return problem
    # The controls settle their colors' sizes, so a quota for every color is for the others.
    loads = vertex_loads(problem.graph, {} if model.get("loads") is None else model["loads"])
    lows = np.bincount(colors[~free], loads[~free], problem.q).astype(np.int64)
    highs, others = lows.copy(), np.delete(np.arange(problem.q), taken)
    lows[others], highs[others] = quota_bounds(range(others.size), quotas, int(loads[free].sum()))
    return problem.with_quotas(lows, highs, loads)


CONTROLS = {"fixed_may_touch": _touching, "reserve_fixed": _reserved}
