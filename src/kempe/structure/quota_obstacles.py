"""Cheap proofs that the quotas cannot be met, told in the user's own terms."""

import numpy as np

from kempe.kernels.structure.obstacles import cover_by_cliques
from kempe.model.problem import Problem, distinct_rows, fact
from kempe.text import listed
from kempe.typing import Array

_MOST_ARCS = 2**22


@fact
def quota_obstacle(problem: Problem) -> str | None:
    """A reason why no assignment meets the quotas, if a quick search finds one."""
    checks = _by_totals, _by_single_loads, _by_lists, _by_cliques
    return next(filter(None, (check(problem) for check in checks)), None)


def _amount(problem: Problem, load: int) -> str:
    if problem.has_loads:
        return f"a load of {load:,}"
    return f"{load:,} vertex" if load == 1 else f"{load:,} vertices"


def _colors(problem: Problem, colors: Array) -> str:
    return f"color{'s' * (colors.size > 1)} {listed(problem.palette, np.sort(colors))}"


def _by_totals(problem: Problem) -> str | None:
    total, needed, room = problem.total_load, int(problem.lows.sum()), int(problem.highs.sum())
    supply = f"the loads add up to {total:,}" if problem.has_loads else f"there are {total:,}"
    unit = "" if problem.has_loads else " vertices"
    if needed > total:
        return f"the quotas need at least {needed:,}{unit} in all, but {supply}"
    if room < total:
        return f"the quotas have room for at most {room:,}{unit} in all, but {supply}"
    return None


def _by_single_loads(problem: Problem) -> str | None:
    if not problem.has_loads:
        return None
    heavy = np.flatnonzero(problem.loads > problem.highs.min())
    rooms = np.full(heavy.size, problem.highs.max())
    if problem.has_lists and heavy.size * problem.q <= _MOST_ARCS:
        rooms = (problem.allowed(heavy) * problem.highs).max(axis=1)
    for vertex, room in zip(heavy, rooms, strict=True):
        if problem.loads[vertex] > room:
            return (
                f"vertex {problem.graph.nodes[int(vertex)]!r} has a load of "
                f"{problem.loads[vertex]:,}, but no color that it may take has room for more than "
                f"{room:,}"
            )
    unit = int(np.gcd.reduce(problem.loads))
    for color in np.flatnonzero(problem.highs // max(unit, 1) * unit < problem.lows)[:1]:
        return (
            f"every load is a multiple of {unit:,}, but no such number is within the quota of "
            f"{_colors(problem, np.array([color]))}"
        )
    return None


def _by_lists(problem: Problem) -> str | None:
    """Hall's conditions. A minimum cut between the lists and the colors shows which one fails."""
    if not problem.has_lists or problem.total_load >= 2**31:
        return None
    firsts, kinds = distinct_rows(problem.lists)
    if firsts.size * problem.q > _MOST_ARCS:
        return None
    allowed = problem.allowed(firsts)
    supplies = np.bincount(kinds, problem.vertex_loads).astype(np.int64)
    if (unplaced := _unmatched(allowed, supplies, problem.highs)).any():
        colors = np.flatnonzero(allowed[unplaced].any(axis=0))
        vertices = np.flatnonzero(unplaced[kinds])
        return (
            f"{listed(problem.graph.nodes, vertices)} may take only {_colors(problem, colors)}: "
            f"that is {_amount(problem, supplies[unplaced].sum())}, where the quotas allow "
            f"{problem.highs[colors].sum():,}"
        )
    if (unfilled := _unmatched(allowed.T, problem.lows, supplies)).any():
        supply = supplies[allowed[:, unfilled].any(axis=1)].sum()
        return (
            f"the quotas need {_amount(problem, problem.lows[unfilled].sum())} of "
            f"{_colors(problem, np.flatnonzero(unfilled))}, but the lists allow {supply:,}"
        )
    return None


def _unmatched(links: Array, needs: Array, rooms: Array) -> Array:
    """Rows that together need more than their columns have room for. None are, if all fit."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import breadth_first_order, maximum_flow

    (rows, columns), (left, right) = links.nonzero(), links.shape
    source, sink, everything = left + right, left + right + 1, 2**31 - 1
    tails = np.concatenate([np.full(left, source), rows, left + np.arange(right)])
    heads = np.concatenate([np.arange(left), left + columns, np.full(right, sink)])
    limits = np.concatenate([needs, np.full(rows.size, everything), rooms]).clip(max=everything)
    places = tails.astype(np.int32), heads.astype(np.int32)
    network = csr_array((limits.astype(np.int32), places), shape=(sink + 1, sink + 1))
    residual = network.astype(np.int64) - maximum_flow(network, source, sink).flow
    reached = np.zeros(sink + 1, bool)
    reached[breadth_first_order(residual > 0, source, return_predecessors=False)] = True
    return reached[:left]


def _by_cliques(problem: Problem) -> str | None:
    """k colors can go to at most k vertices of each clique."""
    graph, loads = problem.graph, problem.vertex_loads
    by_low, by_high = (np.argsort(-side, kind="stable") for side in (problem.lows, problem.highs))
    from_lows = problem.lows[by_low].cumsum()
    left_over = problem.total_load - problem.highs.sum() + problem.highs[by_high].cumsum()
    needs, counts = np.maximum(from_lows, left_over), np.arange(1, problem.q + 1)
    # No clique has more than Δ + 1 vertices.
    if (needs <= problem.total_load * (counts / (graph.max_degree + 1)).clip(max=1)).all():
        return None
    cliques = np.full(graph.n, -1, np.int64)
    cover_by_cliques(graph.indptr, graph.indices, cliques, np.zeros(graph.n, np.int64))
    order = np.lexsort((-loads, cliques))
    ranks = np.arange(graph.n) - np.searchsorted(cliques[order], cliques[order])
    rooms = np.bincount(ranks, loads[order], problem.q)[: problem.q].cumsum().astype(np.int64)
    for k in counts[needs > rooms][:1]:
        colors = (by_low if from_lows[k - 1] > rooms[k - 1] else by_high)[:k]
        return (
            f"the quotas give {_colors(problem, colors)} at least "
            f"{_amount(problem, needs[k - 1])}, but the graph falls into {cliques.max() + 1:,} "
            f"groups of mutual neighbors, which leave room for {rooms[k - 1]:,}"
        )
    return None
