"""Refusals say what would work, and it does."""

import re

import numpy as np
import pytest
from oracle import is_proper

import kempe
from kempe import generators

DENSE = generators.gnp(70, 35, seed=1)


def refusal_of(function, *arguments, **options):
    with pytest.raises(kempe.BudgetError) as refusal:
        function(*arguments, seed=1, threads=1, **options)
    return str(refusal.value)


@pytest.mark.parametrize("function", [kempe.sample, kempe.count])
def test_the_number_of_colors_that_a_refusal_names_works(function):
    message = refusal_of(function, DENSE, 13, budget=0.01)
    assert "budget=" not in message
    q = int(re.search(r"With (\d+) colors", message)[1])
    assert 13 < q < 50
    assert function(DENSE, q, budget=0.01, seed=1).guarantee.level != "unchecked"


def test_the_budget_that_a_refusal_names_works():
    graph, options = generators.grid(9, 9), {"require": "exact", "method": "treewidth"}
    message = refusal_of(kempe.count, graph, 4, budget=2e-5, **options)
    budget = float(re.search(r"budget=([\d.e-]*\d)", message)[1])
    assert kempe.count(graph, 4, budget=budget, **options).exact


def test_unchecked_rows_come_only_on_request_and_only_last():
    message = refusal_of(kempe.sample, DENSE, 13, 20, budget=0.01)
    assert 'require="unchecked"' in message
    assert "kempe.color" in message
    assert kempe.color(DENSE, 13, budget=0.01, seed=1).q == 13
    samples = kempe.sample(DENSE, 13, 20, budget=0.01, require="unchecked", seed=1)
    assert (samples.guarantee.level, samples.guarantee.tv) == ("unchecked", None)
    assert is_proper(samples.array, DENSE.edges)
    patterns = samples.array[:, :, None] == samples.array[:, None]
    assert len(np.unique(patterns, axis=0)) == 20
    assert kempe.sample(DENSE, 40, require="unchecked", seed=1).guarantee.level != "unchecked"
    assert "unchecked" not in refusal_of(kempe.count, DENSE, 13, budget=0.01, require="unchecked")


def test_unchecked_rows_keep_the_lists():
    lists = {v: range(v % 3, 14) for v in range(DENSE.n)}
    samples = kempe.sample(DENSE, 14, 5, lists=lists, method="search", require="unchecked", seed=1)
    assert is_proper(samples.array, DENSE.edges)
    assert (samples.array >= np.arange(DENSE.n) % 3).all()


def test_explain_says_when_it_cannot_tell():
    doubtful = kempe.explain(DENSE, 13)
    assert not doubtful.certain
    assert "only a run can tell" in str(doubtful)
    assert kempe.explain(generators.grid(5, 5), 4).certain


def test_a_gpu_that_goes_unused_is_mentioned(monkeypatch):
    monkeypatch.setattr("kempe.runtime.settings._check_gpu", lambda: None)
    with pytest.warns(UserWarning, match="the GPU is not used"):
        kempe.sample(generators.cycle(5), 4, device="cuda")
