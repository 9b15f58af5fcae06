"""The generators' checks of their arguments, and the arrays of edges that they build from."""

import numpy as np
from numpy.typing import ArrayLike

from kempe.arguments import whole_number
from kempe.errors import InputError
from kempe.model.graph import MAX_EDGES, MAX_VERTICES
from kempe.typing import Array


def vertex_count(name: str, value: int, least: int = 0) -> int:
    """The argument `name`, if it is a whole number from `least` to the limit on vertices."""
    return whole_number(name, value, least, MAX_VERTICES)


def switch(name: str, value: bool) -> bool:
    """The argument `name`, if it is True or False."""
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def check_size(vertices: int, edges: float) -> None:
    """Refuse a graph past the limits before any of it is allocated."""
    vertex_count("the number of vertices", vertices)
    whole_number("the number of edges", int(edges), 0, MAX_EDGES)


def joining(*ends: tuple[ArrayLike, ArrayLike]) -> Array:
    """An (m, 2) array of edges. Each of `ends` is their tails and heads, which are broadcast."""
    blocks = [np.broadcast_arrays(tails, heads) for tails, heads in ends]
    pairs = np.empty((sum(tails.size for tails, _ in blocks), 2), np.uint32)
    start = 0
    for tails, heads in blocks:
        block = pairs[start : start + tails.size].reshape(*tails.shape, 2)
        block[..., 0], block[..., 1] = tails, heads
        start += tails.size
    return pairs


def cliques(members: Array) -> tuple[Array, Array]:
    """The tails and heads that make each row of `members` a clique."""
    first, second = np.triu_indices(members.shape[1], 1)
    return members[:, first], members[:, second]
