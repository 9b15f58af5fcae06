import networkx as nx
import numpy as np
import oracle
import pytest
from theory import atlas

from kempe import BudgetError, InputError, NoColoringError, generators, theory


def assert_leads(graph, path, start, end, lists=None):
    coloring = dict(start)
    for vertex, color in path:
        assert color != coloring[vertex]
        assert all(coloring[w] != color for w in graph[vertex])
        assert color in (lists or {}).get(vertex, [color])
        coloring[vertex] = color
    assert coloring == end


def greedy(graph, order, lists, rng):
    coloring = {}
    for v in order:
        free = sorted(set(lists[v]) - {coloring.get(w) for w in graph[v]})
        coloring[v] = free[rng.integers(len(free))]
    return coloring


def test_lemma_5_1_on_every_small_graph_with_the_shortest_lists():
    rng = np.random.default_rng(0)
    for graph in atlas.graphs(6):
        order = rng.permutation(len(graph)).tolist()
        sizes = {v: 2 + len(set(graph[v]) & set(order[:i])) for i, v in enumerate(order)}
        q = max(sizes.values())
        lists = {v: rng.permutation(q)[: sizes[v]].tolist() for v in graph}
        start, end = (greedy(graph, order, lists, rng) for _ in range(2))
        assert_leads(graph, theory.recoloring_path(graph, q, start, end), start, end)
        path = theory.recoloring_path(graph, q, start, end, lists=lists)
        assert_leads(graph, path, start, end, lists)
        assert len(path) >= path.distance == sum(start[v] != end[v] for v in graph)


@pytest.mark.parametrize(
    ("graph", "q", "most"),
    [
        (generators.gnp(3000, 10, seed=1), 15, 1.1),
        # Taking the first free color, not the one needed latest, misses these two limits.
        (generators.gnp(1000, 10, seed=1), 10, 1.115),
        (generators.complete(70), 71, 2.3),
        (generators.path(600), 3, 30),
        (generators.k_tree(43, 2, seed=1), 4, 3),
    ],
)
def test_long_paths_are_proper_and_not_wasteful(graph, q, most):
    plain, rng = graph.to_networkx(), np.random.default_rng(1)
    order = list(nx.coloring.strategy_smallest_last(plain, {}))
    start, end = (greedy(plain, order, dict.fromkeys(plain, range(q)), rng) for _ in range(2))
    path = theory.recoloring_path(graph, q, start, end)
    assert_leads(plain, path, start, end)
    assert graph.n / 3 < len(path) < most * graph.n
    with pytest.raises(BudgetError, match="max_moves"):
        theory.recoloring_path(graph, q, start, end, max_moves=len(path) - 1)
    assert len(theory.recoloring_path(graph, q, start, end, max_moves=len(path))) == len(path)


def test_a_path_whose_moves_crowd_into_one_gap():
    # Reversing the winding takes n²/4 moves, and the moves' tags run out of room many times.
    graph = nx.path_graph(300)
    start, end = {v: v % 3 for v in graph}, {v: -v % 3 for v in graph}
    path = theory.recoloring_path(graph, 3, start, end)
    assert_leads(graph, path, start, end)
    assert len(path) <= 300**2 / 4


def test_fixed_vertices_stay_and_labels_are_the_users():
    graph, fixed = nx.cycle_graph("abcd"), {"a": "oats", "c": "oats"}
    start, end = fixed | {"b": "rye", "d": "rye"}, fixed | {"b": "hay", "d": "rye"}
    path = theory.recoloring_path(graph, ["oats", "rye", "hay"], start, end, fixed=fixed)
    assert list(path) == [("b", "hay")]


def test_what_the_lemma_does_not_cover_is_refused():
    triangle, start = nx.complete_graph(3), {0: 0, 1: 1, 2: 2}
    with pytest.raises(InputError, match="does not apply"):
        theory.recoloring_path(triangle, 3, start, {0: 1, 1: 0, 2: 2})
    with pytest.raises(InputError, match="end is not proper: neighbors 0 and 1 both have color"):
        theory.recoloring_path(triangle, 4, start, {0: 1, 1: 1, 2: 2})


def test_proposition_5_11_every_coloring_of_the_rest_extends():
    extended = 0
    for graph in atlas.graphs(6):
        for cutoff in (1, 2, 3):
            rest, q = theory.high_degree_buffer(graph, cutoff).rest, cutoff + 1
            if not 0 < len(rest) < len(graph) or not oracle.colorings(len(graph), graph.edges, q):
                continue
            inside = nx.convert_node_labels_to_integers(graph.subgraph(rest), ordering="sorted")
            for row in oracle.colorings(len(rest), inside.edges, q):
                partial = dict(zip(rest, row, strict=True))
                whole = theory.extend_coloring(graph, q, partial, seed=1)
                assert partial.items() <= whole.items()
                assert oracle.is_proper([whole[v] for v in graph], graph.edges)
                extended += 1
    assert extended > 300


def test_without_the_buffer_a_coloring_need_not_extend():
    with pytest.raises(NoColoringError):
        theory.extend_coloring(nx.star_graph(3), 3, {1: 0, 2: 1, 3: 2})
