"""Block dynamics: each step resamples one block exactly, given the rest."""

import numpy as np

from kempe.chains.blocks import Blocks
from kempe.chains.engine import Engine, in_slices, repeated
from kempe.model.problem import Problem
from kempe.runtime import Runtime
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
        def run(chains: slice, times: range) -> None:
            self._blocks.scan(
                self._state[chains], chains.start, times, self._random_scan, self._key
            )

        in_slices(run, self.chains, range(self.time, stop), self.step_work, runtime)

    def read(self, vertices: Array | None = None) -> Array:
        return self._state.copy() if vertices is None else self._state[:, vertices]
