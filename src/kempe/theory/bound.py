"""A paper's bound beside the true value, and the conditions that the bounds share."""

from dataclasses import dataclass

import numpy as np

from kempe.errors import InputError
from kempe.model.problem import Problem

_ROUNDING = 1e-9


@dataclass(frozen=True, repr=False)
class Bound:
    """`quantity` has the true `value`, and the paper says `value relation bound`.

    `value` is None where the graph is too large to compute it.
    """

    quantity: str
    value: float | None
    relation: str
    bound: float

    @property
    def holds(self) -> bool | None:
        """Whether the true value obeys the bound, rounding aside."""
        if self.value is None:
            return None
        low, high = (self.value, self.bound) if self.relation == "≤" else (self.bound, self.value)
        return bool(low <= high or np.isclose(low, high, _ROUNDING, _ROUNDING**1.5))

    def __repr__(self) -> str:
        value = "" if self.value is None else f" = {self.value:.4g}"
        return f"{self.quantity}{value} {self.relation} {self.bound:.4g}"


def require_slack(problem: Problem, slack: int, result: str) -> None:
    """Refuse lists with fewer than degree + `slack` colors, which the `result` needs."""
    short = problem.list_sizes < problem.graph.degrees + slack
    if short.any():
        vertex = int(short.argmax())
        raise InputError(
            f"{result} needs lists of degree + {slack} colors, but vertex "
            f"{problem.graph.nodes[vertex]!r} has degree {problem.graph.degrees[vertex]} and "
            f"{problem.list_sizes[vertex]} colors"
        )
