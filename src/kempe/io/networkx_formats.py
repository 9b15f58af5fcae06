"""GraphML, GML, graph6 and sparse6, through NetworkX."""

import re
from collections.abc import Hashable, Sequence
from typing import Any, TypeVar

from kempe.io.building import loopless_graph
from kempe.io.labels import typed
from kempe.io.objects import networkx_parts, networkx_positions
from kempe.io.source import Source
from kempe.model.graph import Graph

T = TypeVar("T")

# NetworkX spends about 300 bytes on each vertex that a sparse6 header claims.
MAX_SPARSE6_VERTICES = 2 * 10**6
_SIX_BITS = re.compile(rb"(?:>>(?:graph|sparse)6<<)?(:?)([?-~]+)")


def read_graphml(source: Source, index: int | None) -> Graph:
    """The labels are the nodes' ids."""
    from networkx.readwrite.graphml import GraphMLReader

    bare = b"<graphml>"
    data = source.raw.replace(bare, b'<graphml xmlns="%b">' % GraphMLReader.NS_GRAPHML.encode(), 1)
    with source.parsing("GraphML"):
        graphs = list(GraphMLReader()(string=data))
    graph = _chosen(source, graphs, index)
    return _converted(source, graph, typed(list(graph)))


def read_gml(source: Source) -> Graph:
    """The labels are the nodes' `label`s, if all have distinct ones, or else their ids."""
    from networkx import parse_gml

    # NetworkX rejects a repeated edge unless the file says that it is a multigraph.
    opening = r'("[^"]*"|#.*)|\bgraph\s*\['
    text = source.text
    start = next((match for match in re.finditer(opening, text) if not match[1]), None)
    if start:
        text = f"{text[: start.end()]} multigraph 1 {text[start.end() :]}"
    with source.parsing("GML"):
        graph = parse_gml(text, label=None)
    labels = [label for _, label in graph.nodes(data="label")]
    texts = [str(label) for label in labels if isinstance(label, str | int)]
    return _converted(source, graph, typed(texts) if len(set(texts)) == len(graph) else list(graph))


def read_graph6(source: Source, index: int | None) -> Graph:
    """Read graph6 or sparse6: a graph on each line, with vertices numbered from 0."""
    from networkx import from_graph6_bytes, from_sparse6_bytes
    from networkx.readwrite.graph6 import data_to_n

    lines = [(number, line) for number, line in source.lines() if not line.isspace()]
    number, line = _chosen(source, lines, index)
    if not (match := _SIX_BITS.fullmatch(line.strip())):
        raise source.error("this is neither graph6 nor sparse6", number)
    sparse, code = match.groups()
    with source.parsing("sparse6" if sparse else "graph6"):
        n, _ = data_to_n([byte - 63 for byte in code[:8]])
        if n > MAX_SPARSE6_VERTICES:
            raise ValueError(f"it claims {n:,} vertices; the limit is {MAX_SPARSE6_VERTICES:,}")
        graph = from_sparse6_bytes(b":" + code) if sparse else from_graph6_bytes(code)
    return _converted(source, graph, range(n))


def _chosen(source: Source, graphs: Sequence[T], index: int | None) -> T:
    if not graphs:
        raise source.error("there is no graph in it")
    if (index is None and len(graphs) > 1) or (index or 1) > len(graphs):
        raise source.error(f"it holds {len(graphs):,} graphs: give --index 1 to {len(graphs)}")
    return graphs[(index or 1) - 1]


def _converted(source: Source, graph: Any, nodes: Sequence[Hashable]) -> Graph:
    _, pairs = networkx_parts(graph)
    return loopless_graph(source, nodes, pairs, positions=networkx_positions(graph))
