"""The Kempe, cluster, tempered and block moves that a chain adds to its heat-bath sweeps."""

from dataclasses import dataclass, field

import numpy as np

from kempe.chains.blocks import Blocks
from kempe.chains.layout import Layout
from kempe.chains.site_engine import SiteEngine
from kempe.kernels.chains.batch import ChainBatch
from kempe.kernels.chains.kempe_moves import kempe_pass
from kempe.kernels.chains.tempering import TemperingScratch, tempered_pass
from kempe.kernels.rng import subkey
from kempe.runtime import Runtime
from kempe.runtime.costs import visit_work
from kempe.typing import Array

# Block updates are made once in this many rounds, with random bits of their own.
_BLOCK_PERIOD, _BLOCK_STREAM = 16, 2**32


@dataclass(frozen=True)
class Moves:
    """The extra Monte Carlo moves that follow each heat-bath sweep, to speed up mixing.

    A sweep and these moves make a round. Vertices are given by their positions in scan order.
    """

    # A Kempe move at each of these swaps a chain of s vertices with chance min(1, reach / s).
    swappers: Array = field(default_factory=lambda: np.empty(0, np.uint32))
    reaches: Array = field(default_factory=lambda: np.empty(0))
    # A tempered transition at each of these recolors it alone.
    tempered: Array = field(default_factory=lambda: np.empty(0, np.int64))
    cluster: bool = False
    # Cluster steps are made once in this many rounds.
    cluster_period: int = 1
    # Exact updates of blocks, which free what no Kempe move can. Only ever with cluster steps.
    blocks: Blocks | None = None

    def __bool__(self) -> bool:
        return bool(self.swappers.size or self.tempered.size or self.cluster)

    def run(self, chains: SiteEngine, rounds: int, runtime: Runtime) -> float:
        """Advance the chains by `rounds` sweeps, each followed by these moves.

        Return the cost per chain, in estimated nanoseconds of one core.
        """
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
        """Apply the moves that are due after the current sweep, without sweeping.

        Return the cost per chain, in estimated nanoseconds of one core.
        """
        layout, time, work = chains.layout, chains.time, 0.0
        visit = visit_work(layout.mean_degree)

        def swap(batch: ChainBatch, _: range) -> float:
            queue = np.empty(layout.n, np.uint32)
            return visit * kempe_pass(
                layout.arrays, self.swappers, self.reaches, batch, time, queue
            )

        def temper(batch: ChainBatch, _: range) -> None:
            saved, free = np.empty(layout.n, layout.dtype), np.empty(layout.q // 64 + 1, np.uint64)
            scratch = TemperingScratch(saved, free, np.empty(layout.q))
            tempered_pass(layout.arrays, self.tempered, batch, time, scratch)

        if self.swappers.size:
            work += chains.apply(swap, 4 * visit * self.swappers.size, runtime)
        if self.tempered.size:
            work += chains.apply(temper, tempering_works(layout, self.tempered).sum(), runtime)
        if self.cluster and time // layout.n % self.cluster_period == 0:
            work += chains.cluster_step(runtime)
        if self.blocks and time // layout.n % _BLOCK_PERIOD == 0:
            colorings, key = chains.read(), subkey(chains.keys[0], _BLOCK_STREAM, time)
            self.blocks.update(colorings, np.arange(len(self.blocks)), key)
            runtime.advance(chains.chains * self.blocks.work)
            chains.write(colorings)
            work += self.blocks.work
        return work

    def describe(self, n: int) -> str:
        """Return a clause such as " with cluster steps" that names the moves, or "" if none."""
        swappers = np.unique(self.swappers)
        kinds = [
            f"{name} at {'every vertex' if rows.size == n else f'{rows.size:,} of the vertices'}"
            for name, rows in (("Kempe moves", swappers), ("tempered moves", self.tempered))
            if rows.size
        ]
        kinds += ["cluster steps"] * self.cluster + ["block updates"] * bool(self.blocks)
        return " with " + " and ".join(kinds) if self else ""


def tempering_works(layout: Layout, rows: Array) -> Array:
    """Return the cost of a tempered transition at each of the vertices `rows`.

    Vertices are given by their positions in scan order, and costs are in estimated nanoseconds of
    one core.
    """
    # A hub's neighbors have about twice the mean degree, and their rows are read twice.
    each = 25 + layout.q / 8 + (2 if layout.q < 64 else 4) * layout.mean_degree
    return each * (layout.indptr[rows + 1] - layout.indptr[rows])
