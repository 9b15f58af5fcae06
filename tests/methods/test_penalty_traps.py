"""One seed of each family in rule_traps.py."""

import numpy as np
import pandas
import pytest
import rule_traps
from rule_traps import verdict

import kempe
from kempe.chains.penalty import engine
from kempe.planning import advice

# No chain crosses the bottlenecks of the others at every size.
MAY_BE_REFUSED = {"two_bands", "crowded_runs", "alternating_pools"}


@pytest.fixture(autouse=True)
def no_advice(monkeypatch):
    """Looking for a remedy would take longer than the refusal."""
    monkeypatch.setattr(advice, "_remedies", lambda *_: [])


def trap(family, seed=1):
    return family(np.random.default_rng(seed))


@pytest.mark.slow
@pytest.mark.parametrize("family", rule_traps.FAMILIES, ids=lambda family: family.__name__)
def test_the_penalty_chain_is_right(family):
    doubtful = family.__name__ in MAY_BE_REFUSED
    options = {"method": "penalty", "seed": 1, "budget": 0.02 if doubtful else 1}
    said = verdict(trap(family, 0 if doubtful else 1), "sample", **options)
    assert said == "right" or (doubtful and said == "refused")


@pytest.mark.slow
def test_annealing_counts_two_families():
    assert verdict(trap(rule_traps.two_families), "count", method="annealing", seed=1) == "right"


@pytest.mark.slow
def test_a_heavy_vertex_needs_its_block_trades(monkeypatch):
    monkeypatch.setattr(engine, "heavy_vertices", lambda problem: np.empty(0))
    options = {"method": "penalty", "seed": 1, "budget": 0.01}
    assert verdict(trap(rule_traps.heavy_vertex), "sample", **options) == "refused"


@pytest.mark.slow
def test_the_largest_patient_of_a_roster_does_not_freeze():
    """At the penalty that suits single samples, a patient with seven never changes plates."""
    rng = np.random.default_rng(1)
    traits, patients = rng.integers([2, 5, 60], size=(300, 3)), np.cumsum(rng.random(300) < 0.7) - 1
    sexes, sites, ages = traits[patients].T
    roster = {"id": range(300), "patient": patients, "sex": sexes, "site": sites, "age": ages}
    rules = {"quotas": "equal", "balance": ["sex", "site", "age:4"], "together": "patient"}
    graph = kempe.from_roster(pandas.DataFrame(roster))
    assert kempe.sample(graph, 4, method="penalty", seed=1, **rules).guarantee.level == "diagnosed"
