"""Colorings that meet the quotas, for chains to start from."""

import numpy as np

from kempe.chains.penalty.former_engine import PenaltyMoves
from kempe.chains.penalty.former_tuning import repaired
from kempe.chains.starts import planted_start, unlike_starts
from kempe.errors import BudgetError
from kempe.kernels.rng import subkey
from kempe.model.problem import Problem
from kempe.runtime import Runtime
from kempe.structure.first_coloring import valid_coloring
from kempe.structure.shares import shares
from kempe.typing import Array

# A larger graph gets packed starts only if a color's vertices are likely to crowd each other.
_ALWAYS_PACKED = 10**5


def unlike_starts_within_quotas(
    problem: Problem,
    count: int,
    moves: PenaltyMoves,
    key: np.uint64,
    limit: float,
    runtime: Runtime,
) -> Array:
    """`unlike_starts`, some with a large class packed outward from one end of an edge or the other.

    Quotas make phases of their own: a color that needs half of a grid must choose a side.
    """
    free, graph, rng = problem.hard.without_quotas, problem.graph, np.random.default_rng(key)
    starts = unlike_starts(free, count, subkey(key, 0), limit / 2, runtime)
    largest = np.argsort(-shares(problem), kind="stable")[:2]
    crowding = shares(problem).max() * 2 * graph.m / graph.n
    if graph.m and (graph.n <= _ALWAYS_PACKED or crowding >= 1):
        for turn, first in enumerate(range(4 if count >= 8 else 2, count - 1, 8)):
            color, slot = int(largest[turn % largest.size]), rng.integers(2 * graph.m)
            for number, root in enumerate((graph.tails[slot], graph.indices[slot]), first):
                order = _outward(problem, int(root))
                order = order[free.allowed(order)[:, color]]
                own = subkey(key, 1, number)
                starts[number] = planted_start(free, order, color, own, starts[number])
    return all_repaired(problem, starts, moves, subkey(key, 2), limit / 20, runtime)


def all_repaired(
    problem: Problem,
    starts: Array,
    moves: PenaltyMoves,
    key: np.uint64,
    limit: float,
    runtime: Runtime,
) -> Array:
    """A start that cannot reach the quotas is not replaced: it shows that the chain gets stuck."""
    starts, valid = repaired(problem, starts, moves, key, limit, runtime)
    if not valid.any():
        # Its NoColoringError is a better answer than a refusal.
        valid_coloring(problem, subkey(key, 0), limit, runtime)
    if not valid.all():
        raise BudgetError(f"{(~valid).sum()} of its {len(starts)} starts did not reach the quotas")
    return starts


def _outward(problem: Problem, root: int) -> Array:
    """The vertices by their distance from the root, and then those of the other components."""
    from scipy.sparse.csgraph import breadth_first_order

    near = breadth_first_order(problem.graph.to_scipy(), root, return_predecessors=False)
    return np.append(near, np.delete(np.arange(problem.n), near))
