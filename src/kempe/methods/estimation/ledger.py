"""The account that one call keeps of its runs."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kempe.errors import BudgetError
from kempe.kernels.rng import subkey
from kempe.methods.estimation.runs import Order, Runs, Setting, perform
from kempe.methods.estimation.weights import Weights
from kempe.model.problem import Feature, Problem, fact
from kempe.model.results import Count, Guarantee
from kempe.runtime import SECOND, Runtime
from kempe.structure.first_coloring import valid_coloring
from kempe.structure.ordering import ordering_sites
from kempe.structure.peeling import peel
from kempe.typing import Array

# The most that one thread's particles may take.
MOST_BYTES = 2**30
# Runs are compared on this many of the sites where the problem may order: half of them the
# likeliest, and half at random.
_WATCHED = 64
_OVERRUN = 2.0

_UNRELIABLE = Guarantee("unreliable", None, "the best figure so far, which tends to be too low")


@dataclass(frozen=True, eq=False)
class Trial:
    """Complete runs of one setting. `rows` are their colors at the ledger's `watched` sites."""

    setting: Setting
    weights: Weights
    rows: Array


@fact
def _trials(problem: Problem) -> list[Trial]:
    """Kept with the problem: what one method has seen, the next must account for."""
    return []


class RunLedger:
    """Makes fresh runs within a limit, and records their work and what they show."""

    def __init__(self, problem: Problem, key: np.uint64, limit: float, runtime: Runtime) -> None:
        # Taking forced colors out of the neighbors' lists leaves the colorings as they are.
        forced = problem.features == {Feature.LISTS} and problem.list_sizes.min() == 1
        self.problem = peel(problem).problem if forced else problem
        self.limit, self.runtime = limit, runtime
        self.spent = 0.0
        self.trials = _trials(problem)
        self.rng = np.random.default_rng(subkey(key, 0, 0))
        self._key, self._rounds = key, 0
        self._searched = False

    @cached_property
    def watched(self) -> Array:
        """Sites where the problem may order, the likeliest first. Empty if it cannot."""
        likeliest, others = np.split(ordering_sites(self.problem), [_WATCHED // 2])
        return np.append(likeliest, np.random.default_rng(0).permutation(others)[: _WATCHED // 2])

    def run(
        self, setting: Setting, runs: int, *, losses: bool = False, patience: float = math.inf
    ) -> Runs:
        """Runs that are independent of all before. With `patience`, some may be cut short."""
        if setting.memory > MOST_BYTES:
            raise self.refusal(
                f"it needs {setting}, which would take more than its limit of "
                f"{MOST_BYTES / 2**30:g} GiB"
            )
        self._rounds += 1
        # A run's cost can be far above its forecast, as when the runs that it rests on died early.
        room = max(_OVERRUN * (self.limit - self.spent) / (runs * setting.run_work), _OVERRUN)
        order = Order(subkey(self._key, self._rounds), self.watched, losses, min(patience, room))
        done = perform(setting, order, range(runs), self.runtime)
        self.spent += done.work
        if len(done.log_weights) < runs and patience == math.inf:
            raise self.refusal(f"its {setting} take far longer than their trials did")
        return done

    def note(self, setting: Setting, runs: Runs) -> Trial:
        """Keep runs as evidence. Runs that were cut short are none."""
        self.trials.append(Trial(setting, Weights(runs.log_weights), runs.rows))
        return self.trials[-1]

    @property
    def floor(self) -> float:
        """A figure that ln Z almost surely exceeds."""
        return max((trial.weights.floor for trial in self.trials), default=-math.inf)

    def look_for_proof_of_none(self) -> None:
        """Once many runs have all died, let a search try to raise NoColoringError."""
        due = self.spent > min(self.limit / 300, SECOND)
        if due and self.floor == -math.inf and not self._searched:
            self._searched = True
            try:
                valid_coloring(
                    self.problem.hard, subkey(self._key, 0), self.limit / 10, self.runtime
                )
            except BudgetError:
                self.spent += self.limit / 10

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
            raise self.refusal(finding)

    def refusal(self, message: str) -> BudgetError:
        """The error, with the best figure so far."""
        if self.floor == -math.inf:
            return BudgetError(message)
        best = max(self.trials, key=lambda trial: trial.weights.floor)
        bounds = self.floor, math.inf
        figure = Count(best.weights.log_mean, bounds, _UNRELIABLE, best.setting.method)
        return BudgetError(message, figure)
