"""The moves of a diagnosed chain, each alone, against brute force."""

from itertools import pairwise

import numpy as np
import pytest
from oracle import HOUSE, LOPSIDED_LISTS, Case, assert_uniform, rows_needed

import kempe
from kempe.chains.blocks import Blocks
from kempe.chains.layout import layout_of
from kempe.chains.moves import Moves
from kempe.chains.sites import Glauber
from kempe.evidence.starts import planted_start
from kempe.model.making import make_problem
from kempe.runtime import Runtime

# The hub's neighbors are joined too, so the order of a tempered move matters.
FAN = [*((0, leaf) for leaf in range(1, 6)), *pairwise(range(1, 5))]
CASES = {
    "fan": Case(6, FAN, 4),
    "fan with lists": Case(
        6, FAN, 5, {0: [0, 1, 4], 1: [0, 1, 2, 3], 3: [0, 2, 3, 4], 5: [0, 2, 3]}
    ),
    "lopsided lists": LOPSIDED_LISTS,
    # The color q, which hides a vertex during a tempered move, begins a word or overflows a byte.
    **{
        f"{q} colors": Case(5, HOUSE, q, {v: [0, 5, 62, q - 1][v % 2 :] for v in range(5)})
        for q in (64, 256)
    },
    "wide": Case(5, HOUSE, 301, {v: [3, 67, 131, 300][v % 2 :] for v in range(5)}),
}


def chains_at_equilibrium(case, use_lanes):
    problem = make_problem(kempe.Graph(case.n, case.edges), case.q, case.lists)
    size = 2 * rows_needed(case.colorings)
    starts = np.array(case.colorings, problem.dtype)[np.arange(size) % len(case.colorings)]
    return problem, Glauber(layout_of(problem), starts, size, np.uint64(1), use_lanes=use_lanes)


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
@pytest.mark.parametrize("use_lanes", [False, True])
@pytest.mark.parametrize("kind", ["swappers", "tempered"])
def test_a_move_keeps_the_uniform_law(case, use_lanes, kind):
    """No sweep comes between the moves, since it would hide their bias."""
    _, chains = chains_at_equilibrium(case, use_lanes)
    before = chains.read()
    moves = Moves(reaches=np.full(case.n, 2.0), **{kind: np.arange(case.n, dtype=np.uint32)})
    for chains.time in range(12 if case.q < 64 or kind == "swappers" else 3):
        moves.make(chains, Runtime())
    assert (chains.read() != before).any(axis=1).mean() > 0.8
    assert_uniform(chains.read(), case.colorings)


def test_a_tempered_move_soon_finds_the_color_that_a_twin_favors():
    """With 600 common neighbors and 40 colors, the odds that two hubs agree are 10**5 to 1."""
    problem = make_problem(kempe.generators.complete_bipartite(2, 600), 40)
    layout, start = layout_of(problem), np.array([[0, 1, *np.arange(600) % 38 + 2]], np.uint8)
    chains = Glauber(layout, start, 200, np.uint64(1))
    for chains.time in range(2):
        Moves(tempered=layout.rows[:1]).make(chains, Runtime())
    assert (chains.read()[:, 0] == 1).mean() > 0.8


def test_block_updates_keep_the_uniform_law():
    case = Case(5, HOUSE, 4)
    problem, chains = chains_at_equilibrium(case, True)
    before = chains.read()
    Moves(blocks=Blocks(problem)).make(chains, Runtime())
    assert (chains.read() != before).any(axis=1).mean() > 0.8
    assert_uniform(chains.read(), case.colorings)


@pytest.mark.parametrize("seed", range(5))
def test_any_color_can_be_planted_where_there_are_two_to_spare(seed):
    rng, graph = np.random.default_rng(seed), kempe.generators.k_tree(200, 2, seed=seed)
    lists = {v: [0, *rng.choice(range(1, 8), 3, replace=False).tolist()] for v in range(graph.n)}
    problem, hubs = make_problem(graph, 8, lists), rng.permutation(graph.n)[:60]
    start = planted_start(problem, hubs, 0, np.uint64(seed), np.zeros(graph.n, problem.dtype))
    assert (start[graph.edges[:, 0]] != start[graph.edges[:, 1]]).all()
    assert all(start[v] in lists[v] for v in lists)
    assert all(0 in start[[hub, *np.intersect1d(graph.neighbors(hub), hubs)]] for hub in hubs)
