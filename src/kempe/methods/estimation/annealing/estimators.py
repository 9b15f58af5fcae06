"""Tuning the temperatures of population annealing, and what it is expected to cost."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from kempe.chains.exchanges import exchange_work
from kempe.chains.layout import layout_of
from kempe.chains.penalty.passes import misses_per_hit
from kempe.chains.sites import Glauber
from kempe.chains.sweep_cost import mean_degree, sweep_work
from kempe.errors import BudgetError, NoColoringError, NotApplicableError
from kempe.evidence.annealing_path import AnnealingPath
from kempe.evidence.suspects import has_no_suspects, held_by_rules
from kempe.evidence.thresholds import HARDNESS
from kempe.kernels.rng import subkey
from kempe.methods import listing
from kempe.methods.base import Job, Sampler
from kempe.methods.estimation.annealing.anchors import anchored, annealing_path
from kempe.methods.estimation.annealing.hot_start import hot_start
from kempe.methods.estimation.annealing.runs import (
    FEWEST_PARTICLES,
    LANES,
    Annealing,
    Origin,
    infinite_temperature,
)
from kempe.methods.estimation.ledger import RunLedger
from kempe.methods.estimation.runs import Runs
from kempe.methods.estimation.switching.insertion import most_constrained_first
from kempe.methods.estimation.tuning import SETTLED, TRIAL_RUNS, Estimator, Goal, best_of
from kempe.model.problem import Problem
from kempe.runtime import SECOND, Runtime
from kempe.typing import Array

NAME, SUMMARY = Annealing.method, "weighted runs that cool from infinite temperature"
_FIRST_EFFORT = 32 * FEWEST_PARTICLES
# The sweeps that the energy is taken to need to forget, before any is measured; and the most.
_USUAL_MEMORY, _LONGEST_MEMORY = 20, 1000
# This share of the steps stays where the last ladder had them: one trial's figures are noisy.
_INERTIA = 0.3
_KNOTS = 256
# In a front, the first edges are this many times as cold as the last.
_FRONT = 8
_LISTING_WORK = 4 * SECOND


class TunedAnnealing(Estimator):
    """Population annealing whose schedule is adapted after each trial.

    Temperatures are placed more densely where the energy varied most and decorrelated slowest.
    """

    setting: Annealing

    def __init__(
        self, ledger: RunLedger, path: AnnealingPath, origin: Origin, betas: Array, clusters: bool
    ) -> None:
        # Alone, an edge's share of the variance falls like e^(-beta·J).
        cooled = betas - betas.min()
        distances = cooled / cooled.max() / 8 - np.expm1(-cooled * _strongest(path) / 4)
        distances = np.abs(distances - distances[0]) / np.ptp(distances)
        length = thermodynamic_length(ledger.problem)
        self._learned = Annealing(path, origin, betas, distances, length, _FIRST_EFFORT, clusters)
        super().__init__(ledger, self._learned)

    def tuned(self, run_work: float) -> Annealing:
        setting = self._learned
        # The work of a run is not quite in proportion to its sweeps.
        for _ in range(2):
            setting = setting.resized(run_work / setting.run_work)
        return setting

    def learn(self, runs: Runs) -> None:
        setting, ladder = self.setting, self.setting.ladder
        window = np.ones(1 + setting.steps // 32)
        variance, change = (np.convolve(row, window, "same") / window.size for row in runs.losses)
        memory = (4 * variance / change.clip(variance / _LONGEST_MEMORY + 1e-300) - 1).clip(1)
        deviations = np.abs(np.diff(ladder)) * np.sqrt(variance / len(runs.log_weights))
        needs = np.append(0, np.cumsum(deviations * np.sqrt(memory.clip(max=_LONGEST_MEMORY))))
        if needs[-1] > 0:
            distances = (1 - _INERTIA) * needs / needs[-1] + np.linspace(0, _INERTIA, ladder.size)
            length = float(deviations.sum())
            self._learned = replace(setting, betas=ladder, distances=distances, length=length)


def _strongest(path: AnnealingPath) -> float:
    return float(path.softened.couplings.max(initial=1.0))


def thermodynamic_length(problem: Problem) -> float:
    """The integral of the energy's standard deviation over beta, were the edges independent."""
    costs = problem.clash_costs if problem.has_soft_edges else None
    reach = problem.graph.m if costs is None else np.square(np.expm1(-costs / 2)).sum() / 2
    return 2 * math.sqrt(reach / max(problem.q - 1, 1))


def predicted_work(problem: Problem, goal: Goal) -> float:
    """Forecast the nanoseconds for annealing to tune itself and then reach `goal`'s precision.

    Raise NotApplicableError if rules may cause several phases and no cross-check is possible.
    """
    if problem.has_rules and not (has_no_suspects(problem) or _has_fronts(problem)):
        raise NotApplicableError("there may be several phases, and no other estimator could check")
    if problem.has_rules:
        sweep = problem.n * exchange_work(problem.n, mean_degree(problem))
        # Trades move two vertices a step, but uneven loads seldom hit narrow bounds.
        memory = _USUAL_MEMORY / 4 * misses_per_hit(problem)
    else:
        soft = problem if problem.has_soft_edges else problem.at(1.0)
        sweep, memory = sweep_work(soft, LANES, True), _USUAL_MEMORY
    if problem.has_soft_edges:
        memory = min(memory, 2 * math.exp(min(float(problem.clash_costs.max()), 10)))
    least = 1.5 * _FIRST_EFFORT * sweep
    variance = thermodynamic_length(problem) ** 2 * memory / _FIRST_EFFORT
    pilot = 4 * TRIAL_RUNS * least * max(1, variance / SETTLED)
    return 2e6 + pilot + goal.work(least, variance)


def quickest(ledger: RunLedger, goal: Goal) -> Estimator:
    """Race annealing estimators in pilot runs, and return the most efficient for `goal`.

    They cool by Metropolis sweeps, heat-bath sweeps or added cluster steps, or heat exact proper
    colorings. Under quotas or other rules, there is only cooling by Metropolis moves.
    """
    kinds = [(True, False), (False, False), (True, True)][: 1 if ledger.problem.has_rules else 3]
    path = annealing_path(ledger.problem)
    estimators = [_cooling(ledger, path, *kind) for kind in kinds]
    run_work = estimators[-1].setting.run_work
    return best_of(ledger, [*estimators, *_heating(ledger, path)], run_work, goal)


def plain(ledger: RunLedger) -> Estimator:
    """The estimator that anneals all edges at the same rate."""
    return _cooling(ledger, annealing_path(ledger.problem), True, not ledger.problem.has_rules)


def fronts(ledger: RunLedger) -> Iterator[Estimator]:
    """Yield estimators in which hard edges are annealed first near a root, and later farther out.

    Like the switching sampler, and unlike uniform annealing, they select a phase at the root. Their
    sweeps also cope with dense graphs, on which switching reaches dead ends.
    """
    problem, rng = ledger.problem, ledger.rng
    for delay in (0, 1, 0.5) if _has_fronts(problem) else ():
        order = most_constrained_first(problem, delay, rng.choice(ledger.compared), rng)
        leads = np.geomspace(_FRONT, 1, problem.n)[np.argsort(order)]
        yield _cooling(ledger, annealing_path(problem, leads), True, False)


def _has_fronts(problem: Problem) -> bool:
    """Whether annealing outward from a root would differ enough from uniform annealing.

    It does if most edges are hard, and no vertex is in so many narrow rules as to be held by them.
    """
    return 2 * problem.hard.graph.m > problem.graph.m and not held_by_rules(problem).any()


def _cooling(ledger: RunLedger, path: AnnealingPath, metropolis: bool, clusters: bool) -> Estimator:
    if ledger.problem.has_rules:
        origin = hot_start(path, anchored(ledger.problem)[0])
    else:
        origin = infinite_temperature(path, metropolis)
    betas = np.append(0, np.geomspace(0.01 / _strongest(path), 1, _KNOTS))
    return TunedAnnealing(ledger, path, origin, betas, clusters)


def _heating(ledger: RunLedger, path: AnnealingPath) -> list[Estimator]:
    """A list of at most one estimator, which starts from exact proper colorings and lowers beta.

    It is empty unless a search has found a ground state, there are no weights or rules, and the
    proper colorings are few enough to enumerate.

    Cooling does not cross a first-order transition, but heating reaches the ordered side of it.
    """
    problem, limit = ledger.problem, min(ledger.limit / 4, _LISTING_WORK)
    if problem.has_weights or problem.has_rules or not ledger.evidence.ground_states:
        return []
    if not (cheapest := problem.clash_costs.min()):
        return []
    proper, job, key = problem.at(math.inf).hard, Job(_LISTING_WORK), np.uint64(0)
    exact: Any = listing.METHOD
    try:
        colorings = exact.sample(proper, job).run(key, limit, ledger.runtime)
        count = exact.count(proper, job).run(key, limit, ledger.runtime)
    except (BudgetError, NoColoringError):
        return []
    coldest = (HARDNESS + math.log1p(problem.graph.m)) / cheapest
    work = sweep_work(path.softened, LANES, True)
    origin = Origin(count.log, work, partial(_cold_chains, path.softened, colorings))
    return [TunedAnnealing(ledger, path, origin, np.geomspace(max(coldest, 2), 1, _KNOTS), False)]


def _cold_chains(
    problem: Problem, colorings: Sampler, count: int, key: np.uint64, runtime: Runtime
) -> Glauber:
    starts = colorings.draw(subkey(key, 0), count, runtime)
    return Glauber(layout_of(problem), starts, count, subkey(key, 1), metropolis=True)
