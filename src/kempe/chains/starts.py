"""Colorings for chains to start from."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from kempe.errors import InputError
from kempe.kernels.jit import Array
from kempe.kernels.rng import subkey
from kempe.problem import Problem, positions_of
from kempe.runtime import Runtime
from kempe.structure.degeneracy import slack_order
from kempe.structure.greedy import Greedy


def random_starts(
    problem: Problem, count: int, key: np.uint64, limit: float, runtime: Runtime
) -> Array:
    """`count` independent greedy colorings or, where greedy can fail, a single one by search."""
    order = slack_order(problem, 2)
    if order is None:
        order = slack_order(problem, 1)
    if order is None:
        from kempe.structure.first_coloring import first_coloring

        return first_coloring(problem, subkey(key, 0), limit, runtime)[None]
    colorings = np.empty((count, problem.n), problem.dtype)
    Greedy(problem, order[::-1]).fill(colorings, subkey(key, 1))
    return colorings


def checked_starts(problem: Problem, start: Any, chains: int) -> Array:
    """The user's `start`, a dict or positions in the palette, as rows of proper colorings."""
    if isinstance(start, Mapping):
        given = np.full(problem.n, -1)
        vertices = positions_of(list(start), problem.graph.nodes, "start: no vertex")
        given[vertices] = positions_of(list(start.values()), problem.palette, "start: no color")
        if vertices.size < problem.n:
            raise InputError(f"start: vertex {problem.graph.nodes[given.argmin()]!r} has no color")
    else:
        given = np.asarray(start)
    if given.shape not in ((problem.n,), (1, problem.n), (chains, problem.n)):
        raise InputError(
            f"start must be a dict, or an array of shape ({problem.n},) or ({chains}, {problem.n})"
        )
    if given.size and (given.dtype.kind not in "iu" or given.min() < 0 or given.max() >= problem.q):
        raise InputError(f"start must hold positions in the palette, from 0 to {problem.q - 1}")
    colorings = np.atleast_2d(given).astype(problem.dtype, order="C")
    _check_proper(problem, colorings)
    return colorings


def _check_proper(problem: Problem, colorings: Array) -> None:
    nodes, edges, vertices = problem.graph.nodes, problem.graph.edges, np.arange(problem.n)
    step = max(1, 2**22 // max(problem.n + len(edges), 1))
    for first in range(0, len(colorings), step):
        some = colorings[first : first + step]
        clashes = (some[:, edges[:, 0]] == some[:, edges[:, 1]]).any(axis=0)
        if clashes.any():
            u, v = edges[clashes.argmax()].tolist()
            raise InputError(f"start: the neighbors {nodes[u]!r} and {nodes[v]!r} share a color")
        if problem.has_lists:
            barred = ((problem.lists[vertices, some >> 6] >> (some & 63)) & 1 == 0).any(axis=0)
            if barred.any():
                vertex = nodes[int(barred.argmax())]
                raise InputError(f"start: the color of vertex {vertex!r} is not in its list")
