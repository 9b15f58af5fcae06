"""Estimated counts and samples, by sequential Monte Carlo: independent runs with unbiased weights.

Switching and annealing make the runs. They share the tuning, the intervals, the rejection step and
the cross-check by other estimators. docs/estimates.md has the proofs.
"""

from functools import partial
from types import ModuleType
from typing import Any

from kempe.errors import BudgetError
from kempe.evidence.claims import Basis, Claim
from kempe.evidence.suspects import has_no_suspects
from kempe.evidence.turn import Turn
from kempe.methods.base import Job, Method, StatisticalOffer
from kempe.methods.estimation.annealing import estimators as annealing
from kempe.methods.estimation.counting import Counting
from kempe.methods.estimation.cross_check import cross_checked
from kempe.methods.estimation.ledger import RunLedger
from kempe.methods.estimation.sampling import TAIL_WORK, Sampling
from kempe.methods.estimation.switching import estimators as switching
from kempe.methods.estimation.tuning import Estimator
from kempe.model.problem import POTTS, Feature, Problem
from kempe.structure.degeneracy import slack_order


def _offer(family: ModuleType, counts: bool, problem: Problem, job: Job) -> StatisticalOffer[Any]:
    """Offer an estimated count if `counts`, or else samples, by sequential Monte Carlo.

    `family` is the `estimators` module of switching or of annealing, which forecasts and tunes
    runs.
    """
    task = Counting(job.rel_error) if counts else Sampling(job.eps, job.size)

    def run(turn: Turn) -> Claim[Any]:
        ledger = RunLedger(turn)
        ledger.runtime.begin(f"{family.NAME}: pilot")
        try:
            estimator, measure = family.quickest(ledger, task.goal), partial(task.measure, ledger)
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

    work = family.predicted_work(problem, task.goal) + TAIL_WORK * (not counts)
    return StatisticalOffer(work, family.SUMMARY, run, partial(_is_easy, problem))


def _is_easy(problem: Problem) -> bool:
    """Whether no vertex shows signs of several phases, and greedy coloring cannot get stuck."""
    return has_no_suspects(problem) and slack_order(problem.hard, 1) is not None


def _other_estimators(estimator: Estimator) -> list[Estimator]:
    """Estimators to cross-check the given one, which reach the target by other distributions.

    They are switching in other vertex orders, and annealing outward from a root. Uniform annealing
    is added unless the given estimator anneals.
    """
    ledger = estimator.ledger
    by_switching = () if ledger.problem.has_rules else switching.other_estimators(ledger)
    others = [*by_switching, *annealing.fronts(ledger)]
    is_annealing = estimator.setting.method == annealing.NAME
    return others if is_annealing else [*others, annealing.plain(ledger)]


def _method(family: ModuleType, *features: Feature) -> Method:
    tasks = partial(_offer, family, False), partial(_offer, family, True)
    return Method(family.NAME, "estimated", *tasks, supports=frozenset(features))


METHODS = _method(switching, *POTTS), _method(annealing, *POTTS, Feature.SUMS, Feature.GAPS)
