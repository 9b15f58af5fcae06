"""GraphML and GML.

NetworkX's readers fail on attributes that do not matter here, and leave out nested graphs, so the
markup is read directly.
"""

import html
import re
from typing import Any
from xml.etree import ElementTree

from kempe.io.building import described, loopless_graph, named
from kempe.io.input_file import InputFile
from kempe.io.labels import typed, typed_cells
from kempe.model.graph import Graph

# A comment, the end of a list, or a key and its value, which may start a list.
_GML_ITEM = re.compile(r'\s*+(?:#.*|(\])|([^\s"\[\]]++)\s*+("[^"]*+"|\[|[^\s"\[\]]++)|(\S))')


def read_graphml(file: InputFile) -> Graph:
    """Read a graph from GraphML, with its nodes' attributes.

    The labels are the nodes' ids, or their names if the ids are igraph's `n0`, `n1`, ...
    """
    with file.parsing("GraphML"):
        root = ElementTree.fromstring(file.text if file.options.encoding else file.raw)
    graph = file.chosen(root.findall("{*}graph"))
    for tag in ("hyperedge", "locator"):
        if graph.find(f".//{{*}}{tag}") is not None:
            raise file.error(f"it has a <{tag}>, which kempe does not read")
    keys = {key.get("id"): key.get("attr.name") for key in root.findall("{*}key")}
    defaults = {
        kind: {
            key.get("attr.name"): key.findtext("{*}default")
            for key in root.findall("{*}key[{*}default]")
            if key.get("for", "all") in (kind, "all")
        }
        for kind in ("node", "edge")
    }

    def attributes(element: Any) -> dict[Any, Any]:
        drawn = element.find("{*}data//{*}Geometry")
        given = {keys.get(data.get("key")): data.text for data in element.iterfind("{*}data")}
        return defaults[element.tag[-4:]] | given | ({} if drawn is None else drawn.attrib)

    nodes = {node.get("id"): attributes(node) for node in graph.iterfind(".//{*}node")}
    edges = graph.findall(".//{*}edge")
    ends = [edge.get(end) for edge in edges for end in ("source", "target")]
    nodes |= {end: {} for end in ends if end not in nodes}
    automatic = all(name == f"n{place}" for place, name in enumerate(nodes))
    return _graph(file, nodes, ends, ["name"] * automatic, map(attributes, edges))


def read_gml(file: InputFile) -> Graph:
    """Read a graph from GML, with its nodes' attributes.

    The labels are the nodes' `label`s or `name`s, if all have distinct ones, or else their ids.
    """
    lists: list[list[tuple[str, Any]]] = [[]]
    for item in _GML_ITEM.finditer(file.text.rstrip()):
        closing, key, value, stray = item.groups()
        if stray or (closing and len(lists) == 1):
            raise file.error("cannot read this as GML", file.text.count("\n", 0, item.end()) + 1)
        if closing:
            lists.pop()
        elif key:
            lists[-1].append((key, [] if value == "[" else html.unescape(value.strip('"'))))
            lists += [lists[-1][-1][1]] * (value == "[")
    graphs = [value for key, value in lists[0] if key == "graph" and isinstance(value, list)]
    if len(lists) > 1 or len(graphs) != 1:
        raise file.error("expected one whole `graph [ ... ]`: is the file cut short?")
    nodes: dict[Any, dict[Any, Any]] = {}
    edges, ends = [], []
    with file.parsing("GML, whose nodes need an id, and whose edges a source and a target"):
        for key, value in graphs[0]:
            if key == "node":
                fields = dict(value)
                drawn = dict(fields["graphics"]) if isinstance(fields.get("graphics"), list) else {}
                if nodes.setdefault(fields["id"], fields) is not fields:
                    raise ValueError(f"two nodes have the id {fields['id']}")
                fields |= {axis: drawn[axis] for axis in "xy" if axis in drawn}
            elif key == "edge":
                edges.append(dict(value))
                ends += [str(edges[-1][end]) for end in ("source", "target")]
    by_igraph = "igraph" in str(dict(lists[0]).get("Creator"))
    keys = ["name", "label"] if by_igraph else ["label", "name"]
    return _graph(file, nodes, ends, keys, edges)


def _graph(file: InputFile, nodes: Any, ends: list[Any], keys: list[str], edges: Any) -> Graph:
    """Build the graph from `nodes`, which has each node's attributes under its id.

    `ends` has two ids for each of `edges`, which are their attributes. `keys` are the nodes'
    attributes to try as labels.
    """
    position = {name: place for place, name in enumerate(nodes)}
    if None in position or not position.keys() >= set(ends):
        raise file.error("a node has no id, or an edge has an end that is no node")
    data = [{k: v for k, v in node.items() if k and isinstance(v, str)} for node in nodes.values()]
    labels = named(typed(list(nodes)), *([node.get(key) for node in data] for key in keys))
    name, values = file.options.edge_values, None
    if name is not None:
        values = [edge.get(name) for edge in edges]
        if set(map(type, values)) == {type(None)}:
            raise file.error(f"no edge has an attribute named {name!r}")
        with file.parsing(f"a graph with a number in each {name!r}"):
            values = [1.0 if text is None else float(text) for text in values]
    graph = loopless_graph(file, labels, [position[end] for end in ends], values)
    return described(graph, data, typed_cells)
