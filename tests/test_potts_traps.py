"""Hidden bottlenecks with soft edges and weights. benchmarks/traps.py runs more seeds."""

import math

import numpy as np
import pytest
import traps
from potts_oracle import Potts

WEIGHTS = np.array([[1, 2, 0.5], [1, 1, 3], [0.2, 1, 1], [1, 4, 1], [2, 1, 1]])


@pytest.mark.parametrize("beta", [0.7, math.inf])
def test_the_traps_answers_match_brute_force(beta):
    for trap in (
        traps.potts_groups([2, 1, 2, 1, 2], 4, beta, WEIGHTS),
        traps.potts_hub_pair({1: 1, 2: 2, 3: 2}, beta, WEIGHTS[0]),
    ):
        table = trap.model["weights"]
        rows = [table] * trap.n if isinstance(table, dict) else [dict(enumerate(r)) for r in table]
        case = Potts(trap.n, trap.edges, trap.q, beta, weights=dict(enumerate(rows)))
        assert trap.log == pytest.approx(case.log_z)
        assert trap.chances == pytest.approx(case.chances @ trap.event(case.states))


@pytest.mark.parametrize(
    ("task", "method"),
    [
        ("count", "auto"),
        ("count", "switching"),
        ("count", "annealing"),
        ("sample", "auto"),
        ("sample", "glauber"),
    ],
)
def test_each_is_right_or_refused(task, method, monkeypatch):
    monkeypatch.setattr("kempe.planning.advice.colors_that_work", lambda *_: None)
    cases = (
        (traps.weighted_hubs, 0),
        (traps.paid_clash, 0),
        (traps.light_color, 2),
        (traps.soft_groups, 1),
        (traps.weighted_groups, 2),
    )
    verdicts = [
        traps.verdict(
            family(np.random.default_rng(seed)), task, method=method, seed=1, budget=0.015
        )
        for family, seed in cases
    ]
    assert "wrong" not in verdicts
    assert verdicts.count("right") >= 2
