import pickle

import numpy as np
import oracle
import pytest

import kempe
from kempe import BudgetError, Graph, NoColoringError, generators
from kempe.kernels.methods.cftp import _wins
from kempe.methods.base import Job
from kempe.methods.cftp import METHOD, PerfectSampler
from kempe.model.problem import make_problem
from kempe.runtime import SECOND, Runtime

PAW = [(0, 1), (0, 2), (1, 2), (2, 3)]
CASES = {
    "path": oracle.Case(4, [(0, 2), (2, 1), (1, 3)], 7),
    "paw": oracle.Case(4, PAW, 10),
    "lists": oracle.Case(4, PAW, 10, {0: range(1, 10), 1: [0, 1, *range(3, 10)], 3: range(8)}),
    "fixed": oracle.Case(5, oracle.HOUSE, 10, {1: [3], 4: range(1, 10)}),
    "two words": oracle.Case(3, [(0, 1), (1, 2)], 67, {0: range(20, 67), 1: range(47), 2: [30]}),
}


def problem_of(case):
    return make_problem(Graph(case.n, case.edges), case.q, case.lists)


def keys(count):
    return np.random.default_rng(5).bit_generator.random_raw(count)


@pytest.mark.parametrize("name", ["path", "lists"])
def test_samples_are_uniform(name):
    case = CASES[name]
    size = oracle.rows_needed(case.colorings)
    graph = Graph(case.n, case.edges)
    samples = kempe.sample(graph, case.q, size, lists=case.lists, method="cftp", seed=1)
    assert (samples.method, samples.guarantee.level) == ("cftp", "exact")
    oracle.assert_uniform(samples.array, case.colorings)


@pytest.mark.parametrize("name", CASES)
def test_blocks_that_often_fail_are_replayed_without_bias(name):
    case = CASES[name]
    sampler = PerfectSampler(problem_of(case), sweeps=0)
    rows = sampler.draw(np.uint64(2), oracle.rows_needed(case.colorings), Runtime())
    oracle.assert_uniform(rows, case.colorings)


def test_discarding_the_failed_blocks_would_be_biased():
    case = CASES["path"]
    sampler = PerfectSampler(problem_of(case), sweeps=0)
    pairs = sampler.run_block(keys(400_000), 0, np.empty((0, 4), np.uint8), Runtime())
    rows = pairs[(pairs[:, :, 0] == pairs[:, :, 1]).all(axis=1), :, 0]
    assert oracle.uniformity_p_value(rows, case.colorings) < oracle.SIGNIFICANCE


@pytest.mark.parametrize("sweeps", [0, 1])
@pytest.mark.parametrize(("size", "q"), [(5, 13), (23, 67)])
def test_a_block_s_last_update_is_heat_bath(size, q, sweeps):
    # In a clique the last vertex must be uniform on what the others leave, rival or not.
    sampler = PerfectSampler(make_problem(generators.complete(size), q), sweeps)
    rows = 100_000 if size < 10 else 15_000
    colors = np.tile(np.arange(size, dtype=np.uint8), (rows, 1))
    pairs = sampler.run_block(keys(rows), sweeps, colors, Runtime())
    last, others = colors[:, -1:], colors[:, :-1]
    ranks = last - (others < last).sum(axis=1, keepdims=True)
    oracle.assert_uniform(ranks, [(rank,) for rank in range(q - size + 1)])
    # Colors that the others might have had, but do not, are the ones that a wrong rule slights.
    spare = np.zeros((rows, q), bool)
    spare[np.arange(rows)[:, None], pairs[:, :-1].reshape(rows, -1)] = True
    spare[np.arange(rows)[:, None], others] = False
    expected = spare.sum() / (q - size + 1)
    assert abs(spare[np.arange(rows), last[:, 0]].sum() - expected) < 4 * expected**0.5


def test_a_color_wins_by_the_number_of_free_colors():
    # Of the hub's 20 colors its neighbors take 3: one twice, one not its own, and 1 and 9 collide.
    problem = make_problem(generators.star(5), 21, {0: range(20)})
    graph = problem.graph.indptr, problem.graph.indices, problem.lists, 21
    colors, taken = np.array([0, 1, 9, 9, 20, 4], np.uint8), np.zeros((9, 2), np.int64)
    wins = [
        np.mean([_wins(graph, 0, colors, taken, color, 15, key) for key in keys(size)])
        for color, size in ((17, 10_000), (9, 20), (20, 20))
    ]
    assert wins == [pytest.approx(15 / 17, abs=0.015), 0, 0]


@pytest.mark.parametrize("sweeps", [0, 2])
@pytest.mark.parametrize(("degree", "q"), [(3, None), (20, None), (60, 70_000)])
def test_pairs_bound_every_start(degree, q, sweeps):
    graph = generators.gnp(150, degree, seed=1)
    sampler = PerfectSampler(make_problem(graph, q or 3 * graph.max_degree + 1), sweeps)
    colors = sampler.draw(np.uint64(1), 10, Runtime())
    pairs = sampler.run_block(keys(10), sweeps, colors[:0], Runtime())
    assert np.array_equal(sampler.run_block(keys(10), sweeps, colors, Runtime()), pairs)
    assert (pairs == colors[:, :, None]).any(axis=2).all()
    assert oracle.is_proper(colors, graph.edges)


def test_slices_and_pickling_change_nothing(monkeypatch):
    sampler = PerfectSampler(make_problem(generators.grid(7, 5), 13), sweeps=2)
    whole = sampler.draw(np.uint64(4), 20, Runtime())
    monkeypatch.setattr("kempe.methods.cftp.SLICE", 5000)
    copy = pickle.loads(pickle.dumps(sampler))
    assert np.array_equal(copy.draw(np.uint64(4), 20, Runtime()), whole)


@pytest.mark.parametrize(
    ("graph", "q"),
    [(generators.star(30_000), 2**32 - 1), (Graph(5), 1), (Graph(3, [(0, 2)]), 4)],
    ids=["hub", "one color", "isolated vertex"],
)
def test_extremes(graph, q):
    rows = kempe.sample(graph, q, 3, method="cftp", seed=1).array
    assert oracle.is_proper(rows, graph.edges)
    assert rows.max() < q


def test_refusals():
    grid, job = generators.grid(4, 4), Job(SECOND)
    assert METHOD.least_colors(make_problem(grid, 5)) == 13
    with pytest.raises(BudgetError, match="q > 3Δ = 12"):
        METHOD.sample(make_problem(grid, 12), job)
    with pytest.raises(BudgetError, match="= 15, where a color missing from a list"):
        METHOD.sample(make_problem(grid, 13, {5: range(12)}), job)
    with pytest.raises(NoColoringError):
        METHOD.sample(make_problem(grid, 13, fixed={0: 1, 1: 1}), job)
