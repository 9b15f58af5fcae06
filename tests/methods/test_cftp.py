import pickle
from fractions import Fraction
from itertools import combinations, product
from math import comb

import numpy as np
import oracle
import pytest
from scipy.stats import chi2

import kempe
from kempe import BudgetError, Graph, NoColoringError, generators
from kempe.kernels.methods.cftp import masks, rules, sparse
from kempe.methods.base import Job
from kempe.methods.cftp import METHODS, PerfectSampler
from kempe.methods.cftp.blocks import BoundingChains, in_sweep_order
from kempe.methods.cftp.forecast import pilot
from kempe.model.making import make_problem
from kempe.runtime import SECOND, Runtime

PAW = [(0, 1), (0, 2), (1, 2), (2, 3)]
# So few colors that most blocks of three sweeps fail.
CASES = {
    "path": oracle.Case(4, [(0, 2), (2, 1), (1, 3)], 5),
    "paw": oracle.Case(4, PAW, 6),
    "lists": oracle.LOPSIDED_LISTS,
    "crowded hub": oracle.Case(5, [(0, 1), (0, 2), (0, 3), (0, 4), (1, 2)], 6, {0: [0, 2, 4]}),
    "two words": oracle.Case(
        4, PAW, 70, {0: range(61, 66), 1: [0, 62, 63, 64, 65], 2: range(62, 68), 3: [63, 64, 69]}
    ),
}


@pytest.fixture(params=["masks", "sparse", "short lists"])
def storage(request, monkeypatch):
    if request.param == "sparse":
        monkeypatch.setattr("kempe.methods.cftp.blocks.MASK_COLORS", 0)
    if request.param == "short lists":
        for name in ("_MANY_BITS", "_MANY_COLORS", "_SPARSITY"):
            monkeypatch.setattr(f"kempe.model.lists.{name}", 0)
    return request.param


def problem_of(case):
    return make_problem(Graph(case.n, case.edges), case.q, case.lists)


def keys(count, seed=5):
    return np.random.default_rng(seed).bit_generator.random_raw(count)


def run(problem, keys, sweeps, colors=None):
    blocks = BoundingChains(problem, keys, colors)
    blocks.advance(sweeps, Runtime())
    return blocks


def places_of(problem):
    return in_sweep_order(problem)[1]


def bound_of(blocks, row, vertex):
    if not isinstance(blocks.sets, sparse.ColorArrays):
        return {c for c in range(64) if int(blocks.sets[row, vertex]) >> c & 1}
    head, count = blocks.sets.heads[row, vertex].tolist()
    start = int(blocks.ordered.indptr[vertex]) + vertex
    return {head, *blocks.sets.rivals[row, start : start + count].tolist()}


def test_a_free_rival_wins_with_the_chance_that_heat_bath_gives():
    for doubtful, safe in product(range(1, 13), range(13)):
        reaches = [rules.reach(doubtful, taken, safe) for taken in range(doubtful)]
        assert reaches == sorted(reaches)
        for taken, reach in enumerate(reaches):
            free = doubtful - taken
            chance = sum(
                Fraction(comb(doubtful - place - 1, free - 1), comb(doubtful, free))
                * min(max(reach - place, 0), 1)
                for place in range(taken + 1)
            )
            assert chance == pytest.approx(free / (free + safe), abs=1e-12)


def hub_colors(q, own, around, neighbors, step):
    """A hub's new color in each row, when its neighbors have these bounds and these colors."""
    n, rows = len(around) + 1, len(neighbors)
    problem = make_problem(generators.star(n - 1), q, {0: own})
    blocks = BoundingChains(problem, keys(rows), np.column_stack([np.zeros(rows), neighbors]))
    colors = blocks.colors
    assert places_of(problem).tolist() == list(range(n))
    common = blocks.ordered, blocks.keys
    if step == "first":
        rules.open_colorings(*common, colors, blocks._hash_set(), 0, 1)
    elif isinstance(blocks.sets, sparse.ColorArrays):
        for leaf, (head, *others) in enumerate(around, 1):
            start = int(blocks.ordered.indptr[leaf]) + leaf
            blocks.sets.heads[:, leaf] = head, len(others)
            blocks.sets.rivals[:, start : start + len(others)] = others
        sparse.update(*common, blocks.sets, colors, blocks._scratch(), 2 * n, 2 * n + 1)
    else:
        blocks.sets[:, 1:] = [sum(1 << color for color in bound) for bound in around]
        masks.update(*common, blocks.sets, colors, 2 * n, 2 * n + 1)
    return colors[:, 0]


@pytest.mark.parametrize("step", ["first", "later"])
@pytest.mark.parametrize(
    ("q", "own", "around"),
    [
        (12, range(12), [[0, 1], [1, 2], [3]]),
        (8, range(8), [[0, 1, 2], [2, 3, 4], [5, 0], [1]]),
        (7, range(7), [[0, 1, 2], [3, 4, 5], [5, 0], [1, 4]]),
        (6, range(6), [[0, 1, 2], [3, 4, 5], [5, 0]]),
        (9, [1, 2, 4, 5, 8], [[0, 1, 2], [2, 4], [3, 6], [5], [7], [1, 4]]),
        (4, range(4), [[0, 1], [1, 2], [2, 3], [0, 3], [1, 3]]),
    ],
    ids=["one rival", "two safe", "one safe", "none safe", "list", "more neighbors than colors"],
)
def test_an_update_is_heat_bath_for_every_coloring_of_the_neighbors(storage, step, q, own, around):
    states = [state for state in product(*around) if set(own) - set(state)]
    each = 300_000 // len(states)
    drawn = hub_colors(q, own, around, np.repeat(states, each, axis=0), step).reshape(-1, each)
    statistics = []
    for state, colors in zip(states, drawn, strict=True):
        free = sorted(set(own) - set(state))
        seen = np.bincount(colors, minlength=q)[free]
        assert seen.sum() == each
        expected = each / len(free)
        # The control gives one free color a tenth too much.
        skewed = seen * np.append(1.1, np.ones(len(free) - 1))
        skewed *= each / skewed.sum()
        misfits = [((counts - expected) ** 2).sum() / expected for counts in (seen, skewed)]
        statistics.append([*misfits, len(free) - 1])
    misfit, control, freedom = np.sum(statistics, axis=0)
    assert chi2.sf(control, freedom) < oracle.SIGNIFICANCE < chi2.sf(misfit, freedom)


@pytest.mark.parametrize("name", CASES)
def test_rows_are_uniform_where_most_blocks_fail(storage, name):
    case = CASES[name]
    problem = problem_of(case)
    assert np.count_nonzero(run(problem, keys(1000), 3).read()[0]) > 500
    size = 2 * oracle.rows_needed(case.colorings)
    rows = PerfectSampler(problem, sweeps=3).draw(np.uint64(2), size, Runtime())
    oracle.assert_uniform(rows, case.colorings)


def test_a_row_is_where_every_start_in_the_distant_past_ends(storage):
    # Failed blocks still mix well, so no test of the law would see them replayed in a wrong order.
    case = CASES["lists"]
    problem = problem_of(case)
    starts = np.empty((len(case.colorings), case.n), np.uint8)
    starts[:, places_of(problem)] = case.colorings
    for seed in range(30):
        colors = starts[::40]
        for age, key in reversed(list(enumerate(keys(20, seed)))):
            colors = run(problem, np.full(len(colors), key), 2 + age, colors).colors
        row = PerfectSampler(problem, sweeps=2).draw(np.uint64(seed), 1, Runtime())
        assert (colors[:, places_of(problem)] == row).all()


@pytest.mark.parametrize("name", ["crowded hub", "lists"])
def test_forward_coupling_and_giving_up_are_rejected(name):
    case = CASES[name]
    problem = problem_of(case)
    blocks = run(problem, keys(2 * oracle.rows_needed(case.colorings)), 2)
    waiting, found = np.ones(blocks.keys.size, bool), []
    while waiting.any():
        undecided, colors = blocks.read()
        found.append(colors[waiting & (undecided == 0)][:, places_of(problem)])
        waiting &= undecided > 0
        blocks.advance(1, Runtime())
    for rows in (np.vstack(found), np.vstack(found[:4])):
        assert oracle.is_proper(rows, case.edges)
        assert oracle.uniformity_p_value(rows, case.colorings) < oracle.SIGNIFICANCE


@pytest.mark.parametrize(
    "case",
    [
        oracle.Case(4, PAW, 7),
        oracle.Case(4, PAW, 10, {0: range(1, 10), 1: [0, 1, *range(3, 10)], 3: range(8)}),
        oracle.Case(5, oracle.HOUSE, 7, {1: [3], 4: range(1, 7)}),
        oracle.Case(3, [(0, 1), (1, 2)], 67, {0: range(20, 67), 1: range(47), 2: [30]}),
    ],
    ids=["piloted", "lists", "fixed", "two words"],
)
def test_samples_are_uniform(case):
    size = oracle.rows_needed(case.colorings)
    graph = Graph(case.n, case.edges)
    samples = kempe.sample(graph, case.q, size, lists=case.lists, method="cftp", seed=1)
    assert (samples.method, samples.guarantee.level) == ("cftp", "exact")
    oracle.assert_uniform(samples.array, case.colorings)


def test_the_sets_bound_every_start(storage):
    rng, tried = np.random.default_rng(1), 0
    for seed in range(150):
        n, q = int(rng.integers(2, 7)), int(rng.integers(2, 6))
        edges = [edge for edge in combinations(range(n), 2) if rng.random() < 0.5]
        names = np.sort(rng.choice(64 if storage == "masks" else 200, q, replace=False))
        lists = {v: rng.choice(names, rng.integers(1, q + 1), replace=False) for v in range(n)}
        case = oracle.Case(n, edges, int(names[-1]) + 1, {v: c.tolist() for v, c in lists.items()})
        case = case if seed % 2 else oracle.Case(n, edges, q)
        problem, sweeps = problem_of(case), 2 + seed % 3
        bounds = run(problem, keys(1, seed), sweeps)
        if not case.colorings:
            continue
        colors = np.empty((len(case.colorings), n), np.uint8)
        colors[:, places_of(problem)] = case.colorings
        colors = run(problem, keys(1, seed).repeat(len(colors)), sweeps, colors).colors
        assert {*map(tuple, colors[:, places_of(problem)].tolist())} <= set(case.colorings)
        assert all(set(colors[:, v].tolist()) <= bound_of(bounds, 0, v) for v in range(n))
        tried += 1
    assert tried > 100


@pytest.mark.parametrize(("degree", "q"), [(3, 13), (20, 64), (30, 90), (60, 70_000)])
def test_the_sets_bound_colorings_of_larger_graphs(degree, q):
    problem = make_problem(generators.gnp(150, degree, seed=1), q)
    colors = np.empty((5, 150), problem.dtype)
    colors[:, places_of(problem)] = PerfectSampler(problem, 10).draw(np.uint64(1), 5, Runtime())
    bounds = run(problem, keys(5), 3)
    colors = run(problem, keys(5), 3, colors).colors
    assert all(colors[row, v] in bound_of(bounds, row, v) for row, v in np.ndindex(5, 150))
    assert oracle.is_proper(colors[:, places_of(problem)], problem.graph.edges)


def test_no_block_succeeds_where_colorings_are_frozen_or_none_exists(storage):
    starved = make_problem(generators.path(4), 3, {0: [0], 1: [0, 1], 2: [1, 2], 3: [2]})
    clashing = make_problem(generators.path(4), 9, fixed={1: 5, 2: 5})
    for problem in (starved, clashing, *(make_problem(generators.complete(4), q) for q in (3, 4))):
        assert run(problem, keys(500), 6).read()[0].all()


def test_slices_and_pickling_change_nothing(storage, monkeypatch):
    sampler = PerfectSampler(make_problem(generators.grid(7, 5), 10), sweeps=2)
    whole = sampler.draw(np.uint64(4), 20, Runtime())
    monkeypatch.setattr("kempe.chains.engine.SLICE", 5000)
    copy = pickle.loads(pickle.dumps(sampler))
    assert np.array_equal(copy.draw(np.uint64(4), 20, Runtime()), whole)


def biclique(left, right):
    return Graph(left + right, [(u, left + v) for u in range(left) for v in range(right)])


@pytest.mark.parametrize(
    ("graph", "q", "fixed"),
    [
        (generators.star(30_000), 2**32 - 1, None),
        (generators.star(3000), 5, {0: 2}),
        (generators.complete(120), 358, None),
        (biclique(50, 50), 151, None),
        (biclique(2, 500), 1501, None),
        (Graph(5), 1, None),
        (Graph(3, [(0, 2)]), 4, None),
        (Graph(2, [(0, 1)]), 2, {0: 0, 1: 1}),
    ],
    ids=["hub", "fixed hub", "clique", "biclique", "two hubs", "one color", "isolated", "fixed"],
)
def test_extremes(graph, q, fixed):
    rows = kempe.sample(graph, q, 3, fixed=fixed, method="cftp", seed=1).array
    assert oracle.is_proper(rows, graph.edges)
    assert rows.max() < q
    assert all((rows[:, vertex] == color).all() for vertex, color in (fixed or {}).items())


def with_clique(graph, size):
    return Graph(graph.n, np.vstack([graph.edges, list(combinations(range(size), 2))]))


@pytest.mark.parametrize(
    ("graph", "most"),
    [
        (generators.grid(60, 60), 10),
        (generators.regular(3000, 10, seed=1), 24),
        (generators.gnp(8000, 10, seed=1), 28),
        (generators.complete(30), 84),
        (with_clique(generators.grid(100, 100), 25), 75),
        (generators.star(300), 700),
    ],
    ids=["grid", "regular", "random", "clique", "hidden clique", "star"],
)
def test_the_least_colors_work_and_far_fewer_are_refused(graph, most):
    q = METHODS[0].least_colors(make_problem(graph, 2))
    assert q <= most
    assert oracle.is_proper(kempe.sample(graph, q, method="cftp", seed=1).array, graph.edges)
    with pytest.raises(BudgetError, match="needs more colors"):
        METHODS[0].sample(make_problem(graph, 4 * q // 5), Job(SECOND))


def test_a_pilot_gives_up_at_its_limit_or_when_it_stalls():
    grid = generators.grid(40, 40)
    offer = METHODS[0].sample(make_problem(grid, 10), Job(SECOND))
    with pytest.raises(BudgetError, match="did not shrink"):
        offer.run(np.uint64(1), offer.work / 10, Runtime())
    assert pilot(make_problem(grid, 7), np.uint64(1), 1, np.inf, Runtime())[1] == 0


def test_clashing_fixed_vertices_have_no_coloring():
    with pytest.raises(NoColoringError):
        METHODS[0].sample(make_problem(generators.grid(4, 4), 13, fixed={0: 1, 1: 1}), Job(SECOND))
