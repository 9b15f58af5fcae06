"""Heat-bath and Metropolis dynamics on a CUDA GPU, with the CPU's results."""

import warnings
from itertools import pairwise

import numpy as np
from numba import cuda

from kempe.chains.layout import Layout
from kempe.chains.sites import SiteEngine, update_work
from kempe.kernels.chains.cuda import update_independent_set
from kempe.kernels.jit import Array
from kempe.kernels.problem_arrays import ProblemArrays
from kempe.runtime import Runtime

_BLOCK_THREADS = 256
_MOST_BLOCKS_ACROSS = 65_535
# Launches return at once, so wait for the GPU this often: Ctrl-C and progress depend on it.
_UPDATES_BETWEEN_WAITS = 10**9


class GpuGlauber(SiteEngine):
    """A systematic scan, one independent set at a time. `state[v, chain]` lives on the GPU."""

    def __init__(
        self, layout: Layout, colorings: Array, chains: int, key: np.uint64, metropolis: bool
    ) -> None:
        super().__init__(layout, colorings, chains, key)
        indptr, indices, lists = map(cuda.to_device, (layout.indptr, layout.indices, layout.lists))
        problem = ProblemArrays(indptr, indices, lists, layout.q)
        self._arguments = problem, metropolis, self.state, cuda.to_device(self.keys)

    def _pack(self, colorings: Array) -> Array:
        return cuda.to_device(np.ascontiguousarray(super()._pack(colorings).T))

    @property
    def step_work(self) -> float:
        return update_work(self.layout.n, self.layout.mean_degree, self.layout.q)

    def read(self, vertices: Array | None = None) -> Array:
        rows = self.layout.rows if vertices is None else self.layout.rows[vertices]
        return np.ascontiguousarray(self.state.copy_to_host()[rows].T)  # type: ignore[attr-defined]

    def _run_to(self, stop: int, runtime: Runtime) -> None:
        n, unreported = self.layout.n, 0
        with warnings.catch_warnings():
            # The last independent sets are small, and numba would warn of each.
            warnings.filterwarnings("ignore", message=".*Grid size")
            for sweep_start in range(self.time - self.time % n, stop, n):
                first, last = max(self.time - sweep_start, 0), min(stop - sweep_start, n)
                for bounds in pairwise(self.layout.set_bounds.clip(first, last).tolist()):
                    self._launch(*bounds, sweep_start)
                unreported += (last - first) * self.chains
                if unreported >= _UPDATES_BETWEEN_WAITS or sweep_start + n >= stop:
                    cuda.synchronize()
                    runtime.advance(unreported * self.step_work)
                    unreported = 0

    def _launch(self, first: int, last: int, sweep_start: int) -> None:
        if first == last:
            return
        across = min(1 << (self.chains - 1).bit_length(), _BLOCK_THREADS)
        down = min(_BLOCK_THREADS // across, last - first)
        blocks = -(-(last - first) // down), min(-(-self.chains // across), _MOST_BLOCKS_ACROSS)
        update_independent_set[blocks, (across, down)](*self._arguments, first, last, sweep_start)
