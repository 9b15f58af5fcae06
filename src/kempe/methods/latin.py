"""Random Latin squares of any side, by the Jacobson–Matthews chain.

The chain also passes through squares with one improper cell. A *move* here takes it to its next
proper square, and moves keep the uniform law. So a run is a fixed number of moves: the first proper
square after a fixed number of steps would favor the squares that end long excursions.
"""

import math
from dataclasses import dataclass

import numpy as np

from kempe.chains.dynamics import Dynamics
from kempe.chains.engine import Engine
from kempe.errors import NotApplicableError
from kempe.evidence.claims import Basis, Claim
from kempe.evidence.pilot.diagnosis import diagnose
from kempe.evidence.pilot.forecast import BURN_IN, rounds_per_row
from kempe.evidence.turn import Turn
from kempe.kernels.methods import latin
from kempe.kernels.rng import subkey, subkeys
from kempe.methods.base import Job, Method, Sampler, StatisticalOffer
from kempe.model.problem import Problem
from kempe.model.results import Guarantee
from kempe.runtime import SLICE, Runtime, costs
from kempe.typing import Array

# The relaxation time that an offer expects, in rounds.
_RELAXATION = 1.7
_CHAINS = 8
_CELLS_AT_ONCE = 2**16


def rook_cells(problem: Problem) -> Array | None:
    """If the graph is a rook's graph of side q: each vertex's cell, as row * q + column."""
    graph, side = problem.graph, problem.q
    if graph.n != side**2 or graph.m != graph.n * (side - 1):
        return None
    if side == 1:
        return np.zeros(1, np.int64)
    if graph.max_degree != 2 * (side - 1):
        return None
    neighbors = graph.indices.reshape(graph.n, -1)
    around = neighbors[0]
    beside = np.isin(around, neighbors[around[0]]) | (around == around[0])
    if beside.sum() != side - 1:
        return None
    # Each cell of vertex 0's row names a column, and each cell of its column a row.
    rows, columns = np.zeros((2, graph.n), np.uint16)
    for names, line in ((columns, around[beside]), (rows, around[~beside])):
        line = np.append(0, line)
        names[neighbors[line]] = np.arange(side)[:, None]
        names[line] = np.arange(side)
    cells = rows.astype(np.int64) * side + columns
    # With one vertex in each cell, there are just enough edges to fill the lines.
    in_line = (rows[neighbors] == rows[:, None]) | (columns[neighbors] == columns[:, None])
    return cells if np.bincount(cells).max() == 1 and in_line.all() else None


def tables(symbols: Array) -> Array:
    """(k, side, side) squares in the chain's form, each with its two inverse tables."""
    inverses = np.argsort(symbols, axis=2), np.argsort(symbols.swapaxes(1, 2), axis=2)
    return np.ascontiguousarray(np.stack([symbols, *inverses], axis=1), np.uint16)


def shuffled(symbols: Array, rng: np.random.Generator) -> Array:
    """Each square with its rows, columns and symbols permuted at random, which keeps the law."""
    count, side, _ = symbols.shape
    rows, columns, names = rng.permuted(np.tile(np.arange(side), (3, count, 1)), axis=2)
    each = np.arange(count)[:, None, None]
    return names[each, symbols[each, rows[:, :, None], columns[:, None, :]]]


def unlike_squares(side: int, rng: np.random.Generator) -> Array:
    """Overdispersed Latin squares, as starts for the chains.

    They are the Cayley tables of two groups, with few and with many intercalates (2 × 2
    subsquares), and two squares built from random matchings.
    """
    left, right = np.ogrid[:side, :side]
    twos = side & -side
    cyclic = (left + right) % side
    binary = (left ^ right) % twos + (left // twos + right // twos) * twos % side
    kinds = np.array([cyclic, binary, _by_matchings(side, rng), _by_matchings(side, rng)])
    return shuffled(kinds[np.arange(_CHAINS) % len(kinds)], rng)


def _by_matchings(side: int, rng: np.random.Generator) -> Array:
    """A square built row by row. By Hall's theorem another row always fits."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import maximum_bipartite_matching

    square, unused = np.empty((side, side), np.int64), np.ones((side, side), bool)
    for row in square:
        names = rng.permutation(side)
        row[:] = names[maximum_bipartite_matching(csr_array(unused[:, names]), "column")]
        unused[np.arange(side), row] = False
    return square


def advance(squares: Array, key: np.uint64, moves: int, runtime: Runtime) -> None:
    """Take each of the squares, in the chain's form, through this many moves of its own."""
    count, _, side, _ = squares.shape
    keys, steps = subkeys(key, count), np.zeros(count, np.int64)
    move_work = count * side * costs.LATIN_STEP
    at_once = math.ceil(SLICE / move_work)
    for first in range(0, moves, at_once):
        last = min(first + at_once, moves)
        latin.walk(squares, keys, steps, first, last)
        runtime.advance((last - first) * move_work)


class _Squares(Engine):
    """Chains of squares, read as colorings of the vertices whose cells are `cells`."""

    def __init__(self, cells: Array, symbols: Array, key: np.uint64) -> None:
        self.squares, self._cells, self._key = tables(symbols), cells, key
        self.chains, self.time, self.steps_per_sweep = len(symbols), 0, symbols.shape[-1]
        self._dtype = symbols.dtype

    @property
    def step_work(self) -> float:
        return self.steps_per_sweep * costs.LATIN_STEP

    def _run_to(self, stop: int, runtime: Runtime) -> None:
        advance(self.squares, subkey(self._key, self.time), stop - self.time, runtime)

    def read(self, vertices: Array | None = None) -> Array:
        cells = self._cells if vertices is None else self._cells[vertices]
        return self.squares[:, 0].reshape(self.chains, -1)[:, cells].astype(self._dtype, order="C")


class JacobsonMatthews(Dynamics):
    """The chain on Latin squares, in which a round is as many moves as the side."""

    def __init__(self, problem: Problem, cells: Array) -> None:
        self.problem, self._cells = problem, cells

    def round_work(self, chains: int) -> float:
        return self.problem.n * costs.LATIN_STEP

    def start(self, starts: Array, key: np.uint64, limit: float, runtime: Runtime) -> Engine:
        return _Squares(self._cells, _as_squares(starts, self._cells), key)

    def run(self, chains: Engine, rounds: int, runtime: Runtime) -> float:
        chains.advance(rounds * chains.steps_per_sweep, runtime)
        return rounds * self.round_work(chains.chains)


def _as_squares(rows: Array, cells: Array) -> Array:
    side = math.isqrt(cells.size)
    return rows[:, np.argsort(cells)].reshape(-1, side, side)


@dataclass(frozen=True)
class LatinSampler:
    """Each row is its own chain of `moves` moves from one of `starts`, shuffled at the end."""

    cells: Array
    starts: Array
    moves: int
    row_work: float
    guarantee: Guarantee

    def draw(self, key: np.uint64, rows: int, runtime: Runtime) -> Array:
        rng, starts = np.random.default_rng(subkey(key, 0)), tables(self.starts)
        array = np.empty((rows, self.cells.size), self.starts.dtype)
        at_once = max(1, _CELLS_AT_ONCE // self.cells.size)
        for first in range(0, rows, at_once):
            part = array[first : first + at_once]
            squares = starts[rng.integers(len(starts), size=len(part))]
            advance(squares, subkey(key, 1, first), self.moves, runtime)
            part[:] = shuffled(squares[:, 0], rng).reshape(len(part), -1)[:, self.cells]
        return array


def _offer(problem: Problem, job: Job) -> StatisticalOffer[Sampler]:
    cells, side = rook_cells(problem), problem.q
    if cells is None:
        raise NotApplicableError("it needs a rook's graph of side q, as Latin squares have")
    dynamics, shuffling = JacobsonMatthews(problem, cells), problem.n * costs.LATIN_CELL

    def run(turn: Turn) -> Claim[Sampler]:
        squares = unlike_squares(side, turn.rng)
        starts = squares.reshape(_CHAINS, -1)[:, cells].astype(problem.dtype)
        if side <= 3:
            reason = "up to side 3, shuffling rows, columns and symbols gives every square"
            guarantee = Guarantee("diagnosed", None, reason)
            sampler = LatinSampler(cells, _as_squares(starts, cells), 0, shuffling, guarantee)
            return Claim(sampler, Basis.EXACT_DRAWS, starts, None)
        found = diagnose(dynamics, turn, job.size, job.eps, starts)
        reason = f"the Jacobson–Matthews chain provably reaches every square; {found.clause}"
        recipe = _as_squares(found.starts, cells), side * found.rounds, found.row_work + shuffling
        return found.claim(LatinSampler(cells, *recipe, Guarantee("diagnosed", None, reason)))

    rounds = 4 * BURN_IN * _CHAINS + job.size * rounds_per_row(problem.n, _RELAXATION, job.eps)
    work = costs.LATIN_SETUP + rounds * dynamics.round_work(1) + job.size * shuffling
    return StatisticalOffer(work, f"the colorings are the Latin squares of side {side}", run)


METHOD = Method("latin", "diagnosed", sample=_offer, supports=frozenset())
