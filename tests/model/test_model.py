import math
import pickle

import networkx
import numpy as np
import pytest
from potts_oracle import SIGNIFICANCE, Potts, assert_law, fit_p_value, random_potts

import kempe
from kempe.io.problems import as_problem
from kempe.model.faults import find_faults
from kempe.model.problem import Feature
from kempe.runtime import Runtime
from kempe.structure.first_coloring import valid_coloring

PATH = [("alder", "birch"), ("birch", "cedar")]
TRIANGLE = [(0, 1), (1, 2), (0, 2)]


def problem_of(case):
    return as_problem(kempe.Graph(case.n, case.edges), case.q, **case.model)


def log_weights(problem, rows):
    graph = problem.graph
    clashing = rows[:, graph.tails] == rows[:, graph.indices]
    costs = np.where(clashing, problem.clash_costs, 0).sum(axis=1) / 2
    return problem.log_weights_of()[np.arange(problem.n), rows].sum(axis=1) - costs


def test_the_oracle_knows_a_path_and_sees_a_wrong_beta():
    path = Potts(3, [(0, 1), (1, 2)], 3, 0.7, {(1, 2): 2.0})
    assert path.log_z == pytest.approx(math.log(3 * (2 + math.exp(-0.7)) * (2 + math.exp(-1.4))))
    case = random_potts(1)
    assert_law(case.draw(60_000, seed=1), case)
    assert fit_p_value(case.slightly_wrong.draw(60_000, seed=2), case) < SIGNIFICANCE


@pytest.mark.parametrize("seed", range(20))
def test_a_problem_and_its_parts_keep_every_weight(seed):
    rng = np.random.default_rng(seed)
    case = random_potts(seed, n=9, q=[3, 70][seed % 2], beta=[0.0, 0.8, math.inf][seed % 3])
    case.couplings[case.edges[1]], case.weights[4][1] = 0, 0
    problem, rows = problem_of(case), rng.integers(3, size=(3000, case.n))
    for same in (problem, pickle.loads(pickle.dumps(problem))):
        np.testing.assert_allclose(log_weights(same, rows), case.log_weights(rows))
    positive = case.log_weights(rows) > -math.inf
    assert find_faults(problem, rows).colorings == (~positive).sum()
    assert (log_weights(problem.hard, rows) == np.where(positive, 0, -math.inf)).all()

    order = rng.permutation(case.n)
    renamed = problem.on(kempe.Graph(case.n, np.argsort(order)[problem.graph.edges]), order)
    np.testing.assert_allclose(log_weights(renamed, rows[:, order]), case.log_weights(rows))
    edges = [edge for edge in case.edges if max(edge) < 6]
    part = Potts(6, edges, case.q, case.beta, case.couplings, case.weights, case.lists)
    restricted = problem.restricted(np.arange(6))
    np.testing.assert_allclose(log_weights(restricted, rows[:, :6]), part.log_weights(rows))


@pytest.mark.parametrize(
    ("model", "features", "classes"),
    [
        ({"beta": math.inf, "couplings": {(0, 1): 3, (1, 2): 0}}, set(), 1),
        ({"beta": 1, "couplings": dict.fromkeys(TRIANGLE, math.inf)}, set(), 1),
        ({"beta": 0}, {Feature.SOFT}, 1),
        ({"weights": np.ones((3, 4))}, set(), 1),
        ({"weights": {0: 0}}, {Feature.LISTS}, 2),
        ({"weights": {0: {1: 5}}, "forbidden": {0: [1]}}, {Feature.LISTS}, 2),
        ({"weights": [2, 2, 2, 2]}, {Feature.WEIGHTS}, 1),
        ({"weights": {0: 2, 1: 2}}, {Feature.WEIGHTS}, 2),
        ({"weights": {0: 2, 1: 2}, "fixed": {1: 0}}, {Feature.WEIGHTS, Feature.LISTS}, 3),
    ],
)
def test_features_and_color_classes(model, features, classes):
    problem = as_problem(TRIANGLE, 4, **model)
    assert problem.features == features
    assert len(set(problem.color_classes)) == classes
    assert problem.interchangeable == (classes == 1)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ({"beta": -1}, "ferromagnet"),
        ({"beta": math.nan}, "beta must be a number"),
        ({"beta": "1"}, "beta must be a number"),
        ({"beta": 10**400}, "at most"),
        ({"couplings": {("alder", "birch"): -1}}, "'alder', 'birch'.*ferromagnet"),
        ({"couplings": {("alder", "birch"): math.nan}}, "'alder', 'birch'.*nan"),
        ({"couplings": {("alder", "birch"): "2"}}, "'alder', 'birch'.*needs a number"),
        ({"couplings": {("alder", "cedar"): 1}}, "'alder', 'cedar'.*not in the graph"),
        ({"couplings": {("alder", "Birch"): 1}}, "did you mean 'birch'"),
        ({"couplings": {("alder", "birch"): 1, ("birch", "alder"): 2}}, "given twice"),
        ({"couplings": {"alder": 1}}, "pair of labels"),
        ({"couplings": 2.0}, "couplings must be"),
        ({"couplings": "weight"}, "only a NetworkX"),
        ({"weights": {"rye": -1}}, "'rye' has the weight -1"),
        ({"weights": {"birch": {"rye": math.nan}}}, "'rye'.*nan at vertex 'birch'"),
        ({"weights": {"birch": {"rye": math.inf}}}, "finite"),
        ({"weights": {"birch": {"rye": None}}}, "'rye' at vertex 'birch' needs a number"),
        ({"weights": {"birch": {"rye": 0, "oats": 0}}}, "weights of vertex 'birch' are 0"),
        ({"weights": {"birch": {"rye": 2}, "cedar": 2}}, "vertex 'cedar' needs"),
        ({"weights": {"ry": 2}}, "did you mean 'rye'"),
        ({"weights": np.ones((2, 3))}, r"shape \(2,\) or \(3, 2\)"),
    ],
)
def test_bad_values_are_named(model, message):
    with pytest.raises(kempe.InputError, match=message):
        kempe.sample(PATH, ["oats", "rye"], **model)


@pytest.mark.parametrize("library", ["networkx", "igraph", "pandas", "pyarrow"])
def test_couplings_may_name_an_attribute_or_column(library):
    module = pytest.importorskip(library)
    columns = {"from": ["b", "b", "c"], "shared": [2.5, 1.0, 2.5], "to": ["c", "a", "b"]}
    triples = list(zip(columns["from"], columns["to"], columns["shared"], strict=True))
    graph = {
        "networkx": lambda: networkx.MultiGraph([(u, v, {"shared": j}) for u, v, j in triples]),
        "igraph": lambda: module.Graph.TupleList(triples, edge_attrs="shared"),
        "pandas": lambda: module.DataFrame(columns),
        "pyarrow": lambda: module.table(columns),
    }[library]()
    problem = as_problem(graph, 3, beta=1, couplings="shared")
    assert list(problem.graph.nodes) == ["b", "c", "a"]
    assert problem.edge_couplings.tolist() == [2.5, 1.0]
    with pytest.raises(kempe.InputError, match="did you mean 'shared'"):
        as_problem(graph, 3, couplings="share")


@pytest.mark.parametrize(
    ("keyword", "key"),
    [("fixed", 0), ("loads", 0), ("weights", 0), ("quotas", 0), ("apart", 0), ("gap", (0, 1))],
)
def test_a_series_may_not_give_one_label_two_values(keyword, key):
    pandas = pytest.importorskip("pandas")
    index = pandas.Index([key, key])
    as_problem(TRIANGLE, 3, **{"quotas": (0, 3), keyword: pandas.Series([1, 1], index)})
    with pytest.raises(kempe.InputError, match="given twice, with 1 and 2"):
        as_problem(TRIANGLE, 3, **{"quotas": (0, 3), keyword: pandas.Series([1, 2], index)})


def test_only_hard_edges_are_obstacles():
    soft = as_problem(TRIANGLE, 2, beta=1, couplings={(0, 1): math.inf})
    coloring = valid_coloring(soft, np.uint64(0), 1e9, Runtime())
    assert coloring[0] != coloring[1]
    assert "no coloring" not in kempe.explain(TRIANGLE, 2, beta=1).verdict
    assert not any("chordal" in line for line in kempe.explain(TRIANGLE, 9, beta=1).theorems)
    assert kempe.count(TRIANGLE, 2, beta=1, couplings=dict.fromkeys(TRIANGLE, math.inf)) == 0
    assert kempe.count(TRIANGLE, 2, couplings={(0, 1): 0}) == 2


def test_an_exact_sum_of_weights_has_no_value():
    count = kempe.Count.exactly(math.log(0.25), None, "treewidth", "summed")
    assert count.exact
    assert count.value is None
    assert count != 0
    assert float(str(count)) == 0.25
    assert str(kempe.Count.exactly(-1000.0, None, "treewidth", "summed")) == "5.076e-435"
    assert repr(count).startswith("Sum of weights")
    with pytest.raises(TypeError, match="sum of weights"):
        int(count)
