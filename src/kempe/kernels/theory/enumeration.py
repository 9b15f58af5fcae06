"""Listing every coloring of a small graph, and finding colorings in that list."""

from kempe.kernels.colorsets import allows
from kempe.kernels.jit import inline, kernel
from kempe.kernels.kempe_chains import swap_back, swap_chain
from kempe.kernels.problem_arrays import ProblemArrays
from kempe.typing import Array

GAVE_UP = -1


@kernel
def list_colorings(
    problem: ProblemArrays, order: Array, most: int, work: int, colors: Array, rows: Array
) -> int:
    """Count the colorings by backtracking along `order`, writing those that fit into `rows`.

    Stop after `most`, or with GAVE_UP after `work` looks. `colors` (int64) starts at -1.
    """
    indptr, indices, lists, q = problem.indptr, problem.indices, problem.lists, problem.q
    depth, found = 0, 0
    while depth >= 0 and found < most:
        if depth == order.size:
            if found < rows.shape[0]:
                for vertex in range(order.size):
                    rows[found, vertex] = colors[vertex]
            found += 1
            depth -= 1
            continue
        vertex = order[depth]
        color = colors[vertex] + 1
        if color == q:
            colors[vertex] = -1
            depth -= 1
            continue
        colors[vertex] = color
        free = allows(lists, vertex, color)
        slot = indptr[vertex] + 0
        while free and slot < indptr[vertex + 1]:
            free = colors[indices[slot]] != color
            slot += 1
        depth += free
        work -= 4 + slot - indptr[vertex]
        if work < 0:
            return GAVE_UP
    return found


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
    """Each row's place among the lexicographically sorted `states`, or -1."""
    for index in range(rows.shape[0]):
        places[index] = _find(states, rows[index])


@kernel
def kempe_targets(
    problem: ProblemArrays,
    states: Array,
    vertex: int,
    colors: Array,
    queue: Array,
    targets: Array,
    sizes: Array,
) -> None:
    """For each state and color: the state after swapping the vertex's chain, and its size.

    Entries are left alone for the vertex's own color, and where a list refuses the swap.
    """
    n = states.shape[1]
    for state in range(states.shape[0]):
        for other in range(n):
            colors[other] = states[state, other]
        own = colors[vertex]
        for color in range(targets.shape[1]):
            if color == own:
                continue
            swapped, size = swap_chain(problem, colors, vertex, color, n, queue)
            if swapped:
                targets[state, color], sizes[state, color] = _find(states, colors), size
                swap_back(colors, queue, size, own, color)
