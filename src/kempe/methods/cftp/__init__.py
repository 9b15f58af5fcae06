"""Exact samples by coupling from the past with a bounding chain: see docs/perfect-sampling.md.

Blocks of sweeps are drawn, ever further in the past, until one coalesces to a single coloring. That
coloring then runs through the blocks that failed. A block's length never depends on its own random
bits, and a sampler never gives up: either would bias the rows.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from kempe.errors import NotApplicableError, TooExpensiveError
from kempe.kernels.rng import subkey
from kempe.methods.base import Job, Method, Offer, Sampler
from kempe.methods.cftp.blocks import BoundingChains, bounding_work, in_sweep_order
from kempe.methods.cftp.forecast import forecast, least_colors, pilot, surely_shrinks
from kempe.model.lists import ShortLists
from kempe.model.problem import LISTS, Problem
from kempe.model.results import Guarantee
from kempe.runtime import Runtime, costs
from kempe.structure.obstacles import check_obstacles
from kempe.typing import Array

# The sweeps that ordering the vertices is worth, and what failed blocks add to a row.
ORDERING_SWEEPS = 3
REPLAY_FACTOR = 1.3

# A pilot has one block for this many rows, and so many at most.
_ROWS_PER_PILOT_BLOCK = 32
_MOST_PILOT_BLOCKS = 100
# A pilot is tried up to so many times, while one sweep of all the repeats is within this work.
_MOST_PILOTS = 8
_REPEATED_WORK = 2e6
# Rows are drawn together while their vertices and edges number no more than this.
_SIZE_AT_ONCE = 2**17
# With short lists, a trial block has at most so many sweeps, and this share of the limit.
_TRIAL_SWEEPS, _TRIAL_SHARE = 16, 0.1


@dataclass(frozen=True)
class PerfectSampler:
    """Draws exact samples by coupling from the past, in blocks of bounding-chain sweeps.

    The most recent block has `sweeps` ≥ 2 sweeps, and each earlier one `sweeps // 2` more. A draw
    goes on until some block coalesces, so that must be possible.
    """

    problem: Problem
    sweeps: int
    guarantee = Guarantee(
        "exact", 0.0, "coupling from the past led every start to this one coloring"
    )

    @property
    def row_work(self) -> float:
        return REPLAY_FACTOR * self.sweeps * bounding_work(self.problem)

    def draw(self, key: np.uint64, rows: int, runtime: Runtime) -> Array:
        rng, graph = np.random.default_rng(key), self.problem.graph
        _, places = in_sweep_order(self.problem)
        array = np.empty((rows, graph.n), self.problem.dtype)
        at_once = max(1, _SIZE_AT_ONCE // (graph.n + graph.m))
        for first in range(0, rows, at_once):
            colors = self._from_the_past(rng, min(at_once, rows - first), runtime)
            array[first : first + at_once] = colors.take(places, axis=1)
        return array

    def _from_the_past(self, rng: np.random.Generator, rows: int, runtime: Runtime) -> Array:
        colors = np.empty((rows, self.problem.n), self.problem.dtype)
        waiting, sweeps, failures = np.arange(rows), self.sweeps, []
        while waiting.size:
            blocks = BoundingChains(self.problem, rng.bit_generator.random_raw(waiting.size))
            blocks.advance(sweeps, runtime)
            undecided, colors[waiting] = blocks.read()
            waiting = waiting[undecided > 0]
            if waiting.size:
                failures.append((waiting, blocks.keys[undecided > 0], sweeps))
            # Some blocks fail at any length, so doubling could make the mean work infinite.
            sweeps += self.sweeps // 2
        for failed, keys, sweeps in reversed(failures):
            replay = BoundingChains(self.problem, keys, colors[failed])
            replay.advance(sweeps, runtime)
            colors[failed] = replay.colors
        return colors


def _offer(problem: Problem, job: Job) -> Offer[Sampler]:
    sweeps = forecast(problem)
    if sweeps is None:
        raise NotApplicableError("it needs more colors for each neighbor")
    check_obstacles(problem)
    guess, sure = PerfectSampler(problem, sweeps), surely_shrinks(problem)
    blocks = max(min(job.size // _ROWS_PER_PILOT_BLOCK, _MOST_PILOT_BLOCKS), 0 if sure else 1)
    work = bounding_work(problem)
    # Around hubs a block's first sweeps decide its fate, so a cheap pilot that fails is repeated.
    attempts = blocks and min(_MOST_PILOTS, 1 + int(_REPEATED_WORK / (blocks * work)))

    def run(key: np.uint64, limit: float, runtime: Runtime) -> Sampler:
        for attempt in range(attempts):
            # The limit must pay for the pilots, and for rows that are as long.
            most = limit / ((attempts * blocks + REPLAY_FACTOR * job.size) * work)
            enough, succeeded = pilot(problem, subkey(key, attempt), blocks, most, runtime)
            if succeeded >= 0.5:
                return PerfectSampler(problem, enough)
        if sure:
            return guess
        raise TooExpensiveError("in a pilot run its bounding sets did not shrink to one coloring")

    setup = costs.CFTP_SETUP + (ORDERING_SWEEPS + blocks * sweeps) * work
    summary = f"its bounding sets should shrink to one coloring in about {sweeps} sweeps"
    return Offer(setup + job.size * guess.row_work, summary, run)


def _offer_for_short_lists(problem: Problem, job: Job) -> Offer[Sampler]:
    """Offer coupling from the past for lists that are stored as arrays of colors, not as bits.

    The usual forecast would expand them to n × q bits, so one trial block must coalesce instead.
    """
    sizes, degrees = problem.list_sizes, problem.graph.degrees
    if not isinstance(problem.stored_lists, ShortLists) or not sizes.all():
        raise NotApplicableError("")
    # Each neighbor of a vertex with a list reads its whole first set.
    opening = costs.VISIT * float((degrees * np.minimum(degrees, sizes))[sizes < problem.q].sum())
    most = (job.limit / max(job.size, 1 / _TRIAL_SHARE) - opening) / bounding_work(problem)
    sweeps, succeeded = pilot(problem, np.uint64(0), 1, min(most, _TRIAL_SWEEPS), Runtime())
    if not succeeded:
        raise TooExpensiveError("over the lists' own colors, its sets do not shrink soon enough")
    sampler = PerfectSampler(problem, sweeps)
    summary = f"over the lists' own colors, its sets shrink to one coloring in {sweeps} sweeps"
    return Offer(job.size * (opening + sampler.row_work), summary, lambda *_: sampler)


_exact = partial(Method, "cftp", "exact", supports=LISTS)

METHODS = (
    _exact(_offer, least_colors=least_colors),
    _exact(_offer_for_short_lists, reads_short_lists=True),
)
