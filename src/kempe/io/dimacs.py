"""DIMACS and PACE: a `p` line with the sizes, then a line for each edge."""

from collections.abc import Hashable

from kempe.io.building import check_size, loopless_graph, numbered_vertices, numbers
from kempe.io.pairs import PairLines
from kempe.io.source import Source, shown
from kempe.model.graph import Graph

_EDGE_PREFIXES = (b"e", b"a")
# Vertex weights and the geometric descriptors, which do not bear on colorings.
_IGNORED = (b"n", b"d", b"v", b"x")
_NOT_GRAPHS = (b"cnf", b"wcnf", b"hs")


def read_dimacs(source: Source) -> Graph:
    """Read either format: PACE is DIMACS without the `e`."""
    lines = PairLines(source.data)
    lists: dict[Hashable, list[int]] = {}
    n = m = -1
    for number, line in lines:
        words = line.split()
        if not words or words[0][:1] in b"c#%":
            continue
        kind = words[0]
        if kind == b"p":
            if n >= 0:
                raise source.error("a second `p` line: one file holds one graph", number)
            n, m = _sizes(source, words, number)
        elif n < 0:
            raise source.error(f"expected `p edge VERTICES EDGES`, not {shown(line)}", number)
        elif kind in _EDGE_PREFIXES or (kind.isdigit() and len(words) == 2):
            prefix = b"" if kind.isdigit() else kind
            fields = words[len(prefix) :]
            if not 2 <= len(fields) <= 3:
                raise source.error(f"an edge needs two vertices, not {shown(line)}", number)
            lines.ends.extend(numbered_vertices(source, fields[:2], n, number))
            lines.expect(prefix, b" ", len(fields), 1, n)
        elif kind == b"f" and len(words) > 1:
            colors = numbers(source, words[2:], number)
            if 0 in colors:
                raise source.error("the colors of an `f` line are numbered from 1", number)
            (vertex,) = numbered_vertices(source, words[1:2], n, number)
            lists.setdefault(vertex, []).extend(color - 1 for color in colors)
        elif kind not in _IGNORED:
            raise source.error(f"expected an edge, not {shown(line)}", number)
    if n < 0:
        raise source.error("there is no `p edge VERTICES EDGES` line")
    pairs = lines.pairs()
    pairs -= 1
    graph = loopless_graph(source, range(1, n + 1), pairs, lists=lists or None)
    _check_count(source, m, len(pairs), graph)
    return graph


def _sizes(source: Source, words: list[bytes], line: int) -> tuple[int, int]:
    if len(words) != 4 or words[1] in _NOT_GRAPHS:
        found = shown(b" ".join(words))
        raise source.error(f"expected `p edge VERTICES EDGES`, not {found}", line)
    n, m = numbers(source, words[2:], line)
    check_size(source, n, m, line)
    return n, m


def _check_count(source: Source, m: int, found: int, graph: Graph) -> None:
    if found > m != graph.m:
        source.warn(f"the header gives {m:,} edges, but {found:,} follow; all were read")
    if found < m:
        raise source.error(
            f"the header gives {m:,} edges, but {found:,} follow: the file is cut short, "
            "or its header needs correcting"
        )
