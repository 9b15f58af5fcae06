"""Annealing's weights against brute force, and its counts and samples."""

import math
from dataclasses import replace

import numpy as np
import pytest
import traps
from oracle import LOPSIDED, LOPSIDED_4, LOPSIDED_LISTS, SIGNIFICANCE, assert_uniform
from potts_oracle import Potts, assert_law, random_potts
from scipy.stats import chi2

import kempe
from kempe import generators
from kempe.evidence.turn import Evidence, Turn
from kempe.io.problems import as_problem
from kempe.methods.estimation.annealing import estimators
from kempe.methods.estimation.annealing.anchors import annealing_path
from kempe.methods.estimation.annealing.runs import Annealing, infinite_temperature
from kempe.methods.estimation.ledger import RunLedger
from kempe.methods.estimation.runs import RunRequest, perform
from kempe.runtime import Runtime

ANNEALING = {"method": "annealing", "seed": 1, "threads": 1}
MODELS = {
    "hard": Potts(6, LOPSIDED, 3),
    "lists": Potts(6, LOPSIDED, 4, lists={0: [0, 1], 2: [1, 2, 3], 4: [0, 3], 5: [2]}),
    "soft": Potts(5, LOPSIDED[:6], 2, beta=1.3),
    "mixed": random_potts(3, n=5),
}


def setting_of(model, leads=None, metropolis=True, clusters=False):
    problem = as_problem(kempe.Graph(model.n, model.edges), model.q, **model.model)
    ladder, path = np.linspace(0, 1, 9), annealing_path(problem, leads)
    # Steps this coarse make the weights uneven, so that runs resample.
    return Annealing(
        path, infinite_temperature(path, metropolis), ladder**3, ladder, 0.0, 128, clusters
    )


def p_value(rows, weights, model):
    """That each assignment's total weight is the number of runs times its own."""
    codes = [np.ravel_multi_index(x.T, (model.q,) * model.n) for x in (model.states, rows)]
    places = np.searchsorted(codes[0], codes[1][weights > 0])
    assert np.array_equal(codes[0][places], codes[1][weights > 0])
    sums, squares = (np.bincount(places, weights[weights > 0] ** k, len(codes[0])) for k in (1, 2))
    seen = len(rows) * model.chances > 50
    expected = len(rows) * np.exp(model.log_weights(model.states))
    return chi2.sf(((sums - expected)[seen] ** 2 / squares[seen]).sum(), seen.sum())


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize(
    ("front", "options"),
    [(False, {}), (False, {"metropolis": False}), (False, {"clusters": True}), (True, {})],
)
def test_every_assignment_gets_its_weight(name, front, options):
    model = MODELS[name]
    setting = setting_of(model, np.geomspace(8, 1, model.n) if front else None, **options)
    setting = replace(setting, effort=setting.effort * (1 + 3 * setting.clusters))
    runs = perform(setting, RunRequest(np.uint64(1), np.arange(model.n)), range(12_000), Runtime())
    weights = np.exp(runs.log_weights)
    assert p_value(runs.rows, weights, model) > SIGNIFICANCE
    tilted = weights * np.where(runs.rows[:, 0] < runs.rows[:, 1], 1.15, 0.85)
    assert p_value(runs.rows, tilted, model) < SIGNIFICANCE


def test_heating_the_proper_colorings_gives_every_assignment_its_weight():
    model = Potts(6, LOPSIDED, 3, beta=1.5)
    problem = as_problem(kempe.Graph(model.n, model.edges), model.q, **model.model)
    evidence = Evidence(problem, ground_states=[None])
    ledger = RunLedger(Turn(evidence, np.uint64(1), 1e10, Runtime()))
    (heating,) = estimators._heating(ledger, annealing_path(problem))
    runs = perform(
        heating.setting, RunRequest(np.uint64(1), np.arange(6)), range(20_000), Runtime()
    )
    weights = np.exp(runs.log_weights)
    assert p_value(runs.rows, weights, model) > SIGNIFICANCE
    assert p_value(runs.rows, weights, model.slightly_wrong) < SIGNIFICANCE


@pytest.mark.slow
def test_a_crystal_is_counted_from_its_ordered_side():
    """Beside its 240 colorings, each vertex can take 4 other colors, at 3 clashes each."""
    trap = traps.crystal_at(15, 3.2)
    count = kempe.count(kempe.Graph(trap.n, trap.edges), 5, beta=3.2, seed=1, threads=1)
    assert count.log == pytest.approx(math.log(240) + 225 * 4 * math.exp(-9.6), abs=0.07)


@pytest.mark.filterwarnings("error")
def test_a_huge_beta_gives_no_overflow():
    count = kempe.count(generators.cycle(7), 3, beta=1e6, **ANNEALING)
    assert count.log == pytest.approx(math.log(126), abs=0.1)


def test_threads_and_tasks_do_not_change_a_run():
    setting, order = setting_of(MODELS["mixed"]), RunRequest(np.uint64(2), np.arange(5))
    whole = perform(setting, order, range(200), Runtime())
    part = perform(setting, order, range(setting.batch, 150), Runtime(3))
    assert np.array_equal(part.log_weights, whole.log_weights[setting.batch : 150])
    assert np.array_equal(part.rows, whole.rows[setting.batch : 150])


@pytest.mark.parametrize(("order", "count"), [(5, 161_280), (6, 812_851_200)])
def test_latin_squares_are_counted(order, count):
    found = kempe.count(generators.rook(order), order, rel_error=0.1, **ANNEALING)
    assert (found.method, found.guarantee.level) == ("annealing", "estimated")
    assert found.log == pytest.approx(math.log(count), abs=0.13)


@pytest.mark.parametrize("case", [LOPSIDED_4, LOPSIDED_LISTS])
def test_samples_are_uniform(case):
    graph = kempe.Graph(case.n, case.edges)
    samples = kempe.sample(graph, case.q, 26_000, lists=case.lists, **ANNEALING)
    assert_uniform(samples.array, case.colorings)


def test_samples_and_counts_of_a_soft_model():
    model = random_potts(1, q=4, beta=0.6, hard=0.1)
    graph = kempe.Graph(model.n, model.edges)
    assert kempe.count(graph, 4, **model.model, **ANNEALING).log == pytest.approx(
        model.log_z, abs=0.07
    )
    assert_law(kempe.sample(graph, 4, 60_000, **model.model, **ANNEALING).array, model)
