"""Graphs made to order, on the vertices 0 to n - 1, in time about linear in their size."""

from kempe.generators.classic import (
    complete,
    complete_bipartite,
    cycle,
    grid,
    hypercube,
    path,
    rook,
    star,
    sudoku,
    torus,
    triangular_torus,
)
from kempe.generators.random import chordal, delaunay, gnp, k_tree, partial_k_tree, regular, tree
from kempe.generators.specs import from_spec

__all__ = [
    "chordal",
    "complete",
    "complete_bipartite",
    "cycle",
    "delaunay",
    "from_spec",
    "gnp",
    "grid",
    "hypercube",
    "k_tree",
    "partial_k_tree",
    "path",
    "regular",
    "rook",
    "star",
    "sudoku",
    "torus",
    "tree",
    "triangular_torus",
]
