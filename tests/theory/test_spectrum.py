from itertools import cycle, islice
from math import inf, log

import networkx as nx
import numpy as np
import pytest
from oracle import HOUSE, HOUSE_4, LOPSIDED_LISTS, Case
from theory import atlas

from kempe import BudgetError, InputError, theory

SINGLE = ["heat-bath", "metropolis", "kempe", "wsk"]
HOUSE_LISTS = Case(5, HOUSE, 5, {0: [0, 1, 2], 2: [1, 2, 3, 4], 4: [0, 3, 4]})
BLOCKS = [[0, 1, 2], [2, 3], [4, 1]]


def arguments(case, dynamics):
    blocks = BLOCKS if dynamics == "block" else None
    return {"lists": case.lists, "dynamics": dynamics, "blocks": blocks}


@pytest.mark.parametrize("case", [HOUSE_4, HOUSE_LISTS])
@pytest.mark.parametrize("dynamics", [*SINGLE, "block"])
def test_matrices_follow_the_definitions(case, dynamics):
    graph, given = atlas.graph_of(case), arguments(case, dynamics)
    order = None if dynamics == "block" else [3, 0, 4, 2, 1]
    sites = given["blocks"] or [[vertex] for vertex in order]
    updates = [atlas.update_matrix(case, dynamics, site) for site in sites]
    step = theory.transition_matrix(graph, case.q, **given).toarray()
    np.testing.assert_allclose(step, np.mean(updates, axis=0), atol=1e-14)
    np.testing.assert_allclose(step, step.T, atol=1e-14)
    assert theory.spectral_gap(graph, case.q, **given) == pytest.approx(atlas.gap(step))

    given |= {"scan": "systematic", "order": order}
    sweep = theory.transition_matrix(graph, case.q, **given).toarray()
    np.testing.assert_allclose(sweep, np.linalg.multi_dot(updates), atol=1e-14)


@pytest.mark.parametrize("case", [HOUSE_4, HOUSE_LISTS, Case(5, HOUSE, 5, {1: [1, 3], 3: [0]})])
@pytest.mark.parametrize("dynamics", ["metropolis", "wsk", "block"])
@pytest.mark.parametrize("scan", ["random", "systematic"])
def test_the_curve_is_that_of_the_worst_of_all_starts(case, dynamics, scan):
    graph, given = atlas.graph_of(case), arguments(case, dynamics) | {"scan": scan}
    sites = given["blocks"] or [[vertex] for vertex in range(5)]
    updates = [atlas.update_matrix(case, dynamics, site) for site in sites]
    if scan == "random":
        updates = [np.mean(updates, axis=0)]
    elif dynamics != "block":
        given["order"] = range(5)
    laws, expected = np.eye(len(case.colorings)), []
    for update in islice(cycle(updates), 61):
        expected.append(np.abs(laws - 1 / len(laws)).sum(axis=1).max() / 2)
        laws = laws @ update
    np.testing.assert_allclose(theory.tv_curve(graph, case.q, 60, **given), expected, atol=1e-12)
    eps = expected[40] + 1e-9
    first = next(step for step, distance in enumerate(expected) if distance <= eps)
    assert theory.mixing_time(graph, case.q, eps=eps, **given) == first


@pytest.mark.parametrize("dynamics", SINGLE)
def test_the_sparse_eigensolver_matches_the_dense_one(dynamics):
    case, graph = LOPSIDED_LISTS, atlas.graph_of(LOPSIDED_LISTS)
    step = theory.transition_matrix(graph, case.q, lists=case.lists, dynamics=dynamics).toarray()
    assert len(step) > 200
    gap = theory.spectral_gap(graph, case.q, lists=case.lists, dynamics=dynamics)
    assert gap == pytest.approx(1 - np.linalg.eigvalsh(step)[-2], rel=1e-8)


def test_gaps_with_a_closed_form():
    assert theory.relaxation_time(nx.empty_graph(6), 3) == pytest.approx(6)
    whole = theory.spectral_gap(nx.path_graph(5), 4, dynamics="block", blocks=[range(5)])
    assert whole == pytest.approx(1)
    assert theory.spectral_gap([(0, 1)], 2, fixed={0: 0}) == 1
    assert theory.mixing_time([(0, 1)], 2, fixed={0: 0}) == 0


def test_known_reducible_chains():
    prism = nx.circular_ladder_graph(3)
    assert [len(rows) for rows in theory.classes(prism, 3, dynamics="kempe")] == [6, 6]
    assert theory.spectral_gap(prism, 3, dynamics="wsk") == 0
    assert theory.relaxation_time(nx.complete_graph(4), 4) == inf
    assert theory.mixing_time(nx.complete_graph(4), 4, scan="systematic") == inf
    assert len(theory.classes(nx.complete_graph(4), 4)) == 24


def test_mixing_time_is_within_a_logarithm_of_relaxation_time():
    for graph in atlas.graphs(4):
        case = atlas.tight_lists(graph, 2)
        given = {"lists": case.lists, "dynamics": "metropolis"}
        relaxation = theory.relaxation_time(graph, case.q, **given)
        mixing = theory.mixing_time(graph, case.q, **given)
        assert (relaxation - 1) * log(2) <= mixing <= log(4 * len(case.colorings)) * relaxation


def test_curves_keep_to_their_budget():
    with pytest.raises(BudgetError, match="need budget="):
        theory.tv_curve(HOUSE, 4, 10**9)
    with pytest.raises(BudgetError, match="still"):
        theory.mixing_time(HOUSE, 4, budget=1e-6)


def test_a_systematic_scan_has_no_spectral_gap():
    with pytest.raises(InputError, match="random scan only"):
        theory.spectral_gap(HOUSE, 4, scan="systematic")


def test_a_dense_matrix_is_refused():
    with pytest.raises(theory.TooLargeError, match="matrix entries"):
        theory.spectral_gap([(0, 1)], 1000)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"dynamics": "gibbs"}, "dynamics must be one of"),
        ({"scan": "shuffled"}, "scan must be one of"),
        ({"blocks": [[0]]}, "blocks"),
        ({"dynamics": "block", "blocks": [[0, 7]]}, "7"),
        ({"order": range(5)}, "systematic"),
        ({"scan": "systematic", "order": [0, 1, 2, 3, 3]}, "every vertex once"),
    ],
)
def test_bad_descriptions_of_a_chain(given, message):
    with pytest.raises(InputError, match=message):
        theory.transition_matrix(HOUSE, 4, **given)
