"""The penalty chain, annealing and `Chain` under quotas, against brute force."""

import math
from dataclasses import replace

import numpy as np
import pytest
from potts_oracle import assert_law
from quota_oracle import Quoted, random_quoted
from rule_oracle import random_ruled

import kempe
from kempe import generators
from kempe.chains.penalty.dynamics import PenaltyDynamics
from kempe.io.problems import as_problem
from kempe.methods.estimation.annealing.anchors import anchored, annealing_path
from kempe.methods.estimation.annealing.hot_start import _shuffle_of, hot_start
from kempe.methods.estimation.annealing.runs import Annealing
from kempe.methods.estimation.runs import RunRequest, perform
from kempe.runtime import SECOND, Runtime
from kempe.runtime.work import Meter

PLAIN = {"beta": math.inf, "weighted": False, "listed": False}
QUOTAS = {
    "equal": random_quoted(1, "equal", **PLAIN),
    "exact, lists": random_quoted(2, "exact", q=5, **{**PLAIN, "listed": True}),
    "ranged, color weights": replace(
        random_quoted(3, "ranged", n=6, **PLAIN), weights={v: {0: 2.0, 3: 0.5} for v in range(6)}
    ),
    "loaded, soft, weights, lists": random_quoted(6, "loaded", n=6),
    "a fixed vertex": replace(random_quoted(1, "equal", n=6, q=5, **PLAIN), lists={2: [1]}),
}
CASES = QUOTAS | {
    "shuffled, balance": random_ruled(2, ["quotas", "balance"], n=7, q=3, edges=0.3, **PLAIN),
    "pools, soft, weights, lists": random_ruled(5, ["pooled"], n=6, q=3),
    "gaps": random_ruled(4, ["gap", "rules"], n=5, q=5, edges=1, **PLAIN),
}
cases = pytest.mark.parametrize("case", CASES.values(), ids=CASES)
ROWS, KEY = 40_000, np.uint64(1)


def call(function, case, *arguments, **options):
    model = case.keywords(kempe.Rule) if hasattr(case, "keywords") else case.model
    return function(kempe.Graph(case.n, case.edges), case.q, *arguments, **model, **options)


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["equal", "a fixed vertex", "loaded, soft, weights, lists", "gaps"]
)
def test_rows_have_the_law(name):
    case = CASES[name]
    assert_law(call(kempe.sample, case, ROWS, method="penalty", seed=1, threads=1).array, case)


@pytest.mark.slow
@cases
def test_annealing_is_unbiased(case):
    problem, ladder = call(as_problem, case), np.linspace(0, 1, 9)
    path = annealing_path(problem)
    origin = hot_start(path, anchored(problem)[0])
    setting = Annealing(path, origin, ladder**3, ladder, 0.0, 384)
    runs = perform(setting, RunRequest(KEY, np.arange(case.n)), range(3000), Runtime())
    weights = np.exp(runs.log_weights - case.log_z)[:, None, None]
    # The mean of each is the chance that a vertex has a color, if Z is estimated without bias.
    terms = weights * (runs.rows[:, :, None] == np.arange(case.q))
    errors = 4 * terms.std(axis=0) / math.sqrt(len(terms))
    assert (abs(terms.mean(axis=0) - case.marginals) <= errors + 0.002).all()
    assert weights.mean() == pytest.approx(1, abs=4 * weights.std() / math.sqrt(len(weights)))
    assert errors.max() < 0.08


@pytest.mark.parametrize(
    ("name", "shuffled"), [("equal", 7), ("a fixed vertex", 5), ("exact, lists", 0), ("gaps", 0)]
)
def test_annealing_starts_from_a_shuffle_where_it_can(name, shuffled):
    problem = call(as_problem, CASES[name])
    assert _shuffle_of(annealing_path(problem).softened)[0].size == shuffled


@pytest.mark.parametrize("case", QUOTAS.values(), ids=QUOTAS)
@pytest.mark.parametrize(
    ("dynamics", "scan"), [("heat-bath", "random"), ("metropolis", "systematic")]
)
def test_a_chain_keeps_the_law(case, dynamics, scan):
    start = case.draw(ROWS, seed=1)
    chain = call(kempe.Chain, case, dynamics=dynamics, scan=scan, chains=ROWS, start=start, seed=1)
    assert_law(chain.run(10).array, case)
    assert (chain.array != start).any(axis=1).mean() > 0.3


@pytest.mark.slow
@pytest.mark.parametrize(("method", "seeds"), [("rejection", 120), ("annealing", 15)])
def test_intervals_cover_the_truth(method, seeds):
    covered = []
    for case in QUOTAS.values():
        for seed in range(seeds):
            low, high = call(kempe.count, case, method=method, seed=seed, rel_error=0.1).interval
            covered.append(low <= case.log_z <= high)
            assert high - low < 0.2
    assert np.mean(covered) >= 0.92


def test_annealing_shares_out_a_heavy_color_among_all_vertices():
    weights = {v: {0: 1e40, 1: 1e20} for v in range(6)}
    case = Quoted(6, [(0, 1), (1, 2)], 3, weights=weights, quotas={0: (0, 2), 1: (0, 3)})
    counted = call(kempe.count, case, method="annealing", seed=1, threads=1)
    assert counted.log == pytest.approx(case.log_z, abs=0.1)


def test_tuning_for_many_colors_keeps_to_its_limit():
    problem, meter = as_problem(kempe.Graph(2, []), 300, quotas=(0, 1)), Meter()
    dynamics = PenaltyDynamics(problem, np.zeros(0, int), False, SECOND / 20)
    dynamics.start(np.array([[0, 1]]), 1, KEY, Runtime(progress=meter))
    assert 0 < meter.work < SECOND / 20


def test_a_vertex_that_the_rules_force_does_not_count_as_stuck():
    rules = [kempe.Rule([0, 1], high=1, colors=[1, 2], pooled=True)]
    model = {"rules": rules, "lists": {0: [1, 2]}, "method": "penalty", "budget": 0.05}
    assert (kempe.sample(generators.empty(3), 3, 20, seed=1, **model).array[:, 1] == 0).all()


@pytest.mark.slow
def test_vertices_that_keep_a_large_class_by_chance_do_not_count_as_stuck():
    graph, quotas = kempe.Graph(1000, [(0, 1)]), {0: 960, 1: 20, 2: 20}
    rows = kempe.sample(graph, 3, quotas=quotas, method="penalty", budget=0.05, seed=1).array
    assert np.bincount(rows[0]).tolist() == [960, 20, 20]


def test_a_repair_leaves_held_vertices_alone():
    problem = as_problem(generators.empty(30), 3, quotas="equal")
    starts, held = np.zeros((2, 30), np.uint8), np.arange(30) < np.array([[10], [11]])
    dynamics = PenaltyDynamics(problem, np.zeros(0, int), False, SECOND)
    rows, valid = dynamics.repaired(starts, held, KEY, SECOND / 100, Runtime())
    assert valid.tolist() == [True, False]
    assert ((rows[0] == 0) == held[0]).all()


def test_exact_sums_of_large_loads_are_declined_at_once():
    loads = dict(enumerate(np.random.default_rng(1).integers(1, 10**7, 40).tolist()))
    with pytest.raises(kempe.TooExpensiveError, match="it would take about"):
        kempe.sample(
            generators.empty(40), 4, quotas="equal", loads=loads, method="penalty", budget=0.05
        )


def test_threads_change_nothing():
    graph, model = generators.grid(8, 12), {"quotas": 12, "balance": "row", "method": "penalty"}
    one, two = (kempe.sample(graph, 8, 70, seed=1, threads=threads, **model) for threads in (1, 2))
    assert (one.array == two.array).all()
    assert all((np.bincount(row) == 12).all() for row in one.array)


@pytest.mark.slow
def test_a_class_that_must_choose_a_side_is_not_passed_by_a_short_run():
    """Forty of 96 wells keep to one checkerboard, and chains seldom cross to the other."""
    options = {"quotas": dict(enumerate([40, 30, 20, 6])), "method": "penalty", "budget": 0.005}
    with pytest.raises(kempe.BudgetError, match="remembers its past"):
        kempe.sample(generators.plate(96), 4, seed=1, threads=1, **options)


def test_the_oracle_keeps_quotas():
    case = Quoted(3, [(0, 1)], 2, quotas={0: (3, 3)}, loads={2: 2})
    assert case.states.tolist() == [[0, 1, 0], [1, 0, 0]]
