"""`kempe generate`: write a generated graph."""

from kempe import io
from kempe.cli import options, source
from kempe.cli.declaring import Call
from kempe.cli.files import check_format

OPTIONS = (*source.OPTIONS, *options.TARGET)


def run(call: Call) -> None:
    """Write a generated graph, or convert a file.

    It is written as dimacs, pace, edgelist, csv, tsv, mtx or graphml.

    Random graphs: gnp:N:D, regular:N:D, tree:N, k_tree:N:K, partial_k_tree:N:K:KEEP,
    chordal:N:K, delaunay:N, barabasi_albert:N:K.

    Layouts, which may end in :diagonals: grid:ROWSxCOLUMNS, plate:WELLS.

    Lattices, which may end in :periodic: honeycomb:ROWSxCOLUMNS, kagome:ROWSxCOLUMNS,
    diced:ROWSxCOLUMNS, cubic:LAYERSxROWSxCOLUMNS.

    Others: torus:ROWSxCOLUMNS, triangular_torus:ROWSxCOLUMNS, empty:N, path:N, cycle:N,
    complete:N, complete_bipartite:AxB, star:LEAVES, hypercube:DIMENSION, rook:ORDER, sudoku:BOX.
    """
    check_format(*call.target, io.WRITTEN_GRAPH_FORMATS)
    io.write_graph(source.load(call), *call.target)
