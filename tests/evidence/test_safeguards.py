"""A trap goes wrong without its safeguard. benchmarks/safeguards.py runs the long ones too."""

import re
from unittest import mock

import numpy as np
import pandas as pd
import pytest
import traps
from safeguard_table import CONDITIONS, SAFEGUARDS, untraced

import kempe
from kempe.structure.integer_program import solve_integer_program

QUICK = [
    "cold starts",
    "unlike starts on a bipartite core",
    "suspects with many neighbors",
    "rounding of cold clashes",
    "annealed weights",
    "suspects held by rules",
    "counts among equal loads",
]
SLOW = [
    "statistics that no renaming changes",
    "planted starts",
    "planted starts in the core",
    "the cross-check",
    "suspects locked together",
    "the phase in which suspects agree",
    "hot starts",
    "counts where scopes overlap",
    "counts among equal preferences",
    "unvisited counts",
    "unvisited counts, for weighted runs",
    "heating from equilibrium",
    "particles for rare clashes",
    "particles for weights",
]


@pytest.mark.parametrize(
    "name", [*QUICK, *(pytest.param(name, marks=pytest.mark.slow) for name in SLOW)]
)
def test_a_trap_notices_that_the_safeguard_is_off(name):
    seed = SAFEGUARDS[name].noticing_seed()
    assert seed is not None
    assert SAFEGUARDS[name].verdict(seed, on=True) != "wrong"


def test_annealing_is_not_offered_where_rules_could_make_phases():
    trap = traps.never_both_at_night(np.random.default_rng(0))
    assert traps.verdict(trap, "count", method="annealing", seed=0, budget=0.05) == "refused"


@pytest.mark.slow
def test_chains_that_have_gathered_in_one_phase_do_not_pass_as_fast():
    """With this seed, all chains come to agree at the slow pair just as moves are added."""
    trap = traps.close_call_among_hubs(np.random.default_rng(0))
    with mock.patch("kempe.planning.advice._remedies", return_value=()):
        assert traps.verdict(trap, "sample", method="glauber", seed=0, budget=0.5) != "wrong"


@pytest.mark.slow
def test_the_energy_shows_the_slow_ordering_that_cluster_steps_hide_at_each_vertex():
    def relaxation():
        sides = kempe.generators.complete_bipartite(45, 3200)
        reason = kempe.sample(sides, 5, beta=0.0118, method="kempe", seed=1).guarantee.reason
        return float(re.search(r"in about (\S+) rounds", reason)[1])

    with mock.patch("kempe.evidence.pilot.stages._energies", untraced):
        by_vertices = relaxation()
    assert relaxation() > 2 * by_vertices


@pytest.mark.slow
def test_counts_that_rules_and_cliques_force_together_are_no_ground_for_refusal():
    """One site's females are whole litters of four, which fixes the count in all four cells."""
    litter = [v // 4 if v < 40 else v for v in range(160)]
    attributes = {"litter": litter, "sex": np.arange(160) // 40 % 2, "site": np.arange(160) // 80}
    roster = kempe.from_roster(pd.DataFrame({"id": range(160), **attributes}))
    model = {"quotas": "equal", "apart": "litter", "balance": ["sex", "site"]}
    with mock.patch(f"kempe.{CONDITIONS}.unvisited_counts.solve_integer_program") as solve:
        solve.side_effect = solve_integer_program
        samples = kempe.sample(roster, 4, method="penalty", seed=1, **model)
    assert samples.guarantee.level == "diagnosed"
    assert solve.called


def test_a_clash_that_lists_pay_for_is_counted():
    for seed in range(3):
        trap = traps.clash_paid_by_lists(np.random.default_rng(seed))
        assert traps.verdict(trap, "count", method="switching", seed=seed) == "right"
