"""Estimate Z as the mean importance weight of independent runs, until the interval is narrow."""

import math

from kempe.evidence.conditions.importance_weights import ImportanceWeights, Trial
from kempe.evidence.thresholds import CRITICAL_VALUE, LEAST_RUNS
from kempe.methods.estimation.ledger import RunLedger
from kempe.methods.estimation.runs import Runs, RunSetting, joined
from kempe.methods.estimation.tuning import Goal
from kempe.model.results import Count, Guarantee

_VARIANCE, _MOST_RUNS = 0.2, 1500


class Counting:
    """The task of estimating Z to within `rel_error`, at 95% confidence."""

    def __init__(self, rel_error: float) -> None:
        self.rel_error = rel_error
        precision = (CRITICAL_VALUE / math.log1p(rel_error)) ** 2
        # A particle costs less in a larger run, so past a point the runs grow and not their number.
        # They stay so many that the variance's pseudo-observation adds little to it.
        variance = min(_VARIANCE, max(_MOST_RUNS / precision, math.sqrt(20 / precision)))
        self._precision = precision
        self.goal = Goal(variance, max(variance * precision, LEAST_RUNS), LEAST_RUNS)

    def measure(self, ledger: RunLedger, setting: RunSetting) -> tuple[Trial, float | None]:
        """Make runs until ln Z has a narrow enough interval, or their weights prove too uneven.

        Return them with None if they are usable. If the weights vary too much or have a heavy tail,
        return them with the factor by which to enlarge each run.
        """
        trial = ledger.note(setting, self._run_until_narrow(ledger, setting))
        weights = trial.weights
        if not (weights.are_too_uneven or weights.have_heavy_tail):
            return trial, None
        return trial, max(3, weights.dilution(LEAST_RUNS))

    def _run_until_narrow(self, ledger: RunLedger, setting: RunSetting) -> Runs:
        """Make runs until their interval is narrow enough, or their weights prove too uneven."""
        rounds, more = list[Runs](), LEAST_RUNS
        finding = f"it takes many {setting} to come within {100 * self.rel_error:g}%"
        ledger.afford(more * setting.run_work, finding)
        while True:
            ledger.runtime.begin(f"{setting.method}: counting", more * setting.run_work)
            rounds.append((ledger.run if rounds else ledger.run_for_answer)(setting, more))
            weights = ImportanceWeights((runs := joined(rounds)).log_weights)
            if weights.half_width <= math.log1p(self.rel_error) or weights.are_too_uneven:
                return runs
            # With N runs the pseudo-observation adds 1/N, so N solves a quadratic equation.
            plain = self._precision * (weights.relative_variance - 1 / (weights.runs - 1))
            missing = max((plain + math.sqrt(plain**2 + 4 * self._precision)) / 2 - weights.runs, 1)
            if missing * setting.run_work / 1.3 > ledger.left:
                ledger.note(setting, runs)
                ledger.afford(missing * setting.run_work, finding)
            # Few, large rounds leave little room to stop on a lucky stretch.
            more = math.ceil(min(missing + weights.runs / 20, weights.runs))
            more = min(more, math.ceil(ledger.left / setting.run_work))

    def result(self, ledger: RunLedger, trial: Trial, remark: str) -> Count:
        weights, setting = trial.weights, trial.setting
        log, half = weights.log_mean, weights.half_width
        reason = (
            f"within {100 * math.expm1(half):.2g}% at 95%, from {weights.runs:,} independent "
            f"{setting} by {setting.method} (Pareto k = {weights.tail_index:.2f}){remark}"
        )
        guarantee = Guarantee("estimated", None, reason)
        return Count(log, (log - half, log + half), guarantee, setting.method)
