"""A coloring problem in the form that kernels take."""

from typing import NamedTuple

from kempe.typing import Array


class ProblemArrays(NamedTuple):
    """A graph and its allowed colors. The neighbors of v are `indices[indptr[v]:indptr[v + 1]]`."""

    indptr: Array
    indices: Array
    # Each vertex's colors as bits, which `colorsets` reads. With no rows, all q are allowed.
    lists: Array
    q: int
