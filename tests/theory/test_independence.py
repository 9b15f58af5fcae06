import math
from itertools import combinations, product

import networkx as nx
import numpy as np
import oracle
import pytest
from scipy.optimize import linear_sum_assignment
from theory import atlas

from kempe import InputError, generators, theory

CONNECTED = [graph for graph in atlas.graphs(5, 2) if nx.is_connected(graph)]
PAW = [(0, 1), (1, 2), (0, 2), (2, 3)]
CASES = [
    oracle.Case(4, PAW, 3),
    oracle.Case(4, PAW, 4, {0: [0, 1], 1: [0, 1, 2], 3: [1, 2, 3]}),
    oracle.Case(4, [(0, 1), (1, 2), (2, 3), (0, 3)], 4, {0: [0, 1], 1: [0, 1, 2], 3: [0, 1]}),
    oracle.Case(5, oracle.HOUSE, 3),
]


def pinned(rows, q):
    for pinning in product(range(-1, q), repeat=rows.shape[1]):
        chosen = rows[((rows == pinning) | (np.array(pinning) < 0)).all(axis=1)]
        if len(chosen):
            yield chosen


def marginals(rows, q):
    return (rows[:, :, None] == np.arange(q)).mean(axis=0)


def influences(rows, q):
    matrix = np.zeros((rows.shape[1], q) * 2)
    for u, i in np.argwhere(marginals(rows, q)):
        matrix[u, i] = marginals(rows[rows[:, u] == i], q) - marginals(rows, q)
        matrix[u, i, u] = 0
    return matrix


def top_eigenvalue(rows, q):
    return np.linalg.eigvals(influences(rows, q).reshape(rows.shape[1] * q, -1)).real.max()


def wasserstein(left, right):
    size = math.lcm(len(left), len(right))
    left, right = (np.repeat(rows, size // len(rows), axis=0) for rows in (left, right))
    costs = (left[:, None] != right).sum(axis=2)
    return costs[linear_sum_assignment(costs)].mean()


def largest_wasserstein(rows):
    return max(
        (
            wasserstein(rows[column == a], rows[column == b])
            for column in rows.T
            for a, b in combinations(set(column), 2)
        ),
        default=0,
    )


@pytest.mark.parametrize("case", CASES)
def test_each_constant_matches_its_definition(case):
    rows, q, graph = np.array(case.colorings), case.q, atlas.graph_of(case)
    assert theory.influence_matrix(graph, q, lists=case.lists) == pytest.approx(influences(rows, q))
    for function, true in [
        (theory.spectral_independence, lambda rows: top_eigenvalue(rows, q)),
        (theory.coupling_independence, largest_wasserstein),
    ]:
        assert function(graph, q, lists=case.lists).value == pytest.approx(true(rows))
        worst = function(graph, q, lists=case.lists, worst=True)
        assert worst.value == pytest.approx(max(map(true, pinned(rows, q))))
        reached = function(graph, q, lists=case.lists, fixed=worst.pinning)
        assert reached.value == pytest.approx(worst.value)
    for vertices in ([0, 1, 3], range(case.n)):
        options, parts = (
            {"lists": case.lists, "vertices": vertices},
            [*pinned(rows[:, vertices], q)],
        )
        least = min(chance for part in parts for chance in marginals(part, q).flat if chance)
        assert theory.marginal_boundedness(graph, q, **options).value == pytest.approx(least)
        spectral = theory.spectral_independence(graph, q, worst=True, **options)
        assert spectral.value == pytest.approx(max(top_eigenvalue(part, q) for part in parts))


def test_corollary_1_5_and_proposition_5_13_on_every_small_graph():
    for graph in CONNECTED:
        q = next(q for q in range(3, 6) if oracle.colorings(len(graph), graph.edges, q))
        whole = theory.spectral_independence(graph, q, worst=True)
        assert 0 < whole.value <= whole.bound
        part = theory.spectral_independence(graph, q, worst=True, vertices=range(1, len(graph)))
        assert part.value <= whole.value + 1e-9


def test_proposition_5_11_bounds_the_marginals_on_every_small_graph():
    for graph in CONNECTED:
        degree = atlas.max_degree(graph)
        least = theory.marginal_boundedness(graph, degree + 2)
        assert least.value >= least.bound == (degree + 2.0) ** -(degree + 1)
    assert theory.marginal_boundedness(nx.star_graph(3), 3).bound is None


def test_the_influence_matrix_of_a_tree_too_large_to_list():
    matrix = theory.influence_matrix(nx.path_graph(20), 3)
    assert matrix[0, 1, 1:, 1] == pytest.approx([2 / 3 * (-0.5) ** k for k in range(1, 20)])


def test_one_disagreement_couples_the_two_laws_within_lemma_4_5():
    longer = [(nx.path_graph(7), 2), (nx.cycle_graph(6), 2), (nx.path_graph(7), 3)]
    small = [(graph, 2) for graph in CONNECTED]
    for graph, radius in [*small, *longer]:
        case, vertex = atlas.tight_lists(graph, 1), nx.periphery(graph)[0]
        rows = np.array(case.colorings)
        a, b = np.unique(rows[:, vertex])[:2].tolist()
        coupling = theory.one_disagreement_coupling(
            graph, case.q, vertex, a, b, lists=case.lists, radius=radius
        )
        left, right = (rows[rows[:, vertex] == color] for color in (a, b))
        assert np.array_equal(coupling.left.array, left)
        assert np.array_equal(coupling.right.array, right)
        assert coupling.joint.min() >= 0
        assert coupling.joint.sum(axis=1) == pytest.approx(1 / len(left))
        assert coupling.joint.sum(axis=0) == pytest.approx(1 / len(right))
        distance = (coupling.joint * (left[:, None] != right).sum(axis=2)).sum()
        assert coupling.optimal - 1e-9 <= distance == pytest.approx(coupling.distance.value)
        assert coupling.distance.holds


def test_the_coupling_stays_local_where_an_independent_one_does_not():
    path = nx.path_graph(8)
    short, long = (
        theory.one_disagreement_coupling(g, 3, 0, 0, 1) for g in (path.subgraph(range(6)), path)
    )
    assert long.distance.value - short.distance.value < 0.3
    with pytest.raises(InputError, match="two colors that vertex 0 can have"):
        theory.one_disagreement_coupling(path, 3, 0, 0, 1, fixed={1: 1})
    with pytest.raises(InputError, match="no coloring extends"):
        theory.one_disagreement_coupling(path, 2, 0, 0, 1)


@pytest.mark.parametrize(
    ("function", "graph", "options"),
    [
        (theory.influence_matrix, generators.grid(30, 30), {}),
        (theory.spectral_independence, generators.grid(8, 8), {}),
        (
            theory.spectral_independence,
            generators.path(400),
            {"lists": dict.fromkeys(range(400), (0, 1)), "worst": True},
        ),
        (theory.coupling_independence, generators.path(10), {}),
        (
            theory.marginal_boundedness,
            generators.path(14),
            {"lists": dict.fromkeys(range(14), (0, 1, 2))},
        ),
    ],
)
def test_large_graphs_are_refused(function, graph, options):
    with pytest.raises(theory.TooLargeError):
        function(graph, 4, **options)


@pytest.mark.parametrize("seed", range(12))
def test_influences_where_rounding_gives_an_impossible_color_a_chance(seed):
    graph, rng = generators.chordal(7, 3, seed=seed), np.random.default_rng(seed)
    lists = {v: rng.permutation(4)[:3].tolist() for v in range(3)} if seed % 2 else {}
    lists = lists or dict.fromkeys(range(3), (0, 1, 2))
    rows = np.array(oracle.colorings(7, graph.edges.tolist(), 4, lists))
    found = theory.influence_matrix(graph, 4, lists=lists)
    np.testing.assert_allclose(found, influences(rows, 4), atol=1e-12)
