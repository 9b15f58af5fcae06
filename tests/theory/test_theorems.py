from math import ceil, exp, log

import networkx as nx
import pytest
from theory import atlas

from kempe import InputError, NoColoringError, generators, theory
from kempe.model.tree_decomposition import TreeDecomposition


def check_recursion(graph, found):
    """The separators share out the vertices, and every edge lies along one branch."""
    home = {v: place for place, step in enumerate(found.separators) for v in step.vertices}
    assert sum(len(step.vertices) for step in found.separators) == len(home) == len(graph)
    branches = []
    for place, step in enumerate(found.separators):
        branches.append([*([] if step.parent is None else branches[step.parent]), place])
        assert step.depth == len(branches[-1]) - 1
    assert all(home[u] in branches[home[v]] or home[v] in branches[home[u]] for u, v in graph.edges)
    sizes = [sum(len(found.separators[place].vertices) for place in way) for way in branches]
    assert found.removed.value == max(sizes)
    assert found.removed.holds


def test_centroid_recursion():
    large = [nx.path_graph(3000), generators.partial_k_tree(1000, 3, seed=1).to_networkx()]
    for graph in [*atlas.graphs(5), *large]:
        check_recursion(graph, theory.centroid_recursion(graph))


def test_the_users_decomposition_is_the_one_cut():
    graph, whole = nx.path_graph(4), TreeDecomposition([[0, 1, 2, 3]])
    found = theory.centroid_recursion(graph, decomposition=whole)
    assert (found.width, [step.vertices for step in found.separators]) == (3, [(0, 1, 2, 3)])


def test_theorem_1():
    for graph in atlas.graphs(4):
        case = atlas.tight_lists(graph, 2)
        found = theory.treewidth_bounds(graph, case.q, lists=case.lists)
        assert found.relaxation.holds
        assert found.mixing.holds
        true_gap = atlas.gap(atlas.step_matrix(case, "metropolis"))
        assert found.relaxation.value == pytest.approx(-log(true_gap), abs=1e-9)


def test_theorem_2():
    for graph in atlas.chordal_graphs(5):
        found = theory.chordal_bounds(graph, atlas.max_degree(graph) + 2)
        assert found.relaxation.holds
        assert found.mixing.holds


def test_theorem_3():
    for graph in atlas.chordal_graphs(5):
        n, omega = len(graph), atlas.clique_number(graph)
        for q in omega, omega + 1:
            found = theory.kempe_bounds(graph, q)
            assert found.relaxation.holds
            assert found.mixing.holds
            steps = ceil(n * q / (q - omega + 1) * log(4 * n))
            assert exp(found.mixing.bound) == pytest.approx(steps)
            assert steps <= 4 * omega * n**2


def test_large_graphs_get_the_bound_alone():
    tree = generators.tree(2000, seed=1)
    removed = theory.centroid_recursion(tree).removed.value
    found = theory.treewidth_bounds(tree, tree.max_degree + 2)
    assert found.relaxation.value is None
    assert found.relaxation.bound == pytest.approx(log(2000) + removed * 4608 * log(2))
    assert theory.chordal_bounds(tree, tree.max_degree + 2).mixing.bound < found.mixing.bound


def test_conditions_are_checked():
    with pytest.raises(InputError, match="Theorem 1 needs lists of degree \\+ 2"):
        theory.treewidth_bounds(nx.path_graph(3), 3)
    with pytest.raises(InputError, match="Theorem 2 needs a chordal graph"):
        theory.chordal_bounds(nx.cycle_graph(4), 9)
    with pytest.raises(NoColoringError):
        theory.kempe_bounds(nx.complete_graph(4), 3)
