"""The orders in which switching inserts vertices: the quickest, and those that check it."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import replace

import numpy as np

from kempe.errors import NoColoringError, NotApplicableError
from kempe.evidence.suspects import condensing_vertices
from kempe.methods.estimation.ledger import RunLedger
from kempe.methods.estimation.runs import Runs
from kempe.methods.estimation.switching import factors, forecast, insertion
from kempe.methods.estimation.switching.insertion import InsertionOrder
from kempe.methods.estimation.switching.runs import Switching
from kempe.methods.estimation.tuning import SETTLED, TRIAL_RUNS, Estimator, Goal, best_of
from kempe.methods.patterns import color_patterns
from kempe.model.problem import Problem
from kempe.runtime import costs
from kempe.structure.peeling import peel
from kempe.typing import Array

NAME, SUMMARY = Switching.method, "weighted runs that add one vertex at a time"
_FIRST_PARTICLES, _LEAST_RUN_WORK = 8, 30_000
_DELAYS = (0, 0.5, 1)
# Kempe moves are tried once runs have this many particles.
_MOVING_PARTICLES = 100
_MOST_CASES, _MOST_LIST_BITS = 8, 2**28


class Insertion(Estimator):
    """A sequential importance sampler that colors the vertices in a fixed order.

    `cases` has an order for each coloring of some pinned vertices, or just one order. With
    `switching`, Kempe swaps repair clashes on new edges. With `moving`, particles also get Kempe
    moves after the vertices at which the pilot's weights grew uneven.
    """

    setting: Switching

    def __init__(
        self, ledger: RunLedger, cases: Sequence[InsertionOrder], switching: bool, moving: bool
    ) -> None:
        work = forecast.direct_cost(ledger.problem).work
        if switching:
            work = min(forecast.switching_cost(ledger.problem).work, _FIRST_PARTICLES * work)
            cases = [case.with_switching() for case in cases]
        super().__init__(ledger, Switching(tuple(cases), 1, len(cases) * work).resized(1))
        self.moving, self.has_variant = moving, moving
        self.losses: Array | None = None

    def tuned(self, run_work: float) -> Switching:
        setting = self.setting
        if self.moving and self.losses is not None:
            cases = tuple(map(InsertionOrder.with_moves, setting.cases, self.losses))
            added = sum(case.move_count for case in cases)
            added -= sum(case.move_count for case in setting.cases)
            move_work = costs.PARTICLE_MOVE * (
                1 + self.ledger.problem.graph.m / self.ledger.problem.n / 4
            )
            setting = Switching(cases, 1, setting.particle_work + move_work * max(added, 0))
        return setting.resized(run_work / setting.run_work)

    def learn(self, runs: Runs) -> None:
        setting, done = self.setting, len(runs.log_weights)
        work = runs.work / (max(done, 1) * setting.particles)
        if np.isfinite(runs.log_weights).sum() < TRIAL_RUNS:
            work = max(work, setting.particle_work)
        self.setting = replace(setting, particle_work=work)
        known = self.losses is not None or setting.particles >= _MOVING_PARTICLES
        if done == TRIAL_RUNS and known:
            self.losses = np.atleast_2d(runs.losses) / TRIAL_RUNS

    def variants(self) -> list[Estimator]:
        if self.has_variant or self.losses is None:
            return []
        self.has_variant = True
        twin = copy(self)
        twin.moving = True
        return [twin]


def predicted_work(problem: Problem, goal: Goal) -> float:
    """Forecast the nanoseconds for switching to tune itself and then reach `goal`'s precision.

    Raise NotApplicableError if the problem's color weights are too many or too uneven.
    """
    if obstacle := factors.obstacle(problem):
        raise NotApplicableError(obstacle)
    direct, switching = forecast.direct_cost(problem), forecast.switching_cost(problem)
    ordering, least = forecast.ordering_work(problem), factors.particles_for_weights(problem)
    direct, switching = (
        forecast.Cost(cost.work * least, cost.variance / least) for cost in (direct, switching)
    )
    if _suits_plain_passes(problem):
        trial = ordering + TRIAL_RUNS * switching.work
        return trial + goal.work(switching.work, switching.variance)
    best = min(direct, switching, key=lambda cost: goal.work(cost.work, cost.variance))
    run_work = max(_first_run_work(problem), best.work * best.variance / SETTLED)
    return 3 * ordering + 5 * TRIAL_RUNS * run_work + goal.work(best.work, best.variance)


def _suits_plain_passes(problem: Problem) -> bool:
    """Whether one particle suffices: the graph is large, tree-like and has no high degree."""
    tame = problem.graph.m > 1000 and problem.graph.max_degree <= 4 * problem.q
    return tame and forecast.switching_cost(problem).variance < 2 * SETTLED


def _first_run_work(problem: Problem) -> float:
    return max(_LEAST_RUN_WORK, _FIRST_PARTICLES * forecast.direct_cost(problem).work)


def _grown(ledger: RunLedger, order: Array, problem: Problem | None = None) -> InsertionOrder:
    ledger.spend(forecast.ordering_work(ledger.problem))
    return InsertionOrder.of(problem or ledger.problem, order)


def quickest(ledger: RunLedger, goal: Goal) -> Estimator:
    """The cheapest switching estimator found whose importance weights have a small variance."""
    problem, estimators = ledger.problem, list[Estimator]()
    if (least := factors.least_particles(problem)) > 1:
        finding = f"it needs runs of {least:,} particles, to meet rare clashes or colors"
        ledger.afford(goal.least_runs * least * forecast.direct_cost(problem).work, finding)
    if _suits_plain_passes(problem):
        passes = Insertion(ledger, [_grown(ledger, insertion.core_first(problem))], True, False)
        passes.try_out(passes.setting.run_work)
        if passes.spread <= SETTLED:
            return passes
    # In a regular graph every delay gives the same order.
    for delay in _DELAYS if np.ptp(problem.graph.degrees) else _DELAYS[:1]:
        grown = _grown(ledger, insertion.most_constrained_first(problem, delay))
        kinds = (False, True) if delay in (0, 1) else (False,)
        estimators += [Insertion(ledger, [grown], switching, False) for switching in kinds]
    return best_of(ledger, estimators, _first_run_work(problem), goal)


def other_estimators(ledger: RunLedger) -> Iterator[Estimator]:
    """Yield switching estimators for a cross-check, which are apt to find different phases.

    They grow from random roots, use random vertex orders, or stratify on two pinned vertices.
    """
    problem, rng, suspects = ledger.problem, ledger.rng, ledger.compared
    if factors.obstacle(problem):
        return
    by_switching = _suits_switching(problem)
    for delay in _DELAYS:
        order = insertion.most_constrained_first(problem, delay, rng.choice(suspects), rng)
        yield Insertion(ledger, [_grown(ledger, order)], by_switching, True)
    for tilt, kind in ((0, False), (0, True), (0.5, by_switching), (1, by_switching)):
        order = insertion.scattered(problem, tilt, rng)
        yield Insertion(ledger, [_grown(ledger, order)], kind, True)
    if problem.n * problem.q > _MOST_LIST_BITS:
        return
    for delay, pins in zip(
        _DELAYS[::2], (suspects[:2], rng.permutation(suspects)[:2]), strict=True
    ):
        if cases := _pinned(ledger, *color_patterns(problem, pins, _MOST_CASES), delay):
            yield Insertion(ledger, cases, by_switching, True)


def weigh_condensed_phase(ledger: RunLedger, run_work: float) -> None:
    """Estimate the weight of the colorings in which many high-degree vertices share one color.

    Unpinned runs can miss that phase. The result, from runs of about `run_work` nanoseconds, joins
    the evidence as a lower bound on Z. It does nothing if there are no `condensing_vertices`.
    """
    problem = ledger.problem
    if not ledger.compared.size or problem.has_rules or factors.obstacle(problem):
        return
    if (pins := condensing_vertices(problem)).size and problem.n * problem.q <= _MOST_LIST_BITS:
        color = int((allowed := problem.allowed(pins)).sum(axis=0).argmax())
        pins, classes = pins[allowed[:, color]], problem.color_classes
        case = {(color,) * pins.size: int(np.count_nonzero(classes == classes[color]))}
        if cases := _pinned(ledger, pins, case, 0):
            Insertion(ledger, cases, _suits_switching(problem), False).try_out(run_work)


def _suits_switching(problem: Problem) -> bool:
    direct, switching = forecast.direct_cost(problem), forecast.switching_cost(problem)
    return switching.work * switching.variance < direct.work * direct.variance


def _pinned(
    ledger: RunLedger, pins: Array, cases: dict[tuple[int, ...], int], delay: float
) -> list[InsertionOrder]:
    """Build an insertion order for the problem with `pins` fixed to each coloring in `cases`.

    `cases` maps colors for the pins to their number of renamings. Those found infeasible are
    skipped.
    """
    orders = []
    for colors, copies in cases.items() if pins.size else ():
        with suppress(NoColoringError):
            case = ledger.problem.pinned(pins, np.array(colors))
            # A pin's color leaves its neighbors' lists only across hard edges.
            case = case.with_lists(peel(case.hard).problem.lists)
            grown = _grown(ledger, insertion.most_constrained_first(case, delay), case)
            orders.append(replace(grown, log_copies=math.log(copies)))
    return orders
