"""How much memory the tables may take.

The budget's allowance decides which order and which method are chosen, and is the same on every
machine. A smaller machine only stops the call, with a MemoryError that the planner lets through.
"""

from kempe.errors import BudgetError
from kempe.runtime import SECOND
from kempe.runtime.limits import usable_memory

_GIB = 2**30
# The rest is left for the graph, the result and the interpreter.
_SHARE_OF_MACHINE = 0.75


def memory_limit(work_limit: float) -> float:
    """The bytes that the budget allows: 4 GiB, or that for each minute of a larger budget."""
    return min(4 * _GIB * max(work_limit / (60 * SECOND), 1), 16 * _GIB)


def room_for_tables(work_limit: float) -> float:
    """The bytes that both the budget and the machine allow."""
    return min(memory_limit(work_limit), _SHARE_OF_MACHINE * usable_memory())


def over_budget(work_limit: float) -> BudgetError:
    return BudgetError(f"its tables would take more than {memory_limit(work_limit) / _GIB:.2g} GiB")


def check_memory(needed: float, work_limit: float) -> None:
    """Raise BudgetError if so many bytes exceed the budget, or MemoryError if the machine."""
    if needed > memory_limit(work_limit):
        raise over_budget(work_limit)
    if needed > (room := room_for_tables(work_limit)):
        raise MemoryError(
            f"exact tables would take more than {room / _GIB:.2g} GiB, and this process may use "
            f"{usable_memory() / _GIB:.2g} GiB in all. Give it more, or name another method"
        )
