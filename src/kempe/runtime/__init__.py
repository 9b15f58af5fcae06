"""Where work runs, and who hears of its progress. No result depends on any of it."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from threading import Event
from typing import Any, Protocol, TypeVar

from kempe.arguments import one_of, whole_number
from kempe.errors import InputError

Shared = TypeVar("Shared")
Task = TypeVar("Task")
Result = TypeVar("Result")

# Work is counted in units of about a nanosecond of one core.
SECOND = 1e9
# The most that one kernel call should do: Ctrl-C and the progress bar wait for it.
SLICE = 0.2 * SECOND


class Progress(Protocol):
    """Hears how a long call is going, from any thread."""

    def begin(self, stage: str, work: float | None) -> None:
        """A stage starts, with this much work ahead if that is known."""

    def advance(self, work: float) -> None:
        """This much more of the stage is done."""


class _Abandoned(Exception):
    """Ends a task whose result nobody waits for any more."""


@dataclass(frozen=True)
class Runtime:
    threads: int = 1
    device: str = "cpu"
    executor: Any = None
    progress: Progress | None = None
    _abandoned: tuple[Event, ...] = field(default=())

    def begin(self, stage: str, work: float | None = None) -> None:
        if self.progress is not None:
            self.progress.begin(stage, work)

    def advance(self, work: float) -> None:
        """Call between slices of work: it reports them, and stops the task after a Ctrl-C."""
        if any(event.is_set() for event in self._abandoned):
            raise _Abandoned
        if self.progress is not None:
            self.progress.advance(work)

    def map(
        self,
        function: Callable[[Shared, Task, "Runtime"], Result],
        shared: Shared,
        tasks: Sequence[Task],
    ) -> Iterator[Result]:
        """Yield `function(shared, task, runtime)` for each task, in order, a few ahead at most.

        With an executor all three are pickled, so `function` must be a module's own.
        """
        if self.executor is not None:
            from kempe.runtime.executors import map_remotely

            return map_remotely(self, function, shared, tasks)
        return self.map_locally(lambda task, runtime: function(shared, task, runtime), tasks)

    def map_locally(
        self, function: Callable[[Task, "Runtime"], Result], tasks: Sequence[Task]
    ) -> Iterator[Result]:
        """Like `map`, but always on this process's threads, so tasks may share memory."""
        workers = min(self.threads, len(tasks))
        if workers <= 1:
            yield from (function(task, replace(self, executor=None)) for task in tasks)
            return
        abandoned = Event()
        inner = Runtime(
            self.threads // workers, self.device, None, self.progress, (*self._abandoned, abandoned)
        )
        with ThreadPoolExecutor(workers) as pool:
            try:
                submitted = (pool.submit(function, task, inner) for task in tasks)
                yield from (future.result() for future in ahead(submitted, 2 * workers))
            finally:
                abandoned.set()
                pool.shutdown(cancel_futures=True)


def ahead(items: Iterable[Task], count: int) -> Iterator[Task]:
    """Yield `items`, having always taken `count` more than have been yielded."""
    taken: deque[Task] = deque()
    for item in items:
        taken.append(item)
        if len(taken) > count:
            yield taken.popleft()
    yield from taken


def make_runtime(
    threads: int | None = None,
    device: str = "cpu",
    executor: Any = None,
    progress: Progress | None = None,
) -> Runtime:
    """Validate the user's settings. `threads=None` uses every core that the process may."""
    if threads is None:
        usable = getattr(os, "sched_getaffinity", None)
        threads = len(usable(0)) if usable else os.cpu_count() or 1
    if executor is not None:
        from kempe.runtime.executors import check_executor

        check_executor(executor)
    # With an executor the GPUs are the workers', which this process cannot see.
    if one_of("device", device, ("cpu", "cuda")) == "cuda" and executor is None:
        _check_gpu()
    return Runtime(whole_number("threads", threads, 1, 4096), device, executor, progress)


def _check_gpu() -> None:
    try:
        from numba import cuda

        available = cuda.is_available()
    except ImportError:
        available = False
    if not available:
        raise InputError(
            "device 'cuda' needs an NVIDIA GPU and its driver, and none was found; it also needs "
            "kempe's cuda extra: pip install '.[cuda]' in the checkout"
        )
