"""The interface of a proposal distribution for rejection sampling."""

from typing import NamedTuple, Protocol

import numpy as np

from kempe.model.problem import Problem
from kempe.runtime import Runtime, costs
from kempe.typing import Array

# The most colors in one batch of rows.
MOST_CELLS = 2**22


def checking_work(problem: Problem) -> float:
    """The work of checking one coloring against the rules."""
    cells = problem.sums.members.size + problem.sums.lows.size + problem.gaps.size
    return costs.CLASS_SIZES_CELL * cells


class Kept(NamedTuple):
    """The rows that were kept, and the tries and the work that they took."""

    rows: Array
    tries: int
    work: float


class Proposals(Protocol):
    """Independent proposals. A try is accepted as σ with probability weight(σ) / a constant."""

    @property
    def problem(self) -> Problem: ...

    @property
    def name(self) -> str:
        """A plural, such as "shuffles"."""

    def attempt(self, key: np.uint64, tries: int, most: int, runtime: Runtime) -> Kept:
        """Make `tries` tries, or fewer if they bring `most` rows."""

    def log_total(self, runtime: Runtime) -> float:
        """The logarithm of the constant that divides the weights in `Proposals`' acceptance."""
