"""Random Latin squares of any side, by the Jacobson–Matthews chain.

The chain also passes through squares with one improper cell. A *move* here takes it to its next
proper square, and moves keep the uniform law. So a run is a fixed number of moves: the first proper
square after a fixed number of steps would favor the squares that end long excursions.
"""

import numpy as np

from kempe.chains.dynamics import Dynamics
from kempe.chains.engine import Engine, in_slices, repeated
from kempe.errors import NotApplicableError
from kempe.evidence.claims import Basis, Claim
from kempe.evidence.pilot.diagnosis import diagnose
from kempe.evidence.pilot.forecast import BURN_IN, rounds_per_row
from kempe.evidence.turn import Turn
from kempe.kernels.methods import latin
from kempe.kernels.rng import subkey, subkeys
from kempe.methods.base import Job, Method, Sampler, StatisticalOffer
from kempe.methods.mcmc import ChainSampler, sampler_claim
from kempe.model.problem import Problem
from kempe.model.results import Guarantee
from kempe.runtime import Runtime, costs
from kempe.typing import Array

# The relaxation time that an offer expects, in rounds.
_RELAXATION = 1.7
_CHAINS = 8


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
    """Convert (k, side, side) Latin squares to the (k, 3, side, side) array that the chain uses.

    Its three tables give the symbol at [row, column], the column at [row, symbol] and the row at
    [column, symbol].
    """
    inverses = (
        np.argsort(each, axis=2, kind="stable") for each in (symbols, symbols.swapaxes(1, 2))
    )
    return np.ascontiguousarray(np.stack([symbols, *inverses], axis=1), np.uint16)


def _shuffled(symbols: Array, key: np.uint64) -> Array:
    """Each square with its rows, columns and symbols permuted at random, which keeps the law."""
    count, side, _ = symbols.shape
    unshuffled = np.tile(np.arange(side, dtype=symbols.dtype), (3, count, 1))
    rows, columns, names = np.random.default_rng(key).permuted(unshuffled, axis=2)
    each = np.arange(count)[:, None, None]
    return names[each, symbols[each, rows[:, :, None], columns[:, None, :]]]


class _Squares(Engine):
    """Jacobson–Matthews chains, read as colorings: vertex v has the symbol in cell `cells[v]`."""

    def __init__(self, cells: Array, symbols: Array, key: np.uint64) -> None:
        self.squares, self._cells, self._dtype = tables(symbols), cells, symbols.dtype
        self.chains, self.time, self.steps_per_sweep = len(symbols), 0, symbols.shape[-1]
        self._keys = subkeys(key, self.chains)

    @property
    def step_work(self) -> float:
        return self.steps_per_sweep * costs.LATIN_STEP

    def _run_to(self, stop: int, runtime: Runtime) -> None:
        def walk(some: slice, moves: range) -> None:
            steps = np.zeros_like(keys := self._keys[some], np.int64)
            latin.walk(self.squares[some], keys, steps, moves.start, moves.stop)

        in_slices(walk, self.chains, range(self.time, stop), self.step_work, runtime)

    def read(self, vertices: Array | None = None) -> Array:
        cells = self._cells if vertices is None else self._cells[vertices]
        return self.squares[:, 0].reshape(self.chains, -1).take(cells, axis=1).astype(self._dtype)


class JacobsonMatthews(Dynamics):
    """The Markov chain on Latin squares of side q. A round is q moves between proper squares.

    Each chain begins by shuffling its start, so copies of one square are overdispersed starts.
    """

    def __init__(self, problem: Problem, cells: Array) -> None:
        self.problem, self._cells = problem, cells

    def round_work(self, chains: int) -> float:
        return self.problem.n * costs.LATIN_STEP

    def start(self, starts: Array, count: int, key: np.uint64, runtime: Runtime) -> Engine:
        squares = starts[:, np.argsort(self._cells)].reshape(-1, self.problem.q, self.problem.q)
        squares = repeated(squares, count)
        return _Squares(self._cells, _shuffled(squares, subkey(key, 0)), subkey(key, 1))

    def run(self, chains: Engine, rounds: int, runtime: Runtime) -> float:
        chains.advance(rounds * chains.steps_per_sweep, runtime)
        return rounds * self.round_work(chains.chains)


def _offer(problem: Problem, job: Job) -> StatisticalOffer[Sampler]:
    cells, side = rook_cells(problem), problem.q
    if cells is None:
        raise NotApplicableError("it needs a rook's graph of side q, as Latin squares have")
    dynamics, shuffling = JacobsonMatthews(problem, cells), problem.n * costs.LATIN_CELL

    def run(turn: Turn) -> Claim[Sampler]:
        cyclic = np.tile((cells // side + cells) % side, (_CHAINS, 1)).astype(problem.dtype)
        if side <= 3:
            reason = "up to side 3, shuffling rows, columns and symbols gives every square"
            guarantee = Guarantee("diagnosed", None, reason)
            sampler = ChainSampler(dynamics, cyclic, 0, shuffling, guarantee)
            return Claim(sampler, Basis.EXACT_DRAWS, cyclic, None)
        found = diagnose(dynamics, turn, job.size, job.eps, cyclic)
        return sampler_claim(found, "the Jacobson–Matthews chain provably reaches every square")

    rounds = 4 * BURN_IN * _CHAINS + job.size * rounds_per_row(problem.n, _RELAXATION, job.eps)
    work = costs.LATIN_SETUP + rounds * dynamics.round_work(1) + job.size * shuffling
    return StatisticalOffer(work, f"the colorings are the Latin squares of side {side}", run)


METHOD = Method("latin", "diagnosed", sample=_offer, supports=frozenset())
