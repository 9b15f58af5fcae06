"""The pilot: it races ways to grow the graph, and fixes all that later runs will do."""

import math
from dataclasses import dataclass, replace

from kempe.kernels.jit import Array
from kempe.methods.switching import forecast, growth
from kempe.methods.switching.growth import Growth
from kempe.methods.switching.runs import Setting
from kempe.methods.switching.study import Study
from kempe.methods.switching.weights import Weights
from kempe.problem import Problem

_TRIAL_RUNS = 16
_FIRST_PARTICLES, _LEAST_RUN_WORK = 8, 30_000
_MOVE_WORK = 60
# Below this spread, it falls in proportion to the particles, so a trial can be scaled.
_SETTLED = 0.8
# What a trial's spread is taken to be if its runs died or missed what others found.
_UNSETTLED = 2.0
# A trial's forecast can be too high by this factor.
_DOUBT = 2.0


@dataclass(frozen=True)
class Goal:
    """What follows the pilot: about this many runs, whose weights have this relative variance."""

    variance: float
    runs: float


def predicted_work(problem: Problem, goal: Goal) -> float:
    """The work of the pilot and the goal's runs."""
    direct, switching = forecast.direct_cost(problem), forecast.switching_cost(problem)
    run_work = min(cost.run_work(goal.variance) for cost in (direct, switching))
    if _suits_plain_passes(problem):
        return forecast.ordering_work(problem) + _TRIAL_RUNS * switching.work + goal.runs * run_work
    trial_work = max(_first_run_work(problem), run_work * goal.variance / _SETTLED)
    return 3 * forecast.ordering_work(problem) + 4 * _TRIAL_RUNS * trial_work + goal.runs * run_work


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

    study: Study
    setting: Setting
    weights: Weights | None = None
    losses: Array | None = None

    def try_out(self, run_work: float) -> None:
        setting = self.study.resized(self.setting, run_work / self.setting.run_work)
        runs = self.study.run(setting, _TRIAL_RUNS, trial=True)
        weights = Weights(runs.log_weights)
        work = runs.work / (max(weights.runs, 1) * setting.particles)
        if weights.alive.size < _TRIAL_RUNS:
            work = max(work, setting.particle_work)
        self.setting = replace(setting, particle_work=work)
        self.weights = None
        if weights.runs == _TRIAL_RUNS:
            self.weights, self.losses = weights, runs.losses / _TRIAL_RUNS
            self.study.note(weights)

    @property
    def spread(self) -> float:
        """The trial's spread, or what its shortfall from the others' findings shows it to be."""
        if self.weights is None or self.weights.alive.size < 2:
            return math.inf
        shown = max(self.weights.spread, 2 * (self.study.floor - self.weights.alive.mean()))
        return max(shown, _UNSETTLED) if self.weights.contradict(self.study.floor) else shown

    @property
    def merit(self) -> float:
        """Spread times work: the less, the better."""
        return (self.spread + 0.01) * self.setting.run_work

    def least_work(self, goal: Goal) -> float:
        """A hopeful figure for the work of the goal's runs."""
        if self.weights is None:
            return goal.runs * self.setting.particle_work
        spread = _UNSETTLED if self.spread == math.inf else self.spread
        return goal.runs * self.setting.run_work * spread / goal.variance

    def with_moves(self, losses: Array) -> "_Entrant":
        grown = self.setting.growth.with_moves(losses)
        work = self.setting.particle_work + _MOVE_WORK * int(grown.schedule.moves.sum())
        return _Entrant(self.study, Setting(grown, 1, work))


def choose_setting(study: Study, goal: Goal) -> Setting:
    """The cheapest setting found whose runs should have the goal's variance."""
    study.runtime.begin("switching: pilot")
    best = _plain_passes(study) or _race(study, goal)
    # Far fewer particles than were tried might behave quite differently.
    return study.resized(best.setting, max(best.spread / goal.variance, 1 / 8))


def _grow(study: Study, order: Array) -> Growth:
    study.spent += forecast.ordering_work(study.problem)
    return Growth.of(study.problem, order)


def _plain_passes(study: Study) -> _Entrant | None:
    if not _suits_plain_passes(study.problem):
        return None
    passes = _grow(study, growth.core_first(study.problem)).with_switching()
    entrant = _Entrant(study, Setting(passes, 1, forecast.switching_cost(study.problem).work))
    entrant.try_out(entrant.setting.run_work)
    return entrant if entrant.spread <= _SETTLED else None


def _entrants(study: Study) -> list[_Entrant]:
    problem = study.problem
    direct = forecast.direct_cost(problem).work
    switching = min(forecast.switching_cost(problem).work, _FIRST_PARTICLES * direct)
    entrants = []
    for rule in (growth.most_neighbors_first, growth.largest_share_first):
        grown = _grow(study, rule(problem))
        entrants.append(_Entrant(study, Setting(grown, 1, direct)))
        entrants.append(_Entrant(study, Setting(grown.with_switching(), 1, switching)))
    return entrants


def _race(study: Study, goal: Goal) -> _Entrant:
    """Give each way the same work, then four times as much to the better ones, and so on."""
    entrants, run_work, moving = _entrants(study), _first_run_work(study.problem), False
    while True:
        for entrant in entrants:
            if entrant.setting.particle_work <= 2 * run_work:
                entrant.try_out(run_work)
        best = min(entrants, key=lambda entrant: entrant.merit)
        if best.spread <= _SETTLED:
            return best
        finding = study.finding(best.setting, best.weights)
        study.afford(min(entrant.least_work(goal) for entrant in entrants), finding, _DOUBT)
        bar = 4 * best.merit if best.spread < 5 * _SETTLED else math.inf
        entrants = [
            entrant
            for entrant in entrants
            if study.spent + entrant.least_work(goal) / _DOUBT <= study.limit
            and (entrant.weights is None or entrant.merit <= bar)
        ] or [best]
        if not moving and best.losses is not None and best.setting.particles >= 64:
            entrants.append(best.with_moves(best.losses))
            moving = True
        run_work *= 4
        study.afford(len(entrants) * _TRIAL_RUNS * run_work, finding)
