"""Encode weights as soft edges to extra fixed vertices (anchors), so that they are annealed too.

At full strength from the start, weights would favor clashes at high temperature. The colors that
avoid such a clash can have too little weight for a chain to find them later. Under rules, the same
holds for colors of high weight whose use a rule limits.
"""

import math
from dataclasses import replace

import numpy as np

from kempe.errors import NotApplicableError
from kempe.evidence.annealing_path import AnnealingPath
from kempe.evidence.thresholds import COLD_COST
from kempe.model.graph import Graph
from kempe.model.problem import Problem, fact, full_list
from kempe.typing import Array

_MOST_EDGES = 2**24


def annealing_path(problem: Problem, leads: Array | None = None) -> AnnealingPath:
    """The annealing path from beta = 0 to the problem, with strong weights encoded as edges.

    Those edges lead to extra fixed vertices (anchors). `leads`, one for each vertex, multiply the
    couplings of hard edges, so that some regions cool sooner.
    """
    plain, log_scale = anchored(problem)
    leads = None if leads is None else np.append(leads, np.ones(plain.n - problem.n))
    return replace(AnnealingPath.of(plain, leads), log_scale=log_scale)


def _needs_anchors(problem: Problem) -> bool:
    """Whether the color weights must be annealed too, as edges to extra fixed vertices.

    They must if a soft edge has beta · J above `COLD_COST`, or if there are rules and a vertex's
    log weights differ by more than that. Hard edges alone need none: a run with a hard clash has
    weight 0.
    """
    if not problem.has_weights:
        return False
    if problem.has_rules and np.ptp(problem.log_weights, axis=1).max() > COLD_COST:
        return True
    if not problem.has_soft_edges:
        return False
    costs = problem.clash_costs
    return bool(costs.max(initial=0, where=costs < math.inf) > COLD_COST)


@fact
def anchored(problem: Problem) -> tuple[Problem, float]:
    """An equivalent problem with anchors in place of weights, and the constant to add to ln Z.

    Vertex n + c is fixed to color c, and has an edge to each vertex at which c is not the heaviest.
    A problem whose weights are too weak to need anchors is returned as it is.
    """
    if not _needs_anchors(problem):
        return problem, 0.0
    n, q = problem.n, problem.q
    if n * q > _MOST_EDGES:
        raise NotApplicableError(f"it can cool at most {_MOST_EDGES:,} weights")
    logs = problem.log_weights_of()
    tops = logs.max(axis=1, keepdims=True)
    vertices, colors = np.nonzero((-math.inf < logs) & (logs < tops))
    edges = np.vstack([problem.graph.edges, np.column_stack([vertices, n + colors])])
    graph, (tails, heads) = Graph(n + q, edges), edges.T

    def by_slot(own: Array, added: Array) -> Array:
        values = np.append(own[problem.graph.tails < problem.graph.indices], added)
        slots = np.empty(2 * len(edges), values.dtype)
        slots[graph.slots(tails, heads)] = slots[graph.slots(heads, tails)] = values
        return slots

    lists = np.vstack([problem.editable_lists(), np.tile(full_list(q), (q, 1))])
    costs = by_slot(problem.clash_costs, (tops - logs)[vertices, colors])
    gaps = by_slot(problem.gaps, np.ones_like(colors)) if problem.has_gaps else problem.gaps
    plain = replace(problem, graph=graph, stored_lists=lists, beta=1.0, gaps=gaps)
    plain = plain.with_log_weights(np.zeros((1, q))).with_couplings(costs)
    return plain.pinned(n + np.arange(q), np.arange(q)), float(tops.sum())
