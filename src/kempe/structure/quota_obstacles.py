"""Cheap proofs that the quotas cannot be met, told in the user's own terms."""

from kempe.model.problem import Problem


def quota_obstacle(problem: Problem) -> str | None:
    """A reason why no assignment meets the quotas, if a quick search finds one."""
    total, needed, room = problem.total_load, int(problem.lows.sum()), int(problem.highs.sum())
    supply = f"the loads add up to {total:,}" if problem.has_loads else f"there are {total:,}"
    unit = "" if problem.has_loads else " vertices"
    if needed > total:
        return f"the quotas need at least {needed:,}{unit} in all, but {supply}"
    if room < total:
        return f"the quotas have room for at most {room:,}{unit} in all, but {supply}"
    return None
