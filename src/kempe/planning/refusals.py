"""What a refusal says: what was tried, and what would work."""

import math
from collections.abc import Sequence

from kempe.methods.registry import AUTO
from kempe.model.results import LEVELS
from kempe.planning.choosing import ask, methods_for
from kempe.planning.tree import Candidate, Request
from kempe.runtime import SECOND


def duration(work: float) -> str:
    """Work as the time that it takes one core, roughly."""
    seconds = work / SECOND
    for unit, length in (("days", 86400), ("h", 3600), ("min", 60), ("s", 1)):
        if seconds >= (2 * length if length > 1 else 0.995):
            return f"{float(f'{seconds / length:.2g}'):,g} {unit}"
    return f"{float(f'{seconds * 1000:.2g}'):,g} ms"


def refusal(request: Request, candidates: Sequence[Candidate]) -> str:
    """What was tried on a part, and what would work."""
    where = f" on a part of {request.problem.n:,} vertices" if request.depth else ""
    wanted = "a result"
    if request.require in LEVELS[2:]:
        wanted += f" that is {request.require}" + " or better" * (request.require != LEVELS[-1])
    reasons, remedies = [], []
    # Why the other methods do not apply matters only when none does.
    applying = [c for c in candidates if c.work < math.inf or c.ran]
    for candidate in applying or [c for c in candidates if c.refusal]:
        reason = candidate.refusal or f"it would take about {duration(candidate.work)}"
        reasons.append(f"{candidate.way.name} ({candidate.level}): {reason}")
    # Where only a run can tell the cost, a larger budget may just end in a later refusal.
    cheapest = min((c.work for c in candidates if c.sure), default=math.inf)
    if cheapest < math.inf:
        budget = request.job.budget * 1.5 * cheapest / request.job.limit
        remedies.append(f"budget={_rounded_up(budget):g}")
    too_weak = LEVELS[1 : LEVELS.index(request.require)]
    weaker = [
        ask(m, request, request.job.limit) for m in methods_for(request) if m.level in too_weak
    ]
    if able := [candidate for candidate in weaker if candidate.work <= request.job.limit]:
        reasons.append(f"{able[-1].way.name} gives no more than {able[-1].level}")
        remedies.append(f'require="{able[-1].level}"')
    if request.method != AUTO:
        remedies.append(f'method="{AUTO}"')
    tried = f". Tried: {'; '.join(reasons)}" if reasons else ""
    advice = f". Try {', or '.join(remedies)}" if remedies else ""
    return f"no method gave {wanted}{where} within the budget{tried}{advice}"


def _rounded_up(number: float) -> float:
    """To two significant digits."""
    unit = 10.0 ** (math.floor(math.log10(number)) - 1)
    return math.ceil(number / unit) * unit
