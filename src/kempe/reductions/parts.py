"""Helpers for reductions with many parts: deduplicating equal parts, and the cost of planning."""

from hashlib import sha256
from typing import Any

import numpy as np

from kempe.model.graph import Graph
from kempe.model.problem import Problem
from kempe.runtime import costs
from kempe.typing import Array


def part_work(graph: Graph, task: str) -> float:
    """The estimated nanoseconds of one core to make and plan a subproblem on `graph`.

    It is doubled unless `task` is "count", since the subproblem's count is then needed as well.
    """
    return (costs.PART + costs.PART_ITEM * (graph.n + graph.m)) * (1 if task == "count" else 2)


def groups_of(labels: Array) -> list[Array]:
    """For each label from 0 to the largest, the ascending array of its indices in `labels`."""
    return np.split(np.argsort(labels, kind="stable"), np.bincount(labels).cumsum()[:-1])


class DistinctParts(list[Problem]):
    """A list of problems without duplicates, compared by graph, model and number of colors."""

    def __init__(self) -> None:
        self._places: dict[tuple[Any, ...], int] = {}

    def place_of(self, part: Problem) -> int:
        """The index of this part or of an equal one, after appending it if there is none."""
        graph, sums = part.graph, part.has_sums and part.sums.key
        arrays = graph.indptr, graph.indices, part.lists, part.couplings, part.log_weights
        digests = (sha256(array.tobytes()).digest() for array in (*arrays, part.gaps))
        key = part.q, part.beta, sums, *digests
        if key not in self._places:
            self._places[key] = len(self)
            self.append(part)
        return self._places[key]
