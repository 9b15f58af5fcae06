"""Engines on a `Layout`: heat-bath, Metropolis, Kempe and cluster dynamics."""

import math
from time import sleep

import numpy as np

from kempe.chains.engine import WORTH_THREADS, Engine, in_ranges, repeated
from kempe.chains.layout import Layout
from kempe.kernels.chains import cluster, kempe_moves, populations, scans
from kempe.kernels.chains.batch import ChainBatch
from kempe.kernels.chains.lanes import pack, unpack
from kempe.kernels.chains.potts_updates import COLORS_AT_ONCE
from kempe.kernels.chains.potts_vectors import METROPOLIS, UNEVEN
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


def potts_lane_count(n: int, q: int, chains: int, metropolis: bool) -> int:
    """`lane_count` where there are soft edges or weights, and a lane is a byte."""
    if q > (256 if metropolis else COLORS_AT_ONCE) or chains < (3 if metropolis else 12):
        return 1
    return 16 if chains <= 16 and n > 5000 else _CACHE_LINE


def potts_update_work(
    n: int, mean_degree: float, q: int, lanes: int, metropolis: bool, uneven: bool
) -> float:
    """`update_work` where there are soft edges or weights. `uneven`: weights, or unequal J."""
    reading = update_work(n, mean_degree, 8, lanes)
    if metropolis and lanes == 1:
        return reading + 9 + mean_degree * (1 + uneven)
    if metropolis:
        return reading + uneven * (0.6 + 0.04 * mean_degree)
    if lanes > 1:
        return (
            reading + q * (0.17 + 0.0034 * mean_degree) + uneven * q * (0.15 + 0.025 * mean_degree)
        )
    if q > COLORS_AT_ONCE:
        return reading + 40 + 3 * mean_degree + 5 * q * (mean_degree > q)
    return reading + (4 + q / 5) * (1 + uneven) + uneven * mean_degree * q / 40


def cluster_work(layout: Layout, lanes: int = 1) -> float:
    """The work of one chain's cluster step, which searches the vertices of two colors."""
    search = 2 / max(layout.q, 2) * (12 + 0.6 * layout.mean_degree)
    return 30 + layout.n * (1.5 + 0.5 * (lanes > 1) + search)


def visit_work(mean_degree: float) -> float:
    """The work of visiting a vertex in the search for a Kempe chain."""
    return 15.0 + 1.5 * mean_degree


def _aligned(shape: tuple[int, ...], dtype: np.dtype) -> Array:
    """An empty array for lanes: a row that straddled two cache lines would cost two fetches."""
    raw = np.empty(math.prod(shape) * dtype.itemsize + _CACHE_LINE, np.uint8)
    skip = -raw.ctypes.data % _CACHE_LINE
    return raw[skip : skip + raw.size - _CACHE_LINE].view(dtype).reshape(shape)


def _cluster_scratch(layout: Layout) -> cluster.ClusterScratch:
    n, most = layout.n, int(np.diff(layout.indptr).max(initial=0))
    members, firsts, parents = np.empty((3, n + 1), np.uint32)
    edges = np.empty((cluster.EDGES_AT_ONCE + most, 2), np.uint32)
    gains = np.empty(n if len(layout.lists) or len(layout.log_weights) else 0)
    return cluster.ClusterScratch(np.empty(n, np.uint8), members, firsts, parents, edges, gains)


def chain_keys(key: np.uint64, chains: int) -> Array:
    """The keys of the chains, and of the spare lanes of their last block."""
    return subkeys(key, -(-chains // _CACHE_LINE) * _CACHE_LINE // CHAINS_PER_KEY)


class SiteEngine(Engine):
    """Chains whose `state[unit]` is one chain's colors in scan order, or a block of `lanes`.

    In lanes, `state[block, v, lane]` is the color's bit if `one_hot`, which holds for hard
    colorings without weights, and else the color. Chain c starts from coloring
    `c % len(colorings)`, which must keep the lists and the hard edges.

    Between calls of `advance` one may set `beta`, measure `energies` and `class_sizes`, take a
    `cluster_step`, or `select` among the chains. None of them unpacks the lanes.
    """

    def __init__(self, layout: Layout, colorings: Array, chains: int, key: np.uint64) -> None:
        self.layout, self.chains, self._key = layout, chains, key
        self.time, self.steps_per_sweep, self._cluster_steps = 0, layout.n, 0
        self.keys = chain_keys(key, chains)
        self._spare_scratch: list[cluster.ClusterScratch] = []
        self._set_factors(layout.beta)
        self._choose_kernels()
        self.state = self._pack(colorings)

    def _set_factors(self, beta: float) -> None:
        self._beta, self._factors = beta, self.layout.factors(beta)
        self._hard = self.layout.is_hard_at(beta)
        self._uniform = self._hard and not len(self.layout.log_weights)

    def _choose_kernels(self) -> None:
        """Settle all that depends on whether the edges are hard."""
        self.lanes = 1

    def _need_uniform(self) -> None:
        if not self._uniform:
            raise ValueError("a swap of one Kempe chain knows neither soft edges nor weights")

    @property
    def one_hot(self) -> bool:
        return self.lanes > 1 and self._uniform

    @property
    def beta(self) -> float:
        """The inverse temperature, at first the layout's.

        Setting it takes about a microsecond, except that a change to or from infinity packs the
        chains anew. A change to infinity raises ValueError if a chain has a clash.
        """
        return self._beta

    @beta.setter
    def beta(self, beta: float) -> None:
        if not beta >= 0:
            raise ValueError(f"beta must be at least 0, not {beta}")
        if self.layout.is_hard_at(beta) == self._hard:
            self._set_factors(float(beta))
            return
        if self.energies().any():
            raise ValueError("beta can be infinite only when no chain has a clash")
        colorings = self.read()
        self._set_factors(float(beta))
        self._choose_kernels()
        self.write(colorings)

    def _pack(self, colorings: Array) -> Array:
        if self.lanes == 1:
            return repeated(colorings.take(self.layout.order, axis=1), self.chains)
        item = mask_width.py_func(self.layout.q) // 8 if self.one_hot else 1
        shape = -(-self.chains // self.lanes), self.layout.n, self.lanes
        state = _aligned(shape, np.dtype(f"u{item}"))
        pack(np.ascontiguousarray(colorings), self.layout.order, state, self.one_hot)
        return state

    def _batch(self, first: int, last: int) -> ChainBatch:
        """Units `first` to `last`, as a view for a kernel."""
        return ChainBatch(self.state[first:last], self.keys, first * self.lanes)

    def _host_state(self) -> Array:
        """The state, in this process's memory."""
        return self.state

    def _set_host_state(self, state: Array) -> None:
        self.state = state

    def write(self, colorings: Array) -> None:
        """Replace the colorings by others, which must keep the lists and the hard edges."""
        self.state = self._pack(colorings.astype(self.layout.dtype, copy=False))

    def read(self, vertices: Array | None = None) -> Array:
        rows = self.layout.rows if vertices is None else self.layout.rows[vertices]
        if self.lanes == 1:
            return self.state.take(rows, axis=1)
        colorings = np.empty((self.chains, rows.size), np.uint8)
        unpack(self.state, rows, colorings, self.one_hot)
        return colorings

    def energies(self) -> Array:
        """Each chain's sum of the couplings of its clashing edges, for less than a sweep's work."""
        if self._hard:
            return np.zeros(self.chains)
        state, arguments = self._host_state(), (self.layout.arrays, self._factors)
        if self.lanes == 1:
            totals = np.zeros(self.chains)
            populations.add_energies(*arguments, state, totals)
        else:
            kind = np.float64 if self._factors.couplings.size else np.uint32
            totals = np.zeros((len(state), self.lanes), kind)
            populations.add_lane_energies(*arguments, state, totals, constant(self.lanes))
        return totals.reshape(-1)[: self.chains] * (self.layout.unit / 2)

    def _in_place(self, by_vertex: Array) -> tuple[Array, bool, Array]:
        state = self._host_state()
        lanes = state.reshape(len(state), self.layout.n, self.lanes)
        return lanes, self.one_hot, by_vertex.take(self.layout.order)

    def select(self, indices: Array) -> None:
        """Make chain i a copy of chain `indices[i]`, for any positive number of indices.

        Random bits stay with the places, so copies part ways. Ascending indices are quickest.
        """
        indices = np.asarray(indices, np.int64)
        if indices.ndim != 1 or not 0 <= indices.min() <= indices.max() < self.chains:
            raise ValueError("select needs a row of the chains' numbers")
        state = self._host_state()
        if indices.size != self.chains:
            self.chains, self.keys = indices.size, chain_keys(self._key, indices.size)
        if self.lanes == 1:
            self._set_host_state(state[indices])
            return
        spare = np.full(-indices.size % self.lanes, indices[-1])
        padded = np.concatenate([indices, spare]).reshape(-1, self.lanes)
        blocks = padded >> (self.lanes.bit_length() - 1)
        picks = (padded & (self.lanes - 1)).astype(self.state.dtype)
        target = _aligned((len(blocks), *self.state.shape[1:]), self.state.dtype)
        populations.select_lanes(self.state, blocks, picks, target, constant(self.lanes))
        self.state = target

    def cluster_step(self, runtime: Runtime) -> float:
        """A Wang–Swendsen–Kotecký step of every chain. Return the work, per chain.

        Each chain draws two colors, and bonds each edge between them with chance 1 − exp(−beta·J).
        It swaps the two on each cluster of bonds with chance 1/2, or by heat-bath if there are
        weights, and never against a list. `time` does not advance; each call has new random bits.
        """
        self._cluster_steps += 1
        self._run_clusters(self.time, self._cluster_steps - 1, self._cluster_steps, runtime)
        return cluster_work(self.layout, self.lanes)

    def _run_clusters(self, time: int, start: int, stop: int, runtime: Runtime) -> None:
        layout, lanes, work = self.layout, self.lanes, cluster_work(self.layout, self.lanes)
        if layout.q < 2:
            return
        soft_bonds = cluster.UNEVEN_BONDS if self._factors.couplings.size else cluster.EVEN_BONDS
        bonds = constant(cluster.ALL_BONDS if self._hard else soft_bonds)
        host = self._host_state()
        state = host.reshape(len(host), layout.n, lanes)
        stride = min(int(SLICE / (work * lanes)) + 1, stop - start)
        group = int(SLICE / (work * lanes * stride)) + 1

        def run_units(first: int, last: int, runtime: Runtime) -> None:
            try:
                scratch = self._spare_scratch.pop()
            except IndexError:
                scratch = _cluster_scratch(layout)
            for unit in range(first, last, group):
                end = min(unit + group, last)
                batch = ChainBatch(state[unit:end], self.keys, unit * lanes)
                chains = min(end * lanes, self.chains) - unit * lanes
                for step in range(start, stop, stride):
                    steps = step, min(step + stride, stop)
                    run = cluster.ClusterRun(chains, time, *steps, self.one_hot)
                    cluster.cluster_steps(layout.arrays, self._factors, bonds, batch, run, scratch)
                    runtime.advance(chains * (run.stop - run.start) * work)
            self._spare_scratch.append(scratch)

        in_ranges(run_units, len(state), (stop - start) * work * self.chains, runtime)
        self._set_host_state(host)


class Cluster(SiteEngine):
    """Chains whose steps are cluster steps. A sweep is one step."""

    def __init__(self, layout: Layout, colorings: Array, chains: int, key: np.uint64) -> None:
        super().__init__(layout, colorings, chains, key)
        self.steps_per_sweep = 1

    @property
    def step_work(self) -> float:
        return cluster_work(self.layout)

    def _run_to(self, stop: int, runtime: Runtime) -> None:
        # No call of `cluster_step` has this time.
        self._run_clusters(-1, self.time, stop, runtime)


class Glauber(SiteEngine):
    """Heat-bath or Metropolis dynamics, for the whole model of its layout.

    Lanes and threads never change a path. Metropolis in lanes is by far the quickest with soft
    edges, above all with equal couplings and no weights.

    >>> from kempe.chains.layout import layout_of
    >>> from kempe.io.problems import as_problem
    >>> layout = layout_of(as_problem([(0, 1), (1, 2), (2, 0)], 2, beta=0.0))
    >>> chains = Glauber(layout, np.zeros((1, 3), np.uint8), 128, np.uint64(1), metropolis=True)
    >>> chains.beta = 50.0
    >>> chains.advance(40 * layout.n, Runtime())
    >>> chains.select(np.arange(64).repeat(3))
    >>> chains.chains, set(chains.energies().tolist())
    (192, {1.0})
    """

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
        self._metropolis, self._random_scan = metropolis, random_scan
        self._use_lanes = use_lanes and not random_scan
        super().__init__(layout, colorings, chains, key)

    def _choose_kernels(self) -> None:
        n, q, degree = self.layout.n, self.layout.q, self.layout.mean_degree
        chains, metropolis = self.chains if self._use_lanes else 1, self._metropolis
        uneven = bool(self._factors.couplings.size or len(self._factors.log_weights))
        if self._uniform:
            self.lanes = lane_count(n, q, chains)
            self._step_work = update_work(n, degree, q, self.lanes)
        else:
            self.lanes = potts_lane_count(n, q, chains, metropolis)
            self._step_work = potts_update_work(n, degree, q, self.lanes, metropolis, uneven)
        mask = mask_width.py_func(q) if q <= 64 else 128
        self._width = constant(self.lanes if self.lanes > 1 else mask)
        self._rule = constant(METROPOLIS * metropolis + UNEVEN * uneven)
        self._sweep = scans.sweep_kernel(self.lanes > 1, self._uniform)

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
        factors = None if self._uniform else self._factors
        return self.layout.arrays, factors, self._rule, self._batch(first, last)

    def _run_alone(self, first: int, last: int, start: int, stop: int, runtime: Runtime) -> None:
        arguments, work = self._arguments(first, last), self.step_work * self.lanes
        stride = max(1, int(SLICE / work))
        for begin in range(start, stop, stride):
            end = min(begin + stride, stop)
            if self._random_scan:
                scans.scan_randomly(
                    *arguments, begin, end, self._width, np.empty(scans.RING, np.uint32)
                )
            else:
                self._sweep(*arguments, begin, end, self._width)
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
        self._need_uniform()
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
        self._need_uniform()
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
