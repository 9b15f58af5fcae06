"""Allocate work among competing methods, trading cost against the strength of the guarantee.

Forecasts are rough, so the methods form a portfolio with restarts: the limit of each run, or
*turn*, follows the rivals' estimates, and a method that is stopped has its own estimate raised.
*Work* is counted in estimated nanoseconds of one core and never read from the clock, so a seed
always gives the same result.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

from kempe.errors import BudgetError, TooExpensiveError
from kempe.methods.base import Method
from kempe.planning.tree import Candidate, Leaf, Request
from kempe.reductions.base import Reduction
from kempe.runtime import SECOND

# A stronger guarantee with a sure forecast is worth this much, or this multiple of the cheapest.
_SURE_WORK, _PREMIUM = SECOND, 3.0
# One that only a run can confirm is worth this much, and this share of its weaker rival's estimate.
_TRIAL_WORK, _RIVAL_SHARE = SECOND / 10, 1 / 2
# Twins and hubs make bottlenecks that mislead statistics, so a split is worth this much more.
_SPLIT_PREMIUM = 3.0
# A turn may take this many times the method's estimate, or that of its best rival.
_PATIENCE = 3.0
# A method that was stopped is taken to need at least this many times the work that it was given.
_GROWTH = 2.0
# One that itself expects to need this many times the whole limit gets no further turn.
_HOPELESS = 30
# Past this share of the limit a turn gets all of it, since a restart would waste too much.
_LAST_TURN = 1 / 4
# An exact part keeps the share of so cheap an estimate, in case its method fails.
_LEAST_ESTIMATE = SECOND / 1000


def quick_limit(request: Request) -> float:
    """The forecast, in nanoseconds, below which an exact method is used without asking others."""
    return min(_always_worth(request, _SURE_WORK), _SURE_WORK)


def _always_worth(request: Request, work: float) -> float:
    # Users hope for exact counts and marginals, so those may take the whole budget.
    return request.share * (work if request.task == "sample" else request.job.limit)


def worth(way: Method | Reduction, request: Request, rivals: Sequence[Candidate]) -> float:
    """The highest reliable forecast, in nanoseconds, at which `way` is preferred to `rivals`.

    A stronger guarantee is worth a fixed allowance, or _PREMIUM times the cheapest rival that is
    not unchecked. It is never worth more than the request's limit or a reliable exact rival's cost.
    """
    cheapest = min((each.work for each in rivals if each.strength), default=math.inf)
    exact = [each.work for each in rivals if each.level == "exact" and each.sure]
    premium = 1.0 if isinstance(way, Method) else _SPLIT_PREMIUM
    useful = max(premium * _always_worth(request, _SURE_WORK), _PREMIUM * cheapest)
    return max(min(useful, request.job.limit, *exact), min(1.0, request.job.limit))


def _share(candidate: Candidate, request: Request, rivals: Sequence[Candidate]) -> float:
    """The highest forecast, in nanoseconds, at which `candidate` is preferred to weaker rivals.

    If only a run can confirm its forecast, that is a small allowance plus a share of the cheapest
    forecast among the `rivals` with a weaker guarantee, other than the unchecked.
    """
    if candidate.sure or candidate.branch:
        return worth(candidate.way, request, rivals)
    weaker = [each.work for each in rivals if 0 < each.strength < candidate.strength]
    return _always_worth(request, _TRIAL_WORK) + _RIVAL_SHARE * min(weaker, default=math.inf)


def best_first(request: Request, candidates: Sequence[Candidate]) -> list[Candidate]:
    """Sort candidate methods into the order in which to try them.

    First come those whose guarantee is worth its forecast cost, strongest first, and then the
    others, cheapest first. Unchecked methods follow, and last those that exceed the request's
    limit.
    """

    def place(each: Candidate) -> tuple[bool, bool, int, float]:
        strength = each.strength if each.work <= _share(each, request, candidates) else -1
        return each.work > request.job.limit, not each.strength, -strength, each.work

    return sorted(candidates, key=place)


def turn_limit(leaf: Leaf, limit: float) -> float:
    """The nanoseconds, out of `limit`, that a leaf's first candidate may spend in its next run.

    It is a few times its own forecast or its cheapest rival's, and less for an unreliable forecast
    of a stronger guarantee. It is all of `limit` if no rival fits, or if a restart would waste
    much.
    """
    (first, *others), request = leaf.candidates, leaf.request
    group = first.way.fails_with
    rivals = [
        each.work
        for each in others
        if each.strength and not (group and group == each.way.fails_with)
    ]
    # The rivals of a quick candidate have not been asked yet.
    rival = 0.0 if leaf.quick and not first.sure else min(rivals, default=math.inf)
    if first.branch or rival > limit:
        return limit
    work = _TRIAL_WORK + _PATIENCE * max(first.work, rival, _SURE_WORK * first.sure)
    if not first.sure and first.work <= (share := _share(first, request, others)):
        work = min(work, share)
    return limit if work > _LAST_TURN * limit else work


def after_turn(first: Candidate, refusal: BudgetError, given: float, limit: float) -> Candidate:
    """Return the candidate `first` with a new forecast, after its run ended in `refusal`.

    The run had `given` of the `limit` nanoseconds open to it. The forecast becomes infinite unless
    it merely ran out of time and more is available. Its own estimate of its need is too rough to
    rule it out, so the forecast is capped at half of `limit`, which leaves it a last run.
    """
    work, needed = math.inf, refusal.work or 0.0
    if refusal.cause == TooExpensiveError.cause and given < limit and needed < _HOPELESS * limit:
        work = min(max(_GROWTH * given, needed), limit / 2)
    return replace(first, work=work, refusal=refusal.with_traceback(None), ran=True)


def variance_share(leaf: Leaf) -> float:
    """A leaf's unnormalized share of the variance allowed in ln Z, by Neyman allocation.

    It is the square root of its forecast cost times the number of copies of its part. An exact leaf
    counts as a very cheap one.
    """
    work = 0.0 if leaf.level == "exact" else leaf.work
    return math.sqrt(leaf.request.copies * max(work, _LEAST_ESTIMATE))
