import json
from math import inf

import networkx as nx
import numpy as np
import pytest
from oracle import HOUSE, LOPSIDED_LISTS
from theory import atlas

from kempe import Chain, InputError, NoColoringError, generators, theory


@pytest.mark.parametrize("scan", ["random", "systematic"])
def test_a_small_graph_gets_the_exact_curve(scan):
    found = theory.measure_mixing(HOUSE, 4, scan=scan, sweeps=30, eps=0.1)
    assert (found.exact, found.colorings) == (True, 168)
    curve = theory.tv_curve(HOUSE, 4, 150, scan=scan)[::5]
    np.testing.assert_allclose(found.curve, curve, atol=1e-12)
    assert found.sweeps_to_mix == theory.mixing_time(HOUSE, 4, scan=scan, eps=0.1) / 5
    if scan == "random":
        assert found.relaxation_time == pytest.approx(theory.relaxation_time(HOUSE, 4) / 5)
    else:
        sweep = theory.transition_matrix(HOUSE, 4, scan=scan).toarray()
        second = np.sort(np.abs(np.linalg.eigvals(sweep)))[-2]
        assert found.relaxation_time == pytest.approx(-1 / np.log(second), rel=0.02)


@pytest.mark.parametrize("lists", [None, {v: [v % 3, 3, 4] for v in range(500)}])
def test_isolated_vertices_give_the_known_rates(lists):
    # A vertex keeps its color until it is drawn, so every correlation is e^(−sweeps).
    given = {"lists": lists, "scan": "random", "sweeps": 60, "seed": 1}
    found = theory.measure_mixing(nx.empty_graph(500), 5, **given)
    assert not found.exact
    np.testing.assert_allclose(found.curve, np.exp(-np.arange(61)), atol=0.015)
    assert found.relaxation_time == pytest.approx(1, rel=0.15)
    assert found.sweeps_to_forget == pytest.approx(np.log(100), rel=0.1)
    assert found.autocorrelation_time == pytest.approx(1 / np.tanh(0.5), rel=0.05)
    assert found.slowest_time == pytest.approx(1 / np.tanh(0.5), rel=0.25)
    assert found.coupling_time == pytest.approx(np.log(500), rel=0.25)


@pytest.mark.parametrize("dynamics", ["heat-bath", "metropolis", "kempe", "wsk", "block"])
def test_the_estimate_is_near_the_exact_time(dynamics):
    case = LOPSIDED_LISTS
    # The estimate waits for an overlap of 0.01, which so small a graph shows only in many chains.
    given = {"lists": case.lists, "dynamics": dynamics, "scan": "random", "eps": 0.01, "seed": 2}
    exact, measured = (
        theory.measure_mixing(atlas.graph_of(case), case.q, exact=exact, chains=2048, **given)
        for exact in (True, False)
    )
    assert 0.5 < measured.sweeps_to_mix / exact.sweeps_to_mix < 3
    assert (measured.coupling_times is None) == (dynamics not in ("heat-bath", "metropolis"))


def test_one_frozen_hub_is_found_although_the_average_forgets():
    graph = nx.path_graph(30_000)
    graph.add_edges_from(("hub", leaf) for leaf in range(0, 30_000, 100))
    found = theory.measure_mixing(graph, 6, sweeps=20, seed=1)
    assert found.sweeps_to_forget < 5
    assert found.autocorrelation_time < 2
    assert (found.slowest_vertex, found.slowest_time, found.sweeps_to_mix) == ("hub", inf, inf)
    assert found.coupling_time == inf


@pytest.mark.parametrize(("n", "chains"), [(500, None), (2000, None), (8000, None), (8000, 8)])
def test_the_slowest_vertex_is_not_lost_in_the_noise_of_few_chains(n, chains):
    graph, q = generators.gnp(n, 10, seed=1), 12
    # The truth, from the vertices of highest degree in a longer run of many chains.
    many = Chain(graph, q, chains=64, seed=9, threads=1).run(sweeps=30)
    hubs = np.argsort(-graph.degrees)[:20]
    past = np.array([many.run(sweeps=1).array[:, hubs] for _ in range(200)])
    correlation = ((past[2:] == past[:-2]).mean(axis=(0, 1)).max() - 1 / q) / (1 - 1 / q)
    expected = -2 / np.log(correlation) * np.log(n / 0.25)
    for seed in range(3):
        given = {"chains": chains, "coupling": False, "exact": False, "seed": seed, "threads": 1}
        assert 0.85 < theory.measure_mixing(graph, q, **given).sweeps_to_mix / expected < 1.2


@pytest.mark.parametrize("lists", [None, {0: [0, 1, 2, 3, 4, 5]}])
def test_a_frozen_part_of_low_degree_is_found_among_many_vertices(lists, monkeypatch):
    monkeypatch.setattr("kempe.theory.slow_vertices._MOST_TRACED", 200)
    graph = nx.disjoint_union(generators.gnp(5000, 3, seed=1).to_networkx(), nx.complete_graph(7))
    assert sum(degree > 6 for _, degree in graph.degree) > 100
    found = theory.measure_mixing(graph, 7, lists=lists, sweeps=30, coupling=False, seed=1)
    assert (found.slowest_vertex >= 5000, found.sweeps_to_mix) == (True, inf)


def test_a_bottleneck_is_found_although_the_colors_are_renamed():
    found = theory.measure_mixing(generators.complete_bipartite(40, 40), 5, dynamics="wsk", seed=1)
    assert found.sweeps_to_forget < 5
    assert found.sweeps_to_mix == inf


def test_a_fast_chain_is_not_called_slow_and_ignores_threads():
    graph = generators.chordal(300, seed=1)
    given = {"dynamics": "kempe", "scan": "random", "chains": 8}
    for seed in range(5):
        found = theory.measure_mixing(graph, 6, seed=seed, threads=1, **given)
        assert found.sweeps_to_mix < 40
        assert found.coupling_time < 100
    assert theory.measure_mixing(graph, 6, seed=4, threads=2, **given).to_dict() == found.to_dict()


def test_noise_from_chains_that_span_the_graph_is_not_taken_for_memory():
    for seed in range(10):
        given = {"dynamics": "wsk", "exact": False, "chains": 16, "seed": seed}
        assert theory.measure_mixing(nx.path_graph(60), 2, **given).sweeps_to_mix < 30


def test_a_coupling_of_0_and_blocks_that_can_be_read_once_are_kept():
    given = {"beta": 1, "couplings": {(0, 1): 0, (1, 2): 2}, "sweeps": 8, "seed": 1}
    assert not theory.measure_mixing(iter(HOUSE), 4, **given).exact
    # The exact attempt reads the blocks before it finds that the sweeps are too many.
    given = {"dynamics": "block", "sweeps": 2000, "chains": 4, "seed": 1}
    blocks = ([v] for v in range(9))
    assert not theory.measure_mixing(generators.grid(3, 3), 4, blocks=blocks, **given).exact


def test_chains_under_quotas_start_within_them():
    free = theory.measure_mixing(generators.grid(8, 8), 6, quotas="equal", sweeps=400, seed=1)
    assert free.sweeps_to_mix < 400
    # Exchanges cannot turn one checkerboard into the other.
    assert theory.measure_mixing(generators.grid(8, 8), 2, quotas=32, seed=1).sweeps_to_mix == inf


def test_bad_requests():
    with pytest.raises(theory.TooLargeError):
        theory.measure_mixing(generators.grid(8, 8), 4, exact=True)
    with pytest.raises(InputError, match="chains must be at least 4"):
        theory.measure_mixing(HOUSE, 4, chains=2)
    with pytest.raises(NoColoringError):
        theory.measure_mixing(HOUSE, 2)
    with pytest.raises(InputError, match="nothing to measure"):
        theory.measure_mixing(nx.path_graph(2000), 2, fixed={0: 0})


def test_the_command_prints_a_table(kempe_cli):
    run = kempe_cli("mixing cycle:5 -q 4")
    assert run.code == 0
    assert "exact, over 240 colorings" in run.out
    assert "--seed" not in run.err
    run = kempe_cli("mixing star:300 -q 4 --sweeps 20")
    assert "measured, not proved" in run.out
    assert "not seen in 20 sweeps, at vertex 0" in run.out
    assert "--seed" in run.err
    assert "infinite: the chain has 2 classes" in kempe_cli("mixing cycle:5 -q 3").out
    assert kempe_cli("mixing cycle:5 -q 4 --dynamics gibbs").code == 2
    assert kempe_cli("mixing cycle:5 -q 2").code == 3


@pytest.mark.parametrize(("option", "column"), [("--exact", "distance"), ("--measured", "overlap")])
def test_the_command_writes_json_a_curve_and_a_plot(kempe_cli, tmp_path, option, column):
    table, picture = tmp_path / "curve.csv", tmp_path / "curve.svg"
    run = kempe_cli(f"mixing cycle:5 -q 4 --seed 3 {option} --json -o {table} --plot {picture}")
    data = json.loads(run.out)
    found = theory.measure_mixing(generators.cycle(5), 4, seed=3, exact=option == "--exact")
    assert data == found.to_dict() | {"seed": None if found.exact else 3}
    assert np.genfromtxt(table, delimiter=",", names=True)[column] == pytest.approx(found.curve)
    assert column in picture.read_text()
