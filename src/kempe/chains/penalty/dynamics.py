"""Starting, tuning and running chains that may violate the rules at an energy penalty."""

import numpy as np

from kempe.chains.dynamics import Dynamics
from kempe.chains.engine import Engine
from kempe.chains.penalty.engine import PenaltyChains, step_costs
from kempe.chains.penalty.passes import heavy_vertices, kinds_of, scans_of, signatures
from kempe.chains.penalty.tuning import Tuner
from kempe.kernels.chains.sum_moves import KEMPE, Scan
from kempe.kernels.rng import subkey
from kempe.model.problem import Problem
from kempe.runtime import Runtime
from kempe.structure.annealing import repair
from kempe.structure.turns import results
from kempe.typing import Array

_BURN_IN = 32
# A high price keeps a start as unlike the others as it was. Lower ones get it out of dead ends.
_REPAIR_PRICES = np.repeat([3.0, 1.0, 3.0, 0.6, 1.0, 3.0], 4).tolist()


class PenaltyDynamics(Dynamics):
    """A chain that may violate the rules at a penalty, and is observed only when it keeps them.

    The vertices `hubs` get Kempe-chain moves, and with `everywhere` all vertices do. The first call
    of `start` tunes the moves, for about `limit` estimated nanoseconds.
    """

    needs_renaming = True

    def __init__(self, problem: Problem, hubs: Array, everywhere: bool, limit: float) -> None:
        self.problem, self.everywhere, self._limit = problem, everywhere, limit
        self.hubs = np.union1d(hubs, heavy_vertices(problem))
        self.scans: tuple[Scan, ...] = ()
        self._swappers = np.zeros(problem.n, bool)
        self._swappers[hubs] = problem.hard.graph.degrees[hubs] > 0

    @property
    def renamed(self) -> Array:
        if self.everywhere:
            return np.arange(self.problem.n)
        if any(scan.mix[KEMPE:].any() for scan in self.scans):
            return np.flatnonzero(self.problem.hard.graph.degrees)
        return np.flatnonzero(self._swappers)

    def round_work(self, chains: int) -> float:
        step, looking = step_costs(self.problem)
        has_edges = self.problem.hard.graph.m > 0
        sweep = self.problem.n * (step + looking * (2 * has_edges + self.everywhere))
        # Rules that cross each other leave few moves, unless many vertices are of one kind.
        kinds = np.count_nonzero(kinds_of(self.problem) == np.arange(self.problem.n))
        crossed = len(signatures(self.problem)[0]) > 1
        slowness = 1 + 3 * crossed * min(kinds * self.problem.q / (4 * self.problem.n), 1)
        slowness *= 1 + 4 * crossed * (heavy_vertices(self.problem).size > 0)
        return float(len(scans_of(self.problem)) * sweep * slowness)

    def repaired(
        self, starts: Array, held: Array | None, key: np.uint64, limit: float, runtime: Runtime
    ) -> tuple[Array, Array]:
        def mend(number: int, runtime: Runtime) -> Array:
            problem, row = self.problem, starts[number]
            if held is not None and held[number].any():
                problem = problem.pinned(np.flatnonzero(held[number]), row[held[number]])
            return _mended(problem, row, subkey(key, number), limit / len(starts), runtime)

        rows = np.vstack([starts[:0], *runtime.map_locally(mend, range(len(starts)))])
        return rows.astype(starts.dtype), self.problem.keeps_rules(rows)

    def start(self, starts: Array, count: int, key: np.uint64, runtime: Runtime) -> PenaltyChains:
        chains = PenaltyChains(self.problem, starts, count, key)
        chains.model = chains.model._replace(hubs=self._swappers)
        if not self.scans:
            self.scans = self._tuned(chains, subkey(key, count), runtime)
            if not self.problem.is_uniform:
                # The starts ignore the weights, so prices tuned on them are too high after burn-in.
                burnt_in = self.start(starts, 1, subkey(key, count, 1), runtime)
                self.run(burnt_in, _BURN_IN, runtime)
                self.scans = self._tuned(burnt_in, subkey(key, count, 2), runtime)
        chains.scans = self.scans
        return chains

    def _tuned(self, chains: PenaltyChains, key: np.uint64, runtime: Runtime) -> tuple[Scan, ...]:
        return Tuner(chains, key, self._limit, runtime).tuned(self.everywhere)

    def run(self, chains: Engine, rounds: int, runtime: Runtime) -> float:
        assert isinstance(chains, PenaltyChains)
        chains.work = 0.0
        chains.advance(rounds * len(self.scans) * self.problem.n, runtime)
        return chains.work / chains.chains

    def add_moves(self, slow: Array, affordable: float) -> bool:
        """Give Kempe moves to those of the vertices `slow` that neighbors can block.

        All of `slow` join `hubs`, so that their unvisited colors get trial starts. Return whether
        any vertex got a new move.
        """
        degrees, self.hubs = self.problem.hard.graph.degrees[slow], np.union1d(self.hubs, slow)
        # A vertex that its neighbors cannot block needs a longer run, and no other moves.
        can_be_blocked = (degrees >= self.problem.list_sizes[slow] - 1) & (degrees > 0)
        new = slow[can_be_blocked & ~self._swappers[slow]]
        self._swappers[new] = True
        return bool(new.size)


def _mended(problem: Problem, row: Array, key: np.uint64, limit: float, runtime: Runtime) -> Array:
    """Return a coloring near the proper coloring `row` that keeps the rules too.

    Return `row` itself if none is found with a budget of about `limit` estimated nanoseconds of one
    core.
    """
    chain, scans = PenaltyChains(problem, row[None], 1, key), scans_of(problem)
    # Recolorings are the quickest way to mend the sizes of the classes.
    recoloring, sweeps = (scans[0]._replace(mix=np.eye(4)[0]),), 1 + 1000 / problem.n
    for factor, some in [(3.0, recoloring)] * 6 + [(each, scans) for each in _REPAIR_PRICES]:
        if problem.keeps_rules(chain.read())[0]:
            return chain.read()[0]
        if chain.work < limit / 2:
            chain.scans = tuple(s._replace(price=factor * s.price, sweeps=sweeps) for s in some)
            chain.advance(len(some) * problem.n, runtime)
    # This search is far stronger, but most problems need not wait for it to compile.
    return next(results(repair(problem, row, subkey(key, 1)), runtime, limit), row)
