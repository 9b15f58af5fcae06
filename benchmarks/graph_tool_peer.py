"""Times graph-tool's Potts dynamics, in graph-tool's own interpreter: see chains.py."""

import sys

import graph_tool
import numpy as np
from graph_tool.dynamics import PottsGlauberState, PottsMetropolisState
from graph_tool.topology import sequential_vertex_coloring
from harness import seconds

graph_tool.openmp.openmp_set_num_threads(1)
edges, n, q = np.load(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3])
graph = graph_tool.Graph(n, directed=False)
graph.add_edge_list(edges)
for dynamics, coupling in ((PottsGlauberState, -100), (PottsMetropolisState, 100)):
    state = dynamics(graph, f=coupling * np.eye(q), s=sequential_vertex_coloring(graph))
    steps = 1_500_000
    state.iterate_async(niter=steps)
    colors = state.get_state().a
    assert colors.max() < q
    assert (colors[edges[:, 0]] != colors[edges[:, 1]]).all(), "the peer's coloring is not proper"
    print(steps / seconds(lambda state=state, steps=steps: state.iterate_async(niter=steps)))
