"""Binary search in the sorted list of all colorings, and the Kempe moves between them."""

from kempe.kernels.jit import inline, kernel
from kempe.kernels.kempe_chains import swap_back, swap_chain
from kempe.kernels.problem_arrays import ProblemArrays
from kempe.typing import Array


@inline
def _find(states: Array, row: Array) -> int:
    low, high = 0, states.shape[0]
    while low < high:
        middle = (low + high) >> 1
        column = 0
        while column < row.size and states[middle, column] == row[column]:
            column += 1
        if column == row.size:
            return middle
        if states[middle, column] < row[column]:
            low = middle + 1
        else:
            high = middle
    return -1


@kernel
def find_rows(states: Array, rows: Array, places: Array) -> None:
    """Set `places` to each row's number among the lexicographically sorted `states`, or to -1."""
    for index in range(rows.shape[0]):
        places[index] = _find(states, rows[index])


@kernel
def kempe_targets(
    problem: ProblemArrays, states: Array, vertex: int, scratch: tuple[Array, Array], moves: Array
) -> None:
    """For each coloring in `states` and each color, find where a Kempe swap at `vertex` leads.

    The swap is of the chain that gives `vertex` that color. `moves[0, state, color]` becomes the
    index in the sorted `states` of the result, and `moves[1, state, color]` the chain's size. Both
    are left alone for the vertex's own color, and where a list forbids the swap.
    """
    n, (colors, queue) = states.shape[1], scratch
    for state in range(states.shape[0]):
        for other in range(n):
            colors[other] = states[state, other]
        own = colors[vertex]
        for color in range(problem.q):
            if color == own:
                continue
            swapped, size = swap_chain(problem, colors, vertex, color, n, queue)
            if swapped:
                moves[0, state, color], moves[1, state, color] = _find(states, colors), size
                swap_back(colors, queue, size, own, color)
