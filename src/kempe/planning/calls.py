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
from kempe.planning.choosing import default_limit
from kempe.planning.running import Solver
from kempe.planning.tree import Request
from kempe.reductions import symmetry
from kempe.runtime import SECOND, Runtime
from kempe.runtime.limits import memory_as_budget
from kempe.typing import Array

_BATCH_WORK = 0.03 * SECOND
_LONG_BATCH_WORK = 4 * SECOND
_BATCH_CELLS = 2**25
# Chains run this many at a time in vector lanes.
_ROW_MULTIPLE = 64


def rows(request: Request, key: np.uint64, runtime: Runtime) -> SampleStream:
    """Prepare a sampler for `request`, and return a stream that draws colorings as it is read.

    `key` seeds all random choices.
    """
    return with_advice(partial(_rows, key), request, runtime)


def count(request: Request, key: np.uint64, runtime: Runtime, orbits: bool = False) -> Count:
    """Count the valid colorings, or sum their weights. The count is 0 if none exists.

    With `orbits`, colorings that differ only by renaming interchangeable colors count as one.
    """
    try:
        return with_advice(partial(_count_orbits if orbits else _count, key), request, runtime)
    except NoColoringError as proof:
        return Count.zero("proof", str(proof))


def marginals(request: Request, key: np.uint64, runtime: Runtime) -> Marginals:
    """Each vertex's color probabilities: exact if that fits the budget, and else from samples."""
    found = with_advice(partial(_marginals_or_rows, key), request, runtime)
    return found if isinstance(found, Marginals) else _frequencies(request.problem, found)


def _count(key: np.uint64, request: Request, solver: Solver) -> Count:
    solved = solver.answer(request, key)
    weighted = bool(solved.answer) and not request.problem.is_uniform
    return replace(solved.answer, method=solved.method, weighted=weighted)


def _count_orbits(key: np.uint64, request: Request, solver: Solver) -> Count:
    return symmetry.count_orbits(
        request.problem,
        lambda part, number: _count(subkey(key, number), replace(request, problem=part), solver),
    )


def _rows(key: np.uint64, request: Request, solver: Solver) -> SampleStream:
    problem, size, runtime = request.problem, request.job.size, solver.runtime
    solved = solver.answer(request, subkey(key, 0))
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
    """Draw `size` colorings of `n` vertices from `sampler`, as an iterator over arrays.

    The batches' lengths follow the sampler's estimated cost and never the number of threads, so a
    `key` always gives the same colorings.
    """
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
    key: np.uint64, request: Request, solver: Solver
) -> Marginals | SampleStream:
    problem = request.problem
    job = replace(request.job, limit=request.job.budget * default_limit(problem, 1))
    try:
        solved = solver.answer(replace(request, job=job), subkey(key, 0))
    except BudgetError:
        # Frequencies are never exact, whatever the samples are.
        named = request.method in set(registry.names_for("marginals")) - {registry.AUTO}
        if named or request.require in ("proved", "exact"):
            raise
        return _rows(subkey(key, 1), replace(request, task="sample"), solver)
    by_symmetry = solved.method == symmetry.REDUCTION.name and problem.interchangeable
    reason = symmetry.Symmetric.summary if by_symmetry else "summed over all colorings"
    array, guarantee = solved.answer, Guarantee("exact", 0.0, reason)
    stderr = np.zeros_like(array)
    return Marginals(array, stderr, problem.graph, problem.palette, guarantee, solved.method)


def _frequencies(problem: Problem, samples: SampleStream) -> Marginals:
    """Estimate each vertex's color probabilities by their frequencies in `samples`.

    The result has binomial standard errors, and its guarantee is at best "estimated".
    """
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
