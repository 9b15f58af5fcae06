"""Rejection sampling of colorings under quotas and other rules.

A proposal is either an exact sample that ignores the rules, or a shuffle of colors that meets the
quotas, and is then tested against the rest. Samples are exact. Counts are estimated from the
acceptance rate of independent tries, so they cannot suffer from slow mixing.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import count

import numpy as np

from kempe.errors import TooExpensiveError
from kempe.evidence.claims import Basis, Claim
from kempe.evidence.turn import Turn
from kempe.kernels.rng import subkey
from kempe.methods.base import FunctionSampler, Job, Method, Offer, Sampler, StatisticalOffer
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


def _batches(
    proposals: Proposals, key: np.uint64, wanted: int, limit: float, runtime: Runtime
) -> Iterator[Kept]:
    """Yield batches of accepted proposals until there are `wanted` colorings in all.

    Raise TooExpensiveError once even an optimistic acceptance rate puts the total cost above
    `limit` estimated nanoseconds.
    """
    found, tries, work, more = 0, 0, 0.0, _FIRST_TRIES
    for number in count():
        room = min(wanted - found, MOST_CELLS // proposals.problem.n + 1)
        yield (kept := proposals.attempt(subkey(key, number), more, room, runtime))
        found, tries, work = found + len(kept.rows), tries + kept.tries, work + kept.work
        if found == wanted:
            return
        if work * wanted / (found + 2 * math.sqrt(found) + 1) > limit:
            raise TooExpensiveError(f"it kept {found:,} of {tries:,} {proposals.name}")
        expected = (wanted - found) * tries / max(found, 1)
        more = math.ceil(min(1.2 * expected + _FIRST_TRIES, SLICE / 4 * tries / work))


def _draw(proposals: Proposals, key: np.uint64, rows: int, runtime: Runtime) -> Array:
    return np.concatenate([kept.rows for kept in _batches(proposals, key, rows, math.inf, runtime)])


def _cheapest(problem: Problem, job: Job) -> Offer[Proposals]:
    """Choose the proposals that are forecast to give `job.size` acceptances at the least cost.

    The candidates are shuffles that meet the quotas, and exact samples that ignore the rules. Raise
    TooExpensiveError if neither is practical.
    """
    best = shuffles.offer(problem, job)
    other = tables.offer(problem, replace(job, limit=min(job.limit, best.work)) if best else job)
    if not (offers := [offer for offer in (best, other) if offer]):
        raise TooExpensiveError("too few colorings keep the rules, and too few shuffles are proper")
    return min(offers, key=lambda offer: offer.work)


def _offer_sample(problem: Problem, job: Job) -> Offer[Sampler]:
    offer = _cheapest(problem, replace(job, size=job.size + _PILOT_ROWS))

    def run(key: np.uint64, limit: float, runtime: Runtime) -> Sampler:
        proposals = offer.run(subkey(key, 0), limit, runtime)
        runtime.begin(f"trying {proposals.name}")
        limit *= _PILOT_ROWS / (_PILOT_ROWS + job.size)
        pilot = _batches(proposals, subkey(key, 1), _PILOT_ROWS, limit, runtime)
        tries, work = np.sum([(kept.tries, kept.work) for kept in pilot], axis=0) / _PILOT_ROWS
        reason = (
            f"{proposals.name} were drawn until one met all the conditions "
            f"(about 1 in {int(tries):,} does)"
        )
        return FunctionSampler(partial(_draw, proposals), work, Guarantee("exact", 0.0, reason))

    return Offer(offer.work, offer.summary, run, sure=False)


def _offer_count(problem: Problem, job: Job) -> StatisticalOffer[Count]:
    needed = max(math.ceil((_CRITICAL_VALUE / math.log1p(job.rel_error)) ** 2) + 1, _LEAST_COUNTED)
    offer = _cheapest(problem, replace(job, size=needed))

    def run(turn: Turn) -> Claim[Count]:
        runtime, tries = turn.runtime, 0
        proposals = offer.run(turn.key(), turn.limit, runtime)
        runtime.begin(f"trying {proposals.name}")
        for kept in _batches(proposals, turn.key(), needed, turn.limit, runtime):
            turn.spend(kept.work)
            tries += kept.tries
        # Haldane's estimate is unbiased when the tries stop at a success.
        log = proposals.log_total(runtime) + math.log((needed - 1) / (tries - 1))
        # Three more failures are allowed for, so that seeing none does not look certain.
        half = _CRITICAL_VALUE * math.sqrt(min((tries - needed + 3) / tries, 1) / (needed - 1))
        reason = (
            f"within {100 * math.expm1(half):.2g}% at 95%, from the {needed:,} that were kept of "
            f"{tries:,} independent {proposals.name}"
        )
        found = Count(log, (log - half, log + half), Guarantee("estimated", None, reason), NAME)
        return Claim(found, Basis.EXACT_DRAWS, np.empty((0, problem.n)), None)

    return StatisticalOffer(offer.work, offer.summary, run)


METHODS = (
    Method(NAME, "exact", sample=_offer_sample, supports=POTTS | RULES, needs=RULES),
    Method(NAME, "estimated", count=_offer_count, supports=POTTS | RULES, needs=RULES),
)
