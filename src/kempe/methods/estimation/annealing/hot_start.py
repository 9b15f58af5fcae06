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
from kempe.evidence.annealing_path import AnnealingPath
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


def hot_start(path: AnnealingPath, original: Problem) -> Origin:
    """The beta = 0 distribution and the chains with which to anneal a problem under its rules.

    `path` ends at `original` with all edges soft. At beta = 1, breaking any rule costs a factor of
    about exp(-HARDNESS), beyond what it could gain in `original`.
    """
    shuffled, shuffle = _shuffle_of(softened := path.softened)
    logs = np.logaddexp.reduce(softened.log_weights_of(), axis=1)
    log_start = np.delete(logs, shuffled).sum() + (shuffle.log_total(Runtime()) if shuffle else 0)
    make: Callable[..., Engine]
    if shuffle and softened.only_quotas:
        # The shuffle meets all the rules, so the faster chain of trades suffices.
        make, work = partial(Trades, softened), exchange_work(softened.n, mean_degree(softened))
    else:
        rules = softened.sums.lows.size + softened.gaps.size
        price = HARDNESS + math.log1p(rules) + temptation(original)
        make = partial(CoolingChains, softened, price, shuffle is not None)
        work = float(step_costs(softened).sum())
    return Origin(
        float(log_start), softened.n * work, partial(_chains, path, shuffled, shuffle, make)
    )


def _chains(
    path: AnnealingPath,
    shuffled: Array,
    shuffle: Proposals | None,
    make: Callable[..., Engine],
    count: int,
    key: np.uint64,
    runtime: Runtime,
) -> Engine:
    """Start `count` chains, built by `make`, at independent exact draws for beta = 0.

    The vertices `shuffled` get their colors from `shuffle`, which meets the quotas. Each other
    vertex draws from its own list and weights.
    """
    rows = path.hot_chains(count, subkey(key, 0), runtime, metropolis=False).read()
    if shuffle:
        rows[:, shuffled] = shuffle.attempt(subkey(key, 1), count, count, runtime).rows
    return make(rows, count, subkey(key, 2))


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
