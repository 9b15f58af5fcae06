"""Preferential attachment."""

from kempe.kernels.jit import Word, kernel
from kempe.kernels.rng import below
from kempe.typing import Array


@kernel
def attach_by_degree(ends: Array, k: int, chosen_by: Array, key: Word) -> None:
    """Fill in the edges of each vertex after the first k + 1, to k distinct earlier vertices.

    `ends` lists the edges' ends in pairs, and starts with the k edges among the first vertices.
    A uniform entry of it is a vertex drawn by degree. `chosen_by` is n zeros.
    """
    counter = 0
    for vertex in range(k + 1, chosen_by.size):
        filled = 2 * k * (vertex - k)
        place = filled
        while place < filled + 2 * k:
            other = ends[below(key, counter, filled)]
            counter += 1
            if chosen_by[other] != vertex:
                chosen_by[other] = vertex
                ends[place], ends[place + 1] = vertex, other
                place += 2
