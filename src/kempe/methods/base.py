"""The interface of a sampling or counting method: it forecasts its cost, then runs within a limit.

Costs and limits are in units of work, which are estimated nanoseconds of one core.

A method looks at a problem and makes an `Offer`, or raises a kind of `BudgetError` to say in a
clause why it cannot. The planner compares offers and runs the best. A run may still refuse, and
the planner then tries the next; `NoColoringError` needs a proof. A problem may be disconnected,
and has at least one vertex, at least one color and no empty list.

A method at a statistical level makes a `StatisticalOffer`. Its run returns a `Claim`, which only
the conditions of `kempe.evidence` can turn into an answer.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Generic, Protocol

import numpy as np

from kempe.evidence.claims import Answer, Claim
from kempe.evidence.turn import Turn
from kempe.model.problem import Feature, Problem
from kempe.model.results import Count, Guarantee
from kempe.runtime import Runtime
from kempe.structure.chordal import perfect_order
from kempe.typing import Array

STATISTICAL_LEVELS = "diagnosed", "estimated"
# Methods that take a relative error gain nothing from a looser one than this, in ln Z.
_LOOSEST_LOG_ERROR = 0.69
_TINY = 10


def is_too_small_to_split(problem: Problem) -> bool:
    """Whether to solve a problem whole, without first reducing it to smaller ones.

    That holds for at most 10 vertices with no lists, weights, soft edges or rules, unless the graph
    is chordal: then reductions alone solve it.
    """
    return problem.n <= _TINY and not problem.features and perfect_order(problem) is None


@dataclass(frozen=True)
class Job:
    """What a method is asked for on one subproblem: a cost limit, samples and error tolerances.

    `limit` is in estimated nanoseconds, and `size` is the number of samples. `eps` bounds their
    total variation error, and `rel_error` the relative error of a count.
    """

    # The most work that is of any use. Making the offer should cost a small share of it.
    limit: float
    size: int = 1
    eps: float = 0.01
    rel_error: float = 0.05
    # The user's tree decomposition of this very graph, validated.
    decomposition: Any = None
    # The user's `budget`, for advice on a better value.
    budget: float = 1.0
    # The half-width wanted for ln Z, if the user gave one. `rel_error` is then at least as strict.
    log_error: float | None = None
    # How many parts' half-widths will be added in quadrature.
    parts: int = 1

    def with_log_error(self, log_error: float) -> "Job":
        """The same job with this half-width for ln Z."""
        rel_error = math.expm1(min(log_error, _LOOSEST_LOG_ERROR))
        return replace(self, log_error=log_error, rel_error=rel_error)


class Sampler(Protocol):
    """A prepared sampler. It can be pickled, and several threads may draw from it at once."""

    @property
    def guarantee(self) -> Guarantee: ...

    @property
    def row_work(self) -> float:
        """The expected cost of drawing one coloring, in estimated nanoseconds."""

    def draw(self, key: np.uint64, rows: int, runtime: Runtime) -> Array:
        """Draw `rows` independent colorings, as a (rows, n) array of `problem.dtype`.

        The result depends only on the random `key` and on `rows`.
        """


@dataclass(frozen=True)
class FunctionSampler:
    """A `Sampler` whose `draw` is a given function.

    For it to be pickled, that must be a module-level function or a `partial` of one.
    """

    draw: Callable[[np.uint64, int, Runtime], Array]
    row_work: float
    guarantee: Guarantee
    uses_gpu: bool = False


@dataclass(frozen=True)
class Offer(Generic[Answer]):
    """A method's cost forecast for a whole job, in estimated nanoseconds, and how to run it."""

    work: float
    # A clause for `explain`, such as "a tree decomposition of width 4".
    summary: str
    # Called with a key, the most work that it may spend (rows included), and the runtime.
    run: Callable[[np.uint64, float, Runtime], Answer]
    # False where only a run can tell whether it will succeed, or what it will cost.
    sure: bool = True
    # For `explain`, if it is not sure: a closer look at whether it is all but so.
    is_likely: Callable[[], bool] = bool


@dataclass(frozen=True)
class StatisticalOffer(Generic[Answer]):
    """An `Offer` at the level "estimated" or "diagnosed". Only a run can tell if it succeeds."""

    work: float
    summary: str
    run: Callable[[Turn], Claim[Answer]]
    is_likely: Callable[[], bool] = bool
    sure: ClassVar[bool] = False


Offering = Callable[[Problem, Job], Offer[Answer] | StatisticalOffer[Answer]]


@dataclass(frozen=True)
class Method:
    """A method, under the name that `method=` takes, and the tasks that it offers to do."""

    name: str
    level: str
    sample: Offering[Sampler] | None = None
    count: Offering[Count] | None = None
    # Exact marginals, as an (n, q) array.
    marginals: Offering[Array] | None = None
    # The smallest q at which the method's condition holds on this graph, if it has one.
    least_colors: Callable[[Problem], int | None] | None = None
    # It is offered no problem with any other feature, so list them by name.
    supports: frozenset[Feature] = field(kw_only=True)
    # If there are any, it is offered only problems that have at least one of them.
    needs: frozenset[Feature] = frozenset()
    # Whether it is asked before anything has spelled out `ShortLists` as bits.
    reads_short_lists: bool = False
    # Of the methods with the same name here, only one runs: another could pass by seeing less.
    fails_with: str | None = None
