"""Tabu search over partial colorings, by Blöchliger and Zufferey's PartialCol.

Each move colors an uncolored vertex, and uncolors the neighbors that clash with it.
"""

from typing import NamedTuple

from kempe.kernels.jit import Word, inline, kernel
from kempe.kernels.model.adjacency import ABSENT
from kempe.kernels.rng import below
from kempe.typing import Array

# The uncolored vertices that one move compares, so that a move costs no more on a huge graph.
_WINDOW = 32


class TabuState(NamedTuple):
    """A proper coloring of some of the vertices, and the tables that choose the next move."""

    # An uncolored vertex has the color ABSENT.
    colors: Array
    # `clashes[v, c]` neighbors of v have color c.
    clashes: Array
    # No move before number `barred_until[v, c]` gives c to v.
    barred_until: Array
    # The uncolored vertices come first.
    waiting: Array
    # The last coloring with the fewest uncolored vertices.
    best: Array


@inline
def _tally(
    indptr: Array, indices: Array, clashes: Array, vertex: Word, color: Word, by: int
) -> int:
    for slot in range(indptr[vertex], indptr[vertex + 1]):
        clashes[indices[slot], color] += by
    return indptr[vertex + 1] - indptr[vertex]


@kernel
def search(
    indptr: Array,
    indices: Array,
    state: TabuState,
    progress: tuple[int, int, int],
    key: Word,
    moves: int,
    steps: int,
) -> tuple[int, int, int, int]:
    """Run tabu search on `state` until all vertices are colored, or up to move number `moves`.

    It pauses after about `steps` array look-ups. `progress` is the number of uncolored vertices,
    the fewest so far, and the moves so far. Return the same, and the unused steps. Before the first
    move, `clashes` is 0.
    """
    (colors, clashes, barred_until, waiting, best), (left, record, move) = state, progress
    q = clashes.shape[1]
    for vertex in range(0 if move else colors.size):
        if colors[vertex] != ABSENT:
            steps -= _tally(indptr, indices, clashes, vertex, colors[vertex], 1)
    while left > 0 and (steps > 0 or not move) and move < moves:
        move += 1
        window = min(left, _WINDOW if left <= 8 * _WINDOW else 1)
        first = below(key, 4 * move, left - window + 1)
        fewest, ties, place, color = colors.size, 0, -1, 0
        for index in range(first, first + window):
            vertex = waiting[index]
            for option in range(q):
                if clashes[vertex, option] <= fewest and barred_until[vertex, option] <= move:
                    ties = ties + 1 if clashes[vertex, option] == fewest else 1
                    fewest = clashes[vertex, option]
                    if below(key, ~(move * 65537 + ties), ties) == 0:
                        place, color = index, option
        steps -= window * q + 8
        if place < 0:
            continue
        vertex = waiting[place]
        left -= 1
        waiting[place] = waiting[left]
        colors[vertex] = color
        steps -= 2 * _tally(indptr, indices, clashes, vertex, color, 1)
        # How long a lost color stays barred cycles from short to long: no length suits every graph.
        spread = 10 << ((move >> 13) & 3) * 2
        tenure = (3 * left) // 5 + below(key, 4 * move + 1, spread)
        for slot in range(indptr[vertex], indptr[vertex + 1]):
            other = indices[slot]
            if colors[other] == color:
                colors[other] = ABSENT
                barred_until[other, color] = move + 2 + tenure
                waiting[left] = other
                left += 1
                steps -= _tally(indptr, indices, clashes, other, color, -1)
        # The first moves set records all the time, which are not worth a copy.
        if left <= record and 8 * move > moves:
            record, steps = left, steps - colors.size // 8
            for vertex in range(colors.size):
                best[vertex] = colors[vertex]
    return left, record, move, steps
