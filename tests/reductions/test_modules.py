import math
import pickle
from itertools import combinations, product

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from oracle import HOUSE, Case, assert_uniform, is_proper, rows_needed
from reduction_checks import (
    assert_matches_brute_force,
    cases_on,
    graph_of,
    prefer,
    small_graph,
    substituted,
)

import kempe
from kempe.methods.base import Job
from kempe.model.problem import Problem
from kempe.reductions import modules
from kempe.runtime import Runtime
from kempe.structure.modules import find_modules, looks_modular

PATH = [(0, 1), (1, 2), (2, 3)]


def cycle(n):
    return n, [(v, (v + 1) % n) for v in range(n)]


def modular_graph(rng):
    k, pattern = small_graph(rng, 2, 4)
    return substituted(pattern, [small_graph(rng, 1, 8 // k + 1, 0.4) for _ in range(k)])


def test_modules_match_brute_force(monkeypatch):
    taken = prefer(monkeypatch, "modules")

    @settings(max_examples=40)
    @given(cases_on(modular_graph))
    def check(case):
        assert_matches_brute_force(case)

    check()
    assert taken.count(("modules", 0)) > 40


@pytest.mark.parametrize(
    "case",
    [
        Case(*substituted(cycle(5)[1], [(2, []), (1, []), (2, []), (1, []), (1, [])]), 4),
        Case(*substituted(PATH, [(2, []), (2, []), (2, [(0, 1)]), (1, [])]), 4, {0: [0, 1, 2]}),
        Case(*substituted([(0, 1)], [(4, PATH), (2, [])]), 4, {0: [0, 1], 2: [1, 2], 5: [0, 3]}),
    ],
)
def test_samples_are_uniform(case, monkeypatch):
    prefer(monkeypatch, "modules")
    size = rows_needed(case.colorings)
    samples = kempe.sample(graph_of(case), case.q, size, lists=case.lists, seed=1)
    assert samples.method == "modules"
    assert_uniform(samples.array, case.colorings)


def by_color_sets(pattern, inside, q):
    """Z, from each module's number of colorings inside a set of colors."""
    sets = [set(s) for size in range(q + 1) for s in combinations(range(q), size)]
    onto = [[sum((-1) ** len(s - t) * f(t) for t in sets if t <= s) for s in sets] for f in inside]
    partial = [((), 1)]
    for module, ways in enumerate(onto):
        earlier = [min(edge) for edge in pattern if max(edge) == module]
        partial = [
            ((*chosen, s), weight * w)
            for (chosen, weight), (s, w) in product(partial, zip(sets, ways, strict=True))
            if w and not any(s & chosen[other] for other in earlier)
        ]
    return sum(weight for _, weight in partial)


@pytest.mark.parametrize("seed", range(6))
def test_joined_groups_with_lists_are_exact_by_default(seed):
    rng, q = np.random.default_rng(seed), 4
    sizes = rng.integers(15, 40, 5).tolist()
    n, edges = substituted(HOUSE, [(size, []) for size in sizes])
    lists = {v: rng.permutation(q)[int(rng.random() < 0.02 * seed) :].tolist() for v in range(n)}
    groups = np.split(np.arange(n), np.cumsum(sizes)[:-1])
    inside = [lambda t, g=g: math.prod(len(t & set(lists[v])) for v in g) for g in groups]
    assert kempe.count(kempe.Graph(n, edges), q, lists=lists) == by_color_sets(HOUSE, inside, q)
    samples = kempe.sample(kempe.Graph(n, edges), q, 50, lists=lists, seed=seed)
    assert samples.guarantee.level == "exact"
    assert is_proper(samples.array, edges)
    assert all(set(samples.array[:, v]) <= set(lists[v]) for v in range(n))


@pytest.mark.parametrize(
    ("pattern", "lengths", "q"),
    [([(0, 1)], [40, 51], 6), (PATH, [31, 30, 60, 32], 5), (cycle(5)[1], [20] * 5, 5)],
)
def test_joined_cycles_are_exact_by_default(pattern, lengths, q):
    n, edges = substituted(pattern, [cycle(length) for length in lengths])
    inside = [lambda t, k=k: (len(t) - 1) ** k + (-1) ** k * (len(t) - 1) for k in lengths]
    assert kempe.count(kempe.Graph(n, edges), q) == by_color_sets(pattern, inside, q)
    samples = kempe.sample(kempe.Graph(n, edges), q, 20, seed=1)
    assert samples.guarantee.level == "exact"
    assert is_proper(samples.array, edges)


def test_many_interchangeable_colors():
    q, onto = 30, lambda s: sum((-1) ** (s - t) * math.comb(s, t) * t**40 for t in range(s + 1))
    graph = nx.complete_bipartite_graph(40, 50)
    assert kempe.count(graph, q) == sum(math.comb(q, s) * onto(s) * (q - s) ** 50 for s in range(q))


def test_sparse_graphs_are_passed_over_at_a_glance():
    for graph in kempe.generators.gnp(2000, 10, seed=1), kempe.generators.grid(30, 30):
        assert not looks_modular(Problem(graph, range(5)))


def test_a_clash_of_hashes_is_caught(monkeypatch):
    monkeypatch.setattr("kempe.structure.modules._tags", lambda count: np.ones(count, np.uint64))
    assert find_modules(Problem(kempe.Graph(6, [*PATH, (3, 4), (4, 5)]), range(3))) is None


def test_the_sampler_can_be_sent_to_a_worker():
    problem = Problem(kempe.Graph(*substituted(PATH, [(9, [])] * 4)), range(4))
    sampler = modules.REDUCTION.split(problem, "sample", Job(1e10)).sampler([], [])
    copy, key = pickle.loads(pickle.dumps(sampler)), np.uint64(1)
    assert np.array_equal(copy.draw(key, 5, Runtime()), sampler.draw(key, 5, Runtime()))
