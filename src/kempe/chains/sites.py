"""Heat-bath, Metropolis, Kempe and cluster dynamics on the CPU, shared among threads."""

from dataclasses import dataclass
from functools import partial
from importlib import import_module
from time import sleep

import numpy as np

from kempe.chains.site_engine import SiteEngine, cluster_work
from kempe.chains.sweep_cost import LARGE, SweepKind
from kempe.kernels.chains import kempe_moves, scans
from kempe.kernels.chains.batch import ChainBatch
from kempe.kernels.chains.updates import mask_width
from kempe.kernels.chains.variants import BY_SETS, LANE, METROPOLIS, UNEVEN, UNIFORM, WIDE
from kempe.kernels.jit import constant
from kempe.runtime import SLICE, Runtime
from kempe.runtime.costs import visit_work
from kempe.runtime.ranges import WORTH_THREADS, in_ranges
from kempe.typing import Array

# With fewer neighbors than this in all, threads would mostly wait for one another.
_WORTH_SHARING = 100_000


class Cluster(SiteEngine):
    """Chains that take only Wang–Swendsen–Kotecký cluster steps. A sweep is one step."""

    def __post_init__(self, colorings: Array) -> None:
        super().__post_init__(colorings)
        self.steps_per_sweep = 1

    @property
    def step_work(self) -> float:
        return cluster_work(self.layout)

    def _run_to(self, stop: int, runtime: Runtime) -> None:
        # No call of `cluster_step` has this time.
        self._run_clusters(-1, range(self.time, stop), None, runtime)


@dataclass(eq=False)
class Glauber(SiteEngine):
    """Single-site heat-bath or Metropolis dynamics, with lists, weights and soft edges.

    Neither SIMD nor threads ever change a chain's path. With soft edges, Metropolis across SIMD
    lanes is by far the quickest, above all with equal couplings and no weights.

    >>> from kempe.chains.layout import layout_of
    >>> from kempe.io.problems import as_problem
    >>> layout = layout_of(as_problem([(0, 1), (1, 2), (2, 0)], 2, beta=0.0))
    >>> chains = Glauber(layout, np.zeros((1, 3), np.uint8), 128, np.uint64(1), metropolis=True)
    >>> chains.beta = 50.0
    >>> chains.advance(40 * layout.n, Runtime())
    >>> chains.select(np.arange(64).repeat(2))
    >>> set(chains.energies().tolist())
    {1.0}
    """

    metropolis: bool = False
    random_scan: bool = False
    use_lanes: bool = True

    def _choose_kernels(self) -> None:
        layout, factors, metropolis = self.layout, self._factors, self.metropolis
        uneven = bool(factors.couplings.size or len(factors.log_weights))
        model = len(layout.lists) > 0, self._uniform, uneven, metropolis
        kind = SweepKind(layout.n, layout.q, layout.mean_degree, *model)
        vectorized = self.use_lanes and not self.random_scan
        self.lanes = kind.lanes(self.chains) if vectorized else 1
        self._step_work = kind.update_work(self.lanes) * (2 if self.random_scan else 1)
        variant = METROPOLIS * metropolis + UNIFORM * self._uniform + UNEVEN * uneven
        if self.lanes > 1:
            variant += LANE * self.lanes
        elif vectorized and self._suits_sets():
            variant += LANE * scans.VERTICES_AT_ONCE + BY_SETS
        # Other lanes serve every q, and a width would only cost a compilation.
        if variant < LANE or (self._uniform and not metropolis):
            variant += mask_width.py_func(layout.q) if layout.q <= 64 else WIDE
        self._variant = constant(variant)

    def _suits_sets(self) -> bool:
        """Whether to vectorize over the vertices of each independent set instead of over chains."""
        layout, factors = self.layout, self._factors
        large = layout.n > max(LARGE, scans.VERTICES_AT_ONCE * layout.set_bounds.size)
        alike = not (len(layout.lists) or factors.couplings.size or len(factors.log_weights) > 1)
        sparse = layout.mean_degree < scans.STAR_ROWS / 2
        able = not self.metropolis if self._uniform else alike and sparse
        return layout.q <= 64 and large and able

    @property
    def step_work(self) -> float:
        return self._step_work

    def _run_to(self, stop: int, runtime: Runtime) -> None:
        n, units = self.layout.n, len(self.state)
        whole = range(-(-self.time // n) * n, stop // n * n)
        large = len(whole) * self.step_work * self.lanes > WORTH_THREADS
        large &= self.layout.indices.size > _WORTH_SHARING and not self.random_scan
        if large and runtime.threads >= 2 * units:
            self._run_apart(range(self.time, whole.start), runtime)
            list(runtime.map_locally(partial(self._run_together, whole), range(units)))
            self._run_apart(range(whole.stop, stop), runtime)
        else:
            self._run_apart(range(self.time, stop), runtime)

    def _run_apart(self, steps: range, runtime: Runtime) -> None:
        """Take the chains through `steps`, with each thread running chains of its own."""
        model, sets = (self.layout.arrays, self._factors), self.layout.set_bounds

        def move(batch: ChainBatch, some: range) -> None:
            if self.random_scan:
                scans.scan_randomly(*model, batch, some.start, some.stop, self._variant)
            else:
                scans.sweep(*model, sets, batch, some.start, some.stop, self._variant)

        self.apply(move, self.step_work, runtime, steps)

    def _run_together(self, steps: range, unit: int, runtime: Runtime) -> None:
        """Take `state[unit]`, one chain or one SIMD vector of chains, through whole sweeps.

        All the threads take part, by splitting the vertices of each independent set among them.
        """
        layout, work = self.layout, self.step_work * self.lanes
        counters = np.zeros(2 * scans.FINISHED, np.int64)
        shared = scans.SharedSweeps(steps.start, steps.stop, *layout.chunks, counters)
        batch = ChainBatch(self.state[unit : unit + 1], self.keys, unit * self.lanes, self.lanes)
        arguments = layout.arrays, self._factors, layout.set_bounds, batch

        def take_part(_: int, runtime: Runtime) -> None:
            quota = int(SLICE / work) + 1
            while (done := scans.sweep_together(*arguments, shared, quota, self._variant)) >= 0:
                runtime.advance(done * work)
                sleep(0)

        list(runtime.map_locally(take_part, range(runtime.threads)))


def glauber_on(device: str) -> type[SiteEngine]:
    """The class of systematic single-site chains for "cpu" or "cuda". Both take the same paths."""
    return import_module("kempe.chains.gpu").GpuGlauber if device == "cuda" else Glauber


@dataclass(eq=False)
class Kempe(SiteEngine):
    """Chains in which a step picks a vertex and a color, and may swap their Kempe chain C.

    The swap has probability 1/|C|, or 1 if `always_swap`, unless it would break a list.
    """

    always_swap: bool = False
    random_scan: bool = True

    @property
    def step_work(self) -> float:
        return 2 * visit_work(self.layout.mean_degree)

    def _run_to(self, stop: int, runtime: Runtime) -> None:
        if not self._uniform:
            raise ValueError("a swap of one Kempe chain knows neither soft edges nor weights")
        layout, quota = self.layout, int(2 * SLICE / self.step_work) + 1
        rule = float(layout.n if self.always_swap else 1), self.random_scan

        def run_chains(first: int, last: int, runtime: Runtime) -> None:
            # A step may visit one vertex or all, so the kernel decides when to pause.
            times, queue = np.full(last - first, self.time), np.empty(layout.n, np.uint32)
            batch = ChainBatch(self.state[first:last], self.keys, first, last - first)
            while times[-1] < stop:
                before = times.sum()
                kempe_moves.kempe_steps(layout.arrays, rule, batch, times, stop, quota, queue)
                runtime.advance((times.sum() - before) * self.step_work)

        in_ranges(
            run_chains, self.chains, (stop - self.time) * self.step_work * self.chains, runtime
        )
