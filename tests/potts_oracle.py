"""Brute force for soft edges and weights, and the test of fit. Nothing here imports kempe."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product

import numpy as np
from scipy.special import logsumexp
from scipy.stats import chi2

SIGNIFICANCE = 1e-4


@dataclass(frozen=True)
class Potts:
    """A small model on vertices 0 to n - 1. `weights` is {vertex: {color: w}}."""

    n: int
    edges: list
    q: int
    beta: float = math.inf
    couplings: dict = field(default_factory=dict)
    weights: dict = field(default_factory=dict)
    lists: dict = field(default_factory=dict)

    @property
    def model(self):
        """The keywords for kempe."""
        return {name: getattr(self, name) for name in ("beta", "couplings", "weights", "lists")}

    def energies(self, rows):
        """Each row's sum of the finite couplings of its clashing edges."""
        rows, total = np.asarray(rows), np.zeros(len(rows))
        for u, v in self.edges:
            if (coupling := self.couplings.get((u, v), 1.0)) < math.inf:
                total += coupling * (rows[:, u] == rows[:, v])
        return total

    def log_weights(self, rows):
        rows, total = np.asarray(rows), np.zeros(len(rows))
        for u, v in self.edges:
            coupling = self.couplings.get((u, v), 1.0)
            if coupling:
                cost = math.inf if coupling == math.inf else self.beta * coupling
                total[rows[:, u] == rows[:, v]] -= cost
        for v in range(self.n):
            weights = [self.weights.get(v, {}).get(c, 1.0) for c in range(self.q)]
            listed = self.lists.get(v, range(self.q))
            logs = [math.log(w) if w and c in listed else -math.inf for c, w in enumerate(weights)]
            total += np.array(logs)[rows[:, v]]
        return total

    @cached_property
    def states(self):
        """Every assignment of positive weight, in lexicographic order."""
        choices = [sorted(self.lists.get(v, range(self.q))) for v in range(self.n)]
        rows = np.array(list(product(*choices)), int).reshape(-1, self.n)
        return rows[self.log_weights(rows) > -math.inf]

    @cached_property
    def log_z(self):
        return float(logsumexp(self.log_weights(self.states))) if len(self.states) else -math.inf

    @cached_property
    def chances(self):
        """The chance of each of `states`."""
        return np.exp(self.log_weights(self.states) - self.log_z)

    @property
    def marginals(self):
        return np.array([np.bincount(column, self.chances, self.q) for column in self.states.T])

    @property
    def mean_energy(self):
        return float(self.chances @ self.energies(self.states))

    def draw(self, size, seed=0):
        """Exact independent rows."""
        chances = self.chances / self.chances.sum()
        return self.states[np.random.default_rng(seed).choice(len(chances), size, p=chances)]

    @property
    def slightly_wrong(self):
        """The control: beta off by a tenth or, with only hard edges, one weight off by a fifth."""
        if 0 < self.beta < math.inf and self.energies(self.states) @ self.chances > 0.01:
            return replace(self, beta=1.1 * self.beta)
        vertex, color = divmod(int(np.abs(self.marginals - 0.5).argmin()), self.q)
        row = self.weights.get(vertex, {})
        row = {**row, color: row.get(color, 1.0) / 1.2}
        return replace(self, weights={**self.weights, vertex: row})


def random_potts(seed, n=6, q=3, beta=0.9, hard=0.2, weighted=True, listed=True):
    """A lopsided model, with uneven couplings of which a share is hard. It may have no state."""
    rng = np.random.default_rng(seed)
    edges = [(u, v) for v in range(n) for u in range(v) if u == v - 1 or rng.random() < 2.5 / n]
    couplings = {e: math.inf if rng.random() < hard else rng.uniform(0.3, 2.0) for e in edges}
    weights = {v: dict(enumerate(rng.uniform(0.4, 2.5, q).tolist())) for v in range(n)}
    lists = {v: sorted(rng.permutation(q)[: max(2, q - 1)].tolist()) for v in range(0, n, 3)}
    return Potts(n, edges, q, beta, couplings, weights if weighted else {}, lists if listed else {})


def fit_p_value(rows, case):
    """The p-value that independent rows have the case's law; 0 if any has weight 0.

    It is the least of two chi-square tests, corrected for that: one on the states, with the rare
    ones pooled, and one on ten bins of states by weight, which sees a wrong beta much sooner.
    """
    rows = np.asarray(rows).astype(int)
    if rows.min() < 0 or rows.max() >= case.q or (case.log_weights(rows) == -math.inf).any():
        return 0.0
    shape = (case.q,) * case.n
    codes = np.ravel_multi_index(case.states.T, shape)
    places = np.searchsorted(codes, np.ravel_multi_index(rows.T, shape))
    order = np.argsort(case.chances, kind="stable")
    seen, expected = np.bincount(places, minlength=len(codes))[order], case.chances[order]
    expected = expected * len(rows)
    return min(1.0, 2 * min(_pooled(seen, expected, least) for least in (10, len(rows) / 10)))


def _pooled(seen, expected, least):
    """Chi-square over runs of states, each of which expects at least `least` rows."""
    starts, total = [0], 0.0
    for index, share in enumerate(expected[:-1].tolist()):
        total += share
        if total >= least:
            starts, total = [*starts, index + 1], 0.0
    if len(starts) > 1 and total + expected[-1] < least:
        starts.pop()
    seen, expected = np.add.reduceat(seen, starts), np.add.reduceat(expected, starts)
    statistic = ((seen - expected) ** 2 / expected).sum()
    return chi2.sf(statistic, len(starts) - 1) if len(starts) > 1 else 1.0


def assert_law(rows, case):
    """The rows pass a test that, at the same size, rejects `case.slightly_wrong`."""
    control = case.slightly_wrong.draw(len(rows))
    assert fit_p_value(control, case) < SIGNIFICANCE, "too few rows to see a bias"
    assert fit_p_value(rows, case) > SIGNIFICANCE
