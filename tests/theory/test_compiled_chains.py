"""Each compiled kernel's law, against the matrix that claims to describe it."""

import numpy as np
import pytest
from oracle import LOPSIDED, LOPSIDED_4, LOPSIDED_LISTS, SIGNIFICANCE, Case
from theory import atlas

from kempe import Chain, theory

SINGLE = ["heat-bath", "metropolis", "kempe", "wsk"]
BLOCKS = [[0, 1, 2], [2, 3, 4], [5, 1]]
# Colors past 64 take other paths through the kernels.
WIDE = Case(6, LOPSIDED, 70, {v: [0, 63, 64, 69, 5 + v % 2][: 4 + v % 2] for v in range(6)})
CASES = {"equal": LOPSIDED_4, "lists": LOPSIDED_LISTS, "wide": WIDE}


class Setting:
    def __init__(self, case, dynamics, scan, blocks=BLOCKS):
        self.problem = atlas.graph_of(case), case.q
        self.rule = {"lists": case.lists, "dynamics": dynamics, "scan": scan}
        self.rule["blocks"] = blocks if dynamics == "block" else None
        self.space = theory.state_space(*self.problem, lists=case.lists)
        self.matrix = theory.transition_matrix(*self.problem, **self.rule)
        # The start from which the chain has the most places to go.
        self.start = int(np.diff(self.matrix.indptr).argmax())

    def chain(self, chains):
        start = self.space.array[self.start]
        return Chain(*self.problem, **self.rule, chains=chains, start=start, seed=1, threads=1)

    def states_after_one(self, chain):
        """Run for what the matrix describes: a step of a random scan, or a systematic sweep."""
        length = "steps" if self.rule["scan"] == "random" else "sweeps"
        return self.space.index(chain.run(**{length: 1}).array)

    def law(self):
        return self.matrix[[self.start]].toarray()[0]


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("dynamics", [*SINGLE, "block"])
@pytest.mark.parametrize("scan", ["random", "systematic"])
def test_many_chains_take_one_step_of_the_matrix(case, dynamics, scan):
    setting = Setting(CASES[case], dynamics, scan)
    states = setting.states_after_one(setting.chain(10_000 if dynamics == "block" else 200_000))
    atlas.assert_follows(states, setting.law(), setting.start)


@pytest.mark.parametrize("case", ["equal", "lists"])
@pytest.mark.parametrize("dynamics", [*SINGLE, "block"])
@pytest.mark.parametrize("scan", ["random", "systematic"])
def test_two_chains_walk_by_the_matrix(case, dynamics, scan):
    setting, rng = Setting(CASES[case], dynamics, scan), np.random.default_rng(0)
    chain, matrix = setting.chain(2), setting.matrix.toarray()
    path = np.array([setting.states_after_one(chain) for _ in range(2000)])
    before, after = path[:-1].ravel(), path[1:].ravel()
    # Each move's place in its row's law, with staying put first, is uniform on [0, 1).
    shifted = np.array([np.roll(row, -state) for state, row in enumerate(matrix)])

    def fit(after):
        column = (after - before) % len(matrix)
        chances = shifted[before, column]
        assert chances.min() > 0
        points = shifted.cumsum(axis=1)[before, column] - rng.random(before.size) * chances
        return atlas.fit((20 * points).astype(int), np.full(20, 1 / 20))

    assert fit(after) > SIGNIFICANCE
    assert fit(np.where(rng.random(before.size) < 0.3, before, after)) < SIGNIFICANCE


@pytest.mark.parametrize("dynamics", SINGLE)
def test_the_other_dynamics_are_told_apart(dynamics):
    setting = Setting(LOPSIDED_4, dynamics, "random")
    states = setting.states_after_one(setting.chain(20_000))
    for other in set(SINGLE) - {dynamics}:
        law = theory.transition_matrix(*setting.problem, dynamics=other).toarray()[setting.start]
        assert atlas.fit(states, law) < SIGNIFICANCE


@pytest.mark.parametrize("scan", ["random", "systematic"])
def test_default_blocks_are_those_of_the_chain(scan):
    setting = Setting(LOPSIDED_LISTS, "block", scan, blocks=None)
    states = setting.states_after_one(setting.chain(10_000))
    atlas.assert_follows(states, setting.law(), setting.start)
