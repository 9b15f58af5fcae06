"""Choosing among estimators by pilot runs, which fix all that the later runs will do."""

import math
from dataclasses import dataclass

import numpy as np

from kempe.evidence.conditions.importance_weights import ImportanceWeights, Trial
from kempe.evidence.thresholds import CONFIRMING_SPREAD
from kempe.methods.estimation.ledger import RunLedger, why_not
from kempe.methods.estimation.runs import Runs, RunSetting

# A trial is cut short when it has done this many times its expected work.
TRIAL_RUNS, _TRIAL_PATIENCE = 16, 3
# A spread below this is inversely proportional to a run's work, so one trial predicts any size.
SETTLED = 0.8
# What a trial's spread is taken to be if its runs died or missed what others found.
_UNSETTLED = 4.0
# A trial's forecast can be too high by this factor.
_DOUBT = 3.0
# A pilot does not give up on a forecast before it has spent this share of its limit.
_EARLY = 1 / 300
_FINAL_SHARE = 1 / 12
# Runs that would take more than this share of the work left are made up to so many times smaller.
_THRIFT = (0.2, 2.0), (0.6, 3.0)


@dataclass(frozen=True)
class Goal:
    """A plan for the runs that produce an answer, after the pilot runs that tune them.

    It needs about `runs` runs if their importance weights have the relative variance `variance`.
    """

    variance: float
    runs: float
    # The runs that are needed however little their weights vary.
    least_runs: float

    def work(self, run_work: float, variance: float) -> float:
        """The total cost of reaching this precision, in the unit of `run_work`.

        One run costs `run_work` and has weights of relative variance `variance`. Enlarging a run is
        assumed to divide that variance in proportion.
        """
        return run_work * max(self.least_runs, self.runs * variance / self.variance)


class Estimator:
    """A sequence of distributions that ends at the target, with run parameters tuned by trials.

    A trial is a small batch of pilot runs, and `setting` holds the current parameters.
    """

    def __init__(self, ledger: RunLedger, setting: RunSetting) -> None:
        self.ledger, self.setting = ledger, setting
        # The last one, if it was complete.
        self.trial: Trial | None = None

    def tuned(self, run_work: float) -> RunSetting:
        """The run parameters for the next trial, sized to about `run_work` nanoseconds a run."""
        return self.setting.resized(run_work / self.setting.run_work)

    def learn(self, runs: Runs) -> None:
        """Adapt the tuning to the runs just made with `setting`, which may have been cut short."""

    def variants(self) -> list["Estimator"]:
        """New variants of this estimator that its last trial suggests trying. None is repeated."""
        return []

    def try_out(self, run_work: float) -> None:
        """Make `TRIAL_RUNS` pilot runs of about `run_work` nanoseconds each, and learn from them.

        It does nothing if the smallest possible run costs over twice that.
        """
        ledger, setting = self.ledger, self.tuned(run_work)
        if setting.run_work <= 2 * run_work:
            self.setting = setting
            runs = ledger.run(setting, TRIAL_RUNS, ledger.recorded, _TRIAL_PATIENCE)
            self.learn(runs)
            self.trial = None
            if len(runs.log_weights) == TRIAL_RUNS:
                self.trial = ledger.evidence.add(self.setting, runs.log_weights, runs.rows)

    @property
    def weights(self) -> ImportanceWeights | None:
        return self.trial.weights if self.trial else None

    @property
    def spread(self) -> float:
        """The variance of the log weights in the last trial, or infinity without a usable one.

        It is raised if their mean is below the lower bound on ln Z that any trial has given.
        """
        weights, bound = self.weights, self.ledger.evidence.lower_bound
        if weights is None or weights.alive.size < 2:
            return math.inf
        shown = max(weights.spread, 2 * (bound - weights.alive.mean()))
        return max(shown, _UNSETTLED) if weights.contradict(bound) else shown

    @property
    def is_precise(self) -> bool:
        """Whether the variance of its log weights is low enough to confirm another estimator."""
        return self.spread <= CONFIRMING_SPREAD

    @property
    def cost(self) -> float:
        """The variance of the log weights times the cost of a run: the inverse of efficiency."""
        return (self.spread + 0.01) * self.setting.run_work

    def rank(self) -> tuple[float, float]:
        return self.cost, -self.weights.lower_bound if self.weights else math.inf

    def is_outclassed_by(self, best: "Estimator") -> bool:
        """Whether `best` has a moderate variance, and is over four times as efficient in trials."""
        return self.trial is not None and best.spread < _UNSETTLED and self.cost > 4 * best.cost

    def least_work(self, goal: Goal) -> float:
        """An optimistic estimate of the nanoseconds to reach `goal`'s precision; 0 if untried."""
        if self.weights is None:
            return 0.0
        if self.spread == math.inf:
            return goal.work(self.setting.run_work, _UNSETTLED)
        # A few very light runs inflate the spread, and more work soon cures those.
        skew = 2 * (self.weights.log_mean - float(np.median(self.weights.alive)))
        return goal.work(self.setting.run_work, min(self.spread, max(skew, _UNSETTLED)))

    def setting_for(self, goal: Goal, least: float = 1 / 8) -> RunSetting:
        """The run parameters, resized so that the weights have about the variance `goal.variance`.

        Runs are smaller if the budget is tight, but at least `least` times their present size.
        """
        wanted = self.spread / goal.variance
        # Where the budget is tight, smaller runs may still pass the same checks.
        factor, affordable = wanted, self.ledger.left / (goal.least_runs * self.setting.run_work)
        for share, times in _THRIFT:
            factor = min(factor, max(share * affordable, wanted / times))
        # Far smaller runs than were tried might behave quite differently.
        return self.setting.resized(max(factor, least))


def best_of(
    ledger: RunLedger, estimators: list[Estimator], run_work: float, goal: Goal
) -> Estimator:
    """Choose the estimator with the least variance times cost, by racing pilot runs.

    Runs start at `run_work` estimated nanoseconds. Each round drops the poor estimators and
    quadruples that, until the best has a variance of ln W of at most `SETTLED`. Raise
    TooExpensiveError once the precision of `goal` looks beyond the ledger's limit.
    """
    ledger.afford(TRIAL_RUNS * run_work, "even its pilot runs would take too long")
    while True:
        best = min(estimators, key=Estimator.rank)
        for estimator in sorted(estimators, key=Estimator.rank):
            if estimator.is_outclassed_by(best):
                continue
            if estimator.trial is None or estimator.setting.run_work < run_work / 2:
                estimator.try_out(run_work)
                best = min(estimators, key=Estimator.rank)
        if best.spread <= SETTLED:
            return _after_longer_trials(best, estimators, goal)
        ledger.look_for_proof_of_none()
        finding = why_not(best.setting, best.weights)
        # The first trials are untuned, so they say little of what later ones will cost.
        if ledger.spent > _EARLY * ledger.limit:
            ledger.afford(min(each.least_work(goal) for each in estimators) / _DOUBT, finding)
        estimators = [
            estimator
            for estimator in estimators
            if estimator.least_work(goal) / _DOUBT <= ledger.left
            and not estimator.is_outclassed_by(best)
        ] or [best]
        estimators += [variant for estimator in estimators for variant in estimator.variants()]
        run_work *= 4
        ledger.afford_risk(len(estimators) * TRIAL_RUNS * run_work, finding)


def _after_longer_trials(best: Estimator, estimators: list[Estimator], goal: Goal) -> Estimator:
    """The most efficient estimator, after longer pilot runs if they cost little beside `goal`."""
    close = [each for each in estimators if each.trial and not each.is_outclassed_by(best)]
    work = _FINAL_SHARE * min(best.least_work(goal), best.ledger.left) / len(close)
    if work < 2 * TRIAL_RUNS * best.setting.run_work:
        return best
    for each in close:
        runs = max(TRIAL_RUNS, int(work / each.setting.run_work))
        each.trial = best.ledger.measure(each.setting, runs)
    return min(close, key=lambda each: each.spread * each.setting.run_work)
