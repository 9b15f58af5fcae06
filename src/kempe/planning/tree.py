"""A plan is a tree: reductions at its branches, and at each leaf the ways to solve that part."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from kempe.errors import BudgetError
from kempe.methods.base import Job, Method, Offer, StatisticalOffer
from kempe.model.problem import Problem
from kempe.model.results import LEVELS
from kempe.reductions.base import Reduction, Split


@dataclass(frozen=True)
class Request:
    """A problem, what is wanted of it, and the limits on the answer.

    `task` is "sample", "count" or "marginals", and `job` has the budget and the tolerances.
    `require` is the weakest guarantee accepted, and `method` is a method's name or "auto".
    """

    problem: Problem
    task: str
    job: Job
    require: str
    method: str
    # Its share of the work that a stronger guarantee is always worth.
    share: float = 1.0
    # The number of splits above it, and how many of those compete with methods.
    depth: int = 0
    competing: int = 0
    # How many times this part's count, and so its error, enters the whole.
    copies: int = 1


@dataclass(frozen=True)
class Candidate:
    """A method or a reduction that might solve one part, with its cost forecast or its refusal.

    `limit` and `work` are in estimated nanoseconds of one core. A method that can run has an
    `offer`, and a reduction has a `branch`, the plan for its parts.
    """

    way: Method | Reduction
    level: str
    # The most work that it was asked to plan for.
    limit: float
    # Its forecast, or what its turns so far have shown. It is infinite once it has refused.
    work: float = math.inf
    offer: Offer[Any] | StatisticalOffer[Any] | None = None
    branch: "Branch | None" = None
    refusal: BudgetError | None = None
    ran: bool = False

    @property
    def sure(self) -> bool:
        """Whether the cost forecast is declared reliable, and no run of it has failed yet."""
        source = self.branch or self.offer
        return bool(source and source.sure and not self.ran)

    @property
    def strength(self) -> int:
        return LEVELS.index(self.level)


@dataclass
class Leaf:
    """A part of the problem that is split no further, with the ways to solve it, best first.

    If `quick` is true, only exact methods and reductions were asked, and a cheap one was found.
    """

    request: Request
    candidates: list[Candidate] = field(default_factory=list)
    quick: bool = False

    @property
    def chosen(self) -> Candidate | None:
        first = self.candidates[0] if self.candidates else None
        return first if first and first.work <= self.request.job.limit else None

    @property
    def work(self) -> float:
        return self.chosen.work if self.chosen else math.inf

    @property
    def level(self) -> str:
        return self.chosen.level if self.chosen else LEVELS[0]

    @property
    def sure(self) -> bool:
        return bool(self.chosen and self.chosen.sure)


@dataclass(frozen=True)
class Branch:
    """A node of a plan at which `reduction` splits the problem, with a plan for each part.

    `counts` has a plan to count each part, if the split needs those counts to sample or to give
    marginals. A part that is proved to have no coloring has None for a plan.
    """

    request: Request
    reduction: Reduction
    split: Split
    parts: Sequence["Node | None"]
    counts: Sequence["Node | None"] = ()

    @property
    def children(self) -> list["Node"]:
        return [child for child in (*self.parts, *self.counts) if child]

    @property
    def work(self) -> float:
        rows = self.request.job.size if self.request.task == "sample" else 0
        own = self.split.work + rows * self.split.row_work
        return own + sum(child.work for child in self.children)

    @property
    def level(self) -> str:
        return min((child.level for child in self.children), key=LEVELS.index, default="exact")

    @property
    def sure(self) -> bool:
        return all(child.sure for child in self.children)


Node = Leaf | Branch


def nodes_of(plan: Node) -> Iterator[Node]:
    """Yield every branch and leaf of `plan`, parents first.

    The plans of reductions that are only candidates at a leaf are left out.
    """
    yield plan
    if isinstance(plan, Branch):
        for child in plan.children:
            yield from nodes_of(child)


def leaves_of(plan: Node) -> list[Leaf]:
    return [node for node in nodes_of(plan) if isinstance(node, Leaf)]
