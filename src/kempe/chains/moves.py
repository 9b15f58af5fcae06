"""The Kempe, cluster, tempered and block moves that a chain adds to its heat-bath sweeps."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from kempe.chains.devices import glauber_on
from kempe.chains.layout import Layout
from kempe.chains.site_engine import SiteEngine
from kempe.chains.sites import Glauber
from kempe.kernels.chains import hub_moves
from kempe.kernels.chains.batch import ChainBatch
from kempe.kernels.rng import subkey
from kempe.model.problem import EQUAL_LISTS
from kempe.runtime import SLICE, Runtime
from kempe.runtime.costs import visit_work
from kempe.runtime.ranges import in_ranges
from kempe.typing import Array

if TYPE_CHECKING:
    from kempe.chains.blocks import Blocks

# Block updates are made once in this many rounds, with random bits of their own.
_BLOCK_PERIOD, _BLOCK_STREAM = 16, 2**32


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
    # Cluster steps are made once in this many rounds.
    cluster_period: int = 1
    # Exact updates of blocks, which free what no Kempe move can. Only ever with cluster steps.
    blocks: "Blocks | None" = None

    def __bool__(self) -> bool:
        return bool(self.renames or self.tempered.size)

    @property
    def renames(self) -> bool:
        """Whether a move can permute the colors of a frozen region."""
        return self.cluster or bool(self.swappers.size)

    def run(self, chains: SiteEngine, rounds: int, runtime: Runtime) -> float:
        """Advance the chains by whole rounds. Return the work, per chain."""
        n = chains.steps_per_sweep
        work = rounds * n * chains.step_work
        if not self:
            chains.advance(rounds * n, runtime)
            return work
        for _ in range(rounds):
            chains.advance(n, runtime)
            work += self.make(chains, runtime)
        return work

    def make(self, chains: SiteEngine, runtime: Runtime) -> float:
        """The moves of one round, without its sweep. Return the work, per chain."""
        work = self._swap(chains, runtime) if self.swappers.size else 0.0
        if self.tempered.size:
            work += self._temper(chains, runtime)
        if self.cluster and chains.time // chains.layout.n % self.cluster_period == 0:
            work += chains.cluster_step(runtime)
        if self.blocks and chains.time // chains.layout.n % _BLOCK_PERIOD == 0:
            colorings, key = chains.read(), subkey(chains.keys[0], _BLOCK_STREAM, chains.time)
            self.blocks.update(colorings, np.arange(len(self.blocks)), key)
            runtime.advance(chains.chains * self.blocks.work)
            chains.write(colorings)
            work += self.blocks.work
        return work

    def _swap(self, chains: SiteEngine, runtime: Runtime) -> float:
        layout, each = chains.layout, visit_work(chains.layout.mean_degree)
        problem = layout.arrays._replace(lists=EQUAL_LISTS), layout.lists

        def move(batch: ChainBatch, count: int) -> float:
            moves, queue = (
                hub_moves.Pass(self.swappers, count, chains.time),
                np.empty(layout.n, np.uint32),
            )
            return each * hub_moves.kempe_pass(*problem, moves, self.reaches, batch, queue)

        return _in_batches(chains, move, 4 * each * self.swappers.size, runtime)

    def _temper(self, chains: SiteEngine, runtime: Runtime) -> float:
        layout, work = chains.layout, tempering_work(chains.layout, self.tempered)

        def move(batch: ChainBatch, count: int) -> float:
            moves = hub_moves.Pass(self.tempered, count, chains.time)
            scratch = (
                np.empty(layout.n, batch.state.dtype),
                np.empty(-(-layout.q // 64), np.uint64),
            )
            hub_moves.tempered_pass(layout.arrays, moves, batch, *scratch)
            return count * work

        return _in_batches(chains, move, work, runtime)

    def describe(self, n: int) -> str:
        """A clause for a guarantee's reason, or "" if there are no moves."""
        swappers = np.unique(self.swappers)
        kinds = [
            f"{name} at {'every vertex' if rows.size == n else f'{rows.size:,} of the vertices'}"
            for name, rows in (("Kempe moves", swappers), ("tempered moves", self.tempered))
            if rows.size
        ]
        kinds += ["cluster steps"] * self.cluster + ["block updates"] * bool(self.blocks)
        return ", with " + " and ".join(kinds) if self else ""


def engine_for(
    moves: Moves, layout: Layout, starts: Array, count: int, key: np.uint64, runtime: Runtime
) -> SiteEngine:
    """Make heat-bath chains on the runtime's device, or on the CPU if there are extra moves."""
    if moves:
        return Glauber(layout, starts, count, key)
    return glauber_on(runtime, layout, starts, count, key)


def tempering_work(layout: Layout, rows: Array) -> float:
    """The work of a tempered transition at each of the rows."""
    edges = float((layout.indptr[rows + 1] - layout.indptr[rows]).sum())
    # A hub's neighbors have about twice the mean degree.
    return edges * (12 + layout.q // 32 + 3 * layout.mean_degree)


def _in_batches(
    chains: SiteEngine, move: Callable[[ChainBatch, int], float], expected: float, runtime: Runtime
) -> float:
    """Call `move` on all chains, a slice of work at a time. Return the work, per chain."""
    lanes = chains.lanes
    host = chains._host_state()
    state = host.reshape(len(host), chains.layout.n, lanes)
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

    work = in_ranges(move_units, len(state), expected * chains.chains, runtime)
    chains._set_host_state(host)
    return work / chains.chains
