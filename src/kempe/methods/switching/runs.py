"""Independent runs, shared out as tasks. Run i depends on its key and on i alone."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kempe.kernels.jit import Array
from kempe.kernels.methods.particles import Swarm, advance_runs
from kempe.methods.switching.forecast import cache_factor
from kempe.methods.switching.insertion import InsertionOrder
from kempe.runtime import SECOND, SLICE, Runtime

# A task is worth handing out above the first size, and is split above the second.
_SMALLEST_TASK, _LARGEST_TASK = 0.002 * SECOND, SECOND
_TASKS = 64


@dataclass(frozen=True)
class Setting:
    """How to make one run, and the work expected of each of its particles."""

    insertion: InsertionOrder
    particles: int
    particle_work: float

    @property
    def run_work(self) -> float:
        return self.particles * self.particle_work

    def __str__(self) -> str:
        return "passes" if self.particles == 1 else f"runs of {self.particles:,} particles"


class Runs(NamedTuple):
    """Each run's ln W, where E[W] is the number of colorings. A run cut short has none."""

    log_weights: Array
    work: float
    # If asked for: each run's coloring, in the order of insertion.
    rows: Array
    # If asked for: the relative variance that each vertex adds to the weights, summed over runs.
    losses: Array


class _Request(NamedTuple):
    setting: Setting
    key: np.uint64
    rows: bool
    losses: bool
    patience: float


def perform(
    setting: Setting,
    key: np.uint64,
    numbers: range,
    runtime: Runtime,
    *,
    rows: bool = False,
    losses: bool = False,
    patience: float = math.inf,
) -> Runs:
    """Make the numbered runs. A task stops once it has done `patience` times its expected work."""
    task_work = min(max(len(numbers) * setting.run_work / _TASKS, _SMALLEST_TASK), _LARGEST_TASK)
    size = math.ceil(task_work / setting.run_work)
    tasks = [numbers[start : start + size] for start in range(0, len(numbers), size)]
    done = list(runtime.map(_perform_task, _Request(setting, key, rows, losses, patience), tasks))
    return Runs(
        np.concatenate([runs.log_weights for runs in done]),
        sum(runs.work for runs in done),
        np.concatenate([runs.rows for runs in done]),
        np.sum([runs.losses for runs in done], axis=0),
    )


def _perform_task(request: _Request, numbers: range, runtime: Runtime) -> Runs:
    insertion, particles = request.setting.insertion, request.setting.particles
    recipe, n = insertion.recipe, insertion.order.size
    swarm = Swarm(
        np.zeros((particles, n), insertion.dtype),
        np.empty(particles),
        np.empty((particles, -(-recipe.problem.q // 64)), np.uint64),
        np.empty(particles, np.uint32),
        np.empty(n, np.uint32),
        np.empty(recipe.problem.q, np.uint32),
    )
    log_weights, losses = np.zeros(len(numbers)), np.zeros(n * request.losses)
    rows = np.zeros((len(numbers) * request.rows, n), insertion.dtype)
    factor = cache_factor(recipe.problem.indices.size // 2)
    step, work, limit = 0, 0.0, request.patience * len(numbers) * request.setting.run_work
    while step < n * len(numbers) and work < limit:
        allowance = min(SLICE, limit - work) / factor
        step, spent = advance_runs(
            recipe, swarm, request.key, numbers.start, step, allowance, log_weights, rows, losses
        )
        work += factor * spent
        runtime.advance(factor * spent)
    return Runs(log_weights[: step // n], work, rows, losses)
