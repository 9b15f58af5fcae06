"""Which reductions and methods for a problem, and at what cost."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import repeat

from kempe.arguments import one_of
from kempe.errors import BudgetError, NoColoringError
from kempe.methods import registry
from kempe.methods.base import Job, Method
from kempe.model.lists import ShortLists
from kempe.model.problem import Problem
from kempe.model.results import LEVELS
from kempe.planning.tree import Branch, Candidate, Leaf, Node, Request, leaves_of
from kempe.reductions import peeling
from kempe.reductions.base import Reduction, Split, When
from kempe.reductions.registry import REDUCTIONS
from kempe.runtime import SECOND, costs
from kempe.structure.obstacles import check_obstacles
from kempe.structure.peeling import Peeling

# A stronger guarantee is taken if it costs under LEEWAY, or under PREMIUM times the cheapest.
LEEWAY = SECOND
PREMIUM = 3.0
# Twins and hubs make the bottlenecks that mislead statistics, so a split may cost this many times
# LEEWAY, or the cheapest.
_SPLIT_PREMIUM = 3.0
_FEW = 5
_ROUGH_ERROR = 0.5
# Edges for each vertex.
_DENSE = 8
# Splits can nest as deep as the graph is large, so past this depth methods take over.
_DEEPEST = 24
# A competing split is planned in vain if it loses, and nesting them multiplies that waste.
_MOST_CONTESTS = 2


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
    if isinstance(problem.stored_lists, ShortLists):
        offers = (ask(m, request, job.limit) for m in methods_for(request) if m.reads_short_lists)
        if quick := [candidate for candidate in offers if candidate.work <= job.limit]:
            return Leaf(request, quick, quick=True)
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
    if when is When.IF_CHEAPER and request.contests >= _MOST_CONTESTS:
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
    for reduction in _reductions(request, When.ALWAYS, reductions):
        if split := reduction.split(request.problem, request.task, request.job):
            return _branch(request, reduction, split)
    brief = min(request.leeway, LEEWAY)
    if quick := _quick_exact(request, brief):
        return Leaf(request, quick, quick=True)
    for reduction in _reductions(request, When.UNLESS_QUICK, reductions):
        if split := reduction.split(request.problem, request.task, request.job):
            # On a large graph a method is quick if it costs little more than the split itself.
            if _FEW * split.work > brief and (quick := _quick_exact(request, _FEW * split.work)):
                return Leaf(request, quick, quick=True)
            return _branch(request, reduction, split)
    return Leaf(request)


def _requests(request: Request, split: Split) -> list[Request]:
    """One for each part, then one for each part's count if the split needs those as well."""
    require = max(request.require, split.require, key=LEVELS.index)
    leeway = request.leeway / max(len(split.parts), 1) ** (request.task == "sample")
    below = replace(request, require=require, leeway=leeway, depth=request.depth + 1)
    requests = [
        replace(below, problem=part, copies=request.copies * times)
        for part, times in zip(split.parts, split.repeats or repeat(1), strict=False)
    ]
    if split.weighs and request.task != "count":
        require = "exact" if request.task == "marginals" else require
        requests += [replace(each, task="count", require=require) for each in requests]
    return requests


def _grow_part(request: Request, reduction: Reduction, split: Split) -> Node | None:
    """None for a part with no coloring, where that does not settle the whole."""
    try:
        if reduction.settles:
            return _grow(request, REDUCTIONS[REDUCTIONS.index(reduction) + 1 :])
        check_obstacles(request.problem)
        return _grow(request, REDUCTIONS)
    except NoColoringError:
        if split.weighs:
            return None
        raise


def _branch(request: Request, reduction: Reduction, split: Split) -> Branch:
    plans = [_grow_part(each, reduction, split) for each in _requests(request, split)]
    return Branch(request, reduction, split, plans[: len(split.parts)], plans[len(split.parts) :])


def _competing_branch(request: Request, reduction: Reduction, split: Split) -> Branch | None:
    """Plan the parts in full, the largest first, and give up at the first that is too hard."""
    requests, job = _requests(replace(request, contests=request.contests + 1), split), request.job
    if split.weighs and request.task == "sample":
        # Half of the error is for the cases' weights. Rough counts do if one case outweighs all.
        job = replace(job, eps=job.eps / 2, rel_error=_ROUGH_ERROR)
    plans: list[Node | None] = [None] * len(requests)
    sizes = [each.problem.n + each.problem.graph.m for each in requests]
    left, size_left = job.limit - split.work, sum(sizes)
    for number in sorted(range(len(requests)), key=lambda number: -sizes[number]):
        # Asking costs a share of the limit, so no part is offered much more than its due.
        limit = left * min(_FEW * sizes[number] / size_left, 1)
        if limit <= 0:
            return None
        share = replace(job, limit=limit)
        part = replace(requests[number], job=share, leeway=min(request.leeway, limit))
        if plan := _grow_part(part, reduction, split):
            try:
                _share_out(plan, competing=True)
                plans[number], left = plan, left - plan.work
            except NoColoringError:
                if not split.weighs:
                    raise
        size_left -= sizes[number]
    if left < 0:
        return None
    return Branch(request, reduction, split, plans[: len(split.parts)], plans[len(split.parts) :])


def plan_closer_count(rough: Node, rel_error: float) -> Node:
    """The plan for the same count, with a smaller error."""
    plan = _grow(
        replace(rough.request, job=replace(rough.request.job, rel_error=rel_error)), REDUCTIONS
    )
    _share_out(plan)
    return plan


def _quick_exact(request: Request, limit: float) -> list[Candidate]:
    """Nothing beats a cheap exact answer, so a small part is offered to those ways first."""
    graph, limit = request.problem.graph, min(limit, request.job.limit)
    if request.method != registry.AUTO or costs.ASKING_VERTEX * graph.n > limit:
        return []
    methods = [way for way in methods_for(request) if way.level == "exact"]
    # A dense graph is wide, so the methods would take long to say no.
    for splitting in (True, False) if graph.m > _DENSE * graph.n else (False, True):
        ways = _reductions(request, When.IF_CHEAPER, REDUCTIONS) if splitting else methods
        quick, useful = [], limit
        for way in ways:
            candidate = ask(
                way, replace(request, require="exact") if splitting else request, useful
            )
            if candidate.work <= useful:
                quick.append(candidate)
                useful = max(candidate.work, 1.0) if candidate.sure else useful
        if quick:
            return sorted(quick, key=lambda c: c.work)
    return []


def _share_out(plan: Node, competing: bool = False) -> None:
    """Give each leaf its share of the error and of the work, and rank its candidates."""
    job, leaves = plan.request.job, leaves_of(plan)
    copies = [leaf.request.copies // plan.request.copies for leaf in leaves]
    shares = sum(times for times, leaf in zip(copies, leaves, strict=True) if not leaf.quick)
    limit, parts = job.limit, job.parts * sum(not leaf.quick for leaf in leaves)
    for times, leaf in sorted(
        zip(copies, leaves, strict=True), key=lambda x: x[1].request.problem.n
    ):
        if not leaf.quick:
            # The errors of distinct parts add in quadrature, and those of copies add up.
            narrowing = math.sqrt(shares * times)
            share = replace(
                job,
                limit=limit,
                eps=job.eps / shares,
                rel_error=math.expm1(math.log1p(job.rel_error) / narrowing),
                log_error=job.log_error and job.log_error / narrowing,
                parts=parts,
            )
            leaf.request = replace(leaf.request, job=share)
            leaf.candidates = rank(leaf.request, ways_for(leaf.request))
            if not leaf.chosen and competing:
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
        and method.needs <= request.problem.features <= method.supports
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
    try:
        branch = _competing_branch(replace(request, job=job), way, split)
    except NoColoringError as proof:
        raise NoColoringError(f"{proof}, once we {split.summary}") from None
    if not branch:
        return Candidate(way, "exact", refusal=f"to {split.summary} leaves parts that are too hard")
    return Candidate(way, branch.level, branch=branch)


def rank(request: Request, ways: Sequence[Method | Reduction]) -> list[Candidate]:
    """The strongest that is worth its cost, then the others by cost. An unchecked one is last."""
    candidates, last = [], []
    # The most work that is worth a stronger guarantee, and the least that surely gives exactness.
    useful = settled = request.job.limit

    def worth(way: Method | Reduction) -> float:
        if isinstance(way, Method):
            return min(useful, settled)
        return min(_SPLIT_PREMIUM * max(request.leeway, useful / PREMIUM), settled)

    for way in ways:
        candidate = ask(way, request, worth(way))
        if candidate.level == LEVELS[0]:
            last.append(candidate)
            continue
        candidates.append(candidate)
        useful = min(useful, max(request.leeway, PREMIUM * candidate.work))
        if candidate.level == "exact" and candidate.sure and candidate.work <= worth(way):
            settled = max(candidate.work, 1.0)
    candidates.sort(key=lambda c: (-LEVELS.index(c.level) if c.work <= worth(c.way) else 1, c.work))
    affordable = sum(candidate.work <= request.job.limit for candidate in candidates)
    return [*candidates[:affordable], *last, *candidates[affordable:]]
