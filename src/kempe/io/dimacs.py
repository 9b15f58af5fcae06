"""DIMACS and PACE: a `p` line with the sizes, then a line for each edge."""

import re
from collections.abc import Hashable
from math import comb

import numpy as np

from kempe.io.building import check_size, loopless_graph, numbers
from kempe.io.input_file import InputFile, shown
from kempe.io.pairs import PairLines
from kempe.model.graph import Graph
from kempe.typing import Array

# The binary form has the length of its text, the text, and a bit for each pair of vertices.
BINARY = re.compile(rb"(\d{1,9})\n(?=(?:c.*\n|\n)*+p [a-z]+ +\d+ +\d)")
_EDGE_PREFIXES = (b"e", b"a")
# Vertex weights and the geometric descriptors, which do not bear on colorings.
_IGNORED = (b"n", b"d", b"v", b"x")
_NOT_GRAPHS = (b"cnf", b"wcnf", b"hs")


def read_dimacs(file: InputFile) -> Graph:
    """Read a graph in DIMACS, as text or binary, or in PACE, which is DIMACS without the `e`.

    `p band` gives each edge a gap, the least distance between its colors, and `f` lines give lists.
    """
    binary = BINARY.match(file.raw)
    end = binary.end() + int(binary[1]) if binary else 0
    lines = PairLines(file.raw[binary.end() : end] if binary else file.data)
    lists: dict[Hashable, list[int]] = {}
    n, m, problem = -1, -1, b""
    separations: list[int] = []
    for number, line in lines:
        words = line.split()
        if not words or words[0][:1] in b"c#%":
            continue
        kind = words[0]
        if kind == b"p" and n >= 0:
            raise file.error("a second `p` line: one file holds one graph", number)
        if kind == b"p" and len(words) == 4 and words[1] not in _NOT_GRAPHS:
            (n, m), problem = numbers(file, words[2:], number), words[1]
            check_size(file, n, m, number)
        elif n < 0:
            raise file.error(f"expected `p edge VERTICES EDGES`, not {shown(line)}", number)
        elif kind in _EDGE_PREFIXES or (kind.isdigit() and len(words) == 2):
            prefix = b"" if kind.isdigit() else kind
            fields = words[len(prefix) :]
            if not 2 <= len(fields) <= 3:
                raise file.error(f"an edge needs two vertices, not {shown(line)}", number)
            lines.ends.extend(numbers(file, fields[:2], number, n))
            if problem == b"band":
                separations += numbers(file, fields[2:] or [b"1"], number)
            else:
                lines.expect(prefix, b" ", len(fields), 1, n)
        elif kind == b"f" and len(words) > 1:
            colors = numbers(file, words[2:], number)
            if 0 in colors:
                raise file.error("the colors of an `f` line are numbered from 1", number)
            (vertex,) = numbers(file, words[1:2], number, n)
            lists.setdefault(vertex, []).extend(color - 1 for color in colors)
        elif kind not in _IGNORED:
            raise file.error(f"expected an edge, not {shown(line)}", number)
    if n < 0:
        raise file.error("there is no `p edge VERTICES EDGES` line")
    pairs = lines.pairs()
    pairs -= 1
    pairs = _set_bits(file, file.raw[end:], n) if binary else pairs
    graph = loopless_graph(file, range(1, n + 1), pairs, lists=lists or None)
    if separations:
        graph.gaps = np.column_stack([pairs, separations])[pairs[:, 0] != pairs[:, 1]]
    found = f"the header gives {m:,} edges, but {len(pairs):,} follow"
    doubled = m == 2 * len(pairs) == 2 * graph.m > 0 and problem != b"tw"
    if doubled and (binary or not _may_be_first_half(file, pairs, n)):
        file.warn(f"{found}: it is taken to count each from both ends")
    elif m > len(pairs):
        raise file.error(f"{found}: the file is cut short, or its header needs correcting")
    elif len(pairs) > m != graph.m:
        file.warn(f"{found}; all were read")
    return graph


def _may_be_first_half(file: InputFile, pairs: Array, n: int) -> bool:
    """Whether the file may be truncated: its last line is cut, or its sorted edges stop early."""
    low, high = pairs.min(axis=1), pairs.max(axis=1)
    u, v = int(low[-1]), int(high[-1])
    rooms = (low, comb(n - u - 1, 2) + n - v - 1), (high, comb(n, 2) - comb(v, 2) - u - 1)
    ordered = any((ends[:-1] <= ends[1:]).all() and room >= len(pairs) for ends, room in rooms)
    return ordered or not file.data.endswith(b"\n")


def _set_bits(file: InputFile, rows: bytes, n: int) -> Array:
    """Decode the edges of binary DIMACS, as a (k, 2) array of vertex positions.

    `rows` is the lower triangle of the adjacency matrix, with each row's bits padded to whole
    bytes.
    """
    starts = np.append(0, np.cumsum(np.arange(n) // 8 + 1))
    if len(rows) != starts[-1]:
        raise file.error(f"{n:,} vertices need {starts[-1]:,} bytes of edges, not {len(rows):,}")
    bits = np.flatnonzero(np.unpackbits(np.frombuffer(rows, np.uint8)))
    tails = np.searchsorted(8 * starts, bits, "right") - 1
    heads = bits - 8 * starts[tails]
    return np.column_stack([tails, heads])[heads <= tails]
