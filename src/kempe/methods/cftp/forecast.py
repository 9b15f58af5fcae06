"""Forecast the bounding chain's coalescence time, by mean-field theory and then by pilot runs.

The forecast cannot bias the samples: it only sets a block's length, before the block's random bits
are drawn.
"""

import math
from bisect import bisect_left
from dataclasses import replace

import numpy as np

from kempe.kernels.methods.cftp.forecast import mean_field_sweeps
from kempe.kernels.rng import subkeys
from kempe.methods.cftp.blocks import BoundingChains, most_barred
from kempe.model.problem import Problem, fact
from kempe.runtime import Runtime
from kempe.structure.degeneracy import degeneracy_order
from kempe.typing import Array

# A failed block costs about three more, so about this share of the blocks should fail. That takes
# the mean field down to this many undecided vertices, since they come in clusters.
FAILING_BLOCKS = 0.05
UNDECIDED_LEFT = 0.3
# With no more colors than this for each neighbor, on average, the mean field need not be asked.
COLORS_PER_NEIGHBOR = 2
# A vertex with more neighbors than colors stays undecided unless their sets, at two colors each,
# tend to miss this many of its colors.
SAFE_AT_A_HUB = 2
# The mean field follows no more sweeps than this, and updates the vertices in this many turns.
MOST_SWEEPS = 200
TURNS = 8
# A pilot gives up after this many sweeps that do not beat its fewest undecided vertices.
PATIENCE = 20
# The forecast probes the densest part of the graph, up to this many vertices and edges. One block
# can be lucky, so it takes a few, and more before it advises a number of colors. The advice is then
# confirmed on a larger part.
PROBED_SIZE = 10_000
PROBES = 3
PROBES_FOR_ADVICE = 16
CONFIRMED_SIZE = 150_000


def surely_shrinks(problem: Problem) -> bool:
    """Whether q > 3Δ, where coalescence is proved and needs no pilot run."""
    return problem.q > 3 * most_barred(problem)


@fact
def forecast(problem: Problem) -> int | None:
    """Predict the sweeps until the bounding chain coalesces, or None if it probably will not."""
    if surely_shrinks(problem):
        return _mean_field(problem) or MOST_SWEEPS
    if not (sweeps := _mean_field(problem)):
        return None
    probed = _probe(problem.restricted(_densest(problem, PROBED_SIZE)), PROBES)
    return max(sweeps, probed) if probed else None


def pilot(
    problem: Problem, key: np.uint64, blocks: int, most: float, runtime: Runtime
) -> tuple[int, float]:
    """Run `blocks` trial bounding chains until 95% have coalesced, or they stall.

    Return a number of sweeps that was enough for those that coalesced, with a margin, and their
    share of all. It does at most `most` sweeps.
    """
    trial = BoundingChains(problem, subkeys(key, blocks))
    fewest, fewest_at, failing, enough = math.inf, 0, blocks, 0
    while max(trial.sweeps + 1, 2) <= most and trial.sweeps - fewest_at < PATIENCE:
        # A block needs two sweeps before it can be read.
        trial.advance(1 if trial.sweeps else 2, runtime)
        undecided, _ = trial.read()
        if np.count_nonzero(undecided) < failing:
            failing, enough = int(np.count_nonzero(undecided)), trial.sweeps
        if failing <= FAILING_BLOCKS * blocks:
            break
        if undecided.sum() < fewest:
            fewest, fewest_at = undecided.sum(), trial.sweeps
    # The fewer the blocks, the likelier that they were lucky.
    return enough + round((1 + enough / 8) / blocks), 1 - failing / blocks


def least_colors(problem: Problem) -> int | None:
    """The smallest q, by bisection, at which the bounding chain coalesces in forecasts and trials.

    It is at most 3Δ + 1, where coalescence is proved. Return None if the problem has lists.
    """
    if problem.has_lists:
        return None
    sure = 3 * problem.graph.max_degree + 1
    dense, wider = (problem.restricted(_densest(problem, n)) for n in (PROBED_SIZE, CONFIRMED_SIZE))

    def shrinks(q: int) -> bool:
        whole, part = (replace(each, palette=range(q)) for each in (problem, dense))
        return bool(_mean_field(whole) and _probe(part, PROBES_FOR_ADVICE) and _probe(part, PROBES))

    q = bisect_left(range(sure), True, lo=1, key=shrinks)
    while q < sure and not (_probe(replace(wider, palette=range(q)), PROBES) and shrinks(q)):
        q = min(q + 1 + q // 20, sure)
    return q


def _probe(dense: Problem, blocks: int) -> int:
    """The sweeps in which `blocks` trial bounding chains coalesce on `dense`, or 0 if any fails.

    The mean-field forecast cannot see cliques and other dense subgraphs.
    """
    sweeps, succeeded = pilot(dense, np.uint64(0), blocks, MOST_SWEEPS, Runtime())
    return sweeps if succeeded == 1 else 0


def _too_crowded(degrees: Array, sizes: Array, counts: Array) -> bool:
    """Whether degrees are too high for the list sizes, on average or anywhere, for coalescence.

    `counts[i]` vertices have degree `degrees[i]` and `sizes[i]` colors. Those with one are ignored.
    """
    most = sizes * np.maximum(1, np.log(sizes.clip(1) / SAFE_AT_A_HUB) / 2)
    scarce = (counts * (sizes > 1)) @ (sizes - COLORS_PER_NEIGHBOR * degrees) < 0
    return bool(scarce or (degrees > most)[sizes > 1].any())


def _mean_field(problem: Problem) -> int:
    """The mean-field prediction of the sweeps until coalescence, or 0 if it predicts none.

    It treats the bounding sets of a vertex's neighbors as independent and typical of the graph.
    """
    if not problem.graph.m:
        return 2
    degrees, sizes, counts = _groups(problem)
    if problem.q < 2 or _too_crowded(degrees, sizes, counts):
        return 0
    # The vertices of one group see one another's updates, so a large group takes several turns.
    turns = 1 + (TURNS * counts // problem.n)
    groups = [np.repeat(column, turns).astype(float) for column in (degrees, sizes, counts / turns)]
    # The first sweep's sets share most colors, so they do the harm of about one rival each.
    rivals = (groups[1] > 1).astype(float)
    sweeps = mean_field_sweeps(*groups, rivals, UNDECIDED_LEFT, MOST_SWEEPS)
    # The first sweep is not among these, and short cycles make the last few vertices linger.
    return 1 + sweeps + (sweeps + 1) // 8 if sweeps else 0


def _groups(problem: Problem) -> tuple[Array, Array, Array]:
    """The distinct (degree, list size) pairs as arrays of degrees, sizes and vertex counts.

    They are sorted by falling degree.
    """
    if problem.has_lists:
        pairs = problem.graph.degrees * (problem.q + 1) + problem.list_sizes
        pairs, counts = np.unique(pairs, return_counts=True)
        degrees, sizes = np.divmod(pairs[::-1], problem.q + 1)
        return degrees, sizes, counts[::-1]
    counts = np.bincount(problem.graph.degrees)
    degrees = np.flatnonzero(counts)[::-1]
    return degrees, np.full(degrees.size, problem.q), counts[degrees]


def _densest(problem: Problem, size: int) -> Array:
    """The last vertices to go when those of least degree are removed in turn, in ascending order.

    It takes enough of them for their vertices and edges to number about `size`.
    """
    if problem.n + problem.graph.m <= size:
        return np.arange(problem.n)
    last = degeneracy_order(problem)[0][::-1][:size]
    sizes = np.cumsum(1 + problem.graph.degrees[last] / 2)
    return np.sort(last[: np.searchsorted(sizes, size) + 1])
