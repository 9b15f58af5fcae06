"""Heat-bath and Metropolis dynamics on a CUDA GPU, with the CPU's results."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise
from threading import Lock
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numba import cuda

from kempe.chains.layout import Layout
from kempe.chains.site_engine import SiteEngine
from kempe.kernels.chains.cuda import SET_KERNELS, gather_colorings, spread_colorings
from kempe.kernels.chains.potts_updates import Factors
from kempe.kernels.problem_arrays import ProblemArrays
from kempe.runtime import Runtime
from kempe.runtime.costs import update_work
from kempe.typing import Array

_BLOCK_THREADS = 256
_MOST_BLOCKS_ACROSS = 65_535
# Launches return at once, so wait for the GPU this often: Ctrl-C and progress depend on it.
_UPDATES_BETWEEN_WAITS = 10**9


# A layout stays on the GPU for as long as it lives here, so all batches of a sample share it.
_uploaded: WeakKeyDictionary[Layout, dict[str, Any]] = WeakKeyDictionary()
_uploading = Lock()


def _on_device(layout: Layout) -> dict[str, Any]:
    """Return GPU copies of the layout's arrays by name, uploading them on the first call."""
    names = "indptr", "indices", "lists", "order", "rows", "couplings", "log_weights"
    with _uploading:
        if layout not in _uploaded:
            _uploaded[layout] = {name: cuda.to_device(getattr(layout, name)) for name in names}
        return _uploaded[layout]


@contextmanager
def _small_grids_allowed() -> Iterator[None]:
    with warnings.catch_warnings():
        # The last independent sets are small, and numba would warn of each.
        warnings.filterwarnings("ignore", message=".*Grid size")
        yield


def _for_each_cell(kernel: Any, source: Any, places: Any, target: Any) -> Any:
    if target.size:
        threads = min(target.size, _BLOCK_THREADS)
        with _small_grids_allowed():
            kernel[min(-(-target.size // threads), _MOST_BLOCKS_ACROSS), threads](
                source, places, target
            )
    return target


@dataclass(eq=False)
class GpuGlauber(SiteEngine):
    """Glauber dynamics on a GPU, which updates one independent set of vertices at a time.

    The scan is systematic, and the colors live on the GPU. Measurements and other moves work on
    `state`, which is a copy in the CPU's memory.
    """

    metropolis: bool = False

    @property
    def _device(self) -> dict[str, Any]:
        return _on_device(self.layout)

    def write(self, colorings: Array) -> None:
        cells = cuda.device_array((self.layout.n, self.chains), self.layout.dtype)
        starts = cuda.to_device(np.ascontiguousarray(colorings, self.layout.dtype))
        self._cells = _for_each_cell(spread_colorings, starts, self._device["order"], cells)

    @property
    def step_work(self) -> float:
        return update_work(self.layout.n, self.layout.mean_degree, self.layout.q)

    def read(self, vertices: Array | None = None) -> Array:
        rows = (
            self._device["rows"] if vertices is None else cuda.to_device(self.layout.rows[vertices])
        )
        colorings = cuda.device_array((self.chains, rows.size), self.layout.dtype)
        return _for_each_cell(gather_colorings, self._cells, rows, colorings).copy_to_host()

    @property
    def state(self) -> Array:
        return self.read(self.layout.order)[:, :, None]

    @state.setter
    def state(self, state: Array) -> None:
        self.write(state[:, :, 0].take(self.layout.rows, axis=1))

    def _run_to(self, stop: int, runtime: Runtime) -> None:
        n, unreported, device = self.layout.n, 0, self._device
        problem = ProblemArrays(device["indptr"], device["indices"], device["lists"], self.layout.q)
        couplings = self._factors.couplings
        couplings = device["couplings"] if couplings.size else cuda.to_device(couplings)
        factors = Factors(self._factors.beta, couplings, device["log_weights"])
        arguments = problem, factors, self.metropolis, self._cells, cuda.to_device(self.keys)
        with _small_grids_allowed():
            for sweep_start in range(self.time - self.time % n, stop, n):
                first, last = max(self.time - sweep_start, 0), min(stop - sweep_start, n)
                for bounds in pairwise(self.layout.set_bounds.clip(first, last).tolist()):
                    self._launch(arguments, bounds[0], bounds[1], sweep_start)
                unreported += (last - first) * self.chains
                if unreported >= _UPDATES_BETWEEN_WAITS or sweep_start + n >= stop:
                    cuda.synchronize()
                    runtime.advance(unreported * self.step_work)
                    unreported = 0

    def _launch(self, arguments: tuple[Any, ...], first: int, last: int, sweep_start: int) -> None:
        if first == last:
            return
        across = min(1 << (self.chains - 1).bit_length(), _BLOCK_THREADS)
        down = min(_BLOCK_THREADS // across, last - first)
        blocks = -(-(last - first) // down), min(-(-self.chains // across), _MOST_BLOCKS_ACROSS)
        SET_KERNELS[self._uniform][blocks, (across, down)](*arguments, first, last, sweep_start)
