"""Random colorings for chains to start from, and the check of those that a user gives."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from kempe.errors import InputError
from kempe.kernels.rng import subkey
from kempe.model.faults import find_faults
from kempe.model.names import positions_of
from kempe.model.problem import Problem
from kempe.runtime import Runtime
from kempe.structure.degeneracy import removable, slack_order
from kempe.structure.greedy import Greedy
from kempe.typing import Array


def removal_order(problem: Problem) -> Array:
    """Return vertices that greedy coloring cannot fail on, if it takes them in reverse order.

    Each has more colors than neighbors left once the earlier ones are removed. If possible, the
    order has all vertices and leaves each at least two free colors.
    """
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
