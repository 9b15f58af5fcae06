"""Writing a graph as DIMACS, PACE, Matrix Market, an edge list or GraphML."""

import re
import warnings
from collections.abc import Iterator
from operator import itemgetter
from typing import Any

import numpy as np

from kempe.errors import InputError
from kempe.io.formats import WRITTEN_GRAPH_FORMATS, FilePath, output_format
from kempe.io.input_file import InputWarning
from kempe.io.labels import split_cell
from kempe.io.objects import as_graph
from kempe.io.output.atomic import whole_file
from kempe.io.output.spelling import (
    BLOCK,
    Speller,
    check_distinct,
    csv_cell,
    joined,
    quoted,
    spelled,
)
from kempe.model.attributes import MISSING
from kempe.model.graph import Graph
from kempe.typing import Array

_NUMBERED = {
    "dimacs": ("p edge {n} {m}\n", "e {} "),
    "pace": ("p tw {n} {m}\n", "{} "),
    "mtx": ("%%MatrixMarket matrix coordinate pattern symmetric\n{n} {n} {m}\n", "{} "),
}
_LABELED = {"edgelist": " ", "csv": ",", "tsv": "\t"}


def write_graph(graph: Any, path: FilePath = "-", format: str | None = None) -> None:
    """Write a graph, isolated vertices included.

    Parameters
    ----------
    graph : graph
        Anything that `kempe.sample` takes for a graph.
    path : path, default "-"
        The file, or "-" for standard output. It may not be the graph's own file.
    format : {"dimacs", "pace", "mtx", "edgelist", "csv", "tsv", "graphml"}, optional
        By default it follows the path's suffix. The first three number the vertices from 1, and
        the others keep the labels.

    Examples
    --------
    >>> write_graph([("a", "b"), ("b", "c")], format="csv")
    source,target
    a,b
    b,c
    """
    plain = re.search(r"(?i)\.(txt|dat)(\.gz|\.bz2|\.xz)?$", str(path))
    format = output_format(path, format or ("edgelist" if plain else None), WRITTEN_GRAPH_FORMATS)
    graph = as_graph(graph)
    if (graph.lists or graph.gaps is not None) and format != "dimacs":
        own = "color lists" if graph.lists else "gaps"
        raise InputError(f"the graph has {own}, which {format} cannot hold: write dimacs")
    if format not in _NUMBERED:
        check_distinct("vertices", graph.nodes)
    elif not isinstance(graph.nodes, range) and list(graph.nodes) != list(range(1, graph.n + 1)):
        loss = f"{format} has no labels: the vertices are numbered 1 to {graph.n}; csv keeps them"
        warnings.warn(loss, InputWarning, stacklevel=2)
    with whole_file(path, graph.sources) as file:
        if format == "graphml":
            _write_graphml(graph, file)
        else:
            file.writelines((_numbered if format in _NUMBERED else _labeled)(graph, format))


def _edge_lines(edges: Array, first: Speller, second: Speller) -> Iterator[bytes]:
    for start in range(0, len(edges), BLOCK):
        block = edges[start : start + BLOCK]
        yield joined(first(block[:, 0]), second(block[:, 1]))


def _numbered(graph: Graph, format: str) -> Iterator[bytes]:
    """Yield the lines of a format that numbers the vertices from 1, in chunks of bytes."""
    header, form = _NUMBERED[format]
    header = header if graph.gaps is None else header.replace("edge", "band")
    yield header.format(n=graph.n, m=graph.m).encode()
    numbers = range(1, graph.n + 1)
    # Matrix Market stores the lower triangle.
    edges = graph.edges[:, ::-1] if format == "mtx" else graph.edges
    if graph.gaps is None:
        yield from _edge_lines(edges, spelled(numbers, str, form), spelled(numbers, str, "{}\n"))
    else:
        # Of an edge's several gaps the widest holds, and here it comes last.
        gaps = {frozenset(x[:2]): x[2] for x in sorted(graph.gaps.tolist(), key=itemgetter(2))}
        for u, v in edges.tolist():
            yield f"e {u + 1} {v + 1} {gaps.get(frozenset((u, v)), 1)}\n".encode()
    lists = graph.lists or {}
    for number, label in enumerate(graph.nodes if lists else (), 1):
        if label in lists:
            colors = "".join(f" {color + 1}" for color in lists[label])
            yield f"f {number}{colors}\n".encode()


def _labeled(graph: Graph, format: str) -> Iterator[bytes]:
    """Yield an edge list with the vertices' labels, and a row for each isolated vertex."""
    mark = _LABELED[format]
    spell = _word if format == "edgelist" else csv_cell
    yield b"# source target\n" if format == "edgelist" else f"source{mark}target\n".encode()
    last = spelled(graph.nodes, spell, "{}\n")
    yield from _edge_lines(graph.edges, spelled(graph.nodes, spell, "{}" + mark), last)
    lone = last if format == "edgelist" else spelled(graph.nodes, spell, "{}" + mark + "\n")
    own_row = graph.degrees == 0
    if not isinstance(graph.nodes, range):
        # Without a row of its own, NA would be read as no neighbor, and "a b" as both a and b.
        texts = set(map(str, graph.nodes))
        for place, text in enumerate(map(str, graph.nodes)):
            parts = () if text.isalnum() else split_cell(text, texts, whole=False)
            if MISSING.fullmatch(text) or (len(parts) > 1 and not texts.isdisjoint(parts)):
                own_row[place] = True
    yield joined(lone(np.flatnonzero(own_row)))


def _word(label: Any) -> str:
    cell = csv_cell(label)
    return quoted(cell) if (" " in cell or "{" in cell) and cell[0] != '"' else cell


def _write_graphml(graph: Graph, file: Any) -> None:
    import networkx

    drawn = graph.to_networkx()
    for name, values in graph.attributes.items():
        # GraphML holds only numbers, truth values and text.
        cells = {v: x if isinstance(x, int | float) else str(x) for v, x in values.items()}
        networkx.set_node_attributes(drawn, cells, str(name))
    if graph.positions is not None:
        for label, (x, y) in zip(graph.nodes, graph.positions.tolist(), strict=True):
            drawn.nodes[label].update({"x": x, "y": y} | drawn.nodes[label])
    networkx.write_graphml(drawn, file)
