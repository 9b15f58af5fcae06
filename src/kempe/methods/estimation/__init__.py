"""Estimated counts and samples, from independent runs whose weights are unbiased.

Switching and annealing make the runs. They share the pilot, the intervals, the rejection and the
checks by unlike routes. docs/estimates.md has the proofs.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from kempe.errors import BudgetError
from kempe.methods.base import Job, Method, Offer
from kempe.methods.estimation.annealing import routes as annealing
from kempe.methods.estimation.annealing.runs import NAME as ANNEALING
from kempe.methods.estimation.counting import Counting
from kempe.methods.estimation.ledger import RunLedger
from kempe.methods.estimation.pilot import Goal, Route
from kempe.methods.estimation.sampling import TAIL_WORK, Sampling
from kempe.methods.estimation.switching import routes as switching
from kempe.methods.estimation.switching.forecast import branching
from kempe.methods.estimation.switching.runs import NAME as SWITCHING
from kempe.methods.estimation.witnesses import corroborated
from kempe.model.problem import POTTS, Feature, Problem
from kempe.runtime import Runtime
from kempe.structure.degeneracy import slack_order
from kempe.structure.ordering import cannot_order


@dataclass(frozen=True)
class _Kind:
    """A kind of run: what it should cost, and how its pilot finds a route."""

    name: str
    summary: Callable[[Problem], str]
    predicted_work: Callable[[Problem, Goal], float]
    quickest_route: Callable[[RunLedger, Goal], Route]

    def offer(self, counts: bool, problem: Problem, job: Job) -> Offer[Any]:
        task = Counting(job.rel_error) if counts else Sampling(job.eps, job.size)

        def run(key: np.uint64, limit: float, runtime: Runtime) -> Any:
            ledger = RunLedger(problem, key, limit, runtime)
            runtime.begin(f"{self.name}: pilot")
            try:
                route, measure = (
                    self.quickest_route(ledger, task.goal),
                    partial(task.measure, ledger),
                )
                return task.result(
                    ledger, *corroborated(ledger, route, task.goal, measure, _unlike)
                )
            except BudgetError as error:
                # The best figure is a count, which is of no use to one who asked for samples.
                raise BudgetError(str(error), error.best if counts else None) from None

        work = self.predicted_work(problem, task.goal) + TAIL_WORK * (not counts)
        return Offer(
            work, self.summary(problem), run, sure=False, is_likely=partial(_is_easy, problem)
        )

    def method(self, *features: Feature) -> Method:
        tasks = partial(self.offer, False), partial(self.offer, True)
        return Method(self.name, "estimated", *tasks, supports=frozenset(features))


def _is_easy(problem: Problem) -> bool:
    """Whether runs should neither die nor need witnesses."""
    return cannot_order(problem) and slack_order(problem.hard, 1) is not None


def _unlike(ledger: RunLedger, route: Route) -> list[Route]:
    """Even cooling is often wrong where a problem orders, so it never bears itself out."""
    by_switching = () if ledger.problem.has_quotas else switching.unlike_routes(ledger)
    routes = [*by_switching, *annealing.fronts(ledger)]
    return routes if route.setting.method == ANNEALING else [*routes, annealing.even_route(ledger)]


def _switching_summary(problem: Problem) -> str:
    return f"weighted runs, where Kempe chains branch by a factor of {branching(problem):.2g}"


def _annealing_summary(problem: Problem) -> str:
    return "weighted runs that cool from infinite temperature"


_SWITCHING = _Kind(
    SWITCHING, _switching_summary, switching.predicted_work, switching.quickest_route
)
_ANNEALING = _Kind(
    ANNEALING, _annealing_summary, annealing.predicted_work, annealing.quickest_route
)

METHODS = _SWITCHING.method(*POTTS), _ANNEALING.method(*Feature)
