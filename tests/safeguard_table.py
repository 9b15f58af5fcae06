"""Each safeguard of the statistical methods, how to switch it off, and a trap that then goes wrong.

benchmarks/safeguards.py runs them all, and tests/evidence/test_safeguards.py the quick ones.
"""

import math
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from unittest import mock

import numpy as np
import traps

from kempe.chains.starts import random_starts
from kempe.evidence.pilot.observer import NO_PAIRS, Observer


@dataclass(frozen=True)
class Safeguard:
    """With `stand_in` in place of `target`, the trap of this seed gets a wrong answer."""

    target: str
    stand_in: object
    family: Callable
    task: str
    method: str
    seed: int = 0
    budget: float = 0.05

    def verdict(self, on):
        trap = self.family(np.random.default_rng(self.seed))
        options = {"method": self.method, "seed": self.seed, "budget": self.budget}
        switch = nullcontext() if on else mock.patch(f"kempe.{self.target}", self.stand_in)
        with switch, mock.patch("kempe.planning.advice._remedies", return_value=()):
            return traps.verdict(trap, self.task, **options)


def nothing(*_):
    return None


def nowhere(problem):
    return np.zeros(problem.n, bool)


def colors_only(problem, vertices, centers, *_):
    return Observer(problem, vertices, centers[:0])


def one_search(core, count, key, limit, runtime):
    return random_starts(core, 1, key, limit, runtime)


def confirm_at_once(check, others):
    check.agreeing = len(others)


CONDITIONS, ESTIMATION = "evidence.conditions", "methods.estimation"
BY_CHAIN, BY_SWITCHING = ("sample", "glauber"), ("count", "switching")

SAFEGUARDS = {
    "hot and cold starts": Safeguard(
        f"{CONDITIONS}.hot_and_cold.check", nothing, traps.crystal, *BY_CHAIN
    ),
    "hidden colorings": Safeguard(
        f"{CONDITIONS}.hidden_coloring.check", nothing, traps.planted, *BY_CHAIN, budget=1
    ),
    "irreducibility as run": Safeguard(
        f"{CONDITIONS}.irreducibility.check", nothing, traps.cold_kagome, *BY_CHAIN, 1, 0.15
    ),
    "unvisited colors": Safeguard(
        f"{CONDITIONS}.unvisited_colors.check", nothing, traps.restricted_hub, *BY_CHAIN, 0, 0.3
    ),
    "statistics that no renaming changes": Safeguard(
        "evidence.pilot.stages.Observer", colors_only, traps.close_call, *BY_CHAIN
    ),
    "tied pairs": Safeguard(
        "evidence.pilot.stages._tied_pairs",
        lambda *_: (NO_PAIRS, NO_PAIRS),
        traps.close_call_among_hubs,
        *BY_CHAIN,
        budget=0.3,
    ),
    "unlike starts on a bipartite core": Safeguard(
        "evidence.starts._unlike_cores",
        one_search,
        traps.lopsided_sides,
        "sample",
        "kempe",
        0,
        0.02,
    ),
    "the cross-check": Safeguard(
        f"{ESTIMATION}.cross_check.CrossCheck.find_refutation",
        confirm_at_once,
        traps.light_twins,
        *BY_SWITCHING,
        seed=7,
    ),
    "fresh runs for doubted cells": Safeguard(
        f"{ESTIMATION}.cross_check.CrossCheck._retest_cells",
        nothing,
        traps.close_call,
        "sample",
        "switching",
        seed=3,
    ),
    "suspects with many neighbors": Safeguard(
        "evidence.thresholds.HEAVY_DEGREE", math.inf, traps.listed_star, *BY_SWITCHING
    ),
    "suspects with common neighbors": Safeguard(
        "evidence.suspects._pulled_to_one_color", nowhere, traps.light_twins, *BY_SWITCHING, seed=7
    ),
    "particles for rare clashes": Safeguard(
        f"{ESTIMATION}.switching.factors._particles_for_clashes",
        lambda problem: 1,
        traps.paid_clash,
        *BY_SWITCHING,
        seed=25,
    ),
}
