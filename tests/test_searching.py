import math
from dataclasses import replace
from itertools import combinations, product

import numpy as np
import oracle
import pytest
from rule_oracle import KINDS, random_ruled
from scipy.optimize import linear_sum_assignment

import kempe
from kempe import BudgetError, Graph, InputError, NoColoringError
from kempe.generators import from_spec, grid
from kempe.io.problems import as_problem
from kempe.model.problem import Problem
from kempe.runtime import SECOND, Runtime
from kempe.structure.annealing import repair
from kempe.structure.first_coloring import _exhaust, valid_coloring
from kempe.structure.obstacles import check_obstacles
from kempe.structure.optimizing import ground_state
from kempe.structure.satisfiability import solve_by_sat
from kempe.structure.turns import results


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
    return tuple(next(results(search, Runtime(), SECOND)).tolist())


def mixture(seed, **options):
    """A small model with two or three kinds of rule."""
    kinds = np.random.default_rng(seed).permutation(KINDS)[: 2 + seed % 2].tolist()
    return random_ruled(seed, kinds, n=6, q=3 + seed % 3 // 2, **options)


def search_for(case, **options):
    return kempe.color(Graph(case.n, case.edges), case.q, **case.keywords(kempe.Rule) | options)


def problem_of(case):
    return as_problem(Graph(case.n, case.edges), case.q, **case.keywords(kempe.Rule))


@pytest.mark.parametrize("seed", range(150))
def test_each_search_agrees_with_brute_force(seed):
    case, key = mixture(seed, beta=math.inf, weighted=False, listed=seed % 4 == 0), np.uint64(seed)
    valid, problem = set(map(tuple, case.states.tolist())), problem_of(case).hard
    try:
        check_obstacles(problem)
    except NoColoringError:
        assert not valid
        return
    searches = [solve_by_sat(problem, key, SECOND)]
    searches += [_exhaust(problem, SECOND)] * problem.sums.has_loads
    for search in searches if not valid else ():
        with pytest.raises(NoColoringError):
            first_of(search)
    searches += [repair(problem, problem.allowed().argmax(axis=1), key)]
    for search in searches if valid else ():
        assert tuple(problem.unmerged(np.array(first_of(search)))) in valid


@pytest.mark.parametrize("seed", range(60))
def test_the_least_score_comes_after_the_fewest_clashes(seed):
    case, spread = mixture(seed, beta=[math.inf, 0.7][seed % 3 > 0]), [[], [3, 1]][seed % 4 > 0]
    case = replace(case, stated={} if seed % 5 == 0 else case.stated)
    rows, options = case.states, {"spread": spread or None, "seed": seed, "budget": 0.3}
    if not len(rows):
        with pytest.raises(NoColoringError):
            search_for(case, **options)
        return
    largest = max((J for J in case.couplings.values() if math.inf > J), default=1)
    scores = -sum(np.log([case.weights[v][c] for c in rows[:, v]]) for v in range(case.n))
    for (u, v), coupling in case.couplings.items():
        costs = np.array([0, *spread, 0, 0, 0])
        scores += min(coupling, largest) * costs[abs(rows[:, u] - rows[:, v])]
    clashes, found = case.energies(rows), search_for(case, **options)
    (place,) = np.flatnonzero((rows == found.array).all(axis=1))
    assert found.cost == pytest.approx(clashes[place]) == pytest.approx(clashes.min())
    assert found.clash_costs == [case.couplings[pair] for pair in found.clashes]
    assert found.score == pytest.approx(scores[place])
    assert found.score == pytest.approx(scores[clashes < clashes.min() + 1e-9].min())


@pytest.mark.parametrize("seed", range(30))
def test_the_ground_state_has_the_highest_weight(seed):
    case = mixture(seed, beta=[math.inf, 0.3, 3.0][seed % 3], weighted=seed % 4 > 0)
    if len(case.states):
        problem = problem_of(case)
        found = problem.unmerged(ground_state(problem, np.uint64(seed), SECOND / 20, Runtime()))
        assert case.log_weights([found]) == pytest.approx(case.log_weights(case.states).max())


@pytest.mark.parametrize("seed", range(40))
def test_the_fewest_colors_under_any_rules(seed):
    kinds = [
        kind for kind in KINDS[2:-2] if np.random.default_rng([seed, len(kind)]).random() < 0.6
    ]
    case = random_ruled(seed, kinds, n=6, q=3, beta=math.inf, weighted=False, listed=False)
    fewest = next((q for q in range(1, 7) if len(replace(case, q=q).states)), None)
    if fewest is None:
        with pytest.raises(NoColoringError):
            search_for(replace(case, q=6), fewest=True)
        return
    found = kempe.color(Graph(case.n, case.edges), seed=seed, **case.stated)
    assert found.q == found.lower_bound == fewest
    assert replace(case, q=fewest).log_weights([found.array]) == 0


@pytest.mark.parametrize("seed", range(100, 180))
def test_the_fewest_colors_and_their_bound_agree_with_brute_force(seed):
    n, edges, q, model = random_model(seed)
    options = {"fewest": True, "seed": seed, **model}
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
    problem = as_problem(graph, q, quotas="equal", loads=dict(enumerate(loads.tolist())))
    rows = [valid_coloring(problem, np.uint64(key), 10 * SECOND, Runtime()) for key in (0, 0, 1)]
    assert oracle.is_proper(rows, graph.edges)
    assert all(np.ptp(np.bincount(row, loads, q)) <= 1 for row in rows)
    assert (rows[0] == rows[1]).all()
    assert (rows[0] != rows[2]).any()


@pytest.mark.parametrize(
    ("spec", "q", "model"),
    [
        ("delaunay:3100", 4, {}),
        ("grid:60:60:diagonals", 4, {}),
        ("grid:60:60", 6, {"gap": 3}),
        ("plate:384:diagonals", 12, {"quotas": "equal", "balance": ["row", "column"]}),
        ("gnp:125:62", 19, {"quotas": "equal"}),
    ],
)
def test_structured_problems_take_little_work(spec, q, model):
    graph = from_spec(spec, 1)
    found = kempe.color(graph, q, seed=1, budget=0.02, **model).array.astype(int)
    assert abs(np.diff(found[graph.edges])).min() >= model.get("gap", 1)


def test_items_fill_bins_and_people_get_a_group_from_their_lists():
    rng = np.random.default_rng(0)
    loads = rng.integers(1, 100, 3000)
    model = {"quotas": (0, 110), "loads": dict(enumerate(loads.tolist()))}
    assert np.bincount(kempe.color(Graph(3000), 1500, seed=1, **model).array, loads).max() <= 110
    lists = {v: rng.choice(300, 5, replace=False).tolist() for v in range(3000)}
    found = kempe.color(Graph(3000), 300, quotas="equal", lists=lists, seed=1, budget=0.02)
    assert set(np.bincount(found.array)) == {10}
    assert all(found[v] in lists[v] for v in lists)


def test_uneven_loads_are_split_exactly_or_a_slack_is_named():
    rng = np.random.default_rng(0)
    loads = rng.integers(1, 10**5, 200)
    found = kempe.color(
        Graph(200), 4, quotas="equal", loads=dict(enumerate(loads.tolist())), seed=1
    )
    assert np.ptp(np.bincount(found.array, loads)) <= 1
    model = {"quotas": "equal", "loads": dict(enumerate(rng.integers(1, 10**9, 50).tolist()))}
    with pytest.raises(BudgetError, match='slack="1%"') as refusal:
        kempe.color(Graph(50), 5, seed=1, budget=0.005, **model)
    assert kempe.color(Graph(50), 5, seed=1, **model, **refusal.value.remedies[0]).q == 5


@pytest.mark.parametrize("seed", range(30))
def test_the_fewest_bins_for_large_loads_are_proved(seed):
    rng = np.random.default_rng(seed)
    loads = rng.integers(1, 4, 5) * 10**4 + rng.integers(0, 100, 5) * (seed % 2)
    quotas = ["equal", (0, 4 * 10**4), (3 * 10**4, 5 * 10**4)][seed % 3]
    model = {"quotas": quotas, "loads": dict(enumerate(loads.tolist()))}
    enough = [q for q in range(1, 6) if brute_force(5, [(0, 1)], q, model)]
    if not enough:
        with pytest.raises(NoColoringError):
            kempe.color(Graph(5, [(0, 1)]), 5, fewest=True, seed=seed, **model)
        return
    found = kempe.color(Graph(5, [(0, 1)]), 5, fewest=True, seed=seed, **model)
    assert found.q == found.lower_bound == enough[0]


@pytest.mark.parametrize("n", [9, 14, 16])
def test_the_chromatic_number_of_small_graphs(n):
    for seed in range(15):
        graph = from_spec(f"gnp:{n}:{n // 2}", seed)
        found = kempe.color(graph, seed=seed)
        assert oracle.is_proper(found.array, graph.edges)
        assert found.q == found.lower_bound == found.array.max() + 1
        assert kempe.count(graph, found.q - 1).value == 0


@oracle.needs_public_graphs
@pytest.mark.parametrize(
    ("name", "budget", "bound"), [("myciel5", 0.2, 5), ("DSJC250.5", 0.02, 12)]
)
def test_lower_bounds_rise_from_below(name, budget, bound):
    found = kempe.color(oracle.PUBLIC_GRAPHS / "dimacs" / f"{name}.col", seed=1, budget=budget)
    assert bound <= found.lower_bound <= found.q


def test_a_ground_state_finds_a_hidden_crystal():
    graph = kempe.distance_graph(from_spec("torus:15:15"), 2)
    for quotas in (None, "equal"):
        problem = as_problem(graph, 5, beta=2.4, quotas=quotas)
        assert oracle.is_proper(
            ground_state(problem, np.uint64(1), SECOND / 4, Runtime()), graph.edges
        )


def test_the_greatest_weight_under_quotas_is_the_optimal_assignment():
    weights = np.random.default_rng(0).random((40, 8))
    costs = -np.log(weights).repeat(5, axis=1)
    found = kempe.color(Graph(40), 8, weights=weights, quotas="equal", seed=1, budget=0.05)
    assert found.score == pytest.approx(costs[linear_sum_assignment(costs)].sum())


def test_the_fewest_colors_come_before_the_score():
    found = kempe.color(grid(3, 3), 5, fewest=True, spread=[1], weights=[1, 2, 9, 9, 9], threads=2)
    assert (found.q, found.array.sum()) == (2, 5)
    assert found.score == pytest.approx(12 - 5 * math.log(2))
    assert kempe.color(Graph(0), 2, spread=[1]).score == 0


@pytest.mark.parametrize("spread", [3, "16,8", [1, -1], [math.inf], [[1]], ["1"], [math.nan]])
def test_a_bad_spread_is_explained(spread):
    with pytest.raises(InputError, match="spread must list"):
        kempe.color(grid(2, 2), 3, spread=spread)


def test_an_unknown_feature_is_refused(monkeypatch):
    monkeypatch.setattr(Problem, "features", frozenset({"a trial feature"}))
    with pytest.raises(kempe.NotApplicableError, match="a trial feature"):
        kempe.color(grid(2, 2), 3)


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


@pytest.mark.parametrize("seed", range(20))
def test_unchecked_rows_keep_every_rule(seed):
    case = mixture(seed)
    if len(case.states):
        options = {"method": "search", "require": "unchecked", "seed": 1}
        graph, model = Graph(case.n, case.edges), case.keywords(kempe.Rule)
        rows = kempe.sample(graph, case.q, 10, **options, **model).array
        assert np.isfinite(case.log_weights(rows)).all()
        assert len(np.unique(rows, axis=0)) >= min(len(case.states), 2)


def test_costs_near_the_least_float_set_no_temperature():
    triangle, couplings = [(0, 1), (1, 2), (0, 2)], {(0, 1): 5e-324}
    found = kempe.color(triangle, 2, allow_clashes=True, couplings=couplings, spread=[1e-320])
    assert found.clashes == [(0, 1)]
