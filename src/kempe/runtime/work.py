"""The unit of work, an estimated nanosecond of one core, and reports of how much is done."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

# Work is counted in units of about a nanosecond of one core.
SECOND = 1e9
# The most that one kernel call should do: Ctrl-C and the progress bar wait for it.
SLICE = 0.2 * SECOND


class Progress(Protocol):
    """The interface that receives progress reports of a long call, from any thread."""

    def begin(self, stage: str, work: float | None) -> None:
        """Start the named stage, which should take `work` nanoseconds of one core, if known."""

    def advance(self, work: float) -> None:
        """Record that `work` more estimated nanoseconds of the current stage are done."""


@dataclass
class Meter:
    """A `Progress` that adds up in `work` the estimated nanoseconds reported to it.

    It passes each amount on to `report`, if that is given.
    """

    report: Callable[[float], None] | None = None
    work: float = 0.0

    def begin(self, stage: str, work: float | None) -> None:
        pass

    def advance(self, work: float) -> None:
        self.work += work
        if self.report:
            self.report(work)
