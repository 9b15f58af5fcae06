"""Each safeguard of the statistical methods, how to switch it off, and a trap that then goes wrong.

benchmarks/safeguards.py runs them all, and tests/evidence/test_safeguards.py the quick ones.
"""

import math
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from unittest import mock

import numpy as np
import traps

from kempe.chains.starts import random_starts
from kempe.evidence.pilot.observer import NO_PAIRS, Observer
from kempe.evidence.strata import Stratum

_SEEDS = 12


@dataclass(frozen=True)
class Safeguard:
    """With `stand_in` in place of `target`, a trap of this family gets a wrong answer.

    Any change of a method moves its random numbers, so a few seeds from `seed` on are tried.
    """

    target: str
    stand_in: object
    family: Callable
    task: str
    method: str
    budget: float = 0.05
    seed: int = 0
    # Another safeguard that catches the same trap. It is off throughout.
    backed_by: str | None = None

    def verdict(self, seed, on):
        trap, off = self.family(np.random.default_rng(seed)), [self] * (not on)
        with ExitStack() as patches:
            patches.enter_context(mock.patch("kempe.planning.advice._remedies", return_value=()))
            for each in off + ([SAFEGUARDS[self.backed_by]] if self.backed_by else []):
                patches.enter_context(mock.patch(f"kempe.{each.target}", each.stand_in))
            options = {"method": self.method, "seed": seed, "budget": self.budget}
            options |= {"log_error": 1} if self.method == "integration" else {}
            return traps.verdict(trap, self.task, **options)

    def noticing_seed(self):
        """The first seed that is answered wrongly without the safeguard, or None."""
        seeds = range(self.seed, self.seed + _SEEDS)
        return next((seed for seed in seeds if self.verdict(seed, on=False) == "wrong"), None)


def nothing(*_):
    return None


def one(problem):
    return 1


def nowhere(problem):
    return np.zeros(problem.n, bool)


def colors_only(problem, vertices, centers, *_):
    return Observer(problem, vertices, centers[:0])


def no_pairs(*_):
    return NO_PAIRS, NO_PAIRS


def untraced(problem, chains):
    return np.empty((chains.chains, 0))


def unit_loads(members, amounts, colors):
    return Stratum(members, np.ones_like(amounts), colors)


def one_search(core, count, key, limit, runtime):
    return random_starts(core, 1, key, limit, runtime)


def confirm_at_once(check, others):
    check.agreeing = len(others)


CONDITIONS, STAGES = "evidence.conditions", "evidence.pilot.stages"
ESTIMATION, SWITCHING = "methods.estimation", "methods.estimation.switching"
CROSS_CHECK = f"{ESTIMATION}.cross_check.CrossCheck"
BY_CHAIN, BY_SWITCHING = ("sample", "glauber"), ("count", "switching")
BY_PENALTY = "sample", "penalty"

SAFEGUARDS = {
    "cold starts": Safeguard(f"{CONDITIONS}.hot_and_cold.check", nothing, traps.crystal, *BY_CHAIN),
    "hot starts": Safeguard(
        f"{CONDITIONS}.hot_and_cold._check_hot_starts",
        nothing,
        traps.paid_clash_among_decoys,
        *BY_SWITCHING,
        budget=10,
    ),
    "hidden colorings": Safeguard(
        f"{CONDITIONS}.hidden_coloring.check", nothing, traps.planted, *BY_CHAIN, budget=1
    ),
    "dense parts tested alone": Safeguard(
        "evidence.thresholds.DENSITY_STEP",
        math.inf,
        traps.planted_beside_a_looser_part,
        *BY_CHAIN,
        budget=0.15,
    ),
    "irreducibility as run": Safeguard(
        f"{CONDITIONS}.irreducibility.check", nothing, traps.cold_kagome, *BY_CHAIN, budget=0.15
    ),
    "unvisited colors": Safeguard(
        f"{CONDITIONS}.unvisited_colors.check", nothing, traps.restricted_hub, *BY_CHAIN, budget=0.3
    ),
    "statistics that no renaming changes": Safeguard(
        f"{STAGES}.Observer", colors_only, traps.close_call, *BY_CHAIN
    ),
    "tied pairs": Safeguard(
        f"{STAGES}._tied_pairs", no_pairs, traps.close_call_among_hubs, *BY_CHAIN, budget=0.5
    ),
    "the classes of hubs' colors": Safeguard(
        f"{STAGES}._MOST_MARKS", 0, traps.two_palettes, *BY_CHAIN, budget=0.1
    ),
    "counts where scopes overlap": Safeguard(
        "evidence.strata._STRATA", 0, traps.seesaw_of_groups, *BY_PENALTY, 0.3
    ),
    "counts among equal loads": Safeguard(
        "evidence.strata._STRATA", 0, traps.two_loads, *BY_PENALTY
    ),
    "counts among equal preferences": Safeguard(
        "evidence.strata.COLD_COST", math.inf, traps.ring_of_preferences, *BY_PENALTY
    ),
    "unvisited counts": Safeguard(
        f"{CONDITIONS}.unvisited_counts.check", nothing, traps.seesaw_of_small_groups, *BY_PENALTY
    ),
    "unvisited counts, for weighted runs": Safeguard(
        f"{CONDITIONS}.unvisited_counts.check",
        nothing,
        traps.alternating_days,
        "count",
        "annealing",
        0.1,
        seed=5,
    ),
    "counts by load": Safeguard(
        "evidence.strata.Stratum", unit_loads, traps.days_with_loads, *BY_PENALTY, 0.1
    ),
    "burn-in of a trial start": Safeguard(
        "evidence.trial_starts.BURN_IN", 0, traps.crowded_out, *BY_PENALTY, 0.1
    ),
    "planted starts in the core": Safeguard(
        "evidence.starts._pinned_in_core",
        nothing,
        traps.hubs_in_a_core,
        "count",
        "integration",
        0.1,
    ),
    "planted starts": Safeguard(
        "evidence.starts._MOST_PLANTED", 0, traps.many_hubs_in_accord, *BY_CHAIN
    ),
    "unlike starts on a bipartite core": Safeguard(
        "evidence.starts._unlike_cores",
        one_search,
        traps.lopsided_sides,
        "sample",
        "kempe",
        0.02,
        backed_by="planted starts in the core",
    ),
    "the cross-check": Safeguard(
        f"{CROSS_CHECK}.find_refutation", confirm_at_once, traps.tied_hubs, *BY_SWITCHING, seed=8
    ),
    "fresh runs for doubted cells": Safeguard(
        f"{CROSS_CHECK}._retest_cells", nothing, traps.close_call, "sample", "switching"
    ),
    "the phase in which suspects agree": Safeguard(
        f"{SWITCHING}.estimators.weigh_condensed_phase",
        nothing,
        traps.hubs_in_accord,
        *BY_SWITCHING,
        budget=0.1,
    ),
    "suspects with many neighbors": Safeguard(
        "evidence.thresholds.HEAVY_DEGREE", math.inf, traps.hubs_in_accord, *BY_SWITCHING
    ),
    "suspects pulled to one color": Safeguard(
        "evidence.suspects._pulled_to_one_color", nowhere, traps.light_listed_star, *BY_SWITCHING
    ),
    "suspects locked together": Safeguard(
        "evidence.thresholds.LOCKED_VERTICES", math.inf, traps.waves_on_a_strip, *BY_SWITCHING
    ),
    "suspects by the Bethe Hessian": Safeguard(
        "evidence.suspects._unstable",
        nowhere,
        traps.waves_on_a_tube,
        *BY_SWITCHING,
        budget=0.4,
        seed=6,
        backed_by="lower bounds",
    ),
    "lower bounds": Safeguard(
        "evidence.turn.Evidence.lower_bound",
        -math.inf,
        traps.waves_on_a_tube,
        *BY_SWITCHING,
        budget=0.4,
        seed=6,
        backed_by="suspects by the Bethe Hessian",
    ),
    "particles for many colors": Safeguard(
        f"{SWITCHING}.factors._particles_for_suspects", one, traps.light_listed_star, *BY_SWITCHING
    ),
    "particles for rare clashes": Safeguard(
        f"{SWITCHING}.factors._particles_for_clashes", one, traps.light_paid_clash, *BY_SWITCHING
    ),
    "particles for weights": Safeguard(
        f"{SWITCHING}.factors.particles_for_weights",
        one,
        traps.rival_ends_among_decoys,
        *BY_SWITCHING,
        budget=0.2,
    ),
    "rounding of cold clashes": Safeguard(
        f"{SWITCHING}.factors._WARM_COST",
        math.inf,
        traps.cold_path_among_decoys,
        *BY_SWITCHING,
        budget=0.2,
    ),
    "suspects held by rules": Safeguard(
        "evidence.suspects.held_by_rules", nowhere, traps.one_against_many_at_night, *BY_PENALTY
    ),
    "heating from equilibrium": Safeguard(
        "methods.integration.passes._restart",
        nothing,
        traps.hub_with_two_kinds_of_leaves,
        "count",
        "integration",
        budget=0.1,
    ),
    "the gap between cooling and heating": Safeguard(
        "methods.integration.passes.Passes.lag",
        0.0,
        traps.hub_with_two_kinds_of_leaves,
        "count",
        "integration",
        budget=0.1,
    ),
    "annealed weights": Safeguard(
        f"{ESTIMATION}.annealing.anchors.COLD_COST",
        math.inf,
        traps.extreme_weights,
        "count",
        "annealing",
    ),
}
