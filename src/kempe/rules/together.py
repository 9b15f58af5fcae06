"""`together`: the vertices with one value take one color, so they are contracted into one."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kempe import text
from kempe.errors import InputError
from kempe.model.attributes import Grouping
from kempe.model.graph import Graph, Selection
from kempe.model.problem import UNIT_COUPLINGS, UNIT_GAPS, Problem
from kempe.typing import Array

# Subtracting a larger cost from a log weight would round it by over 1e-9.
_LARGEST_COST = 1e7


def merged_vertices(n: int, groupings: Sequence[Grouping]) -> Array | None:
    """Number the vertices so that those which share a group in any grouping share a number.

    Overlapping groups are joined, and the numbers follow the order of their first members. The
    result is None if no two vertices are merged.
    """
    roots, before = np.arange(n), None
    # Groups of different attributes may overlap. Hooking and pointer jumping join them.
    while before is None or (roots != before).any():
        before = roots.copy()
        for codes in (grouping.codes for grouping in groupings):
            least, known = np.full(codes.max(initial=0) + 1, n), codes >= 0
            np.minimum.at(least, codes[known], roots[known])
            np.minimum.at(roots, roots[known], least[codes[known]])
            while (roots[roots] != roots).any():
                roots = roots[roots]
    firsts, merged_into = np.unique(roots, return_inverse=True)
    return merged_into if firsts.size < n else None


def contracted(problem: Problem, merged_into: Array, pairs: Array) -> tuple[Problem, str | None]:
    """Contract each vertex v into `merged_into[v]`, after adding `pairs` as hard edges.

    Lists are intersected, and weights, couplings and loads combined, so that the partition function
    is kept. Return the new problem, and a reason if the merge leaves no coloring, or else None.
    """
    graph, order = problem.graph, np.argsort(merged_into, kind="stable")
    starts = np.flatnonzero(np.diff(merged_into[order], prepend=-1))
    ends = np.vstack([graph.edges, pairs])
    couplings = np.append(problem.edge_couplings, np.full(len(pairs), math.inf))
    gaps = np.append(problem.edge_gaps, np.ones(len(pairs), np.int64))
    inner = merged_into[ends[:, 0]] == merged_into[ends[:, 1]]
    hard, reason = (couplings == math.inf) | (problem.beta == math.inf), None
    for edge in np.flatnonzero(inner & hard)[:1].tolist():
        why = "are neighbors" if edge < graph.m else "must be apart"
        reason = f"{text.listed(graph.nodes, ends[edge])} must be together, but they {why}"

    between = merged_into[ends[~inner]]
    merged = Graph(Selection(graph.nodes, order[starts]), between)
    smaller = replace(problem, graph=merged, couplings=UNIT_COUPLINGS, gaps=UNIT_GAPS)
    slots = merged.slots(between.ravel(), between[:, ::-1].ravel())
    if problem.beta < math.inf or problem.couplings.size:
        # Parallel edges clash together, so their couplings add.
        summed = np.bincount(slots, couplings[~inner].repeat(2), merged.indices.size)
        smaller = smaller.with_couplings(summed.astype(float))
    widest = np.ones(merged.indices.size, np.int64)
    np.maximum.at(widest, slots, gaps[~inner].repeat(2))
    smaller = smaller.with_gaps(widest)
    if starts.size == problem.n:
        return smaller, reason

    if problem.has_lists:
        smaller = smaller.with_lists(np.bitwise_and.reduceat(problem.lists[order], starts))
        for vertex in np.flatnonzero(smaller.list_sizes == 0)[:1]:
            if (group := np.flatnonzero(merged_into == vertex)).size > 1:
                names = text.listed(graph.nodes, group)
                reason = f"{names} must be together, but no color is allowed for all of them"
    if problem.has_weights or (inner & ~hard).any():
        table = problem.log_weights if problem.has_weights else 0.0
        logs = np.add.reduceat(np.broadcast_to(table, (problem.n, problem.q))[order], starts)
        # A soft edge inside a group always clashes.
        soft = inner & ~hard
        paid = np.bincount(merged_into[ends[soft, 0]], problem.beta * couplings[soft], len(logs))
        for vertex in np.flatnonzero(paid > _LARGEST_COST):
            if np.ptp(logs[vertex]):
                raise InputError(
                    f"{text.listed(graph.nodes, np.flatnonzero(merged_into == vertex))} must be "
                    "together, and their clash is so costly that floats would lose their weights: "
                    "give the edges between them a coupling of 0"
                )
        smaller = smaller.with_log_weights(logs - paid[:, None])
    return replace(smaller, sums=problem.sums.renumbered(merged_into)), reason
