"""Hidden bottlenecks with soft edges and weights. benchmarks/traps.py runs more seeds."""

import math
from dataclasses import replace

import numpy as np
import pytest
import traps
from potts_oracle import Potts, random_potts

import kempe
from kempe.methods.estimation.annealing import anchors
from kempe.model.making import make_problem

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
@pytest.mark.slow
def test_each_is_right_or_refused(task, method, monkeypatch):
    monkeypatch.setattr("kempe.planning.advice._remedies", lambda *_: ())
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


@pytest.mark.slow
def test_light_colors_that_avoid_a_cold_clash_are_found():
    """Weights from 1e-300 to 1e300 pay for a clash until it is far too cold for a chain to move."""
    rng, case = np.random.default_rng(7), random_potts(7, hard=0.15)
    weights = {
        v: {c: w * 10.0 ** rng.choice([-300, 0, 300]) for c, w in row.items()}
        for v, row in case.weights.items()
    }
    case = replace(case, weights=weights, beta=1000.0)
    graph, options = kempe.Graph(case.n, case.edges), {"method": "annealing", "seed": 1}
    assert kempe.count(graph, 3, **options, **case.model).log == pytest.approx(case.log_z, abs=0.1)
    rows = kempe.sample(graph, 3, 20, **options, **case.model).array
    assert (rows == case.states[case.chances.argmax()]).all()
    # The heaviest assignment meets this quota exactly.
    bounded = kempe.count(graph, 3, quotas={0: 2}, **options | {"seed": 2}, **case.model)
    assert bounded.log == pytest.approx(case.log_z, abs=0.1)


@pytest.mark.parametrize("seed", range(3))
def test_anchors_keep_every_weight(seed):
    case = random_potts(seed, q=4, beta=5.0)
    plain, log_scale = anchors.anchored(make_problem(kempe.Graph(6, case.edges), 4, **case.model))
    rows = np.hstack([case.states, np.tile(np.arange(4), (len(case.states), 1))])
    assert plain.log_weight_of_each(rows) + log_scale == pytest.approx(
        case.log_weights(case.states)
    )
    assert plain.allowed()[np.arange(10), rows].all()
    assert (
        plain.list_sizes.tolist() == [len(case.lists.get(v, range(4))) for v in range(6)] + [1] * 4
    )
