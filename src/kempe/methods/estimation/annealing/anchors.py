"""Weights as edges, so that cooling turns them on together with the other edges.

If the weights acted in full from the start, they would pay for clashes while it is warm. The colors
that avoid such a clash can be too light for any chain to find once it has become too costly.
Under quotas, the first vertices to be dealt would use up the heavy colors in nearly every deal.
"""

import math

import numpy as np

from kempe.errors import BudgetError
from kempe.model.graph import Graph
from kempe.model.problem import Problem, fact, full_list

# A clash that costs no more than this is worth no color that chains would fail to try.
_WARM_COST = 3.0
_MOST_EDGES = 2**24


def needs_anchors(problem: Problem) -> bool:
    """Whether its weights are strong under quotas, or it has weights and a soft edge that is cold.

    Hard edges alone need none: a run that keeps a hard clash dies.
    """
    if not problem.has_weights:
        return False
    if problem.has_quotas and np.ptp(problem.log_weights, axis=1).max() > _WARM_COST:
        return True
    if not problem.has_soft_edges:
        return False
    costs = problem.clash_costs
    return bool(costs.max(initial=0, where=costs < math.inf) > _WARM_COST)


@fact
def anchored(problem: Problem) -> tuple[Problem, float]:
    """A problem with the same law and no weights, and what its ln Z lacks.

    Vertex n + c is fixed to color c, and has an edge to each vertex at which c is not the heaviest.
    """
    n, q = problem.n, problem.q
    if n * q > _MOST_EDGES:
        raise BudgetError(f"it can cool at most {_MOST_EDGES:,} weights")
    logs = problem.log_weights_of()
    tops = logs.max(axis=1, keepdims=True)
    vertices, colors = np.nonzero((-math.inf < logs) & (logs < tops))
    edges = np.vstack([problem.graph.edges, np.column_stack([vertices, n + colors])])
    own_costs = problem.clash_costs[problem.graph.tails < problem.graph.indices]
    graph, (tails, heads), costs = Graph(n + q, edges), edges.T, np.empty(2 * len(edges))
    by_edge = np.append(own_costs, (tops - logs)[vertices, colors])
    costs[graph.slots(tails, heads)] = costs[graph.slots(heads, tails)] = by_edge
    lists = np.tile(full_list(q), (n + q, 1))
    if problem.has_lists:
        lists[:n] = problem.lists
    plain = Problem(graph, problem.palette, lists, 1.0).with_couplings(costs)
    if problem.has_quotas:
        # Each class holds its anchor as well.
        loads = np.append(problem.vertex_loads, np.ones(q, np.int64))
        plain = plain.with_quotas(problem.lows + 1, problem.highs + 1, loads)
    return plain.pinned(n + np.arange(q), np.arange(q)), float(tops.sum())
