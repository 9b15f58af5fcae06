"""Check that a chain is irreducible in practice, given which events occurred in its run.

A soft edge that never clashed acted as a hard edge, and a color of low weight that a vertex never
took acted as if it were not in the list. A theorem must show that the moves connect the colorings
of that more constrained problem too.
"""

import math

import numpy as np

from kempe.errors import ChecksFailedError
from kempe.evidence.claims import Basis, Claim
from kempe.evidence.thresholds import COLD_COST
from kempe.evidence.turn import Turn
from kempe.model.lists import as_bits
from kempe.model.problem import EQUAL_LISTS, Problem, fact
from kempe.structure.components import bipartite_components, components
from kempe.structure.degeneracy import removable, slack_order
from kempe.structure.fixed_vertices import without_fixed_vertices
from kempe.structure.peeling import peel
from kempe.typing import Array

_PRISM_VERTICES = 6


def check(claim: Claim[object], turn: Turn) -> None:
    """Raise ChecksFailedError unless a theorem shows the chain irreducible as it actually ran.

    Strong soft edges that never clashed count as hard, and very light unseen colors as forbidden.
    Only samples with soft edges or weights are checked: an average of a local quantity needs no
    such proof, since chains from overdispersed starts agreed on it.
    """
    problem = turn.problem
    if claim.basis is not Basis.CHAIN_STATES or problem.is_uniform:
        return
    assert claim.dynamics is not None
    everywhere = bool(np.isin(np.flatnonzero(problem.graph.degrees), claim.dynamics.renamed).all())
    # The Kempe chains of the penalty chain follow no soft edge, however cold.
    everywhere &= not (problem.has_rules and problem.has_soft_edges)
    as_run = _as_run(problem.without_rules, claim.rows, everywhere)
    if as_run is not None and not (kempe_proof if everywhere else single_site_proof)(as_run):
        raise ChecksFailedError(
            "its chain may be unable to reach some colorings: that could take clashes or "
            "colors of low weight, and those were too rare in its run"
        )


def _as_run(problem: Problem, rows: Array, renames: bool) -> Problem | None:
    """The problem of hard constraints that a chain with the states `rows` effectively sampled.

    Strong edges that never clash in `rows` become hard, and colors far lighter than any seen are
    removed. It returns None if there are no such edges or colors. Fixed vertices are removed,
    except that a lone one is freed if the chain's Kempe moves can rename colors (`renames`).
    """
    graph, costs = problem.graph, problem.clash_costs
    cold = np.flatnonzero((costs > COLD_COST) & (costs < math.inf))
    for row in rows:
        cold = cold[row[graph.tails[cold]] != row[graph.indices[cold]]]
    costs[cold] = math.inf
    lists = problem.lists
    if problem.has_weights:
        logs = problem.log_weights_of()
        usable = logs >= logs[np.arange(problem.n), rows].min(axis=0)[:, None] - COLD_COST
        if (usable.sum(axis=1) < problem.list_sizes).any():
            lists = as_bits(usable)
    if not cold.size and lists is problem.lists:
        return None
    hard = problem.at(1.0).with_couplings(costs).with_lists(lists).hard
    # One fixed vertex only names the colors, which Kempe moves can rename all around it.
    if renames and (hard.list_sizes < hard.q).sum() == (hard.list_sizes == 1).sum() == 1:
        return hard.with_lists(EQUAL_LISTS)
    return _without_fixed_vertices(hard)


def _without_fixed_vertices(hard: Problem) -> Problem:
    """Remove the vertices with one allowed color, and strike it from their neighbors' lists."""
    if not hard.has_lists or hard.list_sizes.min() > 1:
        return hard
    return without_fixed_vertices(peel(hard).problem)


@fact
def single_site_proof(problem: Problem) -> str | None:
    """The reason why Glauber dynamics is irreducible, or None if no theorem applies."""
    if not problem.hard.graph.m:
        return "every edge is soft" if problem.has_soft_edges else "there are no edges"
    if slack_order(_without_fixed_vertices(problem.hard.without_rules), 2) is None:
        return None
    return "vertices can be removed in turn with two colors to spare"


@fact
def kempe_proof(problem: Problem) -> str | None:
    """The reason why Kempe dynamics is irreducible, or None if no theorem applies."""
    if problem.has_lists or not problem.hard.graph.m:
        return single_site_proof(problem)
    if not problem.is_uniform:
        # A cluster step can leave out every soft edge, and no weight rules a swap out.
        return kempe_proof(problem.hard)
    # A vertex of degree below q never splits a Kempe class, so only what is left matters.
    stays = np.ones(problem.n, bool)
    stays[removable(problem, 1)] = False
    if not stays.any():
        return "q exceeds the degeneracy"
    core = problem.restricted(np.flatnonzero(stays))
    bipartite = bipartite_components(core)
    if bipartite.all():
        return "the q-core is bipartite"
    count, labels = components(core)
    has_high_degree = np.bincount(labels[core.graph.degrees > core.q], minlength=count) > 0
    # The cubic graphs on six vertices are K(3,3) and the prism.
    prism = (np.bincount(labels) == _PRISM_VERTICES) & (core.q == 3)
    if core.q >= 3 and (bipartite | ~(has_high_degree | prism)).all():
        return "the q-core has no degree above q, except where it is bipartite"
    return None
