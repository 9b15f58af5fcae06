"""A paper's bound beside the true value of the quantity that it bounds."""

from dataclasses import dataclass

import numpy as np

_ROUNDING = 1e-9


@dataclass(frozen=True, repr=False)
class Bound:
    """An inequality from a paper, evaluated on one graph. It prints as `true value ≤ bound`.

    `quantity` names what is bounded, and `value` is its true value, or None where the graph is too
    large to compute it. `relation` is "≤" or "≥", and `bound` is the paper's side.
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
