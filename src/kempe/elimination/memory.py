"""How much memory the tables may take.

The budget decides which order and which method are chosen, and is the same on every machine. A
smaller machine only stops the call, with a MemoryError that the planner lets through.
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
    """The bytes that the budget allows: 4 GiB, or that for each minute of a larger budget."""
    return min(max(_BYTES_PER_WORK * work_limit, 4 * _GIB), 16 * _GIB)


def room_for_tables(work_limit: float) -> float:
    """The bytes that both the budget and the machine allow."""
    return min(memory_limit(work_limit), _SHARE_OF_MACHINE * usable_memory())


def over_budget(needed: float, work_limit: float, work: float = 0.0) -> OutOfMemoryError:
    """The refusal, with the limit that allows so many bytes and so much work, if one does."""
    enough = max(needed / _BYTES_PER_WORK, work) if needed <= room_for_tables(math.inf) else None
    allowed = memory_limit(work_limit) / _GIB
    return OutOfMemoryError(f"its tables would take more than {allowed:.2g} GiB", work=enough)


def check_memory(needed: float, work_limit: float) -> None:
    """Raise a BudgetError if `needed` bytes exceed the budget, or MemoryError if the machine."""
    if needed > memory_limit(work_limit):
        raise over_budget(needed, work_limit)
    if needed > (room := room_for_tables(work_limit)):
        raise MemoryError(
            f"exact tables would take more than {room / _GIB:.2g} GiB, and this process may use "
            f"{usable_memory() / _GIB:.2g} GiB in all. Give it more, or name another method"
        )
