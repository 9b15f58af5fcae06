"""The pilot: it races ways to grow the graph, and fixes all that later runs will do."""

import math
from dataclasses import dataclass, replace

import numpy as np

from kempe.kernels.jit import Array
from kempe.methods.switching import forecast, insertion
from kempe.methods.switching.insertion import InsertionOrder
from kempe.methods.switching.ledger import RunLedger
from kempe.methods.switching.modes import Ties, find_ties
from kempe.methods.switching.runs import Setting
from kempe.methods.switching.weights import Weights
from kempe.model.problem import Problem

# A trial is cut short when it has done this many times its expected work.
_TRIAL_RUNS, _TRIAL_PATIENCE = 16, 3
_FIRST_PARTICLES, _LEAST_RUN_WORK = 8, 30_000
_DELAYS = (0, 0.5, 1)
# Kempe moves join the race when runs have this many particles; and the work of a move.
_MOVING_PARTICLES, _MOVE_WORK = 100, 60
# A spread below this is inversely proportional to the particles, so one trial predicts any size.
_SETTLED = 0.8
# What a trial's spread is taken to be if its runs died or missed what others found.
_UNSETTLED = 4.0
# A trial's forecast can be too high by this factor.
_DOUBT = 2.0


@dataclass(frozen=True)
class Goal:
    """What follows the pilot: about this many runs, whose weights have this relative variance."""

    variance: float
    runs: float
    # The runs that are needed however little their weights vary.
    least_runs: float
    # The share of the colorings that may go unseen.
    tolerance: float

    def work(self, run_work: float, variance: float) -> float:
        """The work of meeting the goal with multiples of a run of this work and variance."""
        return run_work * max(self.least_runs, self.runs * variance / self.variance)


def predicted_work(problem: Problem, goal: Goal) -> float:
    """The work of the pilot and the goal's runs."""
    direct, switching = forecast.direct_cost(problem), forecast.switching_cost(problem)
    ordering = forecast.ordering_work(problem)
    if _suits_plain_passes(problem):
        trial = ordering + _TRIAL_RUNS * switching.work
        return trial + goal.work(switching.work, switching.variance)
    best = min(direct, switching, key=lambda cost: goal.work(cost.work, cost.variance))
    run_work = max(_first_run_work(problem), best.work * best.variance / _SETTLED)
    return 3 * ordering + 5 * _TRIAL_RUNS * run_work + goal.work(best.work, best.variance)


def _suits_plain_passes(problem: Problem) -> bool:
    """Large and tree-like, with no hub that could hide a heavy tail from a single order."""
    return (
        problem.graph.m > 1000
        and problem.graph.max_degree <= 4 * problem.q
        and forecast.switching_cost(problem).variance < 2 * _SETTLED
    )


def _first_run_work(problem: Problem) -> float:
    return max(_LEAST_RUN_WORK, _FIRST_PARTICLES * forecast.direct_cost(problem).work)


@dataclass
class _Entrant:
    """A way to grow the graph, and its last complete trial."""

    ledger: RunLedger
    setting: Setting
    # With fewer, runs could lose a mode and still agree.
    least_particles: float
    weights: Weights | None = None
    losses: Array | None = None
    moving: bool = False

    def try_out(self, run_work: float) -> None:
        if self.moving and self.losses is not None:
            self._schedule_moves(self.losses)
        setting = self.ledger.resized(self.setting, run_work / self.setting.run_work)
        crowded = self.moving or setting.particles >= _MOVING_PARTICLES
        runs = self.ledger.run(setting, _TRIAL_RUNS, losses=crowded, patience=_TRIAL_PATIENCE)
        weights = Weights(runs.log_weights)
        work = runs.work / (max(weights.runs, 1) * setting.particles)
        if weights.alive.size < _TRIAL_RUNS:
            work = max(work, setting.particle_work)
        self.setting = replace(setting, particle_work=work)
        self.weights = None
        if weights.runs == _TRIAL_RUNS:
            self.weights, self.losses = weights, runs.losses / _TRIAL_RUNS if crowded else None
            self.ledger.note(weights)

    @property
    def spread(self) -> float:
        """The trial's spread, or what its shortfall from the others' findings shows it to be."""
        if self.weights is None or self.weights.alive.size < 2:
            return math.inf
        shown = max(self.weights.spread, 2 * (self.ledger.floor - self.weights.alive.mean()))
        return max(shown, _UNSETTLED) if self.weights.contradict(self.ledger.floor) else shown

    @property
    def floor(self) -> float:
        return -math.inf if self.weights is None else self.weights.floor

    @property
    def merit(self) -> float:
        """Spread times work: the less, the better."""
        return (self.spread + 0.01) * self.setting.run_work

    def safe_work(self, goal: Goal) -> float:
        """The work of the goal's runs with the fewest particles that keep every known mode."""
        return goal.work(self.least_particles * self.setting.particle_work, 0)

    def cost(self, goal: Goal) -> float:
        """The merit, raised if the modes need more particles than the spread does."""
        return max(self.merit, self.safe_work(goal) * goal.variance / goal.runs)

    def least_work(self, goal: Goal) -> float:
        """A hopeful figure for the work of the goal's runs."""
        if self.weights is None:
            return self.safe_work(goal)
        spread = _UNSETTLED if self.spread == math.inf else self.spread
        return max(goal.work(self.setting.run_work, spread), self.safe_work(goal))

    def _schedule_moves(self, losses: Array) -> None:
        old = self.setting.insertion
        new = old.with_moves(losses)
        added = max(0, int(new.recipe.moves.sum()) - int(old.recipe.moves.sum()))
        self.setting = Setting(new, 1, self.setting.particle_work + _MOVE_WORK * added)


def choose_setting(ledger: RunLedger, goal: Goal) -> Setting:
    """The cheapest setting found whose runs should have the goal's variance."""
    ledger.runtime.begin("switching: pilot")
    best = _plain_passes(ledger, goal) or _race(ledger, goal)
    # Far fewer particles than were tried might behave quite differently.
    factor = max(best.spread / goal.variance, 1 / 8, best.least_particles / best.setting.particles)
    return ledger.resized(best.setting, factor)


def _grow(ledger: RunLedger, order: Array) -> tuple[InsertionOrder, Ties]:
    ledger.spent += forecast.ordering_work(ledger.problem)
    grown = InsertionOrder.of(ledger.problem, order)
    return grown, find_ties(ledger.problem, grown)


def _plain_passes(ledger: RunLedger, goal: Goal) -> _Entrant | None:
    if not _suits_plain_passes(ledger.problem):
        return None
    grown, ties = _grow(ledger, insertion.core_first(ledger.problem))
    setting = Setting(grown.with_switching(), 1, forecast.switching_cost(ledger.problem).work)
    entrant = _Entrant(ledger, setting, ties.particles(True, goal.tolerance))
    if entrant.least_particles > _FIRST_PARTICLES:
        return None
    entrant.try_out(entrant.setting.run_work)
    return entrant if entrant.spread <= _SETTLED else None


def _entrants(ledger: RunLedger, goal: Goal) -> list[_Entrant]:
    problem = ledger.problem
    direct = forecast.direct_cost(problem).work
    switching = min(forecast.switching_cost(problem).work, _FIRST_PARTICLES * direct)
    entrants = []

    def enter(order: Array, with_switching: bool) -> Ties:
        grown, ties = _grow(ledger, order)
        least = ties.particles(False, goal.tolerance)
        entrants.append(_Entrant(ledger, Setting(grown, 1, direct), least))
        if with_switching:
            least = ties.particles(True, goal.tolerance)
            entrants.append(_Entrant(ledger, Setting(grown.with_switching(), 1, switching), least))
        return ties

    # In a regular graph every delay gives the same order.
    for delay in _DELAYS if np.ptp(problem.graph.degrees) else _DELAYS[:1]:
        ties = enter(insertion.most_constrained_first(problem, delay), delay in (0, 1))
        if delay == 0 and (order := ties.interleaved()) is not None:
            enter(order, True)
    return entrants


def _race(ledger: RunLedger, goal: Goal) -> _Entrant:
    """Give each way the same work, then four times as much to the better ones, and so on."""
    entrants, run_work, moving = _entrants(ledger, goal), _first_run_work(ledger.problem), False
    while True:
        for entrant in entrants:
            if entrant.setting.particle_work <= 2 * run_work:
                entrant.try_out(run_work)
        safe = min(entrant.safe_work(goal) for entrant in entrants)
        if all(entrant.least_particles > _FIRST_PARTICLES for entrant in entrants):
            ledger.afford(safe, "small runs could lose the colorings where hubs agree, or differ")
        best = min(entrants, key=lambda entrant: (entrant.cost(goal), -entrant.floor))
        # An entrant that settled only by losing a mode must not end the race for the others.
        fair = best.safe_work(goal) <= 4 * max(safe, goal.work(run_work, 0))
        if best.spread <= _SETTLED and fair:
            return best
        ledger.look_for_proof_of_none()
        finding = ledger.finding(best.setting, best.weights)
        ledger.afford(min(entrant.least_work(goal) for entrant in entrants), finding, _DOUBT)
        bar = 4 * best.cost(goal) if best.spread < 5 * _SETTLED else math.inf
        entrants = [
            entrant
            for entrant in entrants
            if ledger.spent + entrant.least_work(goal) / _DOUBT <= ledger.limit
            and (entrant.weights is None or entrant.cost(goal) <= bar)
        ] or [best]
        if not moving:
            crowds = [e for e in entrants if e.losses is not None]
            entrants += [replace(entrant, moving=True) for entrant in crowds]
            moving = bool(crowds)
        run_work *= 4
        ledger.afford(len(entrants) * _TRIAL_RUNS * run_work, finding)
