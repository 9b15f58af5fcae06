import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import kempe
from kempe.kernels.rng import derive, subkey, subkeys
from kempe.model.making import make_problem

PATH = kempe.Graph(["alder", "birch", "cedar"], [(0, 1), (1, 2)])


@given(st.lists(st.tuples(st.integers(0, 29), st.integers(0, 29)), max_size=200))
def test_direction_and_repeats_mean_nothing(pairs):
    pairs = [pair for pair in pairs if pair[0] != pair[1]]
    graph = kempe.Graph(30, pairs)
    assert graph.edges.tolist() == sorted(map(sorted, set(map(frozenset, pairs))))
    assert graph.degrees.sum() == 2 * graph.m


@pytest.mark.parametrize(
    ("nodes", "edges", "message"),
    [
        ("ab", [(1, 1)], "vertex 'b' is its own neighbor"),
        (2, [(0, 2)], "position 2"),
        (2, [(0, -1)], "position -1"),
        (2, [(0.5, 1)], "whole numbers"),
        (10**12, [], "at most"),
        (-1, [], "at least 0"),
    ],
)
def test_a_bad_graph_is_refused(nodes, edges, message):
    with pytest.raises(kempe.InputError, match=message):
        kempe.Graph(nodes, edges)


@pytest.mark.parametrize("q", [3, 64, 65, 300])
def test_lists_and_fixed_colors_all_hold(q):
    lists = {"alder": [0, q - 1, 0], "birch": np.array([1, 2])}
    allowed = make_problem(PATH, q, lists, {"birch": 2}).allowed()
    assert [np.flatnonzero(row).tolist() for row in allowed] == [[0, q - 1], [2], list(range(q))]


def test_lists_that_allow_everything_are_equal_lists():
    assert not make_problem(PATH, 64, {"alder": range(64)}).has_lists


@pytest.mark.parametrize(
    ("colors", "options", "message"),
    [
        (-1, {}, "colors must be at least 0"),
        (2.5, {}, "whole number"),
        ("rgb", {}, "whole number"),
        (["red", "red"], {}, "'red' is named twice"),
        (3, {"lists": {"Alder": [0]}}, "no vertex is named 'Alder'; did you mean 'alder'"),
        (["oats", "rye"], {"fixed": {"alder": "oat"}}, "named 'oat'; did you mean 'oats'"),
        (3, {"fixed": {"alder": 3}}, "no color is named 3"),
        (3, {"fixed": {"alder": [1]}}, "no color is named"),
        (["r", "y", "e"], {"lists": {"alder": "rye"}}, "needs a list of colors"),
        (3, {"lists": [[0]]}, "must be a mapping"),
        (2**32 - 1, {"fixed": {"alder": 0}, "method": "glauber"}, "vertices × colors"),
    ],
)
def test_bad_colors_are_named(colors, options, message):
    with pytest.raises(kempe.InputError, match=message):
        kempe.sample(PATH, colors, **options)


def test_python_and_kernels_derive_the_same_keys():
    key = np.uint64(2**63 + 12345)
    expected = [derive(key, index) for index in range(5)]
    assert [subkey(key, index) for index in range(5)] == subkeys(key, 5).tolist() == expected


@pytest.mark.slow
def test_a_change_in_a_callees_file_reaches_a_cached_kernel(tmp_path):
    shutil.copytree(
        Path(kempe.__file__).parent, tmp_path / "kempe", ignore=lambda *_: ["__pycache__"]
    )
    kernels = tmp_path / "kempe" / "kernels"
    (kernels / "caller.py").write_text(
        "from kempe.kernels.callee import answer\nfrom kempe.kernels.jit import kernel\n"
        "@kernel\ndef call(): return answer()"
    )
    command = [sys.executable, "-B", "-c", "from kempe.kernels.caller import call; print(call())"]
    for answer in (1, 2):
        (kernels / "callee.py").write_text(
            f"from kempe.kernels.jit import inline\n@inline\ndef answer(): return {answer}"
        )
        assert int(subprocess.check_output(command, cwd=tmp_path)) == answer
