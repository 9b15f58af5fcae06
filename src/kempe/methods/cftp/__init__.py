"""Exact samples by coupling from the past: see docs/perfect-sampling.md.

Blocks of sweeps are drawn, ever further in the past, until one leaves a single coloring. That
coloring then runs through the blocks that failed. A block's length never depends on its own random
bits, and a sampler never gives up: either would bias the rows.
"""

from dataclasses import dataclass

import numpy as np

from kempe.errors import BudgetError
from kempe.kernels.jit import Array
from kempe.methods.base import Job, Method, Offer, Sampler
from kempe.methods.cftp.blocks import Blocks, in_sweep_order, sweep_work
from kempe.methods.cftp.forecast import forecast, least_colors, pilot, surely_shrinks
from kempe.model.problem import Problem
from kempe.model.results import Guarantee
from kempe.runtime import Runtime
from kempe.structure.obstacles import check_obstacles

# Fitted by benchmarks/cftp.py: the work of a call, the sweeps that ordering the vertices is worth,
# and the factor by which failed blocks raise a row's work.
CALL_WORK = 100_000.0
ORDERING_SWEEPS = 3
REPLAY_FACTOR = 1.3

# A pilot has one block for this many rows, and so many at most.
_ROWS_PER_PILOT_BLOCK = 32
_MOST_PILOT_BLOCKS = 100
# Rows are drawn together while their vertices and edges number no more than this.
_SIZE_AT_ONCE = 2**17

GUARANTEE = Guarantee("exact", 0.0, "coupling from the past led every start to this one coloring")


@dataclass(frozen=True)
class PerfectSampler:
    """Its first block has `sweeps` sweeps, at least two. Some block must be able to succeed."""

    problem: Problem
    sweeps: int
    guarantee: Guarantee = GUARANTEE

    @property
    def row_work(self) -> float:
        return REPLAY_FACTOR * self.sweeps * sweep_work(self.problem)

    def draw(self, key: np.uint64, rows: int, runtime: Runtime) -> Array:
        rng, graph = np.random.default_rng(key), self.problem.graph
        _, places = in_sweep_order(self.problem)
        array = np.empty((rows, graph.n), self.problem.dtype)
        at_once = max(1, _SIZE_AT_ONCE // (graph.n + graph.m))
        for first in range(0, rows, at_once):
            colors = self._from_the_past(rng, min(at_once, rows - first), self.sweeps, runtime)
            array[first : first + at_once] = colors if places is None else colors.take(places, 1)
        return array

    def _from_the_past(
        self, rng: np.random.Generator, rows: int, sweeps: int, runtime: Runtime
    ) -> Array:
        # The blocks grow by half, so this recursion is as deep as the logarithm of the work.
        keys = rng.bit_generator.random_raw(rows)
        blocks = Blocks(self.problem, keys)
        blocks.advance(sweeps, runtime)
        undecided, colors = blocks.read()
        failed = np.flatnonzero(undecided)
        if failed.size:
            earlier = self._from_the_past(rng, failed.size, sweeps + sweeps // 2, runtime)
            replay = Blocks(self.problem, keys[failed], earlier)
            replay.advance(sweeps, runtime)
            colors[failed] = replay.colors
        return colors


def _offer(problem: Problem, job: Job) -> Offer[Sampler]:
    sweeps = forecast(problem)
    if sweeps is None:
        raise BudgetError("its bounding sets would not shrink with so few colors for each neighbor")
    check_obstacles(problem)
    guess = PerfectSampler(problem, sweeps)
    blocks = min(job.size // _ROWS_PER_PILOT_BLOCK, _MOST_PILOT_BLOCKS)
    blocks = blocks if surely_shrinks(problem) else max(blocks, 1)

    def run(key: np.uint64, limit: float, runtime: Runtime) -> Sampler:
        if not blocks:
            return guess
        # The pilot gets the share of the limit that leaves the rest for rows of its length.
        share = blocks / (blocks + REPLAY_FACTOR * job.size)
        return PerfectSampler(problem, pilot(problem, key, blocks, share * limit, runtime))

    setup = CALL_WORK + (ORDERING_SWEEPS + blocks * sweeps) * sweep_work(problem)
    summary = f"its bounding sets should shrink to one coloring in about {sweeps} sweeps"
    return Offer(setup + job.size * guess.row_work, summary, run)


METHOD = Method("cftp", "exact", sample=_offer, least_colors=least_colors)
