"""Peeling: removing simplicial vertices, whose number of free colors never varies."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kempe.errors import NoColoringError
from kempe.kernels.structure import peeling
from kempe.model.arrays import arrays_of
from kempe.model.problem import Problem, fact
from kempe.structure.chordal import perfect_order
from kempe.structure.greedy import Greedy
from kempe.typing import Array


@dataclass(frozen=True)
class Peeling:
    """A split of the vertices into a `core`, and simplicial or forced ones to be colored last.

    However the core and `order[:i]` are colored, `order[i]` has `choices[i]` free colors.
    """

    # The problem with each forced color taken out of the neighbors' lists.
    problem: Problem
    core: Array
    order: Array
    choices: Array

    @classmethod
    def nothing(cls, problem: Problem) -> "Peeling":
        """The peeling that leaves every vertex in the core."""
        vertices = np.arange(problem.n, dtype=np.uint32)
        return cls(problem, vertices, vertices[:0], np.empty(0, np.int64))

    @cached_property
    def greedy(self) -> Greedy:
        """Extends a uniform coloring of the core to a uniform coloring of all."""
        return Greedy(self.problem, self.order)

    def extend_marginals(self, marginals: Array) -> None:
        """Fill in the peeled vertices' rows of an (n, q) array, from those of the core."""
        if self.order.size:
            greedy = self.greedy
            marginals[self.order] = self.problem.allowed()[self.order]
            peeling.extend_marginals(
                greedy.order, greedy.starts, greedy.earlier, self.choices, marginals
            )


@fact
def peel(problem: Problem) -> Peeling:
    """Repeatedly remove simplicial and forced vertices.

    It raises NoColoringError if that leaves a vertex without a color.
    """
    if not problem.is_uniform:
        return Peeling.nothing(problem)
    perfect = perfect_order(problem) if problem.interchangeable else None
    if perfect is None:
        result = _peel_in_part(problem)
    else:
        order, earlier = perfect
        result = Peeling(problem, order[:0], order, problem.q - earlier)
    if result.choices.min(initial=1) <= 0:
        stuck = problem.graph.nodes[int(result.order[result.choices.argmin()])]
        raise NoColoringError(
            f"no coloring exists: the neighbors of vertex {stuck!r} always use up its colors"
        )
    return result


def _peel_in_part(problem: Problem) -> Peeling:
    graph, lists = problem.graph, problem.lists.copy()
    degree = graph.degrees.astype(np.int32)
    order, choices = np.empty(graph.n, np.uint32), np.empty(graph.n, np.int64)
    arrays = arrays_of(problem)._replace(lists=lists)
    removed = peeling.peel(arrays, degree, order, choices, tuple(np.zeros((5, graph.n), np.int32)))
    if removed == 0:
        return Peeling.nothing(problem)
    return Peeling(
        problem.with_lists(lists) if problem.has_lists else problem,
        np.flatnonzero(degree != peeling.GONE).astype(np.uint32),
        order[:removed][::-1].copy(),
        choices[:removed][::-1].copy(),
    )
