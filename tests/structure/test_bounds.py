"""Each bound on which a guarantee or a proof rests, against brute force on families of graphs."""

import itertools

import networkx as nx
import numpy as np
import oracle
import pytest
from hypothesis import given, settings
from strategies import cases

from kempe.chains.certificates import chordal_kempe_steps, influence_sweeps
from kempe.chains.layout import layout_of
from kempe.errors import NoColoringError
from kempe.model.graph import Graph
from kempe.model.making import make_problem
from kempe.structure.chordal import perfect_order
from kempe.structure.obstacles import check_obstacles

SMALL_GRAPHS = [g for g in nx.graph_atlas_g()[1:53] if nx.is_connected(g)]


def worst_distance(step, times):
    return np.abs(np.linalg.matrix_power(step, times) - 1 / len(step)).sum(axis=1).max() / 2


def kempe_step(graph, q):
    """Draw a vertex and a color, and swap that color with the vertex's own in their component."""
    states = oracle.colorings(len(graph), list(graph.edges), q)
    number, step = {s: i for i, s in enumerate(states)}, np.zeros((len(states), len(states)))
    for state, vertex, color in itertools.product(states, graph, range(q)):
        swap, chain = {state[vertex]: color, color: state[vertex]}, [vertex]
        for member in chain:
            chain += [v for v in graph[member] if state[v] in swap and v not in chain]
        moved = tuple(swap[c] if v in chain else c for v, c in enumerate(state))
        step[number[state], number[moved]] += 1 / (len(graph) * q)
    return step


@pytest.mark.parametrize("spare", [0, 1])
def test_the_kempe_bound_on_every_small_chordal_graph(spare):
    closest = 0
    for graph in filter(nx.is_chordal, SMALL_GRAPHS):
        q = nx.chordal_graph_treewidth(graph) + 1 + spare
        if len(oracle.colorings(len(graph), list(graph.edges), q)) > 400:
            continue
        earlier = perfect_order(make_problem(Graph(len(graph), list(graph.edges)), q))[1]
        step = kempe_step(graph, q)
        for eps in (0.5, 1e-2, 1e-8):
            steps, bound = chordal_kempe_steps(earlier, q, eps)
            assert worst_distance(step, steps) <= bound <= eps
            closest = max(closest, worst_distance(step, steps // 8) / bound)
    assert closest > 1, "the test would not notice a bound eight times too short"


def test_the_influence_bound_on_small_graphs_with_random_lists():
    rng, certified = np.random.default_rng(1), 0
    for graph in [g for g in SMALL_GRAPHS if len(g) <= 4] * 6:
        n, edges = len(graph), list(graph.edges)
        lists = {v: rng.permutation(7)[: graph.degree[v] + rng.integers(1, 4)] for v in graph}
        lists = {v: colors.tolist() for v, colors in lists.items()}
        problem, states = (
            make_problem(Graph(n, edges), 7, lists),
            oracle.colorings(n, edges, 7, lists),
        )
        if len(states) > 400:
            continue
        layout, sweep = layout_of(problem), np.eye(len(states))
        for vertex in layout.order:
            rest = np.delete(states, vertex, axis=1)
            alike = (rest[:, None] == rest).all(axis=2)
            sweep = sweep @ (alike / alike.sum(axis=1))
        for eps in (0.9, 1e-2, 1e-8):
            if found := influence_sweeps(layout, problem.list_sizes, eps, 1000):
                certified += 1
                assert worst_distance(sweep, found[0]) - 1e-14 <= found[1] <= eps
    assert certified > 60


@settings(max_examples=400)
@given(cases(7, 4))
def test_an_obstacle_is_found_only_where_no_coloring_exists(case):
    try:
        check_obstacles(make_problem(Graph(case.n, case.edges), case.q, case.lists))
    except NoColoringError:
        refuted = True
    else:
        refuted = False
    assert not (refuted and case.colorings)
