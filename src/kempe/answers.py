"""Running a plan, and making a result of its parts' answers."""

import math
from dataclasses import replace

import numpy as np

from kempe.errors import BudgetError
from kempe.kernels.rng import subkey
from kempe.methods import peeling
from kempe.model.problem import Problem
from kempe.model.results import LEVELS, Count, Guarantee, Marginals, SampleStream
from kempe.plan import Plan, method_name
from kempe.runtime import Runtime
from kempe.structure.degeneracy import slack_order

_BY_SYMMETRY = Guarantee("exact", 0.0, "a coloring exists, and no list tells the colors apart")
_BY_SUMMING = Guarantee("exact", 0.0, "summed over all colorings along a tree decomposition")


def rows(plan: Plan, key: np.uint64, runtime: Runtime) -> SampleStream:
    """Prepare every part's sampler. The rows are drawn as the stream is read."""
    problem, size = plan.problem, plan.job.size
    solved = plan.run(subkey(key, 0), runtime)
    sampler = peeling.WholeSampler.of(plan.peeling, [(s.vertices, s.answer) for s in solved])
    batches = sampler.batches(subkey(key, 1), size, runtime)
    return SampleStream(
        batches, size, problem.graph, problem.palette, sampler.guarantee, method_name(solved)
    )


def count(plan: Plan, key: np.uint64, runtime: Runtime) -> Count:
    """The count. A refused part does not end the search, since another may prove it 0."""
    solved, refusals = [], []
    for outcome in plan.outcomes(key, runtime):
        if isinstance(outcome, BudgetError):
            refusals.append(outcome)
        elif outcome.answer.log == -math.inf:
            return outcome.answer
        else:
            solved.append(outcome)
    counts, guesses = [part.answer for part in solved], [refusal.best for refusal in refusals]
    if not refusals:
        return peeling.whole_count(plan.peeling, counts, method_name(solved))
    if None in guesses:
        raise BudgetError(str(refusals[0]))
    log, interval = peeling.whole_log(plan.peeling, counts + guesses)
    raise BudgetError(str(refusals[0]), replace(guesses[0], log=log, interval=interval))


def exact_marginals(plan: Plan, key: np.uint64, runtime: Runtime) -> Marginals:
    """The marginals by symmetry or by summing, or a BudgetError."""
    problem = plan.problem
    if plan.method == "auto" and not problem.has_lists and plan.parts:
        if slack_order(problem, 1) is None:
            from kempe.structure.first_coloring import first_coloring

            first_coloring(problem, key, plan.job.limit, runtime)
        array = np.full((problem.n, problem.q), 1 / problem.q)
        guarantee, method = _BY_SYMMETRY, "symmetry"
    else:
        array, solved = np.empty((problem.n, problem.q)), plan.run(key, runtime)
        for part in solved:
            array[part.vertices] = part.answer
        plan.peeling.extend_marginals(array)
        guarantee = peeling.weakest([_BY_SUMMING] if solved else [], plan.peeling.order.size)
        method = method_name(solved)
    return Marginals(array, np.zeros_like(array), problem.graph, problem.palette, guarantee, method)


def frequencies(problem: Problem, samples: SampleStream) -> Marginals:
    """The marginals as frequencies in samples, with their standard errors."""
    tally, size = np.zeros((problem.n, problem.q), np.int64), samples.size
    offsets = np.arange(problem.n) * problem.q
    for batch in samples:
        tally += np.bincount((batch + offsets).ravel(), minlength=tally.size).reshape(tally.shape)
    # One extra hit and miss keep a color that was never seen from looking certain.
    smoothed = (tally + 1) / (size + 2)
    uncertain = problem.allowed() & (problem.list_sizes > 1)[:, None]
    stderr = np.sqrt(smoothed * (1 - smoothed) / size) * uncertain
    guarantee = Guarantee(
        min(samples.guarantee.level, "estimated", key=LEVELS.index),
        samples.guarantee.tv,
        f"frequencies in {size:,} samples; {samples.guarantee.reason}",
    )
    return Marginals(
        tally / size, stderr, problem.graph, problem.palette, guarantee, samples.method
    )
