"""Advice for a refused call: the smallest change of each argument that a trial shows to work.

Each argument is searched by doubling and then bisection. A trial is the changed call itself, with
the same seed and a part of the budget, and all trials together have a bounded share of work.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from kempe.errors import BudgetError, KempeError, NoColoringError
from kempe.methods.registry import AUTO
from kempe.model.problem import MAX_COLORS
from kempe.model.results import LEVELS
from kempe.planning.tree import Request
from kempe.runtime import Runtime, costs
from kempe.runtime.work import Meter

# All trials may spend this share of the default budget or of a larger one, but at most so many
# times a small one.
_ALL_TRIALS, _MOST_TIMES = 1 / 5, 16
# One trial may spend this share of what is left, so the search always has something.
_ONE_TRIAL = 1 / 2
_LOG_ERRORS = 0.5, 5.0, 50.0

Perform = Callable[[Request, Runtime], Any]
Remedy = Mapping[str, Any]


class _Trials:
    """Retries a refused call with changed arguments, on one thread so that work is repeatable."""

    def __init__(self, request: Request, perform: Perform, runtime: Runtime) -> None:
        self.request, self._perform, self._meter = request, perform, Meter(runtime.advance)
        self._unit = request.job.limit / request.job.budget
        budget = request.job.budget
        self._total = min(_ALL_TRIALS * max(budget, 1), _MOST_TIMES * budget) * self._unit

    @property
    def budget(self) -> float:
        """The largest budget that the next trial may have."""
        return _ONE_TRIAL * max(self._total - self._meter.work, self._total / 30) / self._unit

    def works(self, budget: float | None = None, **changes: Any) -> bool:
        request = replace(self.request, **changes)
        if request.problem is None:
            return False
        budget = min(budget or request.job.budget, self.budget)
        job = replace(request.job, budget=budget, limit=budget * self._unit)
        # Planning reports no work, and may take a small share of the limit.
        items = request.problem.n + request.problem.graph.m
        self._meter.work += costs.PLANNING_ITEM * items + job.limit / 20
        try:
            # A count of 0 is an answer, but no advice should lead to one.
            return bool(self._perform(replace(request, job=job), Runtime(progress=self._meter)))
        except NoColoringError as proof:
            # For the user's own problem, a proof is better than any advice.
            if request.problem is self.request.problem:
                raise proof from None
        except (BudgetError, MemoryError):
            pass
        return False


def with_advice(perform: Perform, request: Request, runtime: Runtime) -> Any:
    """The result of `perform`, or its refusal with the changes that would make it succeed."""
    try:
        return perform(request, runtime)
    except BudgetError as error:
        runtime.begin("refused: looking for a change that works")
        remedies = list(_remedies(_Trials(request, perform, runtime), error.remedies))
        message = " ".join([f"{error}.", *(_in_words(remedy) for remedy in remedies)])
        raise type(error)(message, error.best, error.attempts, remedies) from None


def _remedies(trials: _Trials, foreseen: Sequence[Remedy]) -> Iterator[Remedy]:
    """Yield the changes of arguments that make the call succeed in a trial.

    `foreseen` holds a budget that is sure to suffice by the forecasts, but is too large to try.
    """
    request = trials.request
    problem, job = request.problem, request.job
    if request.method != AUTO and trials.works(method=AUTO):
        yield {"method": AUTO}
    for level in reversed(LEVELS[1 : LEVELS.index(request.require)]):
        if trials.works(require=level):
            yield {"require": level}
            break
    most = int(trials.budget / job.budget) - 1
    if times := _least(lambda more: trials.works((1 + more) * job.budget), most):
        yield {"budget": (1 + times) * job.budget}
    else:
        yield from foreseen
    if problem.statement.restate:
        # Where rules are too tight, the colors are groups whose number the user cannot change.
        yield from [*_more_slack(trials)] or _more_colors(trials)
    for error in _LOG_ERRORS if request.task == "count" else ():
        looser = job.with_log_error(error)
        if error > (job.log_error or job.rel_error) and trials.works(job=looser):
            yield {"log_error": error}
            break
    one = replace(job, size=1, decomposition=None)
    unchecked: Remedy = {"require": LEVELS[0], "method": "search", "job": one}
    if request.task == "sample" and request.require != LEVELS[0] and trials.works(**unchecked):
        yield {"require": LEVELS[0]}


def _more_slack(trials: _Trials) -> Iterator[Remedy]:
    """Yield the least slack that works, if any does.

    It is in percent if the user's slack is or if there are loads, and otherwise in vertices.
    """
    problem = trials.request.problem
    given, in_percent = problem.slack, isinstance(problem.slack, str) or problem.sums.has_loads

    def slack(more: int) -> float | str:
        if isinstance(given, str):
            return f"{float(given.rstrip('% ')) + more:g}%"
        return f"{more}%" if in_percent else (given or 0) + more

    most = (100 if in_percent else problem.n) * any(each.widens for each in problem.sums.sources)
    if more := _least(lambda k: trials.works(problem=problem.restated(slack=slack(k))), most):
        yield {"slack": slack(more)}


def _more_colors(trials: _Trials) -> Iterator[Remedy]:
    problem = trials.request.problem

    def works(more: int) -> bool:
        with suppress(KempeError):
            wider = problem.restated(q=problem.q + more)
            # More colors are of no use if every vertex has a list of its own.
            if wider and wider.list_sizes.sum() > problem.list_sizes.sum():
                return trials.works(problem=wider)
        return False

    reach = int(problem.edge_gaps.max(initial=1)) if problem.has_gaps else 1
    most = min(4 * reach * (problem.graph.max_degree + 1), MAX_COLORS - problem.q)
    if more := _least(works, most):
        yield {"colors": problem.q + more}


def _least(works: Callable[[int], bool], most: int) -> int | None:
    """The least number from 1 to `most` that works, to within a sixteenth; None if none does."""
    fails, good = 0, 1
    while good <= most and not works(good):
        fails, good = good, 2 * good
    if good > most:
        return None
    while good - fails > max(good // 16, 1):
        middle = (fails + good) // 2
        fails, good = (fails, middle) if works(middle) else (middle, good)
    return good


def _in_words(remedy: Remedy) -> str:
    ((name, value),) = remedy.items()
    if value == LEVELS[0]:
        return (
            f'For valid colorings with no claim about their law, pass require="{value}"; '
            "for just one, use kempe.color."
        )
    change = f'{name}="{value}"' if isinstance(value, str) else f"{name}={value:.12g}"
    return f"With {f'{value:,} colors' if name == 'colors' else change} this call succeeds."
