"""The interface through which any Markov chain is started, run and diagnosed."""

from abc import ABC, abstractmethod

import numpy as np

from kempe.chains.engine import Engine
from kempe.model.problem import Problem
from kempe.runtime import Runtime
from kempe.typing import Array

NO_VERTICES = np.empty(0, np.int64)


class Dynamics(ABC):
    """A Markov chain whose stationary distribution is the problem's.

    Its unit of time is a round: about one sweep over the vertices, with any extra moves.
    """

    problem: Problem
    # The vertices, ascending, that get moves of their own because they would freeze.
    hubs: Array = NO_VERTICES
    # The rounds that a given move needs to come up once.
    least_relaxation: float = 1.0
    # Whether samples need a random renaming, since the moves may never permute the colors.
    needs_renaming: bool = False
    # Whether the chains run on the GPU, if the runtime has one.
    uses_gpu: bool = False

    @property
    def renamed(self) -> Array:
        """The vertices, ascending, at which a move can permute the colors of a frozen region."""
        return NO_VERTICES

    @abstractmethod
    def round_work(self, chains: int) -> float:
        """Return the expected cost of one round of one chain, when `chains` run together.

        The unit is estimated nanoseconds of one core.
        """

    def row_round_work(self, measured: float, chains: Engine, rows: int) -> float:
        """Predict the cost of one round of one chain when `rows` chains run together.

        `measured` is that cost as observed with the engine `chains`. Both are in estimated
        nanoseconds of one core. By default the cost stays the same.
        """
        return measured

    def repaired(
        self, starts: Array, held: Array | None, key: np.uint64, limit: float, runtime: Runtime
    ) -> tuple[Array, Array]:
        """Try to make the proper colorings `starts` keep the rules too, such as quotas.

        Return the new colorings, and a boolean for each that tells whether it does. Where `held`,
        an array of booleans shaped like `starts`, is true, no color may change.
        """
        return starts, np.ones(len(starts), bool)

    @abstractmethod
    def start(self, starts: Array, count: int, key: np.uint64, runtime: Runtime) -> Engine:
        """Return an engine of `count` chains, which take the valid colorings `starts` in turn."""

    @abstractmethod
    def run(self, chains: Engine, rounds: int, runtime: Runtime) -> float:
        """Advance the chains by whole rounds. Return the cost per chain, in estimated ns."""

    def add_moves(self, slow: Array, affordable: float) -> bool:
        """Add Monte Carlo moves at the slowly mixing vertices `slow`. Return whether any are new.

        Moves other than Kempe swaps may add at most `affordable` estimated nanoseconds of one core
        to a round.
        """
        return False
