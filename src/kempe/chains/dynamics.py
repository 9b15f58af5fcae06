"""The interface through which any Markov chain is started, run and diagnosed."""

from abc import ABC, abstractmethod

import numpy as np

from kempe.chains.engine import Engine
from kempe.model.problem import Problem
from kempe.runtime import Runtime
from kempe.typing import Array

NO_VERTICES = np.empty(0, np.int64)


class Dynamics(ABC):
    """A Markov chain that keeps the problem's law. Its unit of time is a round, about a sweep."""

    problem: Problem
    # The vertices, ascending, that get moves of their own because they would freeze.
    hubs: Array = NO_VERTICES
    # The rounds that a given move needs to come up once.
    least_relaxation: float = 1.0

    @property
    def renamed(self) -> Array:
        """The vertices, ascending, at which a move can permute the colors of a frozen region."""
        return NO_VERTICES

    @abstractmethod
    def round_work(self, chains: int) -> float:
        """The expected work of one round, for each of this many chains."""

    def row_round_work(self, measured: float, chains: Engine, rows: int) -> float:
        """The work of a round for each of `rows` chains, given that `measured` with `chains`."""
        return measured

    def repaired(
        self, starts: Array, held: Array | None, key: np.uint64, limit: float, runtime: Runtime
    ) -> tuple[Array, Array]:
        """Proper colorings, changed until they keep the rules too, and whether each one does.

        Where `held`, an array of booleans shaped like `starts`, is true, no color may change.
        """
        return starts, np.ones(len(starts), bool)

    @abstractmethod
    def start(self, starts: Array, key: np.uint64, limit: float, runtime: Runtime) -> Engine:
        """A chain at each of these valid colorings. The first call may tune the moves."""

    @abstractmethod
    def run(self, chains: Engine, rounds: int, runtime: Runtime) -> float:
        """Advance the chains by whole rounds, and return the work for each chain."""

    def observables(self, chains: Engine) -> Array:
        """A (chains, k) array of statistics of whole colorings, for the pilot to trace."""
        return np.empty((chains.chains, 0))

    def add_moves(self, slow: Array, affordable: float) -> bool:
        """Add moves for these slow vertices, and return whether anything changed.

        Moves other than Kempe swaps may add at most `affordable` work to a round.
        """
        return False
