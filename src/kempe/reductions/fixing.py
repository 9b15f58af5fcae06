"""With soft edges or weights, a vertex with one color becomes a weight on its neighbors' colors.

Peeling does the same for hard colorings.
"""

import numpy as np

from kempe.methods.base import Job
from kempe.methods.registry import PEELING
from kempe.model.lists import as_bits
from kempe.model.problem import POTTS, Problem
from kempe.reductions.base import Reduction, Split, When
from kempe.reductions.product import Product
from kempe.structure.obstacles import check_obstacles
from kempe.structure.peeling import peel
from kempe.typing import Array

_MOST_WEIGHTS = 2**27
# A sum with a larger cost or log weight is rounded by over 1e-9, which only ln Z can afford.
_LARGEST_COST = 1e7


class FixedAsWeights(Product):
    """A split that removes the fixed vertices, and puts their Boltzmann factors on neighbors."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        graph, fixed, logs = problem.graph, problem.list_sizes == 1, problem.log_weights_of()
        self.fixed, free, self.row_work = fixed, np.flatnonzero(~fixed), problem.n
        self.summary = f"set aside {fixed.sum():,} vertices that have one color"
        self.colors = logs.argmax(axis=1).astype(problem.dtype)
        slots = np.flatnonzero(fixed[graph.tails])
        tails, heads, costs = graph.tails[slots], graph.indices[slots], problem.clash_costs[slots]
        # An edge between two fixed vertices comes up from both ends.
        np.subtract.at(logs, (heads, self.colors[tails]), np.where(fixed[heads], costs / 2, costs))
        self.log_weight = float(logs[fixed, self.colors[fixed]].sum())
        if not free.size:
            self.remark = "every vertex has only one color"
            return
        logs, part = logs[free], problem.restricted(free)
        part = part.with_lists(as_bits(logs > -np.inf))
        self.parts, self.places = [part.with_log_weights(np.nan_to_num(logs, neginf=0.0))], [free]

    def complete(self, rows: Array, key: np.uint64) -> Array:
        rows[:, self.fixed] = self.colors[self.fixed]
        return rows

    def complete_marginals(self, array: Array) -> Array:
        array[self.fixed] = self.problem.allowed(self.fixed)
        return array


def _split(problem: Problem, task: str, job: Job) -> Split | None:
    if problem.is_uniform or not problem.has_lists or problem.list_sizes.min() > 1:
        return None
    if problem.n * problem.q > _MOST_WEIGHTS:
        return None
    # Following forced colors along the hard edges first saves a split for each step of the way.
    narrowed = problem.with_lists(peel(problem.hard).problem.lists)
    check_obstacles(narrowed)
    costs = problem.clash_costs[np.repeat(narrowed.list_sizes == 1, problem.graph.degrees)]
    largest = max(costs[costs < np.inf].max(initial=0), -problem.log_weights.min(initial=0))
    if task != "count" and largest > _LARGEST_COST:
        return None
    return FixedAsWeights(narrowed)


REDUCTION = Reduction(PEELING, When.ALWAYS, _split, POTTS)
