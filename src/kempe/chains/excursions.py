"""Moves that connect all the four-colorings of a map, which Kempe moves are not proved to do."""

import math
from dataclasses import dataclass

import numpy as np

from kempe.chains.blocks import Blocks
from kempe.chains.layout import Layout, layout_of
from kempe.chains.sites import Glauber
from kempe.kernels.rng import subkey
from kempe.model.problem import Problem
from kempe.runtime import Runtime

# About this many vertices take a neighbor's color on the way.
_CLASHES = 0.3
_STREAM = 2**32


@dataclass(frozen=True)
class Excursions:
    """An exact draw of each block, then a trip through colorings that may clash.

    The blocks free what Kempe moves cannot, where that is local. The trip is n heat-bath steps at
    random vertices and a low temperature, kept if it ends with no clash. It is reversible, so it
    keeps the uniform law, and it can lead from any coloring to any other.
    """

    blocks: Blocks
    soft: Layout
    # They are made once in this many rounds.
    period: int = 16

    @classmethod
    def of(cls, problem: Problem) -> "Excursions":
        beta = math.log1p(problem.n * problem.q / _CLASHES)
        return cls(Blocks(problem), layout_of(problem.at(beta)))

    def make(self, chains: Glauber, runtime: Runtime) -> float:
        """Move every chain. Return the work, per chain."""
        colorings, key = chains.read(), subkey(chains.keys[0], _STREAM, chains.time)
        self.blocks.update(colorings, np.arange(len(self.blocks)), subkey(key, 0))
        runtime.advance(chains.chains * self.blocks.work)
        trips = Glauber(self.soft, colorings, chains.chains, subkey(key, 1), random_scan=True)
        trips.advance(self.soft.n, runtime)
        returned = trips.energies() == 0
        colorings[returned] = trips.read()[returned]
        chains.write(colorings)
        return self.blocks.work + self.soft.n * trips.step_work
