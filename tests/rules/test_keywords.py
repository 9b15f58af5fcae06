"""What the rules' keywords mean, how bad input is refused, and how a broken rule is reported."""

import math
import pickle
import tracemalloc
from fractions import Fraction

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from oracle import PUBLIC_GRAPHS, needs_public_graphs

import kempe
from kempe import InputError, NoColoringError, Rule
from kempe.generators import empty, path, plate
from kempe.io.problems import as_problem
from kempe.model.faults import find_faults

FRAME = pd.DataFrame(
    {
        "id": list("abcdef"),
        "sex": list("FFFMMM"),
        "family": ["x", "x", None, "y", None, "y"],
        "age": [30, 41, 41, 41, 58, 62],
        "area": ["0.1", "0.2", "0.3", None, "big", "2"],
        "batch": [1, None, None, None, None, 0],
        "allowed": ["0;1", None, "1, 2", None, None, 2],
    },
    index=[9, 7, 5, 3, 1, 0],
)


@pytest.fixture
def people():
    return kempe.from_roster(FRAME)


def bounds(graph, colors, **model):
    sums = as_problem(graph, colors, **model).sums
    return np.dstack([sums.lows, sums.highs]).tolist()


def test_known_values():
    assert kempe.count(empty(12), 2, quotas=6, balance={v: v % 2 for v in range(12)}) == 400
    assert kempe.count(empty(12), 2, quotas="equal", max_run=3) == 616
    assert kempe.count(empty(48), 2, quotas="equal", max_run=3) == 1_170_271_492_014


@pytest.mark.parametrize(
    ("model", "words"),
    [
        ({"balance": "sexe"}, "no column or attribute is named 'sexe'; did you mean 'sex'"),
        ({"together": "zzz"}, "there are .*'family'"),
        ({"apart": 3}, "apart must be {vertex: value}"),
        ({"apart": {"a": [1]}}, "vertex 'a' .*needs a single value"),
        ({"balance": "age:few"}, "needs a number of bands"),
        ({"balance": "sex:2"}, r"vertex 'a' \(row 2\) has 'F', which is not a number"),
        ({"quotas": "equal", "loads": "area"}, r"vertex 'e' \(row 6\) has 'big'"),
        ({"quotas": "equal", "loads": {"a": -1}}, "at least 0"),
        ({"quotas": "equal", "loads": {"a": 1e300}}, "larger unit"),
        ({"quotas": 2, "slack": 1}, "neither is given"),
        ({"quotas": "equal", "slack": "two"}, "or a percentage"),
        ({"quotas": "equal", "slack": -1}, "at least 0"),
        ({"fixed": "sex"}, "no color is named 'F'"),
        ({"max_run": 0}, "max_run must be at least 1"),
        ({"gap": 1.5}, "gap must be a whole number"),
        ({"gap": {("a", "b"): 2}}, "is not in the graph"),
        ({"rules": [("a", 1)]}, "list of kempe.Rule"),
        ({"rules": [Rule(["a", "z"])]}, "no vertex is named 'z'"),
        ({"rules": [Rule(["a"], colors=[7])]}, r"rules\[0\]: no color is named 7"),
        ({"rules": [Rule(["a"], 2, 1)]}, "low must not exceed high"),
    ],
)
def test_bad_input_is_named(people, model, words):
    with pytest.raises(InputError, match=words):
        as_problem(people, 3, **model)


def test_values_as_people_type_them():
    columns = {"sex": list("FfMM"), "pair": ["x", "x", "NA", "NA"], "age": ["NA", "3", "4", "5"]}
    graph = kempe.from_roster(pd.DataFrame({"id": list("abcd"), **columns}))
    with pytest.raises(InputError, match=r"'b' \(row 3\) has 'f', but others have 'F'"):
        as_problem(graph, 2, balance="sex")
    with pytest.raises(InputError, match="'NA', which may name a group or mean no value"):
        as_problem(graph, 2, together="pair")
    assert kempe.count(graph, 2, together=graph.attributes["pair"]) == 4
    assert kempe.count(graph, 2, balance="pair") == 4
    assert kempe.count(graph, ["x", "y"], fixed="pair") == 4
    assert kempe.count(graph, ["x", "NA"], fixed="pair") == 1
    assert kempe.count(graph, 3, balance="age:1") == 3 * 6


def test_an_unknown_keyword_gets_the_nearest():
    with pytest.raises(TypeError, match="'max_runs'; did you mean 'max_run'"):
        kempe.sample(empty(3), 2, max_runs=2)


def test_many_numbers_need_bands_but_a_grid_does_not():
    graph = empty(90)
    graph.set_attributes({"site": np.arange(90) % 30})
    with pytest.raises(InputError, match="cut it into bands, as in 'site:4'"):
        as_problem(graph, 3, balance="site")
    assert len(as_problem(graph, 3, balance="site:30").sums) == 30
    assert len(as_problem(plate(1536), 4, balance=["row", "column"]).sums) == 32 + 48


def test_equal_numbers_share_a_band(people):
    (bands,) = as_problem(people, 2, balance="age:2").balanced
    assert (bands.values, bands.codes.tolist()) == (["30 to 41", "58 to 62"], [0, 0, 0, 0, 1, 1])


def test_attributes_can_hold_colors(people):
    allowed = as_problem(people, 3, lists="allowed").allowed().astype(int).tolist()
    assert allowed == [[1, 1, 0], [1, 1, 1], [0, 1, 1], [1, 1, 1], [1, 1, 1], [0, 0, 1]]
    drawn = kempe.sample(people, ["0", "1", "2"], fixed="batch")[0]
    assert (drawn["a"], drawn["f"]) == ("1", "0")


def test_shares_follow_exact_quotas_and_slack():
    model = {"balance": dict.fromkeys(range(30), "x")}
    assert bounds(empty(60), 3, quotas={0: 40}, **model)[1] == [[20, 20], [5, 5], [5, 5]]
    assert bounds(empty(60), 4, quotas=(1, 50), **model)[1] == [[7, 8]] * 4
    assert bounds(empty(60), 4, slack=2, **model) == [[[5, 10]] * 4]
    assert bounds(empty(1000), 2, quotas="equal", slack="2.1%") == [[[490, 510]] * 2]


def test_controls_are_left_out_of_the_balance():
    model = {"fixed": {0: 0, 1: 0}, "reserve_fixed": True, "balance": dict.fromkeys(range(6), "x")}
    assert kempe.count(empty(6), 3, **model) == 6


def test_decimal_loads_are_added_exactly():
    loads = {0: 0.1, 1: 0.2, 2: 0.3, 3: 0.30001}
    found = kempe.colorings(empty(4), 2, quotas={1: 0.3}, loads=loads)
    assert sorted(list(each.values()) for each in found) == [[0, 0, 1, 0], [1, 1, 0, 0]]
    assert kempe.count(empty(6), 2, quotas=1, loads=dict.fromkeys(range(6), 1 / 3)) == 20


@pytest.mark.parametrize("size", [1e-9, 1, 1e11])
def test_computed_loads_keep_the_users_bounds(size):
    loads = np.random.default_rng(1).random(12) * size
    model = {"quotas": "equal", "slack": "0.5%", "loads": dict(enumerate(loads))}
    exact = [Fraction(x) for x in loads]
    sums = [sum(x for v, x in enumerate(exact) if bits >> v & 1) for bits in range(2**12)]
    expected = sum(abs(2 * each / sum(exact) - 1) <= Fraction(1, 200) for each in sums)
    assert kempe.count(empty(12), 2, **model) == expected > 0


@pytest.mark.parametrize(
    ("model", "words"),
    [
        ({"together": {0: "p", 1: "p"}}, "0 and 1 must be together, but they are neighbors"),
        ({"together": {0: 1, 2: 1}, "apart": {0: 1, 2: 1}}, "together, but they must be apart"),
        ({"together": {0: 1, 2: 1}, "fixed": {0: 0, 2: 1}}, "no color is allowed for all"),
        ({"apart": dict.fromkeys(range(4), "x")}, "they are 4, and there are only 3 colors"),
        ({"apart": [{0: 1, 2: 1}, {1: 1, 3: 1}, {0: 1, 3: 1}]}, "given the rule apart"),
        ({"max_run": 1, "quotas": {0: 2}, "fixed": {0: 1, 3: 1}}, "quotas"),
        ({"quotas": {0: 1.5}, "loads": {0: 2}}, "no sum of the loads"),
    ],
)
def test_contradictions_are_named(model, words):
    with pytest.raises(NoColoringError, match=words):
        kempe.sample(path(4), 3, **model)
    assert kempe.count(path(4), 3, **model) == 0


def test_overlapping_groups_are_joined():
    chain = [{v: v // 2 for v in range(200)}, {v: (v + 1) // 2 for v in range(200)}]
    assert kempe.count(empty(201), 5, together=chain) == 25


def test_borders_within_a_country_are_dropped():
    shapely, geopandas = pytest.importorskip("shapely"), pytest.importorskip("geopandas")
    boxes = [shapely.box(x, 0, x + 1, 1) for x in range(3)]
    regions = geopandas.GeoDataFrame({"country": ["P", "P", "Q"]}, geometry=boxes)
    assert kempe.count(regions, 3, together="country") == 6


def test_gaps_come_from_an_attribute_or_with_the_graph():
    assert kempe.count(nx.Graph([(0, 1, {"sep": 3}), (1, 2)]), 4, gap="sep") == 2 * 3
    graph = path(3)
    graph.gaps = np.array([[0, 1, 3]])
    assert (kempe.count(graph, 4), kempe.count(graph, 4, gap=2)) == (6, 4)
    with pytest.raises(InputError, match="gaps"):
        kempe.chromatic_polynomial(graph)


def test_a_large_group_apart_takes_little_memory():
    tracemalloc.start()
    problem = as_problem(empty(15_000), 15_000, apart=dict.fromkeys(range(15_000), "all"))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10**7
    rows = np.array([np.arange(15_000), np.arange(15_000).clip(1)])
    assert problem.keeps_rules(rows).tolist() == [True, False]


@pytest.mark.parametrize(
    ("model", "words"),
    [
        (
            {"balance": "sex"},
            "among the vertices with sex 'F', color 'A' has 3 vertices, but must have 1 to 2 "
            "under balance on 'sex'",
        ),
        (
            {"together": "family"},
            "the vertices with family 'y' must be together, "
            "but 'd' and 'f' have colors 'B' and 'A'",
        ),
        (
            {"apart": "family"},
            "the vertices with family 'x' must be apart, but 'a' and 'b' share color 'A'",
        ),
        (
            {"max_run": 2},
            "among the 3 vertices in a row from 'a' to 'c', color 'A' has 3 vertices, but must "
            "have at most 2 under max_run=2",
        ),
        (
            {"rules": [Rule(["a", "d"], high=1.5, pooled=True)], "loads": {"a": 0.75}},
            "among the vertices of rules[0], colors 'A' and 'B' have a load of 1.75, but must "
            "have at most 1.5 under rules",
        ),
    ],
)
def test_a_broken_rule_is_reported_in_the_users_words(people, model, words):
    faults = find_faults(as_problem(people, ["A", "B"], **model), np.array([[0, 0, 0, 1, 1, 0]]))
    assert faults.first[0] == f"sample 0: {words}"


def test_the_table_comes_back(people):
    samples = kempe.sample(people, ["A", "B"], balance="sex", together="family", seed=1)
    table = samples.to_pandas()
    pd.testing.assert_frame_equal(table.drop(columns="color"), FRAME)
    assert dict(zip(table["id"], table["color"], strict=True)) == samples[0]
    assert samples.balance()["sex"].equals(pd.crosstab(table["sex"], table["color"]))
    assert list(samples.to_pandas(roster=False).columns) == ["sample", "vertex", "color"]


def test_a_problem_is_restated_with_other_colors_or_slack():
    problem = as_problem(empty(12), 4, quotas="equal", rules=iter([Rule([0, 1], 1, colors=[1])]))
    assert problem.restated(q=3).quotas.lows.tolist() == [4] * 3
    assert problem.restated(q=6, slack=1).quotas.lows.tolist() == [1] * 6
    assert problem.restated(q=1) is None


def test_a_worker_gets_the_rules(people):
    problem = as_problem(people, 3, balance="sex", max_run=2, together="family")
    assert pickle.loads(pickle.dumps(problem)).sums.key == problem.sums.key


@pytest.mark.parametrize("q", [3000, 4000])
def test_a_large_group_apart_is_a_shuffle(q):
    model = {"apart": dict.fromkeys(range(3000), "all")}
    samples = kempe.sample(empty(3000), q, 20, seed=1, require="exact", **model)
    assert {len(set(row)) for row in samples.array.tolist()} == {3000}
    assert len(np.unique(samples.array)) == q
    assert kempe.count(empty(3000), q, **model).value == math.perm(q, 3000)


@needs_public_graphs
@pytest.mark.filterwarnings("ignore:.*self-loops")
def test_geom20_needs_21_channels():
    found = kempe.color(PUBLIC_GRAPHS / "dimacs" / "GEOM20.col", seed=1)
    assert (found.q, found.lower_bound) == (21, 21)
