"""Running a plan: each leaf's candidates in turn, and then its branches from the bottom up."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any
from zlib import crc32

import numpy as np

from kempe.errors import BudgetError, NoColoringError
from kempe.kernels.rng import subkey
from kempe.methods.base import Method
from kempe.model.results import LEVELS, Count
from kempe.planning.choosing import LEEWAY, plan_closer_count, rank, ways_for
from kempe.planning.refusals import refusal
from kempe.planning.tree import Branch, Candidate, Leaf, Node
from kempe.reductions.base import Reduction, When
from kempe.runtime import Runtime

# At first a method may take this many times its own forecast, or its best rival's.
_PATIENCE = 6


@dataclass(frozen=True)
class Solved:
    """A sampler, a count or marginals, as the task was; and the method of its weakest part."""

    answer: Any
    method: str
    level: str
    uses_gpu: bool = False


_NO_COLORING = Solved(None, "proof", "exact")
_ZERO = replace(_NO_COLORING, answer=Count.zero("proof", "no coloring exists"))


def solve(plan: Node, key: np.uint64, runtime: Runtime) -> Solved:
    """The plan's answer, or a BudgetError that says what was tried."""
    if isinstance(plan, Leaf):
        return _solve_leaf(plan, key, runtime)
    if plan.request.task == "count":
        return _count(plan, key, runtime)
    counted = _weigh(plan, key, runtime)
    counts, solved = [part.answer for part in counted], []
    for number, node in enumerate(plan.parts):
        node = None if counts and not counts[number] else node
        solved.append(_solve_part(plan, node, subkey(key, 0, number), runtime) or _NO_COLORING)
    answers = [part.answer for part in solved]
    if plan.request.task == "sample":
        return _whole(plan, plan.split.sampler(answers, counts), solved + counted)
    return _whole(plan, plan.split.marginals(answers, counts, runtime), solved + counted)


def _weigh(plan: Branch, key: np.uint64, runtime: Runtime) -> list[Solved]:
    """The parts' counts. Estimates are rough at first, and made anew if that could matter."""
    counted = [
        _solve_part(plan, node, subkey(key, 1, number), runtime) or _ZERO
        for number, node in enumerate(plan.counts)
    ]
    allowed = plan.request.job.eps / 2
    if plan.split.weighing_error([part.answer for part in counted]) > allowed:
        for number, node in enumerate(plan.counts):
            if node and not counted[number].answer.exact:
                # With this error in each count, the weights are close enough whatever they are.
                closer = plan_closer_count(node, math.expm1(math.log1p(2 * allowed) / 2))
                counted[number] = solve(closer, subkey(key, 2, number), runtime)
    return counted


def _solve_part(plan: Branch, part: Node | None, key: np.uint64, runtime: Runtime) -> Solved | None:
    """None for a part with no coloring, where that does not settle the whole."""
    try:
        return solve(part, key, runtime) if part else None
    except NoColoringError:
        if plan.split.weighs:
            return None
        raise


def _count(plan: Branch, key: np.uint64, runtime: Runtime) -> Solved:
    solved, counts, refusals = [], [], []
    for number, node in enumerate(plan.parts):
        try:
            solved.append(_solve_part(plan, node, subkey(key, 0, number), runtime) or _ZERO)
        except BudgetError as error:
            if plan.split.weighs:
                raise BudgetError(str(error)) from None
            # It does not end the search, since another part may prove the count 0.
            refusals.append(error)
            counts.append(error.best)
            continue
        counts.append(solved[-1].answer)
        if not (counts[-1] or plan.split.weighs):
            return solved[-1]
    if not refusals:
        return _whole(plan, plan.split.count(counts), solved)
    if any(count is None for count in counts):
        raise BudgetError(str(refusals[0]))
    whole = plan.split.count(counts)
    best = replace(refusals[0].best, log=whole.log, interval=whole.interval)
    raise BudgetError(str(refusals[0]), best)


def _whole(plan: Branch, answer: Any, parts: Sequence[Solved]) -> Solved:
    """A split that competed with the methods keeps its own name, if its parts are exact."""
    own, competed = (
        Solved(answer, plan.reduction.name, "exact"),
        plan.reduction.when is When.IF_CHEAPER,
    )
    weakest = min([own] * competed + list(parts) or [own], key=_strength)
    return Solved(answer, weakest.method, weakest.level, any(part.uses_gpu for part in parts))


def _strength(solved: Solved) -> int:
    return LEVELS.index(solved.level)


def _solve_leaf(leaf: Leaf, key: np.uint64, runtime: Runtime) -> Solved:
    """Try each affordable candidate in turn, ranking the others anew after every failure.

    One that overruns badly is stopped while a rival looks cheap. It gets a second turn, with all
    the work, before an unchecked answer is given or the call is refused.
    """
    request, waiting, best = leaf.request, leaf.candidates, None
    limit = request.job.limit
    failed: dict[Method | Reduction, Candidate] = {}
    stopped: list[Candidate] = []
    while True:
        affordable = [candidate for candidate in waiting if candidate.work <= limit]
        if affordable and not (stopped and affordable[0].level == LEVELS[0]):
            candidate, allowance = affordable[0], _allowance(affordable, limit)
            if leaf.quick and not failed and not candidate.sure:
                # Its rivals have not been asked yet.
                allowance = min(allowance, _PATIENCE * max(candidate.work, LEEWAY))
            if allowance < limit:
                stopped.append(candidate)
        elif stopped:
            candidate, allowance = stopped.pop(0), limit
        else:
            raise BudgetError(refusal(request, [*failed.values(), *waiting]), best)
        try:
            return _attempt(candidate, key, allowance, runtime)
        except BudgetError as error:
            best = best if error.best is None else error.best
            is_first_failure = candidate.way not in failed
            failure = Candidate(candidate.way, candidate.level, refusal=str(error), ran=True)
            failed[candidate.way] = failure
        if is_first_failure:
            left = [w for w in ways_for(request) if not any(_fails_with(w, f) for f in failed)]
            waiting = rank(request, left)


def _allowance(affordable: Sequence[Candidate], limit: float) -> float:
    first = affordable[0]
    rivals = [
        other.work
        for other in affordable
        if other.level != LEVELS[0] and not _fails_with(other.way, first.way)
    ]
    if first.branch or not rivals:
        return limit
    return min(limit, _PATIENCE * max(first.work, min(rivals), LEEWAY))


def _fails_with(way: Method | Reduction, failed: Method | Reduction) -> bool:
    evidence = getattr(way, "evidence", None)
    return way is failed or (evidence is not None and evidence == getattr(failed, "evidence", None))


def _attempt(candidate: Candidate, key: np.uint64, allowance: float, runtime: Runtime) -> Solved:
    # The key follows the name, so a new method changes no other's results, and a second turn sees
    # again all that stopped the first.
    key = subkey(key, crc32(f"{candidate.way.name} {candidate.level}".encode()))
    if candidate.branch:
        return solve(candidate.branch, key, runtime)
    assert candidate.offer is not None
    answer = candidate.offer.run(key, float(allowance), runtime)
    return Solved(answer, candidate.way.name, candidate.level, getattr(answer, "uses_gpu", False))
