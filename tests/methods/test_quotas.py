"""Every method under quotas, against brute force."""

import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracle import is_proper
from potts_oracle import assert_law
from quota_oracle import Quoted, random_quoted

import kempe
from kempe import generators
from kempe.chains.moves import Moves
from kempe.chains.penalty import former_engine as engine
from kempe.chains.penalty.former_tuning import tuned
from kempe.io.problems import as_problem
from kempe.methods.base import Job
from kempe.methods.estimation.annealing.runs import Annealing, make_oven
from kempe.methods.estimation.runs import Order, perform
from kempe.methods.rejection import shuffles, tables
from kempe.runtime import SECOND, Runtime

PLAIN = {"beta": math.inf, "weighted": False, "listed": False}
CASES = {
    "equal": random_quoted(1, "equal", **PLAIN),
    "exact, lists": random_quoted(2, "exact", q=5, **{**PLAIN, "listed": True}),
    "ranged, color weights": replace(
        random_quoted(3, "ranged", n=6, **PLAIN), weights={v: {0: 2.0, 3: 0.5} for v in range(6)}
    ),
    "ranged, soft, weights, lists": random_quoted(4, "ranged", n=6),
    "loaded": random_quoted(5, "loaded", n=6, **PLAIN),
    "loaded, soft, weights, lists": random_quoted(6, "loaded", n=6),
}
cases = pytest.mark.parametrize("case", CASES.values(), ids=CASES)
any_case = st.builds(
    random_quoted,
    st.integers(0, 10**6),
    st.sampled_from(["exact", "equal", "ranged", "loaded"]),
    n=st.integers(1, 7),
    q=st.integers(2, 4),
    beta=st.sampled_from([math.inf, 0.7]),
    weighted=st.booleans(),
    listed=st.booleans(),
)
ROWS = 40_000


def call(function, case, *arguments, **options):
    return function(kempe.Graph(case.n, case.edges), case.q, *arguments, **case.model, **options)


@cases
@pytest.mark.parametrize("method", ["listing", "rejection", "penalty"])
def test_rows_have_the_law(case, method):
    samples = call(kempe.sample, case, ROWS, method=method, seed=1, threads=1)
    assert samples.method == method
    assert_law(samples.array, case)


@cases
@pytest.mark.parametrize("side", [shuffles, tables])
def test_both_sides_of_rejection(case, side):
    offer = side.offer(call(as_problem, case), Job(1e10))
    if side is shuffles and case.loads:
        assert offer is None
        return
    proposals, key = offer.run(np.uint64(1), 1e10, Runtime()), np.uint64(2)
    kept = proposals.attempt(key, 10**7, ROWS, Runtime())
    assert_law(kept.rows, case)
    log = proposals.log_total(Runtime()) + math.log(len(kept.rows) / kept.tries)
    assert log == pytest.approx(case.log_z, abs=4 / math.sqrt(len(kept.rows)))


@cases
@pytest.mark.parametrize("front", [False, True])
def test_annealing_gives_every_assignment_its_weight(case, front):
    oven = make_oven(call(as_problem, case), np.arange(case.n) if front else None)
    ladder = np.linspace(0, 1, 9)
    setting = Annealing(oven, ladder**3, ladder, 0.0, 128)
    runs = perform(setting, Order(np.uint64(1), np.arange(case.n)), range(ROWS), Runtime())
    weights = np.exp(runs.log_weights - case.log_z)
    assert weights.mean() == pytest.approx(1, abs=4 * weights.std() / math.sqrt(ROWS))
    kept = np.random.default_rng(0).random(ROWS) * np.quantile(weights, 0.995) < weights
    assert_law(runs.rows[kept], case)


@cases
@pytest.mark.parametrize(
    ("dynamics", "scan"), [("heat-bath", "random"), ("metropolis", "systematic")]
)
def test_a_chain_keeps_the_law(case, dynamics, scan):
    start = case.draw(ROWS, seed=1)
    chain = call(kempe.Chain, case, dynamics=dynamics, scan=scan, chains=ROWS, start=start, seed=1)
    assert_law(chain.run(10).array, case)
    assert (chain.array != start).any(axis=1).mean() > 0.3


def test_a_saved_chain_keeps_its_quotas_and_its_path(tmp_path):
    case = CASES["loaded, soft, weights, lists"]
    whole, halves = (call(kempe.Chain, case, chains=9, seed=1) for _ in range(2))
    halves.run(steps=31).save(tmp_path / "chain.npz")
    resumed = kempe.Chain.load(tmp_path / "chain.npz").run(steps=69)
    assert (resumed.array == whole.run(steps=100).array).all()
    assert np.isfinite(case.log_weights(resumed.array)).all()


@given(any_case)
def test_small_problems_are_counted_and_listed_exactly(case):
    counted = call(kempe.count, case)
    assert counted.exact
    assert counted.log == pytest.approx(case.log_z)
    listed = [[coloring[v] for v in range(case.n)] for coloring in call(kempe.colorings, case)]
    assert sorted(listed) == case.states.tolist()
    if counted:
        assert call(kempe.marginals, case).array == pytest.approx(case.marginals)
    else:
        with pytest.raises(kempe.NoColoringError):
            call(kempe.sample, case)


@pytest.mark.parametrize("method", ["rejection", "annealing"])
def test_intervals_cover_the_truth(method):
    covered = []
    for case in CASES.values():
        for seed in range(15):
            low, high = call(kempe.count, case, method=method, seed=seed, rel_error=0.1).interval
            covered.append(low <= case.log_z <= high)
            assert high - low < 0.2
    assert np.mean(covered) >= 0.92


@pytest.mark.parametrize("seed", range(3))
def test_annealing_shares_out_a_heavy_color_among_all_vertices(seed):
    weights = {v: {0: 1e40, 1: 1e20} for v in range(6)}
    case = Quoted(6, [(0, 1), (1, 2)], 3, weights=weights, quotas={0: (0, 2), 1: (0, 3)})
    counted = call(kempe.count, case, method="annealing", seed=seed, threads=1)
    assert counted.log == pytest.approx(case.log_z, abs=0.1)


class Meter:
    work = 0.0

    def begin(self, stage, work):
        pass

    def advance(self, work):
        self.work += work


def test_tuning_many_prices_keeps_to_its_limit():
    problem, meter = as_problem(kempe.Graph(2, []), 300, quotas=(0, 1)), Meter()
    start = np.array([0, 1], problem.dtype)
    tuned(problem, start, Moves(), np.uint64(1), SECOND / 10, Runtime(progress=meter))
    assert 0 < meter.work < SECOND / 10


def test_one_lost_chain_ends_the_wait_for_all(monkeypatch):
    monkeypatch.setattr(engine, "_GRACE", SECOND / 100)
    problem, meter = as_problem(kempe.Graph(2, []), 2, quotas=1, weights={0: 1e99}), Meter()
    start, prices = np.array([[0, 1]], problem.dtype), engine.Penalty(np.ones((2, 2)))
    chains = engine.PenaltyChains(problem, prices, start, 32, np.uint64(1))
    with pytest.raises(kempe.BudgetError, match="not seen to come back"):
        chains.advance(20, Runtime(progress=meter))
    assert 0 < meter.work < SECOND / 50


def test_unchecked_rows_are_valid_and_varied():
    graph, model = generators.rook(6), {"quotas": 6, "fixed": {0: 1}}
    samples = kempe.sample(graph, 6, 20, method="search", require="unchecked", seed=1, **model)
    assert samples.guarantee.level == "unchecked"
    assert is_proper(samples.array, graph.edges)
    assert (samples.array[:, 0] == 1).all()
    assert len(np.unique(samples.array, axis=0)) > 15


def test_threads_change_nothing():
    graph = generators.grid(8, 12, diagonals=True)
    one, two = (
        kempe.sample(graph, 8, 70, quotas=12, seed=1, threads=threads) for threads in (1, 2)
    )
    assert (one.array == two.array).all()
    assert all((np.bincount(row) == 12).all() for row in one.array)


@pytest.mark.parametrize("seed", range(2))
def test_a_class_that_must_choose_a_side_is_refused(seed):
    """Forty of 96 wells keep to one checkerboard, and chains do not cross to the other."""
    quotas = dict(enumerate([40, 30, 20, 6]))
    with pytest.raises(kempe.BudgetError, match="remembers its past"):
        kempe.sample(
            generators.plate(96), 4, quotas=quotas, method="penalty", budget=0.02, seed=seed
        )


def test_the_oracle_keeps_quotas():
    case = Quoted(3, [(0, 1)], 2, quotas={0: (3, 3)}, loads={2: 2})
    assert case.states.tolist() == [[0, 1, 0], [1, 0, 0]]
