"""Peeling, forcing and components, on graphs so small that the planner would not split them."""

import numpy as np
import pytest
from hypothesis import given, settings
from oracle import HOUSE, Case
from reduction_checks import (
    assert_matches_brute_force,
    assert_samples_uniform,
    cases_on,
    graph_of,
    small_graph,
)

import kempe
from kempe.planning import choosing

SQUARE = [(0, 1), (1, 2), (2, 3), (3, 0)]
# A wheel, in which one edge forces the rest.
WHEEL = [*SQUARE, *((v, 4) for v in range(4))]


@pytest.fixture(autouse=True)
def splitting(monkeypatch):
    monkeypatch.setattr(choosing, "is_too_small_to_split", lambda problem: False)


def test_random_graphs_match_brute_force():
    def matches(case):
        assert_matches_brute_force(case)

    cases = cases_on(lambda rng: small_graph(rng, 3, 8, 0.4), least=2)
    settings(max_examples=60)(given(cases)(matches))()


@pytest.mark.parametrize(
    ("case", "word"),
    [
        (Case(6, [*HOUSE, (4, 5)], 3), "peel"),
        (Case(8, [*SQUARE, *(np.array(SQUARE) + 4).tolist()], 2), "force"),
        (Case(10, [*WHEEL, *(np.array(WHEEL) + 5).tolist()], 3), "force"),
    ],
)
def test_samples_are_uniform(case, word):
    assert word in str(kempe.explain(graph_of(case), case.q).reductions)
    assert_samples_uniform(case)
    assert_matches_brute_force(case)


@pytest.mark.parametrize("beta", [1e3, 1e7, 1e13, 1e16])
def test_a_costly_clash_with_a_fixed_vertex_rounds_no_weight(beta):
    # The middle vertex clashes with one end whichever color it takes.
    model = {"beta": beta, "fixed": {0: 0, 2: 1}, "weights": {1: {0: 3}}}
    found = kempe.marginals([(0, 1), (1, 2)], 2, **model).array[1]
    assert found == pytest.approx([0.75, 0.25], abs=1e-8)
    assert kempe.count([(0, 1), (1, 2)], 2, **model).log == pytest.approx(np.log(4) - beta)


def test_a_costly_clash_inside_a_group_rounds_no_other_weight():
    path, model = [(0, 1), (1, 2)], {"beta": 1, "together": {0: "a", 1: "a"}, "fixed": {2: 1}}
    found = kempe.marginals(path, 2, couplings={(0, 1): 1e16}, **model).array[0]
    assert found[1] / found[0] == pytest.approx(np.exp(-1))
    model["weights"] = {0: {1: 3}}
    with pytest.raises(kempe.InputError, match="coupling of 0"):
        kempe.marginals(path, 2, couplings={(0, 1): 1e16}, **model)
    found = kempe.marginals(path, 2, couplings={(0, 1): 0}, **model).array[0]
    assert found[1] / found[0] == pytest.approx(3 * np.exp(-1))
