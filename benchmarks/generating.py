"""Making graphs, beside rustworkx or igraph."""

import igraph
import rustworkx
from harness import report, seconds

from kempe import generators
from kempe.generators.derived import distance_graph, line_graph

N = 10**6


def main():
    small = generators.gnp(N // 10, 10, seed=1)
    peer_small = igraph.Graph(small.n, small.edges.tolist())
    rows = {
        "G(10⁶, 10/n)": (
            lambda: generators.gnp(N, 10, seed=1),
            "rustworkx",
            lambda: rustworkx.undirected_gnp_random_graph(N, 10 / N, seed=1),
        ),
        "10-regular, n = 10⁶": (
            lambda: generators.regular(N, 10, seed=1),
            "igraph",
            lambda: igraph.Graph.K_Regular(N, 10),
        ),
        "Random tree, n = 10⁶": (
            lambda: generators.tree(N, seed=1),
            "igraph",
            lambda: igraph.Graph.Tree_Game(N, method="prufer"),
        ),
        "1000×1000 grid": (
            lambda: generators.grid(1000, 1000),
            "rustworkx",
            lambda: rustworkx.generators.grid_graph(1000, 1000),
        ),
        "Line graph of G(10⁵, 10/n)": (lambda: line_graph(small), "igraph", peer_small.linegraph),
        "Distance-2 graph of G(10⁵, 10/n)": (
            lambda: distance_graph(small, 2),
            "igraph",
            lambda: peer_small.neighborhood(order=2),
        ),
    }
    for name, (ours, peer, theirs) in rows.items():
        own, other = seconds(ours), seconds(theirs, 2)
        detail = f"{own:.2f} s against {other:.2f} s"
        report(name, other / own, f"× {peer}", at_least=1, detail=detail)


if __name__ == "__main__":
    main()
