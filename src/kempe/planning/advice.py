"""Advice for a refused call, found by trying it: a number of colors that does work."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from kempe.errors import BudgetError, KempeError
from kempe.model.problem import MAX_COLORS
from kempe.model.results import LEVELS
from kempe.planning.choosing import make_plan
from kempe.planning.running import solve
from kempe.planning.tree import Request
from kempe.runtime import Runtime

# Each try has this share of the budget. After so many that ran, only sure plans are considered.
_SHARE, _MOST_RUNS = 1 / 25, 5


@contextmanager
def advising(
    request: Request, key: np.uint64, runtime: Runtime, wants_rows: bool = False
) -> Iterator[None]:
    """End any refusal with what else would work. A user who `wants_rows` may settle for any."""
    try:
        yield
    except BudgetError as error:
        remedies = []
        if q := colors_that_work(request, key, runtime):
            remedies.append(f"With {q:,} colors this call succeeds.")
        if wants_rows and request.require != LEVELS[0]:
            remedies.append(
                f'For valid colorings with no claim about their law, pass require="{LEVELS[0]}"; '
                "for just one, use kempe.color."
            )
        raise BudgetError(" ".join([f"{error}.", *remedies]), error.best) from None


def colors_that_work(request: Request, key: np.uint64, runtime: Runtime) -> int | None:
    """A larger q at which the call succeeds well within its budget, if one is found.

    Lists, weights and quotas say nothing of new colors, so with those there is no such advice.
    """
    problem, runs = request.problem, 0
    if not problem.interchangeable or problem.has_weights or problem.has_quotas:
        return None
    runtime.begin("refused: looking for a number of colors that works")
    job, step = replace(request.job, limit=_SHARE * request.job.limit), max(1, problem.q // 16)
    require = max(request.require, LEVELS[1], key=LEVELS.index)
    while (q := problem.q + step) <= MAX_COLORS and step <= 4 * (problem.graph.max_degree + 1):
        step *= 2
        try:
            wider = replace(problem, palette=range(q))
            plan = make_plan(wider, request.task, job, require, request.method)
            if plan.work > job.limit or (not plan.sure and (runs := runs + 1) > _MOST_RUNS):
                continue
            # A count of 0 is an answer, but more colors are no advice if they are still too few.
            if solve(plan, key, runtime).answer:
                return q
        except KempeError:
            continue
    return None
