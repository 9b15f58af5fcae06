"""What the splits with many parts share: planning equal parts once, and the cost of planning."""

from typing import Any

import numpy as np

from kempe.model.graph import Graph
from kempe.model.problem import Problem
from kempe.runtime import costs
from kempe.typing import Array


def part_work(graph: Graph, task: str) -> float:
    """The overhead of one weighed part. Samples and marginals plan its count as well."""
    return (costs.PART + costs.PART_ITEM * (graph.n + graph.m)) * (1 if task == "count" else 2)


def groups_of(labels: Array) -> list[Array]:
    """For each label from 0, the places that have it, ascending."""
    return np.split(np.argsort(labels, kind="stable"), np.bincount(labels).cumsum()[:-1])


class DistinctParts(list[Problem]):
    """Problems that differ in graph, model or number of colors."""

    def __init__(self) -> None:
        self._places: dict[tuple[Any, ...], int] = {}
        self._graphs: dict[tuple[bytes, bytes], int] = {}

    def place_of(self, part: Problem) -> int:
        """The place of this part or of its equal. It is added if it has none."""
        rows = part.graph.indptr.tobytes(), part.graph.indices.tobytes()
        factors = part.lists, part.couplings, part.log_weights, part.gaps
        key = (
            self._graphs.setdefault(rows, len(self._graphs)),
            part.q,
            part.beta,
            part.has_sums and part.sums.key,
            *(array.tobytes() for array in factors),
        )
        if key not in self._places:
            self._places[key] = len(self)
            self.append(part)
        return self._places[key]
