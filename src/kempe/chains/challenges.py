"""Weighing the colors that a pilot never saw at a hub.

A hub that keeps to one class of colors in every chain shows no memory, whether the other classes
are rare or only hard to reach. So chains are started in each of them. One that comes back shows its
class to be light; one that stays has found colorings that the rows would miss.
"""

import numpy as np

from kempe.chains.layout import layout_of
from kempe.chains.moves import Moves
from kempe.chains.sites import Glauber
from kempe.chains.starts import planted_start
from kempe.errors import BudgetError
from kempe.kernels.rng import subkey
from kempe.model.problem import Problem
from kempe.runtime import Runtime, costs
from kempe.typing import Array

_CHAINS_AT_ONCE, _CELLS_AT_ONCE = 64, 2**27
# A chain has come back once each of its hubs has been seen this often in a familiar class.
_RETURNS = 3


class Sightings:
    """Which classes of colors each hub has been seen in."""

    def __init__(self, problem: Problem) -> None:
        self.problem, self._seen = problem, np.empty(0, np.int64)

    def _codes(self, hubs: Array, colors: Array) -> Array:
        return hubs.astype(np.int64) * self.problem.q + self.problem.color_classes[colors]

    def add(self, hubs: Array, colors: Array) -> None:
        """Take in rows of the hubs' colors."""
        if not self.problem.interchangeable:
            self._seen = np.union1d(self._seen, self._codes(hubs, colors))

    def _planted(self, hubs: Array, color: int, key: np.uint64) -> Array:
        return planted_start(self.problem, hubs, color, key)

    def _chains(self, starts: Array, key: np.uint64, runtime: Runtime) -> Glauber:
        return Glauber(layout_of(self.problem), starts, len(starts), key)

    def challenge(
        self, hubs: Array, moves: Moves, rounds: int, key: np.uint64, limit: float, runtime: Runtime
    ) -> None:
        """Start chains in every unseen class. Raise BudgetError if one stays for `rounds`."""
        problem = self.problem
        if problem.interchangeable or not hubs.size:
            return
        examples = np.unique(problem.color_classes, return_index=True)[1]
        unseen = problem.allowed(hubs)[:, examples]
        unseen &= ~np.isin(self._codes(hubs[:, None], examples), self._seen)
        at_once = np.clip(_CELLS_AT_ONCE // problem.n, 1, _CHAINS_AT_ONCE)
        while unseen.any():
            key, columns = subkey(key, 0), np.flatnonzero(unseen.any(axis=0))[:at_once]
            starts = np.array([
                self._planted(hubs[unseen[:, i]], examples[i], subkey(key, 1, i))
                for i in columns
            ])  # fmt: skip
            planted = (starts[:, hubs] == examples[columns, None]) & unseen[:, columns].T
            unseen[:, columns] &= ~planted.T
            limit -= len(starts) * costs.PLANTING_ITEM * (problem.n + problem.graph.m)
            chains = self._chains(starts, subkey(key, 2), runtime)
            missing = _RETURNS * planted
            for _ in range(rounds):
                limit -= len(starts) * moves.run(chains, 1, runtime)
                missing -= np.isin(self._codes(hubs, chains.read(hubs)), self._seen)
                if limit < 0 or missing.max() <= 0:
                    break
            if missing.max() > 0 or not planted.any():
                chain, hub = np.unravel_index(missing.argmax(), missing.shape)
                raise BudgetError(
                    f"no chain gave vertex {problem.graph.nodes[int(hubs[hub])]!r} the color "
                    f"{problem.palette[int(examples[columns[chain]])]!r}, yet one that started so "
                    "was not seen to leave it"
                )
