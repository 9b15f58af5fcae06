"""Independent runs of sequential Monte Carlo, split into tasks that can run in parallel.

Run i depends only on the random key and on i.
"""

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
    """The results of independent runs of sequential Monte Carlo.

    `log_weights` has ln W for each run that finished, where E[W] = Z. `work` is the cost of all the
    runs, in estimated nanoseconds.
    """

    log_weights: Array
    work: float
    # Each run's coloring of the vertices asked for. Weighted by W, its law is exact.
    rows: Array
    # If asked for: the relative variance that each step adds to the weights, summed over runs.
    losses: Array


class RunRequest(NamedTuple):
    """The random key for some runs, and what they should record.

    They record their colors at `vertices` and, if `losses`, the variance that each step adds. They
    may be cut short after `patience` times their expected cost.
    """

    key: np.uint64
    vertices: Array = NO_VERTICES
    losses: bool = False
    patience: float = math.inf


class RunSetting(ABC):
    """The parameters of a run of sequential Monte Carlo, with the code that performs it.

    It can be pickled, and prints as a plural for messages: "runs of 8 particles".
    """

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
        """The expected cost of one run, in estimated nanoseconds."""

    @property
    @abstractmethod
    def memory(self) -> float:
        """The bytes that one thread's particles take. A single particle may be left out."""

    @abstractmethod
    def resized(self, factor: float) -> "RunSetting":
        """A copy whose runs cost about `factor` times as much, for 1/`factor` of the variance."""

    @abstractmethod
    def perform(self, request: RunRequest, numbers: range, runtime: Runtime) -> Runs:
        """Make the runs with the indices `numbers` on this thread.

        The first index is a multiple of `batch`.
        """


def perform(setting: RunSetting, request: RunRequest, numbers: range, runtime: Runtime) -> Runs:
    """Make the runs with the indices `numbers` as parallel tasks, and join them in order."""
    task_work = min(max(len(numbers) * setting.run_work / _TASKS, _SMALLEST_TASK), _LARGEST_TASK)
    size = setting.batch * math.ceil(task_work / setting.run_work / setting.batch)
    tasks = [numbers[start : start + size] for start in range(0, len(numbers), size)]
    return joined(list(runtime.map(_perform_task, (setting, request), tasks)))


def _perform_task(shared: tuple[RunSetting, RunRequest], numbers: range, runtime: Runtime) -> Runs:
    return shared[0].perform(shared[1], numbers, runtime)


def joined(parts: list[Runs]) -> Runs:
    """Concatenate batches of runs made with the same parameters, summing their work and losses."""
    return Runs(
        np.concatenate([runs.log_weights for runs in parts]),
        sum(runs.work for runs in parts),
        np.concatenate([runs.rows for runs in parts]),
        np.sum([runs.losses for runs in parts], axis=0),
    )
