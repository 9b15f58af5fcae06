"""Perform one method's importance-sampling runs within a work limit, and record the results."""

import math
from contextlib import suppress
from functools import cached_property

import numpy as np

from kempe.errors import BudgetError, OutOfMemoryError, TooExpensiveError
from kempe.evidence.claims import Evidence
from kempe.evidence.conditions.importance_weights import Trial, Weights
from kempe.evidence.suspects import suspect_vertices
from kempe.evidence.thresholds import COMPARED_VERTICES, LEAST_RUNS
from kempe.kernels.rng import subkey
from kempe.methods.estimation.runs import RunRequest, Runs, Setting, perform
from kempe.model.problem import Feature
from kempe.model.results import Count, Guarantee
from kempe.runtime import SECOND, Runtime
from kempe.structure.first_coloring import valid_coloring
from kempe.structure.peeling import peel
from kempe.typing import Array

# The most that one thread's particles may take.
MOST_BYTES = 2**30
_OVERRUN = 2.0

_UNRELIABLE = Guarantee("unreliable", None, "the best figure so far, which tends to be too low")


class RunLedger:
    """Makes fresh runs within a limit, and adds what they show to the evidence."""

    def __init__(self, evidence: Evidence, key: np.uint64, limit: float, runtime: Runtime) -> None:
        problem = evidence.problem
        # Taking forced colors out of the neighbors' lists leaves the colorings as they are.
        forced = problem.features == {Feature.LISTS} and problem.list_sizes.min() == 1
        self.problem = peel(problem).problem if forced else problem
        self.evidence, self.limit, self.runtime, self.spent = evidence, limit, runtime, 0.0
        self.typical_rows = np.empty((0, problem.n), problem.dtype)
        # A second turn must not count the first one's runs twice.
        self._key = subkey(key, len(evidence.trials))
        self.rng = np.random.default_rng(subkey(self._key, 0, 0))
        self._rounds, self._searched = 0, False

    @cached_property
    def compared(self) -> Array:
        """The suspect vertices on which runs are compared: the likeliest, and others at random."""
        suspects, half = suspect_vertices(self.problem), COMPARED_VERTICES // 2
        suspects = suspects if suspects.size else suspect_vertices(self.evidence.problem)
        return np.append(
            suspects[:half], np.random.default_rng(0).permutation(suspects[half:])[:half]
        )

    def run(self, setting: Setting, runs: int, *, patience: float = math.inf) -> Runs:
        """Runs that are independent of all before. With `patience` they are a trial for tuning."""
        return self._run(setting, runs, self.compared, patience)

    def run_for_answer(self, setting: Setting, runs: int) -> Runs:
        """Like `run`, but also resample whole colorings by weight into `typical_rows`.

        The checks need them only with soft edges, weights or rules.
        """
        if self.problem.is_uniform and not self.problem.has_rules:
            return self.run(setting, runs)
        done = self._run(setting, runs, np.arange(self.problem.n), math.inf)
        scores = done.log_weights + self.rng.gumbel(size=(2 * LEAST_RUNS, runs))
        self.typical_rows = done.rows[np.unique(scores.argmax(axis=1))]
        return done._replace(rows=done.rows[:, self.compared])

    def _run(self, setting: Setting, runs: int, vertices: Array, patience: float) -> Runs:
        if setting.memory > MOST_BYTES:
            raise OutOfMemoryError(
                f"it needs {setting}, which would take more than its limit of "
                f"{MOST_BYTES / 2**30:g} GiB"
            )
        self._rounds += 1
        # A run's cost can be far above its forecast, as when the runs that it rests on died early.
        room = max(_OVERRUN * (self.limit - self.spent) / (runs * setting.run_work), _OVERRUN)
        key, tunes = subkey(self._key, self._rounds), patience < math.inf
        request = RunRequest(key, vertices, tunes, min(patience, room))
        done = perform(setting, request, range(runs), self.runtime)
        self.spent += done.work
        if len(done.log_weights) < runs and not tunes:
            raise TooExpensiveError(f"its {setting} take far longer than their trials did")
        return done

    def note(self, setting: Setting, runs: Runs) -> Trial:
        """Add complete runs to the evidence, and return them as a `Trial`."""
        self.evidence.trials.append(trial := Trial(setting, Weights(runs.log_weights), runs.rows))
        return trial

    def look_for_proof_of_none(self) -> None:
        """If many runs all had weight 0, run a search, which may raise NoColoringError."""
        due = self.spent > min(self.limit / 300, SECOND)
        if due and self.evidence.lower_bound == -math.inf and not self._searched:
            self._searched, effort = True, self.limit / 10
            with suppress(BudgetError):
                valid_coloring(self.problem.hard, subkey(self._key, 0), effort, self.runtime)
                return
            self.spent += effort

    def afford(self, work: float, finding: str, doubt: float = 1.0) -> None:
        """Raise TooExpensiveError unless `work / doubt` more work fits within the limit."""
        if self.spent + work / doubt > self.limit:
            raise TooExpensiveError(finding, work=self.spent + work / doubt)

    def best_count(self) -> Count | None:
        """The best estimate so far, marked as unreliable, or None if every run had weight 0."""
        if (bound := self.evidence.lower_bound) == -math.inf:
            return None
        best = max(self.evidence.trials, key=lambda trial: trial.weights.lower_bound)
        return Count(best.weights.log_mean, (bound, math.inf), _UNRELIABLE, best.setting.method)


def why_not(setting: Setting, weights: Weights | None) -> str:
    """A clause for an error message, which says why these runs are unusable."""
    if weights is None:
        return "its Kempe chains are too long"
    if not weights.alive.size:
        return f"all {weights.runs} {setting} reached a dead end (no proof that none exists)"
    return f"the weights of {weights.runs:,} {setting} are too uneven"
