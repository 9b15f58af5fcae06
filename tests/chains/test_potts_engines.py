"""The engines with soft edges and weights, against brute force and against one another."""

import math
from dataclasses import replace

import numpy as np
import pytest
from potts_oracle import SIGNIFICANCE, Potts, assert_law, fit_p_value, random_potts
from scipy.sparse.csgraph import connected_components

import kempe
from kempe.chains.layout import layout_of
from kempe.chains.observables import class_sizes
from kempe.chains.sites import Glauber
from kempe.generators import gnp
from kempe.io.problems import as_problem
from kempe.kernels.chains.variants import BY_SETS
from kempe.runtime import Runtime
from kempe.structure.components import sides
from kempe.structure.first_coloring import valid_coloring

RUNTIME = Runtime()
MIXED = random_potts(3, q=4, hard=0.15)
EVEN = replace(random_potts(4, q=3, weighted=False), couplings={})
CASES = {
    "mixed": MIXED,
    "even": EVEN,
    "couplings": random_potts(5, hard=0, weighted=False, listed=False),
    "hard with weights": random_potts(4, n=5, q=6, beta=math.inf),
    "hard": replace(random_potts(4, n=5, q=6, beta=math.inf, weighted=False), couplings={}),
    "beta 0": replace(MIXED, beta=0.0),
}


def engine(graph, q, model, chains, **options):
    problem = as_problem(graph, q, **model)
    start = valid_coloring(problem, np.uint64(0), 1e10, RUNTIME)[None]
    return Glauber(layout_of(problem), start, chains, np.uint64(7), **options)


def engine_of(case, chains, **options):
    return engine(kempe.Graph(case.n, case.edges), case.q, case.model, chains, **options)


@pytest.mark.parametrize("metropolis", [False, True])
@pytest.mark.parametrize("name", CASES)
def test_lanes_reach_the_law(name, metropolis):
    case = CASES[name]
    chains = engine_of(case, 60_000, metropolis=metropolis)
    chains.advance((100 if metropolis else 40) * case.n, RUNTIME)
    rows = chains.read()
    assert chains.lanes > 1
    assert_law(rows, case)
    np.testing.assert_allclose(chains.energies(), case.energies(rows))


@pytest.mark.parametrize("use_lanes", [False, True])
@pytest.mark.parametrize("name", CASES)
def test_cluster_steps_keep_the_law(name, use_lanes):
    case = CASES[name]
    chains, start = engine_of(case, 60_000, use_lanes=use_lanes), case.draw(60_000, seed=5)
    chains.write(start)
    for _ in range(6):
        chains.cluster_step(RUNTIME)
    assert (chains.read() != start).mean() > 0.2
    assert_law(chains.read(), case)


@pytest.mark.parametrize("seed", range(3))
def test_a_cluster_step_swaps_half_of_the_kempe_chains_of_a_large_graph(seed):
    graph = gnp(20_000, 2.5 + seed, seed=seed)
    chains = engine(graph, 4, {}, 3)
    before = chains.read()
    chains.cluster_step(RUNTIME)
    for old, new in zip(before, chains.read(), strict=True):
        pair = np.unique(old[old != new])
        inside = np.flatnonzero(np.isin(old, pair))
        count, labels = connected_components(graph.subgraph(inside).to_scipy())
        shares = np.bincount(labels, (old != new)[inside]) / np.bincount(labels)
        assert (len(pair), set(shares)) == (2, {0, 1})
        assert abs(shares.sum() - count / 2) < 2 * count**0.5


def test_a_random_scan_reaches_the_law():
    chains = engine_of(MIXED, 40_000, random_scan=True)
    chains.advance(40 * MIXED.n, RUNTIME)
    assert_law(chains.read(), MIXED)


@pytest.mark.parametrize("metropolis", [False, True])
def test_more_colors_than_a_word(metropolis):
    # Most of the weight lies on clashes, so rejection often fails and the words are summed.
    colors = [1, 63, 64, 70, 129]
    weights = {v: {63: 9.0, 70: 2.0 + v, 129: 0.5} for v in range(4)}
    edges, lists = [(0, 1), (1, 2), (0, 2), (2, 3)], dict.fromkeys(range(4), colors)
    case = Potts(4, edges, 130, 1.5, {(0, 1): 2.0, (2, 3): math.inf}, weights, lists)
    chains = engine_of(case, 40_000, metropolis=metropolis)
    chains.advance((100 if metropolis else 15) * case.n, RUNTIME)
    assert_law(chains.read(), case)


def random_model(graph, q, beta, uneven, rng):
    lists = {v: rng.permutation(q)[: q - 1].tolist() for v in range(0, min(graph.n, 300), 5)}
    if not uneven:
        return {"beta": beta, "lists": lists}
    couplings = {tuple(edge): rng.uniform(0.1, 3) for edge in graph.edges[:2000].tolist()}
    couplings[tuple(graph.edges[-1].tolist())] = math.inf
    weights = np.exp(rng.normal(size=(graph.n, q)) * rng.choice([1, 150], size=(graph.n, 1)))
    return {"beta": beta, "lists": lists, "couplings": couplings, "weights": weights}


def with_hubs(n, degrees):
    spokes = [(hub, v) for hub, degree in enumerate(degrees) for v in range(9, 9 + degree)]
    return kempe.Graph(n, np.vstack([gnp(n, 3, seed=1).edges, spokes]))


@pytest.mark.parametrize("uneven", [False, True])
@pytest.mark.parametrize("metropolis", [False, True])
def test_lanes_and_threads_change_no_path(metropolis, uneven):
    rng, hubs = np.random.default_rng(1), with_hubs(900, [127, 128, 255, 256, 880])
    for graph, q, beta, sweeps in [
        *((hubs, 3, beta, 6) for beta in (0.0, 0.004, 0.3, 2.0, 1000.0)),
        (hubs, 8, 0.7, 6),
        (gnp(200, 70, seed=1), 200 if metropolis else 64, 0.7, 6),
        (with_hubs(34_000, [32_767, 33_900]), 3, 0.01, 1),
    ]:
        model, count = random_model(graph, q, beta, uneven, rng), 70 if sweeps > 1 else 17
        pair = [
            engine(graph, q, model, count, metropolis=metropolis, use_lanes=use_lanes)
            for use_lanes in (True, False)
        ]
        assert (pair[0].lanes, pair[1].lanes) == (64, 1)
        for chains, runtime in zip(pair, (RUNTIME, Runtime(threads=2)), strict=True):
            chains.advance(sweeps * graph.n + 17, runtime)
            chains.cluster_step(runtime)
        assert np.array_equal(pair[0].read(), pair[1].read())
        assert np.array_equal(pair[0].energies(), pair[1].energies())


@pytest.mark.parametrize(
    ("q", "model", "metropolis"),
    [
        *((q, {"lists": {v: range(1, q) for v in range(0, 6000, 3)}}, False) for q in (15, 64)),
        (5, {"beta": 0.8}, False),
        (5, {"beta": 0.8}, True),
        (8, {"weights": {0: 3.0, 4: 0.2}}, False),
    ],
)
def test_lanes_over_independent_sets_change_no_path(q, model, metropolis):
    """The hub has too many neighbors for soft lanes, and the pauses fall inside the sets."""
    graph = gnp(6000, 4, seed=1)
    graph = kempe.Graph(6001, [*graph.edges.tolist(), *((v, 6000) for v in range(1, 900, 3))])
    by_sets, plain = (
        engine(graph, q, model, 2, metropolis=metropolis, use_lanes=lanes)
        for lanes in (True, False)
    )
    assert (int(by_sets._variant) & BY_SETS, int(plain._variant) & BY_SETS) == (BY_SETS, 0)
    for steps in (17, *[3 * graph.n + 1234] * 10):
        by_sets.advance(steps, RUNTIME)
        plain.advance(steps, RUNTIME)
        assert np.array_equal(by_sets.read(), plain.read())


def test_threads_share_one_large_chain():
    graph = gnp(30_000, 6, seed=1)
    pair = [engine(graph, 4, {"beta": 1.0}, 1) for _ in range(2)]
    for chains, threads in zip(pair, (1, 2), strict=True):
        chains.advance(12 * graph.n, Runtime(threads=threads))
    assert np.array_equal(pair[0].read(), pair[1].read())


@pytest.mark.parametrize("metropolis", [False, True])
def test_extreme_numbers_neither_overflow_nor_bias(metropolis):
    # Vertex 0 must choose between a clash, worth exp(-1000), and a weight 1e-434 times as large.
    weights = {0: {0: 1e300, 1: 1e-134, 2: 1e-300}, 2: {0: 1e-300, 1: 3e-300, 2: 2e-300}}
    case = Potts(4, [(0, 1), (1, 2), (2, 3)], 3, 1000.0, {(2, 3): 0.001}, weights, {1: [0]})
    assert 0.2 < case.marginals[0, 0] < 0.8
    chains = engine_of(case, 20_000, metropolis=metropolis)
    for _ in range(40):
        chains.advance(case.n, RUNTIME)
        chains.cluster_step(RUNTIME)
    assert fit_p_value(chains.read(), case) > SIGNIFICANCE
    assert fit_p_value(replace(case, beta=1000.2).draw(20_000), case) < SIGNIFICANCE


def test_beta_changes_between_runs():
    chains = engine_of(replace(EVEN, beta=0.0), 60_000, metropolis=True)
    chains.advance(5 * EVEN.n, RUNTIME)
    with pytest.raises(ValueError, match="clash"):
        chains.beta = math.inf
    chains.select(np.resize(np.flatnonzero(chains.energies() == 0), 60_000))
    proper = chains.read()
    chains.beta = math.inf
    assert np.array_equal(chains.read(), proper)
    chains.beta = EVEN.beta
    chains.advance(100 * EVEN.n, RUNTIME)
    assert_law(chains.read(), EVEN)


@pytest.mark.parametrize(
    ("q", "beta", "use_lanes"),
    [(5, 1.0, True), (12, math.inf, True), (301, math.inf, True), (5, 1.0, False)],
)
def test_selection_and_class_sizes(q, beta, use_lanes):
    rng, graph = np.random.default_rng(0), gnp(50, 4, seed=1)
    chains = engine(graph, q, {"beta": beta}, 300, use_lanes=use_lanes)
    problem = as_problem(graph, q)
    groups = sides(problem)
    for arrange in (np.sort, np.asarray):
        chains.advance(3 * graph.n, RUNTIME)
        before, indices = chains.read(), arrange(rng.integers(chains.chains, size=300))
        assert len(np.unique(before, axis=0)) == chains.chains
        chains.select(indices)
        assert np.array_equal(chains.read(), before[indices])
        sizes = [[np.bincount(row[groups == g], minlength=q) for g in (0, 1)] for row in before]
        assert np.array_equal(class_sizes(problem, chains), np.array(sizes)[indices])
    with pytest.raises(ValueError, match="number"):
        chains.select([1])
    with pytest.raises(ValueError, match="number"):
        chains.select(np.full(300, 300))
