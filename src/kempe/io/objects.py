"""Graphs that are already in memory, in other libraries' types."""

import os
import sys
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence, Set
from itertools import chain, count
from typing import Any

import numpy as np

from kempe.errors import InputError
from kempe.io.building import described, loopless_graph, numbered_labels
from kempe.io.input_file import InputFile, shown
from kempe.io.labels import WKT
from kempe.io.maps.reading import from_polygons, holds_polygons
from kempe.io.maps.regions import is_shape
from kempe.model.graph import Graph
from kempe.typing import Array

_KINDS = (
    "a kempe, NetworkX, igraph, rustworkx or libpysal graph, a SciPy sparse matrix, pairs of "
    "labels, a dict of neighbors, polygons or a path"
)


def as_graph(graph: Any) -> Graph:
    """Turn any accepted kind of graph into a `Graph`.

    Parameters
    ----------
    graph : graph-like
        A NetworkX, igraph, rustworkx or libpysal graph, a SciPy sparse matrix, pairs of labels, a
        dict of neighbors, polygons or a file's path.

    Returns
    -------
    Graph
        The same graph, with its nodes' attributes. A `Graph` is returned as it is.

    Examples
    --------
    >>> g = as_graph([("a", "b"), ("b", "c")])
    >>> g.nodes, g.m
    (['a', 'b', 'c'], 2)
    """
    if isinstance(graph, Graph):
        return graph
    if isinstance(graph, str | os.PathLike):
        from kempe.io.reading import read_graph

        return read_graph(graph)
    if is_of(graph, "networkx", "Graph"):
        return _from_networkx(graph)
    if is_of(graph, "igraph", "Graph"):
        return _from_igraph(graph)
    if is_of(graph, "rustworkx", "PyGraph", "PyDiGraph"):
        ends = np.asarray(graph.edge_list(), np.int64).reshape(-1, 2)
        nodes = list(graph.node_indices())
        return Graph(nodes, np.searchsorted(nodes, ends))
    if is_of(graph, "scipy.sparse", "sparray", "spmatrix"):
        if graph.shape != graph.shape[:1] * 2:
            raise InputError(f"an adjacency matrix must be square, not of shape {graph.shape}")
        pairs = np.column_stack(graph.nonzero())
        return loopless_graph(InputFile("the matrix"), range(graph.shape[0]), pairs)
    if is_of(graph, "networkx.classes.reportviews", "OutMultiEdgeView"):
        # It yields each edge's key too, unless it is called.
        graph = graph()
    if is_of(graph, "libpysal.weights", "W") or is_of(graph, "libpysal.graph", "Graph"):
        order = graph.id_order if hasattr(graph, "id_order") else graph.unique_ids.tolist()
        graph = {label: graph.neighbors[label] for label in order}
    if holds_polygons(graph):
        return from_polygons(graph)
    # NetworkX's `G.edges` is a mapping too, but a set first.
    if isinstance(graph, Mapping) and not isinstance(graph, Set):
        return _from_neighbors(graph)
    if isinstance(graph, bytes) or not (isinstance(graph, Iterable) or is_frame(graph)):
        raise InputError(f"the graph must be {_KINDS}, not {type(graph).__name__}")
    labels, ends = numbered(flat_pairs(graph))
    # pandas reads a column as text if one of its labels is, and the other as numbers.
    if is_frame(graph) and len(set(map(type, labels))) > 1:
        text, times = Counter(map(str, labels)).most_common(1)[0]
        if times > 1:
            raise InputError(f"the frame has both {text} and {text!r}: give its columns one type")
    return Graph(labels, ends.reshape(-1, 2))


def is_frame(value: Any) -> bool:
    return hasattr(value, "columns") and hasattr(value, "shape")


def is_of(value: Any, module: str, *classes: str) -> bool:
    """Whether a value has one of a library's types. One that was never imported made no value."""
    library = sys.modules.get(module)
    return bool(library) and any(isinstance(value, getattr(library, x, ())) for x in classes)


def _from_networkx(graph: Any) -> Graph:
    nodes = list(graph)
    rows = [row for _, row in graph.adjacency()]
    owners: Iterable[Hashable] = (node for node, _ in graph.adjacency())
    degrees = np.fromiter(map(len, rows), np.int64, len(rows))
    labels: Iterable[Any] = chain(owners, chain.from_iterable(rows))
    if nodes != list(range(len(nodes))) or not set(map(type, nodes)) <= {int}:
        labels = map(dict(zip(nodes, count())).__getitem__, labels)
    positions = np.fromiter(labels, np.uint32, len(rows) + degrees.sum())
    tails, heads = np.repeat(positions[: len(rows)], degrees), positions[len(rows) :]
    pairs = np.column_stack([tails, heads])
    pairs = pairs if graph.is_directed() else pairs.compress(tails <= heads, axis=0)
    return described(Graph(nodes, pairs), [data for _, data in graph.nodes(data=True)])


def _from_igraph(graph: Any) -> Graph:
    named = "name" in graph.vs.attributes()
    nodes = graph.vs["name"] if named else range(graph.vcount())
    for name in (name for name, times in Counter(nodes if named else ()).items() if times > 1):
        raise InputError(f"two vertices are named {name!r}")
    ends = np.fromiter(chain.from_iterable(graph.get_edgelist()), np.uint32, 2 * graph.ecount())
    data = [vertex.attributes() for vertex in graph.vs] if graph.vs.attributes() else []
    return described(Graph(nodes, ends.reshape(-1, 2)), data)


def _from_neighbors(neighbors: Mapping[Any, Any]) -> Graph:
    """The graph of a `{vertex: neighbors}` dict. The keys are its first vertices, in order."""
    labels = flat_items(neighbors, "a dict must give each vertex a list of its neighbors")
    nodes, codes = numbered([*neighbors, *labels], ascending=False)
    return loopless_graph(InputFile("the neighbors"), nodes, codes[len(neighbors) :])


def flat_items(lists: Mapping[Any, Any], complaint: str) -> list[Any]:
    """Flatten `{key: items}` to the list [key, item, key, item, ...], with a pair for each item.

    A value that is not a collection raises an InputError with the message `complaint`.
    """
    if any(isinstance(x, str | bytes) or not hasattr(x, "__iter__") for x in lists.values()):
        raise InputError(complaint)
    return [x for key, own in lists.items() for item in in_fixed_order(own) for x in (key, item)]


def flat_pairs(pairs: Any) -> Array | list[Any]:
    """Flatten a data frame, an array or an iterable of pairs to the labels [u, v, u, v, ...].

    The result is an array if they came as integer arrays or columns, and otherwise a list.
    """
    if is_frame(pairs):
        if pairs.shape[1] != 2:
            raise InputError(f"a data frame of pairs needs two columns, not {pairs.shape[1]}")
        first, second = (column for _, column in frame_columns(pairs))
        if isinstance(first, np.ndarray) and first.dtype == getattr(second, "dtype", None):
            return np.column_stack([first, second]).reshape(-1)
        pairs = zip(first, second, strict=True)
    elif isinstance(pairs, np.ndarray):
        if pairs.size and (pairs.ndim != 2 or pairs.shape[1] != 2):
            raise InputError(
                f"an array of pairs must have shape (m, 2), not {pairs.shape}; "
                "pass an adjacency matrix as scipy.sparse.csr_array(matrix)"
            )
        if pairs.dtype.kind in "iu" and not np.ma.is_masked(pairs):
            return np.asarray(pairs).reshape(-1)
        pairs = pairs if pairs.dtype.kind in "mM" else pairs.tolist()
    labels: list[Any] = []
    for pair in in_fixed_order(pairs):
        ends = () if isinstance(pair, str | bytes) or not hasattr(pair, "__len__") else pair
        if len(ends) != 2:
            raise InputError(f"an edge or a membership must be a pair of labels, not {pair!r}")
        labels.extend(ends if type(ends) is tuple else in_fixed_order(ends))
    return labels


def frame_columns(frame: Any) -> Iterator[tuple[Any, Any]]:
    """The name and the values of each column: an array if all are ints, and otherwise a list."""
    # NumPy would turn dates, and the nulls of a dictionary-encoded column, into integers.
    is_arrow = is_of(frame, "pyarrow", "Table", "RecordBatch")
    for place, name in enumerate(frame.column_names if is_arrow else frame.columns):
        column = frame[place] if is_arrow else getattr(frame, "iloc", frame)[:, place]
        whole = str(column.type if is_arrow else column.dtype).lower().startswith(("int", "uint"))
        if whole and (array := np.asarray(column)).dtype.kind in "iu":
            yield name, array
        else:
            yield name, column.to_pylist() if is_arrow else column.to_list()


def numbered(labels: Array | list[Any], ascending: bool = True) -> tuple[Sequence[Hashable], Array]:
    """Return the distinct `labels`, and each entry's position among them.

    They are in order of appearance, except that integers are sorted if `ascending` is true or they
    come as an array.
    """
    if isinstance(labels, np.ndarray):
        return numbered_labels(labels)
    position: dict[Any, int] = defaultdict(count().__next__)
    try:
        codes = np.fromiter(map(position.__getitem__, labels), np.uint32, len(labels))
    except TypeError as error:
        raise InputError(f"a label must be hashable: {error}") from None
    nodes = [
        x.item() if isinstance(x, np.generic) and x.dtype.kind not in "mM" else x for x in position
    ]
    for label in nodes:
        if label is None or is_of(label, "pandas.api.typing", "NAType") or label != label:
            raise InputError(f"a pair has a missing end ({label!r})")
    for label in (x for x in nodes[:100] if is_shape(x) or (type(x) is str and WKT.match(x))):
        raise InputError(f"{shown(str(label))} is a geometry, not a label: use kempe.from_polygons")
    if ascending and all(type(label) is int for label in nodes):
        return sorted(nodes), np.argsort(np.argsort(nodes))[codes]
    return nodes, codes


def in_fixed_order(items: Iterable[Any]) -> Iterable[Any]:
    # A set's order varies with PYTHONHASHSEED.
    if not isinstance(items, set | frozenset):
        return items
    return sorted(items, key=lambda x: repr(in_fixed_order(x)))
