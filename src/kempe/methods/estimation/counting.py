"""Estimate Z as the mean importance weight of independent runs, until the interval is narrow."""

import math

from kempe.evidence.conditions.importance_weights import Trial
from kempe.evidence.thresholds import CRITICAL_VALUE, LEAST_RUNS
from kempe.methods.estimation.ledger import RunLedger
from kempe.methods.estimation.runs import RunSetting
from kempe.methods.estimation.tuning import Goal
from kempe.model.results import Count, Guarantee

_VARIANCE, _MOST_RUNS = 0.2, 1500
# The forecast of the runs that are missing can be too high by this factor.
_DOUBT = 1.3


class Counting:
    """The task of estimating Z to within `rel_error`, at 95% confidence."""

    def __init__(self, rel_error: float) -> None:
        self.rel_error = rel_error
        precision = (CRITICAL_VALUE / math.log1p(rel_error)) ** 2
        # A particle costs less in a larger run, so past a point the runs grow and not their number.
        # They stay so many that the variance's pseudo-observation adds little to it.
        variance = min(_VARIANCE, max(_MOST_RUNS / precision, math.sqrt(20 / precision)))
        self.goal = Goal(variance, max(variance * precision, LEAST_RUNS), LEAST_RUNS)

    def measure(self, ledger: RunLedger, setting: RunSetting) -> tuple[Trial, float | None]:
        """Make runs until ln Z has a narrow enough interval, or their weights prove too uneven.

        Return them with None if they are usable. If the weights vary too much or have a heavy tail,
        return them with the factor by which to enlarge each run.
        """
        finding = f"it takes many {setting} to come within {100 * self.rel_error:g}%"
        trial, more, wanted = None, LEAST_RUNS, math.log1p(self.rel_error)
        ledger.afford(more * setting.run_work, finding)
        while True:
            ledger.runtime.begin(f"{setting.method}: counting", more * setting.run_work)
            weights = (trial := ledger.measure(setting, more, trial, typical=not trial)).weights
            if weights.half_width <= wanted or weights.are_too_uneven:
                break
            missing = max(weights.runs_for(wanted) - weights.runs, 1)
            if missing * setting.run_work / _DOUBT > ledger.left:
                ledger.afford(missing * setting.run_work, finding)
            # Few, large rounds leave little room to stop on a lucky stretch.
            more = math.ceil(min(missing + weights.runs / 20, weights.runs))
            more = min(more, math.ceil(ledger.left / setting.run_work))
        if weights.are_too_uneven or weights.have_heavy_tail:
            return trial, max(3, weights.dilution(LEAST_RUNS))
        return trial, None

    def result(self, ledger: RunLedger, trial: Trial, remark: str) -> Count:
        weights, setting = trial.weights, trial.setting
        log, half = weights.log_mean, weights.half_width
        reason = (
            f"within {100 * math.expm1(half):.2g}% at 95%, from {weights.runs:,} independent "
            f"{setting} by {setting.method} (Pareto k = {weights.tail_index:.2f}){remark}"
        )
        guarantee = Guarantee("estimated", None, reason)
        return Count(log, (log - half, log + half), guarantee, setting.method)
