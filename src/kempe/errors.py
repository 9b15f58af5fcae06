"""The errors that kempe raises."""

from typing import Any


class KempeError(Exception):
    """Base of every error that kempe raises."""


class InputError(KempeError, ValueError):
    """The graph, a file or an argument is not valid."""


class NoColoringError(KempeError):
    """It is proved that no proper coloring exists."""


class BudgetError(KempeError):
    """No method reached the required guarantee within the budget.

    `best` is the best figure so far, if there is one. It is unreliable.
    """

    def __init__(self, message: str, best: Any = None) -> None:
        super().__init__(message)
        self.best = best
