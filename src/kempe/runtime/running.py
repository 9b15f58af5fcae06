"""Running tasks on threads or on an executor, with progress and Ctrl-C."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from threading import Event
from typing import Any, TypeVar

from kempe.runtime.executors import Workers
from kempe.runtime.work import Meter, Progress

Shared = TypeVar("Shared")
Task = TypeVar("Task")
Result = TypeVar("Result")


class _Abandoned(Exception):
    """Ends a task whose result nobody waits for any more."""


@dataclass(frozen=True)
class Runtime:
    """Where a call runs (its threads, device and executor), and who receives its progress."""

    threads: int = 1
    device: str = "cpu"
    executor: Any = None
    progress: Progress | None = None
    _abandoned: tuple[Event, ...] = field(default=())

    def begin(self, stage: str, work: float | None = None) -> None:
        if self.progress is not None:
            self.progress.begin(stage, work)

    def advance(self, work: float) -> None:
        """Report `work` more estimated nanoseconds as done. Call it between short computations.

        It raises an exception to end a task whose result is no longer awaited, as after a Ctrl-C.
        """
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

        With an executor `function`, `shared` and the tasks are pickled, so `function` must be
        defined at the top level of a module.
        """
        if self.executor is not None:
            return _in_order(self.as_finished(function, shared, tasks, alike=True))
        return self.map_locally(lambda task, runtime: function(shared, task, runtime), tasks)

    def as_finished(
        self,
        function: Callable[[Shared, Task, "Runtime"], Result],
        shared: Shared,
        tasks: Sequence[Task],
        alike: bool = False,
    ) -> Iterator[tuple[int, Result]]:
        """Run the tasks on the executor, and yield each one's index and result once it is done.

        If the tasks are `alike` in cost, they go in groups and finish nearly in order.
        """
        on_worker = partial(_run_on_worker, function, self.device)
        workers = Workers(self.executor, on_worker, shared, self.threads)
        with closing(workers.as_finished(tasks, alike)) as finished:
            for index, (result, work) in finished:
                self.advance(work)
                yield index, result

    def map_locally(
        self, function: Callable[[Task, "Runtime"], Result], tasks: Sequence[Task]
    ) -> Iterator[Result]:
        """Yield `function(task, runtime)` for each task, in order, using this process's threads.

        It never uses the executor, so tasks may share memory. Each task's runtime has an equal
        share of the threads.
        """
        workers = min(self.threads, len(tasks))
        if workers <= 1:
            local = self if self.executor is None else replace(self, executor=None)
            yield from (function(task, local) for task in tasks)
            return
        abandoned = Event()
        inner = Runtime(
            self.threads // workers, self.device, None, self.progress, (*self._abandoned, abandoned)
        )
        with ThreadPoolExecutor(workers) as pool:
            try:
                submitted = (pool.submit(function, task, inner) for task in tasks)
                yield from (future.result() for future in _ahead(submitted, 2 * workers))
            finally:
                abandoned.set()
                pool.shutdown(cancel_futures=True)


def _ahead(items: Iterable[Task], count: int) -> Iterator[Task]:
    """Yield `items`, having always taken `count` more than have been yielded."""
    taken: deque[Task] = deque()
    for item in items:
        taken.append(item)
        if len(taken) > count:
            yield taken.popleft()
    yield from taken


def _in_order(numbered: Iterable[tuple[int, Result]]) -> Iterator[Result]:
    early: dict[int, Result] = {}
    due = 0
    for index, result in numbered:
        early[index] = result
        while due in early:
            yield early.pop(due)
            due += 1


def _run_on_worker(
    function: Callable[[Shared, Task, Runtime], Result], device: str, shared: Shared, task: Task
) -> tuple[Result, float]:
    """Return `function(shared, task, runtime)`, and the estimated nanoseconds that it reported.

    The runtime has one thread. The caller passes the figure on to its own progress report.
    """
    meter = Meter()
    return function(shared, task, Runtime(device=device, progress=meter)), meter.work
