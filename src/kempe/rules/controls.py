"""Fixed vertices as experimental controls: they may be adjacent, and their colors are reserved."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from kempe.errors import InputError
from kempe.model.lists import naming
from kempe.model.problem import Problem
from kempe.typing import Array

KEYWORDS = ("fixed_may_touch", "reserve_fixed")


def with_controls(problem: Problem, model: Mapping[str, Any]) -> tuple[Problem, Array | None]:
    """Apply the keywords `fixed_may_touch` and `reserve_fixed` of `model` to a problem.

    The first drops the edges between vertices fixed to one color. The second takes the fixed colors
    out of the other vertices' lists. Return the new problem and, with `reserve_fixed`, each
    vertex's fixed color or -1; otherwise None.
    """
    for name in filter(model.__contains__, KEYWORDS):
        if not isinstance(model[name], bool | np.bool_):
            raise InputError(f"{name} must be True or False, not {model[name]!r}")
        if model[name] and "fixed" not in model:
            raise InputError(f"{name}=True is about fixed vertices, but none are given")
    touching, reserving = map(model.get, KEYWORDS)
    if not (touching or reserving):
        return problem, None
    graph, colors = problem.graph, np.full(problem.n, -1)
    fixed = naming("fixed", model["fixed"], graph.nodes, problem.palette)
    colors[fixed.vertices] = fixed.colors
    if touching:
        tails, heads = colors[graph.tails], colors[graph.indices]
        problem = problem.with_slots((tails < 0) | (tails != heads))
    if not reserving:
        return problem, None
    lists = problem.editable_lists()
    for color in np.unique(fixed.colors).tolist():
        lists[colors < 0, color // 64] &= ~np.uint64(1 << color % 64)
    return problem.with_lists(lists), colors
