"""The switching sampler with soft edges and weights: exactly, in the kernels, and as a method."""

import math
from collections import Counter, defaultdict
from dataclasses import replace
from functools import cache, partial
from itertools import compress, product

import numpy as np
import pytest
from oracle import HOUSE, pooled_p_value
from potts_oracle import SIGNIFICANCE, Potts, assert_law, random_potts
from scipy.stats import chi2

import kempe
from kempe import generators
from kempe.errors import BudgetError
from kempe.evidence.turn import Evidence, Turn
from kempe.methods.estimation.ledger import RunLedger
from kempe.methods.estimation.runs import RunRequest, perform
from kempe.methods.estimation.switching.estimators import other_estimators
from kempe.methods.estimation.switching.insertion import InsertionOrder, core_first
from kempe.methods.estimation.switching.runs import Switching
from kempe.model.graph import Graph
from kempe.model.making import make_problem
from kempe.runtime import Runtime

K4 = [(0, 1), (0, 2), (1, 2), (0, 3), (1, 3), (2, 3)]
FAN = [(0, 1), (1, 2), (2, 3), (0, 3), (0, 4), (1, 4), (2, 4), (3, 4)]
UNEVEN = dict(zip(FAN, [0.4, 1.3, math.inf, 0.9, 0.5, 2.0, 0.7, math.inf], strict=True))
WEIGHTS = {0: {0: 2.0, 2: 0.7}, 1: {1: 3.0}, 3: {0: 0.5}, 4: {1: 1.5, 2: 0.6}}
CASES = {
    "warm": Potts(5, FAN, 3, 0.8),
    "frustrated": Potts(4, K4, 2, 2.0),
    "hard with weights": Potts(5, HOUSE, 3, weights={v: {0: 2.5, 1: 0.8} for v in range(5)}),
    "everything": Potts(5, FAN, 3, 1.1, UNEVEN, WEIGHTS, {1: [0, 1], 2: [0, 2]}),
    # Colors 64 apart share a bit in the kernel's filters.
    "wide": Potts(4, K4, 140, 1.0, lists={v: [3, 67, 131] for v in range(4)}),
}
every_case = pytest.mark.parametrize("name", CASES)
both_ways = pytest.mark.parametrize("switching", [False, True])
count = partial(kempe.count, method="switching", seed=1, threads=1)


def problem_of(case):
    return make_problem(Graph(case.n, case.edges), case.q, **case.model)


def run(problem, switching, particles, runs, moves=0.0, order=None):
    order = np.arange(problem.n, dtype=np.uint32) if order is None else order
    grown = InsertionOrder.of(problem, order).with_moves(np.full(problem.n, moves))
    setting = Switching((grown.with_switching() if switching else grown,), particles, 100.0)
    return perform(setting, RunRequest(np.uint64(7), np.arange(problem.n)), range(runs), Runtime())


@cache
def law_of_a_pass(name, switching):
    """The chance of each (assignment, weight), as docs/estimates.md defines a pass."""
    case = CASES[name]
    x = {edge: math.exp(-case.beta * case.couplings.get(edge, 1)) for edge in case.edges}
    least = 1.0 if min(x.values()) < math.exp(-1.5) else 0.0
    given = [
        {c: case.weights.get(v, {}).get(c, 1.0) for c in case.lists.get(v, range(case.q))}
        for v in range(case.n)
    ]
    w = [{c: weight / min(row.values()) for c, weight in row.items()} for row in given]

    def swap(colors, bonds, v, color, u):
        """The swapped assignment and the share that flows, before the factor (1 - x)·κ."""
        pair, chain = {colors[v], color}, {v}
        for _ in colors:
            chain |= {z for bond in bonds if chain & set(bond) for z in bond if colors[z] in pair}
        if u in chain or not all(pair <= w[z].keys() for z in chain):
            return colors, 0.0
        new = tuple(sum(pair) - c if z in chain else c for z, c in enumerate(colors))
        ratio = math.prod(w[z][new[z]] / w[z][colors[z]] for z in chain - {v})
        return new, w[v][color] * min(ratio, 1)

    @cache
    def add_edge(colors, edges, u, v):
        """The chance of each (assignment, factor)."""
        triangles = sum((z, u) in edges and (z, v) in edges for z in range(u))
        usable = sum(w[v].values()) * (1 - (1 - x[u, v]) ** 2 * triangles / len(w[v]))
        rate, outcomes = 1 / max(max(w[v].values()) + 1, usable), defaultdict(float)
        unequal = [(a, b) for a, b in edges if colors[a] != colors[b]]
        for present in product([False, True], repeat=len(unequal)):
            chance = math.prod(abs(p - x[e]) for e, p in zip(unequal, present, strict=True))
            bonds, unit = list(compress(unequal, present)), (1 - x[u, v]) * rate
            if colors[u] != colors[v]:
                outcomes[colors, 1 - unit * swap(colors, bonds, v, colors[u], u)[1]] += chance
                continue
            swaps = [swap(colors, bonds, v, c, u) for c in w[v] if c != colors[v]]
            flows = [(colors, x[u, v]), *((new, unit * share) for new, share in swaps)]
            factor = max(sum(flow for _, flow in flows), least * rate)
            for new, flow in flows:
                outcomes[new, factor] += chance * flow / factor
        return outcomes

    def add_vertex(colors, v, direct):
        flows = {c: w[v][c] * math.prod(x[u, v] for u in direct if colors[u] == c) for c in w[v]}
        factor = max(sum(flows.values()), least)
        return {((*colors, c), factor): flow / factor for c, flow in flows.items()}

    def after(law, step, *arguments):
        new = defaultdict(float)
        for (colors, weight), chance in law.items():
            for (outcome, factor), share in step(colors, *arguments).items():
                if share:
                    new[outcome, round(weight * factor, 11)] += chance * share
        return new

    law, edges = {((), math.prod(min(row.values()) for row in given)): 1.0}, ()
    for v in range(case.n):
        earlier = sorted(u for u, later in case.edges if later == v)
        direct = earlier[:1] if switching else earlier
        law, edges = after(law, add_vertex, v, direct), (*edges, *((u, v) for u in direct))
        for u in earlier[len(direct) :]:
            law, edges = after(law, add_edge, edges, u, v), (*edges, (u, v))
    return law


def true_weights(case):
    states = map(tuple, case.states.tolist())
    return dict(zip(states, np.exp(case.log_weights(case.states)), strict=True))


@every_case
@both_ways
def test_every_assignment_has_its_weight_in_expectation(name, switching):
    totals = defaultdict(float)
    for (colors, weight), chance in law_of_a_pass(name, switching).items():
        totals[colors] += weight * chance
    assert totals == pytest.approx(true_weights(CASES[name]), rel=1e-8)


@every_case
@both_ways
@pytest.mark.slow
def test_the_kernel_draws_from_the_enumerated_law(name, switching):
    size, expected = 60_000, defaultdict(float)
    for (colors, weight), chance in law_of_a_pass(name, switching).items():
        expected[colors, round(math.log(weight), 3)] += size * chance
    runs = run(problem_of(CASES[name]), switching, 1, size)
    alive = runs.log_weights > -math.inf
    rows, logs = runs.rows[alive].tolist(), runs.log_weights[alive].round(3).tolist()
    seen = Counter(zip(map(tuple, rows), logs, strict=True))
    assert seen.keys() <= expected.keys()
    assert pooled_p_value(seen, expected, size) > SIGNIFICANCE


def p_value_of_weights(runs, case):
    """That the runs give each assignment its weight. Light ones are pooled, in order of weight."""
    alive, shape = runs.log_weights > -math.inf, (case.q,) * case.n
    codes = [np.ravel_multi_index(rows.T, shape) for rows in (case.states, runs.rows[alive])]
    assert np.isin(codes[1], codes[0]).all()
    order = np.argsort(case.chances)
    bins = np.empty(order.size, int)
    lighter = case.chances[order].cumsum() - case.chances[order]
    bins[order] = np.unique((100 * lighter).astype(int), return_inverse=True)[1]
    cells, weights = bins[np.searchsorted(*codes)], np.exp(runs.log_weights[alive] - case.log_z)
    errors = np.bincount(cells, weights) - alive.size * np.bincount(bins, case.chances)
    return chi2.sf((errors**2 / np.bincount(cells, weights**2)).sum(), errors.size)


@both_ways
@pytest.mark.parametrize(
    "case", [*CASES.values(), random_potts(3, n=8, q=3), random_potts(4, n=9, q=2, hard=0)]
)
def test_particles_with_moves_give_every_assignment_its_weight(case, switching):
    order = np.random.default_rng(0).permutation(case.n).astype(np.uint32)
    runs = run(problem_of(case), switching, 3, 80_000, 0.1, order)
    assert p_value_of_weights(runs, case) > SIGNIFICANCE
    assert p_value_of_weights(runs, case.slightly_wrong) < SIGNIFICANCE


def test_a_large_sparse_graph_needs_one_particle():
    graph, q, beta = generators.gnp(20_000, 10, seed=1), 15, 1.0
    problem = make_problem(graph, q, beta=beta)
    runs = run(problem, True, 1, 4, order=core_first(problem))
    tree_like = graph.n * math.log(q) + graph.m * math.log(1 + math.expm1(-beta) / q)
    assert runs.log_weights == pytest.approx(tree_like, abs=0.5)


def test_the_method_counts_and_samples():
    case = random_potts(1)
    graph = Graph(case.n, case.edges)
    found = count(graph, case.q, rel_error=0.01, **case.model)
    assert (found.guarantee.level, found.value) == ("estimated", None)
    assert found.log == pytest.approx(case.log_z, abs=0.015)
    assert found.log != pytest.approx(case.slightly_wrong.log_z, abs=0.015)
    rows = kempe.sample(graph, case.q, 150_000, method="switching", seed=1, threads=1, **case.model)
    assert_law(rows.array, case)


def adjacent_hubs(leaves, tail=0):
    """Two hubs with an edge and common neighbors, and a path that hangs from one of those."""
    spokes = [(hub, 2 + v) for hub in (0, 1) for v in range(leaves)]
    path = [(v, v + 1) for v in range(1 + leaves, 1 + leaves + tail)]
    return Graph(2 + leaves + tail, [(0, 1), *spokes, *path])


@pytest.mark.parametrize(
    ("graph", "q", "model"),
    [
        # The first edge's clash is as good as the last one's, but a pass seldom makes it.
        (generators.cycle(5), 2, {"beta": 7}),
        (generators.cycle(3), 2, {"beta": 3, "couplings": {(0, 1): 2}}),
        # Each end wants the same color, and whichever comes first takes it.
        (Graph(2, [(0, 1)]), 2, {"weights": {0: 3000}}),
        (generators.cycle(5), 3, {"weights": {0: 1e-300, 1: 2e-300, 2: 3e-300}, "beta": 1000}),
        (generators.cycle(5), 3, {"fixed": {0: 1, 1: 1}, "beta": 1000}),
        # Common neighbors make up for the hubs' clash, and the path invites plain passes.
        (adjacent_hubs(38, 1500), 10, {"beta": 4.5}),
        (adjacent_hubs(60, 1500), 16, {"beta": 3}),
    ],
)
def test_rare_clashes_and_light_colors_are_counted(graph, q, model):
    exact = kempe.count(graph, q, method="treewidth", **model).log
    assert count(graph, q, rel_error=0.02, **model).log == pytest.approx(exact, abs=0.04)


@pytest.mark.parametrize(
    ("graph", "q", "model", "reason"),
    [
        (generators.cycle(5), 2, {"beta": 1000}, "dead end"),
        (Graph(2, [(0, 1)]), 2, {"weights": {0: 1e300, 1: 1e-300}}, "differ by more than"),
        (adjacent_hubs(100, 1500), 5, {"beta": 22, "budget": 1}, "rare clashes"),
    ],
)
def test_those_that_no_run_would_meet_are_refused(graph, q, model, reason, monkeypatch):
    monkeypatch.setattr("kempe.planning.advice._remedies", lambda *_: ())
    with pytest.raises(BudgetError, match=reason):
        count(graph, q, **{"budget": 0.005} | model)


def test_every_other_estimator_has_the_right_mean():
    case = Potts(
        10,
        [*map(tuple, adjacent_hubs(8).edges.tolist())],
        3,
        1.2,
        weights={v: {0: 1.3} for v in range(10)},
    )
    case = replace(case, couplings={(0, 2): math.inf})
    ledger = RunLedger(Turn(Evidence(problem_of(case)), np.uint64(1), 1e11, Runtime()))
    ledger.compared = np.arange(3)
    estimators = list(other_estimators(ledger))
    assert any(case.log_copies for estimator in estimators for case in estimator.setting.cases)
    for estimator in estimators:
        weights = ledger.measure(estimator.setting.resized(8), 3000).weights
        assert weights.log_mean == pytest.approx(case.log_z, abs=0.04)
