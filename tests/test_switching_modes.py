"""Hubs whose colors are tied, so that runs can lose a mode and still agree with one another."""

import math
from itertools import combinations, pairwise, product

import numpy as np
import pytest

import kempe
from kempe import generators
from kempe.methods.switching.insertion import InsertionOrder
from kempe.methods.switching.modes import Ties, find_ties
from kempe.methods.switching.weights import Weights
from kempe.model.graph import Graph
from kempe.model.problem import make_problem

SWITCHING = {"method": "switching", "threads": 1}


def tied_hubs(hubs, common, paths):
    """Hubs 0, 1, ... with common neighbors, and `paths[k]` paths of k edges between each two."""
    edges = [(hub, hubs + leaf) for hub in range(hubs) for leaf in range(common)]
    n = hubs + common
    for (first, second), (length, count) in product(combinations(range(hubs), 2), paths.items()):
        for _ in range(count):
            edges += pairwise([first, *range(n, n + length - 1), second])
            n += length - 1
    return Graph(n, edges)


def counts_by_mode(hubs, common, paths, q):
    """The colorings of `tied_hubs` in which hubs 0 and 1 differ, and those in which they agree."""
    counts = [0, 0]
    for colors in product(range(hubs), repeat=hubs):
        used = list(dict.fromkeys(colors))
        if used != list(range(len(used))):
            continue
        count = math.perm(q, len(used)) * (q - len(used)) ** common
        for (a, b), (length, copies) in product(combinations(colors, 2), paths.items()):
            walks = ((q - 1) ** length + (-1) ** length * (q * (a == b) - 1)) // q
            count *= walks**copies
        counts[colors[0] == colors[1]] += count
    return counts


def worst_error(gadget, fixed=None):
    truth = math.log(sum(counts_by_mode(*gadget)) // (gadget[3] if fixed else 1))
    graph, q = tied_hubs(*gadget[:3]), gadget[3]
    logs = [kempe.count(graph, q, fixed=fixed, seed=s, **SWITCHING).log for s in range(4)]
    return np.abs(np.subtract(logs, truth)).max()


def ignore_ties(monkeypatch):
    monkeypatch.setattr(Ties, "particles", lambda *_: 1)
    monkeypatch.setattr(Ties, "interleaved", lambda _: None)


DIP = (2, 40, {3: 100}, 5)


@pytest.mark.parametrize(
    ("gadget", "fixed"),
    [
        (DIP, None),
        (DIP, {0: 0}),
        ((3, 40, {3: 100}, 5), None),
        ((2, 0, {3: 25, 4: 55}, 3), None),
        ((2, 16, {5: 95}, 3), None),
        ((2, 1020, {}, 256), None),
        ((2, 1020, {}, 256), {0: 0}),
        ((4, 420, {}, 100), None),
    ],
)
def test_counts_keep_both_modes(gadget, fixed):
    assert worst_error(gadget, fixed) < 0.07


def test_without_the_ties_a_mode_that_dips_is_lost(monkeypatch):
    ignore_ties(monkeypatch)
    assert worst_error(DIP) > 0.07


@pytest.mark.parametrize("gadget", [DIP, (2, 1020, {}, 256)])
def test_samples_keep_both_modes_beside_a_sparse_graph(gadget):
    hubs, sparse = tied_hubs(*gadget[:3]), generators.regular(100, 3, seed=1)
    edges = [*hubs.edges.tolist(), *(sparse.edges + hubs.n).tolist(), (2, hubs.n)]
    rows = kempe.sample(Graph(hubs.n + 100, edges), gadget[3], 600, seed=0, **SWITCHING).array
    differ, agree = counts_by_mode(*gadget)
    assert (rows[:, 0] == rows[:, 1]).mean() == pytest.approx(agree / (agree + differ), abs=0.045)


def test_a_mode_too_deep_for_the_budget_is_refused():
    with pytest.raises(kempe.BudgetError, match="could lose the colorings"):
        kempe.count(tied_hubs(3, 40, {3: 60}), 5, budget=0.05, seed=0, **SWITCHING)


@pytest.mark.parametrize("paths", [{}, {3: 100}, {3: 50, 4: 50}])
def test_the_pulls_of_disjoint_paths_give_the_exact_odds(paths):
    problem = make_problem(tied_hubs(2, 40, paths), 5)
    ties = find_ties(problem, InsertionOrder.of(problem, np.arange(problem.n, dtype=np.uint32)))
    differ, agree = counts_by_mode(2, 40, paths, 5)
    assert ties.log_odds + ties.pulls.sum() == pytest.approx([math.log(agree / differ)])


def test_interleaving_takes_the_dip_out_of_an_order():
    problem = make_problem(tied_hubs(*DIP[:3]), 5)
    plain = find_ties(problem, InsertionOrder.of(problem, np.arange(problem.n, dtype=np.uint32)))
    order = plain.interleaved()
    assert sorted(order) == list(range(problem.n))
    mixed = find_ties(problem, InsertionOrder.of(problem, order))
    assert 30 * mixed.particles(False, 0.05) < plain.particles(False, 0.05)


@pytest.mark.parametrize(
    ("graph", "q"),
    [
        (generators.sudoku(), 9),
        (generators.gnp(2000, 10, seed=1), 15),
        (generators.k_tree(500, 3, seed=1), 6),
    ],
)
def test_ordinary_graphs_need_no_more_particles(graph, q):
    problem = make_problem(graph, q)
    ties = find_ties(problem, InsertionOrder.of(problem, np.arange(graph.n, dtype=np.uint32)))
    assert ties.particles(True, 0.01) == 1


def test_a_restart_is_large_enough_to_meet_a_heavy_run_again():
    # One run in 256 weighs 55 times as much as the others.
    factor = Weights(np.r_[4.0, np.zeros(255)]).dilution(64)
    assert 64 * factor / 256 >= 5
    assert Weights(np.linspace(0, 1, 256)).dilution(64) < 1
