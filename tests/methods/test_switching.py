"""Counts and samples by the switching sampler, and the claims that come with them."""

import math
import pickle
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from oracle import HOUSE_4, LOPSIDED_4, LOPSIDED_LISTS, assert_uniform, is_proper
from scipy.stats import norm
from strategies import cases
from traps import bipartite_count

import kempe
from kempe import generators
from kempe.evidence.conditions.importance_weights import ImportanceWeights
from kempe.evidence.thresholds import HEAVY_TAIL
from kempe.evidence.turn import Evidence, Turn
from kempe.kernels.rng import subkey
from kempe.methods.base import Job
from kempe.methods.estimation import METHODS, ledger
from kempe.methods.estimation.runs import RunRequest, perform
from kempe.model.graph import Graph
from kempe.model.making import make_problem
from kempe.runtime import SECOND, Runtime
from kempe.runtime.work import Meter

KEY = subkey(np.uint64(7), 0)
METHOD = METHODS[0]
SWITCHING = {"method": "switching", "seed": 1, "threads": 1}


def solve(task, problem, limit=60 * SECOND, key=KEY, runtime=None, **wishes):
    offer = getattr(METHOD, task)(problem, Job(limit, **wishes))
    return offer.run(Turn(Evidence(problem), key, limit, runtime or Runtime())).answer


def bipartite_log(a, b, q):
    return math.log(bipartite_count(a, b, q))


@pytest.mark.parametrize(
    ("graph", "q", "count"),
    [
        (generators.rook(7), 7, 61479419904000),
        (generators.rook(9), 9, 5524751496156892842531225600),
        (generators.sudoku(), 9, 6670903752021072936960),
        (generators.cycle(6), 1000, 999**6 + 999),
        (Graph(3), 1, 1),
        (Graph(1), 4, 4),
    ],
)
@pytest.mark.slow
def test_published_counts(graph, q, count):
    result = kempe.count(graph, q, rel_error=0.03, **SWITCHING)
    assert (result.guarantee.level, result.exact, result.value) == ("estimated", False, None)
    assert result.interval[1] - result.log <= math.log(1.03)
    assert result.log == pytest.approx(math.log(count), abs=math.log(1.05))


@pytest.mark.parametrize(
    ("graph", "q", "truth"),
    [
        (generators.complete_bipartite(40, 40), 5, bipartite_log(40, 40, 5)),
        (generators.rook(5), 5, math.log(161_280)),
    ],
)
@pytest.mark.slow
def test_intervals_cover_the_truth_and_no_more(graph, q, truth):
    problem = make_problem(graph, q)
    counts = [solve("count", problem, key=subkey(KEY, i), rel_error=0.1) for i in range(50)]
    errors = np.array([abs(c.log - truth) / (c.interval[1] - c.log) for c in counts])
    assert (errors <= 1).mean() >= 0.92
    assert (errors <= 0.5).mean() < 0.92


@pytest.mark.parametrize(("a", "b", "q"), [(30, 1000, 5), (2, 4000, 200)])
def test_hubs_that_must_agree_are_not_missed(a, b, q):
    # Grown hubs first, nearly every run misses the colorings that make up nearly all the count.
    count = solve("count", make_problem(generators.complete_bipartite(a, b), q))
    assert count.log == pytest.approx(bipartite_log(a, b, q), abs=0.1)


@given(cases())
def test_any_small_problem(case):
    graph, options = Graph(case.n, case.edges), {"lists": case.lists, "budget": 0.01, **SWITCHING}
    count = kempe.count(graph, case.q, **options)
    assert math.exp(count.log) == pytest.approx(len(case.colorings), rel=0.1)
    if case.colorings:
        rows = kempe.sample(graph, case.q, 5, **options).array.tolist()
        assert set(map(tuple, rows)) <= set(case.colorings)


def test_many_components_multiply():
    edges = [(u + 6 * i, v + 6 * i) for i in range(100) for u, v in LOPSIDED_4.edges]
    graph = Graph(600, np.random.default_rng(0).permutation(600)[np.array(edges)])
    truth = 100 * math.log(len(LOPSIDED_4.colorings))
    assert kempe.count(graph, 4, **SWITCHING).log == pytest.approx(truth, abs=0.08)
    assert is_proper(kempe.sample(graph, 4, 5, **SWITCHING).array, graph.edges)


@pytest.mark.parametrize("case", [HOUSE_4, LOPSIDED_4, LOPSIDED_LISTS])
def test_samples_are_uniform(case):
    graph = Graph(case.n, case.edges)
    samples = kempe.sample(graph, case.q, 40_000, lists=case.lists, **SWITCHING)
    assert (samples.guarantee.level, samples.guarantee.tv) == ("estimated", 0.01)
    assert_uniform(samples.array, case.colorings)


def test_latin_squares_that_no_kempe_chain_reaches_get_their_share():
    squares = kempe.sample(generators.rook(5), 5, 20_000, **SWITCHING).array.reshape(-1, 5, 5)
    pairs = list(combinations(range(5), 2))
    with_subsquare = np.any(
        [
            (squares[:, i, k] == squares[:, j, m]) & (squares[:, i, m] == squares[:, j, k])
            for i, j in pairs
            for k, m in pairs
        ],
        axis=0,
    )
    assert 1 - with_subsquare.mean() == pytest.approx(17_280 / 161_280, abs=0.007)


@pytest.mark.parametrize("eps", [0.1, 0.01, 1e-4])
def test_the_true_excess_is_below_the_reported_bound(eps):
    sampler = solve("sample", make_problem(generators.rook(5), 5), eps=eps)
    logs = perform(sampler.setting, RunRequest(KEY), range(10_000), Runtime()).log_weights
    excess = (np.exp(logs) - math.exp(sampler.log_ceiling)).clip(0).mean() / 161_280
    assert excess <= sampler.guarantee.tv == eps


def test_a_tiny_eps_is_affordable_for_many_rows():
    sampler = solve("sample", make_problem(generators.cycle(5), 4), eps=1e-12, size=10_000)
    assert sampler.guarantee.tv == 1e-12
    assert 10 < sampler.runs_per_row < 80


def test_a_sudoku_keeps_its_clues():
    graph = generators.sudoku()
    solved = kempe.sample(graph, 9, **SWITCHING)[0]
    clues = dict(list(solved.items())[::5])
    samples = kempe.sample(graph, 9, 10, fixed=clues, **SWITCHING)
    assert is_proper(samples.array, graph.edges)
    assert all(clues.items() <= sample.items() for sample in samples)
    assert len(np.unique(samples.array, axis=0)) == 10


def test_pair_statistics_agree_with_glauber_dynamics():
    graph = generators.gnp(10_000, 10, seed=1)
    square = (graph.to_scipy() @ graph.to_scipy()).tocoo()
    left, right = square.row[square.row < square.col], square.col[square.row < square.col]
    chain = kempe.Chain(graph, 15, chains=32, seed=1, threads=1)
    chain.run(sweeps=40)
    ours, theirs = (
        np.array([(row[left] == row[right]).mean() for row in rows])
        for rows in (kempe.sample(graph, 15, 32, **SWITCHING).array, chain.array)
    )
    error = math.sqrt((ours.var() + theirs.var()) / 31)
    assert abs(ours.mean() - theirs.mean()) < 4 * error
    # Independent colors would agree one time in 15.
    assert ours.mean() - 1 / 15 > 20 * error


def test_threads_and_pickling_change_nothing():
    problem = make_problem(generators.rook(8), 8)
    one, three = (solve("count", problem, runtime=Runtime(threads)) for threads in (1, 3))
    assert one.interval == three.interval
    sampler = solve("sample", problem, size=50)
    copy = pickle.loads(pickle.dumps(solve("sample", problem, runtime=Runtime(3), size=50)))
    assert np.array_equal(sampler.draw(KEY, 50, Runtime()), copy.draw(KEY, 50, Runtime(3)))


@pytest.mark.parametrize("task", ["count", "sample"])
@pytest.mark.parametrize(
    ("graph", "q"),
    [(generators.gnp(2000, 10, seed=1), 15), (generators.delaunay(150, seed=1), 4)],
)
def test_the_offer_is_within_three_times_the_work(task, graph, q):
    problem, meter = make_problem(graph, q), Meter()
    solve(task, problem, runtime=Runtime(progress=meter))
    assert 1 / 3 < getattr(METHOD, task)(problem, Job(math.inf)).work / meter.work < 3


def test_a_count_out_of_reach_is_refused_early_with_its_best_figure():
    problem, meter = make_problem(generators.grid(30, 30), 3), Meter()
    with pytest.raises(kempe.BudgetError, match=r"too uneven|it takes many runs") as refusal:
        solve("count", problem, limit=SECOND, runtime=Runtime(progress=meter))
    assert meter.work < SECOND / 3
    best = refusal.value.best
    assert (best.guarantee.level, best.interval[1]) == ("unreliable", math.inf)
    assert best.interval[0] < best.log == pytest.approx(400.7, abs=8)


@pytest.mark.parametrize("task", ["count", "sample"])
def test_dead_runs_are_not_a_count_of_zero(task, monkeypatch):
    def give_up(*_):
        raise kempe.BudgetError("no proof either way")

    monkeypatch.setattr(ledger, "valid_coloring", give_up)
    with pytest.raises(kempe.BudgetError, match="dead end") as refusal:
        solve(task, make_problem(generators.complete(5), 4), limit=SECOND)
    assert refusal.value.best is None


def test_dead_runs_send_for_a_proof():
    with pytest.raises(kempe.NoColoringError):
        solve("count", make_problem(generators.complete(5), 4), limit=SECOND)


def test_particles_are_refused_past_the_memory_limit(monkeypatch):
    monkeypatch.setattr(ledger, "MOST_BYTES", 20_000)
    with pytest.raises(kempe.BudgetError, match="particles, which would take more"):
        solve("count", make_problem(generators.grid(30, 30), 3))


def test_no_interval_comes_from_heavy_tailed_weights(monkeypatch):
    def heavy(setting, order, numbers, runtime):
        rng = np.random.default_rng(int(order.key))
        logs = rng.exponential(1.0, len(numbers)) * (rng.random(len(numbers)) < 0.3)
        return perform(setting, order, numbers, runtime)._replace(log_weights=logs)

    monkeypatch.setattr(ledger, "perform", heavy)
    with pytest.raises(kempe.BudgetError, match=r"too uneven|it takes many"):
        solve("count", make_problem(generators.rook(4), 4), limit=0.3 * SECOND)


@pytest.mark.parametrize("index", [0.1, 0.3, 0.9])
def test_pareto_k_and_the_ceiling_on_pareto_weights(index):
    rng = np.random.default_rng(0)
    trials = [ImportanceWeights(rng.exponential(index, 500)) for _ in range(200)]
    assert index <= np.median([weights.tail_index for weights in trials]) < 1.3 * index
    flagged = np.mean([weights.tail_index > HEAVY_TAIL for weights in trials])
    assert flagged == 1 if index > HEAVY_TAIL else flagged < 0.2
    ceilings = np.array([weights.ceiling(0.01) for weights in trials])
    assert (index * np.exp(ceilings * (1 - 1 / index)) <= 0.01).mean() > 0.97


def test_the_ceiling_allows_for_the_unseen_tail_of_lognormal_weights():
    rng, sigma = np.random.default_rng(0), 0.35
    trials = [ImportanceWeights(rng.normal(-(sigma**2) / 2, sigma, 128)) for _ in range(200)]

    def excess(log_ceiling):
        z = log_ceiling / sigma
        return norm.sf(z - sigma / 2) - math.exp(log_ceiling) * norm.sf(z + sigma / 2)

    assert max(excess(weights.ceiling(1e-3)) for weights in trials) < 1e-3
    assert max(excess(weights.alive[0]) for weights in trials) > 1e-3


def test_a_restart_is_large_enough_to_meet_a_heavy_run_again():
    # One run in 256 weighs 55 times as much as the others.
    factor = ImportanceWeights(np.r_[4.0, np.zeros(255)]).dilution(64)
    assert 64 * factor / 256 >= 5
    assert ImportanceWeights(np.linspace(0, 1, 256)).dilution(64) < 1
