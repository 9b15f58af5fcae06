"""Sample by rejection: a run of importance weight W is accepted with probability min(1, W / M)."""

import math
from dataclasses import dataclass

import numpy as np

from kempe.evidence.conditions.importance_weights import ImportanceWeights, Trial
from kempe.evidence.thresholds import LEAST_RUNS, LIGHTEST_TAIL
from kempe.kernels.rng import subkey
from kempe.methods.estimation.ledger import RunLedger, why_not
from kempe.methods.estimation.runs import RunRequest, RunSetting, perform
from kempe.methods.estimation.tuning import Goal
from kempe.model.factors import comparable
from kempe.model.problem import Problem
from kempe.model.renaming import renamed_within
from kempe.model.results import Guarantee
from kempe.runtime import SECOND, Runtime
from kempe.typing import Array

_LEAST_RUNS, _MOST_RUNS = 2 * LEAST_RUNS, 8192
# Where runs are cheap, this much work goes into seeing more of the tail.
TAIL_WORK = 0.02 * SECOND
_USUAL_EPS, _USUAL_VARIANCE, _USUAL_RUNS_PER_ROW = 0.01, 0.12, 3.0
# Past this variance of ln W, the estimate of Pareto k is too high about as often as not.
_DOUBTFUL_SPREAD = 0.4
_BATCH_CELLS = 2**26


@dataclass(frozen=True)
class RejectionSampler:
    """Accepts the coloring of a run of importance weight W with probability min(1, W / M).

    `log_ceiling` is ln M, which pilot runs chose.
    """

    problem: Problem
    setting: RunSetting
    log_ceiling: float
    runs_per_row: float
    guarantee: Guarantee

    @property
    def row_work(self) -> float:
        return self.runs_per_row * self.setting.run_work

    def draw(self, key: np.uint64, rows: int, runtime: Runtime) -> Array:
        """The colorings of the first `rows` runs to be accepted, however the runs are batched."""
        n, batch = self.problem.n, self.setting.batch
        array, request = (
            np.empty((rows, n), self.problem.dtype),
            RunRequest(subkey(key, 1), np.arange(n)),
        )
        coins = np.random.default_rng(int(subkey(key, 0)))
        filled = first = 0
        while filled < rows:
            missing = rows - filled
            wanted = int((missing - math.sqrt(missing)) * self.runs_per_row)
            count = batch * max(runtime.threads, min(wanted, _BATCH_CELLS // n) // batch)
            numbers = range(first, first + count)
            runs = perform(self.setting, request, numbers, runtime)
            passed = self.log_ceiling - runs.log_weights < coins.standard_exponential(count)
            accepted = runs.rows[passed][:missing]
            array[filled : filled + len(accepted)] = accepted
            filled, first = filled + len(accepted), numbers.stop
        # Runs with pinned vertices have the right law only up to a renaming.
        return renamed_within(self.problem.color_classes, array, subkey(key, 2))


class Sampling:
    """The task of drawing `size` samples, each within total variation `eps` of the target."""

    def __init__(self, eps: float, size: int) -> None:
        self.eps, self.size = eps, size
        # A smaller `eps` reaches further into the tail, so it needs weights that vary less.
        reach = max(1.0, _USUAL_EPS / eps)
        # Past a tenth of the usual variance, the assumed tail decides M and not the weights.
        variance = _USUAL_VARIANCE * max((1 - math.log(reach, _USUAL_EPS)) ** -2, 0.1)
        runs_per_row = _USUAL_RUNS_PER_ROW * reach ** (LIGHTEST_TAIL / (1 - LIGHTEST_TAIL))
        self.goal = Goal(variance, _LEAST_RUNS + runs_per_row * size, _LEAST_RUNS + size)

    def measure(self, ledger: RunLedger, setting: RunSetting) -> tuple[Trial, float | None]:
        """Make runs that measure the tail of the importance weights, for a rejection threshold.

        Return them with None if they are usable. If the weights are too uneven, their tail is heavy
        or too few would be accepted, return them with the factor by which to enlarge each run.
        """
        finding = f"it takes {self.goal.runs:,.0f} {setting}"
        ledger.afford(self.goal.least_runs * setting.run_work, finding)
        count = int(min(max(_LEAST_RUNS, TAIL_WORK / setting.run_work, self.size / 4), _MOST_RUNS))
        ledger.runtime.begin(f"{setting.method}: bounding the error", count * setting.run_work)
        trial = ledger.measure(setting, count // 4)
        if not trial.weights.are_too_uneven:
            rest = count - count // 4
            if trial.weights.spread > _DOUBTFUL_SPREAD:
                ledger.afford_risk(rest * setting.run_work, why_not(setting, trial.weights))
            trial = ledger.measure(setting, rest, trial, typical=True)
        # Otherwise runs of twice the size cost less, with all their pilot runs.
        pays = self.size * self._runs_per_row(trial.weights) <= 2 * self.goal.runs
        if pays and trial.weights.runs == count and not trial.weights.have_heavy_tail:
            return trial, None
        return trial, max(2, trial.weights.dilution(count))

    def _runs_per_row(self, weights: ImportanceWeights) -> float:
        return math.exp(min(weights.ceiling(self.eps) - weights.log_mean, 100))

    def result(self, ledger: RunLedger, trial: Trial, remark: str) -> RejectionSampler:
        weights, setting = trial.weights, trial.setting
        runs = self._runs_per_row(weights)
        # Rather than waste the runs behind a checked ceiling, rows may overrun by as much work.
        work = self.size * runs * setting.run_work - weights.runs * setting.run_work
        ledger.afford(work, f"each row takes {runs:,.1f} runs")
        reason = (
            f"rejection from runs by {setting.method}, with the tail of their weights measured on "
            f"{weights.runs:,} independent {setting} (Pareto k = {weights.tail_index:.2f}){remark}"
        )
        guarantee = Guarantee("estimated", self.eps, reason)
        ceiling = comparable(weights.ceiling(self.eps))
        return RejectionSampler(ledger.problem, setting, ceiling, runs, guarantee)
