import math
from itertools import permutations, product

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from oracle import HOUSE, Case, is_proper
from reduction_checks import (
    assert_matches_brute_force,
    assert_samples_uniform,
    cases_on,
    glued,
    prefer,
    small_graph,
    substituted,
)

import kempe
from kempe.model.problem import Problem
from kempe.structure.cut_vertices import NO_JOINT, block_tree

# A house, a square that hangs from its vertex 1, and a triangle that hangs from the square.
CHAIN = [*HOUSE, (1, 5), (5, 6), (6, 7), (7, 1), (6, 8), (8, 9), (9, 6)]


def blocky_graph(rng):
    return glued(rng, [small_graph(rng, 2, 4, 0.8) for _ in range(rng.integers(2, 4))])


@pytest.mark.parametrize("seed", range(20))
def test_blocks_are_those_of_networkx(seed):
    graph = nx.gnm_random_graph(300, 200 + 15 * seed, seed=seed)
    tree = block_tree(Problem(kempe.Graph(300, list(graph.edges)), range(3)))
    blocks = [
        {joint, *np.flatnonzero(tree.labels == block).tolist()} - {NO_JOINT}
        for block, joint in enumerate(tree.joints.tolist())
    ]
    found = sorted(sorted(block) for block in blocks if len(block) > 1)
    assert found == sorted(map(sorted, nx.biconnected_components(graph)))
    assert all(tree.labels[j] < block for block, j in enumerate(tree.joints) if j != NO_JOINT)


@pytest.mark.parametrize("name", ["cut vertices", "cut tables"])
def test_splits_match_brute_force(name, monkeypatch):
    taken = prefer(monkeypatch, name, depth=1)
    settings(max_examples=70)(given(cases_on(blocky_graph))(matches))()
    assert taken.count((name, 0)) > 20


def matches(case):
    assert_matches_brute_force(case)


@pytest.mark.parametrize(
    ("name", "lists"),
    [
        ("cut vertices", {}),
        ("cut vertices", {0: [0, 1], 1: [1, 2]}),
        ("cut tables", {0: [0, 1], 6: [0, 2], 5: [0, 1], 9: [1, 2]}),
        ("cut tables", {3: [0, 1], 8: [0]}),
    ],
)
def test_samples_are_uniform(name, lists, monkeypatch):
    taken = prefer(monkeypatch, name, depth=1)
    assert_samples_uniform(Case(10, CHAIN, 3, lists))
    assert (name, 0) in taken


def chain_of(copies, edges, size):
    """The last vertex of each copy is the first of the next."""
    shifts = (size - 1) * np.arange(copies)[:, None, None]
    return kempe.Graph(copies * (size - 1) + 1, (np.array(edges) + shifts).reshape(-1, 2))


def joined_count(left, right, q):
    """The colorings of a complete bipartite graph, from the two sides' lists as bits."""
    inside = [
        [math.prod((s & own).bit_count() for own in side) for s in range(2**q)]
        for side in (left, right)
    ]
    return sum(
        (-1) ** (s ^ t).bit_count() * inside[0][t] * inside[1][~s]
        for s, t in product(range(2**q), repeat=2)
        if s | t == s
    )


@pytest.mark.parametrize("missing", [0, 0.05])
def test_a_chain_of_complete_bipartite_graphs_is_exact(missing):
    rng, q, copies = np.random.default_rng(1), 4, 40
    graph = chain_of(copies, list(product(range(25), range(25, 50))), 50)
    bits = [15 & ~(int(rng.random() < missing) << int(rng.integers(q))) for _ in range(graph.n)]
    lists = {v: [c for c in range(q) if own >> c & 1] for v, own in enumerate(bits)}
    ways = [bits[0] >> color & 1 for color in range(q)]
    for at in range(0, graph.n - 1, 49):
        left, right = bits[at + 1 : at + 25], bits[at + 25 : at + 49]
        ways = [
            sum(
                ways[a] * joined_count([1 << a, *left], [1 << b & bits[at + 49], *right], q)
                for a in range(q)
            )
            for b in range(q)
        ]
    assert kempe.count(graph, q, lists=lists) == sum(ways)
    samples = kempe.sample(graph, q, 5, lists=lists, seed=1)
    assert samples.guarantee.level == "exact"
    assert is_proper(samples.array, graph.edges)
    assert (np.array(bits) >> samples.array & 1).all()


def test_each_block_gets_its_own_method():
    sparse, dense = kempe.generators.gnp(200, 12, seed=1), nx.complete_bipartite_graph(30, 30)
    graph = kempe.Graph(259, [*sparse.edges.tolist(), *(np.array(dense.edges) + 199).tolist()])
    whole, part = kempe.count(graph, 14, seed=1), kempe.count(sparse, 14, seed=2)
    assert whole.guarantee.level == "estimated"
    assert whole.log == pytest.approx(
        part.log + kempe.count(dense, 14).log - math.log(14), abs=0.12
    )
    assert whole.interval[0] < whole.log < whole.interval[1]
    parts = kempe.explain(graph, 14).parts
    assert "modules" in [option.method for x in parts for option in x.options if option.chosen]
    assert is_proper(kempe.sample(graph, 14, 3, seed=1).array, graph.edges)


def test_a_deep_tree_of_blocks_needs_no_recursion(monkeypatch):
    prefer(monkeypatch, "cut vertices", depth=1)
    graph = chain_of(3000, HOUSE, 5)
    assert kempe.count(graph, 3) == 3 * 6**3000
    assert is_proper(kempe.sample(graph, 3, 2, seed=1).array, graph.edges)


def test_couplings_of_hard_edges_change_nothing(monkeypatch):
    prefer(monkeypatch, "cut vertices", depth=1)
    assert kempe.count(CHAIN, 3, couplings={(1, 5): 2}) == len(Case(10, CHAIN, 3).colorings)


def test_a_listed_chain_of_blocks_without_twins_is_exact():
    """Each block is two joined cycles: too wide for tables, and no module of the whole."""
    n, edges = substituted([(0, 1)], [(k, [(v, (v + 1) % k) for v in range(k)]) for k in (40, 42)])
    graph, lists = chain_of(4, edges, n), {v * (n - 1) + 5: [0, 1, 2] for v in range(4)}
    # With four colors each cycle alternates between two, so a block is a clique of four. Its
    # first vertex and vertex 5 are on one cycle, and its last vertex on the other.
    ways = np.ones(4, int)
    for _ in range(4):
        cliques = [colors for colors in permutations(range(4)) if colors[1] != 3]
        ways = np.array([sum(ways[c[0]] for c in cliques if c[3] == last) for last in range(4)])
    count = kempe.count(graph, 4, lists=lists)
    assert count == ways.sum()
    assert kempe.count(graph, 5, lists=lists).method == "cut tables"
    samples = kempe.sample(graph, 5, 5, lists=lists, seed=1)
    assert samples.guarantee.level == "exact"
    assert is_proper(samples.array, graph.edges)
