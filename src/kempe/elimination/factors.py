"""The Boltzmann factors of soft edges and the weights of colors, for variable elimination."""

import math

import numpy as np

from kempe.elimination.classes import Classes
from kempe.kernels.elimination.float_values import EXPONENT_BITS, TermFactors
from kempe.model.problem import Problem
from kempe.structure.decomposition import Elimination
from kempe.typing import Array

LOG_BASE = EXPONENT_BITS * math.log(2)


def clash_costs(problem: Problem, elimination: Elimination) -> Array:
    """beta · J for each entry of `elimination.later`: 0 for no edge, infinite for a hard one."""
    if not problem.couplings.size:
        return np.where(elimination.is_edge, problem.beta, 0.0)
    order, edges = elimination.order, elimination.is_edge
    slots = problem.graph.slots(order[elimination.owners[edges]], order[elimination.later[edges]])
    costs = np.zeros(edges.size)
    costs[edges] = problem.clash_costs[slots]
    return costs


def make_factors(
    problem: Problem, classes: Classes, elimination: Elimination, steps: Array, holders: Array
) -> TermFactors:
    """Gather the Boltzmann factors of soft edges and the color weights, for the kernels.

    `steps[i]` is the step that sums out the i-th vertex of the elimination order. `holders` has,
    for each term of the sums, the bit set of bag positions that share that vertex's color.
    """
    costs = clash_costs(problem, elimination)
    soft = np.flatnonzero((costs > 0) & (costs < math.inf))
    turns = elimination.owners[soft]
    edge_starts = np.append(0, np.bincount(steps[turns], minlength=steps[-1] + 1).cumsum())
    places = (soft - elimination.indptr[turns]).astype(np.uint8)
    weights = np.zeros((1, classes.sizes.size))
    if problem.has_weights:
        weights = problem.log_weights[:, classes.members]
    return TermFactors(holders, edge_starts, places, _split(-costs[soft]), _split(weights))


def _split(logs: Array) -> Array:
    """Write exp(logs) as pairs (x, e) along a new last axis, for x * 2**(EXPONENT_BITS * e).

    The remainder is exact, so large equal sums of logs still tie.
    """
    pairs, rest = np.empty((*logs.shape, 2)), np.fmod(logs, LOG_BASE)
    pairs[..., 0], pairs[..., 1] = np.exp(rest), np.rint((logs - rest) / LOG_BASE)
    return pairs
