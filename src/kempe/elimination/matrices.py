"""Exact counts of long, narrow graphs, as products of transfer matrices by binary splitting.

Counting modulo primes takes a pass over the graph for every few hundred bits, which is quadratic in
its size. But each step of variable elimination is a linear map of the input table with the larger
subtree, so the matrices along such a heavy path can be multiplied in pairs.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from operator import mul
from typing import Any, TypeVar

import numpy as np

from kempe.elimination.program import Program
from kempe.kernels.elimination.float_values import FIRST, STATES
from kempe.kernels.elimination.scheduling import LEFT, RIGHT
from kempe.kernels.elimination.state_listing import FRESH
from kempe.runtime import costs

T = TypeVar("T")


def fold(items: Iterable[T], merge: Callable[[T, T], T]) -> T:
    """Reduce `items` with the associative `merge`, in a balanced tree that keeps their order.

    Big numbers then meet only near the end. `items` must not be empty.
    """
    stack: list[T] = []
    for count, item in enumerate(items, 1):
        for _ in range((count & -count).bit_length() - 1):
            item = merge(stack.pop(), item)
        stack.append(item)
    while len(stack) > 1:
        stack[-2:] = [merge(*stack[-2:])]
    return stack[0]


def matrix_work(program: Program, bits: float) -> float:
    """The estimated nanoseconds of `counts_by_matrices`, for a count of `bits` binary digits."""
    states = program.code[1:, STATES].astype(float)
    building = costs.MATRIX_STEP * states.size + costs.MATRIX_PASSES * program.step_work.sum()
    building += costs.MATRIX_ENTRY * states @ states
    return float(building + costs.MATRIX_BIT * bits * (states**3).mean())


def counts_by_matrices(program: Program) -> list[Any]:
    """List each connected component's exact number of colorings, as an `fmpz`.

    They are in the order of `program.roots`. It multiplies transfer matrices along each heavy path
    of the tree of elimination steps.
    """
    from flint import fmpz_mat

    lefts, rights, firsts, sizes = program.code[:, [LEFT, RIGHT, FIRST, STATES]].T.tolist()
    weights, heavier, sizes[0] = [0] * len(sizes), [0] * len(sizes), 1
    for step in range(1, len(sizes)):
        left, right = lefts[step], rights[step]
        weights[step] = 1 + weights[left] + weights[right]
        heavier[step] = left if weights[left] > weights[right] else right

    @cache
    def terms(first: int, states: int) -> list[tuple[int, ...]]:
        ends = program.sums.ends[first : first + states + 1].astype(np.int64)
        left, right, word = program.sums.terms[ends[0] : ends[-1]].astype(np.int64).T
        used = (word & 255) - FRESH
        colors = np.where(used < 0, 1, program.classes.sizes[word >> 8] - used)
        columns = np.repeat(np.arange(states), np.diff(ends)), left, right, colors
        return list(zip(*(column.tolist() for column in columns), strict=True))

    def matrix(first: int, rows: int, columns: int, from_left: bool, light: Any) -> Any:
        entries = [0] * (rows * columns)
        for row, left, right, colors in terms(first, rows):
            column, other = (left, right) if from_left else (right, left)
            entries[row * columns + column] += colors * light[other]
        return fmpz_mat(rows, columns, entries)

    plain_matrix = cache(matrix)
    values: dict[int, list[Any]] = {}

    def path(step: int) -> Iterator[Any]:
        while step:
            heavy = heavier[step]
            shape = firsts[step], sizes[step], sizes[heavy], heavy == lefts[step]
            light = lefts[step] + rights[step] - heavy
            yield matrix(*shape, values.pop(light)) if light else plain_matrix(*shape, (1,))
            step = heavy

    is_top = np.ones(len(sizes), bool)
    is_top[heavier] = False
    for top in np.flatnonzero(is_top).tolist():
        values[top] = fold(path(top), mul).entries()
    return [count for (count,) in values.values()]
