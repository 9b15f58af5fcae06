"""Running tasks on a `concurrent.futures.Executor` or a Dask cluster."""

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import BrokenExecutor, CancelledError, Executor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from queue import SimpleQueue
from typing import Any

from kempe.errors import InputError, KempeError
from kempe.runtime import Result, Runtime, Shared, Task, transfer

_CONNECT_SECONDS = 10
# How many tasks for each worker may be done ahead of one that is late.
_LEAD = 4
# After this many misses on Dask, as when other jobs crowd the workers, a task carries its pieces.
_DELIVERIES = 3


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


def map_remotely(
    runtime: Runtime,
    function: Callable[[Shared, Task, Runtime], Result],
    shared: Shared,
    tasks: Sequence[Task],
) -> Iterator[Result]:
    """`Runtime.map` on the runtime's executor."""
    early: dict[int, Result] = {}
    due = 0
    for index, result in as_finished(runtime, function, shared, tasks, _LEAD):
        early[index] = result
        while due in early:
            yield early.pop(due)
            due += 1


def as_finished(
    runtime: Runtime,
    function: Callable[[Shared, Task, Runtime], Result],
    shared: Shared,
    tasks: Sequence[Task],
    lead: int,
) -> Iterator[tuple[int, Result]]:
    """Each task's index and result, once it is done.

    No task starts more than `lead` tasks for each worker after the earliest unfinished one.
    """
    workers = _Workers(runtime, function, shared)
    running, started = workers.running, 0
    try:
        while running or started < len(tasks):
            earliest = min((errand.index for errand in running.values()), default=started)
            stop = min(len(tasks), earliest + lead * workers.slots)
            while started < stop and len(running) < workers.slots:
                workers.submit(_Errand(started, tasks[started]))
                started += 1
            errand, reply = workers.next_reply()
            if reply.missing:
                workers.supply(errand, reply.missing)
                workers.submit(errand)
            else:
                runtime.advance(reply.work)
                yield errand.index, reply.result
    finally:
        with suppress(KempeError), _executor_faults(OSError, RuntimeError):
            for future in running:
                future.cancel()


@dataclass
class _Errand:
    index: int
    task: Any
    misses: int = 0
    carried: set[bytes] = field(default_factory=set)


@dataclass
class _Reply:
    """A task's result, or the pieces that its worker lacks. It also hears the task's progress."""

    missing: set[bytes]
    result: Any = None
    work: float = 0.0

    def begin(self, stage: str, work: float | None) -> None:
        pass

    def advance(self, work: float) -> None:
        self.work += work


class _Workers:
    """Hands out tasks, and the shared object to the workers that turn out to lack it."""

    def __init__(self, runtime: Runtime, function: Callable[..., Any], shared: Any) -> None:
        self._executor = executor = check_executor(runtime.executor)
        self._on_dask = _is_dask(executor)
        self.running: dict[Any, _Errand] = {}
        self._done: SimpleQueue[Any] = SimpleQueue()
        self._function, self._device = function, runtime.device
        self._manifest, self._pieces = transfer.pack(shared)
        # With one task for each worker, a task sent again goes to the idle one that missed it.
        self.slots: int = getattr(executor, "_max_workers", None) or runtime.threads
        if self._on_dask:
            self._deliver()

    def submit(self, errand: _Errand) -> None:
        pieces = self._copies(errand.carried)
        # As one callable, since Dask would search plain arguments for tasks of its own.
        call = partial(_perform, self._function, self._manifest, pieces, errand.task, self._device)
        with _executor_faults(RuntimeError):
            # Dask's own Executor wrapper can lose a future when the cluster changes under it.
            future = self._executor.submit(call, **({"pure": False} if self._on_dask else {}))
            self.running[future] = errand
            future.add_done_callback(self._done.put)

    def next_reply(self) -> tuple[_Errand, _Reply]:
        future = self._done.get()
        with _executor_faults():
            return self.running.pop(future), future.result()

    def supply(self, errand: _Errand, missing: set[bytes]) -> None:
        errand.misses += 1
        if self._on_dask and errand.misses <= _DELIVERIES:
            self._deliver()
        else:
            errand.carried |= missing

    def _deliver(self) -> None:
        """Dask can address each worker. One that dies meanwhile is passed over."""
        run = self._executor.run
        with _executor_faults(OSError):
            lacks = run(transfer.receive, self._manifest, {}, on_error="ignore")
            for names in set(map(frozenset, lacks.values())) - {frozenset()}:
                needy = [address for address in lacks if lacks[address] == names]
                pieces = self._copies(names)
                run(transfer.receive, self._manifest, pieces, workers=needy, on_error="ignore")
            # A second task for each thread hides the trip through the scheduler.
            self.slots = 2 * max(1, sum(self._executor.nthreads().values()))

    def _copies(self, names: Iterable[bytes]) -> dict[bytes, bytes]:
        return {name: bytes(self._pieces[name]) for name in names}


def _perform(
    function: Callable[..., Any],
    manifest: transfer.Manifest,
    pieces: Mapping[bytes, bytes],
    task: Any,
    device: str,
) -> _Reply:
    missing, shared = transfer.unpack(manifest, pieces)
    reply = _Reply(missing)
    if not missing:
        reply.result = function(shared, task, Runtime(device=device, progress=reply))
    return reply


@contextmanager
def _executor_faults(*kinds: type[BaseException]) -> Iterator[None]:
    """Tell of the executor's own errors, and of these kinds, as a KempeError."""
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
