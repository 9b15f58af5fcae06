"""Graph algorithms that run before sampling: decompositions, orders, cliques and searches."""
