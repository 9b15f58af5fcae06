"""The switching sampler: weighted runs that grow the graph, for counts and for samples.

It needs no first coloring and no irreducible chain. docs/switching.md has the proofs.
"""

import numpy as np

from kempe.errors import BudgetError
from kempe.methods.base import Job, Method, Offer, Sampler
from kempe.methods.switching.counting import counting_goal, estimate_count
from kempe.methods.switching.forecast import branching
from kempe.methods.switching.ledger import NAME, RunLedger
from kempe.methods.switching.pilot import predicted_work
from kempe.methods.switching.sampling import TAIL_WORK, make_sampler, sampling_goal
from kempe.model.problem import Problem
from kempe.model.results import Count
from kempe.runtime import Runtime


def _summary(problem: Problem) -> str:
    return f"weighted runs, where Kempe chains branch by a factor of {branching(problem):.2g}"


def _offer_samples(problem: Problem, job: Job) -> Offer[Sampler]:
    def run(key: np.uint64, limit: float, runtime: Runtime) -> Sampler:
        try:
            return make_sampler(RunLedger(problem, key, limit, runtime), job.eps, job.size)
        except BudgetError as error:
            # Its best figure is a count, which nobody asked for.
            raise BudgetError(str(error)) from None

    work = TAIL_WORK + predicted_work(problem, sampling_goal(job.eps, job.size))
    return Offer(work, _summary(problem), run)


def _offer_count(problem: Problem, job: Job) -> Offer[Count]:
    def run(key: np.uint64, limit: float, runtime: Runtime) -> Count:
        return estimate_count(RunLedger(problem, key, limit, runtime), job.rel_error)

    return Offer(predicted_work(problem, counting_goal(job.rel_error)), _summary(problem), run)


METHOD = Method(NAME, "estimated", sample=_offer_samples, count=_offer_count)
