"""Fixed vertices as experimental controls: they may be adjacent, and their colors are reserved."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from kempe.errors import InputError
from kempe.model.names import positions_of
from kempe.model.problem import Problem
from kempe.typing import Array


def with_controls(problem: Problem, model: Mapping[str, Any]) -> tuple[Problem, Array]:
    """Apply `fixed_may_touch` and `reserve_fixed` to the edges and the lists.

    Also return the color of each vertex that keeps it to itself, and -1 for the others.
    """
    touching, reserving = (_is_on(model, name) for name in ("fixed_may_touch", "reserve_fixed"))
    colors = np.full(problem.n if touching or reserving else 0, -1)
    if colors.size:
        fixed = dict(model["fixed"].items())
        vertices = positions_of(list(fixed), problem.graph.nodes, "fixed: no vertex")
        colors[vertices] = positions_of(list(fixed.values()), problem.palette, "fixed: no color")
    if touching:
        tails, heads = colors[problem.graph.tails], colors[problem.graph.indices]
        problem = problem.with_slots((tails < 0) | (tails != heads))
    if not reserving:
        return problem, np.broadcast_to(-1, problem.n)
    lists = problem.editable_lists()
    for color in np.unique(colors[colors >= 0]).tolist():
        lists[colors < 0, color // 64] &= ~np.uint64(1 << color % 64)
    return problem.with_lists(lists), colors


def _is_on(model: Mapping[str, Any], name: str) -> bool:
    if not isinstance(model.get(name, False), bool | np.bool_):
        raise InputError(f"{name} must be True or False, not {model[name]!r}")
    if model.get(name) and model.get("fixed") is None:
        raise InputError(f"{name}=True is about fixed vertices, but none are given")
    return bool(model.get(name))
