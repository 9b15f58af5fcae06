"""Running a plan: the methods at each leaf take turns, and the branches combine their answers."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any
from zlib import crc32

import numpy as np

from kempe.errors import BudgetError, NoColoringError, TooExpensiveError
from kempe.evidence.turn import Evidence
from kempe.kernels.rng import subkey
from kempe.methods.base import STATISTICAL_LEVELS, StatisticalOffer
from kempe.model.results import LEVELS, Count
from kempe.planning import shares
from kempe.planning.choosing import make_plan, plan_closer_count, rank
from kempe.planning.refusals import refusal
from kempe.planning.tree import Branch, Candidate, Leaf, Node, Request
from kempe.reductions.base import When
from kempe.runtime import Runtime


@dataclass(frozen=True)
class Solved:
    """A sampler, a count or marginals, with the method and level of its least certain part."""

    answer: Any
    method: str
    level: str
    uses_gpu: bool = False


_NO_COLORING = Solved(Count.zero("proof", "no coloring exists"), "proof", "exact")


class Solver:
    """Runs the plans of one call, and keeps account of what its statistical methods spend.

    Together they may use `limit` estimated nanoseconds, over all parts and attempts. `spent` is
    what they have used so far.
    """

    def __init__(self, limit: float, runtime: Runtime) -> None:
        self.limit, self.runtime, self.spent = limit, runtime, 0.0
        self.plan: Node | None = None

    def answer(self, request: Request, key: np.uint64) -> Solved:
        """Plan `request` and run the plan, with `key` as the seed.

        Return its sampler, count or marginals, or raise a BudgetError that says what was tried.
        """
        self.plan = make_plan(request)
        return self._solve(self.plan, key)

    def _solve(self, plan: Node, key: np.uint64) -> Solved:
        if isinstance(plan, Leaf):
            return self._take_turns(plan, key)
        if plan.request.task == "count":
            return self._count(plan, key)
        counted = self._weigh(plan, key)
        counts, solved = [part.answer for part in counted], []
        for number, node in enumerate(plan.parts):
            node = None if counts and not counts[number] else node
            solved.append(self._solve_part(plan, node, subkey(key, 0, number)))
        answers = [part.answer for part in solved]
        if plan.request.task == "sample":
            return _whole(plan, plan.split.sampler(answers, counts), solved + counted)
        return _whole(plan, plan.split.marginals(answers, counts, self.runtime), solved + counted)

    def _weigh(self, plan: Branch, key: np.uint64) -> list[Solved]:
        """Count each part of a split that needs those counts to sample or to give marginals.

        Estimated counts are made again more precisely if their errors could move the samples by
        more than `eps` / 2 in total variation.
        """
        nodes, allowed = list(enumerate(plan.counts)), plan.request.job.eps / 2
        counted = [self._solve_part(plan, node, subkey(key, 1, number)) for number, node in nodes]
        if plan.split.weighing_error([part.answer for part in counted]) > allowed:
            for number, node in nodes:
                if node and not counted[number].answer.exact:
                    # With this error in each count, the weights are close enough whatever they are.
                    closer = plan_closer_count(node, math.expm1(math.log1p(2 * allowed) / 2))
                    counted[number] = self._solve(closer, subkey(key, 2, number))
        return counted

    def _solve_part(self, plan: Branch, part: Node | None, key: np.uint64) -> Solved:
        """Solve one `part` of the split at `plan`. It is None if known to have no coloring.

        If the split sums over cases, a part with no coloring gives a count of 0 and not an error.
        """
        try:
            return self._solve(part, key) if part else _NO_COLORING
        except NoColoringError:
            if plan.split.weighs:
                return _NO_COLORING
            raise

    def _count(self, plan: Branch, key: np.uint64) -> Solved:
        solved, counts, first = [], [], None
        for number, node in enumerate(plan.parts):
            try:
                solved.append(self._solve_part(plan, node, subkey(key, 0, number)))
                counts.append(solved[-1].answer)
                if not (counts[-1] or plan.split.weighs):
                    return solved[-1]
            except BudgetError as error:
                # In a product it does not end the search, since another part may prove the count 0.
                first = first or error
                counts.append(None if plan.split.weighs else error.best)
                if plan.split.weighs:
                    break
        if not first:
            return _whole(plan, plan.split.count(counts), solved)
        whole = None if any(count is None for count in counts) else plan.split.count(counts)
        first.best = whole and replace(first.best, log=whole.log, interval=whole.interval)
        raise first

    def _take_turns(self, leaf: Leaf, key: np.uint64) -> Solved:
        """Try the methods for one part of the problem, best first, until one gives an answer.

        Each attempt has a limit on its cost, and after a failure the methods are ranked again.
        Raises a BudgetError when none is left that fits the budget.
        """
        best, evidence, limit = None, Evidence(leaf.request.problem), leaf.request.job.limit
        while candidate := leaf.chosen:
            statistical = isinstance(candidate.offer, StatisticalOffer)
            most = min(limit, self.limit - self.spent) if statistical else limit
            given, before = shares.turn_limit(leaf, most), evidence.spent
            try:
                if candidate.work > most:
                    reason = "the methods and parts before it left too little of the budget"
                    raise candidate.refusal or TooExpensiveError(reason, work=candidate.work)
                return self._attempt(candidate, evidence, key, float(given))
            except BudgetError as error:
                best = best if error.best is None else error.best
                leaf.candidates[0] = shares.after_turn(candidate, error, given, most)
            finally:
                self.spent += evidence.spent - before
            leaf.quick = False
            rank(leaf)
        raise refusal(leaf, best)

    def _attempt(
        self, candidate: Candidate, evidence: Evidence, key: np.uint64, limit: float
    ) -> Solved:
        # The key follows the name, so a new method changes no other's results, and a second turn
        # sees again all that stopped the first.
        name, level, offer = candidate.way.name, candidate.level, candidate.offer
        key, runtime = subkey(key, crc32(f"{name} {level}".encode())), self.runtime
        if candidate.branch:
            return self._solve(candidate.branch, key)
        if isinstance(offer, StatisticalOffer):
            from kempe.evidence.acceptance import checked_answer

            answer = checked_answer(offer.run, evidence, key, limit, runtime)
        elif offer is None or level in STATISTICAL_LEVELS:
            raise TypeError(f"{name} is statistical, so it must make a StatisticalOffer")
        else:
            answer = offer.run(key, limit, runtime)
        return Solved(answer, name, level, getattr(answer, "uses_gpu", False))


def _whole(plan: Branch, answer: Any, parts: Sequence[Solved]) -> Solved:
    """Label a branch's answer with the method and level of its least certain part.

    A reduction that was chosen over the methods gives its own name, if all its parts are exact.
    """
    if plan.reduction.when is When.IF_CHEAPER or not parts:
        parts = [Solved(answer, plan.reduction.name, "exact"), *parts]
    weakest = min(parts, key=lambda part: LEVELS.index(part.level))
    return Solved(answer, weakest.method, weakest.level, any(part.uses_gpu for part in parts))
