"""Exact answers with two or three colors, where one vertex or edge forces all the rest.

With equal lists, a clique takes each choice of colors equally often. So fix one in each component,
peel, and rename each component's colors at random.
"""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from kempe.errors import BudgetError
from kempe.kernels.jit import Array
from kempe.kernels.rng import subkey
from kempe.methods.base import Job, Method, Offer, Sampler
from kempe.methods.peeling import NAME, exact_product, row_work
from kempe.model.problem import Problem, fact, full_list
from kempe.model.results import Count, Guarantee
from kempe.runtime import Runtime
from kempe.structure.components import components
from kempe.structure.greedy import Greedy
from kempe.structure.peeling import Peeling, peel

_REASON = "the colors of one vertex or edge force the rest, or let it peel"


@dataclass(frozen=True)
class ForcedSampler:
    greedy: Greedy
    labels: Array
    q: int
    row_work: float
    guarantee: Guarantee

    def draw(self, key: np.uint64, rows: int, runtime: Runtime) -> Array:
        colorings = np.empty((rows, self.labels.size), np.uint8)
        self.greedy.fill(colorings, subkey(key, 0))
        names = np.tile(np.arange(self.q, dtype=np.uint8), (rows, self.labels.max() + 1, 1))
        names = np.random.default_rng(subkey(key, 1)).permuted(names, axis=2)
        runtime.advance(rows * self.row_work)
        return names[np.arange(rows)[:, None], self.labels, colorings]


@fact
def _pinned(problem: Problem) -> Peeling:
    """The peeling once q − 1 adjacent vertices of each component have the colors 0, 1, ...."""
    graph, q = problem.graph, problem.q
    if problem.has_lists or q not in (2, 3) or not graph.degrees.all():
        raise BudgetError("forcing needs two or three colors, and equal lists")
    roots = np.unique(components(problem)[1], return_index=True)[1]
    lists = np.tile(full_list(q), (graph.n, 1))
    for color, vertices in enumerate([roots, graph.indices[graph.indptr[roots]]][: q - 1]):
        lists[vertices] = 1 << color
    peeling = peel(problem.with_lists(lists))
    if peeling.core.size:
        raise BudgetError(f"the colors of one edge leave {peeling.core.size:,} vertices unforced")
    return peeling


def _offer_sample(problem: Problem, job: Job) -> Offer[Sampler]:
    peeling = _pinned(problem)
    work, guarantee = row_work(peeling) + 5 * problem.n, Guarantee("exact", 0.0, _REASON)

    def run(key: np.uint64, limit: float, runtime: Runtime) -> Sampler:
        return ForcedSampler(peeling.greedy, components(problem)[1], problem.q, work, guarantee)

    return Offer(job.size * work, _REASON, run)


def _offer_count(problem: Problem, job: Job) -> Offer[Count]:
    choices = _pinned(problem).choices
    factors = np.append(choices, np.full(components(problem)[0], math.factorial(problem.q)))
    count = Count.exactly(
        float(np.log(factors).sum()), partial(exact_product, factors), NAME, _REASON
    )
    return Offer(problem.n, _REASON, lambda key, limit, runtime: count)


METHOD = Method(NAME, "exact", _offer_sample, _offer_count)
