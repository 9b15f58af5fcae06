"""Exact answers under rules by the transfer-matrix method: dynamic programming on running totals.

Vertices are colored in sequence, and a state holds the partial sums of the rules that have been
begun but not finished. It suits few colors and few such rules at once, as in a sequence of trials
or one stratification.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from kempe.errors import BudgetError, OutOfMemoryError, TooExpensiveError
from kempe.methods.base import Job, Method, Offer
from kempe.methods.rejection.class_sizes import class_sizes
from kempe.methods.transfer.layers import NAME, STEP_WORK, ForwardPass
from kempe.model.problem import RULES, Feature, Problem, fact
from kempe.model.results import Count
from kempe.runtime import SECOND, Runtime
from kempe.structure.obstacles import no_coloring

_SUMMARY = "dynamic programming on the rules' running totals"
# The work of sorting the vertices into classes.
_VERTEX_WORK, _CELL_WORK = 1500, 50
_WIDEST_FRONTIER = 20
# The first steps are taken to forecast the rest, for this share of the limit, within bounds.
_TRIAL_SHARE, _LEAST_TRIAL, _MOST_TRIAL = 1 / 300, SECOND / 200, SECOND / 20


def _too_many(work: float) -> BudgetError:
    reason = "the rules' running totals take too many values"
    return TooExpensiveError(reason, work=work) if work < math.inf else OutOfMemoryError(reason)


_forward = fact(ForwardPass)


def _frontier(problem: Problem) -> int:
    """The vertex separation of the order 0, 1, ..., not counting vertices with one allowed color.

    That is the most vertices, up to any point of the order, that have a neighbor beyond it.
    """
    graph = problem.graph
    waiting = np.flatnonzero((graph.degrees > 0) & (problem.list_sizes > 1))
    lasts = np.maximum(graph.indices[graph.indptr[waiting + 1] - 1], waiting)
    changes = np.bincount(waiting, minlength=graph.n) - np.bincount(lasts, minlength=graph.n)
    return int(changes.cumsum().max())


def _offer(answer: Callable[[ForwardPass], Any], problem: Problem, job: Job) -> Offer[Any]:
    if _frontier(problem) > _WIDEST_FRONTIER:
        raise _too_many(math.inf)
    if problem.n * (_VERTEX_WORK + _CELL_WORK * problem.q) > job.limit / 10 + _LEAST_TRIAL:
        raise TooExpensiveError("even estimating its work would take too long")
    forward = _forward(problem)
    if STEP_WORK * forward.steps.classes.size > job.limit:
        raise TooExpensiveError("it would take too many steps")
    trial = min(max(_TRIAL_SHARE * job.limit, _LEAST_TRIAL), _MOST_TRIAL)
    # An early forecast is rough, so it must be far beyond the limit to end the trial.
    for effort, margin in ((trial / 16, 0.002), (trial / 4, 0.05), (trial, 2)):
        forward.advance(effort, 2 * effort, Runtime())
        if (work := forward.forecast(margin)) > job.limit and not forward.finished:
            raise _too_many(work)

    def run(key: np.uint64, limit: float, runtime: Runtime) -> Any:
        runtime.begin("summing over running totals", work)
        while not forward.finished:
            fits = forward.advance(1.5 * forward.work + _LEAST_TRIAL, limit, runtime)
            if not forward.finished and ((needed := forward.forecast()) > limit or not fits):
                raise _too_many(needed)
        if not len(forward.states):
            raise no_coloring(problem, f"an exact count found none{problem.keeping_rules}")
        return answer(forward)

    rows_work = job.size * forward.steps.row_work * (answer is ForwardPass.sampler)
    return Offer(work + rows_work, _SUMMARY, run, forward.finished)


def _offer_count(problem: Problem, job: Job) -> Offer[Count]:
    alike = not (problem.graph.m or problem.has_lists or len(problem.log_weights) > 1)
    if not (alike and problem.only_quotas and problem.quotas and not problem.quotas.loads.size):
        return _offer(ForwardPass.count, problem, job)
    sizes, reason = class_sizes(problem), "a sum of multinomial coefficients"
    if sizes.work > job.limit:
        raise TooExpensiveError("the quotas allow too many class sizes")
    digits = partial(sizes.count, 60 * SECOND * job.budget) if problem.is_uniform else None
    return Offer(
        sizes.work, reason, lambda *_: Count.exactly(sizes.tables[2], digits, NAME, reason)
    )


METHOD = Method(
    NAME,
    "exact",
    sample=partial(_offer, ForwardPass.sampler),
    count=_offer_count,
    marginals=partial(_offer, ForwardPass.marginals),
    supports=frozenset({Feature.LISTS, Feature.WEIGHTS, Feature.SUMS, Feature.GAPS}),
    needs=RULES,
)
