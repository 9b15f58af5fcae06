"""Lists that are kept by their colors: the same sets, the same law, and no bits."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracle import LOPSIDED, Case, assert_uniform, is_proper, rows_needed

import kempe
from kempe import generators
from kempe.io.problems import as_problem
from kempe.model import lists
from kempe.model.lists import ShortLists

some_lists = st.dictionaries(st.integers(0, 4), st.lists(st.sampled_from([0, 1, 2, 63, 64, 129])))


def always_short(patch):
    for name in ("_MANY_BITS", "_MANY_COLORS", "_SPARSITY"):
        patch.setattr(lists, name, 0)


@given(some_lists, some_lists, st.dictionaries(st.integers(0, 4), st.integers(0, 2)), st.booleans())
def test_both_forms_allow_what_the_keywords_do(allowed, forbidden, fixed, short):
    with pytest.MonkeyPatch.context() as patch:
        if short:
            always_short(patch)
        problem = as_problem(
            generators.path(5), 130, lists=allowed, forbidden=forbidden, fixed=fixed
        )
    for v in range(5):
        expected = set(allowed.get(v, range(130))) - set(forbidden.get(v, ()))
        expected &= {fixed[v]} if v in fixed else expected
        assert problem.list_sizes[v] == len(expected)
        assert set(np.flatnonzero(problem.allowed()[v])) == expected


def test_rows_are_uniform(monkeypatch):
    always_short(monkeypatch)
    held, q = {0: [0, 1, 2], 1: [1, 3], 2: [4], 4: [0, 1, 5], 5: [2, 3]}, 7
    case = Case(6, LOPSIDED, q, {**held, 3: [0, 1, 4, 5, 6]})
    graph, size = kempe.Graph(6, LOPSIDED), rows_needed(case.colorings)
    samples = kempe.sample(graph, q, size, lists=held, forbidden={3: [2, 3]}, seed=1, threads=1)
    assert samples.method == "cftp"
    assert_uniform(samples.array, case.colorings)


def test_a_vertex_whose_draws_often_fail_still_ends(monkeypatch):
    always_short(monkeypatch)
    held, q = {1: [0, 1], 2: [1, 2, 3]}, 200
    case = Case(3, [(0, 1), (1, 2)], q, {**held, 0: [0, 1, 2, 3, 4]})
    model = {"lists": held, "forbidden": {0: range(5, q)}}
    size = rows_needed(case.colorings)
    samples = kempe.sample(generators.path(3), q, size, seed=1, threads=1, **model)
    assert samples.method == "cftp"
    assert_uniform(samples.array, case.colorings)


def test_lists_that_overlap_get_the_usual_plan(monkeypatch):
    always_short(monkeypatch)
    three = {v: [0, 1, 2] for v in range(4)}
    assert (
        kempe.sample(generators.complete(3), 9, lists={v: three[v] for v in range(3)}).method
        != "cftp"
    )
    with pytest.raises(kempe.NoColoringError, match="all neighbors of one another"):
        kempe.sample(generators.complete(4), 9, lists=three)


def test_fixed_neighbors_of_one_color_have_no_coloring(monkeypatch):
    always_short(monkeypatch)
    with pytest.raises(kempe.NoColoringError):
        kempe.sample(generators.path(4), 900, fixed={1: 5, 2: 5})


def test_a_huge_palette_is_never_spelled_out(monkeypatch):
    monkeypatch.delattr(ShortLists, "as_bits")
    graph = generators.gnp(500, 8, seed=1)
    held = {v: range(1000 * v, 1000 * v + 3) for v in range(0, 500, 2)}
    samples = kempe.sample(graph, 4 * 10**9, 5, lists=held, fixed={1: 0}, seed=1)
    assert samples.guarantee.level == "exact"
    assert is_proper(samples.array, graph.edges)
    assert (samples.array[:, ::2] // 1000 == list(held)).all()
    assert (samples.array[:, 1] == 0).all()
