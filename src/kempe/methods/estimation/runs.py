"""Independent runs, shared out as tasks. Run i depends on its key and on i alone."""

import math
from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from kempe.runtime import SECOND, Runtime
from kempe.typing import Array

# A task is worth handing out above the first size, and is split above the second.
_SMALLEST_TASK, _LARGEST_TASK = 0.002 * SECOND, SECOND
_TASKS = 64
NO_VERTICES = np.empty(0, np.int64)


class Runs(NamedTuple):
    """Each run's ln W, where E[W] is the number of colorings. A run cut short has none."""

    log_weights: Array
    work: float
    # Each run's coloring of the vertices asked for. Weighted by W, its law is exact.
    rows: Array
    # If asked for: the relative variance that each step adds to the weights, summed over runs.
    losses: Array


class RunRequest(NamedTuple):
    """What is wanted of some runs. They stop after `patience` times their expected work."""

    key: np.uint64
    vertices: Array = NO_VERTICES
    losses: bool = False
    patience: float = math.inf


class RunSetting(ABC):
    """How to make one run. It can be pickled, and prints as a plural: "runs of 8 particles"."""

    # The name that `method=` takes for runs of this kind.
    method: str
    # Runs are made this many at a time, so asking for fewer saves nothing.
    batch = 1

    @property
    def starts_disordered(self) -> bool:
        """Whether a run must find its way into an ordered phase, and so may find only some."""
        return True

    @property
    @abstractmethod
    def run_work(self) -> float:
        """The expected work of one run."""

    @property
    @abstractmethod
    def memory(self) -> float:
        """The bytes of one thread's particles, beyond the first."""

    @abstractmethod
    def resized(self, factor: float) -> "RunSetting":
        """With about `factor` times the work in a run, which divides the variance by as much."""

    @abstractmethod
    def perform(self, request: RunRequest, numbers: range, runtime: Runtime) -> Runs:
        """Make the numbered runs on this thread. The first is a multiple of `batch`."""


def perform(setting: RunSetting, request: RunRequest, numbers: range, runtime: Runtime) -> Runs:
    """Make the numbered runs, wherever the runtime puts its tasks."""
    task_work = min(max(len(numbers) * setting.run_work / _TASKS, _SMALLEST_TASK), _LARGEST_TASK)
    size = setting.batch * math.ceil(task_work / setting.run_work / setting.batch)
    tasks = [numbers[start : start + size] for start in range(0, len(numbers), size)]
    return joined(list(runtime.map(_perform_task, (setting, request), tasks)))


def _perform_task(shared: tuple[RunSetting, RunRequest], numbers: range, runtime: Runtime) -> Runs:
    return shared[0].perform(shared[1], numbers, runtime)


def joined(parts: list[Runs]) -> Runs:
    """All the runs of the parts, which have one setting."""
    return Runs(
        np.concatenate([runs.log_weights for runs in parts]),
        sum(runs.work for runs in parts),
        np.concatenate([runs.rows for runs in parts]),
        np.sum([runs.losses for runs in parts], axis=0),
    )
