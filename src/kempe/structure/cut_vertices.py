"""Cut vertices, and the block-cut tree, by Hopcroft and Tarjan's depth-first search."""

from typing import NamedTuple

import numpy as np

from kempe.kernels.structure.cut_vertices import UNSEEN, DepthFirstState, search_blocks
from kempe.model.problem import Problem, fact
from kempe.typing import Array

NO_JOINT = UNSEEN


class BlockTree(NamedTuple):
    """The block-cut tree of a graph, with its biconnected blocks numbered parents first.

    `joints` has the cut vertex that joins each block to its parent, and `labels` assigns that
    vertex to the parent. The root block of a component has NO_JOINT, and has a vertex with a
    restricted list of colors if the component does.
    """

    # Each vertex's block.
    labels: Array
    joints: Array
    # For each block: whether a vertex of it, or of a block below it, has a list.
    listed: Array


@fact
def block_tree(problem: Problem) -> BlockTree | None:
    """The block-cut tree of the graph, or None if there is no cut vertex.

    >>> from kempe.model.graph import Graph
    >>> bow = Graph(5, [(0, 1), (1, 2), (0, 2), (2, 3), (3, 4), (2, 4)])
    >>> [field.tolist() for field in block_tree(Problem(bow, range(3)))]
    [[0, 0, 0, 1, 1], [-1, 2], [False, False]]
    """
    graph, listed = problem.graph, problem.list_sizes < problem.q
    order, lows, parents, heads = np.empty((4, graph.n), np.int32)
    times, slots = np.full(graph.n, UNSEEN, np.int32), graph.indptr[:-1].copy()
    walk = DepthFirstState(order, times, lows, parents, slots)
    search_blocks(
        graph.indptr, graph.indices, np.argsort(~listed, kind="stable"), walk, heads, listed
    )
    firsts = np.flatnonzero(heads == np.arange(graph.n))
    if (parents[firsts] == NO_JOINT).all():
        return None
    firsts = firsts[np.argsort(walk.times[firsts])]
    numbers = np.empty(graph.n, np.int64)
    numbers[firsts] = np.arange(firsts.size)
    return BlockTree(numbers[heads], parents[firsts].astype(np.int64), listed[firsts])
