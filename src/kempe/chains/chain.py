"""`Chain`: Markov chains on colorings, run for as long as the user says."""

from collections.abc import Hashable, Iterable
from os import PathLike
from typing import Any

import numpy as np

from kempe.arguments import Seed, one_of, root_key, whole_number
from kempe.chains import storage
from kempe.chains.base import MAX_STEPS, BaseChain, checked_chain_count, starting_colorings
from kempe.chains.layout import layout_of
from kempe.chains.sites import Glauber, Kempe
from kempe.errors import InputError
from kempe.io import as_graph
from kempe.kernels.jit import Array
from kempe.kernels.rng import subkey
from kempe.model.problem import Colors, Fixed, Lists, Problem, make_problem, positions_of
from kempe.runtime import Runtime, make_runtime

DYNAMICS = ("heat-bath", "metropolis", "kempe", "wsk", "block")
SCANS = ("systematic", "random")

# Random starts hold at most this many colors in all. Further chains reuse them.
_START_CELLS = 2**28


class Chain(BaseChain):
    """Independent Markov chains whose stationary law is uniform on the proper colorings.

    Nothing here checks that a chain has mixed, or can: `kempe.sample` does.

    A step of `dynamics` updates one vertex ("heat-bath", "metropolis"), tries to swap one Kempe
    chain ("kempe" with probability 1/|C|, "wsk" always), or resamples one of `blocks` ("block").
    `scan` takes these in a fixed order or at random. `start` is a `{vertex: color}` dict, or an
    (n,) or (chains, n) array of positions in the palette. One seed gives one path, whatever
    `threads` and `device` are and however the run is cut into calls.

    >>> chain = Chain([(0, 1), (1, 2), (2, 0)], 4, chains=64, seed=1)
    >>> chain.run(sweeps=100).array.shape
    (64, 3)
    """

    def __init__(
        self,
        graph: Any,
        colors: Colors,
        *,
        lists: Lists = None,
        fixed: Fixed = None,
        dynamics: str = "heat-bath",
        scan: str = "systematic",
        chains: int = 1,
        start: Any = None,
        blocks: Iterable[Iterable[Hashable]] | None = None,
        seed: Seed = None,
        threads: int | None = None,
        device: str = "cpu",
    ) -> None:
        problem = make_problem(as_graph(graph), colors, lists, fixed)
        runtime, key = make_runtime(threads, device), root_key(seed)
        chains = checked_chain_count(problem, chains)
        check_dynamics(dynamics, scan, blocks is not None, device)
        most_starts = max(1, _START_CELLS // max(problem.n, 1)) if start is None else chains
        start = starting_colorings(
            problem, start, min(chains, most_starts), subkey(key, 0), runtime
        )
        positions = None if blocks is None else _block_positions(problem, blocks)
        state = storage.State(problem, dynamics, scan, positions, subkey(key, 1), 0, start)
        self._begin(state, chains, runtime)

    def _begin(self, state: storage.State, chains: int, runtime: Runtime) -> None:
        self._problem, self._key, self._runtime = state.problem, state.key, runtime
        self.dynamics, self.scan, self._blocks = state.dynamics, state.scan, state.blocks
        random_scan, metropolis = self.scan == "random", self.dynamics == "metropolis"
        chains_from = state.colorings, chains, state.key
        if self.dynamics == "block":
            from kempe.chains.block_dynamics import BlockDynamics

            self._engine = BlockDynamics(state.problem, state.blocks, *chains_from, random_scan)
            self._blocks = self._engine.block_vertices
        elif self.dynamics in ("kempe", "wsk"):
            self._engine = Kempe(
                layout_of(state.problem),
                *chains_from,
                always_swap=self.dynamics == "wsk",
                random_scan=random_scan,
            )
        elif runtime.device == "cuda":
            from kempe.chains.gpu import GpuGlauber

            self._engine = GpuGlauber(layout_of(state.problem), *chains_from, metropolis)
        else:
            self._engine = Glauber(
                layout_of(state.problem),
                *chains_from,
                metropolis=metropolis,
                random_scan=random_scan,
            )
        self._engine.time = state.steps

    @property
    def order(self) -> Array:
        """The vertices' positions, in the order in which a systematic scan visits them."""
        return layout_of(self._problem).order.copy()

    def __repr__(self) -> str:
        return (
            f"<kempe.Chain: {len(self):,} × {self.dynamics}, {self.scan} scan, "
            f"{self._problem.n:,} vertices, {self._problem.q:,} colors, {self.steps:,} steps>"
        )

    def save(self, path: str | PathLike[str]) -> None:
        """Write the chains and their problem to one file, whole or not at all."""
        rule = self.dynamics, self.scan, self._blocks
        storage.save(storage.State(self._problem, *rule, self._key, self.steps, self.array), path)

    @classmethod
    def load(
        cls, path: str | PathLike[str], *, threads: int | None = None, device: str = "cpu"
    ) -> "Chain":
        """Read saved chains. They continue exactly as if they had never stopped."""
        state = storage.load(path)
        check_dynamics(state.dynamics, state.scan, state.blocks is not None, device)
        whole_number(f"{path}: steps", state.steps, 0, MAX_STEPS)
        chain = cls.__new__(cls)
        chain._begin(state, len(state.colorings), make_runtime(threads, device))
        return chain


def check_dynamics(dynamics: str, scan: str, has_blocks: bool, device: str = "cpu") -> None:
    """Refuse a dynamics, scan, blocks and device that do not go together."""
    one_of("dynamics", dynamics, DYNAMICS)
    one_of("scan", scan, SCANS)
    if has_blocks and dynamics != "block":
        raise InputError('blocks need dynamics="block"')
    if device == "cuda" and (dynamics not in ("heat-bath", "metropolis") or scan == "random"):
        raise InputError("a GPU runs only heat-bath and Metropolis dynamics, with systematic scan")


def _block_positions(problem: Problem, blocks: Iterable[Iterable[Hashable]]) -> list[Array]:
    try:
        named = [list(block) for block in blocks]
    except TypeError:
        raise InputError("blocks must be lists of vertices") from None
    names = [vertex for block in named for vertex in block]
    positions = positions_of(names, problem.graph.nodes, "blocks: no vertex")
    return np.split(positions, np.cumsum([len(block) for block in named[:-1]], dtype=int))
