"""The unit of work, and reports of how much is done."""

from typing import Protocol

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
