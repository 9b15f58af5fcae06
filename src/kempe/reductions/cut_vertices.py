"""Splitting at cut vertices: without lists, a block's count does not depend on its cut vertex.

So such a block gets its own copy of the cut vertex (its *joint*), and becomes a component. Each
copy multiplies the count by q. Exchanging two colors in the block makes it agree with the joint.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from kempe.kernels.reductions.rejoining import match_copies
from kempe.methods.base import Job
from kempe.model.graph import Graph
from kempe.model.lists import full_lists
from kempe.model.problem import LISTS, UNIT_COUPLINGS, Problem
from kempe.reductions.base import Reduction, Split, When
from kempe.reductions.parts import groups_of
from kempe.reductions.product import Product
from kempe.runtime import costs
from kempe.structure.cut_vertices import NO_JOINT, BlockTree, block_tree
from kempe.structure.degeneracy import slack_order
from kempe.typing import Array

_LARGE = 2**15
# Neighbors for each color.
_HUB_DEGREE = 3


class Detached(Product):
    """A split that cuts biconnected blocks loose, by giving each a copy of its cut vertex.

    `loose` has those blocks' indices in `tree`. The single part is the resulting graph, in which
    the copies are numbered after the original vertices.
    """

    def __init__(self, problem: Problem, tree: BlockTree, loose: Array, task: str) -> None:
        super().__init__(problem)
        self.tree, self.loose, self.task = tree, loose, task
        self.summary = f"detach {loose.size:,} of the blocks at their cut vertices"
        self.work = costs.BLOCKS_ITEM * (problem.n + problem.graph.m)
        self.row_work, self.divisors = 4.0 * problem.n, np.full(loose.size, problem.q)
        self.n, self.places = problem.n + loose.size, [slice(None)]
        # For each block, the copy of its joint, or else the joint itself.
        self.copies = tree.joints.copy()
        self.copies[loose] = problem.n + np.arange(loose.size)

    @cached_property
    def parts(self) -> Sequence[Problem]:  # type: ignore[override]
        problem, labels, joints = self.problem, self.tree.labels, self.tree.joints[self.loose]
        edges, nodes = problem.graph.edges, problem.graph.nodes
        blocks = labels[edges]
        lower = blocks.max(axis=1, keepdims=True)
        edges = np.where(blocks == lower, edges, self.copies[lower])
        graph = Graph([*nodes, *map(nodes.__getitem__, joints.tolist())], edges)
        lists = problem.lists
        if problem.has_lists:
            lists = np.vstack([lists, full_lists(self.loose.size, problem.q)])
        # Every edge is hard, so the couplings play no part.
        part = replace(
            problem, graph=graph, stored_lists=lists, beta=math.inf, couplings=UNIT_COUPLINGS
        )
        if self.task == "marginals":
            part = part.pinned(self.copies[self.loose], np.zeros(self.loose.size, np.int64))
        return [part]

    @cached_property
    def _matching(self) -> tuple[Array, Array, Array]:
        """Three arrays: the detached blocks' vertices, and each one's cut vertex and its copy.

        Parent blocks come first, so colors can be swapped in this order to agree at each cut.
        """
        labels = self.tree.labels
        vertices = np.argsort(labels, kind="stable")
        vertices = vertices[self.copies[labels[vertices]] >= labels.size]
        return vertices, self.tree.joints[labels[vertices]], self.copies[labels[vertices]]

    def complete(self, rows: Array, key: np.uint64) -> Array:
        match_copies(rows, *self._matching)
        return rows[:, : -self.loose.size].copy()

    def complete_marginals(self, array: Array) -> Array:
        array, members = array[: -self.loose.size], groups_of(self.tree.labels)
        for block in self.loose.tolist():
            # The copy has color 0, so that column is the chance of sharing the joint's color.
            same, joint = array[members[block], :1], array[self.tree.joints[block]]
            array[members[block]] = same * joint + (1 - same) * (1 - joint) / (self.q - 1)
        return array.clip(0, 1)


def _has_colors_to_spare(problem: Problem) -> bool:
    """Whether the graph has no hub and no dense part, which chains would be slow to recolor.

    That holds if every list is longer than its vertex's degree. It also holds if no degree exceeds
    _HUB_DEGREE times the list's length and vertices can be removed in turn with two spare colors.
    """
    busiest = (problem.graph.degrees / problem.list_sizes).max()
    return busiest < 1 or (busiest <= _HUB_DEGREE and slack_order(problem, 2) is not None)


def blocks_if_useful(problem: Problem, task: str) -> BlockTree | None:
    """The tree of biconnected blocks, or None if there is no cut vertex or only one color.

    It is also None for sampling a large graph with colors to spare, where a search would not pay.
    """
    if task == "sample" and problem.graph.m > _LARGE and _has_colors_to_spare(problem):
        # A whole sample then costs only a few times as much as the search.
        return None
    return block_tree(problem) if problem.q > 1 else None


def _split(problem: Problem, task: str, job: Job) -> Split | None:
    if not (tree := blocks_if_useful(problem, task)):
        return None
    loose = np.flatnonzero((tree.joints != NO_JOINT) & ~tree.listed)
    return Detached(problem, tree, loose, task) if loose.size else None


REDUCTION = Reduction("cut vertices", When.UNLESS_QUICK, _split, LISTS)
