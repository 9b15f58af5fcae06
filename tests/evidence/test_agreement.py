"""The test for suspect vertices, and the estimators that confirm an estimate."""

import math

import networkx as nx
import numpy as np
import pytest
import traps
from oracle import LOPSIDED, LOPSIDED_LISTS, Case

import kempe
from kempe import generators
from kempe.evidence.conditions.agreement import CellWeights
from kempe.evidence.suspects import suspect_vertices
from kempe.evidence.turn import Evidence, Turn
from kempe.io import as_graph
from kempe.methods.estimation import ledger
from kempe.methods.estimation.ledger import RunLedger
from kempe.methods.estimation.sampling import Sampling
from kempe.methods.estimation.switching.estimators import other_estimators
from kempe.model.making import make_problem
from kempe.runtime import Runtime


def least_eigenvalue(graph, q):
    adjacency = nx.to_numpy_array(graph)
    scale = np.sqrt((q - 1) ** 2 - 1 + adjacency.sum(axis=1))
    return 1 + np.linalg.eigvalsh((q - 1) * adjacency / np.outer(scale, scale))[0]


def test_it_follows_the_least_eigenvalue_of_the_bethe_hessian():
    rng, verdicts = np.random.default_rng(0), []
    for seed in range(60):
        q, half = int(rng.integers(4, 9)), int(rng.integers(20, 60))
        across, within = rng.uniform(1, 2 * q) / half, rng.uniform(0, q / 2) / half
        graph = nx.planted_partition_graph(2, half, within, across, seed=seed)
        least, degree = least_eigenvalue(graph, q), max(d for _, d in graph.degree)
        if not 0 < least < 0.2 and degree <= 4 * q:
            verdicts.append(bool(suspect_vertices(make_problem(as_graph(graph), q)).size))
            assert verdicts[-1] == (least <= 0)
    assert 10 < sum(verdicts) < len(verdicts) - 10


def test_it_finds_every_place_that_orders():
    pieces = [nx.complete_bipartite_graph(18, 18), nx.complete_bipartite_graph(9, 9)]
    graph = nx.disjoint_union_all([*pieces, nx.random_regular_graph(3, 3000, seed=1)])
    graph.add_edges_from([(0, 100), (40, 200)])
    sites = set(suspect_vertices(make_problem(as_graph(graph), 6)).tolist())
    assert set(range(54)) <= sites <= {*range(54), 100, 200}


@pytest.mark.parametrize(
    ("graph", "q"),
    [(generators.gnp(5000, 10, seed=1), 12), (generators.grid(60, 60), 5), (generators.rook(9), 9)],
)
def test_ordinary_graphs_have_no_suspects(graph, q):
    assert not suspect_vertices(make_problem(graph, q)).size


def test_heat_melts_order():
    def sites(beta):
        return suspect_vertices(make_problem(generators.grid(40, 40), 2, beta=beta)).size

    assert sites(0.4) == 0 < sites(0.9)


@pytest.mark.parametrize("case", [Case(6, LOPSIDED, 4), LOPSIDED_LISTS])
@pytest.mark.slow
def test_every_other_estimator_gives_uniform_samples(case, monkeypatch):
    from oracle import assert_uniform

    monkeypatch.setattr(ledger, "suspect_vertices", lambda problem: np.array([1, 3, 5]))
    problem = make_problem(kempe.Graph(case.n, case.edges), case.q, case.lists)
    book = RunLedger(Turn(Evidence(problem), np.uint64(1), 1e10, Runtime()))
    task = Sampling(0.01, 26_000)
    estimators = list(other_estimators(book))
    assert sum(len(estimator.setting.cases) > 1 for estimator in estimators) == 2
    for estimator in estimators[2:]:
        trial, _ = task.measure(book, estimator.setting.resized(4))
        assert trial.weights.log_mean == pytest.approx(math.log(len(case.colorings)), abs=0.03)
        rows = task.result(book, trial, "").draw(np.uint64(2), 26_000, Runtime())
        assert_uniform(rows, case.colorings)


def trial_of(rng, runs, shares, log=0.0, sigma=0.4):
    """Sites 0 and 1 agree in a share of the runs. Three more sites are noise."""
    rows = rng.integers(4, size=(runs, 5))
    rows[:, 1] = (rows[:, 0] + (rng.random(runs) >= shares)) % 4
    return log + rng.normal(-(sigma**2) / 2, sigma, runs), rows


def test_a_cell_that_one_route_lacks_is_noticed_and_chance_is_not():
    rng, problem = np.random.default_rng(0), make_problem(generators.cycle(5), 4)

    def odds(shares, other_shares, sigma=0.4):
        main, other = trial_of(rng, 128, shares), trial_of(rng, 16, other_shares, sigma=sigma)
        return CellWeights(problem, *other).log_odds_above(CellWeights(problem, *main)).max()

    assert min(odds(0.0, 0.7) for _ in range(50)) > math.log(300)
    assert max(odds(0.3, 0.3, sigma) for sigma in (0.2, 2.0) for _ in range(200)) < math.log(300)


DIP = 2, 40, {3: 100}, 5


@pytest.mark.parametrize(
    "gadget", [DIP, (2, 0, {3: 25, 4: 55}, 3), (2, 1020, {}, 256), (4, 420, {}, 100)]
)
@pytest.mark.slow
def test_counts_keep_both_modes_of_tied_hubs(gadget):
    trap = traps.hubs_tied_by_paths(*gadget)
    assert traps.verdict(trap, "count", method="switching", seed=0) == "right"


def test_a_method_that_skips_the_cross_check_is_not_accepted(monkeypatch):
    monkeypatch.setattr(ledger, "suspect_vertices", lambda problem: np.empty(0, np.int64))
    with pytest.raises(kempe.ChecksFailedError, match="no other estimator confirms"):
        kempe.count(generators.complete_bipartite(2, 40), 5, method="switching", seed=1)


def ring_of_groups(size):
    graph = nx.lexicographic_product(nx.cycle_graph(5), nx.empty_graph(size))
    return nx.convert_node_labels_to_integers(graph, ordering="sorted")


def test_a_ring_of_groups_is_counted_with_all_its_rotations():
    graph = ring_of_groups(20)
    truth = kempe.count(graph, 4, require="exact").log
    assert kempe.count(graph, 4, method="switching", seed=1).log == pytest.approx(truth, abs=0.1)
