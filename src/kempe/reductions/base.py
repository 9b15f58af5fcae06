"""The interface of a reduction: it splits a problem into parts, and combines their answers.

A reduction looks at a problem and returns a `Split`, or None if it does not apply. The planner
plans each part as a problem of its own, and hands their answers back to the split. A problem has
at least one vertex, at least one color and no empty list; it may be disconnected.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

from kempe.methods.base import Job, Sampler
from kempe.model.problem import Feature, Problem
from kempe.model.results import LEVELS, Count, Guarantee
from kempe.runtime import Runtime
from kempe.typing import Array


class Split:
    """A problem split into parts, with the ways to combine their counts, samples and marginals."""

    # A clause for `explain`, such as "split into 4 components".
    summary: str
    parts: Sequence[Problem] = ()
    # For a count: how many times each part occurs, if not once.
    repeats: Sequence[int] = ()
    # The work of combining the parts' answers, and what that adds to each row.
    work: float = 0.0
    row_work: float = 0.0
    # Whether samples and marginals need the parts' counts. If so, a part may have no coloring:
    # its count is then 0, and its sampler or marginals are None. Only a competing split may weigh.
    weighs: bool = False
    # The weakest level that the parts' answers may have, whatever the user allows.
    require: str = LEVELS[0]

    def __init__(self, problem: Problem) -> None:
        self.problem, self.n, self.q, self.dtype = problem, problem.n, problem.q, problem.dtype

    def __getstate__(self) -> dict[str, Any]:
        # A sampler takes its split to the workers, which need none of the graphs.
        return {name: each for name, each in vars(self).items() if name not in ("problem", "parts")}

    def count(self, counts: Sequence[Count]) -> Count:
        """Combine `counts`, one for each part, into the count of the whole problem.

        The planner fills in the result's `method`.
        """
        raise NotImplementedError

    def weighing_error(self, counts: Sequence[Count]) -> float:
        """Estimate the total variation error that samples get from the parts' inexact `counts`.

        It is 0 unless the split picks among its parts with probabilities given by those counts.
        """
        return 0.0

    def sampler(self, samplers: Sequence[Sampler], counts: Sequence[Count]) -> Sampler:
        """Combine the parts' samplers into a sampler of the whole problem.

        `counts` has each part's count if `self.weighs` is true, and is empty otherwise.
        """
        raise NotImplementedError

    def marginals(
        self, marginals: Sequence[Array], counts: Sequence[Count], runtime: Runtime
    ) -> Array:
        """Combine the parts' marginals into the exact (n, q) array of color probabilities.

        `counts` has each part's count if `self.weighs` is true, and is empty otherwise.
        """
        raise NotImplementedError


class When(Enum):
    """The condition under which the planner applies a reduction that fits a problem."""

    # It is nearly free, and never makes the parts harder.
    ALWAYS = auto()
    # It never makes the parts harder, but is not worth its cost beside a quick exact method.
    UNLESS_QUICK = auto()
    # It may cost more than it saves, so it competes with the methods' offers. Each part may use
    # all of the error, so the parts must be exact, or be cases of which a coloring has one.
    IF_CHEAPER = auto()


@dataclass(frozen=True)
class Reduction:
    """A way to split problems, under the name that results and `explain` show."""

    name: str
    when: When
    # Called with the problem, the task ("sample", "count" or "marginals") and the job.
    split: Callable[[Problem, str, Job], Split | None]
    supports: frozenset[Feature]
    # Whether neither it nor a reduction before it in the registry can apply to its parts.
    settles: bool = False
    # The planner reads this attribute of the methods and of the reductions that compete with them.
    fails_with: None = None


def weakest(guarantees: Sequence[Guarantee], remark: str) -> Guarantee:
    """Combine the parts' guarantees into one that has the least certain of their levels.

    Its total variation bound is the sum of theirs, or None if one has no bound. `remark` is
    appended to its reason. With no parts, the guarantee is exact.
    """
    if not guarantees:
        return Guarantee("exact", 0.0, remark)
    # The figure that comes with a refusal has no level of trust at all.
    worst = min(guarantees, key=lambda each: ("unreliable", *LEVELS).index(each.level))
    bounds = [guarantee.tv for guarantee in guarantees if guarantee.tv is not None]
    reason = worst.reason
    if len(guarantees) > 1:
        which = "one" if worst.level == "exact" else "the least certain"
        reason = f"in {which} of {len(guarantees):,} parts, {reason}"
    tv = sum(bounds) if len(bounds) == len(guarantees) else None
    return Guarantee(worst.level, tv, f"{reason}; {remark}" if remark else reason)
