"""What the switching sampler is expected to cost, from the graph's statistics alone."""

import math
from dataclasses import dataclass

import numpy as np

from kempe.methods.estimation.switching.factors import relative_weights
from kempe.model.problem import Problem, fact
from kempe.runtime import costs

_WALKS = 1024


@dataclass(frozen=True)
class Cost:
    """A forecast for sequential Monte Carlo, per particle.

    A run of k particles costs k × `work` estimated nanoseconds, and its weight has the relative
    variance `variance` / k.
    """

    work: float
    variance: float


def cache_factor(edges: int) -> float:
    """Nanoseconds for each unit of work that the kernels count, on a graph of this size."""
    return costs.SWITCHING_UNIT * max(1.0, edges / 15_000) ** 0.18


def ordering_work(problem: Problem) -> float:
    """The estimated nanoseconds to find one vertex order and renumber the graph by it."""
    return costs.ORDER + costs.ORDER_ITEM * (problem.n + problem.graph.m) * cache_factor(
        problem.graph.m
    )


@fact
def _bond_chance(problem: Problem) -> float:
    """The mean of 1 - exp(-beta · J) over the edges."""
    if not problem.has_soft_edges:
        return 1.0
    clashes = problem.clash_costs if problem.couplings.size else problem.beta
    return float(np.mean(-np.expm1(-clashes)))


def _tie(problem: Problem) -> float:
    """The correlation between adjacent colors on a tree: 1/(q - 1) if the edges are hard."""
    return _bond_chance(problem) / max(problem.q - _bond_chance(problem), 1)


@fact
def _weight_variance(problem: Problem) -> float:
    """The relative variance that unequal color weights add to one particle's importance weight.

    An edge's factor then depends on how heavy the neighbor's color is.
    """
    if not problem.has_weights:
        return 0.0
    weights = relative_weights(problem)
    agreement = np.square(weights).sum(axis=1) / np.square(weights.sum(axis=1))
    excess = agreement * (agreement - 1 / problem.list_sizes)
    return float(problem.graph.degrees @ excess) * _bond_chance(problem) ** 2


@fact
def branching(problem: Problem) -> float:
    """How many new vertices each vertex of a Kempe chain brings in, were the graph a tree."""
    # Hubs are few, so a chain meets the same ones again: their full degrees would overstate it.
    degrees = np.minimum(problem.graph.degrees, 5.0 * problem.q)
    onward = np.square(degrees).sum() / max(degrees.sum(), 1) - 1
    return max(float(onward), 0.0) * _tie(problem)


@fact
def direct_cost(problem: Problem) -> Cost:
    """Forecast a particle's cost and variance if each vertex just takes a random free color.

    No Kempe swaps are made, and a vertex multiplies the weight by its number of free colors.
    """
    n, m, q = problem.n, problem.graph.m, max(problem.q, 2)
    closing, closed = _closing_paths(problem)
    # In a graph with no geometry, the last vertices have all their neighbors placed.
    local = closing > 8 * m / n**2
    earlier = np.minimum(m / n * (np.ones(1) if local else np.linspace(0.1, 1.9, 10)), 2 * q)
    choices = problem.list_sizes.mean()
    bond = _bond_chance(problem)
    one_free, two_free = (1 - bond / q) ** earlier, (1 - 2 * bond / q) ** earlier
    one_squared = (1 - bond * (2 - bond) / q) ** earlier
    second_moments = (one_squared + (choices - 1) * two_free) / (choices * one_free**2)
    # Where most paths close, neighbors are twins, and leave the same colors every time.
    distinct = n * max(1 - closing, 0.01)
    variance = distinct * float((second_moments - 1).clip(0, 0.4).mean()) + _weight_variance(
        problem
    )
    # Resampled particles share ancestors, which multiplies the variance. It does so most without
    # geometry, where the last vertices still have neighbors among the first.
    kinship = 3.5 if local else 1.5 * math.exp(min(variance / 7, 3.5))
    # Two vertices that share a color favor all their common neighbors at once.
    shared = min(closed / 8 * bond**4 / q**3, distinct / 2)
    words = math.ceil(q / 64)
    work = n * (12 + 3 * words) + m + (0 if problem.is_uniform else n * q + m)
    return Cost(work * cache_factor(m), kinship * variance + shared)


@fact
def switching_cost(problem: Problem) -> Cost:
    """Forecast a particle's cost and variance if Kempe swaps repair the clashes on new edges.

    A cycle of length k > 3 adds about the k-th power of the edge correlation to the variance.
    """
    graph, others, bond = problem.graph, max(problem.q - 1, 1), _bond_chance(problem)
    factor = min(branching(problem), 10.0)
    # A chain stops growing when it has filled two color classes.
    lengths = np.arange(1, 2 + math.log(2 + problem.n / others) / math.log(max(factor, 1.1)))
    variance = float((factor**lengths / (2 * lengths))[4:].sum())
    variance += max(factor**4 / 8, _closing_paths(problem)[1] / 8 * _tie(problem) ** 4)
    variance += _weight_variance(problem)
    if problem.has_lists:
        sizes = problem.list_sizes
        variance += bond**2 * float(graph.degrees @ ((1 - sizes / problem.q) / (sizes + 1.0) ** 2))
    chain = float((factor**lengths / (lengths + 1)).sum())
    work = (25 * problem.n + graph.m * (10 + 15 * chain)) * cache_factor(graph.m)
    return Cost(direct_cost(problem).work + work, variance)


@fact
def _closing_paths(problem: Problem) -> tuple[float, float]:
    """Estimate the share and the number of directed three-edge paths that lie on a 4-cycle."""
    graph = problem.graph
    if not graph.m:
        return 0.0, 0.0
    rng, degrees = np.random.default_rng(0), graph.degrees
    starts, indices = graph.indptr, graph.indices
    slots = rng.integers(2 * graph.m, size=_WALKS, dtype=np.uint32)
    left, right = np.searchsorted(starts, slots, "right") - 1, indices[slots]
    first, last = (indices[starts[end] + rng.integers(degrees[end])] for end in (left, right))
    simple = (first != right) & (last != left) & (first != last)
    # Drop the heaviest closed walk: one may be luck, and would stand for a thousandth of all paths.
    paths = np.sort((degrees[left] * degrees[right])[simple & (graph.slots(first, last) >= 0)])[:-1]
    return paths.size / max(int(simple.sum()), 1), float(paths.sum()) * 2 * graph.m / _WALKS
