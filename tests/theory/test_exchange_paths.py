from itertools import combinations, product

import networkx as nx
import numpy as np
import pytest
from oracle import HOUSE, HOUSE_4, is_proper
from scipy.sparse import csr_array
from theory import atlas

from kempe import InputError, generators, theory
from kempe.theory import exchange_paths

PAW = nx.Graph([(0, 1), (0, 2), (1, 2), (2, 3)])


def test_claim_3():
    large = [nx.path_graph(500), generators.chordal(300, seed=1).to_networkx()]
    for graph in [*atlas.chordal_graphs(7), *large]:
        found = theory.path_decomposition(graph)
        spans = found.intervals()
        assert spans.keys() == set(graph)
        for place, bag in enumerate(found.bags):
            inside = [v for v, (first, last) in spans.items() if first <= place <= last]
            assert sorted(v for clique in bag for v in clique) == sorted(inside)
            assert all(graph.has_edge(*pair) for part in bag for pair in combinations(part, 2))
        assert all(
            spans[u][0] <= spans[v][1] and spans[v][0] <= spans[u][1] for u, v in graph.edges
        )
        most = len(list(nx.find_cliques(graph))).bit_length()
        assert max(map(len, found.bags)) == found.cliques_per_bag.value <= most
        assert found.cliques_per_bag.bound == most


def walked(graph, q, start, vertex, color):
    """Each canonical path as its weight and its states."""
    for weight, moves in theory.canonical_paths(graph, q, dict(enumerate(start)), vertex, color):
        states = [start]
        for mover, new in moves:
            assert states[-1][mover] != new
            states.append((*states[-1][:mover], new, *states[-1][mover + 1 :]))
        yield weight, states


def test_canonical_paths_carry_out_the_exchange():
    rng = np.random.default_rng(2)
    for graph in atlas.chordal_graphs(6):
        q, greedy = atlas.max_degree(graph) + 2, nx.greedy_color(graph)
        start = tuple(greedy[v] for v in graph)
        vertex, color = int(rng.integers(len(graph))), int(rng.integers(2))
        end, chain = atlas.exchanged(graph, start, vertex, color)
        paths = list(walked(graph, q, start, vertex, color))
        assert sum(weight for weight, _ in paths) == pytest.approx(1)
        assert is_proper([state for _, states in paths for state in states], list(graph.edges))
        assert all(states[-1] == end and len(states) <= 2 * len(chain) + 1 for _, states in paths)


@pytest.mark.parametrize(("graph", "q"), [(nx.path_graph(4), 4), (PAW, 5)])
def test_congestion_is_the_sum_over_the_listed_paths(graph, q, monkeypatch):
    monkeypatch.setattr(exchange_paths, "_BATCH_PATHS", 2000)
    case = atlas.case_of(graph, q)
    place = {state: row for row, state in enumerate(case.colorings)}
    paths = []
    for start, vertex, color in product(case.colorings, graph, range(q)):
        if color != start[vertex] and vertex == min(
            atlas.exchanged(graph, start, vertex, color)[1]
        ):
            for weight, states in walked(graph, q, start, vertex, color):
                paths.append((weight, [place[state] for state in states]))
    chains = (atlas.step_matrix(case, dynamics) for dynamics in ("metropolis", "kempe"))
    expected, found = theory.compare_chains(*chains, paths), theory.kempe_comparison(graph, q)
    np.testing.assert_allclose(found.congestion.toarray(), expected.congestion.toarray())
    assert found.relaxation.bound == pytest.approx(expected.relaxation.bound)


def test_lemma_8_and_proposition_3():
    for graph in atlas.chordal_graphs(5):
        found = theory.kempe_comparison(graph, atlas.max_degree(graph) + 2)
        assert found.relaxation.holds
        assert found.congestion_bound.holds


def test_corollary_1():
    for graph in atlas.graphs(4):
        case = atlas.tight_lists(graph, 2)
        slow, fast = (atlas.step_matrix(case, name) for name in ("metropolis", "heat-bath"))
        found = theory.compare_chains(slow, fast)
        moves = (slow > 0) & ~np.eye(len(slow), dtype=bool)
        assert found.max_congestion == pytest.approx((fast[moves] / slow[moves]).max())
        assert found.relaxation.holds


def test_proposition_3_needs_its_factor_where_the_laws_differ():
    lopsided = np.array([[0.9, 0.1], [0.9, 0.1]])
    found = theory.compare_chains(np.full((2, 2), 0.5), lopsided, other_stationary=lopsided[0])
    assert found.relaxation.holds
    assert found.max_congestion * found.other_relaxation_time < found.relaxation.value


def test_bad_paths_and_chains_are_named():
    glauber, kempe = (atlas.step_matrix(HOUSE_4, name) for name in ("metropolis", "kempe"))
    with pytest.raises(InputError, match="never does"):
        theory.compare_chains(glauber, kempe)
    with pytest.raises(InputError, match="below 1"):
        theory.compare_chains(glauber, kempe, [(0.5, [0, 1])])
    with pytest.raises(InputError, match="states below 168"):
        theory.compare_chains(glauber, kempe, [(1, [0, 999])])
    with pytest.raises(InputError, match="not reversible"):
        theory.compare_chains(np.roll(np.eye(3), 1, axis=1), np.eye(3))


def test_conditions_and_limits():
    with pytest.raises(InputError, match="Claim 3 needs a chordal graph"):
        theory.path_decomposition(HOUSE)
    with pytest.raises(InputError, match="Lemma 8 needs lists of degree \\+ 2"):
        theory.kempe_comparison(PAW, 4)
    with pytest.raises(theory.TooLargeError, match="paths"):
        theory.canonical_paths(nx.path_graph(60), 6, {v: v % 2 for v in range(60)}, 0, 1)


def test_a_stored_zero_is_no_transition():
    stuck = np.kron(np.eye(2), np.full((3, 3), 1 / 3))
    stored = csr_array(np.ones((6, 6)))
    stored.data = stuck.ravel()
    assert theory.compare_chains(stored, stuck).relaxation.value == np.inf
    assert stored.nnz == 36
