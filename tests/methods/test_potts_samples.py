"""Default and diagnosed answers with soft edges and weights, against brute force."""

from dataclasses import replace

import numpy as np
import pytest
from potts_oracle import assert_law, random_potts

import kempe


def graph_of(model):
    return kempe.Graph(model.n, model.edges)


@pytest.mark.parametrize("method", ["listing", "annealing"])
def test_weights_are_not_rounded_away_beside_a_forced_clash(method):
    triangle, model = [(0, 1), (1, 2), (2, 0)], {"weights": {0: {0: 3}}, "method": method}
    samples = kempe.sample(triangle, 2, 2000, beta=1e7, seed=1, **model)
    assert (samples.array[:, 0] == 0).mean() == pytest.approx(0.75, abs=0.04)
    with pytest.raises(kempe.BudgetError, match="floats cannot compare"):
        kempe.sample(triangle, 2, 2000, beta=1e16, seed=1, budget=0.05, **model)


@pytest.mark.parametrize(
    ("method", "model"),
    [
        ("glauber", random_potts(1, hard=0)),
        ("glauber", random_potts(2, q=2, beta=2.0, hard=0, weighted=False, listed=False)),
        ("glauber", random_potts(4, n=5, q=5, hard=0.4)),
        ("kempe", random_potts(5, hard=0.5, listed=False)),
    ],
)
def test_diagnosed_samples(method, model, monkeypatch):
    monkeypatch.setattr("kempe.chains.certificates.influence_sweeps", lambda *_: None)
    samples = kempe.sample(graph_of(model), model.q, 120_000, method=method, seed=1, **model.model)
    assert samples.guarantee.level == "diagnosed"
    assert_law(samples.array, model)


@pytest.mark.parametrize("seed", range(25))
def test_fixed_vertices_become_weights(seed):
    rng, model = np.random.default_rng(seed), random_potts(seed, hard=0.4)
    fixed = {v: [int(rng.integers(3))] for v in rng.permutation(6)[: 1 + seed % 6].tolist()}
    model = replace(model, lists=model.lists | fixed)
    arguments = graph_of(model), model.q
    assert kempe.count(*arguments, **model.model).log == pytest.approx(model.log_z)
    if len(model.states):
        assert kempe.marginals(*arguments, **model.model).array == pytest.approx(model.marginals)
        rows = kempe.sample(*arguments, 4000, seed=1, **model.model).array
        shares = (rows[:, :, None] == np.arange(3)).mean(axis=0)
        assert shares == pytest.approx(model.marginals, abs=0.04)
        assert (model.log_weights(rows) > -np.inf).all()
