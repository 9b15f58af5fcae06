"""Where given colorings break a problem's rules."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from kempe.model.problem import Problem
from kempe.model.quotas import quota_in_words
from kempe.typing import Array

_CELLS_AT_ONCE = 2**22


@dataclass(frozen=True)
class Faults:
    """How many colorings have a fault, how many faults there are, and the first few in words."""

    colorings: int
    count: int
    first: list[str]


def find_faults(problem: Problem, colorings: Array, most: int = 10) -> Faults:
    """Check each row for clashes on hard edges, colors outside a list, and broken quotas."""
    problem = problem.hard
    edges = problem.graph.edges
    step = max(1, _CELLS_AT_ONCE // (1 + len(edges) + problem.n + problem.lows.size))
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


def _marks(problem: Problem, edges: Array, rows: Array) -> tuple[Array, Array, Array]:
    """For each row, the edges that clash, the vertices outside their lists, and broken quotas."""
    clashes = rows.take(edges[:, 0], axis=1) == rows.take(edges[:, 1], axis=1)
    if not problem.has_lists:
        return clashes, np.zeros((len(rows), 0), bool), problem.broken_quotas(rows)
    words = problem.lists[np.arange(problem.n), rows >> 6]
    return clashes, (words >> (rows & 63).astype(np.uint64)) & 1 == 0, problem.broken_quotas(rows)


def _describe(problem: Problem, edges: Array, row: Array, most: int) -> Iterator[str]:
    nodes, palette = problem.graph.nodes, problem.palette
    (clashes,), (outside,), (broken,) = _marks(problem, edges, row[None])
    for u, v in edges[clashes][:most].tolist():
        yield f"neighbors {nodes[u]!r} and {nodes[v]!r} both have color {palette[row[u]]!r}"
    for v in np.flatnonzero(outside)[:most].tolist():
        yield f"vertex {nodes[v]!r} may not have color {palette[row[v]]!r}"
    for color in np.flatnonzero(broken)[:most].tolist():
        load = int(problem.class_loads(row[None])[0, color])
        has = f"{load:,} {'vertex' if load == 1 else 'vertices'}"
        has = f"a load of {load:,}" if problem.has_loads else has
        quota = quota_in_words(problem.lows[color], problem.highs[color], problem.total_load)
        yield f"color {palette[color]!r} has {has}, but its quota is {quota}"
