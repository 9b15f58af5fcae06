"""Every rule, alone and in random mixtures with the rest of the model, against brute force."""

import math
from itertools import permutations, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from potts_oracle import assert_law
from rule_oracle import KINDS, random_ruled

import kempe
from kempe.io.problems import as_problem
from kempe.methods.base import Job
from kempe.methods.rejection import shuffles, tables
from kempe.model.faults import find_faults
from kempe.runtime import Runtime

PLAIN = {"beta": math.inf, "weighted": False, "listed": False}
HARD = {"beta": math.inf}
mixtures = st.builds(
    random_ruled,
    st.integers(0, 10**6),
    st.sets(st.sampled_from(KINDS), min_size=1, max_size=4),
    n=st.integers(3, 7),
    q=st.integers(2, 4),
    edges=st.sampled_from([0, 0.3, 1]),
    beta=st.sampled_from([math.inf, math.inf, 0.7]),
    weighted=st.booleans(),
    listed=st.booleans(),
)


def call(function, case, *arguments, **options):
    graph = kempe.Graph(case.n, case.edges)
    return function(graph, case.q, *arguments, **case.keywords(kempe.Rule), **options)


def with_states(kinds, **options):
    """The first case in which the rules leave some of the states, but not all."""
    for seed in range(100):
        case, free = (random_ruled(seed, each, **options) for each in (kinds, ()))
        if 30 <= len(case.states) < 0.8 * len(free.states):
            return case
    raise AssertionError(kinds)


@given(mixtures)
def test_counts_marginals_and_listings(case):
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


@pytest.mark.parametrize("method", ["listing", "transfer"])
@given(mixtures)
@settings(max_examples=100)
def test_each_exact_method_counts(method, case):
    problem = call(as_problem, case)
    if method == "transfer" and (problem.has_soft_edges or not problem.has_rules):
        return
    counted = call(kempe.count, case, method=method)
    assert counted.log == pytest.approx(case.log_z)
    assert counted.weighted or counted.value == len(case.states)
    if counted:
        assert call(kempe.marginals, case, method=method).array == pytest.approx(case.marginals)


@given(mixtures)
def test_faults_are_found_in_just_the_assignments_of_weight_0(case):
    rows = np.array(list(product(range(case.q), repeat=case.n)), np.uint8)
    problem, good = call(as_problem, case), case.log_weights(rows) > -math.inf
    assert find_faults(problem, rows[good]).count == 0
    faults = find_faults(problem, rows[~good])
    assert faults.colorings == (~good).sum()
    assert len(faults.first) == min(faults.count, 10)


@given(mixtures)
def test_a_search_finds_a_state_if_there_is_one(case):
    if len(case.states):
        found = call(kempe.color, case, seed=1, budget=0.01)
        assert case.log_weights(found.array[None]) > -math.inf
    else:
        with pytest.raises(kempe.NoColoringError):
            call(kempe.color, case, seed=1)


@given(mixtures.filter(lambda case: case.beta == math.inf and not case.weights))
def test_counts_up_to_renaming(case):
    classes = call(as_problem, case).color_classes
    renamings = [
        p for p in map(np.array, permutations(range(case.q))) if (classes[p] == classes).all()
    ]
    states = set(map(tuple, case.states.tolist()))
    orbits = {frozenset(tuple(p[list(state)].tolist()) for p in renamings) for state in states}
    assert set().union(*orbits) == states
    assert call(kempe.count, case, up_to_renaming=True).value == len(orbits)
    assert len(list(call(kempe.colorings, case, up_to_renaming=True))) == len(orbits)


CASES = {kind: ([kind], {**PLAIN, "n": 6, "q": 3 + (kind == "gap")}) for kind in KINDS} | {
    "a plate": (["quotas", "balance", "together"], {**HARD, "n": 8, "edges": 0.2}),
    "strata": (["quotas", "balance", "pooled"], {**PLAIN, "n": 9, "q": 2, "edges": 0}),
    "trials": (["quotas", "max_run", "apart"], {**PLAIN, "n": 8, "edges": 0}),
    "channels": (["gap", "pooled", "loads"], {**HARD, "n": 6, "q": 5}),
    "soft": (["together", "gap", "balance", "rules"], {"q": 4}),
}


@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize("method", ["auto", "listing", "transfer", "rejection"])
def test_rows_have_the_law(name, method):
    case = with_states(CASES[name][0], **CASES[name][1])
    problem = call(as_problem, case)
    if method not in ("auto", "listing") and not problem.has_rules:
        method = "treewidth"
    if method == "transfer" and problem.has_soft_edges:
        with pytest.raises(kempe.BudgetError):
            call(kempe.sample, case, method=method)
        return
    assert_law(call(kempe.sample, case, 30_000, method=method, seed=1, threads=1).array, case)


@pytest.mark.slow
@pytest.mark.parametrize("name", [*(k for k in KINDS if k not in ("together", "apart")), "trials"])
def test_the_penalty_chain_has_the_law(name):
    case = with_states(CASES[name][0], **CASES[name][1])
    assert_law(call(kempe.sample, case, 30_000, method="penalty", seed=1, threads=1).array, case)


@pytest.mark.parametrize("name", ["balance", "gap", "pooled", "a plate", "soft"])
def test_rejection_estimates_the_count(name):
    case = with_states(CASES[name][0], **CASES[name][1])
    counted = call(kempe.count, case, method="rejection", rel_error=0.02, seed=1)
    assert counted.log == pytest.approx(case.log_z, abs=0.04)


@pytest.mark.parametrize("side", [shuffles, tables])
@pytest.mark.parametrize(
    ("seed", "kinds", "options"),
    [(seed, ["quotas"], PLAIN) for seed in range(4)]
    + [(4, ["quotas", "max_run"], {}), (5, ["quotas", "gap"], HARD), (6, ["pooled"], {})],
)
def test_both_kinds_of_proposals(side, seed, kinds, options):
    case, size = random_ruled(seed, kinds, q=4 + ("gap" in kinds), n=6, **options), 40_000
    offer = side.offer(call(as_problem, case), Job(1e10))
    proposals = offer.run(np.uint64(1), 1e10, Runtime())
    kept = proposals.attempt(np.uint64(2), 10**7, size, Runtime())
    assert_law(kept.rows, case)
    log = proposals.log_total(Runtime()) + math.log(len(kept.rows) / kept.tries)
    assert log == pytest.approx(case.log_z, abs=4 / math.sqrt(len(kept.rows)))
