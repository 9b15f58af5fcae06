import json
import math
from types import SimpleNamespace

import numpy as np
import pytest
import traps
from potts_answers import ising_torus
from potts_oracle import Potts, random_potts

import kempe
from kempe import BudgetError, InputError, generators
from kempe.evidence.turn import Evidence, Turn
from kempe.methods import integration
from kempe.methods.estimation.annealing.anchors import annealing_path
from kempe.methods.integration import passes
from kempe.methods.integration.ladder import Ladder
from kempe.model.making import make_problem
from kempe.runtime import Runtime


@pytest.fixture(autouse=True)
def no_advice(monkeypatch):
    monkeypatch.setattr("kempe.planning.advice._remedies", lambda *_: ())


def integrated(graph, q, log_error, seed=1, **options):
    options = {"method": "integration", "threads": 1} | options
    count = kempe.count(graph, q, log_error=log_error, seed=seed, **options)
    assert np.ptp(count.interval) <= 2 * log_error + 1e-9
    return count


def holds(count, truth, stretch=1.0):
    return abs(count.log - truth) <= stretch * np.ptp(count.interval) / 2


def test_the_closed_form_matches_brute_force():
    edges = generators.torus(4, 4).edges.tolist()
    for beta in (0.5, 1.3):
        assert ising_torus(4, beta) == pytest.approx(Potts(16, edges, 2, beta).log_z)


@pytest.mark.slow
def test_intervals_hold_the_whole_model_and_not_a_control():
    """Copies of a lopsided model, with hard and soft edges, weights and lists."""
    held = wrongly = 0
    for seed in range(12):
        case, shifts = random_potts(seed, q=4), range(0, 240, 6)
        couplings = {(u + s, v + s): j for (u, v), j in case.couplings.items() for s in shifts}
        weights, lists = (
            {v + s: each for v, each in table.items() for s in shifts}
            for table in (case.weights, case.lists)
        )
        model = {"beta": case.beta, "couplings": couplings, "weights": weights, "lists": lists}
        count = integrated(kempe.Graph(240, list(couplings)), 4, 0.5, seed, **model)
        held += holds(count, 40 * case.log_z)
        wrongly += holds(count, 40 * case.slightly_wrong.log_z)
    assert held >= 11
    assert wrongly <= 1


@pytest.mark.parametrize("beta", [0.6, 0.8814, 1.5, 1000])
def test_the_ising_torus_through_its_transition(beta):
    truth = ising_torus(16, beta) if beta < 100 else math.log(2)
    assert holds(integrated(generators.torus(16, 16), 2, 1.5, beta=beta), truth)


def test_weights_that_outlast_the_usual_temperatures():
    # Both ends of an edge want color 0 so much that its clash ends only near beta = 230.
    edges, weights = [(0, 1), (1, 2), (2, 3)], {v: {0: 1e100} for v in (0, 1)}
    truth = Potts(4, edges, 3, 400.0, weights=weights).log_z
    assert holds(integrated(edges, 3, 1.0, beta=400.0, weights=weights), truth)
    with pytest.raises(BudgetError, match="ends with clashes"):
        integrated(edges, 3, 1.0, weights=weights, budget=0.02)


def test_a_jump_anywhere_is_within_the_quadrature_bound():
    ladder = Ladder.for_cost(20.0).refined(np.array([0, 1, 9, 0, 0]), 1.0)
    assert ladder.bounds.size == 6 + 1 + 3
    assert ladder.weights @ ladder.betas**9 == pytest.approx(0.1)
    for place in np.linspace(0.001, 0.999, 500):
        energies = 1.0 * (ladder.betas < place)
        assert abs(ladder.weights @ energies - place) <= np.abs(ladder.checks @ energies).sum()


def test_chains_that_lag_widen_the_interval(monkeypatch):
    monkeypatch.setattr(passes.Glauber, "cluster_step", lambda *_: None)
    path = annealing_path(make_problem(generators.torus(64, 64), 2, beta=1.5))
    turn = Turn(Evidence(path.softened), np.uint64(1), 1e10, Runtime())
    ordered = np.indices((64, 64)).sum(axis=0).reshape(1, -1) % 2
    found = SimpleNamespace(starts=ordered, relaxation=0)
    made = integration._narrow_passes(path, found, 200.0, 1, turn)
    error = abs(path.log_start - made.integral - ising_torus(64, 1.5))
    assert made.noise < error < made.noise + made.lag


@pytest.mark.slow
def test_joined_groups_are_right_or_refused():
    options = {"method": "integration", "log_error": 1.0, "budget": 0.01, "seed": 1}
    verdicts = {
        traps.verdict(family(np.random.default_rng(seed)), "count", **options)
        for family in (traps.soft_groups, traps.weighted_groups)
        for seed in range(4)
    }
    assert verdicts == {"right", "refused"}


def test_second_phases_are_refused():
    with pytest.raises(BudgetError, match="remembers its past"):
        integrated(generators.complete_bipartite(40, 40), 5, 5.0, budget=0.04)


def test_a_graph_with_no_coloring_gets_a_proof_and_no_estimate():
    count = kempe.count(generators.triangular_torus(7, 7), 3, log_error=5, method="integration")
    assert (count.value, count.guarantee.level) == (0, "exact")


def test_infinite_temperature_leaves_nothing_to_integrate():
    arguments, model = (generators.complete(5), 2, 1.0), {"fixed": {0: 0}, "beta": 0}
    with pytest.raises(BudgetError, match="no energy to integrate"):
        integrated(*arguments, **model)
    assert integrated(*arguments, method="auto", **model).log == pytest.approx(math.log(16))


@pytest.mark.slow
def test_parts_share_the_error(monkeypatch):
    asked, run = [], integration._count
    monkeypatch.setattr(integration, "_count", lambda *a: asked.append(a[:2]) or run(*a))
    first, second = generators.torus(40, 40).edges, generators.torus(38, 42).edges
    graph = kempe.Graph(3196, np.vstack([first, second + 1600]))
    count = integrated(graph, 3, 6.0, method="auto")
    assert np.array(asked) == pytest.approx(np.array([(6 / math.sqrt(2), 2)] * 2), rel=0.05)
    # Lieb's value for each vertex, and about 1.1 for each torus.
    assert holds(count, 3196 * 1.5 * math.log(4 / 3) + 2.2)


def test_log_error_takes_the_place_of_rel_error(kempe_cli):
    graph = generators.cycle(5)
    assert kempe.count(graph, 3, log_error=1e300).value == 30
    assert np.ptp(kempe.count(graph, 3, log_error=0.02, method="annealing").interval) <= 0.04
    with pytest.raises(InputError, match="either rel_error or log_error"):
        kempe.count(graph, 3, log_error=1, rel_error=0.05)
    for bad in (0, -1, math.nan, math.inf, "2"):
        with pytest.raises(InputError, match="log_error must be a number above 0"):
            kempe.count(graph, 3, log_error=bad)
    with pytest.raises(BudgetError, match="needs a log_error"):
        kempe.count(graph, 3, method="integration")
    assert float(kempe_cli("count cycle:5 -q 3 --log-error 1").out) == pytest.approx(math.log(30))
    assert json.loads(kempe_cli("count cycle:5 -q 2 --log-error 1 --json").out)["count"] == "0"
