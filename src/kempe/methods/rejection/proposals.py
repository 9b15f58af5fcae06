"""The interface of a proposal distribution for rejection sampling."""

from typing import NamedTuple, Protocol

import numpy as np

from kempe.model.problem import Problem
from kempe.runtime import Runtime, costs
from kempe.typing import Array

# The most colors in one batch of rows.
MOST_CELLS = 2**22


def checking_work(problem: Problem) -> float:
    """The estimated nanoseconds to check one coloring against the bounded sums and gaps."""
    cells = problem.sums.members.size + problem.sums.lows.size + problem.gaps.size
    return costs.CLASS_SIZES_CELL * cells


class Kept(NamedTuple):
    """Accepted colorings, one a row, with the tries and the estimated nanoseconds they took."""

    rows: Array
    tries: int
    work: float


class Proposals(Protocol):
    """A rejection sampler whose tries are independent.

    One try yields the valid coloring σ with probability weight(σ) / C, for a constant C. So the
    acceptance rate is Z / C.
    """

    @property
    def problem(self) -> Problem: ...

    @property
    def name(self) -> str:
        """What messages call these proposals: a plural noun, such as "shuffles"."""

    def attempt(self, key: np.uint64, tries: int, most: int, runtime: Runtime) -> Kept:
        """Test up to `tries` proposals and return those accepted, stopping at `most` of them."""

    def log_total(self, runtime: Runtime) -> float:
        """ln C, where a try yields the valid coloring σ with probability weight(σ) / C."""
