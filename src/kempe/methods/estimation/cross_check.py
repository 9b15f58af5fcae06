"""Confirm an estimate by other estimators, where the problem may have several phases.

Runs of one estimator share its blind spots: they can agree closely, and all miss the same phase.
"""

import math
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import product

import numpy as np

from kempe.errors import ChecksFailedError
from kempe.evidence import thresholds
from kempe.evidence.conditions.agreement import is_convincing, lead
from kempe.evidence.conditions.importance_weights import Trial
from kempe.methods.estimation.ledger import RunLedger, why_not
from kempe.methods.estimation.runs import RunSetting
from kempe.methods.estimation.tuning import TRIAL_RUNS, Estimator, Goal, best_of
from kempe.runtime import SECOND
from kempe.typing import Array

_SUSPICIOUS = math.log(thresholds.SUSPICIOUS)
_FRESH_RUNS, _MOST_FRESH_RUNS = 48, 1500
# Each estimator first gets this share of the estimate's own work, or this much.
_SHARE, _LEAST_WORK = 1 / 32, 0.002 * SECOND
# Rather than make runs this many times larger, it tries the other estimators.
_LARGEST_STEP = 16
# Four times the work cuts a large variance of ln W by about this factor.
_NEARLY = 8
_ATTEMPTS, _RETRIED_ESTIMATORS = 3, 3


def cross_checked(
    estimator: Estimator,
    goal: Goal,
    measure: Callable[[RunSetting], tuple[Trial, float | None]],
    make_others: Callable[[Estimator], list[Estimator]],
) -> tuple[Trial, int]:
    """Make the runs for an answer, and have other estimators confirm them if phases may differ.

    `measure` makes the runs, sized for `goal`, and returns them with None or a factor by which to
    enlarge them. Runs that are too uneven, or are refuted by an estimator from `make_others`, are
    redone larger or by a better estimator. Return the accepted runs, and how many others agree.
    """
    ledger, setting = estimator.ledger, estimator.setting_for(goal)
    others, refutations, uneven = cache(partial(make_others, estimator)), 0, 0
    while refutations < _ATTEMPTS:
        trial, factor = measure(setting)
        if setting.starts_disordered:
            ledger.compare_locked_vertices(trial)
        better: list[Estimator] = []
        if factor is not None:
            # A tail that stays heavy is often a phase that these runs meet late, and others early.
            uneven += 1
            is_due = uneven == 2 or (uneven == 1 and factor > _LARGEST_STEP)
            better = others() if is_due and ledger.compared.size else []
        elif ledger.compared.size:
            check = CrossCheck(ledger, trial)
            if (refuting := check.find_refutation(others())) is None:
                return trial, check.agreeing
            better = [other for other in others() if not check.shares_blind_spot(other, refuting)]
            refutations += 1
        else:
            return trial, 0
        if better := [other for other in better if other.setting.method == setting.method]:
            run_work = max(min(other.setting.run_work for other in better), setting.run_work / 16)
            setting = best_of(ledger, better, run_work, goal).setting_for(goal, least=1)
        else:
            setting = setting.resized(factor or 4)
        finding = why_not(trial.setting, trial.weights)
        ledger.afford_risk(goal.least_runs * setting.run_work, finding)
    raise ChecksFailedError("its estimators find different colorings, so there are hidden phases")


class CrossCheck:
    """Tests whether other estimators' runs find weight that one batch of runs, `trial`, missed."""

    def __init__(self, ledger: RunLedger, trial: Trial) -> None:
        self.ledger, self.trial, self.cells = ledger, trial, ledger.cell_weights(trial)
        self.agreeing = 0
        self._compared, self._suspicion = {trial}, np.zeros(self.cells.members.shape[1])

    def find_refutation(self, others: list[Estimator]) -> Trial | None:
        """Run the `others`, and return a batch that finds weight which this trial missed.

        Return None once enough of them agree with it. Raise a BudgetError if neither comes about.
        """
        ledger = self.ledger
        ledger.runtime.begin("checking by other estimators")
        finding = "there may be several phases, and too few other estimators confirm its runs"
        if len(others) < thresholds.CONFIRMATIONS:
            raise ChecksFailedError(finding)
        ledger.afford(1, finding)
        work = max(_SHARE * self.trial.weights.runs * self.trial.setting.run_work, _LEAST_WORK)
        work = min(work, ledger.left / (8 * len(others) + 1)) / TRIAL_RUNS
        # Small trials show an estimator where its moves or its steps should go, and what they cost.
        for other, share in product(others, (1 / 16, 1 / 4)):
            if other.setting.run_work < share * work:
                other.try_out(share * work)
        while True:
            for other in others:
                other.try_out(work)
            if refuting := next(self._refutations(), None):
                return refuting
            agreeing = [other for other in others if self._agrees(other)]
            self.agreeing += len(agreeing)
            if self.agreeing >= thresholds.CONFIRMATIONS:
                return None
            others = sorted((e for e in others if e not in agreeing), key=Estimator.rank)
            others, work = others[:_RETRIED_ESTIMATORS], 4 * work
            # More work is no great risk if enough estimators are nearly precise already.
            near = sum(other.spread <= _NEARLY * thresholds.CONFIRMING_SPREAD for other in others)
            is_likely = self.agreeing + near >= thresholds.CONFIRMATIONS
            afford = ledger.afford if is_likely else ledger.afford_risk
            afford(len(others) * TRIAL_RUNS * work or math.inf, finding)

    def shares_blind_spot(self, other: Estimator, refuting: Trial) -> bool:
        """Whether a precise estimator also missed the colorings that the `refuting` runs found."""
        if not other.is_precise or other.setting is refuting.setting:
            return False
        assert other.trial is not None
        is_ahead = lead(other.trial.weights, self.trial.weights) >= 1
        return not is_ahead and self._odds(other.trial).max() < _SUSPICIOUS

    def _odds(self, other: Trial) -> Array:
        return self.ledger.cell_weights(other).log_odds_above(self.cells)

    def _agrees(self, other: Estimator) -> bool:
        if other.trial is None or not other.is_precise:
            return False
        odds = self.cells.log_odds_above(self.ledger.cell_weights(other.trial))
        return not is_convincing(odds.max(), odds.size)

    def _refutations(self) -> Iterator[Trial]:
        for other in sorted(self.ledger.evidence.trials, key=lambda t: -t.weights.lower_bound):
            if other in self._compared:
                continue
            self._compared.add(other)
            odds = self._odds(other)
            # Several small trials can each have a run or two in one lost phase.
            self._suspicion += odds.clip(0)
            if is_convincing(odds.max(), odds.size):
                yield other
            elif (doubted := (odds > 0) & (self._suspicion >= _SUSPICIOUS)).any():
                if refuting := self._retest_cells(other.setting, doubted):
                    yield refuting
                self._suspicion[doubted] = 0

    def _retest_cells(self, setting: RunSetting, doubted: Array) -> Trial | None:
        """Test on fresh runs whether this trial underweights the sets of colorings in `doubted`.

        `doubted` is a mask over the cells of `CellWeights`. Return the fresh runs if they refute
        the trial or stay inconclusive, and None if they clear it.
        """
        again, more = None, _FRESH_RUNS
        while True:
            self.ledger.afford(more * setting.run_work, "its estimators seem to disagree")
            self._compared.add(again := self.ledger.measure(setting, more, again))
            odds, more = self._odds(again)[doubted], again.weights.runs
            if odds.max() <= 0:
                return None
            if more >= _MOST_FRESH_RUNS or is_convincing(np.logaddexp.reduce(odds), odds.size):
                return again
