"""The steps of variable elimination in one order, and a forecast of their time and memory."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from kempe.elimination.classes import Classes
from kempe.elimination.factors import clash_costs
from kempe.kernels.elimination import scheduling
from kempe.kernels.elimination.scheduling import (
    KIND,
    MAX_BAG,
    PLACES,
    SIZE,
    EliminationTree,
    StepTable,
)
from kempe.model.problem import Problem
from kempe.runtime import costs
from kempe.structure.decomposition import Elimination

MAX_WIDTH = MAX_BAG - 1

# Bytes of the listing, for a term, for its holders where edges are soft, and for a visit.
_TERM_BYTES = 12
_HOLDERS_BYTES = 8
_VISIT_BYTES = 14

# The forecast follows this many partial states.
_BEAM = 16


@dataclass(frozen=True, eq=False)
class Schedule:
    """The steps of a variable elimination, each making one table, with forecasts of their size.

    Steps of the same shape are listed only once, which visits `visits` partial colorings of bags
    and stores `terms` products. `states` counts the entries of all tables, and `pass_work` is the
    estimated nanoseconds of computing them all once.
    """

    problem: Problem
    elimination: Elimination
    classes: Classes
    steps: StepTable
    visits: float
    terms: float
    states: float
    pass_work: float

    @property
    def listing_work(self) -> float:
        fixed = costs.LISTING_SETUP + costs.LISTING_STEP * len(self.steps.rows)
        return fixed + costs.LISTING_VISIT * self.visits + costs.LISTING_TERM * self.terms

    @property
    def listing_bytes(self) -> float:
        term_bytes = _TERM_BYTES + _HOLDERS_BYTES * self.problem.has_soft_edges
        return term_bytes * self.terms + _VISIT_BYTES * self.visits


def make_schedule(
    problem: Problem, elimination: Elimination, classes: Classes, most_terms: float
) -> Schedule:
    """Cut an elimination into steps that each make one table, and forecast their cost.

    Its width must be at most MAX_WIDTH. The forecast stops once it passes `most_terms` products,
    and is then too low.
    """
    parent, sizes, n = elimination.parent, elimination.sizes, elimination.order.size
    degrees = np.bincount(parent + 1, minlength=n + 1)
    children = np.argsort(parent.astype(np.int64) * MAX_BAG + sizes, kind="stable")[degrees[0] :]
    shares = np.maximum(degrees[1:] - 1, 1)
    count, places = 1 + int(shares.sum()), int(shares @ (sizes + 1))
    steps, bags = np.zeros((count, KIND + 1), np.int64), np.empty(places, np.int32)
    kinds = np.empty(1 + (PLACES + 1) * count + 2 * places, np.int64)
    starts = np.empty(count, np.int64)
    is_hard = elimination.is_edge
    if problem.has_soft_edges:
        is_hard = clash_costs(problem, elimination) == np.inf
    tree = EliminationTree(
        elimination.indptr, elimination.later, is_hard, degrees[1:].cumsum(), children,
        classes.list_of[elimination.order],
    )  # fmt: skip
    scratch = np.empty(n, np.int64), np.full(n, -1, np.int64), np.zeros(2 * count, np.int64)
    found = scheduling.cut_into_steps(tree, StepTable(steps, bags, kinds, starts), *scratch)
    starts = starts[:found]
    # The largest bags go first: they end a hopeless forecast soonest.
    turns, predicted = np.argsort(-kinds[starts + SIZE], kind="stable"), np.zeros((found, 3))
    beams, picks = np.empty((2, _BEAM, MAX_BAG), np.int64), np.empty((_BEAM, 2), np.int64)
    room, most = (beams, picks, np.zeros(classes.sizes.size, np.int64)), float(most_terms)
    scheduling.predict_sizes(kinds, starts[turns], classes.lists, room, most, predicted)
    visits, _, terms = predicted.sum(axis=0).tolist()
    _, states, all_terms = (np.bincount(steps[1:, KIND])[turns] @ predicted).tolist()
    work = pass_work(count, states, all_terms)
    if not problem.is_uniform:
        soft_edges = (problem.graph.m - np.count_nonzero(is_hard)) / n
        work += all_terms * (costs.SUM_FACTORS + costs.SUM_SOFT_EDGE * soft_edges)
    cut = StepTable(steps, bags, kinds, starts)
    return Schedule(problem, elimination, classes, cut, visits, terms, states, work)


def pass_work(steps: Any, states: Any, terms: Any) -> Any:
    """The estimated nanoseconds of one core to compute elimination tables once, in floats.

    There are `steps` tables with `states` entries in all, which are sums of `terms` products in
    all. The arguments may be arrays.
    """
    return costs.SUM_STEP * steps + costs.SUM_STATE * states + costs.SUM_TERM * terms
