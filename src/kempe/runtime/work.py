"""The unit of work, and reports of how much is done."""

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
        """A stage starts, with this much work ahead if that is known."""

    def advance(self, work: float) -> None:
        """This much more of the stage is done."""


@dataclass
class Meter:
    """A `Progress` that adds up the work reported to it, and may pass each report on."""

    report: Callable[[float], None] | None = None
    work: float = 0.0

    def begin(self, stage: str, work: float | None) -> None:
        pass

    def advance(self, work: float) -> None:
        self.work += work
        if self.report:
            self.report(work)
