"""Engines whose steps visit one vertex: heat-bath, Metropolis and Kempe dynamics."""

import math
from time import sleep

import numpy as np

from kempe.chains.engine import WORTH_THREADS, Engine, in_ranges, repeated
from kempe.chains.layout import Layout
from kempe.kernels.chains import kempe_moves, scans
from kempe.kernels.chains.batch import ChainBatch
from kempe.kernels.chains.lanes import pack, sweep_lanes, unpack
from kempe.kernels.chains.updates import CHAINS_PER_KEY, mask_width
from kempe.kernels.jit import Array, constant
from kempe.kernels.rng import subkeys
from kempe.runtime import SLICE, Runtime

_CACHE_LINE = 64
# With fewer neighbors than this in all, threads would mostly wait for one another.
_WORTH_SHARING = 100_000


def lane_count(n: int, q: int, chains: int) -> int:
    """How many chains of a systematic scan share a vector: 1 for none."""
    if q > 64 or chains < 3:
        return 1
    full = 8 * _CACHE_LINE // mask_width.py_func(q)
    # Each width costs a compilation, which a narrower one repays only on a large graph.
    narrow = [width for width in (4, 8) if chains <= width and n > 5000]
    return min([*narrow, full])


def update_work(n: int, mean_degree: float, q: int, lanes: int = 1) -> float:
    """The work of one single-site update of one chain, in a systematic scan."""
    row_bytes = lanes * mask_width.py_func(q) // 8 if lanes > 1 else 1 + (q > 256)
    # What reading a neighbor costs, by the cache that the state fits in.
    reading = float(np.interp(math.log2(max(n, 1) * row_bytes), [19, 23, 26], [0.6, 1.5, 5.0]))
    return ((4.0 + row_bytes / 7) + reading * mean_degree) / lanes


def visit_work(mean_degree: float) -> float:
    """The work of visiting a vertex in the search for a Kempe chain."""
    return 15.0 + 1.5 * mean_degree


class SiteEngine(Engine):
    """`state[unit]` is one chain's colors in scan order, or a block of lanes."""

    def __init__(
        self, layout: Layout, colorings: Array, chains: int, key: np.uint64, lanes: int = 1
    ) -> None:
        self.layout, self.chains, self.lanes = layout, chains, lanes
        self.time, self.steps_per_sweep = 0, layout.n
        self.keys = subkeys(key, -(-chains // _CACHE_LINE) * _CACHE_LINE // CHAINS_PER_KEY)
        self.state = self._pack(colorings)

    def _pack(self, colorings: Array) -> Array:
        return repeated(colorings.take(self.layout.order, axis=1), self.chains)

    def _batch(self, first: int, last: int) -> ChainBatch:
        """Units `first` to `last`, as a view for a kernel."""
        return ChainBatch(self.state[first:last], self.keys, first * self.lanes)

    def write(self, colorings: Array) -> None:
        """Replace the colorings by others, which must be proper."""
        self.state = self._pack(colorings)

    def read(self, vertices: Array | None = None) -> Array:
        rows = self.layout.rows if vertices is None else self.layout.rows[vertices]
        if self.lanes == 1:
            return self.state.take(rows, axis=1)
        colorings = np.empty((self.chains, rows.size), np.uint8)
        unpack(self.state, rows, colorings)
        return colorings


class Glauber(SiteEngine):
    """Heat-bath or Metropolis dynamics."""

    def __init__(
        self,
        layout: Layout,
        colorings: Array,
        chains: int,
        key: np.uint64,
        *,
        metropolis: bool = False,
        random_scan: bool = False,
        use_lanes: bool = True,
    ) -> None:
        self._metropolis, self._random_scan = constant(metropolis), random_scan
        lanes = lane_count(layout.n, layout.q, chains) if use_lanes and not random_scan else 1
        super().__init__(layout, colorings, chains, key, lanes)
        mask = mask_width.py_func(layout.q) if layout.q <= 64 else 128
        self._width = constant(self.lanes if self.lanes > 1 else mask)
        self._step_work = update_work(layout.n, layout.mean_degree, layout.q, self.lanes)

    def _pack(self, colorings: Array) -> Array:
        if self.lanes == 1:
            return super()._pack(colorings)
        n, q = self.layout.n, self.layout.q
        shape, item = (-(-self.chains // self.lanes), n, self.lanes), mask_width.py_func(q) // 8
        # A row that straddled two cache lines would cost two fetches.
        raw = np.empty(math.prod(shape) * item + _CACHE_LINE, np.uint8)
        skip = -raw.ctypes.data % _CACHE_LINE
        state = raw[skip : skip + raw.size - _CACHE_LINE].view(f"u{item}").reshape(shape)
        pack(np.ascontiguousarray(colorings), self.layout.order, state)
        return state

    @property
    def step_work(self) -> float:
        return self._step_work * (2 if self._random_scan else 1)

    def _run_to(self, stop: int, runtime: Runtime) -> None:
        def run_units(first: int, last: int, runtime: Runtime) -> None:
            self._run_units(first, last, stop, runtime)

        work = (stop - self.time) * self.step_work * self.chains
        in_ranges(run_units, len(self.state), work, runtime)

    def _run_units(self, first: int, last: int, stop: int, runtime: Runtime) -> None:
        n, steps, work = self.layout.n, stop - self.time, self.step_work * self.lanes
        whole = range(-(-self.time // n) * n, stop // n * n)
        large = self.layout.indices.size > _WORTH_SHARING and len(whole) * work > WORTH_THREADS
        if runtime.threads > 1 and large and not self._random_scan:
            for unit in range(first, last):
                self._run_alone(unit, unit + 1, self.time, whole.start, runtime)
                self._run_together(unit, whole.start, whole.stop, runtime)
                self._run_alone(unit, unit + 1, whole.stop, stop, runtime)
            return
        group = max(1, int(SLICE / (steps * work)))
        for unit in range(first, last, group):
            self._run_alone(unit, min(unit + group, last), self.time, stop, runtime)

    def _arguments(self, first: int, last: int) -> tuple[object, ...]:
        return self.layout.arrays, self._metropolis, self._batch(first, last)

    def _run_alone(self, first: int, last: int, start: int, stop: int, runtime: Runtime) -> None:
        arguments, work = self._arguments(first, last), self.step_work * self.lanes
        stride = max(1, int(SLICE / work))
        for begin in range(start, stop, stride):
            end = min(begin + stride, stop)
            if self._random_scan:
                scans.scan_randomly(
                    *arguments, begin, end, self._width, np.empty(scans.RING, np.uint32)
                )
            elif self.lanes > 1:
                sweep_lanes(*arguments, begin, end, self._width)
            else:
                scans.sweep(*arguments, begin, end, self._width)
            runtime.advance((end - begin) * (last - first) * work)

    def _run_together(self, unit: int, start: int, stop: int, runtime: Runtime) -> None:
        counters, work = np.zeros(2 * scans.FINISHED, np.int64), self.step_work * self.lanes
        arguments = *self._arguments(unit, unit + 1), start, stop, self._width
        chunks, quota = scans.SharedChunks(*self.layout.chunks, counters), max(1, int(SLICE / work))

        def take_part(_: int, runtime: Runtime) -> None:
            while (steps := scans.sweep_together(*arguments, chunks, quota)) >= 0:
                runtime.advance(steps * work)
                sleep(0)

        list(runtime.map_locally(take_part, range(runtime.threads)))

    def kempe_pass(self, movers: Array, reaches: Array, runtime: Runtime) -> float:
        """Try a local Kempe move at each of the rows `movers`. Return the work, per chain."""
        layout, work = self.layout, visit_work(self.layout.mean_degree)
        state = self.state.reshape(len(self.state), layout.n, self.lanes)
        group = max(1, int(SLICE / (4 * work * movers.size * self.lanes)))

        def move_units(first: int, last: int, runtime: Runtime) -> float:
            scratch = np.empty(layout.n, np.uint32), np.empty(min(layout.q, layout.n), np.int64)
            total = 0
            for unit in range(first, last, group):
                end = min(unit + group, last)
                chains = range(unit * self.lanes, min(end * self.lanes, self.chains))
                batch = ChainBatch(state[unit:end], self.keys, chains.start)
                visits = kempe_moves.local_kempe_pass(
                    layout.arrays, movers, reaches, batch, len(chains), self.time, *scratch
                )
                runtime.advance(visits * work)
                total += visits
            return total

        expected = 4 * work * movers.size * self.chains
        return in_ranges(move_units, len(state), expected, runtime) * work / self.chains


class Kempe(SiteEngine):
    """Kempe dynamics with the 1/|C| rule, or WSK dynamics if `always_swap`."""

    def __init__(
        self,
        layout: Layout,
        colorings: Array,
        chains: int,
        key: np.uint64,
        *,
        always_swap: bool = False,
        random_scan: bool = True,
    ) -> None:
        super().__init__(layout, colorings, chains, key)
        self._rule = float(layout.n if always_swap else 1), random_scan

    @property
    def step_work(self) -> float:
        return 2 * visit_work(self.layout.mean_degree)

    def _run_to(self, stop: int, runtime: Runtime) -> None:
        work = visit_work(self.layout.mean_degree)

        def run_chains(first: int, last: int, runtime: Runtime) -> None:
            times, queue = np.full(last - first, self.time), np.empty(self.layout.n, np.uint32)
            batch, quota = self._batch(first, last), int(SLICE / work) + 1
            while times[-1] < stop:
                before = times.sum()
                kempe_moves.kempe_steps(
                    self.layout.arrays, *self._rule, batch, times, stop, quota, queue
                )
                runtime.advance((times.sum() - before) * self.step_work)

        expected = (stop - self.time) * self.step_work * self.chains
        in_ranges(run_chains, self.chains, expected, runtime)
