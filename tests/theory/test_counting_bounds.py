from itertools import product
from math import prod

import networkx as nx
import numpy as np
import pytest
from oracle import colorings
from theory import atlas

from kempe import InputError, theory


def counts(graph, case, vertex):
    """The number of colorings of G for each color of the vertex, and that of G − v."""
    whole = np.bincount([state[vertex] for state in case.colorings], minlength=case.q)
    rest = [edge for edge in graph.edges if vertex not in edge]
    return whole, len(colorings(case.n, rest, case.q, case.lists | {vertex: [0]}))


def test_lemma_2():
    for eps, size in product([0.2, 0.5, 0.7], range(1, 5)):
        for terms in product(np.linspace(0, 1 - eps, 4), repeat=size):
            found = theory.product_sum(terms, eps)
            power = round(found.bound / (1 - eps))
            assert found.holds
            assert eps ** (power + 1) < prod(1 - x for x in terms) <= eps**power + 1e-9


def test_lemma_3():
    for graph in atlas.graphs(5):
        for vertex in graph:
            case = atlas.tight_lists(graph, 1, seed=vertex)
            case.lists[vertex].append(min(set(range(case.q)) - set(case.lists[vertex])))
            found = theory.extension_ratio(graph, case.q, vertex, lists=case.lists)
            whole, rest = counts(graph, case, vertex)
            assert found.holds
            assert found.value == pytest.approx(whole.sum() / rest)


def test_corollary_2():
    for graph in atlas.graphs(5):
        case = atlas.tight_lists(graph, 2)
        for vertex in graph:
            whole, _ = counts(graph, case, vertex)
            found = theory.color_probability(
                graph, case.q, vertex, whole.argmax(), lists=case.lists
            )
            assert found.holds
            assert found.value == pytest.approx(whole.max() / whole.sum())


def test_lemma_4():
    for graph in atlas.graphs(5):
        case = atlas.tight_lists(graph, 1)
        for vertex in graph:
            whole, rest = counts(graph, case, vertex)
            color = min(case.lists[vertex], key=whole.__getitem__)
            found = theory.pinning_ratio(graph, case.q, vertex, color, lists=case.lists)
            assert found.holds
            assert found.value == pytest.approx(whole[color] / rest)
            assert found.bound == 0.5 ** sum(color in case.lists[w] for w in graph[vertex])


@pytest.mark.parametrize(
    ("graph", "alpha"),
    [(nx.empty_graph(2), 24), (nx.grid_2d_graph(4, 30), 24), (nx.wheel_graph(6), 72)],
)
def test_alpha_follows_the_chromatic_number(graph, alpha):
    vertex = next(iter(graph))
    assert theory.extension_ratio(graph, 720, vertex).bound == 720 / alpha
    found = theory.color_probability(graph, 720, vertex, 5)
    assert (found.value, found.bound) == (pytest.approx(1 / 720), alpha / 720)
    found = theory.pinning_ratio(graph, 720, vertex, 5)
    assert found.holds
    assert found.bound == pytest.approx((1 - alpha / 720) ** graph.degree[vertex])


def test_conditions_are_checked():
    with pytest.raises(InputError, match="degree \\+ 2 colors at vertex 0"):
        theory.extension_ratio([(0, 1)], 2, 0)
    with pytest.raises(InputError, match="Corollary 2 needs"):
        theory.color_probability([(0, 1)], 2, 0, 0)
    with pytest.raises(InputError, match="not in the list"):
        theory.pinning_ratio([(0, 1)], 3, 0, 0, lists={0: [1, 2]})
    with pytest.raises(InputError, match="Lemma 2"):
        theory.product_sum([0.9], 0.5)
