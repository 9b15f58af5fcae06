"""Turning a plan into the result that the user gets."""

import math
import warnings
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from kempe.kernels.rng import subkey
from kempe.methods.base import Sampler
from kempe.model.problem import Problem
from kempe.model.results import LEVELS, Count, Guarantee, Marginals, SampleStream
from kempe.planning.running import solve
from kempe.planning.tree import Branch, Node, nodes_of
from kempe.runtime import SECOND, Runtime
from kempe.runtime.limits import memory_as_budget
from kempe.typing import Array

_BATCH_WORK = 0.03 * SECOND
_LONG_BATCH_WORK = 4 * SECOND
_BATCH_CELLS = 2**25
# Chains run this many at a time in vector lanes.
_ROW_MULTIPLE = 64


def rows(plan: Node, key: np.uint64, runtime: Runtime) -> SampleStream:
    """Prepare every part's sampler. The rows are drawn as the stream is read."""
    problem, size = plan.request.problem, plan.request.job.size
    solved = solve(plan, subkey(key, 0), runtime)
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


def count(plan: Node, key: np.uint64, runtime: Runtime) -> Count:
    solved = solve(plan, key, runtime)
    return replace(solved.answer, method=solved.method)


def exact_marginals(plan: Node, key: np.uint64, runtime: Runtime) -> Marginals:
    """The marginals by symmetry or by summing, or a BudgetError."""
    problem, reasons = plan.request.problem, []
    for node in nodes_of(plan):
        if isinstance(node, Branch) and not node.children:
            reasons.append(node.split.summary)
        elif not isinstance(node, Branch):
            reasons.append("summed over all colorings")
    solved = solve(plan, key, runtime)
    guarantee = Guarantee("exact", 0.0, "; ".join(dict.fromkeys(reasons)))
    array, stderr = solved.answer, np.zeros_like(solved.answer)
    return Marginals(array, stderr, problem.graph, problem.palette, guarantee, solved.method)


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
