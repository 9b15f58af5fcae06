"""Tabu search over partial colorings.

Each move colors an open vertex, and uncolors the neighbors that clash with it.
"""

from typing import NamedTuple

from kempe.kernels.jit import Word, inline, kernel
from kempe.kernels.model.adjacency import ABSENT
from kempe.kernels.rng import below
from kempe.typing import Array

# The open vertices that one move compares, so that a move costs no more on a huge graph.
_WINDOW = 32


class TabuState(NamedTuple):
    """A proper coloring of some of the vertices, and the tables that choose the next move."""

    # An open vertex has the color ABSENT.
    colors: Array
    # `clashes[v, c]` neighbors of v have color c.
    clashes: Array
    # No move before number `barred_until[v, c]` gives c to v.
    barred_until: Array
    # The open vertices come first.
    waiting: Array


@inline
def _tally(
    indptr: Array, indices: Array, clashes: Array, vertex: Word, color: Word, by: int
) -> int:
    for slot in range(indptr[vertex], indptr[vertex + 1]):
        clashes[indices[slot], color] += by
    return indptr[vertex + 1] - indptr[vertex]


@kernel
def search(
    indptr: Array, indices: Array, state: TabuState, left: int, move: int, key: Word, steps: int
) -> tuple[int, int]:
    """Move for about `steps` table look-ups. Return the new `left` and `move`.

    `left` vertices are open, and `move` moves have been made.
    """
    colors, clashes, barred_until, waiting = state
    q = clashes.shape[1]
    while left > 0 and steps > 0:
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
    return left, move


@kernel
def count_clashes(indptr: Array, indices: Array, state: TabuState) -> None:
    """Fill in `clashes`, which starts as 0, for the vertices that already have colors."""
    for vertex in range(state.colors.size):
        if state.colors[vertex] != ABSENT:
            _tally(indptr, indices, state.clashes, vertex, state.colors[vertex], 1)
