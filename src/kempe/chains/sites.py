"""Heat-bath, Metropolis, Kempe and cluster dynamics on the CPU, shared among threads."""

from time import sleep

import numpy as np

from kempe.chains.layout import Layout
from kempe.chains.site_engine import CACHE_LINE, SiteEngine, cluster_work
from kempe.kernels.chains import kempe_moves, scans
from kempe.kernels.chains.potts_updates import COLORS_AT_ONCE
from kempe.kernels.chains.potts_vectors import BY_SETS, METROPOLIS, UNEVEN, WIDE
from kempe.kernels.chains.set_scans import STAR_ROWS, VERTICES_AT_ONCE, Sets
from kempe.kernels.chains.updates import mask_width
from kempe.kernels.jit import constant
from kempe.runtime import SLICE, Runtime
from kempe.runtime.costs import lane_bytes, potts_update_work, update_work, visit_work
from kempe.runtime.ranges import WORTH_THREADS, in_ranges
from kempe.typing import Array

# With fewer neighbors than this in all, threads would mostly wait for one another.
_WORTH_SHARING = 100_000
# A graph with more vertices repays the compiling of a kernel that suits it better.
_LARGE = 5000


def lane_count(n: int, q: int, chains: int) -> int:
    """The number of chains that share a SIMD vector in a systematic scan, or 1 for scalar code."""
    if q > 64:
        # Each lane draws its own color, so a spare one costs as much as a chain.
        full = CACHE_LINE // lane_bytes(q)
        return 1 if chains < 12 else full if -chains % full < 16 else 16
    if chains < 3:
        return 1
    # Each width costs a compilation, which a narrower one repays only on a large graph.
    narrow = [width for width in (4, 8) if chains <= width and n > _LARGE]
    return min([*narrow, CACHE_LINE // lane_bytes(q)])


def potts_lane_count(n: int, q: int, chains: int, metropolis: bool) -> int:
    """`lane_count` where there are soft edges or weights, and a lane is a byte."""
    if q > (256 if metropolis else COLORS_AT_ONCE) or chains < (3 if metropolis else 12):
        return 1
    return 16 if chains <= 16 and n > _LARGE else CACHE_LINE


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
        self._run_clusters(-1, range(self.time, stop), self.chains, runtime)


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
        rule = METROPOLIS * metropolis + UNEVEN * uneven
        if self._uniform and self.lanes > 1:
            rule += WIDE * (q > 64)
        elif self.lanes == 1 and self._suits_sets():
            rule += BY_SETS
        # Soft lanes over sets serve every q, and another width would only cost a compilation.
        mask = 64 if rule & BY_SETS and not self._uniform else mask_width.py_func(q)
        self._width = constant(self.lanes if self.lanes > 1 else mask if q <= 64 else 128)
        self._rule = constant(rule)
        self._sweep = scans.sweep_kernel(rule, self.lanes > 1, self._uniform)

    def _suits_sets(self) -> bool:
        """Whether to vectorize over the vertices of each independent set instead of over chains."""
        layout, factors = self.layout, self._factors
        large = layout.n > max(_LARGE, VERTICES_AT_ONCE * layout.set_bounds.size)
        alike = not (len(layout.lists) or factors.couplings.size or len(factors.log_weights) > 1)
        sparse = layout.mean_degree < STAR_ROWS / 2
        able = not self._metropolis if self._uniform else alike and sparse
        return self._use_lanes and layout.q <= 64 and large and able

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
        model = Sets(self.layout.set_bounds, factors) if int(self._rule) & BY_SETS else factors
        return self.layout.arrays, model, self._rule, self._batch(first, last)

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
