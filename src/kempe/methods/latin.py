"""Latin squares of any order, by the chain of Jacobson and Matthews (1996).

The chain also passes through squares with one improper cell. A *move* here takes it to its next
proper square, and moves keep the uniform law. So a run is a fixed number of moves: the first proper
square after a fixed number of steps would favor the squares that end long excursions.
"""

import math
from dataclasses import dataclass

import numpy as np

from kempe.chains.diagnostics import relaxation_times
from kempe.errors import BudgetError
from kempe.kernels.methods import latin
from kempe.kernels.rng import subkey, subkeys
from kempe.methods.base import Job, Method, Offer, Sampler
from kempe.model.problem import Problem
from kempe.model.results import Guarantee
from kempe.runtime import SLICE, Runtime, costs
from kempe.typing import Array

# The relaxation time that an offer expects, in moves, over the order.
RELAXATION_PER_ORDER = 1.7

_CHAINS = 8
_SNAPSHOTS = 96
_TRACED_CELLS = 128
# A trace must last this many relaxation times, and a row runs this many for each factor of e.
_TRACE_LENGTHS = 16
_SAFETY = 3
_CELLS_AT_ONCE = 2**16


def rook_cells(problem: Problem) -> Array | None:
    """If the graph is a rook's graph of order q: each vertex's cell, as row * q + column."""
    graph, order = problem.graph, problem.q
    if graph.n != order**2 or graph.m != graph.n * (order - 1):
        return None
    if order == 1:
        return np.zeros(1, np.int64)
    if graph.max_degree != 2 * (order - 1):
        return None
    neighbors = graph.indices.reshape(graph.n, -1)
    around = neighbors[0]
    beside = np.isin(around, neighbors[around[0]]) | (around == around[0])
    if beside.sum() != order - 1:
        return None
    # Each cell of vertex 0's row names a column, and each cell of its column a row.
    rows, columns = np.zeros((2, graph.n), np.uint16)
    for names, line in ((columns, around[beside]), (rows, around[~beside])):
        line = np.append(0, line)
        names[neighbors[line]] = np.arange(order)[:, None]
        names[line] = np.arange(order)
    cells = rows.astype(np.int64) * order + columns
    # With one vertex in each cell, there are just enough edges to fill the lines.
    in_line = (rows[neighbors] == rows[:, None]) | (columns[neighbors] == columns[:, None])
    return cells if np.bincount(cells).max() == 1 and in_line.all() else None


def tables(symbols: Array) -> Array:
    """(k, order, order) squares in the chain's form, each with its two inverse tables."""
    inverses = np.argsort(symbols, axis=2), np.argsort(symbols.swapaxes(1, 2), axis=2)
    return np.ascontiguousarray(np.stack([symbols, *inverses], axis=1), np.uint16)


def shuffled(symbols: Array, rng: np.random.Generator) -> Array:
    """Each square with its rows, columns and symbols permuted at random, which keeps the law."""
    count, order, _ = symbols.shape
    rows, columns, names = rng.permuted(np.tile(np.arange(order), (3, count, 1)), axis=2)
    each = np.arange(count)[:, None, None]
    return names[each, symbols[each, rows[:, :, None], columns[:, None, :]]]


def unlike_starts(order: int, rng: np.random.Generator) -> Array:
    """Two groups' tables, with the fewest intercalates and the most, and two irregular squares."""
    left, right = np.ogrid[:order, :order]
    twos = order & -order
    cyclic = (left + right) % order
    binary = (left ^ right) % twos + (left // twos + right // twos) * twos % order
    kinds = np.array([cyclic, binary, _by_matchings(order, rng), _by_matchings(order, rng)])
    return shuffled(kinds[np.arange(_CHAINS) % len(kinds)], rng)


def _by_matchings(order: int, rng: np.random.Generator) -> Array:
    """A square built row by row. By Hall's theorem another row always fits."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import maximum_bipartite_matching

    square, unused = np.empty((order, order), np.int64), np.ones((order, order), bool)
    for row in square:
        names = rng.permutation(order)
        row[:] = names[maximum_bipartite_matching(csr_array(unused[:, names]), "column")]
        unused[np.arange(order), row] = False
    return square


def advance(squares: Array, key: np.uint64, moves: int, runtime: Runtime) -> None:
    """Take each of the squares, in the chain's form, through this many moves of its own."""
    count, _, order, _ = squares.shape
    keys, steps = subkeys(key, count), np.zeros(count, np.int64)
    move_work = count * order * costs.LATIN_STEP
    at_once = math.ceil(SLICE / move_work)
    for first in range(0, moves, at_once):
        last = min(first + at_once, moves)
        latin.walk(squares, keys, steps, first, last)
        runtime.advance((last - first) * move_work)


def invariants(squares: Array) -> Array:
    """For each square, in the chain's form, the statistics that no shuffle changes."""
    statistics = np.empty((len(squares), latin.STATISTICS), np.int64)
    latin.measure(squares, np.empty(squares.shape[-1], bool), statistics)
    return statistics


@dataclass(frozen=True)
class LatinSampler:
    """Each row is its own chain of `moves` moves from one of `starts`, shuffled at the end."""

    cells: Array
    starts: Array
    moves: int
    dtype: np.dtype[np.unsignedinteger]
    guarantee: Guarantee

    @property
    def row_work(self) -> float:
        return _row_work(self.starts.shape[-1], self.moves)

    def draw(self, key: np.uint64, rows: int, runtime: Runtime) -> Array:
        rng = np.random.default_rng(subkey(key, 0))
        array = np.empty((rows, self.cells.size), self.dtype)
        at_once = max(1, _CELLS_AT_ONCE // self.cells.size)
        for first in range(0, rows, at_once):
            part = array[first : first + at_once]
            squares = self.starts[rng.integers(len(self.starts), size=len(part))]
            advance(squares, subkey(key, 1, first), self.moves, runtime)
            part[:] = shuffled(squares[:, 0], rng).reshape(len(part), -1)[:, self.cells]
        return array


def _row_work(order: int, moves: float) -> float:
    return moves * order * costs.LATIN_STEP + order**2 * costs.LATIN_CELL


def _trace_work(order: int, spacing: int) -> float:
    return _CHAINS * _SNAPSHOTS * (_row_work(order, spacing) + order**3 * costs.LATIN_MEASURE)


def _first_spacing(order: int) -> int:
    return math.ceil(order / 2)


def _moves(order: int, relaxation: float, eps: float) -> int:
    return math.ceil(_SAFETY * relaxation * math.log(order**2 / eps))


def _relaxation(squares: Array, key: np.uint64, spacing: int, runtime: Runtime) -> float:
    """Advance the squares through a trace, and return its slowest time scale, in snapshots."""
    order = squares.shape[-1]
    traced = np.random.default_rng(subkey(key, 0)).permutation(order**2)[:_TRACED_CELLS]
    measured, symbols = [], []
    for snapshot in range(_SNAPSHOTS):
        measured.append(invariants(squares))
        symbols.append(squares[:, 0].reshape(len(squares), -1)[:, traced])
        runtime.advance(len(squares) * order**3 * costs.LATIN_MEASURE)
        advance(squares, subkey(key, 1, snapshot), spacing, runtime)
    values = np.array(measured)
    quartiles = np.quantile(values[_SNAPSHOTS // 2 :], [0.25, 0.5, 0.75], axis=(0, 1))
    # Memory is read from equal values, so a wide-ranging statistic is cut down to yes or no.
    sides = [side for level in quartiles for side in (values > level, values < level)]
    memory = relaxation_times(np.concatenate([symbols, *sides], axis=2, dtype=np.uint16)).max()
    # A chain still shows its start until it has been on both sides of where the others end up.
    arrived = np.maximum.accumulate(values) >= quartiles[0]
    arrived &= np.minimum.accumulate(values) <= quartiles[-1]
    settling = _SNAPSHOTS - arrived.all(axis=(1, 2)).sum()
    return max(float(memory), settling / math.log(order**2), 1.0)


def _diagnose(
    order: int, job: Job, key: np.uint64, limit: float, runtime: Runtime
) -> tuple[Array, int, str]:
    """Where the checked chains ended, the moves that a row needs, and the evidence."""
    starts = tables(unlike_starts(order, np.random.default_rng(subkey(key, 0))))
    if order <= 3:
        return starts, 0, "up to order 3, shuffling rows, columns and symbols gives every square"
    spacing, spent = _first_spacing(order), 0.0
    while (spent := spent + _trace_work(order, spacing)) <= limit:
        squares = starts.copy()
        snapshots = _relaxation(squares, subkey(key, spacing), spacing, runtime)
        if snapshots * _TRACE_LENGTHS <= _SNAPSHOTS:
            moves = _moves(order, snapshots * spacing, job.eps)
            if spent + job.size * _row_work(order, moves) > limit:
                raise BudgetError(f"each row needs {moves:,} moves, which the budget cannot pay")
            reason = (
                f"Jacobson and Matthews' chain is irreducible, and in {_CHAINS} chains from unlike "
                f"starts the cells, 2×2 subsquares and parities relaxed in "
                f"{snapshots * spacing:.3g} moves, so each row ran {moves:,}"
            )
            return squares, moves, reason
        spacing *= 2
    raise BudgetError("its chains did not forget their starts within the budget")


def _offer(problem: Problem, job: Job) -> Offer[Sampler]:
    cells, order = rook_cells(problem), problem.q
    if cells is None:
        raise BudgetError("it needs a rook's graph of order q, whose colorings are Latin squares")

    def run(key: np.uint64, limit: float, runtime: Runtime) -> Sampler:
        starts, moves, reason = _diagnose(order, job, key, limit, runtime)
        guarantee = Guarantee("diagnosed", None, reason)
        return LatinSampler(cells, starts, moves, problem.dtype, guarantee)

    row_work = _row_work(order, _moves(order, RELAXATION_PER_ORDER * order, job.eps))
    work = costs.LATIN_SETUP + _trace_work(order, _first_spacing(order)) + job.size * row_work
    return Offer(work, f"the colorings are the Latin squares of order {order}", run)


METHOD = Method("latin", "diagnosed", sample=_offer, supports=frozenset())
