"""Each move and pass of the penalty chain keeps the law, against brute force."""

import math

import numpy as np
import pytest
from potts_oracle import assert_law, fit_p_value
from rule_oracle import Ruled, random_ruled

import kempe
from kempe.chains.penalty import dynamics
from kempe.chains.penalty.cooling import CoolingChains
from kempe.chains.penalty.dynamics import PenaltyDynamics
from kempe.chains.penalty.engine import PenaltyChains
from kempe.chains.penalty.passes import FORBIDDEN, heavy_vertices, scans_of
from kempe.evidence.annealing_path import AnnealingPath
from kempe.io.problems import as_problem
from kempe.model.faults import find_faults
from kempe.runtime import Runtime
from kempe.structure.first_coloring import valid_coloring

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
    "balance, no edges": random_ruled(3, ["quotas", "balance"], n=7, q=4, edges=0, **PLAIN),
    "short lists": Ruled(8, [(0, 1), (2, 5)], 6, lists=SHORT_LISTS, stated={"quotas": "equal"}),
}
cases = pytest.mark.parametrize("case", CASES.values(), ids=CASES)
ROWS, KEY = 30_000, np.uint64(1)
EVERY_KIND = np.full(4, 0.25)


def problem_of(case):
    return as_problem(kempe.Graph(case.n, case.edges), case.q, **case.keywords(kempe.Rule))


def chains_with(scan, problem, starts, key):
    chains = PenaltyChains(problem, starts, len(starts), key)
    chains.scans = (scan,)
    return chains


def after(case, scan, price, mix, patience, sweeps=1.0, passes=4):
    """Exact draws, after some passes. A low price and little patience make many be undone."""
    start = case.draw(ROWS, seed=1)
    scan = scan._replace(price=price, mix=mix, share=0.5, sweeps=sweeps, patience=patience)
    chains = chains_with(scan, problem_of(case), start, KEY)
    chains.advance(passes * case.n, Runtime())
    return chains, (chains.read() != start).any(axis=1).mean()


@cases
@pytest.mark.parametrize("kind", range(4), ids=["recolor", "trade", "Kempe", "Kempe trade"])
def test_each_move_keeps_the_law(case, kind):
    chains, moved = after(case, scans_of(problem_of(case))[0], 0.8, np.eye(4)[kind], 1.0)
    assert_law(chains.read(), case)
    assert moved > 0.02


@cases
def test_each_pass_keeps_the_law_and_the_totals(case):
    problem = problem_of(case)
    for scan in scans_of(problem):
        chains, moved = after(case, scan, 0.5, EVERY_KIND, 1.5)
        assert_law(chains.read(), case)
        assert moved > 0.02
        assert (chains.walkers.totals == problem.sums.totals(chains.read())).all()


def test_the_cases_have_every_kind_of_pass():
    problems = [problem_of(case) for case in CASES.values()]
    scans = [scan for each in problems for scan in scans_of(each)]
    assert any(scan.worm for scan in scans)
    assert any(scan.paired and FORBIDDEN in scan.factors for scan in scans)
    assert any(scan.strata.size and not scan.worm for scan in scans)
    assert any(heavy_vertices(each).size for each in problems)
    assert any(scan.paired and each.q % 2 for each in problems for scan in scans_of(each))
    assert any(each.sums.columns.size for each in problems)


def test_the_first_visit_after_a_fixed_time_would_be_biased():
    case = CASES["balance"]
    problem, rows, found = problem_of(case), case.draw(ROWS, seed=1), []
    scan = scans_of(problem)[0]._replace(price=0.2, mix=np.eye(4)[0], sweeps=4.0)
    while len(rows) > 100:
        chains = chains_with(scan, problem, rows, np.uint64(len(found)))
        chains.advance(case.n, Runtime())
        rows, scan = chains.read(), scan._replace(sweeps=1 / case.n)
        found.append(rows[valid := problem.keeps_rules(rows)])
        rows = rows[~valid]
    assert fit_p_value(np.concatenate(found), case) < 1e-6


@cases
def test_cooling_keeps_totals_and_energies_up_to_date(case):
    problem = AnnealingPath.of(problem_of(case)).softened
    chains = CoolingChains(problem, 3.0, False, case.draw(200, seed=1), 200, KEY)
    chains.beta = 0.1
    chains.advance(12 * case.n, Runtime())
    anew = CoolingChains(problem, 3.0, False, chains.read(), 200, KEY)
    assert (chains.walkers.totals == anew.walkers.totals).all()
    assert chains.energies() == pytest.approx(anew.energies(), abs=1e-9)
    assert not case.keeps_rules(chains.read().astype(int)).all()


def test_copies_of_one_chain_part_ways():
    problem = problem_of(case := CASES["quotas"])
    chains = CoolingChains(problem.at(1), 1.0, False, case.draw(50, seed=1), 50, KEY)
    chains.select(np.zeros(50, int))
    chains.advance(case.n, Runtime())
    assert len(np.unique(chains.read(), axis=0)) > 10


def test_equal_colorings_have_equal_energies():
    """The diagnosis would take a chain's own rounding error for a memory of its past."""
    case = CASES["runs, pools, soft, weights, lists"]
    chains, _ = after(case, scans_of(problem_of(case))[0], 0.5, EVERY_KIND, 99.0, 9.0, 1)
    rows = np.column_stack([chains.read(), chains.energies()])
    assert len(np.unique(rows, axis=0)) == len(np.unique(rows[:, :-1], axis=0))


def test_many_colors_keep_the_law():
    """Past 64 colors, a recoloring draws from the list without a mask."""
    lists = {0: [0, 65, 69], 1: [0, 3, 65], 2: [3, 65, 69], 3: [0, 3, 69]}
    case = Ruled(4, [(0, 1)], 70, lists=lists, stated={"quotas": {0: (1, 1), 65: (0, 1)}})
    for scan in scans_of(problem_of(case)):
        chains, moved = after(case, scan, 0.5, EVERY_KIND, 3.0, 2.0)
        assert_law(chains.read(), case)
        assert moved > 0.2


def test_a_pass_that_cannot_end_is_undone():
    problem = as_problem(kempe.Graph(2, []), 2, quotas=1, weights={0: 1e99})
    scan = scans_of(problem)[0]._replace(price=1.0, mix=np.eye(4)[0], sweeps=4.0, patience=20.0)
    chains = chains_with(scan, problem, np.tile([0, 1], (32, 1)), KEY)
    chains.advance(2, Runtime())
    assert (chains.read() == [0, 1]).all()
    assert chains.work > 32 * 20 * chains.step_work


def test_passes_over_large_pools_keep_the_rules():
    """Only these prefetch, at places that must stay inside the pool."""
    groups = [{v: v // size % 3 for v in range(3000)} for size in (1, 10)]
    problem = as_problem(kempe.Graph(3000, [(0, 1)]), 2, quotas="equal", balance=groups)
    start = valid_coloring(problem, KEY, 1e9, Runtime())[None]
    for scan in scans_of(problem):
        chains = chains_with(scan._replace(patience=20.0), problem, start, KEY)
        chains.advance(problem.n, Runtime())
        assert problem.keeps_rules(chains.read()).all()
        assert (chains.read() != start).sum() > 100


def test_the_annealer_repairs_starts_that_the_chain_cannot(monkeypatch):
    lines = {"quotas": "equal", "balance": ["row", "column"]}
    problem = as_problem(kempe.generators.plate(384, diagonals=True), 12, **lines)
    starts = valid_coloring(problem.without_rules, KEY, 1e9, Runtime())[None]
    repaired = PenaltyDynamics(problem, np.zeros(0, int), False, 1e9).repaired
    rows, valid = repaired(starts, None, KEY, 1e9, Runtime())
    assert valid.all()
    assert not find_faults(problem, rows).count
    monkeypatch.setattr(dynamics, "repair", lambda *_: (work for work in ()))
    assert not repaired(starts, None, KEY, 1e9, Runtime())[1].any()
