import math

import networkx as nx
import numpy as np
import oracle
import pytest
from theory import atlas

from kempe import BudgetError, InputError, NoColoringError, generators, theory

# At cutoff 2 the buffer is 0 to 3, and two of its vertices have neighbors in U.
LOOP = [(0, 1), (0, 2), (0, 3), (1, 4), (4, 5), (2, 5), (3, 6)]
CASE = oracle.Case(7, LOOP, 3, {0: [0, 1], 3: [1, 2], 5: [0, 2]})
BLOCKS = [[0, 1, 2, 3, u] for u in (4, 5, 6)]


def buffered(most):
    """Each small graph with each cutoff that leaves both S and U some vertices."""
    for graph in atlas.graphs(most):
        for cutoff in range(1, atlas.max_degree(graph)):
            if rest := theory.high_degree_buffer(graph, cutoff).rest:
                yield graph, cutoff, rest


def test_the_gaps_match_brute_force():
    graph, rows = atlas.graph_of(CASE), np.array(CASE.colorings)
    step = atlas.step_matrix(CASE, "block", BLOCKS)
    gaps = theory.buffered_gaps(graph, 3, lists=CASE.lists, cutoff=2)
    assert gaps.block_gap == pytest.approx(3 * atlas.gap(step))
    assert 1 / gaps.glauber.value == pytest.approx(atlas.gap(atlas.step_matrix(CASE, "heat-bath")))
    chain = theory.marginal_chain(graph, 3, [4, 5, 6], lists=CASE.lists)
    lumps = (rows[:, None, 4:] == chain.states.array).all(axis=2)
    assert chain.stationary == pytest.approx(lumps.mean(axis=0))
    assert np.ptp(chain.stationary) > 0.01
    assert step @ lumps == pytest.approx(lumps @ chain.matrix.toarray())


def test_lemmas_5_16_and_5_2_on_every_small_graph():
    finite = 0
    for graph, cutoff, _ in buffered(6):
        lists = {0: [0, 1], len(graph) - 1: [1, 2]}
        if oracle.colorings(len(graph), graph.edges, 3, lists):
            gaps = theory.buffered_gaps(graph, 3, lists=lists, cutoff=cutoff)
            assert gaps.block_gap == pytest.approx(min(gaps.rest, gaps.marginal_gap))
            assert gaps.glauber.holds
            finite += gaps.glauber.bound < math.inf
    assert finite > 20


def test_corollary_5_12_and_propositions_5_15_and_5_17_on_every_small_graph():
    for graph, cutoff, rest in buffered(5):
        q = max(5, cutoff + 2)
        gaps = theory.buffered_gaps(graph, q, cutoff=cutoff)
        assert gaps.inside_blocks.holds
        assert gaps.glauber.holds
        ranks = theory.high_degree_buffer(graph, cutoff).cycle_ranks
        assert (gaps.inside_blocks.bound < math.inf) == (ranks.max() <= 1)
        sides = theory.entropy_factorization(graph, q, lambda c: max(c.values()), vertices=rest)
        assert sides.connected
        assert max(sides.constant, 1 / gaps.marginal_gap) <= math.exp(sides.log_elementary_bound)
        assert theory.marginal_boundedness(graph, q, vertices=rest).value >= q ** -(cutoff + 1)


def test_lemma_5_3_on_every_small_graph():
    for graph in atlas.graphs(4):
        case = atlas.tight_lists(graph, 2)
        relaxation = theory.relaxation_time(graph, case.q, lists=case.lists)
        mixing = theory.mixing_time(graph, case.q, lists=case.lists, eps=0.1)
        assert mixing <= relaxation * math.log(len(case.colorings) / 0.1)


def test_a_buffer_that_leaves_nothing_is_refused():
    with pytest.raises(InputError, match="whole graph"):
        theory.buffered_gaps(nx.star_graph(3), 3, cutoff=2)


# Two components in the buffer, so that a step leaves one of them for the end of the run.
TWO_HUBS = oracle.Case(
    10,
    [(0, 1), (0, 2), (0, 3), (4, 5), (4, 6), (4, 7), (1, 8), (8, 9), (5, 9)],
    3,
    {0: [0, 1], 2: [1, 2], 3: [2], 4: [1, 2], 6: [0], 7: [0, 1]},
)


@pytest.mark.parametrize(("case", "inside"), [(CASE, 4), (TWO_HUBS, 8)])
def test_the_running_chain_follows_the_papers_blocks_step_by_step(case, inside):
    blocks = [[*range(inside), u] for u in range(inside, case.n)]
    step, states = atlas.step_matrix(case, "block", blocks), case.colorings
    chain = theory.BufferedChain(
        atlas.graph_of(case), 3, lists=case.lists, cutoff=2, chains=4000, start=states[0], seed=1
    )
    for steps in (1, 2):
        rows = chain.run(steps=steps).array.tolist()
        law = np.linalg.matrix_power(step, chain.steps)[0]
        atlas.assert_follows([states.index(tuple(row)) for row in rows], law, 0)
    assert np.array_equal(chain.marginal, chain.array[:, inside:])


def test_the_chain_runs_on_a_random_graph_from_the_smallest_cutoff_up():
    graph = generators.gnp(2000, 6, seed=1)
    cutoff = theory.smallest_cutoff(graph, 10)
    assert theory.degree_cutoff(6) < cutoff < graph.max_degree
    for too_low in (None, cutoff - 1):
        with pytest.raises(BudgetError, match="smallest_cutoff"):
            theory.BufferedChain(graph, 10, cutoff=too_low)
    one, two = (
        theory.BufferedChain(graph, 10, cutoff=cutoff + 1, chains=2, seed=1, threads=threads)
        for threads in (1, 2)
    )
    start = one.array
    assert np.array_equal(one.run(steps=0).array, start)
    assert np.array_equal(one.run(sweeps=10).array, two.run(sweeps=10).array)
    assert oracle.is_proper(one.array, graph.edges)
    assert (one.array == start).mean() == pytest.approx(0.1, abs=0.03)


def test_with_an_empty_buffer_it_is_glauber_dynamics():
    case = oracle.HOUSE_4
    chain = theory.BufferedChain(
        atlas.graph_of(case), 4, cutoff=3, chains=3000, start=case.colorings[0], seed=1
    )
    states = [case.colorings.index(tuple(row)) for row in chain.run(steps=3).array.tolist()]
    law = np.linalg.matrix_power(atlas.step_matrix(case, "heat-bath"), 3)[0]
    atlas.assert_follows(states, law, 0)


def test_with_no_colors_there_is_no_chain():
    for function in (theory.BufferedChain, theory.smallest_cutoff):
        with pytest.raises(NoColoringError):
            function(generators.cycle(4), 0)
