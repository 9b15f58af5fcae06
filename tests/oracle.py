"""Brute force and the shared uniformity test. Nothing here imports kempe."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import chi2

PUBLIC_GRAPHS = Path(__file__).resolve().parents[2] / "shared" / "graphs"
needs_public_graphs = pytest.mark.skipif(
    not PUBLIC_GRAPHS.is_dir(), reason="the public graphs are not beside the checkout"
)
SIGNIFICANCE = 1e-4


def colorings(n, edges, q, lists=None):
    """Every proper coloring, as tuples in lexicographic order."""
    found = [()]
    for v in range(n):
        earlier = [min(edge) for edge in edges if max(edge) == v]
        choices = sorted((lists or {}).get(v, range(q)))
        found = [(*s, c) for s in found for c in choices if all(s[w] != c for w in earlier)]
    return found


@dataclass
class Case:
    """A small problem on vertices 0 to n - 1; its edges name them in that order."""

    n: int
    edges: list
    q: int
    lists: dict = field(default_factory=dict)

    @cached_property
    def colorings(self):
        return colorings(self.n, self.edges, self.q, self.lists)


# Graphs with little symmetry: on a symmetric one, many biased samplers pass.
HOUSE = [(0, 1), (1, 2), (2, 3), (0, 3), (2, 4), (3, 4)]
LOPSIDED = [(0, 1), (0, 2), (1, 2), (2, 3), (3, 4), (1, 4), (4, 5), (0, 5)]
HOUSE_4 = Case(5, HOUSE, 4)
LOPSIDED_4 = Case(6, LOPSIDED, 4)
LOPSIDED_LISTS = Case(6, LOPSIDED, 6, {0: [0, 1, 2, 5], 2: [1, 2, 3, 4], 3: [0, 4, 5], 5: [2]})


def uniformity_p_value(rows, support):
    """The chi-square p-value that the rows are uniform on `support`; 0 if any lies outside."""
    assert len(rows) >= 5 * len(support), "too few rows for a chi-square test"
    seen = Counter(map(tuple, np.asarray(rows).tolist()))
    if not seen.keys() <= set(support):
        return 0.0
    expected = len(rows) / len(support)
    statistic = sum((seen[state] - expected) ** 2 for state in support) / expected
    return chi2.sf(statistic, len(support) - 1) if len(support) > 1 else 1.0


def pooled_p_value(seen, expected, size):
    """The chi-square p-value of `size` draws. Rare outcomes are pooled with those not listed."""
    cells = [(seen[outcome], mean) for outcome, mean in expected.items() if mean >= 5]
    cells.append((size - sum(c for c, _ in cells), max(size - sum(m for _, m in cells), 1e-3)))
    statistic = sum((count - mean) ** 2 / mean for count, mean in cells)
    return chi2.sf(statistic, len(cells) - 1)


def biased_rows(support, size):
    """A control that is slightly off: a tenth of its rows favor half of the colorings."""
    rng = np.random.default_rng(0)
    ranges = np.where(rng.random(size) < 0.1, (len(support) + 1) // 2, len(support))
    return np.array(support)[rng.integers(ranges)]


def rows_needed(support):
    """Enough rows for the test to reject the biased control."""
    return max(10 * len(support), int(1200 * len(support) ** 0.5) + 3000)


def assert_uniform(rows, support):
    """The rows pass a test that, at the same size, rejects the biased control."""
    control = biased_rows(support, len(rows))
    assert uniformity_p_value(control, support) < SIGNIFICANCE, "too few rows to see a bias"
    assert uniformity_p_value(rows, support) > SIGNIFICANCE


def is_proper(rows, edges):
    rows, edges = np.atleast_2d(rows), np.asarray(edges, int).reshape(-1, 2)
    return bool((rows[:, edges[:, 0]] != rows[:, edges[:, 1]]).all())
