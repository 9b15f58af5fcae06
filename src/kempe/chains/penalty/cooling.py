"""Chains for annealing under rules, in which the penalties grow with beta as the couplings do."""

import math
from dataclasses import replace

import numpy as np

from kempe.chains.penalty.engine import PenaltyChains, Setting, distances, shortfalls
from kempe.chains.penalty.passes import FORBIDDEN, passes_of
from kempe.model.problem import Problem
from kempe.runtime import SLICE, Runtime
from kempe.typing import Array


class CoolingChains(PenaltyChains):
    """Penalty chains for annealing, whose states count whether or not they keep the rules.

    Their energy includes the penalty, at the price that all `settings` share.
    """

    lanes = 1

    def __init__(
        self, problem: Problem, colorings: Array, key: np.uint64, settings: tuple[Setting, ...]
    ) -> None:
        super().__init__(problem, colorings, key, settings)
        colors, totals, _, energies = self.state
        missed = distances(problem, totals).sum(axis=(1, 2)) + shortfalls(problem, colors)
        energies[:, 0], energies[:, 1] = super().energies(), settings[0].price * missed

    def energies(self) -> Array:
        return np.asarray(self.state.energies.sum(axis=1))

    def _run_to(self, stop: int, runtime: Runtime) -> None:
        # Quotas that held from the start must hold however warm it is.
        self.strictness = max(self.beta, 1e-100)
        steps = (stop - self.time) / len(self.settings)
        slices = math.ceil(steps * self.step_work / SLICE)
        for setting in self.settings * slices:
            self.walk(setting, steps / slices / self.problem.n, runtime)


def cooling_chains(
    problem: Problem, colorings: Array, key: np.uint64, price: float, quotas_hold: bool
) -> CoolingChains:
    """Chains at `colorings`. If `quotas_hold` there, the chains never break them."""
    sums = problem.sums
    factors = np.where(np.arange(len(sums)) < quotas_hold, FORBIDDEN, 1)
    keeps_sizes = quotas_hold and (sums.lows[0] == sums.highs[0]).all()
    # Recolorings do the work while it is warm, and trades once the rules are hard.
    trades = 1.0 if keeps_sizes else 0.75 * problem.has_sums
    routes = [replace(route, factors=factors, steepness=1) for route in passes_of(problem)]
    mix = np.array([1 - trades, trades, 0, 0])
    return CoolingChains(problem, colorings, key, tuple(Setting(r, price, mix) for r in routes))
