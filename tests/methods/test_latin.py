import pickle
from itertools import combinations, permutations

import numpy as np
import oracle
import pytest
from scipy.stats import binomtest

import kempe
from kempe import BudgetError, Graph, generators
from kempe.evidence.turn import Evidence, Turn
from kempe.kernels.methods import latin as kernels
from kempe.kernels.rng import subkeys
from kempe.methods import latin
from kempe.methods.base import Job
from kempe.model.making import make_problem
from kempe.runtime import SECOND, Runtime

NO_SUBSQUARE = 17_280 / 161_280


def relabeled(graph, seed):
    return Graph(graph.n, np.random.default_rng(seed).permutation(graph.n)[graph.edges])


def intercalates(squares):
    pairs = list(combinations(range(squares.shape[1]), 2))
    return sum(
        (squares[:, a, c] == squares[:, b, d]) & (squares[:, a, d] == squares[:, b, c])
        for a, b in pairs
        for c, d in pairs
    )


def cyclic(order, count):
    table = np.add.outer(np.arange(order), np.arange(order)) % order
    return latin.tables(table[None]).repeat(count, axis=0)


def fits_no_subsquare_rate(squares):
    found = int((intercalates(squares) == 0).sum())
    return binomtest(found, len(squares), NO_SUBSQUARE).pvalue > oracle.SIGNIFICANCE


def sampler_of(order, limit=SECOND):
    problem = make_problem(generators.rook(order), order)
    offer = latin.METHOD.sample(problem, Job(limit))
    return offer.run(Turn(Evidence(problem), np.uint64(1), limit, Runtime())).answer


@pytest.mark.parametrize("order", [2, 3, 4])
def test_all_squares_of_a_small_order_are_equally_likely(order):
    graph = relabeled(generators.rook(order), order)
    support = oracle.colorings(graph.n, graph.edges.tolist(), order)
    samples = kempe.sample(graph, order, oracle.rows_needed(support), method="latin", seed=1)
    assert (samples.method, samples.guarantee.level) == ("latin", "diagnosed")
    oracle.assert_uniform(samples.array, support)


def test_the_chain_is_uniform_without_a_shuffle():
    support = oracle.colorings(16, generators.rook(4).edges.tolist(), 4)
    squares = cyclic(4, oracle.rows_needed(support))
    keys = subkeys(np.uint64(1), len(squares))
    kernels.walk(squares, keys, np.zeros(len(keys), np.int64), 0, 4 * sampler_of(4).rounds)
    oracle.assert_uniform(squares[:, 0].reshape(-1, 16), support)
    assert np.array_equal(squares, latin.tables(squares[:, 0]))


def test_squares_of_order_5_with_no_subsquare_have_their_share():
    rows = kempe.sample(generators.rook(5), 5, 100_000, method="latin", seed=1).array
    assert fits_no_subsquare_rate(rows.reshape(-1, 5, 5))
    # Few rows repeat, as they would if they remembered the eight starts.
    expected = 161_280 * -np.expm1(-len(rows) / 161_280)
    assert len(np.unique(rows, axis=0)) == pytest.approx(expected, abs=500)


def test_the_first_proper_square_after_a_fixed_time_is_rejected():
    squares, keys = cyclic(5, 10_000), subkeys(np.uint64(1), 10_000)
    steps, stopped = np.zeros(len(keys), np.int64), squares[:, 0].copy()
    for move in range(300):
        running = steps < 300
        kernels.walk(squares, keys, steps, move, move + 1)
        stopped[running] = squares[running, 0]
    assert not fits_no_subsquare_rate(stopped)
    assert fits_no_subsquare_rate(squares[:, 0])


def test_a_slower_chain_gets_longer_rows(monkeypatch):
    usual, walk = sampler_of(10).rounds, kernels.walk

    def slowly(squares, keys, steps, first, last):
        walk(squares, keys, steps, first // 10, last // 10)

    monkeypatch.setattr(kernels, "walk", slowly)
    assert 5 * usual < sampler_of(10).rounds < 20 * usual


def test_the_default_call_answers_for_a_large_order():
    graph = relabeled(generators.rook(50), 1)
    samples = kempe.sample(graph, 50, 20, seed=1, threads=1)
    assert samples.method == "latin"
    assert oracle.is_proper(samples.array, graph.edges)
    cells = latin.rook_cells(make_problem(graph, 50))
    squares = samples.array[:, np.argsort(cells)].reshape(-1, 50, 50)
    # A random square has about n(n - 1)/4 intercalates, and their law is close to Poisson's.
    crossed = (square[:, None, :, None] == square[None, :, None, :] for square in squares)
    found = [(same & same.swapaxes(2, 3)).sum() - 50 * 50 for same in crossed]
    assert np.mean(found) / 4 == pytest.approx(612.5, abs=25)


def test_slices_and_pickling_change_nothing(monkeypatch):
    sampler = sampler_of(6)
    whole = sampler.draw(np.uint64(4), 20, Runtime())
    monkeypatch.setattr("kempe.chains.engine.SLICE", 5000)
    copy = pickle.loads(pickle.dumps(sampler))
    assert np.array_equal(copy.draw(np.uint64(4), 20, Runtime()), whole)


@pytest.mark.parametrize("order", range(1, 9))
def test_a_rook_s_graph_is_recognized_under_any_labels(order):
    for seed in range(5):
        graph = relabeled(generators.rook(order), seed) if order > 1 else Graph(1)
        cells = latin.rook_cells(make_problem(graph, order))
        assert np.array_equal(
            Graph(graph.n, cells[graph.edges]).edges, generators.rook(order).edges
        )


def test_graphs_that_only_resemble_one_are_refused():
    steps = [(0, 1), (1, 0), (1, 1)]
    shrikhande = [
        (4 * r + c, 4 * ((r + i) % 4) + (c + j) % 4) for r, c in np.ndindex(4, 4) for i, j in steps
    ]
    rook = generators.rook(4)
    cases = [(Graph(16, shrikhande), 4), (rook, 5), (generators.sudoku(2), 4)]
    cases += [(generators.regular(25, 8, seed=seed), 5) for seed in range(20)]
    # Exchanging the ends of two edges keeps every degree.
    edges = {*map(tuple, rook.edges.tolist())}
    for (a, b), (c, d) in permutations(sorted(edges), 2):
        if len({a, b, c, d}) == 4:
            switched = Graph(16, sorted(edges - {(a, b), (c, d)} | {(a, c), (b, d)}))
            cases += [(switched, 4)] * (switched.m == rook.m)
    for graph, q in cases:
        with pytest.raises(BudgetError, match="needs a rook's graph"):
            latin.METHOD.sample(make_problem(graph, q), Job(SECOND))


def test_a_square_with_a_fixed_cell_is_not_offered():
    with pytest.raises(BudgetError):
        kempe.sample(generators.rook(5), 5, fixed={0: 1}, method="latin")
