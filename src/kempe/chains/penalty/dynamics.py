"""The penalty chain as a `Dynamics`, so that a pilot can start, run and diagnose it."""

from functools import cached_property

import numpy as np

from kempe.chains.dynamics import NO_VERTICES, Dynamics
from kempe.chains.engine import Engine
from kempe.chains.penalty.engine import PenaltyChains, Setting, step_costs
from kempe.chains.penalty.passes import heavy_vertices, kinds_of, passes_of, signatures
from kempe.chains.penalty.tuning import repaired, tuned
from kempe.kernels.chains.sum_moves import KEMPE
from kempe.kernels.rng import subkey
from kempe.model.problem import Problem
from kempe.runtime import Runtime
from kempe.typing import Array

_WATCHED_SETS, _WATCHED_COLORS = 24, 4
# What Python adds to a pass, however many chains make it.
_PASS_WORK = 1e5


class PenaltyDynamics(Dynamics):
    """The penalty chain. `hubs` get Kempe moves, and with `everywhere` all vertices do."""

    def __init__(self, problem: Problem, hubs: Array, everywhere: bool) -> None:
        self.problem, self.everywhere = problem, everywhere
        self.hubs = np.union1d(hubs, heavy_vertices(problem))
        self.settings: tuple[Setting, ...] = ()
        self._swappers = np.zeros(problem.n, bool)
        self._swappers[hubs] = problem.hard.graph.degrees[hubs] > 0

    @property
    def renamed(self) -> Array:
        if self.everywhere:
            return np.arange(self.problem.n)
        if any(setting.mix[KEMPE:].any() for setting in self.settings):
            return np.flatnonzero(self.problem.hard.graph.degrees)
        return np.flatnonzero(self._swappers)

    def round_work(self, chains: int) -> float:
        step, looking = step_costs(self.problem)
        sweep = self.problem.n * (step + 3 * looking * self.everywhere)
        # Rules that cross each other leave few moves, unless many vertices are of one kind.
        kinds = np.count_nonzero(kinds_of(self.problem) == np.arange(self.problem.n))
        crossed = len(signatures(self.problem)[0]) > 1
        slowness = 1 + 3 * crossed * min(kinds * self.problem.q / (4 * self.problem.n), 1)
        slowness *= 1 + 4 * crossed * (heavy_vertices(self.problem).size > 0)
        return float(len(passes_of(self.problem)) * sweep * slowness + self._overhead(chains))

    def row_round_work(self, measured: float, chains: Engine, rows: int) -> float:
        return measured - self._overhead(chains.chains) + self._overhead(rows)

    def _overhead(self, chains: int) -> float:
        return len(passes_of(self.problem)) * _PASS_WORK / chains

    def repaired(
        self, starts: Array, held: Array | None, key: np.uint64, limit: float, runtime: Runtime
    ) -> tuple[Array, Array]:
        if held is None or not held.any():
            return repaired(self.problem, starts, key, limit, runtime)
        rows, valid = starts.copy(), np.zeros(len(starts), bool)
        for i, (start, vertices) in enumerate(zip(starts, map(np.flatnonzero, held), strict=True)):
            pinned, share = self.problem.pinned(vertices, start[vertices]), limit / len(starts)
            (rows[i],), (valid[i],) = repaired(pinned, start[None], subkey(key, i), share, runtime)
        return rows, valid

    def start(self, starts: Array, key: np.uint64, limit: float, runtime: Runtime) -> Engine:
        chains = PenaltyChains(self.problem, starts, key)
        chains.hubs = self._swappers
        self.settings = self.settings or tuned(chains, self.everywhere, limit, runtime)
        chains.settings = self.settings
        return chains

    def run(self, chains: Engine, rounds: int, runtime: Runtime) -> float:
        assert isinstance(chains, PenaltyChains)
        before = chains.work
        chains.advance(rounds * self.problem.n, runtime)
        return (chains.work - before) / chains.chains + rounds * self._overhead(chains.chains)

    def observables(self, chains: Engine) -> Array:
        """The energy, and counts of colors within sets of similar vertices.

        Similar vertices exchange colors freely, so single vertices can decorrelate while these
        counts do not.
        """
        (members, sets, colors), q = self._watched, self.problem.q
        cells = (sets * q + row for row in chains.read(members))
        counts = np.array([np.bincount(row, minlength=_WATCHED_SETS * q)[colors] for row in cells])
        return (
            np.column_stack([counts, chains.energies()]) if self.problem.has_soft_edges else counts
        )

    @cached_property
    def _watched(self) -> tuple[Array, Array, Array]:
        """Random intersections of strata in which to count colors, such as one site's women.

        Each has the vertices that share their scopes with a random one in two or more rules.
        Return their members, the number of each member's set, and the codes set * q + color.
        """
        keys, rng, sets = signatures(self.problem)[0], np.random.default_rng(0), []
        if len(keys) < 2:
            return NO_VERTICES, NO_VERTICES, NO_VERTICES
        for vertex in rng.integers(self.problem.n, size=_WATCHED_SETS):
            some = keys[rng.permutation(len(keys))[: 1 + rng.geometric(0.6)]]
            sets.append(np.flatnonzero((some == some[:, [vertex]]).all(axis=0)))
        numbers = np.arange(_WATCHED_SETS)
        colors = rng.integers(self.problem.q, size=(_WATCHED_COLORS, _WATCHED_SETS))
        cells = np.unique(numbers * self.problem.q + colors)
        return np.concatenate(sets), numbers.repeat(list(map(len, sets))), cells

    def add_moves(self, slow: Array, affordable: float) -> bool:
        """Give the slow vertices Kempe moves. As hubs, their unvisited colors get trial starts."""
        degrees, self.hubs = self.problem.hard.graph.degrees[slow], np.union1d(self.hubs, slow)
        # A vertex that its neighbors cannot block needs a longer run, and no other moves.
        new = slow[
            (degrees >= self.problem.list_sizes[slow] - 1) & (degrees > 0) & ~self._swappers[slow]
        ]
        self._swappers[new] = True
        return bool(new.size)
