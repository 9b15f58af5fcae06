"""Perform one method's importance-sampling runs within a work limit, and record the results."""

import math
from contextlib import suppress

import numpy as np

from kempe.errors import BudgetError, OutOfMemoryError, TooExpensiveError
from kempe.evidence.conditions.agreement import CellWeights
from kempe.evidence.conditions.importance_weights import ImportanceWeights, Trial
from kempe.evidence.suspects import locked_together, maybe_rigid_vertices, suspect_vertices
from kempe.evidence.thresholds import COMPARED_VERTICES, LEAST_RUNS
from kempe.evidence.turn import Turn
from kempe.kernels.rng import subkey
from kempe.methods.estimation.runs import RunRequest, Runs, RunSetting, perform
from kempe.model.problem import Feature
from kempe.model.results import Count, Guarantee
from kempe.runtime import SECOND
from kempe.structure.first_coloring import valid_coloring
from kempe.structure.peeling import peel
from kempe.typing import Array

# The most that one thread's particles may take.
MOST_BYTES = 2**30
_OVERRUN, _RECORDED = 2.0, 1024

_UNRELIABLE = Guarantee("unreliable", None, "the best figure so far, which tends to be too low")


class RunLedger(Turn):
    """Makes a method's importance-sampling runs, charges them to its limit, and records them.

    Recorded batches join the problem's `Evidence`, which later answers must agree with.
    """

    def __init__(self, turn: Turn) -> None:
        # A second turn must not count the first one's runs twice.
        key = subkey(turn.key(), len(turn.evidence.trials))
        super().__init__(turn.evidence, key, turn.limit, turn.runtime)
        # Taking forced colors out of the neighbors' lists leaves the colorings as they are.
        if self.problem.features == {Feature.LISTS} and self.problem.list_sizes.min() == 1:
            self.problem = peel(self.problem).problem
        self.typical_rows = np.empty((0, self.problem.n), self.problem.dtype)
        self._searched = False
        # Runs are compared on the likeliest suspect vertices, and on others at random.
        suspects, half = suspect_vertices(self.problem), COMPARED_VERTICES // 2
        suspects = suspects if suspects.size else suspect_vertices(turn.problem)
        self.compared = np.append(suspects[:half], _some(suspects[half:], half))
        # The vertices, ascending, whose colors every trial keeps. They are the same for any method.
        self.recorded = np.union1d(
            self.compared, _some(maybe_rigid_vertices(self.problem), _RECORDED)
        )

    def compare_locked_vertices(self, trial: Trial) -> None:
        """Add to `compared` some vertices that share a color throughout the trial's runs.

        Such agreement is a sign of an ordered phase, on which estimators should be cross-checked.
        """
        locked = self.recorded[locked_together(trial.rows[trial.weights.logs > -math.inf])]
        room = max(COMPARED_VERTICES * 3 // 2 - self.compared.size, 0)
        self.compared = np.append(self.compared, _some(np.setdiff1d(locked, self.compared), room))

    def cell_weights(self, trial: Trial) -> CellWeights:
        rows = trial.rows[:, np.searchsorted(self.recorded, self.compared)]
        return CellWeights(self.problem, trial.weights.logs, rows)

    def measure(
        self, setting: RunSetting, runs: int, earlier: Trial | None = None, typical: bool = False
    ) -> Trial:
        """Make `runs` fresh runs, and record them as a trial, together with the `earlier` ones.

        With `typical`, whole colorings are also resampled by weight into `typical_rows`, if the
        checks will need them: that is, with soft edges, weights or rules.
        """
        typical &= self.problem.has_rules or not self.problem.is_uniform
        done = self.run(setting, runs, np.arange(self.problem.n) if typical else self.recorded)
        logs, rows = done.log_weights, done.rows
        if typical:
            scores = logs + self.rng.gumbel(size=(2 * LEAST_RUNS, runs))
            self.typical_rows, rows = rows[np.unique(scores.argmax(axis=1))], rows[:, self.recorded]
        if earlier:
            self.evidence.trials.remove(earlier)
            logs, rows = np.append(earlier.weights.logs, logs), np.vstack([earlier.rows, rows])
        return self.evidence.add(setting, logs, rows)

    def run(
        self, setting: RunSetting, runs: int, vertices: Array, patience: float = math.inf
    ) -> Runs:
        """Make `runs` fresh, independent runs, which keep their colors at `vertices`.

        A finite `patience` is for tuning: the runs also record each step's variance, and may be cut
        short after that many times their expected cost.
        """
        if setting.memory > MOST_BYTES:
            raise OutOfMemoryError(
                f"it needs {setting}, which would take more than its limit of "
                f"{MOST_BYTES / 2**30:g} GiB"
            )
        # A run's cost can be far above its forecast, as when the runs that it rests on died early.
        room = max(_OVERRUN * self.left / (runs * setting.run_work), _OVERRUN)
        request = RunRequest(self.key(), vertices, patience < math.inf, min(patience, room))
        done = perform(setting, request, range(runs), self.runtime)
        self.spend(done.work)
        if len(done.log_weights) < runs and patience == math.inf:
            raise TooExpensiveError(f"its {setting} take far longer than their trials did")
        return done

    def look_for_proof_of_none(self) -> None:
        """Search once for a valid coloring, if all runs so far had weight 0 at some expense.

        Raise NoColoringError if the search proves that there is none.
        """
        due = self.spent > min(self.limit / 300, SECOND)
        if due and self.evidence.lower_bound == -math.inf and not self._searched:
            self._searched, effort = True, self.limit / 10
            with suppress(BudgetError):
                valid_coloring(self.problem.hard, self.key(), effort, self.runtime)
                return
            self.spend(effort)

    def best_count(self) -> Count | None:
        """The best estimate so far, marked as unreliable, or None if every run had weight 0."""
        if (bound := self.evidence.lower_bound) == -math.inf:
            return None
        best = max(self.evidence.trials, key=lambda trial: trial.weights.lower_bound)
        return Count(best.weights.log_mean, (bound, math.inf), _UNRELIABLE, best.setting.method)


def _some(vertices: Array, most: int) -> Array:
    return np.random.default_rng(0).permutation(vertices)[:most]


def why_not(setting: RunSetting, weights: ImportanceWeights | None) -> str:
    """A clause for an error message, which says why these runs are unusable."""
    if weights is None:
        return "its Kempe chains are too long"
    if not weights.alive.size:
        return f"all {weights.runs} {setting} reached a dead end (no proof that none exists)"
    return f"the weights of {weights.runs:,} {setting} are too uneven"
