"""What a diagnosed chain does between heat-bath sweeps, to free vertices that would freeze."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from kempe.chains.layout import Layout
from kempe.chains.sites import Glauber
from kempe.kernels.jit import Array
from kempe.kernels.rng import subkey
from kempe.runtime import Runtime

if TYPE_CHECKING:
    from kempe.chains.blocks import Blocks

_BLOCK_STREAM = 2**32


@dataclass(frozen=True)
class Moves:
    """A round is a sweep, a Kempe move at each of the rows `movers`, and a draw of each block."""

    movers: Array = field(default_factory=lambda: np.empty(0, np.uint32))
    # A move swaps a chain of s vertices with probability min(1, reach / s).
    reaches: Array = field(default_factory=lambda: np.empty(0))
    # Pairs of movers, as positions, whose colors' equality may be slow to change.
    twins: Array = field(default_factory=lambda: np.empty((2, 0), np.int64))
    # Sets of vertices that are redrawn whole. There are none without movers.
    blocks: "Blocks | None" = None

    @property
    def block_work(self) -> float:
        return 0.0 if self.blocks is None else self.blocks.work

    def chains(self, layout: Layout, starts: Array, count: int, key: np.uint64) -> Glauber:
        """Chains that can make these moves: on lanes, Kempe moves cannot check lists."""
        use_lanes = not (self.movers.size and len(layout.lists))
        return Glauber(layout, starts, count, key, use_lanes=use_lanes)

    def run(self, chains: Glauber, rounds: int, runtime: Runtime) -> float:
        """Advance the chains by whole rounds. Return the work, per chain."""
        n = chains.steps_per_sweep
        work = rounds * n * chains.step_work
        if not self.movers.size:
            chains.advance(rounds * n, runtime)
            return work
        for _ in range(rounds):
            chains.advance(n, runtime)
            work += chains.kempe_pass(self.movers, self.reaches, runtime)
            if self.blocks is not None:
                colorings, key = chains.read(), subkey(chains.keys[0], _BLOCK_STREAM, chains.time)
                self.blocks.update(colorings, np.arange(len(self.blocks)), key)
                chains.write(colorings)
                runtime.advance(chains.chains * self.blocks.work)
                work += self.blocks.work + 3 * n
        return work

    def describe(self, n: int) -> str:
        """A clause for a guarantee's reason, or "" if there are no moves."""
        where = "every vertex" if self.movers.size == n else f"{self.movers.size:,} of the vertices"
        blocks = "" if self.blocks is None else " and block moves around the slowest"
        return f", with Kempe moves at {where}{blocks}" if self.movers.size else ""
