"""Cliques with as many vertices as colors, such as a Sudoku's rows. Each uses all of its colors.

They are found by a bounded Bron-Kerbosch search.
"""

from collections.abc import Iterator

import numpy as np

from kempe.model.problem import Problem, fact

_MOST_VERTICES = 1024
_STEPS_PER_VERTEX = 40
# The search for colorings reads them all at every branching, so a vertex is in few, on average.
_CLIQUES_PER_VERTEX = 6


@fact
def tight_cliques(problem: Problem) -> list[tuple[list[int], int]]:
    """Return some cliques whose lists together have exactly as many colors as they have vertices.

    Each is a list of at least 3 vertices, and a bit mask of those colors. None are sought past 64
    colors or 1,024 vertices.

    >>> from kempe.model.graph import Graph
    >>> tight_cliques(Problem(Graph(4, [(0, 1), (1, 2), (0, 2), (2, 3)]), range(3)))
    [([0, 1, 2], 7)]
    """
    graph, n = problem.graph, problem.n
    if problem.q > 64 or n > _MOST_VERTICES:
        return []
    matrix = np.zeros((n, n), bool)
    matrix[np.repeat(np.arange(n), graph.degrees), graph.indices] = True
    around = [int.from_bytes(row, "little") for row in np.packbits(matrix, 1, bitorder="little")]
    lists = problem.lists[:, 0].tolist() if problem.has_lists else [2**problem.q - 1] * n
    found, room = [], _CLIQUES_PER_VERTEX * n
    # Bron and Kerbosch's search: a clique, its colors, and the vertices that could still join it.
    waiting = [(0, 0, 2**n - 1)]
    for _ in range(_STEPS_PER_VERTEX * n):
        if not waiting or room <= 0:
            break
        clique, colors, candidates = waiting.pop()
        if clique.bit_count() == colors.bit_count() > 2:
            found.append((list(_members(clique)), colors))
            room -= clique.bit_count()
        elif candidates:
            pivot = candidates.bit_length() - 1
            for vertex in _members(candidates & ~around[pivot]):
                candidates ^= 1 << vertex
                grown = clique | 1 << vertex, colors | lists[vertex], candidates & around[vertex]
                if (grown[0] | grown[2]).bit_count() >= grown[1].bit_count():
                    waiting.append(grown)
    return found


def _members(bits: int) -> Iterator[int]:
    while bits:
        yield (bits & -bits).bit_length() - 1
        bits &= bits - 1
