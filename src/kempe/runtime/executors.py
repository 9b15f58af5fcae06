"""Running tasks on a `concurrent.futures.Executor` or a Dask cluster."""

import math
import sys
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import BrokenExecutor, CancelledError, Executor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from queue import SimpleQueue
from time import perf_counter
from typing import Any

from kempe.errors import InputError, KempeError
from kempe.runtime.transfer import Manifest, pack, receive, receive_part, unpack

_CONNECT_SECONDS = 10
# After this many misses on Dask, as when other jobs crowd the workers, a task carries its pieces.
_DELIVERIES = 3
# Dask's scheduler copies a message for each worker, so a piece goes in parts. One part's copies
# take about this many bytes, unless that would make the parts smaller than the least size.
_BYTES_IN_FLIGHT = 2**24
_LEAST_PART = 2**16
# A submission costs milliseconds, so quick tasks go in groups that take about this long.
_GROUP_SECONDS, _LARGEST_GROUP = 0.3, 16
# How many submissions for each slot may be done ahead of one that is late.
_LEAD = 4


def check_executor(executor: Any) -> Any:
    """Return `executor`, if it is None, a `concurrent.futures.Executor` or a Dask client."""
    if _is_dask(executor):
        if executor.asynchronous or executor.status != "running":
            raise InputError("executor must be a Dask client that is open and not asynchronous")
    elif executor is not None and not isinstance(executor, Executor):
        raise InputError(
            f"executor must be a concurrent.futures.Executor or a Dask client, not {executor!r}"
        )
    return executor


@contextmanager
def connect(address: str) -> Iterator[Any]:
    """A client of the Dask scheduler at `address`, such as tcp://HOST:8786."""
    try:
        from distributed import Client
        from distributed.comm import get_address_host_port
    except ImportError:
        raise InputError("a scheduler needs Dask: install kempe with its cluster extra") from None
    try:
        # A client that fails on a malformed address is left half made, and hangs at exit.
        get_address_host_port(address, strict=False)
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None
    with client:
        yield client


@dataclass
class _Submission:
    index: int
    tasks: Sequence[Any]
    misses: int = 0
    carried: set[bytes] = field(default_factory=set)


class Workers:
    """Runs `function(shared, task)` on an executor, and sends `shared` to workers that lack it.

    `slots` is the number of tasks to run at once, if the executor does not tell.
    """

    def __init__(
        self, executor: Any, function: Callable[[Any, Any], Any], shared: Any, slots: int
    ) -> None:
        self._executor = check_executor(executor)
        self._on_dask = _is_dask(executor)
        self._running: dict[Any, _Submission] = {}
        self._done: SimpleQueue[Any] = SimpleQueue()
        self._function = function
        self._manifest, self._pieces = pack(shared)
        # With one task for each worker, a task sent again goes to the idle one that missed it.
        self._slots: int = getattr(executor, "_max_workers", None) or slots
        if self._on_dask:
            self._deliver()

    def as_finished(
        self, tasks: Sequence[Any], alike: bool
    ) -> Generator[tuple[int, Any], None, None]:
        """Run `tasks` on the executor, and yield each one's index and result as it finishes.

        Tasks that are `alike` in cost go in groups, and none runs far ahead of one that is late.
        """
        running, started, group = self._running, 0, 1
        try:
            while running or started < len(tasks):
                earliest = min((each.index for each in running.values()), default=started)
                stop = earliest + _LEAD * self._slots * group if alike else len(tasks)
                while started < min(stop, len(tasks)) and len(running) < self._slots:
                    # Groups shrink toward the end, so that the workers finish together.
                    size = min(group, math.ceil((len(tasks) - started) / self._slots))
                    self._submit(_Submission(started, tasks[started : started + size]))
                    started += size
                future = self._done.get()
                with _executor_faults():
                    submission, (missing, results, seconds) = running.pop(future), future.result()
                if missing:
                    self._supply(submission, missing)
                    continue
                if alike:
                    fitting = _GROUP_SECONDS * len(results) / max(seconds, 1e-9)
                    group = min(math.ceil(fitting), _LARGEST_GROUP)
                yield from enumerate(results, submission.index)
        finally:
            with suppress(KempeError), _executor_faults(OSError, RuntimeError):
                for future in running:
                    future.cancel()

    def _submit(self, submission: _Submission) -> None:
        pieces = self._copies(submission.carried)
        # As one callable, since Dask would search plain arguments for tasks of its own.
        call = partial(_perform, self._function, self._manifest, pieces, submission.tasks)
        with _executor_faults(RuntimeError):
            # Dask's own Executor wrapper can lose a future when the cluster changes under it.
            future = self._executor.submit(call, **({"pure": False} if self._on_dask else {}))
            self._running[future] = submission
            future.add_done_callback(self._done.put)

    def _supply(self, submission: _Submission, missing: set[bytes]) -> None:
        submission.misses += 1
        if self._on_dask and submission.misses <= _DELIVERIES:
            self._deliver()
        else:
            submission.carried |= missing
        self._submit(submission)

    def _deliver(self) -> None:
        """Send `shared` directly to each Dask worker that lacks it, skipping any that dies."""
        run = self._executor.run
        with _executor_faults(OSError):
            lacks = run(receive, self._manifest, {}, on_error="ignore")
            for names in set(map(frozenset, lacks.values())) - {frozenset()}:
                needy = [address for address in lacks if lacks[address] == names]
                on_needy = partial(run, workers=needy, on_error="ignore")
                length = max(_BYTES_IN_FLIGHT // len(needy), _LEAST_PART)
                for name in names:
                    piece = self._pieces[name]
                    for start in range(0, len(piece), length):
                        part = bytes(piece[start : start + length])
                        on_needy(receive_part, name, len(piece), start, part)
                on_needy(receive, self._manifest, {})
            # A second task for each thread hides the trip through the scheduler.
            self._slots = 2 * max(1, sum(self._executor.nthreads().values()))

    def _copies(self, names: Iterable[bytes]) -> dict[bytes, bytes]:
        return {name: bytes(self._pieces[name]) for name in names}


def _perform(
    function: Callable[[Any, Any], Any],
    manifest: Manifest,
    pieces: Mapping[bytes, bytes],
    tasks: Sequence[Any],
) -> tuple[set[bytes], list[Any], float]:
    """On a worker, rebuild the shared object and run `function(shared, task)` for each task.

    `manifest` has the hashes of the object's pickled pieces, and `pieces` any that were sent along.
    Return the hashes that the worker lacks, the results, and the seconds taken. If any piece is
    lacking, no task runs.
    """
    (missing, shared), start = unpack(manifest, pieces), perf_counter()
    results = [] if missing else [function(shared, task) for task in tasks]
    return missing, results, perf_counter() - start


@contextmanager
def _executor_faults(*kinds: type[BaseException]) -> Iterator[None]:
    """Raise the executor's own errors, and those of the given kinds, as a KempeError."""
    kinds += CancelledError, BrokenExecutor
    if dask := sys.modules.get("distributed"):
        kinds += dask.KilledWorker, dask.client.ClosedClientError
    try:
        yield
    except kinds as fault:
        raise KempeError(f"the executor failed: {str(fault) or 'a task was canceled'}") from fault


def _is_dask(executor: Any) -> bool:
    # Nobody has a client without having imported Dask, which is slow to import.
    dask = sys.modules.get("distributed")
    return dask is not None and isinstance(executor, dask.Client)
