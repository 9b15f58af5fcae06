"""Tabu search on two assignments that are crossed again and again.

It is Moalic and Gondran's HEAD, with couplings, lists and quotas.
"""

from collections.abc import Generator
from itertools import count
from typing import NamedTuple

import numpy as np

from kempe.kernels.model.adjacency import ABSENT
from kempe.kernels.structure import repair
from kempe.model.problem import Problem
from kempe.runtime import SLICE
from kempe.structure.degeneracy import degeneracy_order
from kempe.structure.racing import Search
from kempe.typing import Array

# The tables keep 12 bytes for each vertex and color.
_MAX_TABLE = 2**27
# Couplings become whole numbers with about this sum, so that penalties are exact in int64.
_TOTAL_COST = 2**28
_MOVES, _MOVES_PER_VERTEX, _MAX_MOVES = 6000, 24, 2**30
# The best assignment of so many generations returns as a parent after as many more.
_CYCLE = 10


class _Member(NamedTuple):
    penalty: float
    colors: Array


def evolve(problem: Problem, key: np.uint64, start: Array | None = None) -> Search:
    """Colorings that keep the model, each with a lower sum of couplings over its clashes.

    It ends after one with no clash. `start` keeps the lists, and may have vertices ABSENT.
    """
    if problem.n * problem.q > _MAX_TABLE or problem.q < 2:
        return
    breeder = _Breeder(problem, np.random.default_rng(key))
    blank = np.full(problem.n, ABSENT)
    children = [blank if start is None else start, blank]
    elite = older = _Member(np.inf, blank)
    for generation in count(1):
        parents = []
        for child in children:
            member = yield from breeder.improved(child)
            if member.penalty == 0:
                return
            parents.append(member.colors)
            elite = member if member.penalty < elite.penalty else elite
        if generation % _CYCLE == 0:
            parents[0], older, elite = older.colors, elite, _Member(np.inf, blank)
        children = [breeder.crossed(*parents), breeder.crossed(*parents[::-1])]
        if not (children[0] == ABSENT).any():
            # The parents were the same, so that crossing them has nothing more to give.
            children[1] = blank


class _Breeder:
    def __init__(self, problem: Problem, rng: np.random.Generator) -> None:
        self.problem, self.rng, self.rules = problem, rng, _rules(problem)
        # Only an assignment that keeps the model has a penalty below this.
        self.record = self.rules.hard
        order = degeneracy_order(problem)[0][::-1]
        self.order = order[np.lexsort((-problem.vertex_loads[order], problem.list_sizes[order]))]
        self.barred = np.where(problem.allowed(), np.int32(0), np.int32(repair.NEVER))
        # A graph too large for the cache pays for each look-up with a trip to memory.
        self.step_work = 1.2 if problem.n * problem.q < 10**6 else 8.0
        self.slice = SLICE / 100

    def improved(self, colors: Array) -> Generator[float | Array, None, _Member]:
        """Complete an assignment and walk from it. Yields work and records; returns its best."""
        problem, rules = self.problem, self.rules
        walk, keys = self._walk(colors), self.rng.integers(2**64, size=2, dtype=np.uint64)
        order = self.order[np.argsort(colors[self.order] == ABSENT, kind="stable")]
        repair.begin(rules, walk, order, keys[0])
        moves = min(max(_MOVES, _MOVES_PER_VERTEX * problem.n), _MAX_MOVES)
        work = 10_000 * (10 + problem.q) + self.step_work * (4 * walk.table.size + rules.indptr[-1])
        while True:
            steps = int(self.slice / self.step_work)
            work += self.step_work * (steps - repair.improve(rules, walk, keys[1], moves, steps))
            penalty = int(walk.counts[repair.LEAST])
            if penalty < self.record:
                self.record = penalty
                yield walk.best.copy()
            yield float(work)
            if penalty == 0 or walk.counts[repair.MOVE] >= moves:
                return _Member(penalty, walk.best)
            work, self.slice = 0.0, min(2 * self.slice, SLICE)

    def _walk(self, colors: Array) -> repair.Walk:
        n, q, costs = self.problem.n, self.problem.q, self.rules.costs
        clash = float(np.median(costs[:1000])) if costs.size else 1.0
        return repair.Walk(
            colors=colors.astype(np.uint32),
            table=np.zeros((n, q), np.int64),
            barred_until=self.barred.copy(),
            clashing=np.empty(n, np.uint32),
            places=np.empty(n, np.uint32),
            sizes=np.zeros(q, np.int64),
            best=np.empty(n, np.uint32),
            unsaved=np.empty(n, np.uint32),
            is_unsaved=np.zeros(n, bool),
            counts=np.zeros(6, np.int64),
            price=np.array([clash * n / max(self.problem.total_load, 1)]),
        )

    def crossed(self, first: Array, second: Array) -> Array:
        """A child made of the parents' classes. The vertices that those miss are ABSENT."""
        q, child = self.problem.q, np.full(first.size, ABSENT)
        if (first == ABSENT).any() or (second == ABSENT).any():
            return np.minimum(first, second)
        if not self.problem.interchangeable:
            from_first = self.rng.random(q) < 0.5
            return np.where(from_first[first], first, np.where(from_first[second], ABSENT, second))
        # The parents take turns to give their class with the most vertices that are still open.
        parents = first, second
        sizes = [np.bincount(parent, minlength=q) + self.rng.random(q) / 2 for parent in parents]
        members = [np.argsort(parent, kind="stable") for parent in parents]
        ends = [np.append(0, np.bincount(parent, minlength=q).cumsum()) for parent in parents]
        for color in range(q):
            turn = color % 2
            largest = sizes[turn].argmax()
            taken = members[turn][ends[turn][largest] : ends[turn][largest + 1]]
            taken = taken[child[taken] == ABSENT]
            child[taken], sizes[turn][largest] = color, -np.inf
            np.subtract.at(sizes[1 - turn], parents[1 - turn][taken], 1)
        return child


def _rules(problem: Problem) -> repair.Rules:
    graph, costs, hard = problem.graph, np.zeros(0, np.int64), 1
    if problem.has_soft_edges and not problem.couplings.size:
        hard = graph.m + 1
    elif problem.has_soft_edges:
        soft = problem.couplings < np.inf
        values = problem.couplings[soft]
        if (values != values.round()).any() or values.max() > _TOTAL_COST / values.size:
            values = values / values.max()
            values = np.maximum((values * (_TOTAL_COST / values.sum())).round(), 1)
        hard = int(values.sum()) // 2 + 1
        costs = np.full(soft.size, hard, np.int64)
        costs[soft] = values
    loads = problem.vertex_loads if problem.has_quotas else problem.lows
    leeway = 1 + 2 * problem.total_load // problem.n if problem.has_loads else 0
    quotas = loads, problem.lows, problem.highs, leeway
    return repair.Rules(graph.indptr, graph.indices, costs, hard, *quotas)
