"""Graph generators. Vertices are 0 to n - 1, and the time is about linear in the graph's size."""

from kempe.generators.classic import (
    complete,
    complete_bipartite,
    cycle,
    empty,
    grid,
    hypercube,
    path,
    plate,
    rook,
    star,
    sudoku,
    torus,
    triangular_torus,
)
from kempe.generators.lattices import cubic, diced, honeycomb, kagome
from kempe.generators.random import (
    barabasi_albert,
    chordal,
    delaunay,
    gnp,
    k_tree,
    partial_k_tree,
    regular,
    tree,
)
from kempe.generators.specs import from_spec

__all__ = [
    "barabasi_albert",
    "chordal",
    "complete",
    "complete_bipartite",
    "cubic",
    "cycle",
    "delaunay",
    "diced",
    "empty",
    "from_spec",
    "gnp",
    "grid",
    "honeycomb",
    "hypercube",
    "k_tree",
    "kagome",
    "partial_k_tree",
    "path",
    "plate",
    "regular",
    "rook",
    "star",
    "sudoku",
    "torus",
    "tree",
    "triangular_torus",
]
