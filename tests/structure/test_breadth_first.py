import networkx as nx
import numpy as np
import pytest

from kempe import generators
from kempe.structure.breadth_first import breadth_first, fundamental_cycle, is_near


@pytest.mark.parametrize("seed", range(10))
def test_balls_agree_with_networkx(seed):
    graph, roots, radius = generators.gnp(60, 2, seed=seed), [3, 17, 40][: 1 + seed % 3], seed % 5
    other = graph.to_networkx()
    order, parent, depth = breadth_first(graph, roots, radius)
    distances = nx.multi_source_dijkstra_path_length(other, roots, cutoff=radius)
    assert dict(zip(order.tolist(), depth.tolist(), strict=True)) == distances
    assert (parent[: len(roots)] == -1).all()
    for place in range(len(roots), order.size):
        assert other.has_edge(order[place], order[parent[place]])
        assert depth[place] == depth[parent[place]] + 1
    near = is_near(graph, np.isin(np.arange(60), roots), radius)
    assert set(np.flatnonzero(near)) == distances.keys()


@pytest.mark.parametrize("seed", range(5))
def test_each_edge_outside_the_forest_closes_a_simple_cycle(seed):
    graph = generators.gnp(60, 2, seed=seed)
    other, (order, parent, _) = graph.to_networkx(), breadth_first(graph, size=60)
    assert (breadth_first(graph, size=25).order == order[:25]).all()
    ends = np.sort(np.argsort(order)[graph.edges])
    closing = ends[parent[ends[:, 1]] != ends[:, 0]]
    assert len(closing) == len(nx.cycle_basis(other))
    for first, second in closing:
        cycle = order[fundamental_cycle(parent, first, second)].tolist()
        assert len(set(cycle)) == len(cycle) > 2
        assert nx.is_path(other, cycle + cycle[:1])
