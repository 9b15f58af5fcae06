import math
from itertools import combinations, product

import numpy as np
import oracle
import pytest

import kempe
from kempe import BudgetError, Graph, InputError, NoColoringError
from kempe.generators import from_spec, grid
from kempe.model.making import make_problem
from kempe.runtime import SECOND, Runtime
from kempe.structure.evolution import evolve
from kempe.structure.first_coloring import _interchange, valid_coloring
from kempe.structure.racing import Allowance
from kempe.structure.satisfiability import solve_by_sat


def random_model(seed):
    """A small graph, a number of colors, and a random choice of the model's keywords."""
    rng = np.random.default_rng(seed)
    n, q = int(rng.integers(3, 8)), int(rng.integers(2, 5))
    edges = [pair for pair in combinations(range(n), 2) if rng.random() < 0.4]
    model = {}
    if rng.random() < 0.4:
        model["lists"] = {v: rng.permutation(q)[: rng.integers(1, q + 1)].tolist() for v in (0, 2)}
    if rng.random() < 0.5:
        model["loads"] = dict(enumerate(rng.integers(0, 6, n).tolist()))
    share = sum(model.get("loads", dict.fromkeys(range(n), 1)).values()) // q
    ranges = {c: (int(rng.integers(share + 1)), share + int(rng.integers(3))) for c in range(q - 1)}
    model["quotas"] = ["equal", ranges, (0, share + 2), (share, None), None][seed % 5]
    if model["quotas"] is None:
        model.pop("loads", None)
    return n, edges, q, model


def meets_quotas(row, q, model):
    quotas, loads = model["quotas"], model.get("loads", {})
    sizes = [sum(loads.get(v, 1) for v, own in enumerate(row) if own == c) for c in range(q)]
    if quotas is None or quotas == "equal":
        return quotas is None or max(sizes) - min(sizes) <= 1
    bounds = quotas if isinstance(quotas, dict) else dict.fromkeys(range(q), quotas)
    return all(
        low <= (sizes[c] if c < q else 0) <= (math.inf if high is None else high)
        for c, (low, high) in bounds.items()
    )


def brute_force(n, edges, q, model):
    lists = {v: [c for c in own if c < q] for v, own in model.get("lists", {}).items()}
    return [row for row in oracle.colorings(n, edges, q, lists) if meets_quotas(row, q, model)]


def first_of(search):
    found = Allowance(SECOND, Runtime()).first(search)
    return tuple(found.tolist())


@pytest.mark.parametrize("seed", range(100))
def test_each_search_agrees_with_brute_force(seed):
    n, edges, q, model = random_model(seed)
    valid, problem = brute_force(n, edges, q, model), make_problem(Graph(n, edges), q, **model)
    key = np.uint64(seed)
    if valid:
        assert tuple(kempe.color(Graph(n, edges), q, seed=seed, **model).values()) in valid
        assert first_of(solve_by_sat(problem, key, SECOND)) in valid
        assert first_of(evolve(problem, key)) in valid
    else:
        with pytest.raises(NoColoringError):
            kempe.color(Graph(n, edges), q, seed=seed, **model)
        with pytest.raises(NoColoringError):
            first_of(solve_by_sat(problem, key, SECOND))


@pytest.mark.parametrize("seed", range(100, 180))
def test_the_fewest_colors_and_their_bound_agree_with_brute_force(seed):
    n, edges, q, model = random_model(seed)
    options = {"fewest": True, "seed": seed, "budget": 10, **model}
    enough = [k for k in range(1, q + 2) if brute_force(n, edges, k, model)]
    if not enough:
        with pytest.raises(NoColoringError):
            kempe.color(Graph(n, edges), q + 1, **options)
        return
    found = kempe.color(Graph(n, edges), q + 1, **options)
    assert found.q == found.lower_bound == enough[0]
    assert tuple(found.values()) in brute_force(n, edges, found.q, model)


@pytest.mark.parametrize("seed", range(200, 240))
def test_the_least_clashes_agree_with_brute_force(seed):
    n, _, q, model = random_model(seed)
    rng = np.random.default_rng(seed)
    values = [1, 2, 7, math.inf] if seed % 2 else [0.001, 0.3, 2.5, 40.0]
    couplings = {pair: values[rng.integers(4)] for pair in combinations(range(n), 2)}
    hard = [pair for pair, value in couplings.items() if value == math.inf]
    costs = {
        row: sum(value for (u, v), value in couplings.items() if row[u] == row[v])
        for row in brute_force(n, hard, q, model)
    }
    options = {"allow_clashes": True, "couplings": couplings, "seed": seed, **model}
    if not costs:
        with pytest.raises(NoColoringError):
            kempe.color(Graph(n, list(couplings)), q, **options)
        return
    found = kempe.color(Graph(n, list(couplings)), q, **options)
    assert found.cost == pytest.approx(costs[tuple(found.values())])
    assert found.cost == pytest.approx(min(costs.values()))
    assert found.clashes == [(u, v) for u, v in couplings if found[u] == found[v]]


def test_more_colors_can_fail_where_fewer_meet_equal_quotas():
    graph = Graph(6, list(product(range(3), range(3, 6))))
    with pytest.raises(NoColoringError):
        kempe.color(graph, 3, quotas="equal")
    assert kempe.color(graph, quotas="equal").q == 2
    star = kempe.color([(0, leaf) for leaf in range(1, 8)], quotas="equal", budget=10)
    assert star.q == star.lower_bound == 5


@pytest.mark.parametrize(
    ("spec", "q", "uneven"),
    [("delaunay:1500", 4, False), ("gnp:3000:10", 6, False), ("gnp:200:12", 10, True)],
)
def test_equal_quotas_past_the_easy_sizes(spec, q, uneven):
    graph = from_spec(spec, 1)
    loads = np.random.default_rng(0).integers(5, 200, graph.n) if uneven else np.ones(graph.n, int)
    problem = make_problem(graph, q, quotas="equal", loads=dict(enumerate(loads.tolist())))
    rows = [valid_coloring(problem, np.uint64(key), 10 * SECOND, Runtime()) for key in (0, 0, 1)]
    assert oracle.is_proper(rows, graph.edges)
    assert all(np.ptp(np.bincount(row, loads, q)) <= 1 for row in rows)
    assert (rows[0] == rows[1]).all()
    assert (rows[0] != rows[2]).any()


def test_interchange_four_colors_a_map():
    graph = from_spec("delaunay:3100", 1)
    colors = first_of(_interchange(make_problem(graph, 4), np.uint64(0)))
    assert oracle.is_proper(colors, graph.edges)
    assert set(colors) == {0, 1, 2, 3}


def test_the_result_is_a_mapping():
    found = kempe.color([("a", "b"), ("b", "c")], ["oats", "rye", "spelt"], fewest=True)
    assert found in ({"a": x, "b": y, "c": x} for x, y in [("oats", "rye"), ("rye", "oats")])
    assert list(found.to_pandas().columns) == ["vertex", "color"]
    assert "2 colors, proved to be the fewest" in repr(found)
    assert (kempe.color(Graph(0)).q, kempe.color(Graph(3)).q) == (0, 1)


def test_a_bound_that_is_not_met_is_not_claimed():
    found = kempe.color(from_spec("gnp:100:50", 1), seed=1, budget=0.01)
    assert found.lower_bound < found.q
    assert "fewest" not in found.summary()
    with pytest.raises(BudgetError, match="allow_clashes"):
        kempe.color(from_spec("gnp:100:50", 1), 13, budget=0.001)


def test_ctrl_c_keeps_the_best_so_far():
    class Impatient:
        stages = 0

        def begin(self, stage, work):
            self.stages += 1

        def advance(self, work):
            if self.stages > 1:
                raise KeyboardInterrupt

    graph = from_spec("gnp:150:75", 1)
    with pytest.warns(UserWarning, match="interrupted"):
        found = kempe.color(graph, seed=1, progress=Impatient())
    assert found.interrupted
    assert oracle.is_proper(found.array, graph.edges)


@pytest.mark.parametrize(
    "options", [{"allow_clashes": True}, {"beta": 1}, {"fixed": {0: 1}}, {"quotas": {0: 1}}]
)
def test_some_models_need_the_colors(options):
    with pytest.raises(InputError, match="give the colors"):
        kempe.color(grid(2, 2), **options)


@pytest.mark.parametrize("quotas", [None, "equal"])
@pytest.mark.parametrize("beta", [math.inf, 1.0])
def test_unchecked_rows_keep_hard_edges_and_quotas(beta, quotas):
    graph = from_spec("gnp:40:8", 1)
    hard = graph.edges[:: 1 if beta == math.inf else 2]
    couplings = dict.fromkeys(map(tuple, hard.tolist()), math.inf)
    model = {"beta": beta, "couplings": couplings, "quotas": quotas, "fixed": {0: 3}}
    rows = kempe.sample(graph, 5, 20, method="search", require="unchecked", seed=1, **model).array
    assert oracle.is_proper(rows, hard)
    assert oracle.is_proper(rows, graph.edges) == (beta == math.inf)
    assert (rows[:, 0] == 3).all()
    assert len(np.unique(rows, axis=0)) == 20
    assert all((np.bincount(row) == 8).all() for row in rows) == (quotas == "equal")
