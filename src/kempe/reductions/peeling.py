"""Peeling simplicial and fixed vertices: solve the core that is left, then color them greedily."""

import numpy as np

from kempe.methods.base import Job
from kempe.methods.registry import PEELING
from kempe.model.problem import LISTS, Problem
from kempe.reductions.base import Reduction, Split, When
from kempe.reductions.product import Product
from kempe.structure.peeling import Peeling, peel
from kempe.text import counted
from kempe.typing import Array

_ALL_PEEL = "taken in turn, each vertex has as many free colors whatever the earlier ones took"


class Peeled(Product):
    """A split whose one part is the core. The other vertices are then colored greedily."""

    def __init__(self, peeling: Peeling) -> None:
        super().__init__(problem := peeling.problem)
        self.peeling, peeled, self.factors = peeling, peeling.order.size, peeling.choices
        self.summary, self.remark = f"peel {peeled:,} of the vertices, exactly", _ALL_PEEL
        self.row_work = 8.0 * peeled + float(problem.graph.degrees[peeling.order].sum())
        if peeling.core.size:
            self.parts, self.places = [problem.restricted(peeling.core)], [peeling.core]
            more = counted(peeled, "more vertex is", "more vertices are")
            self.remark = f"{more} then colored exactly"

    def complete(self, rows: Array, key: np.uint64) -> Array:
        self.peeling.greedy.fill(rows, key)
        return rows

    def complete_marginals(self, array: Array) -> Array:
        self.peeling.extend_marginals(array)
        return array


def _split(problem: Problem, task: str, job: Job) -> Split | None:
    peeling = peel(problem)
    return Peeled(peeling) if peeling.order.size else None


REDUCTION = Reduction(PEELING, When.ALWAYS, _split, LISTS, settles=True)
