"""Advice for a refused call: the smallest change of each argument that a trial shows to work.

Each argument is searched by doubling and then bisection. A trial is the changed call itself, with
the same seed and a part of the budget. All trials together get a bounded share of the budget.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

from kempe.errors import BudgetError, KempeError, NoColoringError
from kempe.methods.registry import AUTO
from kempe.model.problem import MAX_COLORS
from kempe.model.results import LEVELS
from kempe.planning.refusals import sure_budget
from kempe.planning.running import Solver
from kempe.planning.tree import Request
from kempe.runtime import Runtime, costs
from kempe.runtime.work import Meter

# All trials may spend this share of the default budget or of a larger one, but at most so many
# times a small one.
_ALL_TRIALS, _MOST_TIMES = 1 / 5, 16
# A call that spent its whole budget leaves them only this share of that, as its user has waited.
_AFTER_LONG_WAIT = 1 / 4
# One trial may spend this share of what is left, so the search always has something.
_ONE_TRIAL = 1 / 3

Perform = Callable[[Request, Solver], Any]


class Remedy(NamedTuple):
    """A `value` for the argument `name` with which a refused call succeeds.

    `untested` is a smaller value that may also do, but whose trial ran out of budget, or None.
    """

    name: str
    value: Any
    untested: Any = None

    def __str__(self) -> str:
        if self.value == LEVELS[0]:
            return (
                f'For valid colorings with no claim about their law, pass require="{self.value}"; '
                "for just one, use kempe.color."
            )
        maybe = self.untested and f"; {self._with(self.untested)} may do too, but takes longer"
        return f"With {self._with(self.value)} this call succeeds{maybe or ''}."

    def _with(self, value: Any) -> str:
        if self.name == "colors":
            return f"{value:,} colors"
        return f'{self.name}="{value}"' if isinstance(value, str) else f"{self.name}={value:.12g}"


class _Retries:
    """Retries a refused call with changed arguments, on one thread so that its cost repeats.

    `perform` makes the call. `refused` is the solver that failed: the more it spent, the less the
    retries may.
    """

    def __init__(self, request: Request, perform: Perform, refused: Solver) -> None:
        self.request, self._perform = request, perform
        self._report, self._spent, job = refused.runtime.advance, 0.0, request.job
        self._unit = job.limit / job.budget
        total = min(_ALL_TRIALS * max(job.budget, 1), _MOST_TIMES * job.budget) * self._unit
        self._total = max(total - refused.spent / 2, _AFTER_LONG_WAIT * total)

    @property
    def budget(self) -> float:
        """The largest budget that the next retry may have, as a multiple of the default budget."""
        return _ONE_TRIAL * max(self._total - self._spent, self._total / 15) / self._unit

    def works(self, budget: float | None = None, **changes: Any) -> bool | None:
        """Retry the call with this `budget` and these `changes` to its request's fields.

        Return whether it succeeds, or None if it failed only because a retry gets less than the
        full budget. A proof that the user's own problem has no coloring is raised.
        """
        request, budget = replace(self.request, **changes), budget or self.request.job.budget
        if request.problem is None:
            return False
        tried = min(budget, self.budget)
        job = replace(request.job, budget=tried, limit=tried * self._unit)
        meter = Meter(self._report)
        solver = Solver(job.limit, Runtime(progress=meter))
        try:
            # A count of 0 is an answer, but no advice should lead to one.
            return bool(self._perform(replace(request, job=job), solver))
        except NoColoringError as proof:
            # For the user's own problem, a proof is better than any advice.
            if request.problem is self.request.problem:
                raise proof from None
        except BudgetError as error:
            if error.work and job.limit < error.work <= budget * self._unit:
                return None
        except MemoryError:
            pass
        finally:
            # Planning reports no work, and may take a small share of the limit.
            planning = costs.PLANNING_ITEM * (request.problem.n + request.problem.graph.m)
            self._spent += planning + job.limit / 20 + max(meter.work, solver.spent)
        return False


def with_advice(perform: Perform, request: Request, runtime: Runtime) -> Any:
    """Return `perform(request, solver)`, for a new solver with the request's budget.

    If it raises a BudgetError, search for changes of the arguments that make the call succeed, and
    raise the error again with those added.
    """
    solver = Solver(request.job.limit, runtime)
    try:
        return perform(request, solver)
    except BudgetError as error:
        runtime.begin("refused: looking for a change that works")
        foreseen = sure_budget(solver.plan) if solver.plan else None
        remedies = list(_remedies(_Retries(request, perform, solver), foreseen))
        message = " ".join([f"{error}.", *map(str, remedies)])
        changes = [{remedy.name: remedy.value} for remedy in remedies]
        raise type(error)(message, error.best, error.attempts, changes, error.work) from None


def _remedies(trials: _Retries, foreseen: float | None) -> Iterator[Remedy]:
    """Yield the changes of arguments that make a refused call succeed when it is retried.

    `foreseen` is a budget that is sure to suffice by the forecasts. It is advised untried if no
    retry with a larger budget succeeds.
    """
    request = trials.request
    problem, job = request.problem, request.job
    if request.method != AUTO and trials.works(method=AUTO):
        yield Remedy("method", AUTO)
    for level in reversed(LEVELS[1 : LEVELS.index(request.require)]):
        if trials.works(require=level):
            yield Remedy("require", level)
            break
    most = int(trials.budget / job.budget) - 1
    budgets = _least("budget", lambda more: (1 + more) * job.budget, trials.works, most)
    yield from budgets or ([Remedy("budget", foreseen)] if foreseen else [])
    if problem.statement.restate:
        # Where rules are too tight, the colors are groups whose number the user cannot change.
        yield from _more_slack(trials) or _more_colors(trials)
    if request.task == "count":
        yield from _larger_error(trials)
    one = replace(job, size=1, decomposition=None)
    unchecked: dict[str, Any] = {"require": LEVELS[0], "method": "search", "job": one}
    if request.task == "sample" and request.require != LEVELS[0] and trials.works(**unchecked):
        yield Remedy("require", LEVELS[0])


def _larger_error(trials: _Retries) -> list[Remedy]:
    """Find the least `log_error` of 50, 5 and 0.5 with which a refused count succeeds.

    Only values looser than the call's own are tried, from the largest down to the first failure.
    The list has one remedy or none.
    """
    job, found = trials.request.job, []
    for error in 50.0, 5.0, 0.5:
        if error <= (job.log_error or job.rel_error):
            break
        if not trials.works(job=job.with_log_error(error)):
            break
        found = [Remedy("log_error", error)]
    return found


def _more_slack(trials: _Retries) -> list[Remedy]:
    """Find about the least `slack` on quotas and balance with which a refused call succeeds.

    The list has one remedy or none. The slack is in percent if the user's is or if vertices have
    loads, and otherwise in vertices.
    """
    problem = trials.request.problem
    given, in_percent = problem.slack, isinstance(problem.slack, str) or problem.sums.has_loads

    def slack(more: int) -> float | str:
        if isinstance(given, str):
            return f"{float(given.rstrip('% ')) + more:g}%"
        return f"{more}%" if in_percent else (given or 0) + more

    most = (100 if in_percent else problem.n) * any(each.widens for each in problem.sums.sources)
    return _least("slack", slack, lambda x: trials.works(problem=problem.restated(slack=x)), most)


def _more_colors(trials: _Retries) -> list[Remedy]:
    problem = trials.request.problem

    def works(q: int) -> bool | None:
        with suppress(KempeError):
            wider = problem.restated(q=q)
            # More colors are of no use if every vertex has a list of its own.
            if wider and wider.list_sizes.sum() > problem.list_sizes.sum():
                return trials.works(problem=wider)
        return False

    reach = int(problem.edge_gaps.max(initial=1)) if problem.has_gaps else 1
    most = min(4 * reach * (problem.graph.max_degree + 1), MAX_COLORS - problem.q)
    return _least("colors", lambda more: problem.q + more, works, most)


def _least(
    name: str, value: Callable[[int], Any], works: Callable[[Any], bool | None], most: int
) -> list[Remedy]:
    """Search by doubling and bisection for the least i in 1..`most` with `works(value(i))` true.

    Return a list with the remedy that sets the argument `name` to that value, with i found to
    within a sixteenth. The list is empty if no doubling works, nor `most` itself.
    """
    fails, good, untested = 0, 0, 0
    while not good or good - fails > max(good // 16, 1):
        step = (fails + good) // 2 if good else min(2 * fails or 1, most)
        if step <= fails:
            return []
        if outcome := works(value(step)):
            good = step
        else:
            fails, untested = step, (untested or step) if outcome is None else 0
    return [Remedy(name, value(good), value(untested) if untested else None)]
