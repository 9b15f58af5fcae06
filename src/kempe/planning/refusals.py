"""What a refusal says: what was tried, and what would work."""

import math
from collections.abc import Sequence

from kempe.methods.registry import AUTO
from kempe.model.results import LEVELS
from kempe.planning.choosing import methods_for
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
    cheapest = min((candidate.work for candidate in candidates), default=math.inf)
    if cheapest < math.inf:
        remedies.append(
            f"a budget {math.ceil(1.2 * cheapest / request.job.limit):,} times as large"
        )
    too_weak = LEVELS[: LEVELS.index(request.require)]
    if weaker := [method for method in methods_for(request) if method.level in too_weak]:
        reasons.append(f"{weaker[-1].name} gives no more than {weaker[-1].level}")
        remedies.append(f'require="{weaker[-1].level}"')
    if request.method != AUTO:
        remedies.append(f'method="{AUTO}"')
    if not remedies:
        remedies = ["a larger budget", "more colors (explain says how many)"]
    return (
        f"no method gave {wanted}{where} within the budget. "
        f"Tried: {'; '.join(reasons)}. Try {', or '.join(remedies)}"
    )
