"""From a user's graph and the model's keywords to a `Problem`."""

import os
from typing import Any, Unpack

import numpy as np

from kempe.arguments import suggestion
from kempe.errors import InputError
from kempe.io.group_graph import GroupGraph
from kempe.io.objects import _is, as_graph, frame_column, is_frame
from kempe.io.reading import read_graph
from kempe.model.factors import EdgeValues
from kempe.model.graph import Graph
from kempe.model.keywords import Model
from kempe.model.problem import Colors, Problem
from kempe.rules import translated


def as_problem(graph: Any, colors: Colors, **model: Unpack[Model]) -> Problem:
    """The problem to solve, for any kind of graph and the keywords of `Model`.

    >>> import networkx
    >>> graph = networkx.Graph([("a", "b", {"shared": 2.5}), ("b", "c")])
    >>> as_problem(graph, 3, beta=1, couplings="shared").edge_couplings
    array([2.5, 1. ])
    """
    given: dict[str, Any] = dict(model)
    own = graph
    for keyword in ("couplings", "gap"):
        if isinstance(given.get(keyword), str):
            own, given[keyword] = with_edge_values(graph, given[keyword], keyword)
    return translated(as_graph(own), colors, given)


def with_edge_values(graph: Any, name: str, keyword: str = "couplings") -> tuple[Graph, EdgeValues]:
    """Any kind of graph as a `Graph`, and the values of one of its columns or edge attributes."""
    if isinstance(graph, str | os.PathLike):
        read: Any = read_graph(graph, edge_values=name)
        return read, read.edge_values
    if isinstance(graph, GroupGraph):
        _check_name(keyword, name, ["shared"])
        # An edge that no group holds was there before the groups, and stays.
        tails, heads = ([graph.nodes[end] for end in ends] for ends in graph.edges.T.tolist())
        return graph, EdgeValues(tails, heads, np.maximum(graph.shared, 1).tolist())
    if is_frame(graph):
        return _from_frame(graph, name, keyword)
    if not (_is(graph, "networkx", "Graph") or _is(graph, "igraph", "Graph")):
        raise InputError(
            f"{keyword}={name!r} names an edge attribute or a column, which only a NetworkX or "
            "igraph graph, a data frame or a file has: for another graph, give {(u, v): number}"
        )
    own = as_graph(graph)
    if _is(graph, "networkx", "Graph"):
        edges = list(graph.edges(data=True))
    else:
        edges = [(own.nodes[e.source], own.nodes[e.target], e.attributes()) for e in graph.es]
    if edges:
        _check_name(keyword, name, {key for *_, data in edges for key in data})
    given = [(u, v, data[name]) for u, v, data in edges if data.get(name) is not None]
    return own, EdgeValues(*([row[column] for row in given] for column in range(3)))


def _from_frame(frame: Any, name: str, keyword: str) -> tuple[Graph, EdgeValues]:
    names = list(getattr(frame, "column_names", None) or frame.columns)
    _check_name(keyword, name, names, "column")
    if len(names) != 3 or len(set(names)) != 3:
        raise InputError(
            f"a data frame of edges needs two columns beside {name!r}, each with its own name, "
            f"not {[other for other in names if other != name]}"
        )
    ends = [other for other in names if other != name]
    graph = as_graph(frame.select(ends) if hasattr(frame, "column_names") else frame[ends])
    columns = (frame_column(frame, names.index(column)) for column in (*ends, name))
    return graph, EdgeValues(*(c.tolist() if isinstance(c, np.ndarray) else c for c in columns))


def _check_name(keyword: str, name: str, known: Any, kind: str = "edge attribute") -> None:
    if name not in known:
        raise InputError(f"{keyword}: no {kind} is named {name!r}{suggestion(name, known)}")
