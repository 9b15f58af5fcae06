from itertools import product

import networkx as nx
import numpy as np
import pytest
from oracle import HOUSE, HOUSE_4, colorings
from theory import atlas

from kempe import InputError, theory


def test_projection_and_restrictions_follow_the_definitions():
    step, states = atlas.step_matrix(HOUSE_4, "metropolis"), np.array(HOUSE_4.colorings)
    graph = atlas.graph_of(HOUSE_4)
    cut = theory.projection(graph, 4, lambda coloring: min(coloring[0], coloring[4]))
    members = [np.flatnonzero(states[:, [0, 4]].min(axis=1) == part) for part in cut.parts]
    expected = np.array([[step[a][:, b].sum() / len(a) for b in members] for a in members])
    np.testing.assert_allclose(cut.matrix.toarray(), expected)
    np.testing.assert_allclose(cut.stationary @ expected, cut.stationary)
    assert cut.projection_gap == pytest.approx(atlas.gap(expected))
    insides = [step[own][:, own] for own in members]
    assert cut.escape == pytest.approx(max(1 - inside.sum(axis=1).min() for inside in insides))
    for part, inside in enumerate(insides):
        looped = inside + np.diag(1 - inside.sum(axis=1))
        assert cut.members[part].tolist() == members[part].tolist()
        np.testing.assert_allclose(cut.restrictions[part].toarray(), looped, atol=1e-14)
        assert cut.restriction_gaps[part] == pytest.approx(atlas.gap(looped), abs=1e-12)


def test_proposition_2():
    rng, closest = np.random.default_rng(1), 0
    for graph, dynamics in product(atlas.graphs(4), ["metropolis", "kempe"]):
        case = atlas.tight_lists(graph, 2)
        given = {"lists": case.lists, "dynamics": dynamics}
        cuts = [theory.vertex_projection(graph, case.q, vertex, **given) for vertex in graph]
        assert all(cut.gap.bound > 0 for cut in cuts)
        names = rng.integers(2, size=len(case.colorings))
        for cut in [*cuts, theory.projection(graph, case.q, names, **given)]:
            assert cut.gap.holds
            closest = max(closest, cut.gap.bound / cut.gap.value)
    assert closest > 0.3


def test_a_reducible_chain_has_bound_zero():
    cut = theory.vertex_projection(nx.complete_graph(3), 3, 0)
    assert (cut.gap.value, cut.gap.bound) == (0, 0)


def test_a_bound_that_fails_says_so():
    assert theory.Bound("x", 1.0, "≤", 0.999).holds is False
    assert theory.Bound("x", 1e-6, "≥", 1.001e-6).holds is False
    assert theory.Bound("x", None, "≥", 1).holds is None


def test_lemmas_1_and_5_to_7():
    for graph in atlas.graphs(4, least=2):
        case = atlas.tight_lists(graph, 2)
        for vertex in graph:
            bounds = theory.good_pairs(graph, case.q, vertex, lists=case.lists).bounds
            assert len(bounds) == 6
            assert all(bound.holds for bound in bounds.values()), bounds


def test_lemma_1_as_printed_fails():
    lemma = theory.good_pairs([(0, 1), (1, 2)], 4, 1).bounds["Lemma 1"]
    assert lemma.bound == pytest.approx(4608 * np.log(2))
    assert lemma.value > -lemma.bound


def test_a_threshold_separates_good_pairs_from_bad():
    star, lists = nx.star_graph(3), {1: [0, 1, 2], 2: [0, 1, 3], 3: [0, 1, 2]}
    found = theory.good_pairs(star, 5, 0, lists=lists, threshold=0.4)
    states = colorings(4, list(star.edges), 5, lists)
    leaves = [{state[1:] for state in states if state[0] == color} for color in range(5)]
    law = np.array(list(map(len, leaves))) / len(states)
    rates = np.array([[len(a & b) / len(a) / 5 for b in leaves] for a in leaves]) / law
    apart = ~np.eye(5, dtype=bool)
    assert found.good[apart].tolist() == (rates >= 0.4)[apart].tolist()
    assert 0 < found.good[apart].sum() < 20
    np.testing.assert_allclose(found.intermediate[apart], (found.good * law)[apart])
    np.testing.assert_allclose(found.intermediate.sum(axis=1), 1)
    assert found.bounds["Lemma 6"].holds


def test_bad_partitions_and_short_lists():
    with pytest.raises(InputError, match="3 names for 168 colorings"):
        theory.projection(HOUSE, 4, [0, 1, 2])
    with pytest.raises(InputError, match="hashable"):
        theory.projection(HOUSE, 4, lambda coloring: [coloring[0]])
    with pytest.raises(InputError, match="vertex 2 has degree 3 and 4 colors"):
        theory.good_pairs(HOUSE, 4, 0)
