"""The tree decomposition with soft edges and weights."""

import math
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from potts_oracle import Potts, assert_law, random_potts
from scipy.special import logsumexp

import kempe
from kempe import generators
from kempe.elimination import floats, program
from kempe.elimination.classes import merged_classes
from kempe.elimination.search import Demand, choose_schedule
from kempe.errors import BudgetError
from kempe.model.graph import Graph
from kempe.model.making import make_problem
from kempe.runtime import Runtime
from kempe.structure.decomposition import from_order

count = partial(kempe.count, method="treewidth")
marginals = partial(kempe.marginals, method="treewidth")
sample = partial(kempe.sample, method="treewidth", seed=1, threads=1)
K4_AND_TAIL = [(0, 1), (0, 2), (0, 3), (1, 2), (1, 3), (2, 3), (3, 4), (2, 4), (4, 5)]


def ask(task, case, **options):
    return task(Graph(case.n, case.edges), case.q, **case.model, **options)


def varied(seed):
    """Any mix of features, with colors that fall into classes, at any scale."""
    rng = np.random.default_rng(seed)
    n, q = int(rng.integers(2, 8)), int(rng.integers(2, 5))
    beta = rng.choice([0, 0.7, 3, 150, 1000, math.inf])
    case = random_potts(seed, n, q, beta, rng.choice([0, 0.3]), False, seed % 3 == 0)
    scale = rng.choice([1, 1, 300])
    table = 10 ** (scale * rng.uniform(-1, 1, (n, q)))[:, rng.integers(rng.integers(q) + 1, size=q)]
    table = [table, table[[0] * n], table[:0]][seed % 4 % 3]
    case = replace(case, weights={v: dict(enumerate(row)) for v, row in enumerate(table.tolist())})
    return replace(case, couplings={}) if seed % 5 == 0 else case


def test_counts_and_marginals_match_brute_force_in_any_order():
    for seed in range(200):
        case = varied(seed)
        order = np.random.default_rng(seed).permutation(case.n)
        given = {"decomposition": from_order(Graph(case.n, case.edges), order)} if seed % 7 else {}
        found = ask(count, case, **given)
        assert found.exact
        assert found.log == pytest.approx(case.log_z, rel=1e-12, abs=1e-10), seed
        if found:
            hard = case.beta == math.inf or set(case.couplings.values()) == {math.inf}
            assert found.value == (len(case.states) if hard and not case.weights else None)
            chances = ask(marginals, case, **given).array
            assert chances == pytest.approx(case.marginals, rel=1e-9, abs=1e-305), seed


@pytest.mark.parametrize(
    "case",
    [
        random_potts(1),
        random_potts(2, q=4, hard=0, weighted=False, listed=False),
        random_potts(3, q=4, beta=math.inf),
        random_potts(4, n=4, q=18, beta=1.0, weighted=False, listed=False),
        replace(random_potts(5, q=4, listed=False), weights={v: {1: 3, 3: 3} for v in range(6)}),
    ],
)
def test_rows_have_the_law(case):
    assert_law(ask(sample, case, size=400_000).array, case)


def test_rows_drawn_one_at_a_time_have_the_law(monkeypatch):
    monkeypatch.setattr(floats, "_BATCH_ROWS", 1)
    case = random_potts(6, n=7, q=2, beta=1.3, hard=0)
    assert_law(ask(sample, case, size=30_000).array, case)


@pytest.mark.parametrize("beta", [1000, 1e15])
def test_a_frustrated_graph_keeps_its_law_when_cold(beta):
    weights = {v: {0: 1e-300 * (1 + v), 1: 2e-300} for v in range(3)}
    weights |= {4: {0: 1e300, 1: 3e299}}
    case = Potts(6, K4_AND_TAIL, 2, 1000, {(0, 1): 2, (2, 3): 3}, weights)
    cold = replace(case, beta=beta)
    assert case.log_z < -2000
    assert ask(marginals, cold).array == pytest.approx(case.marginals, rel=1e-9)
    rows = ask(sample, cold, size=100_000).array
    assert_law(rows, Tilted(case))


class Tilted:
    """A case whose control has a wrong weight, since a cold law does not depend on beta."""

    def __init__(self, case):
        self._case = case
        self.slightly_wrong = replace(case, weights=case.weights | {0: {0: 1.2e-300, 1: 2e-300}})

    def __getattr__(self, name):
        return getattr(self._case, name)


def test_costs_past_the_precision_of_floats_are_refused_only_where_they_must_be_paid():
    triangle, weights = generators.cycle(3), {0: {0: 3}}
    assert marginals(triangle, 3, beta=1e30, weights=weights).array[0] == pytest.approx(
        [0.6, 0.2, 0.2]
    )
    assert count(triangle, 2, beta=1e30).log == pytest.approx(-1e30)
    with pytest.raises(BudgetError, match="smaller beta"):
        sample(triangle, 2, beta=1e30, weights=weights)


def test_a_long_cycle_with_a_billion_colors_matches_its_formula():
    n, q, costs = 5000, 10**9, np.random.default_rng(0).uniform(0, 5, 5000)
    couplings = {(v, (v + 1) % n): cost for v, cost in enumerate(costs.tolist())}
    expected = np.log(q - 1 + np.exp(-costs)).sum()
    found = count(generators.cycle(n), q, beta=1, couplings=couplings)
    assert found.log == pytest.approx(expected, rel=1e-13)


def test_a_spin_glass_on_a_grid_matches_a_transfer_matrix():
    side, rng = 7, np.random.default_rng(1)
    graph, logs = generators.grid(side, side), rng.normal(size=(side * side, 2))
    costs = dict(zip(map(tuple, graph.edges.tolist()), rng.uniform(0, 2, graph.m), strict=True))
    rows = np.arange(2**side)[:, None] >> np.arange(side) & 1
    total = None
    for first in range(0, graph.n, side):
        own = logs[first + np.arange(side), rows].sum(axis=1)
        own -= (rows[:, 1:] == rows[:, :-1]) @ [costs[v, v + 1] for v in range(first, first + 6)]
        if first:
            down = [costs[v - side, v] for v in range(first, first + side)]
            own += logsumexp(total - (rows[:, None] == rows) @ down, axis=1)
        total = own
    graph = Graph(graph.n, graph.edges)
    found = count(graph, 2, beta=1, couplings=costs, weights=np.exp(logs))
    assert found.log == pytest.approx(logsumexp(total), rel=1e-12)


def test_holders_grow_with_the_terms():
    problem = make_problem(generators.grid(7, 7), 4, beta=0.5)
    schedule = choose_schedule(problem, merged_classes(problem), Demand(6e10), None)
    right, regrown = (
        program.make_program(each, 6e10, Runtime())
        for each in (schedule, replace(schedule, visits=1, terms=1))
    )
    counts = [floats.component_counts(each, 6e10, Runtime()) for each in (right, regrown)]
    assert np.array_equal(*counts)
