"""Combine colorings of biconnected blocks, swapping colors to agree at the cut vertices."""

from kempe.kernels.jit import kernel
from kempe.typing import Array


@kernel
def match_copies(rows: Array, vertices: Array, joints: Array, copies: Array) -> None:
    """At each of `vertices` in turn, exchange the colors of its joint and of the joint's copy.

    A joint that is among the vertices must come before those that hang from it.
    """
    for row in range(rows.shape[0]):
        colors = rows[row]
        for index in range(vertices.size):
            color, wanted, had = (
                colors[vertices[index]],
                colors[joints[index]],
                colors[copies[index]],
            )
            colors[vertices[index]] = wanted if color == had else had if color == wanted else color
