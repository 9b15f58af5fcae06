import json
import math
from collections import Counter
from itertools import islice

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from oracle import (
    HOUSE,
    LOPSIDED_4,
    LOPSIDED_LISTS,
    Case,
    assert_uniform,
    is_proper,
    rows_needed,
)
from reduction_checks import assert_matches_brute_force, cases_on, graph_of, small_graph

import kempe
from kempe.model.making import make_problem
from kempe.model.problem import Problem
from kempe.runtime import Runtime
from kempe.structure.backtracking import Backtracking
from kempe.structure.tight_cliques import tight_cliques

PUZZLE = "800000000003600000070090200050007000000045700000100030001000068008500010090000400"
small_cases = cases_on(lambda rng: small_graph(rng, 1, 8, rng.uniform(0.3, 0.7)), 2, 5)


def queens(side):
    cells = [divmod(cell, side) for cell in range(side * side)]
    attack = lambda a, b: a[0] == b[0] or a[1] == b[1] or abs(a[0] - b[0]) == abs(a[1] - b[1])  # noqa: E731
    return [(u, v) for u, a in enumerate(cells) for v, b in enumerate(cells[:u]) if attack(a, b)]


def listed(case, **options):
    rows = kempe.colorings(graph_of(case), case.q, lists=case.lists, **options)
    return [tuple(row.values()) for row in rows]


@given(small_cases)
def test_the_method_matches_brute_force(case):
    assert assert_matches_brute_force(case, method="listing") in ("listing", "proof")


@pytest.mark.parametrize("case", [LOPSIDED_4, LOPSIDED_LISTS, Case(5, HOUSE, 5, {0: [0, 1]})])
def test_samples_are_uniform(case):
    size = rows_needed(case.colorings)
    samples = kempe.sample(graph_of(case), case.q, size, lists=case.lists, method="listing", seed=1)
    assert_uniform(samples.array, case.colorings)


@given(small_cases)
def test_colorings_gives_each_once_or_one_of_each_renaming(case):
    assert sorted(listed(case)) == case.colorings
    holders = [tuple(c in colors for colors in case.lists.values()) for c in range(case.q)]

    def pattern(row):
        return tuple((holders[color], row.index(color)) for color in row)

    patterns = Counter(map(pattern, listed(case, up_to_renaming=True)))
    assert patterns == dict.fromkeys(map(pattern, case.colorings), 1)


@settings(max_examples=25)
@given(cases_on(lambda rng: (16, list(nx.sudoku_graph(2).edges)[rng.integers(8) :]), 4, 4))
def test_hidden_singles_lose_no_coloring(case):
    assert tight_cliques(make_problem(graph_of(case), 4, case.lists))
    assert sorted(listed(case)) == case.colorings


def test_more_colors_than_a_word_holds():
    case = Case(
        4, HOUSE[:4], 140, {0: [3, 64, 139], 1: range(60, 70), 2: [63, 64, 130], 3: [3, 130]}
    )
    assert sorted(listed(case)) == case.colorings
    assert_matches_brute_force(case, method="listing")
    assert kempe.count(HOUSE, 200, method="listing") == kempe.chromatic_polynomial(HOUSE)(200)


def test_more_classes_than_a_kind_holds():
    lists = {v: [2 * v, 2 * v + 1] for v in range(45)}
    search = kempe.colorings(kempe.Graph(45), 90, lists=lists, up_to_renaming=True)
    assert len(list(search)) == 1
    # A path in which each vertex has a pair of its own, and the first two share a color as well.
    path, lists = nx.path_graph(45), lists | {0: [0, 1, 90], 1: [2, 3, 90]}
    assert kempe.count(path, 91, lists=lists, method="listing") == 8 * 2**43


def test_an_interrupted_search_goes_on_as_it_would_have():
    problem = Problem(kempe.Graph(25, queens(5)), range(6))
    whole, halting = (Backtracking(problem, np.zeros(6, int), np.ones(6)) for _ in range(2))
    pieces = []
    while not halting.finished:
        pieces += [rows for rows, _ in halting.batches(halting.work + 5000, Runtime())]
    rows = [rows for rows, _ in whole.batches(math.inf, Runtime())]
    assert np.array_equal(np.vstack(pieces), np.vstack(rows))
    work, colorings = Backtracking(problem, np.zeros(6, int), np.ones(6)).estimate(3e7)
    assert (work, colorings) == pytest.approx((whole.work, len(np.vstack(rows))), rel=0.2)


def test_a_sudoku_has_exactly_one_solution():
    graph = kempe.Graph(81, list(nx.sudoku_graph().edges))
    fixed = {cell: int(digit) - 1 for cell, digit in enumerate(PUZZLE) if digit != "0"}
    assert kempe.count(graph, 9, fixed=fixed) == 1
    (solution,) = kempe.colorings(graph, 9, fixed=fixed)
    assert kempe.sample(graph, 9, fixed=fixed, require="exact")[0] == solution
    assert kempe.count(graph, 9, fixed=fixed | {1: 1}) == 0


def test_the_seven_queens_graph_is_exact_by_default():
    # The four cyclic solutions, under every naming of the colors.
    assert kempe.count(queens(7), 7) == 4 * math.factorial(7)


def test_long_lists_are_refused_and_streamed():
    graph = kempe.generators.grid(150, 150)
    for too_many in graph, kempe.generators.grid(12, 12), nx.sudoku_graph():
        with pytest.raises(kempe.BudgetError, match="listing"):
            kempe.count(too_many, 9, method="listing")
    rows = [tuple(row.values()) for row in islice(kempe.colorings(graph, 3), 5)]
    assert len(set(rows)) == 5
    assert is_proper(rows, graph.edges)


def test_the_edges_of_colorings():
    assert list(kempe.colorings(kempe.Graph(0), 0)) == [{}]
    assert list(kempe.colorings(HOUSE, 0)) == list(kempe.colorings(HOUSE, 2)) == []
    with pytest.raises(kempe.InputError, match="number of colors"):
        kempe.colorings(HOUSE, 10**9)


def test_the_command(kempe_cli, tmp_path):
    run = kempe_cli("list cycle:5 -q 3 --output-format jsonl")
    assert (run.code, len(set(run.out.splitlines()))) == (0, 30)
    assert "that is all: 30 colorings" in run.err
    assert len(json.loads(run.out.splitlines()[0])) == 5
    assert len(kempe_cli("list cycle:5 -q 3 --up-to-renaming").out.splitlines()) == 1 + 5 * 5
    assert "stopped after 100" in kempe_cli(f"list cycle:40 -q 5 -n 100 -o {tmp_path}/a.csv").err
    assert len((tmp_path / "a.csv").read_text().splitlines()) == 1 + 100 * 40
    assert kempe_cli(f"check cycle:40 {tmp_path}/a.csv").code == 0
    assert kempe_cli("list cycle:5 -q 2").code == 3
    assert kempe_cli("list cycle:5 -q 3 -n 0").code == 2
    assert kempe_cli(f"list cycle:5 -q 3 -o {tmp_path}/a.npy").code == 2


def test_colorings_follows_the_model():
    assert (
        len(list(kempe.colorings([(0, 1), (1, 2)], 2, beta=1, couplings={(0, 1): math.inf}))) == 4
    )
    assert len(list(kempe.colorings([(0, 1)], 3, weights={0: 2, 1: 0}, up_to_renaming=True))) == 2
