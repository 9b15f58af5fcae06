"""Tabu search over partial colorings, alone and on two colorings that are crossed repeatedly.

The first is Blöchliger and Zufferey's PartialCol. The second follows Moalic and Gondran's HEAD,
with PartialCol as its local search.
"""

from collections.abc import Generator
from itertools import count
from typing import NamedTuple

import numpy as np

from kempe.kernels.model.adjacency import ABSENT
from kempe.kernels.rng import subkey
from kempe.kernels.structure import tabu
from kempe.model.problem import Problem
from kempe.runtime import SLICE
from kempe.structure.greedy import smallest_last
from kempe.structure.turns import Search
from kempe.typing import Array

# The tables keep 8 bytes for each vertex and color.
_MAX_TABLE = 2**27
# Beyond this, moves would overflow the table's int32.
_MAX_MOVES = 2**31 - 2**27
# Each generation gets the larger of these numbers of moves.
_MOVES, _MOVES_PER_VERTEX = 3000, 10
# The best coloring of so many generations returns as a parent after as many more.
_CYCLE = 10


class _Partial(NamedTuple):
    uncolored: int
    colors: Array


def _improved(
    problem: Problem, start: Array, key: np.uint64, moves: int
) -> Generator[float | Array, None, _Partial]:
    """Run tabu search from the partial coloring `start` for `moves` moves, and return the best.

    The best has the fewest uncolored vertices. It yields the cost of each slice, in estimated
    nanoseconds, and a complete coloring if it finds one.
    """
    graph, n, q, colors = problem.graph, problem.n, problem.q, start.astype(np.uint32)
    waiting = np.argsort(colors != ABSENT, kind="stable").astype(np.uint32)
    barred_until = np.where(problem.allowed(), np.int32(0), np.int32(2**31 - 1))
    state = tabu.TabuState(colors, np.zeros((n, q), np.int32), barred_until, waiting, colors.copy())
    left, fewest = int(np.count_nonzero(colors == ABSENT)), n
    # A graph too large for the cache pays for each look-up with a trip to memory.
    step_work, move, work = 1.0 if n * q < 10**6 else 12.0, 0, SLICE / 100
    while move < moves:
        steps = int(work / step_work)
        left, fewest, move, unused = tabu.search(
            graph.indptr, graph.indices, state, (left, fewest, move), key, moves, steps
        )
        yield step_work * (steps - unused) + 1e5 if left else colors
        work = min(2 * work, SLICE)
    return _Partial(fewest, state.best)


def tabu_search(problem: Problem, key: np.uint64, start: Array | None = None) -> Search:
    """Look for a proper coloring within the lists. `start` is one with some vertices ABSENT."""
    if problem.n * problem.q <= max(_MAX_TABLE, problem.graph.indices.size):
        start = np.full(problem.n, ABSENT) if start is None else start
        yield from _improved(problem, start, key, _MAX_MOVES)


def evolve(problem: Problem, key: np.uint64, start: Array | None = None) -> Search:
    """Search for a proper coloring by the memetic algorithm HEAD, which suits dense graphs.

    It crosses two partial colorings and improves them by tabu search, starting from `start` if
    given. It yields costs in estimated nanoseconds, and any coloring found. It does nothing unless
    the colors are interchangeable.
    """
    if problem.n * problem.q > _MAX_TABLE or not problem.interchangeable:
        return
    rng, blank = np.random.default_rng(key), np.full(problem.n, ABSENT)
    moves = min(max(_MOVES, _MOVES_PER_VERTEX * problem.n), _MAX_MOVES)
    if start is None:
        # First fit finds the long-range pattern of many lattices, where local search is slow to.
        start = np.append(rng.permutation(problem.q), ABSENT).take(
            smallest_last(problem), mode="clip"
        )
    children = [start, blank]
    elite = older = _Partial(problem.n, blank)
    for generation in count(1):
        parents = []
        for number, child in enumerate(children):
            parent = yield from _improved(problem, child, subkey(key, generation, number), moves)
            parents.append(parent.colors)
            elite = parent if parent.uncolored < elite.uncolored else elite
        if generation % _CYCLE == 0:
            parents[0], older, elite = older.colors, elite, _Partial(problem.n, blank)
        children = [_crossed(pair, problem.q, rng) for pair in (parents, parents[::-1])]
        if np.count_nonzero(children[0] == ABSENT) <= 2 * parent.uncolored:
            # The parents are nearly the same, so that crossing them has nothing more to give.
            children[1] = blank
        yield 2e4 * problem.q


def _crossed(parents: list[Array], q: int, rng: np.random.Generator) -> Array:
    """Greedy partition crossover: each parent in turn gives its largest remaining color class."""
    child, classes = np.full(parents[0].size, ABSENT), np.minimum(parents, q)
    sizes = [np.bincount(each, minlength=q + 1) + rng.random(q + 1) / 2 for each in classes]
    for color in range(q):
        turn = color % 2
        largest = sizes[turn][:q].argmax()
        taken = np.flatnonzero((classes[turn] == largest) & (child == ABSENT))
        child[taken], sizes[turn][largest] = color, -np.inf
        np.subtract.at(sizes[1 - turn], classes[1 - turn][taken], 1)
    return child
