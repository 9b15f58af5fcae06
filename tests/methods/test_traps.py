"""Inputs on which chains go wrong while all looks well. The default call is right or refuses."""

from itertools import combinations
from math import comb, prod

import networkx as nx
import numpy as np
import pytest
import traps
from oracle import Case, assert_uniform, is_proper, rows_needed
from scipy.stats import binomtest, ttest_ind

import kempe
from kempe import generators

PRISM = [(0, 1), (1, 2), (0, 2), (3, 4), (4, 5), (3, 5), (0, 3), (1, 4), (2, 5)]
CLIQUE = list(combinations(range(4), 2))


@pytest.fixture(autouse=True)
def no_advice(monkeypatch):
    monkeypatch.setattr("kempe.planning.advice._remedies", lambda *_: ())


def assert_share(hits, expected):
    assert binomtest(int(hits.sum()), hits.size, expected).pvalue > 1e-4


@pytest.mark.parametrize("case", [Case(4, CLIQUE, 4), Case(6, PRISM, 3)], ids=["clique", "prism"])
def test_frozen_small_graphs(case):
    size = rows_needed(case.colorings)
    graph = kempe.Graph(case.n, case.edges)
    assert_uniform(kempe.sample(graph, case.q, size, seed=1).array, case.colorings)


@pytest.mark.parametrize(
    ("graph", "q", "method"),
    [
        (CLIQUE, 4, "glauber"),
        (PRISM, 3, "kempe"),
        (generators.rook(5), 5, "kempe"),
        (generators.triangular_torus(9, 9), 4, "kempe"),
    ],
)
def test_a_reducible_chain_is_never_run(graph, q, method):
    with pytest.raises(kempe.BudgetError, match="not proved to reach every coloring"):
        kempe.sample(graph, q, method=method)


def has_no_subsquare(rows):
    squares, found = rows.reshape(-1, 5, 5), False
    for a, b in combinations(range(5), 2):
        crossed = squares[:, a, :, None] == squares[:, b, None, :]
        found |= (crossed & crossed.swapaxes(1, 2)).any(axis=(1, 2))
    return ~found


def test_latin_squares_include_those_that_kempe_moves_cannot_reach():
    graph = generators.rook(5)
    assert_share(has_no_subsquare(kempe.sample(graph, 5, 3000, seed=1).array), 17_280 / 161_280)
    chains = kempe.Chain(graph, 5, dynamics="wsk", chains=50, seed=1).run(50)
    assert has_no_subsquare(chains.array).mean() in (0, 1)


def degree_of_map(rows, graph):
    """A 4-coloring maps the torus onto a tetrahedron; Kempe moves keep its degree modulo 12."""
    cells = rows.reshape(-1, 9, 9)
    right, down = np.roll(cells, -1, 2), np.roll(cells, -1, 1)
    across = np.roll(right, -1, 1)
    assert 10 in graph.neighbors(0)
    degree = 0
    for a, b, c in ((cells, right, across), (cells, across, down)):
        face = (a < 3) & (b < 3) & (c < 3)
        degree += (face * np.where((a + 1) % 3 == b, 1, -1)).sum(axis=(1, 2))
    return degree


@pytest.mark.slow
def test_the_triangular_torus_is_sampled_from_its_dominant_kempe_class():
    """On the 6×6 torus the other class holds 45 of 305,238 colorings; inside one, WSK is right."""
    graph = generators.triangular_torus(9, 9)
    rows = kempe.sample(graph, 4, 300, seed=1).array
    chains = kempe.Chain(graph, 4, dynamics="wsk", chains=300, start=rows[0], seed=1).run(50)
    assert is_proper(rows, graph.edges)
    assert (degree_of_map(rows, graph) % 12 == 0).mean() > 0.98
    assert ttest_ind(far_agreement(rows), far_agreement(chains.array)).pvalue > 1e-4


def far_agreement(rows):
    cells = rows.reshape(-1, 9, 9)
    return (cells == np.roll(cells, (3, 3), (1, 2))).mean(axis=(1, 2))


@pytest.mark.parametrize("leaves", [6, 200])
def test_two_hubs_share_a_color_as_often_as_they_should(leaves):
    rows = kempe.sample(generators.complete_bipartite(2, leaves), 4, 2000, seed=1).array
    assert_share(rows[:, 0] == rows[:, 1], 3**leaves / (3**leaves + 3 * 2**leaves))
    assert_share(rows[:, 0] == 0, 1 / 4)


def test_kempe_moves_free_a_hub():
    """Single-site moves would leave each hub of this graph with its first color."""
    graph = nx.disjoint_union(nx.complete_bipartite_graph(2, 9), nx.cycle_graph(300))
    graph.add_edges_from((hub, 11 + 2 * leaf + hub) for hub in (0, 1) for leaf in range(0, 120, 2))
    chained = kempe.sample(graph, 6, 3000, seed=1, method="glauber")
    assert "with Kempe moves at 2 of the vertices" in chained.guarantee.reason
    share = kempe.marginals(graph, 6, fixed={0: 0}).array[1, 0]
    assert_share(chained.array[:, 0] == chained.array[:, 1], share)


def colors_on_the_left(rows):
    return np.array([np.unique(row[:40]).size for row in rows])


def test_the_bottleneck_of_a_complete_bipartite_graph():
    graph = generators.complete_bipartite(40, 40)
    onto = [sum((-1) ** j * comb(k, j) * (k - j) ** 40 for j in range(k)) for k in range(5)]
    weights = [comb(5, k) * onto[k] * (5 - k) ** 40 for k in range(5)]
    for method in ("auto", "switching"):
        rows = kempe.sample(graph, 5, 400, seed=1, method=method).array
        assert_share(colors_on_the_left(rows) == 2, weights[2] / sum(weights))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("padding", [0, 1000])
def test_a_bottleneck_is_seen_even_inside_a_large_graph(padding, seed):
    graph = nx.complete_bipartite_graph(40, 40)
    nx.add_path(graph, range(79, 80 + padding))
    with pytest.raises(kempe.BudgetError, match="remembers its past"):
        kempe.sample(graph, 5, method="kempe", seed=seed, budget=0.03)


def test_tempered_moves_free_a_hub_whose_neighbors_lists_stop_kempe_moves():
    star = generators.star(60)
    lists = {leaf: {0, 1, 2, 3, 4} - {leaf % 5, (leaf + 1) % 5} for leaf in range(2, star.n)}
    lists[1] = [0, 1, 2]
    samples = kempe.sample(star, 5, 4000, lists=lists, method="glauber", seed=1)
    assert "tempered moves" in samples.guarantee.reason
    weights = [prod(len(colors) - (c in colors) for colors in lists.values()) for c in range(5)]
    for color, weight in enumerate(weights):
        assert_share(samples.array[:, 0] == color, weight / sum(weights))


@pytest.mark.parametrize("seed", range(3))
def test_starts_lie_on_both_sides_of_a_lopsided_bottleneck(seed):
    """All but 4 in 10⁹ colorings give the small side one color; a half-and-half start gives two."""
    graph = nx.disjoint_union(nx.complete_bipartite_graph(30, 100), nx.cycle_graph(301))
    graph.add_edge(30, 130)
    with pytest.raises(kempe.BudgetError, match="remembers its past"):
        kempe.sample(graph, 4, method="kempe", seed=seed, budget=0.03)


def twins_among_larger_hubs():
    """Common neighbors pull 0 and 1 together, and three-edge paths keep Kempe moves from them."""
    graph = nx.complete_bipartite_graph(2, 40)
    for path in range(100):
        nx.add_path(graph, [0, ("near", path), ("far", path), 1])
    for wheel in range(26):
        nx.add_cycle(graph, [(wheel, place) for place in range(450)])
        graph.add_edges_from((("hub", wheel), (wheel, place)) for place in range(0, 450, 3))
        graph.add_edge((wheel - 1, 2) if wheel else 2, (wheel, 1))
    return graph


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.slow
def test_a_frozen_pair_among_larger_hubs_is_found_and_freed(seed):
    graph, expected = twins_among_larger_hubs(), traps.hubs_tied_by_paths(2, 40, {3: 100}, 5)
    samples = kempe.sample(graph, 5, 400, method="glauber", seed=seed, budget=0.1)
    assert "tempered moves" in samples.guarantee.reason
    assert_share(samples.array[:, 0] == samples.array[:, 1], expected.chances)


@pytest.mark.parametrize(
    ("family", "task", "method"),
    [
        (traps.tied_hubs, "count", "switching"),
        (traps.rare_twins, "count", "switching"),
        (traps.crown, "count", "switching"),
        (traps.mirrored_sides, "sample", "kempe"),
        (traps.listed_twins, "sample", "glauber"),
        (traps.several_gadgets, "sample", "auto"),
        (traps.buried_hubs, "sample", "glauber"),
        (traps.groups_with_quotas, "count", "auto"),
        (traps.groups_with_loads, "sample", "penalty"),
    ],
)
@pytest.mark.slow
def test_a_random_trap_is_answered_rightly(family, task, method):
    trap = family(np.random.default_rng(2))
    assert traps.verdict(trap, task, method=method, seed=2, budget=0.1) == "right"
