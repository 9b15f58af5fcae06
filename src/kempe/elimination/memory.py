"""How much memory the tables of variable elimination may take.

The budget, given as `work_limit` in estimated nanoseconds of one core, decides which elimination
order and which method are chosen, and is the same on every machine. A smaller machine only stops
the call, with a MemoryError that the planner lets through.
"""

import math

from kempe.errors import OutOfMemoryError
from kempe.runtime import SECOND
from kempe.runtime.limits import usable_memory

_GIB = 2**30
_BYTES_PER_WORK = 4 * _GIB / (60 * SECOND)
# The rest is left for the graph, the result and the interpreter.
_SHARE_OF_MACHINE = 0.75


def memory_limit(work_limit: float) -> float:
    """The bytes allowed under a budget of `work_limit` estimated nanoseconds.

    That is 4 GiB for each minute, but at least 4 GiB and at most 16 GiB.
    """
    return min(max(_BYTES_PER_WORK * work_limit, 4 * _GIB), 16 * _GIB)


def room_for_tables(work_limit: float) -> float:
    """The bytes that both a budget of `work_limit` nanoseconds and the machine's memory allow."""
    return min(memory_limit(work_limit), _SHARE_OF_MACHINE * usable_memory())


def over_budget(needed: float, work_limit: float, work: float = 0.0) -> OutOfMemoryError:
    """Make the error for tables of `needed` bytes, which a budget of `work_limit` does not allow.

    Its `work` attribute is a limit, in nanoseconds, that allows both those bytes and `work`. It is
    None if no budget would give that much memory on this machine.
    """
    enough = max(needed / _BYTES_PER_WORK, work) if needed <= room_for_tables(math.inf) else None
    allowed = memory_limit(work_limit) / _GIB
    return OutOfMemoryError(f"its tables would take more than {allowed:.2g} GiB", work=enough)


def check_memory(needed: float, work_limit: float) -> None:
    """Raise an error unless `needed` bytes are allowed under a budget of `work_limit` nanoseconds.

    It is a BudgetError if they exceed the budget, and a MemoryError if only the machine is too
    small.
    """
    if needed > memory_limit(work_limit):
        raise over_budget(needed, work_limit)
    if needed > (room := room_for_tables(work_limit)):
        raise MemoryError(
            f"exact tables would take more than {room / _GIB:.2g} GiB, and this process may use "
            f"{usable_memory() / _GIB:.2g} GiB in all. Give it more, or name another method"
        )
