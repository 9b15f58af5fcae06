import math
from itertools import combinations

import networkx as nx
import numpy as np
import pytest
from scipy.stats import binom
from theory import atlas

from kempe import Graph, InputError, generators, theory
from kempe.theory import locality

GRAPHS = [
    *atlas.graphs(6)[::3],
    *(nx.gnp_random_graph(70, 2.2 / 70, seed=seed) for seed in range(4)),
]


def cycle_rank(graph):
    return graph.number_of_edges() - len(graph) + 1


def test_ball_ranks_match_networkx():
    hub = nx.star_graph(300)
    hub.add_edges_from([(1, 2), (2, 3), (7, 8), (300, 301), (301, 9)])
    for graph in [*GRAPHS, hub]:
        for radius in (0, 1) if graph is hub else (0, 1, 2, 4):
            true = [min(2, cycle_rank(nx.ego_graph(graph, v, radius))) for v in graph]
            assert theory.ball_cycle_ranks(graph, radius).tolist() == true


def test_balls_at_a_huge_hub_are_linear_or_refused():
    star = generators.star(200_000)
    assert not theory.ball_cycle_ranks(star, 1).any()
    with pytest.raises(theory.TooLargeError, match="radius 2"):
        theory.ball_cycle_ranks(star, 2)


def test_the_worst_path_matches_a_search_of_all_paths():
    for graph in GRAPHS:
        paths = [[v] for v in graph]
        for vertices in range(1, 7):
            for cutoff, reach in [(2, 0), (3, 0), (3, 1)]:
                high = [v for v in graph if graph.degree[v] > cutoff]
                near = set(high).union(*(graph[v] for v in high if reach))
                found = theory.high_degree_share(graph, cutoff, vertices=vertices, reach=reach)
                most = max((len(near.intersection(path)) for path in paths), default=0)
                assert found.share == most / vertices == len(near & {*found.path}) / vertices
                assert found.path in paths if paths else found.path == []
                assert found.overall == len(near) / len(graph)
            paths = [[*path, w] for path in paths for w in graph[path[-1]] if w not in path]


def test_a_hopeless_path_search_is_refused(monkeypatch):
    monkeypatch.setattr(locality, "MAX_PATH_STEPS", 10**5)
    cliques = nx.disjoint_union(nx.complete_graph(12), nx.complete_graph(12))
    with pytest.raises(theory.TooLargeError, match="paths"):
        theory.high_degree_share(cliques, 1, vertices=13)


def test_buffers_match_networkx_under_the_users_labels():
    for graph in GRAPHS:
        graph = nx.relabel_nodes(graph, "v{}".format)
        for cutoff, marked in [(2, []), (4, []), (4, ["v0"])]:
            found = theory.high_degree_buffer(graph, cutoff, marked=marked)
            high = [v for v in graph if graph.degree[v] > cutoff]
            buffer = {*high, *marked}.union(*(graph[v] for v in high + marked))
            assert (found.high, {*found.buffer}) == (high, buffer)
            assert found.rest == [v for v in graph if v not in buffer]
            parts = map(graph.subgraph, nx.connected_components(graph.subgraph(buffer)))
            true = sorted((len(part), cycle_rank(part)) for part in parts)
            assert sorted(zip(found.sizes, found.cycle_ranks, strict=True)) == true
            assert (np.diff(found.sizes) <= 0).all()


def test_a_graphs_own_lists_do_not_matter_to_its_structure():
    graph = Graph(3, [(0, 1), (1, 2)], lists={0: [4, 5]})
    assert theory.high_degree_buffer(graph, 2, marked=[0]).buffer == [0, 1]
    assert theory.marked_tree(graph, 0).message(0.5) == 1.75


def test_the_cutoff_is_not_rounded_down_by_floating_point():
    assert theory.degree_cutoff(100, 0.45) == 115


def test_the_papers_cutoff_buffers_nearly_all_of_a_real_random_graph():
    graph = generators.gnp(20_000, 10, seed=1)
    report = theory.structure_report(graph, d=10)
    assert report.buffer.cutoff == 11
    assert 0.98 < report.buffer.sizes[0] / graph.n < 0.99
    assert len(report.buffer.rest) >= math.exp(-10) * graph.n / 2
    assert report.path.share == 1
    assert f"{len(report.buffer.rest):,}" in str(report)
    higher = theory.high_degree_buffer(graph, 22)
    assert 0 < higher.sizes[0] < 20 * math.log(graph.n)
    assert higher.cycle_ranks.max() <= 1


@pytest.mark.parametrize("n", [0, 3])
def test_a_graph_without_edges_has_a_report(n):
    assert "Buffer S" in str(theory.structure_report(nx.empty_graph(n)))


def test_lemma_3_2_bounds_the_expected_number_of_witnesses():
    for n, d, m in [(10**6, 1.2, 5), (10**9, 2, 6), (10**12, 1.01, 12)]:
        witnesses = sum(
            math.comb(n, k) * k ** (k - 2) * math.comb(math.comb(k - 1, 2), 2) * (d / n) ** (k + 1)
            for k in range(4, m + 1)
        )
        assert witnesses < theory.two_cycles_bound(n, d, m) < 1
    assert theory.two_cycles_bound(10**6, 10, 10**6) == 1


def test_lemma_3_4_bounds_the_exact_chance():
    n, d = 1000, 3.0
    for cutoff in range(25):
        assert binom.sf(cutoff, n - 1, d / n) <= theory.high_degree_bound(d, cutoff)
        # A triangle of high degrees, given its edges.
        together = binom.sf(cutoff - 2, n - 3, d / n) ** 3
        assert together <= theory.high_degree_bound(d, cutoff, 3, 3)
    z = np.linspace(0, 1, 100_001)
    printed = np.exp(-z * 12 * 3 + 2 * z * 2 + 3 * d / 2 * np.expm1(2 * z))
    assert theory.high_degree_bound(d, 12, 3, 2) == pytest.approx(printed.min())


@pytest.mark.parametrize(
    "options", [{"radius": -1}, {"eta": 1}, {"cutoff": 2.5}, {"path_vertices": 65}, {"d": -1}]
)
def test_bad_options_are_refused(options):
    with pytest.raises(InputError):
        theory.structure_report(list(combinations(range(4), 2)), **options)
