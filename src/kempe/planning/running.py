"""Running a plan: the methods at each leaf take turns, and the branches combine their answers."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any
from zlib import crc32

import numpy as np

from kempe.errors import BudgetError, NoColoringError
from kempe.evidence.attempt import Evidence
from kempe.kernels.rng import subkey
from kempe.methods.base import STATISTICAL_LEVELS, StatisticalOffer
from kempe.model.results import LEVELS, Count
from kempe.planning import shares
from kempe.planning.choosing import plan_closer_count, rank
from kempe.planning.refusals import refusal
from kempe.planning.tree import Branch, Candidate, Leaf, Node
from kempe.reductions.base import When
from kempe.runtime import Runtime


@dataclass(frozen=True)
class Solved:
    """A sampler, a count or marginals, with the method and level of its least certain part."""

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
    """Count the parts. Rough estimates are refined if their error could bias samples too much."""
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
    """Solve one part. Return None if it has no coloring, but the whole problem still may."""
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
                error.best = None
                raise
            # It does not end the search, since another part may prove the count 0.
            refusals.append(error)
            counts.append(error.best)
            continue
        counts.append(solved[-1].answer)
        if not (counts[-1] or plan.split.weighs):
            return solved[-1]
    if not refusals:
        return _whole(plan, plan.split.count(counts), solved)
    first = refusals[0]
    if any(count is None for count in counts):
        first.best = None
    else:
        whole = plan.split.count(counts)
        first.best = replace(first.best, log=whole.log, interval=whole.interval)
    raise first


def _whole(plan: Branch, answer: Any, parts: Sequence[Solved]) -> Solved:
    """Label a branch's answer with the method and level of its least certain part.

    A reduction that was chosen over the methods gives its own name, if all its parts are exact.
    """
    own, competed = (
        Solved(answer, plan.reduction.name, "exact"),
        plan.reduction.when is When.IF_CHEAPER,
    )
    weakest = min([own] * competed + list(parts) or [own], key=_strength)
    return Solved(answer, weakest.method, weakest.level, any(part.uses_gpu for part in parts))


def _strength(solved: Solved) -> int:
    return LEVELS.index(solved.level)


def _solve_leaf(leaf: Leaf, key: np.uint64, runtime: Runtime) -> Solved:
    """Run the best candidate within a work limit. After each refusal, rank again and repeat."""
    best, evidence = None, Evidence(leaf.request.problem)
    while candidate := leaf.chosen:
        limit = shares.turn_limit(leaf)
        try:
            return _attempt(candidate, evidence, key, limit, runtime)
        except BudgetError as error:
            best = best if error.best is None else error.best
            leaf.candidates[0] = shares.after_turn(candidate, error, limit, leaf.request.job.limit)
        leaf.quick = False
        rank(leaf)
    raise refusal(leaf, best)


def _attempt(
    candidate: Candidate, evidence: Evidence, key: np.uint64, limit: float, runtime: Runtime
) -> Solved:
    # The key follows the name, so a new method changes no other's results, and a second turn sees
    # again all that stopped the first.
    key = subkey(key, crc32(f"{candidate.way.name} {candidate.level}".encode()))
    if candidate.branch:
        return solve(candidate.branch, key, runtime)
    offer, limit = candidate.offer, float(limit)
    if isinstance(offer, StatisticalOffer):
        from kempe.evidence.acceptance import checked_answer

        answer = checked_answer(offer.run, evidence, key, limit, runtime)
    elif offer is None or candidate.level in STATISTICAL_LEVELS:
        raise TypeError(f"{candidate.way.name} is statistical, so it must make a StatisticalOffer")
    else:
        answer = offer.run(key, limit, runtime)
    return Solved(answer, candidate.way.name, candidate.level, getattr(answer, "uses_gpu", False))
