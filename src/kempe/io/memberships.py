"""`from_groups` and `read_groups`: a graph from memberships in memory or in a file."""

import os
from collections.abc import Iterable, Mapping, Set
from typing import Any

from kempe.errors import InputError
from kempe.io.formats import FilePath, format_of
from kempe.io.groups import GroupGraph, read_memberships, read_toronto
from kempe.io.input_file import read_file
from kempe.io.objects import as_graph, flat_items, flat_pairs, is_frame, numbered
from kempe.model.names import positions_of

_FORMS = "give (group, member) pairs, or a dict of lists of members"


def from_groups(pairs: Any, graph: Any = None) -> GroupGraph:
    """Make the graph in which the members of each group are all neighbors.

    Parameters
    ----------
    pairs : list, array, data frame, dict or path
        Pairs (group, member), a dict `{group: members}`, or a file for `read_groups`.
    graph : graph-like, optional
        A graph to which the groups are added. Each member must be one of its vertices.

    Returns
    -------
    Graph
        Its `shared` has the number of groups that hold each edge, and its `group_counts` the
        number that hold each vertex.

    Examples
    --------
    >>> exams = from_groups({"Ann": ["Art", "Law"], "Bo": ["Art", "Law", "Logic"]})
    >>> exams.nodes, exams.shared.tolist(), exams.group_counts.tolist()
    (['Art', 'Law', 'Logic'], [2, 1, 1], [2, 2, 1])
    """
    if isinstance(pairs, str | os.PathLike):
        return read_groups(pairs, graph)
    if not (isinstance(pairs, Iterable) or is_frame(pairs)):
        raise InputError(_FORMS)
    keyed = isinstance(pairs, Mapping) and not isinstance(pairs, Set)
    labels = flat_items(pairs, _FORMS) if keyed else flat_pairs(pairs)
    groups, (nodes, members) = numbered(labels[::2]), numbered(labels[1::2])
    if graph is None:
        return GroupGraph(*groups, nodes, members)
    found = positions_of(nodes, (base := as_graph(graph)).nodes, "groups: no vertex")
    return GroupGraph(*groups, base.nodes, found[members], base)


def read_groups(path: FilePath, graph: Any = None, **options: Any) -> GroupGraph:
    """Read a table whose rows have a group and one or more of its members, or a Toronto file.

    Parameters
    ----------
    path : str or path
        The file, perhaps written `FILE#SHEET::GROUP,MEMBER`.
    graph : graph-like, optional
        A graph to which the groups are added.
    **options
        The options of `read_graph` for tables.

    Returns
    -------
    Graph
        As from `from_groups`.
    """
    file, base = read_file(path, **options), None if graph is None else as_graph(graph)
    made = (read_toronto if format_of(file.name) == "toronto" else read_memberships)(file, base)
    made.sources += file.sources
    return made
