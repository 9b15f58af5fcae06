"""The cost accounting for one method's attempt at a problem, and the findings that outlast it."""

import math
from dataclasses import dataclass, field

import numpy as np

from kempe.arguments import root_key
from kempe.errors import TooExpensiveError
from kempe.evidence.conditions.importance_weights import ImportanceWeights, Trial
from kempe.model.problem import Problem
from kempe.runtime import Runtime
from kempe.typing import Array

_RISKED_SHARE, _SMALL_SHARE = 1 / 2, 1 / 20


@dataclass
class Evidence:
    """The importance weights and ground states that all methods so far found for one problem.

    It only stores them. The convergence checks test a later method's answer against them.
    """

    problem: Problem
    trials: list[Trial] = field(default_factory=list)
    # Assignments of high weight that searches found. They may break the rules.
    ground_states: list[Array] = field(default_factory=list)
    # The most work that a search for a hidden coloring was given; infinite once it is settled.
    searched: float = 0.0
    # The work of all turns, which does not depend on the threads or the device.
    spent: float = 0.0

    def add(self, setting: object, logs: Array, rows: Array) -> Trial:
        """Record finished runs with the log weights `logs`, and return them as a `Trial`."""
        self.trials.append(Trial(setting, ImportanceWeights(logs), rows))
        return self.trials[-1]

    @property
    def lower_bound(self) -> float:
        """The highest lower confidence bound on ln Z from any trial so far."""
        return max((trial.weights.lower_bound for trial in self.trials), default=-math.inf)


class Turn:
    """The cost limit, random keys and runtime of one method's attempt, or of the checks on it.

    `limit`, `spent` and `left` are in units of work: estimated nanoseconds of one core.
    """

    def __init__(self, evidence: Evidence, key: np.uint64, limit: float, runtime: Runtime) -> None:
        self.evidence, self.problem, self.runtime = evidence, evidence.problem, runtime
        self.limit, self.spent, self.rng = limit, 0.0, np.random.default_rng(key)

    @property
    def left(self) -> float:
        return self.limit - self.spent

    def key(self) -> np.uint64:
        """A random key that is independent of all before it."""
        return root_key(self.rng)

    def spend(self, work: float) -> None:
        self.spent += work
        self.evidence.spent += work

    def afford(self, work: float, finding: str) -> None:
        """Raise TooExpensiveError, which states `finding`, unless `work` more fits in the limit."""
        if work > self.left:
            raise TooExpensiveError(finding, work=self.spent + work)

    def afford_risk(self, work: float, finding: str) -> None:
        """Like `afford` but stricter, for `work` that may well lead to no answer.

        It must end within the first half of the limit, or else fit and be at most a twentieth of
        it.
        """
        needed = min((self.spent + work) / _RISKED_SHARE, work / _SMALL_SHARE)
        self.afford(max(work, needed - self.spent), finding)
