"""The account that one call keeps of its runs."""

import math
from dataclasses import replace

import numpy as np

from kempe.errors import BudgetError
from kempe.kernels.rng import subkey
from kempe.methods.switching.runs import Runs, Setting, perform
from kempe.methods.switching.weights import HEAVY_TAIL, Weights
from kempe.model.problem import Problem
from kempe.model.results import Count, Guarantee
from kempe.runtime import SECOND, Runtime
from kempe.structure.first_coloring import first_coloring
from kempe.structure.peeling import peel

NAME = "switching"
# The most that one thread's particles may take.
MOST_BYTES = 2**30

_UNRELIABLE = Guarantee("unreliable", None, "the best figure so far, which tends to be too low")


class RunLedger:
    """Makes fresh runs within a limit, and records their work and what they show of ln Z."""

    def __init__(self, problem: Problem, key: np.uint64, limit: float, runtime: Runtime) -> None:
        # Taking forced colors out of the neighbors' lists leaves the colorings as they are.
        self.problem = peel(problem).problem if problem.list_sizes.min() == 1 else problem
        self.limit, self.runtime = limit, runtime
        self.spent = 0.0
        self._key, self._rounds = key, 0
        self._searched = False
        self._best: Weights | None = None

    def run(
        self, setting: Setting, runs: int, *, losses: bool = False, patience: float = math.inf
    ) -> Runs:
        """Runs that are independent of all before."""
        self._rounds += 1
        key = subkey(self._key, self._rounds)
        done = perform(setting, key, range(runs), self.runtime, losses=losses, patience=patience)
        self.spent += done.work
        return done

    def note(self, weights: Weights) -> None:
        """Remember these runs if they show ln Z to be larger than any others have."""
        if weights.floor > self.floor:
            self._best = weights

    @property
    def floor(self) -> float:
        """A figure that ln Z almost surely exceeds."""
        return -math.inf if self._best is None else self._best.floor

    def trusts(self, weights: Weights) -> bool:
        """Whether the tail is light, and no other runs found much more."""
        return weights.tail_index <= HEAVY_TAIL and not weights.contradict(self.floor)

    def look_for_proof_of_none(self) -> None:
        """Once many runs have all died, let a search try to raise NoColoringError."""
        due = self.spent > min(self.limit / 300, SECOND)
        if due and self._best is None and not self._searched:
            self._searched = True
            try:
                first_coloring(self.problem, subkey(self._key, 0), self.limit / 10, self.runtime)
            except BudgetError:
                self.spent += self.limit / 10

    def resized(self, setting: Setting, factor: float) -> Setting:
        """The setting with `factor` times the particles."""
        particles, problem = max(1, round(setting.particles * factor)), self.problem
        size = problem.n * problem.dtype.itemsize + problem.q // 8 + 20
        if particles > 1 and particles * size > MOST_BYTES:
            raise self._refusal(
                f"it needs over {particles:,} particles, which would take more than its limit of "
                f"{MOST_BYTES / 2**30:g} GiB"
            )
        return replace(setting, particles=particles)

    def finding(self, setting: Setting, weights: Weights | None) -> str:
        """Why these runs will not do, as a clause."""
        if weights is None:
            return "its Kempe chains are too long"
        if not weights.alive.size:
            return f"all {weights.runs} {setting} died (no proof that there is no coloring)"
        return f"the weights of {weights.runs:,} {setting} are too uneven"

    def afford(self, work: float, finding: str, doubt: float = 1.0) -> None:
        """Give up unless this much more work, divided by `doubt`, is within the limit."""
        if self.spent + work / doubt > self.limit:
            times = math.ceil(1.5 * (self.spent + work) / self.limit)
            raise self._refusal(
                f"{finding}, so it needs a budget at least {times:,} times as large"
            )

    def _refusal(self, message: str) -> BudgetError:
        if self._best is None:
            return BudgetError(message)
        bounds = (self.floor, math.inf)
        return BudgetError(message, Count(self._best.log_mean, bounds, _UNRELIABLE, NAME))
