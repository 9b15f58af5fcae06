"""What a diagnosed chain does between heat-bath sweeps, to free vertices that would freeze."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from kempe.chains.engine import in_ranges
from kempe.chains.layout import Layout
from kempe.chains.sites import Glauber, visit_work
from kempe.kernels.chains import hub_moves
from kempe.kernels.chains.batch import ChainBatch
from kempe.kernels.jit import Array
from kempe.model.problem import EQUAL_LISTS
from kempe.runtime import SLICE, Runtime


def _no_rows() -> Array:
    return np.empty(0, np.uint32)


@dataclass(frozen=True)
class Moves:
    """A round is a sweep and then these moves. Vertices are given as rows of the layout."""

    # A Kempe move at each of these swaps a chain of s vertices with chance min(1, reach / s).
    swappers: Array = field(default_factory=_no_rows)
    reaches: Array = field(default_factory=lambda: np.empty(0))
    # A tempered transition at each of these recolors it alone.
    tempered: Array = field(default_factory=_no_rows)
    cluster: bool = False

    def __bool__(self) -> bool:
        return bool(self.renames or self.tempered.size)

    @property
    def renames(self) -> bool:
        """Whether a move can rename the colors of a region that is stuck."""
        return self.cluster or bool(self.swappers.size)

    def run(self, chains: Glauber, rounds: int, runtime: Runtime) -> float:
        """Advance the chains by whole rounds. Return the work, per chain."""
        n = chains.steps_per_sweep
        work = rounds * n * chains.step_work
        if not self:
            chains.advance(rounds * n, runtime)
            return work
        tempering = tempering_work(chains.layout, self.tempered)
        for _ in range(rounds):
            chains.advance(n, runtime)
            if self.swappers.size:
                work += self._swap(chains, runtime)
            if self.tempered.size:
                work += self._temper(chains, tempering, runtime)
            if self.cluster:
                work += chains.cluster_step(runtime)
        return work

    def _swap(self, chains: Glauber, runtime: Runtime) -> float:
        layout, each = chains.layout, visit_work(chains.layout.mean_degree)
        problem = layout.arrays._replace(lists=EQUAL_LISTS), layout.lists

        def move(batch: ChainBatch, count: int) -> float:
            moves, queue = (
                hub_moves.Pass(self.swappers, count, chains.time),
                np.empty(layout.n, np.uint32),
            )
            return each * hub_moves.kempe_pass(*problem, moves, self.reaches, batch, queue)

        return _in_batches(chains, move, 4 * each * self.swappers.size, runtime)

    def _temper(self, chains: Glauber, work: float, runtime: Runtime) -> float:
        layout = chains.layout

        def move(batch: ChainBatch, count: int) -> float:
            moves = hub_moves.Pass(self.tempered, count, chains.time)
            scratch = (
                np.empty(layout.n, chains.state.dtype),
                np.empty(-(-layout.q // 64), np.uint64),
            )
            hub_moves.tempered_pass(layout.arrays, moves, batch, *scratch)
            return count * work

        return _in_batches(chains, move, work, runtime)

    def describe(self, n: int) -> str:
        """A clause for a guarantee's reason, or "" if there are no moves."""
        kinds = [
            f"{name} at {'every vertex' if rows.size == n else f'{rows.size:,} of the vertices'}"
            for name, rows in (("Kempe moves", self.swappers), ("tempered moves", self.tempered))
            if rows.size
        ]
        return ", with " + " and ".join(kinds + ["cluster steps"] * self.cluster) if self else ""


def tempering_work(layout: Layout, rows: Array) -> float:
    """The work of a tempered transition at each of the rows."""
    if not rows.size:
        return 0.0
    degrees, chosen = np.diff(layout.indptr), np.zeros(layout.n, bool)
    chosen[rows] = True
    around = degrees[layout.indices[: layout.indptr[-1]][np.repeat(chosen, degrees)]]
    return float((12 + layout.q // 32) * around.size + 1.5 * around.sum())


def _in_batches(
    chains: Glauber, move: Callable[[ChainBatch, int], float], expected: float, runtime: Runtime
) -> float:
    """Call `move` on all chains, a slice of work at a time. Return the work, per chain."""
    lanes = chains.lanes
    state = chains.state.reshape(len(chains.state), chains.layout.n, lanes)
    group = max(1, int(SLICE / (expected * lanes + 1)))

    def move_units(first: int, last: int, runtime: Runtime) -> float:
        total = 0.0
        for unit in range(first, last, group):
            end = min(unit + group, last)
            count = min(end * lanes, chains.chains) - unit * lanes
            work = move(ChainBatch(state[unit:end], chains.keys, unit * lanes), count)
            runtime.advance(work)
            total += work
        return total

    return in_ranges(move_units, len(state), expected * chains.chains, runtime) / chains.chains
