"""Proofs that a chain can reach every coloring. Without one it may settle on the wrong law."""

import numpy as np

from kempe.model.problem import Problem, fact
from kempe.structure.components import bipartite_components, components
from kempe.structure.degeneracy import removable, slack_order

_PRISM_VERTICES = 6


def single_site_proof(problem: Problem) -> str | None:
    """Why single-site moves connect all colorings, if a theorem says so."""
    if slack_order(problem, 2) is None:
        return None
    return "vertices can be removed in turn with two colors to spare"


@fact
def kempe_proof(problem: Problem) -> str | None:
    """Why Kempe moves connect all colorings, if a theorem says so."""
    if not problem.interchangeable:
        return single_site_proof(problem)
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
