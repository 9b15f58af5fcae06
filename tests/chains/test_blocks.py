import pickle

import numpy as np
import pytest
from oracle import (
    LOPSIDED,
    LOPSIDED_4,
    LOPSIDED_LISTS,
    Case,
    assert_uniform,
    is_proper,
    rows_needed,
)

import kempe
from kempe import generators
from kempe.chains.blocks import Blocks, hub_blocks, widest_block
from kempe.errors import BudgetError, InputError
from kempe.model.graph import Graph
from kempe.model.making import make_problem
from kempe.runtime import Runtime
from kempe.structure.decomposition import narrow_order
from kempe.structure.first_coloring import valid_coloring


def problem_of(case):
    return make_problem(Graph(case.n, case.edges), case.q, case.lists)


def rows_after_one_update(blocks, start, block, size):
    rows = np.tile(np.array(start, np.uint8), (size, 1))
    for key, row in enumerate(rows):
        blocks.update(row, [block], np.uint64(key))
    return rows


@pytest.mark.parametrize(
    ("case", "block", "has_tables"),
    [
        (LOPSIDED_4, [0, 1, 2, 3, 4], True),
        (LOPSIDED_4, [5, 0, 2, 3, 4, 4], True),
        (LOPSIDED_LISTS, [0, 1, 2, 3, 5], True),
        (Case(6, LOPSIDED, 8, {v: [v, v + 1, 7] for v in range(6)}), [0, 1, 2, 3, 4], True),
        (Case(6, LOPSIDED, 6), [0, 1, 5], False),
        (LOPSIDED_LISTS, [1, 4], False),
    ],
)
def test_one_update_is_uniform_given_the_rest(case, block, has_tables):
    blocks = Blocks(problem_of(case), [range(6), block, [0, 1, 2]])
    assert (blocks._tables.works[1] > 0) == has_tables
    start, rest = case.colorings[len(case.colorings) // 3], set(range(6)) - set(block)
    support = [c for c in case.colorings if all(c[v] == start[v] for v in rest)]
    assert_uniform(rows_after_one_update(blocks, start, 1, rows_needed(support)), support)


def test_automatic_blocks_reach_the_uniform_law():
    blocks, support = Blocks(problem_of(LOPSIDED_4)), LOPSIDED_4.colorings
    colors, rows = np.array(support[0], np.uint8), []
    sweeps = np.tile(np.arange(len(blocks)), 8)
    for key in range(rows_needed(support)):
        blocks.update(colors, sweeps, np.uint64(key))
        rows.append(colors.copy())
    assert len(blocks) > 1
    assert_uniform(rows, support)


@pytest.mark.parametrize("q", [7, 100, 10**9])
def test_automatic_blocks_are_trees_that_cover_the_graph(q):
    graph = generators.regular(3000, 5, seed=1)
    problem = make_problem(graph, q)
    blocks = Blocks(problem)
    parts = [blocks.vertices(block) for block in range(len(blocks))]
    assert sorted(np.concatenate(parts)) == list(range(graph.n))
    assert all(graph.subgraph(part).m == part.size - 1 for part in parts)
    start = valid_coloring(make_problem(graph, 7), np.uint64(1), 1e9, Runtime())
    colors = start.astype(problem.dtype)
    blocks.update(colors, np.arange(len(blocks)), np.uint64(2))
    assert is_proper(colors, graph.edges)
    assert (colors != start).mean() > 0.3


def test_twin_hubs_move_together():
    graph = generators.complete_bipartite(2, 5000)
    problem = make_problem(graph, 4)
    assert [block.size for block in hub_blocks(problem, [0, 1])] == [5002]
    blocks, colors, seen = Blocks(problem), np.array([0, 1] + [2] * 5000, np.uint8), set()
    for key in range(40):
        blocks.update(colors, np.arange(len(blocks)), np.uint64(key))
        assert is_proper(colors, graph.edges)
        seen.add(tuple(colors[:2].tolist()))
    assert seen == {(c, c) for c in range(4)}


def test_a_hub_block_stays_narrow_in_a_dense_neighborhood():
    rim = generators.gnp(300, 6, seed=1).edges
    graph = Graph(301, [*rim.tolist(), *((v, 300) for v in range(300))])
    (block,) = hub_blocks(make_problem(graph, 15), [300])
    assert 300 in block
    assert 1 < block.size < 301
    assert narrow_order(graph.subgraph(block), 2) is not None


@pytest.mark.parametrize(
    ("blocks", "message"),
    [
        ([[0, 1, 2], [3, 4]], "vertex 5 is in no block"),
        ([range(6), []], "block 1 is empty"),
        ([range(7)], "block 0 holds position 6"),
        ([range(6), [-1]], "block 1 holds position -1"),
        ([range(6), [0.5]], "block 1 must be"),
        (range(6), "block 0 must be"),
    ],
)
def test_bad_blocks_are_named(blocks, message):
    with pytest.raises(InputError, match=message):
        Blocks(problem_of(LOPSIDED_4), blocks)


def test_bad_updates_are_refused():
    blocks = Blocks(problem_of(LOPSIDED_4))
    with pytest.raises(InputError, match="numbered"):
        blocks.update(np.zeros(6, np.uint8), [len(blocks)], np.uint64(0))
    with pytest.raises(InputError, match="6 numbers"):
        blocks.update(np.zeros(5, np.uint8), [0], np.uint64(0))


def test_a_block_past_the_stated_width_is_refused():
    side = widest_block(15) + 1
    with pytest.raises(BudgetError, match=f"block 1 has width .* width {side - 1} at most"):
        Blocks(make_problem(generators.grid(side, side), 15), [[0], range(side * side)])


@pytest.mark.parametrize("scan", ["systematic", "random"])
def test_block_chains_reach_the_uniform_law(scan):
    case, blocks = LOPSIDED_LISTS, [[0, 1, 2, 3], [1, 4], [3, 4, 5, 0]]
    options = {"lists": case.lists, "dynamics": "block", "blocks": blocks, "scan": scan, "seed": 1}
    chain = kempe.Chain(Graph(6, LOPSIDED), 6, chains=rows_needed(case.colorings), **options)
    chain.run(sweeps=12)
    assert_uniform(chain.array, case.colorings)


@pytest.mark.parametrize("scan", ["systematic", "random"])
def test_a_path_depends_on_neither_threads_nor_pauses(scan):
    graph = generators.regular(500, 4, seed=1)
    whole, paused = (
        kempe.Chain(graph, 6, dynamics="block", scan=scan, chains=5, seed=2, threads=threads)
        for threads in (2, 1)
    )
    start = whole.array.copy()
    whole.run(steps=400)
    paused.run(steps=7)
    paused.run(steps=393)
    assert (whole.array == paused.array).all()
    assert (whole.array != start).mean() > 0.5


def test_a_pickled_block_moves_only_its_vertices_in_each_row():
    blocks = pickle.loads(pickle.dumps(Blocks(problem_of(LOPSIDED_4), [[1, 2, 3, 4], [0, 5]])))
    start = LOPSIDED_4.colorings[0]
    support = [c for c in LOPSIDED_4.colorings if (c[0], c[5]) == (start[0], start[5])]
    rows = np.tile(np.array(start, np.uint8), (rows_needed(support), 1))
    blocks.update(rows, [0], np.uint64(3))
    assert_uniform(rows, support)
