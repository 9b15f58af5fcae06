"""Where a problem can order, an estimate stands only if unlike routes bear it out.

Runs of one route share its blind spots: they can agree closely, and all miss most of the colorings.
"""

import math
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import product

import numpy as np

from kempe.methods.estimation.agreement import Cells
from kempe.methods.estimation.ledger import RunLedger, Trial
from kempe.methods.estimation.pilot import TRIAL_RUNS, Goal, Route, race
from kempe.methods.estimation.runs import Runs, Setting, joined
from kempe.methods.estimation.weights import Weights
from kempe.runtime import SECOND
from kempe.typing import Array

# Odds at which a cell is looked at again, with fresh runs; and at which it is then believed.
_SUSPICIOUS, _CONVINCING = math.log(30), math.log(300)
_SECOND_LOOK, _LONGEST_LOOK = 48, 1500
# Leads in ln Z, in standard errors. Following one may take half the estimate's own work, or this.
_WORTH_FOLLOWING, _CLEAR_LEAD = 0.7, 3.0
_FOLLOWING_WORK = 0.2 * SECOND
# A route bears an estimate out if its spread is below this, and neither finds what the other lacks.
_WITNESS_SPREAD = 1.5
_WITNESSES, _HOPEFULS = 2, 3
# Each route is first heard for this share of the estimate's own work, or for this much.
_SHARE, _LEAST_WORK = 1 / 32, 0.002 * SECOND
# A route may take this many times its share, to have as many particles as there are colors.
_MOST_WORK = 16
_ATTEMPTS = 3


def corroborated(
    ledger: RunLedger,
    route: Route,
    goal: Goal,
    measure: Callable[[Setting], tuple[Trial, float | None]],
    unlike: Callable[[RunLedger, Route], list[Route]],
) -> tuple[Trial, str]:
    """What `measure` makes of this route or a better one, and a clause on the witnesses."""
    setting, witnesses, rivals, uneven = (
        route.setting_for(goal),
        cache(partial(unlike, ledger, route)),
        0,
        0,
    )
    while rivals < _ATTEMPTS:
        trial, factor = measure(setting)
        others: list[Route] = []
        if factor is not None:
            # A tail that stays heavy is often a phase that this route meets late, and others early.
            uneven += 1
            others = witnesses() if uneven == 2 and ledger.watched.size else []
        elif ledger.watched.size:
            hearing = _Hearing(ledger, trial)
            if (rival := hearing.find_rival(witnesses())) is None:
                return trial, f"; the problem may order, but {hearing.agreeing} unlike routes agree"
            others = [other for other in witnesses() if not hearing.shares_blind_spot(other, rival)]
            rivals += 1
        elif trial.weights.contradict(ledger.floor):
            rivals += 1
        else:
            return trial, ""
        if others := [other for other in others if other.setting.method == setting.method]:
            run_work = max(min(other.setting.run_work for other in others), setting.run_work / 16)
            setting = race(ledger, others, run_work, goal).setting_for(goal, least=1)
        else:
            setting = setting.resized(factor or 4)
            finding = ledger.finding(trial.setting, trial.weights)
            ledger.afford(goal.least_runs * setting.run_work, finding)
    raise ledger.refusal("its routes find different colorings, so the problem has hidden phases")


class _Hearing:
    """Holds one trial against all the others."""

    def __init__(self, ledger: RunLedger, trial: Trial) -> None:
        self.ledger, self.trial, self.cells = ledger, trial, Cells(ledger.problem, trial)
        self.agreeing = 0
        self._heard, self._suspicion = {trial}, np.zeros(self.cells.members.shape[1])

    def find_rival(self, routes: list[Route]) -> Trial | None:
        """Runs that found colorings which the trial lacks. None once enough routes agree."""
        ledger = self.ledger
        ledger.runtime.begin("checking by unlike routes")
        work = max(_SHARE * self.trial.weights.runs * self.trial.setting.run_work, _LEAST_WORK)
        work = min(work, (ledger.limit - ledger.spent) / (8 * len(routes) + 1)) / TRIAL_RUNS
        finding = "the problem may order, and too few unlike routes bear out its runs"
        if work <= 0 or len(routes) < _WITNESSES:
            raise ledger.refusal(finding)
        # Small trials show a route where its moves or its steps should go, and what they cost.
        for route, share in product(routes, (1 / 16, 1 / 4)):
            if route.setting.run_work < share * work:
                route.try_out(share * work)
        while True:
            for route in routes:
                route.try_out(max(work, min(route.least_run_work, _MOST_WORK * work)))
            if rival := next(self._rivals(), None):
                return rival
            agreeing = [route for route in routes if self._agrees(route)]
            self.agreeing += len(agreeing)
            if (rival := self._heavier(routes)) or self.agreeing >= _WITNESSES:
                return rival
            routes = sorted((r for r in routes if r not in agreeing), key=Route.rank)[:_HOPEFULS]
            work *= 4
            ledger.afford(len(routes) * TRIAL_RUNS * work or math.inf, finding)

    def _rivals(self) -> Iterator[Trial]:
        ledger = self.ledger
        for other in sorted(ledger.trials, key=lambda other: -other.weights.floor):
            if other in self._heard:
                continue
            self._heard.add(other)
            if self.trial.weights.contradict(other.weights.floor):
                yield other
            odds = Cells(ledger.problem, other).log_odds_above(self.cells)
            # Several small trials can each catch a glimpse of one lost phase.
            self._suspicion += odds.clip(0)
            if odds.max() >= _CONVINCING + math.log(odds.size):
                yield other
            elif (suspects := (odds > 0) & (self._suspicion >= _SUSPICIOUS)).any():
                if rival := self._looked_into(other.setting, suspects):
                    yield rival
                self._suspicion[suspects] = 0

    def _looked_into(self, setting: Setting, suspects: Array) -> Trial | None:
        """Make fresh runs until they convict these cells, or clear them. Doubt is not enough."""
        ledger, fresh, more = self.ledger, list[Runs](), _SECOND_LOOK
        while True:
            fresh.append(ledger.run(setting, more))
            runs = joined(fresh)
            again = Trial(setting, Weights(runs.log_weights), runs.rows)
            odds = Cells(ledger.problem, again).log_odds_above(self.cells)[suspects]
            convicted = np.logaddexp.reduce(odds) >= _CONVINCING + math.log(odds.size)
            if convicted or odds.max() <= 0 or again.weights.runs >= _LONGEST_LOOK:
                self._heard.add(again := ledger.note(setting, runs))
                return again if odds.max() > 0 else None
            more = again.weights.runs
            ledger.afford(more * setting.run_work, "its routes seem to find different colorings")

    def _heavier(self, routes: list[Route]) -> Trial | None:
        """Follow the routes that are somewhat above the trial, until they fall back or stay."""
        ledger, own = self.ledger, self.trial.weights
        allowance = max(own.runs * self.trial.setting.run_work, _FOLLOWING_WORK) / 2
        for route in routes:
            if route.weights is None or route.spread > 2 * _WITNESS_SPREAD:
                continue
            lead, fresh, more = _lead(route.weights, own), list[Runs](), _SECOND_LOOK
            left = min(allowance, ledger.limit - ledger.spent)
            while lead > _WORTH_FOLLOWING and (left := left - more * route.setting.run_work) > 0:
                fresh.append(ledger.run(route.setting, more))
                runs = joined(fresh)
                lead, more = _lead(Weights(runs.log_weights), own), len(runs.log_weights)
                if lead > _CLEAR_LEAD:
                    return ledger.note(route.setting, runs)
        return None

    def shares_blind_spot(self, route: Route, rival: Trial) -> bool:
        """Whether the route, though settled, has not shown what the rival found."""
        if route.trial is None or route.spread > _WITNESS_SPREAD:
            return False
        if route.setting is rival.setting:
            return False
        odds = Cells(self.ledger.problem, route.trial).log_odds_above(self.cells)
        return odds.max() < _SUSPICIOUS and _lead(route.trial.weights, self.trial.weights) < 1

    def _agrees(self, route: Route) -> bool:
        if route.trial is None or route.spread > _WITNESS_SPREAD:
            return False
        odds = self.cells.log_odds_above(Cells(self.ledger.problem, route.trial))
        return bool(odds.max() < _CONVINCING + math.log(odds.size))


def _lead(first: Weights, second: Weights) -> float:
    """How far the first mean lies above the second, in standard errors."""
    if not first.alive.size:
        return -math.inf
    variance = sum(each.relative_variance / each.runs for each in (first, second))
    return (first.log_mean - second.log_mean) / math.sqrt(variance)
