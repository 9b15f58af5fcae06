import networkx as nx
import numpy as np
import pytest

from kempe import InputError, theory


def message(tree, node, bad, cost, alpha, above=None):
    below = [message(tree, w, bad, cost, alpha, node) for w in tree[node] if w != above]
    return cost[node] + (sum(below) if node in bad else alpha * max(below, default=0))


def test_messages_follow_equation_2_and_lemma_4_6():
    rng = np.random.default_rng(0)
    tightest = 0
    for tree in (tree for n in range(2, 8) for tree in nx.nonisomorphic_trees(n)):
        for root in tree:
            bad = {v for v in tree if rng.random() < 0.5}
            cost, alpha = {v: int(rng.integers(4)) for v in tree}, rng.uniform(0.2, 0.99)
            marked = theory.marked_tree(tree, root, bad=bad, cost=cost)
            true = message(tree, root, bad, cost, alpha)
            assert marked.message(alpha) == pytest.approx(true)
            rest = tree.subgraph(set(tree) - {root})
            for node in rest:
                sides, far = (
                    marked.rerooting(node, alpha),
                    nx.shortest_path_length(tree, root, node),
                )
                assert sides.value == pytest.approx(message(rest, node, bad, cost, alpha))
                assert sides.bound == pytest.approx(far * alpha**-far * true)
                assert sides.holds
                tightest = max(tightest, sides.value / (sides.bound or 1))
    assert tightest == pytest.approx(1)


def contracted(graph, center, radius, cutoff, reach, margin):
    ball = nx.ego_graph(graph, center, radius)
    outside = set(graph) - set(ball)
    near = nx.multi_source_dijkstra_path_length(graph, outside, margin) if outside else {}
    cycle = frozenset(v for cycle in nx.cycle_basis(ball) for v in cycle)
    node = {v: cycle if v in cycle else frozenset([v]) for v in ball}
    tree = nx.Graph((node[u], node[v]) for u, v in ball.edges if node[u] != node[v])
    tree.add_nodes_from(node.values())
    seeds = {node[v] for v in ball if v in cycle or graph.degree[v] > cutoff}
    bad = nx.multi_source_dijkstra_path_length(tree, seeds, reach) if seeds else {}
    costs = {w: len(w) for w in tree}, {w: len(w & near.keys()) for w in tree}
    return [message(tree, node[center], bad, cost, 0.6) for cost in costs]


def test_ball_trees_match_the_construction_and_proposition_4_8():
    graph, cycles = nx.gnp_random_graph(90, 2.3 / 90, seed=3), 0
    ranks = {radius: theory.ball_cycle_ranks(graph, radius) for radius in (2, 3)}
    for center in graph:
        for radius, cutoff, reach, margin in [(2, 4, 0, 1), (3, 5, 1, 2)]:
            options = {"cutoff": cutoff, "reach": reach, "margin": margin}
            if ranks[radius][center] == 2:
                with pytest.raises(InputError, match="smaller radius"):
                    theory.ball_trees(graph, center, radius, **options)
                continue
            cycles += int(ranks[radius][center])
            y, z = theory.ball_trees(graph, center, radius, **options)
            true = contracted(graph, center, radius, **options)
            assert [y.message(0.6), z.message(0.6)] == pytest.approx(true)
            assert z.message(0.6) <= y.message(0.6)
            assert z.message(0.3) <= 0.5 ** z.good_nodes_before_cost() * z.message(0.6) + 1e-12
    assert cycles > 20


def test_good_nodes_are_counted_without_the_end():
    path = nx.path_graph(6)
    assert theory.marked_tree(path, 0, bad=[1], cost={4: 1, 5: 1}).good_nodes_before_cost() == 3


def test_galton_watson_trees_grow_at_d_plus_1_and_are_marked_from_below():
    trees = [theory.galton_watson_tree(2, 2, cutoff=0, seed=seed) for seed in range(400)]
    assert np.mean([tree.message(0.5) for tree in trees]) == pytest.approx(1 + 3 + 9, rel=0.1)
    for seed in range(10):
        deep = theory.galton_watson_tree(1.5, 6, cutoff=7, seed=seed)
        edges = nx.Graph(list(enumerate(deep.parent.tolist()))[1:])
        children = np.bincount(deep.parent[1:], minlength=len(deep.nodes))
        high = set(np.flatnonzero(children > 4).tolist())
        near = nx.multi_source_dijkstra_path_length(edges, high, 2) if high else {}
        x, y = (
            theory.galton_watson_tree(1.5, 3, cutoff=7, reach=2, bad_levels=levels, seed=seed)
            for levels in (0, 2)
        )
        assert x.bad.tolist() == [node in near for node in x.nodes]
        assert y.bad.tolist() == (x.bad | (x.parent <= 0)).tolist()


def test_proposition_4_10_needs_rare_high_degrees():
    def growth(cutoff):
        shallow, deep = (theory.galton_watson_tree(3, k, cutoff=cutoff, seed=0) for k in (4, 7))
        return deep.message(0.5) / shallow.message(0.5)

    assert growth(16) < 1.5
    assert growth(4) > 30


def test_bad_trees_are_refused():
    with pytest.raises(InputError, match="has a cycle"):
        theory.marked_tree(nx.cycle_graph(3), 0)
    with pytest.raises(InputError, match="not connected"):
        theory.marked_tree([(0, 1), (2, 3)], 0)
    with pytest.raises(InputError, match="cost"):
        theory.marked_tree([(0, 1)], 0, cost={1: -1})
    with pytest.raises(InputError, match="no vertex is named 5"):
        theory.marked_tree([(0, 1)], 5)
    with pytest.raises(theory.TooLargeError):
        theory.galton_watson_tree(1000, 9, cutoff=5, seed=0)
