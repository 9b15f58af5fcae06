"""Combine colorings of biconnected blocks, swapping colors to agree at the cut vertices."""

from kempe.kernels.jit import kernel
from kempe.typing import Array


@kernel
def match_copies(rows: Array, vertices: Array, joints: Array, copies: Array) -> None:
    """Swap two colors in each detached block, in place, so that it agrees with its cut vertex.

    Each of `rows` is a coloring. `vertices[i]` lies in a block that hangs from the cut vertex
    `joints[i]`, but was colored with the copy `copies[i]` in its place, so those two vertices'
    colors are swapped there. A cut vertex that is among `vertices` must come before those that hang
    from it.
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
