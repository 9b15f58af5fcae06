"""Where annealing under rules starts: exact draws at beta = 0, where Z is known.

The energy is that of the clashes, plus a price on the distance from the bounds and the gaps. Quotas
that a shuffle of the colors can meet need no price, since they hold from the start.
"""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from kempe.chains.engine import Engine
from kempe.chains.exchanges import Trades, exchange_work
from kempe.chains.penalty.cooling import CoolingChains
from kempe.chains.penalty.engine import step_costs
from kempe.chains.sweep_cost import mean_degree
from kempe.evidence.thresholds import HARDNESS
from kempe.kernels.rng import subkey
from kempe.methods.base import Job
from kempe.methods.estimation.annealing.runs import Origin
from kempe.methods.rejection import shuffles
from kempe.methods.rejection.proposals import Proposals
from kempe.model.graph import Graph
from kempe.model.problem import Problem
from kempe.runtime import SECOND, Runtime
from kempe.structure.objectives import temptation
from kempe.typing import Array


def hot_start(softened: Problem, original: Problem) -> Origin:
    """The beta = 0 distribution and the chains with which to anneal a problem under its rules.

    `softened` is `original` with all edges soft. At beta = 1, breaking any rule costs a factor of
    about exp(-HARDNESS), beyond what it could gain in `original`.
    """
    (shuffled, shuffle), n = _shuffle_of(softened), softened.n
    logs = np.logaddexp.reduce(softened.log_weights_of(), axis=1)
    log_start = np.delete(logs, shuffled).sum() + (shuffle.log_total(Runtime()) if shuffle else 0)
    make: Callable[[Array, np.uint64], Engine]
    if shuffle and softened.only_quotas:
        # The shuffle meets all the rules, so the faster chain of trades suffices.
        make, work = partial(_trades, softened), exchange_work(n, mean_degree(softened))
    else:
        rules = softened.sums.lows.size + softened.gaps.size
        price = HARDNESS + math.log1p(rules) + temptation(original)
        make = partial(CoolingChains, softened, price=price, quotas_hold=shuffle is not None)
        work = float(step_costs(softened).sum())
    return Origin(float(log_start), n * work, partial(_chains, softened, shuffled, shuffle, make))


def _trades(problem: Problem, rows: Array, key: np.uint64) -> Engine:
    return Trades(problem, rows, len(rows), key)


def _chains(
    problem: Problem,
    shuffled: Array,
    shuffle: Proposals | None,
    make: Callable[[Array, np.uint64], Engine],
    count: int,
    key: np.uint64,
    runtime: Runtime,
) -> Engine:
    """Start `count` chains, built by `make`, at independent exact draws for beta = 0.

    The vertices `shuffled` get their colors from `shuffle`, which meets the quotas. Each other
    vertex draws from its own list and weights.
    """
    rng = np.random.default_rng(subkey(key, 0))
    if problem.has_lists or problem.has_weights:
        logs = problem.log_weights_of()
        bounds = np.exp(logs - logs.max(axis=1, keepdims=True)).cumsum(axis=1)
        goals = rng.random((count, problem.n)) * bounds[:, -1]
        rows = np.array([(bounds <= row[:, None]).sum(axis=1) for row in goals])
    else:
        rows = rng.integers(problem.q, size=(count, problem.n))
    if shuffle:
        rows[:, shuffled] = shuffle.attempt(subkey(key, 1), count, count, runtime).rows
    return make(rows.astype(problem.dtype), subkey(key, 2))


def _shuffle_of(problem: Problem) -> tuple[Array, Proposals | None]:
    """The unfixed vertices that count toward quotas, and a sampler of their colors within quota.

    Return no vertices and None unless they all have load 1, the full palette and the same weights.
    """
    nothing = np.empty(0, int), None
    if (quotas := problem.quotas) is None or len(problem.log_weights) > 1:
        return nothing
    loads = quotas.loads if quotas.loads.size else np.ones(problem.n, np.int64)
    fixed = problem.list_sizes == 1
    free, taken = np.flatnonzero(~fixed & (loads > 0)), loads[fixed] @ problem.allowed(fixed)
    lows, highs = (quotas.lows - taken).clip(0), quotas.highs - taken
    alike = (loads[free] == 1).all() and (problem.list_sizes[free] == problem.q).all()
    fits = 0 < free.size <= highs.sum() and lows.sum() <= free.size and highs.min() >= 0
    if not (alike and fits):
        return nothing
    bare = Problem(Graph(free.size, []), problem.palette, log_weights=problem.log_weights)
    offer = shuffles.offer(bare.with_quotas(lows, highs), Job(SECOND))
    return (free, offer.run(np.uint64(0), SECOND, Runtime())) if offer else nothing
