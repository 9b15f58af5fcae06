"""What a statistical method hands in, and what is known of a problem so far."""

from dataclasses import dataclass
from typing import Generic, TypeVar

from kempe.model.problem import Problem

Answer = TypeVar("Answer", covariant=True)


@dataclass(frozen=True)
class Claim(Generic[Answer]):
    """An answer that has yet to meet the conditions."""

    answer: Answer


@dataclass
class Evidence:
    """What the methods have found out about one problem."""

    problem: Problem
