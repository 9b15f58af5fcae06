import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kempe import Graph, InputError, generators
from kempe.generators import derived
from kempe.generators.derived import distance_graph, line_graph

graphs = st.builds(nx.gnp_random_graph, st.integers(0, 14), st.floats(0, 0.6), st.integers(0, 999))


def edge_set(graph):
    return set(map(frozenset, graph.edges))


@given(graphs)
def test_line_graph_equals_networkx(graph):
    found, expected = line_graph(graph).to_networkx(), nx.line_graph(graph)
    assert set(found) == set(expected)
    assert edge_set(found) == edge_set(expected)


@given(graphs, st.sampled_from([1, 2, 3, 5, 10**30]))
def test_distance_graph_equals_networkx(graph, k):
    found = distance_graph(graph, k).to_networkx()
    assert list(found) == list(graph)
    assert edge_set(found) == edge_set(nx.power(graph, min(k, 99)))


def test_distance_graph_is_whole_across_slices(monkeypatch):
    monkeypatch.setattr(derived, "SLICE", 500)
    assert distance_graph(generators.torus(9, 9), 2).degrees.tolist() == [12] * 81


def test_distance_graph_is_whole_when_its_buffer_fills():
    assert distance_graph(generators.path(2000), 2000).m == 2000 * 1999 // 2


def test_lists_stay_with_vertices():
    graph = Graph(3, [(0, 1), (1, 2)], lists={0: [1]})
    assert distance_graph(graph, 2).lists == {0: [1]}
    with pytest.warns(UserWarning, match="not its edges"):
        assert line_graph(graph).lists is None


def test_huge_results_are_refused(monkeypatch):
    hub = generators.star(100_000)
    with pytest.raises(InputError, match="line graph would have at least 4,999,950,000 edges"):
        line_graph(hub)
    with pytest.raises(InputError, match="distance-2 graph would have"):
        distance_graph(hub, 2)
    monkeypatch.setattr(derived, "MAX_DERIVED_EDGES", 100)
    with pytest.raises(InputError, match="the limit is 100"):
        distance_graph(generators.path(50), 5)
