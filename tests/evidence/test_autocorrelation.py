"""The convergence checks and the certificates, on processes whose answer is known."""

import numpy as np
import pytest
from oracle import HOUSE, LOPSIDED, Case

import kempe
from kempe.chains.certificates import influence_sweeps
from kempe.chains.layout import layout_of
from kempe.evidence.conditions.autocorrelation import relaxation_times
from kempe.model.making import make_problem


def forgetting(times, length=64, chains=32):
    """Each statistic draws one of 6 values afresh, at the rate that gives this relaxation time."""
    rng = np.random.default_rng(1)
    traces = rng.integers(6, size=(length, chains, len(times)), dtype=np.uint8)
    for step in range(1, length):
        keeps = rng.random(traces.shape[1:]) < np.exp(-1 / np.array(times))
        traces[step][keeps] = traces[step - 1][keeps]
    return traces


def test_relaxation_times_are_recovered():
    times = [1, 2, 4, 8]
    assert relaxation_times(forgetting(times))[:-1] == pytest.approx(times, rel=0.4)


def test_one_slow_statistic_is_not_averaged_away():
    measured = relaxation_times(forgetting([0.5] * 300 + [30]))
    assert measured[:300].max() < 2
    assert measured[300] > 20


def test_one_stuck_chain_or_a_shared_drift_looks_slow():
    stuck = np.zeros((64, 32, 1), np.uint8)
    stuck[:, 5] = 1
    drifting = np.broadcast_to((np.arange(64) // 8).astype(np.uint8)[:, None, None], stuck.shape)
    assert relaxation_times(stuck)[0] > 64
    assert relaxation_times(drifting)[0] > 64 / 16


def test_a_faint_slow_part_under_a_fast_one_decides():
    fast, slow = forgetting([0.3] * 50), forgetting([1000] * 50)[::-1, ::-1]
    mixed = np.where(np.random.default_rng(2).random(fast.shape) < 0.15, slow, fast)
    assert relaxation_times(mixed).max() > 64 / 16


@pytest.mark.parametrize(
    "case",
    [Case(5, HOUSE, 6), Case(5, LOPSIDED[:6], 7, {0: [0, 1, 2, 3], 2: [1, 2, 3, 4, 5, 6]})],
)
@pytest.mark.parametrize("eps", [0.5, 0.01])
def test_the_influence_certificate_bounds_the_true_distance(case, eps):
    problem = make_problem(kempe.Graph(case.n, case.edges), case.q, case.lists)
    layout = layout_of(problem)
    sweeps, bound = influence_sweeps(layout, problem.list_sizes, eps, 1000)
    states = np.array(case.colorings)
    laws = np.eye(len(states))[:, :: len(states) // 40]
    for vertex in np.tile(layout.order, sweeps):
        _, group, sizes = np.unique(
            np.delete(states, vertex, axis=1), axis=0, return_inverse=True, return_counts=True
        )
        totals = np.zeros((sizes.size, laws.shape[1]))
        np.add.at(totals, group, laws)
        laws = (totals / sizes[:, None])[group]
    assert np.abs(laws - 1 / len(states)).sum(axis=0).max() / 2 <= bound <= eps


def test_the_certificate_reaches_below_twice_the_maximum_degree_but_not_far():
    graph = kempe.generators.gnp(5000, 10, seed=1)
    proved = kempe.sample(graph, 30, method="glauber", require="proved", eps=1e-6, seed=1)
    assert graph.max_degree < 30 < 2 * graph.max_degree
    assert 0 < proved.guarantee.tv <= 1e-6
    with pytest.raises(kempe.BudgetError, match="certificate"):
        kempe.sample(graph, graph.max_degree, method="glauber", require="proved")
