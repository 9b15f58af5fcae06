"""Rejection sampling: draw under the edges or under the quotas, and accept what meets the rest.

Its samples are exact. Its counts are estimated from independent tries, so no phase can hide.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from typing import Any

import numpy as np

from kempe.errors import TooExpensiveError
from kempe.evidence.attempt import Attempt
from kempe.evidence.claims import Basis, Claim
from kempe.kernels.rng import subkey
from kempe.methods.base import Job, Method, Offer, Sampler, StatisticalOffer
from kempe.methods.rejection import shuffles, tables
from kempe.methods.rejection.proposals import MOST_CELLS, Kept, Proposals
from kempe.model.problem import POTTS, RULES, Problem
from kempe.model.results import Count, Guarantee
from kempe.runtime import SLICE, Runtime
from kempe.typing import Array

NAME = "rejection"
# A pilot measures the cost of a row on this many, and a count rests on at least this many.
_PILOT_ROWS, _LEAST_COUNTED = 4, 100
_CRITICAL_VALUE = 1.96
_FIRST_TRIES = 64


@dataclass(frozen=True)
class _Sampler:
    proposals: Proposals
    row_work: float
    guarantee: Guarantee

    def draw(self, key: np.uint64, rows: int, runtime: Runtime) -> Array:
        return _gather(self.proposals, key, rows, math.inf, runtime).rows


def _gather(
    proposals: Proposals,
    key: np.uint64,
    wanted: int,
    limit: float,
    runtime: Runtime,
    keeps_rows: bool = True,
) -> Kept:
    """Try until the `wanted`-th success. Give up once that looks beyond the limit."""
    batches, found, tries, work, more = [], 0, 0, 0.0, _FIRST_TRIES
    for number in count():
        room = min(wanted - found, MOST_CELLS // proposals.problem.n + 1)
        kept = proposals.attempt(subkey(key, number), more, room, runtime)
        batches.append(kept.rows if keeps_rows else kept.rows[:0])
        found, tries, work = found + len(kept.rows), tries + kept.tries, work + kept.work
        if found == wanted:
            break
        if work * wanted / (found + 2 * math.sqrt(found) + 1) > limit:
            raise TooExpensiveError(f"it kept {found:,} of {tries:,} {proposals.name}")
        expected = (wanted - found) * tries / max(found, 1)
        more = math.ceil(min(1.2 * expected + _FIRST_TRIES, SLICE / 4 * tries / work))
    return Kept(np.concatenate(batches), tries, work)


def _sampler(
    job: Job, proposals: Proposals, key: np.uint64, limit: float, runtime: Runtime
) -> Sampler:
    share = _PILOT_ROWS / (_PILOT_ROWS + job.size)
    pilot = _gather(proposals, key, _PILOT_ROWS, share * limit, runtime)
    reason = (
        f"{proposals.name} were drawn until one met all the conditions "
        f"(about 1 in {pilot.tries // _PILOT_ROWS:,} does)"
    )
    return _Sampler(proposals, pilot.work / _PILOT_ROWS, Guarantee("exact", 0.0, reason))


def _successes_needed(rel_error: float) -> int:
    return max(math.ceil((_CRITICAL_VALUE / math.log1p(rel_error)) ** 2) + 1, _LEAST_COUNTED)


def _count(job: Job, proposals: Proposals, key: np.uint64, limit: float, runtime: Runtime) -> Count:
    needed = _successes_needed(job.rel_error)
    tries = _gather(proposals, key, needed, limit, runtime, keeps_rows=False).tries
    # Haldane's estimate is unbiased when the tries stop at a success.
    log = proposals.log_total(runtime) + math.log((needed - 1) / (tries - 1))
    # Three more failures are allowed for, so that seeing none does not look certain.
    half = _CRITICAL_VALUE * math.sqrt(min((tries - needed + 3) / tries, 1) / (needed - 1))
    reason = (
        f"within {100 * math.expm1(half):.2g}% at 95%, from the {needed:,} that were kept of "
        f"{tries:,} independent {proposals.name}"
    )
    return Count(log, (log - half, log + half), Guarantee("estimated", None, reason), NAME)


def _offer(
    answer: Callable[..., Any], problem: Problem, job: Job
) -> Offer[Any] | StatisticalOffer[Any]:
    rows = _successes_needed(job.rel_error) if answer is _count else job.size + _PILOT_ROWS
    offers: list[Offer[Proposals]] = []
    for side in (shuffles, tables):
        limit = min([job.limit, *(offer.work for offer in offers)])
        offers += filter(None, [side.offer(problem, replace(job, size=rows, limit=limit))])
    if not offers:
        raise TooExpensiveError("too few colorings keep the rules, and too few shuffles are proper")
    best = min(offers, key=lambda offer: offer.work)

    def run(key: np.uint64, limit: float, runtime: Runtime) -> Any:
        proposals = best.run(subkey(key, 0), limit, runtime)
        runtime.begin(f"trying {proposals.name}")
        return answer(job, proposals, subkey(key, 1), limit, runtime)

    def claim(attempt: Attempt) -> Claim[Count]:
        count = run(attempt.key(), attempt.limit, attempt.runtime)
        return Claim(count, Basis.EXACT_DRAWS, np.empty((0, problem.n)), None)

    if answer is _count:
        return StatisticalOffer(best.work, best.summary, claim)
    return Offer(best.work, best.summary, run, sure=False)


METHODS = (
    Method(NAME, "exact", sample=partial(_offer, _sampler), supports=POTTS | RULES, needs=RULES),
    Method(NAME, "estimated", count=partial(_offer, _count), supports=POTTS | RULES, needs=RULES),
)
