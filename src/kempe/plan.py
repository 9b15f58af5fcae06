"""Which method for which part of a problem, and at what cost."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from kempe.arguments import one_of
from kempe.errors import BudgetError
from kempe.kernels.jit import Array
from kempe.kernels.rng import subkey
from kempe.methods import peeling as peeling_method
from kempe.methods.base import Job, Method, Offer
from kempe.model.problem import Problem
from kempe.model.results import LEVELS
from kempe.runtime import SECOND, Runtime
from kempe.structure.components import components
from kempe.structure.obstacles import check_obstacles
from kempe.structure.peeling import Peeling, peel

METHOD_NAMES = ("auto", "peeling", "treewidth", "cftp", "glauber", "kempe", "switching")

# A stronger guarantee is taken if it costs under LEEWAY, or under PREMIUM times the cheapest.
LEEWAY = SECOND
PREMIUM = 3.0
# At first a method may take this many times its own forecast, or its best rival's.
_PATIENCE = 6

# The largest components are planned one by one; the others share a plan with those of like size.
_LONE_COMPONENTS = 48
_TINY_COMPONENT = 16


@cache
def all_methods() -> tuple[Method, ...]:
    """Every method, weakest first."""
    from kempe.methods import cftp, forcing, mcmc, switching, treewidth

    methods = (*mcmc.METHODS, switching.METHOD, forcing.METHOD, cftp.METHOD, treewidth.METHOD)
    return tuple(sorted(methods, key=_strength))


def default_limit(problem: Problem, size: int) -> float:
    """The work allowed at budget 1: a minute, and more for a large graph or many rows."""
    minute = 60 * SECOND * (1 + math.log10(max(size, 1)) / 2)
    return minute + (problem.n + problem.graph.m) * (40_000 + 300 * size)


def duration(work: float) -> str:
    """Work as the time that it takes one core, roughly."""
    seconds = work / SECOND
    for unit, length in (("days", 86400), ("h", 3600), ("min", 60), ("s", 1)):
        if seconds >= (2 * length if length > 1 else 0.995):
            return f"{float(f'{seconds / length:.2g}'):,g} {unit}"
    return f"{float(f'{seconds * 1000:.2g}'):,g} ms"


@dataclass(frozen=True)
class Candidate:
    """A method's answer to a job: an offer, or the reason that there is none."""

    method: Method
    offer: Offer[Any] | None
    refusal: str = ""
    ran: bool = False

    @property
    def work(self) -> float:
        return math.inf if self.offer is None else self.offer.work


@dataclass(frozen=True)
class Part:
    """One or more components of the core, and what is wanted of them."""

    vertices: Array
    problem: Problem
    job: Job
    leeway: float
    require: str


@dataclass(frozen=True)
class Solved:
    """A part's answer: a sampler, a count or marginals, as the task was."""

    vertices: Array
    method: Method
    answer: Any


class Plan:
    """Peels a problem, splits the rest, and picks a method for each part.

    `task` is "sample", "count" or "marginals". A named method gets the whole problem as it is.
    """

    def __init__(self, problem: Problem, task: str, job: Job, require: str, method: str) -> None:
        self.problem, self.task, self.job = problem, task, job
        self.require = one_of("require", require, LEVELS)
        self.method = one_of("method", method, METHOD_NAMES)
        check_obstacles(problem)
        splits = method in ("auto", "peeling") and job.decomposition is None
        self.peeling = peel(problem) if splits or not problem.n else Peeling.nothing(problem)
        core = self.peeling.core
        if method == "peeling" and core.size:
            raise BudgetError(
                f"peeling leaves {core.size:,} of the {problem.n:,} vertices: it needs a chordal "
                'graph, and lists that are equal or nested; method="auto" goes on from there'
            )
        self.parts = list(self._split(splits)) if core.size else []

    def _split(self, by_component: bool) -> Iterator[Part]:
        core = self.peeling.problem.restricted(self.peeling.core)
        groups = _groups(core) if by_component else [np.arange(core.n)]
        # An exact count is what users hope for, so it may take the whole budget.
        leeway = LEEWAY / len(groups) if self.task == "sample" else self.job.limit
        for group in groups:
            yield Part(
                self.peeling.core[group], core.restricted(group), self.job, leeway, self.require
            )

    @property
    def methods(self) -> list[Method]:
        """Those that the user allows, and that do the task."""
        return [
            method
            for method in all_methods()
            if getattr(method, self.task) and self.method in ("auto", method.name)
        ]

    def ask(self, method: Method, part: Part, limit: float) -> Candidate:
        """The method's offer for the part, or its refusal."""
        try:
            offer = getattr(method, self.task)(part.problem, replace(part.job, limit=limit))
        except BudgetError as refusal:
            return Candidate(method, None, str(refusal))
        return Candidate(method, offer)

    def schedule(self) -> Iterator[tuple[Part, list[Candidate]]]:
        """Each part, with its share of the error and the work, and its candidates, best first."""
        quick = [self._quick_exact(part) for part in self.parts]
        hard = [part for part, offers in zip(self.parts, quick, strict=True) if not offers]
        shares = max(len(hard), 1)
        rel_error = math.expm1(math.log1p(self.job.rel_error) / math.sqrt(shares))
        job = replace(self.job, eps=self.job.eps / shares, rel_error=rel_error)
        for part, offers in zip(self.parts, quick, strict=True):
            if offers:
                # Should it fail after all, any error is its own only if it is the one part.
                yield (part if len(self.parts) == 1 else replace(part, require="exact")), offers
        limit = job.limit
        for part in sorted(hard, key=lambda part: part.problem.n):
            part = replace(part, job=replace(job, limit=limit))
            candidates = self._rank(part, self._strong_enough(part))
            yield part, candidates
            if candidates and candidates[0].work <= limit:
                limit -= candidates[0].work

    def _strong_enough(self, part: Part) -> list[Method]:
        return [m for m in self.methods if _strength(m) >= LEVELS.index(part.require)]

    def _quick_exact(self, part: Part) -> list[Candidate]:
        """Nothing beats a cheap exact answer, so a small part is offered to those methods first."""
        limit = min(part.leeway, part.job.limit, LEEWAY)
        if self.method != "auto" or 1000 * part.problem.n > limit:
            return []
        exact = [
            self.ask(method, part, limit) for method in self.methods if method.level == "exact"
        ]
        return sorted((c for c in exact if c.work <= limit), key=lambda c: c.work)

    def _rank(self, part: Part, methods: Sequence[Method]) -> list[Candidate]:
        candidates, useful = [], part.job.limit
        for method in methods:
            candidates.append(self.ask(method, part, useful))
            useful = min(useful, max(part.leeway, PREMIUM * candidates[-1].work))
        return sorted(
            candidates, key=lambda c: (-_strength(c.method) if c.work <= useful else 1, c.work)
        )

    def outcomes(self, key: np.uint64, runtime: Runtime) -> Iterator[Solved | BudgetError]:
        """Each part's answer, or why it has none."""
        for number, (part, candidates) in enumerate(self.schedule()):
            yield self._solve(part, candidates, subkey(key, number), runtime)

    def run(self, key: np.uint64, runtime: Runtime) -> list[Solved]:
        """Solve every part, or raise BudgetError at the first that fails."""
        solved = []
        for outcome in self.outcomes(key, runtime):
            if isinstance(outcome, BudgetError):
                raise outcome
            solved.append(outcome)
        return solved

    def _solve(
        self, part: Part, candidates: list[Candidate], key: np.uint64, runtime: Runtime
    ) -> Solved | BudgetError:
        limit, best = part.job.limit, None
        failed: list[Candidate] = []
        for candidate, allowance in self._attempts(part, candidates, failed):
            method, offer = candidate.method, candidate.offer
            assert offer is not None
            try:
                # A second attempt has the same key, so it sees again all that stopped the first.
                answer = offer.run(subkey(key, self.methods.index(method)), allowance, runtime)
                return Solved(part.vertices, method, answer)
            except BudgetError as error:
                failed[:] = [c for c in failed if c.method is not method]
                failed.append(Candidate(method, None, str(error), ran=True))
                best = error.best if error.best is not None else best
        untried = [c for c in candidates if c.work > limit]
        return BudgetError(self.refusal(part, failed + untried), best)

    def _attempts(
        self, part: Part, candidates: list[Candidate], failed: list[Candidate]
    ) -> Iterator[tuple[Candidate, float]]:
        """Each affordable method in turn, ranked anew in `candidates` after every failure.

        One that overruns badly is stopped while a rival looks cheap, and gets a second turn last.
        """
        limit, stopped = part.job.limit, []
        while candidates and candidates[0].work <= limit:
            first = candidates[0]
            rivals = [c.work for c in candidates if not _gives_way(c.method, first.method)]
            allowance = min(limit, _PATIENCE * max(first.work, min(rivals, default=limit), LEEWAY))
            yield first, allowance
            stopped += [first] * (allowance < limit)
            left = self._strong_enough(part)
            left = [m for m in left if not any(_gives_way(m, c.method) for c in failed)]
            candidates[:] = self._rank(part, left)
        yield from ((candidate, limit) for candidate in stopped)

    def refusal(self, part: Part, candidates: Sequence[Candidate]) -> str:
        """What was tried on a part, and what would work."""
        whole = part.problem.n == self.problem.n
        where = "" if whole else f" on a part of {part.problem.n:,} vertices"
        wanted = "a result" if self.require == LEVELS[0] else f"a result that is {self.require}"
        wanted += " or better" * (self.require in LEVELS[1:-1])
        reasons, remedies = [], []
        # Why the other methods do not apply matters only when none does.
        applying = [c for c in candidates if c.offer or c.ran]
        for candidate in applying or candidates:
            cost = f"it would take about {duration(candidate.work)}" if candidate.offer else ""
            label = f"{candidate.method.name} ({candidate.method.level})"
            reasons.append(f"{label}: {cost or candidate.refusal}")
        cheapest = min((candidate.work for candidate in candidates), default=math.inf)
        if cheapest < math.inf:
            remedies.append(
                f"a budget {math.ceil(1.2 * cheapest / part.job.limit):,} times as large"
            )
        if weaker := [m for m in self.methods if m not in self._strong_enough(part)]:
            reasons.append(f"{weaker[-1].name} gives no more than {weaker[-1].level}")
            remedies.append(f'require="{weaker[-1].level}"')
        if self.method != "auto":
            remedies.append('method="auto"')
        if not remedies:
            remedies = ["a larger budget", "more colors (explain says how many)"]
        return (
            f"no method gave {wanted}{where} within the budget. "
            f"Tried: {'; '.join(reasons)}. Try {', or '.join(remedies)}"
        )


def method_name(solved: Sequence[Solved]) -> str:
    """The method of the weakest part."""
    methods = (part.method for part in solved)
    return min(methods, key=_strength).name if solved else peeling_method.NAME


def _gives_way(method: Method, failed: Method) -> bool:
    """Whether a failure rules a method out. A second diagnosis could pass only by seeing less."""
    return method is failed or method.level == failed.level == "diagnosed"


def _strength(method: Method) -> int:
    return LEVELS.index(method.level)


def _groups(core: Problem) -> list[Array]:
    count, labels = components(core)
    if count == 1:
        return [np.arange(core.n)]
    sizes = np.bincount(labels)
    group = -np.ceil(np.log2(np.maximum(sizes, _TINY_COMPONENT)) / 2).astype(np.int16)
    largest = np.argsort(-sizes, kind="stable")[:_LONE_COMPONENTS]
    largest = largest[sizes[largest] > _TINY_COMPONENT]
    group[largest] = np.arange(largest.size)
    return [np.flatnonzero(group[labels] == number) for number in np.unique(group)]
