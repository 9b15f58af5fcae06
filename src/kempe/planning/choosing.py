"""Which reductions and methods for a problem, and at what cost."""

import math
from collections.abc import Sequence
from dataclasses import replace

from kempe.arguments import one_of
from kempe.errors import BudgetError, NoColoringError
from kempe.methods import registry
from kempe.methods.base import Job, Method
from kempe.model.problem import Problem
from kempe.model.results import LEVELS
from kempe.planning.tree import Branch, Candidate, Leaf, Node, Request, leaves_of
from kempe.reductions import peeling
from kempe.reductions.base import Reduction, Split, When
from kempe.reductions.registry import REDUCTIONS
from kempe.runtime import SECOND
from kempe.structure.obstacles import check_obstacles
from kempe.structure.peeling import Peeling

# A stronger guarantee is taken if it costs under LEEWAY, or under PREMIUM times the cheapest.
LEEWAY = SECOND
PREMIUM = 3.0
# Splits can nest as deep as the graph is large, so past this depth methods take over.
_DEEPEST = 24
# The work of asking for quick offers, for each vertex.
_ASKING_WORK = 1000


def default_limit(problem: Problem, size: int) -> float:
    """The work allowed at budget 1: a minute, and more for a large graph or many rows."""
    minute = 60 * SECOND * (1 + math.log10(max(size, 1)) / 2)
    return minute + (problem.n + problem.graph.m) * (40_000 + 300 * size)


def make_plan(problem: Problem, task: str, job: Job, require: str, method: str) -> Node:
    """The plan for a user's call. A named method gets the whole problem as it is."""
    one_of("require", require, LEVELS)
    one_of("method", method, registry.NAMES)
    # An exact count is what users hope for, so it may take the whole budget.
    leeway = LEEWAY if task == "sample" else job.limit
    request = Request(problem, task, job, require, method, leeway)
    check_obstacles(problem)
    if not problem.n:
        return Branch(request, peeling.REDUCTION, peeling.Peeled(Peeling.nothing(problem)), [])
    plan = _grow(request, REDUCTIONS)
    if method == registry.PEELING and (left := sum(x.request.problem.n for x in leaves_of(plan))):
        raise BudgetError(
            f"peeling leaves {left:,} of the {problem.n:,} vertices: it needs a chordal "
            'graph, and lists that are equal or nested; method="auto" goes on from there'
        )
    _share_out(plan)
    return plan


def _reductions(request: Request, when: When, among: Sequence[Reduction]) -> list[Reduction]:
    if request.job.decomposition is not None or request.depth >= _DEEPEST:
        return []
    return [
        reduction
        for reduction in among
        if reduction.when is when
        and request.method in (registry.AUTO, reduction.name)
        and request.problem.features <= reduction.supports
    ]


def _grow(request: Request, reductions: Sequence[Reduction]) -> Node:
    """The tree of the splits that cannot hurt. Its leaves have only their quick candidates."""
    for when in (When.ALWAYS, When.UNLESS_QUICK):
        for reduction in _reductions(request, when, reductions):
            if split := reduction.split(request.problem, request.task, request.job):
                return _branch(request, reduction, split)
        if when is When.ALWAYS and (quick := _quick_exact(request)):
            return Leaf(request, quick, quick=True)
    return Leaf(request)


def _branch(request: Request, reduction: Reduction, split: Split) -> Branch:
    reductions = REDUCTIONS[REDUCTIONS.index(reduction) + 1 :] if reduction.settles else REDUCTIONS
    leeway = request.leeway / max(len(split.parts), 1) ** (request.task == "sample")
    require = "exact" if split.needs_exact else request.require
    below = replace(request, require=require, leeway=leeway, depth=request.depth + 1)

    def plan(part: Problem, task: str) -> Node | None:
        try:
            if not reduction.settles:
                check_obstacles(part)
            return _grow(replace(below, problem=part, task=task), reductions)
        except NoColoringError:
            if split.weighs:
                return None
            raise

    parts = [plan(part, request.task) for part in split.parts]
    if not split.weighs or request.task == "count":
        return Branch(request, reduction, split, parts)
    below = replace(below, require="exact") if request.task == "marginals" else below
    return Branch(request, reduction, split, parts, [plan(part, "count") for part in split.parts])


def _quick_exact(request: Request) -> list[Candidate]:
    """Nothing beats a cheap exact answer, so a small part is offered to those methods first."""
    limit = min(request.leeway, request.job.limit, LEEWAY)
    if request.method != registry.AUTO or _ASKING_WORK * request.problem.n > limit:
        return []
    exact = [ask(way, request, limit) for way in methods_for(request) if way.level == "exact"]
    return sorted((c for c in exact if c.work <= limit), key=lambda c: c.work)


def _error_shares(plan: Node) -> int:
    """The most leaves whose errors add up."""
    if isinstance(plan, Leaf):
        return int(not plan.quick)
    total = max if plan.split.cases else sum
    groups = plan.parts, plan.counts
    return sum(total([0, *map(_error_shares, filter(None, nodes))]) for nodes in groups)


def _share_out(plan: Node) -> None:
    """Give each leaf its share of the error and of the work, and rank its candidates."""
    job, leaves, shares = plan.request.job, leaves_of(plan), max(_error_shares(plan), 1)
    eps, limit = job.eps / shares, job.limit
    rel_error = math.expm1(math.log1p(job.rel_error) / math.sqrt(shares))
    if plan.request.task == "sample":
        # A sample needs counts only to weigh cases, where an error of eps moves it by under eps.
        rel_error = eps
    for leaf in sorted(leaves, key=lambda leaf: leaf.request.problem.n):
        if not leaf.quick:
            share = replace(job, limit=limit, eps=eps, rel_error=rel_error)
            leaf.request = replace(leaf.request, job=share)
            leaf.candidates = rank(leaf.request, ways_for(leaf.request))
            if not leaf.chosen and plan.request.depth:
                return
            limit -= leaf.work if leaf.chosen else 0
        elif len(leaves) > 1:
            # It has no share of the error, should its quick candidates fail after all.
            leaf.request = replace(leaf.request, require="exact")


def methods_for(request: Request) -> list[Method]:
    """Those that the user allows, and that can do the task; weakest first."""
    able = [
        method
        for method in registry.all_methods()
        if getattr(method, request.task)
        and request.problem.features <= method.supports
        and (request.method in (registry.AUTO, method.name) or method.level == LEVELS[0])
    ]
    return sorted(able, key=lambda method: LEVELS.index(method.level))


def ways_for(request: Request) -> list[Method | Reduction]:
    """The methods that are strong enough, then the reductions that compete with them."""
    strong = LEVELS[LEVELS.index(request.require) :]
    methods = [method for method in methods_for(request) if method.level in strong]
    return [*methods, *_reductions(request, When.IF_CHEAPER, REDUCTIONS)]


def ask(way: Method | Reduction, request: Request, limit: float) -> Candidate:
    """The offer of a method or a reduction for at most `limit` work, or its refusal."""
    job = replace(request.job, limit=limit)
    if isinstance(way, Method):
        try:
            return Candidate(way, way.level, getattr(way, request.task)(request.problem, job))
        except BudgetError as refusal:
            return Candidate(way, way.level, refusal=str(refusal))
    if not (split := way.split(request.problem, request.task, job)):
        return Candidate(way, "exact")
    below = replace(request, job=job, leeway=min(request.leeway, limit), depth=request.depth + 1)
    branch = _branch(below, way, split)
    _share_out(branch)
    if branch.work == math.inf:
        return Candidate(way, "exact", refusal=f"to {split.summary} leaves parts that are too hard")
    return Candidate(way, branch.level, branch=branch)


def rank(request: Request, ways: Sequence[Method | Reduction]) -> list[Candidate]:
    """The strongest that is worth its cost, then the others by cost. An unchecked one is last."""
    candidates, last, useful = [], [], request.job.limit
    for way in ways:
        candidate = ask(way, request, useful)
        if candidate.level == LEVELS[0]:
            last.append(candidate)
            continue
        candidates.append(candidate)
        useful = min(useful, max(request.leeway, PREMIUM * candidate.work))
    candidates.sort(key=lambda c: (-LEVELS.index(c.level) if c.work <= useful else 1, c.work))
    affordable = sum(candidate.work <= request.job.limit for candidate in candidates)
    return [*candidates[:affordable], *last, *candidates[affordable:]]
