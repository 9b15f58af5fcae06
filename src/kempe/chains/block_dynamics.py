"""Block dynamics: each step resamples one block exactly, given the rest."""

import numpy as np

from kempe.chains.blocks import Blocks
from kempe.chains.engine import Engine, repeated
from kempe.model.problem import Problem
from kempe.runtime import SLICE, Runtime
from kempe.runtime.ranges import in_ranges
from kempe.typing import Array


class BlockDynamics(Engine):
    """Block dynamics with a systematic or random scan. If `blocks` is None, they are tree-like."""

    def __init__(
        self,
        problem: Problem,
        blocks: list[Array] | None,
        colorings: Array,
        chains: int,
        key: np.uint64,
        random_scan: bool,
    ) -> None:
        self._blocks, self._key, self._random_scan = Blocks(problem, blocks), key, random_scan
        self._state = repeated(colorings, chains).astype(problem.dtype, copy=False)
        self.chains, self.time, self.steps_per_sweep = chains, 0, len(self._blocks)

    @property
    def block_vertices(self) -> list[Array]:
        return [self._blocks.vertices(block) for block in range(self.steps_per_sweep)]

    @property
    def step_work(self) -> float:
        return self._blocks.work / max(self.steps_per_sweep, 1)

    def _run_to(self, stop: int, runtime: Runtime) -> None:
        steps = min(int(SLICE / self.step_work) + 1, stop - self.time)
        chains = int(SLICE / (steps * self.step_work)) + 1

        def run_chains(first: int, last: int, runtime: Runtime) -> None:
            for chain in range(first, last, chains):
                state = self._state[chain : min(chain + chains, last)]
                for time in range(self.time, stop, steps):
                    times = range(time, min(time + steps, stop))
                    self._blocks.scan(state, chain, times, self._random_scan, self._key)
                    runtime.advance(len(state) * len(times) * self.step_work)

        expected = (stop - self.time) * self.step_work * self.chains
        in_ranges(run_chains, self.chains, expected, runtime)

    def read(self, vertices: Array | None = None) -> Array:
        return self._state.copy() if vertices is None else self._state[:, vertices]
