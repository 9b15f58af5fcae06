"""The randomization test, against enumeration and SciPy, and its level by simulation."""

import math
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import kempe
from kempe import KempeError
from kempe.generators import grid
from kempe.randomization import one_way_f, randomization_test

KITE = [(0, 1), (1, 2), (2, 0), (2, 3), (3, 4), (4, 5)]
LAYOUT = dict(enumerate("abcabc"))
OUTCOMES = dict(enumerate([3.1, 4.0, 9.5, 2.2, 6.3, 7.0]))


def scipy_f(colors, outcomes):
    return stats.f_oneway(*(outcomes[colors == color] for color in set(colors))).statistic


@pytest.mark.parametrize("lost", [None, 1])
def test_the_p_value_is_that_of_all_layouts(lost):
    kept = [v for v in range(6) if v != lost]
    outcomes = np.array([OUTCOMES[v] for v in kept])

    def exact_p(edges):
        rows = [row for row in product("abc", repeat=6) if sorted(row) == list("aabbcc")]
        rows = [LAYOUT, *(row for row in rows if all(row[u] != row[v] for u, v in edges))]
        observed, *null = (scipy_f(np.array([row[v] for v in kept]), outcomes) for row in rows)
        return observed, np.mean(np.array(null) >= observed - 1e-9)

    given = OUTCOMES | ({} if lost is None else {lost: None})
    test = randomization_test(KITE, list("abc"), LAYOUT, given, 20_000, seed=1, quotas="equal")
    observed, p = exact_p(KITE)
    assert (test.statistic, test.missing) == (pytest.approx(observed), 6 - len(kept))
    assert test.pvalue == pytest.approx(p, abs=0.012)
    # A test that forgot the edges would be told apart.
    assert test.pvalue != pytest.approx(exact_p([])[1], abs=0.012)
    assert (test.null.shape, test.guarantee.level) == ((20_000,), "exact")


def test_f_equals_scipys_at_any_scale():
    rng = np.random.default_rng(1)
    rows, outcomes = rng.integers(5, size=(40, 9)) * 7, rng.normal(size=9)
    expected = [scipy_f(row, outcomes) for row in rows]
    for moved in (outcomes, 1e200 * outcomes, 1e-200 * outcomes, outcomes + 1e6):
        assert one_way_f(rows, moved) == pytest.approx(expected, rel=1e-6)
    degenerate = np.array([[0, 0, 0, 1, 1, 1], [0] * 6, range(6)])
    assert one_way_f(degenerate, np.repeat([0.1, 0.7], 3)).tolist() == [math.inf, 0, 0]


@pytest.mark.parametrize("outcomes", [[0.1] * 6, [0.1, 0.2, 0.3, 0.5, 0.4, 0.3]])
def test_ties_count_against_the_hypothesis_of_an_effect(outcomes):
    # Each color has the same mean, so no layout has a smaller F but by rounding.
    given = dict(enumerate(outcomes))
    assert randomization_test(KITE, list("abc"), LAYOUT, given, 99, quotas="equal").pvalue == 1


def test_the_level_holds_where_the_f_table_fails():
    field, rng, trials = grid(3, 4, diagonals=True), np.random.default_rng(2), 300
    layouts = kempe.sample(field, 5, trials, seed=3)
    apart = np.abs(field.positions[:, None] - field.positions).sum(axis=2)
    soils = rng.multivariate_normal(np.zeros(12), 0.9**apart, trials)
    ours, tables = [], []
    for seed, (layout, soil) in enumerate(zip(layouts, soils, strict=True)):
        test = randomization_test(field, 5, layout, dict(enumerate(soil)), 19, seed=seed)
        used = len(set(layout.values()))
        ours.append(test.pvalue <= 0.25)
        tables.append(stats.f.sf(test.statistic, used - 1, 12 - used) <= 0.25)
    assert stats.binomtest(sum(ours), trials, 0.25).pvalue > 0.01
    assert stats.binomtest(int(sum(tables)), trials, 0.25).pvalue < 0.01


def test_a_statistic_of_ones_own_gets_names_and_no_missing_outcome():
    def c_less_a(colors, outcomes):
        assert len(colors) == len(outcomes) == 3
        return outcomes[colors == "c"].sum() - outcomes[colors == "a"].sum()

    outcomes = pd.Series([3, math.nan, "9,5", "NA", "6,5"])
    test = randomization_test(KITE, list("abc"), LAYOUT, outcomes, 50, c_less_a, seed=1)
    assert (test.statistic, test.missing) == (6.5, 3)
    assert test.pvalue == (1 + (test.null >= 6.5).sum()) / 51


def test_yes_and_no_are_outcomes():
    died = {vertex: value > 5 for vertex, value in OUTCOMES.items()}
    test = randomization_test(KITE, list("abc"), LAYOUT, died, 9)
    assert test.statistic == pytest.approx(scipy_f(np.arange(6) % 3, np.array([0, 0, 1, 0, 1, 1])))


def test_the_layouts_own_seed_does_not_draw_it_again():
    field = grid(4, 4)
    layout, outcomes = kempe.sample(field, 5, seed=1)[0], {v: math.sin(v) for v in range(16)}
    tests = [randomization_test(field, 5, layout, outcomes, 1, seed=1) for _ in range(2)]
    assert tests[0].null[0] == tests[1].null[0] != tests[0].statistic


@pytest.mark.parametrize(
    ("changes", "complaint"),
    [
        ({"assignment": LAYOUT | {5: "b"}}, "cannot have given.*4 and 5 both"),
        ({"assignment": LAYOUT | {5: "a"}, "quotas": "equal"}, "cannot have given.*'a'"),
        ({"fixed": {0: "b"}}, "cannot have given"),
        ({"assignment": LAYOUT | {5: None}}, "5 has no color"),
        ({"assignment": LAYOUT | {5: "d"}}, "no color is named 'd'"),
        ({"assignment": list("abcabc")}, "must be .vertex: value"),
        ({"outcomes": OUTCOMES | {9: 1.0}}, "no vertex.* 9"),
        ({"outcomes": OUTCOMES | {2: "lodged"}}, "vertex 2 has 'lodged'"),
        ({"outcomes": OUTCOMES | {2: "nil"}}, "not a number"),
        ({"method": "search"}, "unchecked"),
        ({"outcomes": OUTCOMES | {2: math.inf}}, "not a number"),
        ({"outcomes": {0: 1.0}}, "at least two"),
        ({"outcomes": "yield"}, "'yield'"),
        ({"statistic": lambda *_: math.nan}, "NaN"),
        ({"require": "unchecked"}, "fair draws"),
        ({"size": 0}, "at least 1"),
    ],
)
def test_bad_input_is_named(changes, complaint):
    arguments = {"assignment": LAYOUT, "outcomes": OUTCOMES, "size": 9} | changes
    with pytest.raises(KempeError, match=complaint):
        randomization_test(iter(KITE), list("abc"), **arguments)
