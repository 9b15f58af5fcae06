"""Runs of population annealing, many side by side in vector lanes."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from kempe.chains.sites import cluster_work
from kempe.chains.sweep_cost import sweep_work
from kempe.evidence.annealing_path import AnnealingPath
from kempe.kernels.methods import annealing
from kempe.kernels.rng import subkey
from kempe.methods.estimation.runs import RunRequest, Runs, RunSetting, joined
from kempe.runtime import Runtime, costs
from kempe.typing import Array

# Slow cooling cures lag, and many particles cure dead ends. So past a number of sweeps, both grow.
FEWEST_PARTICLES, _MOST_PARTICLES, _SWEEPS_OF_FEWEST = 8, 128, 1000
# A step costs Python as much on any graph, so a small one runs more chains at once.
_SMALL_GRAPH = 2000
_LEAST_STEPS, _LEAST_SWEEPS = 8, 2
LANES = 64


class Origin(NamedTuple):
    """Where annealing starts: a distribution with known ln Z, `log_start`, and an exact sampler.

    `sweep_work` is the estimated nanoseconds of one sweep of one of its chains.
    """

    log_start: float
    sweep_work: float
    # Given their number and a key, it makes chains at independent draws. It can be pickled.
    chains: Callable[[int, np.uint64, Runtime], Any]


def infinite_temperature(path: AnnealingPath, metropolis: bool) -> Origin:
    """The start of annealing at beta = 0, for a problem without rules: independent colors.

    Its chains use Metropolis updates if `metropolis`, and else heat-bath.
    """
    work = sweep_work(path.softened, LANES, metropolis)
    return Origin(path.log_start, work, partial(path.hot_chains, metropolis=metropolis))


@dataclass(frozen=True)
class Annealing(RunSetting):
    """The parameters of a run of population annealing, from `origin` to beta = 1.

    `distances` rises from 0 to 1 along `betas`, and the temperatures used are evenly spaced in it.
    `length` is the thermodynamic length: the sum over a fine ladder of the standard deviations of
    the log weight increments.
    """

    path: AnnealingPath
    origin: Origin
    betas: Array
    distances: Array
    length: float
    # Particles times sweeps.
    effort: float
    # Whether about half of the work goes into cluster steps.
    clusters: bool = False
    method = "annealing"

    @property
    def batch(self) -> int:  # type: ignore[override]
        return max((256 if self.path.softened.n < _SMALL_GRAPH else LANES) // self.particles, 1)

    @property
    def starts_disordered(self) -> bool:
        return bool(self.betas[0] == 0)

    @property
    def particles(self) -> int:
        doublings = math.log(max(self.effort / FEWEST_PARTICLES / _SWEEPS_OF_FEWEST, 1), 4)
        return min(FEWEST_PARTICLES << int(doublings), _MOST_PARTICLES)

    @property
    def sweeps(self) -> int:
        return round(self.effort / self.particles)

    @property
    def steps(self) -> int:
        """The number of temperatures, capped where more would barely reduce the variance."""
        return int(max(_LEAST_STEPS, min(self.sweeps / _LEAST_SWEEPS, 64 + 4 * self.length**2)))

    @property
    def ladder(self) -> Array:
        return np.interp(np.linspace(0, 1, self.steps + 1), self.distances, self.betas)

    @property
    def run_work(self) -> float:
        particle = (self.sweeps * (1 + self.clusters) + self.steps) * self.origin.sweep_work
        return self.particles * particle + self.steps * costs.ANNEALING_STEP / self.batch

    @property
    def memory(self) -> float:
        problem = self.path.softened
        return 2 * self.particles * self.batch * problem.n * problem.dtype.itemsize

    def resized(self, factor: float) -> "Annealing":
        least = FEWEST_PARTICLES * _LEAST_STEPS * _LEAST_SWEEPS
        return replace(self, effort=max(self.effort * factor, least))

    def __str__(self) -> str:
        return f"runs of {self.particles} particles and {self.sweeps:,} sweeps"

    def perform(self, request: RunRequest, numbers: range, runtime: Runtime) -> Runs:
        batches = (numbers[at : at + self.batch] for at in range(0, len(numbers), self.batch))
        return joined([self._anneal(request, batch, runtime) for batch in batches])

    def _anneal(self, request: RunRequest, numbers: range, runtime: Runtime) -> Runs:
        """Make the runs with the indices `numbers` side by side, in one set of chains.

        The result's `losses` is (2, steps): the energy's variance and its mean squared change at
        each temperature, summed over the runs.
        """
        path, runs, ladder = self.path, len(numbers), self.ladder
        n, key, shape = path.softened.n, subkey(request.key, numbers.start), (runs, self.particles)
        chains = self.origin.chains(runs * self.particles, subkey(key, 0), runtime)
        population = annealing.Populations(
            np.zeros(shape), np.zeros(shape), np.empty(shape, np.int64)
        )
        losses, steps, coins = np.zeros((2, self.steps)), np.diff(ladder), subkey(key, 1)
        sweeps = np.diff(np.linspace(0, self.sweeps, self.steps + 1).round().astype(int))
        clusters = np.zeros_like(sweeps)
        if self.clusters:
            rate = self.origin.sweep_work / cluster_work(chains.layout, chains.lanes)
            clusters = np.diff((rate * sweeps.cumsum()).astype(int), prepend=0)
        for step, beta in enumerate(ladder[1:].tolist()):
            if annealing.reweigh(population, chains.energies(), steps, step, coins, losses):
                chains.select(population.parents.reshape(-1))
            chains.beta = beta
            chains.advance(int(sweeps[step]) * n, runtime)
            for _ in range(clusters[step]):
                chains.cluster_step(runtime)
        logs = np.where(path.is_invalid(chains).reshape(shape), -np.inf, population.logs)
        totals = np.logaddexp.accumulate(logs, axis=1)
        drawn = totals[:, -1] - np.random.default_rng(subkey(key, 2)).standard_exponential(runs)
        chosen = self.particles * np.arange(runs) + (totals < drawn[:, None]).sum(axis=1)
        log_weights = totals[:, -1] + self.origin.log_start + path.log_scale - math.log(shape[1])
        rows = chains.read(request.vertices)[chosen]
        return Runs(log_weights, runs * self.run_work, rows, losses)
