"""Fixed vertices that form a clique only rename the colors."""

from itertools import combinations

import numpy as np
import pytest
from oracle import Case, is_proper
from reduction_checks import assert_matches_brute_force, assert_samples_uniform, graph_of

import kempe
from kempe import generators
from kempe.reductions.renaming import Renamed


def is_renamed(case):
    return Renamed.summary in kempe.explain(graph_of(case), case.q, lists=case.lists).reductions


def with_fixed_clique(seed):
    rng = np.random.default_rng(seed)
    size, names = 1 + seed % 3, rng.permutation(9).tolist()
    edges = [(u, v) for u, v in combinations(range(9), 2) if v < size or rng.random() < 0.5]
    lists = {names[v]: [int(color)] for v, color in enumerate(rng.permutation(4)[:size])}
    return Case(9, [(names[u], names[v]) for u, v in edges], 4, lists)


def test_random_graphs_match_brute_force():
    renamed = [case for case in map(with_fixed_clique, range(30)) if is_renamed(case)]
    assert {len(case.lists) for case in renamed} == {1, 2, 3}
    for case in renamed:
        assert_matches_brute_force(case)
    for case in [case for case in renamed if 12 <= len(case.colorings) <= 200][:4]:
        assert_samples_uniform(case)


@pytest.mark.parametrize("lists", [{0: [0], 5: [0]}, {0: [0], 5: [1]}, {0: [0], 1: [1, 2]}])
def test_other_lists_are_no_renaming(lists):
    square = generators.rook(4)
    case = Case(16, square.edges.tolist(), 4, lists)
    assert not is_renamed(case)
    assert_matches_brute_force(case)


def test_a_latin_square_with_a_fixed_first_row():
    square, row = generators.rook(20), np.random.default_rng(1).permutation(20).tolist()
    samples = kempe.sample(square, 20, 2, fixed=dict(zip(square.nodes, row, strict=False)), seed=1)
    assert samples.method == "latin"
    assert (samples.array[:, :20] == row).all()
    assert is_proper(samples.array, square.edges)
