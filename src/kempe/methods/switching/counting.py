"""Counting: the mean weight of independent runs, made in rounds until its interval is narrow."""

import math

import numpy as np

from kempe.methods.switching.ledger import NAME, RunLedger
from kempe.methods.switching.pilot import Goal, choose_setting
from kempe.methods.switching.runs import Setting
from kempe.methods.switching.weights import CRITICAL_VALUE, Weights
from kempe.model.results import Count, Guarantee

_VARIANCE = 0.2
_LEAST_RUNS = 64
# Runs this uneven are better begun again with more particles.
_MOST_SPREAD = 1.0


def counting_goal(rel_error: float) -> Goal:
    """The runs that reach `rel_error`."""
    runs = _VARIANCE * (CRITICAL_VALUE / math.log1p(rel_error)) ** 2
    return Goal(_VARIANCE, max(runs, _LEAST_RUNS), _LEAST_RUNS, rel_error)


def estimate_count(ledger: RunLedger, rel_error: float) -> Count:
    """Z to within `rel_error` at 95%, or a BudgetError."""
    setting = choose_setting(ledger, counting_goal(rel_error))
    while True:
        weights = _run_until_narrow(ledger, setting, rel_error)
        if weights.spread <= _MOST_SPREAD and ledger.trusts(weights):
            break
        finding = ledger.finding(setting, weights)
        setting = ledger.resized(setting, max(3, weights.dilution(_LEAST_RUNS)))
        ledger.afford(_LEAST_RUNS * setting.run_work, finding)
    log, half = weights.log_mean, weights.half_width
    reason = (
        f"within {100 * math.expm1(half):.2g}% at 95%, from {weights.runs:,} independent "
        f"{setting} of the switching sampler (Pareto k = {weights.tail_index:.2f})"
    )
    return Count(log, (log - half, log + half), Guarantee("estimated", None, reason), NAME)


def _run_until_narrow(ledger: RunLedger, setting: Setting, rel_error: float) -> Weights:
    """Stop early if the weights are too uneven to be worth going on with."""
    logs, more = np.empty(0), _LEAST_RUNS
    finding = f"it takes many {setting} to come within {100 * rel_error:g}%"
    ledger.afford(more * setting.run_work, finding)
    while True:
        ledger.runtime.begin("switching: counting", more * setting.run_work)
        logs = np.concatenate([logs, ledger.run(setting, more).log_weights])
        weights = Weights(logs)
        ledger.note(weights)
        missing = weights.runs * ((weights.half_width / math.log1p(rel_error)) ** 2 - 1)
        if missing <= 0 or weights.spread > _MOST_SPREAD:
            return weights
        ledger.afford(missing * setting.run_work, finding, doubt=1.3)
        # Few, large rounds leave little room to stop on a lucky stretch.
        more = math.ceil(min(missing + weights.runs / 20, weights.runs))
        more = min(more, math.ceil((ledger.limit - ledger.spent) / setting.run_work))
