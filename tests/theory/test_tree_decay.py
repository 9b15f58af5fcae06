import math
from itertools import combinations

import networkx as nx
import numpy as np
import oracle
import pytest

from kempe import InputError, NoColoringError, theory

TREES = [tree for n in range(2, 8) for tree in nx.nonisomorphic_trees(n)]


def chances(rows, vertex, q):
    return np.bincount(rows[:, vertex], minlength=q) / len(rows)


@pytest.mark.parametrize("shortest", [1, 2, 4])
def test_both_decays_match_brute_force(shortest):
    rng, q = np.random.default_rng(shortest), 4
    for tree in TREES:
        lists = {v: rng.permutation(q)[: rng.integers(shortest, q + 1)].tolist() for v in tree}
        rows, root = np.array(oracle.colorings(len(tree), tree.edges, q, lists)), len(tree) // 2
        if not len(rows):
            with pytest.raises(NoColoringError):
                theory.total_influence(tree, q, root, lists=lists)
            continue
        given = [rows[rows[:, root] == color] for color in set(rows[:, root])]
        influences = theory.total_influence(tree, q, root, lists=lists)
        for distance, sphere in list(enumerate(nx.bfs_layers(tree, root)))[1:]:
            sums = [
                sum(abs(chances(a, v, q) - chances(b, v, q)).sum() / 2 for v in sphere)
                for a, b in combinations(given, 2)
            ]
            assert influences[distance].value == pytest.approx(max(sums, default=0), abs=1e-12)
            if distance == 1:
                continue
            ends, group = np.unique(rows[:, sphere], axis=0, return_inverse=True)
            roots = np.array([chances(rows[group == g], root, q) for g in range(len(ends))])
            ratio = max(top / low if low else math.inf for top, low in extremes(roots)) - 1
            named = [dict(zip(sphere, end, strict=True)) for end in [*ends.tolist()] * 2]
            for boundaries in (None, named) if len(ends) < 20 else (None,):
                found = theory.spatial_mixing(
                    tree, q, root, distance, lists=lists, boundaries=boundaries
                )
                assert found.value == pytest.approx(ratio, abs=1e-12)


def extremes(roots):
    return [(column.max(), column.min()) for column in roots.T if column.any()]


def test_proposition_4_3_on_small_trees_with_the_shortest_lists_of_lemma_a_1():
    rng, q, degree = np.random.default_rng(0), 17, 9
    eta = q / degree - 1
    mixing = 2 * q / (eta * degree) ** 0.5 * math.exp(1 / eta + eta / 4)
    influence = q**3 / (eta * degree) ** 1.5 / (q - 1) * math.exp(3 / eta)
    for tree in TREES:
        lists = {v: rng.permutation(q)[: tree.degree[v] + q - degree] for v in tree}
        for distance, sides in theory.total_influence(tree, q, 0, lists=lists).items():
            assert sides.holds
            assert sides.bound == pytest.approx(influence * math.exp(-eta * distance / 4))
            if distance > 1:
                sides = theory.spatial_mixing(tree, q, 0, distance, lists=lists)
                assert sides.holds
                assert sides.bound == pytest.approx(mixing * math.exp(-eta * distance / 4))


def test_a_regular_tree_has_the_closed_form_and_too_many_boundaries_to_try():
    tree = nx.balanced_tree(8, 4)
    influences = theory.total_influence(tree, 17, 0)
    assert [sides.value for sides in influences.values()] == pytest.approx(
        [2**-k for k in (1, 2, 3, 4)]
    )
    leaves = [v for v in tree if tree.degree[v] == 1]
    boundaries = [dict.fromkeys(leaves, color) for color in (0, 1)]
    sides = theory.spatial_mixing(tree, 17, 0, 4, boundaries=boundaries)
    assert 0.05 < sides.value < sides.bound < math.inf
    with pytest.raises(theory.TooLargeError, match="boundaries"):
        theory.spatial_mixing(tree, 17, 0, 4)
    with pytest.raises(theory.TooLargeError, match="boundaries"):
        theory.spatial_mixing(nx.path_graph(3), 10**6, 0, 2)
    with pytest.raises(InputError, match="nearer to the root"):
        theory.spatial_mixing(tree, 17, 0, 4, boundaries=[{1: 0}, {1: 1}])
    assert theory.total_influence(tree, 16, 0)[1].bound == math.inf


def test_influence_keeps_its_digits_far_down_and_at_a_hub():
    assert theory.total_influence(nx.path_graph(101), 17, 0)[100].value * 16**100 == pytest.approx(
        1
    )
    # The leaves make the hub's color 0 likelier than the others by 2**3000.
    star = nx.star_graph(3001)
    lists = {leaf: [1, 2] for leaf in range(2, 3002)}
    assert theory.total_influence(star, 3, 1, lists=lists)[1].value == pytest.approx(1)


def test_inequality_1_of_corollary_4_4_holds_for_large_d():
    assert not theory.decay_parameters(2, 0.99).inequality.holds
    for d in (100, 10**6):
        for eta in (0.01, 0.5, 0.99):
            chosen = theory.decay_parameters(d, eta)
            assert chosen.inequality.holds
            assert chosen.reach > chosen.radius + 2
