import itertools
import math
import pickle
import tracemalloc
from dataclasses import replace
from functools import partial
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from oracle import (
    HOUSE_4,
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
from strategies import cases

import kempe
from kempe import generators
from kempe.elimination import floats, integers, matrices, memory, program
from kempe.elimination.classes import merged_classes
from kempe.elimination.search import Demand, choose_schedule
from kempe.errors import BudgetError, InputError, NoColoringError
from kempe.methods.base import Job
from kempe.methods.treewidth import METHOD
from kempe.model.graph import Graph
from kempe.model.making import make_problem
from kempe.runtime import Runtime
from kempe.runtime.limits import memory_as_budget
from kempe.structure.decomposition import TreeDecomposition, from_order

LIMIT = 6e10
count = partial(kempe.count, method="treewidth")
sample = partial(kempe.sample, method="treewidth", seed=1)
# Vertex 5 and vertex 6 each have three tables to join, and classes have two or three colors.
JOINS = Case(
    7,
    [(0, 5), (0, 6), (1, 5), (1, 4), (2, 5), (2, 4), (2, 6), (3, 6), (3, 5), (4, 6)],
    5,
    {0: [1, 3], 1: [0, 2, 4], 2: [1, 3], 3: [1, 3], 6: [0, 2, 4]},
)


def run(task, problem, decomposition=None):
    """The method alone, with no planner to find obstacles first."""
    offer = getattr(METHOD, task)(problem, Job(LIMIT, decomposition=decomposition))
    return offer.run(np.uint64(0), LIMIT, Runtime())


def schedule_of(graph, q, **constraints):
    problem = make_problem(graph, q, **constraints)
    return choose_schedule(problem, merged_classes(problem), Demand(LIMIT), None)


def side_by_side(graphs):
    starts = np.cumsum([0, *(graph.n for graph in graphs)])
    edges = [graph.edges + start for graph, start in zip(graphs, starts, strict=False)]
    return Graph(int(starts[-1]), np.vstack(edges))


@settings(max_examples=300)
@given(cases(7, 5), st.data())
def test_counts_and_marginals_match_brute_force_in_any_order(case, data):
    graph = Graph(case.n, case.edges)
    problem = make_problem(graph, case.q, case.lists)
    decomposition = from_order(graph, data.draw(st.permutations(range(case.n))))
    if not case.colorings:
        for task in ("count", "sample", "marginals"):
            with pytest.raises(NoColoringError):
                run(task, problem, decomposition)
        return
    found = run("count", problem, decomposition)
    assert found.value == len(case.colorings)
    assert found.log == pytest.approx(math.log(len(case.colorings)))
    expected = (np.array(case.colorings)[:, :, None] == np.arange(case.q)).mean(axis=0)
    assert run("marginals", problem, decomposition) == pytest.approx(expected)
    rows = run("sample", problem, decomposition).draw(np.uint64(1), 20, Runtime())
    assert set(map(tuple, rows.tolist())) <= set(case.colorings)


@patch("kempe.methods.treewidth.is_too_small_to_split", lambda problem: False)
@given(cases(7, 5), st.booleans())
def test_the_polynomial_matches_brute_force(case, unpeeled):
    graph = Graph(case.n, case.edges)
    decomposition = from_order(graph, range(case.n)) if unpeeled else None
    polynomial = kempe.chromatic_polynomial(graph, decomposition=decomposition)
    assert polynomial(case.q) == len(replace(case, lists={}).colorings)
    assert polynomial.coefficients[case.n - 1 :] == [-graph.m, 1]


@pytest.mark.parametrize("case", [HOUSE_4, LOPSIDED_4, LOPSIDED_LISTS, JOINS])
@pytest.mark.parametrize("shortcuts", [False, True])
def test_samples_are_uniform(case, shortcuts, monkeypatch):
    # Large tables have no running totals, and many colors no sets of bits.
    if not shortcuts:
        monkeypatch.setattr(floats.sampling, "FEW_COLORS", 0)
        batch = floats.empty_batch
        monkeypatch.setattr(
            floats, "empty_batch", lambda *a: batch(*a)._replace(limits=np.empty(0))
        )
    graph = Graph(case.n, case.edges)
    order = from_order(graph, range(case.n))
    size = 4 * rows_needed(case.colorings)
    drawn = sample(graph, case.q, size, lists=case.lists, decomposition=order)
    assert drawn.guarantee.level == "exact"
    assert_uniform(drawn.array, case.colorings)


def test_a_pickled_sampler_draws_the_same_independent_rows():
    sampler = run("sample", make_problem(generators.grid(6, 6), 300))
    rows = sampler.draw(np.uint64(5), 5000, Runtime())
    assert rows.dtype == np.uint16
    assert (pickle.loads(pickle.dumps(sampler)).draw(np.uint64(5), 5000, Runtime()) == rows).all()
    assert len(np.unique(rows, axis=0)) == 5000


def test_fixed_vertices_keep_the_symmetry_of_the_other_colors():
    grid, fixed = generators.grid(5, 5), {0: 7, 12: 8, 24: 7}
    fixed = {grid.nodes[vertex]: color for vertex, color in fixed.items()}
    few, many = (schedule_of(grid, q, fixed=fixed) for q in (12, 10**5))
    assert sorted(many.classes.sizes) == [1, 1, 10**5 - 2]
    assert many.terms < 2 * few.terms
    q, corner = 1000, {grid.nodes[0]: 999}
    assert q * count(grid, q, fixed=corner).value == kempe.chromatic_polynomial(grid)(q)


def test_lists_that_tell_hundreds_of_colors_apart():
    rng = np.random.default_rng(1)
    lists = {v: [*rng.choice(300, 3, replace=False).tolist(), 300, 301] for v in range(6)}
    case = Case(6, LOPSIDED, 302, lists)
    assert count(Graph(6, LOPSIDED), 302, lists=lists).value == len(case.colorings)
    prefixes = {v: range(200 + v) for v in range(150)}
    expected = 200 * math.prod(199 + v for v in range(1, 150))
    assert count(generators.path(150), 400, lists=prefixes).value == expected


def test_a_billion_colors():
    q, cycle = 10**9, generators.cycle(100)
    assert count(cycle, q).value == (q - 1) ** 100 + q - 1
    rows = sample(cycle, q, 100).array
    assert is_proper(rows, cycle.edges)
    assert rows.mean() == pytest.approx(q / 2, rel=0.03)


def test_a_huge_palette_with_a_fixed_vertex_is_refused_before_it_is_sorted():
    problem = make_problem(generators.cycle(5), 10**8, fixed={0: 0})
    tracemalloc.start()
    with pytest.raises(BudgetError, match="100,000,000 colors"):
        METHOD.sample(problem, Job(LIMIT))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10**6


def test_the_rare_state_survives_where_the_common_one_dies():
    # The hubs 0 and 1 agree 10^880 times more often, until 5, which must copy 0, meets 1.
    leaves, triangle = range(6, 5006), (2, 3, 4)
    edges = [*itertools.product((0, 1), leaves), *itertools.product((0, 5), triangle), (5, 1)]
    graph = Graph(5006, edges + list(itertools.combinations(triangle, 2)))
    options = {"decomposition": from_order(graph, range(5005, -1, -1)), "method": "treewidth"}
    found = kempe.count(graph, 4, **options)
    assert found.value == 72 * 2**5000
    assert found.log == pytest.approx(math.log(72) + 5000 * math.log(2), rel=1e-13)
    assert is_proper(kempe.sample(graph, 4, 20, seed=1, **options).array, graph.edges)
    chances = kempe.marginals(graph, 4, fixed={0: 0}, **options).array
    assert chances[[1, 6]] == pytest.approx(np.array([[0, 1, 1, 1]] * 2) / 3)


def test_a_hub_whose_colors_differ_in_weight_by_little_after_long_products():
    # Hub color 0 leaves 2^2001 colorings, and color 1 leaves 2^2000.
    lists = {leaf: [leaf % 2, 3] for leaf in range(1, 4002)} | {0: [0, 1]}
    drawn = sample(generators.star(4001), 4, 3000, lists=lists).array
    assert (drawn[:, 0] == 0).mean() == pytest.approx(2 / 3, abs=0.03)


@pytest.mark.slow
def test_a_million_vertex_ladder():
    rungs, q = 500_000, 4
    ladder = generators.grid(2, rungs)
    problem = make_problem(ladder, q)
    expected = math.log(12) + (rungs - 1) * math.log(7)
    found = run("count", problem)
    assert found.log == pytest.approx(expected, rel=1e-12)
    assert found.value % (2**61 - 1) == 12 * pow(7, rungs - 1, 2**61 - 1) % (2**61 - 1)
    top, bottom = run("sample", problem).draw(np.uint64(1), 1, Runtime()).reshape(2, rungs)
    assert is_proper(np.append(top, bottom), ladder.edges)
    assert (top[1:] == bottom[:-1]).mean() == pytest.approx(3 / 7, abs=0.004)


@pytest.mark.slow
def test_a_star_with_a_million_leaves():
    problem = make_problem(generators.star(10**6), 5)
    assert run("count", problem).log == pytest.approx(math.log(5) + 10**6 * math.log(4), rel=1e-12)
    (row,) = run("sample", problem).draw(np.uint64(1), 1, Runtime())
    shares = np.bincount(row[1:], minlength=5) / 10**6
    assert shares == pytest.approx((np.arange(5) != row[0]) / 4, abs=0.003)


@pytest.mark.parametrize("matrix_work", [0, math.inf])
def test_residues_and_matrices_give_the_digits_of_many_components(matrix_work, monkeypatch):
    monkeypatch.setattr(integers, "matrix_work", lambda *_: matrix_work)
    lengths, q = [4] * 300 + [5, 30, 30, 700], 40
    graph = side_by_side([*map(generators.cycle, lengths), generators.complete_bipartite(2, 50)])
    expected = math.prod((q - 1) ** n + (-1) ** n * (q - 1) for n in lengths)
    expected *= q * (q - 1) ** 50 + q * (q - 1) * (q - 2) ** 50
    assert count(graph, q).value == expected
    if matrix_work:
        assert kempe.chromatic_polynomial(graph)(q) == expected


def test_residues_agree_with_matrices_when_a_state_has_many_terms():
    rng = np.random.default_rng(2)
    lists = {v: rng.choice(60, 45, replace=False).tolist() for v in range(40)}
    tree = generators.tree(40, seed=1)
    listed = program.make_program(schedule_of(tree, 60, lists=lists), LIMIT, Runtime())
    assert [count(tree, 60, lists=lists).value] == matrices.counts_by_matrices(listed)


def test_only_states_that_occur_are_listed():
    # Three colors fit a triangulated grid in one way, though its fronts allow many.
    side = 7
    diagonals = [(v, v + side + 1) for v in range(side * (side - 1)) if (v + 1) % side]
    graph = Graph(side * side, [*generators.grid(side, side).edges.tolist(), *diagonals])
    schedule = schedule_of(graph, 3)
    assert program.make_program(schedule, LIMIT, Runtime()).rows < schedule.states / 2
    assert count(graph, 3).value == 6


def test_a_wrong_forecast_changes_nothing_within_the_caps(monkeypatch):
    schedule = schedule_of(generators.regular(50, 3, seed=1), 5)
    blind = replace(schedule, visits=0, terms=0)
    right, regrown = (program.make_program(s, LIMIT, Runtime()) for s in (schedule, blind))
    assert len(right.sums.terms) == pytest.approx(schedule.terms, rel=0.5)
    assert np.array_equal(right.sums.terms, regrown.sums.terms)
    with pytest.raises(BudgetError, match="larger than predicted"):
        program.make_program(blind, 1e5, Runtime())
    monkeypatch.setattr(memory, "memory_limit", lambda limit: 2**16)
    with pytest.raises(BudgetError, match="GiB"):
        program.make_program(blind, LIMIT, Runtime())


def test_a_small_machine_refuses_and_never_changes_a_sample(monkeypatch):
    graph = generators.regular(50, 3, seed=1)
    draw = memory_as_budget()(partial(kempe.sample, graph, 7, 20, seed=1, require="exact"))
    expected, outcomes = draw().array, []
    for size in 4 ** np.arange(6, 15):
        monkeypatch.setattr(memory, "usable_memory", partial(float, size))
        try:
            outcomes.append(np.array_equal(draw().array, expected))
        except BudgetError as error:
            outcomes.append(str(error).partition(":")[0])
    assert set(outcomes) == {"out of memory", True}


def test_the_listing_reserves_little_more_than_it_needs(monkeypatch):
    monkeypatch.setattr(program, "_SLACK_WORDS", 0)
    rng = np.random.default_rng(1)
    cliques = (range(first, first + 6) for first in range(0, 500, 5))
    graph = Graph(501, [pair for clique in cliques for pair in itertools.combinations(clique, 2)])
    lists = {v: rng.choice(10, 7, replace=False).tolist() for v in range(graph.n)}
    schedule = schedule_of(graph, 10, lists=lists)
    program.make_program(schedule, LIMIT, Runtime())
    tracemalloc.start()
    listed = program.make_program(schedule, LIMIT, Runtime())
    kept, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert kept < 1.05 * (listed.sums.terms.nbytes + listed.sums.ends.nbytes)
    assert peak < 1.5 * schedule.listing_bytes


@pytest.mark.parametrize(
    "graph", [generators.gnp(2000, 10, seed=1), generators.sudoku(), generators.grid(25, 25)]
)
def test_wide_graphs_are_refused_before_any_table_is_made(graph):
    with pytest.raises(BudgetError, match="width"):
        METHOD.count(make_problem(graph, 9), Job(LIMIT))
    with pytest.raises(BudgetError, match="out of reach"):
        kempe.chromatic_polynomial(graph)


def test_digits_and_polynomials_past_the_budget_are_refused():
    found = count(generators.grid(8, 2000), 4, budget=0.01)
    assert found.log / 16000 == pytest.approx(math.log(2.336), rel=0.05)
    with pytest.raises(BudgetError, match="the exact integer needs a budget"):
        _ = found.value
    with pytest.raises(BudgetError, match="coefficients"):
        kempe.chromatic_polynomial(generators.star(10**5))


def test_polynomials_of_the_empty_graph_and_of_a_large_tree():
    assert kempe.chromatic_polynomial(Graph(0)).coefficients == [1]
    assert kempe.chromatic_polynomial(generators.tree(5000, seed=1))(3) == 3 * 2**4999


def test_a_given_decomposition_is_checked_and_used():
    cycle = generators.cycle(6)
    one_bag = TreeDecomposition([range(6)])
    wide = from_order(generators.star(5), range(6))
    assert "width 5" in count(generators.star(5), 3, decomposition=wide).guarantee.reason
    assert count(cycle, 3, decomposition=one_bag).value == 66
    with pytest.raises(InputError, match="no bag"):
        count(generators.cycle(7), 3, decomposition=one_bag)
    with pytest.raises(InputError, match="must be a TreeDecomposition"):
        count(cycle, 3, decomposition=[range(6)])
    with pytest.raises(BudgetError, match="width, 70"):
        count(generators.star(70), 3, decomposition=TreeDecomposition([range(71)]))


@needs_public_graphs
@pytest.mark.parametrize("name", ["005", "044", "068", "070", "096"])
@pytest.mark.parametrize("q", [12, 1000])
def test_pace_instances_with_and_without_their_decompositions(name, q):
    path = PUBLIC_GRAPHS / "pace" / f"ex{name}.gr"
    graph = kempe.read_graph(path)
    theirs = count(graph, q, decomposition=path.with_suffix(".td"))
    assert kempe.count(graph, q).value == theirs.value > 0
    assert is_proper(sample(graph, q, 10).array, graph.edges)
