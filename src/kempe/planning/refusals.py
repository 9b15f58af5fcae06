"""The error for a part that no method can solve, with each method's reason as data and words."""

import math
from typing import Any

from kempe import errors
from kempe.methods.base import Job
from kempe.model.results import LEVELS
from kempe.planning.tree import Candidate, Leaf, Node, leaves_of
from kempe.runtime import SECOND

# A forecast that is called sure can still be a little low.
_MARGIN = 1.2
# A rough forecast of this many times the limit is no basis for advice.
_HOPELESS = 100
# A refusal has the first of these kinds that any of its methods gave.
_KINDS = (
    errors.ChecksFailedError,
    errors.TooExpensiveError,
    errors.OutOfMemoryError,
    errors.NotApplicableError,
)


def duration(work: float) -> str:
    """Format `work`, in nanoseconds of one core, as a time with two digits, such as "3.5 min"."""
    seconds = work / SECOND
    for unit, length in (("days", 86400), ("h", 3600), ("min", 60), ("s", 1)):
        if seconds >= (2 * length if length > 1 else 0.995):
            return f"{float(f'{seconds / length:.2g}'):,g} {unit}"
    return f"{float(f'{seconds * 1000:.2g}'):,g} ms"


def refusal(leaf: Leaf, best: Any = None) -> errors.BudgetError:
    """Make the BudgetError for a part of the problem that no method solved within the budget.

    It lists each method's reason, and carries `best`, a result that fell short, if there is one.
    """
    request, attempts, reasons, needs = leaf.request, [], {}, []
    for each in leaf.candidates:
        if why := _reason(each, request.job):
            attempts.append(errors.Attempt(each.way.name, each.level, why.cause, str(why)))
            applies = each.ran or why.work is not None
            needs += [why.work] if why.work else []
            reasons[f"{each.way.name} ({each.level}): {why}"] = applies
    where = f" on a part of {request.problem.n:,} vertices" if request.depth else ""
    wanted = "a result"
    if request.require in LEVELS[2:]:
        wanted += f" that is {request.require}" + " or better" * (request.require != LEVELS[-1])
    # Why the other methods do not apply matters only when none does.
    told = [reason for reason, applies in reasons.items() if applies] or list(reasons)
    tried = f". Tried: {'; '.join(told)}" if told else ""
    causes = {attempt.cause for attempt in attempts}
    kind = next((kind for kind in _KINDS if kind.cause in causes), errors.NotApplicableError)
    message = f"no method gave {wanted}{where} within the budget{tried}"
    return kind(message, best, attempts, work=min(needs, default=None))


def _reason(candidate: Candidate, job: Job) -> errors.BudgetError | None:
    """The error that says why a candidate gave no answer, or None if there is nothing to say."""
    if candidate.refusal or candidate.work == math.inf:
        return candidate.refusal if str(candidate.refusal or "") else None
    reason = f"it would take about {duration(candidate.work)}"
    if not candidate.sure and candidate.work < _HOPELESS * job.limit:
        reason += f" (budget={_budget_for(candidate.work, job):g} lets it try, but it may fail)"
    return errors.TooExpensiveError(reason, work=candidate.work)


def sure_budget(plan: Node) -> float | None:
    """A larger `budget` at which every part of `plan` has a method with a reliable forecast.

    It covers the cheapest such methods with a margin. Return None if some part has none, or if the
    present budget already covers them.
    """
    work = sum(min(map(_sure_work, leaf.candidates), default=math.inf) for leaf in leaves_of(plan))
    job = plan.request.job
    return _budget_for(work, job) if job.limit < _MARGIN * work < math.inf else None


def _budget_for(work: float, job: Job) -> float:
    """The `budget` argument that would let `job` spend `work` nanoseconds, with a margin.

    It is rounded up to two significant digits.
    """
    budget = job.budget * _MARGIN * work / job.limit
    digits = 1 - math.floor(math.log10(budget))
    return round(math.ceil(budget * 10.0**digits) / 10.0**digits, digits)


def _sure_work(candidate: Candidate) -> float:
    # A method that refused to plan may know what it lacks, as for the memory of its tables.
    if candidate.refusal and not candidate.ran:
        return candidate.refusal.work or math.inf
    return candidate.work if candidate.sure else math.inf
