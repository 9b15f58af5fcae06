"""Where given colorings break a problem's rules."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from kempe.kernels.jit import Array
from kempe.model.problem import Problem

_CELLS_AT_ONCE = 2**22


@dataclass(frozen=True)
class Faults:
    """How many colorings have a fault, how many faults there are, and the first few in words."""

    colorings: int
    count: int
    first: list[str]


def find_faults(problem: Problem, colorings: Array, most: int = 10) -> Faults:
    """Check each row for clashes on hard edges, and for colors outside a vertex's list."""
    problem = problem.hard
    edges = problem.graph.edges
    step = max(1, _CELLS_AT_ONCE // (1 + len(edges) + problem.n))
    per_row = np.zeros(len(colorings), np.int64)
    for start in range(0, len(colorings), step):
        for marks in _marks(problem, edges, colorings[start : start + step]):
            per_row[start : start + step] += np.count_nonzero(marks, axis=1)
    faulty = np.flatnonzero(per_row)
    first = [
        f"sample {row}: {words}"
        for row in faulty[:most]
        for words in _describe(problem, edges, colorings[row], most)
    ]
    return Faults(faulty.size, int(per_row.sum()), first[:most])


def _marks(problem: Problem, edges: Array, rows: Array) -> tuple[Array, Array]:
    """For each row, the edges that clash and the vertices that leave their lists."""
    clashes = rows.take(edges[:, 0], axis=1) == rows.take(edges[:, 1], axis=1)
    if not problem.has_lists:
        return clashes, np.zeros((len(rows), 0), bool)
    words = problem.lists[np.arange(problem.n), rows >> 6]
    return clashes, (words >> (rows & 63).astype(np.uint64)) & 1 == 0


def _describe(problem: Problem, edges: Array, row: Array, most: int) -> Iterator[str]:
    nodes, palette = problem.graph.nodes, problem.palette
    (clashes,), (outside,) = _marks(problem, edges, row[None])
    for u, v in edges[clashes][:most].tolist():
        yield f"neighbors {nodes[u]!r} and {nodes[v]!r} both have color {palette[row[u]]!r}"
    for v in np.flatnonzero(outside)[:most].tolist():
        yield f"vertex {nodes[v]!r} may not have color {palette[row[v]]!r}"
