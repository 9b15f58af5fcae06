"""`Chain`: Markov chains on colorings, run for as long as the user says."""

from collections.abc import Hashable, Iterable
from os import PathLike
from typing import Any, Unpack

import numpy as np

from kempe.arguments import Seed, one_of, root_key, whole_number
from kempe.chains import storage
from kempe.chains.base import MAX_STEPS, BaseChain, checked_chain_count, starting_colorings
from kempe.chains.engine import repeated
from kempe.chains.layout import layout_of
from kempe.chains.observables import Observables, check_shape, checked_observables, measure
from kempe.chains.series import Series
from kempe.chains.site_engine import SiteEngine
from kempe.chains.sites import Cluster, Glauber, Kempe
from kempe.errors import InputError
from kempe.io.problems import as_problem
from kempe.kernels.rng import subkey
from kempe.model.factors import checked_beta
from kempe.model.faults import find_faults
from kempe.model.keywords import Model
from kempe.model.names import positions_of
from kempe.model.problem import LISTS, POTTS, Colors, Feature, Problem
from kempe.rules import refuse_rules
from kempe.runtime import Progress, Runtime, make_runtime
from kempe.runtime.limits import memory_as_budget
from kempe.typing import Array

# Each dynamics, and the features of the model whose law it keeps.
_SUPPORTS = {
    "heat-bath": POTTS | {Feature.SUMS},
    "metropolis": POTTS | {Feature.SUMS},
    "cluster": POTTS,
    "kempe": LISTS,
    "wsk": LISTS,
    "block": LISTS,
}

DYNAMICS = tuple(_SUPPORTS)
MAX_RECORDED = 2**28
SCANS = ("systematic", "random")

# Random starts hold at most this many colors in all. Further chains reuse them.
_START_CELLS = 2**28


class Chain(BaseChain):
    """Independent Markov chains whose stationary law is the model's.

    Nothing here checks that a chain has mixed, or can: `kempe.sample` does. One seed gives one
    path, whatever `threads` and `device` are and however the run is cut into calls.

    Parameters
    ----------
    graph : graph
        Anything that `kempe.sample` takes for a graph.
    colors : int or sequence
        The number of colors, or their names.
    dynamics : str, default "heat-bath"
        A step updates one vertex ("heat-bath", "metropolis"), tries to swap one Kempe chain C
        ("kempe" with probability 1/|C|, "wsk" always), or resamples one of `blocks` ("block"). A
        "cluster" step draws two colors, and swaps each of their Kempe chains with probability 1/2.
        Under quotas, "heat-bath" and "metropolis" exchange the colors of two vertices.
    scan : {"systematic", "random"}, default "systematic"
        Whether the vertices or blocks are taken in a fixed order or at random.
    chains : int, default 1
        How many chains to run.
    start : dict or array, optional
        A `{vertex: color}` dict, or an (n,) or (chains, n) array of positions in the palette. The
        default is a random greedy coloring for each chain.
    blocks : iterable of iterable of vertex, optional
        The blocks of "block" dynamics. The default is tree-like blocks.
    seed : int or numpy.random.Generator, optional
        The source of all randomness. The default is a fresh one.
    threads : int, optional
        The most threads to use. The default is all cores.
    device : {"cpu", "cuda"}, default "cpu"
        Where the chains run.
    **model : dict
        Lists, fixed colors, weights, `beta`, couplings, quotas and loads, as for `kempe.sample`.
        The other rules, such as `balance`, are refused.

    Examples
    --------
    >>> chain = Chain([(0, 1), (1, 2), (2, 0)], 4, chains=64, seed=1)
    >>> chain.run(sweeps=100).array.shape
    (64, 3)
    """

    @memory_as_budget()
    def __init__(
        self,
        graph: Any,
        colors: Colors,
        *,
        dynamics: str = "heat-bath",
        scan: str = "systematic",
        chains: int = 1,
        start: Any = None,
        blocks: Iterable[Iterable[Hashable]] | None = None,
        seed: Seed = None,
        threads: int | None = None,
        device: str = "cpu",
        **model: Unpack[Model],
    ) -> None:
        refuse_rules(graph, model, "Chain")
        problem = as_problem(graph, colors, **model)
        runtime, key = make_runtime(threads, device), root_key(seed)
        chains = checked_chain_count(problem, chains)
        check_dynamics(dynamics, scan, blocks is not None, device)
        _check_support(dynamics, problem)
        most_starts = max(1, _START_CELLS // max(problem.n, 1)) if start is None else chains
        start = starting_colorings(
            problem, start, min(chains, most_starts), subkey(key, 0), runtime
        )
        positions = None if blocks is None else _block_positions(problem, blocks)
        state = storage.SavedChain(problem, dynamics, scan, positions, subkey(key, 1), 0, start)
        self._begin(state, chains, runtime)

    def _begin(self, state: storage.SavedChain, chains: int, runtime: Runtime) -> None:
        problem, dynamics, random_scan = state.problem, state.dynamics, state.scan == "random"
        self._problem, self._key, self._runtime = problem, state.key, runtime
        self.dynamics, self.scan, self._blocks = dynamics, state.scan, None
        starts, metropolis = (state.colorings, chains, state.key), dynamics == "metropolis"
        if dynamics == "block":
            from kempe.chains.blocks import BlockDynamics, Blocks

            blocks, colorings = Blocks(problem, state.blocks), repeated(state.colorings, chains)
            self._engine = BlockDynamics(blocks, colorings, state.key, random_scan)
            self._blocks = [blocks.vertices(block) for block in range(len(blocks))]
        elif dynamics == "cluster":
            self._engine = Cluster(layout_of(problem), *starts)
        elif dynamics in ("kempe", "wsk"):
            self._engine = Kempe(layout_of(problem), *starts, dynamics == "wsk", random_scan)
        elif problem.has_sums:
            from kempe.chains.exchanges import Trades

            if runtime.device == "cuda":
                raise InputError("a GPU runs no chains under quotas")
            self._engine = Trades(problem, *starts, metropolis=metropolis, random_scan=random_scan)
        elif runtime.device == "cuda":
            from kempe.chains.gpu import GpuGlauber

            self._engine = GpuGlauber(layout_of(problem), *starts, metropolis)
        else:
            self._engine = Glauber(layout_of(problem), *starts, metropolis, random_scan)
        self._engine.time = state.steps

    @property
    def beta(self) -> float:
        """The inverse temperature, which may be set between runs to heat or cool the chains.

        Examples
        --------
        >>> chain = Chain([(0, 1), (1, 2), (2, 0)], 2, beta=0.0, seed=1)
        >>> chain.beta = 30.0
        >>> chain.run(10).energy
        array([1.])
        """
        return self._problem.beta

    @beta.setter
    def beta(self, beta: float) -> None:
        problem = self._problem.at(checked_beta(beta))
        _check_support(self.dynamics, problem)
        hardens = self._problem.has_soft_edges and not problem.has_soft_edges
        if hardens and (faults := find_faults(problem, self.array, most=1).first):
            raise InputError(
                "beta can be infinite only when no chain has a clash, but in chain "
                + faults[0].removeprefix("sample ").replace(":", ",", 1)
            )
        if isinstance(self._engine, SiteEngine):
            self._engine.beta = problem.beta
        self._problem = problem

    @property
    def energy(self) -> Array:
        """Each chain's sum of the couplings of its clashing edges."""
        return self._engine.energies()

    @memory_as_budget()
    def record(
        self,
        sweeps: int,
        observables: Observables = None,
        *,
        every: int = 1,
        progress: Progress | None = None,
    ) -> Series:
        """Run the chains, and measure each of them at regular intervals.

        Means include the approach to equilibrium, so call `run` first for a burn-in.

        Parameters
        ----------
        sweeps : int
            How many sweeps to run.
        observables : observable, list or dict, optional
            One, several, or `{name: observable}`. An observable is "energy", "sizes" (of the color
            classes), "staggered" (the magnetization of a bipartite graph, from 0 to 1), or a
            function from one row of `array` to a number or a vector. The default is those of the
            first three that apply.
        every : int, default 1
            The sweeps between two records.
        progress : Progress, optional
            An object that is told how the work advances.

        Returns
        -------
        Series
            The records, with their means, errors and autocorrelation times.

        Examples
        --------
        >>> chain = Chain([(0, 1)], 2, beta=0.0, chains=64, seed=1)
        >>> series = chain.record(1000, {"energy": "energy", "first": lambda row: row[0]})
        >>> series["energy"].shape, round(series.mean["first"], 1), round(series.tau["energy"])
        ((1000, 64), 0.5, 1)
        """
        problem, per_sweep = self._problem, self._engine.steps_per_sweep
        every = whole_number("every", every, 1)
        records, rest = divmod(whole_number("sweeps", sweeps, every), every)
        wanted = checked_observables(problem, observables)
        _check_recorded(
            records * len(self) * sum(problem.q if x == "sizes" else 1 for x in wanted.values())
        )
        if "staggered" in wanted.values():
            _check_recorded(len(self) * problem.q)
        runtime = self._runtime_for(int(sweeps) * per_sweep, progress)
        times = self.steps // max(per_sweep, 1) + every * np.arange(1, records + 1)
        values: dict[str, Array] = {}
        for record in range(records):
            self._advance(every * per_sweep, runtime)
            measured = measure(problem, self._engine, wanted)
            if not values:
                # The length of a function's vector is known only now.
                _check_recorded(records * sum(each.size for each in measured.values()))
                values = {name: np.empty((records, *x.shape)) for name, x in measured.items()}
            for name, each in measured.items():
                check_shape(name, each.shape, values[name].shape[1:])
                values[name][record] = each
        self._advance(rest * per_sweep, runtime)
        by_color = {name: self.palette for name, each in wanted.items() if each == "sizes"}
        return Series(values, times, every, by_color)

    @property
    def order(self) -> Array:
        """The vertices' positions, in the order in which a systematic scan visits them."""
        return layout_of(self._problem).order.copy()

    def __repr__(self) -> str:
        beta = f", beta = {self.beta:g}" * self._problem.has_soft_edges
        return (
            f"<kempe.Chain: {len(self):,} × {self.dynamics}, {self.scan} scan, "
            f"{self._problem.n:,} vertices, {self._problem.q:,} colors, {self.steps:,} steps{beta}>"
        )

    def save(self, path: str | PathLike[str]) -> None:
        """Write the chains and their problem to one file, whole or not at all.

        Parameters
        ----------
        path : path
            The file. It may not be one that the graph was read from.
        """
        rule = self.dynamics, self.scan, self._blocks
        storage.save(
            storage.SavedChain(self._problem, *rule, self._key, self.steps, self.array), path
        )

    @classmethod
    def load(
        cls, path: str | PathLike[str], *, threads: int | None = None, device: str = "cpu"
    ) -> "Chain":
        """Read saved chains, which continue exactly as if they had never stopped.

        Parameters
        ----------
        path : path
            A file that `save` wrote.
        threads : int, optional
            The most threads to use. The default is all cores.
        device : {"cpu", "cuda"}, default "cpu"
            Where the chains run.

        Returns
        -------
        Chain
            The chains as they were saved.
        """
        state = storage.load(path)
        check_dynamics(state.dynamics, state.scan, state.blocks is not None, device)
        _check_support(state.dynamics, state.problem)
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


def _check_recorded(numbers: int) -> None:
    if numbers > MAX_RECORDED:
        raise InputError(
            f"a series holds at most {MAX_RECORDED:,} numbers, not {numbers:,}: "
            "raise `every`, or record fewer observables"
        )


def _check_support(dynamics: str, problem: Problem) -> None:
    if lacking := problem.features - _SUPPORTS[dynamics]:
        able = [name for name, features in _SUPPORTS.items() if problem.features <= features]
        raise InputError(
            f"{dynamics} dynamics does not support {' or '.join(sorted(lacking))}"
            + f": use one of {', '.join(able)}" * bool(able)
        )


def _block_positions(problem: Problem, blocks: Iterable[Iterable[Hashable]]) -> list[Array]:
    try:
        named = [list(block) for block in blocks]
    except TypeError:
        raise InputError("blocks must be lists of vertices") from None
    names = [vertex for block in named for vertex in block]
    positions = positions_of(names, problem.graph.nodes, "blocks: no vertex")
    return np.split(positions, np.cumsum([len(block) for block in named[:-1]], dtype=int))
