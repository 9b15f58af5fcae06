"""Planning: split a problem by reductions, and rank the methods for each part that is left.

Methods are ranked by their guarantees and their forecast *work*, in estimated nanoseconds of one
core. Every `limit` is in that unit.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import repeat

from kempe.arguments import one_of
from kempe.errors import (
    BudgetError,
    InputError,
    NoColoringError,
    NotApplicableError,
    TooExpensiveError,
)
from kempe.methods import registry
from kempe.methods.base import Method, is_too_small_to_split
from kempe.model.lists import ShortLists
from kempe.model.problem import LISTS, Problem
from kempe.model.results import LEVELS
from kempe.planning import shares
from kempe.planning.tree import Branch, Candidate, Leaf, Node, Request, leaves_of
from kempe.reductions import components, peeling
from kempe.reductions.base import Reduction, Split, When
from kempe.reductions.registry import REDUCTIONS
from kempe.runtime import SECOND, costs
from kempe.structure.obstacles import check_obstacles
from kempe.structure.peeling import Peeling

_FEW = 5
_ROUGH_ERROR = 0.5
# Asking another method would cost more than this much work, so it cannot pay.
_NEGLIGIBLE = SECOND / 1000
# Edges for each vertex.
_DENSE = 8
# Splits can nest as deep as the graph is large, so past this depth methods take over.
_DEEPEST = 24
# A competing split is planned in vain if it loses, and nesting them multiplies that waste.
_MOST_COMPETING = 2


def default_limit(problem: Problem, size: int) -> float:
    """The estimated nanoseconds of one core that a call for `size` samples may use at budget 1.

    That is a minute, and more for a large graph or many samples.
    """
    minute = 60 * SECOND * (1 + math.log10(max(size, 1)) / 2)
    return minute + (problem.n + problem.graph.m) * (40_000 + 300 * size)


def make_plan(request: Request) -> Node:
    """Build the tree of reductions for a user's request, with ranked methods at each leaf.

    If the request names a method, that method gets the whole problem as it is.
    """
    problem, job = request.problem, request.job
    one_of("require", request.require, LEVELS)
    method = one_of("method", request.method, registry.NAMES)
    if job.decomposition is not None and method not in (registry.AUTO, "treewidth", "rejection"):
        raise InputError(f'method="{method}" uses no decomposition: method="treewidth" does')
    if isinstance(problem.stored_lists, ShortLists):
        offers = (ask(m, request, job.limit) for m in methods_for(request) if m.reads_short_lists)
        if quick := [candidate for candidate in offers if candidate.work <= job.limit]:
            return Leaf(request, quick, quick=True)
    check_obstacles(problem)
    if not problem.n and problem.features <= components.REDUCTION.supports:
        return Branch(request, peeling.REDUCTION, peeling.Peeled(Peeling.nothing(problem)), [])
    plan = _grow(request, REDUCTIONS)
    if method == registry.PEELING and (leaves := leaves_of(plan)):
        left = sum(leaf.request.problem.n for leaf in leaves)
        raise NotApplicableError(
            f"peeling leaves {left:,} of the {problem.n:,} vertices: it needs a chordal "
            'graph, and lists that are equal or nested; method="auto" goes on from there'
        )
    _share_out(plan)
    return plan


def _reductions(request: Request, when: When, among: Sequence[Reduction]) -> list[Reduction]:
    if request.job.decomposition is not None or request.depth >= _DEEPEST:
        return []
    if when is When.IF_CHEAPER and request.competing >= _MOST_COMPETING:
        return []
    return [
        reduction
        for reduction in among
        if reduction.when is when
        and request.method in (registry.AUTO, reduction.name)
        and request.problem.features <= reduction.supports
    ]


def _grow(request: Request, reductions: Sequence[Reduction]) -> Node:
    """Build a plan's tree by applying those of `reductions` that need no comparison of costs.

    It stops at a part that has a cheap exact method, or that none of them splits. Only exact
    methods have forecast their cost by then; `_share_out` asks the other methods.
    """
    problem, brief, leaf = request.problem, shares.quick_limit(request), Leaf(request)
    if request.task != "marginals" and is_too_small_to_split(problem) and _find_quick(leaf, brief):
        return leaf
    for reduction in _reductions(request, When.ALWAYS, reductions):
        if split := reduction.split(problem, request.task, request.job):
            return _branch(request, reduction, split)
    if _find_quick(leaf, brief):
        return leaf
    for reduction in _reductions(request, When.UNLESS_QUICK, reductions):
        if split := reduction.split(request.problem, request.task, request.job):
            # On a large graph a method is quick if it costs little more than the split itself.
            if _FEW * split.work > brief and _find_quick(leaf, _FEW * split.work):
                return leaf
            return _branch(request, reduction, split)
    return leaf


def _requests(request: Request, split: Split) -> list[Request]:
    """Make a request for each part of `split`, with the task of the whole `request`.

    If the split needs its parts' counts to sample or to give marginals, a request to count each
    part follows those.
    """
    require = max(request.require, split.require, key=LEVELS.index)
    share = request.share / max(len(split.parts), 1) if request.task == "sample" else 1.0
    below = replace(request, require=require, share=share, depth=request.depth + 1)
    requests = [
        replace(below, problem=part, copies=request.copies * times)
        for part, times in zip(split.parts, split.repeats or repeat(1), strict=False)
    ]
    if split.weighs and request.task != "count":
        require = "exact" if request.task == "marginals" else require
        requests += [replace(each, task="count", require=require) for each in requests]
    return requests


def _grow_part(request: Request, whole: Request, reduction: Reduction, split: Split) -> Node | None:
    """Plan `request`, which is one part of the `split` that `reduction` made of `whole`.

    If the part has no coloring, return None where the split sums over cases, since another case may
    have one. Otherwise raise NoColoringError.
    """
    try:
        # A part that is rid of a feature may be open to reductions that the whole was not.
        if reduction.settles and whole.problem.features - LISTS <= request.problem.features:
            return _grow(request, REDUCTIONS[REDUCTIONS.index(reduction) + 1 :])
        check_obstacles(request.problem)
        return _grow(request, REDUCTIONS)
    except NoColoringError:
        if split.weighs:
            return None
        raise


def _branch(request: Request, reduction: Reduction, split: Split) -> Branch:
    plans = [_grow_part(each, request, reduction, split) for each in _requests(request, split)]
    return Branch(request, reduction, split, plans[: len(split.parts)], plans[len(split.parts) :])


def _competing_branch(request: Request, reduction: Reduction, split: Split) -> Branch | None:
    """Plan every part of `split` in full, so that its cost can be compared with the methods'.

    The largest parts go first. Return None as soon as the forecasts exceed the request's limit.
    """
    job, requests = request.job, _requests(replace(request, competing=request.competing + 1), split)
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
        part = replace(requests[number], job=replace(job, limit=limit))
        if plan := _grow_part(part, request, reduction, split):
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
    """Plan again the count that `rough` was planned for, with relative error `rel_error`."""
    plan = _grow(
        replace(rough.request, job=replace(rough.request.job, rel_error=rel_error)), REDUCTIONS
    )
    _share_out(plan)
    return plan


def _find_quick(leaf: Leaf, limit: float) -> bool:
    """Return whether an exact method or reduction can solve `leaf` within `limit` nanoseconds.

    If so, those that can become its candidates, cheapest first, and `leaf.quick` is set. If not,
    the methods' replies are kept on the leaf for reuse.
    """
    request = leaf.request
    graph, limit = request.problem.graph, min(limit, request.job.limit)
    if request.method != registry.AUTO or costs.ASKING_VERTEX * graph.n > limit:
        return False
    # A dense graph is wide, so the methods would take long to say no.
    for splitting in (True, False) if graph.m > _DENSE * graph.n else (False, True):
        exact, asked, useful = replace(request, require="exact"), [], limit
        ways = _reductions(exact, When.IF_CHEAPER, REDUCTIONS) if splitting else methods_for(exact)
        for way in ways:
            if useful == limit or useful > _NEGLIGIBLE:
                asked.append(candidate := ask(way, exact, useful))
                useful = min(useful, candidate.work) if candidate.sure else useful
        if quick := [candidate for candidate in asked if candidate.work <= candidate.limit]:
            leaf.candidates, leaf.quick = sorted(quick, key=lambda c: c.work), True
            return True
        if not splitting:
            leaf.candidates = asked
    return False


def _share_out(plan: Node, competing: bool = False) -> None:
    """Divide the allowed error and time among a plan's leaves, and rank each one's methods.

    `competing` marks a plan that is only a rival to other methods, so ranking stops at the first
    leaf that nothing can solve.
    """
    leaves = sorted(leaves_of(plan), key=lambda leaf: leaf.request.problem.n)
    for leaf in leaves if len(leaves) > 1 else ():
        # Only a leaf that is sure of an exact answer can do without a share of the error.
        leaf.quick = leaf.quick and leaf.sure
        if leaf.quick:
            leaf.request = replace(leaf.request, require="exact")
    leaves = [leaf for leaf in leaves if not leaf.quick]
    copies = [leaf.request.copies for leaf in leaves]
    _rank_in_turn(plan.request, leaves, copies, competing)
    if plan.request.task == "count" and len(leaves) > 1 and plan.work < math.inf:
        _rank_in_turn(plan.request, leaves, [*map(shares.variance_share, leaves)], competing)


def _rank_in_turn(
    whole: Request, leaves: Sequence[Leaf], weights: Sequence[float], competing: bool
) -> None:
    """Divide the error that `whole` allows among `leaves`, and rank each leaf's methods.

    The total variation `eps` and the variance of ln Z are divided in proportion to `weights`. Each
    leaf may use the time that the earlier ones' forecasts leave. With `competing`, stop at the
    first leaf that nothing can solve.
    """
    job, limit, total = whole.job, whole.job.limit, sum(weights)
    for done, (leaf, weight) in enumerate(zip(leaves, weights, strict=True)):
        # The errors of distinct parts add in quadrature, and those of copies add up.
        narrowing = leaf.request.copies / whole.copies * math.sqrt(total / weight)
        own = replace(
            job,
            limit=limit,
            eps=job.eps * weight / total,
            rel_error=math.expm1(math.log1p(job.rel_error) / narrowing),
            log_error=job.log_error and job.log_error / narrowing,
            parts=job.parts * len(leaves),
        )
        share = whole.share / len(leaves) if whole.task == "sample" else 1 / (len(leaves) - done)
        leaf.request = replace(leaf.request, job=own, share=share)
        leaf.candidates = [each for each in leaf.candidates if each.level == "exact"]
        rank(leaf)
        if not leaf.chosen and competing:
            return
        limit -= leaf.work if leaf.chosen else 0


def methods_for(request: Request) -> list[Method]:
    """List the methods that may answer `request`, with the weakest guarantee first.

    Each supports its task and the problem's features, and has at least the level that it requires.
    If it names a method, only that one and the unchecked ones are considered.
    """
    strong, features = LEVELS[LEVELS.index(request.require) :], request.problem.features
    able = [
        method
        for method in registry.all_methods()
        if method.level in strong
        and getattr(method, request.task)
        and features <= method.supports
        and (method.needs & features or not method.needs)
        and (request.method in (registry.AUTO, method.name) or method.level == LEVELS[0])
    ]
    return sorted(able, key=lambda method: LEVELS.index(method.level))


def ways_for(request: Request) -> list[Method | Reduction]:
    """List the methods that may answer `request`, then the reductions to use only if cheaper."""
    return [*methods_for(request), *_reductions(request, When.IF_CHEAPER, REDUCTIONS)]


def ask(way: Method | Reduction, request: Request, limit: float) -> Candidate:
    """Get a method's or a reduction's cost forecast for `request`, without running it.

    `limit` is the most estimated nanoseconds that it should plan for. If it declines, the candidate
    has infinite work, and holds the error that says why if there is one.
    """
    job = replace(request.job, limit=limit)
    if isinstance(way, Method):
        try:
            offer = getattr(way, request.task)(request.problem, job)
        except BudgetError as refusal:
            return Candidate(way, way.level, limit, refusal=refusal.with_traceback(None))
        return Candidate(way, way.level, limit, offer.work, offer)
    if not (split := way.split(request.problem, request.task, job)):
        return Candidate(way, "exact", limit)
    try:
        branch = _competing_branch(replace(request, job=job), way, split)
    except NoColoringError as proof:
        raise NoColoringError(f"{proof}, once we {split.summary}") from None
    if not branch:
        too_hard = TooExpensiveError(f"to {split.summary} leaves parts that are too hard")
        return Candidate(way, "exact", limit, refusal=too_hard)
    return Candidate(way, branch.level, limit, branch.work, branch=branch)


def rank(leaf: Leaf) -> None:
    """Set `leaf.candidates` to the methods and reductions that might solve it, best first.

    Forecasts that are still valid are reused. A method is left out if one of its `fails_with` group
    has already run and failed.
    """
    request, known = leaf.request, {each.way: each for each in leaf.candidates}
    tried = {way.fails_with for way, each in known.items() if each.ran} - {None}
    asked: list[Candidate] = []
    for way in ways_for(request):
        limit, candidate = shares.worth(way, request, asked), known.get(way)
        if candidate and candidate.ran:
            asked.append(candidate)
        elif way.fails_with not in tried:
            stands = candidate and _stands(candidate, limit)
            asked.append(candidate if candidate and stands else ask(way, request, limit))
    leaf.candidates = shares.best_first(request, asked)


def _stands(candidate: Candidate, limit: float) -> bool:
    """Whether a candidate's forecast or refusal still holds if it may use `limit` nanoseconds.

    It does unless the candidate applies to the problem but failed to fit a smaller limit.
    """
    if isinstance(candidate.refusal, NotApplicableError) or candidate.work <= candidate.limit:
        return True
    return limit <= candidate.limit
