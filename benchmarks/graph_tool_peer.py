"""Times graph-tool's Potts dynamics, in graph-tool's own interpreter: see chains.py."""

import sys

import graph_tool
import numpy as np
from graph_tool.dynamics import PottsGlauberState, PottsMetropolisState
from graph_tool.topology import sequential_vertex_coloring
from harness import seconds

graph_tool.openmp.openmp_set_num_threads(1)
edges, n, q = np.load(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3])
beta, our_energy = min(float(sys.argv[4]), 100), float(sys.argv[5])
graph = graph_tool.Graph(n, directed=False)
graph.add_edge_list(edges)
for dynamics, coupling in ((PottsGlauberState, -beta), (PottsMetropolisState, beta)):
    state = dynamics(graph, f=coupling * np.eye(q), s=sequential_vertex_coloring(graph))
    steps = 1_500_000
    state.iterate_async(niter=max(steps, 6 * n) if our_energy else steps)
    colors = state.get_state().a
    assert colors.max() < q
    energy = (colors[edges[:, 0]] == colors[edges[:, 1]]).sum()
    assert abs(energy - our_energy) <= 0.05 * our_energy, f"energy {energy}, not {our_energy}"
    print(steps / seconds(lambda state=state, steps=steps: state.iterate_async(niter=steps)))
