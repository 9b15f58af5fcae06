"""Brendan McKay's graph6 and sparse6: a graph on each line, six bits to a character."""

import re
from collections.abc import Iterator
from functools import cache

import numpy as np

from kempe.errors import InputError
from kempe.io.building import check_size, loopless_graph
from kempe.io.formats import FilePath, format_of
from kempe.io.input_file import InputFile, located
from kempe.model.graph import Graph
from kempe.typing import Array

# The header, the mark of sparse6, the number of vertices in one of three lengths, and the edges.
_LINE = re.compile(rb"(?:>>(?:graph|sparse)6<<)?(:?)(?:~~([?-~]{6})|~([?-~]{3})|([?-}]))([?-~]*)")
_BITS = np.unpackbits((np.arange(256) - 63).astype(np.uint8)[:, None], axis=1)[:, 2:].astype(bool)
# Up to this many vertices, an adjacency matrix is the quickest way to sorted rows.
_SMALL = 62


def read_graph6(file: InputFile) -> Graph:
    """Read the only graph of a file, or the one that `index` picks."""
    lines = [(number, line) for number, line in file.lines() if not line.isspace()]
    return _graph(file, *file.chosen(lines, " (some commands take --index all)"))


def read_graphs(path: FilePath, format: str | None = None) -> Iterator[Graph]:
    """Read every graph of a graph6 or sparse6 file, one at a time.

    Parameters
    ----------
    path : str or path
        The file, compressed or not, or `-` for standard input.
    format : {"graph6", "sparse6"}, optional
        Either name reads lines of both kinds.

    Yields
    ------
    Graph
        The graph of each line, with vertices numbered from 0.
    """
    file = located(path, {})
    file.options.limit([], "a stream of graphs")
    if (format := format or format_of(file.name)) not in (None, "graph6", "sparse6"):
        raise InputError(f"only graph6 and sparse6 hold a stream of graphs, not {format}")
    for piece in file.pieces(file.blocks()):
        yield from (_graph(piece, *line) for line in piece.lines() if not line[1].isspace())


def _graph(file: InputFile, number: int, line: bytes) -> Graph:
    """Decode the graph on one line of graph6 or sparse6, which is line `number` of the file."""
    if not (match := _LINE.fullmatch(line.strip())):
        raise file.error("this is neither graph6 nor sparse6", number)
    size = match[2] or match[3] or match[4]
    n = sum((byte - 63) << 6 * place for place, byte in enumerate(reversed(size)))
    check_size(file, n, line=number)
    # A last 0 is added, which the diagonal of the matrix reads.
    bits = _BITS.take(np.frombuffer(match[5] + b"?", np.uint8), axis=0).ravel()
    if match[1]:
        tails, heads = _sparse_edges(bits[:-6], n)
        if n > _SMALL or (tails == heads).any():
            return loopless_graph(file, range(n), np.column_stack([tails, heads]))
        matrix = np.zeros((n, n), bool)
        matrix[tails, heads] = matrix[heads, tails] = True
    elif len(match[5]) != ((pairs := n * (n - 1) // 2) + 5) // 6:
        raise file.error(f"the line has the wrong length for graph6 with {n:,} vertices", number)
    elif n > _SMALL:
        starts, places = np.arange(n).cumsum() - np.arange(n), np.flatnonzero(bits[:pairs])
        heads = starts.searchsorted(places, "right") - 1
        return Graph(n, np.column_stack([places - starts[heads], heads]))
    else:
        matrix = bits.take(_bit_places(n))
    tails, heads = matrix.nonzero()
    indptr = tails.searchsorted(np.arange(n + 1))
    return Graph.from_rows(range(n), indptr.astype(np.uint32), heads.astype(np.uint32))


@cache
def _bit_places(n: int) -> Array:
    """For each entry of the adjacency matrix, the place of its bit in graph6."""
    low, high = np.sort(np.indices((n, n)), axis=0)
    return np.where(low < high, high * (high - 1) // 2 + low, -1)


def _sparse_edges(bits: Array, n: int) -> tuple[Array, Array]:
    """Decode the `bits` of sparse6 on n vertices into two arrays of the edges' ends.

    A record (b, x) adds b to the current vertex v. Then x > v sets v, or else {x, v} is an edge.
    """
    k = max((n - 1).bit_length(), 1)
    records = bits[: len(bits) - len(bits) % (k + 1)].reshape(-1, k + 1)
    x, added = records[:, 1:] @ (1 << np.arange(k - 1, -1, -1)), records[:, 0].cumsum()
    jumps = np.maximum.accumulate(np.concatenate([[0], x - added]))
    v = jumps[:-1] + added
    is_edge = (x <= v) & (v < n)
    return x[is_edge], v[is_edge]
