"""`sample`, `count` and `marginals` as wholes, and the methods that run chains."""

import math
import os
import subprocess
import sys
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from oracle import (
    HOUSE,
    LOPSIDED,
    LOPSIDED_4,
    LOPSIDED_LISTS,
    PUBLIC_GRAPHS,
    Case,
    assert_uniform,
    is_proper,
    needs_public_graphs,
    rows_needed,
)
from scipy.stats import chi2_contingency
from strategies import cases

import kempe
from kempe import generators
from kempe.model.results import Count

KITE = [(0, 1), (0, 2), (1, 2), (1, 3), (2, 3), (3, 4)]
CYCLE = [(0, 1), (1, 2), (2, 3), (0, 3)]
TIGHT = Case(4, KITE[:5], 6, {0: [0, 1, 3, 4], 1: [0, 1, 2], 2: [1, 2, 4], 3: [0, 2, 4, 5]})
NESTED = Case(3, KITE[:2], 300, {0: [7, 299], 1: [7, 70, 299], 2: [70]})
OCTAHEDRON = [(u, v) for u in range(6) for v in range(u) if u - v != 3]
ROOMY = {0: [0, 1, 2, 3, 4], 1: [1, 2, 3, 4, 5], 2: [0, 2, 3, 4, 6], 3: [0, 1, 4, 5, 6]}


def draw(case, size=None, **options):
    size = size or rows_needed(case.colorings)
    return kempe.sample(kempe.Graph(case.n, case.edges), case.q, size, lists=case.lists, **options)


@pytest.mark.parametrize(
    ("case", "method", "used", "level"),
    [
        (Case(6, KITE, 3), "auto", "peeling", "exact"),
        (Case(5, KITE, 4, {1: [2], 0: [0, 1, 2]}), "auto", "peeling", "exact"),
        (NESTED, "auto", "peeling", "exact"),
        (Case(8, [*HOUSE, (4, 5), (6, 7)], 3), "auto", "treewidth", "exact"),
        (LOPSIDED_LISTS, "auto", "treewidth", "exact"),
        (Case(4, CYCLE, 7, ROOMY), "glauber", "glauber", "proved"),
        (Case(5, KITE, 3), "kempe", "kempe", "proved"),
        (Case(5, KITE, 4), "kempe", "kempe", "proved"),
        (Case(5, HOUSE, 4), "glauber", "glauber", "diagnosed"),
        (TIGHT, "glauber", "glauber", "diagnosed"),
        (TIGHT, "kempe", "kempe", "diagnosed"),
        (LOPSIDED_4, "kempe", "kempe", "diagnosed"),
        (Case(6, LOPSIDED, 3), "kempe", "kempe", "diagnosed"),
    ],
)  # fmt: skip
def test_samples_are_uniform(case, method, used, level):
    samples = draw(case, seed=1, method=method, eps=1e-3)
    assert (samples.method, samples.guarantee.level) == (used, level)
    assert_uniform(samples.array, case.colorings)


@pytest.mark.parametrize("method", ["auto", "glauber", "kempe"])
def test_rows_are_independent(method):
    rows = draw(LOPSIDED_4, 40_000, seed=2, method=method).array
    pattern = 2 * rows[:, 0] + (rows[:, 1] == rows[:, 3])
    for gap in (1, 4, 32, 64):
        first, second = pattern[: len(rows) // 128 * 128].reshape(-1, 2, gap).swapaxes(0, 1)
        table = np.bincount((8 * first + second).ravel()).reshape(8, 8)
        assert chi2_contingency(table).pvalue > 1e-4


@given(cases(7, 4))
def test_counts_marginals_and_samples_agree_with_brute_force(case):
    arguments = kempe.Graph(case.n, case.edges), case.q
    count = kempe.count(*arguments, lists=case.lists)
    assert (count.exact, count.value) == (True, len(case.colorings))
    if not case.colorings:
        for function in (kempe.sample, kempe.marginals):
            with pytest.raises(kempe.NoColoringError):
                function(*arguments, lists=case.lists)
        return
    assert count.log == pytest.approx(math.log(count.value))
    expected = np.eye(case.q)[np.array(case.colorings)].mean(axis=0)
    assert kempe.marginals(*arguments, lists=case.lists).array == pytest.approx(expected)
    assert set(map(tuple, draw(case, 20, seed=1).array.tolist())) <= set(case.colorings)


def test_marginals_from_samples_have_honest_errors():
    graph, fixed = generators.grid(4, 5), {0: 1, 7: 2, 18: 1}
    graph = kempe.Graph(graph.n, graph.edges)
    exact = kempe.marginals(graph, 6, fixed=fixed)
    sampled = kempe.marginals(graph, 6, 5000, fixed=fixed, method="switching", seed=1)
    uncertain = (exact.array > 0) & (exact.array < 1)
    scores = (sampled.array - exact.array)[uncertain] / sampled.stderr[uncertain]
    assert (exact.guarantee.level, sampled.guarantee.level) == ("exact", "estimated")
    assert 0.7 < scores.std() < 1.3
    assert np.array_equal(sampled.array[~uncertain], exact.array[~uncertain].round())


def path_agreement(rows, graph):
    """How often the ends of a two-edge path share a color, and the number of paths."""
    middles = np.flatnonzero(graph.degrees > 1)
    left, right = (graph.indices[graph.indptr[middles] + side] for side in (0, 1))
    return (rows[:, left] == rows[:, right]).mean(), len(rows) * middles.size


@pytest.mark.parametrize(("degree", "q"), [(10, 12), (10, 15), (50, 60), (50, 75)])
def test_random_graphs_are_sampled_below_their_maximum_degree(degree, q):
    graph = generators.gnp(20_000, degree, seed=1)
    samples = kempe.sample(graph, q, 8, seed=1, method="glauber")
    assert q < graph.max_degree
    assert is_proper(samples.array, graph.edges)
    agreement, pairs = path_agreement(samples.array, graph)
    assert agreement == pytest.approx(1 / (q - 1), abs=4 / math.sqrt(pairs * q))


@needs_public_graphs
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("name", "q"), [("dimacs/anna.col", 12), ("dimacs/homer.col", 14), ("networks/ca-GrQc.txt", 45)]
)
def test_networks_with_hubs_are_sampled_at_degeneracy_plus_two(name, q):
    graph = kempe.read_graph(PUBLIC_GRAPHS / name)
    assert max(nx.core_number(graph.to_networkx()).values()) + 2 == q
    for method in ("auto", "glauber"):
        assert is_proper(kempe.sample(graph, q, 5, seed=1, method=method).array, graph.edges)


@pytest.mark.parametrize(
    ("graph", "q", "method"),
    [
        (generators.k_tree(3000, 3, seed=1), 5, "auto"),
        (generators.gnp(3000, 10, seed=1), 15, "glauber"),
        (generators.gnp(3000, 10, seed=1), 30, "glauber"),
        (generators.torus(12, 12), 5, "kempe"),
    ],
)
def test_threads_and_streaming_change_nothing(graph, q, method):
    options = {"size": 1500, "seed": 3, "method": method}
    alone = kempe.sample(graph, q, threads=1, **options).array
    assert np.array_equal(kempe.sample(graph, q, threads=3, **options).array, alone)
    assert np.array_equal(np.vstack(list(kempe.stream(graph, q, **options))), alone)
    assert len(np.unique(alone, axis=0)) == len(alone)


@pytest.mark.slow
def test_the_hash_seed_changes_nothing():
    call = "sample([('a', 'b'), ('b', 'c')], set('wxyz'), 9, lists={'a': set('wxy')}, seed=1)"
    code = f"import kempe; print(*kempe.{call})"
    outputs = {
        subprocess.check_output(
            [sys.executable, "-c", code], env=os.environ | {"PYTHONHASHSEED": s}
        )
        for s in "12"
    }
    assert len(outputs) == 1


def test_every_kind_of_seed():
    def rows(seed):
        return kempe.sample(HOUSE, 9, 5, seed=seed).array.tolist()

    generator = np.random.default_rng(7)
    assert rows(7) == rows(np.random.SeedSequence(7)) == rows(generator) != rows(generator)
    assert rows(None) != rows(None)


@pytest.mark.parametrize(("q", "dtype"), [(256, "u1"), (257, "u2"), (10**9, "u4")])
@pytest.mark.parametrize("method", ["auto", "glauber", "kempe"])
def test_any_number_of_colors(q, dtype, method):
    array = kempe.sample(HOUSE, q, 500, seed=1, method=method).array
    assert array.dtype == dtype
    assert is_proper(array, HOUSE)
    assert 0.95 * q < array.max() < q


def test_nothing_to_color_or_nothing_asked():
    assert kempe.sample(kempe.Graph(0), 0, 3).array.shape == (3, 0)
    assert kempe.sample(HOUSE, 3, 0).array.shape == (0, 5)
    assert kempe.count(kempe.Graph(0), 5).value == 1
    assert kempe.count(kempe.Graph(3), 5).value == 125
    assert kempe.count(kempe.Graph(3), 0).value == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"size": -1}, "size must be at least 0"),
        ({"size": 10**12}, "kempe.stream"),
        ({"eps": 0}, "eps must be a number above 0"),
        ({"budget": math.nan}, "budget"),
        ({"method": "best"}, "method must be one of"),
        ({"require": "perfect"}, "require must be one of"),
        ({"seed": -1}, "seed"),
        ({"threads": 0}, "threads"),
        ({"executor": 2}, "executor"),
    ],
)
def test_bad_arguments_are_named(options, message):
    with pytest.raises(kempe.InputError, match=message):
        kempe.sample(HOUSE, 4, **options)


@pytest.mark.parametrize(
    "case",
    [
        Case(10, [*CYCLE, *((4 + v, 4 + (v + 1) % 6) for v in range(6))], 2),
        Case(13, [(6, 7), *((a + shift, b + shift) for a, b in OCTAHEDRON for shift in (0, 7))], 3),
    ],
)
def test_forced_components_are_renamed_independently(case, monkeypatch):
    monkeypatch.setattr("kempe.methods.registry.all_methods", tuple)
    assert_uniform(draw(case, seed=1).array, case.colorings)
    assert kempe.count(kempe.Graph(case.n, case.edges), case.q) == len(case.colorings)


@pytest.mark.parametrize(
    ("graph", "q", "total"),
    [
        (generators.grid(100, 100), 2, 2),
        (generators.hypercube(10), 2, 2),
        (generators.triangular_torus(99, 99), 3, 6),
        (generators.triangular_torus(100, 99), 3, 0),
    ],
)
def test_rigid_lattices_are_exact_however_wide(graph, q, total):
    assert kempe.count(graph, q) == total
    if total:
        rows = kempe.sample(graph, q, 100, seed=1, require="exact").array
        assert is_proper(rows, graph.edges)
        assert len(np.unique(rows, axis=0)) == total


def test_results_behave_as_python_values():
    count, samples = kempe.count(CYCLE, 3), kempe.sample(CYCLE, 3, 5, seed=1)
    assert (int(count), count == 18, count == 19, bool(count)) == (18, True, False, True)
    assert not kempe.count(HOUSE, 2)
    assert list(samples[1:3]) == [samples[1], samples[2]]


def test_a_polynomial_is_exact_at_floats():
    polynomial = kempe.chromatic_polynomial(generators.grid(7, 7))
    assert polynomial(np.array([2.0, 3.0])).tolist() == [2, 41869995708]
    assert polynomial(np.int64(4)) == 38557892676685306572
    assert polynomial(2.5) == float(polynomial(Fraction(5, 2)))
    assert kempe.chromatic_polynomial(generators.path(2000))(-3.0) == math.inf


def test_a_count_whose_digits_are_too_dear_prints_rounded():
    def too_dear():
        raise kempe.BudgetError("the exact integer needs a budget 6 times as large")

    with pytest.warns(UserWarning, match="rounded, since the exact integer needs"):
        assert str(Count.exactly(1000 * math.log(10), too_dear, "treewidth", "")) == "1.000e+1000"
