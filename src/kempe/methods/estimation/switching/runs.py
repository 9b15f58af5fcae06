"""Runs of the switching sampler, which may be stratified by the colors of a few pinned vertices."""

from dataclasses import dataclass, replace

import numpy as np

from kempe.kernels.methods.bonds import ChainScratch
from kempe.kernels.methods.particles import Particles, RunResults, advance_runs
from kempe.kernels.rng import bits, subkey
from kempe.methods.estimation.runs import RunRequest, Runs, RunSetting
from kempe.methods.estimation.switching.forecast import cache_factor
from kempe.methods.estimation.switching.insertion import InsertionOrder
from kempe.runtime import SLICE, Runtime


@dataclass(frozen=True)
class Switching(RunSetting):
    """A stratified run: one population of particles for each case, or coloring of pinned vertices.

    The run adds the cases' weights and keeps the coloring of one. The cases partition the
    colorings, each standing for exp(`log_copies`) renamings, so no run can miss a case.
    """

    cases: tuple[InsertionOrder, ...]
    particles: int
    particle_work: float
    method = "switching"

    @property
    def run_work(self) -> float:
        return self.particles * self.particle_work

    @property
    def memory(self) -> float:
        case = self.cases[0]
        size = case.order.size * case.dtype.itemsize + case.recipe.problem.q // 8 + 20
        size += 8 * case.recipe.problem.q * (case.recipe.factors is not None)
        return (self.particles - 1) * size

    def resized(self, factor: float) -> "Switching":
        least = max(case.least_particles for case in self.cases)
        return replace(self, particles=max(least, round(self.particles * factor)))

    def __str__(self) -> str:
        return "passes" if self.particles == 1 else f"runs of {self.particles:,} particles"

    def perform(self, request: RunRequest, numbers: range, runtime: Runtime) -> Runs:
        if len(self.cases) == 1:
            return self._perform_case(self.cases[0], request, numbers, runtime)
        parts = [
            self._perform_case(
                case, request._replace(key=subkey(request.key, 0, i)), numbers, runtime
            )
            for i, case in enumerate(self.cases)
        ]
        done = min(len(part.log_weights) for part in parts)
        totals = np.logaddexp.accumulate([part.log_weights[:done] for part in parts])
        coins = bits.py_func(subkey(request.key, 1), np.array(numbers[:done], np.uint64))
        chosen = (totals < totals[-1] + np.log((coins + 1.0) / 2**64)).sum(axis=0)
        rows = np.array([part.rows[:done] for part in parts])[chosen, np.arange(done)]
        losses = np.array([part.losses for part in parts])
        return Runs(totals[-1], sum(part.work for part in parts), rows, losses)

    def _perform_case(
        self, case: InsertionOrder, request: RunRequest, numbers: range, runtime: Runtime
    ) -> Runs:
        recipe, n, q = case.recipe, case.order.size, case.recipe.problem.q
        weighted = recipe.factors is not None
        queue, options = np.empty(n, np.uint32), np.empty(q, np.uint32)
        state = Particles(
            np.zeros((self.particles, n), case.dtype),
            np.empty(self.particles),
            np.empty((self.particles, -(-q // 64)), np.uint64),
            np.empty((self.particles, q * weighted)),
            np.empty(self.particles, np.uint32),
            ChainScratch(queue, options, np.empty(q * weighted), np.zeros(n * weighted, bool)),
        )
        log_weights, losses = np.zeros(len(numbers)), np.zeros(n * request.losses)
        rows = np.zeros((len(numbers) * bool(request.vertices.size), n), case.dtype)
        results = RunResults(log_weights, rows, losses)
        factor = cache_factor(recipe.problem.indices.size // 2)
        step, work, limit = 0, 0.0, request.patience * len(numbers) * self.run_work
        while step < n * len(numbers) and work < limit:
            most_work = min(SLICE, limit - work) / factor
            step, spent = advance_runs(
                recipe, state, request.key, numbers.start, step, most_work, results
            )
            work += factor * spent
            runtime.advance(factor * spent)
        done = step // n
        wanted = np.empty((done, request.vertices.size), case.dtype)
        if wanted.size:
            wanted = rows[:done].take(case.places[request.vertices], axis=1)
        return Runs(log_weights[:done] + (case.log_scale + case.log_copies), work, wanted, losses)
