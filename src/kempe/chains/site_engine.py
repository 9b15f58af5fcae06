"""Chains stored in scan order: their energies, resampling, and Wang–Swendsen–Kotecký steps."""

import math
from collections.abc import Callable
from dataclasses import InitVar, dataclass

import numpy as np

from kempe.chains.engine import Engine, in_slices, repeated
from kempe.chains.layout import Layout
from kempe.chains.sweep_cost import CACHE_LINE
from kempe.kernels.chains import cluster, populations
from kempe.kernels.chains.batch import ChainBatch
from kempe.kernels.chains.updates import CHAINS_PER_KEY
from kempe.kernels.jit import constant
from kempe.kernels.rng import subkeys
from kempe.runtime import Runtime, costs
from kempe.typing import Array


def cluster_work(layout: Layout, lanes: int = 1) -> float:
    """Return the cost of one chain's Wang–Swendsen–Kotecký step, in estimated nanoseconds.

    `lanes` is the number of chains that are stored interleaved for SIMD.
    """
    search = 2 / max(layout.q, 2) * (costs.CLUSTER_VERTEX + costs.CLUSTER_EDGE * layout.mean_degree)
    return 30 + layout.n * (1.5 + 0.5 * (lanes > 1) + search)


def _aligned(shape: tuple[int, ...], dtype: np.dtype) -> Array:
    """An empty array aligned to a cache line, so that no row of lanes straddles two."""
    raw = np.empty(math.prod(shape) * dtype.itemsize + CACHE_LINE, np.uint8)
    skip = -raw.ctypes.data % CACHE_LINE
    return raw[skip : skip + raw.size - CACHE_LINE].view(dtype).reshape(shape)


def _cluster_scratch(layout: Layout) -> cluster.ClusterScratch:
    n = layout.n
    members, firsts, parents = np.empty((3, n + 1), np.uint32)
    edges = np.empty((cluster.EDGES_AT_ONCE + layout.max_degree, 2), np.uint32)
    gains = np.empty(n if len(layout.lists) or len(layout.log_weights) else 0)
    return cluster.ClusterScratch(np.empty(n, np.uint8), members, firsts, parents, edges, gains)


@dataclass(eq=False)
class SiteEngine(Engine):
    """The base of engines that store their chains' colors in scan order, packed for SIMD.

    Chain c has the colors `state[c // lanes, :, c % lanes]`, where `lanes` chains share a vector.
    Chain c starts from coloring `c % len(colorings)`, which must keep the lists and the hard edges.
    Between calls of `advance` one may set `beta`, measure `energies`, take a `cluster_step`, or
    `select` among the chains. None of them unpacks the lanes.
    """

    layout: Layout
    colorings: InitVar[Array]
    chains: int
    key: np.uint64

    def __post_init__(self, colorings: Array) -> None:
        self.time, self.steps_per_sweep, self._cluster_steps = 0, self.layout.n, 0
        # Spare lanes need keys too, up to the width of the widest vector.
        self.keys = subkeys(self.key, -(-self.chains // CACHE_LINE) * CACHE_LINE // CHAINS_PER_KEY)
        self._set_factors(self.layout.beta)
        self._choose_kernels()
        self.write(colorings)

    def _set_factors(self, beta: float) -> None:
        self._beta, self._factors = beta, self.layout.factors(beta)
        self._hard = self.layout.is_hard_at(beta)
        self._uniform = self._hard and not len(self.layout.log_weights)

    def _choose_kernels(self) -> None:
        """Choose the kernels and lanes, which depend on whether the edges are hard."""
        self.lanes = 1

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

    def write(self, colorings: Array) -> None:
        """Replace the colorings by others, which must keep the lists and the hard edges."""
        layout, lanes = self.layout, self.lanes
        rows = colorings.astype(layout.dtype, copy=False).take(layout.order, axis=1)
        units = -(-self.chains // lanes)
        self.state = _aligned((units, layout.n, lanes), layout.dtype)
        by_chain = repeated(rows, units * lanes).reshape(units, lanes, layout.n)
        self.state[:] = by_chain.swapaxes(1, 2)

    def read(self, vertices: Array | None = None) -> Array:
        rows = self.layout.rows if vertices is None else self.layout.rows[vertices]
        by_chain = self.state.take(rows, axis=1).swapaxes(1, 2)
        colorings = by_chain.reshape(len(by_chain) * self.lanes, rows.size)
        return np.ascontiguousarray(colorings[: self.chains])

    def in_place(self) -> tuple[Array, Array | slice]:
        return self.state, self.layout.order

    def apply(
        self,
        move: Callable[[ChainBatch, range], float | None],
        work: float,
        runtime: Runtime,
        steps: range = range(1),
        count: int | None = None,
    ) -> float:
        """Call `move(batch, some_steps)` until the first `count` chains have taken all `steps`.

        `count` defaults to all chains. `work` is the forecast cost of one step of one chain, in
        estimated nanoseconds of one core, and `move` may return its real cost instead. Return the
        cost per chain.
        """
        state, lanes, count = self.state, self.lanes, min(count or self.chains, self.chains)

        def run(units: slice, some: range) -> float:
            first = units.start * lanes
            chains = min(units.stop * lanes, count) - first
            done = move(ChainBatch(state[units], self.keys, first, chains), some)
            return chains * len(some) * work if done is None else done

        total = in_slices(run, -(-count // lanes), steps, lanes * work + 1, runtime)
        # On a GPU the state was a copy.
        self.state = state
        return total / max(count, 1)

    def energies(self) -> Array:
        """Return each chain's energy: the sum of the couplings of its monochromatic edges."""
        if self._hard:
            return np.zeros(self.chains)
        state, factors = self.state, self._factors
        totals = np.zeros(state.shape[::2], np.float64 if factors.couplings.size else np.uint32)
        populations.add_energies(self.layout.arrays, factors, state, totals, constant(self.lanes))
        return totals.reshape(-1)[: self.chains] * (self.layout.unit / 2)

    def select(self, indices: Array) -> None:
        """Make chain i a copy of chain `indices[i]`.

        A chain's random stream depends on its number i, so copies of one chain diverge. Ascending
        indices are quickest.
        """
        indices = np.asarray(indices, np.int64)
        if indices.shape != (self.chains,) or not 0 <= indices.min() <= indices.max() < self.chains:
            raise ValueError("select needs the number of a chain for each chain")
        state = self.state
        if self.lanes == 1:
            self.state = state[indices]
            return
        spare = np.full(-indices.size % self.lanes, indices[-1])
        padded = np.append(indices, spare).reshape(-1, self.lanes)
        blocks, picks = padded // self.lanes, (padded & (self.lanes - 1)).astype(state.dtype)
        self.state = _aligned((len(blocks), *state.shape[1:]), state.dtype)
        populations.select_lanes(state, blocks, picks, self.state, constant(self.lanes))

    def cluster_step(self, runtime: Runtime, first: int | None = None) -> float:
        """Take a Wang–Swendsen–Kotecký step in all chains, or only in the first `first`.

        Each chain draws two colors, and bonds each edge between them with chance 1 − exp(−beta·J).
        It swaps the two on each cluster of bonds with chance 1/2, or by heat-bath if there are
        weights, and never against a list. `time` does not advance; each call has new random bits.
        Return the cost per chain, in estimated nanoseconds of one core.
        """
        self._cluster_steps += 1
        steps = range(self._cluster_steps - 1, self._cluster_steps)
        return self._run_clusters(self.time, steps, first, runtime)

    def _run_clusters(self, time: int, steps: range, count: int | None, runtime: Runtime) -> float:
        layout, factors = self.layout, self._factors
        soft_bonds = cluster.UNEVEN_BONDS if factors.couplings.size else cluster.EVEN_BONDS
        model = layout.arrays, factors, constant(cluster.ALL_BONDS if self._hard else soft_bonds)

        def move(batch: ChainBatch, some: range) -> None:
            if layout.q > 1:
                span = some.start, some.stop
                cluster.cluster_steps(*model, batch, time, span, _cluster_scratch(layout))

        return self.apply(move, cluster_work(layout, self.lanes), runtime, steps, count)
