"""Quotas and loads as part of the model: validation, symmetry, faults, and who refuses them."""

import pickle

import numpy as np
import pytest

import kempe
from kempe.errors import InputError
from kempe.io.problems import as_problem
from kempe.model.faults import find_faults
from kempe.model.problem import Feature

PATH = [("a", "b"), ("b", "c"), ("c", "d"), ("d", "e")]
CROPS = ["oats", "rye", "peas"]


@pytest.mark.parametrize(
    ("model", "lows", "highs"),
    [
        ({"quotas": "equal"}, [1, 1, 1], [2, 2, 2]),
        ({"quotas": "equal", "loads": {"a": 5.0}}, [3, 3, 3], [3, 3, 3]),
        ({"quotas": (1, 3)}, [1, 1, 1], [3, 3, 3]),
        ({"quotas": 2}, [2, 2, 2], [2, 2, 2]),
        ({"quotas": {"rye": 2, "peas": (1, None)}}, [0, 2, 1], [5, 2, 5]),
        ({"quotas": {"rye": (0, 99)}}, [], []),
    ],
)
def test_quotas_become_bounds(model, lows, highs):
    problem = pickle.loads(pickle.dumps(as_problem(PATH, CROPS, **model)))
    assert (problem.sums.lows.ravel().tolist(), problem.sums.highs.ravel().tolist()) == (
        lows,
        highs,
    )
    assert (Feature.SUMS in problem.features) == bool(lows)


@pytest.mark.parametrize(
    ("model", "words"),
    [
        ({"quotas": "even"}, 'must be "equal"'),
        ({"quotas": [2, 3]}, 'must be "equal"'),
        ({"quotas": {"ry": 2}}, "did you mean 'rye'"),
        ({"quotas": {"rye": 1.5}}, "color 'rye' must be a whole number"),
        ({"quotas": {"rye": -1}}, "at least 0"),
        ({"quotas": {"rye": (3, 2)}}, "low must not exceed high"),
        ({"quotas": True}, "whole number"),
        ({"loads": {"a": 2}}, "no quotas are given"),
        ({"quotas": 2, "loads": {"z": 2}}, "no vertex is named 'z'"),
        ({"quotas": 2, "loads": {"a": "many"}}, "vertex 'a' has 'many', which is not a number"),
        ({"quotas": 2, "loads": [1, 2]}, "loads must be"),
    ],
)
def test_bad_quotas_are_named(model, words):
    with pytest.raises(InputError, match=words):
        as_problem(PATH, CROPS, **model)


def test_quotas_tell_colors_apart_and_survive_hardening():
    assert as_problem(PATH, CROPS, quotas="equal").interchangeable
    problem = as_problem(PATH, CROPS, quotas={"rye": 2}, loads={"a": 2}, beta=1)
    assert not problem.interchangeable
    assert problem.color_classes[0] == problem.color_classes[2] != problem.color_classes[1]
    assert problem.hard.sums.has_loads
    assert problem.hard.quotas.lows.tolist() == [0, 2, 0]
    assert problem.without_rules.interchangeable


def test_no_part_inherits_quotas():
    with pytest.raises(ValueError, match="all its vertices together"):
        as_problem(PATH, 3, quotas="equal").restricted(np.arange(3))


def test_faults_name_broken_quotas():
    problem = as_problem(PATH, CROPS, quotas={"oats": (0, 2), "peas": 1})
    faults = find_faults(problem, np.array([[0, 1, 0, 1, 2], [0, 1, 0, 1, 0]], np.uint8))
    assert (faults.colorings, faults.count) == (1, 2)
    assert faults.first == [
        "sample 1: color 'oats' has 3 vertices, but its quota is at most 2",
        "sample 1: color 'peas' has 0 vertices, but its quota is exactly 1",
    ]


def test_colorings_keep_quotas():
    found = ["".join(c.values()) for c in kempe.colorings(PATH, ["x", "y"], quotas={"x": 2})]
    assert found == ["yxyxy"]


def test_theory_refuses_quotas_by_name():
    with pytest.raises(InputError, match="does not support quotas"):
        kempe.theory.state_space(PATH, 3, quotas="equal")
