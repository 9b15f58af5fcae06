"""Hubs and cliques, case by case; and the splits nested in one another."""

import math
from concurrent.futures import ThreadPoolExecutor

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from oracle import HOUSE, LOPSIDED, LOPSIDED_4, LOPSIDED_LISTS, Case, is_proper
from reduction_checks import (
    assert_matches_brute_force,
    assert_samples_uniform,
    cases_on,
    glued,
    graph_of,
    marginals_of,
    prefer,
    small_graph,
    substituted,
)

import kempe
from kempe.methods import registry
from kempe.methods.base import Job
from kempe.model.problem import Problem
from kempe.model.results import Count, Guarantee
from kempe.planning import choosing
from kempe.reductions import clique, hubs
from kempe.reductions.cases import conditioned


def matches(case):
    assert_matches_brute_force(case)


def test_hubs_match_brute_force(monkeypatch):
    taken = prefer(monkeypatch, "hubs", depth=1)
    settings(max_examples=40)(given(cases_on(lambda rng: small_graph(rng, 3, 8, 0.5)))(matches))()
    assert taken.count(("hubs", 0)) > 60


@pytest.mark.parametrize(
    "case", [LOPSIDED_4, LOPSIDED_LISTS, Case(7, [*LOPSIDED, (2, 6)], 4, {4: [0, 1]})]
)
def test_samples_by_cases_are_uniform(case, monkeypatch):
    taken = prefer(monkeypatch, "hubs", depth=2)
    assert_samples_uniform(case)
    assert ("hubs", 1) in taken


def nested_graph(rng):
    def joined():
        inner = glued(rng, [small_graph(rng, 2, 3, 0.8) for _ in range(rng.integers(2, 4))])
        return substituted([(0, 1)], [inner, (int(rng.integers(1, 3)), [])])

    return joined() if rng.random() < 0.6 else glued(rng, [joined(), small_graph(rng, 2, 2, 1)])


@pytest.mark.parametrize(
    "names",
    [
        ("modules", "cut vertices", "cut tables"),
        ("cut vertices", "hubs", "modules"),
        ("cut tables", "modules", "hubs"),
        ("hubs", "cut tables", "modules"),
    ],
)
def test_nested_splits_match_brute_force(names, monkeypatch):
    taken = prefer(monkeypatch, *names, depth=2)
    # A hub over two houses that share a vertex: a join, with a cut vertex inside.
    houses = 9, [*HOUSE, *((u + 4, v + 4) for u, v in HOUSE)]
    matches(Case(*substituted([(0, 1)], [houses, (1, [])]), 4))
    settings(max_examples=12)(given(cases_on(nested_graph, 4, 4))(matches))()
    assert {(names[0], 0), (names[1], 1)} <= set(taken)


def test_nested_splits_are_uniform(monkeypatch):
    taken = prefer(monkeypatch, "cut tables", "modules", "hubs")
    _, edges = substituted([(0, 1)], [(3, [(0, 1), (1, 2)]), (2, [])])
    assert_samples_uniform(
        Case(7, [*edges, (0, 5), (5, 6), (6, 0)], 4, {6: [0, 1], 3: [0, 1, 2], 5: [1, 3]})
    )
    assert {("cut tables", 0), ("modules", 1), ("hubs", 2)} <= set(taken)


@pytest.mark.parametrize("name", ["cut vertices", "cut tables", "modules", "hubs"])
def test_samplers_give_the_same_rows_on_workers(name, monkeypatch):
    taken = prefer(monkeypatch, name, depth=1)
    edges = [*HOUSE, (4, 5), (4, 6), (5, 7), (6, 7)]
    options = {"lists": {0: [0, 1]} | ({7: [1, 2]} if name == "cut tables" else {}), "seed": 1}
    with ThreadPoolExecutor(1) as pool:
        local, remote = (kempe.sample(edges, 4, 9, executor=x, **options) for x in (None, pool))
    assert np.array_equal(local.array, remote.array)
    assert (name, 0) in taken


def test_hubs_over_a_graph_that_is_exact_without_them():
    rng = np.random.default_rng(0)
    n, edges = 4000, list(nx.random_regular_graph(3, 4000, seed=1).edges)
    edges += [(v, n) for v in np.flatnonzero(rng.random(n) < 0.5).tolist()]
    samples = kempe.sample(kempe.Graph(n + 1, edges), 14, 3, seed=1)
    assert (samples.guarantee.level, samples.method) == ("exact", "hubs")
    assert is_proper(samples.array, edges)


def test_only_outstanding_vertices_are_hubs():
    graph = kempe.io.as_graph(nx.barabasi_albert_graph(3000, 3, seed=1))
    assert hubs.REDUCTION.split(Problem(graph, range(10)), "sample", Job(1e11)) is None


def test_estimated_weights_are_charged_for():
    class Exact:
        row_work, guarantee = 1.0, Guarantee("exact", 0.0, "because")

    def estimate(log):
        return Count(log, (log - 0.01, log + 0.01), Guarantee("estimated", None, "so"), "")

    patterns = {(0, 0): 3, (0, 1): 6}
    split = conditioned(
        Problem(kempe.Graph(3), range(3)), np.arange(2), patterns, "sample", "2 hubs"
    )
    even = split.sampler([Exact(), Exact()], [estimate(math.log(2)), estimate(0)]).guarantee
    # At worst one count is 1% too high and the other 1% too low.
    assert (even.level, even.tv) == ("estimated", pytest.approx(0.005, rel=0.02))
    assert split.sampler([Exact(), Exact()], [estimate(30), estimate(0)]).guarantee.tv < 1e-9
    total = split.count([estimate(math.log(2)), estimate(0)])
    assert (total.value, total.log) == (None, pytest.approx(math.log(12)))
    assert total.interval == pytest.approx((total.log - 0.01, total.log + 0.01))


def test_a_clique_that_forces_most_of_a_graph():
    """A dense graph with a planted coloring, and a cycle that it leaves three colors."""
    rng, q, n = np.random.default_rng(0), 5, 200
    edges = [(u, v) for u in range(n) for v in range(u) if (u - v) % q and rng.random() < 0.7]
    edges += [(n + v, n + (v + 1) % 90) for v in range(90)]
    edges += [(n + v, q * (v % 40) + color) for v in range(90) for color in (0, 1)]
    graph = kempe.Graph(n + 90, edges)
    assert clique.REDUCTION.split(Problem(graph, range(q)), "count", Job(1e11))
    assert kempe.count(graph, q) == math.factorial(q) * (2**90 + 2)
    samples = kempe.sample(graph, q, 200, seed=1)
    assert samples.guarantee.level == "exact"
    assert is_proper(samples.array, edges)
    assert len({tuple(row[:q]) for row in samples.array}) > 80


@pytest.mark.slow
def test_splits_that_lose_are_planned_only_a_few_times(monkeypatch):
    """Fixing the hubs gives lists, and cut vertices, to a rest that is not exact anyway."""
    spokes = np.argwhere(np.random.default_rng(1).random((3000, 2)) < 0.3) + np.array([0, 3000])
    graph = kempe.Graph(3002, np.vstack([kempe.generators.gnp(3000, 5, seed=1).edges, spokes]))
    grow, parts = choosing._grow_part, []

    def counting(*arguments):
        parts.append(None)
        assert len(parts) < 40
        return grow(*arguments)

    monkeypatch.setattr(choosing, "_grow_part", counting)
    assert kempe.count(graph, 20, seed=1).guarantee.level == "estimated"


def test_estimated_cases_are_weighed_rightly(monkeypatch):
    taken = prefer(monkeypatch, "hubs", depth=1)
    weak = [method for method in registry.all_methods() if method.name == "switching"]
    monkeypatch.setattr(registry, "all_methods", lambda: weak)
    case = Case(10, list(nx.petersen_graph().edges), 4, {0: [0, 1, 2], 1: [0, 3], 4: [0, 1, 3]})
    graph, options = graph_of(case), {"lists": case.lists, "seed": 1}
    count = kempe.count(graph, 4, **options)
    assert count.guarantee.level == "estimated"
    assert count.interval[0] < math.log(len(case.colorings)) < count.interval[1]
    samples = kempe.sample(graph, 4, 20_000, eps=0.02, **options)
    assert (samples.guarantee.level, taken[-1]) == ("estimated", ("hubs", 0))
    assert 0 < samples.guarantee.tv <= 0.02
    seen = (samples.array[:, :, None] == np.arange(4)).mean(axis=0)
    assert seen == pytest.approx(marginals_of(case), abs=0.02)


def test_rough_counts_do_where_one_case_outweighs_the_others():
    """Half of the hub's neighbors cannot take color 0, so it all but surely does."""
    rng, grid = np.random.default_rng(0), kempe.generators.grid(60, 60)
    spokes = [(v, grid.n) for v in np.flatnonzero(rng.random(grid.n) < 0.3).tolist()]
    forbidden = {v: [0] for v in np.flatnonzero(rng.random(grid.n) < 0.5).tolist()}
    graph = kempe.Graph(grid.n + 1, np.vstack([grid.edges, spokes]))
    samples = kempe.sample(graph, 14, 20, forbidden=forbidden, eps=1e-6, seed=1)
    assert (samples.guarantee.level, "1 hub fixed" in samples.guarantee.reason) == (
        "estimated",
        True,
    )
    assert samples.guarantee.tv <= 1e-6
    assert not samples.array[:, -1].any()
