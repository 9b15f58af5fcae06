"""Proofs that a chain can reach every coloring. Without one it may settle on the wrong law."""

import numpy as np

from kempe.model.problem import Problem, fact
from kempe.structure.components import bipartite_components, components
from kempe.structure.degeneracy import removable, slack_order

_PRISM_VERTICES = 6
_LARGEST_MAP = 100_000


def single_site_proof(problem: Problem) -> str | None:
    """Why single-site moves connect all colorings, if a theorem says so."""
    if problem.has_soft_edges and not problem.hard.graph.m:
        return "every edge is soft"
    if slack_order(problem.hard, 2) is None:
        return None
    return "vertices can be removed in turn with two colors to spare"


@fact
def kempe_proof(problem: Problem) -> str | None:
    """Why Kempe moves connect all colorings, if a theorem says so."""
    if problem.has_lists or (problem.has_soft_edges and single_site_proof(problem)):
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


def may_be_a_map(problem: Problem) -> bool:
    """Whether it asks for plain four-colorings, of a graph that is sparse enough to be planar."""
    sparse = problem.graph.m <= 3 * problem.n - 6 and problem.n <= _LARGEST_MAP
    return sparse and problem.q == 4 and not problem.features


def is_planar(problem: Problem) -> bool:
    """A map has no way around for a twist to hide in, as the colorings of a torus have."""
    import networkx

    return networkx.is_planar(networkx.Graph(problem.graph.edges.tolist()))
