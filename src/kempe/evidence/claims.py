"""A statistical answer that awaits its checks."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import TYPE_CHECKING, Generic, TypeVar

from kempe.typing import Array

if TYPE_CHECKING:
    from kempe.chains.dynamics import Dynamics

Answer = TypeVar("Answer", covariant=True)


class Basis(Enum):
    """The kind of Monte Carlo output behind an answer, which decides the checks that apply."""

    # States of a Markov chain, each of which must have the right law.
    CHAIN_STATES = auto()
    # Averages of a local quantity, such as the energy, along Markov chains.
    CHAIN_AVERAGES = auto()
    # Independent runs with unbiased importance weights.
    WEIGHTED_RUNS = auto()
    # The share of exact, independent draws that pass a test: its error is binomial.
    EXACT_DRAWS = auto()


@dataclass(frozen=True)
class Claim(Generic[Answer]):
    """An answer that has yet to meet the conditions, and the observations behind it."""

    answer: Answer
    basis: Basis
    # Colorings that are typical of the law, if the answer is right.
    rows: Array
    # The method's interval for ln Z, if it has one.
    log_z: tuple[float, float] | None
    # The chain that was diagnosed, the rounds that this took, and more rows of its hubs' colors.
    dynamics: "Dynamics | None" = None
    rounds: int = 0
    hub_colors: Array | None = None
    # That chain's counts of colors in strata of similar vertices, with a row for each state.
    stratum_counts: Array | None = None
    # The estimators of other kinds that agree with weighted runs.
    confirmations: int = 0
