"""What the public functions call: plan a request, run the plan, and advise if it is refused."""

import math
import warnings
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from kempe.errors import BudgetError, NoColoringError
from kempe.kernels.rng import subkey
from kempe.methods import registry
from kempe.methods.base import Sampler
from kempe.model.problem import Problem
from kempe.model.results import LEVELS, Count, Guarantee, Marginals, SampleStream
from kempe.planning.advice import with_advice
from kempe.planning.choosing import default_limit, make_plan
from kempe.planning.explaining import Explanation, describe
from kempe.planning.refusals import sure_budget
from kempe.planning.running import Solved, solve
from kempe.planning.tree import Branch, Node, Request, nodes_of
from kempe.runtime import SECOND, Runtime
from kempe.runtime.limits import memory_as_budget
from kempe.typing import Array

_BATCH_WORK = 0.03 * SECOND
_LONG_BATCH_WORK = 4 * SECOND
_BATCH_CELLS = 2**25
# Chains run this many at a time in vector lanes.
_ROW_MULTIPLE = 64


def rows(request: Request, key: np.uint64, runtime: Runtime) -> SampleStream:
    """Prepare every part's sampler. The rows are drawn as the stream is read."""
    return with_advice(partial(_rows, key), request, runtime)


def count(request: Request, key: np.uint64, runtime: Runtime) -> Count:
    """The number of colorings, or the sum of their weights. It is 0 only on proof."""
    try:
        found = with_advice(partial(_count, key), request, runtime)
    except NoColoringError as proof:
        return Count.zero("proof", str(proof))
    return replace(found, weighted=True) if found and not request.problem.is_uniform else found


def marginals(request: Request, key: np.uint64, runtime: Runtime) -> Marginals:
    """Exact marginals if they fit the budget, and else frequencies in samples."""
    found = with_advice(partial(_marginals_or_rows, key), request, runtime)
    return found if isinstance(found, Marginals) else _frequencies(request.problem, found)


def explain(request: Request) -> Explanation:
    """The plan, or the error that comes instead of one, without running anything."""
    try:
        return describe(request.problem, make_plan(request))
    except (NoColoringError, BudgetError) as verdict:
        return describe(request.problem, verdict)


def _solved(plan: Node, key: np.uint64, runtime: Runtime) -> Solved:
    try:
        return solve(plan, key, runtime)
    except BudgetError as error:
        error.remedies = sure_budget(plan)
        raise


def _count(key: np.uint64, request: Request, runtime: Runtime) -> Count:
    solved = _solved(make_plan(request), key, runtime)
    return replace(solved.answer, method=solved.method)


def _rows(key: np.uint64, request: Request, runtime: Runtime) -> SampleStream:
    problem, size = request.problem, request.job.size
    solved = _solved(make_plan(request), subkey(key, 0), runtime)
    if runtime.device == "cuda" and not solved.uses_gpu:
        warnings.warn(
            f"the GPU is not used: these samples come from {solved.method}, and a GPU runs only "
            'plain heat-bath sweeps; method="glauber" asks for those',
            stacklevel=2,
        )
    batches = _batches(solved.answer, problem.n, subkey(key, 1), size, runtime)
    guarantee = solved.answer.guarantee
    return SampleStream(batches, size, problem.graph, problem.palette, guarantee, solved.method)


def _batches(
    sampler: Sampler, n: int, key: np.uint64, size: int, runtime: Runtime
) -> Iterator[Array]:
    """`size` rows, in batches whose lengths depend on the problem alone."""
    work = max(sampler.row_work, 1.0)
    length = _ROW_MULTIPLE * math.ceil(_BATCH_WORK / work / _ROW_MULTIPLE)
    while length > 1 and (length * work > _LONG_BATCH_WORK or length * n > _BATCH_CELLS):
        length //= 2
    runtime.begin("sampling", size * sampler.row_work)
    return runtime.map(_draw_batch, (sampler, key, size, length), range(0, size, length))


@memory_as_budget()
def _draw_batch(shared: tuple[Sampler, np.uint64, int, int], first: int, runtime: Runtime) -> Array:
    sampler, key, size, length = shared
    return sampler.draw(subkey(key, first), min(length, size - first), runtime)


def _marginals_or_rows(
    key: np.uint64, request: Request, runtime: Runtime
) -> Marginals | SampleStream:
    job = replace(request.job, limit=request.job.budget * default_limit(request.problem, 1))
    try:
        return _exact_marginals(make_plan(replace(request, job=job)), subkey(key, 0), runtime)
    except BudgetError:
        # Frequencies are never exact, whatever the samples are.
        named = request.method in set(registry.names_for("marginals")) - {registry.AUTO}
        if named or request.require in ("proved", "exact"):
            raise
    return _rows(subkey(key, 1), replace(request, task="sample"), runtime)


def _exact_marginals(plan: Node, key: np.uint64, runtime: Runtime) -> Marginals:
    """The marginals by symmetry or by summing, or a BudgetError."""
    problem, reasons = plan.request.problem, []
    for node in nodes_of(plan):
        if isinstance(node, Branch) and not node.children:
            reasons.append(node.split.summary)
        elif not isinstance(node, Branch):
            reasons.append("summed over all colorings")
    solved = _solved(plan, key, runtime)
    guarantee = Guarantee("exact", 0.0, "; ".join(dict.fromkeys(reasons)))
    array, stderr = solved.answer, np.zeros_like(solved.answer)
    return Marginals(array, stderr, problem.graph, problem.palette, guarantee, solved.method)


def _frequencies(problem: Problem, samples: SampleStream) -> Marginals:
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
