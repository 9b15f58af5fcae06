import networkx as nx
import numpy as np
import pytest

from kempe import Graph
from kempe.generators import complete, gnp
from kempe.model.making import make_problem
from kempe.runtime import Runtime
from kempe.structure.cliques import crowded_clique, large_clique, larger_cliques
from kempe.structure.turns import results


def is_clique(graph, vertices):
    return graph.subgraph(np.unique(vertices)).m == len(vertices) * (len(vertices) - 1) // 2


@pytest.mark.parametrize(("n", "degree"), [(12, 5), (40, 30), (60, 30), (110, 60), (400, 20)])
def test_the_search_ends_on_a_largest_clique(n, degree):
    graph = gnp(n, degree, seed=n)
    found = list(results(larger_cliques(make_problem(graph, 1)), Runtime()))
    assert all(is_clique(graph, clique) for clique in found)
    assert found[-1].size == nx.max_weight_clique(graph.to_networkx(), None)[1]


def test_a_brief_search_finishes_one_descent():
    assert large_clique(make_problem(complete(300), 1)).size == 300
    assert [large_clique(make_problem(Graph(n), 1)).size for n in (0, 3)] == [0, 1]


@pytest.mark.parametrize("seed", range(40))
def test_a_clique_with_too_few_colors_is_found_if_there_is_one(seed):
    graph, rng = gnp(9, 5, seed=seed), np.random.default_rng(seed)
    lists = {v: (70 * rng.permutation(4)[: rng.integers(2, 4)]).tolist() for v in range(9)}

    def is_crowded(clique):
        return len(clique) > len({color for v in clique for color in lists[v]})

    found = crowded_clique(make_problem(graph, 211, lists)).tolist()
    assert bool(found) == any(map(is_crowded, nx.enumerate_all_cliques(graph.to_networkx())))
    assert not found or (is_clique(graph, found) and is_crowded(found))
