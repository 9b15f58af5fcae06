from itertools import product
from math import inf

import networkx as nx
import numpy as np
import pytest
from oracle import LOPSIDED_LISTS, Case, is_proper
from theory import atlas

from kempe import BudgetError, InputError, NoColoringError, generators, theory
from kempe.runtime import Runtime
from kempe.structure.chordal import perfect_order
from kempe.theory import couplings
from kempe.theory.couplings import CoupledChains
from kempe.theory.inputs import problem_of

BULL = Case(6, [(0, 1), (0, 2), (1, 2), (1, 3), (2, 4), (4, 5), (2, 5)], 4)


def one_step(coupling, starts, runs):
    """The (runs, 2, n) colorings after one coupled step."""
    pairs, runtime = np.tile(np.array(starts), (runs, 1, 1)), Runtime()
    keys = np.random.default_rng(0).integers(2**64, size=runs, dtype=np.uint64)
    for pair, key in zip(pairs, keys, strict=True):
        assert (coupling.run(pair, key, 1, runtime) < inf) == (pair[0] == pair[1]).all()
    return pairs


@pytest.mark.parametrize(
    ("case", "dynamics", "order"),
    [
        (BULL, "kempe", None),
        (LOPSIDED_LISTS, "heat-bath", None),
        (LOPSIDED_LISTS, "metropolis", None),
        (LOPSIDED_LISTS, "heat-bath", [1, 0, 2, 3, 4, 5]),
        (LOPSIDED_LISTS, "metropolis", [4, 0, 2, 3, 1, 5]),
    ],
)
def test_each_copy_is_the_chain(case, dynamics, order):
    graph, starts = atlas.graph_of(case), [7, len(case.colorings) - 30]
    space = theory.state_space(graph, case.q, lists=case.lists)
    pairs = one_step(CoupledChains(space.problem, dynamics, order), space.array[starts], 15_000)
    laws = atlas.step_matrix(case, dynamics, order and [order[:1]])[starts]
    for copy, start in enumerate(starts):
        atlas.assert_follows(space.index(pairs[:, copy]), laws[copy], start)
    if order:
        mine, twins = (np.bincount(space.array[:, order[0]], law) for law in laws)
        agreeing = np.mean(pairs[:, 0, order[0]] == pairs[:, 1, order[0]])
        assert agreeing == pytest.approx(np.minimum(mine, twins).sum(), abs=0.015)


def test_lemma_9():
    rng, repaired, expected = np.random.default_rng(3), 0, 0
    for graph, extra in product(atlas.chordal_graphs(5)[1:], [0, 1]):
        q = max(atlas.clique_number(graph) + extra, 2)
        space = theory.state_space(graph, q)
        order, earlier = perfect_order(space.problem)
        # Neighbors in this order agree on a long prefix.
        rows = space.array[np.lexsort(space.array[:, order[::-1]].T)]
        starts = rows[rng.integers(len(rows) - 1) :][:2]
        first = int((starts[0] != starts[1])[order].argmax())
        pairs = one_step(CoupledChains(space.problem, "kempe"), starts, 400)
        agree = (pairs[:, 0] == pairs[:, 1])[:, order]
        assert agree[:, :first].all()
        chance = (q - int(earlier[first])) / (len(graph) * q)
        assert agree[:, first].mean() > chance - 4 * (chance / 400) ** 0.5
        repaired, expected = repaired + agree[:, first].sum(), expected + 400 * chance
    assert repaired > expected - 4 * expected**0.5


def test_corollary_3_and_proposition_4():
    for graph in atlas.chordal_graphs(5):
        q = max(atlas.clique_number(graph), 2)
        found = theory.kempe_coupling_times(graph, q, 200, seed=1, threads=1)
        # The bound is on the expectation, and a single vertex attains it.
        assert found.mean.value <= found.mean.bound + 3 * found.times.std() / 200**0.5
        assert found.mean.bound <= found.paper_bound
        assert theory.mixing_time(graph, q, dynamics="kempe") <= 4 * found.mean.bound


def test_coupling_on_a_large_graph_ignores_threads_and_slices(monkeypatch):
    graph = generators.chordal(1000, seed=2)
    found = theory.kempe_coupling_times(graph, 6, 4, seed=5, threads=1)
    assert found.mean.holds
    assert len(set(found.times)) == 4
    monkeypatch.setattr(couplings, "SLICE", 10_000)
    again = theory.kempe_coupling_times(graph, 6, 4, seed=5, threads=2)
    assert again.times.tolist() == found.times.tolist()


@pytest.mark.parametrize(("dynamics", "q"), [("kempe", 3), ("heat-bath", 70), ("metropolis", 70)])
def test_copies_that_have_met_are_equal_and_proper(dynamics, q):
    graph = nx.power(nx.path_graph(40), 2)
    pair = ((np.arange(40) + np.array([[0], [1]])) % 3).astype(np.uint8)
    assert (
        CoupledChains(problem_of(graph, q), dynamics).run(pair, np.uint64(1), 10**6, Runtime())
        < inf
    )
    assert (pair[0] == pair[1]).all()
    assert is_proper(pair, list(graph.edges))


def test_starts_and_conditions():
    same = {"a": 0, "b": 1}
    assert not theory.kempe_coupling_times([("a", "b")], 2, starts=(same, same)).times.any()
    with pytest.raises(InputError, match="pair of colorings"):
        theory.kempe_coupling_times([("a", "b")], 2, starts=same)
    with pytest.raises(InputError, match="chordal"):
        theory.kempe_coupling_times(nx.cycle_graph(4), 3)
    with pytest.raises(NoColoringError):
        theory.kempe_coupling_times(nx.complete_graph(4), 3)
    with pytest.raises(BudgetError, match="still differ"):
        theory.kempe_coupling_times(nx.path_graph(500), 3, budget=1e-6)
