"""Quick proofs that a bounded sum cannot be met, by counting, in the user's own terms."""

from typing import NamedTuple

import numpy as np

from kempe.kernels.structure.cliques import cover_by_cliques
from kempe.model.problem import Problem, distinct_rows, fact
from kempe.text import listed
from kempe.typing import Array

_MOST_ARCS = 2**22
# Only so many scopes are examined: those whose totals fail, and then the largest.
_MOST_SCOPES = 32


class _Scope(NamedTuple):
    """A set of vertices with their loads, and bounds on the total load that each color gets.

    `number` is its index in `problem.sums`. Where colors are pooled, a column of `lows` and `highs`
    bounds a pool, and `highs` is 0 in the columns that no color uses.
    """

    problem: Problem
    number: int
    members: Array
    loads: Array
    lows: Array
    highs: Array

    def amount(self, load: float) -> str:
        return self.problem.sums.amount(self.number, int(load))

    def colors(self, columns: Array) -> str:
        colors = np.flatnonzero(np.isin(self.problem.sums.column_table[self.number], columns))
        return f"color{'s' * (colors.size > 1)} {listed(self.problem.palette, colors)}"


@fact
def sum_obstacle(problem: Problem) -> str | None:
    """A reason why no assignment keeps the sums, if a quick search finds one."""
    if not problem.has_sums:
        return None
    sums, loads = problem.sums, problem.sums.scope_loads
    highs = sums.highs * (sums.column_table == np.arange(problem.q))
    fails = (sums.lows.sum(axis=1, dtype=float) > loads) | (highs.sum(axis=1, dtype=float) < loads)
    fails |= (sums.lows > highs).any(axis=1)
    for number in np.lexsort((-sums.sizes, ~fails))[:_MOST_SCOPES].tolist():
        own = slice(*sums.starts[number : number + 2])
        scope = _Scope(
            problem, number, sums.members[own], sums.loads[own], sums.lows[number], highs[number]
        )
        for check in (_by_totals, _by_single_loads, _by_lists, _by_cliques):
            if reason := check(scope):
                rule = sums.source(number).name
                return f"{rule} cannot be met for {sums.scope_name(number)}: {reason}"
    return None


def _by_totals(scope: _Scope) -> str | None:
    """A proof that the bounds do not fit the total load, or its divisibility, or None."""
    total, needed, room = (sum(each.tolist()) for each in (scope.loads, scope.lows, scope.highs))
    supply = f"in all, but they share {scope.amount(total)}"
    if needed > total:
        return f"the colors need at least {scope.amount(needed)} {supply}"
    if room < total:
        return f"the colors have room for {scope.amount(room)} {supply}"
    unit = max(int(np.gcd.reduce(scope.loads)), 1)
    for column in np.flatnonzero(scope.highs // unit * unit < scope.lows)[:1]:
        return (
            f"every total is a multiple of {scope.amount(unit)}, but none is within the bounds "
            f"of {scope.colors(column)}"
        )
    return None


def _by_single_loads(scope: _Scope) -> str | None:
    """A proof that one vertex's load exceeds the upper bound of each of its colors, or None."""
    problem, heavy = scope.problem, np.flatnonzero(scope.loads > scope.highs.min())
    rooms = np.full(heavy.size, scope.highs.max())
    if problem.has_lists and heavy.size * problem.q <= _MOST_ARCS:
        highs = scope.highs[problem.sums.column_table[scope.number]]
        rooms = (problem.allowed(scope.members[heavy]) * highs).max(axis=1)
    for index in np.flatnonzero(scope.loads[heavy] > rooms)[:1]:
        vertex, load = int(scope.members[heavy[index]]), scope.loads[heavy[index]]
        return (
            f"vertex {problem.graph.nodes[vertex]!r} brings {scope.amount(load)}, but no color "
            f"that it may take has room for more than {scope.amount(rooms[index])}"
        )
    return None


def _by_lists(scope: _Scope) -> str | None:
    """A violation of Hall's condition between lists and bounds, found by a minimum cut, or None."""
    problem, members = scope.problem, scope.members
    if (problem.list_sizes[members] == problem.q).all() or scope.loads.sum() >= 2**31:
        return None
    firsts, kinds = distinct_rows(problem.lists[members])
    if firsts.size * problem.q > _MOST_ARCS:
        return None
    rows, colors = problem.allowed(members[firsts]).nonzero()
    allowed = np.zeros((firsts.size, problem.q), bool)
    allowed[rows, problem.sums.column_table[scope.number, colors]] = True
    supplies = np.bincount(kinds, scope.loads).astype(np.int64)
    if (unplaced := _unmatched(allowed, supplies, scope.highs)).any():
        columns = np.flatnonzero(allowed[unplaced].any(axis=0))
        return (
            f"{listed(problem.graph.nodes, members[unplaced[kinds]])} may take only "
            f"{scope.colors(columns)}: that is {scope.amount(supplies[unplaced].sum())}, where "
            f"there is room for {scope.amount(scope.highs[columns].sum())}"
        )
    if (unfilled := _unmatched(allowed.T, scope.lows, supplies)).any():
        supply = scope.amount(supplies[allowed[:, unfilled].any(axis=1)].sum())
        return (
            f"{scope.colors(np.flatnonzero(unfilled))} must get at least "
            f"{scope.amount(scope.lows[unfilled].sum())}, but the lists allow {supply}"
        )
    return None


def _unmatched(links: Array, needs: Array, rooms: Array) -> Array:
    """Find a violation of Hall's condition in a bipartite graph, by maximum flow.

    Row i of the boolean matrix `links` must send `needs[i]` to its columns, and column j holds at
    most `rooms[j]`. Return a mask of rows that together need more than their columns hold, which is
    all false if everything fits.
    """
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


@fact
def _clique_cover(problem: Problem) -> Array:
    graph, cliques = problem.graph, np.arange(problem.n)
    cover_by_cliques(graph.indptr, graph.indices, cliques, *np.zeros((2, graph.n), np.int64))
    return cliques


def _by_cliques(scope: _Scope) -> str | None:
    """Return a sentence that proves a rule impossible, or None if this argument does not.

    The rule, `scope`, bounds how many of some vertices (or how much of their load) get each color.
    This covers the graph by cliques: k colors can go to at most k vertices of each.
    """
    problem, q, total = scope.problem, scope.problem.q, scope.loads.sum()
    pools = (problem.sums.column_table[scope.number] != np.arange(q)).any()
    if pools or not problem.graph.m or float(total) * q >= 2**62:
        return None
    by_low, by_high = (np.argsort(-side, kind="stable") for side in (scope.lows, scope.highs))
    from_lows = scope.lows[by_low].cumsum()
    left_over = total - scope.highs.sum() + scope.highs[by_high].cumsum()
    needs, counts = np.maximum(from_lows, left_over), np.arange(1, q + 1)
    # No clique has more than Δ + 1 vertices.
    if (needs <= total * (counts / (problem.graph.max_degree + 1)).clip(max=1)).all():
        return None
    cliques = _clique_cover(problem)[scope.members]
    order = np.lexsort((-scope.loads, cliques))
    ranks = np.arange(order.size) - np.searchsorted(cliques[order], cliques[order])
    rooms = np.bincount(ranks, scope.loads[order], q)[:q].cumsum().astype(np.int64)
    for k in counts[needs > rooms][:1]:
        colors = (by_low if from_lows[k - 1] > rooms[k - 1] else by_high)[:k]
        return (
            f"{scope.colors(colors)} must get at least {scope.amount(needs[k - 1])}, but the "
            f"vertices fall into {np.count_nonzero(ranks == 0):,} groups of mutual neighbors, "
            f"which leave room for {scope.amount(rooms[k - 1])}"
        )
    return None
