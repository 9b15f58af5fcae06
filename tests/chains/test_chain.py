import os
import subprocess
import sys

import llvmlite.binding
import numpy as np
import pytest
from oracle import (
    HOUSE,
    LOPSIDED,
    LOPSIDED_4,
    LOPSIDED_LISTS,
    SIGNIFICANCE,
    Case,
    assert_uniform,
    colorings,
    is_proper,
    rows_needed,
    uniformity_p_value,
)

import kempe
from kempe.generators import gnp

PAW = [(0, 1), (1, 2), (0, 2), (2, 3)]
SINGLE_SITE = ["heat-bath", "metropolis"]
SITE_DYNAMICS = [*SINGLE_SITE, "kempe", "wsk"]
# One q for each width of mask, then past one word, one byte and one 16-bit digit.
WIDTHS = [7, 16, 29, 64, 65, 300, 70_000]


def run(case, sweeps, chains, **options):
    graph = kempe.Graph(case.n, case.edges)
    chain = kempe.Chain(graph, case.q, lists=case.lists, chains=chains, seed=1, **options)
    return chain.run(sweeps).array


def spread_lists(q):
    """Short overlapping lists that reach both ends of the palette."""
    a, b, c, d, e = 0, 1, q // 2, q - 2, q - 1
    return Case(4, PAW, q, {0: [a, c, d, e], 1: [b, c, e], 2: [a, b, c, d, e], 3: [a, d, e]})


@pytest.mark.parametrize("scan", ["systematic", "random"])
@pytest.mark.parametrize("dynamics", SITE_DYNAMICS)
@pytest.mark.parametrize("case", [Case(5, HOUSE, 4), LOPSIDED_LISTS], ids=["plain", "lists"])
def test_every_dynamics_is_uniform(case, dynamics, scan):
    size = rows_needed(case.colorings)
    start = case.colorings[0]
    assert_uniform(run(case, 70, size, dynamics=dynamics, scan=scan, start=start), case.colorings)


def test_the_same_test_rejects_a_run_that_is_too_short():
    case = LOPSIDED_4
    rows = run(case, 1, rows_needed(case.colorings), start=case.colorings[0])
    assert uniformity_p_value(rows, case.colorings) < SIGNIFICANCE


@pytest.mark.parametrize("dynamics", SINGLE_SITE)
@pytest.mark.parametrize("q", WIDTHS[:-1])
def test_every_width_is_uniform_with_lists(q, dynamics):
    case = spread_lists(q)
    rows = run(case, 30, rows_needed(case.colorings), dynamics=dynamics, start=case.colorings[0])
    assert_uniform(rows, case.colorings)


@pytest.mark.parametrize("dynamics", ["kempe", "wsk"])
@pytest.mark.parametrize("q", [70, 260])
def test_kempe_moves_are_uniform_with_lists_of_many_colors(q, dynamics):
    case = Case(3, [(0, 1), (1, 2)], q, {0: [0, q - 1], 1: [0, 64, q - 1], 2: [1, 64, q - 1]})
    rows = run(case, 15 * q, rows_needed(case.colorings), dynamics=dynamics, start=[0, 64, 1])
    assert_uniform(rows, case.colorings)


@pytest.mark.parametrize("dynamics", SITE_DYNAMICS)
@pytest.mark.parametrize("q", [16, 29, 64, 65, 300])
def test_every_width_is_uniform_with_equal_lists(q, dynamics):
    """The pendant vertex's color, and its pair with its neighbor's where that is few enough."""
    case = Case(4, PAW, q)
    columns, support = ([2, 3], colorings(2, [(0, 1)], q)) if q < 64 else ([3], colorings(1, [], q))
    rows = run(case, 12, rows_needed(support), dynamics=dynamics, start=[0, 1, 2, 0])
    assert is_proper(rows, PAW)
    assert_uniform(rows[:, columns], support)


def test_a_vertex_with_few_free_colors_among_many_takes_each_equally():
    q, free = 200, [(3,), (70,), (71,), (199,)]
    taken = [color for color in range(q) if (color,) not in free]
    star = kempe.Graph(1 + len(taken), [(0, 1 + leaf) for leaf in range(len(taken))])
    fixed = dict(enumerate(taken, 1))
    chain = kempe.Chain(star, q, fixed=fixed, chains=rows_needed(free), start=[3, *taken], seed=1)
    assert_uniform(chain.run(1).array[:, :1], free)


@pytest.mark.parametrize("dynamics", SINGLE_SITE)
@pytest.mark.parametrize(
    ("n", "q", "chains"),
    [
        *((300, q, 70) for q in (8, 15, 30, 100)),
        (300, 64, 9),
        (300, 100, 60),
        (300, 300, 30),
        (300, 5000, 30),
        (6000, 15, 3),
    ],
)
def test_lanes_follow_the_scalar_rule_bit_for_bit(n, q, chains, dynamics):
    """The run is long enough to meet the draws that 16 bits leave undecided."""
    graph = gnp(n, 5, seed=2)
    options = {"dynamics": dynamics, "seed": 3, "lists": {v: range(1, q) for v in range(0, n, 3)}}
    start = kempe.Chain(graph, q, **options).array[0]
    many, few = (kempe.Chain(graph, q, chains=k, start=start, **options) for k in (chains, 2))
    for _ in range(100):
        assert np.array_equal(many.run(3).array[:2], few.run(3).array)
    assert is_proper(many.array, graph.edges)


@pytest.mark.parametrize(
    ("q", "model"), [(1000, {}), (300, {"beta": 0.5, "weights": {0: 50.0, 299: 0.1}})]
)
def test_metropolis_lanes_of_two_bytes_follow_the_scalar_rule(q, model):
    options = {"dynamics": "metropolis", "seed": 3, "start": range(200), **model}
    many, few = (kempe.Chain(gnp(200, 60, seed=2), q, chains=k, **options) for k in (40, 2))
    assert many._engine.lanes > 1
    assert np.array_equal(many.run(50).array[:2], few.run(50).array)
    assert np.array_equal(many.energy[:2], few.energy)


def test_lanes_of_a_cpu_without_16_bit_shifts_follow_the_same_path():
    if not llvmlite.binding.get_host_cpu_features().get("avx2"):
        pytest.skip("this CPU cannot run AVX2 code")
    path = "kempe.Chain(kempe.generators.gnp(50, 5, seed=1), 15, chains=9, seed=1).run(9).array"
    avx2 = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx2,+64bit"}
    command = [sys.executable, "-c", f"import kempe; print({path}.tolist())"]
    printed = subprocess.check_output(command, env=os.environ | avx2, text=True)
    assert printed.strip() == str(eval(path).tolist())


@pytest.mark.parametrize("scan", ["systematic", "random"])
@pytest.mark.parametrize("dynamics", SITE_DYNAMICS)
@pytest.mark.parametrize("gap", [1, 4, 64])
def test_chains_are_independent_even_after_one_sweep(dynamics, scan, gap):
    rows = run(Case(4, PAW, 5), 1, 128 * 300, dynamics=dynamics, scan=scan, start=[0, 1, 2, 0])
    moved = (rows != [0, 1, 2, 0]).reshape(-1, 2, gap, 4).swapaxes(0, 1).reshape(2, -1, 4)
    correlations = np.corrcoef(*moved, rowvar=False)[:4, 4:]
    assert np.abs(correlations).max() < 4.5 / np.sqrt(moved.shape[1])


@pytest.mark.parametrize(
    ("options", "sweeps"),
    [
        ({}, 30),
        ({"chains": 4}, 30),
        ({"chains": 100}, 3),
        ({"chains": 3, "scan": "random"}, 3),
        ({"chains": 3, "dynamics": "kempe"}, 2),
    ],
)
def test_neither_threads_nor_pauses_change_the_path(options, sweeps):
    graph = gnp(20_000, 10, seed=1)
    steps = sweeps * graph.n + 123
    alone = kempe.Chain(graph, 15, seed=5, threads=1, **options).run(steps=steps)
    shared = kempe.Chain(graph, 15, seed=5, threads=3, **options).run(steps=77)
    assert np.array_equal(shared.run(steps=steps - 77).array, alone.array)
    assert is_proper(alone.array, graph.edges)


def test_a_systematic_scan_follows_its_order():
    chain = kempe.Chain(kempe.Graph(6, LOPSIDED), 1000, chains=5, seed=1)
    for vertex in np.tile(chain.order, 2):
        before = chain.array
        assert np.flatnonzero((chain.run(steps=1).array != before).any(axis=0)).tolist() == [vertex]


@pytest.mark.parametrize("dynamics", SITE_DYNAMICS)
@pytest.mark.parametrize("q", [70_000, 2**32 - 1])
def test_a_huge_palette_is_used_evenly(q, dynamics):
    rows = run(Case(4, PAW, q), 12, 8000, dynamics=dynamics, start=[0, 1, 2, 0])
    assert is_proper(rows, PAW)
    assert_uniform(rows[:, 3:].astype(np.int64) * 10 // q, colorings(1, [], 10))
    assert_uniform(rows[:, 3:] % 10, colorings(1, [], 10))


def test_labels_and_names():
    start = {"a": "x", "b": "y"}
    chain = kempe.Chain([("a", "b")], ["x", "y", "z"], fixed={"b": "y"}, start=start, seed=1)
    assert chain[0] == start
    assert {chain.run(1)[0]["a"] for _ in range(30)} == {"x", "z"}
    assert chain.steps == 60


@pytest.mark.parametrize("dynamics", SITE_DYNAMICS)
def test_a_graph_with_no_vertices(dynamics):
    chain = kempe.Chain(kempe.Graph(0), 3, chains=5, dynamics=dynamics)
    assert chain.run(2).run(steps=3).array.shape == (5, 0)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"start": [0, 0, 1]}, "neighbors 'a' and 'b' both have color 0"),
        ({"start": [0, 1, 3]}, "from 0 to 2"),
        ({"start": [0, 1]}, "shape"),
        ({"start": {"a": 0, "b": 1}}, "vertex 'c' has no color"),
        ({"start": [0, 1, 0], "fixed": {"c": 2}}, "vertex 'c' may not have color 0"),
        ({"dynamics": "glauber"}, "dynamics must be one of"),
        ({"chains": 0}, "chains must be at least 1"),
        ({"blocks": [["a"]]}, 'need dynamics="block"'),
    ],
)
def test_bad_arguments_are_named(options, message):
    with pytest.raises(kempe.InputError, match=message):
        kempe.Chain([("a", "b"), ("b", "c")], 3, **options)


def test_no_coloring_to_start_from():
    with pytest.raises(kempe.NoColoringError):
        kempe.Chain(PAW, 2)
