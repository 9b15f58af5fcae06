"""The errors that kempe raises. A refusal is data: its class and its fields say why."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple


class KempeError(Exception):
    """Base of every error that kempe raises."""


class InputError(KempeError, ValueError):
    """The graph, a file or an argument is not valid."""


class NoColoringError(KempeError):
    """Raised on a proof that no proper coloring exists."""


class Attempt(NamedTuple):
    """One method that a refused call considered, and why it gave no answer.

    Attributes
    ----------
    method : str
        The method's name.
    level : str
        The guarantee that it would have given.
    cause : str
        The kind of its refusal, as in `BudgetError.cause`.
    reason : str
        The same in words.
    """

    method: str
    level: str
    cause: str
    reason: str


class BudgetError(KempeError):
    """No method reached the required guarantee. Its four subclasses tell the causes apart.

    Parameters
    ----------
    message : str
        What was tried, and what would work.
    best : Count, optional
        The best figure so far, if there is one. It is unreliable.
    attempts : sequence of Attempt, optional
        Each method that was considered, and why it gave no answer.
    remedies : sequence of dict, optional
        Changes to the call's arguments, such as ``{"colors": 12}`` or ``{"budget": 2}``.
        Any one of them makes the call succeed.
    work : float, optional
        An estimate of the limit on work that would have been enough, in about nanoseconds.

    Attributes
    ----------
    cause : str
        "not applicable", "too expensive", "checks failed" or "out of memory".
    """

    cause: ClassVar[str] = "too expensive"

    def __init__(
        self,
        message: str,
        best: Any = None,
        attempts: Sequence[Attempt] = (),
        remedies: Sequence[Mapping[str, Any]] = (),
        work: float | None = None,
    ) -> None:
        super().__init__(message)
        self.best, self.work = best, work
        self.attempts, self.remedies = tuple(attempts), tuple(remedies)


class NotApplicableError(BudgetError):
    """The problem does not meet the method's conditions, so no budget would help."""

    cause = "not applicable"


class TooExpensiveError(BudgetError):
    """The work would exceed the budget, so a larger one may help."""


class ChecksFailedError(BudgetError):
    """A statistical method ran, and its results did not meet the conditions for an answer."""

    cause = "checks failed"


class OutOfMemoryError(BudgetError):
    """The machine's memory, or the share of it that the budget allows, is too small."""

    cause = "out of memory"
