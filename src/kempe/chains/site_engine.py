"""Chains stored in scan order: their energies, resampling, and Wang–Swendsen–Kotecký steps."""

import math

import numpy as np

from kempe.chains.engine import Engine, repeated
from kempe.chains.layout import Layout
from kempe.kernels.chains import cluster, populations
from kempe.kernels.chains.batch import ChainBatch
from kempe.kernels.chains.lanes import pack, unpack
from kempe.kernels.chains.updates import CHAINS_PER_KEY, mask_width
from kempe.kernels.jit import constant
from kempe.kernels.rng import subkeys
from kempe.runtime import SLICE, Runtime, costs
from kempe.runtime.ranges import in_ranges
from kempe.typing import Array

CACHE_LINE = 64


def cluster_work(layout: Layout, lanes: int = 1) -> float:
    """The work of one chain's cluster step, which searches the vertices of two colors."""
    search = 2 / max(layout.q, 2) * (costs.CLUSTER_VERTEX + costs.CLUSTER_EDGE * layout.mean_degree)
    return 30 + layout.n * (1.5 + 0.5 * (lanes > 1) + search)


def _aligned(shape: tuple[int, ...], dtype: np.dtype) -> Array:
    """An empty array aligned to a cache line, so that no row of lanes straddles two."""
    raw = np.empty(math.prod(shape) * dtype.itemsize + CACHE_LINE, np.uint8)
    skip = -raw.ctypes.data % CACHE_LINE
    return raw[skip : skip + raw.size - CACHE_LINE].view(dtype).reshape(shape)


def _cluster_scratch(layout: Layout) -> cluster.ClusterScratch:
    n, most = layout.n, int(np.diff(layout.indptr).max(initial=0))
    members, firsts, parents = np.empty((3, n + 1), np.uint32)
    edges = np.empty((cluster.EDGES_AT_ONCE + most, 2), np.uint32)
    gains = np.empty(n if len(layout.lists) or len(layout.log_weights) else 0)
    return cluster.ClusterScratch(np.empty(n, np.uint8), members, firsts, parents, edges, gains)


def chain_keys(key: np.uint64, chains: int) -> Array:
    """The keys of the chains, and of the spare lanes of their last block."""
    return subkeys(key, -(-chains // CACHE_LINE) * CACHE_LINE // CHAINS_PER_KEY)


class SiteEngine(Engine):
    """Chains whose `state[unit]` is one chain's colors in scan order, or a block of `lanes`.

    In lanes, `state[block, v, lane]` is the color's bit if `one_hot`, which holds for hard
    colorings without weights if q ≤ 64, and else the color. Chain c starts from coloring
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
        """Choose the kernels and lanes, which depend on whether the edges are hard."""
        self.lanes = 1

    def _need_uniform(self) -> None:
        if not self._uniform:
            raise ValueError("a swap of one Kempe chain knows neither soft edges nor weights")

    @property
    def one_hot(self) -> bool:
        return self.lanes > 1 and self._uniform and self.layout.q <= 64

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
        bits = np.dtype(f"u{mask_width.py_func(self.layout.q) // 8}")
        shape = -(-self.chains // self.lanes), self.layout.n, self.lanes
        state = _aligned(shape, bits if self.one_hot else self.layout.dtype)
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
        colorings = np.empty((self.chains, rows.size), self.layout.dtype)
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

    def cluster_step(self, runtime: Runtime, first: int | None = None) -> float:
        """A Wang–Swendsen–Kotecký step of all chains, or the `first`. Return the work, per chain.

        Each chain draws two colors, and bonds each edge between them with chance 1 − exp(−beta·J).
        It swaps the two on each cluster of bonds with chance 1/2, or by heat-bath if there are
        weights, and never against a list. `time` does not advance; each call has new random bits.
        """
        self._cluster_steps += 1
        steps = range(self._cluster_steps - 1, self._cluster_steps)
        self._run_clusters(self.time, steps, min(first or self.chains, self.chains), runtime)
        return cluster_work(self.layout, self.lanes)

    def _run_clusters(self, time: int, steps: range, count: int, runtime: Runtime) -> None:
        """These steps of the first `count` chains."""
        layout, lanes, work = self.layout, self.lanes, cluster_work(self.layout, self.lanes)
        if layout.q < 2:
            return
        soft_bonds = cluster.UNEVEN_BONDS if self._factors.couplings.size else cluster.EVEN_BONDS
        bonds = constant(cluster.ALL_BONDS if self._hard else soft_bonds)
        host = self._host_state()
        state = host.reshape(len(host), layout.n, lanes)
        stride = min(int(SLICE / (work * lanes)) + 1, len(steps))
        group = int(SLICE / (work * lanes * stride)) + 1

        def run_units(first: int, last: int, runtime: Runtime) -> None:
            try:
                scratch = self._spare_scratch.pop()
            except IndexError:
                scratch = _cluster_scratch(layout)
            for unit in range(first, last, group):
                end = min(unit + group, last)
                batch = ChainBatch(state[unit:end], self.keys, unit * lanes)
                chains = min(end * lanes, count) - unit * lanes
                for start in steps[::stride]:
                    stop = min(start + stride, steps.stop)
                    run = cluster.ClusterRun(chains, time, start, stop, self.one_hot)
                    cluster.cluster_steps(layout.arrays, self._factors, bonds, batch, run, scratch)
                    runtime.advance(chains * (stop - start) * work)
            self._spare_scratch.append(scratch)

        in_ranges(run_units, -(-count // lanes), len(steps) * work * count, runtime)
        self._set_host_state(host)
