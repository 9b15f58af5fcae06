"""Each move and pass of the penalty chain keeps the law, against brute force."""

import math
from dataclasses import replace

import numpy as np
import pytest
from potts_oracle import assert_law, fit_p_value
from rule_oracle import Ruled, random_ruled

import kempe
from kempe.chains.penalty.cooling import CoolingChains
from kempe.chains.penalty.engine import PenaltyChains, Setting
from kempe.chains.penalty.passes import FORBIDDEN, heavy_vertices, passes_of
from kempe.io.problems import as_problem
from kempe.runtime import Runtime

PLAIN = {"beta": math.inf, "weighted": False, "listed": False}
HEAVY = {"quotas": {0: (3, 5), 1: (4, 4)}, "loads": {0: 3, 1: 2}}
SHORT_LISTS = {v: [v % 6, (v + 1 + v // 3) % 6] for v in range(8)} | {0: [0, 2, 4]}
CASES = {
    "quotas": random_ruled(1, ["quotas"], n=6, q=4, edges=1, **PLAIN),
    "balance": random_ruled(2, ["quotas", "balance"], n=7, q=3, **PLAIN),
    "runs, pools, soft, weights, lists": random_ruled(5, ["max_run", "pooled"], n=6, q=3),
    "gaps, weights": random_ruled(4, ["gap", "rules"], n=5, q=5, edges=1, beta=math.inf),
    "loads, soft, weights, lists": random_ruled(9, ["loads", "balance"], n=7, q=3),
    "heavy vertices": Ruled(8, [(2, 3), (0, 4), (4, 5)], 3, stated=HEAVY),
    "short lists": Ruled(8, [(0, 1), (2, 5)], 6, lists=SHORT_LISTS, stated={"quotas": "equal"}),
}
cases = pytest.mark.parametrize("case", CASES.values(), ids=CASES)
ROWS, KEY = 30_000, np.uint64(1)
EVERY_KIND = np.full(4, 0.25)


def problem_of(case):
    return as_problem(kempe.Graph(case.n, case.edges), case.q, **case.keywords(kempe.Rule))


def after(case, setting, rounds=4):
    """Exact draws, after some passes. A low price and little patience make many be undone."""
    start = case.draw(ROWS, seed=1)
    chains = PenaltyChains(problem_of(case), start, KEY, (setting,))
    chains.advance(rounds * case.n, Runtime())
    return chains, (chains.read() != start).any(axis=1).mean()


@cases
@pytest.mark.parametrize("kind", range(4), ids=["recolor", "trade", "Kempe", "Kempe trade"])
def test_each_move_keeps_the_law(case, kind):
    route = passes_of(problem_of(case))[0]
    chains, moved = after(case, Setting(route, 0.8, np.eye(4)[kind], 0.5, 1, patience=1.5))
    assert_law(chains.read(), case)
    assert moved > 0.02


@cases
def test_each_pass_keeps_the_law(case):
    for route in passes_of(problem_of(case)):
        chains, _ = after(case, Setting(route, 0.5, EVERY_KIND, 0.5, 1, patience=2))
        assert_law(chains.read(), case)


def test_the_cases_have_every_kind_of_pass():
    problems = [problem_of(case) for case in CASES.values()]
    routes = [route for each in problems for route in passes_of(each)]
    assert any(route.worm for route in routes)
    assert any(route.paired and FORBIDDEN in route.factors for route in routes)
    assert any(route.strata.size and not route.worm for route in routes)
    assert any(heavy_vertices(each).size for each in problems)
    assert any(each.sums.columns.size for each in problems)


def test_the_first_visit_after_a_fixed_time_would_be_biased():
    case = CASES["balance"]
    problem = problem_of(case)
    setting = Setting(passes_of(problem)[0], 0.2, np.eye(4)[0])
    chains, rows = PenaltyChains(problem, case.draw(ROWS, seed=1), KEY), []
    chains.walk(setting, 4, Runtime())
    while chains.chains > 100:
        rows.append(chains.read()[chains.valid])
        chains.select(np.flatnonzero(~chains.valid))
        chains.walk(setting, 1.5 / case.n, Runtime())
    assert fit_p_value(np.concatenate(rows), case) < 1e-6


@cases
def test_totals_and_energies_are_kept_up_to_date(case):
    problem = problem_of(case)
    ones = np.ones(len(problem.sums))
    routes = [replace(route, factors=ones, steepness=1) for route in passes_of(problem)]
    settings = tuple(Setting(route, 0.3, EVERY_KIND) for route in routes)
    chains = CoolingChains(problem, case.draw(200, seed=1), KEY, settings)
    for setting in settings:
        chains.walk(setting, 5, Runtime())
    anew = CoolingChains(problem, chains.read(), KEY, settings)
    for kept, computed in zip(chains.state, anew.state, strict=True):
        assert kept == pytest.approx(computed, abs=1e-9)
    assert (chains.valid == case.keeps_rules(chains.read().astype(int))).all()
    assert not chains.valid.all()


def test_equal_colorings_have_equal_energies():
    """The diagnosis would take a chain's own rounding error for a memory of its past."""
    case = CASES["runs, pools, soft, weights, lists"]
    chains, _ = after(case, Setting(passes_of(problem_of(case))[0], 0.5, EVERY_KIND, 0.5, 9, 99), 1)
    rows = np.column_stack([chains.read(), chains.energies()])
    assert len(np.unique(rows, axis=0)) == len(np.unique(rows[:, :-1], axis=0))


def test_many_colors_keep_the_law():
    """Past 64 colors, a recoloring draws from the list without a mask."""
    lists = {0: [0, 65, 69], 1: [0, 3, 65], 2: [3, 65, 69], 3: [0, 3, 69]}
    case = Ruled(4, [(0, 1)], 70, lists=lists, stated={"quotas": {0: (1, 1), 65: (0, 1)}})
    for route in passes_of(problem_of(case)):
        chains, moved = after(case, Setting(route, 0.5, EVERY_KIND, 0.5, 2, patience=4))
        assert_law(chains.read(), case)
        assert moved > 0.2


def test_a_pass_that_cannot_end_is_undone():
    problem = as_problem(kempe.Graph(2, []), 2, quotas=1, weights={0: 1e99})
    setting = Setting(passes_of(problem)[0], 1.0, np.eye(4)[0], 1, 4, patience=20)
    chains = PenaltyChains(problem, np.tile([0, 1], (32, 1)), KEY, (setting,))
    chains.advance(2, Runtime())
    assert (chains.read() == [0, 1]).all()
    assert chains.work > 32 * 20 * chains.step_work
