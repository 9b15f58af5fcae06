"""The memory and the cores that this process may use, in a container or a batch job too."""

import math
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from kempe.errors import OutOfMemoryError


@cache
def usable_cores() -> int:
    """The cores that the process may run on, or fewer under a CPU quota."""
    import proclimits

    affinity = getattr(os, "sched_getaffinity", None)
    cores = len(affinity(0)) if affinity else os.cpu_count() or 1
    return min(cores, math.ceil(proclimits.get_cpu_limit() or cores))


@cache
def usable_memory() -> float:
    """The least of the machine's bytes, a cgroup's or job object's limit, and `ulimit -v`."""
    import proclimits

    group = proclimits.get_memory_budget()
    sizes = [proclimits.get_machine_memory_bytes() or math.inf, group.limit if group else math.inf]
    if sys.platform != "win32":
        import resource

        limits = (
            resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA)
        )
        sizes += [limit for limit in limits if limit != resource.RLIM_INFINITY]
    return min(sizes)


@contextmanager
def memory_as_budget() -> Iterator[None]:
    """Turn MemoryError into OutOfMemoryError, around a block or as a decorator.

    Use it outside the planner, which answers a BudgetError by trying another method: the result
    for a seed would then depend on the machine.

    >>> with memory_as_budget():
    ...     raise MemoryError
    Traceback (most recent call last):
    kempe.errors.OutOfMemoryError: out of memory
    """
    try:
        yield
    except MemoryError as error:
        raise OutOfMemoryError(f"out of memory: {error}".removesuffix(": ")) from None
