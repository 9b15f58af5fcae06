"""Estimated counts and samples, by sequential Monte Carlo: independent runs with unbiased weights.

Switching and annealing make the runs. They share the tuning, the intervals, the rejection step and
the cross-check by other estimators. docs/estimates.md has the proofs.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from kempe.errors import BudgetError
from kempe.evidence.claims import Basis, Claim
from kempe.evidence.suspects import has_no_suspects
from kempe.evidence.turn import Turn
from kempe.methods.base import Job, Method, StatisticalOffer
from kempe.methods.estimation.annealing import estimators as annealing
from kempe.methods.estimation.annealing.runs import NAME as ANNEALING
from kempe.methods.estimation.counting import Counting
from kempe.methods.estimation.cross_check import cross_checked
from kempe.methods.estimation.ledger import RunLedger
from kempe.methods.estimation.sampling import TAIL_WORK, Sampling
from kempe.methods.estimation.switching import estimators as switching
from kempe.methods.estimation.switching.forecast import branching
from kempe.methods.estimation.switching.runs import NAME as SWITCHING
from kempe.methods.estimation.tuning import Estimator, Goal
from kempe.model.problem import POTTS, Feature, Problem
from kempe.structure.degeneracy import slack_order


@dataclass(frozen=True)
class _Family:
    """A family of estimators, with its forecast and the pilot that chooses among them."""

    name: str
    summary: Callable[[Problem], str]
    predicted_work: Callable[[Problem, Goal], float]
    quickest: Callable[[RunLedger, Goal], Estimator]

    def offer(self, counts: bool, problem: Problem, job: Job) -> StatisticalOffer[Any]:
        task = Counting(job.rel_error) if counts else Sampling(job.eps, job.size)

        def run(turn: Turn) -> Claim[Any]:
            ledger = RunLedger(turn)
            ledger.runtime.begin(f"{self.name}: pilot")
            try:
                estimator, measure = self.quickest(ledger, task.goal), partial(task.measure, ledger)
                switching.weigh_condensed_phase(ledger, estimator.setting.run_work)
                trial, agreeing = cross_checked(estimator, task.goal, measure, _other_estimators)
                remark = f"; there may be several phases, but {agreeing} other estimators agree"
                answer = task.result(ledger, trial, remark if agreeing else "")
            except BudgetError as error:
                # The best figure is a count, which is of no use to one who asked for samples.
                error.best = ledger.best_count() if counts else None
                raise
            rows, log_z = ledger.typical_rows, trial.weights.bounds
            return Claim(answer, Basis.WEIGHTED_RUNS, rows, log_z, confirmations=agreeing)

        work = self.predicted_work(problem, task.goal) + TAIL_WORK * (not counts)
        return StatisticalOffer(work, self.summary(problem), run, partial(_is_easy, problem))

    def method(self, *features: Feature) -> Method:
        tasks = partial(self.offer, False), partial(self.offer, True)
        return Method(self.name, "estimated", *tasks, supports=frozenset(features))


def _is_easy(problem: Problem) -> bool:
    """Whether there are no suspect vertices, and greedy coloring cannot reach a dead end."""
    return has_no_suspects(problem) and slack_order(problem.hard, 1) is not None


def _other_estimators(estimator: Estimator) -> list[Estimator]:
    """The estimators for a cross-check, which must differ in kind from the given one."""
    ledger = estimator.ledger
    by_switching = () if ledger.problem.has_rules else switching.other_estimators(ledger)
    others = [*by_switching, *annealing.fronts(ledger)]
    return others if estimator.setting.method == ANNEALING else [*others, annealing.plain(ledger)]


def _switching_summary(problem: Problem) -> str:
    return f"weighted runs, where Kempe chains branch by a factor of {branching(problem):.2g}"


def _annealing_summary(problem: Problem) -> str:
    return "weighted runs that cool from infinite temperature"


_SWITCHING = _Family(SWITCHING, _switching_summary, switching.predicted_work, switching.quickest)
_ANNEALING = _Family(ANNEALING, _annealing_summary, annealing.predicted_work, annealing.quickest)

METHODS = _SWITCHING.method(*POTTS), _ANNEALING.method(*POTTS, Feature.SUMS, Feature.GAPS)
