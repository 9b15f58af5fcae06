"""The pilot of a diagnosed run, for chains under quotas."""

from typing import Any

import numpy as np

from kempe.arguments import root_key
from kempe.chains.challenges import Sightings
from kempe.chains.penalty.former_engine import (
    Penalty,
    PenaltyChains,
    PenaltyMoves,
    penalty_update_work,
)
from kempe.chains.penalty.former_tuning import tuned
from kempe.chains.penalty.starts import all_repaired, unlike_starts_within_quotas
from kempe.chains.pilot import Pilot
from kempe.chains.stages import Stage
from kempe.chains.starts import planted_start
from kempe.kernels.rng import subkey
from kempe.model.problem import Problem
from kempe.runtime import Runtime
from kempe.typing import Array


class PenaltyPilot(Pilot):
    """After a run, `penalty` is the one that its diagnosis holds for."""

    penalty: Penalty

    def __init__(self, problem: Problem, everywhere: bool) -> None:
        # Its forecasts and proofs are about the moves, which know nothing of quotas.
        self._update_work = penalty_update_work(problem)
        super().__init__(problem.without_quotas, everywhere)
        self.problem = problem

    def _sweep_work(self, chains: int) -> float:
        return self.problem.n * self._update_work

    def _begin(self, rng: np.random.Generator, limit: float, runtime: Runtime) -> tuple[Any, Any]:
        problem, moves, count = self.problem, self._moves(), self._chains
        starts = unlike_starts_within_quotas(problem, count, moves, root_key(rng), limit, runtime)
        # The first start is the random one. The others strain at the quotas until they settle.
        self.penalty = tuned(problem, starts[0], moves, root_key(rng), limit, runtime)
        chains = PenaltyChains(problem, self.penalty, starts, count, root_key(rng))
        return chains, _Sightings(chains, moves, limit / 20)

    def _moves(self) -> PenaltyMoves:
        return PenaltyMoves.at(self.problem, self._hubs, self.everywhere)

    def _add_moves(self, watched: Array, stage: Stage, still: Array) -> bool:
        """Kempe moves at slow vertices are all that it has to add."""
        before = self._hubs.size
        super()._add_moves(watched, stage, still)
        return self._hubs.size > before


class _Sightings(Sightings):
    def __init__(self, chains: PenaltyChains, moves: PenaltyMoves, limit: float) -> None:
        super().__init__(chains.problem)
        self._pilots, self._moves, self._limit = chains, moves, limit

    def _planted(self, hubs: Array, color: int, key: np.uint64) -> Array:
        free = self.problem.hard.without_quotas
        return planted_start(free, hubs, color, key, self._pilots.read()[0])

    def _chains(self, starts: Array, key: np.uint64, runtime: Runtime) -> Any:
        problem, penalty = self.problem, self._pilots.penalty
        starts = all_repaired(problem, starts, self._moves, subkey(key, 0), self._limit, runtime)
        return PenaltyChains(problem, penalty, starts, len(starts), subkey(key, 1))
