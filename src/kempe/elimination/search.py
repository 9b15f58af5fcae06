"""Choosing an elimination order, by greedy rules and then simulated annealing while that pays."""

from dataclasses import dataclass
from itertools import count

import numpy as np

from kempe.elimination.classes import Classes
from kempe.elimination.memory import memory_limit
from kempe.elimination.schedule import MAX_WIDTH, Schedule, make_schedule
from kempe.errors import NotApplicableError
from kempe.model.graph import Graph
from kempe.model.problem import Problem
from kempe.model.tree_decomposition import TreeDecomposition
from kempe.runtime import SECOND, costs
from kempe.structure.chordal import perfect_order
from kempe.structure.decomposition import eliminate, narrow_order
from kempe.structure.decomposition_search import annealed, front_orders, state_counts
from kempe.typing import Array

# The share of the expected work that may go into looking for a better order.
_SHARE = 0.6
_FAR_BEHIND = 4
# Tables over more vertices than this fit only where the bags are nearly cliques.
_SPARSE_WIDTH = 30
# The forecast stops at this many times the limit.
_HOPELESS = 1e4
# Where no narrow order is found, others are tried only if each costs less than this.
_QUICK_REFUSAL = SECOND / 20


@dataclass(frozen=True)
class Demand:
    """What a job needs from variable elimination, by which its schedules are compared.

    `limit` is the estimated nanoseconds allowed, and `passes` how often all tables are computed.
    `bytes_per_state` is the memory kept for each table entry: 0 unless all values are kept.
    """

    limit: float
    passes: float = 1.0
    bytes_per_state: int = 0

    def work(self, schedule: Schedule) -> float:
        return schedule.listing_work + self.passes * schedule.pass_work

    def memory(self, schedule: Schedule) -> float:
        return schedule.listing_bytes + self.bytes_per_state * schedule.states

    def load(self, schedule: Schedule) -> float:
        """A schedule's forecast time or memory as a share of that allowed, whichever is larger."""
        allowed = memory_limit(self.limit)
        return max(self.work(schedule) / self.limit, self.memory(schedule) / allowed)

    def cost(self, schedule: Schedule) -> tuple[float, float]:
        """A sort key for schedules: how far they exceed the limits, then their forecast time."""
        return max(self.load(schedule), 1), self.work(schedule)

    def effort(self, schedule: Schedule) -> float:
        """The nanoseconds worth spending on a search for a better elimination order.

        That is a share of the schedule's forecast time if it fits the limits. Otherwise it falls in
        proportion as the schedule exceeds them.
        """
        load = self.load(schedule)
        return _SHARE * (self.work(schedule) if load <= 1 else self.limit / (4 * load))


def planning_work(graph: Graph) -> float:
    """The estimated nanoseconds of one core to schedule one elimination order of `graph`."""
    return costs.SCHEDULE + costs.SCHEDULE_ITEM * (graph.n + graph.m)


def choose_schedule(
    problem: Problem, classes: Classes, demand: Demand, given: TreeDecomposition | None
) -> Schedule:
    """Schedule variable elimination along `given` or, if None, along the cheapest order found.

    The result may exceed the time or memory that `demand` allows. Raises NotApplicableError if no
    decomposition is narrow enough.
    """
    graph = problem.graph
    most_terms = _HOPELESS * min(demand.limit, memory_limit(demand.limit))

    def schedule(order: Array | None, width: int) -> Schedule | None:
        elimination = None if order is None else eliminate(graph, order, width)
        if elimination is None:
            return None
        return make_schedule(problem, elimination, classes, most_terms)

    if given is not None:
        if best := schedule(given.order(graph), MAX_WIDTH):
            return best
        raise NotApplicableError(f"the decomposition's width, {given.width}, is over {MAX_WIDTH}")
    width = min(MAX_WIDTH, _SPARSE_WIDTH + min(problem.q, 2 * graph.m // graph.n))
    # No order beats one that adds no edge. Without soft edges or weights, peeling has used it.
    perfect = None if problem.is_uniform else perfect_order(problem)
    if perfect is not None and (best := schedule(perfect[0][::-1].copy(), MAX_WIDTH)):
        return best
    trial, tree = planning_work(graph), schedule(narrow_order(graph, width), width)
    if tree and (tree.elimination.width <= 2 or _SHARE * demand.work(tree) < 2 * trial):
        return tree
    # An order that moves one front across the graph is wider than a branching one. It can still
    # be cheaper, since edges within the front rule out states, and its steps share their terms.
    orders = front_orders(graph, _state_counts(problem, classes, width))
    tried = orders if tree or trial < _QUICK_REFUSAL else ()
    found = [each for each in (tree, *(schedule(order, width) for order in tried)) if each]
    if not found:
        raise NotApplicableError(f"it found no tree decomposition of width {width} or less")
    best = min(found, key=demand.cost)
    tree, work, spent = tree or best, 3e4 * min(graph.n, 2048) + 2 * trial, 2 * trial
    for seed in count():
        spent += work + trial
        # Annealing seldom catches up with an order of one front that is far ahead, as on a grid.
        if spent * min(demand.work(tree) / demand.work(best), _FAR_BEHIND) > demand.effort(best):
            break
        start = tree.elimination
        counts = _state_counts(problem, classes, min(start.width + 4, MAX_WIDTH))
        if other := schedule(annealed(start, counts, work, seed), MAX_WIDTH):
            tree, best = min(tree, other, key=demand.cost), min(best, other, key=demand.cost)
        work = min(1.5 * work, SECOND / 2)
    return best


def _state_counts(problem: Problem, classes: Classes, width: int) -> Array:
    """Estimate an elimination table's size by its separator's numbers of vertices and edges.

    The array covers separators of up to `width` vertices. It assumes that every list has the
    geometric mean of the lists' lengths, and their mean number of classes of colors.
    """
    q = round(float(np.exp(np.log(problem.list_sizes).mean())))
    distinct = round(np.diff(classes.option_starts)[classes.list_of].mean()) - 1
    counts = state_counts(q, min(distinct, q), width)
    if problem.has_soft_edges:
        # Only the hard share of a separator's edges rules out states.
        hard_share = problem.hard.graph.m / problem.graph.m
        counts = counts.take((np.arange(counts.shape[1]) * hard_share).astype(int), axis=1)
    return counts
