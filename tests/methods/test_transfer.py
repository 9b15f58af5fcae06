"""The transfer-matrix method at sizes past brute force, against formulas and plain recursions."""

import math
from collections import Counter

import numpy as np
import pytest
from oracle import SIGNIFICANCE, pooled_p_value

import kempe
from kempe.generators import cycle, empty, grid
from kempe.io.problems import as_problem
from kempe.methods.base import Job
from kempe.methods.transfer import METHOD


def sequences(n, bounds):
    """How many sequences of n colors use each color within its bounds."""
    ways = Counter({0: 1})
    for low, high in bounds:
        longer = Counter()
        for used, count in ways.items():
            for k in range(low, min(high, n - used) + 1):
                longer[used + k] += count * math.comb(n - used, k)
        ways = longer
    return ways[n]


@pytest.mark.parametrize("seed", range(8))
def test_quotas_alone_are_counted_exactly(seed):
    rng = np.random.default_rng(seed)
    n, q = int(rng.integers(50, 300)), int(rng.integers(2, 7))
    sizes = rng.multinomial(n, rng.dirichlet([1] * q))
    ends = sizes[:, None] + rng.choice([0, 2, 40, n], (q, 2)) * [-1, 1]
    bounds = [tuple(pair) for pair in ends.clip(0).tolist()]
    counted = kempe.count(empty(n), q, quotas=dict(enumerate(bounds)), require="exact")
    assert counted.value == sequences(n, bounds)
    assert counted.log == pytest.approx(math.log(counted.value), rel=1e-12)


def test_large_quotas_are_counted_exactly():
    counted = kempe.count(empty(20_003), 20, quotas="equal")
    sizes = math.factorial(1000) ** 20 * 1001**3
    assert counted.value == math.comb(20, 3) * math.factorial(20_003) // sizes
    # Just over half of all the assignments give color 0 its half.
    counted = kempe.count(empty(10**5 + 1), 2, quotas={0: (50_001, None)})
    assert counted.exact
    assert counted.log == pytest.approx(10**5 * math.log(2), abs=1e-6)


def test_class_sizes_have_their_law():
    rows = kempe.sample(empty(400), 3, 5000, quotas={0: (150, 300)}, seed=1, method="rejection")
    ways = {k: math.comb(400, k) * 2 ** (400 - k) for k in range(150, 301)}
    expected = {k: 5000 * each / sum(ways.values()) for k, each in ways.items()}
    seen = Counter((rows.array == 0).sum(axis=1).tolist())
    assert pooled_p_value(seen, expected, 5000) > SIGNIFICANCE
    assert pooled_p_value(seen, {k + 1: x for k, x in expected.items()}, 5000) < SIGNIFICANCE


def test_strata_multiply():
    strata = {v: v % 3 for v in range(300)}
    counted = kempe.count(empty(300), 4, quotas="equal", balance=strata, require="exact")
    assert counted.value == sequences(100, [(25, 25)] * 4) ** 3


def test_runs_follow_their_recursion():
    ways = [0, 3, 9]
    while len(ways) <= 150:
        ways.append(2 * (ways[-1] + ways[-2]))
    assert kempe.count(empty(150), 3, max_run=2).value == ways[150]


def test_gaps_on_a_cycle_are_a_trace():
    apart = (abs(np.subtract.outer(range(8), range(8))) >= 3).astype(int).astype(object)
    assert kempe.count(cycle(31), 8, gap=3).value == np.linalg.matrix_power(apart, 31).trace()


def test_edges_with_quotas_match_a_listing():
    counts = [kempe.count(grid(4, 4), 4, quotas=4, method=m) for m in ("transfer", "listing")]
    assert counts[0].value == counts[1].value > 0


def test_too_many_totals_are_refused():
    strata = [dict(enumerate(row)) for row in np.random.default_rng(1).integers(4, size=(4, 300))]
    with pytest.raises(kempe.OutOfMemoryError, match="too many values"):
        kempe.count(empty(300), 4, balance=strata, method="transfer")


def test_uneven_loads_are_refused_before_a_run():
    loads = dict(enumerate(np.random.default_rng(1).integers(1, 10**6, 40).tolist()))
    with pytest.raises(kempe.OutOfMemoryError, match="too many values"):
        METHOD.sample(as_problem(empty(40), 4, quotas="equal", loads=loads), Job(6e10))
