"""Tuning the temperatures of annealing, and what it is expected to cost."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from kempe.chains.exchanges import exchange_work
from kempe.methods.estimation.annealing.runs import (
    FEWEST_PARTICLES,
    Annealing,
    Oven,
    make_oven,
    sweep_work,
)
from kempe.methods.estimation.ledger import RunLedger
from kempe.methods.estimation.pilot import SETTLED, TRIAL_RUNS, Goal, Route, race
from kempe.methods.estimation.runs import Runs
from kempe.methods.estimation.switching.insertion import most_constrained_first
from kempe.model.problem import Problem

_FIRST_EFFORT = 32 * FEWEST_PARTICLES
# The sweeps that the energy is taken to need to forget, before any is measured; and the most.
_USUAL_MEMORY, _LONGEST_MEMORY = 20, 1000
# This share of the steps stays where the last ladder had them: one trial's figures are noisy.
_INERTIA = 0.3
_KNOTS = 256


class Cooling(Route):
    """Each trial moves the steps to where the energy varied most and changed most slowly."""

    setting: Annealing

    def __init__(self, ledger: RunLedger, oven: Oven, metropolis: bool, clusters: bool) -> None:
        # Alone, an edge's share of the variance falls like e^(-beta·J).
        strongest = float(
            oven.layout.couplings.max(initial=oven.layout.unit * (not oven.layout.couplings.size))
        )
        betas = np.append(0, np.geomspace(min(0.01 / max(strongest, 1e-9), 0.01), 1, _KNOTS))
        distances = -np.expm1(-betas * max(strongest, 1e-9) / 4) + betas / 8
        length = _length(ledger.problem)
        setting = Annealing(
            oven, betas, distances / distances[-1], length, _FIRST_EFFORT, metropolis, clusters
        )
        super().__init__(ledger, setting)
        self._learned = setting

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
        memory = np.clip(4 * variance / change.clip(1e-300) - 1, 1, _LONGEST_MEMORY)
        deviations = np.diff(ladder) * np.sqrt(variance / len(runs.log_weights))
        needs = np.append(0, np.cumsum(deviations * np.sqrt(memory)))
        if needs[-1] > 0:
            distances = (1 - _INERTIA) * needs / needs[-1] + np.linspace(0, _INERTIA, ladder.size)
            length = float(deviations.sum())
            self._learned = replace(setting, betas=ladder, distances=distances, length=length)


def _length(problem: Problem) -> float:
    """The thermodynamic length, were the edges independent."""
    reach = (
        np.square(np.expm1(-problem.clash_costs / 2)).sum() / 2
        if problem.has_soft_edges
        else problem.graph.m
    )
    return 2 * math.sqrt(reach / max(problem.q - 1, 1))


def predicted_work(problem: Problem, goal: Goal) -> float:
    """The work of the pilot and the goal's runs."""
    n, degree = problem.n, 2 * problem.graph.m / problem.n
    sweep = (
        n * exchange_work(n, degree) if problem.has_quotas else sweep_work(problem, degree, True)
    )
    least = 1.5 * _FIRST_EFFORT * sweep
    # Trades move two vertices a step, and start from a law that is already balanced.
    memory = _USUAL_MEMORY / (4 if problem.has_quotas else 1)
    if problem.has_soft_edges:
        memory = min(memory, 2 * math.exp(min(float(problem.clash_costs.max()), 10)))
    variance = _length(problem) ** 2 * memory / _FIRST_EFFORT
    pilot = 4 * TRIAL_RUNS * least * max(1, variance / SETTLED)
    return 2e6 + pilot + goal.work(least, variance)


def quickest_route(ledger: RunLedger, goal: Goal) -> Route:
    """The cheapest of annealing by Metropolis, by heat-bath, and with cluster steps as well."""
    kinds = [(True, False), (False, False), (True, True)][: 1 if ledger.problem.has_quotas else 3]
    oven = make_oven(ledger.problem)
    routes: list[Route] = [Cooling(ledger, oven, *kind) for kind in kinds]
    return race(ledger, routes, routes[-1].setting.run_work, goal)


def even_route(ledger: RunLedger) -> Route:
    """Cooling the whole graph at once."""
    problem = ledger.problem
    return Cooling(ledger, make_oven(problem), metropolis=True, clusters=not problem.has_quotas)


def fronts(ledger: RunLedger) -> Iterator[Route]:
    """Growth by temperature: the edges harden outward from a root, while the rest is still hot.

    Like switching, and unlike even cooling, it commits to a phase where it starts. Its sweeps get
    it through dense graphs on which switching's runs die.
    """
    problem = ledger.problem
    for delay in (0, 1, 0.5) if problem.hard.graph.m else ():
        order = most_constrained_first(
            problem, delay, ledger.rng.choice(ledger.watched), ledger.rng
        )
        yield Cooling(ledger, make_oven(problem, order), metropolis=True, clusters=False)
