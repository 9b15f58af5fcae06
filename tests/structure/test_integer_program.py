"""The integer program against brute force."""

import math

import numpy as np
import pytest
from rule_oracle import KINDS, random_ruled

import kempe
from kempe.io.problems import as_problem
from kempe.model.sums import Source, Sums
from kempe.structure.integer_program import solve_integer_program


def test_it_finds_a_coloring_exactly_when_there_is_one():
    outcomes = []
    for seed in range(60):
        rng = np.random.default_rng(seed)
        kinds = [kind for kind in KINDS if kind != "together" and rng.random() < 0.4]
        case = random_ruled(seed, kinds, n=6, q=3, beta=math.inf, listed=seed % 2 == 0)
        try:
            problem = as_problem(kempe.Graph(case.n, case.edges), 3, **case.keywords(kempe.Rule))
        except kempe.NoColoringError:
            continue
        # A further rule makes many of them infeasible.
        bounds = np.array([[2, 0, 0]]), np.full((1, 3), 3)
        further = Sums.of(Source("a test"), [3], np.arange(3), bounds)
        found = solve_integer_program(problem.with_sums(Sums.joined([problem.sums, further])))
        valid = case.states[(case.states[:, :3] == 0).sum(axis=1) >= 2]
        assert not len(valid) if found is None else (valid == found).all(axis=1).any()
        outcomes.append(found is None)
    assert 10 < sum(outcomes) < len(outcomes) - 10


def test_a_large_program_is_refused():
    with pytest.raises(kempe.BudgetError, match="too large"):
        solve_integer_program(as_problem(kempe.Graph(3000, []), 1000, quotas=3))
