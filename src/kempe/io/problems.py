"""From a user's graph and the model's keywords to a `Problem`."""

import os
from collections.abc import Hashable, Sequence
from functools import cache
from typing import Any, Unpack

import numpy as np

from kempe.arguments import suggestion
from kempe.errors import InputError
from kempe.io.labels import Names
from kempe.io.objects import as_graph, frame_columns, is_frame, is_of
from kempe.model.attributes import says_missing
from kempe.model.factors import EdgeValues
from kempe.model.graph import Graph
from kempe.model.keywords import Model
from kempe.model.making import make_palette
from kempe.model.problem import Colors, Problem
from kempe.rules import translated
from kempe.rules.columns import attribute_of, whose


def as_problem(graph: Any, colors: Colors, **model: Unpack[Model]) -> Problem:
    """Build the `Problem` to solve from any accepted graph, colors and keywords of `Model`.

    A string for `couplings` or `gap` names an edge attribute or a column of the graph, and one for
    `lists`, `fixed` or `forbidden` an attribute of its vertices.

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
    own, palette = as_graph(own), make_palette(colors)
    for keyword in ("lists", "fixed", "forbidden"):
        if isinstance(given.get(keyword), str):
            given[keyword] = named_colors(own, palette, keyword, given[keyword])
    return translated(own, palette, given)


def named_colors(
    graph: Graph, palette: Sequence[Hashable], keyword: str, name: str
) -> dict[Hashable, Any]:
    """Read the attribute `name` as the mapping for `fixed`, `lists` or `forbidden`.

    For the `keyword` "fixed" it is `{vertex: color}`, and otherwise `{vertex: [colors]}`. A cell is
    read as in a table of lists. Text such as "NA" sets no rule, unless a color is spelled like it.
    """
    colors, alike, found = Names("color", palette), Names("color", palette, str.casefold), {}
    listed = cache(colors.find_listed)
    for position, cell in enumerate(attribute_of(graph, keyword, name).as_typed):
        if cell is None or (says_missing(cell) and cell not in alike):
            continue
        several = isinstance(cell, list | tuple | set | np.ndarray) and str(cell) not in colors
        try:
            own = [palette[c] for each in (cell if several else [cell]) for c in listed(str(each))]
            if keyword == "fixed" and len(own) != 1:
                raise ValueError(f"{cell!r} is not one color; a choice of colors belongs in lists")
        except ValueError as error:
            raise InputError(f"{keyword}: {whose(graph, position)}: {error}") from None
        found[graph.nodes[position]] = own[0] if keyword == "fixed" else own
    return found


def with_edge_values(graph: Any, name: str, keyword: str = "couplings") -> tuple[Graph, EdgeValues]:
    """Convert any accepted graph to a `Graph`, and read its edge attribute or column `name`.

    Return both. `keyword` is the argument that named it, for error messages.
    """

    def check(known: Any, kind: str = "edge attribute") -> None:
        if name not in known:
            raise InputError(f"{keyword}: no {kind} is named {name!r}{suggestion(name, known)}")

    if isinstance(graph, str | os.PathLike):
        from kempe.io.reading import read_graph

        return (own := read_graph(graph, edge_values=name)), own.edge_values
    if hasattr(graph, "group_counts"):
        check(["shared"])
        # An edge that no group holds was there before the groups, and stays.
        return graph, EdgeValues.of(graph.nodes, graph.edges, graph.shared.clip(1))
    if is_frame(graph):
        check(columns := dict(frame_columns(graph)), "column")
        if len(ends := [x for x in columns if x != name]) != 2 or graph.shape[1] != 3:
            fault = f"needs two columns beside {name!r}, each with its own name, not {ends}"
            raise InputError(f"a data frame of edges {fault}")
        own = as_graph(graph.select(ends) if hasattr(graph, "column_names") else graph[ends])
        given = (columns[x] for x in (*ends, name))
        return own, EdgeValues(*(x if isinstance(x, list) else x.tolist() for x in given))
    if is_of(graph, "networkx", "Graph"):
        own, edges = as_graph(graph), graph.edges(data=True)
    elif is_of(graph, "igraph", "Graph"):
        own = as_graph(graph)
        edges = [(own.nodes[e.source], own.nodes[e.target], e.attributes()) for e in graph.es]
    else:
        raise InputError(
            f"{keyword}={name!r} names an edge attribute or a column, which only a NetworkX or "
            "igraph graph, a data frame or a file has: for another graph, give {(u, v): number}"
        )
    check({key for *_, data in edges for key in data} if own.m else [name])
    rows = [(u, v, data[name]) for u, v, data in edges if data.get(name) is not None]
    return own, EdgeValues(*([row[column] for row in rows] for column in range(3)))
