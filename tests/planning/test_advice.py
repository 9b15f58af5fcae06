"""Refusals say what would work, and it does."""

from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from oracle import is_proper
from planning.bids import bidding, choose

import kempe
from kempe import generators
from kempe.elimination import memory
from kempe.errors import ChecksFailedError, NotApplicableError, OutOfMemoryError, TooExpensiveError
from kempe.planning import advice

DENSE = generators.gnp(70, 35, seed=1)


def refusal_of(function, *arguments, **options):
    with pytest.raises(kempe.BudgetError) as refusal:
        function(*arguments, seed=1, threads=1, **options)
    return refusal.value


def advice_that_works(function, graph, **options):
    """Follow each remedy of a refused call. Returns the refusal, and all of them in one dict."""
    refusal, advice = refusal_of(function, graph, **options), {}
    for remedy in refusal.remedies:
        assert function(graph, seed=1, **options | remedy)
        advice |= remedy
    return refusal, advice


@pytest.mark.parametrize("function", [kempe.sample, kempe.count])
@pytest.mark.slow
def test_the_fewest_colors_that_work_are_named(function):
    refusal, advice = advice_that_works(function, DENSE, colors=13, budget=0.002)
    assert f"With {advice['colors']} colors" in str(refusal)
    refusal_of(function, DENSE, advice["colors"] - 1, budget=0.002)


@pytest.mark.parametrize("function", [kempe.sample, kempe.count, kempe.marginals])
def test_the_least_budget_that_works_is_named(function):
    graph, options = generators.grid(8, 8), {"colors": 4, "method": "treewidth", "fixed": {0: 0}}
    graph = kempe.Graph(graph.n, graph.edges)
    refusal, advice = advice_that_works(function, graph, budget=1e-5, **options)
    assert isinstance(refusal, TooExpensiveError)
    refusal_of(function, graph, budget=advice["budget"] / 3, **options)


@pytest.mark.slow
def test_a_budget_that_only_memory_needs_is_named(monkeypatch):
    monkeypatch.setattr(memory, "_GIB", 2**14)
    monkeypatch.setattr(memory, "_BYTES_PER_WORK", memory._BYTES_PER_WORK / 2**16)
    monkeypatch.setattr("kempe.planning.advice._more_colors", lambda trials: [])
    options = {"colors": 4, "method": "treewidth", "require": "exact"}
    refusal, advice = advice_that_works(kempe.count, generators.grid(7, 7), **options)
    assert isinstance(refusal, OutOfMemoryError)
    assert 1 < advice["budget"] < 5


def test_a_smaller_change_whose_trial_was_cut_short_is_named_as_untested(monkeypatch):
    def offer(problem, job):
        needs = 1000 if problem.q < 6 else 20 if problem.q < 9 else 0.01
        return bidding("switching", "estimated", 0.01, needs, foresees=True).sample(problem, job)

    method = replace(bidding("switching", "estimated", 1), sample=offer)
    with pytest.raises(TooExpensiveError) as refusal:
        choose(monkeypatch, method, graph=nx.circulant_graph(30, [1, 3]))
    assert refusal.value.remedies == ({"colors": 9},)
    assert "With 9 colors this call succeeds; 6 colors may do too" in str(refusal.value)


def test_advice_for_a_count_up_to_renaming_holds_for_all_its_terms():
    """With more colors the plain count succeeds, but the terms with fewer are still refused."""
    options = {"colors": 5, "method": "switching", "budget": 1e-4}
    graph = generators.gnp(40, 10, seed=1)
    plain = advice_that_works(kempe.count, graph, **options)[1]["colors"]
    refusal_of(kempe.count, graph, **options | {"colors": plain}, up_to_renaming=True)
    advice_that_works(kempe.count, graph, up_to_renaming=True, **options)


def test_a_method_that_does_not_apply_names_one_that_does():
    refusal, advice = advice_that_works(kempe.sample, generators.cycle(9), colors=3, method="cftp")
    assert isinstance(refusal, NotApplicableError)
    assert advice["method"] == "auto"
    assert "budget" not in advice


def test_exact_marginals_that_are_out_of_reach_name_a_weaker_level():
    graph, options = generators.gnp(300, 10, seed=1), {"fixed": {0: 0}, "size": 50}
    _, advice = advice_that_works(kempe.marginals, graph, colors=15, require="exact", **options)
    assert advice["require"] == "estimated"


@pytest.mark.parametrize("function", [kempe.sample, kempe.count])
@pytest.mark.parametrize("loads", [None, {v: 100.5 + v for v in range(60)}])
@pytest.mark.slow
def test_a_slack_that_works_is_named(function, loads):
    options = {
        "colors": 6,
        "quotas": "equal",
        "loads": loads,
        "method": "rejection",
        "budget": 1e-4,
    }
    graph, slack = generators.gnp(60, 3, seed=1), "1%" if loads else 0
    refusal, advice = advice_that_works(function, graph, slack=slack, **options)
    assert "With slack=" in str(refusal)
    assert isinstance(advice["slack"], type(slack))


def test_more_colors_are_named_only_where_some_vertex_may_take_them():
    options = {"colors": list("abc"), "method": "cftp"}
    lists = dict.fromkeys(range(9), "abc") | {0: "ab"}
    lists = {vertex: list(colors) for vertex, colors in lists.items()}
    assert (
        "colors"
        not in advice_that_works(kempe.sample, generators.cycle(9), lists=lists, **options)[1]
    )
    refusal = refusal_of(kempe.sample, generators.cycle(9), fixed={0: "a"}, **options)
    (q,) = (remedy["colors"] for remedy in refusal.remedies if "colors" in remedy)
    assert kempe.sample(generators.cycle(9), list("abcdefghijk"[:q]), fixed={0: "a"}, method="cftp")


def test_a_proof_that_a_trial_finds_replaces_the_refusal():
    with pytest.raises(kempe.NoColoringError):
        kempe.sample(nx.mycielski_graph(4), 3, method="cftp")


def test_a_refusal_says_what_was_tried_and_what_would_work(monkeypatch):
    methods = [
        bidding("glauber", "diagnosed", 1),
        bidding("switching", "estimated", 1, fails=ChecksFailedError),
        bidding("cftp", "exact", 600),
    ]
    with pytest.raises(ChecksFailedError) as refusal:
        choose(monkeypatch, *methods, require="estimated")
    for words in ("it fell over", "about 10 min", "budget=12", 'require="diagnosed"'):
        assert words in str(refusal.value)


@pytest.mark.slow
def test_unchecked_rows_come_only_on_request_and_only_last():
    message = str(refusal_of(kempe.sample, DENSE, 13, 20, budget=0.002))
    assert 'require="unchecked"' in message
    assert "kempe.color" in message
    assert kempe.color(DENSE, 13, budget=0.01, seed=1).q == 13
    samples = kempe.sample(DENSE, 13, 20, budget=0.002, require="unchecked", seed=1)
    assert (samples.guarantee.level, samples.guarantee.tv) == ("unchecked", None)
    assert is_proper(samples.array, DENSE.edges)
    patterns = samples.array[:, :, None] == samples.array[:, None]
    assert len(np.unique(patterns, axis=0)) == 20
    assert kempe.sample(DENSE, 40, require="unchecked", seed=1).guarantee.level != "unchecked"
    assert "unchecked" not in str(
        refusal_of(kempe.count, DENSE, 13, budget=0.002, require="unchecked")
    )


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


@pytest.mark.parametrize(("least", "found"), [(1, [1]), (70, [70]), (100, [100]), (101, [])])
def test_a_remedy_past_the_last_doubling_is_found(least, found):
    remedies = advice._least("slack", int, lambda value: value >= least, 100)
    assert [remedy.value for remedy in remedies] == pytest.approx(found, rel=1 / 16)
