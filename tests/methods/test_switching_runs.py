"""The weights of the switching sampler's runs: exactly, and as the kernels compute them."""

import math
from collections import Counter, defaultdict
from fractions import Fraction

import numpy as np
import pytest
from oracle import (
    HOUSE,
    HOUSE_4,
    LOPSIDED,
    LOPSIDED_LISTS,
    SIGNIFICANCE,
    Case,
    is_proper,
    pooled_p_value,
)
from scipy.sparse.csgraph import connected_components
from scipy.stats import chi2

from kempe import generators
from kempe.evidence.conditions.importance_weights import ImportanceWeights
from kempe.kernels.rng import subkey
from kempe.methods.estimation.runs import RunRequest, perform
from kempe.methods.estimation.switching import runs as runs_module
from kempe.methods.estimation.switching.insertion import (
    InsertionOrder,
    core_first,
    most_constrained_first,
    scattered,
)
from kempe.methods.estimation.switching.runs import Switching
from kempe.model.graph import Graph
from kempe.model.making import make_problem
from kempe.runtime import Runtime

KEY = subkey(np.uint64(4), 0)
WHEEL = [(0, 1), (1, 2), (2, 3), (3, 4), (0, 4), (0, 5), (1, 5), (2, 5), (3, 5), (4, 5)]
NARROW_LISTS = {0: [0, 1], 1: [0, 1, 2], 3: [1, 2, 3], 4: [0, 2, 3]}
CASES = {
    "house": HOUSE_4,
    "three colors": Case(6, LOPSIDED, 3),
    "hub last": Case(6, WHEEL, 4),
    "lists": LOPSIDED_LISTS,
    "narrow lists": Case(6, WHEEL, 4, NARROW_LISTS),
    "two components": Case(7, [(0, 1), (1, 2), (2, 3), (0, 3), (4, 5), (5, 6)], 3, {5: [0, 2]}),
    # Colors 64 apart share a bit in the kernel's filters, and 300 needs two bytes.
    "wide": Case(5, HOUSE, 301, {v: [3, 67, 131, 300][v % 2 :] for v in range(5)}),
}
every_case = pytest.mark.parametrize("case", CASES.values(), ids=CASES)


def swapped(coloring, edges, lists, vertex, color, avoid):
    """The coloring after swapping the chain of (vertex, color), or None if that is not possible."""
    pair, chain = {coloring[vertex], color}, {vertex}
    for _ in coloring:
        chain |= {w for edge in edges if chain & set(edge) for w in edge if coloring[w] in pair}
    if avoid in chain or not all(pair <= lists[w] for w in chain):
        return None
    return tuple(sum(pair) - c if w in chain else c for w, c in enumerate(coloring))


def law_of_a_pass(case, switching, weighted=True):
    """The chance of each (coloring, weight), as docs/estimates.md defines a pass."""
    lists = [set(case.lists.get(v, range(case.q))) for v in range(case.n)]
    law, edges = {((), Fraction(1)): Fraction(1)}, []
    for v in range(case.n):
        earlier = sorted(min(edge) for edge in case.edges if max(edge) == v)
        direct = earlier[:1] if switching else earlier
        law = {
            ((*coloring, color), weight * len(free)): chance / len(free)
            for (coloring, weight), chance in law.items()
            for free in [lists[v] - {coloring[u] for u in direct}]
            for color in free
        }
        edges += [(u, v) for u in direct]
        for u in earlier[len(direct) :]:
            triangles = sum((w, u) in edges and (w, v) in edges for w in range(u))
            beta = Fraction(1, max(2, len(lists[v]) - triangles))
            law, before = defaultdict(Fraction), law
            for (coloring, weight), chance in before.items():
                if coloring[u] != coloring[v]:
                    undone = swapped(coloring, edges, lists, v, coloring[u], u)
                    law[coloring, weight * (1 - beta if undone and weighted else 1)] += chance
                    continue
                colors = lists[v] - {coloring[v]}
                repairs = [r for c in colors if (r := swapped(coloring, edges, lists, v, c, u))]
                for repair in repairs:
                    factor = beta * len(repairs) if weighted else 1
                    law[repair, weight * factor] += chance / len(repairs)
            edges.append((u, v))
    return law


def expected_weights(law):
    totals = defaultdict(Fraction)
    for (coloring, weight), chance in law.items():
        totals[coloring] += weight * chance
    return totals


def problem_of(case):
    return make_problem(Graph(case.n, case.edges), case.q, case.lists)


def run(insertion, particles, runs, rows=False):
    order = RunRequest(KEY, np.arange(insertion.order.size * rows))
    return perform(Switching((insertion,), particles, 100.0), order, range(runs), Runtime())


def grown(problem, switching, moves=False):
    insertion = InsertionOrder.of(problem, np.arange(problem.n, dtype=np.uint32))
    insertion = insertion.with_switching() if switching else insertion
    return insertion.with_moves(np.full(problem.n, 0.1)) if moves else insertion


@every_case
@pytest.mark.parametrize("switching", [False, True])
def test_every_coloring_has_expected_weight_exactly_one(case, switching):
    assert expected_weights(law_of_a_pass(case, switching)) == dict.fromkeys(case.colorings, 1)


def test_without_its_weights_a_pass_is_biased():
    law = law_of_a_pass(CASES["hub last"], True, weighted=False)
    assert len(set(expected_weights(law).values())) > 1


@every_case
@pytest.mark.parametrize("switching", [False, True])
def test_the_kernel_draws_from_the_enumerated_law(case, switching):
    size, expected = 60_000, defaultdict(float)
    for (coloring, weight), chance in law_of_a_pass(case, switching).items():
        expected[coloring, round(math.log(weight), 6)] += size * float(chance)
    runs = run(grown(problem_of(case), switching), 1, size, rows=True)
    alive = runs.log_weights > -math.inf
    rows, logs = runs.rows[alive].tolist(), runs.log_weights[alive].round(6).tolist()
    seen = Counter(zip(map(tuple, rows), logs, strict=True))
    assert seen.keys() <= expected.keys()
    assert pooled_p_value(seen, expected, size) > SIGNIFICANCE


def p_value_of_unit_weights(rows, weights, support):
    """That each coloring's total weight is the number of runs, given the weights' variance."""
    position = {coloring: i for i, coloring in enumerate(support)}
    cells = [position[row] for row in map(tuple, rows[weights > 0].tolist())]
    sums, squares = (np.bincount(cells, weights[weights > 0] ** k, len(support)) for k in (1, 2))
    return chi2.sf(((sums - len(rows)) ** 2 / squares).sum(), len(support))


@pytest.mark.parametrize("name", ["hub last", "narrow lists", "two components", "wide"])
@pytest.mark.parametrize("switching", [False, True])
@pytest.mark.slow
def test_particles_with_moves_give_every_coloring_weight_one(name, switching):
    case = CASES[name]
    runs = run(grown(problem_of(case), switching, moves=True), 3, 150_000, rows=True)
    weights = np.exp(runs.log_weights)
    assert p_value_of_unit_weights(runs.rows, weights, case.colorings) > SIGNIFICANCE
    tilted = weights * np.where(runs.rows[:, 0] < runs.rows[:, 1], 1.05, 0.95)
    assert p_value_of_unit_weights(runs.rows, tilted, case.colorings) < SIGNIFICANCE


@pytest.mark.parametrize(("switching", "moves"), [(False, False), (False, True), (True, True)])
@pytest.mark.slow
def test_ten_particles_count_the_latin_squares_of_order_five(switching, moves):
    insertion = grown(make_problem(generators.rook(5), 5), switching, moves)
    weights = ImportanceWeights(run(insertion, 10, 40_000).log_weights)
    assert weights.half_width < 0.008
    assert math.exp(weights.log_mean) == pytest.approx(161_280, rel=0.01)


@pytest.mark.parametrize("switching", [False, True])
def test_a_hub_of_any_degree_keeps_its_weight_in_range(switching):
    # K(2,3000) with two colors, grown so that the second hub comes last.
    graph = Graph(3002, [(hub, leaf) for hub in (0, 3001) for leaf in range(1, 3001)])
    runs = run(grown(make_problem(graph, 2), switching), 4, 3, rows=True)
    assert is_proper(runs.rows, graph.edges)
    assert runs.log_weights == pytest.approx(math.log(2))


def test_a_chordal_graph_has_constant_weights():
    problem = make_problem(generators.k_tree(2000, 3, seed=1), 6)
    insertion = InsertionOrder.of(problem, most_constrained_first(problem, 0)).with_switching()
    assert run(insertion, 1, 5).log_weights == pytest.approx(math.log(6 * 5 * 4 * 3**1997))


def test_slices_and_tasks_do_not_change_a_run(monkeypatch):
    insertion = grown(make_problem(generators.rook(5), 5), True, moves=True)
    whole = run(insertion, 6, 40, rows=True)
    monkeypatch.setattr(runs_module, "SLICE", 1000.0)
    pieces = perform(
        Switching((insertion,), 6, 1e9), RunRequest(KEY, np.arange(25)), range(10, 40), Runtime(2)
    )
    assert np.array_equal(pieces.rows, whole.rows[10:])
    assert np.array_equal(pieces.log_weights, whole.log_weights[10:])


def test_a_large_pass_is_proper():
    graph = generators.gnp(30_000, 10, seed=1)
    problem = make_problem(graph, 15)
    insertion = InsertionOrder.of(problem, core_first(problem)).with_switching()
    runs = run(insertion, 1, 2, rows=True)
    assert is_proper(runs.rows, graph.edges)
    tree_like = graph.n * math.log(15) + graph.m * math.log(14 / 15)
    assert runs.log_weights == pytest.approx(tree_like, abs=3)


@pytest.mark.parametrize("delay", [0, 0.5, 1, None])
def test_orders_keep_components_together(delay):
    problem = make_problem(generators.gnp(300, 1.5, seed=1), 3, fixed={5: 1, 200: 0})
    rng = np.random.default_rng(0)
    order = scattered(problem, 1, rng) if delay is None else most_constrained_first(problem, delay)
    assert sorted(order) == list(range(300))
    count = len(set(InsertionOrder.of(problem, order).recipe.component_starts[:-1]))
    assert count == connected_components(problem.graph.to_scipy())[0]
