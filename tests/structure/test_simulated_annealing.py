"""The annealer's running sums agree with a fresh computation, whatever moves it has made."""

import math
from itertools import count

import numpy as np
import pytest
from rule_oracle import random_ruled

import kempe
from kempe.io.problems import as_problem
from kempe.kernels.structure.annealing import SAVED, SearchOptions
from kempe.structure.annealing import Annealer
from kempe.structure.objectives import boltzmann_energy

RULES = ["quotas"], ["loads", "balance"], ["gap", "rules"], ["max_run", "pooled"], []


def case_with_choices(seed):
    """The first random problem, of this seed's kind, that has many valid assignments."""
    options = {"beta": math.inf} if seed % 2 else {}
    cases = (random_ruled(s, RULES[seed % 5], n=6, q=4, **options) for s in count(100 * seed))
    return next(case for case in cases if len(case.states) > 20)


@pytest.mark.parametrize("seed", range(20))
def test_the_saved_assignment_is_valid_and_has_the_saved_energy(seed):
    case = case_with_choices(seed)
    problem = as_problem(kempe.Graph(case.n, case.edges), case.q, **case.keywords(kempe.Rule))
    (start,), seen = case.draw(1, seed=1), set()
    annealer = Annealer(problem, boltzmann_energy(problem), start, np.uint64(seed))
    options, state = (
        SearchOptions(3.0, -math.inf, kempe_share=0.5, invalid_share=0.5),
        annealer.state,
    )
    for _ in range(30):
        list(annealer.run(options, 1e4))
        logs = problem.log_weight_of_each(np.array([start, state.saved]))
        assert state.levels[SAVED] == pytest.approx(logs[0] - logs[1], abs=1e-9)
        assert case.keeps_rules(state.saved[None]).all()
        assert (state.totals == problem.sums.totals(state.colors[None])[0]).all()
        seen.add(state.saved.tobytes())
    assert len(seen) > 1
