from collections import Counter
from itertools import combinations
from math import prod

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from oracle import colorings
from strategies import cases

from kempe import Graph, NoColoringError, generators
from kempe.evidence.conditions.irreducibility import kempe_proof, single_site_proof
from kempe.model.making import make_problem
from kempe.structure.chordal import perfect_order
from kempe.structure.components import bipartite_components, components
from kempe.structure.degeneracy import degeneracy_order
from kempe.structure.peeling import peel

ATLAS = nx.graph_atlas_g()[1:]


def problem_of(graph, q=3):
    return make_problem(Graph(len(graph), list(graph.edges)), q)


def larger_graphs():
    for seed in range(20):
        chordal = generators.chordal(60, 5, seed=seed).to_networkx()
        yield nx.relabel_nodes(
            chordal, dict(enumerate(np.random.default_rng(seed).permutation(60)))
        )
        yield generators.partial_k_tree(30, 3, keep=0.95, seed=seed).to_networkx()
        yield nx.gnm_random_graph(80, 40 + 15 * seed, seed=seed)


def test_structure_agrees_with_networkx():
    for graph in [*ATLAS, *larger_graphs()]:
        problem = problem_of(graph)
        count, labels = components(problem)
        found = [np.flatnonzero(labels == label).tolist() for label in range(count)]
        assert found == sorted(map(sorted, nx.connected_components(graph)))
        bipartite = [nx.is_bipartite(graph.subgraph(part)) for part in found]
        assert bipartite_components(problem).tolist() == bipartite

        order, degeneracy = degeneracy_order(problem)
        rank = np.argsort(order)
        assert sorted(order) == sorted(graph)
        assert degeneracy == max(nx.core_number(graph).values())
        assert all(sum(rank[w] > rank[v] for w in graph[v]) <= degeneracy for v in graph)

        perfect = perfect_order(problem)
        assert (perfect is not None) == nx.is_chordal(graph)
        if perfect:
            rank = np.argsort(perfect[0])
            for vertex, degree in zip(*perfect, strict=True):
                earlier = [w for w in graph[vertex] if rank[w] < rank[vertex]]
                assert len(earlier) == degree
                assert all(graph.has_edge(*pair) for pair in combinations(earlier, 2))


@settings(max_examples=400)
@given(cases(7, 5))
def test_every_coloring_of_the_core_extends_in_as_many_ways(case):
    try:
        peeling = peel(make_problem(Graph(case.n, case.edges), case.q, case.lists))
    except NoColoringError:
        assert case.colorings == []
        return
    assert sorted([*peeling.core, *peeling.order]) == list(range(case.n))
    extensions = Counter(tuple(coloring[v] for v in peeling.core) for coloring in case.colorings)
    assert set(extensions.values()) <= {prod(peeling.choices.tolist())}
    core = peeling.problem.restricted(peeling.core)
    lists = {v: np.flatnonzero(row) for v, row in enumerate(core.allowed())}
    assert colorings(core.n, core.graph.edges.tolist(), case.q, lists) == sorted(extensions)


def test_what_hangs_on_a_cycle_peels_even_around_a_hub_or_a_large_clique():
    graph = nx.cycle_graph(5)
    graph.add_edges_from(combinations([0, *range(5, 205)], 2))
    graph.add_edges_from((v, w) for v in range(206, 3000) for w in (205, v - 1))
    graph.add_edge(205, 1)
    assert peel(problem_of(graph, 300)).core.tolist() == [0, 1, 2, 3, 4]


def is_connected_by(moves, case):
    graph, states = nx.Graph(case.edges), nx.empty_graph(case.colorings)
    graph.add_nodes_from(range(case.n))
    for coloring in case.colorings:
        for v in graph:
            for c in range(case.q):
                pair = coloring[v], c
                two_colored = graph.subgraph(w for w in graph if coloring[w] in pair)
                chain = nx.node_connected_component(two_colored, v)
                moved = tuple(sum(pair) - x if w in chain else x for w, x in enumerate(coloring))
                if moved in states and (moves == "kempe" or len(chain) == 1):
                    states.add_edge(coloring, moved)
    return nx.number_connected_components(states) <= 1


@given(cases(5, 4), st.booleans())
def test_a_chain_proved_irreducible_is(case, equal_lists):
    if equal_lists:
        case.lists = {}
    problem = make_problem(Graph(case.n, case.edges), case.q, case.lists)
    assert not single_site_proof(problem) or is_connected_by("single", case)
    assert not kempe_proof(problem) or is_connected_by("kempe", case)


@pytest.mark.parametrize(
    ("graph", "q", "proved"),
    [
        (nx.circular_ladder_graph(3), 3, False),
        (nx.disjoint_union(nx.circular_ladder_graph(3), nx.petersen_graph()), 3, False),
        (generators.rook(5).to_networkx(), 5, False),
        (generators.triangular_torus(9, 9).to_networkx(), 4, False),
        (nx.complete_bipartite_graph(3, 3), 3, True),
        (nx.disjoint_union(nx.complete_bipartite_graph(9, 9), nx.petersen_graph()), 3, True),
        (nx.complete_graph(5), 5, True),
    ],
)
def test_known_cases_of_kempe_irreducibility(graph, q, proved):
    problem = problem_of(nx.convert_node_labels_to_integers(graph), q)
    assert (kempe_proof(problem) is not None) == proved
    assert single_site_proof(problem) is None
