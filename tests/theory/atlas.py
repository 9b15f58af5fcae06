"""All small graphs, lists for them, and each dynamics by brute force. Nothing imports kempe."""

from functools import cache

import networkx as nx
import numpy as np
from oracle import SIGNIFICANCE, Case
from scipy.stats import chisquare


@cache
def _atlas():
    return nx.graph_atlas_g()


def graphs(most, least=1):
    """Every graph with `least` to `most` vertices, up to isomorphism."""
    return [graph for graph in _atlas() if least <= len(graph) <= most]


def chordal_graphs(most):
    return [graph for graph in graphs(most) if nx.is_chordal(graph)]


def max_degree(graph):
    return max(degree for _, degree in graph.degree)


def clique_number(graph):
    return max(map(len, nx.find_cliques(graph)))


def graph_of(case):
    graph = nx.empty_graph(case.n)
    graph.add_edges_from(case.edges)
    return graph


def case_of(graph, q, lists=None):
    return Case(len(graph), list(graph.edges), q, lists or {})


def tight_lists(graph, slack, seed=0):
    """A case whose lists are random, with exactly degree + `slack` colors."""
    rng, q = np.random.default_rng([seed, len(graph), graph.size()]), max_degree(graph) + slack + 1
    lists = {v: rng.permutation(q)[: degree + slack].tolist() for v, degree in graph.degree}
    return case_of(graph, q, lists)


def exchanged(graph, state, vertex, color):
    """The state after the Kempe exchange that gives `vertex` the `color`, and the chain."""
    own, chain = state[vertex], [vertex]
    for member in chain:
        chain += [w for w in graph[member] if state[w] in (own, color) and w not in chain]
    return tuple(own + color - c if v in chain else c for v, c in enumerate(state)), chain


def update_matrix(case, dynamics, site):
    """One update at the vertices of `site`, straight from the definition."""
    graph, states = graph_of(case), case.colorings
    place = {state: row for row, state in enumerate(states)}
    matrix, vertex = np.zeros((len(states), len(states))), site[0]
    outside = np.delete(np.array(states), site, axis=1)
    for row, state in enumerate(states):
        if dynamics in ("heat-bath", "block"):
            same = (outside == outside[row]).all(axis=1)
            matrix[row] = same / same.sum()
            continue
        offered = range(case.q)
        if dynamics == "metropolis":
            offered = case.lists.get(vertex, offered)
        for color in offered:
            target, chain = exchanged(graph, state, vertex, color)
            accept = {"metropolis": len(chain) == 1, "kempe": 1 / len(chain), "wsk": 1}[dynamics]
            if target in place:
                matrix[row, place[target]] += accept / len(offered)
    return matrix + np.diag(1 - matrix.sum(axis=1))


def step_matrix(case, dynamics, sites=None):
    sites = sites or [[vertex] for vertex in range(case.n)]
    return sum(update_matrix(case, dynamics, site) for site in sites) / len(sites)


def gap(matrix):
    return 1 - np.sort(np.linalg.eigvals(matrix).real)[-2]


def fit(states, law):
    """The chi-square p-value that the state numbers follow `law`; 0 if one is impossible."""
    seen, expected = np.bincount(states, minlength=law.size), len(states) * law
    if seen[law < 1e-14].any():
        return 0.0
    # The rare states share one cell.
    common = expected >= 5
    seen, expected = (np.append(cells[common], cells[~common].sum()) for cells in (seen, expected))
    return chisquare(seen[expected > 1e-9], expected[expected > 1e-9]).pvalue


def assert_follows(states, law, start):
    """The states fit `law`, by a test that rejects a chain that stays at `start` a bit more."""
    assert fit(states, law) > SIGNIFICANCE
    idler = np.array(states)
    idler[np.flatnonzero(idler != start)[::5]] = start
    assert fit(idler, law) < SIGNIFICANCE
