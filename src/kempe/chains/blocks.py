"""Block dynamics: each step resamples one block of vertices exactly, given the rest."""

import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from kempe.chains.engine import Engine, in_slices
from kempe.elimination.conditional import BlockTables, widest_block
from kempe.errors import BudgetError, InputError
from kempe.kernels.chains import blocks as kernels
from kempe.kernels.chains.blocks import BlockRows, BlockScan
from kempe.model.graph import MAX_EDGES, Graph
from kempe.model.problem import Problem
from kempe.runtime import Runtime
from kempe.structure.decomposition import eliminated_within
from kempe.typing import Array

# The most terms for one vertex of an automatic block.
_AUTOMATIC_TERMS = 2**12
_LARGEST_TREE = 1024
# A block is drawn by rejection, with no tables, if that surely takes at most so many tries.
_MOST_TRIES = 4


class Blocks:
    """Sets of vertices that are each resampled exactly, given the colors of all the others.

    `blocks` must cover the vertices and may overlap; None selects tree-like blocks. Threads may
    share the object. `works` has the cost of updating each block, in estimated nanoseconds of one
    core, and `work` is their sum. A block is drawn by rejection where that needs few tries, and
    else by variable elimination, which raises BudgetError for a block wider than `widest_block`.

    >>> blocks = Blocks(Problem(Graph(3, [(0, 1), (1, 2)]), range(2)))
    >>> colors = np.array([0, 1, 0], np.uint8)
    >>> blocks.update(colors, [0], np.uint64(1))
    >>> len(blocks), blocks.vertices(0).tolist(), colors.tolist() in ([0, 1, 0], [1, 0, 1])
    (1, [0, 1, 2], True)
    """

    def __init__(self, problem: Problem, blocks: Iterable[ArrayLike] | None = None) -> None:
        if not problem.is_uniform:
            raise InputError("blocks cannot be resampled with soft edges or weights")
        graph, self._problem = problem.graph, problem
        sizes, members = _automatic(problem) if blocks is None else _checked(graph, blocks)
        self._rows = rows = _split_rows(graph, np.append(0, sizes.cumsum()), members)
        owners = np.repeat(np.arange(sizes.size), sizes)
        side_by_side = Graph.from_rows(range(members.size), rows.inner_indptr, rows.inner)
        free = problem.list_sizes[members] - np.diff(rows.outer_indptr)
        earlier = np.bincount(side_by_side.edges[:, 1], minlength=members.size)
        chances = np.where(free > earlier, 1 - earlier / np.maximum(free, 1), 0)
        tries = np.exp(np.bincount(owners, -np.log(chances.clip(1e-3)), sizes.size).clip(max=9))
        draws = problem.list_sizes[members] / np.maximum(free, 1)
        scans = 10 + 2 * graph.degrees[members]
        self.works = tries * np.bincount(owners, draws * scans, sizes.size)
        needs_tables = tries > _MOST_TRIES
        places = np.flatnonzero(needs_tables[owners])
        inside = Problem(side_by_side.subgraph(places), problem.palette)
        # Tables ignore long lists, which `banned` enforces anyway: similar steps then share terms.
        if problem.has_lists and 2 * problem.list_sizes.mean() < problem.q:
            inside = inside.with_lists(problem.lists[members[places]])
        self._tables = BlockTables(inside, owners[places], sizes.size)
        tabled = self._tables.works + np.bincount(owners, scans + problem.q / 8, sizes.size)
        self.works = np.where(needs_tables, tabled, self.works)
        self.work = float(self.works.sum())

    def __len__(self) -> int:
        return self._rows.starts.size - 1

    def vertices(self, block: int) -> Array:
        """Return the indices of the vertices in block number `block`, ascending."""
        block = range(len(self))[block]
        return self._rows.members[self._rows.starts[block] : self._rows.starts[block + 1]]

    def update(self, colors: Array, which: ArrayLike, key: np.uint64) -> None:
        """Resample the blocks `which` in turn, in a proper coloring or in each row of several."""
        which = np.ascontiguousarray(which, np.int64).ravel()
        if which.size and not 0 <= which.min() <= which.max() < len(self):
            raise InputError(f"blocks are numbered from 0 to {len(self) - 1:,}")
        self.resample(
            np.atleast_2d(colors), BlockScan(which, False, np.uint64(key), 0, 0, which.size)
        )

    def resample(self, colors: Array, scan: BlockScan) -> None:
        """Resample in place, in each coloring (a row of `colors`), the blocks that `scan` picks.

        The block numbers in `scan` are not checked.
        """
        problem = self._problem
        if colors.shape[1:] != (problem.n,) or colors.dtype != problem.dtype:
            raise InputError(f"a coloring must be {problem.n:,} numbers of type {problem.dtype}")
        tables, scratch = self._tables.arrays, self._tables.scratch()
        kernels.resample_blocks(self._rows, problem.lists, problem.q, tables, scratch, scan, colors)


class BlockDynamics(Engine):
    """Block dynamics with a systematic or random scan, in place on a row for each chain."""

    def __init__(self, blocks: Blocks, colorings: Array, key: np.uint64, random_scan: bool) -> None:
        self._blocks, self._state = blocks, colorings
        self._scan = np.arange(len(blocks)), random_scan, key
        self.chains, self.time, self.steps_per_sweep = len(colorings), 0, len(blocks)

    @property
    def step_work(self) -> float:
        return self._blocks.work / max(self.steps_per_sweep, 1)

    def _run_to(self, stop: int, runtime: Runtime) -> None:
        def run(chains: slice, times: range) -> None:
            scan = BlockScan(*self._scan, chains.start, times.start, len(times))
            self._blocks.resample(self._state[chains], scan)

        in_slices(run, self.chains, range(self.time, stop), self.step_work, runtime)

    def read(self, vertices: Array | None = None) -> Array:
        return self._state.copy() if vertices is None else self._state[:, vertices]


def hub_blocks(problem: Problem, hubs: ArrayLike) -> list[Array]:
    """For each hub, a block of low treewidth that holds it and as many neighbors as possible.

    Hubs with many common neighbors are strongly correlated, so they share a block.
    """
    graph, width = problem.graph, min(max(widest_block(problem.q, _AUTOMATIC_TERMS), 1), 3)
    hubs = np.unique(np.asarray(hubs, np.int64))
    columns, blocks = graph.to_scipy()[hubs].T.tocsr(), {}
    for number, hub in enumerate(hubs.tolist()):
        others, shared = np.unique(columns[graph.neighbors(hub)].indices, return_counts=True)
        shared[others == number] += 1
        closest = np.argsort(-shared, kind="stable")[:width]
        group = np.union1d(hub, hubs[others[closest[4 * shared[closest] >= graph.degrees[hub]]]])
        if (name := group.tobytes()) not in blocks:
            near = np.unique(np.concatenate([group, *map(graph.neighbors, group)]))
            blocks[name] = np.union1d(group, near[eliminated_within(graph.subgraph(near), width)])
    return list(blocks.values())


def _automatic(problem: Problem) -> tuple[Array, Array]:
    """Return the default blocks' sizes, and their vertices concatenated.

    The blocks are a partition into induced trees and, if q ≤ 64, a block around each hub (a vertex
    of degree above both q ln q and 4 times the mean degree).
    """
    graph, q = problem.graph, problem.q
    # With many colors tables are costly, so trees stay small enough to draw by rejection.
    most = _LARGEST_TREE if q * q <= _AUTOMATIC_TERMS else min(q // 2, _LARGEST_TREE)
    trees, seeds = np.full(graph.n, -1), np.argsort(-graph.degrees, kind="stable")
    scratch = np.zeros(graph.n, np.int64), np.empty(graph.n + 1, np.int64)
    kernels.grow_trees(graph.indptr, graph.indices, seeds, most, trees, *scratch)
    frozen = max(q * math.log(max(q, 3)), 8 * graph.m / max(graph.n, 1))
    hubs = np.flatnonzero(graph.degrees > frozen)
    around = hub_blocks(problem, hubs) if hubs.size and q * q <= _AUTOMATIC_TERMS else []
    sizes = np.array([*np.bincount(trees).tolist(), *map(len, around)], np.int64)
    return sizes, np.concatenate([np.argsort(trees, kind="stable"), *around])


def _checked(graph: Graph, blocks: Iterable[ArrayLike]) -> tuple[Array, Array]:
    arrays = [np.asarray(block) for block in blocks]
    for number, block in enumerate(arrays):
        if block.size == 0:
            raise InputError(f"block {number} is empty")
        if block.ndim != 1 or block.dtype.kind not in "iu":
            raise InputError(f"block {number} must be a sequence of vertex positions")
    owners = np.repeat(np.arange(len(arrays)), [*map(len, arrays)])
    members = np.concatenate([owners[:0], *arrays], dtype=np.int64, casting="unsafe")
    for slot in np.flatnonzero((members < 0) | (members >= graph.n))[:1]:
        raise InputError(
            f"block {owners[slot]} holds position {members[slot]}, "
            f"but the graph has {graph.n:,} vertices"
        )
    if not (held := np.bincount(members, minlength=graph.n)).all():
        vertex = int(held.argmin())
        raise InputError(f"vertex {graph.nodes[vertex]!r} is in no block, so it would never move")
    pairs = np.sort(owners * graph.n + members)
    owners, members = np.divmod(pairs[np.diff(pairs, prepend=-1) > 0], max(graph.n, 1))
    return np.bincount(owners), members


def _split_rows(graph: Graph, starts: Array, members: Array) -> BlockRows:
    """Build adjacency lists of each block member's neighbors inside and outside its block.

    Block i is `members[starts[i] : starts[i + 1]]`.
    """
    ends = int(graph.degrees[members].sum())
    if ends > 2 * MAX_EDGES:
        raise BudgetError(f"the blocks overlap too much: their vertices have {ends:,} edge ends")
    inner_indptr, outer_indptr = np.zeros((2, members.size + 1), np.uint32)
    inner, outer = np.empty((2, ends), np.uint32)
    rows = BlockRows(starts, members, inner_indptr, inner, outer_indptr, outer)
    kernels.split_rows(graph.indptr, graph.indices, np.full(graph.n, -1), rows)
    return rows._replace(inner=inner[: inner_indptr[-1]], outer=outer[: outer_indptr[-1]])
