"""The last-resort sampler: valid colorings by search and random moves, with an unknown law."""

from functools import partial

import numpy as np

from kempe.evidence.starts import searched_starts
from kempe.kernels.rng import subkey
from kempe.methods.base import FunctionSampler, Job, Method, Offer, Sampler
from kempe.model.problem import Feature, Problem
from kempe.model.renaming import renamed_within
from kempe.model.results import Guarantee
from kempe.runtime import Runtime
from kempe.structure.optimizing import wandered
from kempe.typing import Array

# The work of a row's moves, for each vertex, edge and member of a scope: some 30 sweeps.
_VERTEX_WORK, _LINK_WORK = 2000, 500
_MOST_STARTS, _MOST_START_CELLS = 256, 2**26
# The searches after the first may take this share of the limit between them.
_SEARCHING_SHARE = 0.1


def _shuffled(
    problem: Problem, starts: Array, row_work: float, key: np.uint64, rows: int, runtime: Runtime
) -> Array:
    rng = np.random.default_rng(subkey(key, 0))
    drawn = starts[np.resize(rng.permutation(len(starts)), rows)]
    for number, row in enumerate(drawn):
        row[:] = wandered(problem, row, subkey(key, 1, number), row_work, runtime)
    return renamed_within(problem.color_classes, drawn, rng)


def _offer(problem: Problem, job: Job) -> Offer[Sampler]:
    n = problem.n
    row_work = _VERTEX_WORK * n + _LINK_WORK * (problem.graph.m + problem.sums.members.size)

    def run(key: np.uint64, limit: float, runtime: Runtime) -> Sampler:
        count = max(1, min(job.size, _MOST_STARTS, _MOST_START_CELLS // n))
        starts = searched_starts(problem, count, key, limit, runtime, _SEARCHING_SHARE)
        reason = (
            f"nothing stronger fit the budget, so each row is one of {len(starts):,} colorings "
            "found by search, after some random moves; their law is unknown"
        )
        draw = partial(_shuffled, problem, starts, row_work)
        return FunctionSampler(draw, row_work, Guarantee("unchecked", None, reason))

    # It is the last resort, so its forecast must not rule it out.
    work = min(job.size * row_work, job.limit)
    return Offer(work, "colorings by search, then shuffled by random moves", run, sure=False)


METHOD = Method(
    "search",
    "unchecked",
    _offer,
    supports=frozenset({Feature.LISTS, Feature.SOFT, Feature.WEIGHTS, Feature.SUMS, Feature.GAPS}),
)
